//! Cheatcodes that make new inputs: values and storage.

use super::assertions::fails_at_once;
use super::{Arguments, Table, misused, reply, reply_bytes};
use crate::explain::spell;
use crate::harness::values::{any_bytes, any_signed, any_unsigned};
use crate::harness::{self, Cx, Event, Evm, Harness, Step, observe};
use crate::naming::SlotPath;
use crate::preimages::looks_like_hash;
use crate::reuse::Outer;
use alloy_dyn_abi::DynSolType;
use alloy_primitives::{Address, hex};
use everypath_evm::{Cell, ONE, ZERO};
use everypath_exec::Stop;
use everypath_term::{Op, Sort, Term, U256};

const MOST_BYTES: usize = 1 << 20;

/// The type of a one-word value.
#[derive(Clone, Copy)]
enum Kind {
    Unsigned(usize),
    Signed(usize),
    Address,
    Bool,
    Bytes(usize),
}

/// What a counterexample calls a value.
#[derive(Clone, Copy)]
enum Name {
    Argument(usize),
    Fixed(&'static str),
}

impl Name {
    fn spelled(self, arguments: &Arguments, cx: &mut Cx<'_>) -> String {
        match self {
            Name::Argument(position) => arguments.label(position, cx),
            Name::Fixed(name) => name.into(),
        }
    }
}

pub(super) fn register_in_vm(table: &mut Table) {
    table.add("setArbitraryStorage(address)", |evm, arguments, cx| any_storage(evm, arguments, Kept::Nonzero, cx));
    table.add("setArbitraryStorage(address,bool)", |evm, arguments, cx| {
        let overwrites = arguments.truth(1, cx);
        any_storage(evm, arguments, if cx.decide(overwrites)? { Kept::Nothing } else { Kept::Nonzero }, cx)
    });
    let random = [
        ("randomUint", Kind::Unsigned(256)),
        ("randomInt", Kind::Signed(256)),
        ("randomAddress", Kind::Address),
        ("randomBool", Kind::Bool),
        ("randomBytes4", Kind::Bytes(4)),
        ("randomBytes8", Kind::Bytes(8)),
    ];
    for (name, kind) in random {
        table.add(&format!("{name}()"), move |_, arguments, cx| any_word(kind, arguments, Name::Fixed(name), cx));
    }
    for (name, kind) in [("randomUint", Kind::Unsigned as fn(usize) -> Kind), ("randomInt", Kind::Signed)] {
        table.add(&format!("{name}(uint256)"), move |_, arguments, cx| match arguments.number(0, cx)? {
            0 => reply(cx, &[ZERO]),
            bits @ ..=256 => any_word(kind(bits), arguments, Name::Fixed(name), cx),
            _ => misused(cx, "number of bits cannot exceed 256"),
        });
    }
    table.add("randomUint(uint256,uint256)", |_, arguments, cx| {
        any_between(arguments, 0, Name::Fixed("randomUint"), cx)
    });
    add_bytes(table, "randomBytes(uint256)", Name::Fixed("randomBytes"));

    // Each of Kontrol's may be given a name.
    for is_named in [false, true] {
        let (only, last) = if is_named { ("string", ",string") } else { ("", "") };
        let name = move |fixed, position| if is_named { Name::Argument(position) } else { Name::Fixed(fixed) };
        table.add(&format!("symbolicStorage(address{last})"), |evm, arguments, cx| {
            any_storage(evm, arguments, Kept::Nothing, cx)
        });
        for (fresh, kind) in [("freshBool", Kind::Bool), ("freshAddress", Kind::Address)] {
            table.add(&format!("{fresh}({only})"), move |_, arguments, cx| {
                any_word(kind, arguments, name(fresh, 0), cx)
            });
        }
        add_sized(table, &format!("freshUInt(uint8{last})"), Kind::Unsigned, 8, name("freshUInt", 1));
        add_bytes(table, &format!("freshBytes(uint256{last})"), name("freshBytes", 1));
    }
}

pub(super) fn register_in_svm(table: &mut Table) {
    let plain = [
        ("createUint256", Kind::Unsigned(256)),
        ("createInt256", Kind::Signed(256)),
        ("createAddress", Kind::Address),
        ("createBool", Kind::Bool),
        ("createBytes4", Kind::Bytes(4)),
        ("createBytes32", Kind::Bytes(32)),
    ];
    for (name, kind) in plain {
        table.add(&format!("{name}(string)"), move |_, arguments, cx| any_word(kind, arguments, Name::Argument(0), cx));
    }
    add_sized(table, "createUint(uint256,string)", Kind::Unsigned, 1, Name::Argument(1));
    add_sized(table, "createInt(uint256,string)", Kind::Signed, 1, Name::Argument(1));
    table.add("createUint256(string,uint256,uint256)", |_, arguments, cx| {
        any_between(arguments, 1, Name::Argument(0), cx)
    });
    for signature in ["createBytes(uint256,string)", "createString(uint256,string)"] {
        add_bytes(table, signature, Name::Argument(1));
    }
    table.add("enableSymbolicStorage(address)", |evm, arguments, cx| any_storage(evm, arguments, Kept::All, cx));
    super::calldata::register(table);
}

/// The first argument is the size, in units of `unit` bits.
fn add_sized(table: &mut Table, signature: &str, kind: fn(usize) -> Kind, unit: usize, name: Name) {
    table.add(signature, move |_, arguments, cx| match arguments.number(0, cx)?.saturating_mul(unit) {
        bits @ 1..=256 => any_word(kind(bits), arguments, name, cx),
        _ => misused(cx, "a new number takes 1 to 256 bits"),
    });
}

fn add_bytes(table: &mut Table, signature: &str, name: Name) {
    table.add(signature, move |_, arguments, cx| {
        if cx.concrete(arguments.word(0), "a size given to a cheatcode")? > U256::from(u64::MAX) {
            return misused(cx, &format!("bytes length cannot exceed {}", u64::MAX));
        }
        let length = Some(arguments.number(0, cx)?).filter(|&length| length <= MOST_BYTES);
        let data =
            any_bytes(cx, length.ok_or_else(|| Stop::gave_up("more than 1 MB of symbolic bytes are asked for"))?)?;
        observe(cx, |cx| Event::Input {
            name: name.spelled(arguments, cx),
            value: hex::encode_prefixed(data.known_bytes(cx.terms)),
        });
        reply_bytes(cx, data)
    });
}

/// The least value is the argument at `position`, and the greatest the next.
fn any_between(arguments: &Arguments, position: usize, name: Name, cx: &mut Cx<'_>) -> Step {
    let (least, most) = (arguments.word(position), arguments.word(position + 1));
    let is_empty = cx.terms.ult(most, least);
    if cx.decide(is_empty)? {
        return misused(cx, "min must be less than or equal to max");
    }
    let value = any_unsigned(cx, 256)?;
    let (is_below, is_above) = (cx.terms.ult(value, least), cx.terms.ult(most, value));
    let value = cx.terms.ite(is_above, most, value);
    let value = cx.terms.ite(is_below, least, value);
    observe(cx, |cx| Event::Input {
        name: name.spelled(arguments, cx),
        value: cx.likely(value).unwrap_or_default().to_string(),
    });
    reply(cx, &[value])
}

fn any_word(kind: Kind, arguments: &Arguments, name: Name, cx: &mut Cx<'_>) -> Step {
    let (value, shown_as) = match kind {
        Kind::Unsigned(bits) => (any_unsigned(cx, bits)?, DynSolType::Uint(256)),
        Kind::Signed(bits) => (any_signed(cx, bits)?, DynSolType::Int(256)),
        Kind::Address => (any_unsigned(cx, 160)?, DynSolType::Address),
        Kind::Bool => (any_unsigned(cx, 1)?, DynSolType::Bool),
        Kind::Bytes(length) => (any_bytes(cx, length)?.words[0], DynSolType::FixedBytes(length)),
    };
    observe(cx, |cx| {
        let decoded = shown_as.abi_decode(&cx.likely(value).unwrap_or_default().to_be_bytes::<32>());
        Event::Input {
            name: name.spelled(arguments, cx),
            value: decoded.map(|value| spell(&value, &[])).unwrap_or_default(),
        }
    });
    reply(cx, &[value])
}

/// Which of the values that were stored before stay.
#[derive(PartialEq)]
enum Kept {
    All,
    /// Forge cannot tell a zero that an earlier transaction stored from an untouched slot.
    Nonzero,
    Nothing,
}

fn any_storage(evm: &Evm, arguments: &Arguments, kept: Kept, cx: &mut Cx<'_>) -> Step {
    cx.refuse_in_summary()?;
    let account = arguments.account(0, cx)?;
    let (old, any) = (cx.get(Cell::Storage(account)), cx.input(Sort::Array { index: 256, value: 256 })?);
    let writes = cx.terms.below(&[old], |_, term| term.is_array());
    if kept == Kept::Nonzero && writes.into_iter().any(|write| cx.terms.op(write) == Some(everypath_term::Op::Copy)) {
        return Err(Stop::gave_up("storage is made arbitrary after data of any length was stored"));
    }
    let mut new = if kept == Kept::Nothing { any } else { cx.terms.rebase(old, any, kept == Kept::All) };
    if kept == Kept::Nonzero && cx.is_metered() && !fails_at_once(cx)? {
        let loaded = cx.get(Cell::WarmSlots(account));
        for slot in cx.terms.stored_indices(&[loaded]).0 {
            let [before, after] = [old, new].map(|storage| cx.terms.select(storage, slot));
            let is_loaded = Evm::is_loaded(cx, account, slot);
            let value = cx.terms.ite(is_loaded, before, after);
            new = cx.terms.store(new, slot, value);
        }
    }
    cx.set(Cell::Storage(account), new);
    cx.set(harness::cell(harness::Cell::HasSymbolicStorage(account)), ONE);
    if kept == Kept::Nonzero {
        cx.set(harness::cell(harness::Cell::RandomisesZeros(account)), ONE);
    }
    if account == harness::transactions::test_contract(evm, cx)? {
        cx.set(harness::cell(harness::Cell::HasLostFlag), ONE);
    }
    if cx.is_tracing() {
        cx.set(harness::cell(harness::Cell::SymbolicStorage(account)), any);
    }
    reply(cx, &[])
}

/// In a replay, whether `value` is the one that the slot got when the storage was made arbitrary.
pub fn is_arbitrary(account: Address, slot: Term, value: Term, cx: &mut Cx<'_>) -> bool {
    let base = cx.get(harness::cell(harness::Cell::SymbolicStorage(account)));
    base.is_array() && cx.terms.select(base, slot) == value
}

/// Between transactions. In arbitrary storage, forge takes a cold slot that holds zero for one that was never read.
pub fn forget_zeros(cx: &mut Cx<'_>) -> Result<(), Stop> {
    for account in Evm::accounts(cx)? {
        if harness::number(cx, harness::Cell::RandomisesZeros(account))? == 0 || fails_at_once(cx)? {
            continue;
        }
        let storage = cx.get(Cell::Storage(account));
        for slot in cx.terms.stored_indices(&[storage]).0 {
            let value = cx.terms.select(storage, slot);
            let is_arbitrary = cx.terms.op(value) == Some(Op::Select) || is_arbitrary(account, slot, value, cx);
            let is_zero = cx.terms.is_zero(value);
            if !is_arbitrary && is_zero != Term::FALSE {
                let any = cx.unknown(Sort::Bits(256))?;
                let value = cx.terms.ite(is_zero, any, value);
                Evm::store(cx, Cell::Storage(account), slot, value);
            }
        }
    }
    Ok(())
}

/// In symbolic storage an array may be long enough to reach any other variable. Halmos takes none to be.
pub fn assume_short_array(harness: &Harness, account: Address, slot: Term, cx: &mut Cx<'_>) -> Result<(), Stop> {
    let is_plain = slot.is_constant() || cx.terms.is_hash(slot);
    if is_plain
        || harness::number(cx, harness::Cell::HasSymbolicStorage(account))? == 0
        || !harness.assumes_as_halmos(cx)?
    {
        return Ok(());
    }
    cx.refuse_in_summary()?;
    let linear = cx.terms.linear(slot);
    let hashes: Vec<_> = linear.summands.iter().copied().filter(|&(part, _)| cx.terms.is_hash(part)).collect();
    let start = match (&hashes[..], looks_like_hash(linear.constant)) {
        (&[(hash, U256::ONE)], false) => hash,
        ([], true) => cx.terms.constant(256, linear.constant),
        _ => return Ok(()),
    };
    let (offset, most) = (cx.terms.sub(slot, start), cx.terms.number(256, u64::MAX));
    // A narrower offset, such as an address, is no unchecked index or length.
    let range = cx.terms.range(offset);
    if !range.low.is_zero() || range.high.bit_len() <= 200 {
        return Ok(());
    }
    let is_near = cx.terms.ule(offset, most);
    cx.assume_and_note(is_near, "no array in symbolic storage takes more than 2^64 slots")
}

/// In a replay, lists a slot of symbolic storage among the inputs when it is read.
pub fn on_read(account: Address, slot: Term, cx: &mut Cx<'_>) {
    if !cx.is_tracing() {
        return;
    }
    let (any, value) =
        (cx.get(harness::cell(harness::Cell::SymbolicStorage(account))), Evm::load(cx, Cell::Storage(account), slot));
    if !any.is_array() {
        return;
    }
    let is_input = cx.terms.select(any, slot) == value;
    let [slot, value] = [slot, value].map(|term| cx.likely(term).unwrap_or_default());
    observe(cx, |_| Event::Loaded { account, slot, value });
    if is_input {
        // The names of its variables are in no interface.
        cx.depend_on(Outer::Artifacts.into());
        observe(cx, |cx| Event::Slot { account, slot, value, path: SlotPath::of(cx.terms, slot) });
    }
}
