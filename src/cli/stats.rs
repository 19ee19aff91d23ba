use jiff::civil::Date;

use super::{Exit, Output};
use crate::error::Result;
use crate::git::Repo;
use crate::query::stats::Stats;
use crate::report;

/// Show figures by day: task times, tokens, retries, conflicts and the time saved
#[derive(clap::Args)]
pub struct Args {
    /// Leave out earlier days
    #[arg(long, value_name = "YYYY-MM-DD")]
    since: Option<Date>,
}

pub fn run(args: Args, out: &Output) -> Result<Exit> {
    let stats = Stats::of(&Repo::discover()?, args.since)?;
    stats.warnings.iter().for_each(|warning| out.warning(warning));
    out.result(&stats, || report::stats::draw(&stats));
    Ok(Exit::Done)
}
