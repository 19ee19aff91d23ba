//! One attempt's task, complete in itself, so that it can be done here or sent to another machine.

use std::path::PathBuf;
use std::sync::Arc;

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::baseline::start_of;
use super::on_disk;
use crate::agent::Setback;
use crate::conflict::Finding;
use crate::error::Result;
use crate::fanout::schedule;
use crate::git::{Oid, Repo};
use crate::plan::{Checkout, FILES, Member, Performer, Plan};
use crate::process::{Environment, log};
use crate::store::{Assignment, Event, FailureKind, Header, MemberState, Outcome, Phase, Run, State, random_id};
use crate::worktree::OnBase;

/// How much of the last attempt's output is offered to the brief.
const OUTPUT_BYTES: u64 = 8 << 10;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    /// Without its members, so that no task tells of another, and without this machine's paths.
    pub run: Header,
    pub message_id: String,
    pub attempt: u32,
    /// The member's place in the team, and the team's size.
    pub position: (usize, usize),
    pub member: Arc<Member>,
    pub start: Oid,
    /// A tree to put on disk in place of the start's.
    pub seed: Option<Oid>,
    /// The regular files of its scope that exist.
    pub files: Vec<BString>,
    /// Under `checkout: scope`, the only paths to put on disk, sorted.
    pub visible: Option<Vec<BString>>,
    pub built_on: Vec<String>,
    /// Each direct dependency's name and summary.
    pub summaries: Vec<(String, String)>,
    pub findings: Vec<Finding>,
    pub setback: Option<Setback>,
    #[serde(default)]
    pub setup_on_base: OnBase,
}

impl Job {
    /// The job of a member that is ready, or `None` if it cannot start, which is then recorded.
    pub fn prepare(repo: &Repo, run: &Run, state: &State, member: &MemberState) -> Result<Option<Self>> {
        let start = match start_of(repo, run, state, member)? {
            Ok(start) => start,
            Err(reason) => {
                let failed = Event::finished(member.name(), Outcome::failed(FailureKind::Dependency, reason));
                return record_if_still_waiting(run, member, failed).map(|_| None);
            }
        };
        let summary = |dependency: &MemberState| {
            (dependency.name().to_owned(), dependency.outcome().map(|it| it.summary.clone()).unwrap_or_default())
        };
        let dependencies = member.spec.depends_on.iter().filter_map(|name| state.member(name).ok());
        let mut job = Self {
            built_on: start.built_on,
            findings: start.findings,
            summaries: dependencies.map(summary).collect(),
            setback: setback(run, member),
            ..Self::bare(run, state, member, start.commit)
        };
        let earlier = on_disk::earlier_edits(repo, run, member)?;
        job.seed = match (member.current().order.seed, earlier) {
            (Some(seed), _) => Some(seed),
            (None, Some(edits)) => job.carry_over(repo, member, edits)?,
            (None, None) => None,
        };
        job.choose_files(repo)?;
        job.setup_on_base = job.known_of_setup(repo, state)?;
        Ok(Some(job))
    }

    /// With nothing for a brief: enough to end an attempt that has begun.
    pub fn bare(run: &Run, state: &State, member: &MemberState, start: Oid) -> Self {
        Self {
            run: portable(run),
            message_id: member.message_id.clone(),
            attempt: member.current().number,
            position: (state.position(member.name()).unwrap_or(0), state.members.len()),
            member: member.spec.clone(),
            start,
            seed: None,
            files: Vec::new(),
            visible: None,
            built_on: Vec::new(),
            summaries: Vec::new(),
            findings: Vec::new(),
            setback: None,
            setup_on_base: OnBase::Unknown,
        }
    }

    pub fn assignment(&self, worktree: Option<PathBuf>) -> Assignment {
        let built_on = self.built_on.clone();
        Assignment { start: self.start, built_on, worktree, task_id: random_id(8), agent_id: random_id(8) }
    }

    /// The variables that tell a process whose it is.
    pub fn identify(&self, environment: &mut Environment) {
        environment.set("GIT_TEAMS_RUN", &self.run.id);
        environment.set("GIT_TEAMS_MEMBER", self.name());
        environment.set("GIT_TEAMS_MESSAGE_ID", &self.message_id);
        environment.set("GIT_TEAMS_TRACE_ID", &self.run.trace_id);
        environment.set("GIT_TEAMS_ATTEMPT", self.attempt.to_string());
    }

    pub fn name(&self) -> &str {
        &self.member.name
    }

    /// The tree that is on disk when the attempt begins.
    pub fn initial_tree(&self, repo: &Repo) -> Result<Oid> {
        self.seed.map_or_else(|| repo.tree_of(self.start), Ok)
    }

