//! What commit messages say that a change is for. They only ever add or take weight.

use rustc_hash::FxHashSet;

use crate::words::Words;

const FIXING: [&str; 22] = [
    "fix",
    "fixes",
    "fixed",
    "fixing",
    "bug",
    "bugfix",
    "wrong",
    "incorrect",
    "correct",
    "correctly",
    "properly",
    "avoid",
    "prevent",
    "missing",
    "regression",
    "ensure",
    "handle",
    "fail",
    "fails",
    "failure",
    "broken",
    "reject",
];
const DEFECTS: [&str; 22] = [
    "leak",
    "leaks",
    "crash",
    "crashes",
    "overflow",
    "underflow",
    "npe",
    "null",
    "race",
    "deadlock",
    "cve",
    "deref",
    "dereference",
    "bounds",
    "oob",
    "infinite",
    "hang",
    "corruption",
    "segfault",
    "uninitialized",
    "overread",
    "overrun",
];
const TIDYING: [&str; 38] = [
    "warning",
    "warnings",
    "compile",
    "compiler",
    "compilation",
    "build",
    "lint",
    "sonar",
    "checkstyle",
    "pmd",
    "style",
    "refactor",
    "refactoring",
    "simplify",
    "simplified",
    "indent",
    "cleanup",
    "cleanups",
    "tidy",
    "clean",
    "modernize",
    "rename",
    "sort",
    "reformat",
    "unused",
    "unnecessary",
    "redundant",
    "javadoc",
    "revert",
    "inline",
    "cosmetic",
    "whitespace",
    "reuse",
    "optimize",
    "optimise",
    "performance",
    "deprecated",
    "consistent",
];
const ADDING: [&str; 7] = ["add", "added", "adds", "implement", "support", "introduce", "new"];

#[derive(Clone, Copy, Debug, Default)]
pub struct Intent {
    pub fixes: bool,
    pub names_a_defect: bool,
    pub tidies: bool,
    pub adds: bool,
}

impl Intent {
    pub fn of(subjects: &[Words], messages: &[FxHashSet<String>]) -> Self {
        let share = |words: &[&str]| {
            subjects.iter().filter(|subject| subject.has_any(words)).count() as f32 / subjects.len().max(1) as f32
        };
        // One tidying commit among several says little of the others.
        let tidies = share(&TIDYING) > 0.5;
        Self {
            fixes: share(&FIXING) > 0.0 && !tidies,
            names_a_defect: messages.iter().any(|message| DEFECTS.iter().any(|&word| message.contains(word))),
            tidies,
            adds: share(&ADDING) > 0.5,
        }
    }
}
