//! The inputs of a harness: as numbers for a native run, and by the names that the source gives them.

use crate::sources::{Sources, is_library};
use everypath_wasm::instruction::Width;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use regex::Regex;
use std::sync::LazyLock;

/// A native run that needs more begins them again.
const GENERATED: usize = 251;

/// A call of `kani::any` or one of its kin.
pub struct Input {
    pub file: String,
    pub line: u32,
    pub column: u32,
    /// A type with an implementation of its own has none, but only `parts`.
    pub value: Option<String>,
    pub parts: Vec<Input>,
}

/// The same inputs on 64 bits, and then those that are to 64 bits what these are to 32: as far from the end of their
/// range, or as large a share of it.
pub fn widenings(inputs: &[(u64, Width)]) -> Vec<Vec<u64>> {
    let same = |&(value, width): &(u64, Width)| if width == Width::Isize { value as i32 as u64 } else { value };
    let as_far = |input: &(u64, Width)| match (input.1, same(input) as i64) {
        (Width::Usize, value @ 0x8000_0000..) => value as i32 as u64,
        (Width::Isize, value @ 0x4000_0000..) => (i64::MAX - (i64::from(i32::MAX) - value)) as u64,
        (Width::Isize, value @ ..-0x4000_0000) => (i64::MIN + (value - i64::from(i32::MIN))) as u64,
        _ => same(input),
    };
    let scaled = |input: &(u64, Width)| {
        let is_large = input.1 != Width::Fixed && (same(input) as i64).unsigned_abs() >= 1 << 15;
        if is_large { same(input) << 32 } else { same(input) }
    };
    let mut lists = vec![
        inputs.iter().map(same).collect(),
        inputs.iter().map(as_far).collect(),
        inputs.iter().map(scaled).collect(),
    ];
    lists.dedup();
    lists
}

/// Each is cut to the width of the input that takes it.
pub fn generated(seed: u64) -> impl Iterator<Item = Vec<u64>> {
    let mut random = SmallRng::seed_from_u64(seed);
    let mut number = move || match random.random_range(0..5) {
        0 => random.random_range(0..4),
        1 => u64::MAX >> random.random_range(0..64),
        2 => 1 << random.random_range(0..64),
        3 => random.random(),
        _ => random.random::<u64>() >> random.random_range(0..64),
    };
    let others = std::iter::repeat_with(move || (0..GENERATED).map(|_| number()).collect());
    [0, u64::MAX, 1 << 32].map(|number| vec![number]).into_iter().chain(others)
}

/// Each character with how deep in brackets it leaves the text.
fn depths(text: &str) -> impl Iterator<Item = (usize, char, i32)> {
    text.char_indices().scan(0, |depth, (at, letter)| {
        *depth += i32::from("([{".contains(letter)) - i32::from(")]}".contains(letter));
        Some((at, letter, *depth))
    })
}

/// The variable or field that gets just what the call at the start of `after` returns.
fn binding(before: &str, after: &str) -> Option<String> {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let variable = r"^let\s+(?:mut\s+)?(\w+)\s*(?::[^=]*)?=\s*$";
        let tuple = r"^let\s*\(([^()]*)\)\s*(?::[^=]*)?=\s*\(((?s:.*),)?\s*$";
        [variable, tuple, r"[\s{(,;]([\w.]+)\s*[:=]\s*$"].map(|pattern| Regex::new(pattern).expect("it is well formed"))
    });
    let [variable, tuple, field] = &*PATTERNS;
    let (end, ..) =
        depths(after).find(|&(at, letter, depth)| letter == ')' && depth == 0 && !after[at + 1..].starts_with('>'))?;
    if !after[end + 1..].trim_start().starts_with([';', ',', ')', '}']) {
        return None;
    }
    let statement = &before[before.rfind("let ").unwrap_or(0)..];
    if let Some(found) = tuple.captures(statement) {
        let earlier = found.get(2).map_or("", |earlier| earlier.as_str());
        let position = depths(earlier).filter(|&(_, letter, depth)| letter == ',' && depth == 0).count();
        if depths(earlier).all(|(.., depth)| depth >= 0) && depths(earlier).last().is_none_or(|(.., depth)| depth == 0)
        {
            return Some(found[1].split(',').nth(position)?.trim().trim_start_matches("mut ").into());
        }
    }
    Some(variable.captures(statement).or_else(|| field.captures(before))?[1].into())
}

impl Input {
    fn name(&self, sources: &Sources) -> Option<String> {
        let text = sources.text(&self.file).filter(|_| !is_library(&self.file))?;
        let start: usize = text.split_inclusive('\n').take(self.line.checked_sub(1)? as usize).map(str::len).sum();
        let (before, after) =
            text.split_at(start + text[start..].char_indices().nth(self.column.checked_sub(1)? as usize)?.0);
        binding(before, after)
    }

    fn list(&self, name: String, sources: &Sources, named: &mut Vec<(String, String)>) {
        if let Some(value) = &self.value {
            return named.push((name, value.clone()));
        }
        for (at, part) in self.parts.iter().enumerate() {
            let own = part.name(sources).unwrap_or_else(|| format!("input{at}"));
            part.list(format!("{name}.{own}"), sources, named);
        }
    }
}

/// With their values. A name that comes again gets a number.
pub fn named(inputs: &[Input], sources: &Sources) -> Vec<(String, String)> {
    let (mut named, mut counts) = (Vec::new(), rustc_hash::FxHashMap::<String, usize>::default());
    for input in inputs {
        let placed =
            || sources.own_line(&input.file, input.line).map_or("any()".into(), |line| format!("any() at {line}"));
        input.list(input.name(sources).unwrap_or_else(placed), sources, &mut named);
    }
    for (name, _) in &mut named {
        let count = counts.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
        if *count > 1 {
            *name += &format!(" #{count}");
        }
    }
    named
}

#[test]
fn an_input_is_named_only_if_it_is_the_whole_value() {
    for (source, name) in [
        ("let mut bytes: [u8; 6] = @kani::any();", Some("bytes")),
        ("let x = 1;\r\nlet v = @kani::vec::any_vec::<u8, 4>();", Some("v")),
        ("let c: char = @kani::any_where(|c: &char| { let n = f(*c, 1); n < 9 });", Some("c")),
        ("let (a, mut b): (u32, u32) = (kani::any(), @kani::any());", Some("b")),
        ("let (a, b) = (@kani::any(), kani::any());", Some("a")),
        ("let (a, b) = (1, 2); f(@kani::any());", None),
        ("let s = Span { start: 1, end: @kani::any() };", Some("end")),
        ("let pair = @kani::any::<(u8, bool)>();", Some("pair")),
        ("{ self.len = @u8::any(); }", Some("self.len")),
        ("let digit = @kani::any::<u8>() % 10;", None),
        ("let low = @kani::any::<u8>().min(9);", None),
        ("if n == @kani::any() {}", None),
    ] {
        let (before, after) = source.split_once('@').unwrap();
        assert_eq!(binding(before, after).as_deref(), name, "{source}");
    }
}
