//! `clonegate features`: the models' inputs for a data set, so that training needs no parser of its own.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::records;
use crate::flow::{CallGraph, Functionality};
use crate::model::features;
use crate::model::statements::Statements;
use crate::model::traits::{Bag, Trait};
use crate::settings::{FeatureKind, Features};
use crate::syntax::{Language, SourceFile};

#[derive(Deserialize)]
struct Program {
    lang: Language,
    code: String,
}

/// What is past a limit of the parser gives no features.
#[derive(Default, Serialize)]
struct Line {
    version: u32,
    statements: Option<Statements>,
    functions: Vec<Traits>,
}

#[derive(Serialize)]
struct Traits {
    name: String,
    scope: String,
    line: u32,
    /// Its own tokens, and those of its helpers.
    tokens: usize,
    helper_tokens: usize,
    /// Each trait, then its count.
    name_traits: Vec<Trait>,
    traits: Vec<Trait>,
}

pub fn run(settings: &Features) -> Result<()> {
    records::answer_each(|program| Line {
        version: features::VERSION,
        ..line_of(program, settings.kind).unwrap_or_default()
    })
}

fn line_of(program: Program, kind: FeatureKind) -> Option<Line> {
    let calls = CallGraph::new("".into(), &SourceFile::new(program.lang, program.code.into()).ok()?.into());
    let flat = |bag: Bag| bag.counted().into_iter().flat_map(<[u32; 2]>::from).collect();
    let traits = |functionality: Functionality| {
        let function = functionality.function(0);
        Traits {
            name: function.name.clone(),
            scope: function.scope.clone(),
            line: function.start_line(),
            tokens: function.tokens.len(),
            helper_tokens: functionality.members[1..].iter().map(|helper| helper.function.tokens.len()).sum(),
            name_traits: flat(Bag::default().with_name(function)),
            traits: flat(Bag::of_body(&functionality)),
        }
    };
    Some(match kind {
        FeatureKind::Statements => {
            Line { statements: Some(Statements::of(&Functionality::of_program(&calls)?)), ..Line::default() }
        }
        FeatureKind::Traits => {
            let functions = calls.functions().map(|located| traits(Functionality::in_file(located, &calls)));
            Line { functions: functions.collect(), ..Line::default() }
        }
    })
}
