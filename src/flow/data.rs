//! Data dependences, by reaching definitions.
//!
//! A write through a variable (`a[i] = x`, `p->next = q`, `&v`) both uses and defines it. Such writes
//! form a chain, which keeps every dependence reachable without an edge between each two of them.

use fixedbitset::FixedBitSet;

use super::{Branch, ControlEdge, Dependence, StepId};
use crate::syntax::{Function, Kind, NodeId, Role, Slot};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Variable {
    Local(u32),
    /// A global or a field of `this`, by name.
    Outer(u32),
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    Read,
    Write,
    Modify,
}

struct Accesses<'a> {
    function: &'a Function,
    is_step: FixedBitSet,
    definitions: Vec<(Variable, StepId)>,
    uses: Vec<(Variable, StepId, usize)>,
}

pub(super) fn dependences(function: &Function, steps: &[NodeId], control: &[ControlEdge]) -> Vec<Dependence> {
    let mut is_step = FixedBitSet::with_capacity(function.nodes.len());
    is_step.extend(steps.iter().copied());
    let mut accesses = Accesses { function, is_step, definitions: Vec::new(), uses: Vec::new() };
    for (step, &node) in steps.iter().enumerate() {
        accesses.collect(node, step, Access::Read);
    }
    let Accesses { mut definitions, uses, .. } = accesses;
    // Sorted, one variable's definitions are one range of bits.
    definitions.sort_unstable();
    definitions.dedup();
    let range_of = |variable: Variable| {
        definitions.partition_point(|other| other.0 < variable)
            ..definitions.partition_point(|other| other.0 <= variable)
    };
    let mut defined_by = vec![Vec::new(); steps.len()];
    for (definition, &(variable, step)) in definitions.iter().enumerate() {
        defined_by[step].push((definition, range_of(variable)));
    }

    let mut reaching = vec![FixedBitSet::with_capacity(definitions.len()); steps.len() + 1];
    let mut leaving = FixedBitSet::with_capacity(definitions.len());
    let mut settled = false;
    while !std::mem::replace(&mut settled, true) {
        for edge in control {
            leaving.clone_from(&reaching[edge.from]);
            for (definition, rivals) in &defined_by[edge.from] {
                // A step that throws may not have got as far as its assignment.
                if edge.branch != Branch::Exception {
                    leaving.remove_range(rivals.clone());
                }
                leaving.insert(*definition);
            }
            if !leaving.is_subset(&reaching[edge.to]) {
                reaching[edge.to].union_with(&leaving);
                settled &= edge.to > edge.from;
            }
        }
    }

    let mut dependences = Vec::new();
    for (variable, to, token) in uses {
        let reached = range_of(variable).filter(|&definition| reaching[to].contains(definition));
        dependences.extend(reached.map(|definition| Dependence { from: definitions[definition].1, to, token }));
    }
    dependences.retain(|dependence| dependence.from != dependence.to);
    dependences.sort_unstable();
    dependences
}

impl Accesses<'_> {
    fn collect(&mut self, node: NodeId, step: StepId, access: Access) {
        let f = self.function;
        let kind = f.nodes[node].kind;
        if kind == Kind::Name {
            return self.record(node, step, access);
        }
        let through = if access == Access::Read { Access::Read } else { Access::Modify };
        let on_this =
            kind == Kind::Member && f.source.is(f.first_token(node), "this") && f.nodes[node].tokens().len() == 3;
        for (position, child) in f.tree_children(node).enumerate() {
            if self.is_step.contains(child) {
                continue;
            }
            let declares = f.first_token(child).role == Role::Local(f.nodes[child].tokens().start as u32);
            let access = match (kind, f.operator(node)) {
                _ if declares && f.nodes[child].kind == Kind::Name => {
                    // A bare `int x;` gives no value.
                    let is_bare = matches!(kind, Kind::Declaration | Kind::Declarator) && !self.has_value(node);
                    if is_bare { continue } else { Access::Write }
                }
                _ if on_this => access,
                _ if position > 0 => Access::Read,
                (Kind::Assign, Some(b"=")) => Access::Write,
                (Kind::Assign | Kind::Update, _) | (Kind::Unary, Some(b"&")) => Access::Modify,
                (Kind::Member | Kind::Index, _) | (Kind::Unary, Some(b"*")) => through,
                _ => Access::Read,
            };
            self.collect(child, step, access);
        }
    }

    fn has_value(&self, declaration: NodeId) -> bool {
        let f = self.function;
        let follows_equals = |value: NodeId| f.source.is(&f.tokens[f.nodes[value].tokens().start - 1], "=");
        f.nodes[declaration].kind == Kind::Declarator && f.children_in(declaration, Slot::Value).next().is_some()
            || f.children_in(declaration, Slot::Value).any(follows_equals)
    }

    fn record(&mut self, name: NodeId, step: StepId, access: Access) {
        let f = self.function;
        let at = f.nodes[name].tokens().start;
        let variable = match f.tokens[at].role {
            Role::Local(declaration) => Variable::Local(declaration),
            Role::Global => Variable::Outer(f.tokens[at].text),
            Role::Field if f.source.is(&f.tokens[at - 2], "this") => Variable::Outer(f.tokens[at].text),
            _ => return,
        };
        if access != Access::Write {
            self.uses.push((variable, step, at));
        }
        if access != Access::Read {
            self.definitions.push((variable, step));
        }
    }
}
