//! The finished members laid out on the base, so that any combination of them can be merged and checked.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rayon::prelude::*;

use crate::collect::hold::{Checker, Fault};
use crate::collect::order::{DependencyOrder, MemberSet};
use crate::conflict::{self, Analysis, Finding, Given, Kind, Request, Severity, Side, Standard};
use crate::error::Result;
use crate::git::{Oid, Repo, branch_ref, quote_for_terminal};
use crate::store::ledger::{AttemptId, Standing};
use crate::store::{MemberState, Phase, Run, State};

pub struct Candidates<'a> {
    pub repo: &'a Repo,
    pub run: &'a Run,
    pub state: &'a State,
    pub onto: Oid,
    pub dependencies: DependencyOrder,
    /// For a member, the one that stands in for it. Only that one is laid out.
    pub carriers: BTreeMap<usize, usize>,
    /// What is on the base already, which is never held.
    fixed: Vec<Side>,
    by_position: BTreeMap<usize, Candidate>,
    analyses: IndexMap<MemberSet, Analysis>,
}

struct Candidate {
    side: Side,
    /// What is wrong with its change whatever the others do.
    findings: Vec<Finding>,
}

pub fn is_textual(finding: &Finding) -> bool {
    matches!(finding.kind, Kind::Overlap | Kind::Tree) && finding.severity == Severity::Error
}

/// Whether a member has finished work that has not landed.
pub fn awaits_landing(state: &State, member: &MemberState) -> bool {
    member.phase() == Phase::Succeeded && !matches!(state.ledger.standing(member), Standing::Landed)
}

impl<'a> Candidates<'a> {
    /// Lays out those of `members` that await landing.
    pub fn new(repo: &'a Repo, run: &'a Run, state: &'a State, onto: Oid, members: &MemberSet) -> Result<Self> {
        let ready: MemberSet =
            members.iter().copied().filter(|&at| awaits_landing(state, &state.members[at])).collect();
        let carriers = carriers(state, &ready);
        let own = ready.par_iter().filter(|at| !carriers.contains_key(at));
        let by_position = own
            .map(|&at| Ok((at, Candidate::new(repo, run, state, &state.members[at], onto)?)))
            .collect::<Result<_>>()?;
        let (dependencies, fixed) = (DependencyOrder::of(state, &carriers), fixed_sides(repo, run, state, onto)?);
        Ok(Self { repo, run, state, onto, dependencies, carriers, fixed, by_position, analyses: IndexMap::new() })
    }

    pub fn members(&self) -> MemberSet {
        self.by_position.keys().copied().collect()
    }

    pub fn side(&self, member: usize) -> &Side {
        &self.by_position[&member].side
    }

    pub fn own_findings(&self, member: usize) -> &[Finding] {
        &self.by_position[&member].findings
    }

    pub fn name(&self, member: usize) -> &'a str {
        self.state.members[member].name()
    }

    /// The merge and the findings of the base with these members.
    pub fn analysis(&mut self, members: &MemberSet) -> Result<&Analysis> {
        if !self.analyses.contains_key(members) {
            let mut analysis = self.combine(members, conflict::analyse)?;
            analysis.findings.retain(|finding| !self.involved(finding).is_empty());
            analysis.findings.extend(members.iter().flat_map(|member| self.own_findings(*member).iter().cloned()));
            conflict::arrange(&mut analysis.findings);
            self.analyses.insert(members.clone(), analysis);
        }
        Ok(&self.analyses[members])
    }

    pub fn tree(&mut self, members: &MemberSet) -> Result<Oid> {
        if members.is_empty() { self.repo.tree_of(self.onto) } else { Ok(self.analysis(members)?.tree) }
    }

    /// Whether the text of these members merges.
    pub fn merges(&self, members: &MemberSet) -> Result<bool> {
        Ok(self.combine(members, conflict::merge)?.merged_all())
    }

    /// In what this returns, `after` is about the members alone, in merge order.
    fn combine(&self, members: &MemberSet, how: fn(&Request) -> Result<Analysis>) -> Result<Analysis> {
        let in_order = self.dependencies.in_merge_order(members).into_iter().map(|member| self.side(member));
        let sides = self.fixed.iter().chain(in_order).cloned().collect_vec();
        let mut analysis = how(&Request {
            repo: self.repo,
            base_name: &self.run.base,
            base_tree: self.repo.tree_of(self.run.snapshot)?,
            sides: &sides,
            absent: &self.members().difference(members).map(|&member| self.side(member)).collect_vec(),
            standard: Standard::Snapshot,
            union: self.run.plan.collect.union,
        })?;
        analysis.after.drain(..self.fixed.len());
        Ok(analysis)
    }

    /// The members on the bench that a finding names.
    pub fn involved(&self, finding: &Finding) -> MemberSet {
        let named = finding.modified_by.iter().filter_map(|name| self.state.position(name));
        named.filter(|member| self.by_position.contains_key(member)).collect()
    }

    pub fn holds_members(&self, finding: &Finding) -> bool {
        finding.severity >= self.run.plan.collect.hold_on && !self.state.ledger.accepted.contains(&finding.id)
    }

    /// Every combination that has been checked, in the order of asking.
    pub fn analyses(&self) -> impl Iterator<Item = &Analysis> {
        self.analyses.values()
    }
}

