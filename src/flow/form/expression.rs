//! From expressions to terms. Arrays, strings and lists are measured and indexed alike.

use super::lower::Lowering;
use super::{Action, Head, Scope, Term, Variable};
use crate::flow::canonical::integer;
use crate::syntax::{Kind, NodeId, Role, Token, TokenKind, hash_text};

impl Lowering<'_> {
    pub fn term(&mut self, node: NodeId) -> Term {
        let f = self.frame.function;
        let (own, token) = (&f.nodes[node], f.first_token(node));
        let last = &f.tokens[own.tokens().end - 1];
        match own.kind {
            Kind::Name => self.name(token),
            Kind::Literal => self.literal(token),
            Kind::Type | Kind::Label => Term::leaf(Head::Name(token.text)),
            Kind::Parameter => self.operands(node).into_iter().next().unwrap_or_else(Term::nothing),
            Kind::Member if own.tokens().len() == 3 && f.source.is(token, "this") => self.name(last),
            Kind::Member => {
                let object = f.children(node).take(1).map(|child| self.term(child)).collect();
                let is_length = f.source.is(last, "length");
                Term::new(if is_length { Head::Length } else { Head::Field(last.text) }, object)
            }
            Kind::Call => self.call(node),
            Kind::New | Kind::Cast => self.typed(node),
            Kind::Assign | Kind::Update => self.assignment(node),
            Kind::Binary | Kind::Unary => operation(f.operator(node).unwrap_or_default(), self.operands(node)),
            Kind::And | Kind::Or | Kind::Conditional | Kind::Lambda => {
                // What runs only sometimes cannot be moved after the statement.
                let afterwards = self.afterwards.take();
                let parts = self.operands(node);
                self.afterwards = afterwards;
                let head = match own.kind {
                    Kind::And => Head::And,
                    Kind::Or => Head::Or,
                    Kind::Conditional => Head::Choice,
                    _ => Head::New(0),
                };
                Term::new(head, parts)
            }
            Kind::Index => Term::new(Head::Index, self.operands(node)),
            Kind::Initializer => Term::new(Head::New(1), self.operands(node)),
            kind if kind.is_group() || (f.is_statement(node) && f.children(node).any(|it| self.is_nested(it))) => {
                let body = self.block(f.children(node).filter(|&child| f.is_statement(child) || kind == Kind::Switch));
                self.push_nested(Action::Closure, Term::nothing(), body, Vec::new());
                Term::nothing()
            }
            kind => Term::new(Head::Other(1_000 + kind as u32), self.operands(node)),
        }
    }

    fn is_nested(&self, node: NodeId) -> bool {
        self.frame.function.nodes[node].kind.is_group()
    }

    /// A list of arguments gives each of them.
    pub fn operands(&mut self, node: NodeId) -> Vec<Term> {
        let (f, mut parts) = (self.frame.function, Vec::new());
        for child in f.children(node) {
            match f.nodes[child].kind {
                Kind::Arguments => parts.extend(self.operands(child)),
                _ => parts.push(self.term(child)),
            }
        }
        parts
    }

    fn name(&mut self, token: &Token) -> Term {
        let is_constant = self.frame.function.source.text(token)[0].is_ascii_uppercase();
        let (scope, known) = match token.role {
            Role::Local(declaration) => (Scope::Local, self.frame.locals.get(&declaration)),
            Role::Global | Role::Field if !is_constant => (Scope::Outer, self.outer.get(&token.text)),
            _ => return Term::leaf(Head::Name(token.text)),
        };
        known.cloned().unwrap_or_else(|| {
            let name = Some((self.frame.origin.member, *token));
            let term = self.add(Variable { scope, name, declared_type: 0, is_scalar: false });
            match token.role {
                Role::Local(declaration) => self.frame.locals.insert(declaration, term.clone()),
                _ => self.outer.insert(token.text, term.clone()),
            };
            term
        })
    }

    fn literal(&self, token: &Token) -> Term {
        let text = self.frame.function.source.text(token);
        let value = match (token.kind, text) {
            (TokenKind::Constant, _) => Some(text.eq_ignore_ascii_case(b"true").into()),
            (TokenKind::Character, [b'\'', plain, b'\'']) => Some((*plain).into()),
            (TokenKind::Character, [b'\'', b'\\', escape, b'\'']) => Some(match escape {
                b'0' => 0,
                b't' => 9,
                b'n' => 10,
                b'r' => 13,
                other => (*other).into(),
            }),
            (TokenKind::Number, _) => {
                let digits = &text[..text.iter().rposition(|byte| !b"uUlL".contains(byte)).map_or(0, |at| at + 1)];
                integer(digits.strip_suffix(b".0").unwrap_or(digits)).map(|value| value as i64)
            }
            // C's grammar takes a sign for a part of its number.
            (TokenKind::Operator, sign) => {
                let tokens = &self.frame.function.tokens;
                let number = tokens.get(tokens.partition_point(|other| other.start <= token.start));
                return operation(sign, number.map(|number| self.literal(number)).into_iter().collect());
            }
            _ => None,
        };
        match (value, token.kind) {
            (Some(value), _) => Term::number(value),
            (None, TokenKind::Number) => Term::leaf(Head::Name(token.text)),
            (None, _) => Term::leaf(Head::Text(token.text)),
        }
    }

    /// Only a cast to a built-in type changes a value.
    fn typed(&mut self, node: NodeId) -> Term {
        let f = self.frame.function;
        let is_type = |child: &NodeId| f.nodes[*child].kind == Kind::Type;
        let (name, types) = (f.children(node).find(is_type), f.children(node).take_while(is_type).count());
        let name = name.map_or(f.first_token(node), |name| f.first_token(name));
        let mut parts = self.operands(node).split_off(types);
        let is_pointer = || f.tokens[f.nodes[node].tokens()].iter().take(5).any(|token| f.source.is(token, "*"));
        match f.nodes[node].kind {
            Kind::New => Term::new(Head::New(name.text), parts),
            _ if name.kind == TokenKind::Primitive && !is_pointer() && !f.source.is(name, "void") => {
                Term::new(Head::Cast(name.text), parts)
            }
            _ => parts.pop().unwrap_or_else(Term::nothing),
        }
    }

    fn assignment(&mut self, node: NodeId) -> Term {
        let f = self.frame.function;
        let mut parts = self.operands(node).into_iter();
        let (target, value) = (parts.next().unwrap_or_else(Term::nothing), parts.next());
        let sign = f.operator(node).unwrap_or(b"=");
        // A target is spelled twice, so one with an assignment inside could double at every level.
        let again = if target.is_pure() { target.clone() } else { Term::nothing() };
        match value {
            // `a = b = 0` sets each of them.
            Some(inner) if sign == b"=" && self.afterwards.is_some() && inner.assignment().is_some() => {
                let value = inner.parts[usize::from(inner.parts[1].value().is_some())].clone();
                self.push(Action::Do, inner);
                Term::assign(target, value)
            }
            Some(value) if sign == b"=" => Term::assign(target, value),
            Some(value) => Term::assign(target, operation(&sign[..sign.len() - 1], vec![again, value])),
            None => {
                let step = Term::assign(target, operation(&sign[..1], vec![again.clone(), Term::number(1)]));
                let comes_first = f.nodes[node].operator == Some(f.nodes[node].tokens().start as u32);
                match &mut self.afterwards {
                    Some(_) if comes_first => self.push(Action::Do, step),
                    Some(afterwards) => afterwards.push(step),
                    None if comes_first => return step,
                    None => return Term::new(Head::Afterwards, vec![step]),
                }
                again
            }
        }
    }

    fn call(&mut self, node: NodeId) -> Term {
        let f = self.frame.function;
        let Some(list) = f.children(node).find(|&child| f.nodes[child].kind == Kind::Arguments) else {
            return Term::new(Head::Call(f.first_token(node).text), self.operands(node));
        };
        let name = &f.tokens[f.nodes[list].tokens().start - 1];
        // Java's receiver is the first child, and C's is inside it.
        let receiver = match f.nodes[node + 1].kind {
            Kind::Member if f.nodes[node + 1].end as usize == list => Some(node + 2),
            Kind::Name if f.first_token(node + 1).role == Role::Callee || f.source.is(f.first_token(node), "this") => {
                None
            }
            _ => Some(node + 1).filter(|&first| first != list),
        };
        let receiver = receiver.map(|receiver| self.term(receiver));
        let mut parts = match self.helper_call(node, list) {
            Ok(result) => return result,
            Err(arguments) => arguments,
        };
        // The class of a static method adds nothing to its name.
        let receiver =
            receiver.filter(|receiver| !matches!(receiver.head, Head::Name(_)) || is_idiom(f.source.text(name)));
        let has_receiver = receiver.is_some();
        parts.splice(..0, receiver);
        let head = match (f.source.text(name), parts.len()) {
            (b"length" | b"size" | b"strlen", 1) => Head::Length,
            (b"isEmpty", 1) => return Term::new(Head::Length, parts).negation(),
            (b"charAt" | b"get", 2) => Head::Index,
            (b"equals", 2) => Head::Equal,
            (b"toCharArray", 1) => return parts.remove(0),
            (text, _) if is_query(text) => Head::Query(name.text),
            _ if has_receiver => Head::Method(name.text),
            _ => Head::Call(name.text),
        };
        Term::new(head, parts)
    }
}

