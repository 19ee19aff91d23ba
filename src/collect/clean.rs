//! Removes what a run made, and never work that exists nowhere else.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::Quiet;
use super::judge::test_checkout::checkout_path;
use super::presence::missing_from;
use super::session::{Session, pin_name};
use crate::error::Result;
use crate::git::{Expect, Oid, Repo, branch_ref};
use crate::store::{Attempt, AttemptId, CollectEvent, Event, MemberState, Merged, Run, State};
use crate::{crash, fanout, worktree};

#[derive(Debug, Default, Serialize)]
pub struct Cleaned {
    pub run_id: String,
    /// The members that were still at work.
    pub cancelled: Vec<String>,
    pub removed_worktrees: Vec<String>,
    pub removed_branches: Vec<Branch>,
    pub kept: Vec<Kept>,
}

#[derive(Debug, Serialize)]
pub struct Branch {
    pub branch: String,
    pub commit: Oid,
    /// Whether `--force` removed work that had not landed.
    pub unlanded: bool,
}

#[derive(Debug, Serialize)]
pub struct Kept {
    /// A branch, a ref or a folder.
    pub name: String,
    pub reason: &'static str,
}

impl Display for Kept {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "kept {}: {}", self.name, self.reason)
    }
}

/// Ends a run. With `force`, work that has not landed goes too.
pub fn clean(repo: &Repo, run: &Run, force: bool) -> Result<Cleaned> {
    let mut quiet = Quiet;
    let mut session = Session::open(repo, run, &mut quiet)?;
    let unfinished = session.state.members.iter().filter(|member| !member.is_finished());
    let cancelled: Vec<_> = unfinished.map(|member| member.name().to_owned()).collect();
    if !cancelled.is_empty() {
        session.state = fanout::cancel(repo, run, &cancelled)?;
    }
    Ok(Cleaned { cancelled, ..Cleaner::new(&mut session, force)?.end_run()? })
}

/// Ends every run that has anything left; those with members at work only with `force`.
pub fn clean_all(repo: &Repo, force: bool) -> Result<Vec<Cleaned>> {
    let mut all = Vec::new();
    let mut with_refs = FxHashSet::default();
    for prefix in ["refs/heads/teams/", "refs/git-teams/"] {
        let refs = repo.references(prefix)?;
        with_refs.extend(refs.iter().filter_map(|(name, _)| Some(name[prefix.len()..].split_once('/')?.0.to_owned())));
    }
    for run in Run::all(repo)? {
        let is_over = |state: State| state.ledger.cleaned && state.remote_fault.is_none();
        if !with_refs.contains(&run.id) && !run.worktrees.exists() && is_over(run.state()?) {
            continue;
        }
        if run.require_original().is_err() {
            continue;
        }
        let state = fanout::refresh(repo, &run)?;
        if !force && state.members.iter().any(|member| fanout::at_work(&run.plan, &state, member)) {
            let kept = vec![Kept { name: "everything".into(), reason: "members are at work" }];
            all.push(Cleaned { run_id: run.id.clone(), kept, ..Cleaned::default() });
            continue;
        }
        let cleaned = clean(repo, &run, force)?;
        if !(cleaned.removed_worktrees.is_empty() && cleaned.removed_branches.is_empty() && cleaned.kept.is_empty()) {
            all.push(cleaned);
        }
    }
    Ok(all)
}

/// Removes the worktrees and branches of the members that have landed, and ends the run if that is all of them.
pub fn remove_landed(repo: &Repo, run: &Run) -> Result<Cleaned> {
    let mut quiet = Quiet;
    let mut session = Session::open(repo, run, &mut quiet)?;
    let members = session.state.members.clone();
    let mut cleaner = Cleaner::new(&mut session, false)?;
    let landed: Vec<_> = members.iter().filter(|member| cleaner.has_landed(member)).map(MemberState::name).collect();
    if landed.len() == members.len() {
        return cleaner.end_run();
    }
    // While members are at work, a landed one's checkout may be on its way to another.
    if !members.iter().any(|member| fanout::at_work(&run.plan, &cleaner.session.state, member)) {
        fanout::release(repo, run)?;
        cleaner.remove_members(|member| landed.contains(&member.name()))?;
    }
    Ok(cleaner.done)
}

struct Cleaner<'s, 'a> {
    session: &'s mut Session<'a>,
    force: bool,
    /// The members whose landing the base still holds.
    landed: Vec<AttemptId>,
    /// Those of them whose work did not all land: see `is_partly_landed`.
    partly_landed: Vec<AttemptId>,
    /// The results of those landings.
    landed_commits: Vec<Oid>,
    done: Cleaned,
}

