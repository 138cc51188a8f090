//! Layers of a call graph.

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

/// Functions that call each other, or a single one.
pub type Cycle = Vec<usize>;

/// What `roots` reach, by the longest chain of calls that leads there. So each callee lies below all of its callers,
/// apart from those in its own cycle.
pub fn layers(callees: &[Vec<usize>], roots: &[usize]) -> Vec<Vec<Cycle>> {
    let mut graph = DiGraphMap::<usize, ()>::new();
    roots.iter().for_each(|&root| _ = graph.add_node(root));
    let mut pending = roots.to_vec();
    while let Some(caller) = pending.pop() {
        for &callee in &callees[caller] {
            pending.extend((!graph.contains_node(callee)).then_some(callee));
            graph.add_edge(caller, callee, ());
        }
    }
    let (mut depths, mut layers) = (vec![0; callees.len()], Vec::<Vec<Cycle>>::new());
    // Callees come before their callers in this list.
    for mut cycle in kosaraju_scc(&graph).into_iter().rev() {
        let depth = cycle.iter().map(|&node| depths[node]).max().unwrap_or(0);
        for &callee in cycle.iter().flat_map(|&node| &callees[node]) {
            depths[callee] = depths[callee].max(depth + 1);
        }
        cycle.sort_unstable();
        layers.resize(layers.len().max(depth + 1), Vec::new());
        layers[depth].push(cycle);
    }
    layers.iter_mut().for_each(|layer| layer.sort());
    layers
}
