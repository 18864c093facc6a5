//! Data flow: where a variable's value comes from and goes, and which other variable was perhaps meant.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::Graph;
use crate::locate::paths::{Paths, class, outline};
use crate::locate::subject::Subject;
use crate::locate::symbols::{Symbols, rough};
use crate::syntax::{Function, Kind, NodeId, Role, Slot, TokenKind, hash_of};

/// How many of the values that nothing reads are weighed against each token.
const MOST_RIVALS: usize = 8;

struct Flow<'a> {
    function: &'a Function,
    paths: &'a Paths<'a>,
    /// For each token that reads a variable, the statements whose definitions reach it.
    sources: FxHashMap<usize, Vec<usize>>,
    /// For each variable, the tokens that name it.
    mentions: FxHashMap<u32, Vec<usize>>,
    /// The tokens that give a local variable a value that nothing reads.
    unread: Vec<usize>,
}

pub fn describe(subject: &Subject, paths: &Paths, symbols: &mut [Symbols]) {
    let flow = Flow::of(subject.function, paths);
    for (at, token) in subject.function.tokens.iter().enumerate() {
        match token.role {
            Role::Local(_) | Role::Global | Role::Field => flow.describe_variable(subject, at, &mut symbols[at]),
            _ if token.kind == TokenKind::Operator || token.is_literal() => flow.describe_test(at, &mut symbols[at]),
            _ => {}
        }
        if !token.is_name() && !flow.unread.is_empty() {
            symbols[at].add("near unread", [class(token), flow.rivals(at).next().map_or(99, |r| flow.gap(r, at))]);
        }
    }
}

impl<'a> Flow<'a> {
    fn of(function: &'a Function, paths: &'a Paths<'a>) -> Self {
        let graph = Graph::of(function);
        let statement = |step: usize| function.nodes[graph.steps[step]].statement as usize;
        let mut sources: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        let mut read = FxHashSet::default();
        for dependence in &graph.dependences {
            sources.entry(dependence.token).or_default().push(statement(dependence.from));
            read.insert((statement(dependence.from), function.tokens[dependence.token].text));
        }
        let mut mentions: FxHashMap<u32, Vec<usize>> = FxHashMap::default();
        function.tokens.iter().enumerate().for_each(|(at, token)| mentions.entry(token.text).or_default().push(at));
        let mut flow = Self { function, paths, sources, mentions, unread: Vec::new() };
        let is_unread = |&at: &usize| {
            let token = &function.tokens[at];
            let is_set = function.tokens.get(at + 1).is_some_and(|next| function.source.is(next, "="));
            let is_alone = flow.mentions[&token.text].len() == 1;
            matches!(token.role, Role::Local(_))
                && (is_set || is_alone)
                && !read.contains(&(flow.statement(at), token.text))
        };
        flow.unread = (0..function.tokens.len()).filter(is_unread).collect();
        flow
    }

    fn describe_variable(&self, subject: &Subject, at: usize, symbols: &mut Symbols) {
        let (f, token) = (self.function, &self.function.tokens[at]);
        let mentions = &self.mentions[&token.text];
        let position = mentions.partition_point(|&other| other < at);
        let gap_to = |other: Option<&usize>| other.map_or(99, |&other| self.gap(other, at));
        let gaps = [gap_to(mentions.get(position.wrapping_sub(1))), gap_to(mentions.get(position + 1))];
        symbols.add("mentions", [class(token), gaps[0], gaps[1]]);

        let sources = self.sources.get(&at).map_or(&[][..], Vec::as_slice);
        let age = sources.iter().map(|source| source.abs_diff(self.statement(at))).min();
        let is_unread = self.unread.binary_search(&at).is_ok();
        let is_declared = token.role == Role::Local(at as u32);
        let state = u32::from(is_unread) + 2 * u32::from(is_declared) + 4 * u32::from(f.is_parameter(token));
        symbols.add("reached", [class(token), state, rough(sources.len()).min(3), age.map_or(99, rough)]);
        if is_declared {
            return;
        }
        let own_type = self.type_of(at);
        symbols.add("type", [own_type.unwrap_or(0)]);

        let likeness = |other: usize| {
            let (a, b) = (subject.names.get(&token.text), subject.names.get(&f.tokens[other].text));
            let is_akin = a.zip(b).is_some_and(|(a, b)| a.overlaps(b));
            u32::from(own_type.is_some() && self.type_of(other) == own_type) * 2 + u32::from(is_akin)
        };
        let rivals = self.rivals(at).filter(|&rival| f.tokens[rival].text != token.text);
        if let Some(rival) = rivals.min_by_key(|&rival| std::cmp::Reverse(likeness(rival))) {
            let is_parameter = u32::from(f.is_parameter(&f.tokens[rival]));
            symbols.add("unread rival", [class(token), likeness(rival), is_parameter]);
            symbols.add("unread rival's age", [likeness(rival), is_parameter, self.gap(rival, at)]);
        }
        // What was just set or tested, or what the loop counts, is what a statement most likely means.
        let loop_header =
            self.paths.ancestors(at).find(|&node| matches!(f.nodes[node].kind, Kind::For | Kind::ForEach));
        let headers = [self.statement(at).checked_sub(1), loop_header.map(|node| f.nodes[node].statement as usize)];
        for (header, which) in headers.into_iter().zip(0..).filter_map(|(header, which)| Some((header?, which))) {
            let mut tokens = f.token_indices(header).iter().take(64).map(|&other| other as usize);
            let Some(other) = tokens.find(|&other| f.tokens[other].is_private()) else { continue };
            let is_same = f.tokens[other].text == token.text;
            let is_here = f.tokens_of(self.statement(at)).take(64).any(|here| here.text == f.tokens[other].text);
            let relation = if is_same { 9 } else { likeness(other) + 4 * u32::from(is_here) };
            symbols.add(
                "expected",
                [which, relation, f.statements[header].kind as u32, u32::from(header == self.statement(at))],
            );
        }
    }

