//! A flat syntax tree, made from the parser's steps.

use std::ops::Range;

use ra_ap_parser::SyntaxKind::{self, *};
use ra_ap_parser::{Edition, Input, Output, PrefixEntryPoint, Step, TopEntryPoint};

use super::feed::Feed;
use super::tokens::{self, Token};
use crate::lang::facts::{Located, Name, Span, Spelled};

/// The reader recurses, so a file with a deeper tree gets only the line check.
const MAX_DEPTH: usize = 2_000;
/// Macro calls nest, and each has a tree of its own.
const MAX_MACRO_DEPTH: usize = 150;

/// Tokens to parse: a file, a macro's arguments, or what a macro writes.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a str,
    pub tokens: &'a [Token],
    pub edition: Edition,
    /// The macro call that wrote these tokens. It stands for all that it was not given.
    pub call: Option<Span>,
}

impl<'a> Source<'a> {
    pub fn with(self, tokens: &'a [Token]) -> Self {
        Self { tokens, ..self }
    }

    pub fn span(&self, tokens: Range<usize>) -> Span {
        let span = match self.tokens.get(tokens.clone()) {
            Some([first, .., last]) => Span { start: first.span.start, end: last.span.end },
            _ => self.tokens.get(tokens.start).or(self.tokens.last()).map(|only| only.span).unwrap_or_default(),
        };
        match self.call {
            Some(call) if !(call.start <= span.start && span.start < span.end && span.end <= call.end) => call,
            _ => span,
        }
    }
}

struct Entry {
    kind: SyntaxKind,
    is_token: bool,
    /// Its tokens in the source.
    start: u32,
    end: u32,
    /// The entry after its last descendant.
    next: u32,
}

pub struct Tree<'a> {
    source: Source<'a>,
    entries: Vec<Entry>,
    pub errors: Vec<Span>,
    /// How many of the source's tokens the parser took.
    pub taken: usize,
}

impl<'a> Tree<'a> {
    /// A whole file, in the first edition that accepts it. `None` if it nests too deeply.
    pub fn of_file(text: &'a str, tokens: &'a [Token], wants: &mut dyn FnMut(Span) -> bool) -> Option<Self> {
        let mut parse = |edition| {
            let source = Source { text, tokens, edition, call: None };
            Self::new(source, wants, MAX_DEPTH, |input| TopEntryPoint::SourceFile.parse(input))
        };
        let usual = parse(Edition::Edition2021)?;
        if usual.errors.is_empty() {
            return Some(usual);
        }
        let mut others = [Edition::Edition2015, Edition::Edition2024].into_iter().filter_map(parse);
        others.find(|tree| tree.errors.is_empty()).or(Some(usual))
    }

    /// `None` unless the tokens are nothing but items.
    pub fn of_items(source: Source<'a>, wants: &mut dyn FnMut(Span) -> bool) -> Option<Self> {
        let tree = Self::new(source, wants, MAX_MACRO_DEPTH, |input| TopEntryPoint::MacroItems.parse(input));
        tree.filter(|tree| tree.errors.is_empty())
    }

    /// The expression, type or the like with which the tokens start.
    pub fn of_prefix(source: Source<'a>, what: &PrefixEntryPoint, with_bodies: bool) -> Option<Self> {
        Self::new(source, &mut |_| with_bodies, MAX_MACRO_DEPTH, |input| what.parse(input))
    }

    /// `None` unless the tokens are one expression or the like, and nothing more.
    pub fn of_exactly(source: Source<'a>, what: &PrefixEntryPoint) -> Option<Self> {
        let is_exact = |tree: &Self| tree.errors.is_empty() && tree.taken == source.tokens.len() && tree.taken > 0;
        Self::of_prefix(source, what, true).filter(is_exact)
    }

