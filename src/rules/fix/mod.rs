//! What `missed-fix` and `copied-bug` share: the edits between two versions of a function, the places in
//! another function that lack them, and the patch that carries them there.

mod circumstances;
mod coverage;
mod edit;
mod evidence;
mod intent;
mod kind;
mod kinship;
mod names;
mod score;
mod site;
mod style;
mod transplant;

use std::sync::Arc;

use itertools::Itertools;

use crate::align::Alignment;
use crate::finding::Place;
use crate::repair::Repair;
use crate::snapshot::Located;
pub use circumstances::Circumstances;
use edit::Edit;
pub use edit::Revision;
use evidence::{EditEvidence, Evidence};
use intent::Intent;
use kinship::Kinship;
pub use score::{NOTE_SCORE, WARNING_SCORE};
pub use site::Site;

/// A function with more edits than this is being reworked.
const MAX_EDITS: usize = 8;

impl Revision {
    pub fn may_be_a_fix(&self, change: &Circumstances) -> bool {
        self.edits.iter().filter(|edit| edit.matters()).count() <= MAX_EDITS
            && (0..self.edits.len()).any(|edit| EditEvidence::gather(self, edit, change).may_be_a_fix())
    }
}

/// A function that lacks some of a revision's edits.
pub struct Lacking {
    pub copy: Located,
    /// Never empty.
    pub sites: Vec<(Site, Evidence)>,
}

impl Lacking {
    /// `admits` may rule out places, such as those that the change itself wrote.
    pub fn find(
        revision: &Revision,
        copy: &Located,
        change: &Circumstances,
        admits: impl Fn(&Site) -> bool,
    ) -> Option<Self> {
        if copy.function.language != revision.new.function.language || !Site::may_be_in(revision, &copy.function) {
            return None;
        }
        let is_other = !Arc::ptr_eq(&copy.function, &revision.new.function);
        let whole = is_other.then(|| Arc::new(Alignment::whole(&revision.old.function, &copy.function)));
        let sites = Site::all(revision, copy, whole.as_ref()).into_iter().filter(admits);
        let kinship = std::cell::LazyCell::new(|| Kinship::of(revision, copy, change));
        let weigh = |site| {
            Evidence::gather(&site, revision, copy, whole.as_deref(), change, || *kinship)
                .map(|evidence| (site, evidence))
        };
        let mut sites = sites.filter_map(weigh).collect_vec();
        // A statement that only moves is no fix unless the copy has both of its places.
        let found = sites.iter().map(|(site, _)| site.edit).collect_vec();
        sites.retain(|(site, _)| revision.moves_are_within(site.edit, &found));
        let fitting =
            sites.iter().filter(|(_, evidence)| !evidence.has_missing_name).map(|(site, _)| site.edit).unique();
        let fitting_share =
            fitting.map(|edit| revision.edits[edit].size()).sum::<usize>() as f32 / revision.size() as f32;
        sites.iter_mut().for_each(|(_, evidence)| evidence.fitting_share = fitting_share);
        (!sites.is_empty()).then(|| Self { copy: copy.clone(), sites })
    }

    /// For a copy that the change edits elsewhere.
    pub fn seen_by_author(mut self) -> Self {
        self.sites.iter_mut().for_each(|(_, evidence)| evidence.was_seen = true);
        self
    }

    pub fn best(&self) -> &(Site, Evidence) {
        let best = self.sites.iter().min_by(|a, b| b.1.score().total_cmp(&a.1.score()));
        best.expect("there is a site")
    }

    pub fn score(&self) -> f32 {
        self.best().1.score()
    }

    pub fn place(&self, revision: &Revision) -> Place {
        let site = &self.best().0;
        Place::of_bug(&self.copy, site.statements(revision), self.copy.function.line_of(site.statement))
    }

    /// The best place is repaired, with the other edits that fit around it. So is any further place that
    /// reaches `min_score` and repeats the first to the letter.
    pub fn repair(&self, revision: &Revision, min_score: f32) -> Repair {
        /// Two places this close are one place, seen from both sides of an insertion.
        const SAME_PLACE: usize = 3;
        let (mut repair, mut done): (_, Vec<&Site>) = (Repair::default(), Vec::new());
        let ranked = self.sites.iter().sorted_by(|a, b| b.1.score().total_cmp(&a.1.score())).collect_vec();
        for (site, evidence) in ranked.iter().take_while(|(_, evidence)| evidence.score() >= min_score) {
            let is_done = |site: &Site| {
                done.iter()
                    .any(|other| other.edit == site.edit && other.statement.abs_diff(site.statement) <= SAME_PLACE)
            };
            if is_done(site) || !(done.is_empty() || evidence.is_a_further_block()) {
                continue;
            }
            let belongs = |other: &&Site| {
                other.edit != site.edit
                    && !is_done(other)
                    && site.alignment.pair_of(other.anchor).is_some_and(|pair| pair.right == other.statement)
            };
            let others = ranked.iter().filter(|(_, evidence)| evidence.fits_beside_another()).map(|(other, _)| other);
            let together = [site].into_iter().chain(others.filter(belongs).unique_by(|other| other.edit)).collect_vec();
            let own =
                Site::repair(&together, revision, &self.copy).or_else(|| Site::repair(&[site], revision, &self.copy));
            repair.merge(&own.unwrap_or_default());
            done.extend(together);
        }
        repair
    }
}
