//! Control flow. It is built backwards: each construct is given the point that follows it, and returns
//! the point where it begins.

use rustc_hash::FxHashMap;

use super::{Branch, ControlEdge, StepId};
use crate::syntax::{Function, Kind, NodeId, Role, Slot};

/// A step, or a junction: a placeholder for wherever control goes from there, removed at the end.
type Point = usize;

const EXIT: Point = 0;

/// What a jump may look for, or must pass through, on its way out.
#[derive(Clone, Copy)]
enum Scope {
    Function { end: Point },
    Loop { end: Point, again: Point, label: Option<u32> },
    Switch { end: Point, head: Point, has_default: bool, gives_value: bool },
    Labeled { end: Point, label: u32 },
    Try { end: Point },
    Catch { handlers: Point },
    Finally { entry: Point, end: Point },
}

struct Builder<'a> {
    function: &'a Function,
    points: Vec<Option<NodeId>>,
    edges: Vec<(Point, Point, Branch)>,
    scopes: Vec<Scope>,
    labels: FxHashMap<u32, Point>,
    /// The label just passed, and the statement that it names.
    pending_label: Option<(u32, NodeId)>,
}

pub(super) fn build(function: &Function) -> (Vec<NodeId>, Vec<ControlEdge>) {
    let mut builder = Builder {
        function,
        points: vec![None],
        edges: Vec::new(),
        scopes: vec![Scope::Function { end: EXIT }],
        labels: FxHashMap::default(),
        pending_label: None,
    };
    let body = builder.statement(function.body(), EXIT);
    builder.step(Function::HEADER, &[(body, Branch::Always)]);
    builder.finish()
}

