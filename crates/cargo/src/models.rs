//! Which functions of Rust's library are replaced, and by what.

use crate::dwarf::DebugInfo;
use everypath_term::Op;
use everypath_wasm::Kind::{I32, I64};
use everypath_wasm::instruction::{Access, Binary, Branch, Host, Instruction, Model, PARAMETERS};
use everypath_wasm::program::{Instance, Program};
use everypath_wasm::{Kind, Signature, Trap};

const PAGE: u64 = 1 << 16;
const HEAP_PAGES: u64 = 1 << 15;
/// Of `get`, in the table of a `dyn PanicPayload`.
const OFFSET_OF_GET: u32 = 20;

const WIDE: &[Kind] = &[I32, I64, I64, I64, I64];
const RUNTIME: [(&str, &[Kind], Model); 14] = [
    ("__rdl_alloc", &[I32; 2], Model::Allocate),
    ("__rdl_alloc_zeroed", &[I32; 2], Model::AllocateZeroed),
    ("__rdl_realloc", &[I32; 4], Model::Reallocate),
    ("__rdl_dealloc", &[I32; 3], Model::Free),
    ("memcmp", &[I32; 3], Model::CompareBytes),
    ("__multi3", WIDE, Model::Wide(Op::Mul)),
    ("__udivti3", WIDE, Model::Wide(Op::Udiv)),
    ("__umodti3", WIDE, Model::Wide(Op::Urem)),
    ("__divti3", WIDE, Model::Wide(Op::Sdiv)),
    ("__modti3", WIDE, Model::Wide(Op::Srem)),
    ("__muloti4", &[I32, I64, I64, I64, I64, I32], Model::WideCheckedMul),
    ("std::io::stdio::_print", &[], Model::Print),
    ("std::io::stdio::_eprint", &[], Model::Print),
    ("std::sys::random::unsupported::hashmap_random_keys", &[], Model::RandomKeys),
];

/// On wasm32 these fail, find nothing or have another range, and a proof must not rest on that.
const OPERATING_SYSTEM: [(&str, &[&str]); 8] = [
    ("the file system", &["std::fs::", "std::sys::fs::"]),
    (
        "the operating system",
        &[
            "std::path::absolute",
            "std::path::Path>::is_absolute",
            "std::path::Path>::is_relative",
            "std::path::Path::is_absolute",
            "std::path::Path::is_relative",
            "std::io::pipe::",
            "std::sys::pipe::",
            "std::backtrace::Backtrace",
            "std::io::error::Error>::from_raw_os_error",
            "std::io::error::Error::from_raw_os_error",
        ],
    ),
    ("the environment", &["std::env::", "std::sys::env::", "std::sys::args::"]),
    ("the network", &["std::net::tcp::", "std::net::udp::", "std::sys::net::"]),
    ("another process", &["std::process::Command", "std::sys::process::"]),
    (
        "the clock",
        &[
            // Those of `SystemTime` that have the same code go by these names.
            "std::time::Instant>::",
            "std::time::Instant::",
            "std::time::Instant as core::ops::",
            "std::time::SystemTime>::",
            "std::time::SystemTime::",
            "std::time::SystemTime as core::ops::",
        ],
    ),
    ("threads", &["std::sys::thread::", "std::thread::available_parallelism", "std::thread::functions::available_"]),
    ("standard input", &["std::io::stdio::stdin"]),
];

fn named_functions(program: &Program, instance: &Instance) -> Vec<(u32, String)> {
    let named = |&number: &u32| Some((number, program.functions[number as usize].name.clone()?));
    instance.functions.iter().filter_map(named).collect()
}

