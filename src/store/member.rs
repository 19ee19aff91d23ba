//! One member and its attempts, as the journal leaves them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::judgement::AttemptId;
use super::{Assignment, Event, Failure, FailureKind, Order, Outcome, Work};
use crate::agent::Tokens;
use crate::git::Oid;
use crate::plan::{Member, Performer, Plan};
use crate::worktree::Secret;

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

impl MemberState {
    pub(super) fn apply(&mut self, at: Timestamp, event: &Event) {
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

    pub(super) fn answers_to(&self, key: &str) -> bool {
        self.name() == key || self.message_id == key || self.spec.shard_of.as_deref() == Some(key)
    }

    pub fn name(&self) -> &str {
        &self.spec.name
    }

    pub fn current(&self) -> &Attempt {
        self.attempts.last().expect("a member has an attempt")
    }

    pub fn attempt_id(&self) -> AttemptId {
        AttemptId { member: self.name().to_owned(), attempt: self.current().number }
    }

    /// Of all its attempts that have ended.
    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.attempts.iter().filter_map(|attempt| attempt.outcome.as_deref())
    }

    /// An attempt that has failed or is held gets another unasked only within `max_retries`.
    pub fn has_retries_left(&self, plan: &Plan) -> bool {
        !self.is_manual() && self.current().number <= plan.collect.max_retries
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
        self.outcomes().map(|outcome| outcome.tokens).sum()
    }

    /// The members that its current attempt cannot land without.
    pub fn dependencies(&self) -> impl Iterator<Item = &String> {
        self.spec.depends_on.iter().chain(&self.current().order.builds_on)
    }

    /// The newest work of any attempt.
    pub fn last_work(&self) -> Option<&Work> {
        self.attempts.iter().rev().find_map(Attempt::work)
    }

    /// Those seen in any attempt, whose edits may have been carried over.
    pub fn secrets(&self) -> Vec<Secret> {
        self.outcomes().flat_map(|outcome| outcome.capture.secrets.clone()).collect()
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
        let was_taken_over = self.outcome().is_some_and(|outcome| outcome.capture.tip.is_some());
        let is_wanted = !was_taken_over && self.current().cancel_asked_at.is_none();
        self.failure().is_some_and(|failure| may_pass(failure.kind)) && is_wanted && self.has_retries_left(plan)
    }
}

impl Attempt {
    pub(super) fn queued(number: u32, order: Order, at: Timestamp) -> Self {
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

    /// Whether it was sent to a worker.
    pub fn is_remote(&self) -> bool {
        self.assignment.as_ref().is_some_and(|assignment| assignment.worktree.is_none())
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
