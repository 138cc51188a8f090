//! The Java expressions of assumptions, with the liberties that producers take.

use everypath_jvm::machine::Value;
use everypath_jvm::program::types::Kind;
use everypath_term::float_bits;

pub const RESULT: &str = "\\result";
/// Bounds the depth of the tree as well.
const MOST_OPERATORS: usize = 5000;
const MOST_NESTING: usize = 100;
/// Loosest first. `=` and `;` are JBMC's.
const OPERATORS: [&[&str]; 11] = [
    &[";"],
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!=", "="],
    &["<=", ">=", "<", ">"],
    &[">>>", "<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Literal(Value),
    Null,
    Name(String),
    Field(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
    Call(Box<Expression>, String, Vec<Expression>),
    Unary(char, Box<Expression>),
    Cast(Kind, Box<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
}

fn double(value: f64) -> Expression {
    Expression::Literal(Value::Primitive(Kind::Double, float_bits(64, value)))
}

fn whole(value: i64, is_long: bool) -> Expression {
    Expression::Literal(match i32::try_from(value) {
        Ok(value) if !is_long => Value::Primitive(Kind::Int, (value as u32).into()),
        _ => Value::Primitive(Kind::Long, value as u64),
    })
}

fn constant(name: &str) -> Option<Expression> {
    let float = |value: f32| Expression::Literal(Value::Primitive(Kind::Float, value.to_bits().into()));
    Some(match name.trim_start_matches("java.lang.") {
        "true" | "false" => Expression::Literal(Value::Primitive(Kind::Boolean, (name == "true").into())),
        "null" => Expression::Null,
        "NaN" | "NAN" | "Double.NaN" | "Float.NaN" => double(f64::NAN),
        "Infinity" | "INFINITY" | "Double.POSITIVE_INFINITY" | "Float.POSITIVE_INFINITY" => double(f64::INFINITY),
        "Double.NEGATIVE_INFINITY" | "Float.NEGATIVE_INFINITY" => double(f64::NEG_INFINITY),
        "Double.MAX_VALUE" => double(f64::MAX),
        "Double.MIN_VALUE" => double(f64::from_bits(1)),
        "Float.MAX_VALUE" => float(f32::MAX),
        "Float.MIN_VALUE" => float(f32::from_bits(1)),
        "Integer.MAX_VALUE" => whole(i32::MAX.into(), false),
        "Integer.MIN_VALUE" => whole(i32::MIN.into(), false),
        "Long.MAX_VALUE" => whole(i64::MAX, true),
        "Long.MIN_VALUE" => whole(i64::MIN, true),
        _ => return None,
    })
}

/// An escape that Java does not have stands for itself. SPF writes `\u{fea0}`, with one backslash or two.
fn unescape(mut text: &str) -> Vec<u16> {
    let mut units = Vec::new();
    while let Some(first) = text.chars().next() {
        let hex = |digits: &str| u32::from_str_radix(digits, 16).ok();
        let braced =
            text.strip_prefix("\\u{").or_else(|| text.strip_prefix("\\\\u{")).and_then(|rest| rest.split_once('}'));
        let escaped = text.strip_prefix('\\').unwrap_or_default();
        let octal = escaped.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
        let simple = escaped.chars().next().and_then(|letter| "btnfrs\"'\\".find(letter));
        let (point, rest) = if let Some((point, rest)) = braced.and_then(|(digits, rest)| Some((hex(digits)?, rest))) {
            (point, rest)
        } else if let Some(point) = escaped.strip_prefix('u').and_then(|rest| hex(rest.get(..4)?)) {
            (point, &escaped[5..])
        } else if let Ok(point) = u32::from_str_radix(&escaped[..octal], 8) {
            (point, &escaped[octal..])
        } else if let Some(position) = simple {
            (b"\x08\t\n\x0c\r \"'\\"[position].into(), &escaped[1..])
        } else {
            (first.into(), &text[first.len_utf8()..])
        };
        match char::from_u32(point) {
            Some(letter) => units.extend(letter.encode_utf16(&mut [0; 2]).iter()),
            None => units.push(point as u16),
        }
        text = rest;
    }
    units
}

impl Expression {
    pub fn parse(text: &str) -> Option<Expression> {
        let text = text.trim().trim_end_matches(';').trim_end();
        let mut parser = Parser { rest: text, operators: 0, nesting: 0 };
        let parsed = parser.binary(0).filter(|_| parser.rest.trim().is_empty());
        // SPF leaves the quotes inside a literal unescaped.
        parsed.or_else(|| {
            let (name, raw) = text.strip_suffix("\")")?.split_once(".equals(\"")?;
            let is_name = name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
            let literal = Expression::Literal(Value::Text(unescape(raw)));
            is_name.then(|| Expression::Call(Box::new(Expression::Name(name.into())), "equals".into(), vec![literal]))
        })
    }

    /// The variables that it mentions, in order and each once. A class that a method is called on is none.
    pub fn names(&self) -> Vec<&str> {
        let parts: Vec<&Expression> = match self {
            Expression::Name(name) => return vec![name],
            Expression::Literal(_) | Expression::Null => Vec::new(),
            Expression::Call(owner, _, arguments) if owner.is_library_class() => arguments.iter().collect(),
            Expression::Call(receiver, _, arguments) => [&**receiver].into_iter().chain(arguments).collect(),
            Expression::Field(inner, _) | Expression::Unary(_, inner) | Expression::Cast(_, inner) => vec![inner],
            Expression::Index(a, b) | Expression::Binary(_, a, b) => vec![a, b],
        };
        let mut names = Vec::new();
        for name in parts.into_iter().flat_map(Expression::names) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        names
    }

    pub fn is_library_class(&self) -> bool {
        matches!(self, Expression::Name(name) if matches!(&name[..], "Double" | "Float" | "Math"))
    }

    /// The variable and the literal of `x == 5`, `x = 5` or `s.equals("a")`.
    pub fn equation(&self) -> Option<(&str, &Value)> {
        let (a, b) = match self {
            Expression::Binary("==" | "=", a, b) => (&**a, &**b),
            Expression::Call(a, method, arguments) if method == "equals" && arguments.len() == 1 => {
                (&**a, &arguments[0])
            }
            _ => return None,
        };
        match (a, b) {
            (Expression::Name(name), Expression::Literal(value))
            | (Expression::Literal(value), Expression::Name(name)) => Some((name, value)),
            _ => None,
        }
    }

    /// As Java, with each variable spelt by `spell`.
    pub fn source(&self, spell: &dyn Fn(&str) -> String) -> String {
        let inner = |part: &Expression| match part {
            Expression::Binary(..) | Expression::Cast(..) | Expression::Unary(..) => {
                format!("({})", part.source(spell))
            }
            Expression::Name(class) if part.is_library_class() => class.clone(),
            _ => part.source(spell),
        };
        match self {
            Expression::Literal(value) => value.source(),
            Expression::Null => "null".into(),
            Expression::Name(name) => spell(name),
            Expression::Field(owner, name) => format!("{}.{name}", inner(owner)),
            Expression::Index(array, index) => format!("{}[{}]", inner(array), index.source(spell)),
            Expression::Call(receiver, name, arguments) => {
                let arguments: Vec<String> = arguments.iter().map(|argument| argument.source(spell)).collect();
                format!("{}.{name}({})", inner(receiver), arguments.join(", "))
            }
            Expression::Unary(operator, operand) => format!("{operator}{}", inner(operand)),
            Expression::Cast(kind, operand) => format!("({}) {}", kind.keyword(), inner(operand)),
            Expression::Binary(operator, a, b) => {
                let operator = if *operator == "=" {
                    "=="
                } else if *operator == ";" {
                    "&&"
                } else {
                    operator
                };
                format!("{} {operator} {}", inner(a), inner(b))
            }
        }
    }
}

struct Parser<'t> {
    rest: &'t str,
    operators: usize,
    nesting: usize,
}

impl<'t> Parser<'t> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.operators += usize::from(self.rest.starts_with(token));
        let rest = self.rest.strip_prefix(token).filter(|_| self.operators < MOST_OPERATORS);
        rest.inspect(|rest| self.rest = rest).is_some()
    }

    fn take(&mut self, belongs: impl Fn(char) -> bool) -> &'t str {
        let text = self.rest.trim_start();
        let (taken, rest) = text.split_at(text.find(|letter| !belongs(letter)).unwrap_or(text.len()));
        self.rest = rest;
        taken
    }

    fn word(&mut self) -> &'t str {
        self.take(|letter| letter.is_alphanumeric() || matches!(letter, '_' | '$' | '\\' | ':'))
    }

    fn binary(&mut self, level: usize) -> Option<Expression> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        loop {
            let ahead =
                OPERATORS.iter().copied().flatten().filter(|&operator| self.rest.trim_start().starts_with(operator));
            match ahead.max_by_key(|operator| operator.len()).filter(|operator| operators.contains(operator)) {
                Some(operator) if self.eat(operator) => {
                    left = Expression::Binary(operator, Box::new(left), Box::new(self.binary(level + 1)?));
                }
                _ => return Some(left),
            }
        }
    }

    fn unary(&mut self) -> Option<Expression> {
        self.nesting += 1;
        let parsed = (self.nesting < MOST_NESTING).then(|| self.prefixed())?;
        self.nesting -= 1;
        parsed
    }

    fn prefixed(&mut self) -> Option<Expression> {
        let cast = self.rest.trim_start().strip_prefix('(').and_then(|rest| rest.split_once(')'));
        if let Some((kind, rest)) = cast.and_then(|(keyword, rest)| Some((Kind::of_keyword(keyword.trim())?, rest))) {
            self.rest = rest;
            let operand = self.unary()?;
            let folded =
                if let Expression::Literal(value) = &operand { value.as_type(kind.descriptor()) } else { None };
            return Some(folded.map_or_else(|| Expression::Cast(kind, Box::new(operand)), Expression::Literal));
        }
        match ['-', '+', '!', '~'].into_iter().find(|operator| self.eat(&operator.to_string())) {
            None => self.postfixed(),
            Some(operator) => Some(match (operator, self.unary()?) {
                ('+', operand) => operand,
                ('-', Expression::Literal(Value::Primitive(kind, bits))) if kind.is_float() => {
                    Expression::Literal(Value::Primitive(kind, bits ^ 1 << (kind.width() - 1)))
                }
                ('-', Expression::Literal(Value::Primitive(Kind::Int, bits))) => whole(-i64::from(bits as i32), false),
                ('-', Expression::Literal(Value::Primitive(Kind::Long, bits))) => {
                    whole((bits as i64).wrapping_neg(), true)
                }
                (_, operand) => Expression::Unary(operator, Box::new(operand)),
            }),
        }
    }

    fn postfixed(&mut self) -> Option<Expression> {
        let mut value = self.primary()?;
        loop {
            value = if self.eat("[") {
                Expression::Index(Box::new(value), Box::new(self.binary(1).filter(|_| self.eat("]"))?))
            } else if self.eat(".") {
                self.member(value)?
            } else {
                return Some(value);
            };
        }
    }

    fn member(&mut self, owner: Expression) -> Option<Expression> {
        let name = self.word();
        if !self.eat("(") {
            let field = Expression::Field(Box::new(owner), name.into());
            return Some(constant(&field.source(&|name| name.into())).unwrap_or(field));
        }
        let mut arguments = Vec::new();
        while !self.eat(")") {
            arguments.push(Some(()).filter(|()| arguments.is_empty() || self.eat(",")).and_then(|()| self.binary(1))?);
        }
        Some(match (name, &arguments[..]) {
            ("intBitsToFloat", &[Expression::Literal(Value::Primitive(_, bits))]) => {
                Expression::Literal(Value::Primitive(Kind::Float, (bits as u32).into()))
            }
            ("longBitsToDouble", &[Expression::Literal(Value::Primitive(_, bits))]) => {
                Expression::Literal(Value::Primitive(Kind::Double, bits))
            }
            _ => Expression::Call(Box::new(owner), name.into(), arguments),
        })
    }

    fn primary(&mut self) -> Option<Expression> {
        if self.eat("(") {
            return self.binary(1).filter(|_| self.eat(")"));
        }
        match self.rest.chars().next()? {
            '"' => self.quoted('"').map(Value::Text).map(Expression::Literal),
            '\'' => match self.quoted('\'')?[..] {
                [unit] => Some(Expression::Literal(Value::Primitive(Kind::Char, unit.into()))),
                _ => None,
            },
            '0'..='9' => self.number(),
            _ => Some(self.word())
                .filter(|word| !word.is_empty())
                .map(|word| constant(word).unwrap_or(Expression::Name(word.into()))),
        }
    }

    fn quoted(&mut self, quote: char) -> Option<Vec<u16>> {
        let (text, mut is_escaped) = (&self.rest[1..], false);
        let end = text.find(|letter| {
            let is_end = letter == quote && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
            is_end
        })?;
        self.rest = &text[end + 1..];
        Some(unescape(&text[..end]))
    }

    fn number(&mut self) -> Option<Expression> {
        let belongs = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '.' | '_');
        let mut text = self.take(belongs).replace('_', "").to_ascii_lowercase();
        if text.ends_with('e') && !text.starts_with("0x") && self.rest.starts_with(['+', '-']) {
            text.push_str(&self.rest[..1]);
            self.rest = &self.rest[1..];
            text.push_str(&self.take(belongs).to_ascii_lowercase());
        }
        let (digits, is_long) = (text.trim_end_matches('l'), text.ends_with('l'));
        if let Some(hex) = digits.strip_prefix("0x") {
            let bits = u64::from_str_radix(hex, 16).ok()?;
            return Some(whole(if is_long || hex.len() > 8 { bits as i64 } else { (bits as i32).into() }, is_long));
        }
        Some(match (digits.parse::<u64>(), text.strip_suffix('f')) {
            (Ok(number), _) if number <= 1 << 63 => whole(number as i64, is_long),
            (_, Some(text)) => {
                Expression::Literal(Value::Primitive(Kind::Float, text.parse::<f32>().ok()?.to_bits().into()))
            }
            _ => double(text.trim_end_matches('d').parse().ok()?),
        })
    }
}
