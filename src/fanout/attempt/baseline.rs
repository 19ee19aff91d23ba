//! The commit from which an attempt starts: a checked baseline, with its dependencies' work merged in.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::conflict::{self, Analysis, Finding, Request, Severity, Side, Standard};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::store::{MemberState, Order, Run, State};

pub struct Start {
    pub commit: Oid,
    /// The dependencies whose work was merged in.
    pub built_on: Vec<String>,
    /// What is wrong in their merged work.
    pub findings: Vec<Finding>,
}

/// The inner error says why the dependencies' text does not merge.
pub fn start_of(repo: &Repo, run: &Run, state: &State, member: &MemberState) -> Result<Result<Start, String>> {
    let own = &member.current().order;
    let dependencies = ancestors(state, member);
    // A dependency that was retried worked on a newer baseline than the snapshot, and its changes may need it.
    let retried = dependencies.iter().map(|dependency| dependency.current()).filter(|it| it.order.baseline.is_some());
    let unordered = Order::default();
    let theirs = retried.max_by_key(|attempt| attempt.queued_at).map_or(&unordered, |attempt| &attempt.order);
    let orders = if own.baseline.is_some() { vec![own, theirs] } else { vec![theirs] };

    let mut reason = String::new();
    for order in orders {
        let baseline = order.baseline.unwrap_or(run.snapshot);
        let lacking = dependencies.iter().filter(|it| !order.includes.iter().any(|name| name == it.name()));
        let works = lacking.filter_map(|dependency| Some((dependency.name(), dependency.last_work()?)));
        let sides: Vec<_> = works.map(|(name, work)| Side::new(repo, name, work.start, work.commit)).try_collect()?;
        if sides.is_empty() {
            return Ok(Ok(Start { commit: baseline, built_on: Vec::new(), findings: Vec::new() }));
        }
        let (base_tree, union) = (repo.tree_of(baseline)?, run.plan.collect.union);
        let standard = Standard::Snapshot;
        let analysis = conflict::analyse(&Request {
            repo,
            base_name: &run.base,
            base_tree,
            sides: &sides,
            absent: &[],
            standard,
            union,
        })?;
        // A seed shows the conflict to the member, whose task it is.
        if analysis.merged_all() || own.seed.is_some() {
            return join(repo, member, baseline, &sides, analysis).map(Ok);
        }
        let textual = |finding: &&Finding| finding.kind.is_textual();
        reason = analysis.findings.iter().find(textual).map(|finding| finding.message.clone()).unwrap_or_default();
    }
    Ok(Err(format!("not started, because its dependencies' work conflicts: {reason}")))
}

/// All that the member depends on, directly or not, each after its own dependencies.
fn ancestors<'a>(state: &'a State, member: &'a MemberState) -> Vec<&'a MemberState> {
    fn visit<'a>(state: &'a State, of: &MemberState, seen: &mut FxHashSet<usize>, found: &mut Vec<&'a MemberState>) {
        for position in of.dependencies().filter_map(|name| state.position(name)).sorted() {
            if seen.insert(position) {
                visit(state, &state.members[position], seen, found);
                found.push(&state.members[position]);
            }
        }
    }
    let mut found = Vec::new();
    visit(state, member, &mut FxHashSet::default(), &mut found);
    found
}

/// Commits the merged work, unless one dependency's commit is just that.
fn join(repo: &Repo, member: &MemberState, baseline: Oid, sides: &[Side], analysis: Analysis) -> Result<Start> {
    let merged: Vec<_> = sides.iter().zip(&analysis.after).filter_map(|(side, after)| after.map(|_| side)).collect();
    let built_on: Vec<_> = merged.iter().map(|side| side.name.clone()).collect();
    let mut parents = vec![baseline];
    for side in merged.iter().filter(|side| !side.changes.is_empty()) {
        let mut unreached = Vec::new();
        for parent in parents {
            if !repo.is_ancestor(parent, side.commit)? {
                unreached.push(parent);
            }
        }
        parents = unreached.into_iter().chain([side.commit]).collect();
    }
    let commit = match parents[..] {
        [only] if repo.tree_of(only)? == analysis.tree => only,
        _ => {
            let message = format!("Merge what {} builds on\n\n{}\n", member.name(), built_on.join("\n"));
            repo.write_user_commit(analysis.tree, &parents, &message)?
        }
    };
    let findings = analysis.findings.into_iter().filter(|finding| finding.severity > Severity::Note).collect();
    Ok(Start { commit, built_on, findings })
}
