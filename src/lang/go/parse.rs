//! Parses Go, without the bodies that nobody wants, and with what the grammar does not know yet rewritten.

use bstr::ByteSlice;

use super::outline::Outline;
use crate::lang::builder::Builder;
use crate::lang::facts::Located;
use crate::lang::tree_sitter::{Node, Syntax};
use crate::lang::{is_word_byte, occurrences, whole_lines, words};

pub fn read(out: &mut Builder, read: impl FnOnce(&mut Builder, Node)) -> Option<()> {
    let (text, grammar) = (out.text.as_bytes(), tree_sitter_go::LANGUAGE.into());
    let bodies = Outline::of(out.text).unwrap_or_default().bodies.into_iter();
    let unwanted: Vec<_> = bodies.filter(|(whole, _)| !out.wants(*whole)).flat_map(|(_, insides)| insides).collect();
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
