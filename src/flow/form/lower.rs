//! From statements to steps. Every loop becomes a `while`, and a plain `switch` a chain of `if`s.

use rustc_hash::FxHashMap;

use super::{Action, Head, Origin, Scope, Step, Term, Variable, leaves};
use crate::flow::Functionality;
use crate::flow::calls::parameters;
use crate::syntax::{Function, Kind, NodeId, Role, Slot, TokenKind};

/// A longer `switch` is a table, which nobody writes as `if`s.
const MAX_CHAINED_CASES: usize = 16;

pub(super) struct Lowering<'a> {
    pub functionality: &'a Functionality,
    pub variables: Vec<Variable>,
    pub outer: FxHashMap<u32, Term>,
    /// The function that is being read, and those whose calls led to it.
    pub frame: Frame<'a>,
    pub callers: Vec<usize>,
    /// The tokens of helpers that have been put in place, by member.
    pub inlined: Vec<usize>,
    /// The steps of the present block so far.
    pub steps: Vec<Step>,
    /// The `i++`s to put after the present statement, unless they must stay where they are.
    pub afterwards: Option<Vec<Term>>,
}

pub(super) struct Frame<'a> {
    pub function: &'a Function,
    pub origin: Origin,
    /// What each variable stands for, by the token that declares it.
    pub locals: FxHashMap<u32, Term>,
}

impl<'a> Frame<'a> {
    pub fn of(functionality: &'a Functionality, member: usize) -> Self {
        let origin = Origin { member, statement: 0 };
        Self { function: functionality.function(member), origin, locals: FxHashMap::default() }
    }
}

pub(super) fn lower(functionality: &Functionality) -> (Vec<Step>, Vec<Variable>) {
    let mut lowering = Lowering {
        functionality,
        variables: Vec::new(),
        outer: FxHashMap::default(),
        frame: Frame::of(functionality, 0),
        callers: Vec::new(),
        inlined: vec![0; functionality.members.len()],
        steps: Vec::new(),
        afterwards: None,
    };
    let function = lowering.frame.function;
    parameters(function).for_each(|parameter| _ = lowering.declare_in(parameter, Scope::Parameter));
    (lowering.block([function.body()]), lowering.variables)
}

