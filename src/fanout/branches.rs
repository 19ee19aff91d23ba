//! Commits that a person has added to a finished member's branch. They are part of its work.

use super::attempt::{Site, capture, on_disk, pins};
use super::control::hand_in_lock;
use crate::error::Result;
use crate::git::{Commit, Oid, Repo, branch_ref};
use crate::store::{
    Assignment, Attempt, CaptureRecord, Event, Lock, MemberState, Order, Outcome, Run, State, Work, commit_message,
};
use crate::worktree::{Doubt, GivenBase};

/// Records each such branch as one more attempt, which ended as the last did. No branch moves.
pub fn take_up_branches(repo: &Repo, run: &Run, state: &State) -> Result<()> {
    let prefix = branch_ref(&run.branch(""));
    for (name, tip) in repo.references(&prefix)? {
        let Some(at) = state.position(&name[prefix.len()..]) else { continue };
        let is_due = |state: &State| {
            let member = &state.members[at];
            member.is_finished() && is_new(run, member, tip) && state.ledger.landing_of(member.name()).is_none()
        };
        if !is_due(state) {
            continue;
        }
        let _turn = Lock::wait(hand_in_lock(run, &state.members[at]))?;
        let state = run.state()?;
        let member = &state.members[at];
        if !is_due(&state) {
            continue;
        }
        let Some(assignment) = &member.current().assignment else { continue };
        let outcome = outcome_at(repo, run, member, assignment.start, tip)?;
        let (name, order) = (member.name().to_owned(), Order { seed: None, ..member.current().order.clone() });
        let assignment = Assignment { worktree: member.worktree.clone(), ..assignment.clone() };
        run.append([
            Event::Queued { member: name.clone(), order },
            Event::Assigned { member: name.clone(), assignment },
            Event::Started { member: name.clone() },
            Event::finished(&name, outcome),
        ])?;
    }
    Ok(())
}

/// Whether a person has moved the branch to `tip`. A tip of an earlier attempt counts too, provided that the last
/// attempt had moved the branch away from it, which a remote one may not have.
fn is_new(run: &Run, member: &MemberState, tip: Oid) -> bool {
    let Some(outcome) = member.outcome().filter(|outcome| outcome.work.is_some()) else { return !member.knows(tip) };
    let has_moved_it = run.remote.is_none() || outcome.capture.tip.is_some();
    let is_left_there = member.current().tips().any(|own| own == tip) || outcome.capture.aside.contains(&tip);
    !is_left_there && (has_moved_it || !member.knows(tip))
}

fn outcome_at(repo: &Repo, run: &Run, member: &MemberState, start: Oid, tip: Oid) -> Result<Outcome> {
    let last = member.outcome().cloned().unwrap_or_default();
    let mut outcome = Outcome { failure: last.failure, summary: last.summary, risks: last.risks, ..Outcome::default() };
    if let Some(failure) = &mut outcome.failure
        && last.capture.tip.is_none()
    {
        failure.message += &format!(
            ", with your commits; `git teams resolve {0}` and `git teams done {0}` hand them in",
            member.name()
        );
    }
    // In the member's own worktree, a commit may hold what `setup` put there.
    let work = match on_disk::open(repo, member)?.filter(|worktree| worktree.head() == Some(tip)) {
        Some(worktree) => {
            let found = worktree.committed_work(tip, &member.spec.scope)?;
            capture::commit(repo, run, member.name(), &worktree, &found, &mut outcome)?.work
        }
        None => work_at(repo, run, member, last.work.map_or(start, |work| work.start), tip, &mut outcome)?,
    };
    let site = Site::of(run, member, member.current().number + 1);
    pins::pin(repo, &site.pin, work.commit)?;
    if work.commit != tip {
        pins::pin(repo, &site.pin_for("head"), tip)?;
    }
    outcome.capture.doubts.extend(last.capture.doubts);
    Ok(Outcome { work: Some(work), capture: CaptureRecord { tip: Some(tip), ..outcome.capture }, ..outcome })
}

/// The person may have merged the base or the waiting result into the branch, or rebased it.
fn work_at(repo: &Repo, run: &Run, member: &MemberState, start: Oid, tip: Oid, outcome: &mut Outcome) -> Result<Work> {
    let commits = repo.commits_between(&[start], tip)?;
    let [of_base, own] = repo.split_by_reach(commits, start, &[tip], &base_tips(repo, run, member)?)?;
    let files = repo.tree_of(tip)?;
    let given = GivenBase::new(repo, start, of_base.last().map(|commit| commit.id))?;
    let measured = given.measure(repo, &[tip], &[], files)?;
    if !own.is_empty() {
        outcome.capture.message = member.outcome().and_then(|last| last.capture.message.clone());
    }
    outcome.capture.doubts.extend(Doubt::of_older_commit(&measured));
    let commit = if measured.tree == files && repo.is_ancestor(measured.base, tip)? {
        tip
    } else {
        let message =
            commit_message::of_work(repo, run, member.name(), outcome.capture.message.as_deref(), &outcome.summary);
        repo.write_private_commit(measured.tree, &[measured.base], &message)?
    };
    Ok(Work { start: measured.base, commit, tree: measured.tree })
}

/// The commits that the branch may have been rebased onto. An earlier result that holds the member's own work is left
/// out: counted from there, the work would be empty.
fn base_tips(repo: &Repo, run: &Run, member: &MemberState) -> Result<Vec<Oid>> {
    let bases = run.bases(repo)?;
    let works = member.attempts.iter().filter_map(Attempt::work).filter(|work| work.commit != work.start);
    let has_own = |tip: Oid| {
        let is_own = |commit: &Commit| commit_message::is_ours(run, commit, Some(member.name()));
        works.clone().any(|work| repo.is_reached(work.commit, &[tip]))
            || repo.commits_between(&[run.snapshot], tip).is_ok_and(|commits| commits.iter().any(is_own))
    };
    let mut tips = repo.recent_tips(&[&bases[..], &[branch_ref(&run.branch("result"))]].concat())?;
    tips.retain(|&tip| !has_own(tip));
    for name in &bases {
        tips.extend(repo.reference(name)?);
    }
    Ok(tips)
}
