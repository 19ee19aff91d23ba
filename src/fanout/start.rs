//! Starting a run: the checks that can still refuse it, the snapshot, and its supervisor.

use std::path::Path;

use bstr::BStr;

use super::attempt::{pins, worktrees_folder};
use super::hooks::Hooks;
use super::target::{destination, note_on_existing_target};
use super::{remote, supervisor, tmux};
use crate::error::{Error, Result};
use crate::git::{Oid, Repo, branch_ref, checkout};
use crate::plan::{Checkout, Loaded, Mode, Plan, find_launcher};
use crate::planner::Planning;
use crate::store::{Header, PlanFile, Run, random_id};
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
    pins::pin(repo, &run.pin("snapshot"), snapshot)?;
    pins::pin(repo, &branch_ref(&run.branch("snapshot")), snapshot)?;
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
