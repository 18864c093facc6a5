//! Removes the variables that only name a value, and the initial values that nothing reads.

use super::effects::{Effects, WORLD, bit};
use super::{Action, Head, Scope, Step, Term, Variable};

/// How many steps after a definition its uses are looked for.
const REACH: usize = 24;
/// A larger value keeps its name if it is used more than once.
const MAX_COPIED_SIZE: usize = 6;
/// A larger value always keeps its name, so that a chain of temporaries cannot grow without bound.
const MAX_MOVED_SIZE: usize = 48;

#[derive(Clone, Copy, Default)]
struct Usage {
    mentions: usize,
    writes: usize,
}

/// Whether anything changed.
pub(super) fn inline(steps: &mut Vec<Step>, variables: &[Variable]) -> bool {
    let mut usage = vec![Usage::default(); variables.len()];
    for step in steps.iter() {
        step.each_term(&mut |term| {
            let target = term.parts.first().filter(|_| matches!(term.head, Head::Assign | Head::Address));
            term.variable().into_iter().for_each(|it| usage[it].mentions += 1);
            target.and_then(Term::variable).into_iter().for_each(|it| usage[it].writes += 1);
        });
    }
    let mut inliner = Inliner { variables, usage, has_changed: false };
    inliner.block(steps);
    inliner.has_changed
}

struct Inliner<'a> {
    variables: &'a [Variable],
    usage: Vec<Usage>,
    has_changed: bool,
}

impl Inliner<'_> {
    /// Going backwards, a chain of temporaries always has its next link beside its use.
    fn block(&mut self, steps: &mut Vec<Step>) {
        let mut later: Vec<(Step, Effects)> = Vec::with_capacity(steps.len());
        for mut step in steps.drain(..).rev() {
            self.block(&mut step.body);
            self.block(&mut step.otherwise);
            let start = later.len().saturating_sub(REACH);
            let definition = step.assignment().filter(|&(it, _)| self.variables[it].scope == Scope::Local);
            if definition.is_some_and(|(variable, value)| self.remove(variable, value, &mut later[start..])) {
                self.has_changed = true;
            } else {
                let effects = Effects::of_step(&step, self.variables);
                later.push((step, effects));
            }
        }
        steps.extend(later.into_iter().rev().map(|(step, _)| step));
    }

    /// `later` has the steps that follow the definition, the nearest last.
    fn remove(&mut self, variable: usize, value: &Term, later: &mut [(Step, Effects)]) -> bool {
        let touches = |effects: &Effects| (effects.reads | effects.writes) & bit(variable) != 0;
        if value.value().is_some()
            && let Some((next, effects)) = later.iter().rfind(|(_, effects)| touches(effects))
            && next.assignment().is_some_and(|(target, _)| target == variable)
            && effects.reads & bit(variable) == 0
        {
            self.usage[variable].writes -= 1;
            self.usage[variable].mentions -= 1;
            return true;
        }
        let (uses, is_pure) = (self.usage[variable].mentions.saturating_sub(1), value.is_pure());
        let largest = if uses <= 1 { MAX_MOVED_SIZE } else { MAX_COPIED_SIZE * usize::from(is_pure) };
        if self.usage[variable].writes != 1 || value.size() > largest || (uses == 0 && !is_pure) {
            return false;
        }
        let own = Effects::of_term(value, self.variables);
        // Taking an address changes nothing yet, and no write to what is there changes the address.
        let place = value.root().filter(|_| value.head == Head::Address).map_or(0, |root| bit(root) | bit(variable));
        let own = Effects { reads: (own.reads | bit(variable)) & !place, writes: own.writes & !place };
        // A plain reading is taken to stay true across calls, as it must where the source repeats it.
        let spoiled_by = (own.reads | own.writes) & if is_pure { !WORLD } else { u64::MAX };
        let (mut found, mut first) = (0, later.len());
        while found < uses {
            let Some((step, effects)) = first.checked_sub(1).map(|at| &later[at]) else { return false };
            first -= 1;
            let (mut in_term, mut in_all) = (0, 0);
            if touches(effects) {
                step.term.each(&mut |term| in_term += usize::from(term.variable() == Some(variable)));
                step.each_term(&mut |term| in_all += usize::from(term.variable() == Some(variable)));
            }
            found += in_all;
            let is_read_first = found == uses && in_all == in_term && !step.is_loop();
            let is_spoiled = effects.writes & spoiled_by != 0 || (effects.reads & own.writes != 0);
            if !is_read_first && (is_spoiled || (!is_pure && in_all > 0) || step.action == Action::Case) {
                return false;
            }
        }
        value.each(&mut |term| {
            term.variable().into_iter().for_each(|it| self.usage[it].mentions = self.usage[it].mentions + uses - 1);
        });
        for (step, effects) in later[first..].iter_mut().filter(|(_, effects)| touches(effects)) {
            step.substitute(variable, value);
            *effects = Effects::of_step(step, self.variables);
        }
        true
    }
}
