//! Calls and creations: finding the callee, and opening its frame.

use crate::frame::{self, CALLDATA, CALLDATA_SHIFT, CODE, CONTEXT, HOLES, LAYERS, context_number, own_account, settle};
use crate::gas::{costs, meter};
use crate::layers::{self, Layer, OpenData};
use crate::machine::Attempt;
use crate::{
    Cell, Cx, Data, Event, Evm, Fault, Fork, Gas, Host, Need, ONE, Opaque, Outcome, Routine, Slot, Step, ZERO,
    address_of, address_word, context, part, word,
};
use alloy_primitives::Address;
use everypath_exec::{Abstraction, BANKS, Callee, Dependency, Flow, Pc, Stop};
use everypath_term::{HASH_MARGIN_BITS, Term, U256};

/// The first step of every frame. It moves the value, so that a revert undoes that too.
pub const FRAME_ENTRY: Pc = Pc::MAX;

const NOT_THE_HOST: &str = "a symbolic address that is called is none of the test harness's own";
pub const NO_CODE: &str = "a symbolic address that is no deployed contract has no code";
const BALANCES_FIT: &str = "no transfer takes a balance past 2^256 wei";
/// Marks the code of an account that delegates to another (EIP-7702).
pub const DELEGATION: [u8; 3] = [0xef, 0x01, 0x00];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    Call,
    CallCode,
    DelegateCall,
    StaticCall,
    Create,
}

pub struct Message {
    pub kind: CallKind,
    pub caller: Term,
    /// Whose storage and balance the frame uses.
    pub address: Term,
    /// Whose code it runs.
    pub target: Term,
    pub value: Term,
    /// Calldata, or the code of a creation.
    pub input: Data,
    /// Calldata of symbolic length, in place of `input`.
    pub open_input: Option<OpenData>,
    /// Of a `CREATE2`.
    pub salt: Option<Term>,
    /// The key of the account at `address`, if that is not the callee's.
    pub(crate) account: Option<Term>,
    pub is_static: Term,
    /// Whether its sender allows it no more gas than a transfer has.
    pub has_only_stipend: bool,
    /// Whether to run it as a transaction of its own, inside the sender's. That may have an access list.
    pub is_transaction: bool,
    pub access_list: Vec<(Term, Vec<Term>)>,
    /// What its frame is given. This and the next three are zero unless gas is counted.
    pub gas: Term,
    pub(crate) intrinsic_gas: Term,
    pub(crate) is_capped: Term,
    pub(crate) spent_by_caller: Term,
    pub depth: Term,
}

/// What is at the address that a message goes to.
pub(crate) struct Target {
    /// Its key. `None` if the address is symbolic and runs nothing.
    pub account: Option<Address>,
    /// The address whose code it runs in place of its own (EIP-7702).
    pub delegate: Option<Term>,
}

/// How a message ended, as its sender is about to see it.
pub struct Reply {
    pub kind: CallKind,
    /// The account that the message ran in. For a creation that succeeds, what the sender is given.
    pub address: Term,
    pub outcome: Outcome,
    pub output: Data,
    /// Whether one of `Host::ACCOUNTS` answered.
    pub is_from_host: bool,
    /// As its message had it.
    pub is_transaction: bool,
}

impl Message {
    /// Runs the message in the account at `address`, whichever code it targets.
    pub fn run_in<H: Host>(&mut self, cx: &mut Cx<'_, H>, address: Term) -> Result<(), Stop> {
        let account = Evm::account(cx, address)?;
        (self.address, self.account) = (address, Some(address_word(cx.terms, account)));
        Ok(())
    }

