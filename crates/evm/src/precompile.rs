//! Precompiled contracts: revm's on concrete input, and opaque functions or a copy on symbolic input.

use crate::abstraction::end_in_any_way;
use crate::gas::meter;
use crate::machine::Attempt;
use crate::{CURVE_ORDER, Cx, Data, Evm, Fault, Host, ONE, Opaque, Outcome, Slot, USUAL_GAS_LIMIT};
use crate::{address_of, address_word, calldata, context, exit_with, word};
use alloy_primitives::Address;
use everypath_exec::{Definition, Function, Stop};
use everypath_term::{Op, Sort, Term, Terms};
use revm_precompile::{PrecompileSpecId, Precompiles};

/// It pays for minutes of work.
const MOST_GAS: u64 = 1 << 32;

const WORD: Sort = Sort::Bits(256);

const ECRECOVER: Address = Address::with_last_byte(1);
const SHA256: Address = Address::with_last_byte(2);
const RIPEMD160: Address = Address::with_last_byte(3);
const IDENTITY: Address = Address::with_last_byte(4);
const MODEXP: Address = Address::with_last_byte(5);

/// Whether this input of `modexp` is a word each for the base, the exponent and the modulus, not all of them known.
fn is_on_words(input: &Data) -> bool {
    input.length == 192 && input.words[..3] == [word(32); 3] && !input.words.iter().all(|word| word.is_constant())
}

/// A factor times a power, by a modulus.
fn by_squaring(terms: &mut Terms) -> Definition {
    let parameters = [0, 1, 2, 3].map(|position| Function::parameter(terms, position, WORD));
    let [factor, base, exponent, modulus] = parameters;
    let (lowest, product) = (terms.extract(exponent, 0, 1), terms.mul_mod(factor, base, modulus));
    let (is_even, is_done) = (terms.is_zero(lowest), terms.is_zero(exponent));
    let next = [
        terms.ite(is_even, factor, product),
        terms.mul_mod(base, base, modulus),
        terms.binary(Op::Lshr, exponent, ONE),
        modulus,
    ];
    let (is_rest_defined, rest) =
        (Function::ITSELF.is_defined_at(terms, &next), Function::ITSELF.value(terms, &next, WORD));
    Definition {
        parameters: parameters.into(),
        is_defined: terms.or(is_done, is_rest_defined),
        value: terms.ite(is_done, factor, rest),
    }
}

/// Small exponents are multiplied out. Other powers are remainders, and an induction also knows them by squaring.
fn modular_power<H: Host>(cx: &mut Cx<'_, H>, operands: &[Term]) -> Result<Data, Stop> {
    let (base, exponent, modulus) = (operands[0], operands[1], operands[2]);
    let (power, one) = (Opaque::ModularPower.of_words(cx, operands), cx.terms.binary(Op::Urem, ONE, modulus));
    let (is_below, is_zero) = (cx.terms.ult(power, modulus), cx.terms.is_zero(power));
    let is_remainder = cx.terms.or(is_below, is_zero);
    cx.assume(is_remainder)?;
    if let Some(function) = cx.may_define().then(|| cx.define(|cx| Some(by_squaring(cx.terms)))).flatten() {
        let arguments = [ONE, base, exponent, modulus];
        let value = function.value(cx.terms, &arguments, WORD);
        let agrees = [function.is_defined_at(cx.terms, &arguments), cx.terms.eq(power, value)];
        let (is_modulus, agrees) = (cx.terms.ult(ONE, modulus), cx.terms.all(agrees));
        if cx.decide(is_modulus)? {
            return cx.assume(agrees).map(|()| Data::from_words(vec![value]));
        }
    }
    let small = [one, cx.terms.binary(Op::Urem, base, modulus), cx.terms.mul_mod(base, base, modulus)];
    let power = small.into_iter().enumerate().fold(power, |otherwise, (number, value)| {
        let is_this = cx.terms.eq(exponent, word(number));
        cx.terms.ite(is_this, value, otherwise)
    });
    Ok(Data::from_words(vec![power]))
}