impl Lowering<'_> {
    pub fn block(&mut self, nodes: impl IntoIterator<Item = NodeId>) -> Vec<Step> {
        let outer = (std::mem::take(&mut self.steps), self.afterwards.take(), self.frame.origin);
        nodes.into_iter().for_each(|node| self.statement(node));
        (self.afterwards, self.frame.origin) = (outer.1, outer.2);
        std::mem::replace(&mut self.steps, outer.0)
    }

    pub fn push(&mut self, action: Action, term: Term) {
        self.push_nested(action, term, Vec::new(), Vec::new());
    }

    pub fn push_nested(&mut self, action: Action, term: Term, body: Vec<Step>, otherwise: Vec<Step>) {
        self.steps.push(Step { action, term, body, otherwise, origin: self.frame.origin });
    }

    fn statement(&mut self, node: NodeId) {
        let f = self.frame.function;
        let kind = f.nodes[node].kind;
        if !kind.is_group() {
            self.frame.origin.statement = f.nodes[node].statement as usize;
        }
        let part = |slot| f.children_in(node, slot);
        let nested = || f.children(node).filter(|&child| f.is_statement(child) || f.nodes[child].kind.is_group());
        match kind {
            Kind::Block | Kind::Members | Kind::Class => nested().for_each(|child| self.statement(child)),
            Kind::Arm => {
                f.children(node).for_each(|child| self.statement(child));
                if !leaves(self.steps.last()) {
                    self.push(Action::Break, Term::nothing());
                }
            }
            Kind::Expression | Kind::Sequence => f.children(node).for_each(|child| self.statement(child)),
            Kind::Declaration => self.declaration(node),
            Kind::If => {
                let test = self.first(part(Slot::Condition));
                let (body, otherwise) = (self.block(part(Slot::Body)), self.block(part(Slot::Else)));
                self.push_nested(Action::If, test, body, otherwise);
            }
            Kind::While | Kind::DoWhile | Kind::For => {
                part(Slot::Init).for_each(|child| self.statement(child));
                let test = part(Slot::Condition).next().map_or(Term::number(1), |test| self.term(test));
                let (body, update) = (self.block(part(Slot::Body)), self.block(part(Slot::Update)));
                let tests_last = kind == Kind::DoWhile && test.value() != Some(1);
                self.push_nested(if tests_last { Action::Repeat } else { Action::Loop }, test, body, update);
            }
            Kind::ForEach => self.for_each(node),
            Kind::Switch => {
                let (subject, body) = (self.first(part(Slot::Condition)), self.block(part(Slot::Body)));
                self.switch(subject, body);
            }
            Kind::Case | Kind::Labeled => {
                let values = f.tree_children(node).filter(|_| kind == Kind::Case).map(|child| self.term(child));
                let values = Term::new(Head::Nothing, values.collect());
                self.push(if kind == Kind::Case { Action::Case } else { Action::Label }, values);
                nested().for_each(|child| self.statement(child));
            }
            Kind::Try => {
                part(Slot::Init).for_each(|child| self.statement(child));
                let handlers = nested().filter(|&child| matches!(f.nodes[child].kind, Kind::Catch | Kind::Finally));
                let (body, handlers) = (self.block(part(Slot::Body)), self.block(handlers));
                self.push_nested(Action::Try, Term::nothing(), body, handlers);
            }
            Kind::Catch | Kind::Finally | Kind::Synchronized | Kind::Method => {
                let (action, term) = match kind {
                    Kind::Catch => (Action::Catch, self.first(f.tree_children(node))),
                    Kind::Synchronized => (Action::Synchronized, self.first(f.tree_children(node))),
                    Kind::Finally => (Action::Finally, Term::nothing()),
                    _ => (Action::Closure, Term::nothing()),
                };
                let body = self.block(nested());
                self.push_nested(action, term, body, Vec::new());
            }
            Kind::Return | Kind::Yield => {
                if !f.children(node).next().is_some_and(|value| self.return_through_helper(value)) {
                    let value = self.first(f.children(node));
                    self.push(Action::Return, value);
                }
            }
            Kind::Throw | Kind::Assert => {
                let term = self.first(f.children(node));
                self.push(if kind == Kind::Throw { Action::Throw } else { Action::Assert }, term);
            }
            Kind::Break | Kind::Continue if f.children(node).next().is_none() => {
                self.push(if kind == Kind::Break { Action::Break } else { Action::Continue }, Term::nothing());
            }
            Kind::Break | Kind::Continue | Kind::Goto | Kind::Leave => self.push(Action::Goto, Term::nothing()),
            _ => self.simple(|this| this.term(node)),
        }
    }

    fn first(&mut self, mut nodes: impl Iterator<Item = NodeId>) -> Term {
        nodes.next().map_or_else(Term::nothing, |node| self.term(node))
    }

    /// An expression that stands for its effects alone.
    fn simple(&mut self, build: impl FnOnce(&mut Self) -> Term) {
        let outer = self.afterwards.replace(Vec::new());
        let mut term = build(self);
        if let Some((target, value)) = term.assignment()
            && value.variable().is_some_and(|result| self.redirect_result(result, target))
        {
            term = Term::nothing();
        }
        let afterwards = std::mem::replace(&mut self.afterwards, outer).unwrap_or_default();
        let has_effect = |term: &Term| {
            matches!(term.head, Head::Call(_) | Head::New(_) | Head::Recursion)
                || !(term.parts.is_empty() || matches!(term.head, Head::Index | Head::Field(_)))
        };
        for term in [term].into_iter().chain(afterwards).filter(has_effect) {
            self.push(Action::Do, term);
        }
    }

    fn declaration(&mut self, node: NodeId) {
        let f = self.frame.function;
        self.declare_in(node, Scope::Local);
        let declarators = f.children(node).filter(|&child| f.nodes[child].kind == Kind::Declarator);
        // A resource of a `try` has no declarator.
        for holder in declarators.chain([node]) {
            let name = f.children(holder).find(|&child| declares(f, child));
            let follows_equals = |child: NodeId| f.source.is(&f.tokens[f.nodes[child].tokens().start - 1], "=");
            let value = f.children_in(holder, Slot::Value).last();
            if let Some((name, value)) = name.zip(value.filter(|&value| holder != node || follows_equals(value))) {
                self.simple(|this| Term::assign(this.term(name), this.term(value)));
            }
        }
    }

    /// Notes the variables that a declaration or a parameter introduces, and returns the last.
    pub fn declare_in(&mut self, node: NodeId, scope: Scope) -> Option<Term> {
        let f = self.frame.function;
        let type_name = f.children(node).find(|&child| f.nodes[child].kind == Kind::Type).map(|it| f.first_token(it));
        let holders = f.children(node).filter(|&child| f.nodes[child].kind == Kind::Declarator).chain([node]);
        let names = holders.flat_map(|holder| f.children(holder)).filter(|&child| declares(f, child));
        let declare = |name: NodeId| {
            let at = f.nodes[name].tokens().start;
            let is_any = |at: usize, texts: &[&str]| {
                f.tokens.get(at).is_some_and(|token| texts.iter().any(|text| f.source.is(token, text)))
            };
            let is_indirect = is_any(at.wrapping_sub(1), &["*", "]", "..."]) || is_any(at + 1, &["["]);
            let term = self.add(Variable {
                scope,
                name: Some((self.frame.origin.member, f.tokens[at])),
                declared_type: type_name.map_or(0, |token| token.text),
                is_scalar: !is_indirect && type_name.is_some_and(|token| token.kind == TokenKind::Primitive),
            });
            self.frame.locals.insert(at as u32, term.clone());
            term
        };
        names.map(declare).reduce(|_, last| last)
    }

    pub fn add(&mut self, variable: Variable) -> Term {
        self.variables.push(variable);
        Term::leaf(Head::Variable(self.variables.len() as u32 - 1))
    }

    /// A variable that the source does not have.
    pub fn temporary(&mut self) -> Term {
        self.add(Variable { scope: Scope::Local, name: None, declared_type: 0, is_scalar: false })
    }

    /// The same loop with a counter.
    fn for_each(&mut self, node: NodeId) {
        let f = self.frame.function;
        let mut items = self.first(f.children_in(node, Slot::Value));
        if items.root().is_none() {
            let holder = self.temporary();
            self.push(Action::Do, Term::assign(holder.clone(), std::mem::replace(&mut items, holder)));
        }
        let (counter, origin) = (self.temporary(), self.frame.origin);
        let set = |target, value| Step::new(Action::Do, Term::assign(target, value), origin);
        let item = self.declare_in(node, Scope::Local).unwrap_or_else(|| self.temporary());
        let mut body = self.block(f.children_in(node, Slot::Body));
        body.insert(0, set(item, Term::new(Head::Index, vec![items.clone(), counter.clone()])));
        self.steps.push(set(counter.clone(), Term::number(0)));
        let update = set(counter.clone(), Term::new(Head::Sum, vec![counter.clone(), Term::number(1)]));
        let test = Term::new(Head::Less, vec![counter, Term::new(Head::Length, vec![items])]);
        self.push_nested(Action::Loop, test, body, vec![update]);
    }

    fn switch(&mut self, subject: Term, body: Vec<Step>) {
        let is_case = |step: &Step| step.action == Action::Case;
        let arms: Vec<&[Step]> = body.chunk_by(|a, b| is_case(a) || !is_case(b)).collect();
        let is_default = |arm: &[Step]| arm.iter().any(|step| is_case(step) && step.term.parts.is_empty());
        let is_plain = |(arm, number): (&&[Step], usize)| {
            let (last, others) = arm.split_last().expect("a chunk is never empty");
            is_case(&arm[0])
                && (number == arms.len() || (leaves(Some(last)) && !is_default(arm)))
                && (last.action == Action::Break || !last.escapes_by(Action::Break))
                && !others.iter().any(|step| step.escapes_by(Action::Break))
        };
        let cases = body.iter().filter(|step| is_case(step)).map(|case| case.term.parts.len()).sum::<usize>();
        if cases > MAX_CHAINED_CASES || !subject.is_pure() || !arms.iter().zip(1..).all(is_plain) {
            return self.push_nested(Action::Switch, subject, body, Vec::new());
        }
        let chain = arms.iter().rfold(Vec::new(), |otherwise, arm| {
            let (cases, steps) = arm.split_at(arm.iter().take_while(|step| is_case(step)).count());
            let body = steps.iter().filter(|step| step.action != Action::Break).cloned().collect();
            let values = cases.iter().flat_map(|case| &case.term.parts);
            let tests = values.map(|value| Term::new(Head::Equal, vec![subject.clone(), value.clone()]));
            match tests.reduce(|a, b| Term::new(Head::Or, vec![a, b])).filter(|_| !is_default(arm)) {
                Some(test) => vec![Step { body, otherwise, ..Step::new(Action::If, test, cases[0].origin) }],
                None => body,
            }
        });
        self.steps.extend(chain);
    }
}

pub(super) fn declares(function: &Function, node: NodeId) -> bool {
    let own = &function.nodes[node];
    own.kind == Kind::Name && function.first_token(node).role == Role::Local(own.tokens().start as u32)
}
