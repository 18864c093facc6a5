//! What `locate` prints: the function's source with its suspects marked, or JSON.

use anstyle::AnsiColor;
use bstr::ByteSlice;
use itertools::Itertools;
use serde::Serialize;

use super::excerpt::split_line;
use super::text::{BOLD, DIM};
use super::{counted, plain};
use crate::finding::Share;
use crate::locate::{self, Operation};
use crate::snapshot::Located;
use crate::syntax::{Function, Token};

/// A function of more lines is shown only around its suspects.
const WHOLE: u32 = 30;
const CONTEXT: u32 = 2;

#[derive(Serialize)]
pub struct Suspects<'a> {
    path: String,
    function: &'a str,
    start_line: u32,
    end_line: u32,
    /// How many tokens were ranked.
    candidates: usize,
    suspects: Vec<Suspect>,
    #[serde(skip)]
    parsed: &'a Function,
}

#[derive(Serialize)]
struct Suspect {
    line: u32,
    /// In characters, from 1.
    column: usize,
    token: String,
    operation: Operation,
    score: f32,
    #[serde(skip)]
    place: Token,
}

impl<'a> Suspects<'a> {
    pub fn new(located: &'a Located, ranked: &[locate::Suspect], top: usize) -> Self {
        let function = &*located.function;
        let describe = |suspect: &locate::Suspect| {
            let (place, source) = (function.tokens[suspect.token], &function.source);
            let before = &source.bytes()[source.line_start(place.start as usize)..place.start as usize];
            let (column, token) = (before.chars().count() + 1, source.display(&place).into());
            Suspect { line: place.line, column, token, operation: suspect.operation, score: suspect.score, place }
        };
        Self {
            path: located.path.to_string(),
            function: &function.name,
            start_line: function.start_line(),
            end_line: function.end_line(),
            candidates: ranked.len(),
            suspects: ranked.iter().take(top).map(describe).collect(),
            parsed: function,
        }
    }

    pub fn to_text(&self) -> String {
        let title =
            plain(&format!("function {} in {}:{}-{}", self.function, self.path, self.start_line, self.end_line));
        let mut lines = vec![format!("{BOLD}{title}{BOLD:#}")];
        lines.extend(self.source_lines());
        lines.push(String::new());
        lines.extend(self.suspects.iter().zip(1..).map(|(suspect, rank)| {
            let place = plain(&format!("{}:{}:{}", self.path, suspect.line, suspect.column));
            let [_, token, _] = split_line(&self.parsed.source, suspect.place.span());
            let operation = if suspect.operation == Operation::Insert { "insert at" } else { suspect.operation.name() };
            format!("{rank:3}. {:>4}  {place}  {operation} {BOLD}{token}{BOLD:#}", Share(suspect.score).to_string())
        }));
        let ranked = counted(self.candidates as u64, "token");
        lines.push(format!("Ranked {ranked}, supposing that one is wrong. Correct code has suspects too.\n"));
        lines.join("\n")
    }

    fn source_lines(&self) -> Vec<String> {
        let (source, width) = (&self.parsed.source, self.end_line.to_string().len() + 2);
        let style = AnsiColor::Red.on_default().bold();
        let by_line = self.suspects.iter().zip(1..).into_group_map_by(|(suspect, _)| suspect.line);
        let is_shown = |line: u32| {
            self.end_line - self.start_line < WHOLE
                || (line.saturating_sub(CONTEXT)..=line + CONTEXT).any(|near| by_line.contains_key(&near))
        };
        let first = source.line_start(self.parsed.tokens[0].start as usize);
        let starts = [first].into_iter().chain(source.bytes()[first..].find_iter("\n").map(|at| first + at + 1));
        let row = |margin: &str, text: &str| format!("{DIM}{margin:>width$} |{DIM:#} {text}").trim_end().to_owned();

        let mut lines = Vec::new();
        for (line, start) in (self.start_line..=self.end_line).zip(starts) {
            let Some(suspects) = by_line.get(&line) else {
                if is_shown(line) {
                    lines.push(row(&line.to_string(), &split_line(source, start..start).concat()));
                } else if line == self.start_line || is_shown(line - 1) {
                    lines.push(row("…", ""));
                }
                continue;
            };
            // On a very long line, each suspect comes with its own part of it.
            let mut shown = String::new();
            for (suspect, rank) in suspects.iter().sorted_by_key(|(suspect, _)| suspect.column) {
                let parts = split_line(source, suspect.place.span());
                if shown != parts.concat() {
                    shown = parts.concat();
                    lines.push(row(&line.to_string(), &shown));
                }
                let (indent, marks) = (" ".repeat(parts[0].chars().count()), "^".repeat(parts[1].chars().count()));
                lines.push(row("", &format!("{indent}{style}{marks} {rank}{style:#}")));
            }
        }
        lines
    }
}
