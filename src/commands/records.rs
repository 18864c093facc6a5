//! JSON Lines in and out, for the flags that serve training and benchmarks.

use std::io::{BufRead, Write};

use anyhow::{Context, Result};
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub fn read<R: DeserializeOwned>() -> impl Iterator<Item = Result<R>> {
    std::io::stdin().lock().lines().zip(1_usize..).map(|(line, number)| {
        serde_json::from_str(&line?).with_context(|| format!("cannot read line {number} of the input"))
    })
}

/// Writes one line for each line of standard input, in order.
pub fn answer_each<R: DeserializeOwned + Send, A: Serialize>(answer: impl Fn(R) -> A + Sync) -> Result<()> {
    let mut output = std::io::stdout().lock();
    for records in &read().chunks(256) {
        let answers = records.collect_vec().into_par_iter().map(|record| Ok(serde_json::to_string(&answer(record?))?));
        for line in answers.collect::<Result<Vec<_>>>()? {
            writeln!(output, "{line}")?;
        }
    }
    Ok(())
}
