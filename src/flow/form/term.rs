//! Expressions. A term is put in its canonical spelling as it is built.

use crate::syntax::{hash_of, hash_text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Term {
    pub head: Head,
    pub parts: Vec<Term>,
    /// A hash of the whole term with all variables made the same.
    pub shape: u32,
}

/// Names and texts are hashes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Head {
    Nothing,
    /// A position in [`super::Form::variables`].
    Variable(u32),
    /// An integer, a character, a truth value or null.
    Number(i64),
    /// A string, or a number that is no integer.
    Text(u32),
    /// A type, or a constant that is declared elsewhere.
    Name(u32),
    Field(u32),
    /// Any receiver comes before the arguments.
    Call(u32),
    /// A call of a library function that only computes its result.
    Query(u32),
    Method(u32),
    Recursion,
    New(u32),
    Cast(u32),
    Assign,
    /// An assignment that gives the old value, as `i++` does.
    Afterwards,
    Sum,
    Negative,
    Product,
    Join,
    Less,
    AtMost,
    Equal,
    Not,
    And,
    Or,
    /// `&`, `|` or `^`.
    Bitwise(u8),
    Choice,
    Index,
    Length,
    Address,
    /// Any other operator or construct.
    Other(u32),
}

impl Head {
    /// Its kind, and what tells it from others of the kind. Trained vocabularies depend on these numbers.
    pub fn code(self) -> (u32, u32) {
        match self {
            Self::Nothing => (0, 0),
            Self::Variable(_) => (1, 0),
            Self::Number(value) => (2, (value ^ (value >> 32 << 7)) as u32),
            Self::Text(text) => (3, text),
            Self::Name(name) => (4, name),
            Self::Field(name) => (5, name),
            Self::Call(name) => (6, name),
            Self::Query(name) => (7, name),
            Self::Method(name) => (8, name),
            Self::Recursion => (9, 0),
            Self::New(name) => (10, name),
            Self::Cast(name) => (11, name),
            Self::Assign => (12, 0),
            Self::Afterwards => (13, 0),
            Self::Sum => (14, 0),
            Self::Negative => (15, 0),
            Self::Product => (16, 0),
            Self::Join => (17, 0),
            Self::Less => (18, 0),
            Self::AtMost => (19, 0),
            Self::Equal => (20, 0),
            Self::Not => (21, 0),
            Self::And => (22, 0),
            Self::Or => (23, 0),
            Self::Choice => (24, 0),
            Self::Index => (25, 0),
            Self::Length => (26, 0),
            Self::Address => (27, 0),
            Self::Bitwise(sign) => (u32::from(sign), 0),
            Self::Other(sign) => (sign, 0),
        }
    }

    /// A hash of both parts of its code.
    pub fn label(self) -> u32 {
        hash_of(<[u32; 2]>::from(self.code())) as u32
    }

    pub fn is_commutative(self) -> bool {
        matches!(self, Self::Sum | Self::Product | Self::Equal | Self::Bitwise(_) | Self::And | Self::Or)
    }
}

impl Term {
    pub fn leaf(head: Head) -> Self {
        Self::as_written(head, Vec::new())
    }

    pub(super) fn nothing() -> Self {
        Self::leaf(Head::Nothing)
    }

    pub(super) fn number(value: i64) -> Self {
        Self::leaf(Head::Number(value))
    }

    pub(super) fn assign(target: Self, value: Self) -> Self {
        Self::as_written(Head::Assign, vec![target, value])
    }

    fn as_written(head: Head, parts: Vec<Self>) -> Self {
        let shape = hash_of([head.label()].into_iter().chain(parts.iter().map(|part| part.shape))) as u32;
        Self { head, parts, shape }
    }

    fn in_any_order(head: Head, mut parts: Vec<Self>) -> Self {
        parts.sort_by_key(|part| (part.value().is_some(), part.shape));
        Self::as_written(head, parts)
    }

