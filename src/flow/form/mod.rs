//! The canonical form of a functionality, which the usual ways of rewriting it share: any kind of loop, flipped
//! branches and comparisons, early returns, `i++` or `i += 1`, temporaries, helpers, and the order of independent
//! statements.
//!
//! It shows likeness, and proves nothing: it ignores aliasing, overflow and NaN. To ask whether one statement means
//! what another does, use [`super::meaning`].

mod effects;
mod expression;
mod helper;
mod lower;
mod order;
mod structure;
mod temporaries;
mod term;

use super::Functionality;
use crate::syntax::{Token, hash_of};
pub use term::{Head, Term};

pub struct Form {
    pub steps: Vec<Step>,
    pub variables: Vec<Variable>,
}

#[derive(Clone)]
pub struct Step {
    pub action: Action,
    /// What it does, tests or gives. [`Head::Nothing`] if there is no such thing.
    pub term: Term,
    pub body: Vec<Step>,
    /// An `else`, a `try`'s handlers, or the update of a loop that a `continue` leads to.
    pub otherwise: Vec<Step>,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Do,
    If,
    Loop,
    /// A loop that tests after its body.
    Repeat,
    Switch,
    Case,
    Try,
    Catch,
    Finally,
    Synchronized,
    /// The body of a lambda, or of a local class's method.
    Closure,
    Assert,
    Return,
    Throw,
    Break,
    Continue,
    Goto,
    Label,
}

/// The statement that a step was made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Origin {
    pub member: usize,
    pub statement: usize,
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub scope: Scope,
    /// The member that names it, and a token that does. The form's own variables have none.
    pub name: Option<(usize, Token)>,
    /// The hash of its type's name, or 0.
    pub declared_type: u32,
    /// Whether it is a plain number, which no callee can change.
    pub is_scalar: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Parameter,
    Local,
    /// A global, or a field of `this`.
    Outer,
}

impl Form {
    pub fn of(functionality: &Functionality) -> Self {
        let (steps, variables) = lower::lower(functionality);
        let mut steps = structure::tidy_function(steps);
        // A value that has been put in place may be a condition to flip, or a choice to return.
        if temporaries::inline(&mut steps, &variables) {
            steps = structure::tidy_function(steps);
        }
        order::sort(&mut steps, &variables);
        Self { steps, variables }
    }

    /// Every step in preorder, each with the position of the one that it is in.
    pub fn outline(&self) -> Vec<(&Step, Option<usize>)> {
        fn push<'a>(steps: &'a [Step], parent: Option<usize>, all: &mut Vec<(&'a Step, Option<usize>)>) {
            for step in steps {
                let own = Some(all.len());
                all.push((step, parent));
                push(&step.body, own, all);
                push(&step.otherwise, own, all);
            }
        }
        let mut all = Vec::new();
        push(&self.steps, None, &mut all);
        all
    }
}

impl Step {
    fn new(action: Action, term: Term, origin: Origin) -> Self {
        Self { action, term, body: Vec::new(), otherwise: Vec::new(), origin }
    }

    /// A hash of its action and its term's shape, without the steps inside it.
    pub fn shape(&self) -> u32 {
        hash_of([self.action as u32, self.term.shape]) as u32
    }

    pub fn is_loop(&self) -> bool {
        matches!(self.action, Action::Loop | Action::Repeat)
    }

    /// The variable that it sets as a whole, and the value.
    pub fn assignment(&self) -> Option<(usize, &Term)> {
        self.term.assignment().filter(|_| self.action == Action::Do)
    }

    fn inner(&self) -> impl Iterator<Item = &Self> {
        self.body.iter().chain(&self.otherwise)
    }

    /// Visits the terms of this step and of those inside it, and all their parts.
    fn each_term(&self, visit: &mut impl FnMut(&Term)) {
        self.term.each(visit);
        self.inner().for_each(|step| step.each_term(visit));
    }

    /// Puts `value` for a variable here and in the steps inside, and says how often.
    fn substitute(&mut self, variable: usize, value: &Term) -> usize {
        let inner = self.body.iter_mut().chain(&mut self.otherwise).map(|step| step.substitute(variable, value));
        inner.sum::<usize>() + self.term.substitute(variable, value)
    }

    /// Whether it is, or holds, a `break` or `continue` that leads out of it.
    fn escapes_by(&self, jump: Action) -> bool {
        let catches = self.is_loop() || (self.action, jump) == (Action::Switch, Action::Break);
        self.action == jump || (!catches && self.inner().any(|step| step.escapes_by(jump)))
    }
}

/// Whether control never reaches the end of these steps.
fn leaves(last: Option<&Step>) -> bool {
    last.is_some_and(|step| match step.action {
        Action::Return | Action::Throw | Action::Break | Action::Continue | Action::Goto => true,
        Action::If => leaves(step.body.last()) && leaves(step.otherwise.last()),
        _ => false,
    })
}

#[cfg(test)]
mod tests;
