//! `clonegate index`: fills the cache for one commit.

use anyhow::Result;

use super::{load_model, notify, open_repository, print};
use crate::index::{self, Unwritable};
use crate::report::{json, text};
use crate::settings::{Format, Index};
use crate::snapshot::Snapshot;

pub fn run(settings: &Index) -> Result<()> {
    let (repository, cache) = open_repository(&settings.repository)?;
    let snapshot = Snapshot::new(repository.files(repository.commit(&settings.rev)?)?, repository.blobs()?);
    let model = load_model(&settings.model)?;
    print(&index::with_index(&cache, &snapshot, &model, Unwritable::Fail, notify, |index| {
        Ok(match settings.format {
            Format::Text => text::render_index(&index.stats, &index.skipped),
            Format::Json => json::to_string(&serde_json::json!({"skipped": index.skipped, "stats": index.stats})),
        })
    })?)
}
