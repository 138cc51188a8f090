//! Reads an assumption: a Java expression, with the liberties that producers take.

use super::expression::Expression;
use super::literal::{constant, negated, number, unescape};
use everypath_jvm::program::types::Kind;
use everypath_jvm::program::value::Value;
use regex::Regex;
use std::sync::LazyLock;
use tree_sitter::{Node, Parser};

const MOST_TOKENS: usize = 10_000;
const OPERATORS: [&str; 20] =
    ["||", "&&", "|", "^", "&", "==", "!=", "=", "<=", ">=", "<", ">", ">>>", "<<", ">>", "+", "-", "*", "/", "%"];
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|[0-9][\w.]*|[\w$\\:]+|[<>=!]=|\s+|."#).expect("it is well formed")
});

pub fn java_parser() -> Parser {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_java::LANGUAGE.into()).expect("the grammar fits the library");
    parser
}

pub fn parse(text: &str) -> Option<Expression> {
    let text = text.trim().trim_end_matches(';').trim_end();
    Masked::new(text).and_then(|masked| masked.read()).or_else(|| {
        // SPF leaves the quotes inside a literal unescaped.
        let (name, raw) = text.strip_suffix("\")")?.split_once(".equals(\"")?;
        let is_name = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let literal = Expression::Literal(Value::Text(unescape(raw)));
        is_name.then(|| Expression::Call(Box::new(Expression::Name(name.into())), "equals".into(), vec![literal]))
    })
}

static NAME_BEFORE_SIGN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\(([x.\s]*x\s*)\)\s*[-+]").expect("it is a regex"));

/// An assumption, and a Java statement of the same shape with each token at the same offset.
/// The grammar gets the statement, and the tokens are read from the assumption.
struct Masked {
    written: String,
    java: String,
}

impl Masked {
    /// The parts between semicolons become the arguments of a call.
    fn new(text: &str) -> Option<Masked> {
        let (mut written, mut java) = (String::from("f("), String::from("f("));
        let mut tokens = TOKEN.find_iter(text).map(|token| token.as_str());
        for token in tokens.by_ref().take(MOST_TOKENS) {
            let blank = |length| "x".repeat(length);
            java += &match token.chars().next()? {
                '=' => "==".into(),
                ';' => ",".into(),
                '"' | '\'' if token.len() > 1 => format!("\"{}\"", blank(token.len() - 2)),
                '0'..='9' => token.into(),
                letter if letter.is_alphabetic() || "_$\\".contains(letter) => match Kind::of_keyword(token) {
                    Some(_) => token.into(),
                    None => blank(token.len()),
                },
                _ => token.into(),
            };
            written += if token == "=" { "= " } else { token };
        }
        // The grammar would take `(a.b) + c` for a cast, which Java allows only of a primitive type.
        let names: Vec<_> =
            NAME_BEFORE_SIGN.captures_iter(&java).filter_map(|found| Some(found.get(1)?.range())).collect();
        for text in [&mut java, &mut written] {
            for name in names.iter().rev() {
                text.insert(name.end, ')');
                text.insert(name.start, '(');
            }
        }
        tokens.next().is_none().then(|| Masked { written: written + ");", java: java + ");" })
    }

    fn read(&self) -> Option<Expression> {
        let tree = java_parser().parse(&self.java, None)?;
        let statement = tree.root_node().child(0).filter(|_| !tree.root_node().has_error())?;
        let call = statement.child(0).filter(|call| call.child_by_field_name("object").is_none())?;
        let parts = self.list(call.child_by_field_name("arguments")?, ";")?;
        parts.into_iter().reduce(|a, b| Expression::Binary(";", Box::new(a), Box::new(b)))
    }

    fn text(&self, node: Node<'_>) -> &str {
        self.written[node.byte_range()].trim_end()
    }

    fn list(&self, list: Node<'_>, separator: &str) -> Option<Vec<Expression>> {
        let mut items = Vec::new();
        for child in list.children(&mut list.walk()) {
            match child.kind() {
                "(" | ")" => {}
                "," if self.text(child) == separator => {}
                _ => items.push(self.expression(child)?),
            }
        }
        Some(items)
    }

