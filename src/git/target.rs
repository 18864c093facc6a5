//! The commit whose config a CI job trusts: the tip of the branch that the change goes into.

use super::{Oid, Repository};
use crate::settings::{GitAccess, Revisions};

impl Repository {
    /// Fetches it if need be. It takes its name's place among the bases, which saves fetching it again.
    pub fn target_tip(&mut self, revisions: &mut Revisions, access: &GitAccess) -> Option<Oid> {
        let merged_into = revisions.test_merge.as_ref().and_then(|merge| self.merged_into(merge, &revisions.head));
        let mut names = merged_into.iter().chain(&revisions.targets);
        let (name, tip) = names.find_map(|name| Some((name, self.obtain(name, access).ok()?)))?;
        revisions.bases.iter_mut().filter(|base| *base == name).for_each(|base| *base = tip.to_string());
        Some(tip)
    }
}
