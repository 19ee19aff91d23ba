//! Starting a run: the checks that can still refuse it, the snapshot, and its supervisor.

use std::path::Path;

use bstr::BStr;

use super::attempt::capture;
use super::attempt::site::worktrees_folder;
use super::hooks::Hooks;
use super::{remote, supervisor, tmux};
use crate::error::{Error, Result};
use crate::git::{Oid, Repo, branch_ref, checkout, is_valid_branch_name};
use crate::plan::{Checkout, Loaded, Mode, Plan};
use crate::planner::Planning;
use crate::store::{Header, PlanFile, Run, random_id};
use crate::text::count;
use crate::{crash, worktree};

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Hand a finished member's checkout to the next.
    pub reuse: bool,
    /// Send the tasks through this git remote.
    pub remote: Option<String>,
    /// Standard error is a terminal, which `mode: auto` asks.
    pub terminal: bool,
}

pub struct Launched {
    pub run: Run,
    pub warnings: Vec<String>,
}

/// Returns without waiting for any checkout. If it refuses, nothing was changed.
pub fn start(repo: &Repo, loaded: Loaded, options: Options) -> Result<Launched> {
    let Loaded { mut plan, commit: snapshot, mut warnings, file: plan_file, .. } = loaded;
    repo.recover()?;
    let (base, target) = destination(repo, &plan)?;
    warnings.extend(note_on_existing_target(repo, &base, &target, snapshot)?);
    find_launcher(repo, &mut plan)?;
    let tmux = options.remote.is_none() && uses_tmux(plan.fanout.mode, options.terminal)?;
    let folder = worktrees_folder(repo, &plan);
    if folder.to_str().is_none() || repo.work_dir().is_some_and(|top| top.to_str().is_none()) {
        return Err(Error::refused(format!("the path of the repository or of {} is not UTF-8", folder.display())));
    }
    match &options.remote {
        Some(name) => remote::check(repo, name)?,
        None => {
            check_folder(repo, &plan, &folder, snapshot, options.reuse)?;
            let names: Vec<_> = plan.members.iter().map(|member| member.name.as_str()).collect();
            warnings.extend(worktree::check_neighbours(repo, snapshot, &names)?);
        }
    }
    let trace_id = Planning::trace_id_for(repo, plan.goal.as_deref());
    let (run, lock) = Run::create(repo, |id| Header {
        worktrees: folder.join(&id),
        id,
        trace_id,
        created: jiff::Timestamp::now(),
        message_ids: plan.members.iter().map(|_| random_id(6)).collect(),
        plan,
        base,
        target,
        snapshot,
        checkout: repo.work_dir().map(Path::to_owned),
        reuse: options.reuse,
        tmux,
        remote: options.remote,
        plan_file: plan_file.as_ref().and_then(|path| PlanFile::read(repo, path)),
        excludes: Some(repo.shared_excludes()),
        home: Some(repo.state_dir()),
    })?;
    Hooks::save(repo, &run.saved_hooks())?;
    crash::point("run-created");
    capture::pin(repo, &run.pin("snapshot"), snapshot)?;
    capture::pin(repo, &branch_ref(&run.branch("snapshot")), snapshot)?;
    crash::point("snapshot-made");
    if run.remote.is_some() {
        remote::exchange(repo, &run)?;
        warnings.extend(run.state()?.remote_fault.map(|fault| format!("the tasks are not pushed yet: {fault}")));
    }
    supervisor::spawn(repo, &run, lock)?;
    // Last, since it reads the whole checkout, and the members need not wait for that.
    if checkout::uncommitted_files(repo).unwrap_or_default().iter().any(|file| Some(file) != plan_file.as_ref()) {
        let snapshot = snapshot.short();
        warnings.push(format!("your uncommitted changes are not in the snapshot: the members start from {snapshot}"));
    }
    Ok(Launched { run, warnings })
}

/// The base as people name it, and the branch to land on. Refuses a plan that could not land.
pub fn destination(repo: &Repo, plan: &Plan) -> Result<(String, String)> {
    let (base, target) = base_and_target(repo, plan)?;
    check_branch_names(repo, plan, &target)?;
    Ok((base, target))
}

/// Says so if the `into` branch has commits that `base` lacks, as one that an earlier run left does.
pub fn note_on_existing_target(repo: &Repo, base: &str, target: &str, base_tip: Oid) -> Result<Option<String>> {
    let Some(tip) = repo.reference(&branch_ref(target))?.filter(|_| base != target) else { return Ok(None) };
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

/// A relative path means the user's copy, which need not be committed and which no member's edit can change.
pub(super) fn find_launcher(repo: &Repo, plan: &mut Plan) -> Result<()> {
    let Some(program) = plan.fanout.launcher.first_mut() else { return Ok(()) };
    let top = repo.work_dir().unwrap_or(repo.common_dir());
    match which::which_in(&*program, std::env::var_os("PATH"), top) {
        Ok(path) => {
            if program.contains('/') {
                *program = path.display().to_string();
            }
            Ok(())
        }
        Err(_) => Err(Error::refused(format!("the launcher {program} is not installed, or not on the PATH"))),
    }
}

fn uses_tmux(mode: Mode, terminal: bool) -> Result<bool> {
    match mode {
        Mode::InProcess => Ok(false),
        Mode::Auto => Ok(terminal && tmux::is_installed()),
        Mode::Tmux if tmux::is_installed() => Ok(true),
        Mode::Tmux => Err(Error::refused("the plan asks for tmux, which is not installed, or not on the PATH")
            .hint("install it, or set `fanout.mode` to in-process")),
    }
}

fn check_folder(repo: &Repo, plan: &Plan, folder: &Path, snapshot: Oid, reuse: bool) -> Result<()> {
    let members = plan.members.len();
    let checkouts = if reuse { members.min(plan.fanout.max_workers) } else { members };
    if plan.fanout.checkout == Checkout::Full {
        return worktree::ensure_room(repo, folder, snapshot, None, checkouts + usize::from(plan.verify.is_some()));
    }
    let in_a_scope = |path: &BStr| plan.members.iter().any(|member| member.scope.assigned(path));
    worktree::ensure_room(repo, folder, snapshot, Some(&in_a_scope), 1)
}