fn is_idiom(name: &[u8]) -> bool {
    matches!(name, b"length" | b"size" | b"charAt")
}

/// Functions of the two standard libraries, and the usual names of getters and tests.
fn is_query(name: &[u8]) -> bool {
    const NAMES: [&[u8]; 16] = [
        b"abs",
        b"fabs",
        b"min",
        b"max",
        b"sqrt",
        b"pow",
        b"floor",
        b"ceil",
        b"tolower",
        b"toupper",
        b"substring",
        b"indexOf",
        b"trim",
        b"strcmp",
        b"startsWith",
        b"endsWith",
    ];
    NAMES.contains(&name)
        || name.starts_with(b"is")
        || (name.starts_with(b"get") && name.get(3).is_some_and(u8::is_ascii_uppercase))
}

fn operation(sign: &[u8], mut parts: Vec<Term>) -> Term {
    let head = match (sign, parts.len()) {
        (b"+", _) => Head::Sum,
        (b"-", 1) => Head::Negative,
        (b"-", 2) => {
            parts[1] = Term::new(Head::Negative, vec![parts[1].take()]);
            Head::Sum
        }
        (b"*", 2) => Head::Product,
        (b"*", 1) => {
            parts = match parts.remove(0) {
                Term { head: Head::Sum, parts, .. } if parts.len() == 2 => parts,
                pointer => vec![pointer, Term::number(0)],
            };
            Head::Index
        }
        (b"&", 1) => Head::Address,
        (&[sign @ (b'&' | b'|' | b'^')], 2) => Head::Bitwise(sign),
        (b"!", 1) => Head::Not,
        (b"==", 2) => Head::Equal,
        (b"!=", 2) => return Term::new(Head::Equal, parts).negation(),
        (b"<" | b"<=" | b">" | b">=", 2) => {
            if sign[0] == b'>' {
                parts.reverse();
            }
            if sign.len() == 1 { Head::Less } else { Head::AtMost }
        }
        _ => Head::Other(hash_text(sign)),
    };
    Term::new(head, parts)
}
