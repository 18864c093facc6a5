//! Code that has no logic of its own to share: boilerplate, delegation and tables.

use itertools::Itertools;

use crate::align::Alignment;
use crate::finding::HeldBack;
use crate::syntax::{Function, Kind, Language, NodeId, Role, Slot};
use crate::words::Words;

/// Every Java class writes these in the same way.
const OBJECT_METHODS: [&str; 7] = ["equals", "hashCode", "toString", "clone", "compareTo", "readObject", "writeObject"];
const CHECKING: [&str; 7] = ["check", "require", "verify", "validate", "assert", "debugassert", "null"];
/// A function with more checks than this is there to check.
const MAX_CHECKS: usize = 5;
/// The tokens of `if (count <= 0 || name == null)`.
const MAX_CHECK_TOKENS: usize = 10;
const MAX_DELEGATING_CALLS: usize = 2;
/// Operators in a delegating call's arguments.
const MAX_COMPUTATIONS: usize = 2;
const MIN_ROWS: usize = 6;

#[derive(PartialEq, Eq, Hash)]
enum Chore {
    /// An argument is checked.
    Check,
    /// A value is stored or returned as it is.
    Access,
    Call,
}

pub(super) fn of_function(function: &Function) -> Option<HeldBack> {
    let statements = &function.statements;
    let has_loop = || statements.iter().any(|it| it.kind.is_loop());
    if function.language == Language::Java && OBJECT_METHODS.contains(&function.name.as_str()) && !has_loop() {
        return Some(HeldBack::Boilerplate);
    }
    let (mut chores, mut at) = (Vec::new(), 1);
    while at < statements.len() {
        if is_early_exit(function, at) {
            chores.push(Chore::Check);
            at += 1;
        } else if statements[at].kind != Kind::Method {
            chores.push(chore(function, at)?);
        }
        at += 1;
    }
    let counts = chores.into_iter().counts();
    let count = |chore| counts.get(&chore).copied().unwrap_or(0);
    let computations = function.nodes.iter().filter(|node| is_computation(node.kind)).count();
    match count(Chore::Call) {
        _ if count(Chore::Check) > MAX_CHECKS || computations > MAX_COMPUTATIONS + 2 * count(Chore::Check) => None,
        0 => Some(HeldBack::Boilerplate),
        1..=MAX_DELEGATING_CALLS if count(Chore::Access) > MAX_DELEGATING_CALLS => Some(HeldBack::Boilerplate),
        1..=MAX_DELEGATING_CALLS => Some(HeldBack::Delegation),
        _ => None,
    }
}

/// A short `if` whose only statement leaves.
fn is_early_exit(function: &Function, at: usize) -> bool {
    let [test, exit, rest @ ..] = &function.statements[at..] else { return false };
    test.kind == Kind::If
        && test.token_count() <= MAX_CHECK_TOKENS
        && exit.depth > test.depth
        && (exit.kind == Kind::Throw || (exit.kind == Kind::Return && chore(function, at + 1) == Some(Chore::Access)))
        && rest.first().is_none_or(|next| next.depth <= test.depth)
}

fn chore(function: &Function, at: usize) -> Option<Chore> {
    let statement = &function.statements[at];
    let nodes = &function.nodes[statement.node..function.nodes[statement.node].end as usize];
    let mut own = nodes.iter().filter(|node| node.statement as usize == at);
    let callee = function.token_indices(at).iter().find(|&&token| function.tokens[token as usize].role == Role::Callee);
    let checks = callee.is_some_and(|&callee| Words::at(function, callee as usize).has_any(&CHECKING));
    match statement.kind {
        Kind::Assert => Some(Chore::Check),
        Kind::Expression if checks => Some(Chore::Check),
        Kind::Expression | Kind::Declaration | Kind::Return => {
            // A field that starts as a new, empty object is only set up.
            let is_stored = statement.kind == Kind::Expression && own.clone().any(|node| node.kind == Kind::Assign);
            let calls = own.any(|node| node.kind == Kind::Call || (node.kind == Kind::New && !is_stored));
            Some(if calls { Chore::Call } else { Chore::Access })
        }
        _ => None,
    }
}

fn is_computation(kind: Kind) -> bool {
    matches!(kind, Kind::Binary | Kind::And | Kind::Or | Kind::Conditional | Kind::Update | Kind::Index)
}

/// Rows of a few forms with other values are a table written as statements, and match any other such table.
pub fn is_table(function: &Function, alignment: &Alignment) -> bool {
    let rows = alignment.pairs.iter().filter(|pair| pair.left > 0).map(|pair| &function.statements[pair.left]);
    let called = |node: NodeId| {
        let call = function.children(node).find(|&child| function.nodes[child].kind == Kind::Call)?;
        let tokens = &function.tokens[function.nodes[call].tokens()];
        tokens.iter().find(|token| token.role == Role::Callee).filter(|_| function.nodes[call].slot != Slot::Condition)
    };
    let forms =
        rows.clone().map(|row| called(row.node).map_or(row.shape, |callee| callee.text.into())).unique().count();
    let (rows, shapes) = (rows.clone().count(), rows.map(|row| row.shape).unique().count());
    rows >= MIN_ROWS && 3 * forms.min(shapes) <= rows
}

#[test]
fn only_code_without_logic_is_plumbing() {
    let kind = |members: &str| {
        of_function(&crate::syntax::parse_functions(Language::Java, &format!("class A {{ {members} }}"))[0])
    };
    for (code, expected) in [
        ("A(int a, B b) { super(a); this.a = a; this.b = b; this.c = new C(); d = 0; }", Some(HeldBack::Boilerplate)),
        ("void setB(B b) { if (b == null) { throw new E(); } this.b = b; }", Some(HeldBack::Boilerplate)),
        (
            "boolean equals(Object o) { if (o == this) return true; A a = (A) o; return x == a.x; }",
            Some(HeldBack::Boilerplate),
        ),
        ("B f(B b, int n) { requireNonNull(b); return wrap(new C(b, n, true)); }", Some(HeldBack::Delegation)),
        ("I f(I a) { return new I() { public J get() { return g(a.get()); } }; }", Some(HeldBack::Delegation)),
        ("int hashCode() { int h = 0; for (int v : values) h = 31 * h + v; return h; }", None),
        ("double f(double x) { double y = x * x - 1; return (a * y + b) / (y + c); }", None),
        ("void f(B b) { b.open(); b.write(header); b.flush(); }", None),
        ("int f(int n) { if (n < 0) return g(-n); else return h(n); }", None),
    ] {
        assert_eq!(kind(code), expected, "{code}");
    }
}