    /// A message from the current frame.
    pub fn from_frame<H: Host>(cx: &mut Cx<'_, H>, kind: CallKind, target: Term, value: Term, input: Data) -> Message {
        let [caller, is_static, depth] = [Slot::Address, Slot::IsStatic, Slot::Depth].map(|slot| context(cx, slot));
        let [is_capped, spent_by_caller] =
            [Slot::IsCapped, Slot::SpentBeforeCall].map(|slot| if cx.is_metered() { context(cx, slot) } else { ZERO });
        let depth = cx.terms.add(depth, ONE);
        Message {
            is_static,
            is_capped,
            spent_by_caller,
            depth,
            ..Message::outermost(kind, caller, target, value, input)
        }
    }

    /// The first message of a transaction.
    pub fn outermost(kind: CallKind, caller: Term, target: Term, value: Term, input: Data) -> Message {
        Message {
            kind,
            caller,
            address: target,
            target,
            value,
            input,
            open_input: None,
            salt: None,
            account: None,
            is_static: ZERO,
            has_only_stipend: false,
            is_transaction: false,
            access_list: Vec::new(),
            gas: ZERO,
            intrinsic_gas: ZERO,
            is_capped: ZERO,
            spent_by_caller: ZERO,
            depth: ZERO,
        }
    }
}

impl<H: Host> Evm<H> {
    /// The host answers only a message that would run in its account.
    pub(crate) fn host_routine(message: &Message, account: Option<Address>) -> Option<H::Routine> {
        let address = account.filter(|_| matches!(message.kind, CallKind::Call | CallKind::StaticCall))?;
        H::ACCOUNTS.iter().find(|(own, _)| *own == address).map(|&(_, routine)| routine)
    }

    pub fn assume_not_the_host(cx: &mut Cx<'_, H>, address: Term) -> Result<(), Stop> {
        for &(own, _) in H::ACCOUNTS {
            let own = address_word(cx.terms, own);
            let differs = cx.terms.ne(address, own);
            cx.restrict(address, differs, NOT_THE_HOST)?;
        }
        Ok(())
    }

    /// The key of what `target` runs, on a path for each. `None` if it is symbolic and runs nothing.
    fn find_callee(&self, cx: &mut Cx<'_, H>, target: Term) -> Result<Option<Address>, Stop> {
        if cx.specialise(target).is_some() || cx.terms.is_finite(target) {
            return Self::resolve(cx, target);
        }
        Self::assume_not_the_host(cx, target)?;
        H::on_symbolic_target(self, target, cx)?;
        if let Some(account) = Self::resolve(cx, target)? {
            return Ok(Some(account));
        }
        let mut others: Vec<Address> = self.precompiles(cx)?.addresses().copied().collect();
        others.sort_unstable();
        // One question mostly rules them all out.
        let is_precompile = self.is_any_precompile(cx, target)?;
        if !cx.decide(is_precompile)? {
            others.clear();
        }
        for other in others.into_iter().chain(H::ACCOUNTS.iter().map(|&(own, _)| own)) {
            let known = address_word(cx.terms, other);
            let is_this = cx.terms.eq(target, known);
            if cx.decide(is_this)? {
                return Ok(Some(other));
            }
        }
        let is_closed = Term::bool(!H::is_world_open(cx)?);
        cx.note_if(target, is_closed, NO_CODE).map(|()| None)
    }

    /// No code runs from the account of a precompile or of the host.
    fn load_code(&self, cx: &mut Cx<'_, H>, address: Term) -> Result<(), Stop> {
        if let Some(known) = cx.terms.value(address).map(address_of)
            && (H::ACCOUNTS.iter().any(|&(own, _)| own == known)
                || (cx.is_metered() && self.is_precompile(cx, known)?))
        {
            return Ok(());
        }
        self.load_account(cx, address, Need::Account)
    }

    pub(crate) fn find_target(&self, cx: &mut Cx<'_, H>, address: Term) -> Result<Target, Stop> {
        self.load_code(cx, address)?;
        let (account, mut delegate) = (self.find_callee(cx, address)?, None);
        if let Some(account) = account {
            let (code, holes) = self.unread_code(cx, account)?;
            if code.bytes().len() == DELEGATION.len() + Address::len_bytes()
                && code.bytes().starts_with(&DELEGATION)
                && self.is_from(cx, Fork::PRAGUE)?
            {
                cx.depend_on(Dependency::Code(code.id, part::BYTES));
                let named = code.slice(cx.terms, &holes, DELEGATION.len(), Address::len_bytes());
                let named = named.word_at(cx.terms, -12);
                self.load_code(cx, named)?;
                delegate = Some(named);
            }
        }
        Ok(Target { account, delegate })
    }

