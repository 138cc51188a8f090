//! Where a transaction begins and ends. A host may also run one message of it as a transaction of its own.

use crate::frame::settle;
use crate::gas::costs::per_word;
use crate::gas::meter::{self, Gas};
use crate::gas::schedule::Schedule;
use crate::world::Part;
use crate::{CallKind, Cell, Cx, Env, Evm, Fork, Host, Message, Need, ONE, Opaque, Outcome, Slot, ZERO};
use crate::{context, set_context, word};
use everypath_exec::{Machine, Stop};
use everypath_term::{Op, Sort, Term, Terms};

/// More than the calldata of any length that is explored can cost.
const OPEN_CALLDATA_BITS: u16 = 40;

fn greater(terms: &mut Terms, a: Term, b: Term) -> Term {
    let is_less = terms.ult(a, b);
    terms.ite(is_less, b, a)
}

fn lesser(terms: &mut Terms, a: Term, b: Term) -> Term {
    let is_less = terms.ult(a, b);
    terms.ite(is_less, a, b)
}

/// As EIP-7623 counts them.
fn tokens<H: Host>(message: &Message, for_nonzero: u64, cx: &mut Cx<'_, H>) -> Result<Term, Stop> {
    if message.open_input.is_some() {
        let any = cx.unknown(Sort::Bits(OPEN_CALLDATA_BITS))?;
        return Ok(cx.terms.resize(any, 256));
    }
    let mut nonzero = ZERO;
    for &part in &message.input.words {
        let count = Opaque::NonzeroBytes.of_words(cx, &[part]);
        nonzero = cx.terms.add(nonzero, count);
    }
    let extra = cx.terms.mul(nonzero, word(for_nonzero as usize - 1));
    Ok(cx.terms.add(extra, word(message.input.length)))
}

impl<H: Host> Evm<H> {
    pub(crate) fn reset(&self, cx: &mut Cx<'_, H>, cell: Cell<H::Cell>) {
        let initial = self.initial(cell, cx.terms);
        Self::update(cx, cell, initial);
    }

    /// Writes only a change, which keeps the cell out of summaries and footprints.
    fn update(cx: &mut Cx<'_, H>, cell: Cell<H::Cell>, value: Term) {
        if cx.get(cell) != value {
            cx.set(cell, value);
        }
    }

    /// Warms what a transaction starts with, and works out what it costs before any code runs.
    fn prepay(&self, cx: &mut Cx<'_, H>, message: &mut Message) -> Result<(), Stop> {
        for account in Self::accounts(cx)? {
            let storage = cx.get(Cell::Storage(account));
            Self::update(cx, Cell::Original(account), storage);
        }
        self.cool_all(cx)?;
        let fork = self.fork(cx)?;
        let (params, is_creation) = (&Schedule::of(fork).params, message.kind == CallKind::Create);
        let mut fixed = params.tx_base_stipend() + if is_creation { params.tx_create_cost() } else { 0 };
        Self::warm_account(cx, message.caller);
        if !is_creation {
            Self::warm_account(cx, message.target);
        }
        for (address, slots) in &message.access_list {
            fixed += params.tx_access_list_cost(1, slots.len() as u64);
            Self::warm_account(cx, *address);
            self.load_account(cx, *address, Need::Account)?;
            let account = Self::account(cx, *address)?;
            slots.iter().for_each(|&slot| Self::warm_slot(cx, account, slot));
        }
        let tokens = tokens(message, params.tx_token_non_zero_byte_multiplier(), cx)?;
        let [data, floor] = [params.tx_token_cost(), params.tx_floor_cost_per_token()]
            .map(|price| cx.terms.mul(tokens, word(price as usize)));
        let floor = cx.terms.add(floor, word(params.tx_floor_cost_base_gas() as usize));
        cx.set(Cell::Gas(Gas::Floor), floor);
        let price = if is_creation && fork >= Fork::SHANGHAI { params.tx_initcode_cost(32) } else { 0 };
        let code = per_word(cx.terms, price, word(message.input.length));
        let variable = cx.terms.add(data, code);
        message.intrinsic_gas = cx.terms.add(variable, word(fixed as usize));
        Ok(())
    }

    pub(crate) fn begin_transaction(&self, cx: &mut Cx<'_, H>, message: &mut Message) -> Result<(), Stop> {
        let limit = self.host.gas_limit(cx)?;
        // Only a count can tell whether a limit that the user has lowered is reached.
        if limit < crate::USUAL_GAS_LIMIT || self.fork(cx)? < Fork::TANGERINE || !cx.get(Cell::Inspection).is_zero() {
            self.observe_gas(cx)?;
        }
        self.clear_gas(cx)?;
        if cx.is_metered() {
            message.gas = cx.terms.number(256, limit);
            message.is_capped = word((limit < crate::USUAL_GAS_LIMIT).into());
            self.prepay(cx, message)?;
        }
        Ok(())
    }

    fn clear_gas(&self, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
        if !cx.is_metered() {
            Self::update(cx, Cell::Gas(Gas::HasBurnt), ZERO);
        } else if !cx.get(Cell::Gas(Gas::LastEpoch)).is_zero() {
            Gas::ALL.into_iter().for_each(|name| Self::update(cx, Cell::Gas(name), ZERO));
            self.reset(cx, Cell::WarmAccounts);
            for account in Self::accounts(cx)? {
                self.reset(cx, Cell::WarmSlots(account));
                self.reset(cx, Cell::Original(account));
            }
        }
        Ok(())
    }