impl Checker for Candidates<'_> {
    fn faults(&mut self, members: &MemberSet) -> Result<Vec<Fault>> {
        let whole = self.analysis(members)?.merged_all();
        // While a member is left out for its text, another may seem broken only for the lack of it.
        let counts = |finding: &&Finding| {
            let certain = whole || matches!(finding.kind, Kind::Scope | Kind::Stray);
            if certain { self.holds_members(finding) } else { is_textual(finding) }
        };
        let findings = self.analyses[members].findings.iter().filter(counts);
        Ok(findings.map(|finding| Fault { id: finding.id.clone(), members: self.involved(finding) }).collect())
    }
}

impl Candidate {
    fn new(repo: &Repo, run: &Run, state: &State, member: &MemberState, onto: Oid) -> Result<Self> {
        let work = member.work().expect("a member that succeeded has work");
        // If the user has merged a held member's branch by hand, nothing of it is left to merge.
        let by_hand = member.outcome().and_then(|outcome| outcome.capture.tip);
        let was_held = matches!(state.ledger.standing(member), Standing::Held(..));
        let tip = by_hand.or(was_held.then_some(work.commit)).filter(|_| !state.ledger.reverted);
        let start =
            if tip.is_some_and(|tip| repo.is_reached(tip, &[onto])) { work.tree } else { repo.tree_of(work.start)? };
        let side = Side::between(repo, member.name(), work.commit, start, work.tree)?;
        let in_scope = |change: &crate::git::Change| member.spec.scope.contains(change.path.as_ref());
        let mut findings = conflict::scope_findings(repo, &side, in_scope, run.plan.collect.outside_scope)?;
        findings.extend(strays(repo, run, member, &side)?);
        for doubt in member.outcome().iter().flat_map(|outcome| &outcome.capture.doubts) {
            let is_settled = doubt.commit.is_some_and(|commit| repo.is_ancestor(commit, onto).unwrap_or(false));
            findings.extend(conflict::doubt_finding(&side, doubt).filter(|_| !is_settled));
        }
        findings.extend(stolen_stash(run, state, member, &side));
        Ok(Self { side, findings })
    }
}

pub fn strays(repo: &Repo, run: &Run, member: &MemberState, side: &Side) -> Result<Vec<Finding>> {
    let given = Given {
        snapshot_tree: repo.tree_of(run.snapshot)?,
        bounds: &member.spec.scope,
        excludes: run.excludes.as_deref(),
        secrets: &member.secrets(),
    };
    conflict::stray_findings(repo, side, &given)
}

/// A member whose stash another has popped is missing part of its work.
fn stolen_stash(run: &Run, state: &State, member: &MemberState, side: &Side) -> Option<Finding> {
    let (branch, attempt) = (run.branch(member.name()), member.current());
    state.members.iter().find_map(|thief| {
        let meanwhile = thief
            .attempts
            .iter()
            .filter(|theirs| theirs.finished_at > attempt.assigned_at && theirs.assigned_at < attempt.finished_at);
        let mut doubts =
            meanwhile.filter_map(|theirs| theirs.outcome.as_ref()).flat_map(|outcome| &outcome.capture.doubts);
        let files = &doubts.find(|doubt| doubt.owner.as_ref() == Some(&branch))?.files;
        let file = files.iter().find(|file| side.changes.iter().all(|change| change.path != **file))?;
        let message = format!(
            "{} stashed changes to {}, and {} popped them",
            member.name(),
            quote_for_terminal(file),
            thief.name()
        );
        Some(
            Finding::new(Kind::Stray, file.clone(), vec![member.name().into()], message)
                .help("they are back in `git stash list`"),
        )
    })
}

fn carriers(state: &State, ready: &MemberSet) -> BTreeMap<usize, usize> {
    let carrier_of = |member: usize| {
        state.position(state.ledger.carrier_of(&AttemptId::of(&state.members[member]))?).filter(|at| ready.contains(at))
    };
    let last_carrier = |member| std::iter::successors(carrier_of(member), |&carrier| carrier_of(carrier)).last();
    ready.iter().filter_map(|&member| Some((member, last_carrier(member)?))).collect()
}

/// What leads from the snapshot to `onto`. Members that landed earlier keep their names, so that a later collect
/// gives the same findings and ids as the first; all the rest is one side that is named after the branch.
fn fixed_sides(repo: &Repo, run: &Run, state: &State, onto: Oid) -> Result<Vec<Side>> {
    let mut sides = Vec::new();
    let mut tree = repo.tree_of(run.snapshot)?;
    for landing in &state.ledger.landings {
        if !landing.result().map_or(Ok(false), |result| Ok(repo.contains(result) && repo.is_ancestor(result, onto)?))? {
            continue;
        }
        for merged in &landing.merged {
            let member = state.member(&merged.entry.member)?;
            let Some(work) = member.work().filter(|work| repo.contains(work.commit)) else { continue };
            let side = Side::new(repo, member.name(), work.start, work.commit)?.into_base();
            let merge = repo.merge_trees(side.start_tree, tree, side.tree, [&run.base, member.name()])?;
            if merge.conflicts.is_empty() {
                tree = merge.tree;
                sides.push(side);
            }
        }
    }
    let base_tree = repo.tree_of(onto)?;
    if base_tree != tree {
        let branch = branch_at(repo, run, onto);
        let name = if state.position(branch).is_some() { branch_ref(branch) } else { branch.clone() };
        sides.push(Side::between(repo, name, onto, tree, base_tree)?.into_base());
    }
    Ok(sides)
}

/// The branch whose tip is `onto`: the base, or else the `into` branch.
pub fn branch_at<'r>(repo: &Repo, run: &'r Run, onto: Oid) -> &'r String {
    if run.target == run.base || repo.resolve(&run.base).ok() == Some(onto) { &run.base } else { &run.target }
}
