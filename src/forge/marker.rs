//! The hidden first line of each comment: which job wrote it, what it is about, and what it last said.
//! Posted comments outlive releases, so this format stays readable.

use xxhash_rust::xxh3::xxh3_64;

use crate::finding::Finding;

pub const SUMMARY: &str = "summary";
const CLOSED: &str = "closed";
const RETURNED: &str = "returned-";

/// A job's name may have any characters, so a marker holds its hash.
#[derive(Clone, Copy)]
pub struct Key(u64);

#[derive(Clone, PartialEq, Eq)]
pub struct Marker {
    /// `RULE/ID`, or `summary`.
    pub subject: String,
    /// A hash of the text, since a forge may not return a body byte for byte. Or `closed`, or `returned-HASH`.
    state: String,
}

impl Key {
    pub fn new(name: &str) -> Self {
        Self(xxh3_64(name.as_bytes()))
    }

    /// Only the very start of a body counts, where neither a quotation nor users' source can stand.
    pub fn read(self, body: &str) -> Option<Marker> {
        let fields = body.strip_prefix(&self.prefix())?.lines().next()?.trim_end().strip_suffix(" -->")?;
        fields.split_once(' ').map(|(subject, state)| Marker { subject: subject.into(), state: state.into() })
    }

    pub fn body(self, marker: &Marker, text: &str) -> String {
        format!("{}{} {} -->\n\n{text}", self.prefix(), marker.subject, marker.state)
    }

    fn prefix(self) -> String {
        format!("<!-- clonegate {:016x} ", self.0)
    }
}

impl Marker {
    /// Links to an earlier head stay valid, so a new head alone changes nothing.
    pub fn new(subject: &str, text: &str, head: &str) -> Self {
        Self { subject: subject.into(), state: format!("{:016x}", xxh3_64(text.replace(head, "").as_bytes())) }
    }

    pub fn closed(&self) -> Self {
        Self { subject: self.subject.clone(), state: CLOSED.into() }
    }

    pub fn is_closed(&self) -> bool {
        self.state == CLOSED
    }

    /// For a finding that came back to a thread which could not be reopened yet.
    pub fn returned(&self) -> Self {
        Self { subject: self.subject.clone(), state: format!("{RETURNED}{}", self.state) }
    }

    /// Whether it was we, and not a person, who resolved the thread if it is resolved.
    pub fn is_ours_to_reopen(&self) -> bool {
        self.is_closed() || self.state.starts_with(RETURNED)
    }

    pub fn is_summary(&self) -> bool {
        self.subject == SUMMARY
    }
}

pub fn subject_of(finding: &Finding) -> String {
    format!("{}/{}", finding.rule.name(), finding.id)
}

#[test]
fn the_format_of_posted_markers_does_not_change() {
    let (key, marker) = (Key::new("ci/gate"), Marker::new("duplicate/3f9a61c27be0", "See abc.", "abc"));
    let body = key.body(&marker, "See abc.");
    assert_eq!(body, "<!-- clonegate 59cce2541de4614d duplicate/3f9a61c27be0 078300fa67da068a -->\n\nSee abc.");
    assert!(key.read(&body.replace('\n', "\r\n")) == Some(marker));
    assert!(key.read(&format!("> {body}")).is_none() && Key::new("ci/other").read(&body).is_none());
}
