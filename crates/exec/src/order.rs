//! An order of blocks in which paths meet: forwards, with each loop in one piece.

use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rank {
    pub position: u32,
    /// For the head of a loop, a position after the loop's blocks and before whatever follows them.
    pub loop_end: Option<u32>,
}

/// Ranks the blocks of a graph. They must be numbered as a search from the entry found them.
pub fn rank_blocks(successors: &[Vec<usize>]) -> Vec<Rank> {
    let mut ranks = vec![Rank::default(); successors.len()];
    rank_within(successors, &(0..successors.len()).collect::<Vec<usize>>(), &mut ranks, &mut 0);
    ranks
}

fn rank_within(successors: &[Vec<usize>], blocks: &[usize], ranks: &mut [Rank], last: &mut u32) {
    let members: FxHashSet<usize> = blocks.iter().copied().collect();
    let mut graph = DiGraphMap::<usize, (), FxBuildHasher>::default();
    for &block in blocks {
        graph.add_node(block);
        graph.extend(successors[block].iter().filter(|next| members.contains(next)).map(|&next| (block, next)));
    }
    for mut component in tarjan_scc(&graph).into_iter().rev() {
        component.sort_unstable();
        let head = component[0];
        *last += 1;
        ranks[head].position = *last;
        if component.len() > 1 || graph.contains_edge(head, head) {
            rank_within(successors, &component[1..], ranks, last);
            *last += 1;
            ranks[head].loop_end = Some(*last);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_finished_before_its_exit() {
        // 1 heads a loop whose body is the diamond 3, 4, 5, 6; 2 is the exit.
        let ranks = rank_blocks(&[vec![1], vec![2, 3], vec![], vec![4, 5], vec![6], vec![6], vec![1]]);
        let at = |block: usize| ranks[block].position;
        let end = ranks[1].loop_end.unwrap();
        assert!(at(0) < at(1) && at(1) < at(3) && at(3) < at(4).min(at(5)) && at(4).max(at(5)) < at(6));
        assert!(at(6) < end && end < at(2));
        assert_eq!(ranks.iter().filter(|rank| rank.loop_end.is_some()).count(), 1);
    }
}
