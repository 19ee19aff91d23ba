//! Turns what a member left on disk into a commit that a ref holds.

use bstr::BStr;

use super::job::Job;
use super::pins::{branch_tip, move_refs, pin, pin_aside, shelve};
use super::site::Site;
use crate::error::Result;
use crate::git::{Oid, Repo, quote_for_terminal};
use crate::plan::Scope;
use crate::store::{CaptureRecord, Header, Outcome, Work, commit_message, format};
use crate::text::some_of;
use crate::worktree::{Bounds, CapturedWork, Worktree};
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
    if worktree.branch() == site.branch {
        move_refs(repo, site, commit, site.branch_ref())?;
    } else {
        shelve(repo, site, commit)?;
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
