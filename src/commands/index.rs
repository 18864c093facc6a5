//! `clonegate index`: fills the cache for one commit.

use anyhow::Result;

use super::{config, fetched, load_model, notify, open_repository, print};
use crate::git::Head;
use crate::index;
use crate::report::{json, text};
use crate::settings::{Format, Index, Job};
use crate::snapshot::Snapshot;

pub fn run(settings: &Index) -> Result<()> {
    let (mut repository, cache) = open_repository(&settings.repository)?;
    let commit = repository.commit(&settings.rev)?;
    let access = Job::from_environment()?.map(|job| job.git).unwrap_or_default();
    let config = config::at(&mut repository, settings.repository.config.as_deref(), Head::Commit(commit), &access)?;
    fetched(repository.fetch_files(&access, &[commit]));
    let mut files = repository.files(commit)?;
    files.retain(|file| settings.shard.is_none_or(|shard| shard.has(file)));
    let snapshot = Snapshot::configured(files, repository.blobs()?, &config);
    let model = load_model(&settings.model)?;
    let (stats, skipped) = index::fill(&cache, &settings.merge, &snapshot, &model, notify)?;
    print(&match settings.format {
        Format::Text => text::render_index(&stats, &skipped),
        Format::Json => json::to_string(&serde_json::json!({"skipped": skipped, "stats": stats})),
    })
}
