//! What forge, Halmos and Kontrol let a user say about a test. Every source is read as pairs of option and value.

mod annotations;
mod files;
mod hard_forks;
mod inline;
mod names;
mod selection;

pub use annotations::Annotations;
pub use hard_forks::hard_fork;
pub use inline::{Inline, Layers};
pub use names::Tool;
pub use selection::Selection;

use crate::Error;
use crate::fuzzers::Campaign;
use crate::project::Project;
use alloy_primitives::{Address, U256, address};
use everypath_evm::Env;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};

/// It calls `setUp` and invariants, whatever `sender` says.
pub const DEFAULT_SENDER: Address = address!("0x1804c8AB1F12E6bbf3894d4083f33e07309d1f38");
/// The deployer's when it creates the test contract.
pub const FIRST_NONCE: usize = 1;

/// Stands in for an inline key that is not modelled.
const UNSUPPORTED_INLINE: &str = "(unsupported)";
/// Stands for an inline `fs_permissions`, with its value as TOML.
const OWN_PERMISSIONS: &str = "own-permissions";
/// No frame can pay for this much memory under the usual gas limit.
const AMPLE_MEMORY: u64 = 1 << 25;
const OTHER_NETWORK: &str = "`network` or `hardfork` chooses another EVM than Ethereum's, which is not supported";
const MOST_LENGTH: u64 = 1 << 16;
const DEFAULT_DEPTH: usize = 10;
const MOST_DEPTH: usize = 1000;
/// Forge's defaults.
const RUNS: usize = 256;
const FUZZED_DEPTH: usize = 500;

static NAMED_LENGTHS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*([^\s=:,{}]+)\s*[=:]\s*(?:\{([^}]*)\}|(\w+))\s*(?:,|$|\s)").expect("the pattern is well formed")
});

/// The lengths that the user asks for. Where none applies, they grow round by round.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lengths {
    /// By the whole path to a value, such as `orders[0].items`.
    pub by_path: BTreeMap<String, Vec<u64>>,
    /// By the name of the argument or field alone.
    pub by_name: BTreeMap<String, Vec<u64>>,
    pub default: Option<Vec<u64>>,
}