impl<'s, 'a> Cleaner<'s, 'a> {
    fn new(session: &'s mut Session<'a>, force: bool) -> Result<Self> {
        let (mut landed, mut partly_landed, mut landed_commits) = (Vec::new(), Vec::new(), Vec::new());
        for landing in &session.state.ledger.landings {
            let Some(result) = landing.result() else { continue };
            if !session.has_landed(result)? {
                continue;
            }
            landed_commits.push(result);
            for merged in &landing.merged {
                landed.push(merged.entry.clone());
                if is_partly_landed(session, merged)? {
                    partly_landed.push(merged.entry.clone());
                }
            }
        }
        let done = Cleaned { run_id: session.run.id.clone(), ..Cleaned::default() };
        Ok(Self { session, force, landed, partly_landed, landed_commits, done })
    }

    fn has_landed(&self, member: &MemberState) -> bool {
        self.landed.contains(&member.attempt_id())
    }

    /// After a revert, the base has commits whose work it lacks.
    fn base_has(&self, commit: Oid) -> bool {
        !self.session.state.ledger.reverted && self.session.has_landed(commit).unwrap_or(false)
    }

    /// Whether all that it wrote is in the base.
    fn is_all_in_base(&self, member: &MemberState) -> bool {
        self.has_landed(member) && !self.partly_landed.contains(&member.attempt_id())
    }

    fn end_run(mut self) -> Result<Cleaned> {
        let (repo, run) = (self.session.repo, self.session.run);
        if !fanout::release(repo, run)? {
            self.keep(run.pin("mail/"), "it is on a remote that cannot be reached");
        }
        // Recorded first: after a kill, nobody may start work on a run that is half removed.
        if !self.session.state.ledger.cleaned {
            self.session.record(CollectEvent::Cleaned)?;
        }
        let state = &self.session.state;
        if self.force && !state.ledger.discarded && !state.members.iter().all(|member| self.has_landed(member)) {
            self.session.record(CollectEvent::Discarded)?;
        }
        worktree::remove_unfinished(repo, &run.worktrees)?;
        worktree::remove(repo, &checkout_path(run))?;
        self.remove_members(|_| true)?;
        for path in worktree::leftovers(repo, &run.worktrees)? {
            self.keep(path.display().to_string(), "it holds files that you cannot delete");
        }
        let checked_out = self.session.checked_out()?;
        self.remove_branch("snapshot", &[run.snapshot], &checked_out)?;
        let waits = self.remove_branch("result", &self.landed_commits.clone(), &checked_out)?;
        crash::point("clean-branches-removed");
        let nested = self.nested_trees()?;
        self.remove_pins(waits)?;
        self.remove_nested_pins(nested)?;
        Ok(self.done)
    }

