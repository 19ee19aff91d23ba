//! What collect has decided about a run.

use std::sync::Arc;

use bstr::BString;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{MemberState, State};
use crate::agent::Tokens;
use crate::conflict::Finding;
use crate::git::Oid;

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

/// One attempt of one member.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AttemptId {
    pub member: String,
    pub attempt: u32,
}

impl AttemptId {
    pub fn of(member: &MemberState) -> Self {
        Self { member: member.name().to_owned(), attempt: member.current().number }
    }

    pub fn is_current(&self, state: &State) -> bool {
        state.position(&self.member).is_some_and(|position| *self == Self::of(&state.members[position]))
    }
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
}

impl HoldReason {
    pub fn finding(&self) -> Option<&str> {
        match self {
            Self::Finding { finding } | Self::Verify { finding, .. } => Some(finding),
            Self::Dependency { .. } | Self::Veto { .. } | Self::Message { .. } => None,
        }
    }
}

/// Where a member's current attempt stands with collect.
#[derive(Debug, Clone, Copy)]
pub enum Standing<'a> {
    Unjudged,
    Held(&'a HoldReason, &'a Judgement),
    /// In a result that has not landed.
    Merged,
    Landed,
}

#[derive(Debug, Clone, Default)]
pub struct Ledger {
    pub latest: Option<Arc<Judgement>>,
    /// Those that have not been undone, oldest first.
    pub landings: Vec<Arc<Judgement>>,
    pub blocked: Option<Obstacle>,
    pub accepted: FxHashSet<String>,
    /// The attempts that an accepted finding had held, each with that finding's id.
    pub accepted_holds: FxHashSet<(AttemptId, String)>,
    /// For an attempt, the one that stands in for it.
    carriers: FxHashMap<AttemptId, AttemptId>,
    pub approved: FxHashSet<AttemptId>,
    /// The trees on which `verify` has passed.
    pub verified: FxHashSet<Oid>,
    /// `verify` has both failed and passed on one tree.
    pub flaky: bool,
    /// A result, and the commit that takes it back, from an undo that has not been seen to end.
    pub undoing: Option<(Oid, Oid)>,
    /// A landing was reverted, so the base holds members' commits without their work.
    pub reverted: bool,
    pub cleaned: bool,
    /// Work was deleted on purpose, so nothing may bring the run back to life.
    pub discarded: bool,
    holds: FxHashMap<AttemptId, (HoldReason, Arc<Judgement>)>,
    latest_landed: bool,
}

impl Ledger {
    pub fn apply(&mut self, event: &CollectEvent) {
        match event {
            CollectEvent::Judged(judgement) => self.note_judgement(judgement),
            CollectEvent::Accepted { finding, held } => {
                self.accepted.insert(finding.id.clone());
                self.accepted_holds.extend(held.iter().map(|entry| (entry.clone(), finding.id.clone())));
            }
            CollectEvent::Carries { by, carried } => {
                self.carriers.extend(carried.iter().map(|entry| (entry.clone(), by.clone())));
            }
            CollectEvent::Reviewed { approved, .. } => self.approved.extend(approved.iter().cloned()),
            CollectEvent::Blocked(obstacle) => self.blocked = Some(obstacle.clone()),
            CollectEvent::Landed { .. } => {
                self.landings.extend(self.latest.clone());
                (self.latest_landed, self.blocked) = (true, None);
            }
            CollectEvent::Undoing { result, commit } => self.undoing = Some((*result, *commit)),
            CollectEvent::Undone { result, revert } => {
                self.reverted |= revert.is_some();
                self.undoing = None;
                self.landings.retain(|landing| landing.result() != Some(*result));
                self.holds.clear();
                (self.latest, self.blocked, self.cleaned) = (None, None, self.discarded);
            }
            CollectEvent::Withdrawn { members } => {
                for landing in &mut self.landings {
                    Arc::make_mut(landing).merged.retain(|merged| !members.contains(&merged.entry.member));
                }
                self.landings.retain(|landing| !landing.merged.is_empty());
                self.holds.clear();
                (self.latest, self.blocked) = (None, None);
            }
            CollectEvent::Cleaned => self.cleaned = true,
            CollectEvent::Discarded => {
                self.latest.take_if(|_| !self.latest_landed);
                (self.discarded, self.blocked) = (true, None);
            }
        }
    }

    /// What has not landed was judged by another plan.
    pub(super) fn forget_judgements(&mut self) {
        self.latest.take_if(|_| !self.latest_landed);
        self.holds.clear();
        self.verified.clear();
        (self.blocked, self.flaky) = (None, false);
    }

    /// The member that stands in for this attempt, in whichever attempt of its own.
    pub fn carrier_of(&self, entry: &AttemptId) -> Option<&str> {
        self.carriers.get(entry).map(|carrier| carrier.member.as_str())
    }

    fn note_judgement(&mut self, judgement: &Arc<Judgement>) {
        for merged in &judgement.merged {
            self.holds.remove(&merged.entry);
        }
        self.holds
            .extend(judgement.held.iter().map(|held| (held.entry.clone(), (held.why.clone(), judgement.clone()))));
        self.flaky |= judgement.verify.as_ref().is_some_and(|verify| verify.flaky);
        self.verified.extend(judgement.verify.as_ref().and_then(|verify| verify.passed));
        (self.latest, self.latest_landed, self.blocked) = (Some(judgement.clone()), false, None);
    }

    /// The latest judgement, if it has a result that has not landed.
    pub fn waiting(&self) -> Option<&Arc<Judgement>> {
        self.latest.as_ref().filter(|latest| !self.latest_landed && latest.result().is_some())
    }

    pub fn landing_of(&self, member: &str) -> Option<&Judgement> {
        self.landings.iter().map(Arc::as_ref).find(|landing| landing.has_merged(member))
    }

    pub fn standing(&self, member: &MemberState) -> Standing<'_> {
        if self.landing_of(member.name()).is_some() {
            Standing::Landed
        } else if self
            .waiting()
            .is_some_and(|waiting| waiting.merged.iter().any(|merged| merged.entry == AttemptId::of(member)))
        {
            Standing::Merged
        } else {
            self.holds
                .get(&AttemptId::of(member))
                .map_or(Standing::Unjudged, |(why, judgement)| Standing::Held(why, judgement))
        }
    }

    /// The members that `require_all` still misses in the waiting result.
    pub fn missing(&self) -> Vec<&str> {
        let Some(waiting) = self.waiting() else { return Vec::new() };
        let required = waiting.required.iter().map(String::as_str);
        required.filter(|member| !waiting.has_merged(member) && self.landing_of(member).is_none()).collect()
    }
}

impl State {
    /// The findings that still apply: those about what has landed or waits to, and those about each held member.
    pub fn findings(&self) -> Vec<&Finding> {
        let ledger = &self.ledger;
        let about_held = self.members.iter().flat_map(|member| match ledger.standing(member) {
            Standing::Held(_, judgement) => findings_about(judgement, member.name()).collect(),
            _ => Vec::new(),
        });
        let about_merged = ledger.waiting().into_iter().chain(&ledger.landings).flat_map(|judgement| {
            let is_held = |name: &String| judgement.held.iter().any(|held| held.entry.member == *name);
            judgement.findings.iter().filter(move |finding| !finding.modified_by.iter().any(is_held))
        });
        about_held.chain(about_merged).unique_by(|finding| &finding.id).collect()
    }
}

pub fn findings_about<'a>(judgement: &'a Judgement, member: &str) -> impl Iterator<Item = &'a Finding> {
    judgement.findings.iter().filter(move |finding| finding.modified_by.iter().any(|name| name == member))
}
