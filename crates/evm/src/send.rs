//! A message from the sender's side: what the host may make of it, and what comes back.

use crate::gas::schedule::Schedule;
use crate::gas::{costs, meter};
use crate::message::Target;
use crate::world::as_address;
use crate::{CallKind, Cell, Cx, Data, Evm, Fault, Gas, Host, Message, Need, ONE, Outcome, Reply, Slot, ZERO};
use crate::{USUAL_GAS_LIMIT, address_word, context, set_context, word};
use everypath_exec::{Flow, Stop};
use everypath_term::{Sort, Term, U256};

/// The flags in `Slot::Route`.
const TO_HOST: usize = 1;
const AS_TRANSACTION: usize = 2;
const AS_INVALID_TRANSACTION: usize = 4;
const THROUGH_FACTORY: usize = 8;
const UNSEEN: usize = 16;

pub enum Sent<H: Host> {
    /// Call `Evm::receive` when this frame has ended.
    Pending(Flow<Evm<H>>),
    Answered(Reply),
}

impl<H: Host> Evm<H> {
    fn answer(&self, cx: &mut Cx<'_, H>, message: &Message, ended: (Outcome, Data)) -> Result<Sent<H>, Stop> {
        if cx.is_metered() {
            meter::report(cx, message.gas, ZERO, ZERO);
        }
        self.receive(cx, message.kind, ended).map(Sent::Answered)
    }

    /// Lets the host have its say. Returns the answer, if the message goes no further.
    fn clear(&self, cx: &mut Cx<'_, H>, message: &mut Message, route: usize) -> Result<Option<(Outcome, Data)>, Stop> {
        set_context(cx, Slot::Route, word(route));
        set_context(cx, Slot::Callee, message.address);
        if route & (TO_HOST | UNSEEN) == 0 {
            if let Some(answer) = H::before_message(self, message, cx)? {
                return Ok(Some(answer));
            }
            set_context(cx, Slot::Callee, message.address);
        }
        if !cx.may_call()? {
            return Ok(Some((Outcome::Fault(Fault::Depth), Data::default())));
        } else if message.is_transaction {
            if !self.begin_inner_transaction(cx, message)? {
                self.end_inner_transaction(cx, None)?;
                set_context(cx, Slot::Route, word(route | AS_INVALID_TRANSACTION));
                return Ok(Some((Outcome::Revert, Data::default())));
            }
            set_context(cx, Slot::Route, word(route | AS_TRANSACTION));
        }
        Self::mark_direct_writes(cx);
        Ok(None)
    }

    /// `asked` is the gas that the sender named.
    pub(crate) fn send_call(
        &self,
        cx: &mut Cx<'_, H>,
        message: Message,
        target: Target,
        asked: Term,
    ) -> Result<Sent<H>, Stop> {
        self.send_by(cx, message, (target, asked), 0)
    }

    fn send_by(
        &self,
        cx: &mut Cx<'_, H>,
        mut message: Message,
        (mut target, asked): (Target, Term),
        route: usize,
    ) -> Result<Sent<H>, Stop> {
        let (first, is_to_host) = (message.target, Self::host_routine(&message, target.account).is_some());
        if cx.range(asked).high <= U256::from(Schedule::of(self.fork(cx)?).params.call_stipend()) {
            // A value brings the stipend on top of what is asked.
            let both = [asked, message.value].map(|term| cx.terms.is_nonzero(term));
            let has_more = cx.terms.all(both);
            message.has_only_stipend = !cx.decide(has_more)?;
        }
        if let Some(answer) = self.clear(cx, &mut message, route | if is_to_host { TO_HOST } else { 0 })? {
            return self.answer(cx, &message, answer);
        } else if message.target != first {
            target = self.find_target(cx, message.target)?;
        }
        if message.is_transaction {
            Self::spend_nonce(cx, message.caller);
        }
        let (routine, holes) = self.routine_of(cx, &message, &target)?;
        let is_free = is_to_host
            || routine.is_unknown()
            || (routine.is_empty() && (!message.is_transaction || message.input.length == 0));
        if !is_free && cx.range(asked).low < U256::from(USUAL_GAS_LIMIT) {
            let is_capped = cx.terms.ult(asked, word(USUAL_GAS_LIMIT as usize));
            if cx.decide(is_capped)? {
                self.observe_gas(cx)?;
            }
        }
        Ok(Sent::Pending(Self::call_with(cx, message, &target, (routine, holes))))
    }

    /// From the frame of one of the host's routines, which gives it all the gas that it can.
    pub fn send_for_host(&self, cx: &mut Cx<'_, H>, mut message: Message) -> Result<Sent<H>, Stop> {
        if cx.is_metered() {
            message.gas = costs::available(self, cx)?;
        }
        let (target, all) = (self.find_target(cx, message.target)?, cx.terms.ones(256));
        self.send_by(cx, message, (target, all), 0)
    }

