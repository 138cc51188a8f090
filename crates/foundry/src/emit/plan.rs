//! Decides how forge is to repeat each transaction of a counterexample, and spells that in Solidity.
//!
//! Forge calls `setUp` itself, and sends what `beforeTestSetup` lists as transactions of their own. It gives no reason
//! when one of those reverts, so the last is made by the test instead, one call deeper, unless that may be noticed.

use super::literals::Literals;
use super::transactions::{Replayed, Transaction};
use crate::cheatcodes::selector;
use crate::explain::is_from_cheatcode;
use crate::properties::{Fixture, Mode, Property};
use alloy_dyn_abi::{DynSolType, DynSolValue};
use alloy_primitives::{Address, U256};
use everypath_evm::Outcome;

type Lines = Vec<String>;

#[derive(Default)]
pub struct Plan {
    pub has_set_up: bool,
    /// The calldata of the transactions before the test, as expressions.
    pub prelude: Lines,
    /// The bodies of those that are not the original's own.
    pub steps: Vec<Lines>,
    /// If this holds, the test fails without the prelude.
    pub shortcut: Option<String>,
    pub test: Lines,
    /// Keys of forge's configuration that must be off.
    pub disabled: Vec<&'static str>,
}

pub struct Planner<'a> {
    pub replayed: &'a Replayed<'a>,
    pub fixture: &'a Fixture,
    pub property: &'a Property,
    pub test_contract: Address,
    pub isolates: bool,
    /// Whether a failed assertion is a failure at once.
    pub is_check: bool,
    pub literals: &'a Literals<'a>,
}

fn calls(transaction: &Transaction<'_>, signature: &str) -> bool {
    transaction.block.is_none() && transaction.input.starts_with(&selector(signature))
}

/// How many calls `beforeTestSetup` asked for.
fn prelude_length(question: &Transaction<'_>) -> usize {
    let kind = DynSolType::Array(Box::new(DynSolType::Bytes));
    match question.ending.filter(|(outcome, _)| *outcome == Outcome::Return).map(|(_, output)| kind.abi_decode(output))
    {
        Some(Ok(DynSolValue::Array(calls))) => calls.len(),
        _ => 0,
    }
}

