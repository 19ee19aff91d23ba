//! What the journal records.

use std::path::PathBuf;
use std::sync::Arc;

use bstr::BString;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::PlanFile;
use super::ledger::CollectEvent;
use crate::agent::{TestResult, Tokens, ToolCall};
use crate::git::Oid;
use crate::plan::{Member, Plan};
use crate::worktree::{Doubt, Secret};

#[derive(Debug, Clone)]
pub struct Record {
    pub at: Timestamp,
    pub event: Event,
}

/// An event about a member concerns its current attempt.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    /// A member that the plan does not have. Its first attempt is queued with it.
    MemberAdded {
        member: Arc<Member>,
        message_id: String,
    },
    /// Orders one more attempt. An attempt that still waits gets the new order instead.
    Queued {
        member: String,
        order: Order,
    },
    /// The attempt has its start commit. Written before its worktree is made, so that a crash leaves nothing unknown.
    Assigned {
        member: String,
        assignment: Assignment,
    },
    /// Its worktree is set up, and the member itself has begun.
    Started {
        member: String,
    },
    /// Only an attempt's first outcome counts.
    Finished {
        member: String,
        outcome: Arc<Outcome>,
    },
    /// The outcome once more, now with the work that could not be captured at the time, as on a full disk.
    Recaptured {
        member: String,
        outcome: Arc<Outcome>,
    },
    CancelAsked {
        member: String,
    },
    /// The member's worktree was removed, or handed to another member.
    WorktreeGone {
        member: String,
    },
    /// Why the run's remote cannot be reached, or `None` when it can be again.
    RemoteFault(Option<String>),
    /// The edited plan takes the place of the header's. Its new members have been added.
    Reloaded {
        plan: Arc<Plan>,
        file: Option<PlanFile>,
    },
    SupervisorStarted,
    SupervisorStopped,
    Collect(CollectEvent),
}

impl Event {
    pub fn member_added(member: Member) -> Self {
        Self::MemberAdded { member: Arc::new(member), message_id: random_id(6) }
    }

    pub fn finished(member: &str, outcome: Outcome) -> Self {
        Self::Finished { member: member.to_owned(), outcome: Arc::new(outcome) }
    }
}

/// What an attempt is to start from. The work of dependencies that the baseline lacks is merged onto it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Order {
    /// A checked commit; the snapshot if there is none.
    pub baseline: Option<Oid>,
    /// The members whose work the baseline holds.
    pub includes: Vec<String>,
    /// Why there is another attempt, for the brief.
    pub reason: Option<String>,
    /// A person does this attempt, and gets the earlier edits even where they conflict.
    pub resolve: bool,
    /// A stored tree to put on disk in place of the start's, such as dependencies' work with conflict markers.
    pub seed: Option<Oid>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Assignment {
    /// The commit from which the attempt's changes count.
    pub start: Oid,
    /// The members whose unchecked work is in `start`.
    pub built_on: Vec<String>,
    /// `None` for an attempt on another machine.
    pub worktree: Option<PathBuf>,
    pub task_id: String,
    pub agent_id: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Outcome {
    /// What it left on disk, also if it failed.
    pub work: Option<Work>,
    pub failure: Option<Failure>,
    pub summary: String,
    pub test_results: Vec<TestResult>,
    pub risks: Vec<String>,
    pub tokens: Tokens,
    pub tool_calls: Vec<ToolCall>,
    /// What the report should say besides, such as that the shared config changed meanwhile.
    pub notes: Vec<String>,
    #[serde(default, rename = "account")]
    pub capture: CaptureRecord,
}

/// What was seen in the worktree and cannot be seen in the work's commit.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CaptureRecord {
    pub doubts: Vec<Doubt>,
    /// Those that the work or its commits hold.
    pub secrets: Vec<Secret>,
    /// That of the member's own commit, if it made just one.
    pub message: Option<String>,
    /// The files that `setup` changed, if it ran on the snapshot.
    pub changed_by_setup: Option<Vec<BString>>,
    /// Commits with edits that are no part of the work. They outlast its landing.
    pub aside: Vec<Oid>,
    /// The commit of a person's on the member's branch, if the work was taken from there.
    pub tip: Option<Oid>,
}

impl Outcome {
    pub fn failed(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { failure: Some(Failure::new(kind, message)), ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    /// The attempt's start, or the newer commit of the base that it went on to build on.
    pub start: Oid,
    /// Descends from `start`, or is `start` if nothing changed.
    pub commit: Oid,
    pub tree: Oid,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    Exit,
    Timeout,
    Setup,
    Hook,
    Test,
    NoDiff,
    Agent,
    Dependency,
    Cancelled,
    Lost,
}

impl FailureKind {
    /// As reports spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Exit => "exit",
            Self::Timeout => "timeout",
            Self::Setup => "setup",
            Self::Hook => "hook",
            Self::Test => "test",
            Self::NoDiff => "no-diff",
            Self::Agent => "agent",
            Self::Dependency => "dependency",
            Self::Cancelled => "cancelled",
            Self::Lost => "lost",
        }
    }
}

/// That many random bytes, in hex.
pub fn random_id(bytes: usize) -> String {
    (0..bytes * 2).map(|_| fastrand::digit(16)).collect()
}
