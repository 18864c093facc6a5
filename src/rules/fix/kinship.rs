//! What the two functions' names and places say of whether one's fix concerns the other.

use std::cell::LazyCell;

use bstr::ByteSlice;
use itertools::Itertools;

use super::{Circumstances, Revision};
use crate::noise;
use crate::snapshot::Located;
use crate::words::Words;

/// What a path may call each. `win` and `mac` mean too many other things.
const PLATFORMS: [&[&str]; 7] = [
    &["windows", "win32", "win64", "cygwin"],
    &["darwin", "macos", "cocoa"],
    &["posix", "unix"],
    &["linux"],
    &["bsd"],
    &["android"],
    &["solaris"],
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Kinship {
    /// Whether the two names end in the same word, which mostly says what the functions do.
    pub has_same_job: bool,
    /// Whether a commit's subject has a word of the fixed function's name that the copy has nowhere.
    pub is_off_topic: bool,
    /// How many other words of a commit's whole message the fixed function had and the copy lacks, on average.
    pub foreign_topics: f32,
    /// A copy that its author could see is more often left alone on purpose.
    pub is_in_same_file: bool,
    pub is_in_other_folder: bool,
    /// Whether it is a `main` or a static initialiser, which look alike whatever they are for.
    pub is_catch_all: bool,
    pub is_for_another_platform: bool,
    pub is_deprecated: bool,
}

impl Kinship {
    pub fn of(revision: &Revision, copy: &Located, change: &Circumstances) -> Self {
        let old = &revision.old;
        let (name, own_path) = (Words::of(&revision.new.function.name), Words::of(&copy.path.to_str_lossy()));
        let own = LazyCell::new(|| Words::among(&copy.function, &copy.function.tokens));
        let lacks = |word: &&String| !own_path.has_any(&[word]) && !own.has_any(&[word]);
        let their_file = Words::of(&old.file_name().to_str_lossy());
        let foreign_topics = change.messages.iter().map(|message| {
            let theirs = revision.old_words().iter().chain(their_file.iter());
            theirs.filter(|word| message.contains(*word) && !name.has_any(&[word])).unique().filter(lacks).count()
        });
        Self {
            has_same_job: Words::of(&old.function.name).iter().last() == Words::of(&copy.function.name).iter().last(),
            is_off_topic: name.iter().any(|word| change.subjects.iter().any(|it| it.has_any(&[word])) && lacks(&word)),
            foreign_topics: foreign_topics.sum::<usize>() as f32 / change.messages.len().max(1) as f32,
            is_in_same_file: old.path == copy.path,
            is_in_other_folder: old.folder() != copy.folder(),
            is_catch_all: matches!(&*copy.function.name, "main" | "static"),
            is_for_another_platform: platforms(old) != platforms(copy),
            is_deprecated: noise::is_deprecated(copy) && !noise::is_deprecated(old),
        }
    }
}

fn platforms(located: &Located) -> [bool; PLATFORMS.len()] {
    let path = located.path.to_ascii_lowercase();
    PLATFORMS.map(|names| names.iter().any(|name| path.contains_str(name)))
}
