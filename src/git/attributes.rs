//! What `.gitattributes` files say of generated, vendored and test code: <https://git-scm.com/docs/gitattributes>.
//! libgit2 would read them from the checkout, which a bare repository lacks and a pull request controls.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use bstr::{BString, ByteSlice};
use globset::{Candidate, GlobBuilder, GlobMatcher};
use rustc_hash::FxHashMap;

use super::Dotfiles;

/// Git's macros may name each other, and themselves.
const MAX_MACRO_DEPTH: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Attribute {
    Generated,
    Vendored,
    Test,
}

impl Attribute {
    pub fn name(self) -> &'static str {
        match self {
            Self::Generated => "linguist-generated",
            Self::Vendored => "linguist-vendored",
            Self::Test => "clonegate-test",
        }
    }
}

/// The attributes by which a change is judged: the target's, except where the change alters them.
pub struct Attributes<'repo> {
    target: Option<AtRevision<'repo>>,
    base: Option<AtRevision<'repo>>,
    head: AtRevision<'repo>,
    set_by_change: Mutex<BTreeSet<(Attribute, BString)>>,
}

/// The attributes of one revision. Each folder's file is read once, when a path below it is asked for.
struct AtRevision<'repo> {
    files: Dotfiles<'repo>,
    folders: Mutex<FxHashMap<BString, Arc<[Line]>>>,
}

struct Line {
    subject: Subject,
    /// Each is set, unset, or made unspecified again.
    states: Vec<(String, Option<bool>)>,
}

enum Subject {
    Paths(GlobMatcher),
    Macro(String),
}

impl<'repo> Attributes<'repo> {
    pub fn new(target: Option<Dotfiles<'repo>>, base: Option<Dotfiles<'repo>>, head: Dotfiles<'repo>) -> Self {
        let (target, base, head) = (target.map(AtRevision::new), base.map(AtRevision::new), AtRevision::new(head));
        Self { target, base, head, set_by_change: Mutex::default() }
    }

    /// Whether the attribute is set or unset for a file. `None` if it is unspecified.
    pub fn get(&self, attribute: Attribute, path: &[u8]) -> Option<bool> {
        let now = self.head.get(attribute, path);
        if now == self.base.as_ref().and_then(|base| base.get(attribute, path)) {
            return self.target.as_ref().map_or(now, |target| target.get(attribute, path));
        }
        if now == Some(true) {
            self.set_by_change.lock().expect("an insertion cannot panic").insert((attribute, path.into()));
        }
        now
    }

    /// Of the answers given so far, those by which the change excuses a file itself.
    pub fn set_by_change(&self) -> BTreeSet<(Attribute, BString)> {
        self.set_by_change.lock().expect("an insertion cannot panic").clone()
    }
}

impl<'repo> AtRevision<'repo> {
    fn new(files: Dotfiles<'repo>) -> Self {
        Self { files, folders: Mutex::default() }
    }

    fn get(&self, attribute: Attribute, path: &[u8]) -> Option<bool> {
        let top = self.lines(b"");
        let mut folders = path.rfind_iter("/").map(|slash| slash + 1).chain([0]);
        let state = folders.find_map(|end| {
            let (lines, rest) = (self.lines(&path[..end]), Candidate::from_bytes(&path[end..]));
            lines.iter().rev().find_map(|line| {
                let state = line.state(attribute.name(), &top, MAX_MACRO_DEPTH)?;
                matches!(&line.subject, Subject::Paths(paths) if paths.is_match_candidate(&rest)).then_some(state)
            })
        });
        state.flatten()
    }

    /// Like git, this passes over a file that is a link or cannot be read.
    fn lines(&self, folder: &[u8]) -> Arc<[Line]> {
        let read = || {
            let text = self.files.read(&[folder, b".gitattributes"].concat()).ok().flatten().unwrap_or_default();
            let text = text.to_str_lossy();
            let lines = || text.trim_start_matches('\u{feff}').lines();
            // Most lines are about line ends, and are not worth compiling. A macro may be defined further up.
            let has_macros = !folder.is_empty() || text.contains("[attr]");
            lines()
                .filter(|line| has_macros || line.contains("linguist-") || line.contains("clonegate-"))
                .filter_map(Line::parse)
                .collect()
        };
        Arc::clone(self.folders.lock().expect("reading cannot panic").entry(folder.into()).or_insert_with(read))
    }
}

impl Line {
    fn parse(line: &str) -> Option<Self> {
        let line = Some(line.trim()).filter(|line| !line.starts_with(['#', '!']))?;
        let (pattern, states) = match line.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => line.split_once(char::is_whitespace)?,
        };
        let subject = match pattern.strip_prefix("[attr]") {
            Some(name) => Subject::Macro(name.into()),
            None => {
                let anywhere = if pattern.contains('/') { "" } else { "**/" };
                // Git has no alternatives in braces.
                let pattern = pattern.trim_start_matches('/').replace('{', "\\{").replace('}', "\\}");
                let glob = GlobBuilder::new(&format!("{anywhere}{pattern}"))
                    .literal_separator(true)
                    .backslash_escape(true)
                    .build();
                Subject::Paths(glob.ok()?.compile_matcher())
            }
        };
        let state = |word: &str| match (word.split_at_checked(1), word.split_once('=')) {
            (Some(("-", name)), _) => (name.into(), Some(false)),
            (Some(("!", name)), _) => (name.into(), None),
            (_, Some((name, value))) => (name.into(), Some(value != "false")),
            _ => (word.into(), Some(true)),
        };
        Some(Self { subject, states: states.split_whitespace().map(state).collect() })
    }

    /// The line's last word on an attribute, if it has one.
    fn state(&self, wanted: &str, top: &[Self], depth: usize) -> Option<Option<bool>> {
        self.states.iter().rev().find_map(|(name, state)| match state {
            _ if name == wanted => Some(*state),
            Some(true) => {
                let definition = top.iter().rfind(|line| matches!(&line.subject, Subject::Macro(it) if it == name))?;
                definition.state(wanted, top, depth.checked_sub(1)?)
            }
            _ => None,
        })
    }
}