/// Everything that a verdict takes from options, wherever they were given.
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The panics that fail a `check`. `None` is all of them.
    pub panic_codes: Option<Vec<U256>>,
    pub arrays: Lengths,
    pub bytes: Lengths,
    /// For the values that neither of those covers: one length each, in order, and then one for the rest.
    pub positional_lengths: Vec<u64>,
    pub remaining_length: Option<u64>,
    /// Whether the slots that the set-up left unwritten hold anything in a check.
    pub has_generic_storage: bool,
    invariant_depth: Option<usize>,
    /// Whether that is `symbolic.invariant_depth`, past which forge goes on to fuzz sequences as long as `fuzzed_depth`.
    fuzzes_further: bool,
    fuzzed_depth: usize,
    /// How many inputs forge would try on a test, and how many sequences on an invariant.
    pub fuzz_runs: usize,
    invariant_runs: usize,
    /// Whether an invariant fails when a target reverts.
    pub fails_on_revert: bool,
    /// Whether a test with arguments passes when another contract is the first to revert.
    pub excuses_reverts: bool,
    pub overrides_calls: bool,
    /// Whether an address that an input chooses may have any code, if the user has said.
    pub has_open_world: Option<bool>,
    /// Whether other proofs may assume the test, once it is proved.
    pub is_lemma: bool,
    /// Whether the project has a `halmos.toml`, or the contract uses Halmos's cheatcodes or annotations.
    pub is_for_halmos: bool,
    /// Less than this many seconds, and blocks, pass before each call of an invariant test.
    pub time_delay: u64,
    pub block_delay: u64,
    /// It calls the test.
    pub sender: Address,
    /// The sender that the test contract as a whole has, which creates it.
    pub deployer: Address,
    /// For a suite of Echidna or Medusa: its rules, and where the contract under test is.
    pub campaign: Option<Arc<Campaign>>,
    address: Option<Address>,
    /// The version and the profile that the test contract was compiled with.
    pub compiler: (String, String),
    /// Whether `getCode` looks at files alone.
    pub has_unchecked_artifacts: bool,
    /// Whether the test contract's `failed()` is asked.
    pub has_legacy_assertions: bool,
    pub allows_internal_expect_revert: bool,
    pub isolates: bool,
    /// Forge's name of the Ethereum hard fork in force, in lower case.
    pub hardfork: String,
    pub gas_limit: u64,
    /// Those of `forge-config`, in place of the project's.
    pub fs_permissions: Option<toml::Value>,
    pub code_size_limit: Option<usize>,
    pub always_uses_create2_factory: bool,
    pub create2_deployer: Address,
    pub enables_tx_gas_limit: bool,
    /// Otherwise a failed `vm.assert*` only sets the flag.
    pub assertions_revert: bool,
    /// Whether `hardfork` was given, which wins over `evm_version`.
    names_hardfork: bool,
    /// An option that changes what the test means, and that is not modelled.
    pub obstacle: Option<&'static str>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            panic_codes: Some(vec![U256::ONE]),
            arrays: Lengths::default(),
            bytes: Lengths::default(),
            positional_lengths: Vec::new(),
            remaining_length: None,
            has_generic_storage: false,
            invariant_depth: None,
            fuzzes_further: false,
            fuzzed_depth: FUZZED_DEPTH,
            fuzz_runs: RUNS,
            invariant_runs: RUNS,
            fails_on_revert: false,
            excuses_reverts: false,
            overrides_calls: false,
            has_open_world: None,
            is_lemma: false,
            is_for_halmos: false,
            time_delay: 0,
            block_delay: 0,
            sender: DEFAULT_SENDER,
            deployer: DEFAULT_SENDER,
            campaign: None,
            address: None,
            compiler: Default::default(),
            has_unchecked_artifacts: false,
            has_legacy_assertions: false,
            allows_internal_expect_revert: false,
            isolates: false,
            hardfork: "osaka".into(),
            gas_limit: 1 << 30,
            code_size_limit: None,
            fs_permissions: None,
            always_uses_create2_factory: false,
            create2_deployer: crate::harness::CREATE2_DEPLOYER,
            enables_tx_gas_limit: false,
            assertions_revert: true,
            names_hardfork: false,
            obstacle: None,
        }
    }
}

/// One option, as the user wrote it.
#[derive(Clone)]
pub struct Entry {
    pub tool: Tool,
    pub name: String,
    pub value: String,
    /// A file, with the line if it is known.
    pub place: String,
}

impl Entry {
    /// Forge fuzzes a `test` without regard to the `symbolic` table.
    pub fn bears_on_tests(&self) -> bool {
        self.tool != Tool::Symbolic
    }
}

/// The settings of the project, on which those of a contract and a function go.
pub struct Base {
    pub for_checks: Settings,
    pub for_tests: Settings,
}

fn number<T: TryFrom<U256>>(text: &str) -> Result<T, String> {
    let number = text.trim().parse::<U256>().ok().filter(|_| !text.trim().is_empty());
    number.and_then(|number| T::try_from(number).ok()).ok_or_else(|| format!("`{}` is not a number", text.trim()))
}

fn length(text: &str) -> Result<u64, String> {
    Some(number(text)?).filter(|&length| length <= MOST_LENGTH).ok_or(format!("a length may be at most {MOST_LENGTH}"))
}

fn lengths(text: &str) -> Result<Vec<u64>, String> {
    Ok(text.split(',').map(length).collect::<Result<BTreeSet<_>, _>>()?.into_iter().collect())
}

fn address(text: &str) -> Result<Address, String> {
    text.parse().map_err(|_| format!("`{text}` is not an address"))
}

