//! The collect job: wait, judge, retry on the result, and in the end land.

use std::collections::BTreeMap;
use std::time::Instant;

use super::bench::lineup;
use super::judge::Docket;
use super::lineup::Set;
use super::session::Session;
use super::{Observer, Options};
use crate::error::Result;
use crate::fanout;
use crate::git::Repo;
use crate::plan::OnConflict;
use crate::run::ledger::Standing;
use crate::run::{MemberState, Run, State};

pub fn collect(repo: &Repo, run: &Run, options: &Options, observer: &mut dyn Observer) -> Result<State> {
    let deadline = options.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let choice = Some(chosen(&run.state()?, &options.members)?).filter(|_| !options.members.is_empty());
    // `fix` may add a member meanwhile.
    let members = |state: &State| choice.clone().unwrap_or_else(|| (0..state.members.len()).collect());
    let busy = |state: &State| members(state).iter().any(|&at| fanout::at_work(run, state, &state.members[at]));
    let in_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
    let mut judged = false;
    loop {
        fanout::wait(repo, run, deadline, |state| {
            observer.waiting(state);
            !busy(state)
        })?;
        let open = if options.accept.is_empty() { Session::open } else { Session::open_unended };
        let mut session = open(repo, run, observer)?;
        if session.state.ledger.cleaned {
            return Ok(session.state);
        }
        let settled = !busy(&session.state);
        if !settled && in_time() {
            continue;
        }
        let require_all = options.require_all || run.plan.collect.require_all;
        let docket = Docket::new(&session.state, members(&session.state), require_all);
        if !judged {
            session.accept(&options.accept, &docket)?;
        }
        if docket.entries(&session.state).next().is_some() && !(judged && session.has_judged(&docket)?) {
            session.judge(&docket)?;
        }
        judged = true;
        let due: Set = docket.members.iter().copied().filter(|&at| is_due(&session, at, settled)).collect();
        if !due.is_empty() {
            session.requeue(&due)?;
            if in_time() {
                continue;
            }
        }
        // A result that waits from an earlier call may hold members that this one was not asked to land.
        if !options.no_land && docket.entries(&session.state).next().is_some() {
            session.land(docket)?;
        }
        return Ok(session.state);
    }
}

/// The positions of the members that `keys` name, and of those that they cannot land without.
pub fn chosen(state: &State, keys: &[String]) -> Result<Set> {
    let named: Set = state.select(keys)?.into_iter().filter_map(|member| state.position(member.name())).collect();
    let lineup = lineup(state, &BTreeMap::new());
    Ok(named.iter().flat_map(|&member| lineup.needs(member)).chain(&named).copied().collect())
}

/// Whether a member gets another attempt unasked. Until all have `settled`, a held one may yet be mended by another.
fn is_due(session: &Session, at: usize, settled: bool) -> bool {
    let (plan, member): (_, &MemberState) = (&session.run.plan, &session.state.members[at]);
    let at_fault = matches!(session.state.ledger.standing(member), Standing::Held(why, _) if why.finding().is_some());
    let handed_back = plan.collect.on_conflict == OnConflict::Retry
        && !member.is_manual()
        && member.current().number <= plan.collect.max_retries;
    member.will_retry(plan) || (settled && at_fault && handed_back)
}
