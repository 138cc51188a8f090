//! Generated modules must end the same way on our machine as on wasmi.

use arbitrary::Unstructured;
use everypath_wasm::{Kind, Module, Script, Value};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::time::Duration;
use wasmi::Val;

fn generate(rng: &mut SmallRng) -> Vec<u8> {
    let config = wasm_smith::Config {
        max_imports: 0,
        min_funcs: 3,
        min_types: 3,
        export_everything: true,
        canonicalize_nans: true,
        allow_start_export: false,
        max_memories: 1,
        max_memory32_bytes: 1 << 18,
        memory_max_size_required: true,
        max_table_elements: 200,
        table_max_size_required: true,
        disallow_traps: rng.random(),
        simd_enabled: false,
        relaxed_simd_enabled: false,
        exceptions_enabled: false,
        gc_enabled: false,
        memory64_enabled: false,
        tail_call_enabled: false,
        threads_enabled: false,
        wide_arithmetic_enabled: false,
        extended_const_enabled: false,
        ..wasm_smith::Config::default()
    };
    let noise: Vec<u8> = (0..6000).map(|_| rng.random()).collect();
    let mut module = wasm_smith::Module::new(config, &mut Unstructured::new(&noise)).unwrap();
    module.ensure_termination(300).unwrap();
    module.to_bytes()
}

fn ours(value: &Val) -> Option<Value> {
    let (kind, bits) = match *value {
        Val::I32(value) => (Kind::I32, (value as u32).into()),
        Val::I64(value) => (Kind::I64, value as u64),
        Val::F32(value) => (Kind::F32, value.to_bits().into()),
        Val::F64(value) => (Kind::F64, value.to_bits()),
        _ => return None,
    };
    Some(Value { kind, bits })
}

#[test]
fn calls_and_globals_agree_with_wasmi() {
    let (mut returned, mut trapped) = (0, 0);
    for seed in 0..400 {
        let mut rng = SmallRng::seed_from_u64(seed);
        let bytes = generate(&mut rng);
        let (module, mut script) = (Module::new("generated", &bytes).unwrap(), Script::default());
        let id = script.instantiate(&module).unwrap();
        let mut store = wasmi::Store::new(&wasmi::Engine::default(), ());
        let compiled = wasmi::Module::new(store.engine(), &bytes).unwrap();
        let instance = wasmi::Instance::new(&mut store, &compiled, &[]).ok();
        // A trap is `None`, and so is a reference.
        let mut expected: Vec<Option<Vec<Option<Value>>>> = vec![instance.map(|_| Vec::new())];
        for (instance, name) in instance.iter().flat_map(|instance| module.exports().map(move |name| (instance, name)))
        {
            let function = instance.get_func(&store, name).unwrap();
            let ty = function.ty(&store);
            let draw = |ty: &wasmi::ValType| match ty {
                wasmi::ValType::I32 => Some(Val::I32(rng.random::<i32>() >> rng.random_range(0..32))),
                wasmi::ValType::I64 => Some(Val::I64(rng.random::<i64>() >> rng.random_range(0..64))),
                wasmi::ValType::F32 => Some(Val::F32(rng.random_range(-1e10..1e10f32).into())),
                wasmi::ValType::F64 => Some(Val::F64(rng.random_range(-9.0..9.0).into())),
                _ => None,
            };
            let Some(arguments) = ty.params().iter().map(draw).collect::<Option<Vec<Val>>>() else { continue };
            let mut results = vec![Val::I32(0); ty.results().len()];
            script.invoke(id, name, &arguments.iter().filter_map(ours).collect::<Vec<Value>>()).unwrap();
            expected.push(
                function.call(&mut store, &arguments, &mut results).ok().map(|()| results.iter().map(ours).collect()),
            );
        }
        for export in compiled.exports() {
            if let Some(global) = instance.and_then(|instance| instance.get_global(&store, export.name())) {
                script.invoke(id, export.name(), &[]).unwrap();
                expected.push(Some(vec![ours(&global.get(&store))]));
            }
        }
        let number = |value: Value| (!matches!(value.kind, Kind::FuncRef | Kind::ExternRef)).then_some(value);
        let outcomes = script.run(Vec::new(), Duration::from_secs(60)).into_iter();
        let actual: Vec<Option<Vec<_>>> =
            outcomes.map(|outcome| Some(outcome.ok()?.into_iter().map(number).collect())).collect();
        assert_eq!(actual, expected, "seed {seed}");
        returned += actual.iter().flatten().count();
        trapped += actual.iter().filter(|outcome| outcome.is_none()).count();
    }
    assert!(returned > 1000 && trapped > 50, "{returned} returned, and {trapped} trapped");
}
