use super::progress::Progress;
use super::{Exit, Output, RunArg};
use crate::error::Result;
use crate::fanout;

/// Stop members and everything that they started, and keep their work
#[derive(clap::Args)]
pub struct Args {
    /// Names or message ids [default: every member]
    #[arg(value_name = "MEMBER")]
    members: Vec<String>,
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open_from_outside()?;
    let state = fanout::cancel(&repo, &run, &args.members)?;
    // A member that fails by being cancelled is what was asked for.
    Progress::new(out, &run).report(&repo, &state, |_| false).map(|_| Exit::Done)
}
