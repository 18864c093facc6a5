//! `clonegate locate`: the tokens of one function that are most likely to be wrong.

use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow, bail};
use itertools::Itertools;

use super::records::answer_each;
use super::{print, read_functions};
use crate::locate::examples::Example;
use crate::locate::{self, Locator};
use crate::model::Engine;
use crate::report::json;
use crate::report::locate::Suspects;
use crate::settings::{Format, Locate, ModelOptions, Target};
use crate::snapshot::Located;

pub fn run(settings: &Locate) -> Result<()> {
    let Some(target) = &settings.target else {
        let locator = settings.batch.then(|| load(&settings.model)).transpose()?;
        return answer_each(|record| Example::of(record, locator.as_ref()));
    };
    let function = target.function.clone().or(settings.statement.map(|line| line.to_string()));
    let target = Target { function, ..target.clone() };
    // Starting the network takes longer than all the analysis.
    let read = OnceLock::new();
    let analyse = || {
        let located = read_function(&target)?;
        let located = read.get_or_init(|| located);
        anyhow::Ok((located, locate::candidates(&located.function, &located.file.tokens)))
    };
    let (locator, analysed) = rayon::join(|| load(&settings.model), analyse);
    let (located, candidates) = analysed?;
    let function = &*located.function;

    let on_line = settings.statement.map(|line| locate::on_line(function, line));
    let suspects = locator?.rank(&candidates, |at| on_line.as_ref().is_none_or(|on_line| on_line(at)));
    let suspects = suspects.context("the model failed to run")?;
    if let Some(line) = settings.statement.filter(|_| suspects.is_empty()) {
        let lines = candidates.iter().map(|candidate| function.tokens[candidate.token].line);
        let nearest = lines.min_by_key(|other| other.abs_diff(line)).unwrap_or(function.start_line());
        bail!("`{}` has no statement on line {line}\nThe nearest is on line {nearest}.", function.name);
    }
    let report = Suspects::new(located, &suspects, settings.top.get());
    print(&match settings.format {
        Format::Text => report.to_text(),
        Format::Json => json::to_string(&report),
    })
}

/// A file that has only one function needs no name for it.
pub(super) fn read_function(target: &Target) -> Result<Located> {
    read_functions(target)?.into_iter().exactly_one().map_err(|all| {
        let mut names =
            all.take(20).map(|located| format!("{} (line {})", located.function.name, located.function.start_line()));
        anyhow!("{} has several functions\nChoose one with FILE:FN: {}.", target.file.display(), names.join(", "))
    })
}

fn load(options: &ModelOptions) -> Result<Locator> {
    let engine = Engine::shared(options.device)?;
    let Some(file) = &options.model else { return Locator::new(engine, locate::BUILT_IN.into()) };
    let locator = std::fs::read(file).map_err(Into::into).and_then(|onnx| Locator::new(engine, onnx.into()));
    locator.map_err(|error| {
        anyhow!("cannot use the model {}: {error:#}\nLeave out --model to use the built-in one.", file.display())
    })
}
