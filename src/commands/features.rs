//! `clonegate features`: the model's inputs for a data set, so that training needs no parser of its own.

use std::io::{BufRead, Write};

use anyhow::{Context, Result};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Deserialize;

use crate::model::{Features, features};
use crate::syntax::{Language, SourceFile};

#[derive(Deserialize)]
struct Program {
    lang: Language,
    code: String,
}

pub fn run(_: &crate::settings::Features) -> Result<()> {
    let mut output = std::io::stdout().lock();
    for lines in &std::io::stdin().lock().lines().zip(1_usize..).chunks(1024) {
        let written = lines.collect_vec().into_par_iter().map(|(line, number)| {
            let program = serde_json::from_str(&line?);
            let program = program.with_context(|| format!("line {number} is not an object with `lang` and `code`"))?;
            Ok(serde_json::json!({"version": features::VERSION, "functions": features_of(program)}).to_string())
        });
        for line in written.collect::<Result<Vec<_>>>()? {
            writeln!(output, "{line}")?;
        }
    }
    Ok(())
}

/// What is past a limit gives no features.
fn features_of(program: Program) -> Vec<Features> {
    let Ok(file) = SourceFile::new(program.lang, program.code.into()) else { return Vec::new() };
    file.definitions
        .iter()
        .flat_map(|definition| file.function(definition))
        .map(|function| Features::of(&function))
        .collect()
}
