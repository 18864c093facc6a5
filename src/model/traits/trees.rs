//! Pieces of the canonical steps, from single leaves to whole statements in their context.

use super::{Bag, Family, mix};
use crate::flow::form::{Action, Head, Step, Term};

pub(super) fn add(bag: &mut Bag, outline: &[(&Step, Option<usize>)], kinds: &[u32]) {
    let mut loop_depths: Vec<u32> = Vec::with_capacity(outline.len());
    for &(step, parent) in outline {
        let outer = parent.map(|at| outline[at].0);
        let loops = parent.map_or(0, |at| loop_depths[at] + u32::from(outline[at].0.is_loop()));
        loop_depths.push(loops);
        let actions = std::iter::successors(parent, |&at| outline[at].1).map(|at| outline[at].0.action as u32);
        let action = step.action as u32;

        let governor = outer.filter(|outer| outer.action == Action::If).map(gist);
        let mut reader = Reader { bag, kinds, governor, seen: Vec::new(), pattern: 0 };
        let typed = reader.term(&step.term, [action, 0]);
        let pattern = reader.pattern;
        bag.add(Family::Pattern, [step.shape(), pattern]);
        bag.add(Family::Nesting, [action, step.term.head.code().0, mix(actions.take(3))]);
        bag.add(Family::Nesting, [action, typed, loops.min(3), 0]);
        if let Some(outer) = outer {
            bag.add(Family::Enclosure, [gist(outer), gist(step)]);
            bag.add(Family::Enclosure, [outer.shape(), step.shape(), 0]);
        }
    }
}

/// A step's action and the top of its term.
pub(super) fn gist(step: &Step) -> u32 {
    mix([step.action as u32, fork(&step.term)])
}

fn fork(term: &Term) -> u32 {
    mix([term.head.label()].into_iter().chain(term.parts.iter().take(4).map(|part| part.head.label())))
}

fn skeleton(term: &Term, levels: u32) -> u32 {
    let parts = term.parts.iter().take(if levels == 0 { 0 } else { 4 });
    mix([term.head.code().0].into_iter().chain(parts.map(|part| skeleton(part, levels - 1))))
}

/// Where a part stands in a term.
pub(super) fn place(term: &Term, position: usize) -> u32 {
    mix([term.head.label(), if term.head.is_commutative() { 0 } else { position.min(2) as u32 }])
}

struct Reader<'a> {
    bag: &'a mut Bag,
    kinds: &'a [u32],
    governor: Option<u32>,
    /// The first few variables of the step, and a hash of the order in which they recur.
    seen: Vec<usize>,
    pattern: u32,
}

impl Reader<'_> {
    /// `above` has the term's place and its parent's. Returns the term's hash with its variables' kinds.
    fn term(&mut self, term: &Term, above: [u32; 2]) -> u32 {
        let label = term.variable().map_or(term.head.label(), |variable| self.kinds[variable]);
        self.bag.add(Family::Link, [above[0], label]);
        match term.head {
            Head::Variable(variable) => {
                let number = self.seen.iter().take_while(|&&other| other != variable as usize).count();
                self.seen.extend((number == self.seen.len() && number < 16).then_some(variable as usize));
                self.pattern = mix([self.pattern, number as u32]);
            }
            Head::Number(_) | Head::Text(_) => self.bag.add(Family::Literal, [label]),
            Head::Name(name)
            | Head::Field(name)
            | Head::Call(name)
            | Head::Query(name)
            | Head::Method(name)
            | Head::New(name) => {
                self.bag.add(Family::Name, [name]);
            }
            _ => {}
        }
        if term.parts.is_empty() {
            self.bag.add(Family::Path, [above[1], above[0], label]);
            if let Some(governor) = self.governor.filter(|_| term.variable().is_none()) {
                self.bag.add(Family::Governed, [governor, label]);
            }
            return label;
        }
        let mut typed = label;
        for (position, part) in term.parts.iter().enumerate() {
            typed = mix([typed, self.term(part, [place(term, position), above[0]])]);
        }
        self.bag.add(Family::Fork, [fork(term)]);
        self.bag.add(Family::TypedSubtree, [typed]);
        if term.parts.iter().any(|part| !part.parts.is_empty()) {
            self.bag.add(Family::Subtree, [term.shape]);
            self.bag.add(Family::Skeleton, [skeleton(term, 2)]);
        }
        typed
    }
}
