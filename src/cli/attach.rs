use std::io::IsTerminal;
use std::os::unix::process::CommandExt;

use serde_json::json;

use super::{Exit, Output, RunArg};
use crate::error::{Context, Error, Result};
use crate::fanout::{self, tmux};
use crate::store::{MemberState, Phase, Run, State};

/// Go to a member's tmux window
#[derive(clap::Args)]
pub struct Args {
    /// The member's name or message id
    member: String,
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open()?;
    let name = fanout::refresh(&repo, &run)?.member(&args.member)?.name().to_owned();
    let mut window = None;
    // The window opens once the worktree is there.
    let is_settled = |state: &State| {
        let is_opening = |member: &MemberState| {
            let is_next =
                member.phase() == Phase::Waiting && state.members.iter().all(|it| it.phase() != Phase::Running);
            let is_preparing = member.phase() == Phase::Running && member.current().started_at.is_none();
            run.tmux && state.supervised && (is_next || is_preparing)
        };
        window = run.tmux.then(|| tmux::window_of(&run, &name)).flatten();
        window.is_some() || !state.member(&name).is_ok_and(is_opening)
    };
    let state = fanout::wait(&repo, &run, None, is_settled)?;
    let window = window.ok_or(()).or_else(|()| Err(no_window(&run, state.member(&name)?)))?;
    if out.json {
        out.result(&json!({ "member": name, "session": tmux::session_name(&run), "window": window }), String::new);
        return Ok(Exit::Done);
    }
    if !std::io::stdin().is_terminal() {
        return Err(Error::refused("attach needs a terminal").hint(format!("use `git teams logs --follow {name}`")));
    }
    Err(tmux::attach_command(&window).exec()).context("cannot run tmux")
}

fn no_window(run: &Run, member: &MemberState) -> Error {
    let name = member.name();
    let why = match (member.phase(), &member.worktree) {
        (Phase::Running, Some(worktree)) if member.is_manual() => {
            return Error::refused(format!("{name} is done by hand, in {}", worktree.display()));
        }
        _ if !run.tmux => "this run does not use tmux",
        (Phase::Waiting, _) => "it has not started",
        (Phase::Running, _) => "this tmux server does not have the run's session",
        (Phase::Succeeded | Phase::Failed, _) => "it has finished",
    };
    Error::refused(format!("{name} has no window: {why}")).hint(format!("use `git teams logs --follow {name}`"))
}
