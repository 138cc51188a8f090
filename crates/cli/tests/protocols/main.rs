//! Random protocols get no verdict that contradicts running every sequence of calls with every attacker.
//!
//! A round has 50 protocols. `EVERYPATH_ROUNDS` multiplies their number, and `EVERYPATH_PART` picks later seeds.
//! `EVERYPATH_SECONDS` is the time for one claim. Most of a run goes on those that no limit decides.

mod cases;
mod compile;
mod model;
mod programs;
#[path = "../support/mod.rs"]
mod support;

use model::Model;
use programs::{Claim, Protocol};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use std::collections::BTreeMap;
use std::ops::Range;

const IN_OPEN_WORLD: u64 = 40;
const IN_CLOSED_WORLD: u64 = 10;
/// One protocol in this many has a claim that only re-entry breaks, which chance seldom gives.
const ATTACKED: u64 = 4;
const CANDIDATES: usize = 60;
/// By round.
const SWITCHES: [&[&str]; 4] = [&[], &["--summarise-all"], &["--no-merge"], &["--no-summaries"]];

struct Case {
    protocol: Protocol,
    /// Each with whether it is true.
    claims: Vec<(Claim, bool)>,
}

impl Case {
    fn new(seed: u64, is_open: bool) -> Case {
        let mut rng = SmallRng::seed_from_u64(seed);
        let needs_attack = seed.is_multiple_of(ATTACKED);
        std::iter::repeat_with(|| Case::attempt(&mut rng, is_open, needs_attack)).flatten().next().unwrap()
    }

    fn attempt(rng: &mut SmallRng, is_open: bool, needs_attack: bool) -> Option<Case> {
        let protocol = Protocol::new(rng);
        let models = [Model::new(&protocol, false)?, Model::new(&protocol, true)?];
        let reached = models.each_ref().map(Model::reached);
        if reached[0].len() == 1 {
            return None;
        }
        // By whether they hold in the closed world and in the open one.
        let mut kinds = BTreeMap::<[bool; 2], Vec<Claim>>::new();
        for claim in (0..CANDIDATES).map(|_| Claim::new(rng)).filter(|claim| !models[0].is_trivial(claim)) {
            kinds.entry([0, 1].map(|world| models[world].holds(&claim, &reached[world]))).or_default().push(claim);
        }
        if needs_attack && !kinds.contains_key(&[true, false]) {
            return None;
        }
        // A second true one may be what the first lacks.
        let mut chosen = |(truths, claims): ([bool; 2], Vec<Claim>)| {
            let count = if truths[1] { rng.random_range(1..=2) } else { 1 };
            claims.into_iter().take(count).map(move |claim| (claim, truths[usize::from(is_open)]))
        };
        Some(Case { protocol, claims: kinds.into_iter().flat_map(&mut chosen).collect() })
    }

    /// Its sources, which only describe it, and its artifacts.
    fn files(&self, seed: u64) -> [(String, String); 4] {
        let (source, test) = (format!("src/Protocol{seed}.sol"), format!("test/Test{seed}.t.sol"));
        let (artifact, creation) = compile::protocol(&source, &format!("Protocol{seed}"), &self.protocol);
        let claims: Vec<Claim> = self.claims.iter().map(|(claim, _)| claim.clone()).collect();
        let of_test = compile::test(&test, &format!("Test{seed}"), &creation, &claims);
        [
            (format!("out/Protocol{seed}.json"), artifact.to_string()),
            (format!("out/Test{seed}.json"), of_test.to_string()),
            (source, format!("// {:?}\n", self.protocol)),
            (test, self.claims.iter().map(|claim| format!("// {claim:?}\n")).collect()),
        ]
    }
}

/// Counts the claims by their truth and their verdict.
fn verify(seeds: Range<u64>, is_open: bool, switches: &[&str], counts: &mut BTreeMap<(bool, String), usize>) {
    let cases: Vec<(u64, Case)> = seeds.map(|seed| (seed, Case::new(seed, is_open))).collect();
    let files: Vec<(String, String)> = cases.iter().flat_map(|(seed, case)| case.files(*seed)).collect();
    let files = files.iter().map(|(name, text)| (&**name, &**text)).chain([("foundry.toml", "[profile.default]")]);
    let folder = support::folder_with(&Vec::from_iter(files));
    let world = if is_open { "--open-world" } else { "--closed-world" };
    let timeout = std::env::var("EVERYPATH_SECONDS").unwrap_or("1".into());
    let arguments = [&["verify", "--json", "--no-build", "--timeout", &timeout, world], switches].concat();
    let (verdicts, mut faults) = (support::run(folder.path(), &arguments).verdicts(), Vec::new());
    for (seed, Case { protocol, claims }) in &cases {
        for (position, (claim, is_true)) in claims.iter().enumerate() {
            let name = format!("Test{seed}.{}", compile::name_of_claim(position, claim));
            let verdict = &verdicts[&name];
            if verdict == "vacuous" || verdict == if *is_true { "refuted" } else { "proved" } {
                faults.push(format!("{name} is {is_true}, but {verdict}:\n  {claim:?}\n  {protocol:?}"));
            }
            *counts.entry((*is_true, verdict.clone())).or_default() += 1;
        }
    }
    if !faults.is_empty() {
        panic!("{}\nThe project is in {}, for {arguments:?}", faults.join("\n"), folder.keep().display());
    }
}

#[test]
fn no_verdict_on_a_protocol_is_wrong() {
    let setting = |name, default| std::env::var(name).map_or(default, |text| text.parse::<u64>().unwrap());
    let (rounds, part) = (setting("EVERYPATH_ROUNDS", 1), setting("EVERYPATH_PART", 0));
    let mut counts = BTreeMap::new();
    for round in part * rounds..(part + 1) * rounds {
        let (first, switches) = (round * (IN_OPEN_WORLD + IN_CLOSED_WORLD), SWITCHES[round as usize % SWITCHES.len()]);
        let middle = first + IN_OPEN_WORLD;
        verify(first..middle, true, switches, &mut counts);
        verify(middle..middle + IN_CLOSED_WORLD, false, switches, &mut counts);
        println!("after round {round}, by truth and verdict: {counts:?}");
    }
    for (is_true, verdict) in [(true, "proved"), (false, "refuted")] {
        let all: usize = counts.iter().filter(|((truth, _), _)| *truth == is_true).map(|(_, count)| count).sum();
        let decided = counts.get(&(is_true, verdict.into())).copied().unwrap_or(0);
        assert!(decided * 3 > all, "only {decided} of {all} are {verdict}");
    }
}
