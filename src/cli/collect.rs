use std::time::Duration;

use super::progress::Progress;
use super::{Exit, Output, RunArg};
use crate::collect::{self, Options};
use crate::error::Result;
use crate::plan::parse_duration;

/// Wait for the members, then merge, check, verify, retry and land what is ready
#[derive(clap::Args)]
pub struct Args {
    /// Names or message ids; what they depend on is collected too [default: every member]
    #[arg(value_name = "MEMBER")]
    members: Vec<String>,
    /// How long to wait, such as 90s or 10m; members go on working after it [default: the plan's collect.timeout]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Land everything or nothing
    #[arg(long)]
    require_all: bool,
    /// Leave the checked result on its branch, for `git teams land`
    #[arg(long)]
    no_land: bool,
    /// Overrule the finding with this id, on the record; not a textual conflict
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    accept: Vec<String>,
    /// First take up the edits made to the run's plan file
    #[arg(long)]
    reload: bool,
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open_from_outside()?;
    let run = if args.reload { collect::reload(&repo, &run, &mut Progress::new(out, &run))? } else { run };
    let Args { members, timeout, require_all, no_land, accept, .. } = args;
    let timeout = timeout.or(Some(run.plan.collect.timeout));
    let options = Options { members, timeout, require_all, no_land, accept };
    let mut progress = Progress::new(out, &run);
    let state = collect::collect(&repo, &run, &options, &mut progress)?;
    let chosen = collect::chosen(&state, &options.members)?;
    progress.report(&repo, &state, |name| state.position(name).is_some_and(|position| chosen.contains(&position)))
}
