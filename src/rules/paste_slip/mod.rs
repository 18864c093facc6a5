//! `paste-slip`: pasted code follows a renaming everywhere but in one place.

mod correction;
mod parallel;
mod slip;
mod verdict;

use std::sync::OnceLock;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Context, Subject};
use crate::finding::{Finding, Ids, Level, Message, Place, Rename, Rule, Share};
use crate::noise;
use crate::repair::Repair;
use parallel::Parallel;
use slip::{Slip, Spellings};

/// What one file does this often in the same way, it does on purpose.
const MIN_REPEATS_OF_HABIT: usize = 3;

pub fn find(context: &Context) -> Result<Vec<Finding>> {
    let files = context.subjects.par_chunk_by(|a, b| a.id.file == b.id.file).map(|subjects| {
        let (spellings, mut ids, mut findings) = (OnceLock::new(), Ids::default(), Vec::new());
        for subject in subjects.iter().filter(|subject| {
            subject.change.is_novel.contains(&true) && !noise::is_generated(subject.located, Some(context.attributes))
        }) {
            let parallels = parallel::parallels(context, subject)?;
            let slips = parallels.iter().flat_map(|parallel| {
                let slips = slip::slips(subject, parallel, || spellings.get_or_init(|| Spellings::of(subject.located)));
                slips.into_iter().map(move |slip| (slip, parallel))
            });
            let slips = slips
                .sorted_by_key(|(slip, _)| (slip.left_behind.token, std::cmp::Reverse(slip.followers.len())))
                .unique_by(|(slip, _)| slip.left_behind.token);
            findings.extend(slips.map(|(slip, parallel)| {
                let names = (subject.located.function.tokens[slip.left_behind.token].text, slip.should_be.clone());
                (names, finding(context, subject, parallel, &slip, &mut ids))
            }));
        }
        let counts = findings.iter().map(|(names, _)| names.clone()).counts();
        let lower_if_habit = |(names, finding): (_, Finding)| match counts[&names] >= MIN_REPEATS_OF_HABIT {
            true => Finding { level: Level::Note, ..finding },
            false => finding,
        };
        Ok(findings.into_iter().map(lower_if_habit).collect_vec())
    });
    Ok(files.collect::<Result<Vec<_>>>()?.concat())
}

fn finding(context: &Context, subject: &Subject, parallel: &Parallel, slip: &Slip, ids: &mut Ids) -> Finding {
    let (copy, source, pair) = (subject.located, &parallel.source, slip.left_behind);
    let (function, other) = (&copy.function, &source.function);
    let (token, source_token) = (&function.tokens[pair.token], &other.tokens[pair.source_token]);
    let location = Place::of_bug(copy, pair.statement..pair.statement + 1, token.line);
    let original = Place::of_bug(source, pair.source_statement..pair.source_statement + 1, source_token.line);

    let message =
        Message::default().code(function.source.display(token)).words(" should probably be ").code(&slip.should_be);
    let message = match parallel.is_same_function {
        true => message.words(format!(". This code follows line {}", original.line)),
        false => message.words(". This code follows ").function(&original),
    };
    let (to, from) = (
        function.source.display(&function.tokens[slip.example().token]),
        other.source.display(&other.tokens[slip.example().source_token]),
    );
    let message = message
        .words(", with ")
        .code(from)
        .words(" changed to ")
        .code(to)
        .words(", and only this name was left as it was.");

    let repair = Repair::of_name(copy, token, &slip.should_be).unwrap_or_default();
    let id = ids.next(Rule::PasteSlip, copy, Some(token.text.into()), 0);
    // Tests cross their inputs over on purpose.
    let may_be_crossed =
        noise::is_test(&copy.path, Some(context.attributes)) && (slip.followers.len() < 3 || !token.is_private());
    let level = if may_be_crossed || slip.may_be_chance(function, parallel) { Level::Note } else { Level::Warning };
    let confidence = 1.0 - 1.0 / (slip.followers.len() + slip.labels.len() + 1) as f32;
    Finding {
        clone_type: parallel.alignment.clone_type,
        similarity: Share(parallel.alignment.similarity),
        renames: Rename::all(&parallel.alignment, function, other),
        suggestion: repair.to_suggestion(),
        is_on_added_line: subject.change.added_lines.iter().any(|lines| lines.contains(&token.line)),
        repair,
        ..Finding::new(id, Rule::PasteSlip, (level, confidence), message, location, vec![original])
    }
}
