use super::{Exit, Output};
use crate::error::Result;
use crate::git::Repo;
use crate::plan::Starter;

/// Write a commented teams.yaml that fits this repository
#[derive(clap::Args)]
pub struct Args {
    /// Replace a teams.yaml that exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let repo = Repo::discover()?;
    let starter = Starter::fitting(&repo)?;
    starter.write(&repo, args.force)?;
    out.result(&starter, || {
        format!(
            "Wrote {}\n  agent:  {}\n  verify: {}\nEdit its goal and members, and then try `git teams plan`.",
            starter.path.display(),
            starter.agent.unwrap_or("manual, since no coding agent is installed"),
            starter.verify.unwrap_or("none, since no test command was found"),
        )
    });
    Ok(Exit::Done)
}
