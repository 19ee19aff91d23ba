//! One member's entry in the report.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{ChangedFile, Commands, changed_files};
use crate::agent::{TestResult, Tokens};
use crate::collect::default_fixer;
use crate::conflict::{Finding, Kind};
use crate::error::Result;
use crate::git::Repo;
use crate::plan::Plan;
use crate::report::stage::Stage;
use crate::store::ledger::{HoldReason, Standing};
use crate::store::{FailureKind, MemberState, MessageStatus, Outcome, Phase, Run, State, Work};

/// What every entry has.
#[derive(Debug, Serialize)]
pub struct MemberStatus {
    pub member: String,
    pub message_id: String,
    pub status: MessageStatus,
    pub branch: String,
    pub worktree: Option<String>,
    pub attempts: u32,
    /// Of the current attempt.
    pub duration_ms: u64,
    pub files_modified: Vec<String>,
    /// Over all attempts.
    pub tokens: Tokens,
    /// Commands that would move it on, the likeliest first.
    pub next: Vec<String>,
    /// Its place in the plan.
    #[serde(skip)]
    pub position: usize,
    #[serde(skip)]
    pub stage: Stage,
}

#[derive(Debug, Serialize)]
pub struct Completed {
    #[serde(flatten)]
    pub common: MemberStatus,
    /// `None` until collect has judged it.
    pub merged: Option<bool>,
    pub landed: bool,
    pub held: Option<HoldReason>,
    /// The member's own summary.
    pub result: String,
    pub changed_files: Vec<ChangedFile>,
    pub test_results: Vec<TestResult>,
    pub risks: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Failed {
    #[serde(flatten)]
    pub common: MemberStatus,
    pub error: FailureKind,
    pub message: String,
    pub test_results: Vec<TestResult>,
}

#[derive(Debug, Serialize)]
pub struct Pending {
    #[serde(flatten)]
    pub common: MemberStatus,
    /// `waiting`, `running`, or `manual` while a person has it.
    pub state: Stage,
}

pub struct StatusBuilder<'a> {
    pub repo: &'a Repo,
    pub run: &'a Run,
    pub state: &'a State,
    pub live: &'a BTreeMap<usize, Work>,
    pub commands: &'a Commands,
}

impl StatusBuilder<'_> {
    pub fn completed(&self, member: &MemberState) -> Result<Completed> {
        let Outcome { summary, test_results, risks, .. } = member.outcome().expect("a completed member has an outcome");
        let changed_files = changed_files(self.repo, member.work())?;
        let (name, standing) = (member.name(), self.state.ledger.standing(member));
        let (merged, held, next) = match standing {
            Standing::Unjudged => (None, None, Vec::new()),
            Standing::Merged | Standing::Landed => (Some(true), None, Vec::new()),
            Standing::Held(why, judgement) => (
                Some(false),
                Some(why.clone()),
                ways_on(&self.run.plan, name, why, why.finding().and_then(|id| judgement.finding(id))),
            ),
        };
        Ok(Completed {
            common: self.common(member, &changed_files, next),
            merged,
            landed: matches!(standing, Standing::Landed),
            held,
            result: summary.clone(),
            changed_files,
            test_results: test_results.clone(),
            risks: risks.clone(),
        })
    }

    pub fn failed(&self, member: &MemberState) -> Result<Failed> {
        let (name, failure) = (member.name(), member.failure().expect("a failed member has a failure"));
        let files = changed_files(self.repo, member.work())?;
        let mut next = Vec::new();
        // Mending its dependency starts it too.
        if failure.kind != FailureKind::Dependency || self.dependencies_succeeded(member) {
            next.extend(member.current().started_at.map(|_| format!("logs {name}")));
            next.push(if member.will_retry(&self.run.plan) { "collect".into() } else { format!("retry {name}") });
            next.extend((!files.is_empty()).then(|| format!("resolve {name}")));
        }
        Ok(Failed {
            common: self.common(member, &files, next),
            error: failure.kind,
            message: failure.message.clone(),
            test_results: member.outcome().map(|outcome| outcome.test_results.clone()).unwrap_or_default(),
        })
    }

    fn dependencies_succeeded(&self, member: &MemberState) -> bool {
        let succeeded = |name: &String| self.state.member(name).is_ok_and(|member| member.phase() == Phase::Succeeded);
        member.spec.depends_on.iter().all(succeeded)
    }

    pub fn pending(&self, member: &MemberState) -> Result<Pending> {
        let state = Stage::of(self.state, member);
        let next = (state == Stage::Manual).then(|| format!("done {}", member.name()));
        let files = changed_files(self.repo, self.state.position(member.name()).and_then(|at| self.live.get(&at)))?;
        Ok(Pending { common: self.common(member, &files, Vec::from_iter(next)), state })
    }

    fn common(&self, member: &MemberState, files: &[ChangedFile], next: Vec<String>) -> MemberStatus {
        MemberStatus {
            member: member.name().to_owned(),
            message_id: member.message_id.clone(),
            status: member.status(),
            branch: self.run.branch(member.name()),
            worktree: member.worktree.as_ref().map(|path| path.display().to_string()),
            attempts: member.started_attempts(),
            duration_ms: member.current().duration().as_millis() as u64,
            files_modified: files.iter().map(|file| file.path.clone()).collect(),
            tokens: member.tokens(),
            next: next.iter().filter(|_| !self.state.ledger.cleaned).map(|words| self.commands.spell(words)).collect(),
            position: self.state.position(member.name()).unwrap_or_default(),
            stage: Stage::of(self.state, member),
        }
    }
}

/// The commands that can get a held member landed.
fn ways_on(plan: &Plan, member: &str, why: &HoldReason, finding: Option<&Finding>) -> Vec<String> {
    let [retry, resolve] = ["retry", "resolve"].map(|command| format!("{command} {member}"));
    let fix = if default_fixer(plan).is_some() { "fix" } else { "fix --agent NAME" }.to_owned();
    match (why, finding) {
        // The held members land once their fixer is right.
        (HoldReason::Dependency { .. }, _) if plan.member(member).is_none() => vec![resolve, retry],
        (HoldReason::Dependency { .. }, _) => Vec::new(),
        (HoldReason::Message { .. }, _) => vec!["collect --reload".into()],
        (_, None) => vec![retry, resolve],
        (_, Some(finding)) => {
            let accept = format!("collect --accept {}", finding.id);
            match finding.kind {
                Kind::Overlap | Kind::Tree => vec![resolve, retry, fix],
                Kind::Scope | Kind::Stray => vec![resolve, retry, accept],
                Kind::Stale => vec![resolve, fix, accept],
                _ => vec![retry, fix, resolve, accept],
            }
        }
    }
}
