//! What a step reads and writes, as sets of bits. A write through a variable counts as a write of it.

use super::{Action, Head, Scope, Step, Term, Variable};

/// Memory, input and output, and whether the function goes on at all. The variables share the other bits.
pub(super) const WORLD: u64 = 1 << 63;

#[derive(Clone, Copy, Default)]
pub(super) struct Effects {
    pub reads: u64,
    pub writes: u64,
}

pub(super) fn bit(variable: usize) -> u64 {
    1 << (variable % 63)
}

impl Effects {
    pub fn of_step(step: &Step, variables: &[Variable]) -> Self {
        let mut effects = Self::default();
        effects.add_step(step, variables);
        effects
    }

    pub fn of_term(term: &Term, variables: &[Variable]) -> Self {
        let mut effects = Self::default();
        effects.add_term(term, variables);
        effects
    }

    fn add_step(&mut self, step: &Step, variables: &[Variable]) {
        let own = Self::of_term(&step.term, variables);
        self.reads |= own.reads;
        self.writes |= own.writes;
        match (step.action, step.term.head) {
            (Action::Return | Action::Throw | Action::Assert, _) => self.writes |= WORLD,
            (Action::Goto | Action::Label, _) => self.writes = u64::MAX,
            // A call whose result is unused is there for what it does to its arguments.
            (Action::Do, Head::Call(_) | Head::Method(_) | Head::Recursion) => {
                let passed = step.term.parts.iter().filter_map(Term::variable);
                passed.filter(|&it| !variables[it].is_scalar).for_each(|it| self.writes |= bit(it));
            }
            // An operator with no visible effect is a macro, or was misread.
            (Action::Do, Head::Other(_)) => self.writes |= own.reads | WORLD,
            _ => {}
        }
        step.inner().for_each(|inner| self.add_step(inner, variables));
    }

    fn add_term(&mut self, term: &Term, variables: &[Variable]) {
        let root = || term.parts.first().and_then(Term::root).map_or(0, bit);
        match term.head {
            Head::Variable(variable) => {
                let is_outer = variables[variable as usize].scope == Scope::Outer;
                self.reads |= bit(variable as usize) | if is_outer { WORLD } else { 0 };
            }
            Head::Assign | Head::Address => self.writes |= root(),
            Head::Method(_) => self.writes |= root() | WORLD,
            Head::Call(_) | Head::Recursion => self.writes |= WORLD,
            Head::Index | Head::Field(_) | Head::Length | Head::Query(_) | Head::New(_) => self.reads |= WORLD,
            _ => {}
        }
        let is_set = term.assignment().is_some_and(|(target, _)| variables[target].scope != Scope::Outer);
        term.parts.iter().skip(is_set.into()).for_each(|part| self.add_term(part, variables));
    }
}

impl Term {
    /// Whether evaluating it twice is the same as evaluating it once.
    pub(super) fn is_pure(&self) -> bool {
        !matches!(self.head, Head::Call(_) | Head::Method(_) | Head::Recursion | Head::New(_) | Head::Assign)
            && self.parts.iter().all(Self::is_pure)
    }
}
