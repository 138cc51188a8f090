//! From statements to a checked [`Program`]. The results of recursive functions are inferred by checking the whole
//! file again until no result type changes.

mod built_ins;
mod calls;
mod comments;
mod expression;
mod kinds;

use crate::program::{Expr, Function, Import, Law, Lift, Op, Program, Relation, Type, Variable, int};
use everypath_syntax::{self as syntax, Ambiguity, Binary, ExprKind, Mistake, Name, Source, Span, Statement};
use everypath_wasm::{Kind, Module};
use kinds::Shape;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;
use std::path::Path;
use std::sync::LazyLock;

/// Checking has no timeout, and may look at an expression many times.
const MOST_STEPS: u64 = 10_000_000;

static PRELUDE: LazyLock<Vec<Statement>> =
    LazyLock::new(|| syntax::parse(include_str!("prelude.wasp")).expect("the prelude is well formed").0);

struct Definition<'s> {
    syntax: &'s syntax::Definition,
    shapes: Vec<Shape>,
    is_prelude: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee {
    Defined(usize),
    Import(usize),
    Free(usize),
    /// The first free function after the second.
    Composed,
}

/// What a parameter is in one instance.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Binding {
    Value(Type),
    Function(Callee),
}

type Key = (usize, Vec<Binding>);

#[derive(Clone, Default)]
struct Scope {
    values: Vec<(String, Type)>,
    /// How many of the last values come from a `let`.
    bound: usize,
    functions: Vec<(String, Callee)>,
    is_prelude: bool,
}

impl Scope {
    fn with_bound(&self, name: &str, ty: Type) -> Scope {
        let mut inner = Scope { bound: self.bound + 1, ..self.clone() };
        inner.values.push((name.into(), ty));
        inner
    }

    fn value(&self, name: &str) -> Option<Typed> {
        let at = self.values.iter().rposition(|(known, _)| known == name)?;
        let ty = self.values[at].1;
        Some((if at + self.bound < self.values.len() { Op::Variable(at) } else { Op::Bound(at, ty) }.of([]), ty))
    }
}

#[derive(Default)]
struct Checker<'s> {
    /// Whether `name[i]` shows a name without a type to be a list, and not a function that is broadcast.
    infers_indexing: bool,
    /// Whether that has mattered.
    has_met_index: Cell<bool>,
    definitions: Vec<Definition<'s>>,
    /// At most two: the prelude's, and then the file's.
    by_name: FxHashMap<&'s str, Vec<usize>>,
    steps: Cell<u64>,
    imports: Vec<Import>,
    lift: Option<&'s Name>,
    /// Kept from one pass to the next.
    results: FxHashMap<Key, Type>,
    instances: Vec<(Key, Span)>,
    /// Where each key was last put in `instances`.
    positions: FxHashMap<Key, usize>,
    functions: Vec<Function>,
    has_changed: bool,
    first_broadcast: Option<Span>,
    ambiguities: &'s [Ambiguity],
    /// The first of those that this pass found well typed.
    ambiguous: Option<Mistake>,
}

/// Modules that are used are looked for in `folder`.
pub fn check(source: &Source, folder: &Path) -> Result<Program, Mistake> {
    let (statements, ambiguities) = syntax::parse(&source.text)?;
    let checker = |infers_indexing| Checker { ambiguities: &ambiguities, infers_indexing, ..Checker::default() };
    let mut first = checker(true);
    check_with(&mut first, source, &statements, folder).or_else(|mistake| match first.has_met_index.get() {
        true => check_with(&mut checker(false), source, &statements, folder).map_err(|_| mistake),
        false => Err(mistake),
    })
}

