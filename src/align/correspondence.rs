//! Which steps and variables of two functionalities stand for each other in their canonical forms. Unlike an
//! alignment, it keeps to no order, so it follows code that was rewritten.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::flow::Functionality;
use crate::flow::form::{Form, Head, Origin, Scope, Step, Term};

/// Every step is set beside every other, so longer forms are not compared.
const MAX_STEPS: usize = 400;
const MAX_TERMS: usize = 6_000;
/// The parts of a longer sum or condition are paired in their order.
const MAX_PERMUTED_PARTS: usize = 6;

#[derive(Clone)]
pub struct Correspondence {
    /// The two functions, with the helpers that were put in place.
    pub left: Functionality,
    pub right: Functionality,
    /// In the order of the left form.
    pub links: Vec<Link>,
    /// The statements of each side that have no counterpart.
    pub unlinked: [Vec<Origin>; 2],
    /// The variables that stand for each other under different names: the left name, then the right one.
    pub renames: Vec<(String, String)>,
    /// The share of both forms that matches.
    pub similarity: f32,
    /// The share of their callees, fields, constants and strings that match.
    pub shared_vocabulary: f32,
    /// The terms that match, counting those of steps with one shape once.
    pub substance: usize,
}

#[derive(Clone, Copy)]
pub struct Link {
    pub left: Origin,
    pub right: Origin,
    /// How many of its terms match, and whether that is all of them.
    pub weight: usize,
    pub is_complete: bool,
}

impl Correspondence {
    /// Tries the two with all their helpers, with those of their own files, and alone, and keeps the best. A helper
    /// that both use stays a call, since sharing it is the opposite of duplicating it.
    pub fn best(left: &Functionality, right: &Functionality) -> Option<Self> {
        let own_part = |whole: &Functionality, other: &Functionality, reach: usize| {
            whole.keeping(|helper| {
                let is_shared =
                    other.members.iter().any(|it| it.function.name == helper.function.name) || other.calls(helper);
                !is_shared && reach >= if helper.path == whole.root().path { 1 } else { 2 }
            })
        };
        let choices = (0..=2).map(|reach| (own_part(left, right, reach), own_part(right, left, reach)));
        let choices =
            choices.dedup_by(|a, b| (a.0.members.len(), a.1.members.len()) == (b.0.members.len(), b.1.members.len()));
        let found = choices.filter_map(|(left, right)| Self::of(left, right));
        found.reduce(|best, next| if next.similarity > best.similarity { next } else { best })
    }

    /// The statements of one side's own function that have no full counterpart. The left side is 0.
    pub fn differing(&self, side: usize) -> Vec<usize> {
        let partial = self.links.iter().filter(|link| !link.is_complete).map(|link| [link.left, link.right][side]);
        let origins = partial.chain(self.unlinked[side].iter().copied());
        origins.filter(|origin| origin.member == 0).map(|origin| origin.statement).collect()
    }

