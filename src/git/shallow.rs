//! Finds a change's merge base in a CI job's clone, which may hold little more than one commit.

use anyhow::{Context, Result, anyhow};
use itertools::Itertools;

use super::{Oid, Repository};
use crate::settings::{GitAccess, Revisions};

/// The first is beyond GitLab's default depths of 20 and 50, so that it shortens no history. The last is
/// git's own number for all of it.
const DEPTHS: [u32; 4] = [64, 512, 4096, i32::MAX as u32];

impl Repository {
    /// The merge base and the head. It fetches from `origin` only what the clone lacks to tell them.
    pub fn locate(&mut self, revisions: &Revisions, access: &GitAccess) -> Result<(Option<Oid>, Oid)> {
        let merged_into = revisions.test_merge.as_ref().and_then(|merge| self.merged_into(merge, &revisions.head));
        let bases = merged_into.iter().chain(&revisions.bases).collect_vec();
        // One fetch is cheaper than two. If it fails, each commit is tried alone.
        if let Some(&base) = bases.first().filter(|base| self.lacks(base) && self.lacks(&revisions.head)) {
            self.fetch_commits(access, &[revisions.head.clone(), base.clone()], DEPTHS[0]).ok();
        }
        let head = self.obtain(&revisions.head, access)?;
        let mut found = Ok(None);
        for base in bases {
            match self.obtain(base, access).and_then(|target| self.deepen_to_merge_base(target, head, access)) {
                Ok(merge_base) if merge_base != head => return Ok((Some(merge_base), head)),
                // Once a change is merged its target holds it, but an older base may still show it.
                Ok(merge_base) => found = Ok(Some(merge_base)),
                Err(error) => found = Err(error),
            }
        }
        Ok((found?, head))
    }

    /// The target's tip, if `merge` is a merge of `head` into it.
    pub(super) fn merged_into(&self, merge: &str, head: &str) -> Option<String> {
        match &self.stored_parents(self.commit(merge).ok()?).ok()?[..] {
            [target, merged] if merged == head => Some(target.clone()),
            _ => None,
        }
    }

    /// Whether a shallow clone ends at this commit, and the history does not.
    pub(super) fn is_boundary(&self, commit: &git2::Commit) -> Result<bool> {
        Ok(commit.parent_count() == 0 && !self.stored_parents(commit.id())?.is_empty())
    }

    /// A commit at the shallow boundary seems to have no parents, but its text still names them.
    fn stored_parents(&self, commit: Oid) -> Result<Vec<String>> {
        let objects = self.git.odb()?;
        let text = String::from_utf8_lossy(objects.read(commit)?.data()).into_owned();
        Ok(text.lines().skip(1).map_while(|line| line.strip_prefix("parent ")).map(String::from).collect())
    }

    /// Whether this is the full id of a commit that the clone does not have.
    fn lacks(&self, revision: &str) -> bool {
        revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit()) && self.commit(revision).is_err()
    }

    /// A commit id is fetched if it is missing. A branch of `origin` always is, as a runner may keep its clone.
    pub(super) fn obtain(&mut self, revision: &str, access: &GitAccess) -> Result<Oid> {
        let branch = revision.strip_prefix("refs/remotes/").unwrap_or(revision).strip_prefix("origin/");
        let wanted = match branch.filter(|branch| git2::Reference::is_valid_name(&format!("refs/heads/{branch}"))) {
            Some("HEAD") => "+HEAD:refs/remotes/origin/HEAD".into(),
            Some(branch) => format!("+refs/heads/{branch}:refs/remotes/origin/{branch}"),
            None if self.lacks(revision) => revision.into(),
            None => return self.commit(revision),
        };
        let fetched = self.fetch_commits(access, &[wanted], DEPTHS[0]);
        let revision =
            if branch == Some("HEAD") { self.default_branch().unwrap_or(revision.into()) } else { revision.into() };
        self.commit(&revision).or_else(|unknown| {
            fetched.map_err(|error| cannot_fetch(&format!("`{revision}`"), &error))?;
            Err(unknown)
        })
    }

    fn deepen_to_merge_base(&mut self, target: Oid, head: Oid, access: &GitAccess) -> Result<Oid> {
        for depth in DEPTHS {
            if !self.git.is_shallow() || self.shows_merge_base(target, head)? {
                break;
            }
            self.fetch_commits(access, &[target, head].iter().map(Oid::to_string).collect_vec(), depth)
                .map_err(|error| cannot_fetch(&format!("the merge base of {target} and {head}"), &error))?;
        }
        self.merge_base(&target.to_string(), head)
    }

    /// A shallow clone can show an old common ancestor and hide a newer one, and the change would then take in
    /// other people's commits. Behind a boundary that is older than the ancestor, there is no newer one.
    fn shows_merge_base(&self, target: Oid, head: Oid) -> Result<bool> {
        let Ok(ancestor) = self.git.merge_base(target, head) else { return Ok(false) };
        if ancestor == target || ancestor == head {
            return Ok(true);
        }
        let since = self.git.find_commit(ancestor)?.time().seconds();
        let mut walk = self.git.revwalk()?;
        walk.push(target).and(walk.push(head)).and(walk.hide(ancestor))?;
        for id in walk {
            let commit = self.git.find_commit(id?).context("cannot walk the history")?;
            if commit.time().seconds() >= since && self.is_boundary(&commit)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn cannot_fetch(what: &str, error: &anyhow::Error) -> anyhow::Error {
    anyhow!(
        "this clone lacks {what}, and {error:#}\n\
         Let the job read the repository, or check out all history (`fetch-depth: 0`, or `GIT_DEPTH: 0`)."
    )
}
