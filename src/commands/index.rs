//! `clonegate index`: fills the cache for one commit.

use anyhow::Result;

use super::{fetched, load_model, notify, open_repository, print};
use crate::index::{self, Unwritable};
use crate::report::{json, text};
use crate::settings::{Format, Index, Job};
use crate::snapshot::Snapshot;

pub fn run(settings: &Index) -> Result<()> {
    let (mut repository, cache) = open_repository(&settings.repository)?;
    let commit = repository.commit(&settings.rev)?;
    let access = Job::from_environment()?.map(|job| job.git).unwrap_or_default();
    fetched(repository.fetch_files(&access, &[commit]));
    let snapshot = Snapshot::new(repository.files(commit)?, repository.blobs()?);
    let model = load_model(&settings.model)?;
    print(&index::with_index(&cache, &snapshot, &model, Unwritable::Fail, notify, |index| {
        Ok(match settings.format {
            Format::Text => text::render_index(&index.stats, &index.skipped),
            Format::Json => json::to_string(&serde_json::json!({"skipped": index.skipped, "stats": index.stats})),
        })
    })?)
}
