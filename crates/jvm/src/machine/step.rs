//! What each instruction does.

use super::arithmetic::{compare, compares, compute, convert, holds};
use super::{Cell, Exit, Jvm, LOCALS, Property, Run, Trap, ill_typed, int};
use crate::program::address::Address;
use crate::program::class::{Field, Origin};
use crate::program::code::{Arithmetic, Constant, Instruction};
use crate::program::types::Kind;
use crate::program::{NEEDS_BOOT, OBJECT, linked};
use everypath_exec::{Flow, Machine, Pc, Stop};
use everypath_term::Term;
use smallvec::SmallVec;
use std::rc::Rc;

/// Lies at the bottom of the stack of a method with handlers. No value has its width.
pub const STACK_MARK: Term = Term::zero(1);
/// What the library throws when it finds the JDK incomplete, as it may where nothing has set it up.
const SIGNS_OF_NO_BOOT: [&str; 4] = [
    "java/lang/Error",
    "java/lang/InternalError",
    "java/util/MissingResourceException",
    "java/util/ServiceConfigurationError",
];

impl Run<'_, '_> {
    #[inline(always)]
    pub(super) fn step(&mut self) -> Result<Flow<Jvm>, Trap> {
        if let Some(monitor) = &self.jvm.monitor {
            monitor.visit(self)?;
        }
        let program = self.jvm.program;
        let result = match &self.code.instructions[self.pc as usize] {
            Instruction::Nothing => return self.next(),
            Instruction::Push(constant) => self.constant(constant)?,
            &Instruction::Load(kind, slot) => self.load(kind, slot)?,
            &Instruction::Store(kind, slot) => {
                let value = self.pop(kind)?;
                self.cx.set_local(LOCALS, slot.into(), value);
                return self.next();
            }
            &Instruction::Increment(slot, by) => {
                let value = self.load(Kind::Int, slot)?;
                let value = self.cx.terms.add(value, int((by as u32).into()));
                self.cx.set_local(LOCALS, slot.into(), value);
                return self.next();
            }
            &Instruction::Drop(slots) => return self.pop_slots(slots).and_then(|_| self.next()),
            &Instruction::Duplicate { slots, under } => {
                let (top, beneath) = (self.pop_slots(slots)?, self.pop_slots(under)?);
                [&top, &beneath, &top].into_iter().flatten().for_each(|&value| self.cx.push(value));
                return self.next();
            }
            Instruction::Swap => {
                let (top, beneath) = (self.pop_any()?, self.pop_any()?);
                self.cx.push(top);
                beneath
            }
            &Instruction::Arithmetic(kind, operation) => self.arithmetic(kind, operation)?,
            &Instruction::Negate(kind) => {
                let value = self.pop(kind)?;
                if kind.is_float() { self.cx.terms.float_neg(value) } else { self.cx.terms.neg(value) }
            }
            &Instruction::Convert(from, to) => {
                let value = self.pop(from)?;
                convert(self.cx.terms, from, to, value)
            }
            &Instruction::Compare(kind, unordered) => {
                let (b, a) = (self.pop(kind)?, self.pop(kind)?);
                // With the branch that follows, it comes down to one comparison.
                if let Instruction::Branch { kind: Kind::Int, test, against_zero: true, taken, otherwise } =
                    self.code.instructions[self.pc as usize + 1]
                {
                    let condition = compares(self.cx.terms, kind, unordered, test, a, b);
                    return self.branch(condition, taken, otherwise);
                }
                compare(self.cx.terms, kind, unordered, a, b)
            }
            &Instruction::Branch { kind, test, against_zero, taken, otherwise } => {
                let b = if against_zero { Term::zero(kind.width()) } else { self.pop(kind)? };
                let a = self.pop(kind)?;
                let (a, b) = if kind == Kind::Reference { self.identity(a, b)? } else { (a, b) };
                let condition = holds(self.cx.terms, kind, test, a, b);
                return self.branch(condition, taken, otherwise);
            }
            Instruction::Switch { cases, default } => return self.switch(cases, *default),
            &Instruction::Goto(target) => return Ok(self.jump(target)),
            Instruction::Return(Kind::Void) => return Ok(Flow::Exit(Exit::Return, Rc::new([]))),
            &Instruction::Return(kind) => return Ok(Flow::Exit(Exit::Return, Rc::new([self.pop(kind)?]))),
            Instruction::FailAssertion(_) if self.jvm.property == Property::Assert => {
                return self.fail_assertion();
            }
            Instruction::Throw | Instruction::FailAssertion(_) => {
                let exception = self.pop_object()?;
                if self.method.class.origin == Origin::Library
                    && SIGNS_OF_NO_BOOT.contains(&&self.class_of(exception)?.name[..])
                {
                    return Err(Stop::unsupported(NEEDS_BOOT).into());
                }
                return self.throw(exception);
            }
            Instruction::MarkStack => STACK_MARK,
            Instruction::Initialise(trigger) => return self.initialise(trigger),
            &Instruction::SetClassState(class, state) => {
                self.cx.set(Cell::ClassState(class.id), int(state as u64));
                return self.next();
            }
            Instruction::Get(link) => {
                let field = program.link_field(link)?;
                let object = self.pop_owner(field)?;
                self.get_field(object, field)?
            }
            Instruction::Put(link) => {
                let field = program.link_field(link)?;
                let (value, object) = (self.pop(field.kind)?, self.pop_owner(field)?);
                return self.put_field(object, field, value).and_then(|()| self.next());
            }
            Instruction::Invoke(call) => return self.invoke(call),
            Instruction::InvokeDynamic(link) => {
                let target = linked(link, |&index| program.link_call_site(self.method.class, index))?;
                let arguments = self.pop_arguments(target)?;
                return self.call(target, &arguments);
            }
            Instruction::New(link) => self.begin_object(program.link_class(link)?)?.term(),
            Instruction::Closure(class) => self.allocate(class)?.term(),
            Instruction::Singleton(class) => Address::special(class, 0).term(),
            Instruction::NewArray(link, dimensions) => {
                let mut lengths = (0..*dimensions).map(|_| self.pop(Kind::Int)).collect::<Result<Vec<Term>, _>>()?;
                lengths.reverse();
                self.new_array(program.link_class(link)?, &lengths)?.term()
            }
            Instruction::ArrayLength => {
                let array = self.pop_object()?;
                self.class_of(array)?.component.ok_or_else(ill_typed)?;
                self.length(array)
            }
            Instruction::LoadElement => {
                let (index, array) = (self.pop(Kind::Int)?, self.pop(Kind::Reference)?);
                let (array, component) = self.indexed(array, index)?;
                let element = self.element(array, index);
                self.unpack(component.kind, element)
            }
            &Instruction::StoreElement(kind) => {
                let (value, index, array) = (self.pop(kind)?, self.pop(Kind::Int)?, self.pop(Kind::Reference)?);
                let (array, component) = self.indexed(array, index)?;
                if component.kind.width() != kind.width() {
                    return Err(ill_typed());
                } else if kind == Kind::Reference
                    && component.name != OBJECT
                    && self.is_instance(value, component)? == Some(false)
                {
                    return Err(Trap::Raise("arrayStore"));
                }
                return self.set_element(array, index, value).and_then(|()| self.next());
            }
            Instruction::CheckCast(link) => match self.pop_nullable()? {
                Some(object) if self.class_of(object)?.fits(program.link_class(link)?)? => object.term(),
                Some(_) => return Err(Trap::Raise("classCast")),
                None => super::NULL,
            },
            Instruction::InstanceOf(link) => match self.pop_nullable()? {
                Some(object) => int(self.class_of(object)?.fits(program.link_class(link)?)?.into()),
                None => int(0),
            },
            Instruction::Monitor => return self.pop_object().and_then(|_| self.next()),
            Instruction::Argument(name, descriptor) => self.argument(name, descriptor)?,
            Instruction::Uncaught => return self.uncaught(),
            Instruction::Unsupported(what) => return Err(Stop::unsupported(*what).into()),
        };
        self.cx.push(result);
        self.next()
    }

