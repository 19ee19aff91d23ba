use super::{Exit, Output, RunArg};
use crate::error::Result;
use crate::fanout;
use crate::report::run::Report;

/// Show each member's state, time and files so far, and the conflicts that are forming
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open()?;
    let report = Report::live(&repo, &run, &fanout::refresh(&repo, &run)?)?;
    out.result(&report, || report.draw());
    Ok(if report.has_problem() {
        Exit::Problem
    } else if report.pending.is_empty() {
        Exit::Done
    } else {
        Exit::Working
    })
}
