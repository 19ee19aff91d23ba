//! Words and lines in source text, which need no parser.

use std::ops::Range;

use bstr::ByteSlice;

use super::facts::Span;

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_ascii() && !is_word_byte(c as u8)).filter(|word| !word.is_empty())
}

/// Whether these bytes of the text are a whole word, and not part of a longer one.
pub fn is_whole_word(text: &[u8], bytes: Range<usize>) -> bool {
    let neighbours = [bytes.start.checked_sub(1), Some(bytes.end)];
    !neighbours.into_iter().flatten().any(|at| text.get(at).is_some_and(|byte| is_word_byte(*byte)))
}

/// The offsets at which a whole word stands.
pub fn occurrences<'a>(text: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> {
    text.find_iter(word).filter(move |&at| is_whole_word(text, at..at + word.len()))
}

/// Whether a string starts with the word.
pub fn is_quoted(text: &[u8], word: &str) -> bool {
    occurrences(text, word).any(|at| matches!(text[..at].last(), Some(b'"' | b'\'')))
}

/// The lines that a span touches, without the last one's end.
pub fn whole_lines(text: &[u8], span: Span) -> Span {
    let [start, end] = [span.start, span.end].map(|offset| text.len().min(offset as usize));
    let start = text[..start].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    Span::of(start..text[end..].find_byte(b'\n').map_or(text.len(), |newline| end + newline))
}

/// The line that holds an offset, counted from 1.
pub fn line_of(text: &[u8], offset: u32) -> u32 {
    memchr::memchr_iter(b'\n', &text[..text.len().min(offset as usize)]).count() as u32 + 1
}
