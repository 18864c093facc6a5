//! `clonegate compare`: aligns two functions, or pairs up the functions of two files.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::{load_model, print, read_functions};
use crate::align::{Alignment, MIN_SIMILARITY};
use crate::finding::Share;
use crate::model::cosine;
use crate::report::comparison::{Comparison, FunctionPair};
use crate::report::json;
use crate::settings::{Compare, Format};
use crate::snapshot::Located;

/// How many of the other file's functions each one is aligned with.
const CANDIDATES: usize = 8;

pub fn run(settings: &Compare) -> Result<()> {
    let (left, right) = (read_functions(&settings.left)?, read_functions(&settings.right)?);
    let model = load_model(&settings.model)?;
    let embed = |side: &[Located]| model.embed_functions(side.iter().map(|located| &*located.function));
    let (left_vectors, right_vectors) = (embed(&left)?, embed(&right)?);

    let candidates = (0..left.len()).into_par_iter().flat_map_iter(|a| {
        let scores = right_vectors.iter().map(|vector| cosine(&left_vectors[a], vector)).enumerate();
        // Among equals, the function in the same position is the likeliest.
        let nearest = scores
            .k_smallest_by(CANDIDATES, move |x, y| y.1.total_cmp(&x.1).then(x.0.abs_diff(a).cmp(&y.0.abs_diff(a))));
        nearest.map(move |(b, score)| (a, b, score))
    });
    let mut aligned: Vec<_> = candidates
        .map(|(a, b, score)| (a, b, score, Alignment::whole(&left[a].function, &right[b].function)))
        .collect();
    let rank = |alignment: &Alignment| alignment.similarity + alignment.shared_vocabulary / 10.0;
    aligned.sort_by(|x, y| rank(&y.3).total_cmp(&rank(&x.3)).then(x.3.clone_type.cmp(&y.3.clone_type)));
    let mut is_taken = (vec![false; left.len()], vec![false; right.len()]);
    aligned.retain(|&(a, b, ..)| {
        let is_free = !is_taken.0[a] && !is_taken.1[b];
        if is_free {
            (is_taken.0[a], is_taken.1[b]) = (true, true);
        }
        is_free
    });
    aligned.sort_by_key(|&(a, ..)| a);

    // Against a whole file, one named function is compared with its best match alone.
    let is_named = settings.left.function.is_some() || settings.right.function.is_some();
    let tokens = |located: &Located| located.function.body_tokens().len() as f32;
    let paired = || aligned.iter().map(|(a, b, _, alignment)| (tokens(&left[*a]) + tokens(&right[*b]), alignment));
    let paired_tokens: f32 = paired().map(|(tokens, _)| tokens).sum();
    let total = if is_named { paired_tokens } else { left.iter().chain(&right).map(tokens).sum() };
    let score = paired().map(|(tokens, alignment)| tokens * alignment.similarity).sum::<f32>() / total;
    let loosest = paired().map(|(_, alignment)| alignment.clone_type.unwrap_or(3)).max();
    let comparison = Comparison {
        score: Share(score),
        clone_type: if paired_tokens < total { Some(3) } else { loosest }.filter(|_| score >= MIN_SIMILARITY),
        pairs: aligned
            .iter()
            .map(|(a, b, score, alignment)| FunctionPair::new(&left[*a], &right[*b], alignment, *score))
            .collect(),
    };
    print(&match settings.format {
        Format::Text => comparison.to_text(),
        Format::Json => json::to_string(&comparison),
    })
}
