//! Takes a judged result past the review and onto the base.

use std::sync::Arc;

use itertools::Itertools;

use super::Observer;
use super::judge::test_checkout::checkout_path;
use super::selection::Selection;
use super::session::Session;
use crate::crash;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::git::land::{self, Landing};
use crate::plan::Review;
use crate::review::{self, Answer, Decision, Digest};
use crate::store::{AttemptId, CollectEvent, Judgement, Obstacle, Run, State};
use crate::worktree::{self, Spec, Worktree};

/// How many results are made for a base that moves each time.
const TRIES: u32 = 3;

/// Lands the result that waits.
pub fn land(repo: &Repo, run: &Run, observer: &mut dyn Observer) -> Result<State> {
    let mut session = Session::open(repo, run, observer)?;
    let ledger = &session.state.ledger;
    let Some(waiting) = ledger.waiting().cloned() else {
        if !ledger.landings.is_empty() {
            return Ok(session.state);
        }
        let hint = if ledger.cleaned { "the run has ended" } else { "`git teams collect` makes one, and lands it" };
        return Err(Error::refused(format!("run {} has no result that waits to land", run.id)).hint(hint));
    };
    // Held members are judged again too: whoever they conflicted with may now be held itself.
    let entries =
        waiting.entries().filter(|entry| waiting.has_merged(&entry.member) || session.state.is_current(entry));
    let members = entries.filter_map(|entry| session.state.position(&entry.member)).collect();
    let selection = Selection { members, required: waiting.required.clone(), ..Selection::default() };
    if waiting.is_unverified() || !session.is_up_to_date(&waiting)? {
        session.judge(&selection)?;
    }
    session.land(selection)?;
    Ok(session.state)
}

impl Session<'_> {
    /// Lands the waiting result if it may land, judging `selection` again after a veto or a move of the base.
    pub fn land(&mut self, mut selection: Selection) -> Result<()> {
        let mut tries = 1;
        while let Some(waiting) = self.landable() {
            match self.review(&waiting)? {
                Decision::Approve if self.move_base(&waiting)? => break,
                Decision::Approve if tries == TRIES => {
                    let moved = format!("{} moved {TRIES} times while the result was being checked", self.run.target);
                    return self.block(Error::failed(moved));
                }
                Decision::Approve => {
                    tries += 1;
                    self.step(format_args!("{} has moved; checking again", self.run.target));
                }
                Decision::Veto(vetoes) => {
                    selection
                        .vetoes
                        .extend(vetoes.into_iter().filter_map(|(name, why)| Some((self.state.position(&name)?, why))));
                }
                Decision::Unclear(why) => return self.block(Error::failed(why)),
            }
            self.judge(&selection)?;
        }
        Ok(())
    }

    /// False if the base has moved, or a person has handed in more work for a member of the result.
    pub fn is_up_to_date(&self, waiting: &Judgement) -> Result<bool> {
        let state = self.run.state()?;
        Ok(waiting.onto == self.target()?.onto && waiting.merged.iter().all(|merged| state.is_current(&merged.entry)))
    }

    fn landable(&self) -> Option<Arc<Judgement>> {
        let ledger = &self.state.ledger;
        ledger.waiting().filter(|waiting| !waiting.is_unverified() && ledger.missing().is_empty()).cloned()
    }

    /// Lands, or records what stands in the way. False if the base is no longer where the result was merged onto.
    fn move_base(&mut self, waiting: &Judgement) -> Result<bool> {
        let target = self.target()?;
        if target.onto != waiting.onto || !self.is_up_to_date(waiting)? {
            return Ok(false);
        }
        let Some(result) = waiting.result() else { return Ok(false) };
        if target.tip == Some(result) {
            return self.note_landing(result).map(|()| true);
        }
        self.run.sync()?;
        crash::point("collect-judged");
        match land::land(self.repo, &self.run.target, target.tip, result, &format!("git teams: land {}", self.run.id))?
        {
            Landing::Landed => self.note_landing(result).map(|()| true),
            Landing::Blocked(error) => self.block(error).map(|()| true),
            Landing::Moved => Ok(false),
        }
    }

    fn block(&mut self, error: Error) -> Result<()> {
        self.record(CollectEvent::Blocked(Obstacle { message: error.message, hints: error.hints }))
    }

    /// Asks the plan's reviewer, unless it has approved all of this work before.
    fn review(&mut self, waiting: &Judgement) -> Result<Decision> {
        let (run, entries) = (self.run, waiting.merged.iter().map(|merged| &merged.entry));
        if entries.clone().all(|entry| self.state.ledger.approved.contains(entry)) {
            return Ok(Decision::Approve);
        }
        let Answer { decision, tokens } = match &run.plan.collect.review {
            Review::None => return Ok(Decision::Approve),
            Review::Human => {
                let digests = self.digests(waiting)?;
                self.observer.review(&digests).into()
            }
            Review::Agent(agent) => {
                self.step("waiting for the review");
                let (digests, folder) = (self.digests(waiting)?, checkout_path(run));
                Worktree::create(self.repo, &Spec::new(&folder, waiting.result().unwrap_or(waiting.onto)))?;
                let answer = review::by_agent(agent, &run.plan, &digests, &folder, &run.trace_id);
                worktree::remove(self.repo, &folder)?;
                answer?
            }
        };
        let passed = |entry: &&AttemptId| match &decision {
            Decision::Approve => true,
            Decision::Veto(vetoes) => vetoes.iter().all(|(name, _)| *name != entry.member),
            Decision::Unclear(_) => false,
        };
        let approved = entries.filter(passed).cloned().collect();
        self.record(CollectEvent::Reviewed { approved, tokens })?;
        Ok(decision)
    }

    fn digests(&self, waiting: &Judgement) -> Result<Vec<Digest>> {
        // One that a later member stands in for has no change of its own in the result.
        let own = waiting.merged.iter().filter(|merged| {
            !self.state.ledger.carrier_of(&merged.entry).is_some_and(|carrier| waiting.has_merged(carrier))
        });
        own.map(|merged| review::digest(self.repo, self.state.member(&merged.entry.member)?)).try_collect()
    }
}
