//! Puts a paste into words and places.

use itertools::Itertools;

use super::cause::Paste;
use super::matching::Match;
use crate::align::Relation;
use crate::finding::{Finding, Message, Place, Rename, Rule, Share};

pub fn finding(id: String, paste: &Paste) -> Finding {
    let (best, copy) = (paste.best(), paste.subject.located);
    let differing = |found: &Match| {
        let rows = found.alignment.rows().into_iter();
        rows.filter(|&(left, _, relation)| {
            left != Some(0) && relation.is_none_or(|relation| relation == Relation::Edited)
        })
    };
    let mut location = Place::showing(copy, best.alignment.left.clone(), differing(best).filter_map(|row| row.0));
    let is_on_added_line = location.move_to_added_line(&paste.subject.change.added_lines);
    let related = paste.matches.iter().unique_by(|found| found.original_id).map(|found| {
        Place::showing(&found.original, found.alignment.right.clone(), differing(found).filter_map(|row| row.1))
    });
    let related = related.collect_vec();
    let finding = Finding {
        clone_type: best.alignment.clone_type,
        similarity: Share(best.alignment.similarity),
        renames: Rename::all(&best.alignment, &copy.function, &best.original.function),
        is_on_added_line,
        ..Finding::new(
            id,
            Rule::Duplicate,
            (paste.level, best.verdict.confidence),
            Message::default(),
            location,
            related,
        )
    };
    Finding { message: message(paste, &finding), ..finding }
}

/// The gate reports the two as one, unless either is excused.
pub fn mark_as_repeat(findings: &mut [Finding], repeat: usize, first: usize) {
    findings[repeat].repeat_of = Some(findings[first].id.clone());
}

fn message(paste: &Paste, finding: &Finding) -> Message {
    let (best, location, original) = (paste.best(), &finding.location, &finding.related[0]);
    let kind = match finding.clone_type {
        Some(1) => "an exact copy".into(),
        Some(2) if finding.renames.is_empty() => "a copy (with other values)".into(),
        Some(2) => "a renamed copy".into(),
        _ => format!("an edited copy ({} alike)", finding.similarity),
    };
    let lines = |place: &Place| format!("{}-{}", place.region.start(), place.region.end());
    let block = || Message::default().words(format!("Lines {} of ", lines(location))).code(&location.function);
    let message = if best.alignment.is_whole() {
        Message::default().code(&location.function).words(format!(" is {kind} of ")).function(original)
    } else if best.original_id == paste.subject.id {
        block().words(format!(" are {kind} of its lines {}", lines(original)))
    } else {
        block().words(format!(" are {kind} of a block of ")).function(original)
    };
    match paste.matches.iter().filter(|found| found.original_id == best.original_id).count() {
        1 => message.words("."),
        blocks => message.words(format!(". It is the largest of {blocks} such blocks.")),
    }
}
