//! Random Solidity suites. Values are only ever compared for equality, so a few of them stand for all.

use alloy_primitives::{Address, B256, U256, keccak256};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const FUNCTIONS: usize = 3;
const CHECKS: usize = 6;
const INVARIANTS: usize = 2;
/// Seven times `SEED` in `Shared.sol`.
const SECRET: u64 = 7 * 987_654_321_987_654_321;
/// It leaves the preimage where every later step of the run can find it.
const REVEAL: &str = "sink = keccak256(abi.encode(seed * 7));";

pub fn hash_of_secret() -> B256 {
    keccak256(U256::from(SECRET).to_be_bytes::<32>())
}

/// Each suite keeps to one, so that its few statements bear on each other.
#[derive(Clone, Copy, PartialEq)]
enum Theme {
    Hashes,
    Addresses,
}

pub struct Suite {
    pub number: u64,
    theme: Theme,
    pub has_invariants: bool,
    is_for_halmos: bool,
    /// Whether the target may name the secret, and holds it at first.
    pub holds_secret: bool,
    /// The bodies of the target's functions, of the handler's if there is one, and of the properties.
    functions: Vec<String>,
    handlers: Vec<String>,
    pub properties: Vec<String>,
    rng: SmallRng,
}

impl Suite {
    pub fn new(number: u64) -> Suite {
        let mut rng = SmallRng::seed_from_u64(number);
        let mut suite = Suite {
            number,
            theme: if number.is_multiple_of(2) { Theme::Hashes } else { Theme::Addresses },
            has_invariants: number % 4 >= 2,
            is_for_halmos: rng.random_bool(0.6),
            holds_secret: rng.random_bool(0.5),
            functions: Vec::new(),
            handlers: Vec::new(),
            properties: Vec::new(),
            rng,
        };
        let guard = if suite.has_invariants && suite.rng.random_bool(0.1) { "require(open); " } else { "" };
        suite.functions = (0..FUNCTIONS).map(|_| guard.to_owned() + &suite.block(2)).collect();
        if suite.has_invariants && (suite.is_for_halmos || suite.rng.random_bool(0.5)) {
            suite.handlers = (0..FUNCTIONS).map(|function| suite.call(function, "x")).collect();
        }
        let count = if suite.has_invariants { INVARIANTS } else { CHECKS };
        suite.properties = (0..count).map(|_| suite.property()).collect();
        suite
    }

    /// Writes one function or property anew.
    pub fn edit(&mut self) {
        if self.rng.random_bool(0.75) {
            let position = self.rng.random_range(0..FUNCTIONS);
            self.functions[position] = self.block(2);
        } else {
            self.properties[0] = self.property();
        }
    }

    fn pick(&mut self, choices: &[&str]) -> String {
        choices.choose(&mut self.rng).unwrap().to_string()
    }

    fn value(&mut self) -> String {
        let value = self.pick(&["x", "x", "key", "key", "x == MAGIC ? SECRET : x", "open ? key : x", "draw()"]);
        let is_barred =
            (value.contains("SECRET") && !self.holds_secret) || (value.contains("draw") && self.has_invariants);
        if is_barred { self.value() } else { value }
    }

    fn address(&mut self) -> String {
        self.pick(&["to", "to", "hook", "hook", "x == MAGIC ? owner : to", "open ? owner : hook", "msg.sender"])
    }

    fn condition(&mut self) -> String {
        if self.theme == Theme::Addresses {
            return self.pick(&["x == MAGIC", "x == MAGIC", "open", "busy", "count > 0"]);
        }
        let value = self.value();
        let hash = format!("keccak256(abi.encode({value}))");
        match self.rng.random_range(0..10) {
            0..4 => format!("{hash} == {}", hash_of_secret()),
            4..6 => format!("address(uint160(uint({hash}))) == {}", Address::from_word(hash_of_secret())),
            6 => format!("address(uint160(uint({hash}))) == ADDRESS_OF_NAME"),
            7 => format!("slots[{value}] != 0"),
            _ => self.pick(&["slots[MAGIC] != 0", "x == MAGIC", "count > 0"]),
        }
    }