    /// Links are left out of `files`: a tool would write through one, or replace it.
    pub fn choose_files(&mut self, repo: &Repo) -> Result<()> {
        let tree = self.initial_tree(repo)?;
        let listing = repo.listing(tree)?;
        let assigned: Vec<_> = listing.iter().filter(|entry| self.member.scope.assigned(entry.name.as_ref())).collect();
        self.files = assigned.iter().filter(|entry| entry.kind.is_file()).map(|entry| entry.name.clone()).collect();
        if self.run.plan.fanout.checkout == Checkout::Scope {
            let seeded = repo.changes(repo.tree_of(self.start)?, tree)?.into_iter().map(|change| change.path);
            let named = assigned.iter().map(|entry| &entry.name).chain(&self.member.context).cloned();
            self.visible = Some(itertools::sorted(named.chain(seeded)).collect());
        }
        Ok(())
    }

    /// What others saw holds only if `setup` has the same files to work on for every member.
    fn known_of_setup(&self, repo: &Repo, state: &State) -> Result<OnBase> {
        let plan = &self.run.plan;
        Ok(if plan.fanout.checkout == Checkout::Scope || plan.setup.as_ref().is_none_or(|line| line.contains(FILES)) {
            OnBase::Unknown
        } else if self.initial_tree(repo)? == repo.tree_of(self.run.snapshot)? {
            OnBase::Here
        } else {
            state.changed_by_setup().map_or(OnBase::Unknown, OnBase::Files)
        })
    }

    /// A script starts clean. An agent gets its edits back in the files where they merge, and a person in all.
    fn carry_over(&self, repo: &Repo, member: &MemberState, (from, to): (Oid, Oid)) -> Result<Option<Oid>> {
        if matches!(self.member.performer, Performer::Run(_)) && !member.is_manual() {
            return Ok(None);
        }
        let start = repo.tree_of(self.start)?;
        let merge = repo.merge_trees(from, start, to, ["baseline", member.name()])?;
        let mut tree = merge.tree;
        if !member.is_manual() && !merge.conflicts.is_empty() {
            // A conflict may leave files under other names too, so keep only what the member changed and merged.
            let edited = repo.changes(from, to)?;
            let merged = |path| {
                edited.binary_search_by(|change| change.path.cmp(path)).is_ok()
                    && merge.conflicts.iter().all(|conflict| conflict.path != *path)
            };
            let changes = repo.changes(start, tree)?;
            let kept = changes.iter().filter(|change| merged(&change.path));
            tree = repo.edit_tree(start, kept.map(|change| (change.path.as_ref(), change.new)))?;
        }
        repo.persist(tree)?;
        Ok((tree != start).then_some(tree))
    }
}

/// Records the event, unless the member was cancelled or given a new order since it was seen to be ready.
pub fn record_if_still_waiting(run: &Run, seen: &MemberState, event: Event) -> Result<bool> {
    let mut recorded = false;
    run.update(|state| {
        let now = state.member(seen.name())?;
        recorded = now.phase() == Phase::Waiting
            && now.current().queued_at == seen.current().queued_at
            && schedule::needed(state, now).all(|dependency| dependency.phase() == Phase::Succeeded);
        Ok(recorded.then_some(event).into_iter().collect())
    })?;
    Ok(recorded)
}

fn setback(run: &Run, member: &MemberState) -> Option<Setback> {
    let last = member.attempts.iter().rev().nth(1);
    let failure = last.and_then(|attempt| attempt.outcome.as_ref()?.failure.as_ref());
    let reason = member.current().order.reason.clone().or_else(|| Some(failure?.message.clone()))?;
    let output = last.map(|attempt| log::tail(&run.log_path(member.name(), attempt.number), OUTPUT_BYTES));
    Some(Setback { reason, output: output.unwrap_or_default() })
}

/// Field by field, since cloning a thousand members for each of them would be quadratic.
fn portable(run: &Header) -> Header {
    let plan = Plan {
        goal: run.plan.goal.clone(),
        base: None,
        into: None,
        setup: run.plan.setup.clone(),
        verify: None,
        agent: None,
        by_hand: false,
        context: Vec::new(),
        fanout: run.plan.fanout.clone(),
        collect: run.plan.collect.clone(),
        commit: run.plan.commit.clone(),
        members: Vec::new(),
    };
    Header {
        id: run.id.clone(),
        trace_id: run.trace_id.clone(),
        plan,
        message_ids: Vec::new(),
        base: run.base.clone(),
        target: run.target.clone(),
        checkout: None,
        worktrees: PathBuf::new(),
        remote: None,
        plan_file: None,
        excludes: run.excludes.clone(),
        home: None,
        ..*run
    }
}
