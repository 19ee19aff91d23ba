use std::ffi::OsString;
use std::path::PathBuf;

use super::{Exit, Output};
use crate::error::Result;
use crate::process;

/// Run one command for another git-teams process, and end all that it starts
#[derive(clap::Args)]
#[command(hide = true)]
pub struct Args {
    #[arg(long)]
    input: Option<PathBuf>,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args, _: &Output) -> Result<Exit> {
    process::keep(&args.command, args.input.as_deref()).map(|()| Exit::Done)
}
