//! One member's work as a side, with what is wrong with it whatever the others do.

use crate::conflict::{self, Finding, Given, Kind, Side};
use crate::error::Result;
use crate::git::{Oid, Repo, quote_for_terminal};
use crate::store::{Attempt, MemberState, Run, Standing, State};

pub struct Candidate {
    pub side: Side,

    pub findings: Vec<Finding>,
}

impl Candidate {
    pub fn new(repo: &Repo, run: &Run, state: &State, member: &MemberState, onto: Oid) -> Result<Self> {
        let work = member.work().expect("a member that succeeded has work");
        // If the user has merged a held member's branch by hand, nothing of it is left to merge.
        let by_hand = member.outcome().and_then(|outcome| outcome.capture.tip);
        let was_held = matches!(state.ledger.standing(member), Standing::Held(..));
        let tip = by_hand.or(was_held.then_some(work.commit));
        let is_merged = !state.ledger.reverted && tip.is_some_and(|tip| repo.is_reached(tip, &[onto]));
        let start = if is_merged { work.tree } else { repo.tree_of(work.start)? };
        let side = Side::between(repo, member.name(), work.commit, start, work.tree)?;
        let in_scope = |change: &crate::git::Change| member.spec.scope.contains(change.path.as_ref());
        let mut findings = conflict::scope_findings(repo, &side, in_scope, run.plan.collect.outside_scope)?;
        findings.extend(strays(repo, run, member, &side)?);
        for doubt in member.outcome().iter().flat_map(|outcome| &outcome.capture.doubts) {
            let is_settled = doubt.commit.is_some_and(|commit| repo.is_ancestor(commit, onto).unwrap_or(false));
            if !is_settled {
                findings.extend(conflict::doubt_finding(&side, doubt));
            }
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
        let overlaps = |it: &&Attempt| it.finished_at > attempt.assigned_at && it.assigned_at < attempt.finished_at;
        let meanwhile = thief.attempts.iter().filter(overlaps);
        let mut doubts =
            meanwhile.filter_map(|theirs| theirs.outcome.as_ref()).flat_map(|outcome| &outcome.capture.doubts);
        let files = &doubts.find(|doubt| doubt.owner.as_ref() == Some(&branch))?.files;
        let file = files.iter().find(|file| side.changes.iter().all(|change| change.path != **file))?;
        let (name, path) = (member.name(), quote_for_terminal(file));
        let message = format!("{name} stashed changes to {path}, and {} popped them", thief.name());
        let finding = Finding::new(Kind::Stray, file.clone(), vec![name.into()], message);
        Some(finding.help("they are back in `git stash list`"))
    })
}
