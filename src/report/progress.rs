//! Progress while members work: bars on a terminal, and otherwise a line for each change.

use std::io::Write;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use rustc_hash::FxHashMap;

use super::style::{self, plain};
use crate::fanout::{self, log};
use crate::run::{MemberState, Phase, Run, State};

pub struct Progress {
    run: Run,
    bars: MultiProgress,
    total: ProgressBar,
    running: FxHashMap<String, ProgressBar>,
    /// The last line printed about each member.
    told: FxHashMap<String, String>,
}

impl Progress {
    pub fn new(run: &Run) -> Self {
        let bars = MultiProgress::new();
        let total = bars.add(ProgressBar::no_length().with_style(template("{bar:30.green} {pos}/{len} {elapsed}")));
        Self { run: run.clone(), bars, total, running: FxHashMap::default(), told: FxHashMap::default() }
    }

    pub fn update(&mut self, state: &State) {
        let is_first = self.total.length().is_none();
        self.total.set_length(state.members.len() as u64);
        self.total.set_position(state.members.iter().filter(|member| member.is_finished()).count() as u64);
        for member in &state.members {
            if let Some(line) = self.news(member)
                && self.told.insert(member.name().into(), line.clone()).as_ref() != Some(&line)
                && !(is_first && member.is_finished())
            {
                self.bars.suspend(|| drop(writeln!(anstream::stderr(), "{line}")));
            }
            if !self.bars.is_hidden() {
                self.draw(member);
            }
        }
    }

    pub fn finish(self) {
        self.running.values().chain([&self.total]).for_each(ProgressBar::finish_and_clear);
    }

    fn news(&self, member: &MemberState) -> Option<String> {
        let (name, attempt) = (member.name(), member.current());
        let again = if attempt.number > 1 { format!(" (attempt {})", attempt.number) } else { String::new() };
        match (member.failure(), &member.worktree) {
            (Some(failure), _) => {
                Some(format!("{} {name}{again}: {}", style::paint(style::ERROR, "failed  "), plain(&failure.message)))
            }
            _ if member.is_finished() => {
                let seconds = attempt.duration().as_secs_f64();
                Some(format!("{} {name}{again} in {seconds:.1}s", style::paint(style::GOOD, "finished")))
            }
            (_, Some(worktree)) if fanout::is_with_a_person(member) => {
                let (label, worktree) = (style::paint(style::HINT, "yours   "), worktree.display());
                Some(format!("{label} {name}: edit {worktree}, then `git teams done {name}`"))
            }
            _ => (attempt.started_at.is_some() && self.bars.is_hidden()).then(|| format!("started  {name}{again}")),
        }
    }

    fn draw(&mut self, member: &MemberState) {
        if member.phase() != Phase::Running {
            self.running.remove(member.name()).inspect(|bar| bar.finish_and_clear());
            return;
        }
        let bar = self.running.entry(member.name().into()).or_insert_with(|| {
            let style = template("{spinner:.cyan} {prefix:.bold} {elapsed:.dim} {wide_msg:.dim}");
            let bar = ProgressBar::new_spinner().with_style(style).with_prefix(member.name().to_owned());
            self.bars.insert_before(&self.total, bar.with_elapsed(member.current().duration()))
        });
        let last_line = log::last_line(&self.run.log_path(member.name(), member.current().number));
        bar.set_message(plain(&last_line.unwrap_or_default()).replace('\t', " "));
        bar.tick();
    }
}

fn template(text: &str) -> ProgressStyle {
    ProgressStyle::with_template(text).expect("the templates are constant")
}
