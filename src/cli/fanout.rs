use std::io::IsTerminal;
use std::path::PathBuf;

use super::progress::Progress;
use super::{Exit, Output};
use crate::error::Result;
use crate::fanout::{self, Launched, Options};
use crate::git::Repo;
use crate::plan;

/// Snapshot the base, start the members in the background, and return at once
#[derive(clap::Args)]
pub struct Args {
    /// The plan [default: teams.yaml at the top of the repository]
    plan: Option<PathBuf>,
    /// Push the tasks to this git remote, for `git teams work` in other clones
    #[arg(long, value_name = "NAME")]
    remote: Option<String>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let repo = Repo::discover()?;
    // Remote members need their agents on the workers, not here.
    let load = if args.remote.is_some() { plan::load } else { plan::load_for_run };
    let options = Options { reuse: false, remote: args.remote, terminal: std::io::stderr().is_terminal() };
    let Launched { run, warnings } = fanout::start(&repo, load(&repo, args.plan.as_deref())?, options)?;
    warnings.iter().for_each(|warning| out.warning(warning));
    Progress::new(out, &run).report_start(&repo, &run.initial_state())
}
