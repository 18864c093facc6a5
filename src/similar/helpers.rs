//! Joins the helpers that other files define. The index cannot store them, since a stored fact depends on one blob.

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::flow::{Call, CallGraph, Functionality};
use crate::index::{FingerprintQuery, Index, fingerprint};
use crate::snapshot::{FunctionId, Located, Snapshot};
use crate::syntax::Language;

/// A name that more functions have is not worth telling apart.
const MAX_NAMESAKES: usize = 6;
/// Stands for the asker where no function is to be left out of an answer.
pub(super) const NOBODY: FunctionId = FunctionId { file: u32::MAX, ordinal: 0 };

pub struct Helpers<'a> {
    snapshot: &'a Snapshot<'a>,
    index: &'a Index<'a>,
    namesakes: FxHashMap<u32, Vec<Located>>,
    graphs: FxHashMap<*const crate::syntax::SourceFile, CallGraph>,
}

impl<'a> Helpers<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, index: &'a Index<'a>) -> Self {
        Self { snapshot, index, namesakes: FxHashMap::default(), graphs: FxHashMap::default() }
    }

    /// The function with its helpers, from any file.
    pub fn functionality(&mut self, root: &Located) -> Result<Functionality> {
        let mut failure = None;
        let whole = Functionality::gather(root, |caller, call| {
            self.callee(caller, call).unwrap_or_else(|error| {
                failure = Some(error);
                None
            })
        });
        failure.map_or(Ok(whole), Err)
    }

    fn callee(&mut self, caller: &Located, call: &Call) -> Result<Option<Located>> {
        // The graph keeps its file alive, so the address stays that file's own.
        let graph =
            self.graphs.entry(std::sync::Arc::as_ptr(&caller.file)).or_insert_with(|| CallGraph::around(&[caller]));
        if let Some(callee) = graph.callee(&caller.function, call) {
            return Ok(Some(callee.clone()));
        }
        // A Java call without a type's name could be of any inherited method.
        let language = caller.function.language;
        if call.owner.is_none() && (language == Language::Java || graph.defines(call)) {
            return Ok(None);
        }
        let is_visible = |callee: &&Located| {
            let function = &callee.function;
            let mut header = function.tokens_of(0);
            let is_hidden = language == Language::C
                && callee.path.ends_with(b".c")
                && header.any(|token| function.source.is(token, "static"));
            function.language == language && call.fits(function) && !is_hidden
        };
        let namesakes = self.named(caller.function.source.text(&call.name))?;
        Ok(namesakes.iter().filter(is_visible).exactly_one().ok().cloned())
    }

    fn named(&mut self, name: &[u8]) -> Result<&[Located]> {
        let print = fingerprint::of_spelling(name);
        if !self.namesakes.contains_key(&print) {
            let query = FingerprintQuery { own: NOBODY, body: None, statements: vec![print] };
            let hits = self.index.sharing(&[&query], MAX_NAMESAKES + 1)?.remove(0);
            let few = hits.iter().filter(|_| hits.len() <= MAX_NAMESAKES);
            let found = few.map(|hit| self.snapshot.function(hit.function)).flatten_ok().try_collect()?;
            self.namesakes.insert(print, found);
        }
        Ok(&self.namesakes[&print])
    }
}