impl Planner<'_> {
    /// The `opening` comes right after the set-up.
    pub fn plan(&self, opening: Lines) -> Result<Plan, String> {
        let mut plan = Plan::default();
        if !opening.is_empty() {
            plan.add_step(opening);
        }
        let all = &self.replayed.transactions;
        let is_call =
            |it: &&Transaction<'_>| it.block.is_some() || (it.target == self.test_contract && !it.input.is_empty());
        let mut sent: Vec<&Transaction<'_>> = all.iter().filter(is_call).collect();
        let asks_flag = sent.last().is_some_and(|last| calls(last, "failed()"));
        sent.retain(|transaction| !calls(transaction, "failed()"));
        let set_up = self.fixture.set_up.as_ref().map(|function| function.signature()).unwrap_or_default();
        // Forge keeps nothing of the other calls, which only ask something.
        let (mut kept, mut listed) = (Vec::new(), 0);
        for (position, transaction) in sent.iter().copied().enumerate() {
            if position == 0 && calls(transaction, "setUp()") {
                plan.has_set_up = true;
                if !transaction.slots.is_empty() {
                    return Err("setUp reads storage that forge fills at random".into());
                }
            } else if listed > 0
                || transaction.block.is_some()
                || calls(transaction, &set_up)
                || position + 1 == sent.len()
            {
                kept.push(transaction);
                listed -= listed.min(1);
            } else if calls(transaction, "beforeTestSetup(bytes4)") {
                listed = prelude_length(transaction);
            }
        }
        // Such as a table test whose fixtures do not fit together.
        let only_asks = |last: &&Transaction<'_>| {
            let is_judged = last.input.starts_with(&*self.property.function.selector())
                || [&set_up, "afterInvariant()"].iter().any(|signature| calls(last, signature));
            last.block.is_none() && !is_judged && matches!(last.ending, Some((Outcome::Return, _)))
        };
        let has_returned = all.last().is_some_and(|last| matches!(last.ending, Some((Outcome::Return, _))));
        if self.replayed.has_begun && kept.last().map_or(has_returned, only_asks) {
            return Err("the test fails before it is called, on any input".into());
        }
        if let Some((last, earlier)) = kept.split_last() {
            for transaction in earlier {
                self.add_earlier(transaction, &mut plan)?;
            }
            if !self.replayed.initial_slots.is_empty() {
                let stores = self.replayed.initial_slots.iter().map(|slot| self.literals.store(slot));
                plan.add_step(stores.collect::<Result<_, _>>()?);
            }
            self.add_last(last, &mut plan)?;
        }
        if asks_flag && self.property.mode != Mode::MustFail {
            let flag = r#"abi.decode(run(abi.encodeWithSignature("failed()")), (bool))"#;
            plan.test.push(format!(r#"require(!{flag}, "assertion failed");"#));
        }
        if self.isolates && kept.iter().any(|transaction| transaction.block.is_some()) {
            // It would apply to the calls of the test, and not to those of the target.
            plan.disabled.push("isolate");
        }
        // A check fails at an assertion even if its revert is caught, and so does a test that only sets the flag.
        plan.disabled.extend((self.replayed.may_catch_assertion && self.is_check).then_some("assertions_revert"));
        Ok(plan)
    }

    /// Forge fills a slot at random if it is zero and cold, so each is written in the transaction that reads it.
    fn stores(&self, transaction: &Transaction<'_>) -> Result<Lines, String> {
        let is_read = |account: &Address| transaction.slots.keys().any(|(read, _)| read == account);
        let overwritten =
            self.replayed.arbitrary.iter().filter(|&(account, &overwrites)| overwrites && is_read(account));
        let stop = |(&account, _)| Ok(format!("vm.setArbitraryStorage({});", self.literals.address(account)?));
        overwritten.map(stop).chain(transaction.slots.iter().map(|slot| self.literals.store(slot))).collect()
    }

    /// Why the transaction may go another way when it is made one call deeper.
    fn obstacle(&self, Transaction { senses, calls_out, block, .. }: &Transaction<'_>) -> Result<(), String> {
        let what = match senses {
            _ if senses.gas => "the gas that is left",
            _ if senses.depth && block.is_none() => "the depth of its calls",
            _ if self.isolates && *calls_out && senses.transient_storage => "which calls are isolated",
            _ => return Ok(()),
        };
        Err(format!("the run may depend on {what}, which forge cannot be made to repeat here"))
    }

    /// A call of a sequence.
    fn send(&self, transaction: &Transaction<'_>, block: [U256; 2], may_revert: bool) -> Result<Lines, String> {
        let (Transaction { value, senses, pranks, .. }, literals) = (transaction, self.literals);
        self.obstacle(transaction)?;
        let (caller, mut lines) = (literals.address(transaction.caller)?, self.stores(transaction)?);
        lines.extend(literals.block(block)?);
        if !value.is_zero() {
            lines.push(format!("vm.deal({caller}, {});", literals.number(transaction.funds)?));
        }
        // Only a prank sets the origin, and forge refuses one of one kind inside one of the other.
        let starts = pranks.contains(&false);
        if senses.origin && (pranks.len() > 1 || senses.depth) {
            return Err("a call reads tx.origin, and its own pranks leave no way to set that".into());
        } else if senses.origin {
            lines.push(format!("vm.{}({caller}, {caller});", if starts { "startPrank" } else { "prank" }));
        }
        let (target, value) = (literals.address(transaction.target)?, literals.number(*value)?);
        lines.push(format!("send({caller}, {target}, {value}, {}, {may_revert});", literals.bytes(transaction.input)?));
        lines.extend((senses.origin && starts).then(|| "vm.stopPrank();".into()));
        Ok(lines)
    }

    fn add_earlier(&self, transaction: &Transaction<'_>, plan: &mut Plan) -> Result<(), String> {
        let step = match transaction.block {
            Some(block) => self.send(transaction, block, !matches!(transaction.ending, Some((Outcome::Return, _))))?,
            None if transaction.slots.is_empty() => {
                plan.prelude.push(self.literals.bytes(transaction.input)?);
                return Ok(());
            }
            None => {
                self.obstacle(transaction)?;
                [self.stores(transaction)?, vec![format!("run({});", self.literals.bytes(transaction.input)?)]].concat()
            }
        };
        plan.add_step(step);
        Ok(())
    }

    fn add_last(&self, last: &Transaction<'_>, plan: &mut Plan) -> Result<(), String> {
        if let Some(block) = last.block {
            plan.test = self.send(last, block, false)?;
            return Ok(());
        }
        if let Some(block) = self.replayed.last_block {
            plan.add_step(self.literals.block(block)?.into());
        }
        let (input, function) = (self.literals.bytes(last.input)?, &self.property.function);
        let is_property = last.input.starts_with(&*function.selector());
        let returns_false = self.property.mode == Mode::Invariant
            && function.outputs.first().is_some_and(|output| output.ty == "bool")
            && matches!(last.ending, Some((Outcome::Return, output)) if output.starts_with(&[0; 32]));
        let judged = match self.property.mode {
            Mode::MustFail if is_property => {
                Some(format!(r#"require(revertsWith({input}, ""), "it does not revert");"#))
            }
            _ if is_property && returns_false => {
                Some(format!(r#"require(abi.decode(run({input}), (bool)), "the invariant returns false");"#))
            }
            _ => None,
        };
        let is_isolated = self.isolates && last.calls_out && self.property.mode != Mode::Invariant;
        if judged.is_some() || !last.slots.is_empty() || (self.obstacle(last).is_ok() && !is_isolated) {
            self.obstacle(last)?;
            plan.test = self.stores(last)?;
            plan.test.push(judged.unwrap_or_else(|| format!("run({input});")));
            return Ok(());
        }
        let start = match last.ending {
            _ if last.senses.gas || !plan.prelude.is_empty() => None,
            Some((Outcome::Return, _)) => None,
            // Forge words the errors of cheatcodes in its own way.
            Some((_, output)) if !is_from_cheatcode(output) => self.literals.bytes(output).ok(),
            _ => Some("\"\"".into()),
        };
        let prank = last.open_prank.and_then(|call| self.literals.bytes(call).ok());
        let input_again = prank.map_or_else(|| input.clone(), |call| format!("withPrank({call}, {input})"));
        plan.shortcut = start.map(|start| format!("revertsWith({input_again}, {start})"));
        if plan.shortcut.is_some() {
            // A step leaves a mark, so that a call which passed is not made twice.
            plan.add_step(vec![r#"vm.etch(CONSTRUCTOR, "");"#.into()]);
            plan.test.push(format!("if (!hasPrelude()) run({input_again});"));
        } else {
            plan.test
                .push("// Forge makes the call itself, as beforeTestSetup asks. If it fails, -vvv shows why.".into());
        }
        plan.prelude.push(input);
        Ok(())
    }
}

impl Plan {
    fn add_step(&mut self, lines: Lines) {
        self.steps.push(lines);
        self.prelude.push(format!("abi.encodeWithSelector(this.counterexampleStep.selector, {})", self.steps.len()));
    }
}
