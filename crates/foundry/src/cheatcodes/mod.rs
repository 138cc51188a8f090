//! The cheatcodes that are modelled, by selector. A call to any other makes the verdict unknown.

mod arguments;
mod assertions;
mod state;
mod symbolic;

use crate::harness::values::returned_bytes;
use crate::harness::{Cx, Evm, Routine, Step};
use alloy_primitives::{hex, keccak256};
use arguments::Arguments;
use everypath_engine::Stop;
use everypath_evm::{Data, Outcome, calldata, exit_with};
use everypath_term::Term;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

type Handler = Box<dyn Fn(&Evm, &Arguments, &mut Cx<'_>) -> Step + Send + Sync>;

#[derive(Default)]
struct Table(FxHashMap<[u8; 4], Handler>);

fn selector(signature: &str) -> [u8; 4] {
    let [a, b, c, d, ..] = keccak256(signature).0;
    [a, b, c, d]
}

impl Table {
    fn add(
        &mut self,
        signature: &str,
        handler: impl Fn(&Evm, &Arguments, &mut Cx<'_>) -> Step + Send + Sync + 'static,
    ) {
        self.0.insert(selector(signature), Box::new(handler));
    }

    fn of(groups: &[fn(&mut Table)]) -> Table {
        let mut table = Table::default();
        groups.iter().for_each(|register| register(&mut table));
        table
    }
}

/// Kontrol's share the address of forge's.
static VM: LazyLock<Table> =
    LazyLock::new(|| Table::of(&[assertions::register, state::register, symbolic::register_in_vm]));
static SVM: LazyLock<Table> = LazyLock::new(|| Table::of(&[symbolic::register_in_svm]));

pub fn call(evm: &Evm, account: Routine, cx: &mut Cx<'_>) -> Step {
    let (table, prefix) = if account == Routine::Svm { (&SVM, "svm") } else { (&VM, "vm") };
    let input = calldata(cx, 0)?;
    let first = input.word_at(cx.terms, 0);
    let first = cx.terms.extract(first, 224, 32);
    let selector = cx.concrete(first, "the selector of a cheatcode")?.to::<u32>().to_be_bytes();
    let Some(handler) = table.0.get(&selector) else {
        let name = evm
            .host
            .project
            .function(&selector)
            .map_or_else(|| hex::encode_prefixed(selector), |known| known.signature());
        return Err(Stop::unsupported(format!("the cheatcode {prefix}.{name} is not supported")));
    };
    let arguments = Arguments(calldata(cx, 4)?);
    handler(evm, &arguments, cx)
}

fn reply(cx: &mut Cx<'_>, words: &[Term]) -> Step {
    Ok(exit_with(cx, Outcome::Return, Data::from_words(words.to_vec())))
}

fn reply_bytes(cx: &mut Cx<'_>, data: Data) -> Step {
    Ok(exit_with(cx, Outcome::Return, returned_bytes(data)))
}

/// Reverts as forge's cheatcodes do.
fn refuse(cx: &mut Cx<'_>, message: &str) -> Step {
    let mut output = Data::from_bytes(cx.terms, &selector("CheatcodeError(string)"));
    let message = returned_bytes(Data::from_bytes(cx.terms, message.as_bytes()));
    output.append(cx.terms, &message);
    Ok(exit_with(cx, Outcome::Revert, output))
}
