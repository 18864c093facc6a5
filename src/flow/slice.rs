//! The program dependence graph of a function's statements, and its forward slice.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::{Branch, Graph, StepId};
use crate::syntax::Function;

/// Edges lead from a statement to those that depend on it, and are sorted. The header is the entry.
pub struct DependenceGraph {
    /// The first statement decides whether the second runs.
    pub control: Vec<(usize, usize)>,
    /// The first statement defines what the second uses, at this token.
    pub data: Vec<(usize, usize, usize)>,
    successors: Vec<Vec<usize>>,
}

impl DependenceGraph {
    pub fn of(function: &Function) -> Self {
        let graph = Graph::of(function);
        let statement = |step: StepId| function.nodes[graph.steps[step]].statement as usize;
        let control = control_dependences(&graph).into_iter().map(|(from, to)| (statement(from), statement(to)));
        let mut control = control.filter(|(from, to)| from != to).collect_vec();
        // A statement that only later ones control, as in `do ... while`, runs once whatever they decide.
        let mut is_controlled = FixedBitSet::with_capacity(function.statements.len());
        is_controlled.extend(control.iter().filter(|(from, to)| from < to).map(|&(_, to)| to));
        control.extend(is_controlled.zeroes().filter(|&at| at > 0).map(|at| (0, at)));
        control.sort_unstable();
        control.dedup();
        let data = graph.dependences.iter().map(|edge| (statement(edge.from), statement(edge.to), edge.token));
        let data = data.filter(|(from, to, _)| from != to).sorted_unstable().dedup().collect_vec();

        let mut successors = vec![Vec::new(); function.statements.len()];
        let ends = control.iter().copied().merge(data.iter().map(|&(from, to, _)| (from, to)));
        ends.dedup().for_each(|(from, to)| successors[from].push(to));
        Self { control, data, successors }
    }

    /// The statement, other than the entry, on which the most others depend. Among equals it is the first.
    pub fn criterion(&self) -> Option<usize> {
        (1..self.successors.len()).rev().max_by_key(|&at| self.successors[at].len())
    }

    /// The criterion and all that depends on it, directly or not, in the order of the source.
    pub fn forward_slice(&self) -> Vec<usize> {
        let mut reached = FixedBitSet::with_capacity(self.successors.len());
        let mut pending = Vec::from_iter(self.criterion());
        while let Some(at) = pending.pop() {
            if !reached.put(at) {
                pending.extend(&self.successors[at]);
            }
        }
        reached.ones().collect()
    }
}

/// A step depends on a branch if one way out of the branch always leads to it, and another need not.
fn control_dependences(graph: &Graph) -> Vec<(StepId, StepId)> {
    // Any step of a `try` may throw. Counting that would make each of them control all the rest.
    let mut successors = vec![Vec::new(); graph.exit() + 1];
    for edges in graph.control.chunk_by(|a, b| a.from == b.from) {
        let only_throws = edges.iter().all(|edge| edge.branch == Branch::Exception);
        let taken = edges.iter().filter(|edge| only_throws || edge.branch != Branch::Exception);
        successors[edges[0].from].extend(taken.map(|edge| edge.to));
    }
    let post_dominators = post_dominators(&mut successors);
    let mut dependences = Vec::new();
    for (from, successors) in successors.iter().enumerate() {
        for &first in successors {
            let onward = std::iter::successors(Some(first), |&at| Some(post_dominators[at]));
            dependences.extend(onward.take_while(|&at| at != post_dominators[from]).map(|to| (from, to)));
        }
    }
    dependences
}

/// For each step, the next that every path to the exit passes (Cooper, Harvey and Kennedy). The exit is the last
/// step. A loop that never ends is given a way out, from its first step.
fn post_dominators(successors: &mut [Vec<StepId>]) -> Vec<StepId> {
    let exit = successors.len() - 1;
    let mut predecessors = vec![Vec::new(); successors.len()];
    for (from, successors) in successors.iter().enumerate() {
        successors.iter().for_each(|&to| predecessors[to].push(from));
    }
    let (mut postorder, mut is_seen) = (Vec::new(), FixedBitSet::with_capacity(successors.len()));
    let is_looped_to = |&at: &StepId| predecessors[at].iter().any(|&from| from >= at);
    for root in [exit].into_iter().chain((0..exit).filter(is_looped_to)).chain((0..exit).rev()) {
        if is_seen.put(root) {
            continue;
        }
        successors[root].extend((root != exit).then_some(exit));
        let mut path = vec![(root, predecessors[root].iter())];
        while let Some((at, rest)) = path.last_mut() {
            match rest.find(|&&from| !is_seen.put(from)) {
                Some(&from) => path.push((from, predecessors[from].iter())),
                None => {
                    postorder.extend((*at != exit).then_some(*at));
                    path.pop();
                }
            }
        }
    }

    let mut rank = vec![exit; successors.len()];
    postorder.iter().enumerate().for_each(|(position, &at)| rank[at] = position);
    let mut found: Vec<Option<StepId>> = (0..=exit).map(|at| (at == exit).then_some(exit)).collect();
    let mut settled = false;
    while !std::mem::replace(&mut settled, true) {
        for &at in postorder.iter().rev() {
            let meet = |mut a: StepId, mut b: StepId| {
                while a != b {
                    let lower = if rank[a] < rank[b] { &mut a } else { &mut b };
                    *lower = found[*lower].unwrap_or(exit);
                }
                a
            };
            let next = successors[at].iter().copied().filter(|&to| found[to].is_some()).reduce(meet);
            settled &= std::mem::replace(&mut found[at], next) == next;
        }
    }
    found.into_iter().map(|next| next.unwrap_or(exit)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::{Language, parse_functions};

    fn graph(language: Language, code: &str) -> DependenceGraph {
        DependenceGraph::of(&parse_functions(language, code)[0])
    }

    #[test]
    fn what_follows_an_early_return_depends_on_its_test() {
        let graph = graph(Language::C, "void f(int a) { open(); if (a) return; if (b) x(); else y(); close(); }");
        assert_eq!(graph.control, [(0, 1), (0, 2), (2, 3), (2, 4), (2, 7), (4, 5), (4, 6)]);
    }

    #[test]
    fn the_slice_starts_at_the_statement_with_the_most_dependents_and_leaves_out_the_rest() {
        let code = "int f(int n) { log(n); int sum = 0; while (n > 0) { sum += n; n--; } log(0); return sum; }";
        let graph = graph(Language::C, code);
        assert_eq!((graph.criterion(), graph.forward_slice()), (Some(2), vec![2, 4, 7]));
    }

    #[test]
    fn loops_that_never_end_and_bodies_that_are_empty_have_graphs_too() {
        let endless = graph(Language::C, "void f(void) { a(); again: if (b()) c(); d(); goto again; }");
        assert!(endless.control.contains(&(0, 1)) && endless.control.contains(&(3, 4)), "{:?}", endless.control);
        assert_eq!(graph(Language::C, "void f(void) {}").forward_slice(), [0; 0]);
    }

    #[test]
    fn a_call_that_may_throw_controls_nothing() {
        let graph = graph(Language::Java, "class A { void f() { try { a(); b(); } catch (E e) { c(); } } }");
        assert!(graph.control.iter().all(|&(from, _)| from != 2), "{:?}", graph.control);
    }
}
