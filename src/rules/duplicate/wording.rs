//! Puts a paste into words and places.

use itertools::Itertools;

use super::cause::Paste;
use super::matching::Match;
use super::rewrite;
use crate::align::{Correspondence, Link, Relation};
use crate::finding::{Finding, Level, Message, Place, Rename, Rule, Share};
use crate::syntax::{Function, Kind};

pub fn finding(id: String, paste: &Paste) -> Finding {
    let (best, copy) = (paste.best(), paste.subject.located);
    let differing = |found: &Match, side: usize| match correspondence(paste, found) {
        Some(correspondence) => correspondence.differing(side),
        None => {
            let rows = found.alignment.rows().into_iter().filter(|&(left, _, relation)| {
                left != Some(0) && relation.is_none_or(|relation| relation == Relation::Edited)
            });
            rows.filter_map(|(left, right, _)| [left, right][side]).collect_vec()
        }
    };
    let renames = match correspondence(paste, best) {
        Some(found) => found.renames.iter().map(|(to, from)| Rename { from: from.clone(), to: to.clone() }).collect(),
        None => Rename::all(&best.alignment, &copy.function, &best.original.function),
    };
    let mut location = Place::showing(copy, best.alignment.left.clone(), differing(best, 0).into_iter());
    let is_on_added_line = location.move_to_added_line(&paste.subject.change.added_lines);
    let related =
        paste.matches.iter().unique_by(|found| found.original_id).map(|found| {
            Place::showing(&found.original, found.alignment.right.clone(), differing(found, 1).into_iter())
        });
    let related = related.collect_vec();
    let finding = Finding {
        clone_type: best.alignment.clone_type,
        similarity: Share(best.alignment.similarity),
        renames,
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
    if let Some(found) = correspondence(paste, best) {
        return rewrite_message(found, best.verdict.merit, finding);
    }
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

fn correspondence<'a>(paste: &'a Paste, found: &Match) -> Option<&'a Correspondence> {
    let relative = rewrite::relative(paste.subject, found.original_id);
    relative.filter(|_| found.alignment.clone_type == Some(4)).map(|relative| &relative.correspondence)
}

/// It names the helpers that count as part of either side, and the weightiest steps that are written differently.
fn rewrite_message(found: &Correspondence, merit: Level, finding: &Finding) -> Message {
    const EXAMPLES: usize = 2;
    const LONGEST_EXAMPLE: usize = 30;
    let with_helpers = |message: Message, side: &crate::flow::Functionality| {
        let names = side.members[1..].iter().map(|helper| &helper.function.name).take(3).enumerate();
        let named =
            names.fold(message, |message, (at, name)| message.words(if at == 0 { " (with " } else { ", " }).code(name));
        named.words(match side.members.len() {
            1 => "",
            2..=4 => ")",
            _ => " and others)",
        })
    };
    let message = with_helpers(Message::default().code(&finding.location.function), &found.left);
    let message = message.words(if merit > Level::Note { " is a rewrite of " } else { " resembles " });
    let message = with_helpers(message.function(&finding.related[0]), &found.right);
    let message = message.words(format!(": {} of their steps correspond.", finding.similarity));

    let statements = |link: &Link| {
        [
            (found.left.function(link.left.member), link.left.statement),
            (found.right.function(link.right.member), link.right.statement),
        ]
    };
    let is_telling = |link: &&Link| {
        let [left, right] = statements(link).map(|(function, at)| &function.statements[at]);
        link.is_complete && left.shape != right.shape && left.token_count().max(right.token_count()) <= LONGEST_EXAMPLE
    };
    let telling = found.links.iter().filter(is_telling).sorted_by_key(|link| std::cmp::Reverse(link.weight));
    let examples =
        telling.unique_by(|link| link.left).unique_by(|link| link.right).take(EXAMPLES).sorted_by_key(|link| link.left);
    let quote = |message: Message, (function, at): (&Function, usize)| {
        message.code(function.display_statement(at)).words(format!(" (line {})", function.line_of(at)))
    };
    let relate = |message: Message, link: &Link, verb: &str| {
        let [left, right] = statements(link);
        quote(quote(message.words(" "), left).words(verb), right).words(".")
    };
    let message = examples.fold(message, |message, link| relate(message, link, " stands for "));

    // What differs decides whether one can replace the other, and a test that differs matters most.
    let is_short = |(function, at): (&Function, usize)| function.statements[at].token_count() <= 2 * LONGEST_EXAMPLE;
    let partial = found.links.iter().filter(|link| !link.is_complete && statements(link).into_iter().all(is_short));
    let is_plain = |link: &&Link| {
        let [(function, at), _] = statements(link);
        matches!(function.statements[at].kind, Kind::Expression | Kind::Declaration)
    };
    let sides = [&found.left, &found.right]
        .into_iter()
        .zip(&found.unlinked)
        .zip([" Only the new code has ", " Only the original has "]);
    let mut lone = sides.flat_map(|((side, origins), words)| {
        origins.iter().map(move |it| (words, (side.function(it.member), it.statement)))
    });
    match (partial.min_by_key(is_plain), lone.find(|&(_, statement)| is_short(statement))) {
        (Some(link), _) => relate(message, link, " differs from "),
        (None, Some((words, statement))) => quote(message.words(words), statement).words("."),
        (None, None) => message,
    }
}
