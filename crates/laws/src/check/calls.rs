//! Calls, broadcasts, and the instances that they ask for.

use super::kinds::Shape;
use super::{Binding, Callee, Checker, Key, Scope, Typed, type_of};
use crate::program::{Expr, Function, Op, Type};
use everypath_syntax::{self as syntax, ExprKind, Mistake, Name, Span};
use everypath_wasm::Kind;

const MOST_INSTANCES: usize = 5000;

enum Argument {
    Value(Typed),
    Function(Callee),
}

/// What the user writes for a function of the prelude.
fn shown(name: &str) -> &str {
    match name {
        "_and" => "&",
        "_or" => "|",
        "_at" => "indexing",
        _ => name.trim_start_matches("_list").trim_start_matches('_'),
    }
}

pub(super) fn require_count(name: &str, wanted: usize, given: usize, span: Span) -> Result<(), Mistake> {
    let message = || format!("`{name}` takes {wanted} argument{}, not {given}", if wanted == 1 { "" } else { "s" });
    if wanted == given { Ok(()) } else { Err(Mistake::new(span, message())) }
}

impl Checker<'_> {
    pub(super) fn callee(&self, scope: &Scope, name: &str) -> Option<Callee> {
        let bound = scope.functions.iter().find(|(known, _)| known == name).map(|&(_, callee)| callee);
        (bound.or_else(|| self.definition(name, scope.is_prelude).map(Callee::Defined)))
            .or_else(|| self.import(name).filter(|_| !scope.is_prelude).map(Callee::Import))
    }

    pub(super) fn instance(&mut self, key: Key, span: Span) -> Result<(usize, Type), Mistake> {
        let result = self.results.get(&key).copied().unwrap_or(Type::Unknown);
        let is_there = |&at: &usize| self.instances.get(at).is_some_and(|(known, _)| *known == key);
        let number = self.positions.get(&key).copied().filter(is_there).unwrap_or(self.instances.len());
        if number == MOST_INSTANCES {
            return Err(Mistake::new(span, format!("a program can have at most {MOST_INSTANCES} functions")));
        } else if number == self.instances.len() {
            self.positions.insert(key.clone(), number);
            self.instances.push((key, span));
        }
        Ok((number, result))
    }

    pub(super) fn check_bodies(&mut self) -> Result<(), Mistake> {
        while let Some((key, span)) = self.instances.get(self.functions.len()).cloned() {
            let (syntax, is_prelude) = (self.definitions[key.0].syntax, self.definitions[key.0].is_prelude);
            let mut scope = Scope { is_prelude, ..Scope::default() };
            for (parameter, &binding) in syntax.parameters.iter().zip(&key.1) {
                match binding {
                    Binding::Value(ty) => scope.values.push((parameter.name.text.clone(), ty)),
                    Binding::Function(callee) => scope.functions.push((parameter.name.text.clone(), callee)),
                }
            }
            // The prelude's text is not the file's, so its mistakes are shown where it is used.
            let placed = |mistake: Mistake| if is_prelude { Mistake { span, ..mistake } } else { mistake };
            let first_new = self.instances.len();
            let body = self.value(&scope, &syntax.body).map_err(placed)?;
            self.instances[first_new..].iter_mut().filter(|_| is_prelude).for_each(|instance| instance.1 = span);
            if !is_prelude {
                self.examine_comments(&scope, &syntax.body, None);
            }
            let before = self.results.get(&key).copied().unwrap_or(Type::Unknown);
            let result = self.join(before, body.1, syntax.body.span).map_err(placed)?;
            self.has_changed |= result != before;
            self.results.insert(key, result);
            let body = self.coerce(body, result, syntax.body.span).map_err(placed)?;
            let is_plain =
                !is_prelude && scope.functions.is_empty() && scope.values.iter().all(|v| v.1 != Type::Floats);
            self.functions.push(Function {
                name: if is_prelude { shown(&syntax.name.text) } else { &syntax.name.text }.into(),
                parameters: scope.values,
                result,
                body,
                is_plain,
                is_bitwise_and: is_prelude && syntax.name.text == "_and",
            });
        }
        Ok(())
    }

    pub(super) fn call(&mut self, scope: &Scope, name: &Name, args: &[syntax::Expr]) -> Result<Typed, Mistake> {
        let Some(callee) = self.callee(scope, &name.text) else { return self.built_in(scope, name, args) };
        let mut arguments = Vec::new();
        for (at, arg) in args.iter().enumerate() {
            let shape = if let Callee::Defined(index) = callee { self.definitions[index].shapes.get(at) } else { None };
            let argument = match &arg.kind {
                _ if shape != Some(&Shape::Function) => Some(Argument::Value(self.value(scope, arg)?)),
                ExprKind::Variable(name) => {
                    self.callee(scope, name).or_else(|| self.built_in_callee(scope, name)).map(Argument::Function)
                }
                _ => None,
            };
            arguments
                .push((argument.ok_or_else(|| Mistake::new(arg.span, "expected the name of a function"))?, arg.span));
        }
        let takes_number = match callee {
            Callee::Defined(index) => matches!(self.definitions[index].shapes[..], [Shape::Int | Shape::Float]),
            _ => true,
        };
        match &arguments[..] {
            [(Argument::Value(list), _)] if takes_number && list.1.is_list() => {
                self.broadcast(callee, list.clone(), name.span)
            }
            _ => self.apply(callee, arguments, name.span),
        }
    }

    pub(super) fn broadcast(&mut self, callee: Callee, list: Typed, span: Span) -> Result<Typed, Mistake> {
        self.first_broadcast.get_or_insert(span);
        let (given, result) = (list.1, self.lifted(callee, list, span)?);
        if self.lift.is_some() && [given, result.1].contains(&Type::Floats) {
            return Err(Mistake::new(span, "a declared `lift` is lawful only for lists of Int"));
        }
        Ok(result)
    }

    pub(super) fn lifted(&mut self, function: Callee, list: Typed, span: Span) -> Result<Typed, Mistake> {
        let Some(name) = self.lift else {
            let map = Callee::Defined(self.definition("map", true).expect("it is in the prelude"));
            return self.apply(map, vec![(Argument::Function(function), span), (Argument::Value(list), span)], span);
        };
        let mut arguments = vec![(Argument::Function(function), span), (Argument::Value(list), span)];
        let lift = self.definition(&name.text, false);
        match lift.map(|lift| &self.definitions[lift].shapes[..]) {
            Some([Shape::Function, Shape::List]) => {}
            Some([Shape::List, Shape::Function]) => arguments.reverse(),
            _ => return Err(Mistake::new(name.span, "`lift` needs a function that takes an fn and a list")),
        }
        self.apply(Callee::Defined(lift.expect("it has shapes")), arguments, span)
    }

    pub(super) fn call_prelude(&mut self, name: &str, args: Vec<Typed>, span: Span) -> Result<Typed, Mistake> {
        let callee = Callee::Defined(self.definition(name, true).expect("it is in the prelude"));
        self.apply(callee, args.into_iter().map(|arg| (Argument::Value(arg), span)).collect(), span)
    }

    fn apply(&mut self, callee: Callee, arguments: Vec<(Argument, Span)>, span: Span) -> Result<Typed, Mistake> {
        let of_kind = |kind: &Kind| if kind.is_float() { Shape::Float } else { Shape::Int };
        let (name, shapes) = match callee {
            Callee::Defined(index) => {
                (&self.definitions[index].syntax.name.text[..], self.definitions[index].shapes.clone())
            }
            Callee::Import(index) => {
                let import = &self.imports[index];
                (&import.name[..], import.signature.parameters.iter().map(of_kind).collect())
            }
            Callee::Free(_) => ("", vec![Shape::Int; arguments.len()]),
            Callee::Composed => ("f", vec![Shape::Int]),
        };
        require_count(name, shapes.len(), arguments.len(), span)?;
        let (mut bindings, mut args) = (Vec::new(), Vec::new());
        for (shape, (argument, span)) in shapes.into_iter().zip(arguments) {
            match argument {
                Argument::Function(callee) => bindings.push(Binding::Function(callee)),
                Argument::Value(_) if shape == Shape::Function => {
                    return Err(Mistake::new(span, "expected the name of a function"));
                }
                Argument::Value(value) => {
                    let ty = if (shape, value.1) == (Shape::List, Type::Floats) { value.1 } else { type_of(shape) };
                    bindings.push(Binding::Value(ty));
                    args.push(self.coerce(value, ty, span)?);
                }
            }
        }
        let (op, result) = match callee {
            Callee::Defined(index) => {
                self.instance((index, bindings), span).map(|(number, ty)| (Op::Call(number), ty))?
            }
            Callee::Free(number) => (Op::Free(number), Type::Int),
            Callee::Composed => return Ok((Op::Free(0).of([Expr { op: Op::Free(1), args }]), Type::Int)),
            Callee::Import(index) => {
                let signature = &self.imports[index].signature;
                let is_number = |kind: &Kind| !matches!(kind, Kind::FuncRef | Kind::ExternRef);
                if signature.results.len() > 1 || !signature.parameters.iter().chain(&signature.results).all(is_number)
                {
                    let message = format!("this export is {signature}, but a law needs numbers and at most one result");
                    return Err(Mistake::new(span, message));
                }
                (Op::Import(index), signature.results.first().map_or(Type::Int, |kind| type_of(of_kind(kind))))
            }
        };
        Ok((Expr { op, args }, result))
    }
}
