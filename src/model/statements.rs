//! A functionality as the papers' networks see it: a sequence of statement trees, and the edges between them.

use itertools::Itertools;
use serde::Serialize;

use crate::flow::{DependenceGraph, Functionality, Site};
use crate::syntax::{Function, Kind, NodeId, Role, hash_of};

/// A network sees the start of a longer functionality or a larger statement. The rules always see all of it.
pub const MAX_STATEMENTS: usize = 256;
pub const MAX_TREE_NODES: usize = 32;
/// A statement's own label, and that of its surroundings one and two edges far.
pub const FLOW_LABELS: usize = 3;
/// Variables that are declared later than this share one symbol.
const NUMBERED_VARIABLES: usize = 15;

#[derive(Default, Serialize)]
pub struct Statements {
    /// The number of nodes in each tree.
    pub tree_sizes: Vec<u8>,
    /// For each node in preorder: its kind and operator, its text, or the number of the local variable that it is.
    pub tree_symbols: Vec<u32>,
    /// For each node, the position in its tree at which its subtree ends.
    pub tree_ends: Vec<u8>,
    /// The Weisfeiler-Lehman labels of each statement in the control-flow graph.
    pub flow_labels: Vec<u32>,
    pub control_edges: Vec<(u32, u32)>,
    pub data_edges: Vec<(u32, u32)>,
    pub control_dependences: Vec<(u32, u32)>,
    pub data_dependences: Vec<(u32, u32)>,
    /// Whether a limit left something out.
    pub is_cut: bool,
}

impl Statements {
    pub fn of(functionality: &Functionality) -> Self {
        let (graph, starts) = (functionality.joined_graph(), functionality.starts());
        // In the dependence graph, a call controls its callee's entry.
        let call = |site: &Site| (starts[site.caller] + functionality.statement_of(site) as u32, starts[site.callee]);
        let (mut controls, mut feeds) = (functionality.sites.iter().map(call).collect_vec(), Vec::new());
        for (member, &start) in functionality.members.iter().zip(&starts) {
            let dependences = DependenceGraph::of(&member.function);
            controls.extend(dependences.control.iter().map(|&(from, to)| (start + from as u32, start + to as u32)));
            feeds
                .extend(dependences.data.iter().map(|&(from, to, _)| (start + from as u32, start + to as u32)).dedup());
        }
        let kept = |mut edges: Vec<(u32, u32)>| {
            edges.retain(|&(from, to)| (from.max(to) as usize) < MAX_STATEMENTS);
            edges
        };
        let mut own = Self {
            control_edges: kept(graph.control),
            data_edges: kept(graph.data),
            control_dependences: kept(controls),
            data_dependences: kept(feeds),
            is_cut: starts[starts.len() - 1] as usize > MAX_STATEMENTS,
            ..Self::default()
        };
        let mut labels = Vec::new();
        for function in functionality.members.iter().map(|member| &*member.function) {
            let declarations = function.tokens.iter().zip(0..).filter(|&(token, at)| token.role == Role::Local(at));
            let variables = declarations.map(|(token, _)| token.role).take(NUMBERED_VARIABLES).collect_vec();
            for statement in function.statements.iter().take(MAX_STATEMENTS - labels.len()) {
                let root = own.tree_symbols.len();
                own.push_tree(function, &variables, statement.node, root);
                own.tree_sizes.push((own.tree_symbols.len() - root) as u8);
                let top = function.tree_children(statement.node).take(3).map(|child| operation(function, child));
                labels.push(symbol([statement.kind as u32].into_iter().chain(top)));
            }
        }
        own.flow_labels = relabelled(labels, &own.control_edges);
        own
    }

    fn push_tree(&mut self, function: &Function, variables: &[Role], node: NodeId, root: usize) {
        let at = self.tree_symbols.len();
        if at - root == MAX_TREE_NODES {
            self.is_cut = true;
            return;
        }
        let (token, kind) = (function.first_token(node), function.nodes[node].kind);
        self.tree_symbols.push(match kind {
            Kind::Name if token.is_private() => {
                symbol([kind as u32, variables.iter().take_while(|&&role| role != token.role).count() as u32])
            }
            _ if kind.is_leaf() && !token.is_private() => symbol([token.text]),
            _ => operation(function, node),
        });
        self.tree_ends.push(0);
        function.tree_children(node).for_each(|child| self.push_tree(function, variables, child, root));
        self.tree_ends[at] = (self.tree_symbols.len() - root) as u8;
    }
}

fn operation(function: &Function, node: NodeId) -> u32 {
    let node = &function.nodes[node];
    symbol([node.kind as u32, u32::MAX, node.operator.map_or(0, |at| function.tokens[at as usize].text)])
}

/// Each round labels a statement by its last label and those of its successors.
fn relabelled(labels: Vec<u32>, edges: &[(u32, u32)]) -> Vec<u32> {
    let round = |last: &Vec<u32>| {
        let mut successors = vec![0_u32; last.len()];
        for &(from, to) in edges {
            successors[from as usize] = successors[from as usize].wrapping_add(last[to as usize]);
        }
        Some(last.iter().zip(successors).map(|(&own, successors)| symbol([own, successors])).collect())
    };
    let rounds = std::iter::successors(Some(labels), round).take(FLOW_LABELS).collect_vec();
    (0..rounds[0].len()).flat_map(|at| rounds.iter().map(move |labels| labels[at])).collect()
}

/// Never 0, which is padding.
fn symbol(parts: impl IntoIterator<Item = u32>) -> u32 {
    (hash_of(parts) as u32).max(1)
}
