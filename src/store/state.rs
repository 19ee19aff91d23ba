//! A run's state: the fold of its journal.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bstr::BString;
use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::ledger::Ledger;
use super::{Assignment, Event, Failure, FailureKind, Order, Outcome, PlanFile, Work};
use crate::agent::Tokens;
use crate::error::{Error, Result};
use crate::git::Oid;
use crate::plan::{Member, Performer, Plan};
use crate::worktree::Secret;

#[derive(Debug, Clone, Default)]
pub struct State {
    /// In plan order, then those that were added.
    pub members: Vec<MemberState>,
    /// A supervisor has started and has not said that it stopped. Whether it lives, only its lock can tell.
    pub supervised: bool,
    /// Why the last exchange with the run's remote failed.
    pub remote_fault: Option<String>,
    pub ledger: Ledger,
    /// The plan and its file, if they were read again.
    pub(super) reloaded: Option<(Arc<Plan>, Option<PlanFile>)>,
    positions: FxHashMap<String, usize>,
}

#[derive(Debug, Clone)]
pub struct MemberState {
    pub spec: Arc<Member>,
    pub message_id: String,
    /// Never empty. The last is the current one.
    pub attempts: Vec<Attempt>,
    /// Where its checkout is, or is being made.
    pub worktree: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Attempt {
    /// From 1. An attempt that never got a start commit passes its number on.
    pub number: u32,
    pub order: Order,
    pub queued_at: Timestamp,
    pub assignment: Option<Assignment>,
    pub assigned_at: Option<Timestamp>,
    pub started_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub outcome: Option<Arc<Outcome>>,
    pub cancel_asked_at: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Waiting,
    Running,
    Succeeded,
    Failed,
}

/// How far a member's task has come, as a message.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MessageStatus {
    Pending,
    Delivered,
    Processed,
}

impl State {
    pub fn apply(&mut self, at: Timestamp, event: &Event) {
        match event {
            Event::MemberAdded { member, message_id } => {
                self.positions.insert(member.name.clone(), self.members.len());
                let attempts = vec![Attempt::queued(1, Order::default(), at)];
                let (spec, message_id) = (member.clone(), message_id.clone());
                self.members.push(MemberState { spec, message_id, attempts, worktree: None });
            }
            Event::Reloaded { plan, file } => {
                for member in &plan.members {
                    if let Some(position) = self.position(&member.name) {
                        self.members[position].spec = Arc::new(member.clone());
                    }
                }
                self.ledger.forget_judgements();
                self.reloaded = Some((plan.clone(), file.clone()));
            }
            Event::RemoteFault(fault) => self.remote_fault.clone_from(fault),
            Event::SupervisorStarted => self.supervised = true,
            Event::SupervisorStopped => self.supervised = false,
            Event::Collect(event) => self.ledger.apply(event),
            Event::Queued { member, .. }
            | Event::Assigned { member, .. }
            | Event::Started { member }
            | Event::Finished { member, .. }
            | Event::Recaptured { member, .. }
            | Event::CancelAsked { member }
            | Event::WorktreeGone { member } => {
                if let Some(&position) = self.positions.get(member) {
                    self.members[position].apply(at, event);
                }
            }
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    /// The files that `setup` changes on the snapshot, if any member has seen that.
    pub fn changed_by_setup(&self) -> Option<BTreeSet<BString>> {
        let outcomes =
            self.members.iter().flat_map(|member| &member.attempts).filter_map(|attempt| attempt.outcome.as_ref());
        let mut seen = outcomes.filter_map(|outcome| outcome.capture.changed_by_setup.as_ref()).peekable();
        seen.peek()?;
        Some(seen.flatten().cloned().collect())
    }

    /// The member with this name or message id.
    pub fn member(&self, key: &str) -> Result<&MemberState> {
        let by_name = self.position(key).map(|position| &self.members[position]);
        by_name.or_else(|| self.members.iter().find(|member| member.message_id == key)).ok_or_else(|| self.unknown(key))
    }

    /// The members with these names or message ids, in plan order: all if there are none, and a split member's shards.
    pub fn select(&self, keys: &[String]) -> Result<Vec<&MemberState>> {
        if let Some(key) = keys.iter().find(|key| !self.members.iter().any(|member| member.answers_to(key))) {
            return Err(self.unknown(key));
        }
        let chosen = |member: &&MemberState| keys.is_empty() || keys.iter().any(|key| member.answers_to(key));
        Ok(self.members.iter().filter(chosen).collect())
    }

    fn unknown(&self, key: &str) -> Error {
        let error = Error::refused(format!("this run has no member named {key}"));
        let names = self.members.iter().rev().map(MemberState::name);
        match names.map(|name| (strsim::jaro_winkler(key, name), name)).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((likeness, name)) if likeness > 0.75 => error.hint(format!("did you mean {name}?")),
            _ => error.hint("`git teams status` lists the members"),
        }
    }
}

impl MemberState {
    fn apply(&mut self, at: Timestamp, event: &Event) {
        let attempt = self.attempts.last_mut().expect("a member has an attempt");
        match event {
            Event::WorktreeGone { .. } => self.worktree = None,
            Event::Queued { order, .. } if attempt.assignment.is_none() => {
                *attempt = Attempt::queued(attempt.number, order.clone(), at);
            }
            Event::Queued { order, .. } if attempt.outcome.is_some() => {
                let next = Attempt::queued(attempt.number + 1, order.clone(), at);
                self.attempts.push(next);
            }
            Event::CancelAsked { .. } => attempt.cancel_asked_at = attempt.cancel_asked_at.or(Some(at)),
            Event::Recaptured { outcome, .. } => attempt.outcome = Some(outcome.clone()),
            _ if attempt.outcome.is_some() => {}
            Event::Assigned { assignment, .. } => {
                self.worktree.clone_from(&assignment.worktree);
                (attempt.assignment, attempt.assigned_at) = (Some(assignment.clone()), Some(at));
            }
            Event::Started { .. } => attempt.started_at = attempt.started_at.or(Some(at)),
            Event::Finished { outcome, .. } => {
                (attempt.outcome, attempt.finished_at) = (Some(outcome.clone()), Some(at))
            }
            _ => {}
        }
    }