fn named_lengths(mut text: &str) -> Result<BTreeMap<String, Vec<u64>>, String> {
    let mut named = BTreeMap::new();
    while !text.trim().is_empty() {
        let found = NAMED_LENGTHS.captures(text).ok_or("write it as `name=2,other={0,32}`")?;
        named.insert(found[1].to_owned(), lengths(found.get(2).or(found.get(3)).map_or("", |list| list.as_str()))?);
        text = &text[found[0].len()..];
    }
    Ok(named)
}

fn truth(text: &str) -> Result<bool, String> {
    text.trim().to_lowercase().parse().map_err(|_| format!("`{text}` is neither true nor false"))
}

impl Lengths {
    fn are_free(&self) -> bool {
        self.by_path.is_empty() && self.by_name.is_empty() && self.default.is_none()
    }
}

impl Settings {
    /// For the contract at this position among the project's. Nothing of forge's applies.
    pub fn of_campaign(campaign: &Arc<Campaign>, contract: usize) -> Settings {
        let (own, length) =
            (campaign.deployments.iter().rfind(|it| it.contract == Some(contract)), campaign.length.min(MOST_DEPTH));
        Settings {
            panic_codes: Some(campaign.panic_codes.clone()),
            invariant_depth: Some(length.min(DEFAULT_DEPTH)),
            fuzzes_further: true,
            fuzzed_depth: length,
            invariant_runs: campaign.calls.div_ceil(length),
            deployer: campaign.deployer,
            address: own.map(|own| own.address),
            hardfork: if campaign.is_echidnas() { "osaka" } else { "prague" }.into(),
            code_size_limit: campaign.code_size_limit,
            obstacle: campaign.obstacle,
            campaign: Some(campaign.clone()),
            ..Settings::default()
        }
    }

    /// What decides the address of the test contract.
    pub fn place(&self) -> (Address, Option<Address>) {
        (self.deployer, self.address)
    }

    pub fn test_contract(&self) -> Address {
        self.address.unwrap_or_else(|| self.deployer.create(FIRST_NONCE as u64))
    }

    /// Whether an event can fail a test.
    pub fn has_failing_events(&self) -> bool {
        self.campaign.as_ref().is_some_and(|campaign| !campaign.events.is_empty())
    }

    /// The longest sequence of calls to explore on every path.
    pub fn most_calls(&self) -> usize {
        let fuzzed = if self.fuzzes_further { self.fuzzed_depth.min(DEFAULT_DEPTH) } else { 0 };
        self.invariant_depth.unwrap_or(DEFAULT_DEPTH).max(fuzzed)
    }

    /// The longest to search. Halmos's depth says which sequences are meant.
    pub fn search_depth(&self) -> usize {
        self.invariant_depth.filter(|_| !self.fuzzes_further).unwrap_or(self.fuzzed_depth.max(self.most_calls()))
    }

    /// How many calls forge would make to test an invariant.
    pub fn invariant_calls(&self) -> usize {
        self.invariant_runs.saturating_mul(self.fuzzed_depth.min(self.search_depth())).max(1)
    }

    /// Whether the user fixed the length of no value.
    pub fn has_free_lengths(&self) -> bool {
        self.arrays.are_free()
            && self.bytes.are_free()
            && self.positional_lengths.is_empty()
            && self.remaining_length.is_none()
    }

