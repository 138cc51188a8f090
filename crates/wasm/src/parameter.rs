//! A parameter of a property, as an input.

use crate::machine::{Context, Event, shown};
use crate::program::Parameter;
use crate::{Kind, Scalar};
use everypath_exec::Stop;
use everypath_term::{Sort, Term};

const INTEGER_BITS: u16 = 96;

impl Parameter {
    pub fn choose(&self, cx: Context<'_, '_>, scalar: Option<&Scalar>) -> Result<Term, Stop> {
        if let Some((kind, scalar)) = self.kind.zip(scalar) {
            let value = scalar.choose(cx, kind.width())?;
            let shown = cx.terms.value(value).map(|bits| scalar.show(bits.to()));
            cx.observe(|_| Event::Input(Some(self.name.clone()), shown.unwrap_or_else(|| "?".into())));
            return Ok(value);
        } else if self.kind == Some(Kind::FuncRef) {
            return Err(Stop::unsupported(format!(
                "the parameter {} is a funcref, which could do anything",
                self.name
            )));
        } else if self.kind.is_none() {
            let beyond = || Stop::Cut(format!("{} of at most {INTEGER_BITS} bits", self.name).into());
            cx.choose(&[0], beyond)?;
        }
        let value = cx.input(Sort::Bits(self.kind.map_or(INTEGER_BITS, Kind::width)))?;
        cx.observe(|cx| Event::Input(Some(self.name.clone()), shown(cx.terms, self.kind.unwrap_or(Kind::I64), value)));
        Ok(value)
    }
}

impl Scalar {
    /// Extended to `width` bits, as a caller must.
    fn choose(&self, cx: Context<'_, '_>, width: u16) -> Result<Term, Stop> {
        let bits = match *self {
            Scalar::Integer { bits, .. } => bits,
            Scalar::Bool => 1,
            Scalar::Char => 21,
            Scalar::Enum(ref variants) => variants.len().max(2).next_power_of_two().ilog2() as u16,
        };
        let (input, number) = (cx.input(Sort::Bits(bits))?, |number| Term::small(bits, number));
        let terms = &mut *cx.terms;
        let (is_valid, value) = match self {
            &Scalar::Integer { is_signed, is_nonzero, .. } => (
                if is_nonzero { terms.is_nonzero(input) } else { Term::TRUE },
                if is_signed { terms.sign_extend(input, width) } else { input },
            ),
            Scalar::Bool => (Term::TRUE, input),
            Scalar::Char => {
                let block = terms.extract(input, 11, 10);
                let conditions = [terms.ule(input, number(0x10_ffff)), terms.ne(block, Term::small(10, 0xd800 >> 11))];
                (terms.all(conditions), input)
            }
            Scalar::Enum(variants) => {
                let mut values = variants.iter().map(|&(_, value)| value & (u64::MAX >> (64 - width)));
                let first = terms.number(width, values.next().expect("an enum has a variant"));
                let chosen = (1..).zip(values).fold(first, |otherwise, (position, value)| {
                    let (is_chosen, value) = (terms.eq(input, number(position)), terms.number(width, value));
                    terms.ite(is_chosen, value, otherwise)
                });
                (Term::TRUE, chosen)
            }
        };
        cx.assume(is_valid)?;
        Ok(cx.terms.resize(value, width))
    }
}
