//! Runs scripts in the format of the specification's tests: our own, or those in the folder that `WASM_SCRIPTS` names.

use everypath_wasm::{InstanceId, Kind, Module, Outcome, Script, Value};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;
use wast::core::{AbstractHeapType, HeapType, NanPattern, WastArgCore, WastRetCore};
use wast::{Wast, WastArg, WastDirective, WastExecute, WastRet};

const SPECTEST: &str = r#"(module (func (export "print")) (func (export "print_i32") (param i32))
  (func (export "print_i64") (param i64)) (func (export "print_f32") (param f32)) (func (export "print_f64") (param f64))
  (func (export "print_i32_f32") (param i32 f32)) (func (export "print_f64_f64") (param f64 f64))
  (global (export "global_i32") i32 (i32.const 666)) (global (export "global_i64") i64 (i64.const 666))
  (global (export "global_f32") f32 (f32.const 666.6)) (global (export "global_f64") f64 (f64.const 666.6))
  (table (export "table") 10 20 funcref) (memory (export "memory") 1 2))"#;

enum Expected<'a> {
    Anything,
    Results(Vec<WastRet<'a>>),
    Trap(&'a str),
}

fn argument(argument: &WastArg<'_>) -> Value {
    let WastArg::Core(argument) = argument else { panic!("{argument:?}") };
    let (kind, bits) = match *argument {
        WastArgCore::I32(value) => (Kind::I32, (value as u32).into()),
        WastArgCore::I64(value) => (Kind::I64, value as u64),
        WastArgCore::F32(value) => (Kind::F32, value.bits.into()),
        WastArgCore::F64(value) => (Kind::F64, value.bits),
        WastArgCore::RefNull(HeapType::Abstract { ty: AbstractHeapType::Func, .. }) => (Kind::FuncRef, 0),
        WastArgCore::RefNull(_) => (Kind::ExternRef, 0),
        WastArgCore::RefExtern(number) => (Kind::ExternRef, u64::from(number) + 1),
        _ => panic!("{argument:?}"),
    };
    Value { kind, bits }
}

fn is_result(&Value { bits, .. }: &Value, expected: &WastRet<'_>) -> bool {
    let WastRet::Core(expected) = expected else { return false };
    match *expected {
        WastRetCore::I32(value) => bits == u64::from(value as u32),
        WastRetCore::I64(value) => bits == value as u64,
        WastRetCore::F32(NanPattern::Value(value)) => bits == u64::from(value.bits),
        WastRetCore::F64(NanPattern::Value(value)) => bits == value.bits,
        WastRetCore::F32(NanPattern::CanonicalNan) => bits & 0x7fff_ffff == 0x7fc0_0000,
        WastRetCore::F64(NanPattern::CanonicalNan) => bits << 1 == 0xfff << 52,
        WastRetCore::F32(NanPattern::ArithmeticNan) => bits & 0x7fc0_0000 == 0x7fc0_0000,
        WastRetCore::F64(NanPattern::ArithmeticNan) => bits >> 51 & 0xfff == 0xfff,
        WastRetCore::RefNull(_) => bits == 0,
        WastRetCore::RefExtern(Some(number)) => bits == u64::from(number) + 1,
        _ => false,
    }
}

fn is_expected(outcome: Option<&Outcome>, expected: &Expected<'_>) -> bool {
    match (outcome, expected) {
        (Some(Ok(_)), Expected::Anything) => true,
        (Some(Ok(values)), Expected::Results(results)) => {
            values.len() == results.len() && values.iter().zip(results).all(|(value, result)| is_result(value, result))
        }
        (Some(Err(trap)), Expected::Trap(message)) => message.starts_with(&trap.to_string()),
        _ => false,
    }
}

/// Returns how many checks there were, and those that failed.
fn run(path: &Path) -> (usize, Vec<String>) {
    let text = std::fs::read_to_string(path).unwrap();
    let mut lexer = wast::lexer::Lexer::new(&text);
    lexer.allow_confusing_unicode(true);
    let buffer = wast::parser::ParseBuffer::new_with_lexer(lexer).unwrap();
    let load = |bytes: Result<Vec<u8>, wast::Error>| Module::new("module", &bytes.ok()?).ok();
    let mut script = Script::default();
    let spectest = script.instantiate(&Module::new("spectest", SPECTEST.as_bytes()).unwrap()).unwrap();
    script.register("spectest", spectest);
    let mut named: HashMap<Option<&str>, InstanceId> = HashMap::new();
    let (mut steps, mut wrong) = (vec![(wast::token::Span::from_offset(0), Expected::Anything)], Vec::new());
    let directives = wast::parser::parse::<Wast<'_>>(&buffer).unwrap().directives;
    let count = directives.len();
    for directive in directives {
        let span = directive.span();
        let (action, expected) = match directive {
            WastDirective::Module(mut module) => {
                let instance =
                    script.instantiate(&load(module.encode()).unwrap_or_else(|| panic!("{path:?} {span:?}"))).unwrap();
                named.extend([(None, instance), (module.name().map(|id| id.name()), instance)]);
                steps.push((span, Expected::Anything));
                continue;
            }
            WastDirective::Register { name, module, .. } => {
                script.register(name, named[&module.map(|id| id.name())]);
                continue;
            }
            WastDirective::AssertMalformed { mut module, .. } | WastDirective::AssertInvalid { mut module, .. } => {
                wrong.extend(load(module.encode()).map(|_| (span, "the module was accepted".to_owned())));
                continue;
            }
            WastDirective::AssertUnlinkable { module, message, .. } => {
                (WastExecute::Wat(module), Expected::Trap(message))
            }
            WastDirective::Invoke(call) => (WastExecute::Invoke(call), Expected::Anything),
            WastDirective::AssertExhaustion { call, message, .. } => {
                (WastExecute::Invoke(call), Expected::Trap(message))
            }
            WastDirective::AssertTrap { exec, message, .. } => (exec, Expected::Trap(message)),
            WastDirective::AssertReturn { exec, results, .. } => (exec, Expected::Results(results)),
            other => panic!("{other:?}"),
        };
        let added = match action {
            WastExecute::Wat(mut module) => script.instantiate(&load(module.encode()).unwrap()).map(drop),
            WastExecute::Get { module, global, .. } => script.invoke(named[&module.map(|id| id.name())], global, &[]),
            WastExecute::Invoke(call) => {
                let arguments: Vec<Value> = call.args.iter().map(argument).collect();
                script.invoke(named[&call.module.map(|id| id.name())], call.name, &arguments)
            }
        };
        match (added, expected) {
            (Ok(()), expected) => steps.push((span, expected)),
            (Err(_), Expected::Trap(message)) if message.contains("import") => {}
            (Err(cause), _) => wrong.push((span, cause.to_string())),
        }
    }
    let outcomes = script.run(Vec::new(), Duration::from_secs(600));
    for (at, (span, expected)) in steps.iter().enumerate() {
        wrong.extend((!is_expected(outcomes.get(at), expected)).then(|| (*span, format!("{:?}", outcomes.get(at)))));
    }
    let placed = |(span, what): (wast::token::Span, String)| {
        format!("{}:{}: {what}", path.display(), span.linecol_in(&text).0 + 1)
    };
    (count, wrong.into_iter().map(placed).collect())
}

#[test]
fn every_script_passes() {
    let own = || Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/scripts");
    let folder = std::env::var_os("WASM_SCRIPTS").map_or_else(own, PathBuf::from);
    let (mut checks, mut wrong) = (0, Vec::new());
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|extension| extension == "wast") {
            let (count, failures) = run(&path);
            checks += count;
            wrong.extend(failures.into_iter().take(5));
        }
    }
    println!("{checks} directives");
    assert!(checks > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}
