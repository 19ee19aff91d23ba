use std::path::PathBuf;

use super::{Exit, Output};
use crate::error::Result;
use crate::fanout;
use crate::git::Repo;
use crate::store::Run;

/// Start and watch a run's members, for the git-teams process that passes the run's lock
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    repository: PathBuf,
    run: String,
}

pub fn run(args: Args, _: &Output) -> Result<Exit> {
    let repo = Repo::open(&args.repository)?;
    let run = Run::find(&repo, Some(&args.run))?;
    fanout::supervise(repo, run).map(|()| Exit::Done)
}
