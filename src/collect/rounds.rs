//! The collect job: wait, judge, retry on the result, and in the end land.

use std::time::{Duration, Instant};

use rustc_hash::FxHashSet;

use super::Observer;
use super::order::Members;
use super::selection::{Selection, chosen};
use super::session::Session;
use crate::conflict::Severity;
use crate::error::Result;
use crate::fanout;
use crate::git::Repo;
use crate::plan::OnConflict;
use crate::store::{MemberState, Phase, Run, Standing, State};

pub fn collect(repo: &Repo, run: &Run, options: &Options, observer: &mut dyn Observer) -> Result<State> {
    let mut rounds = Rounds::new(run, options)?;
    let mut is_first_round = true;
    loop {
        fanout::wait(repo, run, rounds.deadline, |state| {
            observer.waiting(state);
            rounds.round_is_over(state)
        })?;
        rounds.run = rounds.run.reloaded()?.unwrap_or(rounds.run);
        let open = if options.accept.is_empty() { Session::open } else { Session::open_unended };
        let mut session = open(repo, &rounds.run, observer)?;
        if session.state.ledger.cleaned {
            let state = &session.state;
            let is_ready = |member: &MemberState| {
                member.phase() == Phase::Succeeded
                    && matches!(state.ledger.standing(member), Standing::Unjudged | Standing::Merged)
            };
            return if rounds.any(state, is_ready) { Err(session.has_ended()) } else { Ok(session.state) };
        }
        // Another command may have begun a round while this one waited for its turn.
        if rounds.is_in_time() && !rounds.round_is_over(&session.state) {
            continue;
        }
        if rounds.end_round(&mut session, std::mem::take(&mut is_first_round))? {
            return Ok(session.state);
        }
    }
}

struct Rounds<'a> {
    run: Run,
    options: &'a Options,
    deadline: Option<Instant>,
    /// `None` for everyone, including members that `fix` adds meanwhile.
    choice: Option<Members>,
}

impl<'a> Rounds<'a> {
    fn new(run: &Run, options: &'a Options) -> Result<Self> {
        let deadline = options.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let choice = (!options.members.is_empty()).then(|| chosen(&run.state()?, &options.members)).transpose()?;
        Ok(Self { run: run.clone(), options, deadline, choice })
    }

    fn is_in_time(&self) -> bool {
        self.deadline.is_none_or(|deadline| Instant::now() < deadline)
    }

    fn positions(&self, state: &State) -> Members {
        self.choice.clone().unwrap_or_else(|| state.everyone())
    }

    fn any(&self, state: &State, is_so: impl Fn(&MemberState) -> bool) -> bool {
        self.positions(state).iter().any(|&at| is_so(&state.members[at]))
    }

    fn is_settled(&self, state: &State) -> bool {
        !self.any(state, |member| fanout::at_work(&self.run.plan, state, member))
    }

    /// A person may take hours, so a member that has failed does not wait for one.
    fn round_is_over(&self, state: &State) -> bool {
        let is_finished =
            |name: &String| state.member(name).is_ok_and(|it| it.is_finished() && !it.will_retry(&self.run.plan));
        let is_under_way = |member: &MemberState| {
            !member.is_finished() && !member.is_with_a_person() && member.spec.depends_on.iter().all(is_finished)
        };
        self.is_settled(state)
            || (!self.any(state, is_under_way) && self.any(state, |it| it.will_retry(&self.run.plan)))
    }

    /// Judges what there is, and starts the retries. True if that was the last round.
    fn end_round(&self, session: &mut Session, is_first: bool) -> Result<bool> {
        let settled = self.is_settled(&session.state);
        let require_all = self.options.require_all || self.run.plan.collect.require_all;
        let selection = Selection::new(&session.state, self.positions(&session.state), require_all);
        if is_first {
            session.accept(&self.options.accept, &selection)?;
        }
        // With no work of its own, this call must not land a waiting result: that is of other members.
        let has_work = selection.entries(&session.state).next().is_some();
        if has_work && (is_first || !session.has_judged(&selection)?) {
            session.judge(&selection)?;
        }
        let due: Members =
            selection.members.iter().copied().filter(|&at| self.is_due(&session.state, at, settled)).collect();
        let is_last = !self.is_in_time() || (settled && due.is_empty());
        if is_last && has_work && !self.options.no_land {
            session.land(selection)?;
        }
        // The landing may have judged again, and freed some of them.
        let due: Members = due.into_iter().filter(|&at| self.is_due(&session.state, at, settled)).collect();
        if !due.is_empty() {
            session.requeue(&without_rivals(session.repo, &session.state, &due)?)?;
        }
        Ok(is_last)
    }

    /// Whether a member gets another attempt unasked. Until all have `settled`, a held one may yet be mended.
    fn is_due(&self, state: &State, at: usize, settled: bool) -> bool {
        let (plan, member) = (&self.run.plan, &state.members[at]);
        let at_fault = matches!(state.ledger.standing(member), Standing::Held(why, _) if why.finding().is_some());
        let handed_back = plan.collect.on_conflict == OnConflict::Retry && member.has_retries_left(plan);
        member.will_retry(plan) || (settled && at_fault && handed_back)
    }
}

/// Leaves for a later round each held member that would only conflict again with one that starts now.
fn without_rivals(repo: &Repo, state: &State, due: &Members) -> Result<Members> {
    let (mut starting, mut names, mut files) = (Members::new(), Vec::new(), FxHashSet::default());
    for &at in due {
        let member = &state.members[at];
        if let (Standing::Held(_, judgement), Some(work)) = (state.ledger.standing(member), member.work()) {
            let mut serious =
                judgement.findings_about(member.name()).filter(|finding| finding.severity > Severity::Note);
            if serious.any(|finding| {
                files.contains(&finding.file) || finding.modified_by.iter().any(|name| names.contains(&name))
            }) {
                continue;
            }
            names.push(&member.spec.name);
            files.extend(work.changes(repo)?.into_iter().map(|change| change.path));
        }
        starting.insert(at);
    }
    Ok(starting)
}

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Names or message ids; everyone if there are none.
    pub members: Vec<String>,
    /// How long to wait for members at work; `None` for however long they take.
    pub timeout: Option<Duration>,
    /// Land everything or nothing, even if the plan does not say so.
    pub require_all: bool,
    pub no_land: bool,
    /// The ids of findings to overrule.
    pub accept: Vec<String>,
}
