//! What a variable without a declared type is: whatever the parameters that it feeds are.

use super::Checker;
use super::built_ins::is_built_in;
use everypath_syntax::{Binary, Expr, ExprKind, Mistake, Name, Unary};
use everypath_wasm::Kind;

/// A later one wins over an earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Float,
    Int,
    I64,
    I32,
    List,
    Function,
}

impl Shape {
    pub fn named(name: &Name) -> Result<Shape, Mistake> {
        Ok(match name.text.as_str() {
            "int" | "integer" => Shape::Int,
            "float" | "f64" | "double" => Shape::Float,
            "list" => Shape::List,
            "fn" => Shape::Function,
            other => return Err(Mistake::new(name.span, format!("`{other}` is no type. Use int, float, list or fn"))),
        })
    }
}

impl Checker<'_> {
    fn parameter_shapes(&self, callee: &str) -> Vec<Option<Shape>> {
        if let Some(definition) = self.definition(callee, false) {
            return self.definitions[definition].shapes.iter().copied().map(Some).collect();
        }
        let shape = |kind: &Kind| match kind {
            Kind::I32 => Some(Shape::I32),
            Kind::I64 => Some(Shape::I64),
            _ => Some(Shape::Float),
        };
        match (callee, self.import(callee)) {
            (_, Some(import)) => self.imports[import].signature.parameters.iter().map(shape).collect(),
            ("cons", _) => vec![None, Some(Shape::List)],
            ("first" | "rest" | "sum", _) => vec![Some(Shape::List)],
            _ => Vec::new(),
        }
    }

    /// Whether `expr` is `name[i]`, where the name is no function's.
    pub(super) fn is_index(&self, expr: &Expr) -> bool {
        let is_index =
            matches!(&expr.kind, ExprKind::Bracketed(name, items) if items.len() == 1 && !self.is_defined(&name.text));
        self.has_met_index.set(self.has_met_index.get() || is_index);
        is_index && self.infers_indexing
    }

    fn is_defined(&self, name: &str) -> bool {
        self.definition(name, false).is_some() || self.import(name).is_some()
    }

    /// Whether the text of `expr` itself shows it to be a list.
    fn is_plainly_list(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Bracketed(name, _) if is_built_in(&name.text) && !self.is_defined(&name.text) => {
                matches!(&name.text[..], "abs" | "rest")
            }
            kind => matches!(kind, ExprKind::List(_) | ExprKind::Bracketed(..)) && !self.is_index(expr),
        }
    }

    /// The strongest thing that `expr` asks of the variable `name`, if `expr` itself must be `wanted`.
    pub(super) fn shape_of(&self, name: &str, expr: &Expr, wanted: Option<Shape>) -> Option<Shape> {
        self.step(expr.span).ok()?;
        let is_list = |side: &Expr| match &side.kind {
            ExprKind::Call(callee, _) => self.returns_list(&callee.text, 0),
            _ => self.is_plainly_list(side),
        };
        let number = wanted.filter(|&shape| shape <= Shape::Int);
        let wants = match &expr.kind {
            ExprKind::Variable(variable) => return wanted.filter(|_| variable == name),
            ExprKind::Bracketed(list, items) if list.text == name && self.is_index(expr) => {
                return Some(Shape::List).max(self.shape_of(name, &items[0], None));
            }
            ExprKind::Call(callee, _) | ExprKind::Bracketed(callee, _) if callee.text == name => {
                return Some(Shape::Function);
            }
            ExprKind::Let(bound, value, body) => {
                let is_alias = matches!(&value.kind, ExprKind::Variable(variable) if variable == name);
                let of_bound = is_alias.then(|| self.shape_of(&bound.text, body, wanted)).flatten();
                let in_body = (bound.text != name).then(|| self.shape_of(name, body, wanted)).flatten();
                return self.shape_of(name, value, of_bound).max(in_body);
            }
            ExprKind::Index(..) => vec![Some(Shape::List)],
            ExprKind::Call(callee, args)
                if matches!(&callee.text[..], "abs" | "min" | "max") && !self.is_defined(&callee.text) =>
            {
                vec![if args.len() == 1 && callee.text != "abs" { Some(Shape::List) } else { number }; args.len()]
            }
            ExprKind::Call(callee, _) => self.parameter_shapes(&callee.text),
            ExprKind::Unary(Unary::Negate, _)
            | ExprKind::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, ..) => {
                vec![number; 2]
            }
            ExprKind::Binary(Binary::Quotient | Binary::Remainder, ..) => vec![Some(Shape::Int); 2],
            ExprKind::Binary(Binary::Equal | Binary::NotEqual, a, b) if is_list(a) || is_list(b) => {
                vec![Some(Shape::List); 2]
            }
            ExprKind::Conditional(_, a, b) if is_list(a) || is_list(b) => {
                vec![None, Some(Shape::List), Some(Shape::List)]
            }
            ExprKind::Conditional(..) => vec![None, wanted, wanted],
            _ => Vec::new(),
        };
        let children = expr.kind.children().into_iter().enumerate();
        children.filter_map(|(at, child)| self.shape_of(name, child, wants.get(at).copied().flatten())).max()
    }

    /// A guess from the text, which only chooses types: what is chosen is checked.
    pub(super) fn returns_list(&self, callee: &str, depth: usize) -> bool {
        let Some(definition) = self.definition(callee, false) else { return matches!(callee, "cons" | "rest") };
        let definition = &self.definitions[definition];
        let mut pending = vec![&definition.syntax.body];
        while let Some(expr) = pending.pop().filter(|expr| self.step(expr.span).is_ok()) {
            let is_list = match &expr.kind {
                ExprKind::Conditional(_, a, b) => {
                    pending.extend([&**a, &**b]);
                    false
                }
                ExprKind::Let(_, _, body) => {
                    pending.push(body);
                    false
                }
                ExprKind::Variable(name) => (definition.syntax.parameters.iter().zip(&definition.shapes))
                    .any(|(parameter, &shape)| parameter.name.text == *name && shape == Shape::List),
                ExprKind::Call(inner, _) => depth < 3 && self.returns_list(&inner.text, depth + 1),
                _ => self.is_plainly_list(expr),
            };
            if is_list {
                return true;
            }
        }
        false
    }

    /// A parameter without a type is an Int, unless it is used as a list or a function.
    pub(super) fn infer_parameters(&mut self) {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for index in 0..self.definitions.len() {
                let syntax = self.definitions[index].syntax;
                for (at, parameter) in syntax.parameters.iter().enumerate().filter(|(_, p)| p.kind.is_none()) {
                    let shape = self.shape_of(&parameter.name.text, &syntax.body, None);
                    if let Some(shape) = shape.filter(|&s| s >= Shape::List && s > self.definitions[index].shapes[at]) {
                        (self.definitions[index].shapes[at], has_changed) = (shape, true);
                    }
                }
            }
        }
    }
}
