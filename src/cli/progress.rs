//! What the commands that collect have in common: showing progress, and printing the report.

use super::{Exit, Output};
use crate::collect::Observer;
use crate::error::Result;
use crate::git::Repo;
use crate::query::RunStatus;
use crate::report::live::TeamView;
use crate::report::{self, style};
use crate::review::{Decision, Digest};
use crate::store::{Run, State};
use crate::text::plain;

/// Shows a job's progress on standard error.
pub struct Progress<'a> {
    out: &'a Output,
    run: &'a Run,
    view: Option<TeamView>,
}

impl<'a> Progress<'a> {
    pub fn new(out: &'a Output, run: &'a Run) -> Self {
        Self { out, run, view: None }
    }

    /// Prints the report. A problem counts only if it is the landing's or that of a member that `matters`.
    pub fn report(mut self, repo: &Repo, state: &State, matters: impl Fn(&str) -> bool) -> Result<Exit> {
        self.close_view();
        let status = RunStatus::of(repo, self.run, state)?;
        self.out.result(&status, || report::status::draw(&status));
        Ok(Exit::of(&status, matters))
    }

    /// Prints the report of a command that has started members and does not wait for them.
    pub fn report_start(self, repo: &Repo, state: &State) -> Result<Exit> {
        self.report(repo, state, |_| true).map(|_| Exit::Done)
    }

    fn close_view(&mut self) {
        self.view = None;
    }
}

impl Exit {
    pub(super) fn of(status: &RunStatus, matters: impl Fn(&str) -> bool) -> Self {
        if status.has_problem_among(&matters) {
            Self::Problem
        } else if status.pending.iter().any(|pending| matters(&pending.common.member)) {
            Self::Working
        } else {
            Self::Done
        }
    }

    /// Only `collect` and `status` say by their exit code that members are at work.
    pub(super) fn without_waiting(self) -> Self {
        if self == Self::Working { Self::Done } else { self }
    }
}

impl Observer for Progress<'_> {
    fn waiting(&mut self, state: &State) {
        self.view.get_or_insert_with(|| TeamView::progress(self.run)).update(state);
    }

    fn step(&mut self, line: &str) {
        self.close_view();
        self.out.note(style::paint(style::DIM, plain(line)));
    }

    fn review(&mut self, digests: &[Digest]) -> Decision {
        self.close_view();
        super::ask_human(digests, self.out).decision
    }
}
