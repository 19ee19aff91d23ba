//! Takes a landing back.

use itertools::Itertools;
use serde::Serialize;

use super::Quiet;
use super::explain::describe;
use super::judge::test_checkout::{TestCheckout, VerifyResult};
use super::session::{Session, pin};
use crate::conflict::{self, Request, Side, Standard};
use crate::crash;
use crate::error::{Error, ErrorKind, Result};
use crate::git::land::{self, Landing};
use crate::git::{Oid, Repo, quote_for_terminal};
use crate::store::{CollectEvent, Judgement, Run, State, commit_message};

#[derive(Debug, Serialize)]
pub struct Undone {
    pub run_id: String,
    /// The branch that the result had landed on.
    pub base: String,
    /// The result that was taken back.
    pub undone: Oid,
    /// Where the base is now.
    pub commit: Oid,
    /// Whether that took a new commit.
    pub reverted: bool,
    pub members: Vec<String>,
    /// The branch that still holds the result.
    pub branch: String,
    /// Whether `collect` would land it again.
    #[serde(skip)]
    pub collectable: bool,
}

pub fn undo(repo: &Repo, run: &Run) -> Result<Undone> {
    let mut quiet = Quiet;
    let mut session = Session::open(repo, run, &mut quiet)?;
    let Some((landing, result)) = last_landing(&session.state) else { return Err(nothing_to_undo(repo, run)?) };
    let landing = landing.clone();
    let target = session.target()?;
    let tip = target.tip.unwrap_or(target.onto);
    let members = landing.merged.iter().map(|merged| merged.entry.member.clone()).collect_vec();
    if !session.has_landed(result)? {
        return Err(Error::refused(format!("{} no longer holds the landing {}", run.target, result.short()))
            .hint("if its commits were rewritten, use `git revert` on those that replaced them"));
    }
    let reverted = tip != result || is_pushed(repo, result)?;
    let commit = if reverted { revert(&session, &landing, result, tip)? } else { landing.onto };
    pin(repo, run, result)?;
    session.point_result_branch(Some(result))?;
    session.restore_branches(&members)?;
    session.record(CollectEvent::Undoing { result, commit })?;
    crash::point("undo-work-kept");
    if commit != tip {
        match land::land(repo, &run.target, Some(tip), commit, &format!("git teams: undo {}", run.id))? {
            Landing::Landed => crash::point("undo-moved"),
            Landing::Blocked(error) => return Err(Error { kind: ErrorKind::Failed, ..error }),
            Landing::Moved => return Err(Error::failed(format!("{} moved meanwhile", run.target)).hint("try again")),
        }
    }
    session.notice_undo()?;
    let collectable = !session.state.ledger.cleaned;
    let (run_id, base) = (run.id.clone(), run.target.clone());
    Ok(Undone { run_id, base, undone: result, commit, reverted, members, branch: run.branch("result"), collectable })
}

/// The last one that moved the base, and its result.
fn last_landing(state: &State) -> Option<(&Judgement, Oid)> {
    let mut landings = state.ledger.landings.iter().rev();
    landings.find_map(|landing| Some((landing.as_ref(), landing.result().filter(|&result| result != landing.onto)?)))
}

fn nothing_to_undo(repo: &Repo, run: &Run) -> Result<Error> {
    let error = Error::refused(format!("run {} has no landing to take back", run.id));
    let has_landed = |other: &Run| other.state().is_ok_and(|state| last_landing(&state).is_some());
    Ok(match Run::all(repo)?.rfind(has_landed) {
        Some(other) => error.hint(format!("for the newest run that has one: `git teams undo --run {}`", other.id)),
        None => error,
    })
}

fn is_pushed(repo: &Repo, commit: Oid) -> Result<bool> {
    let remote = repo.references("refs/remotes/")?;
    repo.with_history(|history| {
        let has_it = remote.iter().map(|&(_, tip)| history.is_ancestor(commit, tip));
        has_it.process_results(|mut has_it| has_it.contains(&true))
    })
}

