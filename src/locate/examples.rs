//! Bugs and their fixes as examples, so that training and measuring need no parser of their own.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::difference::Difference;
use super::symbols::{VERSION, WIDTH};
use super::{Candidate, Locator, Operation, candidates};
use crate::syntax::{Definition, Function, Language, Role, SourceFile};

/// Longer functions take long to align, and teach no more.
const MOST_TOKENS: usize = 20_000;

#[derive(Deserialize)]
pub struct Record {
    lang: Language,
    /// A whole file.
    buggy: String,
    /// The same after the fix, which must change one function. Without it, `offset` chooses the function.
    fixed: Option<String>,
    /// The first function that ends after this byte is described.
    offset: Option<u32>,
    /// Whether the rest of the file is left out of the evidence.
    #[serde(default)]
    alone: bool,
}

#[derive(Serialize)]
pub struct Example {
    version: u32,
    /// The function's bytes in the buggy file, and its first line.
    span: [u32; 2],
    line: u32,
    /// The function's bytes in the fixed file.
    fixed_span: Option<[u32; 2]>,
    tokens: Vec<Described>,
    /// Base64 of a little-endian `u32` matrix with a row for each token, padded with zeros.
    symbols: String,
    /// Positions in `tokens`, the likeliest first.
    ranking: Option<Vec<usize>>,
    /// Positions in `tokens`.
    edits: Vec<(usize, Operation)>,
    removed: Vec<String>,
    added: Vec<String>,
}

/// A token's first byte, text, kind, statement, its statement's kind, and its counterpart in parallel code.
type Described = (u32, String, String, Option<usize>, Option<crate::syntax::Kind>, Option<String>);

impl Example {
    /// With a locator it has the ranking, and without one the symbols.
    pub fn of(record: Record, locator: Option<&Locator>) -> Option<Self> {
        let file = SourceFile::new(record.lang, record.buggy.into()).ok()?;
        let parse = |file: &SourceFile, definition: &Definition| {
            (file.tokens_of(definition).len() <= MOST_TOKENS).then(|| file.function(definition).ok())?
        };
        let (buggy, fixed) = match record.fixed {
            Some(fixed) => {
                let fixed = SourceFile::new(record.lang, fixed.into()).ok()?;
                let pairs = file.definitions.iter().zip(&fixed.definitions);
                let changed = pairs.filter(|(old, new)| file.digest_of(old) != fixed.digest_of(new));
                let (old, new) =
                    changed.exactly_one().ok().filter(|_| file.definitions.len() == fixed.definitions.len())?;
                (parse(&file, old)?, Some(parse(&fixed, new)?))
            }
            None => {
                let is_after =
                    |definition: &&Definition| file.tokens_of(definition).last().map(|t| t.end) > record.offset;
                (parse(&file, file.definitions.iter().find(is_after)?)?, None)
            }
        };
        let candidates = candidates(&buggy, if record.alone { &buggy.tokens } else { &file.tokens });
        let mut example = Self::unlabelled(&buggy, &candidates);
        let position = |token| candidates.partition_point(|candidate| candidate.token < token);
        if let Some(locator) = locator {
            let suspects = locator.rank(&candidates, |_| true).ok();
            example.ranking = suspects.map(|suspects| suspects.iter().map(|suspect| position(suspect.token)).collect());
        } else {
            let padded = |candidate: &Candidate| {
                candidate.symbols.as_slice().iter().copied().pad_using(WIDTH, |_| 0).collect_vec()
            };
            example.symbols =
                BASE64_STANDARD.encode(candidates.iter().flat_map(padded).flat_map(u32::to_le_bytes).collect_vec());
        }
        if let Some(fixed) = fixed {
            let difference = Difference::between(&buggy, &fixed);
            example.edits = difference.edits.iter().map(|&(token, operation)| (position(token), operation)).collect();
            example.removed = difference.removed.iter().map(|&at| buggy.display([at])).collect();
            example.added = difference.added.iter().map(|&at| fixed.display([at])).collect();
            example.fixed_span = Some(span_of(&fixed));
        }
        Some(example)
    }

    fn unlabelled(function: &Function, candidates: &[Candidate]) -> Self {
        let owners = function.token_owners();
        let describe = |candidate: &Candidate| {
            let (at, token) = (candidate.token, &function.tokens[candidate.token]);
            let kind = match token.role {
                Role::None => format!("{:?}", token.kind),
                Role::Local(declared) => if declared as usize == at { "Declared" } else { "Local" }.into(),
                role => format!("{role:?}"),
            };
            let statement_kind = owners[at].map(|owner| function.statements[owner].kind);
            let counterpart = candidate.counterpart.map(|other| function.source.display(other).into());
            (token.start, function.display([at]), kind.to_lowercase(), owners[at], statement_kind, counterpart)
        };
        Self {
            version: VERSION,
            span: span_of(function),
            line: function.start_line(),
            fixed_span: None,
            tokens: candidates.iter().map(describe).collect(),
            symbols: String::new(),
            ranking: None,
            edits: Vec::new(),
            removed: Vec::new(),
            added: Vec::new(),
        }
    }
}

fn span_of(function: &Function) -> [u32; 2] {
    [function.tokens[0].start, function.tokens[function.tokens.len() - 1].end]
}
