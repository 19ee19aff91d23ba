use std::ffi::OsString;

use super::{Exit, Output, RunArg};
use crate::error::Result;
use crate::planner::Planning;
use crate::query::Trace;
use crate::{fanout, report};

/// Show a run's timeline, or who changed a file or a symbol
///
/// Each attempt is shown with its ids, its baseline, its time, its tokens and its tool calls.
#[derive(clap::Args)]
pub struct Args {
    /// Only this member, with every tool call, or only those that changed this file, folder or symbol
    #[arg(value_name = "MEMBER|PATH|SYMBOL", value_hint = clap::ValueHint::AnyPath)]
    subject: Option<OsString>,
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open()?;
    fanout::refresh(&repo, &run)?;
    let mut trace = Trace::of(&run, &Planning::all(&repo))?;
    if let Some(subject) = &args.subject {
        trace.narrow_to(&repo, subject)?;
    }
    out.result(&trace, || report::trace::draw(&trace));
    Ok(Exit::Done)
}
