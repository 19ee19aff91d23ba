//! The refs that keep an attempt's commits: its private pins, and the member's branch.

use super::site::Site;
use crate::error::Result;
use crate::git::{Expect, Oid, Repo};
use crate::store::CaptureRecord;
use crate::{crash, worktree};

/// Points the attempt's pin at the commit, and the member's branch too unless someone else has it checked out.
pub fn shelve(repo: &Repo, site: &Site, commit: Oid) -> Result<()> {
    let holder = site.branch.as_deref().map(|branch| worktree::holder_of(repo, branch, &site.worktree)).transpose()?;
    move_refs(repo, site, commit, if holder.flatten().is_none() { site.branch_ref() } else { None })
}

pub fn move_refs(repo: &Repo, site: &Site, commit: Oid, branch: Option<String>) -> Result<()> {
    pin(repo, &site.pin, commit)?;
    crash::point("capture-pinned");
    branch.map_or(Ok(()), |branch| pin(repo, &branch, commit))
}

pub fn pin_aside(repo: &Repo, site: &Site, record: &CaptureRecord) -> Result<()> {
    record.aside.iter().try_for_each(|&commit| pin(repo, &site.pin_aside(commit), commit))
}

pub fn pin(repo: &Repo, name: &str, commit: Oid) -> Result<()> {
    repo.set_reference(name, commit, Expect::Any, "git teams: keep a member's work").map(drop)
}

pub fn branch_tip(repo: &Repo, site: &Site) -> Result<Option<Oid>> {
    site.branch_ref().map_or(Ok(None), |branch| repo.reference(&branch))
}
