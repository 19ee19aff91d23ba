//! Taking up the edits that were made to a run's plan file after fan-out.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::git::Repo;
use crate::plan::{self, Plan, find_launcher};
use crate::store::{Event, PlanFile, Run, State};

/// The events that put the file's plan in place of the run's. None if the file is as it was.
pub fn reload(repo: &Repo, run: &Run, state: &State) -> Result<Vec<Event>> {
    let Some(known) = &run.plan_file else {
        return Err(Error::refused(format!("run {} has no plan file to read again", run.id)));
    };
    let file = PlanFile::read(repo, &known.path);
    if file.as_ref() == Some(known) {
        return Ok(Vec::new());
    }
    let mut plan = plan::load_at(repo, &known.path, run.snapshot)?.with_agents_installed()?.plan;
    find_launcher(repo, &mut plan)?;
    check_fits(&run.plan, &plan)
        .map_err(|error| error.hint("put that back, or start a new run with `git teams run`"))?;
    let added = plan.members.iter().filter(|member| state.position(&member.name).is_none());
    let mut events: Vec<_> = added.cloned().map(Event::member_added).collect();
    events.push(Event::Reloaded { plan: Arc::new(plan), file });
    Ok(events)
}

/// Refuses to change what the run's branches and worktrees were made by.
fn check_fits(old: &Plan, new: &Plan) -> Result<()> {
    let fixed = [
        ("base", old.base == new.base),
        ("into", old.into == new.into),
        ("fanout.mode", old.fanout.mode == new.fanout.mode),
        ("fanout.worktrees", old.fanout.worktrees == new.fanout.worktrees),
    ];
    if let Some((key, _)) = fixed.iter().find(|(_, is_same)| !is_same) {
        return Err(Error::refused(format!("`{key}` cannot change once a run has started")));
    }
    match old.members.iter().find(|member| new.member(&member.name).is_none()) {
        Some(gone) => Err(Error::refused(format!("the plan no longer has {}, a member of this run", gone.name))),
        None => Ok(()),
    }
}
