//! The names of each tool's options, to tell one that has no use here from one that is misspelt.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tool {
    /// `@custom:everypath`, and the flags that no other tool has.
    Everypath,
    /// `halmos.toml` and `@custom:halmos`.
    Halmos,
    /// A profile of `foundry.toml`, and `forge-config:`. Forge checks these names itself.
    Forge,
    /// Their `symbolic` table.
    Symbolic,
    /// `kontrol.toml`.
    Kontrol,
    /// `@custom:kontrol-`.
    KontrolTag,
}

const EVERYPATH: &str = "array-lengths closed-world default-array-lengths default-bytes-lengths invariant-depth lemma \
    open-world panic-error-codes";

const HALMOS: &str = "array-lengths cache-solver config contract coverage-output debug debug-config \
    default-array-lengths default-bytes-lengths depth disable-gc dump-smt-directory dump-smt-queries early-exit ffi \
    flamegraph forge-build-out function invariant-depth json-output log loop match-contract match-test \
    minimal-json-output no-status panic-error-codes print-blocked-states print-failed-states print-full-model \
    print-mem print-setup-states print-states print-steps print-success-states profile-instructions \
    return-size-of-unknown-calls root smt-exp-by-const solver solver-command solver-max-memory solver-parallel \
    solver-threads solver-timeout solver-timeout-assertion solver-timeout-branching statistics storage-layout symbolic-jump \
    symbolic-msg-sender symbolic-storage test-parallel trace-events trace-memory uninterpreted-unknown-calls verbose \
    version width";

const SYMBOLIC: &str = "array-lengths corpus-seed-limit default-array-lengths default-bytes-lengths \
    default-dynamic-length depth dump-smt dynamic-lengths enabled exploration-order frontier-ids frontier-limit \
    frontier-pcs frontier-selectors invariant-depth loop max-calldata-bytes max-depth max-dynamic-length max-paths \
    max-solver-queries seed-corpus solver solver-command solver-portfolio storage-layout symbolic-call-targets \
    timeout use-fuzz-corpus use-fuzz-frontiers width";

const KONTROL: &str = "always-check-subsumption assume-defined auto-abstract-gas bmc-depth booster-only-simplify \
    break-every-step break-on-basic-blocks break-on-calls break-on-cheatcodes break-on-jump break-on-jumpi \
    break-on-load-program break-on-storage bug-report chainid config-file config-profile config-type \
    counterexample-information cse debug debug-equations direct-subproof-rules enum-constraints extra-module \
    fail-fast failure-information fallback-on fast-check-subsumption force-sequential foundry-project-root \
    generate-counterexample haskell-log-dir haskell-log-entries hevm hide-status-bar include-summary \
    init-node-from-diff init-node-from-dump interim-simplification kore-rpc-command lemmas log-fail-rewrites \
    maintenance-rate match-test max-depth max-frontier-parallel max-iterations maude-port minimize-proofs mode mt \
    no-break-on-calls no-counterexample-information no-fail-fast no-failure-information no-gas no-log-rewrites \
    no-post-exec-simplify no-stack-checks no-use-booster optimize-performance port post-exec-simplify reinit \
    remove-old-proofs run-constructor schedule setup-version smt-retry-limit smt-tactic smt-timeout step-timeout \
    symbolic-caller symbolic-immutables use-booster use-gas use-hex-encoding verbose with-non-general-state workers \
    xml-test-report xml-test-report-name";

const KONTROL_TAGS: &str = "array-length-equals bytes-length-equals instantiate-interface precondition";

impl Tool {
    /// The nearest valid name, unless `name` is one.
    pub(super) fn correction(self, name: &str) -> Option<String> {
        let names = match self {
            Tool::Everypath => EVERYPATH,
            Tool::Halmos => HALMOS,
            Tool::Forge => return None,
            Tool::Symbolic => SYMBOLIC,
            Tool::Kontrol => KONTROL,
            Tool::KontrolTag => KONTROL_TAGS,
        };
        let nearest = names.split(' ').min_by_key(|known| strsim::damerau_levenshtein(known, name))?;
        (nearest != name).then(|| if self == Tool::Symbolic { nearest.replace('-', "_") } else { nearest.into() })
    }
}

/// What takes the place of an option that is ignored.
pub(super) fn advice(name: &str) -> Option<&'static str> {
    match name {
        "loop" | "bmc-depth" => Some("Loop bounds grow while there is time"),
        "solver-timeout" | "solver-timeout-assertion" | "timeout" | "smt-timeout" => {
            Some("--timeout sets the time for each test")
        }
        "ffi" => Some("Only --ffi on the command line allows ffi"),
        _ => None,
    }
}