    /// What runs, and the values of its holes.
    pub(crate) fn routine_of(
        &self,
        cx: &mut Cx<'_, H>,
        message: &Message,
        target: &Target,
    ) -> Result<(Routine<H>, Vec<Term>), Stop> {
        let owner = match (Self::host_routine(message, target.account), target.account, target.delegate) {
            (Some(routine), ..) => return Ok((Routine::Host(routine), Vec::new())),
            (_, Some(address), _) if self.is_precompile(cx, address)? => {
                return Ok((Routine::Precompile(address), Vec::new()));
            }
            (.., Some(delegate)) => self.look_at_code(cx, delegate).and_then(|()| Self::resolve(cx, delegate))?,
            (_, account, None) => account,
        };
        if target.delegate.is_none() && self.has_unknown_code(cx, message.target)? {
            return match message.kind {
                CallKind::CallCode | CallKind::DelegateCall => {
                    Err(Stop::Cut("no `delegatecall` reaches unknown code".into()))
                }
                _ => Ok((Routine::Host(H::UNKNOWN_CODE[usize::from(!message.has_only_stipend)]), Vec::new())),
            };
        }
        match owner {
            Some(owner) => self.unread_code(cx, owner).map(|(code, holes)| (Routine::Code(code), holes)),
            None => Ok((Routine::Code(self.codes.get(cx.terms, U256::ZERO)), Vec::new())),
        }
    }

    /// Begins a transaction with `message`.
    pub fn call(&self, cx: &mut Cx<'_, H>, mut message: Message) -> Step<H> {
        self.begin_transaction(cx, &mut message)?;
        let target = self.find_target(cx, message.target)?;
        target.delegate.into_iter().for_each(|delegate| Self::warm_account(cx, delegate));
        let routine = self.routine_of(cx, &message, &target)?;
        Ok(Self::call_with(cx, message, &target, routine))
    }

    pub(crate) fn call_with(
        cx: &mut Cx<'_, H>,
        mut message: Message,
        target: &Target,
        (routine, holes): (Routine<H>, Vec<Term>),
    ) -> Flow<Self> {
        if let Some(account) = target.account.filter(|_| message.account.is_none()) {
            (message.address, message.account) = (Self::address(cx, account), Some(address_word(cx.terms, account)));
        }
        Self::new_frame(cx, &message, routine, holes)
    }

    /// Counts the creation against its caller, and returns the new address with the flow into its frame.
    pub fn create(&self, cx: &mut Cx<'_, H>, mut message: Message) -> Result<(Term, Flow<Self>), Stop> {
        cx.refuse_in_summary()?;
        self.load_account(cx, message.caller, Need::Account)?;
        if self.creates_anywhere(cx, &message)? {
            message.address = Self::any_new_address(cx)?;
            return Ok((message.address, self.create_at(cx, message)?));
        }
        let creator = Self::account(cx, message.caller)?;
        let nonce = Self::known_nonce(cx, creator)?;
        let creator_address = Self::address(cx, creator);
        message.address = match message.salt {
            None => Self::address_by_nonce(cx, creator_address, nonce),
            Some(salt) => {
                let code_hash = Opaque::Keccak.of(cx, &message.input);
                Self::address_by_salt(cx, creator_address, salt, code_hash)
            }
        };
        // Rewriting assumes this of the end of a hash, but solvers must be told.
        let least = cx.terms.constant(256, U256::ONE << (HASH_MARGIN_BITS - 1));
        let is_far = cx.terms.ule(least, message.address);
        if !message.address.is_constant() {
            cx.assume(is_far)?;
        }
        let next = nonce.checked_add(1).ok_or_else(|| Stop::unsupported("a creator has spent its last nonce"))?;
        let next = cx.terms.number(256, next);
        Self::set_nonce(cx, creator, next)?;
        Ok((message.address, self.create_at(cx, message)?))
    }

