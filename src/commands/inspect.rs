//! `clonegate inspect`: what the analysis makes of a function.

use anyhow::{Result, bail};

use super::{load_model, print, read_functions};
use crate::flow::{CallGraph, Functionality};
use crate::report::inspection::{Calls, Content, Inspection};
use crate::report::json;
use crate::report::slice::Slice;
use crate::settings::{Inspect, InspectFormat, View};
use crate::similar::Description;

pub fn run(settings: &Inspect) -> Result<()> {
    let located = read_functions(&settings.target)?;
    let functions = located.iter().map(|located| &*located.function);
    let all: Vec<_> = located.iter().collect();
    let contents: Vec<Content> = match settings.view {
        View::Statements => functions.map(Content::statements).collect(),
        View::Ecfg => functions.map(Content::ecfg).collect(),
        View::Slice => functions.map(Slice::of).map(Content::Slice).collect(),
        View::Vector if settings.format == InspectFormat::Dot => {
            bail!("a vector is no graph\nUse --format text or json.")
        }
        View::Vector => {
            let descriptions = Description::in_files(&load_model(&settings.model)?, &all)?.into_iter();
            descriptions.map(|it| Content::Vector { vector: it.direction, is_cut: it.features.is_cut }).collect()
        }
        View::Calls => {
            let calls = CallGraph::around(&all);
            located.iter().map(|root| Content::Calls(Calls::of(&Functionality::in_file(root, &calls)))).collect()
        }
    };
    let inspections = located.iter().zip(contents).map(|(located, content)| Inspection::new(located, content));
    print(&match settings.format {
        InspectFormat::Text => itertools::join(inspections.map(|inspection| inspection.to_text()), "\n"),
        InspectFormat::Dot => inspections.map(|inspection| inspection.to_dot()).collect(),
        InspectFormat::Json => json::to_string(&serde_json::json!({"functions": inspections.collect::<Vec<_>>()})),
    })
}
