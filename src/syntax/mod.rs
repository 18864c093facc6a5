//! From a file's bytes to language-neutral functions. This layer knows neither git nor I/O.
//!
//! A lexer and a brace matcher find the functions, and tree-sitter parses each body on its own. So a
//! parse error stays inside its function, and one function can be parsed without the rest of its file.

mod comments;
mod extensions;
mod function;
mod header;
mod language;
mod lower;
mod mask;
mod outline;
mod parse;
mod preprocess;
mod respell;
mod source;
mod statement;
mod token;
mod tree;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

pub use extensions::Extensions;
pub use function::Function;
pub use language::Language;
pub use outline::Definition;
pub use source::Source;
pub use statement::Statement;
pub use token::{Role, Token, TokenKind, hash_of, hash_text};
pub use tree::{Kind, Node, NodeId, Slot};

pub const MAX_FILE_BYTES: usize = 32 << 20;
const MAX_FILE_TOKENS: usize = 5_000_000;
const MAX_FUNCTIONS: usize = 20_000;
const MAX_FUNCTION_TOKENS: usize = 500_000;
const MAX_STATEMENTS: usize = 10_000;
const MAX_DEPTH: usize = 4_000;

/// The stack that a thread needs to walk a tree of the greatest depth.
pub const STACK_BYTES: usize = 64 << 20;

/// Why a file or a function is not analysed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    FileTooLarge,
    TooManyTokens,
    TooManyFunctions,
    NotText,
    UnclosedComment,
    FunctionTooLarge,
    TooDeep,
    TooTangled,
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::FileTooLarge => write!(f, "larger than {} MiB", MAX_FILE_BYTES >> 20),
            Self::TooManyTokens => write!(f, "more than {MAX_FILE_TOKENS} tokens"),
            Self::TooManyFunctions => write!(f, "more than {MAX_FUNCTIONS} functions"),
            Self::TooTangled => f.write_str("too many syntax errors to be parsed"),
            Self::UnclosedComment => f.write_str("ends inside a comment that has code in it, so a `*/` is missing"),
            Self::NotText => f.write_str("has NUL bytes, so it is binary, or UTF-16 without a byte-order mark"),
            Self::FunctionTooLarge => {
                write!(f, "more than {MAX_STATEMENTS} statements or {MAX_FUNCTION_TOKENS} tokens")
            }
            Self::TooDeep => write!(f, "nested more than {MAX_DEPTH} levels deep"),
        }
    }
}

impl std::error::Error for Refusal {}

/// A file whose functions have been found, but not yet parsed.
pub struct SourceFile {
    pub source: Arc<Source>,
    pub definitions: Vec<Definition>,
    pub language: Language,
    pub tokens: Vec<Token>,
    /// By their first tokens, the outermost first.
    alternatives: Vec<preprocess::Alternatives>,
    names: OnceLock<FxHashSet<u32>>,
}

impl SourceFile {
    pub fn new(language: Language, bytes: Vec<u8>) -> Result<Self, Refusal> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(Refusal::FileTooLarge);
        }
        let source = Arc::new(Source::decode(bytes));
        let (tokens, alternatives) = preprocess::select_branches(&source, token::lex(&source, language)?);
        let definitions = outline::definitions(&source, &tokens, language)?;
        Ok(Self { source, definitions, language, tokens, alternatives, names: OnceLock::new() })
    }

    /// The hashes of all the names that the file uses.
    pub fn names(&self) -> &FxHashSet<u32> {
        self.names.get_or_init(|| self.tokens.iter().filter(|token| token.is_name()).map(|token| token.text).collect())
    }

    /// The names outside its functions' bodies, which is where a file declares things.
    pub fn declared_names(&self) -> impl Iterator<Item = u32> {
        let starts = [0].into_iter().chain(self.definitions.iter().map(|definition| definition.tokens.end));
        let ends = self.definitions.iter().map(|definition| definition.header.name + 1).chain([self.tokens.len()]);
        let outside = starts.zip(ends).flat_map(|(start, end)| start..end);
        let is_imported = |at: usize| at > 0 && self.tokens[at - 1].kind == TokenKind::Dot;
        outside
            .filter(move |&at| self.tokens[at].kind == TokenKind::Name && !is_imported(at))
            .map(|at| self.tokens[at].text)
    }

    pub fn tokens_of(&self, definition: &Definition) -> &[Token] {
        &self.tokens[definition.tokens.clone()]
    }

    pub fn body_of(&self, definition: &Definition) -> &[Token] {
        &self.tokens[definition.body..definition.tokens.end]
    }

    /// A hash of the function's tokens, which layout and comments do not change.
    pub fn digest_of(&self, definition: &Definition) -> u64 {
        hash_of(self.tokens_of(definition).iter().map(|token| token.text))
    }

    pub fn function(&self, definition: &Definition) -> Result<Function, Refusal> {
        lower::lower(self, definition)
    }
}

#[cfg(test)]
pub(crate) fn parse_functions(language: Language, code: &str) -> Vec<Function> {
    let file = SourceFile::new(language, code.into()).unwrap();
    file.definitions.iter().map(|definition| file.function(definition).unwrap()).collect()
}

#[cfg(test)]
mod tests;
