//! Foundry projects on the command line.

use crate::arguments::foundry::FoundryOptions;
use crate::arguments::{Equiv, Verify};
use crate::error::Error;
use crate::programs;
use everypath_driver::Session;
use everypath_foundry::{Equivalence, ForkOptions, FoundrySuite, FuzzerOptions, Request};
use everypath_report::terminal::DOUBT;
use everypath_report::{Suite, Suites};
use std::path::{Path, PathBuf};

fn given<const N: usize>(flags: [(&'static str, &Option<String>); N]) -> Vec<(&'static str, String)> {
    flags.into_iter().filter_map(|(name, value)| Some((name, value.clone()?))).collect()
}

pub fn request(options: &FoundryOptions, emit_tests: &Option<PathBuf>) -> Request {
    let prefix = options
        .function
        .as_ref()
        .map(|prefix| format!("^(?:{prefix}).*{}", options.match_test.as_deref().unwrap_or_default()));
    Request {
        should_build: !options.no_build,
        is_on_worker: options.is_on_worker,
        ffi: options.ffi,
        forge_flags: given([
            ("match-test", &prefix.or_else(|| options.match_test.clone())),
            ("no-match-test", &options.no_match_test),
            ("match-contract", &options.match_contract),
            ("no-match-contract", &options.no_match_contract),
            ("match-path", &options.match_path),
            ("no-match-path", &options.no_match_path),
        ]),
        halmos_flags: given([
            ("contract", &options.contract),
            ("function", &options.function),
            ("panic-error-codes", &options.panic_error_codes),
            ("array-lengths", &options.array_lengths),
            ("default-array-lengths", &options.default_array_lengths),
            ("default-bytes-lengths", &options.default_bytes_lengths),
            ("invariant-depth", &options.invariant_depth),
            ("loop", &options.loop_bound),
            ("solver-timeout-assertion", &options.solver_timeout_assertion),
            ("solver-timeout-branching", &options.solver_timeout_branching),
            ("storage-layout", &options.storage_layout),
            ("depth", &options.depth),
            ("width", &options.width),
            ("early-exit", &options.early_exit.then(String::new)),
            ("verbose", &(options.verbose > 0).then(String::new)),
        ]),
        has_open_world: (options.open_world || options.closed_world).then_some(options.open_world),
        forks: ForkOptions {
            url: options.fork_url.clone(),
            block_number: options.fork_block_number,
            allows_rpc: options.allow_rpc,
        },
        fuzzers: FuzzerOptions {
            config: options.fuzzer_config.clone(),
            test_mode: options.test_mode.clone(),
            contract: options.contract.clone(),
            is_on_fork: options.fork_url.is_some(),
        },
        emit_tests: emit_tests.clone(),
        lcov: options.lcov.clone(),
        premises: Default::default(),
    }
}

pub fn takes(path: &Path) -> bool {
    path.join("foundry.toml").is_file()
}

pub fn open(paths: &[PathBuf], arguments: &Verify, session: &Session) -> Result<Suites, Error> {
    if paths.len() > 1 && arguments.foundry.lcov.is_some() {
        return Err("--lcov takes one project at a time".into());
    }
    let mut suites = Suites::new();
    for path in paths {
        let suite = FoundrySuite::open(
            &path.canonicalize()?,
            request(&arguments.foundry, &arguments.emit_tests),
            session.backend.clone(),
            session.options.clone(),
        )?;
        for warning in suite.warnings() {
            anstream::eprintln!("{DOUBT}warning{DOUBT:#}: {warning}");
        }
        if suite.names().is_empty() {
            let advice = "Begin a function's name with test, check_, prove_, invariant, echidna_ or property_, and see that no filter leaves it out";
            return Err(format!("no property was found in {}. {advice}", path.display()).into());
        }
        suites.push(Box::new(suite));
    }
    Ok(suites)
}

pub fn takes_for_equiv(path: &Path) -> bool {
    Equivalence::takes(path)
}

pub fn equiv(arguments: &Equiv, session: &Session) -> Result<Box<dyn Suite>, Error> {
    let paths = [&*arguments.first, &*arguments.second];
    Ok(Box::new(Equivalence::open(paths, session.backend.clone(), session.options.clone())?))
}

pub fn doctor() {
    programs::examine("forge", "Foundry projects need it, unless you pass --no-build. Install it with foundryup");
}
