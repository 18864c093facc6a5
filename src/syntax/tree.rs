//! The language-neutral syntax tree: an array of nodes in preorder.

use std::ops::Range;

pub type NodeId = usize;

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub slot: Slot,
    /// The first node after this one's subtree.
    pub end: u32,
    /// The innermost statement that holds it.
    pub statement: u32,
    /// The token that is its operator, if it has one.
    pub operator: Option<u32>,
    pub(super) tokens: Range<u32>,
}

impl Node {
    pub(super) fn new(kind: Kind, slot: Slot, tokens: Range<usize>) -> Self {
        Self { kind, slot, end: 0, statement: 0, operator: None, tokens: tokens.start as u32..tokens.end as u32 }
    }

    pub fn tokens(&self) -> Range<usize> {
        self.tokens.start as usize..self.tokens.end as usize
    }
}

/// The model's vocabulary depends on the order of these, so new kinds go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The function's own declaration, which is its first statement.
    Header,
    Block,
    Declaration,
    Expression,
    If,
    While,
    DoWhile,
    For,
    ForEach,
    Switch,
    Case,
    /// A `case ... ->` and its body, which does not fall through.
    Arm,
    Try,
    Catch,
    Finally,
    /// Microsoft C's `__leave`, which ends the body of a `__try`.
    Leave,
    Synchronized,
    Labeled,
    Goto,
    Break,
    Continue,
    Return,
    Throw,
    Yield,
    Assert,
    Class,
    /// The body of a local or anonymous class.
    Members,
    Method,
    Lambda,
    Declarator,
    Parameter,
    Assign,
    Update,
    Binary,
    And,
    Or,
    InstanceOf,
    Unary,
    Conditional,
    Sequence,
    Call,
    New,
    Arguments,
    Member,
    Index,
    Cast,
    Initializer,
    Type,
    Label,
    Name,
    Literal,
    /// Tokens that the parser could not place.
    Unparsed,
}

impl Kind {
    pub fn is_leaf(self) -> bool {
        matches!(self, Self::Type | Self::Label | Self::Name | Self::Literal)
    }

    pub fn is_loop(self) -> bool {
        matches!(self, Self::While | Self::DoWhile | Self::For | Self::ForEach)
    }

    /// Whether it only groups statements, and is none itself.
    pub fn is_group(self) -> bool {
        matches!(self, Self::Block | Self::Arm | Self::Members)
    }

    pub(super) fn is_statement(self) -> bool {
        use Kind::*;
        matches!(
            self,
            Header
                | Declaration
                | Expression
                | If
                | While
                | DoWhile
                | For
                | ForEach
                | Switch
                | Case
                | Try
                | Catch
                | Finally
                | Leave
                | Synchronized
                | Labeled
                | Goto
                | Break
                | Continue
                | Return
                | Throw
                | Yield
                | Assert
                | Class
                | Method
        )
    }
}

/// The part that a node plays in its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    None,
    Condition,
    Body,
    Else,
    Init,
    Update,
    /// The name that a declaration introduces.
    Declared,
    Value,
}
