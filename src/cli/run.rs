use std::io::IsTerminal;
use std::path::PathBuf;

use super::progress::Progress;
use super::{Exit, Output};
use crate::collect::{self, Options};
use crate::error::{Error, ErrorKind, Result};
use crate::git::Repo;
use crate::text::plain;
use crate::{fanout, plan};

/// Do the whole job: fan out, wait for every member, collect, land, and remove what landed
#[derive(clap::Args)]
pub struct Args {
    /// The plan [default: teams.yaml at the top of the repository]
    plan: Option<PathBuf>,
    /// Leave the checked result on its branch, for `git teams land`
    #[arg(long)]
    no_land: bool,
    /// Leave a worktree and a branch for each member, until `git teams clean`
    #[arg(long)]
    keep: bool,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let repo = Repo::discover()?;
    let plan = plan::load_for_run(&repo, args.plan.as_deref())?;
    let options = fanout::Options { reuse: !args.keep, remote: None, terminal: std::io::stderr().is_terminal() };
    let fanout::Launched { run, warnings } = fanout::start(&repo, plan, options)?;
    warnings.iter().for_each(|warning| out.warning(warning));
    let (json, shared) = (out.json, (repo.clone(), run.clone()));
    fanout::cancel_on_interrupt(&repo, &run, move |state| {
        let (out, (repo, run)) = (Output { json }, shared);
        // The terminal has echoed ^C under the live view.
        out.note("");
        if let Err(error) = state.and_then(|state| Progress::new(&out, &run).report(&repo, &state, |_| true)) {
            out.error(&error);
        }
    })?;

    let mut progress = Progress::new(out, &run);
    let options = Options { no_land: args.no_land, ..Options::default() };
    let mut state = collect::collect(&repo, &run, &options, &mut progress).map_err(|error| {
        Error { kind: ErrorKind::Failed, ..error }
            .hint("the members' work is kept; `git teams collect` goes on from here")
    })?;
    if args.keep {
        fanout::release(&repo, &run)?;
    } else {
        // What has landed must be reported, whatever stands in the way of tidying up.
        match collect::remove_landed(&repo, &run) {
            Ok(cleaned) => cleaned.kept.iter().for_each(|kept| out.note(plain(&kept.to_string()))),
            Err(error) => out.warning(format_args!("{error}; `git teams clean` tries again")),
        }
        state = run.state()?;
    }
    progress.report(&repo, &state, |_| true).map(Exit::without_waiting)
}
