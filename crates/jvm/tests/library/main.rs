//! Our machine against `java`, on every public method of every modelled class.
//!
//! A call may be a gap, and a model may leave its outcome open. But it must never rule out what `java` does: the result
//! and its identity, the exception and its message, and the state of the operands afterwards.
//! `EVERYPATH_ROUNDS` multiplies the number of calls, and `EVERYPATH_CLASS` picks one class.

mod calls;
mod jdk;
mod ours;

use calls::{Call, Calls, Target};
use everypath_jvm::program::class::Class;
use everypath_jvm::program::{ClassSource, Program};
use jdk::{Jdk, succeed};
use ours::{Answer, Mode, Ours};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use std::collections::{BTreeMap, BTreeSet};

/// These have no model of their own, but are how a program reaches one, or a native method of ours.
const USERS_OF_MODELS: [&str; 9] = [
    "java/io/OutputStreamWriter",
    "java/io/PrintStream",
    "java/lang/Math",
    "java/lang/StrictMath",
    "java/nio/ByteBuffer",
    "java/util/Arrays",
    "java/util/concurrent/atomic/AtomicInteger",
    "java/util/concurrent/atomic/AtomicIntegerArray",
    "java/util/concurrent/atomic/AtomicReference",
];
/// A program gets no object of the first ones, and the answers of the others are left to chance. A test must open no
/// connection. `EverydayTest.java`, in the tests of JUnit, reaches the rest through the library.
const LEFT_OUT: [&str; 9] = [
    "java/lang/ClassLoader",
    "java/lang/invoke/MethodHandles",
    "java/lang/invoke/VarHandle",
    "java/util/ServiceLoader",
    "java/util/concurrent/ForkJoinPool",
    "java/net/Socket",
    "java/security/SecureRandom",
    "java/time/Clock",
    "java/util/concurrent/ThreadLocalRandom",
];
/// Their models have code for symbolic values.
const DISGUISED: [&str; 11] = [
    "Character",
    "Double",
    "Float",
    "Integer",
    "Long",
    "PrintStream",
    "String",
    "StringBuilder",
    "StringTokenizer",
    "URLDecoder",
    "URLEncoder",
];

macro_rules! fixtures {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("fixtures/", $name)).to_owned())),*]
    };
}

/// How many calls a target gets.
fn quota(program: &Program, target: &Target, mode: Mode) -> usize {
    let simple_name = target.class.name.rsplit('/').next().unwrap();
    let mut namesakes = target.class.lineage().flat_map(Class::methods).filter(|it| it.name == target.method.name);
    let is_replaced = namesakes.any(|method| program.model_of(method).is_some());
    match (simple_name, &target.method.name[..], mode) {
        // The model lets no time pass, and `java` would.
        ("Thread", "sleep", _) => 0,
        // No mistake of ours may make `java` run a program or a library.
        ("Runtime" | "System", "exec" | "load" | "loadLibrary", _) => 0,
        // On `java`, the change would outlast the call.
        ("Locale", "setDefault", _) | ("System", "setProperty" | "clearProperty", _) => 0,
        ("BigDecimal" | "BigInteger" | "ByteBuffer" | "Logger", _, Mode::Constant) if !is_replaced => 2,
        ("Math" | "StrictMath" | "PrintStream", _, Mode::Constant) => 12,
        (_, _, Mode::Constant) if is_replaced => 30,
        (_, _, Mode::Constant) => 4,
        _ if DISGUISED.contains(&simple_name) && (is_replaced || simple_name == "PrintStream") => 3,
        _ => 0,
    }
}

