use itertools::Itertools;
use serde::Serialize;

use super::{Exit, Output, RunArg};
use crate::collect::{self, Cleaned};
use crate::error::Result;
use crate::git::Repo;
use crate::store::Run;
use crate::text::{count, plain};
use crate::worktree;

/// End a run: stop its members, and remove its worktrees, its snapshot and its landed branches
#[derive(clap::Args)]
pub struct Args {
    /// Every run, except those with members at work
    #[arg(long, conflicts_with = "run")]
    all: bool,
    /// Also delete work that has not landed; with --all, also end runs with members at work
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    run: RunArg,
}

#[derive(Serialize)]
struct Document {
    runs: Vec<Cleaned>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let repo = worktree::step_outside(Repo::discover()?)?;
    let runs = match args.all {
        true => collect::clean_all(&repo, args.force)?,
        false => vec![collect::clean(&repo, &Run::find(&repo, args.run.run.as_deref())?, args.force)?],
    };
    let document = Document { runs };
    out.result(&document, || match &document.runs[..] {
        [] => "Nothing to clean.".into(),
        runs => plain(&runs.iter().map(describe).join("\n")),
    });
    Ok(Exit::Done)
}

fn describe(cleaned: &Cleaned) -> String {
    let Cleaned { run_id, cancelled, removed_worktrees, removed_branches, kept } = cleaned;
    let branches = format!("{} branch{}", removed_branches.len(), if removed_branches.len() == 1 { "" } else { "es" });
    let mut lines =
        vec![format!("Run {run_id}: removed {} and {branches}.", count(removed_worktrees.len(), "worktree"))];
    lines.extend(cancelled.iter().map(|member| format!("  stopped {member}")));
    let unlanded = removed_branches.iter().filter(|removed| removed.unlanded);
    lines.extend(unlanded.map(|removed| format!("  deleted {} (was {})", removed.branch, removed.commit.short())));
    lines.extend(kept.iter().map(|kept| format!("  {kept}")));
    lines.join("\n")
}
