//! Finding known secrets again, under any name.

use bstr::BString;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::git::{Change, Commit, Oid, RunGit};
use crate::worktree::{CapturedWork, Worktree};

/// Enough to know a value when it is seen again. The value itself is stored nowhere.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Secret {
    /// The file that it came from.
    pub source: BString,
    start: [u8; 2],
    length: usize,
    hash: u64,
}

impl Secret {
    pub(super) fn new(source: impl Into<BString>, value: &[u8]) -> Option<Self> {
        Some(Self { source: source.into(), start: *value.first_chunk()?, length: value.len(), hash: hash(value) })
    }
}

/// FNV-1a, which is the same on every machine.
fn hash(value: &[u8]) -> u64 {
    value.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

/// Looks for many secrets at once.
pub struct SecretFinder<'a> {
    /// Those of the values that start so.
    lengths: FxHashMap<[u8; 2], Vec<usize>>,
    by_hash: FxHashMap<u64, &'a Secret>,
}

impl<'a> SecretFinder<'a> {
    /// None if there is nothing to look for.
    pub fn new(secrets: &'a [Secret]) -> Option<Self> {
        let lengths =
            secrets.iter().map(|secret| (secret.start, secret.length)).unique().into_group_map().into_iter().collect();
        (!secrets.is_empty())
            .then(|| Self { lengths, by_hash: secrets.iter().map(|secret| (secret.hash, secret)).collect() })
    }

    /// Each secret in the text, with its value.
    pub fn find<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = (&'a Secret, &'t [u8])> {
        let starts = (0..text.len()).filter_map(|at| Some((&text[at..], self.lengths.get(text[at..].first_chunk()?)?)));
        let values = starts.flat_map(|(rest, lengths)| lengths.iter().filter_map(|&length| rest.get(..length)));
        values.filter_map(|value| Some((*self.by_hash.get(&hash(value))?, value)))
    }
}

impl Worktree {
    /// The secrets from files that are not the member's, which its work or its commits hold and `snapshot` does not.
    pub fn leaks(&self, work: &CapturedWork, own: &[Commit], snapshot: Oid) -> Result<Vec<Secret>> {
        let repo = &self.repo;
        let Some(finder) = SecretFinder::new(&self.origins.secrets) else { return Ok(Vec::new()) };
        let base = repo.tree_of(work.base)?;
        let steps =
            [base].into_iter().chain(own.iter().map(|commit| commit.tree)).tuple_windows().chain([(base, work.tree)]);
        let changes: Vec<Change> = steps.map(|(old, new)| repo.changes(old, new)).flatten_ok().try_collect()?;
        let files = changes.iter().filter_map(|change| change.new).filter(|blob| blob.kind.is_file()).unique();
        let mut found = Vec::new();
        let names = changes.iter().map(|change| &change.path).chain(own.iter().map(|commit| &commit.message));
        for text in files.map(|blob| repo.blob(blob.id)).chain(names.map(|name| Ok(name.to_vec()))) {
            found.extend(finder.find(&text?).map(|(secret, value)| (secret, value.to_vec())));
        }
        let is_public = |value: &[u8]| {
            let grep = ["grep", "--quiet", "--no-recurse-submodules", "-F", "-f", "-", &snapshot.to_string()];
            repo.git().args(grep).run_with_input(value).is_ok()
        };
        Ok(found
            .into_iter()
            .unique()
            .filter(|(_, value)| !is_public(value))
            .map(|(secret, _)| secret.clone())
            .collect())
    }

    /// Text that may go into a commit message, with an ellipsis for each secret.
    pub fn redacted(&self, text: &str) -> String {
        let Some(finder) = SecretFinder::new(&self.origins.secrets) else { return text.to_owned() };
        finder
            .find(text.as_bytes())
            .fold(text.to_owned(), |text, (_, value)| text.replace(&*String::from_utf8_lossy(value), "…"))
    }
}
