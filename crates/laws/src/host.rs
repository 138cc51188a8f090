//! What a compiled module imports: big integers, and the law's free functions.

use crate::alarm::Alarm;
use crate::value::{Function, to_float};
use num_bigint::BigInt;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};
use wasmi::errors::HostError;
use wasmi::{Caller, Error, Linker, StoreLimits};

const MOST_BITS: u64 = 1 << 24;
const MOST_BYTES: u64 = 256 << 20;
/// The alarm is looked at after so much fuel.
pub const FUEL_PER_SLICE: u64 = 100_000;

/// Why a run has no result.
#[derive(Clone, Debug, PartialEq)]
pub enum Stopped {
    Trap(String),
    /// An asserted law is false.
    False,
    /// Of this, which violates no law.
    RanOut(&'static str),
}

impl std::fmt::Display for Stopped {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Stopped::Trap(trap) => write!(f, "trap: {trap}"),
            Stopped::False => write!(f, "the law is false"),
            Stopped::RanOut(what) => write!(f, "ran out of {what}"),
        }
    }
}

impl HostError for Stopped {}

pub fn trap<T>(message: &str) -> Result<T, Error> {
    Err(Error::host(Stopped::Trap(message.into())))
}

pub fn ran_out<T>(what: &'static str) -> Result<T, Error> {
    Err(Error::host(Stopped::RanOut(what)))
}

#[derive(Default)]
pub struct Host {
    integers: Vec<BigInt>,
    bytes: u64,
    pub free_functions: Vec<Function>,
    pub limits: StoreLimits,
    /// The fuel that the store has not been given yet.
    pub reserve: u64,
    pub alarm: Alarm,
}

impl Host {
    pub fn clear(&mut self) {
        (self.integers, self.bytes, self.free_functions) = Default::default();
    }

    pub fn get(&self, word: i64) -> BigInt {
        if word & 1 == 0 { (word >> 1).into() } else { self.integers[(word >> 1) as usize].clone() }
    }

    fn bits(&self, word: i64) -> u64 {
        if word & 1 == 0 { 0 } else { self.integers[(word >> 1) as usize].bits() }
    }

    pub fn put(&mut self, value: BigInt) -> Result<i64, Error> {
        if let Some(small) = value.to_i64().and_then(|small| small.checked_mul(2)) {
            return Ok(small);
        }
        self.bytes += value.bits() / 8 + 48;
        if self.bytes > MOST_BYTES {
            return ran_out("memory");
        }
        self.integers.push(value);
        Ok(self.integers.len() as i64 * 2 - 1)
    }
}

fn spend(caller: &mut Caller<'_, Host>, cost: u64) -> Result<(), Error> {
    let (slice, host) = (caller.get_fuel()?, caller.data_mut());
    let Some(reserve) = host.reserve.checked_sub(cost.saturating_sub(slice)) else { return ran_out("fuel") };
    if cost > slice && host.alarm.rings() {
        return ran_out("time");
    }
    host.reserve = reserve;
    caller.set_fuel(slice.saturating_sub(cost))
}

/// Work on big integers takes fuel too, before it is done.
fn charge(caller: &mut Caller<'_, Host>, bits: u64, is_quadratic: bool) -> Result<(), Error> {
    let words = bits / 64 + 1;
    let work = if is_quadratic { words.saturating_mul(words.isqrt()) } else { words };
    if bits <= MOST_BITS { spend(caller, 50 + work) } else { ran_out("fuel") }
}

/// The value of `word`, after paying for the copy.
fn fetch(caller: &mut Caller<'_, Host>, word: i64) -> Result<BigInt, Error> {
    spend(caller, caller.data().bits(word) / 64).map(|()| caller.data().get(word))
}

pub fn apply_free(caller: &mut Caller<'_, Host>, number: usize, words: &[i64]) -> Result<i64, Error> {
    let arguments: Vec<BigInt> = words.iter().map(|&word| fetch(caller, word)).collect::<Result<_, _>>()?;
    // It may square them.
    charge(caller, 2 * arguments.iter().map(BigInt::bits).max().unwrap_or(0), true)?;
    let host = caller.data_mut();
    host.put(host.free_functions[number].apply(&arguments))
}

fn binary(caller: &mut Caller<'_, Host>, name: &str, a: BigInt, b: BigInt) -> Result<BigInt, Error> {
    match name {
        "pow" if b.is_negative() => return trap("negative exponent"),
        "pow" if a.bits() <= 1 => {
            return charge(caller, b.bits(), false)
                .map(|()| a.pow(if b.is_zero() { 0 } else { 2 - u32::from(b.bit(0)) }));
        }
        "pow" => charge(caller, (a.bits() - 1).saturating_mul(b.to_u64().unwrap_or(u64::MAX)), true)?,
        "mul" => charge(caller, a.bits() + b.bits(), a.bits().min(b.bits()) > 128)?,
        "div" | "rem" => {
            // Long division takes a pass over the divisor for each word of the quotient.
            let passes = a.bits().saturating_sub(b.bits()) / 64;
            charge(caller, a.bits().max(b.bits()), false).and_then(|()| spend(caller, passes * (b.bits() / 256)))?;
        }
        _ => charge(caller, a.bits().max(b.bits()), false)?,
    }
    Ok(match name {
        "add" => a + b,
        "sub" => a - b,
        "mul" => a * b,
        "div" if b.is_zero() => return trap("division by zero"),
        "div" => a / b,
        "rem" if b.is_zero() => return trap("remainder by zero"),
        "rem" => a % b,
        "pow" => a.pow(b.to_u32().expect("it was paid for")),
        _ => (a.cmp(&b) as i8).into(),
    })
}

pub fn define(linker: &mut Linker<Host>) -> Result<(), Error> {
    const MODULE: &str = "everypath";
    for name in ["add", "sub", "mul", "div", "rem", "pow", "compare"] {
        linker.func_wrap(MODULE, name, move |mut caller: Caller<'_, Host>, a: i64, b: i64| {
            let (a, b) = (caller.data().get(a), caller.data().get(b));
            let result = binary(&mut caller, name, a, b)?;
            caller.data_mut().put(result)
        })?;
    }
    linker.func_wrap(MODULE, "to_i64", |mut caller: Caller<'_, Host>, a: i64| {
        fetch(&mut caller, a).map(|a| (a & BigInt::from(u64::MAX)).to_u64().expect("it was masked") as i64)
    })?;
    linker.func_wrap(MODULE, "from_i64", |mut caller: Caller<'_, Host>, a: i64| caller.data_mut().put(a.into()))?;
    linker.func_wrap(MODULE, "to_f64", |mut caller: Caller<'_, Host>, a: i64| {
        fetch(&mut caller, a).map(|a| to_float(&a))
    })?;
    linker.func_wrap(MODULE, "from_f64", |mut caller: Caller<'_, Host>, a: f64| match BigInt::from_f64(a) {
        Some(whole) => caller.data_mut().put(whole),
        None => trap("the float is not finite"),
    })?;
    linker.func_wrap(MODULE, "fail", |code: i32| match code {
        0 => Err::<(), _>(Error::host(Stopped::False)),
        1 => trap("the list is empty"),
        _ => ran_out("memory"),
    })?;
    linker.func_wrap("env", "abort", |_: i32, _: i32, _: i32, _: i32| trap::<()>("abort"))?;
    Ok(())
}
