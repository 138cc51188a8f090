//! Artifacts for a protocol and its test, made without a compiler.

use crate::programs::*;
use alloy_primitives::{U256, hex, keccak256};
use everypath_evm::opcode::*;
use serde_json::{Value as Json, json};

const MAPPING: usize = SCALARS.len();
/// Offsets in memory, past what hashes and calls use.
const CACHED: usize = 0x100;
const INIT_CODE: usize = 0x120;

/// The first instruction jumps over these two.
const REVERTING: usize = 4;
const FAILING: usize = 8;

struct Assembly {
    bytes: Vec<u8>,
    /// In a test, values are read through the protocol's getters.
    is_test: bool,
    is_keyed_by_sender: bool,
}

fn name_of(scalar: Scalar) -> String {
    format!("{scalar:?}").to_lowercase()
}

fn selector(signature: &str) -> U256 {
    U256::from_be_slice(&keccak256(signature)[..4])
}

impl Assembly {
    fn new(is_test: bool, is_keyed_by_sender: bool) -> Assembly {
        let mut code = Assembly { bytes: vec![PUSH2, 0, 0, JUMP], is_test, is_keyed_by_sender };
        code.ops(&[JUMPDEST, PUSH0, PUSH0, REVERT, JUMPDEST]).lay_out("Panic(uint256)", &[U256::ONE]);
        code.number(36).number(28).ops(&[REVERT]).land(1);
        code
    }

    fn ops(&mut self, opcodes: &[u8]) -> &mut Self {
        self.bytes.extend(opcodes);
        self
    }

    fn push(&mut self, value: U256) -> &mut Self {
        self.ops(&[PUSH0 + value.byte_len() as u8]).ops(&value.to_be_bytes_trimmed_vec())
    }

    fn number(&mut self, value: usize) -> &mut Self {
        self.push(U256::from(value))
    }

    /// Here is where the jump leads whose target is at `reference`.
    fn land(&mut self, reference: usize) {
        let here = self.bytes.len() as u16;
        self.bytes[reference..][..2].copy_from_slice(&here.to_be_bytes());
        self.ops(&[JUMPDEST]);
    }

    fn if_top(&mut self, then: impl FnOnce(&mut Self)) {
        let reference = self.ops(&[ISZERO, PUSH2, 0, 0, JUMPI]).bytes.len() - 3;
        then(self);
        self.land(reference);
    }

    fn unless_top(&mut self, target: usize) -> &mut Self {
        self.ops(&[ISZERO]).number(target).ops(&[JUMPI])
    }

    fn function(&mut self, signature: &str, body: impl FnOnce(&mut Self)) {
        self.ops(&[PUSH0, CALLDATALOAD]).number(224).ops(&[SHR]).push(selector(signature)).ops(&[EQ]);
        self.if_top(|code| {
            body(code);
            code.ops(&[STOP]);
        });
    }

    fn argument(&mut self, position: usize) -> &mut Self {
        self.number(4 + 32 * position).ops(&[CALLDATALOAD])
    }

    fn return_top(&mut self) {
        self.ops(&[PUSH0, MSTORE]).number(32).ops(&[PUSH0, RETURN]);
    }

    /// As calldata that starts at 28.
    fn lay_out(&mut self, signature: &str, words: &[U256]) -> &mut Self {
        for (position, &word) in [selector(signature)].iter().chain(words).enumerate() {
            self.push(word).number(32 * position).ops(&[MSTORE]);
        }
        self
    }

    /// Calls the protocol or else `ep` with what is laid out. The first word of the answer is then at 0.
    fn call(&mut self, opcode: u8, words: usize, is_to_protocol: bool) -> &mut Self {
        self.number(32).number(0).number(4 + 32 * words).number(28).ops(if opcode == CALL { &[PUSH0] } else { &[] });
        match is_to_protocol {
            true => self.ops(&[PUSH0, SLOAD]),
            false => self.push(U256::from_be_slice(&keccak256("everypath cheat code")[12..])),
        };
        self.ops(&[GAS, opcode]).unless_top(FAILING)
    }

    fn key(&mut self, key: Key) -> &mut Self {
        match key {
            Key::Own if self.is_keyed_by_sender => self.ops(&[CALLER]),
            Key::Own => self.argument(0),
            Key::Other => self.argument(1),
            Key::Member(member) => self.push(U256::from(MEMBERS[member])),
        }
    }

    fn slot_of_top(&mut self) -> &mut Self {
        self.ops(&[PUSH0, MSTORE]).number(MAPPING).number(32).ops(&[MSTORE]).number(64).ops(&[PUSH0, KECCAK256])
    }

    fn slot(&mut self, place: Place) -> &mut Self {
        match place {
            Place::Of(scalar) => self.number(scalar as usize),
            Place::Held(key) => self.key(key).slot_of_top(),
        }
    }

