//! The instructions for an expression.

use crate::program::{Expr, Op, Program, Relation, Type};
use everypath_wasm::Kind;
use num_bigint::BigInt;
use std::collections::BTreeSet;

pub struct Body<'p> {
    pub program: &'p Program,
    pub is_abstract: bool,
    /// Of the functions to call.
    pub prefix: &'static str,
    /// Which parameters are an `i32` that stands for an Int.
    pub narrow: Vec<bool>,
    /// The imports that are called through a function that asserts laws.
    pub asserted_imports: BTreeSet<usize>,
    imports: BTreeSet<String>,
    text: String,
}

pub fn wasm_type(ty: Type) -> &'static str {
    match ty {
        Type::Int => "i64",
        Type::Float => "f64",
        _ => "i32",
    }
}

fn local(at: usize, ty: Type) -> String {
    format!("$bound{at}_{}", wasm_type(ty))
}

pub fn quoted(text: &str) -> String {
    format!("\"{}\"", text.bytes().map(|byte| format!("\\{byte:02x}")).collect::<String>())
}

impl<'p> Body<'p> {
    pub fn new(program: &'p Program, is_abstract: bool) -> Body<'p> {
        let (narrow, asserted_imports, imports, text) = Default::default();
        Body { program, is_abstract, prefix: "f", narrow, asserted_imports, imports, text }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    /// Those for the `let`s in `roots`. They come first in a function.
    pub fn declare_locals<'e>(&mut self, roots: impl IntoIterator<Item = &'e Expr>) {
        let declaration = |part: &Expr| match part.op {
            Op::Let(at, ty) => Some(format!("(local {} {})", local(at, ty), wasm_type(ty))),
            _ => None,
        };
        let locals: BTreeSet<String> = roots.into_iter().flat_map(Expr::parts).filter_map(declaration).collect();
        locals.iter().for_each(|declaration| self.line(declaration));
    }

    /// Returns the `&` of two parameters at once, if each fits in a word.
    pub fn bitwise_and_of_words(&mut self) {
        for at in 0..2 {
            self.line(format!("local.get {at} call $to_i64 call $from_i64 local.get {at} call $equal"));
        }
        self.line("i32.and if local.get 0 call $to_i64 local.get 1 call $to_i64 i64.and call $from_i64 return end");
    }

    pub fn finish(self) -> String {
        let runtime = if self.is_abstract { include_str!("abstract.wat") } else { include_str!("runtime.wat") };
        let greater = "(func $greater (param i64 i64) (result i32) (call $less (local.get 1) (local.get 0)))";
        format!("(module\n{}\n{runtime}\n{greater}\n{})", String::from_iter(self.imports), self.text)
    }

    fn integer(&mut self, value: &BigInt) {
        let scale = if self.is_abstract { 1 } else { 2 };
        if let Ok(small) = i64::try_from(value * scale) {
            return self.line(format!("i64.const {small}"));
        }
        let (digits, sign) = (value.magnitude().to_u32_digits(), if *value < BigInt::ZERO { "sub" } else { "add" });
        self.line("i64.const 0");
        for &digit in digits.iter().rev() {
            self.line(format!(
                "i64.const {} call $mul i64.const {} call ${sign}",
                scale << 32,
                i64::from(digit) * scale
            ));
        }
    }

    pub fn expression(&mut self, expr: &Expr) {
        match (&expr.op, &expr.args[..]) {
            (Op::Int(value), _) => return self.integer(value),
            (&Op::Import(import), args) if !self.asserted_imports.contains(&import) => {
                return self.import(import, args);
            }
            (&Op::If(ty), [condition, a, b]) => {
                for (part, after) in
                    [(condition, &format!("if (result {})", wasm_type(ty))[..]), (a, "else"), (b, "end")]
                {
                    self.expression(part);
                    self.line(after);
                }
                return;
            }
            (&Op::Let(at, ty), [value, body]) => {
                self.expression(value);
                self.line(format!("local.set {}", local(at, ty)));
                return self.expression(body);
            }
            (Op::Cons(Type::Floats), [head, rest]) => {
                self.expression(head);
                self.line("i64.reinterpret_f64");
                self.expression(rest);
            }
            (_, args) => args.iter().for_each(|arg| self.expression(arg)),
        }
        let code = match expr.op {
            Op::Bool(value) => &format!("i32.const {}", i32::from(value)),
            Op::Float(bits) => &format!("i64.const {bits} f64.reinterpret_i64"),
            Op::Variable(at) if self.narrow.get(at) == Some(&true) => &format!("local.get {at} call $from_i32"),
            Op::Variable(at) => &format!("local.get {at}"),
            Op::Bound(at, ty) => &format!("local.get {}", local(at, ty)),
            Op::Add(Type::Float) => "f64.add",
            Op::Subtract(Type::Float) => "f64.sub",
            Op::Multiply(Type::Float) => "f64.mul",
            Op::Add(_) => "call $add",
            Op::Subtract(_) => "call $sub",
            Op::Multiply(_) => "call $mul",
            Op::NegateFloat => "f64.neg",
            Op::Divide => "f64.div",
            Op::Quotient => "call $div",
            Op::Remainder => "call $rem",
            Op::Power => "call $pow",
            Op::Compare(relation, Type::Float) => ["f64.lt", "f64.le", "f64.eq", "f64.ge", "f64.gt"][relation as usize],
            Op::Compare(Relation::Less, _) => "call $less",
            Op::Compare(Relation::AtMost, _) => "call $greater i32.eqz",
            Op::Compare(Relation::Equal, Type::Int) => "call $equal",
            Op::Compare(Relation::Equal, _) => "call $same",
            Op::Compare(Relation::AtLeast, _) => "call $less i32.eqz",
            Op::Compare(Relation::Greater, _) => "call $greater",
            Op::Not | Op::IsNil(_) => "i32.eqz",
            Op::ToFloat => "call $to_f64",
            Op::Truncate => "call $from_f64",
            Op::Wrap(bits) => &format!("call $to_i{bits} call $from_i{bits}"),
            Op::Nil(_) => "i32.const 0",
            Op::Cons(_) => "call $cons",
            Op::First(Type::Floats) => "call $first f64.reinterpret_i64",
            Op::First(_) => "call $first",
            Op::Rest(_) => "call $rest",
            Op::Call(function) => &format!("call ${}{function}", self.prefix),
            Op::Free(number) => {
                let (name, parameters) = (format!("{number}/{}", expr.args.len()), " i64".repeat(expr.args.len()));
                self.imports.insert(format!(
                    "(import \"free\" \"{name}\" (func $free{name} (param{parameters}) (result i64)))"
                ));
                &format!("call $free{name}")
            }
            Op::Import(import) => &format!("call $asserting_import{import}"),
            Op::Int(_) | Op::If(_) | Op::Let(..) => unreachable!("it was handled above"),
        };
        self.line(code);
    }

    /// Integers wrap on the way in, and are signed on the way out. No result counts as zero.
    fn import(&mut self, number: usize, args: &[Expr]) {
        let import = &self.program.imports[number];
        let (parameters, results) = (&import.signature.parameters, &import.signature.results);
        let list = |kinds: &[Kind]| kinds.iter().map(|kind| kind.name()).collect::<Vec<_>>().join(" ");
        let (name, ty) = (quoted(&import.name), format!("(param {}) (result {})", list(parameters), list(results)));
        self.imports.insert(format!("(import \"use{}\" {name} (func $import{number} {ty}))", import.module));
        for (arg, kind) in args.iter().zip(parameters) {
            self.expression(arg);
            self.line(match kind {
                Kind::I32 => "call $to_i32",
                Kind::I64 => "call $to_i64",
                Kind::F32 => "f32.demote_f64",
                _ => "",
            });
        }
        self.line(format!("call $import{number}"));
        self.line(match results.first() {
            Some(Kind::I32) => "call $from_i32",
            Some(Kind::I64) => "call $from_i64",
            Some(Kind::F32) => "f64.promote_f32",
            Some(_) => "",
            None => "i64.const 0",
        });
    }
}