    fn answers_to(&self, key: &str) -> bool {
        self.name() == key || self.message_id == key || self.spec.shard_of.as_deref() == Some(key)
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    pub fn current(&self) -> &Attempt {
        self.attempts.last().expect("a member has an attempt")
    }

    pub fn phase(&self) -> Phase {
        match (self.outcome(), &self.current().assignment) {
            (Some(Outcome { failure: None, .. }), _) => Phase::Succeeded,
            (Some(_), _) => Phase::Failed,
            (None, Some(_)) => Phase::Running,
            (None, None) => Phase::Waiting,
        }
    }

    pub fn is_finished(&self) -> bool {
        self.outcome().is_some()
    }

    /// A member that was stopped gave no result, so its task stays `delivered`.
    pub fn status(&self) -> MessageStatus {
        let stopped = |kind| matches!(kind, FailureKind::Timeout | FailureKind::Cancelled | FailureKind::Lost);
        if self.current().started_at.is_none() {
            MessageStatus::Pending
        } else if !self.is_finished() || self.failure().is_some_and(|failure| stopped(failure.kind)) {
            MessageStatus::Delivered
        } else {
            MessageStatus::Processed
        }
    }

    pub fn started_attempts(&self) -> u32 {
        self.current().number - u32::from(self.current().assignment.is_none())
    }

    /// The current attempt's, as are `work` and `failure`.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.current().outcome.as_deref()
    }

    pub fn work(&self) -> Option<&Work> {
        self.current().work()
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.outcome()?.failure.as_ref()
    }

    /// Of all the attempts that have ended.
    pub fn tokens(&self) -> Tokens {
        self.attempts.iter().filter_map(|attempt| Some(attempt.outcome.as_ref()?.tokens)).sum()
    }

    /// The newest work of any attempt.
    pub fn last_work(&self) -> Option<&Work> {
        self.attempts.iter().rev().find_map(Attempt::work)
    }

    /// Those seen in any attempt, whose edits may have been carried over.
    pub fn secrets(&self) -> Vec<Secret> {
        let outcomes = self.attempts.iter().filter_map(|attempt| attempt.outcome.as_ref());
        outcomes.flat_map(|outcome| outcome.capture.secrets.clone()).collect()
    }

    /// Whether an attempt began or ended at this commit.
    pub fn knows(&self, commit: Oid) -> bool {
        self.attempts.iter().any(|attempt| attempt.start() == Some(commit) || attempt.tips().any(|tip| tip == commit))
    }

    /// A person does the current attempt, and ends it with `done`.
    pub fn is_manual(&self) -> bool {
        self.current().order.resolve || matches!(self.spec.performer, Performer::Manual)
    }

    /// Its worktree is ready for a person, and only `done` or `cancel` ends the attempt.
    pub fn is_with_a_person(&self) -> bool {
        self.is_manual() && self.current().started_at.is_some() && !self.is_finished()
    }

    /// It has failed, and the next collect gives it another attempt.
    pub fn will_retry(&self, plan: &Plan) -> bool {
        let may_pass = |kind| match kind {
            // A script would only do the same again.
            FailureKind::Hook => self.spec.performer.agent().is_some(),
            kind => matches!(kind, FailureKind::Exit | FailureKind::Timeout | FailureKind::Test),
        };
        self.failure().is_some_and(|failure| may_pass(failure.kind))
            && !self.is_manual()
            && self.outcome().is_some_and(|outcome| outcome.capture.tip.is_none())
            && self.current().cancel_asked_at.is_none()
            && self.current().number <= plan.collect.max_retries
    }
}

impl Attempt {
    fn queued(number: u32, order: Order, at: Timestamp) -> Self {
        Self {
            number,
            order,
            queued_at: at,
            assignment: None,
            assigned_at: None,
            started_at: None,
            finished_at: None,
            outcome: None,
            cancel_asked_at: None,
        }
    }

    pub fn work(&self) -> Option<&Work> {
        self.outcome.as_ref()?.work.as_ref()
    }

    pub fn start(&self) -> Option<Oid> {
        self.assignment.as_ref().map(|assignment| assignment.start)
    }

    /// The commits that stand for its work on the member's branch.
    pub fn tips(&self) -> impl Iterator<Item = Oid> {
        self.outcome
            .iter()
            .flat_map(|outcome| outcome.work.map(|work| work.commit).into_iter().chain(outcome.capture.tip))
    }

    /// From its start to its end, or until now.
    pub fn duration(&self) -> Duration {
        let end = self.finished_at.unwrap_or_else(Timestamp::now);
        self.started_at.and_then(|start| end.duration_since(start).try_into().ok()).unwrap_or_default()
    }
}
