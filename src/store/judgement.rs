//! One decision of collect: who merged, who is held and why, and what `verify` said.

use bstr::BString;
use serde::{Deserialize, Serialize};

use crate::conflict::{Finding, Unchecked};
use crate::git::Oid;

/// One attempt of one member.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AttemptId {
    pub member: String,
    pub attempt: u32,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Judgement {
    /// The base's commit that the members were merged onto.
    pub onto: Oid,
    /// The base had moved, other than by this run's landings.
    pub stale: bool,
    /// The result's tree, if any member merged.
    pub tree: Option<Oid>,
    /// In the order of the merge.
    pub merged: Vec<Merged>,
    pub held: Vec<Held>,
    pub findings: Vec<Finding>,
    pub line_checked: Vec<BString>,
    #[serde(default)]
    pub unchecked: Vec<Unchecked>,
    pub verify: Option<Verification>,
    /// Under `require_all`, the members without which nothing lands.
    pub required: Vec<String>,
    /// The branch whose tip `onto` was.
    #[serde(default)]
    pub onto_branch: Option<String>,
    /// What the report should say besides.
    #[serde(default)]
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Merged {
    pub entry: AttemptId,
    /// The result up to and including this member.
    pub commit: Oid,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Held {
    pub entry: AttemptId,
    pub why: HoldReason,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
pub enum HoldReason {
    Finding { finding: String },
    Verify { finding: String, output: CommandOutput },
    Dependency { member: String },
    Veto { message: String },
    Message { output: CommandOutput },
}

/// What a failed `verify` or hook printed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct CommandOutput {
    pub log: String,
    pub tail: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Verification {
    /// The tree on which the command passed: the result's, unless a `verify` finding was accepted.
    pub passed: Option<Oid>,
    pub runs: u32,
    pub duration_ms: u64,
    /// It both failed and passed on one tree.
    pub flaky: bool,
    /// It fails on the base too.
    pub base_failure: Option<CommandOutput>,
    /// It fails too often at random to tell whether the result passes.
    #[serde(default)]
    pub undecided: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Obstacle {
    pub message: String,
    pub hints: Vec<String>,
}

impl Judgement {
    pub fn result(&self) -> Option<Oid> {
        self.merged.last().map(|merged| merged.commit)
    }

    pub fn entries(&self) -> impl Iterator<Item = &AttemptId> {
        self.merged.iter().map(|merged| &merged.entry).chain(self.held.iter().map(|held| &held.entry))
    }

    pub fn has_merged(&self, member: &str) -> bool {
        self.merged.iter().any(|merged| merged.entry.member == member)
    }

    /// Whether `verify` neither passed the result nor found anyone to blame.
    pub fn is_unverified(&self) -> bool {
        self.verify.as_ref().is_some_and(|verify| verify.base_failure.is_some() || verify.undecided)
    }

    pub fn finding(&self, id: &str) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.id == id)
    }

    pub fn findings_about(&self, member: &str) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |finding| finding.modified_by.iter().any(|name| name == member))
    }
}

impl HoldReason {
    pub fn finding(&self) -> Option<&str> {
        match self {
            Self::Finding { finding } | Self::Verify { finding, .. } => Some(finding),
            Self::Dependency { .. } | Self::Veto { .. } | Self::Message { .. } => None,
        }
    }
}