    /// A test against the code that it guards: `x == null` before a use of `x` is suspect.
    fn describe_test(&self, at: usize, symbols: &mut Symbols) {
        let f = self.function;
        let statement = self.statement(at);
        let is_operation = |&node: &NodeId| f.nodes[node].operator.is_some();
        let Some(operation) = self.paths.ancestors(at).take(2).find(is_operation) else { return };
        let (span, token) = (f.nodes[operation].tokens(), &f.tokens[at]);
        let operator = f.nodes[operation].operator.map_or(0, |operator| f.tokens[operator as usize].text);
        let operands = [span.start, span.end - 1].map(|end| outline(&f.tokens[end]));
        symbols.add("operation", [class(token), operator, operands[0], operands[1]]);

        let Some(body) = f.children_in(f.statements[statement].node, Slot::Body).next() else { return };
        let Some(tested) = f.tokens[span].iter().take(8).find(|token| token.kind == TokenKind::Name) else { return };
        let (guarded, mentions) = (f.nodes[body].tokens(), &self.mentions[&tested.text]);
        let next_use = |from: usize, to: usize| {
            let next = mentions.get(mentions.partition_point(|&other| other < from)).filter(|&&other| other < to);
            next.map_or(0, |&other| {
                f.tokens.get(other + 1).map_or(0, |after| after.kind as u32 + u32::from(f.source.is(after, "=")) * 32)
            })
        };
        let first = f.statements.get(statement + 1).map_or(0, |first| first.kind as u32);
        let test = hash_of([class(token), operator, operands[1]]) as u32;
        symbols.add("guards", [test, first]);
        symbols.add("tested is used", [test, next_use(guarded.start, guarded.end), next_use(guarded.end, usize::MAX)]);
    }

    /// The nearest first.
    fn rivals(&self, at: usize) -> impl Iterator<Item = usize> {
        self.unread[..self.unread.partition_point(|&other| other < at)].iter().rev().take(MOST_RIVALS).copied()
    }

    fn type_of(&self, at: usize) -> Option<u32> {
        let f = self.function;
        let Role::Local(declared) = f.tokens[at].role else { return None };
        let is_declaration =
            |&node: &NodeId| matches!(f.nodes[node].kind, Kind::Declaration | Kind::Parameter | Kind::ForEach);
        let start = f.nodes[self.paths.ancestors(declared as usize).find(is_declaration)?].tokens().start;
        let types = f.tokens[start..declared as usize].iter().skip_while(|token| token.role != Role::Type);
        let is_pointer = declared > 0 && matches!(f.source.text(&f.tokens[declared as usize - 1]), b"*" | b"]");
        let name = types.take_while(|token| token.role == Role::Type).map(|token| token.text).collect_vec();
        Some(hash_of(name.into_iter().chain([is_pointer.into()])) as u32)
    }

    fn statement(&self, token: usize) -> usize {
        self.function.nodes[self.paths.holder(token)].statement as usize
    }

    fn gap(&self, a: usize, b: usize) -> u32 {
        rough(self.statement(a).abs_diff(self.statement(b))).min(5)
    }
}
