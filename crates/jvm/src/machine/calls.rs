//! Calls, exceptions, and the two ways in which a property fails.

use super::step::STACK_MARK;
use super::{
    Cell, Discards, Event, Exit, Failure, Jvm, LOCALS, Preference, Property, Run, Trap, Unmodelled, frames, ill_typed,
    is_in_program,
};
use crate::natives;
use crate::program::ANY;
use crate::program::address::Address;
use crate::program::class::{Class, Method, Origin};
use crate::program::code::{Body, Call, ClassState, Code, Dispatch, Handler, Instruction, Trigger};
use crate::program::types::Kind;
use everypath_exec::{BANKS, Callee, Dependency, Flow, Machine, Pc, Step, Stop};
use everypath_term::{Sort, Term, U256};
use smallvec::SmallVec;
use std::rc::Rc;
use std::sync::atomic::Ordering;

pub(super) const ASSERTION_ERROR: &str = "java/lang/AssertionError";
const RUNTIME_EXCEPTION: &str = "java/lang/RuntimeException";
const THROWABLE: &str = "java/lang/Throwable";
/// It keeps its cause in a field of its own.
const WRAPPER: &str = "java/lang/reflect/InvocationTargetException";
const MOST_NUMBERED_CAUSES: usize = 8;

impl Run<'_, '_> {
    #[cold]
    pub(super) fn spring(&mut self, trap: Trap) -> Step<Jvm> {
        match trap {
            Trap::Stop(stop) => Err(stop),
            Trap::Halt => Ok(Flow::Exit(Exit::Halt, Rc::new([]))),
            Trap::Forward(method, arguments) => self.call(method, &arguments).or_else(|trap| self.spring(trap)),
            Trap::Raise(name) => self.raise(name).or_else(|trap| self.spring(trap)),
        }
    }

    fn raise(&mut self, name: &str) -> Result<Flow<Jvm>, Trap> {
        let name = if name == "nullPointer" && self.method.class.origin == Origin::Model {
            "nullPointerInModel"
        } else {
            name
        };
        let method = self.jvm.program.class("everypath/Raise")?.declared(name, "()V");
        self.call(method.expect("the models have a method for each exception that the machine raises"), &[])
    }

    pub(super) fn initialise(&mut self, trigger: &Trigger) -> Result<Flow<Jvm>, Trap> {
        let program = self.jvm.program;
        let class = program.link_trigger(trigger)?;
        if let Trigger::Method(link) = trigger {
            let method = program.link_method(link)?;
            if self.replacement(method) != method || matches!(program.body(method), Body::Native(_)) {
                return self.next();
            }
        }
        let Some(initialiser) = program.initialiser(class)? else { return self.next() };
        let state = self.cx.get(Cell::ClassState(class.id));
        match self.cx.concrete(state, "whether a class is initialised")?.to::<u64>() {
            0 => self.call(initialiser, &[]),
            state if state == ClassState::Failed as u64 => Err(Trap::Raise("noClassDefinition")),
            _ => self.next(),
        }
    }

    pub(super) fn pop_arguments(&mut self, method: &Method) -> Result<SmallVec<[Term; 6]>, Trap> {
        let mut arguments = SmallVec::new();
        for &kind in method.parameters.iter().rev() {
            arguments.push(self.pop(kind)?);
        }
        arguments.reverse();
        Ok(arguments)
    }

    pub(super) fn invoke(&mut self, call: &Call) -> Result<Flow<Jvm>, Trap> {
        let mut target = self.jvm.program.link_method(&call.method)?;
        let mut arguments = self.pop_arguments(target)?;
        if call.dispatch != Dispatch::Static {
            let receiver = self.object(*arguments.first().filter(|_| !target.is_static()).ok_or_else(ill_typed)?)?;
            let receiver = if receiver.is_pending() { self.make_pending(receiver)? } else { receiver };
            arguments[0] = receiver.term();
            target = match call.seen.get() {
                _ if call.dispatch == Dispatch::Special => target,
                Some(&(class, selected)) if class == receiver.class_id() => selected,
                _ => {
                    let selected = self.class_of(receiver)?.select(target).ok_or_else(ill_typed)?;
                    call.seen.get_or_init(|| (receiver.class_id(), selected));
                    selected
                }
            };
        }
        let replacement = self.replacement(target);
        if target.name == "<init>" && (replacement != target || self.method.name == "call$init") {
            let object = self.object(*arguments.first().ok_or_else(ill_typed)?)?;
            if replacement == target {
                self.clear_fields(object, target.class)
            } else {
                self.unset_fields(object, target.class)
            }
        }
        self.call(replacement, &arguments)
    }

