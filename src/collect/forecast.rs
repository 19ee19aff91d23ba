//! What collect would find if the members at work stopped now. Nothing is recorded, and no member is disturbed.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::judge::candidates::Candidates;
use super::target::Target;
use crate::conflict::{Finding, Kind};
use crate::error::Result;
use crate::fanout;
use crate::git::Repo;
use crate::store::{Event, Outcome, Run, Standing, State, Work};

#[derive(Default)]
pub struct Forecast {
    /// What each member at work has on disk, by its position.
    pub live: BTreeMap<usize, Work>,
    pub findings: Vec<Finding>,
}

pub fn forecast(repo: &Repo, run: &Run, state: &State) -> Result<Forecast> {
    let live = fanout::live_works(repo, state)?;
    let mut imagined = state.clone();
    for (&at, &work) in &live {
        let outcome = Outcome { work: Some(work), ..Outcome::default() };
        imagined.apply(Timestamp::now(), &Event::finished(state.members[at].name(), outcome));
    }
    let is_unjudged =
        |member| imagined.awaits_landing(member) && matches!(state.ledger.standing(member), Standing::Unjudged);
    let has_news = !state.ledger.cleaned && imagined.members.iter().any(is_unjudged);
    let target = match Target::of(repo, run) {
        Ok(target) if has_news => target,
        // A base that is gone is for collect to report.
        _ => return Ok(Forecast { live, findings: Vec::new() }),
    };

    let mut candidates = Candidates::new(repo, run, &imagined, target.onto, &state.everyone())?;
    let mut findings = candidates.analysis(&candidates.members())?.findings.clone();
    // A file that is being typed often does not parse.
    let is_live = |name: &String| state.position(name).is_some_and(|at| live.contains_key(&at));
    findings.retain(|finding| finding.kind != Kind::Syntax || !finding.modified_by.iter().any(is_live));
    Ok(Forecast { live, findings })
}
