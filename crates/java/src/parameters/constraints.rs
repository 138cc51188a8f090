//! What the annotations of jqwik and Jazzer say about a value.

use crate::declarations::{Annotation, Type, with_meta_annotations};
use everypath_jvm::program::pool::Unusable;
use everypath_jvm::program::types::Kind;
use everypath_jvm::program::{Program, STRING};

const JQWIK: &str = "net/jqwik/api/constraints/";
const JAZZER: &str = "com/code_intelligence/jazzer/mutation/annotation/";
const ANY_SIZE: [i64; 2] = [0, i32::MAX as i64];
/// Where an annotation of Jazzer's gives none.
const JAZZER_SIZE: i64 = 1000;

pub struct Constraints {
    /// Of the type, or of what its boxes hold.
    pub kind: Kind,
    /// Of a whole number.
    pub range: Option<[i64; 2]>,
    /// Of a float, with whether it may be NaN.
    pub reals: Option<([f64; 2], bool)>,
    /// A character is in any of these, if there are any.
    pub characters: Vec<[i64; 2]>,
    pub size: [i64; 2],
    pub bytes: Option<[i64; 2]>,
    pub may_be_null: bool,
    pub may_be_blank: bool,
    pub is_unique: bool,
    pub are_given: bool,
}

fn meet([a, b]: [i64; 2], [c, d]: [i64; 2]) -> [i64; 2] {
    [a.max(c), b.min(d)]
}

/// A later annotation replaces the bounds of an earlier one. Signs come last, after those that stand on another.
fn turn_in_jqwik(annotation: &Annotation, written: &str) -> u8 {
    match annotation.class.strip_prefix(JQWIK) {
        Some("Positive" | "Negative") => 2,
        name => (name == Some("NotEmpty") || annotation.title() != written).into(),
    }
}

fn limits(kind: Kind) -> [i64; 2] {
    let unused = 64 - kind.packed_width();
    if kind == Kind::Char { [0, u16::MAX.into()] } else { [i64::MIN >> unused, i64::MAX >> unused] }
}

impl Constraints {
    pub fn of(program: &Program, declared: &Type) -> Result<Constraints, Unusable> {
        let kind = Kind::of_keyword(&declared.class).or(Kind::in_box(&declared.class)).unwrap_or(Kind::Reference);
        let mut constraints = Constraints {
            kind,
            range: None,
            reals: None,
            characters: Vec::new(),
            size: ANY_SIZE,
            bytes: None,
            may_be_null: false,
            may_be_blank: true,
            is_unique: false,
            are_given: false,
        };
        let is_known = |it: &Annotation| it.class.starts_with(JQWIK) || it.class.starts_with(JAZZER);
        let mut annotations = with_meta_annotations(program, declared.annotations.clone(), is_known)?;
        annotations.sort_by_key(|(annotation, title)| turn_in_jqwik(annotation, title));
        for (annotation, title) in annotations {
            let is_read = match (annotation.class.strip_prefix(JQWIK), annotation.class.strip_prefix(JAZZER)) {
                (Some(name), _) => constraints.add_of_jqwik(name, &annotation, &declared.class),
                (_, Some(name)) => constraints.add_of_jazzer(name, &annotation),
                // Such as one that names a provider.
                _ if annotation.class.starts_with("net/jqwik/") && annotation.title() != "@ForAll" => false,
                _ => continue,
            };
            constraints.are_given = true;
            if !is_read {
                return Err(Unusable(format!("{title} is not supported")));
            }
        }
        let is_empty = |[least, most]: [i64; 2]| least > most;
        let Constraints { range, ref characters, size, .. } = constraints;
        let has_none = range.into_iter().chain(characters.clone()).chain([size]).any(is_empty);
        match has_none {
            true => Err(Unusable("its annotations allow no value".into())),
            false => Ok(constraints),
        }
    }

    fn narrow(&mut self, range: [i64; 2]) {
        self.range = Some(meet(self.range.unwrap_or(limits(self.kind)), range));
    }

    fn narrow_reals(&mut self, [least, most]: [f64; 2], may_be_nan: bool) {
        let ([low, high], was_nan) = self.reals.unwrap_or(([f64::NEG_INFINITY, f64::INFINITY], true));
        self.reals = Some(([low.max(least), high.min(most)], was_nan && may_be_nan));
    }

    fn greatest(&self) -> f64 {
        if self.kind == Kind::Float { f32::MAX.into() } else { f64::MAX }
    }

    /// `zero` is 1 if that is left out.
    fn sign(&mut self, is_positive: bool, zero: i64, greatest: f64) {
        let least = f64::from_bits(zero as u64);
        match (self.kind, is_positive) {
            (Kind::Reference | Kind::Boolean | Kind::Char, _) => {}
            (Kind::Float | Kind::Double, true) => self.narrow_reals([least, greatest], false),
            (Kind::Float | Kind::Double, false) => self.narrow_reals([-greatest, -least], false),
            (_, true) => self.narrow([zero, i64::MAX]),
            (_, false) => self.narrow([i64::MIN, -zero]),
        }
    }

