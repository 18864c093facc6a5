//! What `inspect --view slice` shows: the dependence graph, with the statements of its slice marked.

use itertools::Itertools;
use serde::Serialize;

use super::inspection::quoted;
use crate::flow::DependenceGraph;
use crate::syntax::Function;

#[derive(Serialize)]
pub struct Slice {
    /// The statement that the slice starts from.
    criterion: Option<usize>,
    nodes: Vec<Statement>,
    edges: Vec<Dependence>,
}

#[derive(Serialize)]
struct Statement {
    id: usize,
    line: u32,
    text: String,
    in_slice: bool,
}

#[derive(Serialize)]
struct Dependence {
    from: usize,
    to: usize,
    kind: &'static str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variables: Vec<String>,
}

impl Slice {
    pub fn of(function: &Function) -> Self {
        let graph = DependenceGraph::of(function);
        let slice = graph.forward_slice();
        let statement = |id| Statement {
            id,
            line: function.line_of(id),
            text: function.display_statement(id),
            in_slice: slice.binary_search(&id).is_ok(),
        };
        let control =
            graph.control.iter().map(|&(from, to)| Dependence { from, to, kind: "control", variables: vec![] });
        let data = graph.data.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).map(|uses| Dependence {
            from: uses[0].0,
            to: uses[0].1,
            kind: "data",
            variables: uses.iter().map(|&(.., token)| function.display([token])).unique().collect(),
        });
        Self {
            criterion: graph.criterion(),
            nodes: (0..function.statements.len()).map(statement).collect(),
            edges: control.chain(data).sorted_by_key(|edge| edge.from).collect(),
        }
    }

    /// `>` marks the criterion, and `*` the rest of the slice.
    pub(super) fn text_lines(&self) -> Vec<String> {
        let (mut lines, mut edges) = (Vec::new(), self.edges.iter().peekable());
        for node in &self.nodes {
            let mark = match node.in_slice {
                _ if self.criterion == Some(node.id) => '>',
                true => '*',
                false => ' ',
            };
            lines.push(format!("{mark}{:3}  line {}: {}", node.id, node.line, node.text));
            let own = edges.peeking_take_while(|edge| edge.from == node.id);
            lines.extend(own.map(|edge| format!("        {} → {} {}", edge.kind, edge.to, edge.variables.join(", "))));
        }
        lines
    }

    pub(super) fn dot_lines(&self) -> Vec<String> {
        let nodes = self.nodes.iter().map(|node| {
            let fill = if node.in_slice { ", style=filled" } else { "" };
            let border = if self.criterion == Some(node.id) { ", penwidth=3" } else { "" };
            format!("{} [label={}{fill}{border}]", node.id, quoted(&node.text))
        });
        let edges = self.edges.iter().map(|edge| {
            let style = if edge.variables.is_empty() { "" } else { ", style=dashed, color=blue" };
            format!("{} -> {} [label={}{style}]", edge.from, edge.to, quoted(&edge.variables.join(", ")))
        });
        nodes.chain(edges).collect()
    }
}
