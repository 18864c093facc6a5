//! A hash of what a statement does, which some ways of writing it share: `!p` and `p == NULL`, `a < b` and
//! `b > a`, `i++` and `i += 1`, `16` and `0x10`, `while (c)` and `for (; c;)`, with or without a pointer cast.

use bstr::ByteSlice;

use crate::syntax::{Function, Kind, NodeId, Slot, TokenKind, hash_of, hash_text};

pub fn meaning(function: &Function, statement: usize) -> u64 {
    Meaning(function).of(function.statements[statement].node)
}

struct Meaning<'a>(&'a Function);

fn operation(name: &[u8], operands: impl IntoIterator<Item = u64>) -> u64 {
    hash_of([hash_text(name).into()].into_iter().chain(operands))
}

impl Meaning<'_> {
    fn of(&self, node: NodeId) -> u64 {
        let f = self.0;
        let (own, children) = (&f.nodes[node], f.tree_children(node).collect::<Vec<_>>());
        let tokens = &f.tokens[own.tokens()];
        let parts = || {
            children.iter().map(|&child| if self.is_tested(node, child) { self.truth(child) } else { self.of(child) })
        };
        match (own.kind, f.operator(node).unwrap_or_default(), &children[..]) {
            (Kind::Expression, _, &[step]) if f.nodes[step].kind == Kind::Update => self.step(step),
            (kind, ..) if kind.is_leaf() || matches!(kind, Kind::Unparsed | Kind::Update) => self
                .number(node)
                .map_or_else(|| hash_of(tokens.iter().map(|token| token.text)), |value| hash_of([value])),
            (Kind::Cast, _, [.., operand])
                if f.tokens[own.tokens().start..f.nodes[*operand].tokens().start]
                    .iter()
                    .any(|token| f.source.is(token, "*")) =>
            {
                self.of(*operand)
            }
            (Kind::Expression, _, &[only]) => self.of(only),
            (Kind::Assign, [sign @ .., b'='], &[target, value]) if !sign.is_empty() => {
                self.update(target, sign, self.of(value))
            }
            (Kind::Assign, _, &[target, value]) => operation(b"=", [self.of(target), self.of(value)]),
            (Kind::Binary, sign, &[left, right]) => binary(sign, self.of(left), self.of(right)),
            (Kind::For, _, &[only]) if f.nodes[only].slot == Slot::Condition => {
                hash_of([Kind::While as u64, 0, self.truth(only)])
            }
            // The tree of a declaration leaves out its stars and brackets.
            (Kind::Declaration | Kind::Declarator, ..) => {
                hash_of(parts().chain([tokens.iter().take_while(|token| !f.source.is(token, "=")).count() as u64]))
            }
            (kind, sign, _) => {
                hash_of([kind as u64, sign.first().map_or(0, |_| hash_text(sign).into())].into_iter().chain(parts()))
            }
        }
    }

    fn is_tested(&self, parent: NodeId, child: NodeId) -> bool {
        let f = self.0;
        (f.nodes[child].slot == Slot::Condition && f.nodes[parent].kind != Kind::Switch)
            || matches!(f.nodes[parent].kind, Kind::And | Kind::Or)
    }

    /// An expression of which only the truth counts.
    fn truth(&self, node: NodeId) -> u64 {
        let f = self.0;
        let is_zero = |node| {
            self.number(node) == Some(0)
                || matches!(f.source.text(f.first_token(node)), b"NULL" | b"null" | b"false" | b"FALSE")
        };
        let tested = |left, right| {
            [(left, right), (right, left)].into_iter().find(|&(_, other)| is_zero(other)).map(|(it, _)| self.truth(it))
        };
        match (f.operator(node), &f.tree_children(node).collect::<Vec<_>>()[..]) {
            (Some(b"!"), &[operand]) => Some(!self.truth(operand)),
            (Some(b"=="), &[left, right]) => tested(left, right).map(|truth| !truth),
            (Some(b"!="), &[left, right]) => tested(left, right),
            _ => None,
        }
        .unwrap_or_else(|| self.of(node))
    }

    /// `i++` as a statement of its own.
    fn step(&self, node: NodeId) -> u64 {
        let sign = self.0.operator(node).map_or(&[][..], |sign| &sign[..1]);
        self.0.tree_children(node).next().map_or(0, |target| self.update(target, sign, hash_of([1_u64])))
    }

    fn update(&self, target: NodeId, sign: &[u8], value: u64) -> u64 {
        operation(b"=", [self.of(target), binary(sign, self.of(target), value)])
    }

    /// The value of an integer without a suffix, which could change its type.
    fn number(&self, node: NodeId) -> Option<u64> {
        let token = Some(self.0.first_token(node))
            .filter(|token| token.kind == TokenKind::Number && self.0.nodes[node].kind == Kind::Literal)?;
        integer(self.0.source.text(token))
    }
}

pub(super) fn integer(spelling: &[u8]) -> Option<u64> {
    let digits = spelling.to_str().ok()?.replace('_', "").to_ascii_lowercase();
    match digits.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => u64::from_str_radix(&digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

fn binary(sign: &[u8], left: u64, right: u64) -> u64 {
    match sign {
        b">" => operation(b"<", [right, left]),
        b">=" => operation(b"<=", [right, left]),
        b"==" | b"!=" | b"*" | b"&" | b"|" | b"^" => operation(sign, [left.min(right), left.max(right)]),
        _ => operation(sign, [left, right]),
    }
}

#[test]
fn only_equal_behaviour_has_equal_meaning() {
    let of = |code: &str| {
        meaning(&crate::syntax::parse_functions(crate::syntax::Language::C, &format!("void f() {{ {code} }}"))[0], 1)
    };
    let same = [
        ("if (!p && n != 0) x();", "if (p == NULL && n) x();"),
        ("if (a < 16) x();", "if (0x10 > a) x();"),
        ("i++;", "i = i + 1;"),
        ("while (c) x();", "for (; c;) x();"),
        ("p = malloc(n);", "p = (char *) malloc(n);"),
    ];
    let different = [
        ("if (a < b) x();", "if (a <= b) x();"),
        ("if (!p) x();", "if (p) x();"),
        ("a[i++] = 0;", "a[++i] = 0;"),
        ("a[i++];", "a[i--];"),
        ("n = 1 << s;", "n = 1L << s;"),
        ("n = a;", "n = (short) a;"),
    ];
    same.iter().for_each(|(a, b)| assert_eq!(of(a), of(b), "{a}"));
    different.iter().for_each(|(a, b)| assert_ne!(of(a), of(b), "{a}"));
}
