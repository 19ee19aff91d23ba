//! Which lines of a file each side changed. When many sides edit one file, this spares a trial merge of every pair.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::conflict::merge::files::text_of;
use crate::conflict::{Side, lines};
use crate::error::Result;
use crate::git::{Blob, Change, Repo};

/// The merge's own diff may put a hunk a little to one side.
const MARGIN: u32 = 3;

/// The changed lines of the old version, by the old and the new version. None where one of them is not text.
#[derive(Default)]
pub struct Footprints(FxHashMap<[Option<Blob>; 2], Option<Vec<Range<u32>>>>);

impl Footprints {
    /// Whether both sides edited the same version of the text file at `path`, nowhere near each other.
    pub fn are_apart(&mut self, repo: &Repo, one: &Side, another: &Side, path: &[u8]) -> Result<bool> {
        let [one, another] = [one, another].map(|side| side.changes_at(path).next());
        let Some((one, another)) = one.zip(another).filter(|(one, another)| one.old == another.old) else {
            return Ok(false);
        };
        let (Some(one), Some(another)) = (self.of(repo, one)?, self.of(repo, another)?) else { return Ok(false) };
        let is_clear = |lines: &Range<u32>| {
            let next = another.partition_point(|other| other.end + MARGIN < lines.start);
            another.get(next).is_none_or(|other| lines.end + MARGIN < other.start)
        };
        Ok(one.iter().all(is_clear))
    }

    fn of(&mut self, repo: &Repo, change: &Change) -> Result<Option<Vec<Range<u32>>>> {
        if let Some(known) = self.0.get(&[change.old, change.new]) {
            return Ok(known.clone());
        }
        let texts = text_of(repo, change.old)?.zip(text_of(repo, change.new)?);
        let changed = texts.map(|(old, new)| lines::hunks(&old, &new).into_iter().map(|hunk| hunk.before).collect());
        Ok(self.0.entry([change.old, change.new]).or_insert(changed).clone())
    }
}
