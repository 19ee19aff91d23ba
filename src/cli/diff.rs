use std::io::IsTerminal;

use bstr::ByteSlice;
use serde::Serialize;

use super::{Exit, Output, RunArg};
use crate::error::{Context, Error, Result};
use crate::fanout;
use crate::git::{Oid, RunGit};
use crate::query::{ChangedFile, changed_files};

/// Show a member's changes, also while it is at work
#[derive(clap::Args)]
pub struct Args {
    /// A name or a message id
    member: String,
    /// Show how much each file changed, in place of the lines
    #[arg(long)]
    stat: bool,
    #[command(flatten)]
    run: RunArg,
}

#[derive(Serialize)]
struct Document<'a> {
    member: &'a str,
    start: Oid,
    tree: Oid,
    changed_files: Vec<ChangedFile>,
    diff: String,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open()?;
    let state = fanout::refresh(&repo, &run)?;
    let member = state.member(&args.member)?;
    let (start, tree) = match fanout::live_work(&repo, member)?.or(member.last_work().copied()) {
        Some(work) if !work.is_pruned(&repo) => (work.start, work.tree),
        Some(_) => {
            return Err(Error::refused(format!(
                "the run has ended, and git has pruned the commits of {}",
                member.name()
            )));
        }
        None => (run.snapshot, repo.tree_of(run.snapshot)?),
    };
    repo.persist(tree)?;
    let mut git = repo.git();
    git.arg("diff").args(args.stat.then_some("--stat"));
    if out.json || !std::io::stdout().is_terminal() {
        git.args(["--no-color", "--no-ext-diff"]);
    }
    git.args([start.to_string(), tree.to_string()]).arg("--");
    if out.json {
        let changed_files = changed_files(&repo, Some(&crate::store::Work { start, commit: start, tree }))?;
        let diff = git.run()?.to_str_lossy().into_owned();
        out.result(&Document { member: member.name(), start, tree, changed_files, diff }, String::new);
        return Ok(Exit::Done);
    }
    // A reader that stops early ends git by a signal, which is no failure.
    let failed = git.status().context("cannot run git")?.code().is_some_and(|code| code != 0);
    Ok(if failed { Exit::Problem } else { Exit::Done })
}