    fn remove_members(&mut self, chosen: impl Fn(&MemberState) -> bool) -> Result<()> {
        let (repo, run, force) = (self.session.repo, self.session.run, self.force);
        let members: Vec<_> = run.state()?.members.into_iter().filter(chosen).collect();
        let remove = |member: &MemberState| {
            let Some(path) = &member.worktree else { return Ok(None) };
            let removed = force || fanout::later_edits(repo, member)?.is_none();
            if removed {
                worktree::remove(repo, path)?;
                crash::point("clean-worktree-removed");
                run.append([Event::WorktreeGone { member: member.name().to_owned() }])?;
            }
            Ok(Some((path.display().to_string(), removed)))
        };
        for (path, removed) in members.par_iter().map(remove).collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            match removed {
                true => self.done.removed_worktrees.push(path),
                false => self.keep(path, "it was edited after its work was captured"),
            }
        }
        let checked_out = self.session.checked_out()?;
        for member in &members {
            let starts = member.attempts.iter().filter_map(Attempt::start);

            let landed = if self.is_all_in_base(member) { member.current().tips().collect() } else { Vec::new() };
            // A kill just before a hook ran leaves this one behind.
            let bases = member.attempts.iter().filter_map(Attempt::work).map(|work| work.start).chain(starts.clone());
            let hook_branch = format!("{}{}", member.name(), worktree::HOOK_BRANCH);
            self.remove_branch(&hook_branch, &bases.collect_vec(), &checked_out)?;
            self.remove_branch(member.name(), &starts.chain(landed).collect::<Vec<_>>(), &checked_out)?;
        }
        Ok(())
    }

    /// Removes a branch that is at one of the `spent` commits. Returns its tip if it stays.
    fn remove_branch(&mut self, name: &str, spent: &[Oid], checked_out: &[String]) -> Result<Option<Oid>> {
        let (repo, branch) = (self.session.repo, self.session.run.branch(name));
        let Some(commit) = repo.reference(&branch_ref(&branch))? else { return Ok(None) };
        let unlanded = !spent.contains(&commit);
        if checked_out.contains(&branch) {
            self.keep(branch, "it is checked out");
        } else if unlanded && !self.force {
            self.keep(branch, "its work has not landed");
        } else if repo.delete_reference(&branch_ref(&branch), Expect::At(commit))? {
            self.done.removed_branches.push(Branch { branch, commit, unlanded });
            return Ok(None);
        }
        Ok(Some(commit))
    }

    /// Drops the private refs. Those of unlanded attempts stay, and so does that of a result that waits.
    fn remove_pins(&mut self, result: Option<Oid>) -> Result<()> {
        let (repo, run) = (self.session.repo, self.session.run);
        let members = self.session.state.members.clone();
        for (name, commit) in repo.references(&run.pin(""))? {
            let owner = name.strip_prefix(&run.pin("attempts/")).and_then(|rest| attempt_at(&members, rest));
            let is_aside = name.ends_with(&format!("-aside-{}", commit.short()));
            let unlanded = owner.is_some_and(|(member, attempt)| {
                let is_the_work = attempt.number == member.current().number && !is_aside;
                let is_spent = attempt.start() == Some(commit) || (is_the_work && self.is_all_in_base(member));
                !is_spent && !self.base_has(commit)
            });
            let is_waiting = result.is_some_and(|result| name == pin_name(run, result));
            if self.force || !(unlanded || is_waiting) {
                repo.delete_reference(&name, Expect::At(commit))?;
            } else if is_aside {
                self.keep(name, "it holds edits that were no part of the work");
            } else if owner.is_some_and(|(member, attempt)| attempt.number < member.current().number) {
                self.keep(name, "it holds an earlier attempt");
            }
        }
        Ok(())
    }

    /// The saved files of the repositories that this run's members left in their worktrees.
    fn nested_trees(&self) -> Result<Vec<Oid>> {
        let (repo, run) = (self.session.repo, self.session.run);
        if repo.references(worktree::NESTED_PINS)?.is_empty() {
            return Ok(Vec::new());
        }
        let works = self.session.state.members.iter().flat_map(|member| &member.attempts).filter_map(Attempt::work);
        let pinned = repo.references(&run.pin("attempts/"))?.into_iter().map(|(_, commit)| commit);
        nested_in(repo, works.map(|work| work.commit).filter(|&commit| repo.contains(commit)).chain(pinned))
    }

    /// Drops the refs of those trees that no branch and no attempt has any more.
    fn remove_nested_pins(&self, mut trees: Vec<Oid>) -> Result<()> {
        let repo = self.session.repo;
        if !trees.is_empty() {
            let refs = [repo.references("refs/heads/")?, repo.references("refs/git-teams/")?].concat();
            let others = refs.into_iter().filter(|(name, _)| !name.starts_with(worktree::NESTED_PINS));
            let needed = nested_in(repo, others.map(|(_, commit)| commit))?;
            trees.retain(|tree| !needed.contains(tree));
        }
        trees.iter().try_for_each(|tree| {
            repo.delete_reference(&format!("{}{tree}", worktree::NESTED_PINS), Expect::Any).map(drop)
        })
    }

    fn keep(&mut self, name: String, reason: &'static str) {
        self.done.kept.push(Kept { name, reason });
    }
}

fn nested_in(repo: &Repo, commits: impl Iterator<Item = Oid>) -> Result<Vec<Oid>> {
    let nested = |commit| worktree::rescued(repo, &repo.changes(repo.empty_tree(), repo.tree_of(commit)?)?);
    commits.unique().map(nested).flatten_ok().map_ok(|(_, tree)| tree).collect()
}

/// Whether another member stood in for this one, and left out some of its work.
fn is_partly_landed(session: &Session, merged: &Merged) -> Result<bool> {
    let (repo, state) = (session.repo, &session.state);
    if state.ledger.carrier_of(&merged.entry).is_none() {
        return Ok(false);
    }
    match state.member(&merged.entry.member)?.work() {
        Some(work) if repo.contains(work.commit) => {
            Ok(!missing_from(repo, work, repo.tree_of(merged.commit)?)?.is_empty())
        }
        _ => Ok(false),
    }
}

/// The attempt that a pin such as `MEMBER/2` or `MEMBER/2-head` belongs to.
fn attempt_at<'a>(members: &'a [MemberState], pin: &str) -> Option<(&'a MemberState, &'a Attempt)> {
    let (name, rest) = pin.split_once('/')?;
    let number: u32 = rest.split('-').next()?.parse().ok()?;
    let member = members.iter().find(|member| member.name() == name)?;
    Some((member, member.attempts.iter().find(|attempt| attempt.number == number)?))
}
