//! Cuts a file down to the definitions that an edit touches, without parsing it.
//!
//! Parsing costs ten times what merging does, and most edits touch a small part of a file. The cut goes by
//! indentation, so it can be wrong; the excerpt then fails to parse, and the caller reads the whole file.

use std::ops::Range;

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, InternedInput};

use super::Language;

/// Both versions, with every definition that the edit leaves alone blanked. Line numbers stay as they are.
pub fn excerpts(language: Language, old: &[u8], new: &[u8]) -> [Vec<u8>; 2] {
    let diff = Diff::compute(Algorithm::Histogram, &InternedInput::new(old, new));
    let mut old = Cutter::new(language, old, |line| diff.is_removed(line));
    let mut new = Cutter::new(language, new, |line| diff.is_added(line));
    // Lines added to a definition touch none of its old ones, yet both versions must show it.
    let in_old = (0..old.lines.len()).filter(|&line| !diff.is_removed(line as u32));
    for (before, after) in in_old.zip((0..new.lines.len()).filter(|&line| !diff.is_added(line as u32))) {
        if old.lines[before].indent.is_some() && old.keep[before] != new.keep[after] {
            (old.edited[before], new.edited[after]) = (true, true);
        }
    }
    [old, new].map(|mut cutter| {
        cutter.cut_all();
        bstr::concat(cutter.lines.iter().zip(cutter.keep).map(|(line, keep)| if keep { line.text } else { b"\n" }))
    })
}

/// The lines of the new version that stand where this line of the old one stood. They count from 1.
pub fn replacement_of(line: u32, old: &[u8], new: &[u8]) -> Range<u32> {
    let diff = Diff::compute(Algorithm::Histogram, &InternedInput::new(old, new));
    match diff.hunks().take_while(|hunk| hunk.before.start < line).last() {
        Some(hunk) if line <= hunk.before.end => hunk.after.start + 1..hunk.after.end + 1,
        Some(hunk) => line - hunk.before.end + hunk.after.end..line - hunk.before.end + hunk.after.end + 1,
        None => line..line + 1,
    }
}

struct Line<'a> {
    text: &'a [u8],
    /// `None` for a blank line, and for one that starts inside a string or comment.
    indent: Option<usize>,
}

fn lines<'a>(language: Language, text: &'a [u8]) -> Vec<Line<'a>> {
    let mut quoted = language.grammar().quoted.find_iter(text).peekable();
    let mut start = 0;
    let measure = |line: &'a [u8]| {
        while quoted.next_if(|span| span.end() <= start).is_some() {}
        let is_quoted = quoted.peek().is_some_and(|span| span.start() < start);
        start += line.len();
        Line { text: line, indent: line.iter().position(|byte| !byte.is_ascii_whitespace()).filter(|_| !is_quoted) }
    };
    text.lines_with_terminator().map(measure).collect()
}

struct Cutter<'a> {
    language: Language,
    lines: Vec<Line<'a>>,
    edited: Vec<bool>,
    keep: Vec<bool>,
}

/// A statement with its body and whatever stands before it.
struct Item {
    lines: Range<usize>,
    header: usize,
}

impl<'a> Cutter<'a> {
    fn new(language: Language, text: &'a [u8], is_changed: impl Fn(u32) -> bool) -> Self {
        let lines = lines(language, text);
        let edited = lines.iter().zip(0..).map(|(line, number)| is_changed(number) && !line.text.trim().is_empty());
        let mut cutter = Self { language, edited: edited.collect(), lines, keep: Vec::new() };
        cutter.cut_all();
        cutter
    }

    fn cut_all(&mut self) {
        self.keep = vec![true; self.lines.len()];
        self.cut(0..self.lines.len(), 0);
    }

    fn cut(&mut self, within: Range<usize>, depth: usize) {
        const MAX_NESTING: usize = 8;
        for Item { lines, header } in self.items(within) {
            if !self.edited[lines.clone()].contains(&true) {
                // Fields stay, since their order matters.
                let is_short = self.lines[header + 1..lines.end].iter().all(|line| line.indent.is_none());
                self.keep[lines].fill(depth > 0 && is_short);
            } else if depth < MAX_NESTING && self.language.grammar().container.is_match(self.code(header)) {
                let is_inner = |line: &usize| self.lines[*line].indent > self.lines[header].indent;
                if let Some(last) = (header..lines.end).rev().find(is_inner) {
                    let first = (header..last).find(is_inner).unwrap_or(last);
                    let end = (last + 1..lines.end).find(|&line| self.lines[line].indent.is_some());
                    self.cut(first..end.unwrap_or(lines.end), depth + 1);
                }
            }
        }
    }

    fn code(&self, line: usize) -> &[u8] {
        &self.lines[line].text[self.lines[line].indent.unwrap_or(0)..]
    }

    fn items(&self, within: Range<usize>) -> Vec<Item> {
        let grammar = self.language.grammar();
        let level = self.lines[within.clone()].iter().filter_map(|line| line.indent).min();
        let mut items: Vec<Item> = Vec::new();
        let mut after_prefix = false;
        for line in within.clone().filter(|&line| level.is_some() && self.lines[line].indent == level) {
            match items.last_mut() {
                Some(_) if grammar.continuation.is_match(self.code(line)) => continue,
                Some(item) if after_prefix => item.header = line,
                last => {
                    last.into_iter().for_each(|item| item.lines.end = line);
                    items.push(Item { lines: line..within.end, header: line });
                }
            }
            after_prefix = grammar.prefix.is_match(self.code(line));
        }
        items
    }
}