/// A commit on `tip` without the landing's changes; `tip` itself if it is without them already.
fn revert(session: &Session, landing: &Judgement, result: Oid, tip: Oid) -> Result<Oid> {
    let (repo, run) = (session.repo, session.run);
    let [after, now, before] = [repo.tree_of(result)?, repo.tree_of(tip)?, repo.tree_of(landing.onto)?];
    let merge = repo.merge_trees(after, now, before, [&run.target, "undo"])?;
    let range = format!("{}..{}", landing.onto.short(), result.short());
    let by_hand = format!("revert it by hand: `git revert --no-commit -m 1 $(git rev-list --first-parent {range})`");
    if !merge.conflicts.is_empty() {
        let files = merge.conflicts.iter().map(|conflict| quote_for_terminal(&conflict.path)).unique().join(", ");
        return Err(Error::failed(format!(
            "the landing cannot be reverted, since later commits changed the same lines of {files}"
        ))
        .hint(by_hand));
    }
    if merge.tree == now {
        return Ok(tip);
    }
    let names = landing.merged.iter().map(|merged| merged.entry.member.as_str()).collect_vec();
    let body = format!("This reverts {}..{result}.\n\n{}", landing.onto, commit_message::trailers(repo, run, &names));
    let text = TestCheckout::with(repo, run, &session.state, tip, |checkout| {
        // A tree that the base has had before needs no check.
        if merge.tree != before {
            check(repo, run, [result, tip, landing.onto])?;
            verify(checkout, run, [now, merge.tree])?;
        }
        let subjects = ["Revert the landing of run", "revert: the landing of run"];
        let text = checkout.first_accepted(subjects.map(|subject| format!("{subject} {}\n\n{body}", run.id)))?;
        text.map_err(|output| {
            Error::failed(format!("the commit-msg hook refuses the revert's message:\n{}", output.tail))
        })
    });
    let text = text.map_err(|error| error.hint(by_hand))?;
    let commit = repo.write_user_commit(merge.tree, &[tip], &text)?;
    pin(repo, run, commit).map(|()| commit)
}

/// Refuses if what was committed since the landing needs it.
fn check(repo: &Repo, run: &Run, [result, tip, before]: [Oid; 3]) -> Result<()> {
    let sides = [Side::new(repo, &run.target, result, tip)?.into_base(), Side::new(repo, "undo", result, before)?];
    let (base_tree, standard) = (repo.tree_of(result)?, Standard::EachSide);
    let request =
        Request { repo, base_name: &run.target, base_tree, sides: &sides, absent: &[], standard, union: false };
    let mut findings = conflict::analyse(&request)?.findings;
    findings.retain(|finding| finding.severity >= run.plan.collect.hold_on.max(conflict::Severity::Warning));
    if findings.is_empty() {
        return Ok(());
    }
    let findings = describe(&findings);
    Err(Error::failed(format!("without the landing, {} would be broken:\n{}", run.target, findings.trim_end())))
}

/// A base that fails as it is may well be why the landing is taken back.
fn verify(checkout: &mut TestCheckout, run: &Run, [now, reverted]: [Oid; 2]) -> Result<()> {
    let Some(command) = &run.plan.verify else { return Ok(()) };
    let why = match checkout.verify(reverted, command, run.plan.fanout.timeout)? {
        VerifyResult::Passed => return Ok(()),
        VerifyResult::Failed(output) | VerifyResult::TimedOut(output) => output.tail,
        VerifyResult::Stale(files) => {
            format!("it rewrites {}", files.iter().map(|file| quote_for_terminal(file)).join(", "))
        }
    };
    match checkout.verify(now, command, run.plan.fanout.timeout)? {
        VerifyResult::Passed => {
            Err(Error::failed(format!("without the landing, verify would fail on {}:\n{why}", run.target)))
        }
        _ => Ok(()),
    }
}
