//! One way to write each branch. A branch that leaves with a value becomes a guard, with the rest after it. A bare
//! `return` or `continue` that only skips the rest goes, and the rest becomes a branch.

use std::collections::VecDeque;

use itertools::Itertools;

use super::{Action, Head, Step, Term, leaves};

pub(super) fn tidy_function(steps: Vec<Step>) -> Vec<Step> {
    tidy(steps, Some(Action::Return))
}

/// `implied` is the jump that the end of the block amounts to. The block is built from its end.
fn tidy(steps: Vec<Step>, implied: Option<Action>) -> Vec<Step> {
    let mut rest = VecDeque::with_capacity(steps.len());
    for mut step in steps.into_iter().rev() {
        if let Some(result) =
            rest.front().filter(|next: &&Step| next.action == Action::Return).and_then(|next| next.term.variable())
        {
            return_early(&mut step, result);
        }
        if rest.front().is_some_and(|guard| step.action == Action::If && is_settled_by(&step, guard)) {
            let guard = rest.pop_front().expect("it was just seen");
            settle(&mut step, &guard);
        }
        // Other dead code stays, since it may be the alternative of an `#if`.
        if leaves(Some(&step)) && rest.len() == 1 && rest[0].term.variable().is_some() {
            rest.clear();
        }
        match step.action {
            Action::If => branch(step, &mut rest, implied),
            Action::Return if step.term.head == Head::Choice && step.term.parts.len() == 3 => {
                let origin = step.origin;
                let mut exit = || vec![Step::new(Action::Return, step.term.parts.remove(1), origin)];
                let (body, otherwise) = (exit(), exit());
                let test = step.term.parts.remove(0);
                branch(Step { body, otherwise, ..Step::new(Action::If, test, origin) }, &mut rest, implied);
            }
            _ if rest.is_empty() && is_bare(Some(&step), implied) => {}
            Action::Loop | Action::Repeat => rest.push_front(repetition(step)),
            action => {
                let implied = (action == Action::Closure).then_some(Action::Return);
                (step.body, step.otherwise) = (tidy(step.body, implied), tidy(step.otherwise, None));
                rest.push_front(step);
            }
        }
    }
    rest.into()
}

fn is_target(step: &Step) -> bool {
    matches!(step.action, Action::Label | Action::Case)
}

fn is_bare(step: Option<&Step>, jump: Option<Action>) -> bool {
    step.is_some_and(|step| Some(step.action) == jump && step.term.head == Head::Nothing)
}

fn repetition(mut step: Step) -> Step {
    step.body = tidy(step.body, Some(Action::Continue));
    if !step.body.iter().any(|inner| inner.escapes_by(Action::Continue)) {
        step.body.append(&mut step.otherwise);
    }
    // A loop that opens by testing whether to break has that for a condition.
    if let Some(first) = step.body.first().filter(|_| step.action == Action::Loop)
        && first.action == Action::If
        && is_bare(first.body.first(), Some(Action::Break))
    {
        let test = step.body.remove(0).term.negation();
        step.term = if step.term.value() == Some(1) { test } else { Term::new(Head::And, vec![step.term, test]) };
    }
    step
}

/// Given that `return result` follows the step, a last assignment of the result is a return of its value.
fn return_early(step: &mut Step, result: usize) {
    fn from_loop(steps: &mut Vec<Step>, result: usize) {
        if let [.., set, Step { action: Action::Break, .. }] = &mut steps[..]
            && set.assignment().is_some()
        {
            return_early(set, result);
            if set.action == Action::Return {
                steps.pop();
            }
        }
        for branch in steps.iter_mut().filter(|step| step.action == Action::If) {
            from_loop(&mut branch.body, result);
            from_loop(&mut branch.otherwise, result);
        }
    }
    match step.action {
        Action::Do if step.assignment().is_some_and(|(target, _)| target == result) => {
            (step.action, step.term) = (Action::Return, step.term.parts.remove(1));
        }
        Action::If => {
            [step.body.last_mut(), step.otherwise.last_mut()]
                .into_iter()
                .flatten()
                .for_each(|last| return_early(last, result));
        }
        Action::Loop | Action::Repeat => from_loop(&mut step.body, result),
        _ => {}
    }
}

/// Whether every way through a branch ends by setting a status, which decides the short guard after it. A helper that
/// checks something, and its caller's test of its result, look like this.
fn is_settled_by(branch: &Step, guard: &Step) -> bool {
    let is_settled = |last: Option<&Step>| {
        last.is_some_and(|last| {
            if last.action == Action::If { is_settled_by(last, guard) } else { status(last, guard).is_some() }
        })
    };
    let is_short = guard.body.len() <= 2 && guard.body.iter().all(|step| step.inner().next().is_none());
    let is_guard = guard.action == Action::If && guard.otherwise.is_empty() && leaves(guard.body.last());
    is_short && is_guard && is_settled(branch.body.last()) && is_settled(branch.otherwise.last())
}

