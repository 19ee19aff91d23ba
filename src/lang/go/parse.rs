//! Parses Go, without the bodies that nobody wants, and with what the grammar does not know yet rewritten.

use std::ops::Range;

use bstr::ByteSlice;

use crate::lang::builder::Builder;
use crate::lang::facts::{Located, Span};
use crate::lang::tree_sitter::{Node, Syntax};
use crate::lang::{is_word_byte, occurrences, whole_lines, words};

pub fn read(out: &mut Builder, read: impl FnOnce(&mut Builder, Node)) -> Option<()> {
    let (text, grammar) = (out.text.as_bytes(), tree_sitter_go::LANGUAGE.into());
    let unwanted: Vec<_> =
        functions(text).into_iter().filter(|(whole, _)| !out.wants(*whole)).map(|(_, inside)| inside).collect();
    let (mut syntax, mut rewritten) = (Syntax::parse(&grammar, text, &unwanted)?, Vec::new());
    if syntax.root().has_error() {
        rewritten.extend_from_slice(text);
        for error in syntax.root().errors() {
            let lines = whole_lines(text, error.span()).range();
            out.facts
                .dynamic_names
                .extend(rewrite(&mut rewritten[lines]).iter().flat_map(|removed| words(removed)).map(Into::into));
        }
        syntax = Syntax::parse(&grammar, &rewritten, &unwanted)?;
    }
    syntax.root().errors().into_iter().for_each(|error| out.syntax_error(error));
    read(out, syntax.root());
    Some(())
}

/// Makes `new(value)` a conversion and takes a method's type parameters out, keeping every offset. Returns those.
fn rewrite(lines: &mut [u8]) -> Option<String> {
    for at in occurrences(lines, "new").filter(|&at| lines.get(at + 3) == Some(&b'(')).collect::<Vec<_>>() {
        lines[at..at + 3].copy_from_slice(b"any");
    }
    let name = lines.starts_with(b"func (").then(|| lines.find(") "))?? + 2;
    let open =
        name + lines[name..].iter().position(|byte| !is_word_byte(*byte)).filter(|&at| lines[name + at] == b'[')?;
    let parameters = open..open + lines[open..].find("](")? + 1;
    let removed = lines[parameters.clone()].to_str_lossy().into_owned();
    lines[parameters].fill(b' ');
    Some(removed)
}

/// Each function at the top of a file, and the inside of its body. None if the brackets do not pair up.
fn functions(text: &[u8]) -> Vec<(Span, Range<usize>)> {
    let (mut found, mut depth, mut at) = (Vec::new(), 0usize, 0);
    let (mut start, mut body) = (None, None);
    while let Some(&byte) = text.get(at) {
        let rest = &text[at + 1..];
        let after = |end: &str| rest.find(end).map_or(rest.len(), |found| found + end.len());
        match byte {
            b'/' if rest.starts_with(b"/") => at += rest.find_byte(b'\n').unwrap_or(rest.len()),
            b'/' if rest.starts_with(b"*") => at += after("*/"),
            b'`' => at += after("`"),
            b'"' | b'\'' => at += quoted_length(rest, byte),
            b'f' if depth == 0 && rest.starts_with(b"unc ") && matches!(text[..at].last(), None | Some(b'\n')) => {
                start = Some(at)
            }
            b'\n' if depth == 0 => start = None,
            b'(' | b'[' | b'{' => {
                let is_type =
                    || [&b"struct"[..], b"interface"].iter().any(|word| text[..at].trim_end().ends_with(word));
                if depth == 0 && byte == b'{' && !is_type() {
                    body = Some(at + 1);
                }
                depth += 1;
            }
            b')' | b']' | b'}' if depth == 0 => return Vec::new(),
            b')' | b']' | b'}' => {
                depth -= 1;
                if depth == 0
                    && let Some((body, start)) = body.take().zip(start)
                {
                    found.push((Span::of(start..at + 1), body..at));
                }
            }
            _ => {}
        }
        at += 1;
    }
    if depth == 0 { found } else { Vec::new() }
}

/// The length of a literal after its opening quote.
fn quoted_length(rest: &[u8], quote: u8) -> usize {
    let mut at = 0;
    while rest.get(at).is_some_and(|&byte| byte != quote && byte != b'\n') {
        at += if rest[at] == b'\\' { 2 } else { 1 };
    }
    at + 1
}
