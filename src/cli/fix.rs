use super::progress::Progress;
use super::{Exit, Output, RunArg};
use crate::collect;
use crate::error::Result;

/// Add a member that starts on the held members' combined work, with the findings as its task
#[derive(clap::Args)]
pub struct Args {
    /// claude, codex, gemini, aider, opencode or manual [default: the plan's agent]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open_from_outside()?;
    let mut progress = Progress::new(out, &run);
    let state = collect::fix(&repo, &run, args.agent.as_deref(), &mut progress)?;
    progress.report_start(&repo, &state)
}
