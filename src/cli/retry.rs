use super::progress::Progress;
use super::{Exit, Output, RunArg};
use crate::collect::{self, PlanState};
use crate::error::Result;

/// Start failed or held members again on the merged baseline, with the reason in their brief
#[derive(clap::Args)]
pub struct Args {
    /// Names or message ids [default: every member that failed or is held]
    #[arg(value_name = "MEMBER")]
    members: Vec<String>,
    /// First take up the edits made to the run's plan file
    #[arg(long)]
    reload: bool,
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open_from_outside()?;
    let (run, plan) = if args.reload {
        (collect::reload(&repo, &run, &mut Progress::new(out, &run))?, PlanState::Reloaded)
    } else {
        (run, PlanState::Unchanged)
    };
    let mut progress = Progress::new(out, &run);
    let state = collect::retry(&repo, &run, &args.members, plan, &mut progress)?;
    progress.report_start(&repo, &state)
}
