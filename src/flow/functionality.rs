//! A functionality: a function with the helpers that it calls, directly or not (Fang et al., ISSTA 2020).

use itertools::Itertools;

use super::Graph;
use super::calls::{Call, CallGraph};
use crate::snapshot::Located;
use crate::syntax::{Function, NodeId, Role, hash_text};

/// The helpers of one functionality have at most this many tokens, and are at most this many calls away.
pub const MAX_HELPER_TOKENS: usize = 1_000;
pub const MAX_CALL_DEPTH: usize = 3;

#[derive(Clone)]
pub struct Functionality {
    /// The function itself, then its helpers, the nearest first.
    pub members: Vec<Located>,
    /// The calls between members, in the order of their callers and then of their nodes.
    pub sites: Vec<Site>,
    /// Whether a limit kept a helper out.
    pub is_cut: bool,
}

#[derive(Clone, Copy)]
pub struct Site {
    pub caller: usize,
    pub node: NodeId,
    pub callee: usize,
}

/// The members' graphs as one. Its nodes are their statements, numbered on from one member to the next.
#[derive(Default)]
pub struct JoinedGraph {
    pub control: Vec<(u32, u32)>,
    /// The ECFG's data edges: the dependences that run beside no control edge.
    pub data: Vec<(u32, u32)>,
}

impl Functionality {
    pub fn alone(located: &Located) -> Self {
        Self { members: vec![located.clone()], sites: Vec::new(), is_cut: false }
    }

    /// The function with the helpers that its own file has.
    pub fn in_file(root: &Located, calls: &CallGraph) -> Self {
        Self::gather(root, |caller, call| calls.callee(&caller.function, call).cloned())
    }

    /// Every function of a file, called or not, as one program.
    pub fn of_program(calls: &CallGraph) -> Option<Self> {
        let members: Vec<Located> = calls.functions().cloned().collect();
        let mut sites = Vec::new();
        for (caller, member) in members.iter().enumerate() {
            sites.extend(Call::all(&member.function).filter_map(|call| {
                let ordinal = calls.callee(&member.function, &call)?.ordinal;
                let callee = members.binary_search_by_key(&ordinal, |member| member.ordinal).ok()?;
                Some(Site { caller, node: call.node, callee })
            }));
        }
        (!members.is_empty()).then_some(Self { members, sites, is_cut: false })
    }

    /// `resolve` gives the function that a member's call means, if that is to be joined. Each joins once, so
    /// recursion only adds a site.
    pub fn gather(root: &Located, mut resolve: impl FnMut(&Located, &Call) -> Option<Located>) -> Self {
        let mut whole = Self::alone(root);
        let (mut depths, mut room, mut caller) = (vec![0], MAX_HELPER_TOKENS, 0);
        while let Some(member) = whole.members.get(caller).cloned() {
            for call in Call::all(&member.function) {
                let Some(helper) = resolve(&member, &call) else { continue };
                let callee = whole.position(&helper).unwrap_or(whole.members.len());
                if callee == whole.members.len() {
                    if helper.function.tokens.len() > room || depths[caller] == MAX_CALL_DEPTH {
                        whole.is_cut = true;
                        continue;
                    }
                    room -= helper.function.tokens.len();
                    depths.push(depths[caller] + 1);
                    whole.members.push(helper);
                }
                whole.sites.push(Site { caller, node: call.node, callee });
            }
            caller += 1;
        }
        whole
    }

    /// The same function with only the helpers that `keeps` accepts, and that it still reaches.
    pub fn keeping(&self, keeps: impl Fn(&Located) -> bool) -> Self {
        Self::gather(self.root(), |caller, call| {
            let callee = self.callee(self.position(caller)?, call.node)?;
            (callee == 0 || keeps(&self.members[callee])).then(|| self.members[callee].clone())
        })
    }

    /// Whether the function itself calls one of this name, joined or not.
    pub fn calls(&self, other: &Located) -> bool {
        let name = hash_text(other.function.name.as_bytes());
        self.function(0).body_tokens().iter().any(|token| token.role == Role::Callee && token.text == name)
    }

