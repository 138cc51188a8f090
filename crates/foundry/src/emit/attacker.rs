//! The contract that stands in for unknown code, and for `ep`, in an emitted test.
//!
//! It does on each call what the replay did. A mock counts the calls, since that works in a static one too.

use super::literals::Literals;
use super::{fill, indented};
use crate::harness::{self, EP, Harness};
use alloy_primitives::{Address, U256};
use everypath_evm::{Event, Outcome};
use std::collections::{BTreeMap, BTreeSet};

const TEMPLATE: &str = include_str!("attacker.sol.in");

#[derive(Default)]
pub struct Attacker {
    /// What it does on each call.
    turns: Vec<Vec<String>>,
    /// By address, how it ends a call that has only the gas of a transfer.
    transfers: BTreeMap<Address, String>,
    /// The addresses that get its code before the first call of a sequence.
    pub early: BTreeSet<Address>,
    pub stands_for_ep: bool,
}

/// A call under way.
enum Frame {
    Turn(usize),
    Transfer(Address),
    /// With the turn that makes it, and its line there.
    Sent(usize, usize),
    Other(Address),
}

impl Attacker {
    /// `None` if the replay needs none.
    pub fn read(events: &[Event<Harness>], literals: &Literals<'_>) -> Result<Option<Attacker>, String> {
        let (mut attacker, mut open, mut given) = (Attacker::default(), Vec::new(), BTreeSet::new());
        let (mut with_code, mut opening, mut is_nested) = (BTreeSet::new(), None, false);
        for event in events {
            let turn =
                open.iter().rev().find_map(|frame| if let &Frame::Turn(turn) = frame { Some(turn) } else { None });
            let mut lines = Vec::new();
            match event {
                &Event::Call { target: EP, .. } => {
                    attacker.stands_for_ep = true;
                    open.push(attacker.next_turn());
                }
                &Event::Call { caller, target, value, ref input, .. } => {
                    match turn.filter(|_| std::mem::take(&mut is_nested)) {
                        Some(turn) => {
                            let [caller, target] = [caller, target].map(|address| literals.address(address));
                            lines.push(format!(
                                "send({}, {}, {}, {}, false);",
                                caller?,
                                target?,
                                literals.number(value)?,
                                literals.bytes(input)?
                            ));
                            open.push(Frame::Sent(turn, attacker.turns[turn].len()));
                        }
                        None => open.push(Frame::Other(target)),
                    }
                }
                Event::End { outcome, output, .. } => attacker.end(open.pop(), *outcome, output, literals)?,
                Event::Host(harness::Event::Visit { has_gas }) => {
                    if let Some(Frame::Other(address)) = open.pop() {
                        open.push(if *has_gas { attacker.next_turn() } else { Frame::Transfer(address) });
                    }
                }
                Event::Host(harness::Event::Nested) => is_nested = true,
                Event::Host(harness::Event::Opened) => opening = turn,
                Event::Host(harness::Event::HasCode(address)) => _ = with_code.insert(*address),
                &Event::Host(harness::Event::UnknownContract(address)) => {
                    given.insert(address);
                    lines.push(format!("vm.etch({address}, ownCode());"));
                }
                &Event::Host(harness::Event::Dealt(address, balance)) => {
                    lines.push(format!("vm.deal({}, {});", literals.address(address)?, literals.number(balance)?));
                }
                &Event::Host(harness::Event::Waited(block)) => lines.extend(literals.block(block)?),
                Event::Host(harness::Event::Sum { account, slots, bits }) => {
                    lines = sum(*account, slots, *bits, literals)?
                }
                _ => {}
            }
            turn.into_iter().for_each(|turn| attacker.turns[turn].append(&mut lines));
        }
        let chosen = &with_code - &given;
        match opening {
            Some(turn) => {
                let etch = |&address| Ok::<_, String>(format!("vm.etch({}, ownCode());", literals.address(address)?));
                attacker.turns[turn].splice(0..0, chosen.iter().map(etch).collect::<Result<Vec<_>, _>>()?);
            }
            None => attacker.early = chosen,
        }
        Ok((attacker.stands_for_ep || !with_code.is_empty()).then_some(attacker))
    }

