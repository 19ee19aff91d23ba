//! The view of a team at work: a table on a terminal, and otherwise a line for each change.

use std::time::{Duration, Instant};

use console::{Alignment, pad_str};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::screen::{Screen, Stream, first_lines};
use crate::conflict::{Finding, Severity};
use crate::query::{RunStatus, Stage, StatusPoller, progress};
use crate::report::style::{self, BOLD, DIM, ERROR, GOOD, HINT, one_line, paint};
use crate::report::{figures, findings, status};
use crate::store::{MemberState, Run, State};
use crate::text::{count, plain};

const FRAME: Duration = Duration::from_millis(100);
/// A run that is over by then pays nothing for being watched.
const FIRST_POLL: Duration = Duration::from_secs(1);

pub struct TeamView {
    run: Run,
    screen: Screen,
    poller: Option<StatusPoller>,
    /// What the poller saw last: how many files each member has changed, and the errors and warnings.
    files: FxHashMap<String, usize>,
    faults: Vec<Finding>,
    /// The last line printed about each member.
    told: FxHashMap<String, String>,
    drawn: Option<Instant>,
}

impl TeamView {
    /// For a command that waits for members. It looks into their worktrees only for a terminal.
    pub fn progress(run: &Run) -> Self {
        let mut view = Self::new(run, Stream::Stderr);
        view.poller = view.screen.is_terminal().then(|| StatusPoller::start(run, FIRST_POLL));
        view
    }

    pub fn watch(run: &Run, stream: Stream) -> Self {
        Self { poller: Some(StatusPoller::start(run, Duration::ZERO)), ..Self::new(run, stream) }
    }

    fn new(run: &Run, stream: Stream) -> Self {
        Self {
            run: run.clone(),
            screen: Screen::new(stream, "{spinner} {pos}/{len} done {wide_bar}"),
            poller: None,
            files: FxHashMap::default(),
            faults: Vec::new(),
            told: FxHashMap::default(),
            drawn: None,
        }
    }

    /// False once nobody reads it.
    pub fn update(&mut self, state: &State) -> bool {
        for member in &state.members {
            if let Some(line) = self.news(member)
                && self.told.insert(member.name().into(), line.clone()).as_ref() != Some(&line)
                && !(self.drawn.is_none() && member.is_finished())
            {
                self.screen.tell(&line);
            }
        }
        if let Some(status) = self.poller.as_ref().and_then(StatusPoller::latest) {
            self.take_in(status);
        }
        if self.drawn.is_none_or(|drawn| drawn.elapsed() >= FRAME) {
            self.drawn = Some(Instant::now());
            if self.screen.is_terminal() {
                self.draw(state);
            }
        }
        !self.screen.is_unread()
    }

    /// On a terminal, only what the table would cut short or lose.
    fn news(&self, member: &MemberState) -> Option<String> {
        let (name, attempt) = (member.name(), member.current());
        let again = if attempt.number > 1 { format!(" (attempt {})", attempt.number) } else { String::new() };
        match (member.failure(), &member.worktree) {
            (Some(failure), _) => {
                Some(format!("{} {name}{again}: {}", paint(ERROR, "failed  "), plain(&failure.message)))
            }
            (_, Some(worktree)) if member.is_with_a_person() => {
                let (label, worktree) = (paint(HINT, "yours   "), worktree.display());
                Some(format!("{label} {name}: edit {worktree}, then `git teams done {name}`"))
            }
            _ if self.screen.is_terminal() => None,
            _ if member.is_finished() => {
                Some(format!("{} {name}{again} in {}", paint(GOOD, "finished"), elapsed(member)))
            }
            _ => attempt.started_at.map(|_| format!("started  {name}{again}")),
        }
    }

    fn take_in(&mut self, status: RunStatus) {
        let members = status::rows(&status).into_iter().map(|row| row.common);
        self.files = members.map(|it| (it.member.clone(), it.files_modified.len())).collect();
        let open = status.conflicts.into_iter().filter(|it| !it.accepted && it.finding.severity > Severity::Note);
        let before = std::mem::replace(&mut self.faults, open.map(|conflict| conflict.finding).collect());
        if !self.screen.is_terminal() {
            missing_from(&self.faults, &before).for_each(|gone| {
                self.screen.tell(&format!("{} {}", paint(GOOD, "cleared "), one_line(&gone.message)));
            });
            missing_from(&before, &self.faults).for_each(|new| self.screen.tell(&findings::headline(new)));
        }
    }

    fn draw(&self, state: &State) {
        let room = self.screen.room();
        let headlines = self.faults.iter().map(findings::headline).collect();
        let faults = first_lines(headlines, (room / 3).max(room.saturating_sub(state.members.len())), "findings");
        let room = room - faults.len();

        let mut members = state.members.iter().map(|member| (Stage::of(state, member), member)).collect_vec();
        if members.len() > room {
            members.sort_by_key(|(stage, _)| *stage);
        }
        let mut lines = self.table(&members[..members.len().min(room)]);
        lines.resize(members.len(), String::new());

        let finished = state.members.iter().filter(|member| member.is_finished()).count();
        self.screen.show_cut(&[first_lines(lines, room, "members"), faults].concat());
        self.screen.bar.update(|bar| {
            bar.set_len(members.len() as u64);
            bar.set_pos(finished as u64);
        });
    }

    fn table(&self, members: &[(Stage, &MemberState)]) -> Vec<String> {
        let figures = members.iter().map(|(_, member)| self.figures(member)).collect_vec();
        let widths = [0, 1, 2].map(|column| figures.iter().map(|row| row[column].len()).max().unwrap_or(0));
        let names = members.iter().map(|(_, member)| member.name().len()).max().unwrap_or(0);
        let names = names.min(self.screen.columns() / 3).max(1);
        let row = |((stage, member), figures): (&(Stage, &MemberState), [String; 3])| {
            let cells = figures.iter().zip(widths).filter(|(_, width)| *width > 0);
            let cells = cells.map(|(cell, width)| format!("  {cell:>width$}")).join("");
            let name = paint(BOLD, pad_str(member.name(), names, Alignment::Left, Some("…")));
            format!(
                "{}  {name}{cells}  {}",
                style::stage_cell(*stage),
                paint(DIM, one_line(&progress::last_words(&self.run, member)))
            )
        };
        members.iter().zip(figures).map(row).collect()
    }

    /// Time, files and tokens.
    fn figures(&self, member: &MemberState) -> [String; 3] {
        let has_started = member.current().started_at.is_some();
        let files = if has_started { self.files.get(member.name()) } else { None };
        let files = files.map(|&files| count(files, "file"));
        let tokens = figures::tokens(progress::tokens(&self.run, member));
        [has_started.then(|| elapsed(member)), files, tokens].map(Option::unwrap_or_default)
    }
}

fn elapsed(member: &MemberState) -> String {
    figures::time(member.current().duration().as_millis() as u64)
}

fn missing_from<'a>(these: &'a [Finding], those: &'a [Finding]) -> impl Iterator<Item = &'a Finding> {
    let ids: FxHashSet<_> = these.iter().map(|finding| &finding.id).collect();
    those.iter().filter(move |finding| !ids.contains(&finding.id))
}