    #[inline(always)]
    pub(super) fn next(&self) -> Result<Flow<Jvm>, Trap> {
        Ok(Flow::Next(self.pc + 1))
    }

    /// Dead locals are cleared, or paths would not merge where only one has set them. A witness may name them.
    #[inline]
    fn jump(&mut self, target: Pc) -> Flow<Jvm> {
        if let (Some(block), true) = (&self.code.blocks[target as usize], self.cx.follows_subroutines())
            && self.jvm.monitor.as_ref().is_none_or(|monitor| !monitor.watches(self.method))
        {
            block.dead.iter().for_each(|&slot| self.cx.set_local(LOCALS, slot.into(), Jvm::BLANK));
        }
        Flow::Jump(target)
    }

    #[inline]
    fn branch(&mut self, condition: Term, taken: Pc, otherwise: Pc) -> Result<Flow<Jvm>, Trap> {
        let is_taken = self.cx.decide(condition)?;
        if let Some(monitor) = &self.jvm.monitor {
            monitor.branch(self, is_taken)?;
        }
        Ok(self.jump(if is_taken { taken } else { otherwise }))
    }

    fn switch(&mut self, cases: &[(i32, Pc)], default: Pc) -> Result<Flow<Jvm>, Trap> {
        let key = self.pop(Kind::Int)?;
        if let Some(key) = key.as_small() {
            return Ok(self.jump(cases.iter().find(|case| case.0 == key as i32).map_or(default, |case| case.1)));
        }
        for run in cases.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1 != default) {
            let hits: Vec<Term> = run.iter().map(|case| self.cx.terms.eq(key, int((case.0 as u32).into()))).collect();
            let is_hit = self.cx.terms.any(hits);
            if self.cx.decide(is_hit)? {
                return Ok(self.jump(run[0].1));
            }
        }
        Ok(self.jump(default))
    }

    /// Two values that are equal exactly if the references are the same.
    fn identity(&mut self, a: Term, b: Term) -> Result<(Term, Term), Trap> {
        let is_same = self.is_same(a, b)?;
        Ok((self.cx.terms.bit(is_same, 32), int(1)))
    }

    #[inline(always)]
    pub fn load(&mut self, kind: Kind, slot: u16) -> Result<Term, Trap> {
        Some(self.cx.local(LOCALS, slot.into())).filter(|value| value.width() == kind.width()).ok_or_else(ill_typed)
    }

    /// Lowest first.
    fn pop_slots(&mut self, mut slots: u16) -> Result<SmallVec<[Term; 2]>, Trap> {
        let mut values = SmallVec::new();
        while slots > 0 {
            let value = self.pop_any()?;
            slots = slots.checked_sub(if value.width() == 64 { 2 } else { 1 }).ok_or_else(ill_typed)?;
            values.insert(0, value);
        }
        Ok(values)
    }

    fn pop_nullable(&mut self) -> Result<Option<Address>, Trap> {
        let reference = self.pop(Kind::Reference)?;
        self.nullable(reference)
    }

    pub(super) fn pop_object(&mut self) -> Result<Address, Trap> {
        let reference = self.pop(Kind::Reference)?;
        self.object(reference)
    }

    fn pop_owner(&mut self, field: &Field) -> Result<Address, Trap> {
        if field.is_static() {
            return Ok(Address::STATIC);
        }
        let object = self.pop_object()?;
        // A dry run of a loop tries a forgotten reference with objects of any class.
        if self.cx.is_in_generalised_loop() && (object.is_pending() || !self.class_of(object)?.is_a(field.class)) {
            Err(ill_typed())
        } else {
            Ok(object)
        }
    }

    #[inline]
    fn constant(&mut self, constant: &Constant) -> Result<Term, Trap> {
        let program = self.jvm.program;
        Ok(match constant {
            &Constant::Bits(width, bits) => self.cx.terms.number(width, bits),
            Constant::Text(link) => Address::of(*link.target.get_or_init(|| program.literal(&link.name).tag())).term(),
            Constant::Class(link) => self.mirror(program.link_class(link)?),
            Constant::Unmodelled => {
                return Err(Stop::unsupported("method handles and dynamic constants are not modelled").into());
            }
        })
    }

    #[inline]
    fn arithmetic(&mut self, kind: Kind, operation: Arithmetic) -> Result<Term, Trap> {
        use Arithmetic::*;
        let is_shift = matches!(operation, ShiftLeft | ShiftRight | ShiftRightUnsigned);
        let (b, a) = (self.pop(if is_shift { Kind::Int } else { kind })?, self.pop(kind)?);
        if matches!(operation, Divide | Remainder) && !kind.is_float() {
            let is_divisor = self.cx.terms.is_nonzero(b);
            self.require(is_divisor, "divisionByZero")?;
        }
        Ok(compute(self.cx.terms, kind, operation, a, b))
    }
}
