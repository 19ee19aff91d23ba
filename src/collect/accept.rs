//! Overruling findings.

use super::hold;
use super::judge::Docket;
use super::judge::candidates::{Bench, is_textual};
use super::session::Session;
use crate::conflict::{Finding, Kind};
use crate::error::{Error, Result};
use crate::store::ledger::{Entry, Event, Standing};

impl Session<'_> {
    /// Records that these findings hold nobody. If one of them cannot be overruled, none is.
    pub fn accept(&mut self, ids: &[String], docket: &Docket) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let mut bench = Bench::new(self.repo, self.run, &self.state, self.target()?.onto, &docket.members)?;
        // `status` shows the ids of findings before any collect has recorded them.
        hold::judge(&bench.lineup.clone(), &bench.entrants(), &mut bench)?;
        let findings = ids.iter().map(|id| acceptable(&bench, id)).collect::<Result<Vec<_>>>()?;
        for finding in findings {
            let held_by_it = self.state.members.iter().filter(|member| {
                matches!(self.state.ledger.standing(member), Standing::Held(why, _) if why.finding() == Some(&finding.id))
            });
            let held = held_by_it.map(Entry::of).collect();
            self.record(Event::Accepted { finding: Box::new(finding), held })?;
        }
        Ok(())
    }
}

fn acceptable(bench: &Bench, id: &str) -> Result<Finding> {
    let forming = bench.analyses().flat_map(|analysis| &analysis.findings);
    let Some(finding) = bench.state.findings().into_iter().chain(forming).find(|it| it.id == id) else {
        return Err(
            Error::refused(format!("this run has no finding {id}")).hint("`git teams status` lists the findings")
        );
    };
    let mut members = bench.involved(finding);
    let yielder = bench.lineup.yielder(&members).map_or("MEMBER", |member| bench.name(member));
    members.extend(members.clone().into_iter().flat_map(|member| bench.lineup.needs(member) & &bench.entrants()));
    // Names that differ only in case are a `tree` finding, but they do merge.
    if is_textual(finding) && (finding.kind == Kind::Overlap || !bench.merges(&members)?) {
        return Err(Error::refused(format!(
            "finding {id} is a textual conflict, so there is no merged text to accept"
        ))
        .hint(format!("merge it yourself with `git teams resolve {yielder}`, or use `git teams retry {yielder}`")));
    }
    Ok(finding.clone())
}
