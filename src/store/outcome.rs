//! How an attempt ended, and what it left.

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::agent::{TestResult, Tokens, ToolCall};
use crate::error::{Error, Result};
use crate::git::{Change, Oid, Repo};
use crate::worktree::{Doubt, Secret};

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

impl Outcome {
    pub fn failed(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { failure: Some(Failure::new(kind, message)), ..Self::default() }
    }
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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Work {
    /// The attempt's start, or the newer commit of the base that it went on to build on.
    pub start: Oid,
    /// Descends from `start`, or is `start` if nothing changed.
    pub commit: Oid,
    pub tree: Oid,
}

impl Work {
    pub fn changes(&self, repo: &Repo) -> Result<Vec<Change>> {
        repo.changes(repo.tree_of(self.start)?, self.tree)
    }

    /// True once the run has ended and `git gc` has removed it.
    pub fn is_pruned(&self, repo: &Repo) -> bool {
        !(repo.contains(self.start) && repo.contains(self.tree))
    }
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

/// A command could not be started at all.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(FailureKind::Setup, error.message)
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
