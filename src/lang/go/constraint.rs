//! Build constraints: the tags under which a file is part of its package.

use std::iter::Peekable;

use bstr::ByteSlice;
use itertools::Itertools;

use super::GRAMMAR;
use crate::lang::facts::Name;
use crate::lang::is_word_byte;
use crate::lang::resolve::File;
use crate::paths::file_name;

/// With more, there are too many builds to try.
const MAX_TAGS: usize = 10;
/// No real constraint has more, and reading one recurses.
const MAX_TOKENS: usize = 200;

/// The conditions that the comments before a package clause set, in the notation of `//go:build`.
pub fn conditions(comments: &[&str]) -> Vec<Name> {
    if let Some(condition) = comments.iter().find_map(|comment| comment.strip_prefix("//go:build ")) {
        return vec![condition.into()];
    }
    // In the older notation a space means "or", and a comma "and".
    let older = comments.iter().filter_map(|comment| comment.strip_prefix("//")?.trim_start().strip_prefix("+build "));
    older.map(|options| options.split_whitespace().join("||").replace(',', "&&").into()).collect()
}

/// All that must hold for a file to be built, as one expression. It is empty if the file always is.
pub struct Constraint(String);

impl Constraint {
    pub fn of(file: &File) -> Self {
        let name = file_name(&file.path).to_str_lossy();
        let stem = name.split('.').next().unwrap_or_default().trim_end_matches("_test");
        let endings = stem.split_once('_').into_iter().flat_map(|(_, endings)| endings.rsplit('_').take(2));
        let platforms = endings.take_while(|ending| GRAMMAR.platforms.has(ending));
        let parts = platforms.chain(file.facts.conditions.iter().map(Name::as_str));
        Self(parts.map(|part| format!("({part})")).join("&&"))
    }

    /// Whether only the tag `ignore`, which no build sets, would bring the file in.
    pub fn is_ignored(&self) -> bool {
        builds(&[self]).is_some_and(|builds| !builds.iter().any(|tags| self.holds(tags)))
    }

    /// Whether one of two files is built whenever the other is. That both can be proves nothing: two tags may be
    /// meant as alternatives.
    pub fn goes_with(&self, other: &Self) -> bool {
        let Some(builds) = builds(&[self, other]) else { return self.0 == other.0 };
        let implies = |one: &Self, other: &Self| {
            let mut own = builds.iter().filter(|tags| one.holds(tags)).peekable();
            own.peek().is_some() && own.all(|tags| other.holds(tags))
        };
        implies(self, other) || implies(other, self)
    }

    /// Tags, brackets and operators.
    fn tokens(&self) -> impl Iterator<Item = &[u8]> {
        let is_joined = |a: &u8, b: &u8| is_in_tag(*a) && is_in_tag(*b) || a == b && b"&|".contains(a);
        self.0.as_bytes().chunk_by(is_joined).filter(|token| !token[0].is_ascii_whitespace()).take(MAX_TOKENS)
    }

    fn holds(&self, tags: &[&[u8]]) -> bool {
        self.0.is_empty() || any_holds(&mut self.tokens().peekable(), tags)
    }
}

fn is_in_tag(byte: u8) -> bool {
    is_word_byte(byte) || byte == b'.'
}

/// Every choice of the tags that these constraints name. `None` if there are too many.
fn builds<'a>(constraints: &[&'a Constraint]) -> Option<Vec<Vec<&'a [u8]>>> {
    let tokens = constraints.iter().flat_map(|constraint| constraint.tokens());
    let tags = tokens.filter(|token| is_in_tag(token[0]) && token != b"ignore").unique().collect_vec();
    (tags.len() <= MAX_TAGS).then(|| tags.into_iter().powerset().collect())
}

/// Reads terms and the operators between them, of which `&&` binds more tightly.
fn any_holds<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a [u8]>>, tags: &[&[u8]]) -> bool {
    let mut holds = term_holds(tokens, tags);
    while tokens.next_if(|token| token == b"&&").is_some() {
        holds &= term_holds(tokens, tags);
    }
    if tokens.next_if(|token| token == b"||").is_some() {
        holds |= any_holds(tokens, tags);
    }
    holds
}

fn term_holds<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a [u8]>>, tags: &[&[u8]]) -> bool {
    match tokens.next() {
        Some(b"!") => !term_holds(tokens, tags),
        Some(b"(") => {
            let holds = any_holds(tokens, tags);
            tokens.next();
            holds
        }
        tag => tag.is_some_and(|tag| tags.contains(&tag)),
    }
}