    fn new(
        source: Source<'a>,
        wants: &mut dyn FnMut(Span) -> bool,
        max_depth: usize,
        parse: impl FnOnce(&Input) -> Output,
    ) -> Option<Self> {
        let Feed { input, origins, .. } = Feed::new(source, wants)?;
        let (mut entries, mut errors) = (Vec::<Entry>::with_capacity(origins.len() * 2), Vec::new());
        let (mut open, mut position, mut end) = (Vec::new(), 0, 0);
        for step in parse(&input).iter() {
            let (start, next) = (origins.get(position).copied().unwrap_or(end), entries.len() as u32 + 1);
            match step {
                Step::Enter { kind } if open.len() < max_depth => {
                    open.push(entries.len());
                    entries.push(Entry { kind, is_token: false, start, end: start, next });
                }
                Step::Token { kind, n_input_tokens } => {
                    position += usize::from(n_input_tokens);
                    end = origins[position - 1] + 1;
                    entries.push(Entry { kind, is_token: true, start, end, next });
                }
                Step::Exit => {
                    let entry = &mut entries[open.pop()?];
                    (entry.end, entry.next) = (end.max(entry.start), next - 1);
                }
                Step::Error { msg } => {
                    // A missing `;` or bracket belongs to the token before it.
                    let is_missing =
                        msg.strip_prefix("expected ").is_some_and(|what| what.starts_with(char::is_uppercase));
                    let at = if is_missing { end.saturating_sub(1) } else { start } as usize;
                    errors.push(source.span(at..at + 1));
                }
                Step::Enter { .. } | Step::FloatSplit { .. } => return None,
            }
        }
        Some(Self { source, entries, errors, taken: end as usize })
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }

    pub fn nodes(&self) -> impl Iterator<Item = Node<'_>> {
        (0..self.entries.len() as u32).map(|index| Node { tree: self, index })
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    index: u32,
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a Entry {
        &self.tree.entries[self.index as usize]
    }

    pub fn kind(self) -> SyntaxKind {
        self.entry().kind
    }

    pub fn tokens(self) -> &'a [Token] {
        &self.tree.source.tokens[self.entry().start as usize..self.entry().end as usize]
    }

    pub fn source(self) -> Source<'a> {
        self.tree.source.with(self.tokens())
    }

    /// The text of its first token, which is all of a name or a literal.
    pub fn text(self) -> &'a str {
        self.tokens().first().map_or("", |token| token.text(self.tree.source.text))
    }

    pub fn squeezed(self) -> Name {
        tokens::squeezed(self.tokens(), self.tree.source.text)
    }

    pub fn span_with_attributes(self) -> Span {
        self.tree.source.span(self.entry().start as usize..self.entry().end as usize)
    }

    /// All children, punctuation and keywords included.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let within = move |index: u32| (index < self.entry().next).then_some(Self { index, ..self });
        std::iter::successors(within(self.index + 1), move |part| within(part.entry().next))
    }

    fn is_child(&self) -> bool {
        !self.entry().is_token && !matches!(self.kind(), ATTR | ERROR)
    }

    /// The children without tokens, attributes and what did not parse.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.parts().filter(Self::is_child)
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn last(self) -> Option<Self> {
        self.children().last()
    }

    pub fn child(self, kind: SyntaxKind) -> Option<Self> {
        self.parts().find(|part| part.kind() == kind)
    }

    pub fn has(self, kind: SyntaxKind) -> bool {
        self.child(kind).is_some()
    }

    /// The children of the child of this kind.
    pub fn list(self, kind: SyntaxKind) -> impl Iterator<Item = Self> {
        self.child(kind).into_iter().flat_map(Self::children)
    }

    /// The child that follows this token.
    pub fn after(self, token: SyntaxKind) -> Option<Self> {
        self.parts().skip_while(|part| part.kind() != token).nth(1).filter(Self::is_child)
    }
}

impl Located for Node<'_> {
    fn span(&self) -> Span {
        let Entry { start, end, .. } = *self.entry();
        self.tree.source.span(start as usize + tokens::attributes_len(self.tokens())..end as usize)
    }

    fn body_start(&self) -> Option<u32> {
        let is_body = |part: &Self| {
            matches!(
                part.kind(),
                BLOCK_EXPR | ITEM_LIST | ASSOC_ITEM_LIST | VARIANT_LIST | RECORD_FIELD_LIST | TUPLE_FIELD_LIST
            )
        };
        self.parts().find(is_body).map(|body| body.span().start).filter(|&start| start > self.span().start)
    }
}

impl Spelled for Node<'_> {
    fn spelling(&self) -> Name {
        self.text().into()
    }
}
