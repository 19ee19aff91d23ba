//! The report as `status` gives it.

use super::RunStatus;
use crate::collect::{self, Forecast};
use crate::error::Result;
use crate::fanout;
use crate::git::Repo;
use crate::store::{Run, State};

impl RunStatus {
    /// Also has the tokens of members at work, and the conflicts that are forming.
    pub fn live(repo: &Repo, run: &Run, state: &State) -> Result<Self> {
        let Forecast { live, findings } = collect::forecast(repo, run, state)?;
        let mut report = Self::with_live_work(repo, run, state, &live)?;
        for pending in &mut report.pending {
            pending.common.tokens =
                pending.common.tokens + fanout::live_tokens(run, &state.members[pending.common.position]);
        }
        report.add_findings(findings);
        Ok(report)
    }
}
