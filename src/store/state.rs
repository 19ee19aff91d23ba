//! A run's state: the fold of its journal.

use std::collections::BTreeSet;
use std::sync::Arc;

use bstr::BString;
use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::judgement::AttemptId;
use super::ledger::{Ledger, Standing};
use super::member::{Attempt, MemberState, Phase};
use super::{Event, Order, PlanFile};
use crate::conflict::Finding;
use crate::error::{Error, Result};
use crate::plan::Plan;

#[derive(Debug, Clone, Default)]
pub struct State {
    /// In plan order, then those that were added.
    pub members: Vec<MemberState>,
    /// A supervisor has started and has not said that it stopped. Whether it lives, only its lock can tell.
    pub supervised: bool,
    /// Why the last exchange with the run's remote failed.
    pub remote_fault: Option<String>,
    pub ledger: Ledger,
    /// The plan and its file, if they were read again.
    pub(super) reloaded: Option<(Arc<Plan>, Option<PlanFile>)>,
    positions: FxHashMap<String, usize>,
}

impl State {
    pub fn apply(&mut self, at: Timestamp, event: &Event) {
        match event {
            Event::MemberAdded { member, message_id } => {
                self.positions.insert(member.name.clone(), self.members.len());
                let attempts = vec![Attempt::queued(1, Order::default(), at)];
                let (spec, message_id) = (member.clone(), message_id.clone());
                self.members.push(MemberState { spec, message_id, attempts, worktree: None });
            }
            Event::Reloaded { plan, file } => {
                for member in &plan.members {
                    if let Some(position) = self.position(&member.name) {
                        self.members[position].spec = Arc::new(member.clone());
                    }
                }
                self.ledger.forget_judgements();
                self.reloaded = Some((plan.clone(), file.clone()));
            }
            Event::RemoteFault(fault) => self.remote_fault.clone_from(fault),
            Event::SupervisorStarted => self.supervised = true,
            Event::SupervisorStopped => self.supervised = false,
            Event::Collect(event) => self.ledger.apply(event),
            Event::Queued { member, .. }
            | Event::Assigned { member, .. }
            | Event::Started { member }
            | Event::Finished { member, .. }
            | Event::Recaptured { member, .. }
            | Event::CancelAsked { member }
            | Event::WorktreeGone { member } => {
                if let Some(&position) = self.positions.get(member) {
                    self.members[position].apply(at, event);
                }
            }
        }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.positions.get(name).copied()
    }

    pub fn everyone(&self) -> BTreeSet<usize> {
        (0..self.members.len()).collect()
    }

    pub fn is_current(&self, id: &AttemptId) -> bool {
        self.position(&id.member).is_some_and(|position| *id == self.members[position].attempt_id())
    }

    /// Whether a member has finished work that has not landed.
    pub fn awaits_landing(&self, member: &MemberState) -> bool {
        member.phase() == Phase::Succeeded && !matches!(self.ledger.standing(member), Standing::Landed)
    }

    /// The findings that still apply: those about what has landed or waits to, and those about each held member.
    pub fn findings(&self) -> Vec<&Finding> {
        let ledger = &self.ledger;
        let about_held = self.members.iter().flat_map(|member| match ledger.standing(member) {
            Standing::Held(_, judgement) => judgement.findings_about(member.name()).collect(),
            _ => Vec::new(),
        });
        let about_merged = ledger.waiting().into_iter().chain(&ledger.landings).flat_map(|judgement| {
            let is_held = |name: &String| judgement.held.iter().any(|held| held.entry.member == *name);
            judgement.findings.iter().filter(move |finding| !finding.modified_by.iter().any(is_held))
        });
        about_held.chain(about_merged).unique_by(|finding| &finding.id).collect()
    }

    /// The files that `setup` changes on the snapshot, if any member has seen that.
    pub fn changed_by_setup(&self) -> Option<BTreeSet<BString>> {
        let outcomes = self.members.iter().flat_map(MemberState::outcomes);
        let mut seen = outcomes.filter_map(|outcome| outcome.capture.changed_by_setup.as_ref()).peekable();
        seen.peek()?;
        Some(seen.flatten().cloned().collect())
    }

    /// The member with this name or message id.
    pub fn member(&self, key: &str) -> Result<&MemberState> {
        let by_name = self.position(key).map(|position| &self.members[position]);
        by_name.or_else(|| self.members.iter().find(|member| member.message_id == key)).ok_or_else(|| self.unknown(key))
    }

    /// The members with these names or message ids, in plan order: all if there are none, and a split member's shards.
    pub fn select(&self, keys: &[String]) -> Result<Vec<&MemberState>> {
        if let Some(key) = keys.iter().find(|key| !self.members.iter().any(|member| member.answers_to(key))) {
            return Err(self.unknown(key));
        }
        let chosen = |member: &&MemberState| keys.is_empty() || keys.iter().any(|key| member.answers_to(key));
        Ok(self.members.iter().filter(chosen).collect())
    }

    fn unknown(&self, key: &str) -> Error {
        let error = Error::refused(format!("this run has no member named {key}"));
        let names = self.members.iter().rev().map(MemberState::name);
        match names.map(|name| (strsim::jaro_winkler(key, name), name)).max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((likeness, name)) if likeness > 0.75 => error.hint(format!("did you mean {name}?")),
            _ => error.hint("`git teams status` lists the members"),
        }
    }
}
