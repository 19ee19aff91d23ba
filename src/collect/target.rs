//! The branch that a run lands on, as it is now.

use crate::error::{Error, Result};
use crate::git::{Oid, Repo, branch_ref};
use crate::store::Run;

/// Where the branch to land on stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Target {
    /// `None` for an `into` branch that has yet to be made.
    pub tip: Option<Oid>,
    /// The commit to merge onto.
    pub onto: Oid,
}

impl Target {
    pub fn of(repo: &Repo, run: &Run) -> Result<Self> {
        let tip = repo.reference(&branch_ref(&run.target))?;
        if run.target == run.base {
            let gone = || Error::refused(format!("the branch {} no longer exists", run.target));
            let remedy = format!("make it again, as with `git branch {} {}`", run.target, run.snapshot.short());
            return Ok(Self { tip, onto: tip.ok_or_else(|| gone().hint(remedy))? });
        }
        // A base such as `HEAD~2` meant one commit; only a branch can move on.
        let moves = repo
            .full_ref_name(&run.base)?
            .is_some_and(|name| name.starts_with("refs/") && !name.starts_with("refs/tags/"));
        let base = if moves { repo.resolve(&run.base)? } else { run.snapshot };
        let onto = match tip {
            Some(tip) if !repo.is_ancestor(tip, base)? => tip,
            _ => base,
        };
        Ok(Self { tip, onto })
    }
}

/// Whether the branch that the run lands on holds this commit.
pub fn is_on_target(repo: &Repo, run: &Run, commit: Oid) -> Result<bool> {
    match repo.reference(&branch_ref(&run.target))? {
        Some(tip) if repo.contains(commit) => repo.is_ancestor(commit, tip),
        _ => Ok(false),
    }
}

/// The branch whose tip is `onto`: the base, or else the `into` branch.
pub fn branch_at<'r>(repo: &Repo, run: &'r Run, onto: Oid) -> &'r String {
    if run.target == run.base || repo.resolve(&run.base).ok() == Some(onto) { &run.base } else { &run.target }
}
