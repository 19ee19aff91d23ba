use std::io::Write;
use std::time::Duration;

use super::{Exit, Output};
use crate::error::Result;
use crate::fanout::{Worked, Worker};
use crate::git::Repo;
use crate::plan::parse_duration;
use crate::text::plain;

/// Run one member in this clone, through a git remote
///
/// Takes the task that `git teams fanout --remote` pushed, and pushes the member's commits, result and log. Whoever can
/// push to the remote's refs/git-teams/ can run commands here.
#[derive(clap::Args)]
pub struct Args {
    /// The member's name or message id
    member: String,
    /// The remote that holds the task: a name or a URL
    #[arg(long, value_name = "NAME")]
    remote: String,
    /// The run
    #[arg(long, value_name = "ID")]
    run: String,
    /// Wait this long for a task that is not there yet, as while the member's dependencies are at work
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    wait: Option<Duration>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let worker = Worker {
        repo: &Repo::discover()?,
        remote: &args.remote,
        run_id: &args.run,
        member: &args.member,
        wait_for_task: args.wait.unwrap_or_default(),
        echo: |output| drop(std::io::stderr().write_all(plain(&String::from_utf8_lossy(output)).as_bytes())),
    };
    let worked = worker.work()?;
    let Worked { member, pushed, outcome, .. } = &worked;
    let failure = if *pushed { outcome.as_ref().and_then(|outcome| outcome.failure.as_ref()) } else { None };
    out.result(&worked, || match failure {
        Some(failure) => format!("{member} failed: {}", plain(&failure.message)),
        None if *pushed => format!("{member} is done, and its result is on {}", args.remote),
        None => format!("nothing to push: {member} has a result already, or was called off"),
    });
    Ok(if failure.is_some() { Exit::Problem } else { Exit::Done })
}
