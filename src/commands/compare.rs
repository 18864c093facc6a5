//! `clonegate compare`: aligns two functions, or pairs up the functions of two files.

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::{load_model, print, read_functions};
use crate::align::{Alignment, Correspondence, MIN_SIMILARITY};
use crate::flow::{CallGraph, Functionality};
use crate::model::cosine;
use crate::report::comparison::{Comparison, FunctionPair};
use crate::report::json;
use crate::settings::{Compare, Format, Target};
use crate::similar::{Description, Likeness};
use crate::snapshot::Located;

/// How many of the other file's functions each one is aligned with.
const CANDIDATES: usize = 8;

pub fn run(settings: &Compare) -> Result<()> {
    let (left, right) = (read_functions(&settings.left)?, read_functions(&settings.right)?);
    let model = load_model(&settings.model)?;
    let describe = |side: &[Located]| Description::in_files(&model, &side.iter().collect_vec());
    let described = [describe(&left)?, describe(&right)?];

    let candidates = (0..left.len()).into_par_iter().flat_map_iter(|a| {
        let scores = described[1].iter().map(|other| cosine(&described[0][a].direction, &other.direction)).enumerate();
        // Among equals, the function in the same position is the likeliest.
        let nearest = scores
            .k_smallest_by(CANDIDATES, move |x, y| y.1.total_cmp(&x.1).then(x.0.abs_diff(a).cmp(&y.0.abs_diff(a))));
        nearest.map(move |(b, _)| (a, b))
    });
    let judge = |(a, b): (usize, usize)| {
        let (own, other) = (&described[0][a], &described[1][b]);
        let (score, tokens) =
            (own.scores(&model, &[other])?[0], Alignment::whole(&left[a].function, &right[b].function));
        let forms = Correspondence::best(&own.functionality, &other.functionality);
        let is_type_4 =
            |found: &&Correspondence| Likeness::of(found, score).is_some_and(|it| it.is_type_4(found, &tokens));
        let alignment = match forms.as_ref().filter(is_type_4) {
            Some(found) => tokens.rewritten(found),
            None => tokens,
        };
        Ok((a, b, (score, forms), alignment))
    };
    let mut aligned: Vec<_> = candidates.map(judge).collect::<Result<_>>()?;
    let rank = |alignment: &Alignment| alignment.similarity + alignment.shared_vocabulary / 10.0;
    aligned.sort_by(|x, y| rank(&y.3).total_cmp(&rank(&x.3)).then(x.3.clone_type.cmp(&y.3.clone_type)));
    let mut is_taken = [vec![false; left.len()], vec![false; right.len()]];
    aligned.retain(|&(a, b, ..)| {
        let is_free = !is_taken[0][a] && !is_taken[1][b];
        if is_free {
            (is_taken[0][a], is_taken[1][b]) = (true, true);
        }
        is_free
    });
    aligned.sort_by_key(|&(a, ..)| a);

    // Against a whole file, one named function is compared with its best match alone.
    let is_named = settings.left.function.is_some() || settings.right.function.is_some();
    let tokens = |located: &Located| located.function.body_tokens().len() as f32;
    let paired = || aligned.iter().map(|(a, b, _, alignment)| (tokens(&left[*a]) + tokens(&right[*b]), alignment));
    let paired_tokens: f32 = paired().map(|(tokens, _)| tokens).sum();
    // A helper of a rewrite has no partner of its own, and is accounted for by its caller.
    let rewrites = || aligned.iter().filter(|pair| pair.3.clone_type == Some(4)).filter_map(|pair| pair.2.1.as_ref());
    let is_left_out = |side: usize, at: usize, located: &Located| {
        !is_taken[side][at] && rewrites().all(|found| [&found.left, &found.right][side].position(located).is_none())
    };
    let all = [&left, &right]
        .into_iter()
        .enumerate()
        .flat_map(|(side, all)| all.iter().enumerate().map(move |it| (side, it)));
    let left_out = all.filter(|&(side, (at, located))| !is_named && is_left_out(side, at, located));
    let total = paired_tokens + left_out.map(|(_, (_, located))| tokens(located)).sum::<f32>();
    let score = paired().map(|(tokens, alignment)| tokens * alignment.similarity).sum::<f32>() / total;
    let loosest = paired().map(|(_, alignment)| alignment.clone_type.unwrap_or(3)).max();
    let clone_type = if paired_tokens < total { loosest.max(Some(3)) } else { loosest };
    let mut comparison = Comparison {
        score,
        clone_type: clone_type.filter(|_| score >= MIN_SIMILARITY),
        by_pair_head: model.pair_threshold().is_some(),
        is_cut: aligned.iter().any(|&(a, b, ..)| described[0][a].features.is_cut || described[1][b].features.is_cut),
        pairs: aligned
            .iter()
            .map(|(a, b, (score, forms), alignment)| {
                FunctionPair::new(&left[*a], &right[*b], alignment, *score, forms.as_ref())
            })
            .collect(),
    };
    if let Some(threshold) = model.pair_threshold() {
        let wholes = Description::of(&model, vec![whole(&settings.left, &left), whole(&settings.right, &right)])?;
        comparison.score = wholes[0].scores(&model, &[&wholes[1]])?[0];
        comparison.clone_type = comparison.clone_type.or(Some(4)).filter(|_| comparison.score >= threshold);
        comparison.is_cut = wholes.iter().any(|whole| whole.features.is_cut);
    }
    print(&match settings.format {
        Format::Text => comparison.to_text(),
        Format::Json => json::to_string(&comparison),
    })
}

/// What a pair head reads: a named function with its helpers, or a whole file as one program.
pub(super) fn whole(target: &Target, functions: &[Located]) -> Functionality {
    let calls = CallGraph::around(&functions.iter().collect_vec());
    let program = target.function.is_none().then(|| Functionality::of_program(&calls)).flatten();
    program.unwrap_or_else(|| Functionality::in_file(&functions[0], &calls))
}
