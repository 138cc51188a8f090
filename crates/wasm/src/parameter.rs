//! A parameter of a property, as an input.

use crate::Kind;
use crate::machine::{Context, Event, shown};
use crate::program::Parameter;
use everypath_exec::Stop;
use everypath_term::{Sort, Term};

const INTEGER_BITS: u16 = 96;

impl Parameter {
    pub fn choose(&self, cx: Context<'_, '_>) -> Result<Term, Stop> {
        if self.kind == Some(Kind::FuncRef) {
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
