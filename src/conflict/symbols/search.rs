//! Finds where names stand in a text, which is far cheaper than parsing it.

use aho_corasick::{AhoCorasick, MatchKind};
use itertools::Itertools;

use crate::lang::facts::Name;
use crate::lang::{is_whole_word, is_word_byte, words};

pub struct Search {
    names: Vec<Name>,
    finder: AhoCorasick,
}

impl Search {
    /// A name such as `From<Id>` is found by its first word.
    pub fn new(names: impl IntoIterator<Item = Name>) -> Self {
        let names: Vec<Name> =
            names.into_iter().filter_map(|name| words(&name).next().map(Name::from)).unique().collect();
        let finder =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(names.iter().map(Name::as_str));
        Self { finder: finder.expect("names are short"), names }
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Each name that stands as a whole word, with its offset.
    pub fn mentions<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (&'a Name, u32)> {
        // A number is a name only as a field, as in `pair.0` and not in `1.0`.
        let is_field = move |at: usize| match text[..at] {
            [.., b'.', _, b'.'] => true,
            [.., digit, b'.'] if digit.is_ascii_digit() => {
                text[..at - 1].iter().rfind(|byte| !byte.is_ascii_digit()).is_some_and(|&byte| is_word_byte(byte))
            }
            [.., last] => last == b'.',
            [] => false,
        };
        let is_name = move |at: usize| !text[at].is_ascii_digit() || is_field(at);
        let hits =
            self.finder.find_iter(text).filter(move |hit| is_whole_word(text, hit.range()) && is_name(hit.start()));
        hits.map(|hit| (&self.names[hit.pattern()], hit.start() as u32))
    }
}
