//! The append-only journal. A line holds events that happened together; one without its newline never happened.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Event, Record, State};
use crate::error::{Context, Error, Result};
use crate::private;

#[derive(Serialize, Deserialize)]
struct Line {
    at: Timestamp,
    events: Vec<Event>,
}

/// An open journal, with the fold of as much of it as has been read.
pub(super) struct Journal {
    path: PathBuf,
    file: File,
    /// Bytes folded so far: always the end of a line.
    folded: u64,
    state: State,
}

impl Journal {
    pub fn open(path: &Path, initial: State) -> Result<Self> {
        Ok(Self { path: path.to_owned(), file: private::create_file(path)?, folded: 0, state: initial })
    }

    /// Grows with every event. Costs one system call while nothing happens.
    pub fn version(&mut self) -> Result<u64> {
        if self.length()? != self.folded {
            self.locked(File::lock_shared, Self::catch_up)?;
        }
        Ok(self.folded)
    }

    pub fn state(&mut self) -> Result<&State> {
        self.version()?;
        Ok(&self.state)
    }

    pub fn records(&mut self) -> Result<Vec<Record>> {
        let (lines, _) = self.locked(File::lock_shared, |journal| journal.read_from(0))?;
        let records = |Line { at, events }| events.into_iter().map(move |event| Record { at, event });
        Ok(lines.into_iter().flat_map(records).collect())
    }

    pub fn update(&mut self, decide: impl FnOnce(&State) -> Result<Vec<Event>>) -> Result<()> {
        self.locked(File::lock, |journal| {
            journal.catch_up()?;
            let events = decide(&journal.state)?;
            if events.is_empty() { Ok(()) } else { journal.write(&Line { at: Timestamp::now(), events }) }
        })
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().context(self.cannot("write"))
    }

    fn write(&mut self, line: &Line) -> Result<()> {
        let mut text = serde_json::to_vec(line).context(self.cannot("write"))?;
        text.push(b'\n');
        if self.length()? != self.folded {
            // A writer died, or ran out of space, in the middle of a line.
            self.file.set_len(self.folded).context(self.cannot("repair"))?;
        }
        self.file.write_all(&text).context(self.cannot("write"))?;
        self.folded += text.len() as u64;
        self.fold(line);
        Ok(())
    }

    fn catch_up(&mut self) -> Result<()> {
        let (lines, end) = self.read_from(self.folded)?;
        lines.iter().for_each(|line| self.fold(line));
        self.folded = end;
        Ok(())
    }

    fn fold(&mut self, line: &Line) {
        line.events.iter().for_each(|event| self.state.apply(line.at, event));
    }

    /// The whole lines from an offset on, and where they end.
    fn read_from(&self, offset: u64) -> Result<(Vec<Line>, u64)> {
        let mut text = vec![0; self.length()?.saturating_sub(offset) as usize];
        self.file.read_exact_at(&mut text, offset).context(self.cannot("read"))?;
        text.truncate(memchr::memrchr(b'\n', &text).map_or(0, |last| last + 1));
        let lines = serde_json::Deserializer::from_slice(&text).into_iter().collect::<Result<_, _>>();
        let damaged = |error| {
            Error::failed(format!("{} is damaged: {error}", self.path.display()))
                .hint("the members' work is still on their branches: `git branch --list 'teams/*'`")
        };
        Ok((lines.map_err(damaged)?, offset + text.len() as u64))
    }

    fn length(&self) -> Result<u64> {
        Ok(self.file.metadata().context(self.cannot("read"))?.len())
    }

    fn locked<T>(&mut self, lock: fn(&File) -> io::Result<()>, act: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        lock(&self.file).context(self.cannot("lock"))?;
        let result = act(self);
        self.file.unlock().context(self.cannot("unlock"))?;
        result
    }

    fn cannot(&self, verb: &'static str) -> impl std::fmt::Display {
        std::fmt::from_fn(move |f| write!(f, "cannot {verb} {}", self.path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn journal_at(path: &Path) -> Journal {
        Journal::open(path, State::default()).unwrap()
    }

    #[test]
    fn a_line_cut_at_any_byte_never_happened_and_the_next_write_mends_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal.jsonl");
        let mut journal = journal_at(&path);
        journal.update(|_| Ok(vec![Event::SupervisorStarted])).unwrap();
        let first = journal.version().unwrap() as usize;
        journal.update(|_| Ok(vec![Event::SupervisorStarted, Event::SupervisorStopped])).unwrap();
        let whole = std::fs::read(&path).unwrap();

        for cut in first..whole.len() {
            std::fs::write(&path, &whole[..cut]).unwrap();
            let mut journal = journal_at(&path);
            assert!(journal.state().unwrap().supervised);
            journal.update(|_| Ok(vec![Event::SupervisorStopped])).unwrap();
            assert_eq!(journal_at(&path).records().unwrap().len(), 2);
        }
    }

    #[test]
    fn each_writer_decides_on_what_all_the_others_wrote() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal.jsonl");
        let toggle = |state: &State| {
            Ok(vec![if state.supervised { Event::SupervisorStopped } else { Event::SupervisorStarted }])
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                let mut journal = journal_at(&path);
                scope.spawn(move || (0..50).for_each(|_| journal.update(toggle).unwrap()));
            }
        });
        let records = journal_at(&path).records().unwrap();
        let starts: Vec<_> = records.iter().map(|record| matches!(record.event, Event::SupervisorStarted)).collect();
        assert_eq!(starts, [true, false].repeat(100));
    }
}
