//! Each member's digest and patch, for the HTML page.

use bstr::BString;
use rayon::prelude::*;

use super::changes::trees_of;
use super::trace::Trace;
use crate::error::Result;
use crate::git::{Oid, Repo, RunGit};
use crate::review::{self, Digest};
use crate::store::MemberState;

/// A larger file is shown as binary.
const BIG_FILES: &str = "core.bigFileThreshold=4m";

pub struct MemberDetails {
    /// Empty if git has pruned the member's commit.
    pub digest: Digest,
    /// Of the last attempt that began.
    pub patch: Option<BString>,
}

/// In plan order.
pub fn of_members(repo: &Repo, trace: &Trace) -> Result<Vec<MemberDetails>> {
    let details = |member: &MemberState| {
        let last = trace.attempts.iter().rfind(|it| it.member == member.name() && it.baseline.is_some());
        let trees = last.map_or(Ok(None), |it| trees_of(repo, &trace.state, member, it.attempt))?;
        let patch = trees.map(|(before, after)| patch(repo, before, after)).transpose()?;
        Ok(MemberDetails { digest: review::digest(repo, member).unwrap_or_default(), patch })
    };
    trace.state.members.par_iter().map(details).collect()
}

fn patch(repo: &Repo, before: Oid, after: Oid) -> Result<BString> {
    repo.persist(after)?;
    let mut git = repo.git();
    git.args(["-c", "core.quotePath=false", "-c", BIG_FILES, "diff-tree", "-p", "-M", "--no-prefix"]);
    git.args([before.to_string(), after.to_string()]).run()
}
