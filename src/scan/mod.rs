//! A whole tree, grouped into families of copies. It needs neither git, the model nor the cache.
//!
//! Every function is sketched from its tokens. Only those whose sketches overlap are parsed, and the aligner
//! decides: first on whole functions, and then on blocks of those that are left.

mod blocks;
mod candidates;
mod family;
mod functions;
mod sketch;
mod stars;
mod tree;

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::git::Attributes;
use crate::snapshot::{FunctionId, Located, Skipped, describe_refusal};
use crate::{noise, progress};
pub use family::{Copy, Family, Floors, Member, Piece};
use sketch::Sketch;
pub use tree::{Tree, path_below};

/// A long header can lift a stub over the size floor.
const MIN_BODY_TOKENS: usize = 20;

pub struct Scan {
    /// Those that would save the most lines first.
    pub families: Vec<Family>,
    /// In the tree's order.
    pub files: Vec<ScannedFile>,
    pub skipped: Vec<Skipped>,
}

#[derive(Default)]
pub struct ScannedFile {
    pub path: BString,
    pub functions: usize,
    /// The lines with code on them, inside functions.
    pub lines: usize,
}

/// What the first pass over the tree leaves.
struct Survey<'a> {
    tree: &'a Tree<'a>,
    floors: Floors,
    attributes: Option<&'a Attributes<'a>>,
    /// Of the functions above the size floor, in the tree's order.
    sketches: Vec<Sketch>,
    skipped: Mutex<Vec<Skipped>>,
}

impl Scan {
    pub fn of(tree: &Tree, floors: Floors, attributes: Option<&Attributes>) -> Result<Self> {
        let mut survey =
            Survey { tree, floors, attributes, sketches: Vec::new(), skipped: tree.unlisted.clone().into() };
        let bar = progress::bar("Reading", "files", tree.files.len());
        let sketched = (0..tree.files.len()).into_par_iter().map(|file| survey.sketch(file)).inspect(|_| bar.inc(1));
        let (files, sketches): (Vec<_>, Vec<_>) = sketched.unzip();
        survey.sketches = sketches.into_iter().flatten().collect();
        drop(bar);

        let mut families = functions::families(&survey)?;
        families.extend(blocks::families(&survey, &families)?);
        let is_gated = |piece: &Piece| tree.config.gates(&tree.files[piece.member.id.file as usize].full_path);
        families.retain(|family| family.pieces().any(is_gated));
        families.sort_by_cached_key(|family| {
            (Reverse(family.saved_lines()), family.reference.member.id, family.reference.statements.start)
        });
        let skipped = survey.skipped.into_inner().expect("a push cannot panic");
        Ok(Self { families, files, skipped: skipped.into_iter().sorted().dedup().collect() })
    }

    pub fn path_of(&self, piece: &Piece) -> String {
        self.files[piece.member.id.file as usize].path.to_string()
    }
}

impl Survey<'_> {
    fn sketch(&self, number: usize) -> (ScannedFile, Vec<Sketch>) {
        let path = self.tree.files[number].path().to_owned();
        let file = match self.tree.read(&self.tree.files[number]) {
            Ok(file) => file,
            Err(reason) => {
                self.skip(&path, reason);
                return (ScannedFile { path, ..ScannedFile::default() }, Vec::new());
            }
        };
        let large = file.definitions.iter().zip(0..).filter(|(definition, _)| {
            file.tokens_of(definition).len() >= self.floors.tokens
                && file.body_of(definition).len() >= MIN_BODY_TOKENS.min(self.floors.tokens)
                && definition.end_line - definition.start_line + 1 >= self.floors.lines
        });
        let id = |ordinal| FunctionId { file: number as u32, ordinal };
        let sketches = large.map(|(definition, ordinal)| Sketch::of(id(ordinal), &file, definition)).collect();
        let tokens = file.definitions.iter().flat_map(|definition| file.tokens_of(definition));
        let lines = tokens.map(|token| token.line).dedup().count();
        (ScannedFile { path, functions: file.definitions.len(), lines }, sketches)
    }

    /// Parses the functions of these sketches, reading each file once. One that is refused is left out.
    fn parse(&self, sketches: impl Iterator<Item = usize>) -> Result<FxHashMap<usize, Arc<Member>>> {
        let wanted = sketches.sorted_unstable().dedup().collect_vec();
        let bar = progress::bar("Parsing", "functions", wanted.len());
        let parse = |wanted: &[usize]| {
            let listed = &self.tree.files[self.sketches[wanted[0]].id.file as usize];
            let (path, file) = (listed.path(), Arc::new(self.tree.read(listed)?));
            let mut members = Vec::new();
            for &at in wanted {
                let (id, body) = (self.sketches[at].id, self.sketches[at].body as usize);
                let is_same = file.definitions.get(id.ordinal as usize).is_some_and(|d| file.body_of(d).len() == body);
                ensure!(is_same, "{path} changed during the scan\nScan again, or scan a commit with --rev.");
                match Located::parse(listed.full_path.as_bstr(), &file, id.ordinal as usize) {
                    Ok(located) => {
                        let held_back = noise::of_function(&located, self.attributes);
                        members.push((at, Arc::new(Member { id, held_back, function: located.function })));
                    }
                    Err(refusal) => self.skip(path, describe_refusal(&file.definitions[id.ordinal as usize], refusal)),
                }
            }
            bar.inc(wanted.len() as u64);
            Ok(members)
        };
        let by_file = wanted.par_chunk_by(|&a, &b| self.sketches[a].id.file == self.sketches[b].id.file);
        Ok(by_file.map(parse).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn skip(&self, path: &[u8], reason: impl ToString) {
        self.skipped.lock().expect("a push cannot panic").push(Skipped::new(path.as_bstr(), reason));
    }
}
