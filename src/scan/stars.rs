//! Cuts a graph of likely copies into stars. Likeness does not carry from one copy to the next, so every member
//! of a family is compared with its centre.

use std::cmp::Reverse;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// Two nodes that may be copies, and how much they seem to share.
pub type Link = (usize, usize, u32);

pub struct Star<T> {
    pub centre: usize,
    /// Each with what `compare` said of it.
    pub members: Vec<(usize, T)>,
}

/// Nodes become centres in the order of `priority`, then of their links' weight. `compare` takes a node and a centre.
pub fn stars<T: Send>(
    nodes: usize,
    links: &[Link],
    priority: impl Fn(usize) -> usize + Sync,
    compare: impl Fn(usize, usize) -> Option<T> + Sync,
) -> Vec<Star<T>> {
    let (mut neighbours, mut weights) = (vec![Vec::new(); nodes], vec![0_u64; nodes]);
    for (from, to, weight) in links.iter().flat_map(|&(a, b, weight)| [(a, b, weight), (b, a, weight)]) {
        neighbours[from].push(to);
        weights[from] += u64::from(weight);
    }
    let cut = |mut component: Vec<usize>| {
        component.sort_by_cached_key(|&node| (Reverse((priority(node), weights[node])), node));
        let (mut taken, mut refused, mut stars) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        for centre in component {
            if taken.contains(&centre) {
                continue;
            }
            let (mut members, mut seen, mut reached) = (Vec::new(), FxHashSet::from_iter([centre]), vec![centre]);
            while !reached.is_empty() {
                let next = reached.iter().flat_map(|&node| &neighbours[node]).copied();
                let is_open = |node: &usize| !taken.contains(node) && !refused.contains(&(centre, *node));
                let next = next.filter(is_open).filter(|&node| seen.insert(node)).collect_vec();
                let verdicts: Vec<_> = next.into_par_iter().map(|node| (node, compare(node, centre))).collect();
                reached.clear();
                for (node, verdict) in verdicts {
                    match verdict {
                        Some(found) => {
                            members.push((node, found));
                            reached.push(node);
                        }
                        None => drop(refused.insert((node, centre))),
                    }
                }
            }
            if !members.is_empty() {
                members.sort_by_key(|&(node, _)| node);
                taken.extend(members.iter().map(|&(node, _)| node).chain([centre]));
                stars.push(Star { centre, members });
            }
        }
        stars
    };
    components(&neighbours).into_par_iter().with_max_len(1).flat_map_iter(cut).collect()
}

fn components(neighbours: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut is_seen = vec![false; neighbours.len()];
    let component = |first: usize| {
        let (mut nodes, mut pending) = (Vec::new(), vec![first]);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_seen[node], true) {
                nodes.push(node);
                pending.extend(&neighbours[node]);
            }
        }
        nodes
    };
    (0..neighbours.len()).map(component).filter(|nodes| nodes.len() > 1).collect()
}

#[test]
fn a_chain_of_small_steps_is_not_one_family() {
    let links = (0..9).map(|node| (node, node + 1, 1)).collect_vec();
    let found =
        stars(10, &links, |node| usize::from(node == 2), |node, centre| (node.abs_diff(centre) <= 2).then_some(()));
    let members = |star: &Star<()>| (star.centre, star.members.iter().map(|member| member.0).collect_vec());
    assert_eq!(found.iter().map(members).collect_vec(), [(2, vec![0, 1, 3, 4]), (5, vec![6, 7]), (8, vec![9])]);
}