    fn value(&mut self, value: Value) -> &mut Self {
        match value {
            Value::Number(number) => return self.number(number.into()),
            Value::Amount => return self.argument(2),
            Value::Cached => return self.number(CACHED).ops(&[MLOAD]),
            Value::At(place) if !self.is_test => return self.slot(place).ops(&[SLOAD]),
            Value::At(Place::Of(scalar)) => self.lay_out(&(name_of(scalar) + "()"), &[]).call(STATICCALL, 0, true),
            Value::At(Place::Held(key)) => {
                self.lay_out("held(address)", &[]).key(key).number(32).ops(&[MSTORE]).call(STATICCALL, 1, true)
            }
            Value::Sum => {
                let words = [U256::ZERO, U256::from(64), U256::from(4), U256::from_be_slice(b"held") << 224];
                self.lay_out("sum(address,string)", &words).ops(&[PUSH0, SLOAD]).number(32).ops(&[MSTORE]);
                self.call(STATICCALL, words.len(), false)
            }
        };
        self.ops(&[PUSH0, MLOAD])
    }

    fn condition(&mut self, Condition(left, relation, right): &Condition) -> &mut Self {
        for side in [right, left] {
            side.iter().for_each(|&value| _ = self.value(value));
            self.ops(&vec![ADD; side.len() - 1]);
        }
        self.ops(match relation {
            Relation::Equal => &[EQ],
            Relation::Unequal => &[EQ, ISZERO],
            Relation::AtMost => &[GT, ISZERO],
        })
    }

    fn require_at_most(&mut self, left: Value, right: Value) -> &mut Self {
        self.condition(&Condition(vec![left], Relation::AtMost, vec![right])).unless_top(REVERTING)
    }

    fn store_top(&mut self, place: Place) -> &mut Self {
        self.ops(&[DUP1]).number(MOST_VALUE.into()).ops(&[LT]).number(REVERTING).ops(&[JUMPI]);
        self.slot(place).ops(&[SSTORE])
    }

    fn statement(&mut self, statement: &Statement) -> &mut Self {
        match *statement {
            Statement::Require(ref condition) => self.condition(condition).unless_top(REVERTING),
            Statement::Set(place, new) => self.value(new).store_top(place),
            Statement::Raise(place, by) => {
                self.value(by).value(Value::At(place)).ops(&[ADD, DUP1]).value(by).ops(&[GT]);
                self.number(REVERTING).ops(&[JUMPI]).store_top(place)
            }
            Statement::Lower(place, by) => {
                self.require_at_most(by, Value::At(place));
                self.value(by).value(Value::At(place)).ops(&[SUB]).store_top(place)
            }
            Statement::Cache(value) => self.value(value).number(CACHED).ops(&[MSTORE]),
            Statement::CallSender { must_succeed } => {
                self.ops(&[PUSH0; 5]).ops(&[CALLER, GAS, CALL]);
                if must_succeed { self.unless_top(REVERTING) } else { self.ops(&[POP]) }
            }
        }
    }

    fn claim(&mut self, claim: &Claim) {
        match claim {
            Claim::Invariant { given: None, holds } => _ = self.condition(holds).unless_top(FAILING),
            Claim::Invariant { given: Some(given), holds } => {
                self.condition(given).if_top(|code| _ = code.condition(holds).unless_top(FAILING));
            }
            Claim::Rule(before, holds) => {
                self.lay_out("anyCalls()", &[]).call(CALL, 0, false).statement(&Statement::Cache(*before));
                self.lay_out("anyCall()", &[]).call(CALL, 0, false).condition(holds).unless_top(FAILING);
            }
        }
    }

    /// The creation code, which stores `start` in the first slot, and the runtime code.
    fn finish(mut self, start: u8) -> [Vec<u8>; 2] {
        self.number(REVERTING).ops(&[JUMP]);
        let [high, low] = (self.bytes.len() as u16).to_be_bytes();
        let head = [PUSH1, start, PUSH0, SSTORE, PUSH2, high, low, DUP1, PUSH1, 14, PUSH0, CODECOPY, PUSH0, RETURN];
        [[&head[..], &self.bytes].concat(), self.bytes]
    }
}

fn describe(name: &str, inputs: &[&str], output: Option<&str>, mutability: &str) -> Json {
    let param = |kind: &str| json!({"name": "", "type": kind});
    let (inputs, outputs) = (Vec::from_iter(inputs.iter().copied().map(param)), Vec::from_iter(output.map(param)));
    json!({"type": "function", "name": name, "inputs": inputs, "outputs": outputs, "stateMutability": mutability})
}