/// Code for the function that all panics come to. It has the message formatted, and ends the run.
fn read_panic(program: &mut Program, instance: &Instance) -> Option<u32> {
    use Instruction::*;
    let (&pointer, &table, &memory) = (instance.globals.first()?, instance.tables.first()?, instance.memories.first()?);
    if program.globals[pointer as usize].kind != I32 {
        return None;
    }
    let signature = program.number_signature(Signature { parameters: vec![I32; 2], results: Vec::new() });
    let [payload, vtable, location, can_unwind] = [0, 1, 2, 3].map(|index| LocalGet(PARAMETERS, index));
    let get = Load { access: Access { memory, offset: OFFSET_OF_GET, bytes: 4 }, width: 32, is_signed: false };
    let mut code = vec![GlobalGet(pointer), Const(32, 16), Binary(self::Binary::Sub), GlobalSet(pointer)];
    code.extend([GlobalGet(pointer), payload, vtable, get, CallIndirect { table, signature }]);
    code.extend([GlobalGet(pointer), location, Host(self::Host::ReadPanic), can_unwind]);
    let past = Branch { target: code.len() as u32 + 2, ..Branch::default() };
    code.extend([BrIf(past), Trap(self::Trap::Abort), Trap(self::Trap::Panic)]);
    Some(program.add_function(Signature { parameters: vec![I32; 5], results: Vec::new() }, code))
}

/// Makes a panic fail at once, but in a replay, which goes on until it has the message.
pub fn read_panics(program: &mut Program, instance: &Instance) {
    let functions = named_functions(program, instance);
    let is_hook = |(number, name): &&(u32, String)| {
        matches!(&name[..], "std::panicking::panic_with_hook" | "std::panicking::rust_panic_with_hook")
            && program.signature(*number).parameters == [I32; 5]
    };
    // Without it, the module has a handler of its own, which may do anything.
    let Some(&(hook, _)) = functions.iter().find(is_hook) else { return };
    let Some(reader) = read_panic(program, instance) else { return };
    program.replace(hook, |_| Instruction::Model(Model::Panic(Trap::Panic), reader));
    for (number, name) in functions {
        let model = |trap| move |original| Instruction::Model(Model::Panic(trap), original);
        match &name[..] {
            "core::panicking::panic_fmt" | "core::str::slice_error_fail" => program.replace(number, model(Trap::Panic)),
            "core::panicking::panic_nounwind_fmt" => program.replace(number, model(Trap::Abort)),
            // Only `resume_unwind` gets here.
            "rust_panic" | "__rustc::rust_panic" => program.replace(number, |_| Instruction::Trap(Trap::Panic)),
            _ => {}
        }
    }
}

/// For a module that we have built, where `debug` tells the library from a function of the same name. Returns the
/// functions that no run gets past.
pub fn replace_runtime(program: &mut Program, instance: &Instance, debug: &DebugInfo) -> Vec<u32> {
    let mut unsupported = Vec::new();
    let pages = &mut program.memories[0].initial;
    program.heap = *pages * PAGE..(*pages + HEAP_PAGES).min(u16::MAX.into()) * PAGE;
    *pages = program.heap.end / PAGE;
    for (number, name) in named_functions(program, instance) {
        let (name, parameters) = (name.trim_start_matches("__rustc::"), &program.signature(number).parameters);
        let fits =
            |&&(known, kinds, _): &&(&str, &[Kind], Model)| known == name && (kinds.is_empty() || kinds == parameters);
        let is_in = |paths: &[&str]| {
            let mut paths = paths.iter().filter(|path| path.contains(" as ") == name.contains(" as "));
            paths.any(|path| name.trim_start_matches('<').starts_with(path))
        };
        if let Some(&(.., model)) = RUNTIME.iter().find(fits) {
            if !debug.is_from_project(program.functions[number as usize].offsets[0]) {
                program.replace(number, |original| Instruction::Model(model, original));
            }
        } else if name == "kani::unsupported_in_const_fn" {
            program.replace(number, |_| Instruction::Unsupported("the contract of a const fn is not supported".into()));
            unsupported.push(number);
        } else if let Some((what, _)) = OPERATING_SYSTEM.iter().find(|(_, paths)| is_in(paths)) {
            program.replace(number, |_| {
                Instruction::Unsupported(format!("{name} uses {what}, which is not modelled").into())
            });
            unsupported.push(number);
        }
    }
    read_panics(program, instance);
    unsupported
}
