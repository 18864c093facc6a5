//! Changes to files' bytes, and the patch that they make.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bstr::{BString, ByteSlice};
use itertools::Itertools;

use crate::finding::Suggestion;
use crate::git;
use crate::snapshot::Located;
use crate::syntax::{Role, Source, SourceFile, Token};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Splice {
    pub span: Range<usize>,
    pub text: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Repair {
    files: BTreeMap<BString, (Arc<Source>, Vec<Splice>)>,
}

impl std::fmt::Debug for Repair {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.files.keys()).finish()
    }
}

impl Repair {
    /// Splices inside one function. `None` unless it parses as well as it did, with its variables declared.
    pub fn of(located: &Located, mut splices: Vec<Splice>) -> Option<Self> {
        let (function, source) = (&located.function, &located.function.source);
        splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
        if splices.is_empty() || splices.windows(2).any(|pair| pair[0].span.end > pair[1].span.start) {
            return None;
        }
        let stored = source.to_stored(&apply(source.bytes(), &splices))?.into_owned();
        let file = SourceFile::new(function.language, stored).ok()?;
        let definition = file.definitions.get(located.ordinal as usize)?;
        let repaired = file.function(definition).ok()?;
        let is_undeclared = |token: &Token| {
            let was = |test: fn(&Token) -> bool| function.tokens.iter().any(|old| old.text == token.text && test(old));
            token.role == Role::Global && was(Token::is_private) && !was(|old| old.role == Role::Global)
        };
        let is_sound = !repaired.tokens.iter().any(is_undeclared)
            && file.definitions.len() == located.file.definitions.len()
            && repaired.parse_errors <= function.parse_errors;
        is_sound.then(|| Self::unchecked(located, splices))
    }

    /// One name in place of another always parses.
    pub fn of_name(located: &Located, token: &Token, name: &str) -> Option<Self> {
        let splice = Splice { span: token.span(), text: name.into() };
        located.function.source.to_stored(name.as_bytes()).map(|_| Self::unchecked(located, vec![splice]))
    }

    fn unchecked(located: &Located, splices: Vec<Splice>) -> Self {
        Self { files: [(located.path.clone(), (Arc::clone(&located.function.source), splices))].into() }
    }

    /// Adds another repair, unless the two touch the same bytes.
    pub fn merge(&mut self, other: &Self) {
        let clashes = |(path, (_, theirs)): (&BString, &(Arc<Source>, Vec<Splice>))| {
            let ours = self.files.get(path).map_or(&[][..], |(_, splices)| splices);
            theirs.iter().any(|a| ours.iter().any(|b| a.span.start <= b.span.end && b.span.start <= a.span.end))
        };
        if other.files.iter().any(clashes) {
            return;
        }
        for (path, (source, theirs)) in &other.files {
            let (_, splices) = self.files.entry(path.clone()).or_insert_with(|| (Arc::clone(source), Vec::new()));
            splices.extend(theirs.iter().cloned());
            splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
        }
    }

    /// What `git apply` takes.
    pub fn to_patch(&self) -> Option<Vec<u8>> {
        self.diff(Source::to_stored)
    }

    /// The same for a reader. It differs only for UTF-16.
    pub fn to_readable_patch(&self) -> Option<Vec<u8>> {
        self.diff(|_, text| Some(text.into()))
    }

    fn diff(&self, form: impl for<'a> Fn(&Source, &'a [u8]) -> Option<Cow<'a, [u8]>>) -> Option<Vec<u8>> {
        let diffs = self.files.iter().map(|(path, (source, splices))| {
            let repaired = apply(source.bytes(), splices);
            git::unified_diff(path, &form(source, source.bytes())?, &form(source, &repaired)?).ok()
        });
        Some(diffs.collect::<Option<Vec<_>>>()?.concat()).filter(|patch| !patch.is_empty())
    }

    /// The repair as one short run of whole lines, if it is that.
    pub fn to_suggestion(&self) -> Option<Suggestion> {
        const MAX_LINES: u32 = 12;
        let (source, splices) = self.files.values().exactly_one().ok().filter(|(source, _)| source.is_as_stored())?;
        let (bytes, last) = (source.bytes(), splices.last()?.span.end);
        let (start, end) = (
            source.line_start(splices[0].span.start),
            bytes[last..].find_byte(b'\n').map_or(bytes.len(), |at| last + at),
        );
        let line_at = |offset: usize| 1 + bytes[..offset].find_iter("\n").count() as u32;
        let repaired = apply(bytes, splices);
        let text = repaired[start..repaired.len() - (bytes.len() - end)].to_str().ok()?;
        let text = text.trim_end_matches('\r').lines().flat_map(|line| [line, "\n"]).collect();
        (line_at(end) - line_at(start) < MAX_LINES).then(|| Suggestion { lines: line_at(start)..=line_at(end), text })
    }
}

fn apply(bytes: &[u8], splices: &[Splice]) -> Vec<u8> {
    let (mut result, mut copied) = (Vec::with_capacity(bytes.len()), 0);
    for splice in splices {
        result.extend(&bytes[copied..splice.span.start]);
        result.extend(&splice.text);
        copied = splice.span.end;
    }
    result.extend(&bytes[copied..]);
    result
}
