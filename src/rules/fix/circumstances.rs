//! What is known of the change that an edit is part of.

use bstr::BString;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Intent;
use crate::change::{Change, Status};
use crate::git::Attributes;
use crate::noise::{is_example, is_test};
use crate::snapshot::Located;
use crate::syntax::{Function, hash_of};
use crate::words::Words;

/// Its tests count too.
const MAX_FUNCTIONS_OF_SMALL_CHANGE: usize = 4;

pub struct Circumstances<'a> {
    attributes: &'a Attributes<'a>,
    pub(super) new_names: FxHashSet<u32>,
    pub(super) retired_names: FxHashSet<u32>,
    /// Hashes of the statements that some function has more of than it had.
    gained: FxHashSet<u64>,
    /// The functions that it touches in any way, and those that it writes in tests and outside them.
    touched: usize,
    in_tests: usize,
    in_product: usize,
    pub(super) intent: Intent,
    /// The words of each commit's subject, and of its whole message.
    pub(super) subjects: Vec<Words>,
    pub(super) messages: Vec<FxHashSet<String>>,
}

impl<'a> Circumstances<'a> {
    pub fn new(change: &Change, messages: &[impl AsRef<str>], attributes: &'a Attributes<'a>) -> Self {
        let texts = |side: &Option<Located>| {
            side.iter().flat_map(|it| (1..it.function.statements.len()).map(|at| text_of(&it.function, at))).counts()
        };
        let gained = change.functions.iter().flat_map(|function| {
            let before = texts(&function.old);
            texts(&function.new)
                .into_iter()
                .filter(move |(text, count)| before.get(text) < Some(count))
                .map(|(text, _)| text)
        });
        let subjects =
            messages.iter().map(|it| Words::of(it.as_ref().lines().next().unwrap_or_default())).collect_vec();
        let messages = messages.iter().map(|it| Words::of(it.as_ref()).iter().cloned().collect()).collect_vec();
        let mut all = Self {
            attributes,
            gained: gained.collect(),
            new_names: change.new_names.clone(),
            retired_names: change.retired_names.clone(),
            touched: change.functions.len(),
            in_tests: 0,
            in_product: 0,
            intent: Intent::of(&subjects, &messages),
            subjects,
            messages,
        };
        let written = change.functions.iter().filter(|function| function.status != Status::Moved);
        written.filter_map(|function| function.new.as_ref()).for_each(|new| all.count_function_in(&new.path));
        all
    }

    /// For a past commit, of which only one file was read. Each further file counts as one function.
    pub fn add_unread_files<'p>(&mut self, paths: impl Iterator<Item = &'p BString>) {
        for path in paths {
            // Its edit to the file that was read may still be a small fix, if the message says so.
            self.touched += usize::from(!self.intent.fixes);
            self.count_function_in(path);
        }
    }

    fn count_function_in(&mut self, path: &[u8]) {
        *(if is_test(path, Some(self.attributes)) { &mut self.in_tests } else { &mut self.in_product }) += 1;
    }

    pub(super) fn is_small(&self) -> bool {
        self.touched <= MAX_FUNCTIONS_OF_SMALL_CHANGE
    }

    /// In functions. A fix comes with tests, so they make a change larger only for an edit that is in one.
    pub(super) fn size_around(&self, edited: &Located) -> usize {
        let tests = if is_test(&edited.path, Some(self.attributes)) { self.in_tests } else { 0 };
        (self.in_product + tests).max(1)
    }

    /// A test that changes along with other code mostly keeps up with that code, which says nothing of another test.
    pub(super) fn only_keeps_up(&self, edited: &Located, copy: &Located) -> bool {
        self.in_product > 0 && [edited, copy].iter().all(|it| is_test(&it.path, Some(self.attributes)))
    }

    pub(super) fn is_test_or_example(&self, located: &Located) -> bool {
        is_test(&located.path, Some(self.attributes)) || is_example(&located.path)
    }

    /// Whether some function has gained such a statement.
    pub(super) fn gains(&self, function: &Function, statement: usize) -> bool {
        self.gained.contains(&text_of(function, statement))
    }
}

fn text_of(function: &Function, statement: usize) -> u64 {
    hash_of(function.tokens_of(statement).map(|token| token.text))
}
