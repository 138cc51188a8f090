//! Java programs in which recursions build, change and check a list or an array. They return zero if a claim about
//! every node or cell holds. Many have a fault that only a deep call shows.

use crate::inductive::LONGEST;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// A recursion, and how `run` gets `first` or `cells` from it. `FAULT` may use `n`, `node` and `cells`.
const BUILDERS: [[&str; 2]; 5] = [
    [
        "static Node make(int n, int y) { if (n <= 0) return null;
           Node node = new Node(); node.value = y; node.next = make(n - 1, y); FAULT return node; }",
        "first = make(x, y);",
    ],
    [
        "static Node make(int n, int y, Node rest) { if (n <= 0) return rest;
           Node node = new Node(); node.value = y; node.next = rest; FAULT return make(n - 1, y, node); }",
        "first = make(x, y, null);",
    ],
    [
        "static void append(Node node, int y, int n) { FAULT
           if (node.next != null) { append(node.next, y, n + 1); return; }
           node.next = new Node(); node.next.value = y; }",
        "first = new Node(); first.value = y; for (int i = 0; i < x; i++) append(first, y, 1);",
    ],
    [
        "static Node copy(Node old, int n) { if (old == null) return null;
           Node node = new Node(); node.value = old.value; node.next = copy(old.next, n + 1); FAULT return node; }",
        "for (int i = 0; i < x; i++) { Node node = new Node(); node.value = y; node.next = first; first = node; }
         first = copy(first, 1);",
    ],
    [
        "static void fill(int n, int y) { if (n >= cells.length) return;
           Node node = stranger; cells[n] = y; fill(n + 1, y); FAULT }",
        "cells = new int[x]; fill(0, y); if (x > 0 && (cells[0] != y || cells[x - 1] != y)) return 1;",
    ],
];
const CHECKS: [&str; 2] = [
    "for (Node at = first; at != null; at = at.next) if (at.value != y) return 1;",
    "if (differs(first, y)) return 1;",
];
/// Some are harmless in some programs.
const FAULTS: [&str; 6] = [
    "node.value = -9;",
    "if (node.next != null) node.next.value = -9;",
    "node.next = stranger;",
    "node.next = null;",
    "stranger.value = -9; if (cells.length > 0) cells[0] = -9;",
    "Node spare = new Node(); spare.value = -9;",
];

pub fn class(name: u64, seed: u64) -> String {
    let rng = &mut SmallRng::seed_from_u64(seed);
    let ([recursion, builds], checks) = (BUILDERS.choose(rng).unwrap(), CHECKS.choose(rng).unwrap());
    let (when, fault) = (rng.random_range(262..LONGEST), FAULTS.choose(rng).unwrap());
    let fault = if rng.random_bool(0.5) { format!("if (n == {when}) {{ {fault} }}") } else { String::new() };
    format!(
        "class P{name} {{ static class Node {{ int value; Node next; }}
           static Node stranger; static int[] cells;
           {}
           static boolean differs(Node at, int y) {{ return at != null && (at.value != y || differs(at.next, y)); }}
           static int run(int x, int y) {{
             Node first = null; stranger = new Node(); stranger.value = -7; cells = new int[0];
             {builds} {checks} return 0; }} }}\n",
        recursion.replace("FAULT", &fault)
    )
}
