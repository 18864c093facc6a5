//! What `compare` prints.

use itertools::Itertools;
use serde::Serialize;

use super::plain;
use super::text::{BOLD, DIFFERENT, DIM, name};
use crate::align::{Alignment, Relation};
use crate::finding::{Place, Rename, Share};
use crate::snapshot::Located;

#[derive(Serialize)]
pub struct Comparison {
    pub score: Share,
    pub clone_type: Option<u8>,
    pub pairs: Vec<FunctionPair>,
}

#[derive(Serialize)]
pub struct FunctionPair {
    left: Place,
    right: Place,
    clone_type: Option<u8>,
    similarity: Share,
    shared_vocabulary: Share,
    /// The cosine of the two vectors.
    model_score: Share,
    /// From the left function's names to the right one's.
    renames: Vec<Rename>,
    statements: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    left: Option<Statement>,
    right: Option<Statement>,
    relation: Option<Relation>,
}

#[derive(Serialize)]
struct Statement {
    line: u32,
    text: String,
}

impl FunctionPair {
    pub fn new(left: &Located, right: &Located, alignment: &Alignment, model_score: f32) -> Self {
        let statement = |side: &Located, at| Statement {
            line: side.function.line_of(at),
            text: side.function.display_statement(at),
        };
        let row = |(a, b, relation): (Option<usize>, Option<usize>, _)| Row {
            left: a.map(|at| statement(left, at)),
            right: b.map(|at| statement(right, at)),
            relation,
        };
        let renames = Rename::all(alignment, &left.function, &right.function);
        Self {
            left: Place::of(left),
            right: Place::of(right),
            clone_type: alignment.clone_type,
            similarity: Share(alignment.similarity),
            shared_vocabulary: Share(alignment.shared_vocabulary),
            model_score: Share(model_score),
            renames: renames.into_iter().map(Rename::reversed).collect(),
            statements: alignment.rows().into_iter().map(row).collect(),
        }
    }

    fn heading(&self) -> String {
        let (left, right, kind) = (name(&self.left), name(&self.right), kind(self.clone_type));
        format!(
            "- {left}\n+ {right}\n  {kind}: {} alike, {} of calls, fields and literals shared, model score {}",
            self.similarity, self.shared_vocabulary, self.model_score
        )
    }

    fn details(&self) -> Vec<String> {
        let renames = self.renames.iter().map(|rename| plain(&format!("{} → {}", rename.from, rename.to))).join(", ");
        let mut lines = Vec::from_iter((!renames.is_empty()).then(|| format!("  renamed: {renames}")));
        lines.push(String::new());
        for row in &self.statements {
            let side = |sign, statement: &Statement| {
                format!("{DIFFERENT}{sign} {:5} {}{DIFFERENT:#}", statement.line, plain(&statement.text))
            };
            match (&row.left, row.relation) {
                (Some(left), Some(relation @ (Relation::Same | Relation::Renamed))) => {
                    let sign = if relation == Relation::Same { '=' } else { '~' };
                    lines.push(format!("{DIM}{sign} {:5}{DIM:#} {}", left.line, plain(&left.text)));
                }
                _ => lines.extend(
                    row.left.iter().map(|left| side('-', left)).chain(row.right.iter().map(|right| side('+', right))),
                ),
            }
        }
        lines
    }
}

impl Comparison {
    pub fn to_text(&self) -> String {
        let mut lines = vec![format!("{BOLD}{}, score {}{BOLD:#}", kind(self.clone_type), self.score)];
        match &self.pairs[..] {
            [pair] => lines.extend([pair.heading()].into_iter().chain(pair.details())),
            pairs => lines.extend(pairs.iter().filter(|pair| pair.clone_type.is_some()).map(FunctionPair::heading)),
        }
        lines.join("\n") + "\n"
    }
}

fn kind(clone_type: Option<u8>) -> &'static str {
    match clone_type {
        Some(1) => "Exact copy (type 1)",
        Some(2) => "Renamed copy (type 2)",
        Some(_) => "Edited copy (type 3)",
        None => "Not a copy",
    }
}
