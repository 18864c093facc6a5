//! `clonegate measure`: what `compare` and `search --like` do, for thousands of questions in one run.

use std::time::Instant;

use anyhow::{Context, Result};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::{compare, load_model, notify, open_repository, print, read_functions};
use crate::flow::{CallGraph, Functionality};
use crate::index::{self, Unwritable};
use crate::model::{Features, Model};
use crate::settings::{Measure, Measurement, RepositoryOptions, Target};
use crate::similar::{Description, Library};
use crate::snapshot::{FunctionId, Snapshot};

/// As many as indexing gives the model.
const FILES_AT_ONCE: usize = 64;

pub fn run(settings: &Measure) -> Result<()> {
    let model = load_model(&settings.model)?;
    let lines: Vec<String> = std::io::stdin().lines().try_collect().context("cannot read standard input")?;
    let answers = match &settings.work {
        Measurement::Pairs => pairs(&model, &lines)?,
        Measurement::Ranks { top, direct, repository } => ranks(&model, &lines, repository, *top, !direct)?,
        Measurement::Speed => vec![speed(&model, &lines)?],
    };
    answers.into_iter().try_for_each(|answer| print(&(answer + "\n")))
}

fn target(text: &str) -> Target {
    std::ffi::OsString::from(text).into()
}

fn pairs(model: &Model, lines: &[String]) -> Result<Vec<String>> {
    let pairs = lines.iter().map(|line| line.split_once('\t').with_context(|| format!("`{line}` has no tab")));
    let pairs: Vec<(&str, &str)> = pairs.try_collect()?;
    let names = pairs.iter().flat_map(|&(left, right)| [left, right]).unique().collect_vec();
    let wholes = names
        .iter()
        .map(|name| target(name))
        .map(|target| anyhow::Ok(compare::whole(&target, &read_functions(&target)?)));
    let described: FxHashMap<_, _> = names.iter().zip(Description::of(model, wholes.try_collect()?)?).collect();
    let answer = |(left, right)| {
        let score = described[&left].scores(model, &[&described[&right]])?[0];
        Ok(json!({"score": score, "is_clone": model.pair_threshold().map(|least| score >= least)}).to_string())
    };
    pairs.into_iter().map(answer).collect()
}

/// An answer is a file's number among the repository's sorted paths, and a function's in the file. A query that the
/// repository has under the same path is left out of its own answers.
fn ranks(
    model: &Model,
    lines: &[String],
    options: &RepositoryOptions,
    top: usize,
    feedback: bool,
) -> Result<Vec<String>> {
    let (repository, cache) = open_repository(options)?;
    let snapshot = Snapshot::new(repository.files(repository.commit("HEAD")?)?, repository.blobs()?);
    index::with_index(&cache, &snapshot, model, Unwritable::Fail, notify, |index| {
        let mut library = Library::new(&snapshot, index, model);
        let answer = |line: &String| {
            let query = read_functions(&target(line))?.remove(0);
            let is_own =
                |id: &FunctionId| snapshot.files.get(id.file as usize).is_some_and(|file| file.path == query.path);
            let hits = library.rank(&query, Some(snapshot.id_of(&query)).filter(is_own), top, feedback)?;
            Ok(serde_json::to_string(&hits.iter().map(|hit| [hit.function.file, hit.function.ordinal]).collect_vec())?)
        };
        lines.iter().map(answer).collect()
    })
}

/// Parsing is not counted, and nor is the engine's start.
fn speed(model: &Model, lines: &[String]) -> Result<String> {
    let (mut count, mut feature_seconds, mut network_seconds) = (0, 0.0, 0.0);
    model.embed(&[&Features::default()])?;
    for group in lines.chunks(FILES_AT_ONCE) {
        let mut all = Vec::new();
        for functions in group.iter().filter_map(|line| read_functions(&target(line)).ok()) {
            let calls = CallGraph::around(&functions.iter().collect_vec());
            all.extend(functions.iter().map(|root| Functionality::in_file(root, &calls)));
        }
        let started = Instant::now();
        let features = all.iter().map(|one| model.features(one)).collect_vec();
        feature_seconds += started.elapsed().as_secs_f64();
        let started = Instant::now();
        count += model.embed(&features.iter().collect_vec())?.len();
        network_seconds += started.elapsed().as_secs_f64();
    }
    let figures = json!({"functions": count, "engine": model.backend(), "feature_seconds": feature_seconds, "network_seconds": network_seconds});
    Ok(figures.to_string())
}