    pub(super) fn new(head: Head, mut parts: Vec<Self>) -> Self {
        match (head, &parts[..]) {
            (Head::Sum, _) => Self::sum(parts),
            (Head::Product | Head::Bitwise(_) | Head::And | Head::Or, _) => {
                Self::in_any_order(head, flattened(head, parts))
            }
            (Head::Negative | Head::Not | Head::Address, [] | [_, _, ..]) => Self::as_written(Head::Other(0), parts),
            (Head::Negative, [_]) => parts.remove(0).negative(),
            (Head::Not, [_]) => parts.remove(0).negation(),
            (Head::Less | Head::AtMost, [_, _]) => Self::comparison(head, parts),
            (Head::Equal, [a, b]) if a.value() == Some(0) || b.value() == Some(0) => {
                let tested = usize::from(a.value() == Some(0));
                parts.swap_remove(tested).negation()
            }
            (Head::Equal, _) => Self::in_any_order(head, parts),
            (Head::Choice, [Self { head: Head::Less | Head::AtMost, parts: compared, .. }, a, b])
                if a.is_pure() && (compared.iter().eq([a, b]) || compared.iter().eq([b, a])) =>
            {
                let name = if compared[0] == *a { b"min" } else { b"max" };
                Self::new(Head::Query(hash_text(name)), parts.split_off(1))
            }
            (Head::Query(name), [_, _]) if name == hash_text(b"min") || name == hash_text(b"max") => {
                Self::in_any_order(head, parts)
            }
            (Head::Choice, [test, _, _]) if test.is_negative() => {
                parts.swap(1, 2);
                parts[0] = parts[0].take().negation();
                Self::as_written(head, parts)
            }
            // `*&x`, which a helper's out-parameter becomes.
            (Head::Index, [base, at]) if base.head == Head::Address && at.value() == Some(0) => {
                parts.swap_remove(0).parts.remove(0)
            }
            (Head::Field(_), [base]) if base.head == Head::Address => Self::as_written(head, parts.remove(0).parts),
            _ => Self::as_written(head, parts),
        }
    }

    fn sum(parts: Vec<Self>) -> Self {
        if parts.iter().any(|part| matches!(part.head, Head::Text(_) | Head::Join)) {
            return Self::as_written(Head::Join, flattened(Head::Join, parts));
        }
        let mut parts = flattened(Head::Sum, parts);
        let constant = parts.iter().filter_map(Self::value).fold(0, i64::wrapping_add);
        parts.retain(|part| part.value().is_none());
        parts.extend((constant != 0 || parts.is_empty()).then(|| Self::number(constant)));
        if parts.len() == 1 { parts.remove(0) } else { Self::in_any_order(Head::Sum, parts) }
    }

    fn negative(mut self) -> Self {
        match self.head {
            Head::Number(value) => Self::number(value.wrapping_neg()),
            Head::Negative => self.parts.remove(0),
            Head::Sum => Self::sum(self.parts.into_iter().map(Self::negative).collect()),
            _ => Self::as_written(Head::Negative, vec![self]),
        }
    }

    /// Between integers, `a <= b` is `a < b + 1`. That spelling is taken where it is no longer.
    fn comparison(head: Head, mut parts: Vec<Self>) -> Self {
        let addend = |term: &Self| term.parts.last().filter(|_| term.head == Head::Sum).and_then(Self::value);
        let shift = match (head, &parts[0], &parts[1]) {
            (Head::AtMost, _, right) if right.value().is_some() || addend(right).is_some() => Some((1, 1)),
            (Head::AtMost, left, _) if left.value().is_some() || addend(left).is_some() => Some((0, -1)),
            (Head::Less, _, right) if addend(right) == Some(1) => Some((1, -1)),
            (Head::Less, left, _) if addend(left) == Some(-1) => Some((0, 1)),
            _ => None,
        };
        if let Some((side, by)) = shift {
            parts[side] = Self::sum(vec![parts[side].take(), Self::number(by)]);
        }
        let head = if shift.is_some() == (head == Head::Less) { Head::AtMost } else { Head::Less };
        match (head, parts[0].head, parts[1].head) {
            (Head::Less, Head::Number(0), Head::Length) => parts.remove(1),
            (Head::Less, Head::Length, Head::Number(1)) => parts.remove(0).negation(),
            _ => Self::as_written(head, parts),
        }
    }

