use super::{Exit, Output};
use crate::error::Result;
use crate::git::Repo;

/// Serve teams to a coordinating agent, by the Model Context Protocol on standard input and output
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Output) -> Result<Exit> {
    Repo::discover()?;
    crate::mcp::serve().map(|()| Exit::Done)
}
