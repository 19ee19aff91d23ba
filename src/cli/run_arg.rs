//! The option that picks a run.

use crate::error::Result;
use crate::git::Repo;
use crate::store::Run;
use crate::worktree;

#[derive(clap::Args)]
pub struct RunArg {
    /// The run [default: the newest]
    #[arg(long, value_name = "ID")]
    pub run: Option<String>,
}

impl RunArg {
    pub fn open(&self) -> Result<(Repo, Run)> {
        let repo = Repo::discover()?;
        let run = Run::find(&repo, self.run.as_deref())?;
        Ok((repo, run))
    }

    /// For a command under which a member's worktree, the current folder perhaps, may be removed or made anew.
    pub fn open_from_outside(&self) -> Result<(Repo, Run)> {
        let (repo, run) = self.open()?;
        Ok((worktree::step_outside(repo)?, run))
    }
}