    /// Returns whether the option is one of these.
    fn set(&mut self, tool: Tool, name: &str, value: &str) -> Result<bool, String> {
        match (tool, name) {
            (Tool::Everypath, "open-world" | "closed-world" | "lemma") if !value.is_empty() => {
                return Err("it takes no value".into());
            }
            (Tool::Everypath, "open-world" | "closed-world") => self.has_open_world = Some(name == "open-world"),
            (Tool::Everypath, "lemma") => self.is_lemma = true,
            (Tool::Everypath, _) => return Ok(tool.correction(name).is_none() && self.set(Tool::Halmos, name, value)?),
            (Tool::Halmos, "panic-error-codes") if value.trim() == "*" => self.panic_codes = None,
            (Tool::Halmos, "panic-error-codes") => {
                self.panic_codes = Some(value.split(',').map(number).collect::<Result<_, _>>()?);
            }
            (Tool::Halmos | Tool::Symbolic, "array-lengths")
                if tool == Tool::Symbolic || value.starts_with(|first: char| first.is_ascii_digit()) =>
            {
                self.positional_lengths = value.split_terminator(',').map(length).collect::<Result<_, _>>()?;
            }
            (Tool::Halmos, "array-lengths") | (Tool::Symbolic, "dynamic-lengths") => {
                self.arrays.by_path = named_lengths(value)?;
                self.bytes.by_path = self.arrays.by_path.clone();
            }
            (Tool::Symbolic, "default-array-lengths") if value.is_empty() => self.arrays.default = None,
            (Tool::Symbolic, "default-bytes-lengths") if value.is_empty() => self.bytes.default = None,
            (Tool::Halmos | Tool::Symbolic, "default-array-lengths") => self.arrays.default = Some(lengths(value)?),
            (Tool::Halmos | Tool::Symbolic, "default-bytes-lengths") => self.bytes.default = Some(lengths(value)?),
            (Tool::Symbolic, "default-dynamic-length") => self.remaining_length = Some(length(value)?),
            (Tool::Symbolic, "storage-layout") if ["solidity", "generic", "zero_init"].contains(&value) => {
                self.has_generic_storage = value == "generic";
            }
            (Tool::Symbolic, "storage-layout") => return Err("it is solidity, generic or zero_init".into()),
            (Tool::Halmos | Tool::Symbolic, "invariant-depth") => {
                let depth = Some(number(value)?).filter(|&depth| depth <= MOST_DEPTH);
                self.invariant_depth = Some(depth.ok_or_else(|| format!("it may be at most {MOST_DEPTH}"))?);
                self.fuzzes_further = tool == Tool::Symbolic;
            }
            (Tool::KontrolTag, "array-length-equals") => self.arrays.by_name.extend(named_lengths(value)?),
            (Tool::KontrolTag, "bytes-length-equals") => self.bytes.by_name.extend(named_lengths(value)?),
            (Tool::KontrolTag, "precondition") => {
                self.obstacle = Some("`@custom:kontrol-precondition` is not supported. Write it as a vm.assume");
            }
            (Tool::Forge, _) => self.set_forges(name, value)?,
            (Tool::Symbolic, "enabled") => {}
            (Tool::Halmos, "ffi") => return Ok(value == "false"),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn set_forges(&mut self, name: &str, value: &str) -> Result<(), String> {
        match name {
            "invariant.fail-on-revert" => self.fails_on_revert = truth(value)?,
            "invariant.max-time-delay" => self.time_delay = number(value)?,
            "invariant.max-block-delay" => self.block_delay = number(value)?,
            "invariant.depth" => self.fuzzed_depth = number::<usize>(value)?.min(MOST_DEPTH),
            "invariant.runs" => self.invariant_runs = number(value)?,
            "fuzz.runs" => self.fuzz_runs = number::<usize>(value)?.max(1),
            "invariant.call-override" => self.overrides_calls = truth(value)?,
            "fuzz.fail-on-revert" => self.excuses_reverts = !truth(value)?,
            "allow-internal-expect-revert" => self.allows_internal_expect_revert = truth(value)?,
            "isolate" => self.isolates = truth(value)?,
            "sender" => self.sender = address(value)?,
            "legacy-assertions" => self.has_legacy_assertions = truth(value)?,
            "assertions-revert" => self.assertions_revert = truth(value)?,
            "unchecked-cheatcode-artifacts" => self.has_unchecked_artifacts = truth(value)?,
            "hardfork" => match value.to_lowercase().split_once(':').unwrap_or(("eth", &value.to_lowercase())) {
                ("eth" | "ethereum", fork) => (self.hardfork, self.names_hardfork) = (fork.into(), true),
                _ => self.obstacle = Some(OTHER_NETWORK),
            },
            "evm-version" if !self.names_hardfork => self.hardfork = value.to_lowercase(),
            "network" if !value.eq_ignore_ascii_case("ethereum") => self.obstacle = Some(OTHER_NETWORK),
            "celo" | "monad" | "optimism" | "tempo" if value == "true" => self.obstacle = Some(OTHER_NETWORK),
            "code-size-limit" => self.code_size_limit = Some(number(value)?),
            "always-use-create-2-factory" => self.always_uses_create2_factory = truth(value)?,
            "create2-deployer" => self.create2_deployer = address(value)?,
            "enable-tx-gas-limit" => self.enables_tx_gas_limit = truth(value)?,
            "memory-limit" if number::<u64>(value)? < AMPLE_MEMORY => {
                self.obstacle = Some("a `memory_limit` below 32 MiB is not supported");
            }
            OWN_PERMISSIONS => self.fs_permissions = value.parse().ok(),
            UNSUPPORTED_INLINE => {
                self.obstacle = Some("`labels` and `rpc_endpoints` are not supported in `forge-config`");
            }
            // The rest hold for the whole project, or are about building and fuzzing.
            _ => {}
        }
        Ok(())
    }
}

/// Applies entries, and remembers which of them had no effect.
#[derive(Default)]
pub struct Reader {
    /// For each tool's option, the places that give it.
    ignored: BTreeMap<String, BTreeSet<String>>,
}

impl Reader {
    /// `selection` is for the sources that may choose tests.
    pub fn apply(
        &mut self,
        entries: &[Entry],
        settings: &mut Settings,
        mut selection: Option<&mut Selection>,
    ) -> Result<(), Error> {
        for Entry { tool, name: written, value, place } in entries {
            let name = written.to_lowercase().replace('_', "-");
            let invalid = |cause: String| Error::Configuration { path: place.into(), cause };
            let mut is_used = || {
                let selects = selection.as_mut().map_or(Ok(false), |selection| selection.set(*tool, &name, value))?;
                Ok::<bool, String>(selects || settings.set(*tool, &name, value)?)
            };
            if is_used().map_err(|cause| invalid(format!("`{written}` is not valid: {cause}")))? {
                continue;
            } else if let Some(nearest) = tool.correction(&name) {
                return Err(invalid(format!("there is no option `{written}`. Did you mean `{nearest}`?")));
            }
            let file = place.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok());
            self.ignored.entry(file.map_or(&place[..], |(file, _)| file).into()).or_default().insert(written.clone());
        }
        Ok(())
    }

    /// The options in the project's files that bear on a test, and the choice of tests with the command line's on top.
    pub fn read_project(&mut self, project: &Project, flags: &[Entry]) -> Result<(Base, Selection), Error> {
        let (Project { root, config, .. }, mut selection) = (project, Selection::default());
        let halmos = files::halmos(root)?;
        let gas_limit = config.environment[&Env::GasLimit].saturating_to();
        let start = Settings { is_for_halmos: halmos.is_some(), gas_limit, ..Settings::default() };
        let mut entries = [files::forge(&config.profile), files::kontrol(root)?, halmos.unwrap_or_default()].concat();
        let mut base = Base { for_checks: start.clone(), for_tests: start };
        self.apply(&entries, &mut base.for_checks, Some(&mut selection))?;
        self.apply(flags, &mut base.for_checks.clone(), Some(&mut selection))?;
        entries.retain(Entry::bears_on_tests);
        self.apply(&entries, &mut base.for_tests, Some(&mut Selection::default()))?;
        Ok((base, selection))
    }

    pub fn warnings(self) -> Vec<String> {
        let line = |(place, names): (String, BTreeSet<String>)| {
            let advice = names.iter().filter_map(|name| names::advice(&name.replace('_', "-")));
            let advice: String = advice.collect::<BTreeSet<_>>().into_iter().map(|text| format!(". {text}")).collect();
            format!("{place}: ignoring {}{advice}", names.into_iter().collect::<Vec<_>>().join(", "))
        };
        self.ignored.into_iter().map(line).collect()
    }
}
