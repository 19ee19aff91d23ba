//! Finding known secrets again, under any name.

use bstr::BString;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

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