    fn expression(&self, node: Node<'_>) -> Option<Expression> {
        let text = self.text(node);
        let word = |field| node.child_by_field_name(field).map(|child| self.text(child));
        let part = |field| self.expression(node.child_by_field_name(field)?).map(Box::new);
        Some(match node.kind() {
            "parenthesized_expression" => self.list(node, ",")?.pop()?,
            "identifier" if text == "null" => Expression::Null,
            "identifier" => constant(text).map_or_else(|| Expression::Name(text.into()), Expression::Literal),
            "string_literal" => Expression::Literal(match &unescape(text.get(1..text.len() - 1)?)[..] {
                units if text.starts_with('"') => Value::Text(units.into()),
                &[unit] => Value::Primitive(Kind::Char, unit.into()),
                _ => return None,
            }),
            kind if kind.ends_with("_integer_literal") || kind.ends_with("_point_literal") => {
                Expression::Literal(number(text)?)
            }
            "field_access" => match constant(text) {
                Some(value) => Expression::Literal(value),
                None => Expression::Field(part("object")?, word("field")?.into()),
            },
            "array_access" => Expression::Index(part("array")?, part("index")?),
            "method_invocation" => {
                call(part("object")?, word("name")?, self.list(node.child_by_field_name("arguments")?, ",")?)
            }
            "cast_expression" => cast(Kind::of_keyword(word("type")?)?, part("value")?),
            "unary_expression" => unary(word("operator")?.parse().ok()?, part("operand")?),
            "binary_expression" => {
                let operator = OPERATORS.into_iter().find(|&operator| Some(operator) == word("operator"))?;
                Expression::Binary(operator, part("left")?, part("right")?)
            }
            _ => return None,
        })
    }
}

// These fold what only spells a constant, so that `x == -1` is an equation with a literal.

fn call(receiver: Box<Expression>, name: &str, arguments: Vec<Expression>) -> Expression {
    match (name, &arguments[..]) {
        ("intBitsToFloat", &[Expression::Literal(Value::Primitive(_, bits))]) => {
            Expression::Literal(Value::Primitive(Kind::Float, (bits as u32).into()))
        }
        ("longBitsToDouble", &[Expression::Literal(Value::Primitive(_, bits))]) => {
            Expression::Literal(Value::Primitive(Kind::Double, bits))
        }
        _ => Expression::Call(receiver, name.into(), arguments),
    }
}

fn cast(kind: Kind, operand: Box<Expression>) -> Expression {
    let folded = if let Expression::Literal(value) = &*operand { value.as_type(kind.descriptor()) } else { None };
    folded.map_or(Expression::Cast(kind, operand), Expression::Literal)
}

fn unary(operator: char, operand: Box<Expression>) -> Expression {
    let folded = match (operator, &*operand) {
        ('+', _) => return *operand,
        ('-', Expression::Literal(value)) => negated(value),
        _ => None,
    };
    folded.map_or(Expression::Unary(operator, operand), Expression::Literal)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bracketed(text: &str) -> Option<String> {
        parse(text).map(|expression| expression.source(&|name| name.into()))
    }

    #[test]
    fn operators_bind_as_in_java() {
        for (text, expected) in [
            ("a + b * c << 1 < d == e & f || !g", "(((((a + (b * c)) << 1) < d) == e) & f) || (!g)"),
            ("a - b - c", "(a - b) - c"),
            ("(a) - b", "a - b"),
            ("(a.b) + (c)", "a.b + c"),
            ("a < b == c > (d)", "(a < b) == (c > d)"),
            ("(long) -a[i + 1].length >>> 2", "((long) (-a[i + 1].length)) >>> 2"),
            ("Math.max(a < b, c > d)", "Math.max(a < b, c > d)"),
        ] {
            assert_eq!(bracketed(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn the_liberties_of_producers_are_read() {
        for (text, expected) in [
            (
                "anonlocal::1i = 4; \\result = 5 || this.x = 6;",
                "(anonlocal::1i == 4) && ((\\result == 5) || (this.x == 6))",
            ),
            ("x = 4294967296 && y = -2147483648", "(x == 4294967296L) && (y == -2147483648L)"),
            ("s.equals(\"a;=\\u{41}\\q\")", "s.equals(\"a;=A\\\\q\")"),
            ("s.equals(\"a\"b\")", "s.equals(\"a\\\"b\")"),
        ] {
            assert_eq!(bracketed(text).as_deref(), Some(expected), "{text}");
        }
    }

    #[test]
    fn literals_have_their_values() {
        for (text, kind, bits) in [
            ("017", Kind::Int, 15),
            ("0b1_01", Kind::Int, 5),
            ("0xffffffff", Kind::Int, 0xffff_ffff),
            ("0xffffffffL", Kind::Long, 0xffff_ffff),
            ("-1e+06", Kind::Double, (-1e6f64).to_bits()),
            ("0.5f", Kind::Float, 0.5f32.to_bits().into()),
            ("'\\''", Kind::Char, 39),
            ("(byte) 5", Kind::Byte, 5),
            ("java.lang.Long.MIN_VALUE", Kind::Long, 1 << 63),
        ] {
            assert_eq!(parse(text), Some(Expression::Literal(Value::Primitive(kind, bits))), "{text}");
        }
    }

    #[test]
    fn what_is_no_expression_is_not_read_in_part() {
        let long = "a + ".repeat(MOST_TOKENS) + "a";
        for text in ["", "a, b", "a) + f(b", "a).g(b", "a.g(b; c)", "this = &o", "a b", "\"é", "'ab'", "a += 1", &long]
        {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
