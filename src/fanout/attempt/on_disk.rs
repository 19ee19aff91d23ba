//! What a member's worktree holds outside a capture: while the member runs, and after its attempt has ended.

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use rayon::prelude::*;

use super::pins::pin;
use super::site::Site;
use crate::agent::Tokens;
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::store::{MemberState, Run, State, Work};
use crate::worktree::{CapturedWork, Worktree};

/// The trees before and after the edits to carry into the next attempt: the last attempt's, and any made in its
/// worktree since. An agent does not get back those that may be someone else's; a person does.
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
    if member.is_manual() {
        return Ok(Some((start, tree)));
    }
    let doubts = last.iter().flat_map(|(_, record)| &record.doubts);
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
    let found = worktree.work(&member.spec.scope).ok();
    if !worktree.is_linked() {
        return Ok(None);
    }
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

/// What a running member's agent has used so far in this attempt.
pub fn live_tokens(run: &Run, member: &MemberState) -> Tokens {
    if member.is_finished() {
        return Tokens::default();
    }
    let tally = std::fs::read(Site::current(run, member).tally()).unwrap_or_default();
    serde_json::from_slice(&tally).unwrap_or_default()
}
