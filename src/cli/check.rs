use std::time::Instant;

use super::{Exit, Output};
use crate::conflict::check::{self, Check, Options};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::query::pause_after;
use crate::report;
use crate::report::live::BranchView;

/// Would these branches merge into the target, and still work?
///
/// Merges them in memory and reports what only the combination breaks: conflicting lines, and names, signatures, keys
/// and migrations that no longer fit. Needs no plan, and changes no ref, index or file. Exits 1 on an error.
#[derive(clap::Args)]
pub struct Args {
    /// The revisions to merge, in order [default: every worktree, with its uncommitted edits]
    #[arg(value_name = "BRANCH")]
    branches: Vec<String>,
    /// What to merge them into [default: origin/HEAD, then main, then master]
    #[arg(long, value_name = "TARGET")]
    base: Option<String>,
    /// Keep both sides where each only added imports or whole definitions at the same place
    #[arg(long)]
    union: bool,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t = Format::Human, conflicts_with = "json")]
    format: Format,
    /// Check again as the branches and worktrees change, until interrupted
    #[arg(long, short, conflicts_with = "format")]
    watch: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Like a compiler's errors
    Human,
    /// As annotations for GitHub Actions
    Github,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (began, repo) = (Instant::now(), Repo::discover()?);
    let options = Options { target: args.base, branches: args.branches, union: args.union };
    let check = check::run(&repo, &options)?;
    if args.watch {
        return watch(&options, check, began, out);
    }
    // A script that is told the tree may want to read it. A read-only repository still gets its verdict.
    if out.json
        && let Some(tree) = check.tree
        && let Err(error) = repo.persist(tree)
    {
        out.note(format_args!("warning: the merged tree was not stored: {error}"));
    }
    out.result(&check, || match args.format {
        Format::Human => report::check::draw(&check),
        Format::Github => report::check::github(&check),
    });
    Ok(if check.has_errors() { Exit::Problem } else { Exit::Done })
}

/// Only the first check's error ends it: later, a branch may be gone for a moment, as in a rebase.
fn watch(options: &Options, first: Check, mut began: Instant, out: &Output) -> Result<Exit> {
    if out.json {
        return Err(Error::refused("--watch never ends, so it cannot print one JSON document"));
    }
    let (mut view, mut outcome) = (BranchView::default(), Ok(first));
    while view.update(&outcome) {
        std::thread::sleep(pause_after(began));
        began = Instant::now();
        outcome = Repo::discover().and_then(|repo| check::run(&repo, options));
    }
    Ok(Exit::Done)
}