    pub(super) fn negation(mut self) -> Self {
        match self.head {
            Head::Not => self.parts.remove(0),
            Head::Number(value) => Self::number((value == 0).into()),
            Head::And | Head::Or => {
                let head = if self.head == Head::And { Head::Or } else { Head::And };
                Self::new(head, self.parts.into_iter().map(Self::negation).collect())
            }
            Head::Less | Head::AtMost if self.parts.len() == 2 => {
                self.parts.reverse();
                Self::comparison(if self.head == Head::Less { Head::AtMost } else { Head::Less }, self.parts)
            }
            _ => Self::as_written(Head::Not, vec![self]),
        }
    }

    /// Of a condition and its negation, this holds of just one.
    pub(super) fn is_negative(&self) -> bool {
        match (self.head, &self.parts[..]) {
            (Head::Less, [left, _]) => left.value().is_some(),
            (head, _) => matches!(head, Head::Not | Head::Or | Head::AtMost),
        }
    }

    pub(super) fn take(&mut self) -> Self {
        std::mem::replace(self, Self::nothing())
    }

    pub fn value(&self) -> Option<i64> {
        if let Head::Number(value) = self.head { Some(value) } else { None }
    }

    /// Whether a condition holds, if that follows from the value of one variable.
    pub(super) fn holds_if(&self, variable: usize, value: i64) -> Option<bool> {
        let number = |term: &Self| term.value().or((term.variable() == Some(variable)).then_some(value));
        match (self.head, &self.parts[..]) {
            (Head::Not, [inner]) => inner.holds_if(variable, value).map(|holds| !holds),
            (Head::Less, [a, b]) => Some(number(a)? < number(b)?),
            (Head::Equal, [a, b]) => Some(number(a)? == number(b)?),
            _ => Some(number(self)? != 0),
        }
    }

    pub fn variable(&self) -> Option<usize> {
        if let Head::Variable(variable) = self.head { Some(variable as usize) } else { None }
    }

    /// The variable that it sets as a whole, and the value.
    pub fn assignment(&self) -> Option<(usize, &Self)> {
        match (self.head, &self.parts[..]) {
            (Head::Assign, [target, value]) => Some((target.variable()?, value)),
            _ => None,
        }
    }

    /// The variable that a place such as `a[i].next` is reached from.
    pub fn root(&self) -> Option<usize> {
        match self.head {
            Head::Index | Head::Field(_) | Head::Address => self.parts.first()?.root(),
            _ => self.variable(),
        }
    }

    /// Visits it and all its parts, in preorder.
    pub fn each<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.parts.iter().for_each(|part| part.each(visit));
    }

    pub fn size(&self) -> usize {
        1 + self.parts.iter().map(Self::size).sum::<usize>()
    }

    /// Puts `value` for a variable, and says how often.
    pub(super) fn substitute(&mut self, variable: usize, value: &Self) -> usize {
        if self.variable() == Some(variable) {
            *self = value.clone();
            return 1;
        }
        let count = self.parts.iter_mut().map(|part| part.substitute(variable, value)).sum();
        if count > 0 {
            *self = Self::new(self.head, std::mem::take(&mut self.parts));
        }
        count
    }
}

fn flattened(head: Head, parts: Vec<Term>) -> Vec<Term> {
    if parts.iter().all(|part| part.head != head) {
        return parts;
    }
    parts.into_iter().flat_map(|part| if part.head == head { part.parts } else { vec![part] }).collect()
}
