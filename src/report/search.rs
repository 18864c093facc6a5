//! What `search` prints: for each function its place, its signature and its best lines.

use itertools::Itertools;
use serde::Serialize;

use super::excerpt::split_line;
use super::text::{BOLD, DIM, skipped_lines};
use super::{counted, plain};
use crate::snapshot::{Located, Skipped};
use crate::syntax::Function;

const LONGEST_SIGNATURE: usize = 200;

#[derive(Serialize)]
pub struct Results {
    pub results: Vec<Found>,
    pub skipped: Vec<Skipped>,
    pub stats: Stats,
}

#[derive(Serialize)]
pub struct Stats {
    /// How many were searched.
    pub functions: u64,
    /// How many blobs the cache lacked.
    pub blobs_parsed: usize,
}

#[derive(Serialize)]
pub struct Found {
    path: String,
    function: String,
    start_line: u32,
    end_line: u32,
    /// The best of `lines`, or the function's first.
    line: u32,
    score: f32,
    signature: String,
    lines: Vec<Line>,
}

#[derive(Serialize)]
struct Line {
    line: u32,
    text: String,
}

impl Found {
    /// `best` has a token of each line to show, the best first.
    pub fn new(located: &Located, score: f32, best: &[usize]) -> Self {
        let function = &*located.function;
        let line = |&at: &usize| {
            let token = &function.tokens[at];
            Line { line: token.line, text: split_line(&function.source, token.span()).concat().trim().into() }
        };
        let header = function.display(function.nodes[Function::HEADER].tokens());
        let mut signature = header.chars();
        Self {
            path: located.path.to_string(),
            function: function.name.clone(),
            start_line: function.start_line(),
            end_line: function.end_line(),
            line: best.first().map_or(function.start_line(), |&at| function.tokens[at].line),
            score,
            signature: signature.by_ref().take(LONGEST_SIGNATURE).collect::<String>()
                + signature.next().map_or("", |_| "…"),
            lines: best.iter().sorted().map(line).collect(),
        }
    }
}

impl Results {
    pub fn to_text(&self) -> String {
        let mut lines = Vec::new();
        for (found, rank) in self.results.iter().zip(1..) {
            let place = plain(&format!("{}:{}-{}", found.path, found.start_line, found.end_line));
            lines.push(format!("{rank}. {place} {DIM}(score {:.2}){DIM:#}", found.score));
            let width = found.end_line.to_string().len() + 3;
            lines.push(format!("{DIM}{:width$} |{DIM:#} {BOLD}{}{BOLD:#}", found.start_line, plain(&found.signature)));
            lines.extend(
                found.lines.iter().map(|Line { line, text }| format!("{DIM}{line:width$} |{DIM:#}     {text}")),
            );
            lines.push(String::new());
        }
        lines.extend(skipped_lines(&self.skipped));
        let verdict = if self.results.is_empty() { "Found nothing among" } else { "Searched" };
        lines.push(format!("{verdict} {}.\n", counted(self.stats.functions, "function")));
        lines.join("\n")
    }
}