    /// As jqwik does, it ignores an annotation that is for another type. Returns whether it knows this one.
    fn add_of_jqwik(&mut self, name: &str, annotation: &Annotation, class: &str) -> bool {
        let is_text = class == STRING;
        let whole = |name: &str| annotation.whole(name);
        let is_for_kind = name.strip_suffix("Range").is_some_and(|kind| kind.to_lowercase() == self.kind.keyword());
        match name {
            "ByteRange" | "ShortRange" | "IntRange" | "LongRange" if is_for_kind => {
                self.range = None;
                self.narrow([whole("min").unwrap_or(0), whole("max").unwrap_or(i64::MAX)]);
            }
            "FloatRange" | "DoubleRange" if is_for_kind => {
                let (least, most) =
                    (annotation.real("min").unwrap_or(0.0), annotation.real("max").unwrap_or(self.greatest()));
                let least = if annotation.flag("minIncluded") == Some(false) { least.next_up() } else { least };
                let most = if annotation.flag("maxIncluded") == Some(false) { most.next_down() } else { most };
                self.reals = Some(([least, most], false));
            }
            "ByteRange" | "ShortRange" | "IntRange" | "LongRange" | "FloatRange" | "DoubleRange" => {}
            "Positive" | "Negative" if !class.starts_with("java/math/") => {
                let side = usize::from(name == "Negative");
                self.range.iter_mut().for_each(|range| range[side] = limits(self.kind)[side]);
                self.reals.iter_mut().for_each(|(range, _)| range[side] = [f64::MIN, f64::MAX][side]);
                self.sign(name == "Positive", 1, self.greatest())
            }
            "CharRange" => self.characters.push([whole("from").unwrap_or(0), whole("to").unwrap_or(0)]),
            "Chars" if is_text => {
                self.characters.extend(annotation.constants("value").filter_map(|it| it.whole()).map(|it| [it, it]))
            }
            "LowerChars" => self.characters.push([b'a', b'z'].map(i64::from)),
            "UpperChars" => self.characters.push([b'A', b'Z'].map(i64::from)),
            "NumericChars" => self.characters.push([b'0', b'9'].map(i64::from)),
            "AlphaChars" => self.characters.extend([[b'a', b'z'], [b'A', b'Z']].map(|range| range.map(i64::from))),
            "Size" | "StringLength" if is_text == (name == "StringLength") => {
                let given = |name: &str| whole("value").filter(|&it| it != 0).or(whole(name).filter(|&it| it != 0));
                self.size = [given("min").unwrap_or(self.size[0]), given("max").unwrap_or(self.size[1])];
            }
            "Chars" | "Size" | "StringLength" | "UseType" => {}
            "NotEmpty" => self.size[0] = 1,
            "NotBlank" => self.may_be_blank = !is_text,
            "WithNull" => self.may_be_null = true,
            "UniqueElements" if annotation.elements.is_empty() => self.is_unique = true,
            _ => return false,
        }
        true
    }

    fn add_of_jazzer(&mut self, name: &str, annotation: &Annotation) -> bool {
        let size = [annotation.whole("min").unwrap_or(0), annotation.whole("max").unwrap_or(JAZZER_SIZE)];
        match name {
            "NotNull" => {}
            _ if annotation.text("constraint").is_some_and(|scope| scope.to_lowercase().contains("recursive")) => {
                return false;
            }
            "InRange" if self.kind != Kind::Reference => {
                self.narrow([annotation.whole("min").unwrap_or(i64::MIN), annotation.whole("max").unwrap_or(i64::MAX)]);
            }
            "FloatInRange" | "DoubleInRange" => {
                let range = [("min", f64::NEG_INFINITY), ("max", f64::INFINITY)]
                    .map(|(name, end)| annotation.real(name).unwrap_or(end));
                self.narrow_reals(range, annotation.flag("allowNaN").unwrap_or(true));
            }
            "Finite" => self.narrow_reals([-self.greatest(), self.greatest()], false),
            "Positive" | "Negative" => self.sign(name == "Positive", 1, f64::INFINITY),
            "NonNegative" | "NonPositive" => self.sign(name == "NonNegative", 0, f64::INFINITY),
            "Ascii" => self.characters.push([0, 127]),
            "WithLength" | "WithSize" => self.size = meet(self.size, size),
            "WithUtf8Length" => (self.size, self.bytes) = (meet(self.size, [0, size[1]]), Some(size)),
            _ => return false,
        }
        true
    }
}
