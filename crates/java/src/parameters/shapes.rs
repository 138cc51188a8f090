//! The shapes of primitives, strings, arrays and the library's containers.

use super::constraints::Constraints;
use crate::declarations::Type;
use crate::input::Codebase;
use everypath_jvm::program::STRING;
use everypath_jvm::program::code::Member;
use everypath_jvm::program::pool::Unusable;
use everypath_jvm::program::types::Kind;
use everypath_jvm::program::value::Value;

/// A proof covers so many elements more than the least, unless the greatest size is near.
const FEW_ELEMENTS: i32 = 4;
/// Each symbolic key may lie in any bucket.
const FEW_KEYS: i32 = 2;
const CONTAINERS: &str =
    "a list is an ArrayList, a queue an ArrayDeque, a set a LinkedHashSet and a map a LinkedHashMap";

pub struct Shapes<'c> {
    pub code: &'c Codebase,
    /// Shapes refer to these by number, since a class may hold itself.
    pub classes: Vec<(Type, Value)>,
}

pub fn noted(assumption: &str, shape: Value) -> Value {
    Value::tagged("noted", [assumption.into(), shape])
}

/// For a shape that lacks some values of its type.
pub fn bounded(bound: &str, shape: Value) -> Value {
    Value::tagged("bounded", [bound.into(), shape])
}

pub fn either(mut shapes: Vec<Value>) -> Value {
    if shapes.len() == 1 { shapes.remove(0) } else { Value::tagged("either", shapes) }
}

pub fn or_null(shape: Value) -> Value {
    either(vec![Value::tagged("null", []), shape])
}

/// Also for a change to an object.
pub fn made(member: &Member, operands: impl IntoIterator<Item = Value>) -> Value {
    Value::tagged("made", [member.into()].into_iter().chain(operands))
}

pub fn size([least, most]: [i64; 2], few: i32, things: &str) -> Value {
    Value::list([(least as i32).into(), (most as i32).into(), few.into(), format!("{things} in ")[..].into()])
}

fn ranges<'r>(ranges: impl IntoIterator<Item = &'r [i64; 2]>) -> Value {
    Value::list(ranges.into_iter().flatten().map(|&end| Value::Primitive(Kind::Long, end as u64)))
}

fn number(Constraints { kind, range, reals, characters, .. }: &Constraints) -> Value {
    let letter = Value::Primitive(Kind::Char, kind.descriptor().as_bytes()[0].into());
    let real = |number: f64| Value::Primitive(Kind::Double, number.to_bits());
    match (kind, reals) {
        (Kind::Float | Kind::Double, None) => Value::tagged("float", [letter]),
        (Kind::Float | Kind::Double, &Some(([least, most], may_be_nan))) => {
            Value::tagged("float", [letter, real(least), real(most), may_be_nan.into()])
        }
        (Kind::Char, _) if !characters.is_empty() => Value::tagged("whole", [letter, ranges(characters)]),
        _ => Value::tagged("whole", [letter, ranges(range)]),
    }
}

fn sequence(class: &str, Constraints { size, characters, bytes, may_be_blank, .. }: &Constraints) -> Value {
    let ([least, most], characters) =
        (size.map(|end| (end as i32).into()), characters.iter().filter(|_| class == STRING));
    Value::tagged("sequence", [class.into(), least, most, ranges(characters), (*may_be_blank).into(), ranges(bytes)])
}

/// The same shape, but `==` may find each of its strings to be a literal, or any other string.
pub fn with_shared_strings(shape: &Value) -> Value {
    match shape {
        Value::Objects(_, parts) if parts.starts_with(&["sequence".into(), STRING.into()]) => {
            Value::tagged("shared", [shape.clone()])
        }
        Value::Objects(_, parts) => Value::list(parts.iter().map(with_shared_strings)),
        plain => plain.clone(),
    }
}

