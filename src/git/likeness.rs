//! How alike two versions of a file are, and which file became which.

use bstr::{BString, ByteSlice};
use imara_diff::sources::byte_lines;
use imara_diff::{Algorithm, Diff, InternedInput};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Blob, Repo};
use crate::paths::file_name;

/// With more files to choose from than this, only equal ones are paired, so that time does not grow with the square.
const CANDIDATES: usize = 16;

impl Repo {
    /// Empty for no file, and for a submodule.
    pub fn text_of(&self, blob: Option<Blob>) -> Vec<u8> {
        blob.and_then(|blob| self.blob(blob.id).ok()).unwrap_or_default()
    }

    /// Without the space around them.
    pub fn lines_of(&self, blob: Option<Blob>) -> FxHashSet<BString> {
        self.text_of(blob).lines().map(|line| line.trim().into()).collect()
    }

    /// How many lines two versions of a file differ in. Only equal versions are at 0.
    pub fn distance(&self, one: Option<Blob>, other: Option<Blob>) -> u32 {
        if one == other {
            return 0;
        }
        let [one, other] = [one, other].map(|blob| self.text_of(blob));
        let diff = Diff::compute(Algorithm::Histogram, &InternedInput::new(byte_lines(&one), byte_lines(&other)));
        1 + diff.count_additions() + diff.count_removals()
    }

    /// Whether at least half of their lines are the same, which is git's measure of a rename.
    pub fn is_edit_of(&self, old: Blob, new: Blob) -> bool {
        let [old, new] = [old, new].map(|blob| self.lines_of(Some(blob)));
        !old.is_empty() && 2 * old.intersection(&new).count() >= old.len().max(new.len())
    }

    /// For each of the `gone` files, the one among the `added` that it became.
    pub fn renames<'a>(
        &self,
        gone: &[(&BString, Blob)],
        added: &[(&'a BString, Blob)],
    ) -> Vec<Option<(&'a BString, Blob)>> {
        let by_id: FxHashMap<_, _> = added.iter().map(|file| (file.1.id, *file)).collect();
        let by_name = added.iter().copied().into_group_map_by(|(path, _)| file_name(path));
        let rename = |&(path, blob): &(&BString, Blob)| {
            let namesakes = by_name.get(file_name(path)).map_or(&[][..], Vec::as_slice);
            let mut candidates = [namesakes, added].into_iter().filter(|files| files.len() <= CANDIDATES).flatten();
            by_id.get(&blob.id).or_else(|| candidates.find(|file| self.is_edit_of(blob, file.1))).copied()
        };
        gone.iter().map(rename).collect()
    }
}
