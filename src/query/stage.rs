//! How far an attempt has come, in one word.

use serde::{Serialize, Serializer};

use crate::store::{Attempt, MemberState, Phase, Standing, State};

/// Ordered by how much each calls for a look.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Running,
    /// A person has it.
    Manual,
    Failed,
    Held,
    Waiting,
    /// Not yet judged.
    Finished,
    Merged,
    Landed,
    /// It did not fail, but another attempt followed.
    Replaced,
}

impl Stage {
    pub fn of(state: &State, member: &MemberState) -> Self {
        match (member.phase(), state.ledger.standing(member)) {
            (Phase::Waiting, _) => Self::Waiting,
            (Phase::Running, _) if member.is_manual() => Self::Manual,
            (Phase::Running, _) => Self::Running,
            (Phase::Failed, _) => Self::Failed,
            (Phase::Succeeded, Standing::Unjudged) => Self::Finished,
            (Phase::Succeeded, Standing::Held(..)) => Self::Held,
            (Phase::Succeeded, Standing::Merged) => Self::Merged,
            (Phase::Succeeded, Standing::Landed) => Self::Landed,
        }
    }

    pub fn of_attempt(state: &State, member: &MemberState, attempt: &Attempt) -> Self {
        match &attempt.outcome {
            _ if attempt.number == member.current().number => Self::of(state, member),
            Some(outcome) if outcome.failure.is_some() => Self::Failed,
            _ => Self::Replaced,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Manual => "manual",
            Self::Failed => "failed",
            Self::Held => "held",
            Self::Waiting => "waiting",
            Self::Finished => "finished",
            Self::Merged => "merged",
            Self::Landed => "landed",
            Self::Replaced => "replaced",
        }
    }
}

impl Serialize for Stage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