impl<'c> Shapes<'c> {
    pub fn new(code: &'c Codebase) -> Shapes<'c> {
        Shapes { code, classes: Vec::new() }
    }

    pub fn of(&mut self, declared: &Type) -> Result<Value, Unusable> {
        let constraints = Constraints::of(self.code.program, declared)?;
        let shape = self.without_null(declared, &constraints)?;
        Ok(if constraints.may_be_null && Kind::of_keyword(&declared.class).is_none() { or_null(shape) } else { shape })
    }

    fn array(&mut self, component: &Type, constraints: &Constraints, is_set: bool) -> Result<Value, Unusable> {
        let size = size(constraints.size, if is_set { FEW_KEYS } else { FEW_ELEMENTS }, "elements");
        // A set drops what is repeated, which matters only if it must have a least size.
        let is_unique = if is_set { constraints.size[0] > 0 } else { constraints.is_unique };
        Ok(Value::tagged("array", [component.class[..].into(), self.of(component)?, size, is_unique.into()]))
    }

    fn collection(&mut self, class: &str, declared: &Type, constraints: &Constraints) -> Result<Value, Unusable> {
        let array = self.array(&declared.argument(0), constraints, class.ends_with("Set"))?;
        let list = made(&Member::new("java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;"), [array]);
        let shape = made(&Member::new(&format!("java/util/{class}"), "<init>", "(Ljava/util/Collection;)V"), [list]);
        Ok(noted(CONTAINERS, shape))
    }

    fn map(&mut self, class: &str, declared: &Type, constraints: &Constraints) -> Result<Value, Unusable> {
        let put = Member::new("java/util/Map", "put", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;");
        let entry = made(&put, [self.of(&declared.argument(0))?, self.of(&declared.argument(1))?]);
        let empty = made(&Member::new(&format!("java/util/{class}"), "<init>", "()V"), []);
        let size = size(constraints.size, FEW_KEYS, "entries");
        Ok(noted(CONTAINERS, Value::tagged("calls", [empty, Value::list([entry]), size])))
    }

    fn without_null(&mut self, declared: &Type, constraints: &Constraints) -> Result<Value, Unusable> {
        let class = &declared.class[..];
        match class.strip_prefix("java/util/").unwrap_or_default() {
            "List" | "ArrayList" | "Collection" => return self.collection("ArrayList", declared, constraints),
            "Queue" | "Deque" | "ArrayDeque" => return self.collection("ArrayDeque", declared, constraints),
            "Set" | "LinkedHashSet" => return self.collection("LinkedHashSet", declared, constraints),
            exact @ ("LinkedList" | "HashSet" | "TreeSet") => return self.collection(exact, declared, constraints),
            "Map" | "LinkedHashMap" => return self.map("LinkedHashMap", declared, constraints),
            exact @ ("HashMap" | "TreeMap") => return self.map(exact, declared, constraints),
            _ => {}
        }
        Ok(match class {
            _ if constraints.kind != Kind::Reference => number(constraints),
            STRING => sequence(class, constraints),
            _ if class.starts_with('[') && class.len() == 2 => {
                if constraints.is_unique || Constraints::of(self.code.program, &declared.argument(0))?.are_given {
                    return Err(Unusable(
                        "constraints on the elements of an array of primitives are not supported".into(),
                    ));
                }
                sequence(class, constraints)
            }
            _ if class.starts_with('[') => self.array(&declared.argument(0), constraints, false)?,
            "java/lang/Iterable" => self.collection("ArrayList", declared, constraints)?,
            "java/lang/CharSequence" => bounded("character sequences that are strings", sequence(STRING, constraints)),
            "java/util/Optional" => {
                let of = Member::new(class, "of", "(Ljava/lang/Object;)Ljava/util/Optional;");
                let empty = made(&Member::new(class, "empty", "()Ljava/util/Optional;"), []);
                either(vec![empty, made(&of, [self.of(&declared.argument(0))?])])
            }
            "java/math/BigInteger" => {
                let value_of = Member::new(class, "valueOf", "(J)Ljava/math/BigInteger;");
                bounded("big integers that fit in a long", made(&value_of, [self.of(&Type::named("long"))?]))
            }
            "com/code_intelligence/jazzer/api/FuzzedDataProvider" => {
                made(&Member::new("everypath/FuzzedData", "<init>", "()V"), [])
            }
            _ => self.of_class(&Type { annotations: Vec::new(), ..declared.clone() })?,
        })
    }
}