    /// Removes the accounts that destroyed themselves. No account counts as new after this.
    pub fn sweep(&self, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
        for account in Self::accounts(cx)? {
            self.reset(cx, Cell::CreatedInTransaction(account));
            let destroyed = cx.get(Cell::Destroyed(account));
            let is_destroyed = cx.terms.is_nonzero(destroyed);
            if settle(cx, is_destroyed)? {
                [Cell::Storage, Cell::Code, Cell::Destroyed].into_iter().for_each(|cell| self.reset(cx, cell(account)));
                Self::disown_remote(cx, account);
                let address = Self::address(cx, account);
                Self::set_nonce(cx, account, ZERO)?;
                Self::set_balance(cx, address, ZERO);
            }
        }
        Ok(())
    }

    /// For a call of the host's that stands for a transaction, though it runs inside another.
    pub fn end_nested_transaction(&self, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
        Self::accounts(cx)?.into_iter().for_each(|account| self.reset(cx, Cell::Transient(account)));
        Self::update(cx, Cell::Gas(Gas::HasBurnt), ZERO);
        self.sweep(cx)
    }

    pub fn end_transaction(&self, cx: &mut Cx<'_, H>) -> Result<(), Stop> {
        Self::accounts(cx)?.into_iter().for_each(|account| self.reset(cx, Cell::Transient(account)));
        // Only a frame needs to tell one pause from the next.
        let is_paused = Self::number_in(cx, Cell::Pauses)?.bit(0);
        Self::update(cx, Cell::Pauses, word(is_paused.into()));
        self.clear_gas(cx)?;
        self.commit_direct_writes(cx)?;
        self.return_fork(cx)?;
        self.sweep(cx)
    }

    /// What the transaction that has just ended is charged, after its refund. Gas must be counted.
    pub fn gas_of_transaction(&self, cx: &mut Cx<'_, H>, outcome: Outcome) -> Result<Term, Stop> {
        let [given, spent, refunded, floor] =
            [Gas::Given, Gas::Spent, Gas::Refunded, Gas::Floor].map(|name| cx.get(Cell::Gas(name)));
        let (spent, refunded) = match outcome {
            Outcome::Return => (spent, refunded),
            _ => (if outcome.burns_gas() { given } else { spent }, ZERO),
        };
        let quotient = Schedule::of(self.fork(cx)?).params.max_refund_quotient();
        let most = cx.terms.binary(Op::Udiv, spent, word(quotient as usize));
        let refunded = lesser(cx.terms, refunded, most);
        cx.set(Cell::Gas(Gas::Refunded), refunded);
        let net = cx.terms.sub(spent, refunded);
        Ok(greater(cx.terms, net, floor))
    }

    fn suspended_parts(cx: &Cx<'_, H>) -> &'static [Part] {
        if cx.is_metered() { &[Part::Transient, Part::Original] } else { &[Part::Transient] }
    }

    /// In the sender's frame. It gets the base fee of a transaction on top of its gas. Returns whether it is valid.
    pub(crate) fn begin_inner_transaction(&self, cx: &mut Cx<'_, H>, message: &mut Message) -> Result<bool, Stop> {
        self.sweep(cx)?;
        for account in Self::accounts(cx)? {
            for &part in Self::suspended_parts(cx) {
                let outer = cx.get(part.of(account));
                Self::update(cx, Cell::Suspended(part, account), outer);
            }
            self.reset(cx, Cell::Transient(account));
        }
        if !message.value.is_zero() {
            self.load_account(cx, message.caller, Need::Balance)?;
        }
        let funds = Self::balance(cx, message.caller);
        let can_pay = cx.terms.ule(message.value, funds);
        if !cx.is_metered() {
            return cx.decide(can_pay);
        }
        let epoch = cx.get(Cell::Gas(Gas::Epoch));
        set_context(cx, Slot::OuterEpoch, epoch);
        set_context(cx, Slot::InnerAllowance, message.gas);
        self.prepay(cx, message)?;
        let base = Schedule::of(self.fork(cx)?).params.tx_base_stipend();
        let (raised, most) = (cx.terms.add(message.gas, word(base as usize)), cx.get(Cell::Env(Env::GasLimit)));
        message.gas = lesser(cx.terms, raised, most);
        let floor = cx.get(Cell::Gas(Gas::Floor));
        let least = greater(cx.terms, message.intrinsic_gas, floor);
        let has_gas = if message.is_capped == ONE { cx.terms.ule(least, message.gas) } else { Term::TRUE };
        Ok(cx.decide(can_pay)? && cx.decide(has_gas)?)
    }

    /// `outcome` is `None` if the transaction was not valid.
    pub(crate) fn end_inner_transaction(&self, cx: &mut Cx<'_, H>, outcome: Option<Outcome>) -> Result<(), Stop> {
        for account in Self::accounts(cx)? {
            for &part in Self::suspended_parts(cx) {
                let outer = cx.get(Cell::Suspended(part, account));
                Self::update(cx, part.of(account), outer);
                self.reset(cx, Cell::Suspended(part, account));
            }
        }
        if cx.is_metered() {
            let (epoch, allowance) = (context(cx, Slot::OuterEpoch), context(cx, Slot::InnerAllowance));
            cx.set(Cell::Gas(Gas::Epoch), epoch);
            // Forge settles the fee with the origin, and not with the sender.
            let origin = cx.get(Cell::Env(Env::Origin));
            outcome.inspect(|_| Self::warm_account(cx, origin));
            let cost = outcome.map_or(Ok(ZERO), |outcome| self.gas_of_transaction(cx, outcome))?;
            // Forge charges nothing for a transaction that costs more than its sender allowed.
            let (is_within, refunded) = (cx.terms.ule(cost, allowance), cx.get(Cell::Gas(Gas::Refunded)));
            let cost = cx.terms.ite(is_within, cost, ZERO);
            meter::report(cx, allowance, cost, refunded);
        }
        Ok(())
    }
}
