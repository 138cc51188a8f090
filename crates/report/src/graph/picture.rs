//! The call graph as SVG: a column for each depth.

use super::CallGraph;
use everypath_exec::Cycle;
use maud::{Markup, html};
use std::collections::BTreeMap;

const ROW: usize = 30;
const BOX: usize = 22;
const GAP: usize = 70;
const MARGIN: usize = 10;
/// Of the 12-pixel monospace font, rounded up.
const LETTER: usize = 8;
const MOST_LETTERS: usize = 60;

struct Placed<'g> {
    cycle: &'g Cycle,
    x: usize,
    y: usize,
    width: usize,
}

impl CallGraph {
    /// By the first function of each cycle. Each stands as near as it can to the middle of its callers.
    fn place(&self) -> BTreeMap<usize, Placed<'_>> {
        let mut callers = BTreeMap::<usize, Vec<usize>>::new();
        self.edges().into_iter().for_each(|(caller, callee)| callers.entry(callee).or_default().push(caller));
        let (mut placed, mut x) = (BTreeMap::<usize, Placed<'_>>::new(), MARGIN);
        for layer in &self.layers {
            let width =
                layer.iter().map(|cycle| self.label(cycle).chars().count().min(MOST_LETTERS)).max().unwrap_or(0)
                    * LETTER
                    + 12;
            let middle =
                |callers: &Vec<usize>| callers.iter().map(|caller| placed[caller].y).sum::<usize>() / callers.len();
            let mut wishes: Vec<(usize, &Cycle)> =
                layer.iter().map(|cycle| (callers.get(&cycle[0]).map_or(0, middle), cycle)).collect();
            wishes.sort();
            let mut free = MARGIN + ROW;
            for (wish, cycle) in wishes {
                placed.insert(cycle[0], Placed { cycle, x, y: wish.max(free), width });
                free = wish.max(free) + ROW;
            }
            x += width + GAP;
        }
        placed
    }

    pub fn svg(&self) -> String {
        self.picture(&|_| None).into_string() + "\n"
    }

    /// `colour` may give one for a function's name.
    pub(crate) fn picture(&self, colour: &dyn Fn(&str) -> Option<&'static str>) -> Markup {
        let placed = self.place();
        let width = placed.values().map(|node| node.x + node.width).max().unwrap_or(0) + MARGIN;
        let height = placed.values().map(|node| node.y + BOX).max().unwrap_or(0) + MARGIN;
        let curve = |from: &Placed<'_>, to: &Placed<'_>| {
            let (x, y, end_y) = (from.x + from.width, from.y + BOX / 2, to.y + BOX / 2);
            format!("M{x} {y}C{} {y} {} {end_y} {} {end_y}", x + GAP / 2, to.x - GAP / 2, to.x)
        };
        html! {
            svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) font-family="monospace" font-size="12" role="img" aria-label="Call graph" {
                rect width="100%" height="100%" fill="#fff" {}
                marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto" {
                    path d="M0 0L8 4L0 8z" fill="#8a93a0" {}
                }
                @for (depth, layer) in self.layers.iter().enumerate() {
                    @if let Some(cycle) = layer.first() {
                        text x=(placed[&cycle[0]].x) y=(MARGIN + 14) fill="#57606a" { "depth " (depth) }
                    }
                }
                @for (caller, callee) in self.edges() {
                    path d=(curve(&placed[&caller], &placed[&callee])) fill="none" stroke="#8a93a0" marker-end="url(#arrow)" {}
                }
                @for (&function, Placed { cycle, x, y, width }) in &placed {
                    g {
                        title { (self.label(cycle)) }
                        rect x=(x) y=(y) width=(width) height=(BOX) rx="4" stroke="#8a93a0" fill=(colour(&self.names[function]).unwrap_or("#f3f4f6")) {}
                        text x=(x + 6) y=(y + 15) fill="#1f2328" { (self.label(cycle).chars().take(MOST_LETTERS).collect::<String>()) }
                    }
                }
            }
        }
    }
}
