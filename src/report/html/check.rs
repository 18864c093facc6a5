//! The page of a check: each finding's place beside its related ones, and its patch.

use bstr::ByteSlice;
use itertools::Itertools;

use super::{Code, Filter, Group, Line, Mark, Page, Place, Stretch, side_by_side, visible};
use crate::finding::{self, ExcerptLine, Finding, Level, Rule};
use crate::report::Report;

/// How far ahead a line's twin is looked for.
const REACH: usize = 12;

pub fn render(report: &Report) -> String {
    let paths = report.findings.iter().flat_map(places).map(|place| &place.path).sorted().dedup().collect_vec();
    let figures = [(Level::Error, "errors"), (Level::Warning, "warnings"), (Level::Note, "notes")]
        .map(|(level, caption)| (report.count(level).to_string(), caption.into()));
    let checked = (report.stats.functions_scored.to_string(), "changed functions checked".into());
    let rules = report.findings.iter().map(|finding| finding.rule.name()).sorted().dedup().map(|name| (name, name));
    let levels = vec![("posted", "Errors and warnings"), ("error", "Errors"), ("note", "Notes"), ("", "Any")];
    let page = Page {
        title: format!("Check of {:.12}", report.stats.head),
        figures: figures.into_iter().chain([checked]).collect(),
        nouns: ["finding", "findings"],
        files: paths.iter().map(|&path| (path.clone(), 0)).collect(),
        filters: vec![
            Filter { label: "Level", options: levels, chosen: "posted" },
            Filter { label: "Rule", options: [("", "Any")].into_iter().chain(rules).collect(), chosen: "" },
        ],
        groups: report.findings.iter().map(|finding| group(finding, &paths)).collect(),
        skipped: report.skipped.clone(),
    };
    super::render(page, |at| {
        let finding = &report.findings[at];
        Code {
            pairs: finding.related.iter().map(|other| pair(&finding.location.excerpt, &other.excerpt)).collect(),
            patch: finding
                .repair
                .to_readable_patch()
                .map(|patch| patch.lines().map(|line| visible(&line.to_str_lossy())).join("\n")),
        }
    })
}

fn places(finding: &Finding) -> impl Iterator<Item = &finding::Place> {
    [&finding.location].into_iter().chain(&finding.related)
}

fn group(finding: &Finding, paths: &[&String]) -> Group {
    let labels = if finding.rule == Rule::MissedFix { ["the fix", "lacks it"] } else { ["new code", "original"] };
    let place = |(at, place): (usize, &finding::Place)| Place {
        file: paths.partition_point(|&path| *path < place.path),
        function: place.function.clone(),
        lines: place.region.clone().into_inner(),
        badge: (labels[at.min(1)].into(), "quiet"),
        size: 0,
        saved: 0,
    };
    let (level, rule) = (finding.level.name(), finding.rule.name());
    let held_back = finding.held_back.map(|reason| (reason.description().into(), "quiet"));
    Group {
        lead: String::new(),
        heading: visible(&format!("{} Its id is {}.", finding.message, finding.id)),
        tags: [level, rule].into_iter().chain((finding.level > Level::Note).then_some("posted")).collect(),
        badges: [(level.into(), level), (rule.into(), "quiet")].into_iter().chain(held_back).collect(),
        places: places(finding).enumerate().map(place).collect(),
    }
}

/// A finding keeps lines and not tokens, so lines with the same punctuation are taken for twins.
fn pair(left: &[ExcerptLine], right: &[ExcerptLine]) -> Vec<[Option<Line>; 2]> {
    let punctuation = |line: &ExcerptLine| line.text.replace(|c: char| is_in_word(c) || c.is_whitespace(), "");
    let (mut twins, mut next) = ([vec![None; left.len()], vec![None; right.len()]], 0);
    for (at, line) in left.iter().enumerate().filter(|(_, line)| !line.differs && !line.text.trim().is_empty()) {
        let is_twin = |&other: &usize| {
            !right[other].differs
                && !right[other].text.trim().is_empty()
                && punctuation(&right[other]) == punctuation(line)
        };
        if let Some(other) = (next..right.len()).take(REACH).find(is_twin) {
            (twins[0][at], twins[1][other], next) = (Some(&right[other]), Some(line), other + 1);
        }
    }
    let lines = |side: &[ExcerptLine], twins: &[Option<&ExcerptLine>]| side.iter().zip(twins).map(marked).collect();
    let anchors = left.iter().zip(&twins[0]).filter_map(|(line, twin)| Some((line.number, (*twin)?.number)));
    side_by_side(lines(left, &twins[0]), lines(right, &twins[1]), anchors)
}

fn marked((line, twin): (&ExcerptLine, &Option<&ExcerptLine>)) -> Line {
    let code = line.text.trim_start();
    let mut stretches = vec![Stretch::new(None, &line.text[..line.text.len() - code.len()])];
    match twin {
        None => stretches.push(Stretch::new(line.differs.then_some(Mark::Edited), code)),
        Some(twin) => {
            let mut words = twin.text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty());
            for (is_word, part) in &code.chars().chunk_by(|&c| is_in_word(c)) {
                let part: String = part.collect();
                stretches.push(Stretch::new((is_word && words.next() != Some(&part)).then_some(Mark::Renamed), &part));
            }
        }
    }
    Line(line.number, stretches)
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
