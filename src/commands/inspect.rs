//! `clonegate inspect`: what the analysis makes of a function.

use anyhow::{Result, bail};

use super::{load_model, print, read_functions};
use crate::report::inspection::{Content, Inspection};
use crate::report::json;
use crate::report::slice::Slice;
use crate::settings::{Inspect, InspectFormat, View};

pub fn run(settings: &Inspect) -> Result<()> {
    let located = read_functions(&settings.target)?;
    let functions = located.iter().map(|located| &*located.function);
    let contents: Vec<Content> = match settings.view {
        View::Statements => functions.map(Content::statements).collect(),
        View::Ecfg => functions.map(Content::ecfg).collect(),
        View::Slice => functions.map(Slice::of).map(Content::Slice).collect(),
        View::Vector if settings.format == InspectFormat::Dot => {
            bail!("a vector is no graph\nUse --format text or json.")
        }
        View::Vector => {
            let vectors = load_model(&settings.model)?.embed_functions(functions)?;
            vectors.into_iter().map(|vector| Content::Vector { vector }).collect()
        }
    };
    let inspections = located.iter().zip(contents).map(|(located, content)| Inspection::new(located, content));
    print(&match settings.format {
        InspectFormat::Text => itertools::join(inspections.map(|inspection| inspection.to_text()), "\n"),
        InspectFormat::Dot => inspections.map(|inspection| inspection.to_dot()).collect(),
        InspectFormat::Json => json::to_string(&serde_json::json!({"functions": inspections.collect::<Vec<_>>()})),
    })
}