fn check_with<'s>(
    checker: &mut Checker<'s>,
    source: &Source,
    statements: &'s [Statement],
    folder: &Path,
) -> Result<Program, Mistake> {
    let mut modules = Vec::new();
    for (statement, is_prelude) in PRELUDE.iter().map(|s| (s, true)).chain(statements.iter().map(|s| (s, false))) {
        match statement {
            Statement::Definition(definition) => checker.define(definition, is_prelude)?,
            Statement::Use(path) => modules.push(checker.use_module(folder, path, modules.len())?),
            Statement::Lift(name) if checker.lift.replace(name).is_some() => {
                return Err(Mistake::new(name.span, "a file can have only one `lift`"));
            }
            _ => {}
        }
    }
    checker.infer_parameters();
    loop {
        let program = checker.pass(source, statements);
        checker.step(program.as_ref().err().map_or(Span::default(), |mistake| mistake.span))?;
        let program = program?;
        let open: Vec<&Key> = checker.instances.iter().map(|(key, _)| key).collect();
        for key in open.into_iter().filter(|_| !checker.has_changed).collect::<Vec<_>>() {
            let result = checker.results.entry(key.clone()).or_insert(Type::Unknown);
            if matches!(result, Type::Unknown | Type::Empty) {
                (*result, checker.has_changed) = (if result.is_list() { Type::Ints } else { Type::Int }, true);
            }
        }
        if !checker.has_changed {
            let imports = std::mem::take(&mut checker.imports);
            return checker.ambiguous.take().map_or(Ok(Program { modules, imports, ..program }), Err);
        }
    }
}

impl<'s> Checker<'s> {
    /// Once it has failed it always does, so a guess may just give up.
    fn step(&self, span: Span) -> Result<(), Mistake> {
        if self.steps.replace(self.steps.get() + 1) < MOST_STEPS {
            return Ok(());
        }
        let advice = "Define each function before its callers, or split the file";
        Err(Mistake::new(span, format!("inferring the types takes over {MOST_STEPS} steps. {advice}")))
    }