    pub(crate) fn creates_anywhere(&self, cx: &mut Cx<'_, H>, message: &Message) -> Result<bool, Stop> {
        Ok(cx.abstraction()? == Abstraction::Allocation && H::may_create_anywhere(self, message, cx)?)
    }

    /// The flow into a creation at `message.address`, whoever its caller is.
    pub fn create_at(&self, cx: &mut Cx<'_, H>, mut message: Message) -> Step<H> {
        if message.depth == ZERO {
            self.begin_transaction(cx, &mut message)?;
        }
        Self::warm_account(cx, message.address);
        self.load_account(cx, message.address, Need::Account)?;
        if cx.is_metered() {
            H::on_creation(self, &message, cx)?;
        }
        message.target = message.address;
        message.run_in(cx, message.target)?;
        let (code, holes) = self.intern(cx.terms, &std::mem::take(&mut message.input));
        Ok(Self::new_frame(cx, &message, Routine::Code(code), holes))
    }

    fn new_frame(cx: &mut Cx<'_, H>, message: &Message, routine: Routine<H>, holes: Vec<Term>) -> Flow<Self> {
        let &Message {
            kind, caller, address, target, value, ref input, ref open_input, account, is_static, depth, ..
        } = message;
        let code = if let Routine::Code(code) = &routine { Some(code.clone()) } else { None };
        let mut banks: [Vec<Term>; BANKS] = Default::default();
        let is_hosts = matches!(routine, Routine::Host(_)) && !routine.is_unknown();
        let transfer = if kind == CallKind::DelegateCall || is_hosts { ZERO } else { value };
        let is_creation = word(usize::from(kind == CallKind::Create));
        let open_code = open_input.as_ref().filter(|_| kind == CallKind::Create);
        let open_calldata = open_input.as_ref().filter(|_| open_code.is_none());
        let (size, layers) = open_calldata.map_or((word(input.length), &[][..]), |open| (open.length, &open.layers));
        let layers: Vec<Layer> = layers.iter().map(|layer| layer.shifted(cx.terms, word(CALLDATA_SHIFT))).collect();
        banks[LAYERS] = layers::first_bank(CALLDATA, &layers);
        // In the order of `Slot`.
        banks[CONTEXT].reserve(Slot::InnerAllowance as usize + 1);
        banks[CONTEXT].extend([address, caller, value, transfer, is_static, is_creation, depth, size]);
        banks[CONTEXT].extend([account.unwrap_or(ZERO), word(layers.len()), ZERO]);
        if let Some(OpenData { layers, length }) = open_code {
            banks[LAYERS] = layers::first_bank(CODE, layers);
            banks[CONTEXT].resize(Slot::CodeLayers as usize, ZERO);
            banks[CONTEXT].extend([word(layers.len()), *length]);
        }
        if cx.is_metered() {
            let &Message { gas, intrinsic_gas, is_capped, spent_by_caller, .. } = message;
            let (at_start, refund) = (cx.terms.sub(gas, intrinsic_gas), cx.get(Cell::Gas(Gas::Refund)));
            banks[CONTEXT].resize(Slot::GasGiven as usize, ZERO);
            banks[CONTEXT].extend([gas, gas, intrinsic_gas, is_capped, spent_by_caller, at_start, refund]);
        }
        let offsets =
            (0..input.length + CALLDATA_SHIFT).step_by(32).map(|offset| offset as isize - CALLDATA_SHIFT as isize);
        banks[CALLDATA] = offsets.map(|offset| input.word_at(cx.terms, offset)).collect();
        banks[HOLES] = holes;
        let is_summarisable = kind != CallKind::Create
            && open_input.is_none()
            && code.as_ref().is_some_and(|code| !code.bytes().is_empty());
        let selector = cx.likely(banks[CALLDATA][0]).map_or(part::ANY_FUNCTION, |selector| selector.to());
        // Said by the caller, since the callee's summary may have been made on another version of its code.
        if let Some(code) = code.as_ref().filter(|_| layers.is_empty()) {
            cx.depend_on(Dependency::Code(code.id, if kind == CallKind::Create { part::BYTES } else { selector }));
        }
        if cx.is_tracing() {
            cx.observe(|cx| {
                let [caller, target, value] = [caller, target, value].map(|term| cx.likely(term).unwrap_or_default());
                let input = input.known_bytes(cx.terms);
                Event::Call { kind, caller: address_of(caller), target: address_of(target), value, input, code }
            });
        }
        let variant = is_summarisable.then_some(selector);
        Flow::Call(Box::new(Callee { routine, pc: FRAME_ENTRY, banks, variant, merge_exits: depth != ZERO }))
    }

