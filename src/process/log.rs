//! A log with a cap: it keeps the start and the end of output that never stops.

use std::collections::VecDeque;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::error::Result;
use crate::private;

const HEAD: u64 = 4 << 20;
const TAIL: usize = 256 << 10;

type Mirror = Box<dyn FnMut(&[u8]) + Send>;

/// Its clones write to one file. The end of a capped log is written when the last of them is dropped.
#[derive(Clone)]
pub struct Log(Arc<Mutex<Capped>>);

struct Capped {
    file: File,
    room: u64,
    tail: VecDeque<u8>,
    left_out: usize,
    mirror: Option<Mirror>,
}

impl Log {
    /// Appends to the file, which is made if need be.
    pub fn open(path: &Path) -> Result<Self> {
        let file = private::create_file(path)?;
        let room = HEAD.saturating_sub(file.metadata().map_or(0, |metadata| metadata.len()));
        Ok(Self(Arc::new(Mutex::new(Capped { file, room, tail: VecDeque::new(), left_out: 0, mirror: None }))))
    }

    /// Also hands all that is logged to `mirror`, whatever the cap.
    pub fn mirror(&self, mirror: impl FnMut(&[u8]) + Send + 'static) {
        self.capped().mirror = Some(Box::new(mirror));
    }

    /// A full disk costs the log, not the work, so errors are dropped.
    pub fn record(&self, output: &[u8]) {
        let mut capped = self.capped();
        if let Some(mirror) = &mut capped.mirror {
            mirror(output);
        }
        let (head, rest) = output.split_at(output.len().min(capped.room as usize));
        let _ = capped.file.write_all(head);
        capped.room -= head.len() as u64;
        capped.tail.extend(rest);
        let excess = capped.tail.len().saturating_sub(TAIL);
        capped.tail.drain(..excess);
        capped.left_out += excess;
    }

    pub fn line(&self, text: impl Display) {
        self.record(format!("{text}\n").as_bytes());
    }

    pub fn is_capped(&self) -> bool {
        self.capped().left_out > 0
    }

    fn capped(&self) -> MutexGuard<'_, Capped> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for &Log {
    fn write(&mut self, output: &[u8]) -> io::Result<usize> {
        self.record(output);
        Ok(output.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Capped {
    fn drop(&mut self) {
        if self.left_out > 0 {
            let _ = writeln!(self.file, "\n[git-teams: {} bytes of output were left out here]", self.left_out);
        }
        let _ = self.file.write_all(self.tail.make_contiguous());
    }
}

/// The end of a log, or nothing if there is none.
pub fn tail(path: &Path, max_bytes: u64) -> String {
    let read = || -> io::Result<Vec<u8>> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(max_bytes)))?;
        let mut end = Vec::new();
        file.take(max_bytes).read_to_end(&mut end)?;
        Ok(end)
    };
    String::from_utf8_lossy(&read().unwrap_or_default()).into_owned()
}

/// The last line of a log that is not blank.
pub fn last_line(path: &Path) -> Option<String> {
    tail(path, 400).split(['\n', '\r']).map(str::trim).rfind(|line| !line.is_empty()).map(str::to_owned)
}
