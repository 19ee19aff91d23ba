use super::progress::Progress;
use super::{Exit, Output, RunArg};
use crate::collect;
use crate::error::Result;

/// Land a result that --no-land or a blocked checkout left waiting, checked again if the base has moved
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open_from_outside()?;
    let mut progress = Progress::new(out, &run);
    let state = collect::land(&repo, &run, &mut progress)?;
    let exit = progress.report(&repo, &state, |_| true)?;
    Ok(if state.ledger.waiting().is_some() { Exit::Problem } else { exit.without_waiting() })
}