    /// The names that its members call and that were not joined, each once.
    pub fn calls_not_followed(&self) -> Vec<String> {
        let names = self.members.iter().enumerate().flat_map(|(at, member)| {
            let open = Call::all(&member.function).filter(move |call| self.callee(at, call.node).is_none());
            open.map(|call| member.function.source.display(&call.name).into_owned())
        });
        names.unique().collect()
    }

    /// Whether one member is another, or leads to it by calls.
    pub fn reaches(&self, from: usize, to: usize) -> bool {
        let (mut reached, mut pending) = (vec![false; self.members.len()], vec![from]);
        while let Some(at) = pending.pop() {
            if !std::mem::replace(&mut reached[at], true) {
                pending.extend(self.sites.iter().filter(|site| site.caller == at).map(|site| site.callee));
            }
        }
        reached[to]
    }

    /// The caller's statement that makes the call.
    pub fn statement_of(&self, site: &Site) -> usize {
        self.function(site.caller).nodes[site.node].statement as usize
    }

    pub fn root(&self) -> &Located {
        &self.members[0]
    }

    pub fn function(&self, member: usize) -> &Function {
        &self.members[member].function
    }

    pub fn position(&self, located: &Located) -> Option<usize> {
        self.members.iter().position(|member| member.ordinal == located.ordinal && member.path == located.path)
    }

    /// The member that a call means.
    pub fn callee(&self, caller: usize, node: NodeId) -> Option<usize> {
        let at = self.sites.binary_search_by_key(&(caller, node), |site| (site.caller, site.node)).ok()?;
        Some(self.sites[at].callee)
    }

    /// The number of each member's first statement in the joined graph, then the count of all.
    pub fn starts(&self) -> Vec<u32> {
        let sizes = self.members.iter().map(|member| member.function.statements.len() as u32);
        sizes.chain([0]).scan(0, |next, size| Some(std::mem::replace(next, *next + size))).collect()
    }

    /// A call leads to its callee's entry, and the callee's exits lead on to what follows the call. A function that
    /// calls itself only gains an edge back to its entry.
    pub fn joined_graph(&self) -> JoinedGraph {
        let (starts, mut joined, mut exits) = (self.starts(), JoinedGraph::default(), Vec::new());
        for (member, &start) in self.members.iter().zip(&starts) {
            let (function, graph) = (&*member.function, Graph::of(&member.function));
            let statement = |step: usize| graph.steps.get(step).map(|&node| start + function.nodes[node].statement);
            let ends = |from, to| statement(from).zip(statement(to)).filter(|(from, to)| from != to);
            joined.control.extend(graph.control.iter().filter_map(|edge| ends(edge.from, edge.to)));
            joined.data.extend(graph.dependences.iter().filter_map(|edge| ends(edge.from, edge.to)));
            let leaving = graph.control.iter().filter(|edge| edge.to == graph.exit());
            exits.push(leaving.filter_map(|edge| statement(edge.from)).collect::<Vec<_>>());
        }
        tidy(&mut joined.control);
        let mut crossings = Vec::new();
        for site in &self.sites {
            let call = starts[site.caller] + self.statement_of(site) as u32;
            crossings.push((call, starts[site.callee]));
            let onward = &joined.control[joined.control.partition_point(|edge| edge.0 < call)..];
            for &(_, next) in onward.iter().take_while(|edge| edge.0 == call && site.caller != site.callee) {
                crossings.extend(exits[site.callee].iter().map(|&exit| (exit, next)));
            }
        }
        joined.control.extend(crossings);
        tidy(&mut joined.control);
        tidy(&mut joined.data);
        joined.data.retain(|edge| joined.control.binary_search(edge).is_err());
        joined
    }
}

fn tidy(edges: &mut Vec<(u32, u32)>) {
    edges.sort_unstable();
    edges.dedup();
}
