//! Turns what a member left on disk into a commit that a ref holds.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BStr, ByteSlice};
use rayon::prelude::*;

use super::job::Job;
use super::site::Site;
use crate::error::Result;
use crate::git::{Expect, Oid, Repo, quote_for_terminal};
use crate::plan::Scope;
use crate::store::{CaptureRecord, Header, MemberState, Outcome, Run, State, Work, commit_message, format};
use crate::text::some_of;
use crate::worktree::{self, Bounds, CapturedWork, Worktree};
use crate::{crash, private};

impl Bounds for Scope {
    fn is_open(&self) -> bool {
        self.is_open()
    }

    fn names(&self, ignored: &BStr, path: &BStr, is_folder: bool) -> bool {
        self.names(ignored, path, is_folder)
    }
}

/// Work that has been committed.
pub struct Committed {
    pub work: Work,
    /// The last of the member's own commits that may land, or else the work's start.
    pub parent: Oid,
    pub message: String,
}

/// Commits the worktree's files, moves the attempt's pin and the member's branch there, and fills in `outcome`.
pub fn keep(repo: &Repo, job: &Job, site: &Site, worktree: &mut Worktree, outcome: &mut Outcome) -> Result<Committed> {
    let mut found = worktree.work(&job.member.scope)?;
    worktree.mend_stash(&mut found)?;
    let kept = commit(repo, &job.run, job.name(), worktree, &found, outcome)?;
    crash::point("capture-committed");
    let (head, commit) = (worktree.head(), kept.work.commit);
    // Commits that may not land stay within reach until the work has.
    if let Some(head) = head.filter(|&head| !repo.is_reached(head, &[commit])) {
        pin(repo, &site.pin_for("head"), head)?;
    }
    let mut left = Vec::new();
    if let Some(aside) = worktree.commit_aside(&found, commit)? {
        left.push((aside, format!("edits to {}", some_of(found.aside.keys().map(|path| quote_for_terminal(path))))));
    }
    if let Some(tip) =
        branch_tip(repo, site)?.filter(|&tip| !repo.is_reached(tip, &[commit, job.start, head.unwrap_or(commit)]))
    {
        left.push((tip, "commits on the branch that it switched from".into()));
    }
    for (aside, what) in left {
        outcome.notes.push(format!("{} left {what}, which are no part of its work: see {}", job.name(), aside.short()));
        outcome.capture.aside.push(aside);
    }
    pin_aside(repo, site, &outcome.capture)?;
    if found.base != job.start || !(outcome.capture.doubts.is_empty() && outcome.capture.secrets.is_empty()) {
        private::write(&site.captured(), format::encode(outcome)?)?;
    }
    worktree.account_for(&found, commit, head)?;
    match worktree.branch() == site.branch {
        true => move_refs(repo, site, commit, true)?,
        false => shelve(repo, site, commit)?,
    }
    Ok(kept)
}

/// Commits work that was found in a worktree, and fills in `outcome`. No ref moves.
pub fn commit(
    repo: &Repo,
    run: &Header,
    name: &str,
    worktree: &Worktree,
    found: &CapturedWork,
    outcome: &mut Outcome,
) -> Result<Committed> {
    let own = worktree.own_commits(found)?;
    let secrets = worktree.leaks(found, &own, run.snapshot)?;
    let wording = commit_message::own_message(run, &own).map(|wording| worktree.redacted(&wording));
    outcome.summary = worktree.redacted(&outcome.summary);
    let message = commit_message::of_work(repo, run, name, wording.as_deref(), &outcome.summary);
    let parent = worktree.parent_for(found, &own)?;
    let work = Work { start: found.base, commit: worktree.commit(parent, found.tree, &message)?, tree: found.tree };
    outcome.work = Some(work);
    outcome.notes.extend(found.notes.iter().map(|note| format!("{name} {note}")));
    outcome.capture = CaptureRecord {
        doubts: found.doubts.clone(),
        secrets,
        message: wording,
        changed_by_setup: worktree.changed_by_setup(),
        ..CaptureRecord::default()
    };
    Ok(Committed { work, parent, message })
}

/// Fills in `outcome` from a capture that was made before a crash, and pinned as `commit`.
pub fn recall(repo: &Repo, job: &Job, site: &Site, commit: Oid, outcome: &mut Outcome) -> Result<Work> {
    shelve(repo, site, commit)?;
    let earlier: Outcome = std::fs::read(site.captured())
        .map_or(Ok(Outcome::default()), |text| format::decode(&text, site.captured().display()))?;
    (outcome.capture, outcome.notes) = (earlier.capture, earlier.notes);
    Ok(Work { start: earlier.work.map_or(job.start, |work| work.start), commit, tree: repo.tree_of(commit)? })
}

/// What is left of a member whose worktree is gone: the commits on its branch.
pub fn keep_branch(repo: &Repo, job: &Job, site: &Site) -> Result<Option<Work>> {
    let Some(commit) = branch_tip(repo, site)? else { return Ok(None) };
    pin(repo, &site.pin, commit)?;
    let work = Work { start: job.start, commit, tree: repo.tree_of(commit)? };
    Ok((commit != job.start && repo.is_ancestor(job.start, commit)?).then_some(work))
}

