//! One run from planning to landing, folded from its journal.

mod span;
mod steps;
mod subject;

pub use span::{Span, merged};
pub use steps::Step;
pub use subject::TracedChange;

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::stage::Stage;
use crate::agent::{Tokens, ToolCall};
use crate::conflict::Kind;
use crate::error::Result;
use crate::fanout;
use crate::git::Oid;
use crate::planner::Planning;
use crate::store::{Attempt, CollectEvent, Event, FailureKind, MemberState, Run, State};

#[derive(Debug, Serialize)]
pub struct Trace {
    pub run_id: String,
    pub trace_id: String,
    pub goal: Option<String>,
    pub base: String,
    pub snapshot: Oid,
    /// From the fan-out to the last thing that happened.
    #[serde(flatten)]
    pub span: Span,
    pub tokens: Spending,
    pub planning: Option<Span>,
    /// Those that got a start commit or failed without one, in plan order.
    pub attempts: Vec<TracedAttempt>,
    /// What collect did, in order.
    pub steps: Vec<Step>,
    /// The kind of every finding that a collect met, by its id.
    #[serde(skip)]
    pub findings: BTreeMap<String, Kind>,
    #[serde(skip)]
    pub state: State,
    /// What the attempts were narrowed to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// The members whose work could not be searched for the subject, because git has pruned it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pruned: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Spending {
    pub planning: Tokens,
    pub members: Tokens,
    pub review: Tokens,
}

/// One attempt of one member.
#[derive(Debug, Serialize)]
pub struct TracedAttempt {
    pub member: String,
    pub message_id: String,
    pub attempt: u32,
    pub task_id: Option<String>,
    pub agent_id: Option<String>,
    /// An agent's name, or `run`, `command` or `manual`.
    pub agent: String,
    pub state: Stage,
    pub baseline: Option<Oid>,
    /// The members whose work is in the baseline.
    pub built_on: Vec<String>,
    pub commit: Option<Oid>,
    pub error: Option<FailureKind>,
    pub message: Option<String>,
    #[serde(flatten)]
    pub span: Span,
    /// For the checkout and `setup`, before the span.
    pub setup_ms: u64,
    pub tokens: Tokens,
    pub tool_calls: Vec<ToolCall>,
    /// What it did to the subject.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<TracedChange>,
}

impl Trace {
    pub fn of(run: &Run, plannings: &[Planning]) -> Result<Self> {
        let (mut state, mut steps, mut findings) = (run.initial_state(), Vec::new(), BTreeMap::new());
        for record in run.records()? {
            state.apply(record.at, &record.event);
            if let Event::Collect(event) = &record.event {
                steps.extend(Step::of(record.at, event, &run.target));
            }
            if let Event::Collect(CollectEvent::Judged(judgement)) = &record.event {
                findings.extend(judgement.findings.iter().map(|finding| (finding.id.clone(), finding.kind)));
            }
        }
        let attempts = state.members.iter().flat_map(|member| member.attempts.iter().map(move |it| (member, it)));
        let attempts =
            attempts.filter_map(|(member, attempt)| TracedAttempt::of(run, &state, member, attempt)).collect_vec();
        let planning = plannings.iter().find(|planning| planning.trace_id == run.trace_id);
        let spans = attempts.iter().map(|task| task.span).chain(steps.iter().map(|step| step.span));
        Ok(Self {
            run_id: run.id.clone(),
            trace_id: run.trace_id.clone(),
            goal: run.plan.goal.clone(),
            base: run.base.clone(),
            snapshot: run.snapshot,
            span: Span::between(run.created, spans.map(Span::end).max().unwrap_or(run.created)),
            tokens: Spending {
                planning: planning.map(|planning| planning.tokens).unwrap_or_default(),
                members: attempts.iter().map(|task| task.tokens).sum(),
                review: steps.iter().map(|step| step.tokens).sum(),
            },
            planning: planning.map(|planning| Span::between(planning.started, planning.finished)),
            attempts,
            steps,
            findings,
            state,
            subject: None,
            pruned: Vec::new(),
        })
    }
}

impl TracedAttempt {
    fn of(run: &Run, state: &State, member: &MemberState, attempt: &Attempt) -> Option<Self> {
        let (assignment, outcome) = (attempt.assignment.as_ref(), attempt.outcome.as_deref());
        let started = attempt.started_at.or(attempt.finished_at).or(attempt.assigned_at)?;
        let failure = outcome.and_then(|outcome| outcome.failure.as_ref());
        let unchecked = assignment.iter().flat_map(|assignment| &assignment.built_on);
        Some(Self {
            member: member.name().to_owned(),
            message_id: member.message_id.clone(),
            attempt: attempt.number,
            task_id: assignment.map(|assignment| assignment.task_id.clone()),
            agent_id: assignment.map(|assignment| assignment.agent_id.clone()),
            agent: if attempt.order.resolve { "manual".into() } else { member.spec.performer.to_string() },
            state: Stage::of_attempt(state, member, attempt),
            baseline: assignment.map(|assignment| assignment.start),
            built_on: attempt.order.includes.iter().chain(unchecked).unique().cloned().collect(),
            commit: attempt.work().map(|work| work.commit),
            error: failure.map(|failure| failure.kind),
            message: failure.map(|failure| failure.message.clone()),
            span: Span { started, duration_ms: attempt.duration().as_millis() as u64 },
            setup_ms: Span::between(attempt.assigned_at.unwrap_or(started), started).duration_ms,
            tokens: outcome.map_or_else(|| fanout::live_tokens(run, member), |outcome| outcome.tokens),
            tool_calls: outcome.map(|outcome| outcome.tool_calls.clone()).unwrap_or_default(),
            changes: Vec::new(),
        })
    }

    /// Its member's name, with its number if it is not the first.
    pub fn label(&self) -> String {
        if self.attempt > 1 { format!("{} #{}", self.member, self.attempt) } else { self.member.clone() }
    }

    pub fn with_setup(&self) -> Span {
        Span::ending(self.span.end(), self.setup_ms + self.span.duration_ms)
    }
}