fn artifact(source: &str, name: &str, abi: Vec<Json>, codes: &[Vec<u8>; 2]) -> Json {
    let [creation, runtime] = codes.each_ref().map(|code| json!({"object": hex::encode_prefixed(code)}));
    let metadata = json!({"compiler": {"version": "0.8.30"}, "settings": {"compilationTarget": {source: name}}});
    json!({"abi": abi, "bytecode": creation, "deployedBytecode": runtime, "metadata": metadata})
}

fn layout() -> Json {
    let variable = |label: &str, slot: usize, kind: &str| json!({"label": label, "slot": slot.to_string(), "offset": 0, "type": kind});
    let scalars = SCALARS.iter().map(|&scalar| variable(&name_of(scalar), scalar as usize, "t_uint256"));
    let mapping = "t_mapping(t_address,t_uint256)";
    json!({
        "storage": Vec::from_iter(scalars.chain([variable("held", MAPPING, mapping)])),
        "types": {
            "t_address": {"label": "address", "encoding": "inplace", "numberOfBytes": "20"},
            "t_uint256": {"label": "uint256", "encoding": "inplace", "numberOfBytes": "32"},
            mapping: {
                "label": "mapping(address => uint256)", "encoding": "mapping", "numberOfBytes": "32",
                "key": "t_address", "value": "t_uint256",
            },
        },
    })
}

/// Its artifact and its creation code.
pub fn protocol(source: &str, name: &str, protocol: &Protocol) -> (Json, Vec<u8>) {
    let (mut code, mut abi) = (Assembly::new(false, protocol.is_keyed_by_sender), Vec::new());
    for (position, statements) in protocol.functions.iter().enumerate() {
        abi.push(describe(&format!("f{position}"), &["address", "address", "uint256"], None, "nonpayable"));
        code.function(&format!("f{position}(address,address,uint256)"), |code| {
            code.ops(&[CALLVALUE]).number(REVERTING).ops(&[JUMPI]);
            for key in [Key::Own, Key::Other] {
                (0..MEMBERS.len()).for_each(|member| _ = code.key(key).key(Key::Member(member)).ops(&[EQ]));
                code.ops(&[OR; MEMBERS.len() - 1]).unless_top(REVERTING);
            }
            code.require_at_most(Value::Amount, Value::Number(MOST_AMOUNT));
            statements.iter().for_each(|statement| _ = code.statement(statement));
        });
    }
    for scalar in SCALARS {
        abi.push(describe(&name_of(scalar), &[], Some("uint256"), "view"));
        code.function(&(name_of(scalar) + "()"), |code| code.value(Value::At(Place::Of(scalar))).return_top());
    }
    abi.push(describe("held", &["address"], Some("uint256"), "view"));
    code.function("held(address)", |code| code.argument(0).slot_of_top().ops(&[SLOAD]).return_top());
    let codes = code.finish(protocol.start);
    let mut artifact = artifact(source, name, abi, &codes);
    artifact["storageLayout"] = layout();
    (artifact, codes[0].clone())
}

pub fn name_of_claim(position: usize, claim: &Claim) -> String {
    format!("{}_{position}", if matches!(claim, Claim::Rule(..)) { "check" } else { "invariant" })
}

/// `creation` is the protocol's.
pub fn test(source: &str, name: &str, creation: &[u8], claims: &[Claim]) -> Json {
    let (mut code, mut abi) = (Assembly::new(true, false), vec![describe("setUp", &[], None, "nonpayable")]);
    code.function("setUp()", |code| {
        for (position, chunk) in creation.chunks(32).enumerate() {
            let word = U256::from_be_slice(chunk) << (8 * (32 - chunk.len()));
            code.push(word).number(INIT_CODE + 32 * position).ops(&[MSTORE]);
        }
        code.number(creation.len()).number(INIT_CODE).ops(&[PUSH0, CREATE, PUSH0, SSTORE]);
    });
    for question in ["targetContracts", "excludeSenders"] {
        abi.push(describe(question, &[], Some("address[]"), "view"));
        code.function(&format!("{question}()"), |code| {
            code.lay_out("", &[U256::from(32), U256::ONE]).ops(&[PUSH0, SLOAD]).number(96).ops(&[MSTORE]);
            code.number(96).number(32).ops(&[RETURN]);
        });
    }
    for (position, claim) in claims.iter().enumerate() {
        let (name, inputs) =
            (name_of_claim(position, claim), Vec::from_iter(claim.has_parameter().then_some("address")));
        abi.push(describe(&name, &inputs, None, if matches!(claim, Claim::Rule(..)) { "nonpayable" } else { "view" }));
        code.function(&format!("{name}({})", inputs.concat()), |code| code.claim(claim));
    }
    artifact(source, name, abi, &code.finish(0))
}
