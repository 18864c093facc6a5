//! `clonegate search`: functions by a description, or by one that is like them.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use bstr::ByteSlice;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;

use super::locate::read_function;
use super::{config, notify, open_repository, print, records};
use crate::git::{Head, Repository};
use crate::index::{self, Unwritable};
use crate::model::{Engine, Model};
use crate::report::search::{Found, Results, Stats};
use crate::search::examples::{Example, RankerInputs};
use crate::search::{self, Catalog, Hit, Models, Ranking, Search, with_catalog};
use crate::settings::{self, Format, GitAccess, Target};
use crate::similar;
use crate::snapshot::{FunctionId, Located, Snapshot};

pub fn run(settings: &settings::Search) -> Result<()> {
    if settings.write_examples {
        return records::answer_each(Example::of);
    }
    let query = settings.words.iter().chain(&settings.more_words).join(" ");
    // A query may start with a dash, but this is far more likely a mistyped flag and its value.
    if let Some(flag) = settings.words.as_ref().filter(|first| first.starts_with("--") && !first.contains(' ')) {
        ensure!(settings.more_words.is_empty(), "unknown flag `{flag}`\nSee --help, or put the whole query in quotes.");
    }
    ensure!(
        settings.like.is_some() || settings.batch || !query.trim().is_empty(),
        "the query is empty\nDescribe the code in a few words, or name a function with --like FILE:FN."
    );
    let (mut repository, cache) = open_repository(&settings.repository)?;
    let results = match &settings.like {
        Some(target) => by_example(settings, &mut repository, &cache, target)?,
        None => {
            let (snapshot, models) = rayon::join(|| snapshot(settings, &mut repository), || load(settings));
            let (snapshot, models) = (snapshot?, models?);
            if settings.batch {
                let questions: Vec<Question> = records::read().try_collect()?;
                let answer = |catalog: &Catalog| {
                    questions.iter().map(|each| each.answer(settings, &snapshot, catalog, &models)).collect()
                };
                return print(&with_catalog::<String>(&cache, &snapshot, &models, notify, answer)?);
            }
            with_catalog(&cache, &snapshot, &models, notify, |catalog| {
                by_words(settings, &snapshot, catalog, &models, &query)
            })?
        }
    };
    print(&match settings.format {
        Format::Text => results.to_text(),
        Format::Json => crate::report::json::to_string(&results),
    })
}

fn snapshot<'a>(settings: &settings::Search, repository: &'a mut Repository) -> Result<Snapshot<'a>> {
    let head = match &settings.rev {
        Some(revision) => Head::Commit(repository.commit(revision)?),
        None => config::today(repository)?,
    };
    let config = config::at(repository, settings.repository.config.as_deref(), head, &GitAccess::default())?;
    let (files, blobs) = match head {
        Head::Commit(commit) => (repository.files(commit)?, repository.blobs()?),
        _ => repository.compare(repository.current_commit()?, head).map(|today| (today.files, today.blobs))?,
    };
    Ok(Snapshot::configured(files, blobs, &config))
}

fn load(settings: &settings::Search) -> Result<Models> {
    let models = Models::load(Engine::shared(settings.device)?, settings.model.as_deref());
    let models =
        models.and_then(
            |models| if settings.ranking == Ranking::Text { Ok(models) } else { models.warm_up().map(|()| models) },
        );
    models.map_err(|error| match &settings.model {
        Some(folder) => {
            anyhow!("cannot use the model {}: {error:#}\nLeave out --model to use the built-in one.", folder.display())
        }
        None => error,
    })
}

