//! Which findings a judgement reports, out of all the combinations that were checked.

use std::collections::HashSet;

use itertools::Itertools;

use super::candidates::Candidates;
use super::draft::Draft;
use crate::collect::order::Members;
use crate::conflict::{Analysis, Finding, Kind, Severity, listed};
use crate::error::Result;
use crate::store::HoldReason;

/// The result's findings, and those about held members from the first check and from each check that held one.
pub fn reported(candidates: &mut Candidates, draft: &mut Draft) -> Result<Vec<Finding>> {
    let mut findings = draft.findings.clone();
    if !draft.kept.is_empty() {
        findings.extend(candidates.analysis(&draft.kept)?.findings.iter().cloned());
    }
    let reasons: HashSet<_> = draft.held.values().filter_map(HoldReason::finding).collect();
    let Some(first) = candidates.analyses().next() else { return Ok(findings) };
    let at_first: HashSet<_> = first.findings.iter().map(|finding| &finding.id).collect();
    let held_one = |analysis: &&Analysis| analysis.findings.iter().any(|finding| reasons.contains(finding.id.as_str()));
    let checks = [first].into_iter().chain(candidates.analyses().filter(held_one));
    let about_held = checks
        .flat_map(|analysis| &analysis.findings)
        .filter(|finding| !candidates.involved(finding).is_subset(&draft.kept));
    let follows = |finding: &Finding| !at_first.contains(&finding.id) && finding.severity > Severity::Note;
    let (knock_ons, causes): (Vec<_>, Vec<_>) = about_held.unique_by(|finding| &finding.id).cloned().partition(follows);
    findings.extend(causes);
    for mut knock_on in knock_ons {
        match cause_of(candidates, draft, &findings, &knock_on)? {
            Some(cause) => absorb(candidates, draft, &mut findings[cause], knock_on),
            None => {
                knock_on.help.get_or_insert("it arises only once others are held: their work mends it".into());
                findings.push(Finding { is_knock_on: true, ..knock_on });
            }
        }
    }
    findings.iter_mut().for_each(tell_who_waits);
    Ok(findings.into_iter().unique_by(|finding| finding.id.clone()).collect())
}

/// If `api` renames a function and is held for a caller that it missed, the members that call the new name cannot land
/// either. That is one fault.
fn cause_of(
    candidates: &mut Candidates,
    draft: &Draft,
    findings: &[Finding],
    knock_on: &Finding,
) -> Result<Option<usize>> {
    let is_about_use =
        |finding: &Finding| matches!(finding.kind, Kind::Dangling | Kind::Signature) && !finding.is_knock_on;
    // A clash between two sides is a fault of its own, even if a third was meant to mend it.
    if !is_about_use(knock_on) || knock_on.causes().iter().any(|sides| sides.len() > 1) {
        return Ok(None);
    }
    let holds = |(&member, why): (&usize, &HoldReason)| {
        let cause = findings.iter().position(|finding| why.finding() == Some(&finding.id) && is_about_use(finding))?;
        Some((cause, Members::from([member])))
    };
    // Members whose lines conflict may need each other.
    let conflicts = findings.iter().enumerate().filter(|(_, finding)| finding.kind.is_textual());
    let conflicts = conflicts.map(|(cause, finding)| (cause, candidates.involved(finding)));
    let suspects = draft.held.iter().filter_map(holds).chain(conflicts).collect_vec();
    for (cause, members) in suspects {
        let together = &(&draft.kept | &candidates.involved(knock_on)) | &members;
        if !candidates.analysis(&together)?.findings.iter().any(|finding| {
            (finding.kind, &finding.symbol) == (knock_on.kind, &knock_on.symbol) && finding.id != findings[cause].id
        }) {
            return Ok(Some(cause));
        }
    }
    Ok(None)
}

fn absorb(candidates: &Candidates, draft: &mut Draft, cause: &mut Finding, knock_on: Finding) {
    for why in draft.held.values_mut().filter(|why| why.finding() == Some(&knock_on.id)) {
        *why = HoldReason::Finding { finding: cause.id.clone() };
    }
    // A conflict in the text is for the side that was left out to mend, which comes last.
    let at_fault =
        if cause.kind.is_textual() { &cause.modified_by[cause.modified_by.len() - 1..] } else { &cause.modified_by };
    let waiting = knock_on
        .modified_by
        .iter()
        .filter(|name| !at_fault.contains(name) && !cause.waiting.contains(name))
        .cloned()
        .collect_vec();
    let joining = waiting.iter().filter(|name| !cause.modified_by.contains(name)).cloned().collect_vec();
    cause.modified_by.splice(..0, joining);
    cause.waiting.extend(waiting);
    if cause.kind.is_textual() {
        return;
    }
    cause.modified_by.sort_by_key(|name| candidates.state.position(name));
    let is_new = |place: &&_| !cause.locations.contains(place);
    cause.locations.extend(knock_on.locations.iter().filter(is_new).cloned().collect_vec());
}

fn tell_who_waits(finding: &mut Finding) {
    if !finding.waiting.is_empty() {
        let wait = format!("{} cannot land until this is mended", listed(&finding.waiting));
        finding.help = Some(finding.help.take().into_iter().chain([wait]).join("; "));
    }
}
