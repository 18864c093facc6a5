//! What `inspect` prints, as text, JSON or DOT.

mod calls;

use itertools::Itertools;
use serde::Serialize;

use super::plain;
use super::slice::Slice;
use crate::flow::{Branch, Graph};
use crate::snapshot::Located;
use crate::syntax::{Function, Kind, NodeId};
pub use calls::Calls;

#[derive(Serialize)]
pub struct Inspection {
    path: String,
    function: String,
    start_line: u32,
    end_line: u32,
    has_parse_error: bool,
    #[serde(flatten)]
    content: Content,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Content {
    Statements { statements: Vec<Statement> },
    Ecfg { nodes: Vec<Step>, edges: Vec<Edge> },
    Slice(Slice),
    Calls(Calls),
    Vector { vector: Vec<f32>, is_cut: bool },
}

#[derive(Serialize)]
pub struct Statement {
    line: u32,
    depth: u32,
    start_byte: u32,
    end_byte: u32,
    text: String,
    tree: Tree,
}

#[derive(Serialize)]
struct Tree {
    kind: Kind,
    /// A leaf's text, or an operator.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    children: Vec<Tree>,
}

#[derive(Serialize)]
pub struct Step {
    id: usize,
    line: u32,
    text: String,
}

#[derive(Serialize)]
pub struct Edge {
    from: usize,
    to: usize,
    #[serde(flatten)]
    kind: EdgeKind,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum EdgeKind {
    Control { branch: Branch },
    Data { variables: Vec<String> },
}

impl Content {
    pub fn statements(function: &Function) -> Self {
        let describe = |(at, statement): (usize, &crate::syntax::Statement)| Statement {
            line: function.line_of(at),
            depth: statement.depth,
            start_byte: function.first_token(statement.node).start,
            end_byte: function.tokens_of(at).last().unwrap_or(function.first_token(statement.node)).end,
            text: function.display_statement(at),
            tree: Tree::of(function, statement.node),
        };
        Self::Statements { statements: function.statements.iter().enumerate().map(describe).collect() }
    }

    pub fn ecfg(function: &Function) -> Self {
        let graph = Graph::of(function);
        let step = |id: usize| Step {
            id,
            line: graph.steps.get(id).map_or(function.end_line(), |&node| function.first_token(node).line),
            text: graph.display_step(function, id),
        };
        let control =
            graph.control.iter().map(|e| Edge { from: e.from, to: e.to, kind: EdgeKind::Control { branch: e.branch } });
        let data = graph.data_edges().map(|dependences| {
            let variables = dependences.iter().map(|d| function.source.display(&function.tokens[d.token]).into_owned());
            Edge {
                from: dependences[0].from,
                to: dependences[0].to,
                kind: EdgeKind::Data { variables: variables.unique().collect() },
            }
        });
        Self::Ecfg {
            nodes: (0..=graph.exit()).map(step).collect(),
            edges: control.chain(data).sorted_by_key(|edge| edge.from).collect(),
        }
    }
}

impl Tree {
    fn of(function: &Function, node: NodeId) -> Self {
        let own = &function.nodes[node];
        let tokens =
            if own.kind.is_leaf() { Some(own.tokens()) } else { own.operator.map(|at| at as usize..at as usize + 1) };
        let children = function.tree_children(node).map(|child| Self::of(function, child)).collect();
        Self { kind: own.kind, text: tokens.map(|tokens| function.display(tokens)), children }
    }

    fn label(&self) -> String {
        match &self.text {
            Some(text) if self.kind.is_leaf() => text.clone(),
            Some(operator) => format!("{:?} {operator}", self.kind),
            None => format!("{:?}", self.kind),
        }
    }

    fn to_text(&self) -> String {
        let parts = [self.label()].into_iter().chain(self.children.iter().map(Self::to_text)).join(" ");
        if self.kind.is_leaf() { parts } else { format!("({parts})") }
    }

    /// Nodes are numbered by the line that declares them.
    fn push_dot(&self, lines: &mut Vec<String>) -> usize {
        let id = lines.len();
        lines.push(format!("{id} [label={}]", quoted(&self.label())));
        for child in &self.children {
            let child = child.push_dot(lines);
            lines.push(format!("{id} -> {child}"));
        }
        id
    }
}

impl EdgeKind {
    fn label(&self) -> String {
        match self {
            Self::Control { branch: Branch::Always } => String::new(),
            Self::Control { branch } => format!("{branch:?}").to_lowercase(),
            Self::Data { variables } => variables.join(", "),
        }
    }
}

impl Inspection {
    pub fn new(located: &Located, content: Content) -> Self {
        let function = &located.function;
        Self {
            path: located.path.to_string(),
            function: function.name.clone(),
            start_line: function.start_line(),
            end_line: function.end_line(),
            has_parse_error: function.parse_errors > 0,
            content,
        }
    }

    pub fn to_text(&self) -> String {
        let remark = if self.has_parse_error { ", with a parse error" } else { "" };
        let mut lines =
            vec![format!("function {} in {}:{}-{}{remark}", self.function, self.path, self.start_line, self.end_line)];
        match &self.content {
            Content::Statements { statements } => lines.extend(statements.iter().map(|statement| {
                format!("{:5} {}{}", statement.line, "  ".repeat(statement.depth as usize), statement.tree.to_text())
            })),
            Content::Ecfg { nodes, edges } => {
                let mut edges = edges.iter().peekable();
                for node in nodes {
                    lines.push(format!("{:4}  line {}: {}", node.id, node.line, node.text));
                    lines.extend(edges.peeking_take_while(|edge| edge.from == node.id).map(|edge| {
                        let arrow = if matches!(edge.kind, EdgeKind::Data { .. }) { "data" } else { "flow" };
                        format!("        {arrow} → {} {}", edge.to, edge.kind.label())
                    }));
                }
            }
            Content::Slice(slice) => lines.extend(slice.text_lines()),
            Content::Calls(calls) => lines.extend(calls.text_lines()),
            Content::Vector { vector, is_cut } => {
                lines.push(vector.iter().map(|value| format!("{value:.4}")).join(" "));
                lines.extend(is_cut.then(|| "The model saw only a part of it and its helpers.".into()));
            }
        }
        lines.iter().map(|line| plain(line.trim_end()) + "\n").collect()
    }

    pub fn to_dot(&self) -> String {
        let mut lines = vec!["node [shape=box]".to_owned()];
        match &self.content {
            Content::Statements { statements } => {
                statements.iter().for_each(|statement| _ = statement.tree.push_dot(&mut lines))
            }
            Content::Ecfg { nodes, edges } => {
                lines.extend(nodes.iter().map(|node| format!("{} [label={}]", node.id, quoted(&node.text))));
                lines.extend(edges.iter().map(|edge| {
                    let style =
                        if matches!(edge.kind, EdgeKind::Data { .. }) { ", style=dashed, color=blue" } else { "" };
                    format!("{} -> {} [label={}{style}]", edge.from, edge.to, quoted(&edge.kind.label()))
                }));
            }
            Content::Slice(slice) => lines.extend(slice.dot_lines()),
            Content::Calls(calls) => lines.extend(calls.dot_lines()),
            Content::Vector { .. } => {}
        }
        format!("digraph {} {{\n  {};\n}}\n", quoted(&self.function), lines.join(";\n  "))
    }
}

/// Graphviz reads backslashes and HTML entities even inside quotes.
pub(super) fn quoted(text: &str) -> String {
    format!("\"{}\"", plain(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