/// The variable that the step sets, its constant value, and whether the guard then fires.
fn status(step: &Step, guard: &Step) -> Option<(usize, Term, bool)> {
    let (variable, value) = step.assignment()?;
    Some((variable, value.clone(), guard.term.holds_if(variable, value.value()?)?))
}

/// Moves the guard's steps to the ways on which it fires.
fn settle(branch: &mut Step, guard: &Step) {
    for steps in [&mut branch.body, &mut branch.otherwise] {
        match steps.last().and_then(|last| status(last, guard)) {
            Some((variable, value, true)) => {
                steps.pop();
                steps.extend(guard.body.iter().cloned().update(|step| _ = step.substitute(variable, &value)));
            }
            Some(_) => {}
            None => steps.last_mut().into_iter().for_each(|last| settle(last, guard)),
        }
    }
}

fn branch(mut step: Step, rest: &mut VecDeque<Step>, implied: Option<Action>) {
    if is_bare(step.otherwise.last(), implied) {
        flip(&mut step);
    }
    let skips_rest = is_bare(step.body.last(), implied) && !rest.iter().any(is_target);
    let ends = |is_last: bool| implied.filter(|_| is_last);
    step.body = tidy(step.body, ends(skips_rest || rest.is_empty()));
    step.otherwise = tidy(step.otherwise, ends(rest.is_empty()));
    if skips_rest {
        step.otherwise.extend(rest.drain(..));
    }

    if step.body.is_empty() || (leaves(step.otherwise.last()) && !leaves(step.body.last())) {
        flip(&mut step);
    }
    if leaves(step.body.last()) {
        std::mem::take(&mut step.otherwise).into_iter().rev().for_each(|next| rest.push_front(next));
        // Where both ways leave, the shorter one is the guard.
        let is_longer = (step.body.len(), step.term.is_negative()) > (rest.len(), false);
        if is_longer && leaves(rest.back()) && !rest.iter().any(is_target) {
            step.otherwise = rest.drain(..).collect();
            flip(&mut step);
            rest.extend(step.otherwise.drain(..));
        }
    } else if !step.otherwise.is_empty() && step.term.is_negative() {
        flip(&mut step);
    }
    let step = merged(step, rest);
    rest.push_front(step);
}

fn flip(step: &mut Step) {
    std::mem::swap(&mut step.body, &mut step.otherwise);
    step.term = step.term.take().negation();
}

/// Folds a branch together with the one inside it or the step after it, where one step can say the same.
fn merged(mut step: Step, rest: &mut VecDeque<Step>) -> Step {
    let is_guard = |step: &Step| step.action == Action::If && step.otherwise.is_empty();
    let is_same_jump =
        |a: &Step, b: &Step| leaves(Some(a)) && a.action != Action::Goto && (a.action, &a.term) == (b.action, &b.term);
    let truth = |step: &Step| step.term.value().filter(|value| step.action == Action::Return && matches!(value, 0 | 1));
    match (&mut step.body[..], &mut step.otherwise[..], rest.front_mut()) {
        ([inner], [], _) if is_guard(inner) => {
            step.term = Term::new(Head::And, vec![step.term, inner.term.take()]);
            step.body = std::mem::take(&mut inner.body);
            merged(step, rest)
        }
        ([exit], [], Some(next))
            if is_guard(next) && matches!(&next.body[..], [other] if is_same_jump(exit, other)) =>
        {
            step.term = Term::new(Head::Or, vec![step.term, next.term.take()]);
            rest.pop_front();
            step
        }
        ([exit], [], Some(next)) if truth(exit).zip(truth(next)).is_some_and(|(a, b)| a != b) => {
            let value = if truth(exit) == Some(1) { step.term } else { step.term.negation() };
            rest.pop_front();
            Step::new(Action::Return, value, step.origin)
        }
        ([a], [b], _) if a.assignment().zip(b.assignment()).is_some_and(|(a, b)| a.0 == b.0) => {
            let choice = Term::new(Head::Choice, vec![step.term, a.term.parts.remove(1), b.term.parts.remove(1)]);
            Step::new(Action::Do, Term::assign(a.term.parts.remove(0), choice), step.origin)
        }
        ([set], [], _) if matches!(step.term.head, Head::Less | Head::AtMost) && set.assignment().is_some() => {
            let [target, value] = [0, 1].map(|at| set.term.parts[at].clone());
            let choice = Term::new(Head::Choice, vec![step.term.clone(), value, target.clone()]);
            // Only a minimum or a maximum is more plainly said without the branch.
            if choice.head == Head::Choice {
                step
            } else {
                Step::new(Action::Do, Term::assign(target, choice), step.origin)
            }
        }
        _ => step,
    }
}