    pub(crate) fn open_frame(&self, routine: &Routine<H>, cx: &mut Cx<'_, H>) -> Attempt<H> {
        if let Routine::Code(code) = routine
            && layers::count(cx, CALLDATA)? > 0
        {
            let head = frame::read(cx, CALLDATA, ZERO, 32)?.words[0];
            let selector = cx.specialise(head).map_or(part::ANY_FUNCTION, |head| head.wrapping_to::<u32>().into());
            cx.depend_on(Dependency::Code(code.id, selector));
        }
        // One summary serves one function, and not the whole dispatcher.
        for term in [cx.local(CALLDATA, 0), context(cx, Slot::CalldataSize)] {
            cx.specialise(term);
        }
        let (caller, address, value) =
            (context(cx, Slot::Caller), context(cx, Slot::Address), context(cx, Slot::Transfer));
        if context_number(cx, Slot::IsCreation)? != 0 {
            let account = own_account(cx)?;
            if Self::known_nonce(cx, account)? != 0 || Self::has_code(cx, account)? {
                return Err(Fault::AddressTaken.into());
            }
            let nonce = word(self.is_from(cx, Fork::SPURIOUS_DRAGON)?.into());
            Self::set_nonce(cx, account, nonce)?;
            cx.set(Cell::CreatedInTransaction(account), ONE);
            Self::disown_remote(cx, account);
        }
        if cx.likely(value).is_some_and(|value| value.is_zero()) {
            cx.specialise(value);
        } else if !self.transfer(cx, caller, address, value)? {
            return Err(Fault::Funds.into());
        }
        if cx.is_metered() {
            costs::bring_into_being(self, cx, address)?;
            meter::follow_host(cx)?;
        }
        Ok(Flow::Next(0))
    }

    /// Returns whether it could be done. If not, nothing has changed.
    pub fn transfer(&self, cx: &mut Cx<'_, H>, from: Term, to: Term, value: Term) -> Result<bool, Stop> {
        self.load_account(cx, from, Need::Balance)?;
        self.load_account(cx, to, Need::Balance)?;
        let (balances, funds) = (cx.get(Cell::Balances), Self::balance(cx, from));
        let is_short = cx.terms.ult(funds, value);
        if cx.decide(is_short)? {
            return Ok(false);
        }
        let left = cx.terms.sub(funds, value);
        Self::set_balance(cx, from, left);
        let before = Self::balance(cx, to);
        let after = cx.terms.add(before, value);
        let fits = cx.terms.ule(before, after);
        if fits != Term::TRUE && self.host.assumes_balances_fit(cx)? {
            cx.assume_and_note(fits, BALANCES_FIT)?;
        } else if !settle(cx, fits)? {
            cx.set(Cell::Balances, balances);
            return Ok(false);
        }
        Self::set_balance(cx, to, after);
        Ok(true)
    }
}