    /// From the current frame, which gives it all the gas that it can.
    pub fn send_creation(&self, cx: &mut Cx<'_, H>, mut message: Message) -> Result<Sent<H>, Stop> {
        if cx.is_metered() {
            message.gas = costs::available(self, cx)?;
        }
        if let Some(salt) = message.salt
            && let Some(factory) = H::create2_factory(self, cx)?
        {
            let (mut input, factory) = (Data::from_words(vec![salt]), address_word(cx.terms, factory));
            input.append(cx.terms, &message.input);
            let call =
                Message { kind: CallKind::Call, address: factory, target: factory, input, salt: None, ..message };
            let (target, all) = (self.find_target(cx, factory)?, cx.terms.ones(256));
            Self::warm_account(cx, factory);
            return self.send_by(cx, call, (target, all), THROUGH_FACTORY);
        }
        self.create_by(cx, message, 0)
    }

    /// `is_seen` says whether the host has its say.
    pub(crate) fn send_transaction(
        &self,
        cx: &mut Cx<'_, H>,
        message: Message,
        is_seen: bool,
    ) -> Result<Sent<H>, Stop> {
        let route = if is_seen { 0 } else { UNSEEN };
        if message.kind == CallKind::Create {
            return self.create_by(cx, message, route);
        }
        let (target, all) = (self.find_target(cx, message.target)?, cx.terms.ones(256));
        if Self::host_routine(&message, target.account).is_some() {
            return Err(Stop::unsupported("a signed transaction calls a cheatcode"));
        }
        let delegate = target.delegate;
        let sent = self.send_by(cx, message, (target, all), route)?;
        delegate.into_iter().for_each(|delegate| Self::warm_account(cx, delegate));
        Ok(sent)
    }

    fn create_by(&self, cx: &mut Cx<'_, H>, mut message: Message, route: usize) -> Result<Sent<H>, Stop> {
        if let Some(answer) = self.clear(cx, &mut message, route)? {
            return self.answer(cx, &message, answer);
        }
        self.load_account(cx, message.caller, Need::Balance)?;
        let funds = Self::balance(cx, message.caller);
        let is_short = cx.terms.ult(funds, message.value);
        if cx.decide(is_short)? {
            return self.answer(cx, &message, (Outcome::Fault(Fault::Funds), Data::default()));
        }
        // An earlier creation may have had the same salt.
        let may_collide = message.salt.is_some() && self.creates_anywhere(cx, &message)?;
        let is_taken = if may_collide { cx.unknown(Sort::Bool)? } else { Term::FALSE };
        if cx.decide(is_taken)? {
            return self.answer(cx, &message, (Outcome::Fault(Fault::AddressTaken), Data::default()));
        }
        let (address, flow) = self.create(cx, message)?;
        set_context(cx, Slot::Callee, address);
        Ok(Sent::Pending(flow))
    }

    /// What the sender of a message of this `kind` gets to see of its ending.
    pub fn receive(
        &self,
        cx: &mut Cx<'_, H>,
        kind: CallKind,
        (outcome, output): (Outcome, Data),
    ) -> Result<Reply, Stop> {
        let (route, address) = (context(cx, Slot::Route), context(cx, Slot::Callee));
        let route: usize = cx.concrete(route, "the kind of a call")?.to();
        // Paths that called different accounts should merge without a trace.
        set_context(cx, Slot::Route, ZERO);
        set_context(cx, Slot::Callee, ZERO);
        let is_undone = outcome != Outcome::Return && route & TO_HOST == 0;
        self.keep_direct_writes(cx, is_undone)?;
        if is_undone && cx.is_metered() {
            cx.set(Cell::Gas(Gas::HasCooled), ONE);
        }
        if route & AS_TRANSACTION != 0 {
            self.end_inner_transaction(cx, Some(outcome))?;
        }
        let seen_as = if route & THROUGH_FACTORY != 0 { CallKind::Call } else { kind };
        let mut reply = Reply {
            kind: seen_as,
            address,
            outcome,
            output,
            is_from_host: route & TO_HOST != 0,
            is_transaction: route & (AS_TRANSACTION | AS_INVALID_TRANSACTION) != 0,
        };
        let has_run_out = outcome == Outcome::Fault(Fault::OutOfGas) && route & AS_TRANSACTION == 0;
        if has_run_out && cx.is_metered() {
            self.observe_gas(cx)?;
        }
        if route & UNSEEN == 0 {
            H::after_message(self, &mut reply, cx)?;
        }
        meter::settle(cx, has_run_out || reply.outcome.burns_gas())?;
        if cx.is_metered() {
            H::after_charge(self, &reply, cx)?;
            meter::follow_host(cx)?;
        }
        if route & THROUGH_FACTORY != 0 && reply.outcome == Outcome::Return {
            if reply.output.length == 20 {
                let padded = std::mem::take(&mut reply.output).word_at(cx.terms, -12);
                reply.address = as_address(cx.terms, padded);
            } else {
                reply.outcome = Outcome::Revert;
                reply.output = Data::from_bytes(cx.terms, b"invalid CREATE2 factory output");
            }
        }
        Ok(reply)
    }

    /// The sender may be symbolic, and gets no account for this.
    pub fn spend_nonce(cx: &mut Cx<'_, H>, sender: Term) {
        let index = cx.terms.resize(sender, 160);
        let spent = Self::load(cx, Cell::SpentNonces, index);
        let spent = cx.terms.add(spent, ONE);
        Self::store(cx, Cell::SpentNonces, index, spent);
    }
}
