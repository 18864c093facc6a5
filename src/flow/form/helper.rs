//! Puts a helper's steps in the place of its call.

use super::lower::{Frame, Lowering, declares};
use super::{Action, Head, Scope, Step, Term, leaves, structure};
use crate::flow::MAX_HELPER_TOKENS;
use crate::flow::calls::parameters;
use crate::syntax::{Function, Kind, NodeId, Role};

/// A helper is put in place again at further calls only up to this many tokens, or it would drown its caller.
const MAX_REPEATED_TOKENS: usize = 160;
/// A larger argument is given a variable, not copied to each use.
const MAX_COPIED_ARGUMENT: usize = 4;

impl Lowering<'_> {
    /// The call's result, after the helper's steps. For any other call, its arguments.
    pub fn helper_call(&mut self, call: NodeId, list: NodeId) -> Result<Term, Vec<Term>> {
        let arguments = self.operands(list);
        let callee = self.functionality.callee(self.frame.origin.member, call);
        let Some(callee) = callee.filter(|&callee| self.may_inline(callee)) else {
            let is_recursive = callee.is_some_and(|callee| self.is_being_read(callee));
            return if is_recursive { Ok(Term::new(Head::Recursion, arguments)) } else { Err(arguments) };
        };
        let mut steps = self.helper_steps(callee, arguments);
        if let [Step { action: Action::Return, term, .. }] = &mut steps[..] {
            return Ok(term.take());
        }
        let result = self.temporary();
        absorb_returns(&mut steps, &result, false);
        self.steps.extend(steps);
        Ok(result)
    }

    /// In `return helper()`, the helper's returns are the caller's.
    pub fn return_through_helper(&mut self, call: NodeId) -> bool {
        let f = self.frame.function;
        let callee = self.functionality.callee(self.frame.origin.member, call).filter(|&it| self.may_inline(it));
        let Some((callee, list)) = callee.zip(f.children(call).last()) else { return false };
        let arguments = self.operands(list);
        let steps = self.helper_steps(callee, arguments);
        self.steps.extend(steps);
        true
    }

    /// In `x = helper()`, the helper's steps set `x` themselves.
    pub fn redirect_result(&mut self, result: usize, target: usize) -> bool {
        let (is_result, own) = (self.variables[result].name.is_none(), self.frame.origin.member);
        let helper_steps = self.steps.iter_mut().rev().take_while(|step| is_result && step.origin.member != own);
        helper_steps.map(|step| step.substitute(result, &Term::leaf(Head::Variable(target as u32)))).sum::<usize>() > 0
    }

    fn is_being_read(&self, member: usize) -> bool {
        member == self.frame.origin.member || self.callers.contains(&member)
    }

    fn may_inline(&self, callee: usize) -> bool {
        let (done, tokens) = (self.inlined[callee], self.functionality.function(callee).tokens.len());
        let has_room = self.inlined.iter().sum::<usize>() + tokens <= MAX_HELPER_TOKENS;
        !self.is_being_read(callee) && (done == 0 || (done + tokens <= MAX_REPEATED_TOKENS && has_room))
    }

    fn helper_steps(&mut self, callee: usize, arguments: Vec<Term>) -> Vec<Step> {
        let caller = std::mem::replace(&mut self.frame, Frame::of(self.functionality, callee));
        let helper = self.frame.function;
        self.inlined[callee] += helper.tokens.len();
        self.callers.push(caller.origin.member);
        for (parameter, argument) in parameters(helper).zip(arguments) {
            let Some(name) = helper.children(parameter).find(|&child| declares(helper, child)) else { continue };
            let declaration = helper.nodes[name].tokens().start as u32;
            if argument.size() <= MAX_COPIED_ARGUMENT && argument.is_pure() && !is_assigned(helper, declaration) {
                self.frame.locals.insert(declaration, argument);
            } else if let Some(variable) = self.declare_in(parameter, Scope::Local) {
                self.steps.push(Step::new(Action::Do, Term::assign(variable, argument), caller.origin));
            }
        }
        let steps = self.block([helper.body()]);
        self.callers.pop();
        self.frame = caller;
        structure::tidy_function(steps)
    }
}

fn is_assigned(function: &Function, declaration: u32) -> bool {
    function.nodes.windows(2).any(|pair| {
        matches!(pair[0].kind, Kind::Assign | Kind::Update)
            && pair[1].kind == Kind::Name
            && function.tokens[pair[1].tokens().start].role == Role::Local(declaration)
    })
}

/// Each `return` sets the result instead, and what it skipped becomes an `else`.
fn absorb_returns(steps: &mut Vec<Step>, result: &Term, is_in_loop: bool) {
    let mut at = 0;
    while at < steps.len() {
        let returns = |step: &Step| step.action == Action::Return;
        if returns(&steps[at]) {
            let Step { term, origin, .. } = steps.split_off(at).swap_remove(0);
            let has_value = term.head != Head::Nothing;
            steps.extend(has_value.then(|| Step::new(Action::Do, Term::assign(result.clone(), term), origin)));
            steps.extend(is_in_loop.then(|| Step::new(Action::Break, Term::nothing(), origin)));
            return;
        }
        let body = &steps[at].body;
        if steps[at].action == Action::If && !is_in_loop && leaves(body.last()) && body.iter().any(returns) {
            let rest = steps.split_off(at + 1);
            steps[at].otherwise.extend(rest);
        }
        let step = &mut steps[at];
        let is_in_loop = is_in_loop || step.is_loop() || step.action == Action::Switch;
        if step.action != Action::Closure {
            absorb_returns(&mut step.body, result, is_in_loop);
            absorb_returns(&mut step.otherwise, result, is_in_loop);
        }
        at += 1;
    }
}
