//! Whom an invariant test may call, and from where. A search works that out once for each set of contracts.

use super::targets::{Answers, Target, identify};
use super::world;
use crate::harness::transactions::{is_view, test_contract};
use crate::harness::{Cell, Cx, Evm, cell};
use crate::properties::Fixture;
use alloy_json_abi::Function;
use alloy_primitives::{Address, Selector};
use everypath_exec::Stop;
use everypath_term::Term;
use std::rc::Rc;

#[derive(Clone)]
pub struct Callable {
    pub account: Address,
    pub contract: String,
    /// One without a name stands for no calldata.
    pub function: Function,
    /// With its contract and its parameters.
    pub name: String,
    /// If it stands for a fallback, the selectors that other callables cover. It has any but those.
    pub unlike: Option<Vec<Selector>>,
}

pub struct Options {
    pub targets: Vec<Callable>,
    pub listed_senders: Vec<Term>,
    pub excluded_senders: Vec<Term>,
}

fn callable(Target { account, contract, function }: Target<'_>) -> Callable {
    Callable {
        account,
        contract: contract.into(),
        function: function.clone(),
        name: format!("{contract}.{}", function.signature()),
        unlike: None,
    }
}

/// All that unknown code may call: any function that can change something, of any contract but the test's own.
fn entry_points(evm: &Evm, fixture: &Fixture, cx: &mut Cx<'_>) -> Result<Vec<Callable>, Stop> {
    let (test, spares_handlers, mut known) = (test_contract(evm, cx)?, world::spares_handlers(cx)?, Vec::new());
    for account in world::contracts(cx)? {
        if account != test && spares_handlers && world::is_handler(account, cx) {
            cx.note(world::HANDLERS_ARE_SPARED);
        } else if account != test {
            known.push((account, identify(evm, account, cx)?));
        }
    }
    let other = Function::parse("fallback(bytes32,bytes32,bytes32,bytes32) payable").expect("it is well formed");
    let (nothing, mut all) = (Function { name: String::new(), inputs: Vec::new(), ..other.clone() }, Vec::new());
    for &(account, identity) in &known {
        let (name, abi) =
            identity.map_or((account.to_string(), None), |(it, artifact)| (it.name.clone(), Some(&artifact.abi)));
        let mut functions: Vec<&Function> = abi.into_iter().flat_map(|abi| abi.functions()).collect();
        functions.extend(abi.is_none_or(|abi| abi.receive.is_some() || abi.fallback.is_some()).then_some(&nothing));
        let own: Vec<Selector> = functions.iter().map(|function| function.selector()).collect();
        let has_fallback = abi.is_none_or(|abi| abi.fallback.is_some());
        functions.retain(|function| !is_view(function));
        // A fallback may pass a call on to the code of any other contract.
        let others = known.iter().filter_map(|(_, identity)| *identity).flat_map(|(_, it)| it.abi.functions());
        for function in others.filter(|it| has_fallback && !is_view(it) && !own.contains(&it.selector())) {
            let is_like = |it: &&Function| {
                it.selector() == function.selector() && it.state_mutability == function.state_mutability
            };
            functions.extend((!functions.iter().any(is_like)).then_some(function));
        }
        let unlike = Some(functions.iter().map(|function| function.selector()).chain(own).collect());
        let callable = |function| callable(Target { account, contract: &name, function });
        all.extend(functions.into_iter().map(callable));
        all.extend(has_fallback.then(|| Callable { unlike, ..callable(&other) }));
    }
    if evm.host.settings(cx)?.overrides_calls {
        let targets = Options::of(evm, fixture, cx)?.targets.clone();
        let is_known = |target: &Callable| all.iter().any(|it| it.account == target.account && it.name == target.name);
        all.extend(Vec::from_iter(targets.into_iter().filter(|target| !is_known(target))));
    }
    Ok(all)
}

/// A search computes it once for each set of contracts.
fn memoised<T: 'static>(cx: &mut Cx<'_>, compute: impl FnOnce(&mut Cx<'_>) -> Result<T, Stop>) -> Result<Rc<T>, Stop> {
    if !cx.is_searching() || !cx.get(everypath_evm::Cell::Mount).is_zero() {
        return compute(cx).map(Rc::new);
    }
    let mut key = vec![cx.get(cell(Cell::DigestOfAnswers)), cx.get(cell(Cell::AccountsOfSetUp))];
    for account in Evm::accounts(cx)? {
        key.extend([Evm::address(cx, account), cx.get(everypath_evm::Cell::Code(account))]);
    }
    cx.memoised(key, compute)
}

impl Options {
    fn work_out(evm: &Evm, fixture: &Fixture, cx: &mut Cx<'_>) -> Result<Options, Stop> {
        let answers = Answers::read(fixture, cx)?;
        Ok(Options {
            targets: answers.targets(evm, cx)?.into_iter().map(callable).collect(),
            listed_senders: answers.addresses("targetSenders", cx)?,
            excluded_senders: answers.addresses("excludeSenders", cx)?,
        })
    }

    pub fn of(evm: &Evm, fixture: &Fixture, cx: &mut Cx<'_>) -> Result<Rc<Options>, Stop> {
        memoised(cx, |cx| Options::work_out(evm, fixture, cx))
    }

    pub fn entry_points(evm: &Evm, fixture: &Fixture, cx: &mut Cx<'_>) -> Result<Rc<Vec<Callable>>, Stop> {
        memoised(cx, |cx| entry_points(evm, fixture, cx))
    }
}
