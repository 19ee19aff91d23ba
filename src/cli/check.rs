use super::{Exit, Output};
use crate::conflict::check::{self, Options};
use crate::error::Result;
use crate::git::Repo;
use crate::report;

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
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Like a compiler's errors
    Human,
    /// As annotations for GitHub Actions
    Github,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let repo = Repo::discover()?;
    let check = check::run(&repo, &Options { target: args.base, branches: args.branches, union: args.union })?;
    // A script that is told the tree may want to read it. A read-only repository still gets its verdict.
    if let Some(Err(error)) = check.tree.filter(|_| out.json).map(|tree| repo.persist(tree)) {
        out.note(format_args!("warning: the merged tree was not stored: {error}"));
    }
    out.result(&check, || match args.format {
        Format::Human => report::check::draw(&check),
        Format::Github => report::check::github(&check),
    });
    Ok(if check.has_errors() { Exit::Problem } else { Exit::Done })
}
