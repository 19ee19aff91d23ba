//! Turns what a member left on disk into a commit that a ref holds.

use super::job::Job;
use super::site::Site;
use crate::crash;
use crate::error::Result;
use crate::git::worktree::Worktree;
use crate::git::{Expect, Oid, Repo};
use crate::run::{MemberState, Run, Work, message};

/// Commits the worktree's files, and moves the attempt's pin and the member's branch there.
pub fn keep(repo: &Repo, job: &Job, site: &Site, worktree: &mut Worktree, summary: &str) -> Result<Work> {
    let tree = files(repo, worktree)?;
    let commit = worktree.commit(tree, &message::of_work(&job.run, &job.member, summary))?;
    crash::point("capture-committed");
    // Commits that may not land, or that lie on another branch, stay within reach too.
    for (suffix, tip) in [("head", worktree.head()), ("branch", branch_tip(repo, site)?)] {
        if let Some(tip) = tip
            && !repo.is_ancestor(tip, commit)?
        {
            pin(repo, &site.pin_for(suffix), tip)?;
        }
    }
    shelve(repo, site, commit)?;
    if !worktree.is_linked() {
        // So that `clean` does not take the missing files for later edits.
        worktree.count_as(tree)?;
    }
    Ok(Work { start: job.start, commit, tree })
}

/// What is left of a member whose worktree is gone: the commits on its branch.
pub fn keep_branch(repo: &Repo, job: &Job, site: &Site) -> Result<Option<Work>> {
    let Some(commit) = branch_tip(repo, site)? else { return Ok(None) };
    pin(repo, &site.pin, commit)?;
    let work = Work { start: job.start, commit, tree: repo.tree_of(commit)? };
    Ok((commit != job.start && repo.is_ancestor(job.start, commit)?).then_some(work))
}

/// Points the attempt's pin and the member's branch at the commit.
pub fn shelve(repo: &Repo, site: &Site, commit: Oid) -> Result<()> {
    pin(repo, &site.pin, commit)?;
    crash::point("capture-pinned");
    site.branch_ref().map_or(Ok(()), |branch| pin(repo, &branch, commit))
}

pub fn pin(repo: &Repo, name: &str, commit: Oid) -> Result<()> {
    repo.set_reference(name, commit, Expect::Any, "git teams: keep a member's work").map(drop)
}

/// The trees before and after the edits of the member's last attempt, with whatever was edited in its worktree since.
///
/// Those later edits are pinned, because the next attempt resets the worktree.
pub fn earlier_edits(repo: &Repo, run: &Run, member: &MemberState) -> Result<Option<(Oid, Oid)>> {
    let began = member.attempts.iter().rev().filter(|attempt| attempt.started_at.is_some());
    let mut edits = began.filter_map(|attempt| attempt.work()).map(|work| (work.start, work.tree)).next();
    if let Some(worktree) = open(repo, member)? {
        let tree = files(repo, &worktree)?;
        if member.last_work().is_none_or(|work| work.tree != tree) {
            let message = format!("{}: edits made after its attempt had ended\n", member.name());
            let site = Site::of(run, member, member.started_attempts());
            pin(repo, &site.pin_for("edited"), worktree.commit(tree, &message)?)?;
            edits = Some((worktree.start(), tree));
        }
    }
    edits.map(|(start, tree)| Ok((repo.tree_of(start)?, tree))).transpose()
}

/// A running member's files as they are now. The member is not disturbed, and `commit` is only its start.
pub fn live_work(repo: &Repo, member: &MemberState) -> Result<Option<Work>> {
    if member.current().started_at.is_none() || member.is_finished() {
        return Ok(None);
    }
    let Some(worktree) = open(repo, member)? else { return Ok(None) };
    // The member may end, and its checkout pass to another, at any moment.
    let tree = files(repo, &worktree).ok().filter(|_| worktree.is_linked());
    Ok(tree.map(|tree| Work { start: worktree.start(), commit: worktree.start(), tree }))
}

fn open(repo: &Repo, member: &MemberState) -> Result<Option<Worktree>> {
    member.worktree.as_ref().map_or(Ok(None), |path| Worktree::open(repo, path))
}

/// A member that deleted `.git` was wrecking its worktree, so files that are missing there do not count as changes.
fn files(repo: &Repo, worktree: &Worktree) -> Result<Oid> {
    let tree = worktree.capture()?;
    if worktree.is_linked() {
        return Ok(tree);
    }
    let start = repo.tree_of(worktree.start())?;
    let changes = repo.changes(start, tree)?;
    let present = changes.iter().filter(|change| change.new.is_some());
    repo.edit_tree(start, present.map(|change| (change.path.as_ref(), change.new)))
}

fn branch_tip(repo: &Repo, site: &Site) -> Result<Option<Oid>> {
    site.branch_ref().map_or(Ok(None), |branch| repo.reference(&branch))
}