    /// The file's own definitions and imports hide the prelude's, except from the prelude.
    fn definition(&self, name: &str, in_prelude: bool) -> Option<usize> {
        let is_visible = |found: &Definition<'_>| match found.is_prelude {
            true => in_prelude || (!name.starts_with('_') && self.import(name).is_none()),
            false => !in_prelude,
        };
        self.by_name.get(name)?.iter().copied().rfind(|&found| is_visible(&self.definitions[found]))
    }

    fn import(&self, name: &str) -> Option<usize> {
        self.imports.iter().position(|import| import.name == name)
    }

    fn define(&mut self, syntax: &'s syntax::Definition, is_prelude: bool) -> Result<(), Mistake> {
        let name = &syntax.name;
        if self.definition(&name.text, false).is_some_and(|earlier| !self.definitions[earlier].is_prelude) {
            return Err(Mistake::new(name.span, format!("`{}` is defined twice", name.text)));
        }
        let shapes =
            syntax.parameters.iter().map(|parameter| parameter.kind.as_ref().map_or(Ok(Shape::Int), Shape::named));
        self.by_name.entry(&name.text).or_default().push(self.definitions.len());
        self.definitions.push(Definition { syntax, shapes: shapes.collect::<Result<_, _>>()?, is_prelude });
        Ok(())
    }

    fn use_module(&mut self, folder: &Path, path: &Name, number: usize) -> Result<Module, Mistake> {
        let mistake = |message: String| Mistake::new(path.span, message);
        let module = Module::read(&folder.join(&path.text)).map_err(|cause| mistake(cause.to_string()))?;
        if let Some((from, name)) = module.imports().find(|&import| import != ("env", "abort")) {
            return Err(mistake(format!(
                "this module imports {from}.{name}, and a used module can import only env.abort"
            )));
        }
        for name in module.exports().filter(|&name| name != "_initialize") {
            if self.import(name).is_some() {
                return Err(mistake(format!("an earlier module also exports `{name}`")));
            }
            let signature = module.signature(name).map_err(|cause| mistake(cause.to_string()))?;
            self.imports.push(Import { module: number, name: name.into(), signature });
        }
        Ok(module)
    }

    fn pass(&mut self, source: &Source, statements: &'s [Statement]) -> Result<Program, Mistake> {
        (self.instances, self.has_changed, self.ambiguous) = (Vec::new(), false, None);
        self.call_prelude("_power", vec![(int(0), Type::Int); 2], Span::default())?;
        for index in 0..self.definitions.len() {
            let Definition { syntax, shapes, is_prelude } = &self.definitions[index];
            if !is_prelude && !shapes.contains(&Shape::Function) {
                let bindings = shapes.iter().map(|&shape| Binding::Value(type_of(shape))).collect();
                self.instance((index, bindings), syntax.name.span)?;
            }
        }
        let (mut laws, mut expressions) = (Vec::<Law>::new(), Vec::new());
        let mut names = FxHashSet::default();
        for statement in statements {
            match statement {
                Statement::Law(law) => {
                    if let Some(name) = law.name.as_ref().filter(|name| names.contains(&name.text)) {
                        return Err(Mistake::new(name.span, format!("two laws are named `{}`", name.text)));
                    }
                    laws.push(self.law(source, law)?);
                    names.extend(laws.last().map(|law| law.name.clone()));
                }
                Statement::Expression(expr) => expressions.push(expr),
                _ => {}
            }
        }
        let (scope, inputs) = self.free_variables(&[], &expressions, false)?;
        expressions.iter().for_each(|expr| self.examine_comments(&scope, expr, None));
        let statements = expressions.iter().map(|expr| self.value(&scope, expr)).collect::<Result<_, _>>()?;
        self.check_bodies()?;
        let lift = (self.lift.is_some() || self.first_broadcast.is_some()).then(|| Lift {
            name: self.lift.map_or("map", |name| &name.text).into(),
            is_declared: self.lift.is_some(),
            first_use: self.first_broadcast,
        });
        if let Some(lift) = &lift {
            laws.extend(self.functor_laws(lift)?);
            self.check_bodies()?;
        }
        let (functions, modules, imports) = (std::mem::take(&mut self.functions), Vec::new(), Vec::new());
        Ok(Program { functions, laws, statements, inputs, modules, imports, lift })
    }

    fn visit_free_names<'e>(&self, expr: &'e syntax::Expr, bound: &mut Vec<&'e str>, visit: &mut impl FnMut(&'e str)) {
        match &expr.kind {
            ExprKind::Variable(name) if !bound.contains(&&name[..]) => visit(name),
            ExprKind::Bracketed(name, _)
                if self.is_index(expr) && !built_ins::is_built_in(&name.text) && !bound.contains(&&name.text[..]) =>
            {
                visit(&name.text)
            }
            ExprKind::Let(name, value, body) => {
                self.visit_free_names(value, bound, visit);
                bound.push(&name.text);
                self.visit_free_names(body, bound, visit);
                bound.pop();
                return;
            }
            _ => {}
        }
        expr.kind.children().into_iter().for_each(|child| self.visit_free_names(child, bound, visit));
    }

    fn free_variables(
        &self,
        declared: &[syntax::Parameter],
        roots: &[&syntax::Expr],
        in_law: bool,
    ) -> Result<(Scope, Vec<Variable>), Mistake> {
        let mut names: Vec<&str> = declared.iter().map(|parameter| parameter.name.text.as_str()).collect();
        let mut seen: FxHashSet<&str> = names.iter().copied().collect();
        for root in roots {
            self.visit_free_names(root, &mut Vec::new(), &mut |name| {
                names.extend((seen.insert(name) && self.callee(&Scope::default(), name).is_none()).then_some(name));
            });
        }
        let (mut scope, mut variables) = (Scope::default(), Vec::new());
        for (at, &name) in names.iter().enumerate() {
            self.step(roots[0].span)?;
            let given = declared.get(at).and_then(|parameter| parameter.kind.as_ref());
            let shape = match given {
                Some(kind) if kind.text == "i32" => Shape::I32,
                Some(kind) if kind.text == "i64" => Shape::I64,
                Some(kind) => Shape::named(kind)?,
                None => roots.iter().filter_map(|root| self.shape_of(name, root, None)).max().unwrap_or(Shape::Int),
            };
            if shape != Shape::Function {
                let kind = [(Shape::I32, Kind::I32), (Shape::I64, Kind::I64)].into_iter().find(|pair| pair.0 == shape);
                scope.values.push((name.into(), type_of(shape)));
                variables.push(Variable { name: name.into(), ty: type_of(shape), kind: kind.map(|pair| pair.1) });
            } else if in_law {
                scope.functions.push((name.into(), Callee::Free(scope.functions.len())));
            }
        }
        Ok((scope, variables))
    }

    /// A `let` around a premise is evaluated for the premise, and again for the claim.
    fn premise_and_claim(&mut self, scope: &Scope, law: &syntax::Expr) -> Result<(Option<Expr>, Expr), Mistake> {
        match &law.kind {
            ExprKind::Binary(Binary::Implies, condition, rest) => {
                let condition = self.condition(scope, condition)?;
                let (more, claim) = self.premise_and_claim(scope, rest)?;
                Ok((Some(more.into_iter().fold(condition, expression::and)), claim))
            }
            ExprKind::Let(name, value, body) => {
                let (binding, value, inner) = self.binding(scope, name, value)?;
                let (premise, claim) = self.premise_and_claim(&inner, body)?;
                let bind = |body: Expr| binding.clone().of([value.clone(), body]);
                Ok((premise.map(bind), bind(claim)))
            }
            _ => Ok((None, self.condition(scope, law)?)),
        }
    }

    fn law(&mut self, source: &Source, law: &syntax::Law) -> Result<Law, Mistake> {
        let (scope, variables) = self.free_variables(&law.variables, &[&law.claim], true)?;
        let (premise, claim) = self.premise_and_claim(&scope, &law.claim)?;
        let premise = premise.unwrap_or(Op::Bool(true).of([]));
        self.examine_comments(&scope, &law.claim, Some(&law.variables));
        let (mut pending, mut owner) = (vec![&law.claim], None);
        while let Some(expr) = pending.pop().filter(|_| owner.is_none()) {
            if let ExprKind::Call(name, _) | ExprKind::Bracketed(name, _) = &expr.kind {
                let found = self.definition(&name.text, false).filter(|&found| !self.definitions[found].is_prelude);
                owner = found.map(|_| name.text.clone());
            }
            pending.extend(expr.kind.children().into_iter().rev());
        }
        let name = law.name.as_ref().map_or_else(|| source.excerpt(law.claim.span), |name| name.text.clone());
        let free_functions = scope.functions.into_iter().map(|(name, _)| name).collect();
        Ok(Law { name, span: law.claim.span, owner, variables, free_functions, premise, claim })
    }

    fn functor_laws(&mut self, lift: &Lift) -> Result<[Law; 2], Mistake> {
        let span = self.lift.map(|name| name.span).or(lift.first_use).unwrap_or_default();
        let list = (Op::Variable(0).of([]), Type::Ints);
        let identity = Callee::Defined(self.definition("_identity", true).expect("it is in the prelude"));
        let inner = self.lifted(Callee::Free(1), list.clone(), span)?;
        let sides = [
            ("identity", self.lifted(identity, list.clone(), span)?, list.clone(), vec![]),
            (
                "composition",
                self.lifted(Callee::Composed, list, span)?,
                self.lifted(Callee::Free(0), inner, span)?,
                vec!["f", "g"],
            ),
        ];
        let [a, b] = sides.map(|(name, left, right, free)| {
            let sides = [self.coerce(left, Type::Ints, span)?, self.coerce(right, Type::Ints, span)?];
            Ok(Law {
                name: format!("{}.{name}", lift.name),
                span,
                owner: Some(lift.name.clone()),
                variables: vec![Variable { name: "xs".into(), ty: Type::Ints, kind: None }],
                free_functions: free.into_iter().map(|name| name.into()).collect(),
                premise: Op::Bool(true).of([]),
                claim: Op::Compare(Relation::Equal, Type::Ints).of::<2>(sides),
            })
        });
        Ok([a?, b?])
    }
}

fn type_of(shape: Shape) -> Type {
    match shape {
        Shape::Float => Type::Float,
        Shape::List => Type::Ints,
        _ => Type::Int,
    }
}

type Typed = (Expr, Type);
