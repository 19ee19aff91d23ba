//! One member's entry in a run's status.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::agent::{TestResult, Tokens};
use crate::error::Result;
use crate::git::Repo;
use crate::query::changes::{ChangedFile, changed_files};
use crate::query::next_step::{self, Commands};
use crate::query::stage::Stage;
use crate::store::{FailureKind, HoldReason, MemberState, MessageStatus, Outcome, Run, Standing, State, Work};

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
                next_step::for_held(&self.run.plan, name, why, why.finding().and_then(|id| judgement.finding(id))),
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
        let failure = member.failure().expect("a failed member has a failure");
        let files = changed_files(self.repo, member.work())?;
        let next = next_step::for_failed(&self.run.plan, self.state, member, &files);
        Ok(Failed {
            common: self.common(member, &files, next),
            error: failure.kind,
            message: failure.message.clone(),
            test_results: member.outcome().map(|outcome| outcome.test_results.clone()).unwrap_or_default(),
        })
    }

    pub fn pending(&self, member: &MemberState) -> Result<Pending> {
        let state = Stage::of(self.state, member);
        let next = (state == Stage::Manual).then(|| format!("done {}", member.name()));
        let files = changed_files(self.repo, self.state.position(member.name()).and_then(|at| self.live.get(&at)))?;
        Ok(Pending { common: self.common(member, &files, Vec::from_iter(next)), state })
    }

    fn common(&self, member: &MemberState, files: &[ChangedFile], next: Vec<String>) -> MemberStatus {
        let next = if self.state.ledger.cleaned { Vec::new() } else { next };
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
            next: next.iter().map(|words| self.commands.spell(words)).collect(),
            position: self.state.position(member.name()).unwrap_or_default(),
            stage: Stage::of(self.state, member),
        }
    }
}
