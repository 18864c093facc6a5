//! What `inspect --view calls` shows: a functionality's members, the calls between them, and their joined graph.

use serde::Serialize;

use super::quoted;
use crate::flow::{Functionality, MAX_CALL_DEPTH, MAX_HELPER_TOKENS, Site};

#[derive(Serialize)]
pub struct Calls {
    /// The function itself comes first.
    members: Vec<Member>,
    calls: Vec<Call>,
    /// Callees that this file lacks, that have several overloads, or that a limit kept out.
    not_followed: Vec<String>,
    /// The joined ECFG. Its nodes are the members' statements.
    control_edges: Vec<(u32, u32)>,
    data_edges: Vec<(u32, u32)>,
    /// Whether a limit kept a helper out.
    is_cut: bool,
}

#[derive(Serialize)]
struct Member {
    function: String,
    start_line: u32,
    /// The node of its header. Its other statements follow.
    first_node: u32,
}

#[derive(Serialize)]
struct Call {
    from: usize,
    to: usize,
    line: u32,
    /// Whether the callee leads back to the caller.
    is_recursive: bool,
}

impl Calls {
    pub fn of(whole: &Functionality) -> Self {
        let members = whole.members.iter().zip(whole.starts()).map(|(member, first_node)| Member {
            function: member.function.name.clone(),
            start_line: member.function.start_line(),
            first_node,
        });
        let call = |site: &Site| Call {
            from: site.caller,
            to: site.callee,
            line: whole.function(site.caller).first_token(site.node).line,
            is_recursive: whole.reaches(site.callee, site.caller),
        };
        let (graph, calls) = (whole.joined_graph(), whole.sites.iter().map(call).collect());
        Self {
            members: members.collect(),
            calls,
            not_followed: whole.calls_not_followed(),
            control_edges: graph.control,
            data_edges: graph.data,
            is_cut: whole.is_cut,
        }
    }

    pub(super) fn text_lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (at, member) in self.members.iter().enumerate() {
            lines.push(format!("{at:4}  line {}: {}", member.start_line, member.function));
            lines.extend(self.calls.iter().filter(|call| call.from == at).map(|call| {
                let remark = if call.is_recursive { ", recursive" } else { "" };
                format!("        call → {} {} (line {}{remark})", call.to, self.members[call.to].function, call.line)
            }));
        }
        if !self.not_followed.is_empty() {
            lines.push(format!(
                "Not followed, since no one function of this file was joined for them: {}",
                self.not_followed.join(", ")
            ));
        }
        lines.extend(self.is_cut.then(|| {
            format!("Helpers past {MAX_HELPER_TOKENS} tokens in all, or more than {MAX_CALL_DEPTH} calls away, are left out.")
        }));
        lines
    }

    pub(super) fn dot_lines(&self) -> impl Iterator<Item = String> {
        let nodes =
            self.members.iter().enumerate().map(|(at, member)| format!("{at} [label={}]", quoted(&member.function)));
        nodes
            .chain(self.calls.iter().map(|call| format!("{} -> {} [label=\"line {}\"]", call.from, call.to, call.line)))
    }
}
