//! A finding as a review comment. Users' text appears only inside code spans and fences, where a forge
//! renders no markup and notifies nobody.

use itertools::Itertools;

use super::{abridged, plain, some_of};
use crate::finding::{Finding, Place};

/// `link` gives the address of a place, with every character escaped that Markdown would act on.
pub fn comment(finding: &Finding, link: impl Fn(&Place) -> String) -> String {
    let linked = |place: &Place| {
        format!("{} in [{}]({})", code(&place.function), code(&format!("{}:{}", place.path, place.line)), link(place))
    };
    let location = &finding.location;
    let is_whole = *location.region.start() == location.start_line && *location.region.end() == location.end_line;
    let subject = match is_whole {
        true => format!("{} is", code(&location.function)),
        false => {
            format!("Lines {}-{} of {} are", location.region.start(), location.region.end(), code(&location.function))
        }
    };
    let mut paragraphs =
        vec![format!("**This code already exists** (`{}`, {})", finding.rule.name(), finding.level.name())];
    if let Some((original, others)) = finding.related.split_first() {
        let source = if is_whole { linked(original) } else { format!("a block of {}", linked(original)) };
        paragraphs.push(format!("{subject} {} of {source}. Could both use one function?", finding.kind_of_copy()));
        let details = [
            (
                "Renamed",
                some_of(finding.renames.iter().map(|rename| format!("{} → {}", code(&rename.from), code(&rename.to)))),
            ),
            ("Also like", some_of(others.iter().map(linked))),
            ("Copied again in", some_of(finding.repeats.iter().map(linked))),
        ];
        paragraphs.extend(
            details.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label}: {text}.")),
        );
        let differing = |place: &Place, sign: char| {
            let lines = abridged(&place.excerpt).into_iter().flatten().filter(|line| line.differs);
            lines.map(move |line| format!("{sign} {}", line.text))
        };
        let difference = differing(original, '-').chain(differing(location, '+')).join("\n");
        if !difference.is_empty() {
            let fence = backticks_beyond(&difference, 3);
            paragraphs
                .push(format!("What differs, from the original to this copy:\n\n{fence}diff\n{difference}\n{fence}"));
        }
    }
    paragraphs.join("\n\n")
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