/// What `ecrecover` asks of `v`, `r` and `s` before it looks at the curve.
fn is_in_range(terms: &mut Terms, signature: &[Term]) -> Term {
    let (parity, order) = (terms.sub(signature[0], word(27)), terms.constant(256, CURVE_ORDER));
    let mut conditions = vec![terms.ule(parity, ONE)];
    for &part in &signature[1..] {
        conditions.extend([terms.is_nonzero(part), terms.ult(part, order)]);
    }
    terms.all(conditions)
}

impl<H: Host> Evm<H> {
    pub(crate) fn precompiles(&self, cx: &mut Cx<'_, H>) -> Result<&'static Precompiles, Stop> {
        Ok(Precompiles::new(PrecompileSpecId::from_spec_id(self.fork_of_transaction(cx)?)))
    }

    pub fn is_precompile(&self, cx: &mut Cx<'_, H>, address: Address) -> Result<bool, Stop> {
        Ok(address[..18] == [0; 18] && self.precompiles(cx)?.contains(&address))
    }

    /// The same question, of a word.
    pub fn is_any_precompile(&self, cx: &mut Cx<'_, H>, address: Term) -> Result<Term, Stop> {
        if let Some(known) = cx.terms.value(address) {
            return self.is_precompile(cx, address_of(known)).map(Term::bool);
        }
        let mut known: Vec<Term> = self.precompiles(cx)?.addresses().map(|&own| address_word(cx.terms, own)).collect();
        known.sort_unstable();
        let each: Vec<Term> = known.into_iter().map(|own| cx.terms.eq(address, own)).collect();
        Ok(cx.terms.any(each))
    }

    pub(crate) fn run_precompile(&self, address: Address, cx: &mut Cx<'_, H>) -> Attempt<H> {
        let size = context(cx, Slot::CalldataSize);
        if cx.specialise(size).is_none()
            && let Some(flow) = end_in_any_way(cx)?
        {
            return Ok(flow);
        }
        let input = calldata(cx, 0)?;
        let (precompile, mut cost) = (self.precompiles(cx)?.get(&address).expect("it has this routine"), 0);
        if cx.is_metered() && address <= IDENTITY {
            // The price of these depends on the length alone.
            cost = precompile.execute(&vec![0; input.length], u64::MAX, 0).map_or(0, |output| output.gas_used);
        }
        let output = match address {
            ECRECOVER => {
                let input = input.slice(cx.terms, 0, 128);
                let signer = Opaque::Recover.of(cx, &input);
                if !signer.is_constant() {
                    H::on_recover(std::array::from_fn(|at| input.words[at]), signer, cx)?;
                }
                let is_valid = cx.terms.is_nonzero(signer);
                let is_in_range = is_in_range(cx.terms, &input.words[1..]);
                let is_valid = cx.terms.and(is_in_range, is_valid);
                Data::from_words(cx.decide(is_valid)?.then_some(signer).into_iter().collect())
            }
            SHA256 => Data::from_words(vec![Opaque::Sha256.of(cx, &input)]),
            RIPEMD160 => Data::from_words(vec![Opaque::Ripemd160.of(cx, &input)]),
            IDENTITY => input,
            MODEXP if is_on_words(&input) && !cx.is_metered() => modular_power(cx, &input.words[3..])?,
            _ => {
                let symbolic = || Stop::gave_up(format!("the precompile at {address} gets symbolic input"));
                let words: Option<Vec<_>> = input.words.iter().map(|&word| cx.specialise(word)).collect();
                if words.is_none()
                    && let Some(flow) = end_in_any_way(cx)?
                {
                    return Ok(flow);
                }
                let bytes: Vec<u8> =
                    words.ok_or_else(symbolic)?.iter().flat_map(|word| word.to_be_bytes::<32>()).collect();
                // Without a limit, a precompile could be asked for any amount of work.
                let given = cx.is_metered().then(|| context(cx, Slot::GasGiven));
                let limit = given.map_or(USUAL_GAS_LIMIT, |given| cx.terms.range(given).high.saturating_to());
                let output = precompile.execute(&bytes[..input.length], limit.min(MOST_GAS), 0).ok();
                let output = output.filter(|output| output.is_success()).ok_or(Fault::Precompile)?;
                cost = output.gas_used;
                Data::from_bytes(cx.terms, &output.bytes)
            }
        };
        if cx.is_metered() {
            meter::charge(cx, word(cost as usize));
            meter::check(cx)?;
        }
        Ok(exit_with(cx, Outcome::Return, output))
    }
}
