//! Reads YAML, and puts what is wrong with it into words: the line, the cause, and the nearest valid name.

use anyhow::{Result, anyhow};
use bstr::ByteSlice;
use serde::de::DeserializeOwned;
use yaml_serde::Location;

/// The parser's time grows with the square of the depth, and none of our formats nests deeply.
const MAX_OPEN_BRACKETS: i32 = 64;

/// `name` says where the text is from.
pub fn parse_yaml<T: DeserializeOwned>(bytes: &[u8], name: &str) -> Result<T> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        let line = bytes.lines().take_while(|line| line.is_utf8()).count() + 1;
        return Err(anyhow!("{name}, line {line}: the text is not UTF-8\nSave the file as UTF-8."));
    }
    if let Some(line) = first_line_too_deep(&text) {
        return Err(anyhow!("{name}, line {line}: more than {MAX_OPEN_BRACKETS} brackets are open\nClose them."));
    }
    yaml_serde::from_str(&text).map_err(|error| {
        let (mut message, mut place) = (error.to_string(), name.to_owned());
        if let Some(at) = error.location() {
            message = message.replacen(&format!(" at line {} column {}", at.line(), at.column()), "", 1);
            place = format!("{name}, line {}", line_of_repeat(&text, &message, &at).unwrap_or(at.line()));
        }
        let (cause, next) = explain(&message.replace('\n', "\\n"));
        anyhow!("{place}: {cause}\n{next}")
    })
}

/// The name that is most like `word`.
pub fn nearest<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(64).collect();
    // By its letters alone, `ignore` would be nearest to its opposite.
    let meant = match &*word {
        "ignore" | "ignored" | "skip" => "exclude",
        "false" | "no" | "none" | "disabled" => "off",
        "info" => "note",
        _ => &word,
    };
    let likeness = |name: &str| strsim::jaro_winkler(meant, name) + strsim::sorensen_dice(meant, name);
    names.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// serde reports a repeated key where its mapping starts.
fn line_of_repeat(text: &str, message: &str, mapping: &Location) -> Option<usize> {
    let key = message.split_once("duplicate field `")?.1.strip_suffix('`')?;
    let has_it = |line: &str| line.get(mapping.column() - 1..)?.strip_prefix(key)?.strip_prefix(':').map(drop);
    let lines = text.lines().zip(1..).skip(mapping.line() - 1);
    lines.filter_map(|(line, number)| has_it(line).and(Some(number))).nth(1)
}

fn first_line_too_deep(text: &str) -> Option<usize> {
    let mut depth = 0;
    let is_too_deep = |byte: u8| {
        depth = (depth + i32::from(b"[{".contains(&byte)) - i32::from(b"]}".contains(&byte))).max(0);
        depth > MAX_OPEN_BRACKETS
    };
    text.bytes().position(is_too_deep).map(|at| text[..at].matches('\n').count() + 1)
}

/// serde words a wrong name as "unknown field `a`, expected one of `b`, `c`".
fn explain(message: &str) -> (String, String) {
    let Some((cause, expected)) = message.rsplit_once(", expected ") else {
        let next = if message.contains("alias") || message.contains("anchor") {
            "Put a pattern that begins with * in quotes."
        } else if message.contains("cannot start any token") || message.contains("tab character") {
            "Indent with spaces, never tabs, and put a value that begins with @, % or ` in quotes."
        } else {
            "Correct the YAML there."
        };
        return (message.replace(" field `", " key `"), next.into());
    };
    let unknown = [("unknown field `", "key"), ("unknown variant `", "value")].into_iter().find_map(|(start, what)| {
        let (path, word) = cause.split_once(start)?;
        Some((path, what, word.strip_suffix('`')?))
    });
    let Some((path, what, word)) = unknown else {
        let expected = expected
            .replace("a sequence", "a list, such as [a, b]")
            .replace("a YAML tag starting with '!'", "one word");
        // YAML takes a leading ! for a tag and a leading # for a comment, and leaves no value.
        let quotes = if cause.ends_with("``") { " Put a value that begins with ! or # in quotes." } else { "" };
        return (cause.into(), format!("Write {expected}.{quotes}"));
    };
    let names: Vec<&str> = expected.split('`').skip(1).step_by(2).collect();
    let best = nearest(word, names.iter().copied()).unwrap_or_default();
    (
        format!("{path}unknown {what} `{word}`"),
        format!("Did you mean `{best}`? The {what}s here are {}.", names.join(", ")),
    )
}
