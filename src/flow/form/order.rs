//! One order for independent steps: each comes as early as those that it depends on allow, and ties go by shape.

use super::effects::Effects;
use super::{Action, Step, Variable};
use crate::syntax::hash_of;

pub(super) fn sort(steps: &mut Vec<Step>, variables: &[Variable]) {
    // `a = 0` and `b = 0` have one shape, and are told apart by how their variables are used elsewhere.
    let mut uses = vec![0_u32; variables.len()];
    for step in steps.iter() {
        step.each_term(&mut |term| {
            for variable in term.parts.iter().filter_map(|part| part.variable()) {
                uses[variable] = uses[variable].wrapping_add(term.shape);
            }
        });
    }
    sort_block(steps, variables, &uses);
}

fn sort_block(steps: &mut Vec<Step>, variables: &[Variable], uses: &[u32]) {
    for step in steps.iter_mut() {
        sort_block(&mut step.body, variables, uses);
        sort_block(&mut step.otherwise, variables, uses);
    }
    if steps.len() < 2 {
        return;
    }
    // For each bit, the latest round in which it is read, and in which it is written.
    let (mut read, mut written) = ([0_u32; 64], [0_u32; 64]);
    let bits = |set: u64| {
        std::iter::successors(Some(set), |set| Some(set & set.wrapping_sub(1)))
            .take_while(|&set| set != 0)
            .map(|set| set.trailing_zeros() as usize)
    };
    let place = |step: Step| {
        let mut effects = Effects::of_step(&step, variables);
        let is_fixed =
            matches!(step.action, Action::Return | Action::Throw | Action::Case | Action::Catch | Action::Finally);
        if is_fixed || step.escapes_by(Action::Break) || step.escapes_by(Action::Continue) {
            effects.writes = u64::MAX;
        }
        let after_writes = bits(effects.reads | effects.writes).map(|bit| written[bit]);
        let round = 1 + after_writes.chain(bits(effects.writes).map(|bit| read[bit])).max().unwrap_or(0);
        bits(effects.reads).for_each(|bit| read[bit] = read[bit].max(round));
        bits(effects.writes).for_each(|bit| written[bit] = round);
        let mut used = 0_u64;
        step.term.each(&mut |term| used = used.wrapping_add(term.variable().map_or(0, |it| hash_of([uses[it]]))));
        ((round, step.shape(), used), step)
    };
    let mut placed: Vec<_> = steps.drain(..).map(place).collect();
    placed.sort_by_key(|&(place, _)| place);
    steps.extend(placed.into_iter().map(|(_, step)| step));
}