/// The facts and the message of each call. There are no facts if the JVM ran out of memory.
fn on_java(jdk: &Jdk, calls: impl Iterator<Item = Call>) -> Vec<[Vec<u16>; 2]> {
    let line =
        |call: Call| call.values.iter().fold(call.target.to_string(), |line, value| format!("{line} {value}")) + "\n";
    std::fs::write(jdk.folder.join("calls"), calls.map(line).collect::<String>()).unwrap();
    // Once a method is hot, the JVM would throw one exception over and over, without a message.
    let options = ["-Xmx32m", "-XX:-OmitStackTraceInFastThrow", "-Dfile.encoding=UTF-8"];
    succeed(jdk.java().current_dir(&jdk.folder).args(options).args(["Oracle", "calls", "outcomes"]));
    let bytes = std::fs::read(jdk.folder.join("outcomes")).unwrap();
    let mut units = bytes.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair));
    let mut text = || units.next().map(|length| units.by_ref().take(length.into()).collect());
    std::iter::from_fn(|| Some([text()?, text()?])).collect()
}

fn is_told(told: &str, [facts, message]: &[Vec<u16>; 2]) -> bool {
    let rest = String::from_utf16(facts).ok().and_then(|facts| told.strip_prefix(&facts));
    rest.is_some_and(|rest| (rest == ": ?" && !message.is_empty()) || rest.encode_utf16().eq(message.iter().copied()))
}

fn compare(version: u32) {
    let folder = tempfile::tempdir().unwrap();
    let jdk = Jdk::open(version, folder.path());
    let program = everypath_jvm::load(jdk).ok().unwrap();
    let mut classes: BTreeSet<String> =
        jdk.modelled_classes().into_iter().chain(USERS_OF_MODELS.map(String::from)).collect();
    classes.retain(|class| !LEFT_OUT.contains(&&class[..]));
    let only = std::env::var("EVERYPATH_CLASS").ok();
    classes.retain(|class| only.as_ref().is_none_or(|only| class.ends_with(&format!("/{only}"))));
    let calls = Calls::of(program, &classes);
    let fixtures = fixtures!("Bean.java", "Check.java", "Oracle.java", "Outcome.java", "Spy.java", "Verifier.java");
    jdk.compile(fixtures.into_iter().chain([("Calls.java", calls.source())]));

    let rounds: usize = std::env::var("EVERYPATH_ROUNDS").map_or(1, |factor| factor.parse().unwrap());
    let (ours, mut random) = (Ours::new(program), SmallRng::seed_from_u64(version.into()));
    let (mut answered, mut withheld) = (Vec::new(), BTreeMap::<String, usize>::new());
    for (number, target) in calls.targets.iter().enumerate() {
        for mode in [Mode::Constant, Mode::Exact, Mode::Approximate] {
            for call in calls.draw(number, quota(program, target, mode) * rounds, &mut random) {
                match ours.answer(mode, &call) {
                    Answer::Returned(told) => answered.push((mode, call, told)),
                    Answer::Withheld(reason) => {
                        *withheld.entry(format!("{}: {reason}", target.class.name)).or_default() += 1
                    }
                }
            }
        }
    }
    let outcomes = on_java(jdk, answered.iter().map(|(_, call, _)| call.clone()));
    assert_eq!(outcomes.len(), answered.len());
    let (mut differences, mut exact) = (Vec::new(), 0);
    for ((mode, call, told), outcome) in answered.iter().zip(&outcomes).filter(|(_, outcome)| !outcome[0].is_empty()) {
        if told.as_ref().is_some_and(|told| is_told(told, outcome)) {
            exact += 1;
        } else if !ours.allows(*mode, call, outcome) {
            let theirs = String::from_utf16_lossy(&outcome.concat());
            differences.push(format!("{} ({mode:?})\n  java: {theirs:?}\n  ours: {told:?}", calls.spell(call)));
        }
    }
    withheld.iter().for_each(|(reason, count)| println!("{count:5} {reason}"));
    let all = answered.len() + withheld.values().sum::<usize>();
    println!("{} methods, {all} calls, {} answered, {exact} exactly", calls.targets.len(), answered.len());
    assert!(differences.is_empty(), "{} calls differ:\n{}", differences.len(), differences.join("\n"));
    assert!(only.is_some() || exact * 3 > all * 2, "too few calls have an exact answer");
}

#[test]
fn the_models_agree_with_jdk_17() {
    compare(17);
}

#[test]
fn the_models_agree_with_jdk_21() {
    compare(21);
}
