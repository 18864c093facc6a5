//! What `compare` prints.

use itertools::Itertools;
use serde::Serialize;

use super::plain;
use super::text::{BOLD, DIFFERENT, DIM, name};
use crate::align::{Alignment, Correspondence, Link, Relation};
use crate::finding::{Place, Rename, Share};
use crate::flow::Functionality;
use crate::flow::form::Origin;
use crate::snapshot::Located;
use crate::syntax::Function;

#[derive(Serialize)]
pub struct Comparison {
    /// It is not rounded, so that it can be set beside a threshold.
    pub score: f32,
    pub clone_type: Option<u8>,
    /// Whether the score and the verdict are those of the model's own pair head.
    pub by_pair_head: bool,
    /// Whether a limit kept some of the code from the model.
    pub is_cut: bool,
    pub pairs: Vec<FunctionPair>,
}

#[derive(Serialize)]
pub struct FunctionPair {
    left: Place,
    right: Place,
    clone_type: Option<u8>,
    similarity: Share,
    shared_vocabulary: Share,
    model_score: Share,
    /// How alike their canonical forms are, helpers included.
    form_similarity: Option<Share>,
    /// What only one side calls, and was not joined. `check` also joins helpers of other files.
    calls_not_followed: Vec<String>,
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

impl Statement {
    fn of(function: &Function, at: usize) -> Self {
        Self { line: function.line_of(at), text: function.display_statement(at) }
    }
}

impl Row {
    /// In the order of the left side, and then what only the right side has.
    fn all(found: &Correspondence) -> Vec<Self> {
        let statement =
            |side: &Functionality, origin: Origin| Statement::of(side.function(origin.member), origin.statement);
        let relation = |link: &Link| if link.is_complete { Relation::Rewritten } else { Relation::Edited };
        let linked = found.links.iter().map(|link| (Some(link.left), Some(link.right), Some(relation(link))));
        let left = linked.chain(found.unlinked[0].iter().map(|&only| (Some(only), None, None))).sorted().dedup();
        let rows = left.chain(found.unlinked[1].iter().map(|&only| (None, Some(only), None)));
        rows.map(|(left, right, relation)| Self {
            left: left.map(|origin| statement(&found.left, origin)),
            right: right.map(|origin| statement(&found.right, origin)),
            relation,
        })
        .collect()
    }
}

impl FunctionPair {
    pub fn new(
        left: &Located,
        right: &Located,
        alignment: &Alignment,
        model_score: f32,
        forms: Option<&Correspondence>,
    ) -> Self {
        let statement = |side: &Located, at| Statement::of(&side.function, at);
        let row = |(a, b, relation): (Option<usize>, Option<usize>, _)| Row {
            left: a.map(|at| statement(left, at)),
            right: b.map(|at| statement(right, at)),
            relation,
        };
        let (renames, statements) = match forms.filter(|_| alignment.clone_type == Some(4)) {
            Some(found) => {
                let renames = found.renames.iter().map(|(from, to)| Rename { from: from.clone(), to: to.clone() });
                (renames.collect(), Row::all(found))
            }
            None => {
                let renames = Rename::all(alignment, &left.function, &right.function).into_iter();
                (renames.map(Rename::reversed).collect(), alignment.rows().into_iter().map(row).collect())
            }
        };
        Self {
            left: Place::of(left),
            right: Place::of(right),
            clone_type: alignment.clone_type,
            similarity: Share(alignment.similarity),
            shared_vocabulary: Share(alignment.shared_vocabulary),
            model_score: Share(model_score),
            calls_not_followed: forms.map(calls_of_one_side).unwrap_or_default(),
            form_similarity: forms.map(|found| Share(found.similarity)),
            renames,
            statements,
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
        let mut lines =
            Vec::from_iter((!renames.is_empty() && self.clone_type.is_some()).then(|| format!("  renamed: {renames}")));
        if self.clone_type.is_none() && !self.calls_not_followed.is_empty() {
            let names = plain(&self.calls_not_followed.join(", "));
            lines.push(format!("  calls not followed, which `check` may find in other files: {names}"));
        }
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
                (Some(left), Some(Relation::Rewritten)) => {
                    lines.push(format!("{DIM}≈ {:5}{DIM:#} {}", left.line, plain(&left.text)));
                    lines.extend(
                        row.right.iter().map(|right| format!("{DIM}  {:5} {}{DIM:#}", right.line, plain(&right.text))),
                    );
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
        let mut lines = vec![format!("{BOLD}{}, score {}{BOLD:#}", kind(self.clone_type), Share(self.score))];
        lines.extend(self.by_pair_head.then(|| "The score is that of the model's pair head.".into()));
        lines.extend(self.is_cut.then(|| "The model saw only a part of the code.".into()));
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
        Some(4) => "Rewritten copy (type 4)",
        Some(_) => "Edited copy (type 3)",
        None => "Not a copy",
    }
}

fn calls_of_one_side(found: &Correspondence) -> Vec<String> {
    let all = [found.left.calls_not_followed(), found.right.calls_not_followed()].concat();
    let counts = all.iter().counts();
    all.iter().filter(|name| counts[name] == 1).cloned().collect()
}
