//! JSON, as docs/usage.md describes it.

use serde::Serialize;

use super::{Report, is_unprintable};

const VERSION: u32 = 1;

pub fn render(report: &Report) -> String {
    #[derive(Serialize)]
    struct Versioned<'a> {
        version: u32,
        #[serde(flatten)]
        report: &'a Report,
    }
    to_string(&Versioned { version: VERSION, report })
}

/// JSON ends up in terminals and CI logs too, so what they would act on is written as an escape.
pub fn to_string(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).expect("reports have only strings for keys");
    let mut safe = String::with_capacity(json.len() + 1);
    for character in json.chars().chain(['\n']) {
        if (character == '[' && safe.ends_with("##")) || (character != '\n' && is_unprintable(character)) {
            safe += &format!("\\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe
}
