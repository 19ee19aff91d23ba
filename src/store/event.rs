//! What the journal records.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::PlanFile;
use super::judgement::{AttemptId, Judgement, Obstacle};
use super::outcome::Outcome;
use crate::agent::Tokens;
use crate::conflict::Finding;
use crate::git::Oid;
use crate::plan::{Member, Plan};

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
    /// Held members whose work is merged in as if this one depended on them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub builds_on: Vec<String>,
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

/// That many random bytes, in hex.
pub fn random_id(bytes: usize) -> String {
    (0..bytes * 2).map(|_| fastrand::digit(16)).collect()
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CollectEvent {
    Judged(Arc<Judgement>),
    /// The user overruled a finding, by which these attempts were held.
    Accepted {
        finding: Box<Finding>,
        held: Vec<AttemptId>,
    },
    /// The attempt `by` starts with the edits of others, whose text conflicts, and stands in for them.
    Carries {
        by: AttemptId,
        carried: Vec<AttemptId>,
    },
    Reviewed {
        approved: Vec<AttemptId>,
        tokens: Tokens,
    },
    /// The latest judgement's result could not land.
    Blocked(Obstacle),
    /// The latest judgement's result is on the base.
    Landed {
        result: Oid,
    },
    /// The base is about to move to `commit`, which is without `result`.
    Undoing {
        result: Oid,
        commit: Oid,
    },
    Undone {
        result: Oid,
        revert: Option<Oid>,
    },
    /// The base no longer has the work of these members, which had landed.
    Withdrawn {
        members: Vec<String>,
    },
    Cleaned,
    /// `clean --force` deleted work that had not landed.
    Discarded,
}
