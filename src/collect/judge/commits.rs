//! Writes the commits of a result.
//!
//! A held member's commits must not become their ancestors, and nor must a commit that the base has dropped.

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::candidate::strays;
use super::candidates::Candidates;
use super::test_checkout::TestCheckout;
use crate::collect::order::Members;
use crate::conflict::{Finding, Side};
use crate::error::Result;
use crate::git::{Commit, NewCommit, Oid, Repo, branch_ref};
use crate::plan::History;
use crate::store::{Attempt, AttemptId, CommandOutput, MemberState, Merged, commit_message};
use crate::worktree::SecretFinder;

/// The message for a member's work, or what the commit-msg hook said against it. `prefix` goes before it.
pub fn message_for(
    candidates: &Candidates,
    checkout: &mut TestCheckout,
    at: usize,
    prefix: &str,
) -> Result<Result<String, CommandOutput>> {
    let member = &candidates.state.members[at];
    let outcome = member.outcome().expect("a candidate has an outcome");
    let own = [outcome.capture.message.as_deref(), None].into_iter();
    let messages =
        own.map(|own| commit_message::of_work(candidates.repo, candidates.run, member.name(), own, &outcome.summary));
    checkout.first_accepted(messages.map(|message| format!("{prefix}{message}")))
}

/// Writes a commit for each kept member that changes anything, on top of the base.
pub fn write<'b>(
    candidates: &mut Candidates<'b>,
    checkout: &mut TestCheckout<'b>,
    kept: &Members,
    findings: &[Finding],
) -> Result<Vec<Merged>> {
    if kept.is_empty() {
        return Ok(Vec::new());
    }
    let trees = candidates.analysis(kept)?.after.iter().map(|tree| tree.expect("kept members merge")).collect_vec();
    let mut writer = Writer { candidates, checkout, kept, findings, foreign: commits_of_others(candidates, kept)? };
    let mut merged = Vec::new();
    let mut head = candidates.onto;
    for (member, tree) in candidates.order.in_merge_order(kept).into_iter().zip(trees) {
        let entry = |&at: &usize| candidates.state.members[at].attempt_id();
        let carried = candidates.carriers.iter().filter(|&(_, &carrier)| carrier == member).map(|(carried, _)| carried);
        let entries = carried.chain([&member]).map(entry).collect_vec();
        if tree != candidates.repo.tree_of(head)? {
            head = match writer.written_before(&entry(&member), head, tree)? {
                Some(commit) => commit,
                None => writer.add(member, &entries, head, tree)?,
            };
        }
        merged.extend(entries.into_iter().map(|entry| Merged { entry, commit: head }));
    }
    Ok(merged)
}

struct Writer<'a, 'b> {
    candidates: &'a Candidates<'b>,
    checkout: &'a mut TestCheckout<'b>,
    kept: &'a Members,
    findings: &'a [Finding],
    /// Commits that must not land.
    foreign: FxHashSet<Oid>,
}

impl Writer<'_, '_> {
    /// The same commit in the waiting result. A retry may have started from it, and it is signed already.
    fn written_before(&self, entry: &AttemptId, parent: Oid, tree: Oid) -> Result<Option<Oid>> {
        // If that result had a member that is now left out, this one's commits may hold some of its.
        let stays = |merged: &Merged| {
            self.candidates.state.position(&merged.entry.member).is_some_and(|at| self.kept.contains(&at))
        };
        let waiting = self.candidates.state.ledger.waiting().filter(|waiting| waiting.merged.iter().all(stays));
        let Some(before) = waiting.and_then(|waiting| waiting.merged.iter().find(|merged| merged.entry == *entry))
        else {
            return Ok(None);
        };
        let commit = self.candidates.repo.commit(before.commit)?;
        Ok((commit.tree == tree && commit.parents.first() == Some(&parent)).then_some(commit.id))
    }

    /// Puts one member on top of `head`, giving `tree`. `entries` are its own and those that it stands in for.
    fn add(&mut self, at: usize, entries: &[AttemptId], head: Oid, tree: Oid) -> Result<Oid> {
        let Candidates { repo, run, state, .. } = *self.candidates;
        let member = &state.members[at];
        let own =
            message_for(self.candidates, self.checkout, at, "")?.expect("a member whose message is refused is held");
        let trailers = self.extra_trailers(member.name(), entries);
        let message = own.clone() + &trailers;
        if run.plan.collect.history == History::Squash {
            return repo.write_user_commit(tree, &[head], &message);
        }
        let tip = match self.own_commits(member, &own, head, tree)? {
            Some(tip) => tip,
            None => repo.write_user_commit(tree, &[head], &message)?,
        };
        let merge = message_for(self.candidates, self.checkout, at, "Merge ")?.unwrap_or(own) + &trailers;
        repo.write_user_commit(tree, &[head, tip], &merge)
    }

