//! Which functions of Rust's library are replaced, and by what.

use crate::dwarf::DebugInfo;
use crate::portable;
use everypath_term::Op;
use everypath_wasm::Kind::{I32, I64};
use everypath_wasm::instruction::{Access, Binary, Branch, Host, Instruction, Model, PARAMETERS, Variation};
use everypath_wasm::program::{Instance, Program};
use everypath_wasm::symbols::Symbols;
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
    ("std::sys::random::unsupported::hashmap_random_keys", &[], Model::Varying(Variation::HashKeys)),
];

/// Rust leaves their rounding to the platform. Each is there for `f32` too, with an `f` at its end.
const INEXACT: &str = "acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 hypot \
    lgamma_r lgammaf_r log log10 log1p log2 pow sin sincos sinh tan tanh tgamma";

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

fn model(name: &str, parameters: &[Kind]) -> Option<Model> {
    let name = name.trim_start_matches("__rustc::");
    let exact = RUNTIME.iter().find(|&&(known, kinds, _)| known == name && (kinds.is_empty() || kinds == parameters));
    let is_inexact = INEXACT.split(' ').any(|known| matches!(name.strip_prefix(known), Some("" | "f")));
    exact.map(|&(.., model)| model).or(is_inexact.then_some(Model::Varying(Variation::Precision)))
}

/// For a module that we have built, where `debug` tells the library from a function of the same name. Returns the
/// functions that no run gets past.
pub fn replace_runtime(program: &mut Program, instance: &Instance, symbols: &Symbols, debug: &DebugInfo) -> Vec<u32> {
    let mut unsupported = Vec::new();
    let pages = &mut program.memories[0].initial;
    program.heap = *pages * PAGE..(*pages + HEAP_PAGES).min(u16::MAX.into()) * PAGE;
    *pages = program.heap.end / PAGE;
    for (index, &number) in (0..).zip(&instance.functions) {
        let function = &program.functions[number as usize];
        // LLVM merges functions of the library that have the same code, and the module names only one of them.
        let Some(names) = symbols.names.get(&index) else { continue };
        let model = names.iter().find_map(|name| model(name, &program.signature(number).parameters));
        let is_toolchains = || function.offsets.first().is_some_and(|&offset| !debug.is_from_project(offset));
        if let Some(model) = model.filter(|_| is_toolchains()) {
            program.replace(number, |original| Instruction::Model(model, original));
        } else if let Some(why) = portable::objection(names) {
            program.replace(number, |_| Instruction::Unsupported(why.into()));
            unsupported.push(number);
        }
    }
    read_panics(program, instance);
    unsupported
}