    #[inline]
    fn replacement(&self, method: &'static Method) -> &'static Method {
        let is_wanted = |model: &&Method| *model != self.method && !self.method.name.starts_with("call$");
        self.jvm.program.model_of(method).filter(is_wanted).unwrap_or(method)
    }

    /// What a pure recursion returns seldom decides whether an exception is thrown, and its depth has no bound.
    fn approximates_call(&self, method: &'static Method, arguments: &[Term]) -> bool {
        self.jvm.approximates
            && self.jvm.property == Property::NoRuntimeException
            && method.is_static()
            && method.result != Kind::Reference
            && arguments.iter().any(|argument| !argument.is_constant())
            && self.jvm.program.is_pure_recursion(method)
    }

    pub(super) fn call(&mut self, method: &'static Method, arguments: &[Term]) -> Result<Flow<Jvm>, Trap> {
        let is_in_program = is_in_program(method);
        if is_in_program {
            self.cx.depend_on(Dependency::Code(U256::from(method.class.id), method.number as u64));
            if self.jvm.property == Property::Test && self.is_sure_to_fail(method)? {
                return self.fail(None, false);
            }
        }
        match self.jvm.program.body(method) {
            Body::Missing(why) => Err(Stop::unsupported(&why[..]).into()),
            &Body::Native(number) => {
                let native = natives::bound(number);
                let result = native(self, method, arguments).map_err(|trap| match trap {
                    Trap::Raise("nullPointer") => Trap::Raise("nullPointerInModel"),
                    other => other,
                })?;
                if method.result != Kind::Void {
                    let result = if result.is_bool() { self.cx.terms.bit(result, 32) } else { result };
                    self.cx.push(result);
                }
                self.next()
            }
            Body::Code(_) if self.approximates_call(method, arguments) => {
                self.jvm.has_approximated.store(true, Ordering::Relaxed);
                self.cx.observe(|_| Event::Inexact);
                self.depend_on("bytes", &method.class.name);
                let name = [u64::from(method.class.id), method.number as u64].map(|it| Term::small(32, it));
                let sort = Sort::Bits(method.result.width());
                let result = self.unknown(Unmodelled::Result, &[&name, arguments].concat(), sort)?;
                if method.result != Kind::Void {
                    self.cx.push(result);
                }
                self.next()
            }
            Body::Code(_) if !self.cx.may_call()? => {
                Err(Stop::gave_up(format!("calls nest more than {} deep", Jvm::MOST_FRAMES)).into())
            }
            Body::Code(_) => {
                let mut banks: [Vec<Term>; BANKS] = Default::default();
                for &argument in arguments {
                    banks[LOCALS].push(argument);
                    banks[LOCALS].extend((argument.width() == 64).then_some(Jvm::BLANK));
                }
                // A reference would tie a summary to one object.
                let is_numeric = !method.parameters.contains(&Kind::Reference) && method.result != Kind::Reference;
                let variant = (is_numeric && self.jvm.monitor.is_none() && is_in_program).then_some(0);
                Ok(Flow::Call(Box::new(Callee { routine: method, pc: 0, banks, variant, merge_exits: true })))
            }
        }
    }

    /// Records a look at something other than the code that runs, for the cache.
    pub fn depend_on(&mut self, kind: &str, name: &str) {
        self.cx.depend_on(Dependency::Named(format!("{kind} {name}")));
    }

    pub(super) fn resume(&mut self, exit: Exit, results: &[Term]) -> Result<Flow<Jvm>, Trap> {
        match exit {
            Exit::Return => {
                results.iter().for_each(|&result| self.cx.push(result));
                self.next()
            }
            Exit::Throw => self.object(results[0]).and_then(|exception| self.throw(exception)),
            Exit::Halt => Err(Trap::Halt),
        }
    }

    fn handler(&self, code: &'static Code, pc: Pc, thrown: &Class) -> Result<Option<&'static Handler>, Trap> {
        for handler in code.handlers.iter().filter(|handler| handler.range.contains(&pc)) {
            let caught = handler.class.as_ref().map(|link| self.jvm.program.link_class(link)).transpose()?;
            if caught.map_or(Ok(true), |caught| thrown.fits(caught))? {
                return Ok(Some(handler));
            }
        }
        Ok(None)
    }

    pub(super) fn throw(&mut self, exception: Address) -> Result<Flow<Jvm>, Trap> {
        if let Some(monitor) = &self.jvm.monitor {
            monitor.throw(self, exception)?;
        }
        let Some(handler) = self.handler(self.code, self.pc, self.class_of(exception)?)? else {
            return Ok(Flow::Exit(Exit::Throw, Rc::new([exception.term()])));
        };
        while self.pop_any()? != STACK_MARK {}
        self.cx.push(STACK_MARK);
        self.cx.push(exception.term());
        Ok(Flow::Next(handler.target))
    }

    pub(super) fn fail_assertion(&mut self) -> Result<Flow<Jvm>, Trap> {
        let (program, exception) = (self.jvm.program, self.pop_object()?);
        let frames = frames(program, &self.cx.backtrace());
        // A constructor turns its arguments away.
        if frames.iter().any(|site| site.routine.class.name == ANY) {
            return self.throw(exception);
        }
        let is_harness = |code: &Code| code.instructions.iter().any(|each| matches!(each, Instruction::Uncaught));
        // A backtrace that does not reach the harness was cut short.
        let mut may_be_caught = true;
        for site in frames {
            let code = program.code(site.routine).expect("it has a frame");
            may_be_caught = !is_harness(code);
            if !site.routine.is_generated() && self.handler(code, site.pc, self.class_of(exception)?)?.is_some() {
                break;
            }
        }
        self.fail(Some(exception), may_be_caught)
    }

    pub(super) fn uncaught(&mut self) -> Result<Flow<Jvm>, Trap> {
        let exception = self.pop_object()?;
        let is_forbidden = match self.jvm.property {
            Property::Assert => self.class_of(exception)?.is_a(self.jvm.program.class(ASSERTION_ERROR)?),
            Property::NoRuntimeException => self.is_runtime_exception(exception)?,
            Property::Test => true,
        };
        let discards = self.jvm.discards;
        match discards {
            _ if is_forbidden => self.fail(Some(exception), false),
            Discards::Nothing => Err(Trap::Halt),
            Discards::AllButRuntimeExceptions if self.is_runtime_exception(exception)? => Err(Trap::Halt),
            _ => Err(Stop::Rejected.into()),
        }
    }

    fn is_runtime_exception(&mut self, exception: Address) -> Result<bool, Trap> {
        let (program, mut chain) = (self.jvm.program, vec![exception]);
        while let Some(&last) = chain.last() {
            let class = self.class_of(last)?;
            if class.is_a(program.class(RUNTIME_EXCEPTION)?) {
                return Ok(true);
            } else if !self.jvm.follows_causes {
                break;
            } else if chain.iter().filter(|it| it.is_numbered()).count() > MOST_NUMBERED_CAUSES {
                return Err(Stop::gave_up("an exception may have any number of causes").into());
            }
            let (owner, name) =
                if class.is_a(program.class(WRAPPER)?) { (WRAPPER, "target") } else { (THROWABLE, "cause") };
            let cause = self.read_field(last, program.class(owner)?.field(name, None).ok_or_else(ill_typed)?)?;
            // A throwable without a cause has itself there.
            let Some(cause) = self.nullable(cause)?.filter(|cause| !chain.contains(cause)) else { break };
            chain.push(cause);
        }
        Ok(false)
    }

    /// Only a replay is asked for its exception, so a proof may fail before it has made one.
    fn fail(&mut self, exception: Option<Address>, may_be_caught: bool) -> Result<Flow<Jvm>, Trap> {
        self.cx.refuse_in_summary()?;
        let exception = exception.unwrap_or(Address::STATIC);
        if let Some(monitor) = &self.jvm.monitor {
            monitor.admit_failure(self, exception)?;
        }
        // Both sides of each split fail, but the engine looks at the preferred one first.
        for preference in [Preference::Small, Preference::Exact] {
            let condition = self.cx.get(Cell::Preferred(preference));
            if !self.cx.decide(condition)? {
                break;
            }
        }
        let field = self.jvm.program.class(THROWABLE)?.field("detailMessage", None);
        let message = field.and_then(|field| self.read(Cell::of(exception, field)).as_small());
        let message =
            message.filter(|&address| address != 0).and_then(|address| self.constant_text(Address::of(address)));
        let message = message.map(|text| String::from_utf16_lossy(&text));
        Ok(Flow::Fail(Box::new(Failure { exception, message, may_be_caught })))
    }
}
