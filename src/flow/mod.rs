//! The enhanced control-flow graph (ECFG): control flow, plus a data edge wherever a definition reaches
//! a use and no edge joins the two yet. This layer knows no grammar.

mod calls;
mod canonical;
mod control;
mod data;
pub mod form;
mod functionality;
mod slice;

use crate::syntax::{Function, NodeId};

pub use calls::{Call, CallGraph};
pub use canonical::meaning;
pub use functionality::{Functionality, JoinedGraph, MAX_CALL_DEPTH, MAX_HELPER_TOKENS, Site};
pub use slice::DependenceGraph;

pub type StepId = usize;

/// A node of the graph is a step: a statement, or a part of one that runs only sometimes, such as an
/// operand of `&&` or a `for` loop's update.
pub struct Graph {
    /// Each step's syntax node. The function's header is first, and the exit has none.
    pub steps: Vec<NodeId>,
    pub control: Vec<ControlEdge>,
    /// Every data dependence, also those that run beside a control edge.
    pub dependences: Vec<Dependence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ControlEdge {
    pub from: StepId,
    pub to: StepId,
    pub branch: Branch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Branch {
    Always,
    True,
    False,
    Exception,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Dependence {
    pub from: StepId,
    pub to: StepId,
    /// The token that uses the variable.
    pub token: usize,
}

/// The ECFG with each statement's steps merged into one node.
pub struct StatementEdges {
    pub control: Vec<(u32, u32)>,
    pub data: Vec<(u32, u32)>,
}

impl StatementEdges {
    /// Whether every path from the function's entry to `statement` passes `gate`.
    pub fn dominates(&self, gate: usize, statement: usize) -> bool {
        let mut reached = rustc_hash::FxHashSet::from_iter([0, gate as u32]);
        let mut pending = vec![0];
        while let Some(at) = pending.pop() {
            let onward = &self.control[self.control.partition_point(|edge| edge.0 < at)..];
            pending.extend(
                onward.iter().take_while(|edge| edge.0 == at).map(|edge| edge.1).filter(|&to| reached.insert(to)),
            );
        }
        !reached.contains(&(statement as u32))
    }
}

impl Graph {
    pub fn of(function: &Function) -> Self {
        let (steps, control) = control::build(function);
        let dependences = data::dependences(function, &steps, &control);
        Self { steps, control, dependences }
    }

    pub fn exit(&self) -> StepId {
        self.steps.len()
    }

    /// The ECFG's data edges, each as the dependences that it stands for.
    pub fn data_edges(&self) -> impl Iterator<Item = &[Dependence]> {
        let joined = |ends| self.control.binary_search_by_key(&ends, |edge| (edge.from, edge.to)).is_ok();
        let edges = self.dependences.chunk_by(|a, b| (a.from, a.to) == (b.from, b.to));
        edges.filter(move |edge| !joined((edge[0].from, edge[0].to)))
    }

    pub fn statement_edges(&self, function: &Function) -> StatementEdges {
        let statement = |step: StepId| self.steps.get(step).map(|&node| function.nodes[node].statement);
        let merge = |steps: &mut dyn Iterator<Item = (StepId, StepId)>| {
            let ends = steps.filter_map(|(from, to)| statement(from).zip(statement(to)));
            let mut edges: Vec<_> = ends.filter(|(from, to)| from != to).collect();
            edges.sort_unstable();
            edges.dedup();
            edges
        };
        let control = merge(&mut self.control.iter().map(|edge| (edge.from, edge.to)));
        let mut data = merge(&mut self.dependences.iter().map(|edge| (edge.from, edge.to)));
        data.retain(|edge| control.binary_search(edge).is_err());
        StatementEdges { control, data }
    }

    /// A step's own tokens: without those of the steps and statements nested in it.
    pub fn display_step(&self, function: &Function, step: StepId) -> String {
        let Some(&node) = self.steps.get(step) else { return "exit".into() };
        let own = function.token_indices(function.nodes[node].statement as usize).iter().map(|&at| at as usize);
        let span = if function.is_statement(node) { 0..function.tokens.len() } else { function.nodes[node].tokens() };
        let inner = self.steps.iter().filter(|&&other| node < other && other < function.nodes[node].end as usize);
        let inner: Vec<_> = inner.map(|&other| function.nodes[other].tokens()).collect();
        function.display(own.filter(|at| span.contains(at) && !inner.iter().any(|span| span.contains(at))))
    }
}

#[cfg(test)]
mod tests;