/// Points the attempt's pin at the commit, and the member's branch too unless someone else has it checked out.
pub fn shelve(repo: &Repo, site: &Site, commit: Oid) -> Result<()> {
    let holder = site.branch.as_deref().map(|branch| worktree::holder_of(repo, branch, &site.worktree)).transpose()?;
    move_refs(repo, site, commit, holder.flatten().is_none())
}

fn move_refs(repo: &Repo, site: &Site, commit: Oid, with_branch: bool) -> Result<()> {
    pin(repo, &site.pin, commit)?;
    crash::point("capture-pinned");
    site.branch_ref().filter(|_| with_branch).map_or(Ok(()), |branch| pin(repo, &branch, commit))
}

pub fn pin_aside(repo: &Repo, site: &Site, record: &CaptureRecord) -> Result<()> {
    record.aside.iter().try_for_each(|&commit| pin(repo, &site.pin_aside(commit), commit))
}

pub fn pin(repo: &Repo, name: &str, commit: Oid) -> Result<()> {
    repo.set_reference(name, commit, Expect::Any, "git teams: keep a member's work").map(drop)
}

/// The trees before and after the edits of the member's last attempt, with whatever was edited in its worktree since.
/// Unless a person is to see them, those that may be someone else's are left out.
///
/// The later edits are pinned, because the next attempt resets the worktree.
pub fn earlier_edits(repo: &Repo, run: &Run, member: &MemberState) -> Result<Option<(Oid, Oid)>> {
    let began = member.attempts.iter().rev().filter(|attempt| attempt.started_at.is_some());
    let last = began.filter_map(|attempt| Some((*attempt.work()?, &attempt.outcome.as_ref()?.capture))).next();
    let mut edits = last.map(|(work, _)| (work.start, work.tree));
    if let Some((worktree, found)) = later_edits(repo, member)? {
        let message = format!("{}: edits made after its attempt had ended\n", member.name());
        let parent = worktree.parent_for(&found, &worktree.own_commits(&found)?)?;
        let commit = worktree.commit(parent, found.tree, &message)?;
        let site = Site::of(run, member, member.started_attempts());
        pin(repo, &site.pin_for("edited"), worktree.commit_aside(&found, commit)?.unwrap_or(commit))?;
        edits = Some((found.base, found.tree));
    }
    let Some((start, tree)) = edits else { return Ok(None) };
    let start = repo.tree_of(start)?;
    let doubts = last.iter().filter(|_| !member.is_manual()).flat_map(|(_, record)| &record.doubts);
    let files: BTreeSet<_> = doubts.flat_map(|doubt| &doubt.files).collect();
    let mut doubted = repo.changes(start, tree)?;
    doubted.retain(|change| files.contains(&change.path));
    Ok(Some((start, repo.edit_tree(tree, doubted.iter().map(|change| (change.path.as_bstr(), change.old)))?)))
}

/// The member's worktree, if it holds anything that no attempt's commit does.
pub fn later_edits(repo: &Repo, member: &MemberState) -> Result<Option<(Worktree, CapturedWork)>> {
    let Some(worktree) = open(repo, member)? else { return Ok(None) };
    let found = worktree.work(&member.spec.scope)?;
    let mut captured = member.attempts.iter().filter_map(|attempt| attempt.work()).peekable();
    let is_known = match captured.peek() {
        Some(_) => captured.any(|work| work.tree == found.tree),
        None => found.tree == repo.tree_of(worktree.start())?,
    };
    Ok((!is_known || !found.aside.is_empty()).then_some((worktree, found)))
}

/// A running member's files as they are now. The member is not disturbed, and `commit` is only its start.
pub fn live_work(repo: &Repo, member: &MemberState) -> Result<Option<Work>> {
    if member.current().started_at.is_none() || member.is_finished() {
        return Ok(None);
    }
    let Some(worktree) = open(repo, member)? else { return Ok(None) };
    // The member may end, and its checkout pass to another, at any moment.
    let found = worktree.work(&member.spec.scope).ok().filter(|_| worktree.is_linked());
    Ok(found.map(|found| Work { start: found.base, commit: found.base, tree: found.tree }))
}

/// [`live_work`] of every member that has any, by its position.
pub fn live_works(repo: &Repo, state: &State) -> Result<BTreeMap<usize, Work>> {
    let capture = |(at, member)| live_work(repo, member).map(|work| work.map(|work| (at, work))).transpose();
    state.members.par_iter().enumerate().filter_map(capture).collect()
}

pub fn open(repo: &Repo, member: &MemberState) -> Result<Option<Worktree>> {
    member.worktree.as_ref().map_or(Ok(None), |path| Worktree::open(repo, path))
}

pub fn branch_tip(repo: &Repo, site: &Site) -> Result<Option<Oid>> {
    site.branch_ref().map_or(Ok(None), |branch| repo.reference(&branch))
}
