//! Rust's tokens, with their brackets paired.

use ra_ap_parser::SyntaxKind::{self, *};
use ra_ap_parser::{Edition, LexedStr};

use crate::lang::facts::{Name, Span};

#[derive(Clone, Copy)]
pub struct Token {
    pub kind: SyntaxKind,
    /// It touches the operator after it, as the halves of `::` do.
    pub is_joint: bool,
    /// For an opening bracket, how many tokens further its partner is. Otherwise 0.
    pub reach: u32,
    pub span: Span,
}

impl Token {
    pub fn new(kind: SyntaxKind, span: Span) -> Self {
        Self { kind, is_joint: false, reach: 0, span }
    }

    pub fn text<'t>(&self, text: &'t str) -> &'t str {
        &text[self.span.range()]
    }
}

#[derive(Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    pub comments: Vec<Span>,
    pub errors: Vec<Span>,
    /// The first bracket without a partner.
    pub unpaired: Option<Span>,
}

pub fn lex(text: &str) -> Lexed {
    let code = text.strip_prefix('\u{feff}').unwrap_or(text);
    let (lexed, offset) = (LexedStr::new(Edition::Edition2021, code), text.len() - code.len());
    let span_of = |index| Span::of(offset + lexed.text_start(index)..offset + lexed.text_start(index + 1));
    let (mut tokens, mut comments) = (Vec::<Token>::with_capacity(lexed.len() * 2 / 3), Vec::new());
    for index in 0..lexed.len() {
        let mut token = Token::new(lexed.kind(index), span_of(index));
        match token.kind {
            WHITESPACE | SHEBANG | FRONTMATTER => continue,
            COMMENT => {
                comments.push(token.span);
                continue;
            }
            IDENT if token.text(text).starts_with("r#") => token.span.start += 2,
            // In `pair.0.1`, what looks like a number is two fields.
            FLOAT_NUMBER if matches!(tokens[..], [.., of, Token { kind: DOT, .. }] if of.kind != DOT) => {
                let Span { start, end } = token.span;
                let dot = token.text(text).find('.').map_or(end, |dot| start + dot as u32);
                let parts = [(INT_NUMBER, start, dot), (DOT, dot, end.min(dot + 1)), (INT_NUMBER, dot + 1, end)];
                let parts = parts.into_iter().filter(|(_, start, end)| start < end);
                tokens.extend(parts.map(|(kind, start, end)| Token::new(kind, Span { start, end })));
                continue;
            }
            kind if kind.is_punct() && kind != DOLLAR => {
                tokens.last_mut().into_iter().for_each(|last| last.is_joint = last.span.end == token.span.start);
            }
            _ => {}
        }
        tokens.push(token);
    }
    // Prefixes such as `name"…"` were allowed before 2021, and the compiler reads CRLF as LF.
    let is_real = |&(index, message): &(usize, &str)| match lexed.kind(index) {
        IDENT | LIFETIME_IDENT => false,
        _ => message.starts_with("Missing") || !lexed.text(index).contains('\r'),
    };
    let errors = lexed.errors().filter(is_real).map(|(index, _)| span_of(index)).collect();
    Lexed { unpaired: pair(&mut tokens), tokens, comments, errors }
}

/// Sets the reach of each opening bracket, and returns the first bracket that has no partner.
pub fn pair(tokens: &mut [Token]) -> Option<Span> {
    let (mut open, mut unpaired) = (Vec::new(), None);
    for index in 0..tokens.len() {
        tokens[index].reach = 0;
        let opener = match tokens[index].kind {
            L_PAREN | L_BRACK | L_CURLY => {
                open.push(index);
                continue;
            }
            R_PAREN => L_PAREN,
            R_BRACK => L_BRACK,
            R_CURLY => L_CURLY,
            _ => continue,
        };
        match open.pop() {
            Some(start) if tokens[start].kind == opener => tokens[start].reach = (index - start) as u32,
            _ => unpaired = unpaired.or(Some(tokens[index].span)),
        }
    }
    unpaired.or(open.first().map(|&start| tokens[start].span))
}

pub fn kind_at(tokens: &[Token], index: usize) -> SyntaxKind {
    tokens.get(index).map_or(EOF, |token| token.kind)
}

/// Each token that is in no brackets, and each outermost pair of brackets with what it holds.
pub fn trees(mut tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    std::iter::from_fn(move || {
        let tree;
        (tree, tokens) = tokens.split_at_checked(tokens.first()?.reach as usize + 1)?;
        Some(tree)
    })
}

/// What the bracket at the start holds.
pub fn inside(tokens: &[Token]) -> &[Token] {
    tokens.first().and_then(|first| tokens.get(1..first.reach as usize)).unwrap_or_default()
}

/// What comes before and after the first such token that is in no brackets.
pub fn split_once(tokens: &[Token], kind: SyntaxKind) -> (&[Token], &[Token]) {
    let at: usize = trees(tokens).take_while(|tree| tree[0].kind != kind).map(<[_]>::len).sum();
    (&tokens[..at], tokens.get(at + 1..).unwrap_or_default())
}

/// The parts between the commas that are in no brackets.
pub fn comma_separated(mut tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    std::iter::from_fn(move || {
        tokens.first()?;
        let part;
        (part, tokens) = split_once(tokens, COMMA);
        Some(part)
    })
}

/// The text without white space and comments, for comparing code that is laid out differently.
pub fn squeezed(tokens: &[Token], text: &str) -> Name {
    tokens.iter().map(|token| token.text(text)).collect()
}

/// How many tokens the `#[…]` at the start take.
pub fn attributes_len(tokens: &[Token]) -> usize {
    let mut at = 0;
    while kind_at(tokens, at) == POUND && kind_at(tokens, at + 1) == L_BRACK {
        at += tokens[at + 1].reach as usize + 2;
    }
    at
}
