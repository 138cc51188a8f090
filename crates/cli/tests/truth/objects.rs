//! Java programs that return zero if a claim about every object of a linked structure holds. Many have a fault that
//! only a late iteration shows, often through a second reference to an object.

use crate::inductive::LONGEST;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// How `node` joins the others, and the head of a loop over them all.
const STRUCTURES: [[&str; 2]; 3] = [
    ["node.next = first; first = node;", "for (Node at = first; at != null; at = at.next)"],
    ["last.next = node; last = node;", "for (Node at = anchor.next; at != null; at = at.next)"],
    ["node.next = anchor.next; anchor.next = node;", "for (Node at = anchor.next; at != null; at = at.next)"],
];
/// What a node holds, and when that is wrong.
const VALUES: [[&str; 2]; 3] = [["5", "at.value != 5"], ["y", "at.value != y"], ["i + 1", "at.value < 1"]];
/// Some are harmless in some programs.
const FAULTS: [&str; 8] = [
    "node.value = -9;",
    "previous.value = -9;",
    "kept = node;",
    "kept = previous;",
    "node = new Node();",
    "node = stranger;",
    "stranger.value = -9;",
    "Node spare = new Node(); spare.value = -9; spare.next = previous;",
];

pub fn class(name: u64, seed: u64) -> String {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let ([link, each], [value, is_wrong]) = (STRUCTURES.choose(rng).unwrap(), VALUES.choose(rng).unwrap());
    let (anywhere, fault) = (rng.random_range(262..LONGEST), FAULTS.choose(rng).unwrap());
    let when = [anywhere, anywhere, LONGEST - 2, LONGEST - 1].choose(rng).copied().unwrap();
    let fault = if rng.random_bool(0.6) { format!("if (i == {when}) {{ {fault} }}") } else { String::new() };
    let remembers = if fault.contains("previous") { "previous = node;" } else { "" };
    format!(
        "class P{name} {{ static class Node {{ int value; Node next; }}
           static int run(int x, int y) {{
             Node first = null, anchor = new Node(), last = anchor, stranger = new Node(), previous = anchor, kept = null;
             stranger.value = -7;
             for (int i = 0; i < x; i++) {{
               Node node = new Node();
               if (node.value != 0 || node.next != null) return 1;
               node.value = {value}; {fault} {link} {remembers}
             }}
             if (kept != null) kept.value = -9;
             {each} if ({is_wrong}) return 1;
             return 0; }} }}\n"
    )
}