fn by_words(
    settings: &settings::Search,
    snapshot: &Snapshot,
    catalog: &Catalog,
    models: &Models,
    query: &str,
) -> Result<Results> {
    let search = Search::new(catalog, models, query, settings.ranking, !settings.no_comments)?;
    let hits = search.hits(settings.top.get())?;
    let parsed: Vec<_> = hits.par_iter().map(|hit| snapshot.function(hit.id)).collect::<Result<_>>()?;
    let show = |(hit, found): (&Hit, Located)| Found::new(&found, hit.score, &search.best_lines(&found.function));
    let results = hits.iter().zip(parsed).filter_map(|(hit, found)| Some((hit, found?))).map(show).collect();
    let stats = Stats { functions: catalog.functions() as u64, blobs_parsed: catalog.blobs_parsed };
    Ok(Results { results, skipped: catalog.skipped.clone(), stats })
}

fn by_example(
    settings: &settings::Search,
    repository: &mut Repository,
    cache: &Path,
    target: &Target,
) -> Result<Results> {
    // A path may also be given as results show it, from the repository's root.
    let root = repository.work_tree().and_then(|root| root.canonicalize().ok());
    let from_root =
        root.as_ref().map(|root| root.join(&target.file)).filter(|file| !target.file.exists() && file.exists());
    let target = Target { file: from_root.unwrap_or(target.file.clone()), ..target.clone() };
    let query = read_function(&target)?;
    let snapshot = snapshot(settings, repository)?;
    let own = match root.zip(target.file.canonicalize().ok()) {
        Some((root, file)) => own_place(&snapshot, &query, file.strip_prefix(root).unwrap_or(Path::new("")))?,
        None => None,
    };
    let model = Model::load(settings.model.as_deref(), settings.device)?;
    if similar::Description::in_files(&model, &[&query])?.iter().any(|description| description.features.is_cut) {
        notify(&format!("the model saw only a part of `{}` and its helpers", query.function.name));
    }
    index::with_index(cache, &snapshot, &model, Unwritable::UseMemory, notify, |index| {
        let most = settings.top.get().min(index.stats.functions as usize);
        let found =
            |each: similar::Ranked| Found::new(&each.located, each.score, &search::slice_lines(&each.located.function));
        Ok(Results {
            results: similar::rank(&snapshot, index, &model, &query, own, most)?.into_iter().map(found).collect(),
            skipped: index.skipped.clone(),
            stats: Stats { functions: index.stats.functions, blobs_parsed: index.stats.blobs_parsed },
        })
    })
}

/// Where the snapshot has the function itself. At another revision it may have moved within its file.
fn own_place(snapshot: &Snapshot, query: &Located, path: &Path) -> Result<Option<FunctionId>> {
    let path = path.iter().map(|part| part.as_encoded_bytes()).collect_vec().join(&b'/');
    let Some(file) = snapshot.files.iter().position(|file| file.path == path.as_bstr()) else { return Ok(None) };
    let Ok(source) = snapshot.read(&snapshot.files[file])? else { return Ok(None) };
    let namesakes =
        source.definitions.iter().zip(0_u32..).filter(|(definition, _)| definition.name == query.function.name);
    let nearest = namesakes.map(|(_, ordinal)| ordinal).min_by_key(|ordinal| ordinal.abs_diff(query.ordinal));
    Ok(nearest.map(|ordinal| FunctionId { file: file as u32, ordinal }))
}

/// A line of `--batch`. Functions are answered by path and position in the file, so that none is parsed.
#[derive(Deserialize)]
struct Question {
    query: String,
    #[serde(default)]
    ranker_inputs: bool,
}

impl Question {
    fn answer(
        &self,
        settings: &settings::Search,
        snapshot: &Snapshot,
        catalog: &Catalog,
        models: &Models,
    ) -> Result<String> {
        let search = Search::new(catalog, models, &self.query, settings.ranking, !settings.no_comments)?;
        let (inputs, hits) = match self.ranker_inputs {
            true => RankerInputs::of(&search).map(|(inputs, hits)| (Some(inputs), hits))?,
            false => (None, search.hits(settings.top.get())?),
        };
        let place =
            |Hit { id, score }: &Hit| json!([snapshot.files[id.file as usize].path.to_string(), id.ordinal, score]);
        Ok(json!({"results": hits.iter().map(place).collect_vec(), "inputs": inputs}).to_string() + "\n")
    }
}
