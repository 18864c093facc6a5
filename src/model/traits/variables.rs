//! What each variable is used for, whatever it is called.

use super::trees::place;
use super::{Bag, Family, mix};
use crate::flow::form::{Form, Head, Scope, Step, Term};

/// Pairs are formed of a variable's first so many kinds of use.
const PAIRED_USES: usize = 8;

/// A variable is of the first kind that fits it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Array,
    /// It moves by a constant, and its loop tests it.
    Counter,
    Tally,
    Accumulator,
    Computed,
    Parameter,
    /// It is only given constants.
    Flag,
    Given,
}

pub(super) fn kinds(form: &Form, outline: &[(&Step, Option<usize>)]) -> Vec<u32> {
    let start = |scope| if scope == Scope::Parameter { Kind::Parameter } else { Kind::Given };
    let mut kinds: Vec<Kind> = form.variables.iter().map(|variable| start(variable.scope)).collect();
    let mentions = |term: &Term, variable| {
        let mut is_found = false;
        term.each(&mut |part| is_found |= part.variable() == Some(variable));
        is_found
    };
    for &(step, parent) in outline {
        let is_tested =
            |variable| parent.is_some_and(|at| outline[at].0.is_loop() && mentions(&outline[at].0.term, variable));
        step.term.each(&mut |term| {
            let found = match (term.assignment(), term.head) {
                (Some((target, value)), _) => Some((
                    target,
                    match &value.parts[..] {
                        [own, by]
                            if value.head == Head::Sum && own.variable() == Some(target) && by.value().is_some() =>
                        {
                            if is_tested(target) {
                                Kind::Counter
                            } else {
                                Kind::Tally
                            }
                        }
                        parts if parts.iter().any(|part| part.root() == Some(target)) => Kind::Accumulator,
                        _ if value.value().is_some() => Kind::Flag,
                        _ => Kind::Computed,
                    },
                )),
                (_, Head::Index | Head::Length) => term.parts.first().and_then(Term::root).map(|it| (it, Kind::Array)),
                _ => None,
            };
            found.into_iter().for_each(|(variable, kind)| kinds[variable] = kinds[variable].min(kind));
        });
    }
    kinds.into_iter().map(|kind| kind as u32).collect()
}

pub(super) fn add(bag: &mut Bag, form: &Form, outline: &[(&Step, Option<usize>)]) {
    let mut uses = Vec::new();
    outline.iter().for_each(|(step, _)| collect(&step.term, step.action as u32, &mut uses));
    uses.sort_by_key(|&(variable, _)| variable);
    for own in uses.chunk_by(|a, b| a.0 == b.0) {
        own.windows(2).for_each(|pair| bag.add(Family::Chain, [pair[0].1, pair[1].1]));
        let mut distinct = Vec::with_capacity(PAIRED_USES);
        for &(variable, usage) in own {
            if distinct.len() < PAIRED_USES && !distinct.contains(&usage) {
                distinct.iter().for_each(|&other: &u32| bag.add(Family::Uses, [other.min(usage), other.max(usage)]));
                distinct.push(usage);
                bag.add(Family::TypedUse, [form.variables[variable].declared_type, usage]);
            }
        }
    }
}

/// A use is the variable's place and what stands beside it. That of an array's item is the array's.
fn collect(term: &Term, usage: u32, uses: &mut Vec<(usize, u32)>) {
    uses.extend(term.variable().map(|variable| (variable, usage)));
    for (position, part) in term.parts.iter().enumerate() {
        let beside = match (term.head, &term.parts[..]) {
            (Head::Index | Head::Address | Head::Negative | Head::Length, _) if position == 0 => usage,
            (Head::Call(_) | Head::Method(_), _) => 0,
            (_, [a, b]) => [b, a][position].head.label(),
            _ => 0,
        };
        collect(part, mix([place(term, position), beside]), uses);
    }
}
