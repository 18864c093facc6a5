//! A finding as a review comment. Users' text appears only inside code spans and fences, where a forge
//! renders no markup and notifies nobody.

use itertools::Itertools;

use super::{abridged, plain, some_of};
use crate::finding::{Finding, Message, Part, Place, Rule};

/// `link` gives the address of a place, with every character escaped that Markdown would act on.
pub fn comment(finding: &Finding, link: impl Fn(&Place) -> String) -> String {
    let linked = |place: &Place| sentences(&Message::default().function(place), &link);
    let (rule, level) = (finding.rule, finding.level.name());
    let mut paragraphs =
        vec![format!("**{}** (`{}`, {level})", rule.title(), rule.name()), sentences(&finding.message, &link)];
    let renames = finding.renames.iter().map(|rename| format!("{} → {}", code(&rename.from), code(&rename.to)));
    let details = [
        ("Renamed", some_of(renames)),
        ("Also in", some_of(finding.related.iter().skip(1).map(linked))),
        ("Copied again in", some_of(finding.repeats.iter().map(linked))),
    ];
    paragraphs
        .extend(details.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label}: {text}.")));
    if let (Rule::Duplicate, Some(original)) = (rule, finding.related.first()) {
        let differing = |place: &Place, sign: char| {
            let lines = abridged(&place.excerpt).into_iter().flatten().filter(|line| line.differs);
            lines.map(move |line| format!("{sign} {}", line.text))
        };
        let difference = differing(original, '-').chain(differing(&finding.location, '+')).join("\n");
        if !difference.is_empty() {
            let fence = backticks_beyond(&difference, 3);
            paragraphs
                .push(format!("What differs, from the original to this copy:\n\n{fence}diff\n{difference}\n{fence}"));
        }
    }
    paragraphs.join("\n\n")
}

fn sentences(message: &Message, link: &impl Fn(&Place) -> String) -> String {
    let part = |part: &Part| match part {
        // A forge links a bare commit id by itself.
        Part::Words(text) | Part::Commit(text) => text.clone(),
        Part::Code(text) => code(text),
        Part::Place(place) => format!("[{}]({})", code(&format!("{}:{}", place.path, place.line)), link(place)),
    };
    message.0.iter().map(part).collect()
}

fn code(text: &str) -> String {
    let text = plain(text);
    let ticks = backticks_beyond(&text, 1);
    let space = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{space}{text}{space}{ticks}")
}

fn backticks_beyond(text: &str, at_least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}

#[test]
fn code_cannot_be_left_from_inside() {
    assert_eq!(code("a``b` @all\n<b>"), "``` a``b` @all\\n<b> ```");
}
