//! The branch that a run will land on, and whether it can.

use crate::error::{Error, Result};
use crate::git::{Oid, Repo, branch_ref, is_valid_branch_name};
use crate::plan::Plan;
use crate::text::count;

/// The base as people name it, and the branch to land on. Refuses a plan that could not land.
pub fn destination(repo: &Repo, plan: &Plan) -> Result<(String, String)> {
    let (base, target) = base_and_target(repo, plan)?;
    check_branch_names(repo, plan, &target)?;
    Ok((base, target))
}

/// Says so if the `into` branch has commits that `base` lacks, as one that an earlier run left does.
pub fn note_on_existing_target(repo: &Repo, base: &str, target: &str, base_tip: Oid) -> Result<Option<String>> {
    if base == target {
        return Ok(None);
    }
    let Some(tip) = repo.reference(&branch_ref(target))? else { return Ok(None) };
    let own = repo.commits_between(&[base_tip], tip)?.len();
    Ok((own > 0).then(|| {
        format!(
            "{target} exists already, with {} that {base} lacks, and the work goes on top of that",
            count(own, "commit")
        )
    }))
}

fn base_and_target(repo: &Repo, plan: &Plan) -> Result<(String, String)> {
    let typed = plan.base.as_deref().filter(|base| !matches!(*base, "HEAD" | "@"));
    let full_name = typed.map_or_else(|| repo.symbolic_target("HEAD"), |base| repo.full_ref_name(base))?;
    let branch = full_name.as_deref().and_then(|name| name.strip_prefix("refs/heads/"));
    let base = branch.or(typed).unwrap_or("HEAD");
    let into = plan.into.as_deref().map(|into| into.strip_prefix("refs/heads/").unwrap_or(into));
    match into.or(branch) {
        Some(target) => Ok((base.to_owned(), target.to_owned())),
        None if typed.is_none() => Err(Error::refused("HEAD is detached, so there is no branch to land on")
            .hint("switch to a branch, or name one with `base:` or `into:` in the plan")),
        None => Err(Error::refused(format!("the base {base} is not a local branch, so nothing can land on it"))
            .hint("add `into: BRANCH` to the plan")),
    }
}

/// Git keeps branches as files, so `a` and `a/b` cannot both exist.
fn check_branch_names(repo: &Repo, plan: &Plan, target: &str) -> Result<()> {
    let exists = |branch: &str| Ok::<_, Error>(repo.reference(&branch_ref(branch))?.is_some());
    if exists("teams")? || target == "teams" {
        let error = Error::refused("a branch named `teams` is in the way of the branches teams/RUN/MEMBER");
        return Err(error.hint("rename it: `git branch -m teams NEW-NAME`"));
    }
    if plan.into.is_none() {
        return Ok(());
    }
    if !is_valid_branch_name(target) {
        return Err(Error::refused(format!("`into: {target}` is not a valid branch name")));
    }
    if !exists(target)? {
        check_is_no_other_ref(repo, target)?;
    }
    let below = repo.references(&format!("refs/heads/{target}/"))?.into_iter().map(|(name, _)| name);
    let mut others: Vec<_> = below.map(|name| name.trim_start_matches("refs/heads/").to_owned()).collect();
    for (end, _) in target.match_indices('/') {
        others.extend(exists(&target[..end])?.then(|| target[..end].to_owned()));
    }
    match others.first() {
        Some(other) => Err(Error::refused(format!("the branch {target} cannot be made while {other} exists"))),
        None => Ok(()),
    }
}

/// A new branch called `origin/main` would look as if it had been pushed, and would make that name ambiguous.
fn check_is_no_other_ref(repo: &Repo, target: &str) -> Result<()> {
    let is_under = |prefix: &str| repo.reference(&format!("{prefix}{target}")).map(|found| found.is_some());
    let what = if is_under("refs/remotes/")? {
        "a remote's branch"
    } else if is_under("refs/tags/")? {
        "a tag"
    } else if target.starts_with("refs/") {
        "a ref outside refs/heads"
    } else {
        return Ok(());
    };
    Err(Error::refused(format!("`into: {target}` names {what}, and work lands only on a local branch"))
        .hint(format!("to start from it, write `base: {target}`, and give `into` a name of its own")))
}