    fn next_turn(&mut self) -> Frame {
        self.turns.push(Vec::new());
        Frame::Turn(self.turns.len() - 1)
    }

    fn end(
        &mut self,
        frame: Option<Frame>,
        outcome: Outcome,
        output: &[u8],
        literals: &Literals<'_>,
    ) -> Result<(), String> {
        let answer =
            || Ok::<_, String>(format!("answer({}, {});", outcome == Outcome::Return, literals.bytes(output)?));
        match frame {
            Some(Frame::Turn(turn)) if !self.turns[turn].last().is_some_and(|line| line.starts_with("answer(")) => {
                self.turns[turn].push(answer()?);
            }
            Some(Frame::Transfer(address)) if *self.transfers.entry(address).or_insert(answer()?) != answer()? => {
                return Err("unknown code answers two transfers differently, and has no gas to count them".into());
            }
            Some(Frame::Sent(turn, line)) if outcome != Outcome::Return => {
                let sent = &mut self.turns[turn][line];
                *sent = format!("{}true);", sent.trim_end_matches("false);"));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn sends(&self) -> bool {
        self.turns.iter().flatten().any(|line| line.starts_with("send("))
    }

    pub fn has_turns(&self) -> bool {
        !self.turns.is_empty()
    }

    /// For the test's constructor.
    pub fn preparation(&self, name: &str) -> Vec<String> {
        let mut lines = vec![format!("vm.etch(ATTACKER, type(Attacker_{name}).runtimeCode);")];
        lines.extend(self.stands_for_ep.then(|| format!("vm.etch({EP}, type(Attacker_{name}).runtimeCode);")));
        lines.push(format!("bytes[] memory turns = new bytes[]({});", self.turns.len() + 1));
        lines.push("for (uint256 i = 0; i < turns.length; i++) turns[i] = abi.encode(i);".into());
        lines.push(r#"vm.mockCalls(ATTACKER, "turn", turns);"#.into());
        lines
    }

    pub fn source(&self, name: &str, literals: &Literals<'_>) -> Result<String, String> {
        let turn = |(number, lines): (usize, &Vec<String>)| {
            format!("        if (turn == {number}) {{\n{}        }}\n", indented(3, lines.iter().cloned()))
        };
        let transfer = |(&address, answer)| {
            Ok::<_, String>(format!("if (address(this) == {}) {answer}", literals.address(address)?))
        };
        let transfers = indented(3, self.transfers.iter().map(transfer).collect::<Result<Vec<_>, _>>()?);
        let turns: String = self.turns.iter().enumerate().map(turn).collect();
        if turns.contains("secret(") || transfers.contains("secret(") {
            return Err("a call of unknown code, or of a rule, holds a secret".into());
        }
        Ok(fill(TEMPLATE, &BTreeMap::from([("NAME", name.into()), ("TRANSFERS", transfers), ("TURNS", turns)])))
    }
}

/// Over the entries that the run has written.
fn sum(
    account: Address,
    slots: &[U256],
    (low, width): (u16, u16),
    literals: &Literals<'_>,
) -> Result<Vec<String>, String> {
    let account = literals.address(account)?;
    let entry = |&slot: &U256| {
        let word = format!("uint256(vm.load({account}, bytes32(uint256({}))))", literals.number(slot)?);
        Ok::<_, String>(if width == 256 {
            format!("sum += {word};")
        } else {
            format!("sum += uint{width}({word} >> {low});")
        })
    };
    let entries: Vec<String> = BTreeSet::from_iter(slots).into_iter().map(entry).collect::<Result<_, _>>()?;
    Ok([vec!["uint256 sum;".into()], entries, vec!["answer(true, abi.encode(sum));".into()]].concat())
}
