use super::{Exit, Output, RunArg};
use crate::error::Result;
use crate::query::RunStatus;
use crate::report::live::{Stream, TeamView};
use crate::{fanout, report};

/// Show each member's state, time and files so far, and the conflicts that are forming
#[derive(clap::Args)]
pub struct Args {
    /// Keep the view up to date until no member is at work
    #[arg(long, short)]
    watch: bool,
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open_from_outside()?;
    let mut state = fanout::refresh(&repo, &run)?;
    if args.watch {
        let mut view = TeamView::watch(&run, if out.json { Stream::Stderr } else { Stream::Stdout });
        state = fanout::wait(&repo, &run, None, |state| {
            !view.update(state) || !state.members.iter().any(|member| fanout::at_work(&run.plan, state, member))
        })?;
    }
    let status = RunStatus::live(&repo, &run, &state)?;
    out.result(&status, || report::status::draw(&status));
    Ok(Exit::of(&status, |_| true))
}
