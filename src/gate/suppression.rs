//! Comments that switch a rule off for one function: `// clonegate: allow RULE -- reason`.

use bstr::ByteSlice;
use clap::ValueEnum;

use crate::finding::Rule;
use crate::settings::nearest;
use crate::syntax::SourceFile;

const MARK: &str = "clonegate:";

#[derive(Clone)]
pub struct Suppression {
    pub rule: Rule,
    pub function: String,
    /// The first line of the function.
    pub start_line: u32,
    pub reason: String,
}

/// A comment that looks like a suppression and is none.
pub struct Mistake {
    pub function: String,
    pub advice: String,
}

/// Whether a file is worth outlining for its suppressions.
pub fn may_have_any(text: &[u8]) -> bool {
    // Only UTF-16 has NUL bytes.
    text.contains_str(MARK) || text.contains(&0)
}

pub fn of_file(file: &SourceFile) -> Vec<Result<Suppression, Mistake>> {
    let mut found = Vec::new();
    for (at, definition) in file.definitions.iter().enumerate() {
        let lines = file.comments_of(at).flat_map(|comment| comment.lines());
        for (_, text) in lines.filter_map(|line| line.split_once_str(MARK)) {
            let function = || definition.name.clone();
            found.extend(parse(&text.to_str_lossy()).into_iter().map(|parsed| match parsed {
                Ok((rule, reason)) => {
                    Ok(Suppression { rule, function: function(), start_line: definition.start_line, reason })
                }
                Err(advice) => Err(Mistake { function: function(), advice }),
            }));
        }
    }
    found
}

/// Reads what follows the mark. Prose that only mentions clonegate gives nothing.
fn parse(text: &str) -> Vec<Result<(Rule, String), String>> {
    let text = text.split("*/").next().unwrap_or_default();
    let (request, reason) = text.split_once("--").unwrap_or((text, ""));
    let mut words = request.split([' ', '\t', ',']).filter(|word| !word.is_empty());
    let usage = || vec![Err("write it as `clonegate: allow RULE -- reason`".into())];
    let rules: Vec<&str> = match words.next() {
        Some("allow") => words.collect(),
        Some("ignore" | "disable" | "suppress" | "accept" | "off") => return usage(),
        _ => return Vec::new(),
    };
    if rules.is_empty() || rules.len() > Rule::value_variants().len() {
        return usage();
    }
    let rule = |word: &str| {
        Rule::from_str(word, false).map(|rule| (rule, reason.trim().into())).map_err(|_| {
            let best = nearest(word, Rule::value_variants().iter().map(|rule| rule.name())).unwrap_or_default();
            format!("`{word}` is no rule. Did you mean `{best}`? A reason follows `--`")
        })
    };
    // With a stray word, nobody can tell which rules were meant.
    match rules.into_iter().map(rule).collect::<Result<Vec<_>, _>>() {
        Ok(all) => all.into_iter().map(Ok).collect(),
        Err(advice) => vec![Err(advice)],
    }
}
