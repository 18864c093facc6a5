//! A share of a revision's files, so that several machines can index it together.

use std::str::FromStr;

use crate::git::File;

/// Part `number` of `count`, from 1.
#[derive(Clone, Copy)]
pub struct Shard {
    number: u32,
    count: u32,
}

impl Shard {
    /// Blob ids are evenly spread, and a file stays in its shard for as long as its content does.
    pub fn has(self, file: &File) -> bool {
        let id = file.blob.as_bytes().first_chunk().expect("an id has 20 bytes or more");
        u32::from_be_bytes(*id) % self.count + 1 == self.number
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = parts.map(|(number, count)| Self { number, count });
        shard.filter(|shard| (1..=shard.count).contains(&shard.number)).ok_or("write it as K/N, from 1/N to N/N")
    }
}