    fn statement(&mut self, depth: u32) -> String {
        let is_guarded = depth < 2;
        match (self.rng.random_range(0..10), self.theme) {
            (0..6, Theme::Hashes) | (0..3, _) if !is_guarded => {
                format!("if ({}) {{ {} }}", self.condition(), self.block(depth - 1))
            }
            (0..7, Theme::Hashes) | (0..5, _) if is_guarded => self.pick(&["open = true;", "if (count < 3) count++;"]),
            (_, Theme::Hashes) => {
                let statement =
                    self.pick(&["key = @;", "key = MAGIC;", "slots[@] = 1;", "sink = keccak256(abi.encode(@));"]);
                statement.replace('@', &self.value())
            }
            (_, Theme::Addresses) => {
                let statement =
                    self.pick(&["ping(@);", "ping(@);", "busy = true; ping(@); busy = false;", "hook = @;"]);
                statement.replace('@', &self.address())
            }
        }
    }

    fn block(&mut self, depth: u32) -> String {
        let count = self.rng.random_range(1..=depth);
        (0..count).map(|_| self.statement(depth)).collect::<Vec<_>>().join(" ")
    }

    /// `other` is a second number at hand.
    fn call(&mut self, function: usize, other: &str) -> String {
        let (value, address) = match self.theme {
            Theme::Hashes => {
                (self.pick(&["x", "x", "x", other, "MAGIC", "SECRET", "x == MAGIC ? SECRET : x"]), "to".into())
            }
            Theme::Addresses => (
                self.pick(&["x", other, "0"]),
                self.pick(&["to", "to", "to", "to", "PLAIN", "suite", "x == MAGIC ? suite : to"]),
            ),
        };
        format!("target.f{function}({value}, {address});")
    }

    fn property(&mut self) -> String {
        let claim = match self.theme {
            Theme::Hashes => {
                self.pick(&["!target.open()", "target.count() < 1", "!target.open() && target.count() < 2"])
            }
            Theme::Addresses => self.pick(&["!calledBack", "!calledBack", "!target.open()", "target.count() < 2"]),
        };
        let mut steps = Vec::new();
        if !self.has_invariants {
            steps.extend((self.theme == Theme::Hashes && self.rng.random_bool(0.25)).then(|| REVEAL.to_owned()));
            for _ in 0..self.rng.random_range(1..=3) {
                let function = self.rng.random_range(0..FUNCTIONS);
                steps.push(self.call(function, "y"));
            }
        }
        format!("{} assert({claim});", steps.join(" "))
    }

    pub fn name(&self, property: usize) -> String {
        format!("Suite{}.{}_{property}", self.number, if self.has_invariants { "invariant" } else { "check" })
    }

    pub fn reveals_secret(&self, property: usize) -> bool {
        self.properties[property].contains(REVEAL)
    }

    /// The oracle ties what is drawn, and who sends a call, to other inputs. So it may miss a failure.
    pub fn has_tied_inputs(&self) -> bool {
        let calls_senders = self.has_invariants && self.handlers.is_empty();
        self.functions.iter().any(|body| body.contains("draw()") || (calls_senders && body.contains("msg.sender")))
    }

    pub fn source(&self) -> String {
        let number = self.number;
        // Checks for Halmos take an address that is an input not to be their own. That must restrict nothing else.
        let (annotation, guard) = if self.is_for_halmos {
            ("/// @custom:halmos --array-lengths a=1", "require(to != suite); ")
        } else {
            ("", "")
        };
        let functions = |bodies: &[String], first: &str| -> String {
            let function =
                |(at, body)| format!("    function f{at}(uint x, address to) external {{ {first}{body} }}\n");
            bodies.iter().enumerate().map(function).collect()
        };
        let property = |(at, body)| match self.has_invariants {
            true => format!("    function invariant_{at}() external view {{{body} }}\n"),
            false => format!("    function check_{at}(uint x, uint y, address to) external {{ {guard}{body} }}\n"),
        };
        let properties: String = self.properties.iter().enumerate().map(property).collect();
        let (functions, handlers) = (functions(&self.functions, "toil(); "), functions(&self.handlers, guard));
        let key = if self.holds_secret { "SECRET" } else { "0" };
        let entry = if handlers.is_empty() {
            "address(target)".into()
        } else {
            format!("address(new Handler{number}(target))")
        };
        format!(
            r#"pragma solidity ^0.8.24;
import "./Shared.sol";
contract Target{number} is State({key}) {{
{functions}}}
contract Handler{number} {{
    Target{number} immutable target;
    address immutable suite = msg.sender;
    constructor(Target{number} given) {{ target = given; }}
{handlers}}}
{annotation}
contract Suite{number} is Fixture {{
    Target{number} public target;
    function setUp() external {{ target = new Target{number}(); entry = {entry}; }}
{properties}}}
"#
        )
    }
}
