//! Overruling findings.

use super::hold;
use super::judge::candidates::{Candidates, is_textual};
use super::selection::Selection;
use super::session::Session;
use crate::conflict::{Finding, Kind};
use crate::error::{Error, Result};
use crate::store::{CollectEvent, MemberState, Standing};

impl Session<'_> {
    /// Records that these findings hold nobody. If one of them cannot be overruled, none is.
    pub fn accept(&mut self, ids: &[String], selection: &Selection) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let mut candidates =
            Candidates::new(self.repo, self.run, &self.state, self.target()?.onto, &selection.members)?;
        // `status` shows the ids of findings before any collect has recorded them.
        hold::decide(&candidates.order.clone(), &candidates.members(), &mut candidates)?;
        let findings = ids.iter().map(|id| acceptable(&candidates, id)).collect::<Result<Vec<_>>>()?;
        for finding in findings {
            let is_held_by_it = |member: &&MemberState| match self.state.ledger.standing(member) {
                Standing::Held(why, _) => why.finding() == Some(&finding.id),
                _ => false,
            };
            let held = self.state.members.iter().filter(is_held_by_it).map(MemberState::attempt_id).collect();
            self.record(CollectEvent::Accepted { finding: Box::new(finding), held })?;
        }
        Ok(())
    }
}

fn acceptable(candidates: &Candidates, id: &str) -> Result<Finding> {
    let forming = candidates.analyses().flat_map(|analysis| &analysis.findings);
    let Some(finding) = candidates.state.findings().into_iter().chain(forming).find(|it| it.id == id) else {
        return Err(
            Error::refused(format!("this run has no finding {id}")).hint("`git teams status` lists the findings")
        );
    };
    let mut members = candidates.involved(finding);
    let held = candidates.order.one_to_hold(&members).map_or("MEMBER", |member| candidates.name(member));
    members
        .extend(members.clone().into_iter().flat_map(|member| candidates.order.needs(member) & &candidates.members()));
    // Names that differ only in case are a `tree` finding, but they do merge.
    if is_textual(finding) && (finding.kind == Kind::Overlap || !candidates.merges(&members)?) {
        return Err(Error::refused(format!(
            "finding {id} is a textual conflict, so there is no merged text to accept"
        ))
        .hint(format!("merge it yourself with `git teams resolve {held}`, or use `git teams retry {held}`")));
    }
    Ok(finding.clone())
}