    fn extra_trailers(&self, member: &str, entries: &[AttemptId]) -> String {
        let carried = entries.iter().filter(|entry| entry.member != member);
        let accepted = self.findings.iter().filter(|finding| {
            self.candidates.state.ledger.accepted.contains(&finding.id)
                && finding.modified_by.iter().any(|name| name == member)
        });
        let carried = carried.map(|entry| format!("Teams-Member: {}\n", entry.member));
        carried
            .chain(accepted.map(|finding| format!("Teams-Accepted: {} {}\n", finding.id, finding.kind.name())))
            .collect()
    }

    /// The last of the member's commits: as they are if they may land so, or else copies on top of `head`.
    /// `None` if they cannot be kept. Those that this run made get `message`.
    fn own_commits(&mut self, member: &MemberState, message: &str, head: Oid, tree: Oid) -> Result<Option<Oid>> {
        let Candidates { repo, run, .. } = *self.candidates;
        let work = member.work().expect("a kept member has work");
        let mut commits = repo.commits_between(&[work.start], work.commit)?;
        let mut is_reworded = false;
        for commit in &mut commits {
            if commit.parents.len() != 1 || self.foreign.contains(&commit.id) || self.has_stray(member, commit)? {
                return Ok(None);
            }
            let wording = match commit_message::is_ours(run, commit, None) {
                true => BString::from(message),
                false => commit_message::signed_off(repo, run, &commit.message),
            };
            if wording != message && self.checkout.check_message(&wording.to_str_lossy())?.is_err() {
                return Ok(None);
            }
            is_reworded |= std::mem::replace(&mut commit.message, wording) != commit.message;
        }
        let must_sign = repo.config_bool("commit.gpgSign") == Some(true);
        // They are on the base already if a landing of theirs was reverted.
        if !must_sign && !is_reworded && repo.is_ancestor(work.start, head)? && !repo.is_ancestor(work.commit, head)? {
            return Ok(Some(work.commit));
        }
        replay(repo, &commits, head, tree)
    }

    /// Whether a commit has something that must stay out of history. The work's own tree has been judged already.
    fn has_stray(&self, member: &MemberState, commit: &Commit) -> Result<bool> {
        let Candidates { repo, run, .. } = *self.candidates;
        let secrets = member.secrets();
        if SecretFinder::new(&secrets).is_some_and(|finder| finder.find(&commit.message).next().is_some()) {
            return Ok(true);
        }
        if member.work().is_some_and(|work| work.tree == commit.tree) {
            return Ok(false);
        }
        Ok(!strays(repo, run, member, &Side::new(repo, member.name(), commit.parents[0], commit.id)?)?.is_empty())
    }
}

/// Copies commits onto `head`, as a rebase does. `None` if that conflicts or does not end in `tree`.
fn replay(repo: &Repo, commits: &[Commit], head: Oid, tree: Oid) -> Result<Option<Oid>> {
    let mut trees = vec![repo.tree_of(head)?];
    for original in commits {
        let (before, so_far) = (repo.tree_of(original.parents[0])?, trees[trees.len() - 1]);
        let merge = repo.merge_trees(before, so_far, original.tree, ["ours", "theirs"])?;
        if !merge.conflicts.is_empty() {
            return Ok(None);
        }
        trees.push(merge.tree);
    }
    if trees.last() != Some(&tree) {
        return Ok(None);
    }
    let copy = |parent, (original, &tree): (&Commit, &Oid)| {
        let (message, author) = (original.message.as_bstr(), Some(&original.author));
        repo.write_commit(&NewCommit { tree, parents: &[parent], message, author, sign: true })
    };
    commits.iter().zip(&trees[1..]).try_fold(head, copy).map(Some)
}

/// The commits of the members that are neither kept nor landed. A member may have pulled them into its branch.
fn commits_of_others(candidates: &Candidates, kept: &Members) -> Result<FxHashSet<Oid>> {
    let Candidates { repo, run, state, .. } = *candidates;
    let mut commits = FxHashSet::default();
    for (at, member) in state.members.iter().enumerate() {
        if kept.contains(&at) || state.ledger.landing_of(member.name()).is_some() {
            continue;
        }
        let tip = repo.reference(&branch_ref(&run.branch(member.name())))?;
        let so_far = member.current().assignment.as_ref().map(|assignment| assignment.start).zip(tip);
        let finished = member.attempts.iter().filter_map(Attempt::work).map(|work| (work.start, work.commit));
        for (start, tip) in finished.chain(so_far).filter(|&(_, tip)| repo.contains(tip)) {
            commits.extend(repo.commits_between(&[start], tip)?.into_iter().map(|commit| commit.id));
        }
    }
    Ok(commits)
}
