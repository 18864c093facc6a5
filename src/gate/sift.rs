//! From all that the rules found to what is reported: levels, acceptances, suppressions, repeats and the limit.

use std::cmp::Reverse;

use anyhow::Result;
use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::steering::Steering;
use super::suppression::{self, Mistake, Suppression};
use crate::finding::{Finding, Level, Part, Place, Rule};
use crate::git::{File, FileChange};
use crate::report::{Excused, Exemption, ExemptionKind};
use crate::snapshot::{Skipped, Snapshot};

/// Errors and warnings in one file. Past this nobody reads them, and a forge takes no report of them.
const MAX_FINDINGS: usize = 1_000;

pub struct Sieve<'a> {
    steering: &'a Steering,
    snapshot: &'a Snapshot<'a>,
    /// By path, for the files that were asked for.
    suppressions: FxHashMap<String, Vec<Suppression>>,
    pub excused: Vec<Excused>,
    pub added: Vec<Exemption>,
    pub notices: Vec<String>,
}

impl<'a> Sieve<'a> {
    /// Notes every exemption that the change adds, since one that excuses nothing today still may tomorrow.
    pub fn new(steering: &'a Steering, snapshot: &'a Snapshot, changes: &[FileChange]) -> Result<Self> {
        let added = steering.added.iter().map(Exemption::from).collect();
        let (suppressions, excused, notices) = Default::default();
        let mut sieve = Self { steering, snapshot, suppressions, excused, added, notices };
        for (old, new) in changes.iter().filter_map(|change| Some((&change.old, change.new.as_ref()?))) {
            let (path, (found, mistakes)) = (new.path.to_string(), sieve.read(new)?);
            sieve.notices.extend(mistakes.iter().map(|Mistake { function, advice }| {
                format!("a comment at `{function}` in {path} suppresses nothing: {advice}.")
            }));
            let before = old.as_ref().filter(|_| !found.is_empty()).map(|old| sieve.read(old)).transpose()?;
            let mut before = before.into_iter().flat_map(|(old, _)| old).map(|old| (old.rule, old.function)).counts();
            for suppression in &found {
                match before.get_mut(&(suppression.rule, suppression.function.clone())) {
                    Some(count @ 1..) => *count -= 1,
                    _ => sieve.added.push(exemption(suppression, &path)),
                }
            }
            sieve.suppressions.insert(path, found);
        }
        Ok(sieve)
    }

    /// The gravest findings come first, and then by place. Files with too many join `unchecked`.
    pub fn findings(&mut self, found: Vec<Finding>, unchecked: &mut Vec<Skipped>) -> Result<Vec<Finding>> {
        let mut kept = Vec::new();
        for mut finding in found {
            let path = finding.location.path.as_bytes();
            let Some(level) = self.steering.config.level(finding.rule, path, finding.level) else { continue };
            finding.level = level;
            match self.excuse(&finding)? {
                Some(by) => self.excused.push(Excused { id: finding.id, level, location: finding.location, by }),
                None => kept.push(finding),
            }
        }
        let posted = kept.iter().filter(|finding| finding.level > Level::Note);
        for (path, count) in posted.map(|finding| finding.location.path.clone()).counts() {
            if count > MAX_FINDINGS {
                kept.retain(|finding| finding.location.path != path);
                unchecked.push(Skipped { path, reason: format!("more than {MAX_FINDINGS} errors and warnings") });
            }
        }
        unchecked.sort();
        fold_repeats(&mut kept);
        kept.sort_by_cached_key(|finding| {
            (Reverse(finding.level), finding.location.path.clone(), finding.location.line)
        });
        Ok(kept)
    }

    /// A missed fix may be suppressed where it was made, or in every copy that lacks it.
    fn excuse(&mut self, finding: &Finding) -> Result<Option<Exemption>> {
        if let Some(acceptance) = self.steering.accepted.get(&finding.id) {
            return Ok(Some(acceptance.into()));
        }
        let at_location = self.suppression(finding.rule, &finding.location)?;
        if at_location.is_some() || finding.rule != Rule::MissedFix {
            return Ok(at_location);
        }
        let in_copies = finding.related.iter().map(|copy| self.suppression(finding.rule, copy));
        Ok(in_copies.collect::<Result<Option<Vec<_>>>>()?.and_then(|all| all.into_iter().next()))
    }

    fn suppression(&mut self, rule: Rule, place: &Place) -> Result<Option<Exemption>> {
        if !self.suppressions.contains_key(&place.path) {
            let file = self.snapshot.files.iter().find(|file| file.path.to_str_lossy() == place.path);
            let found = file.map(|file| self.read(file)).transpose()?.unwrap_or_default().0;
            self.suppressions.insert(place.path.clone(), found);
        }
        let is_it =
            |it: &&Suppression| (it.rule, it.start_line, &it.function) == (rule, place.start_line, &place.function);
        Ok(self.suppressions[&place.path].iter().find(is_it).map(|found| exemption(found, &place.path)))
    }

    fn read(&self, file: &File) -> Result<(Vec<Suppression>, Vec<Mistake>)> {
        if !self.snapshot.blobs.read(file.blob)?.is_some_and(|text| suppression::may_have_any(&text)) {
            return Ok(Default::default());
        }
        Ok(self.snapshot.read(file)?.iter().flat_map(suppression::of_file).partition_result())
    }
}

fn exemption(suppression: &Suppression, path: &str) -> Exemption {
    let Suppression { rule, function, reason, .. } = suppression.clone();
    Exemption {
        kind: ExemptionKind::Suppression,
        subject: rule.name(),
        path: path.into(),
        function: Some(function),
        reason,
    }
}

/// Of the findings with one cause, the gravest names the others' places, and they keep their ids as notes.
/// This comes last, so that to excuse one paste never hides another.
fn fold_repeats(findings: &mut [Finding]) {
    let mut causes: Vec<_> = findings.iter_mut().map(|finding| finding.repeat_of.take()).collect();
    let posted = (0..findings.len()).filter(|&at| findings[at].level > Level::Note);
    let ranked = posted.sorted_by_key(|&at| (Reverse(findings[at].level), causes[at].is_some()));
    let mut firsts = FxHashMap::default();
    for at in ranked {
        let first = *firsts.entry(causes[at].take().unwrap_or_else(|| findings[at].id.clone())).or_insert(at);
        if first != at {
            let (id, place) =
                (findings[first].id.clone(), Place { excerpt: Vec::new(), ..findings[at].location.clone() });
            findings[first].repeats.push(place);
            let own = findings[at].id.clone();
            findings[first].repeat_ids.push(own);
            findings[at].message.0.push(Part::Words(format!(" It is reported with {id}.")));
            (findings[at].level, findings[at].repeat_of) = (Level::Note, Some(id));
        }
    }
}