impl Builder<'_> {
    fn statement(&mut self, node: NodeId, next: Point) -> Point {
        let f = self.function;
        let child = |slot| f.children_in(node, slot).next();
        match f.nodes[node].kind {
            Kind::Block => self.sequence(f.children(node), next),
            Kind::Members => self.operand(node, next),
            Kind::If => {
                let otherwise = self.sequence(f.children_in(node, Slot::Else), next);
                let then = self.sequence(f.children_in(node, Slot::Body), next);
                self.test(node, child(Slot::Condition), then, otherwise)
            }
            Kind::While | Kind::DoWhile | Kind::For | Kind::ForEach => self.repetition(node, next),
            Kind::Switch => self.switch(node, next, false),
            Kind::Arm => {
                let end = self.jump(|scope| if let Scope::Switch { end, .. } = scope { Some(end) } else { None });
                self.sequence(f.children(node), end)
            }
            Kind::Case => self.case(node, next),
            Kind::Try => self.attempt(node, next),
            Kind::Labeled => self.labeled(node, next),
            Kind::Method => self.closure(node, next),
            Kind::Assert => {
                let failure = self.throw();
                self.test(node, f.children(node).next(), next, failure)
            }
            Kind::Throw => {
                let handler = self.throw();
                let step = self.step(node, &[(handler, Branch::Exception)]);
                self.operands(node, step)
            }
            Kind::Return | Kind::Break | Kind::Continue | Kind::Yield | Kind::Leave | Kind::Goto => {
                let target = self.jump_target(node);
                self.evaluate(node, target)
            }
            // Plain statements, and headers that simply precede their body, such as `synchronized`.
            _ => {
                let body = self.sequence(self.nested_statements(node), next);
                self.evaluate(node, body)
            }
        }
    }

    fn sequence(&mut self, nodes: impl IntoIterator<Item = NodeId>, next: Point) -> Point {
        let nodes: Vec<_> = nodes.into_iter().collect();
        let (mut groups, mut at) = (Vec::new(), 0);
        while at < nodes.len() {
            let branches = self.function.alternatives(&nodes[at..]).unwrap_or_default();
            let length = branches.iter().map(|branch| branch.len()).sum::<usize>().max(1);
            groups.push((nodes[at], branches));
            at += length;
        }
        groups.into_iter().rfold(next, |next, (node, branches)| match branches.is_empty() {
            true => self.statement(node, next),
            false => self.either(&branches, next),
        })
    }

    /// Only one branch of an `#if` is built, so none leads to another.
    fn either(&mut self, branches: &[&[NodeId]], next: Point) -> Point {
        let fork = self.junction();
        for branch in branches.iter().rev() {
            let first = self.sequence(branch.iter().copied(), next);
            self.link(fork, first);
        }
        fork
    }

    fn nested_statements(&self, node: NodeId) -> Vec<NodeId> {
        let f = self.function;
        // In these, a block or a switch is an operand.
        let holds_operands =
            matches!(f.nodes[node].kind, Kind::Expression | Kind::Declaration) || !f.is_statement(node);
        f.children(node).filter(|&child| !holds_operands && self.is_nested(child)).collect()
    }

    fn is_nested(&self, node: NodeId) -> bool {
        self.function.is_statement(node) || self.function.nodes[node].kind.is_group()
    }

    fn repetition(&mut self, node: NodeId, end: Point) -> Point {
        let f = self.function;
        let kind = f.nodes[node].kind;
        let label = self.pending_label.take().filter(|&(_, named)| named == node).map(|(label, _)| label);
        let condition = f.children_in(node, Slot::Condition).next();
        let head = self.junction();
        let again = match kind {
            Kind::DoWhile => self.test(node, condition, head, end),
            _ => self.sequence(f.children_in(node, Slot::Update), head),
        };
        let scope = Scope::Loop { end, again, label };
        let body = self.within(scope, |this| this.sequence(f.children_in(node, Slot::Body), again));
        let first = match kind {
            Kind::DoWhile => body,
            Kind::For if condition.is_none() => self.step(node, &[(body, Branch::Always)]),
            _ => self.test(node, condition, body, end),
        };
        self.link(head, first);
        let start = f.children_in(node, Slot::Value).fold(head, |next, collection| self.operand(collection, next));
        self.sequence(f.children_in(node, Slot::Init), start)
    }

    fn switch(&mut self, node: NodeId, end: Point, gives_value: bool) -> Point {
        let f = self.function;
        let head = self.junction();
        self.scopes.push(Scope::Switch { end, head, has_default: false, gives_value });
        self.sequence(f.children_in(node, Slot::Body), end);
        // A switch that gives a value must cover every case.
        if let Some(Scope::Switch { has_default: false, gives_value: false, .. }) = self.scopes.pop() {
            self.link(head, end);
        }
        let step = self.step(node, &[(head, Branch::Always)]);
        f.children_in(node, Slot::Condition).fold(step, |next, subject| self.operand(subject, next))
    }

    fn case(&mut self, node: NodeId, next: Point) -> Point {
        let f = self.function;
        let body = self.sequence(self.nested_statements(node), next);
        let step = self.step(node, &[(body, Branch::Always)]);
        let is_default = f.tokens_of(f.nodes[node].statement as usize).any(|token| f.source.is(token, "default"));
        let switch = self.scopes.iter_mut().rfind(|scope| matches!(scope, Scope::Switch { .. }));
        if let Some(Scope::Switch { head, has_default, .. }) = switch {
            *has_default |= is_default;
            self.edges.push((*head, step, Branch::Always));
        }
        step
    }

    /// The `finally` block is built once, and leads on to wherever any way into it was going.
    fn attempt(&mut self, node: NodeId, next: Point) -> Point {
        let f = self.function;
        let clauses = |kind| f.children(node).filter(move |&child| f.nodes[child].kind == kind);
        let depth = self.scopes.len();
        let mut end = next;
        for clause in clauses(Kind::Finally) {
            let after = self.junction();
            self.link(after, end);
            end = self.statement(clause, after);
            self.scopes.push(Scope::Finally { entry: end, end: after });
        }
        let catches: Vec<_> = clauses(Kind::Catch).collect();
        if !catches.is_empty() {
            let handlers = self.junction();
            for clause in catches.into_iter().rev() {
                let handler = self.statement(clause, end);
                self.link(handlers, handler);
            }
            if self.is_guarded() {
                let uncaught = self.throw();
                self.link(handlers, uncaught);
            }
            self.scopes.push(Scope::Catch { handlers });
        }
        self.scopes.push(Scope::Try { end });
        let body = self.sequence(f.children_in(node, Slot::Body), end);
        let resources = self.sequence(f.children_in(node, Slot::Init), body);
        self.scopes.truncate(depth);
        self.step(node, &[(resources, Branch::Always)])
    }

    fn labeled(&mut self, node: NodeId, end: Point) -> Point {
        let nested = self.nested_statements(node);
        let label = self.function.first_token(node).text;
        self.pending_label = nested.first().map(|&named| (label, named));
        let body = self.within(Scope::Labeled { end, label }, |this| this.sequence(nested, end));
        let step = self.step(node, &[(body, Branch::Always)]);
        let target = self.label(label);
        self.link(target, step);
        step
    }

    /// A lambda or a local class's method may run, or not, at the place where it is written.
    fn closure(&mut self, node: NodeId, next: Point) -> Point {
        let f = self.function;
        let body = self.within(Scope::Function { end: next }, |this| {
            let body = this.sequence(f.children_in(node, Slot::Body), next);
            this.step(node, &[(body, Branch::Always)])
        });
        self.fork(&[body, next])
    }

    /// A statement's condition. One that has none of its own, such as a for-each, is itself the test.
    fn test(&mut self, owner: NodeId, condition: Option<NodeId>, yes: Point, no: Point) -> Point {
        match condition {
            Some(condition) => self.condition(condition, yes, no),
            None => self.step(owner, &[(yes, Branch::True), (no, Branch::False)]),
        }
    }

    fn condition(&mut self, node: NodeId, yes: Point, no: Point) -> Point {
        let f = self.function;
        let (first, last) = (f.children(node).next(), f.children(node).last());
        let branches = |operand: NodeId| matches!(f.nodes[operand].kind, Kind::And | Kind::Or);
        match (f.nodes[node].kind, first.zip(last)) {
            (Kind::And, Some((left, right))) if left != right => {
                let right = self.condition(right, yes, no);
                self.condition(left, right, no)
            }
            (Kind::Or, Some((left, right))) if left != right => {
                let right = self.condition(right, yes, no);
                self.condition(left, yes, right)
            }
            (Kind::Unary, Some((operand, _))) if branches(operand) && f.operator(node) == Some(b"!") => {
                self.condition(operand, no, yes)
            }
            (Kind::Literal, _) => match f.source.text(f.first_token(node)) {
                b"0" | b"false" | b"FALSE" => self.step(node, &[(no, Branch::False)]),
                _ => self.step(node, &[(yes, Branch::True)]),
            },
            _ => self.evaluate_to(node, &[(yes, Branch::True), (no, Branch::False)]),
        }
    }

    fn evaluate(&mut self, node: NodeId, next: Point) -> Point {
        self.evaluate_to(node, &[(next, Branch::Always)])
    }

    /// One step for the node, after those of its parts that have control flow of their own.
    fn evaluate_to(&mut self, node: NodeId, targets: &[(Point, Branch)]) -> Point {
        let step = self.step(node, targets);
        if self.is_guarded() && self.may_throw(node) {
            let handler = self.throw();
            self.edges.push((step, handler, Branch::Exception));
        }
        match self.function.nodes[node].kind {
            Kind::And | Kind::Or | Kind::Conditional | Kind::Lambda | Kind::Switch | Kind::Block => {
                self.operand(node, step)
            }
            _ => self.operands(node, step),
        }
    }

    fn operands(&mut self, node: NodeId, next: Point) -> Point {
        let f = self.function;
        let has_body = !matches!(f.nodes[node].kind, Kind::Return | Kind::Yield | Kind::Throw);
        let nested = if has_body { self.nested_statements(node) } else { Vec::new() };
        let is_operand = |child: &NodeId| !f.nodes[*child].kind.is_leaf() && nested.binary_search(child).is_err();
        let operands: Vec<_> = f.children(node).filter(is_operand).collect();
        operands.into_iter().rfold(next, |next, operand| self.operand(operand, next))
    }

    fn operand(&mut self, node: NodeId, next: Point) -> Point {
        let f = self.function;
        match f.nodes[node].kind {
            Kind::And | Kind::Or if f.children(node).nth(1).is_some() => self.condition(node, next, next),
            Kind::And | Kind::Or => next,
            Kind::Conditional => {
                let otherwise = self.sequence(f.children_in(node, Slot::Else), next);
                let then = self.sequence(f.children_in(node, Slot::Body), next);
                self.test(node, f.children_in(node, Slot::Condition).next(), then, otherwise)
            }
            Kind::Lambda => self.closure(node, next),
            Kind::Switch => self.switch(node, next, true),
            Kind::Members => self.sequence(f.children(node), next),
            _ if self.is_nested(node) => self.statement(node, next),
            _ => self.operands(node, next),
        }
    }

    fn may_throw(&self, node: NodeId) -> bool {
        let f = self.function;
        let throws = |part: NodeId| match f.nodes[part].kind {
            Kind::Call | Kind::New | Kind::Member | Kind::Index | Kind::Cast | Kind::Arguments => true,
            Kind::Binary | Kind::Assign | Kind::Unary => {
                matches!(f.operator(part), Some(b"/" | b"%" | b"/=" | b"%=" | b"*"))
            }
            _ => false,
        };
        throws(node) || f.tree_children(node).any(|child| f.nodes[child].kind != Kind::Lambda && self.may_throw(child))
    }

    fn jump_target(&mut self, node: NodeId) -> Point {
        let f = self.function;
        let label = f.children(node).map(|child| f.first_token(child)).find(|token| token.role == Role::Label);
        let (kind, label) = (f.nodes[node].kind, label.map(|token| token.text));
        if let (Kind::Goto, Some(label)) = (kind, label) {
            return self.label(label);
        }
        self.jump(|scope| match (kind, scope) {
            (Kind::Break, Scope::Loop { end, .. } | Scope::Switch { end, .. }) if label.is_none() => Some(end),
            (Kind::Break, Scope::Labeled { end, label: own }) if label == Some(own) => Some(end),
            (Kind::Continue, Scope::Loop { again, label: own, .. }) if label.is_none() || label == own => Some(again),
            (Kind::Yield, Scope::Switch { end, gives_value: true, .. }) | (Kind::Leave, Scope::Try { end }) => {
                Some(end)
            }
            _ => None,
        })
    }

    fn throw(&mut self) -> Point {
        self.jump(|scope| if let Scope::Catch { handlers } = scope { Some(handlers) } else { None })
    }

    /// Goes to the innermost scope that takes the jump, or else out of the function, by way of every
    /// `finally` in between.
    fn jump(&mut self, target_in: impl Fn(Scope) -> Option<Point>) -> Point {
        let takes = |scope| if let Scope::Function { end } = scope { Some(end) } else { target_in(scope) };
        let found = self.scopes.iter().enumerate().rev().find_map(|(depth, &scope)| Some((depth, takes(scope)?)));
        let (depth, mut target) = found.expect("the outermost scope is the function");
        for at in depth..self.scopes.len() {
            if let Scope::Finally { entry, end } = self.scopes[at] {
                self.link(end, target);
                target = entry;
            }
        }
        target
    }

    fn is_guarded(&self) -> bool {
        let mut own = self.scopes.iter().rev().take_while(|scope| !matches!(scope, Scope::Function { .. }));
        own.any(|scope| matches!(scope, Scope::Catch { .. } | Scope::Finally { .. }))
    }

    fn within(&mut self, scope: Scope, build: impl FnOnce(&mut Self) -> Point) -> Point {
        self.scopes.push(scope);
        let entry = build(self);
        self.scopes.pop();
        entry
    }

    fn label(&mut self, label: u32) -> Point {
        let points = &mut self.points;
        *self.labels.entry(label).or_insert_with(|| {
            points.push(None);
            points.len() - 1
        })
    }

    fn step(&mut self, node: NodeId, targets: &[(Point, Branch)]) -> Point {
        let step = self.points.len();
        self.points.push(Some(node));
        self.edges.extend(targets.iter().map(|&(target, branch)| (step, target, branch)));
        step
    }

    fn junction(&mut self) -> Point {
        self.points.push(None);
        self.points.len() - 1
    }

    fn fork(&mut self, targets: &[Point]) -> Point {
        let junction = self.junction();
        targets.iter().for_each(|&target| self.link(junction, target));
        junction
    }

    fn link(&mut self, from: Point, to: Point) {
        self.edges.push((from, to, Branch::Always));
    }

    /// Numbers the steps in running order, and routes each edge through the junctions in its way.
    fn finish(mut self) -> (Vec<NodeId>, Vec<ControlEdge>) {
        let steps: Vec<NodeId> = self.points.iter().rev().flatten().copied().collect();
        let mut ids: Vec<StepId> = vec![steps.len(); self.points.len()];
        for (id, point) in (0..self.points.len()).rev().filter(|&point| self.points[point].is_some()).enumerate() {
            ids[point] = id;
        }
        self.edges.sort_unstable();
        self.edges.dedup();
        let mut edges = Vec::with_capacity(self.edges.len());
        let mut seen_by = vec![usize::MAX; self.points.len()];
        let mut pending = Vec::new();
        for (number, &(from, to, branch)) in
            self.edges.iter().enumerate().filter(|(_, edge)| self.points[edge.0].is_some())
        {
            pending.push(to);
            while let Some(point) = pending.pop() {
                if point == EXIT || self.points[point].is_some() {
                    edges.push(ControlEdge { from: ids[from], to: ids[point], branch });
                } else if std::mem::replace(&mut seen_by[point], number) != number {
                    let onward = &self.edges[self.edges.partition_point(|edge| edge.0 < point)..];
                    pending.extend(onward.iter().take_while(|edge| edge.0 == point).map(|edge| edge.1));
                }
            }
        }
        edges.sort_unstable();
        edges.dedup();
        (steps, edges)
    }
}
