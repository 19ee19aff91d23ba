use std::path::PathBuf;

use serde_json::json;

use super::{Exit, Output, RunArg};
use crate::error::{Error, Result};
use crate::fanout;
use crate::planner::Planning;
use crate::query::{RunStatus, Trace, details};
use crate::report::page;

/// Write a page to review a run in: timeline, dependencies, findings and each diff
#[derive(clap::Args)]
pub struct Args {
    /// Where to write it; the page needs no other file, no script and no network
    #[arg(long, value_name = "FILE")]
    html: PathBuf,
    #[command(flatten)]
    run: RunArg,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let (repo, run) = args.run.open()?;
    fanout::refresh(&repo, &run)?;
    let trace = Trace::of(&run, &Planning::all(&repo))?;
    let status = RunStatus::live(&repo, &run, &trace.state)?;
    let page = page::draw(&status, &trace, &details::of_members(&repo, &trace)?);
    let file = args.html.display().to_string();
    std::fs::write(&args.html, page).map_err(|error| Error::refused(format!("cannot write {file}: {error}")))?;
    out.result(&json!({ "run_id": run.id, "file": file }), String::new);
    out.note(format_args!("Wrote {file}"));
    Ok(Exit::Done)
}
