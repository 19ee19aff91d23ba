use super::{Exit, Output};
use crate::error::{Error, Result};

/// Would these branches merge into the target, and still work?
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, _: &Output) -> Result<Exit> {
    Err(Error::refused("check is not built yet"))
}
