//! Where a run stands with collect: the fold of collect's events.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::judgement::{AttemptId, HoldReason, Judgement, Obstacle};
use super::{CollectEvent, MemberState};
use crate::git::Oid;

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
                self.forget_unlanded();
                (self.discarded, self.blocked) = (true, None);
            }
        }
    }

    /// For a reloaded plan, under which the earlier decisions may not hold.
    pub(super) fn forget_judgements(&mut self) {
        self.forget_unlanded();
        self.holds.clear();
        self.verified.clear();
        (self.blocked, self.flaky) = (None, false);
    }

    fn forget_unlanded(&mut self) {
        if !self.latest_landed {
            self.latest = None;
        }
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
        let id = member.attempt_id();
        if self.landing_of(member.name()).is_some() {
            Standing::Landed
        } else if self.waiting().is_some_and(|waiting| waiting.merged.iter().any(|merged| merged.entry == id)) {
            Standing::Merged
        } else {
            self.holds.get(&id).map_or(Standing::Unjudged, |(why, judgement)| Standing::Held(why, judgement))
        }
    }

    /// The members that `require_all` still misses in the waiting result.
    pub fn missing(&self) -> Vec<&str> {
        let Some(waiting) = self.waiting() else { return Vec::new() };
        let required = waiting.required.iter().map(String::as_str);
        required.filter(|member| !waiting.has_merged(member) && self.landing_of(member).is_none()).collect()
    }
}
