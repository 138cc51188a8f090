//! Evaluates an assumption in the frame of a run.

use super::claim::{Claim, Variable, variable_at};
use super::expression::Expression;
use everypath_exec::Stop;
use everypath_jvm::machine::{Cell, LOCALS, NULL, Preference, Run, Trap, compute, convert, holds};
use everypath_jvm::program::STRING;
use everypath_jvm::program::address::Address;
use everypath_jvm::program::code::{Arithmetic, Test};
use everypath_jvm::program::types::Kind;
use everypath_jvm::program::value::Value;
use everypath_term::Term;

/// The error of a float that was printed with six decimals.
const ROUNDING: f64 = 1e-6;

type Operand = (Kind, Term);

pub struct Scope<'r, 'a, 'c> {
    pub run: &'r mut Run<'a, 'c>,
    /// If there is one, every name stands for the top of the stack, which has this type.
    pub result: Option<&'static str>,
}

fn unreadable(expression: &Expression) -> Trap {
    Stop::unsupported(format!("the witness's `{}` cannot be evaluated", expression.source(&|name| name.into()))).into()
}

impl Scope<'_, '_, '_> {
    pub fn test(&mut self, claim: &Claim) -> Result<Term, Trap> {
        let (name, value) = match claim {
            Claim::Holds(expression) => return self.condition(expression),
            Claim::Is(name, value) | Claim::Near(name, value) => (name, value),
        };
        let ((kind, actual), (_, wanted)) = (self.name(name)?, self.literal(value));
        if kind == Kind::Reference {
            let (actual, wanted) = (self.run.object(actual)?, self.run.object(wanted)?);
            return Ok(self.run.relate_texts("equals", actual, wanted)?.unwrap_or(Term::FALSE));
        }
        let terms = &mut *self.run.cx.terms;
        let is_exact = terms.eq(actual, wanted);
        if kind.is_float() && terms.is_nan(wanted) == Term::TRUE {
            return Ok(terms.is_nan(actual));
        } else if let Claim::Near(..) = claim {
            let error = compute(terms, kind, Arithmetic::Subtract, actual, wanted);
            let (error, most) = (terms.float_abs(error), terms.float_constant(kind.width(), ROUNDING));
            let is_near = holds(terms, kind, Test::AtMost, error, most);
            let is_near = terms.or(is_near, is_exact);
            self.run.prefer(Preference::Exact, is_exact);
            return Ok(is_near);
        }
        Ok(is_exact)
    }

    pub fn assume(&mut self, claim: &Claim) -> Result<(), Trap> {
        let holds = self.test(claim)?;
        self.run.cx.assume(holds)?;
        let Claim::Is(name, value) = claim else { return Ok(()) };
        // Now that they are equal, the rest of the run can work on constants.
        let ((kind, actual), (_, wanted)) = (self.name(name)?, self.literal(value));
        match variable_at(self.run.jvm.program, self.run.method, self.run.pc, name) {
            _ if kind == Kind::Reference => {
                let (actual, wanted) = (self.run.object(actual)?, self.run.object(wanted)?);
                for cell in [Cell::Length, Cell::Elements].into_iter().filter(|_| !actual.is_special()) {
                    let constant = self.run.cx.get(cell(wanted));
                    self.run.cx.set(cell(actual), constant);
                }
            }
            _ if kind.is_float() && self.run.cx.terms.is_nan(wanted) == Term::TRUE => {}
            _ if self.result.is_some() => self.run.cx.replace(0, wanted),
            Some(Variable::Local(local)) => self.run.cx.set_local(LOCALS, local.slot.into(), wanted),
            _ => {}
        }
        Ok(())
    }

    fn literal(&mut self, value: &Value) -> Operand {
        match value {
            &Value::Primitive(kind, bits) => {
                let packed = self.run.cx.terms.number(kind.packed_width(), bits);
                (kind, self.run.unpack(kind, packed))
            }
            Value::Text(units) => (Kind::Reference, self.run.jvm.program.literal(units).term()),
            _ => unreachable!("a literal is a primitive or a string"),
        }
    }

    fn name(&mut self, name: &str) -> Result<Operand, Trap> {
        if let Some(result) = self.result {
            return Ok((Kind::of(result), self.run.cx.peek(0)));
        }
        match variable_at(self.run.jvm.program, self.run.method, self.run.pc, name) {
            Some(Variable::Local(local)) => {
                Ok((Kind::of(&local.descriptor), self.run.load(Kind::of(&local.descriptor), local.slot)?))
            }
            Some(Variable::Field(field)) => {
                let this = (!field.is_static()).then(|| self.run.load(Kind::Reference, 0)).transpose()?;
                let owner = this.map_or(Ok(Address::STATIC), |this| self.run.object(this))?;
                Ok((field.kind, self.run.get_field(owner, field)?))
            }
            _ => Err(unreadable(&Expression::Name(name.into()))),
        }
    }

    fn condition(&mut self, expression: &Expression) -> Result<Term, Trap> {
        let (_, value) = self.primitive(expression)?;
        Ok(self.run.cx.terms.is_nonzero(value))
    }

    fn truth(&mut self, condition: Term) -> Operand {
        (Kind::Boolean, self.run.cx.terms.bit(condition, 32))
    }

    fn object(&mut self, expression: &Expression) -> Result<Address, Trap> {
        match self.evaluate(expression)? {
            (Kind::Reference, reference) => self.run.object(reference),
            _ => Err(unreadable(expression)),
        }
    }

    fn primitive(&mut self, expression: &Expression) -> Result<Operand, Trap> {
        match self.evaluate(expression)? {
            (Kind::Reference, reference) => {
                let object = self.run.object(reference)?;
                let class = self.run.class_of(object)?;
                let field =
                    Kind::in_box(&class.name).and(class.field("value", None)).ok_or_else(|| unreadable(expression))?;
                Ok((field.kind, self.run.get_field(object, field)?))
            }
            operand => Ok(operand),
        }
    }

    fn number(&mut self, expression: &Expression, wanted: Kind) -> Result<Term, Trap> {
        let (kind, value) = self.primitive(expression)?;
        Ok(convert(self.run.cx.terms, kind.promoted(), wanted, value))
    }

    fn evaluate(&mut self, expression: &Expression) -> Result<Operand, Trap> {
        Ok(match expression {
            Expression::Literal(value) => self.literal(value),
            Expression::Null => (Kind::Reference, NULL),
            Expression::Name(name) => self.name(name)?,
            Expression::Field(owner, name) => {
                let named = if let Expression::Name(owner) = &**owner { Some(owner) } else { None };
                let (object, class) = match named
                    .and_then(|owner| variable_at(self.run.jvm.program, self.run.method, self.run.pc, owner))
                {
                    Some(Variable::Class(class)) => (Address::STATIC, class),
                    _ => self.object(owner).and_then(|object| Ok((object, self.run.class_of(object)?)))?,
                };
                match class.field(name, None) {
                    Some(field) => (
                        field.kind,
                        self.run.get_field(if field.is_static() { Address::STATIC } else { object }, field)?,
                    ),
                    None if name == "length" && class.component.is_some() => (Kind::Int, self.run.length(object)),
                    None => return Err(unreadable(expression)),
                }
            }
            Expression::Index(array, index) => {
                let (array, index) = (self.object(array)?, self.number(index, Kind::Int)?);
                let (array, component) = self.run.indexed(array.term(), index)?;
                let element = self.run.element(array, index);
                (component.kind, self.run.unpack(component.kind, element))
            }
            Expression::Call(receiver, name, arguments) => {
                self.call(receiver, name, arguments)?.ok_or_else(|| unreadable(expression))?
            }
            Expression::Unary('!', operand) => {
                let condition = self.condition(operand)?;
                let opposite = self.run.cx.terms.not(condition);
                self.truth(opposite)
            }
            Expression::Unary(operator, operand) => {
                let ((kind, value), terms) = (self.primitive(operand)?, &mut *self.run.cx.terms);
                let result = match operator {
                    '~' => terms.complement(value),
                    _ if kind.is_float() => terms.float_neg(value),
                    _ => terms.neg(value),
                };
                (kind.promoted(), result)
            }
            &Expression::Cast(kind, ref operand) => (kind, self.number(operand, kind)?),
            Expression::Binary(operator, a, b) => self.binary(operator, a, b)?.ok_or_else(|| unreadable(expression))?,
        })
    }

    fn call(&mut self, receiver: &Expression, name: &str, arguments: &[Expression]) -> Result<Option<Operand>, Trap> {
        if receiver.is_library_class() {
            let [argument] = arguments else { return Ok(None) };
            let ((kind, value), terms) = (self.primitive(argument)?, &mut *self.run.cx.terms);
            let condition = match (name, kind.is_float()) {
                ("isNaN", true) => terms.is_nan(value),
                ("abs", true) => return Ok(Some((kind, terms.float_abs(value)))),
                ("abs", false) => {
                    let (is_negative, negated) = (terms.slt(value, Term::zero(value.width())), terms.neg(value));
                    return Ok(Some((kind.promoted(), terms.ite(is_negative, negated, value))));
                }
                _ => return Ok(None),
            };
            return Ok(Some(self.truth(condition)));
        }
        let text = self.object(receiver)?;
        if self.run.class_of(text)?.name != STRING {
            return Ok(None);
        }
        let length = self.run.length(text);
        let condition = match (name, arguments) {
            ("length", []) => return Ok(Some((Kind::Int, length))),
            ("charAt", [index]) => {
                let index = self.number(index, Kind::Int)?;
                let (is_within, unit) = (self.run.cx.terms.ult(index, length), self.run.element(text, index));
                self.run.require(is_within, "stringIndex")?;
                return Ok(Some((Kind::Char, self.run.unpack(Kind::Char, unit))));
            }
            ("isEmpty", []) => Some(self.run.cx.terms.is_zero(length)),
            (_, [other]) => self.object(other).and_then(|other| self.run.relate_texts(name, text, other))?,
            _ => None,
        };
        Ok(condition.map(|condition| self.truth(condition)))
    }

    fn binary(&mut self, operator: &str, a: &Expression, b: &Expression) -> Result<Option<Operand>, Trap> {
        use Arithmetic::*;
        if let "&&" | ";" | "||" = operator {
            let first = self.condition(a)?;
            let first = self.run.cx.decide(first)?;
            let condition = if first == (operator == "||") { Term::bool(first) } else { self.condition(b)? };
            return Ok(Some(self.truth(condition)));
        }
        let tests = [
            ("==", Test::Equal),
            ("=", Test::Equal),
            ("!=", Test::Unequal),
            ("<", Test::Less),
            (">=", Test::AtLeast),
            (">", Test::Greater),
            ("<=", Test::AtMost),
        ];
        let test = tests.iter().find(|entry| entry.0 == operator).map(|entry| entry.1);
        let is_text = |side: &Expression| matches!(side, Expression::Literal(Value::Text(_)));
        if let Some(test @ (Test::Equal | Test::Unequal)) = test
            && let ((Kind::Reference, x), (Kind::Reference, y)) = (self.evaluate(a)?, self.evaluate(b)?)
        {
            let same = match (self.run.nullable(x)?, self.run.nullable(y)?) {
                (Some(x), Some(y)) if is_text(a) || is_text(b) => {
                    self.run.relate_texts("equals", x, y)?.unwrap_or(Term::FALSE)
                }
                _ => self.run.is_same(x, y)?,
            };
            let condition = if test == Test::Equal { same } else { self.run.cx.terms.not(same) };
            return Ok(Some(self.truth(condition)));
        }
        let operations = [
            ("+", Add),
            ("-", Subtract),
            ("*", Multiply),
            ("/", Divide),
            ("%", Remainder),
            ("<<", ShiftLeft),
            (">>", ShiftRight),
            (">>>", ShiftRightUnsigned),
            ("&", And),
            ("|", Or),
            ("^", Xor),
        ];
        let operation = operations.iter().position(|entry| entry.0 == operator);
        let ((left, x), (right, y)) = (self.primitive(a)?, self.primitive(b)?);
        let is_shift = matches!(operator, "<<" | ">>" | ">>>");
        let widest = [Kind::Double, Kind::Float, Kind::Long]
            .into_iter()
            .find(|&kind| kind == left || (kind == right && !is_shift));
        let (kind, terms) = (widest.unwrap_or(Kind::Int), &mut *self.run.cx.terms);
        let (x, y) = (convert(terms, left.promoted(), kind, x), convert(terms, right.promoted(), kind, y));
        Ok(match (test, operation.map(|position| operations[position].1)) {
            (Some(test), _) => {
                let condition = holds(terms, kind, test, x, y);
                Some(self.truth(condition))
            }
            (_, Some(operation))
                if !kind.is_float() || matches!(operation, Add | Subtract | Multiply | Divide | Remainder) =>
            {
                if !kind.is_float() && matches!(operation, Divide | Remainder) {
                    let is_divisor = terms.is_nonzero(y);
                    self.run.require(is_divisor, "divisionByZero")?;
                }
                Some((kind, compute(self.run.cx.terms, kind, operation, x, y)))
            }
            _ => None,
        })
    }
}
