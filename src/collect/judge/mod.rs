//! One judgement: merge, check, verify, write the result's commits, and record it.

mod base_sides;
mod candidate;
pub mod candidates;
mod commits;
mod draft;
mod findings;
pub mod test_checkout;
mod verify_runner;

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;

use self::candidates::Candidates;
use self::draft::decide;
use self::test_checkout::TestCheckout;
use super::order::Members;
use super::presence::missing_from;
use super::selection::Selection;
use super::session::{Session, pin};
use super::target::branch_at;
use crate::error::Result;
use crate::git::{Oid, quote_for_terminal};
use crate::store::{CollectEvent, Held, HoldReason, Judgement};
use crate::text::some_of;
use crate::{crash, fanout};

impl Session<'_> {
    /// Judges the selected members against the base as it is now.
    pub fn judge(&mut self, selection: &Selection) -> Result<()> {
        let (repo, run, state, onto) = (self.repo, self.run, &self.state, self.target()?.onto);
        let mut candidates = Candidates::new(repo, run, state, onto, &selection.members)?;
        let (draft, findings, merged) = TestCheckout::with(repo, run, state, onto, |checkout| {
            let mut refused = refused(&candidates, checkout, selection)?;
            let members = &candidates.members() - &refused.keys().copied().collect();
            let mut draft = decide(&mut candidates, checkout, self.observer, &members)?;
            draft.held.append(&mut refused);
            let findings = findings::reported(&mut candidates, &mut draft)?;
            let merged = commits::write(&mut candidates, checkout, &draft.kept, &findings)?;
            Ok((draft, findings, merged))
        })?;
        let result = (!merged.is_empty()).then(|| candidates.analysis(&draft.kept).cloned()).transpose()?;
        let entry = |member: usize| state.members[member].attempt_id();
        let judgement = Judgement {
            onto,
            stale: self.is_stale(onto),
            tree: result.as_ref().map(|result| result.tree),
            notes: result.as_ref().map_or(Ok(Vec::new()), |result| notes(&candidates, &draft.kept, result.tree))?,
            unchecked: result.as_ref().map(|result| result.unchecked.clone()).unwrap_or_default(),
            line_checked: result.map(|result| result.line_checked).unwrap_or_default(),
            merged,
            held: draft.held.into_iter().map(|(member, why)| Held { entry: entry(member), why }).collect(),
            findings,
            verify: draft.verify,
            required: selection.required.clone(),
            onto_branch: Some(branch_at(repo, run, onto).clone()),
        };
        crash::point("collect-merged");
        if let Some(result) = judgement.result() {
            pin(self.repo, self.run, result)?;
        }
        self.point_result_branch(judgement.result())?;
        crash::point("collect-result-kept");
        self.record(CollectEvent::Judged(Arc::new(judgement)))
    }

    /// Whether the latest judgement was about just this work on just this base.
    pub fn has_judged(&self, selection: &Selection) -> Result<bool> {
        let onto = self.target()?.onto;
        let latest = self.state.ledger.latest.as_ref().filter(|latest| latest.onto == onto);
        Ok(latest.is_some_and(|latest| latest.entries().cloned().counts() == selection.entries(&self.state).counts()))
    }

    fn is_stale(&self, onto: Oid) -> bool {
        let mut expected = self.run.snapshot;
        for landing in self.state.ledger.landings.iter() {
            if landing.onto == expected {
                expected = landing.result().unwrap_or(expected);
            }
        }
        onto != expected
    }
}

/// The members that are held whatever the others do: by the reviewer, or by the commit-msg hook.
fn refused(
    candidates: &Candidates,
    checkout: &mut TestCheckout,
    selection: &Selection,
) -> Result<BTreeMap<usize, HoldReason>> {
    let mut refused = BTreeMap::new();
    for member in candidates.members().into_iter().filter(|&member| !candidates.side(member).changes.is_empty()) {
        if let Err(output) = commits::message_for(candidates, checkout, member, "")? {
            refused.insert(member, HoldReason::Message { output });
        }
    }
    refused.extend(selection.vetoes.iter().map(|(&member, why)| (member, HoldReason::Veto { message: why.clone() })));
    Ok(refused)
}

/// What is worth knowing about a result, and is no finding.
fn notes(candidates: &Candidates, kept: &Members, tree: Oid) -> Result<Vec<String>> {
    let Candidates { repo, run, state, onto, .. } = *candidates;
    let mut notes = Vec::new();
    if state.ledger.landings.is_empty() && *branch_at(repo, run, onto) != run.base {
        let base_tip = repo.resolve(&run.base).unwrap_or(run.snapshot);
        notes.extend(fanout::note_on_existing_target(repo, &run.base, &run.target, base_tip)?);
    }
    for (&carried, &carrier) in candidates.carriers.iter().filter(|(_, carrier)| kept.contains(carrier)) {
        let mut dropped = missing_from(repo, state.members[carried].work().expect("it awaits landing"), tree)?;
        dropped.retain(|change| change.new == change.old);
        if !dropped.is_empty() {
            let files = some_of(dropped.iter().map(|change| quote_for_terminal(&change.path)));
            let (name, carrier) = (candidates.name(carried), candidates.name(carrier));
            notes.push(format!("{carrier} left out what {name} did to {files}; that stays on {}", run.branch(name)));
        }
    }
    Ok(notes)
}
