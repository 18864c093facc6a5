//! What the network is told of each token: a bag of symbols, each the hash of one fact.

use crate::syntax::{hash_of, hash_text};

/// Raise this with any change to the facts. The weights then need training again.
pub const VERSION: u32 = 1;
/// Facts past this many are dropped, so the least telling come last.
pub const WIDTH: usize = 64;

#[derive(Clone, Default)]
pub struct Symbols(Vec<u32>);

impl Symbols {
    pub fn add<const N: usize>(&mut self, fact: &str, values: [u32; N]) {
        if self.0.len() < WIDTH {
            self.0.push((hash_of([hash_text(fact.as_bytes())].into_iter().chain(values)) as u32).max(1));
        }
    }

    pub fn as_slice(&self) -> &[u32] {
        &self.0
    }
}

/// Counts up to 3 are exact, and larger ones go by their power of two.
pub fn rough(count: usize) -> u32 {
    if count < 4 { count as u32 } else { (count.ilog2() + 2).min(8) }
}
