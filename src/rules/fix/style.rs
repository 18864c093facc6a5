//! From one function's indentation and line ends to another's.

use bstr::ByteSlice;
use itertools::Itertools;

use crate::syntax::Function;

const TAB: usize = 8;

pub struct Style {
    /// The indentation of two statements that stand for each other, and how wide one step is on each side.
    from: (Vec<u8>, usize),
    to: (Vec<u8>, usize),
    uses_tabs: bool,
    line_end: &'static [u8],
}

impl Style {
    /// Each side is a function and one of its statements.
    pub fn between(from: (&Function, usize), to: (&Function, usize)) -> Self {
        let side = |(function, statement)| (indentation(function, statement).to_vec(), step(function));
        Self {
            from: side(from),
            to: side(to),
            uses_tabs: (0..to.0.statements.len()).any(|at| indentation(to.0, at).contains(&b'\t')),
            line_end: if to.0.source.bytes().contains_str("\r\n") { b"\r\n" } else { b"\n" },
        }
    }

    /// The first line is taken to continue one that has begun.
    pub fn apply(&self, text: &[u8]) -> Vec<u8> {
        let lines = text.split_str("\n").collect_vec();
        let restyled = lines.iter().enumerate().map(|(number, line)| {
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            let (indentation, rest) = line.split_at(line.len() - line.trim_ascii_start().len());
            match number {
                0 => line.to_vec(),
                _ if rest.is_empty() && number + 1 < lines.len() => Vec::new(),
                _ => [&self.indentation(indentation), rest].concat(),
            }
        });
        bstr::join(self.line_end, restyled)
    }

    pub fn indentation(&self, original: &[u8]) -> Vec<u8> {
        if self.from == self.to {
            return original.to_vec();
        }
        let deeper =
            (width(original) as isize - width(&self.from.0) as isize) * self.to.1 as isize / self.from.1 as isize;
        match width(&self.to.0).saturating_add_signed(deeper) {
            _ if deeper == 0 => self.to.0.clone(),
            wanted if self.uses_tabs => ["\t".repeat(wanted / TAB), " ".repeat(wanted % TAB)].concat().into(),
            wanted => " ".repeat(wanted).into(),
        }
    }
}

fn indentation(function: &Function, statement: usize) -> &[u8] {
    function.source.indentation(function.first_token(function.statements[statement].node))
}

/// The commonest increase from one statement to the next.
fn step(function: &Function) -> usize {
    let widths = (0..function.statements.len()).map(|at| width(indentation(function, at)));
    let steps =
        widths.tuple_windows().filter_map(|(outer, inner)| inner.checked_sub(outer).filter(|&step| step > 0)).counts();
    steps.into_iter().max_by_key(|&(step, count)| (count, std::cmp::Reverse(step))).map_or(4, |(step, _)| step)
}

fn width(indentation: &[u8]) -> usize {
    indentation.iter().fold(0, |width, &byte| if byte == b'\t' { (width / TAB + 1) * TAB } else { width + 1 })
}
