//! The report as `status` gives it.

use super::{Report, changed_files};
use crate::collect::{self, Forecast};
use crate::error::Result;
use crate::fanout;
use crate::git::Repo;
use crate::run::{Run, State};

impl Report {
    /// Also has the files and tokens of members at work, and the conflicts that are forming.
    pub fn live(repo: &Repo, run: &Run, state: &State) -> Result<Self> {
        let mut report = Self::of(repo, run, state)?;
        let Forecast { live, findings } = collect::forecast(repo, run, state)?;
        for pending in &mut report.pending {
            pending.who.tokens = pending.who.tokens + fanout::live_tokens(run, &state.members[pending.who.position]);
            let files = changed_files(repo, live.get(&pending.who.position))?;
            pending.who.files_modified = files.into_iter().map(|file| file.path).collect();
        }
        report.add_findings(findings);
        Ok(report)
    }
}
