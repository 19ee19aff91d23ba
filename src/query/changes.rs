//! What an attempt changed.

use serde::Serialize;

use crate::error::Result;
use crate::fanout;
use crate::git::{Change, Oid, Repo, quote};
use crate::lang::Language;
use crate::store::{MemberState, State, Work};

#[derive(Debug, Serialize)]
pub struct ChangedFile {
    pub path: String,
    pub change_type: &'static str,
    pub language: Option<&'static str>,
}

/// Empty once a run has ended and git has pruned the work's commit.
pub fn changed_files(repo: &Repo, work: Option<&Work>) -> Result<Vec<ChangedFile>> {
    let Some(work) = work.filter(|work| !work.is_pruned(repo)) else { return Ok(Vec::new()) };
    let describe = |change: Change| ChangedFile {
        path: quote(&change.path).into(),
        change_type: change_type(&change),
        language: Language::of(change.path.as_ref()).map(|language| language.name()),
    };
    Ok(work.changes(repo)?.into_iter().map(describe).collect())
}

pub fn change_type(change: &Change) -> &'static str {
    match (change.old, change.new) {
        (None, _) => "added",
        (_, None) => "deleted",
        _ => "modified",
    }
}

/// The trees before and after an attempt, also of one at work. Once git has pruned work that was squashed, its
/// landing stands in for it.
pub fn trees_of(repo: &Repo, state: &State, member: &MemberState, number: u32) -> Result<Option<(Oid, Oid)>> {
    let is_current = number == member.current().number;
    let live = if is_current { fanout::live_work(repo, member)? } else { None };
    let attempt = member.attempts.iter().find(|attempt| attempt.number == number);
    let Some(work) = live.or(attempt.and_then(|attempt| attempt.work().copied())) else { return Ok(None) };
    if !work.is_pruned(repo) {
        return Ok(Some((repo.tree_of(work.start)?, work.tree)));
    }
    if !is_current || work.commit == work.start {
        return Ok(None);
    }
    let landing = state.ledger.landing_of(member.name());
    let merged = landing.and_then(|landing| landing.merged.iter().find(|it| it.entry.member == member.name()));
    let Some(merged) = merged.filter(|merged| repo.contains(merged.commit)) else { return Ok(None) };
    let commit = repo.commit(merged.commit)?;
    commit.parents.first().map(|&parent| Ok((repo.tree_of(parent)?, commit.tree))).transpose()
}
