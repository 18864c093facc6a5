//! The languages. Each is one module with one [`Table`], and grammar node names appear nowhere else.

mod c;
mod java;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::outline::{Opening, Outliner};
use super::respell::{Body, Respelling};
use super::token::hash_text;
use super::{Kind, Slot, TokenKind};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    C,
    Java,
}

impl Language {
    pub(super) fn grammar(self) -> &'static Grammar {
        static C: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(&c::TABLE));
        static JAVA: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(&java::TABLE));
        match self {
            Self::C => &C,
            Self::Java => &JAVA,
        }
    }
}

/// All that is particular to a language. Lists of words are separated by spaces.
pub(super) struct Table {
    pub parser: fn() -> tree_sitter::Language,
    /// What goes before and after a function's body to make a whole file of it.
    pub wrapper: (&'static str, &'static str),
    pub keywords: &'static str,
    pub primitives: &'static str,
    pub constants: &'static str,
    /// Whether `->` selects a member, and a variable can be called.
    pub has_pointers: bool,
    /// Whether a backslash at the end of a line continues a `//` comment.
    pub joins_lines: bool,
    pub classify_brace: fn(&Outliner, usize) -> Opening,
    /// What is always respelt for the parser, and what more is in a body that then has errors.
    pub respell: fn(&Body, &mut Respelling),
    pub repair: fn(&Body, &mut Respelling),
    /// The grammar's node names for each kind. The children of any other node take its place.
    pub kinds: &'static [(Kind, &'static str)],
    /// The grammar's field names for each slot.
    pub slots: &'static [(Slot, &'static str)],
}

/// A [`Table`], prepared for look-up.
pub(super) struct Grammar {
    pub table: &'static Table,
    pub parser: tree_sitter::Language,
    reserved: FxHashMap<u32, (&'static str, TokenKind)>,
    kinds: Vec<Option<Kind>>,
    slots: Vec<Slot>,
}

impl Grammar {
    fn new(table: &'static Table) -> Self {
        fn find<T: Copy>(rows: &[(T, &str)], name: Option<&str>) -> Option<T> {
            rows.iter().find(|(_, names)| names.split(' ').any(|listed| Some(listed) == name)).map(|row| row.0)
        }
        let parser = (table.parser)();
        let words = [
            (table.keywords, TokenKind::Keyword),
            (table.primitives, TokenKind::Primitive),
            (table.constants, TokenKind::Constant),
        ];
        let reserved = words
            .into_iter()
            .flat_map(|(list, kind)| list.split(' ').map(move |word| (hash_text(word.as_bytes()), (word, kind))))
            .collect();
        let kinds = (0..parser.node_kind_count() as u16)
            .map(|id| find(table.kinds, parser.node_kind_for_id(id)).filter(|_| parser.node_kind_is_named(id)))
            .collect();
        let slots = (0..=parser.field_count() as u16)
            .map(|id| find(table.slots, parser.field_name_for_id(id)).unwrap_or(Slot::None))
            .collect();
        Self { table, parser, reserved, kinds, slots }
    }

    pub fn reserved(&self, hash: u32, spelling: &[u8]) -> Option<TokenKind> {
        self.reserved.get(&hash).filter(|(word, _)| word.as_bytes() == spelling).map(|&(_, kind)| kind)
    }

    pub fn kind(&self, node: tree_sitter::Node) -> Option<Kind> {
        // An error's id lies outside the grammar's own.
        self.kinds.get(node.kind_id() as usize).copied().unwrap_or(Some(Kind::Unparsed))
    }

    pub fn slot(&self, cursor: &tree_sitter::TreeCursor) -> Slot {
        cursor.field_id().map_or(Slot::None, |id| self.slots[id.get() as usize])
    }
}

#[test]
fn every_name_in_a_table_is_in_its_grammar() {
    for Grammar { table, parser, .. } in [Language::C.grammar(), Language::Java.grammar()] {
        for name in table.kinds.iter().flat_map(|(_, names)| names.split(' ')) {
            assert_ne!(parser.id_for_node_kind(name, true), 0, "{name}");
        }
        for name in table.slots.iter().flat_map(|(_, names)| names.split(' ')) {
            assert!(parser.field_id_for_name(name).is_some(), "{name}");
        }
    }
}
