//! Lists of paths, written as in `.gitignore`.

use std::borrow::Cow;

use bstr::ByteSlice;
use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

use super::scalar::checked;

const EXPECTED: &str = "a pattern as in .gitignore, such as src/vendor/ or \"*.gen.c\"";

/// A pattern that matches a folder takes in all that is below it.
#[derive(Clone)]
pub struct Paths(Gitignore);

#[derive(Clone, Default, JsonSchema)]
#[serde(transparent)]
pub struct Boundaries(Paths);

struct Pattern(String);

impl Paths {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, String> {
        let mut builder = GitignoreBuilder::new(".");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            let pattern = pattern.as_ref();
            let (not, path) = pattern.split_at(usize::from(pattern.starts_with('!')));
            // In .gitignore these would match nothing, without a word.
            let is_for_windows =
                path.as_bytes().windows(2).any(|pair| pair[0] == b'\\' && pair[1].is_ascii_alphanumeric());
            if is_for_windows
                || path.trim().is_empty()
                || path.starts_with('#')
                || path.split('/').any(|part| part == "..")
            {
                return Err(format!("`{pattern}` is not {EXPECTED}"));
            }
            let path = match path.strip_prefix('.') {
                Some("" | "/") => "/*",
                Some(rest) if rest.starts_with('/') => rest,
                _ => path,
            };
            builder.add_line(None, &format!("{not}{path}")).map_err(|error| error.to_string())?;
        }
        builder.build().map(Self).map_err(|error| error.to_string())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, file: &[u8]) -> bool {
        self.deepest_match(file, false).is_some()
    }

    /// Like `contains`, but it tests a folder once for all the files that follow each other in it.
    pub fn tester(&self) -> impl FnMut(&[u8]) -> bool {
        let (mut folder, mut is_contained) = (Vec::new(), false);
        move |file| {
            if self.is_empty() {
                return false;
            }
            let own = self.0.matched(file.to_path_lossy(), false);
            if !own.is_none() {
                return own.is_ignore();
            }
            let around = &file[..file.rfind_byte(b'/').unwrap_or(0)];
            if around != folder {
                (folder, is_contained) = (around.into(), self.contains(file));
            }
            is_contained
        }
    }

    /// The file itself, or the folder around it, that the patterns name. The deepest decides, so `!` can take a
    /// file back out of a folder, which git cannot.
    fn deepest_match<'a>(&self, file: &'a [u8], only_folders: bool) -> Option<&'a [u8]> {
        if self.is_empty() {
            return None;
        }
        let mut paths =
            (!only_folders).then_some(file).into_iter().chain(file.rfind_iter("/").map(|slash| &file[..slash]));
        let verdict = paths.find_map(|path| match self.0.matched(path.to_path_lossy(), path.len() < file.len()) {
            Match::None => None,
            verdict => Some(verdict.is_ignore().then_some(path)),
        });
        verdict.flatten()
    }
}

impl Default for Paths {
    fn default() -> Self {
        Self(Gitignore::empty())
    }
}

impl Boundaries {
    /// Whether the original is in a closed folder, and the copy is outside it.
    pub fn separate(&self, original: &[u8], copy: &[u8]) -> bool {
        let is_inside = |folder: &[u8]| copy.strip_prefix(folder).is_some_and(|rest| rest.starts_with(b"/"));
        self.0.deepest_match(original, true).is_some_and(|folder| !is_inside(folder))
    }
}

impl<'de> Deserialize<'de> for Pattern {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        checked(input, EXPECTED, |text| Paths::new([text]).ok().map(|_| Self(text.into())))
    }
}

impl<'de> Deserialize<'de> for Paths {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::new(Vec::<Pattern>::deserialize(input)?.iter().map(|pattern| &pattern.0))
            .map_err(serde::de::Error::custom)
    }
}

/// `team/**` names one folder, and does not close each folder below it.
impl<'de> Deserialize<'de> for Boundaries {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let folder = |Pattern(pattern): Pattern| match pattern.strip_suffix("/**") {
            Some(folder) if folder.contains('/') => format!("{folder}/"),
            Some(folder) => folder.strip_prefix('!').map_or(format!("/{folder}/"), |rest| format!("!/{rest}/")),
            None => pattern,
        };
        Paths::new(Vec::<Pattern>::deserialize(input)?.into_iter().map(folder))
            .map(Self)
            .map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Paths {
    fn schema_name() -> Cow<'static, str> {
        "Paths".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "Patterns as in .gitignore, from the top of the repository.",
            "type": ["array", "null"],
            "items": {"type": "string", "minLength": 1},
        })
    }
}
