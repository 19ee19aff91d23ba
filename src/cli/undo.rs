use super::{Exit, Output, RunArg};
use crate::collect::{self, Undone};
use crate::error::Result;
use crate::query::Commands;
use crate::report::style::{HINT, paint};
use crate::text::plain;

/// Take the last landing back; by a revert commit if the base has moved on or was pushed
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open_from_outside()?;
    let undone = collect::undo(&repo, &run)?;
    out.result(&undone, || {
        let Undone { base, commit, reverted, branch, collectable, .. } = &undone;
        let (base, commit) = (plain(base), commit.short());
        let what = if *reverted {
            format!("Reverted the landing on {base} ({commit}).")
        } else {
            format!("Took {base} back to {commit}.")
        };
        let again = paint(HINT, Commands::of(&repo, &run).spell("collect"));
        let again = if *collectable { format!(" To land it again: {again}") } else { String::new() };
        format!("{what}\nThe work is on {branch}.{again}")
    });
    Ok(Exit::Done)
}
