//! What a model may know of a function. Training reads exactly this, as `clonegate features` writes it.

use serde::Serialize;

use crate::flow::Graph;
use crate::syntax::{Function, Kind, NodeId, Role, hash_of};

/// Raise this when a feature changes its meaning. Models name the version that they were trained on.
pub const VERSION: u32 = 1;

/// A model sees the start of a longer function or a larger statement. The rules always see all of it.
pub const MAX_STATEMENTS: usize = 256;
pub const MAX_TREE_NODES: usize = 64;

/// The statement trees, node by node in preorder, and the ECFG's edges between statements.
#[derive(Default, Serialize)]
pub struct Features {
    /// The number of nodes in each tree.
    pub tree_sizes: Vec<u8>,
    /// The node's kind and operator, or a name's role.
    pub tree_labels: Vec<u32>,
    /// An inner node's label with its children's, or a leaf's with its parent's and its position.
    pub tree_shapes: Vec<u32>,
    /// The text of a literal, or of a name that is not the function's own. 0 for other nodes.
    pub tree_words: Vec<u32>,
    /// The parent's position in the same tree. A root is its own parent.
    pub tree_parents: Vec<u8>,
    pub control_edges: Vec<(u32, u32)>,
    pub data_edges: Vec<(u32, u32)>,
    /// Whether a limit left something out.
    pub is_cut: bool,
}

impl Features {
    pub fn of(function: &Function) -> Self {
        let mut edges = Graph::of(function).statement_edges(function);
        for list in [&mut edges.control, &mut edges.data] {
            list.retain(|&(from, to)| (from.max(to) as usize) < MAX_STATEMENTS);
        }
        let mut features = Self {
            control_edges: edges.control,
            data_edges: edges.data,
            is_cut: function.statements.len() > MAX_STATEMENTS,
            ..Self::default()
        };
        for statement in function.statements.iter().take(MAX_STATEMENTS) {
            let root = features.tree_labels.len();
            features.push_tree(function, statement.node, root, 0, 0);
            features.tree_sizes.push((features.tree_labels.len() - root) as u8);
        }
        features
    }

    /// `place` stands for the parent's label and the node's position under it.
    fn push_tree(&mut self, function: &Function, node: NodeId, root: usize, parent: u8, place: u32) {
        let position = self.tree_labels.len() - root;
        if position == MAX_TREE_NODES {
            self.is_cut = true;
            return;
        }
        let own = label(function, node);
        let token = function.first_token(node);
        let is_leaf = function.nodes[node].kind.is_leaf();
        let children = function.tree_children(node).take(4).map(|child| label(function, child));
        self.tree_labels.push(own);
        self.tree_shapes.push(symbol([own, if is_leaf { place } else { 0 }].into_iter().chain(children)));
        self.tree_words.push(if is_leaf && !token.is_private() { symbol([token.text]) } else { 0 });
        self.tree_parents.push(parent);
        for (order, child) in function.tree_children(node).enumerate() {
            self.push_tree(function, child, root, position as u8, symbol([own, order.min(2) as u32]));
        }
    }
}

fn label(function: &Function, node: NodeId) -> u32 {
    let (token, node) = (function.first_token(node), &function.nodes[node]);
    let detail = match (node.kind, token.role) {
        (Kind::Literal, _) => token.kind as u32,
        (Kind::Name, _) if function.is_parameter(token) => 1,
        (Kind::Name, Role::Local(_)) => 2,
        (Kind::Name, Role::Field) => 3,
        (Kind::Name, Role::Callee) => 4,
        _ => node.operator.map_or(0, |at| function.tokens[at as usize].text),
    };
    symbol([node.kind as u32, detail])
}

/// Never 0, which means none.
fn symbol(parts: impl IntoIterator<Item = u32>) -> u32 {
    (hash_of(parts) as u32).max(1)
}
