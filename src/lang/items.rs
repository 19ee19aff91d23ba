//! What the merge asks about a file's syntax before it keeps the lines of both sides.

use std::ops::Range;

use bstr::{BStr, ByteSlice};

use super::facts::{self, ScopeKind, Span};
use super::{Language, resolve};

/// Whether the parser accepts the file. True for a file in no known language.
pub fn parses(path: &BStr, text: &[u8]) -> bool {
    let read = |language: Language| resolve::on_large_stack(|| language.read(text));
    Language::of(path).is_none_or(|language| read(language).is_some_and(|facts| facts.syntax_error.is_none()))
}

/// The names that these lines define, if they hold only imports and whole definitions. Lines count from 0.
pub fn whole_items(path: &BStr, text: &[u8], lines: Range<u32>) -> Option<Vec<String>> {
    let (language, text) = (Language::of(path)?, text.to_str_lossy());
    let facts =
        resolve::on_large_stack(|| language.read(text.as_bytes())).filter(|facts| facts.syntax_error.is_none())?;
    let start_of = |line: u32| text.split_inclusive('\n').take(line as usize).map(str::len).sum::<usize>();
    let added = Span::of(start_of(lines.start)..start_of(lines.end));
    let mut rest = text.as_bytes().to_vec();
    let is_added = |item: &&Span| added.contains(item.start) && item.end <= added.end;
    facts.items.iter().filter(is_added).for_each(|item| rest[item.range()].fill(b' '));
    if !rest[added.range()].iter().all(|byte| byte.is_ascii_whitespace() || b";,".contains(byte)) {
        return None;
    }
    let defined = facts.defs.iter().filter(|def| added.contains(def.at) && def.repeat != facts::Repeat::Freely);
    let is_item = |def: &&facts::Def| !matches!(facts[def.scope].kind, ScopeKind::Local | ScopeKind::Keys);
    Some(defined.filter(is_item).map(|def| facts.qualified(def, &language.grammar().separator)).collect())
}