    fn of(left: Functionality, right: Functionality) -> Option<Self> {
        let forms = [Form::of(&left), Form::of(&right)];
        let outlines = [forms[0].outline(), forms[1].outline()];
        let sizes =
            outlines.each_ref().map(|outline| outline.iter().map(|(step, _)| 1 + step.term.size()).sum::<usize>());
        if outlines.iter().any(|outline| outline.len() > MAX_STEPS) || sizes.iter().any(|&size| size > MAX_TERMS) {
            return None;
        }
        // The first round takes any variable for any other. Its pairs elect the map that the second round keeps to.
        let mut matcher = Matcher { forms: &forms, outlines: &outlines, variables: None };
        let first = matcher.pair_steps(None);
        matcher.variables = Some(matcher.elect(&first));
        let partners = matcher.pair_steps(Some(&first));

        let (mut links, mut matched, mut words, mut substance, mut latest) =
            (Vec::new(), 0, 0, FxHashMap::default(), 0);
        for (at, partner) in partners.iter().enumerate().filter_map(|(at, partner)| Some((at, (*partner)?))) {
            let ((a, a_parent), (b, b_parent)) = (outlines[0][at], outlines[1][partner]);
            let weight = matcher.common(&a.term, &b.term, &mut |a, b| words += usize::from(matcher.is_same_word(a, b)));
            let is_in_place = a_parent.map(|it| partners[it]) == b_parent.map(Some)
                && std::mem::replace(&mut latest, partner) <= partner;
            matched += weight + usize::from(is_in_place);
            substance.insert(a.shape(), weight);
            let is_complete = weight == a.term.size().max(b.term.size());
            links.push(Link { left: a.origin, right: b.origin, weight, is_complete });
        }
        let mut all_words = 0;
        for (form, outline) in forms.iter().zip(&outlines) {
            for (step, _) in outline {
                step.term.each(&mut |term| all_words += usize::from(word(form, term).is_some()));
            }
        }
        let unlinked = |side: usize| {
            let is_linked = |origin: &Origin| links.iter().any(|link| [link.left, link.right][side] == *origin);
            outlines[side]
                .iter()
                .map(|(step, _)| step.origin)
                .filter(|origin| !is_linked(origin))
                .sorted()
                .dedup()
                .collect()
        };
        let name = |side: usize, variable: usize| {
            let (member, token) = forms[side].variables[variable].name?;
            Some([&left, &right][side].function(member).source.display(&token).into_owned())
        };
        let variables = matcher.variables.iter().flatten().enumerate();
        let renames =
            variables.filter_map(|(own, partner)| name(0, own).zip(name(1, (*partner)?))).filter(|(a, b)| a != b);
        Some(Self {
            renames: renames.unique().collect(),
            unlinked: [0, 1].map(unlinked),
            similarity: (2 * matched) as f32 / (sizes[0] + sizes[1]).max(1) as f32,
            shared_vocabulary: if all_words == 0 { 1.0 } else { (2 * words) as f32 / all_words as f32 },
            substance: substance.into_values().sum(),
            links,
            left,
            right,
        })
    }
}

/// What a term says of the code's subject.
fn word(form: &Form, term: &Term) -> Option<u32> {
    match term.head {
        Head::Variable(at) => {
            Some(form.variables[at as usize]).filter(|it| it.scope == Scope::Outer)?.name.map(|(_, token)| token.text)
        }
        Head::Number(-1..=2) => None,
        Head::Number(_) | Head::Text(_) | Head::Name(_) | Head::Field(_) | Head::New(_) => Some(term.head.label()),
        Head::Call(name) | Head::Query(name) | Head::Method(name) => Some(name),
        _ => None,
    }
}

/// For each step or variable of the left side, that of the right side.
type Partners = Vec<Option<usize>>;

struct Matcher<'a> {
    forms: &'a [Form; 2],
    outlines: &'a [Vec<(&'a Step, Option<usize>)>; 2],
    variables: Option<Partners>,
}

impl Matcher<'_> {
    /// The most alike steps are paired first. Among equals, those go together whose parents did in the round before.
    fn pair_steps(&self, before: Option<&Partners>) -> Partners {
        let [left, right] = self.outlines;
        let sizes = |outline: &[(&Step, _)]| outline.iter().map(|(step, _)| step.term.size()).collect_vec();
        let (left_sizes, right_sizes) = (sizes(left), sizes(right));
        let mut offers = Vec::new();
        for ((at, &(a, a_parent)), (other, &(b, b_parent))) in
            left.iter().enumerate().cartesian_product(right.iter().enumerate())
        {
            let total = left_sizes[at] + right_sizes[other];
            let is_comparable = (a.action == b.action || (a.is_loop() && b.is_loop()))
                && 5 * left_sizes[at].min(right_sizes[other]) >= total;
            let common = if is_comparable { self.common(&a.term, &b.term, &mut |_, _| {}) } else { continue };
            let is_under_same = match (a_parent.zip(b_parent), before) {
                (Some((a, b)), Some(before)) => before[a] == Some(b),
                (Some((a, b)), None) => left[a].0.shape() == right[b].0.shape(),
                (None, _) => a_parent == b_parent,
            };
            if 5 * common >= total || (is_under_same && total <= 4) {
                let distance = (at * right.len()).abs_diff(other * left.len());
                offers.push(((Reverse(20 * common / total + 2 * usize::from(is_under_same)), distance), at, other));
            }
        }
        offers.sort_unstable();
        one_to_one(offers.into_iter().map(|(_, at, other)| (at, other)), [left.len(), right.len()])
    }

    /// Each pair of variables in the same place is a vote, which counts for more in a larger step.
    fn elect(&self, steps: &Partners) -> Partners {
        let mut votes: FxHashMap<(usize, usize), usize> = FxHashMap::default();
        for (&(a, _), partner) in self.outlines[0].iter().zip(steps) {
            let Some((b, _)) = partner.map(|at| self.outlines[1][at]) else { continue };
            let mut pairs = Vec::new();
            let weight = self.common(&a.term, &b.term, &mut |a, b| pairs.extend(a.variable().zip(b.variable())));
            pairs.into_iter().for_each(|pair| *votes.entry(pair).or_default() += weight.min(8));
        }
        let ranked = votes.into_iter().sorted_by_key(|&(pair, votes)| (Reverse(votes), pair));
        one_to_one(ranked.map(|(pair, _)| pair), self.forms.each_ref().map(|form| form.variables.len()))
    }

    /// How many parts of two terms match. `visit` is given each such pair.
    fn common(&self, a: &Term, b: &Term, visit: &mut dyn FnMut(&Term, &Term)) -> usize {
        let is_same = match (a.head, b.head) {
            (Head::Variable(a), Head::Variable(b)) => {
                self.variables.as_ref().is_none_or(|map| map[a as usize] == Some(b as usize))
            }
            (Head::Not, other) if other != Head::Not => return self.common(&a.parts[0], b, visit),
            (other, Head::Not) if other != Head::Not => return self.common(a, &b.parts[0], visit),
            (a, b) => a == b,
        };
        if is_same {
            visit(a, b);
        }
        let is_permuted = is_same && a.head.is_commutative() && a.parts.len().max(b.parts.len()) <= MAX_PERMUTED_PARTS;
        if !is_permuted {
            return usize::from(is_same)
                + a.parts.iter().zip(&b.parts).map(|(a, b)| self.common(a, b, visit)).sum::<usize>();
        }
        // A glance at each two parts chooses their pairing, so that the work stays in proportion to the terms.
        let mut offers = (0..a.parts.len()).cartesian_product(0..b.parts.len()).collect_vec();
        offers.sort_by_cached_key(|&(i, j)| Reverse(self.glance(&a.parts[i], &b.parts[j], 2)));
        let partners = one_to_one(offers.into_iter(), [a.parts.len(), b.parts.len()]);
        1 + a
            .parts
            .iter()
            .zip(partners)
            .filter_map(|(a, partner)| Some(self.common(a, &b.parts[partner?], visit)))
            .sum::<usize>()
    }

    fn glance(&self, a: &Term, b: &Term, levels: usize) -> usize {
        let is_mapped = a
            .variable()
            .zip(self.variables.as_ref())
            .is_some_and(|(a, map)| map[a].is_some() && map[a] == b.variable());
        let parts = a.parts.iter().zip(&b.parts).take(if levels == 0 { 0 } else { MAX_PERMUTED_PARTS });
        let own =
            usize::from(a.head.code() == b.head.code()) + usize::from(a.shape == b.shape) + usize::from(is_mapped);
        own + parts.map(|(a, b)| self.glance(a, b, levels - 1)).sum::<usize>()
    }

    fn is_same_word(&self, a: &Term, b: &Term) -> bool {
        word(&self.forms[0], a).is_some_and(|own| Some(own) == word(&self.forms[1], b))
    }
}

/// Takes the offers in their order, each if both its sides are still free.
fn one_to_one(offers: impl Iterator<Item = (usize, usize)>, [left, right]: [usize; 2]) -> Partners {
    let (mut partners, mut is_taken) = (vec![None; left], vec![false; right]);
    for (a, b) in offers {
        if partners[a].is_none() && !std::mem::replace(&mut is_taken[b], true) {
            partners[a] = Some(b);
        }
    }
    partners
}
