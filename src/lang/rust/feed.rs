//! Chooses the tokens that the parser gets. It is slower than the lexer, so it sees no macro's arguments and no
//! unwanted function's body.

use ra_ap_parser::SyntaxKind::{self, *};
use ra_ap_parser::{Edition, Input};

use super::tokens::{Token, kind_at, trees};
use super::tree::Source;
use crate::lang::facts::Span;

/// The parser recurses for each bracket and for each operator of a chain, and has no limit of its own.
const MAX_PENDING: u32 = 12_000;

pub struct Feed {
    pub input: Input,
    /// For each token of the input, its index in the source.
    pub origins: Vec<u32>,
    edition: Edition,
}

impl Feed {
    /// `None` if the parser might recurse too deeply.
    pub fn new(source: Source, wants: &mut dyn FnMut(Span) -> bool) -> Option<Self> {
        let Source { tokens, text, edition, .. } = source;
        let mut feed = Self { input: Input::with_capacity(tokens.len()), origins: Vec::new(), edition };
        let (mut pending, mut index) = (Pending::default(), 0);
        let (mut unwanted, mut read_until, mut trait_end, mut unnamed) = (None, 0, 0, Vec::new());
        while let Some(token) = tokens.get(index) {
            match token.kind {
                FN_KW if kind_at(tokens, index + 1) != L_PAREN => {
                    if index < trait_end {
                        unnamed = unnamed_parameters(tokens, index);
                    }
                    if let Some(body) = body_of(tokens, index).filter(|_| index >= read_until) {
                        let end = body + tokens[body].reach as usize + 1;
                        match wants(source.span(start_of(tokens, index)..end)) || has_impl(&tokens[body..end]) {
                            true => read_until = end,
                            false => unwanted = Some(body),
                        }
                    }
                }
                TRAIT_KW if edition == Edition::Edition2015 => {
                    trait_end = body_of(tokens, index).map_or(0, |body| body + tokens[body].reach as usize);
                }
                _ => {}
            }
            if unnamed.pop_if(|start| *start == index).is_some() {
                feed.push(UNDERSCORE, "", index);
                feed.push(COLON, "", index);
            }
            pending.count(tokens, index)?;
            let is_try_macro = token.kind == TRY_KW && kind_at(tokens, index + 1) == BANG;
            feed.push(if is_try_macro { IDENT } else { token.kind }, token.text(text), index);
            if token.is_joint {
                feed.input.was_joint();
            }
            let is_skipped = token.reach > 0 && (unwanted == Some(index) || is_macro_input(&tokens[..index]));
            index += if is_skipped { token.reach as usize } else { 1 };
        }
        Some(feed)
    }

    fn push(&mut self, kind: SyntaxKind, text: &str, origin: usize) {
        self.origins.push(origin as u32);
        let is_old = self.edition == Edition::Edition2015;
        let meaning = match (kind, text) {
            (IDENT, "gen") if self.edition == Edition::Edition2024 => return self.input.push(GEN_KW, self.edition),
            (IDENT, "auto" | "default" | "macro_rules" | "raw" | "safe" | "union" | "yeet") => {
                SyntaxKind::from_contextual_keyword(text, self.edition).unwrap_or(IDENT)
            }
            (IDENT, _) => IDENT,
            (ASYNC_KW | AWAIT_KW | TRY_KW | DYN_KW, _) if is_old => kind,
            _ => return self.input.push(kind, self.edition),
        };
        self.input.push_ident(meaning, self.edition);
    }
}

/// Whether a bracket after these tokens holds a macro's arguments or rules.
fn is_macro_input(before: &[Token]) -> bool {
    let back = |steps: usize| kind_at(before, before.len().wrapping_sub(steps));
    matches!((back(3), back(2), back(1)), (_, IDENT | TRY_KW, BANG) | (IDENT, BANG, IDENT))
}

/// The tokens of a head that are in no brackets of any sort, `<…>` included, by their indices.
fn outermost(tokens: &[Token], start: usize) -> impl Iterator<Item = usize> {
    let (mut next, mut angles) = (start, 0u32);
    let head = trees(&tokens[start..]).take_while(|tree| !matches!(tree[0].kind, R_PAREN | R_BRACK | R_CURLY));
    head.take(MAX_PENDING as usize).filter_map(move |tree| {
        let index = next;
        next += tree.len();
        match tree[0].kind {
            L_ANGLE => angles += 1,
            R_ANGLE if kind_at(tokens, index.wrapping_sub(1)) != MINUS => angles = angles.saturating_sub(1),
            SEMICOLON => angles = 0,
            _ => {}
        }
        (angles == 0).then_some(index)
    })
}

/// The brace that opens the body of the function or trait whose keyword is here.
fn body_of(tokens: &[Token], keyword: usize) -> Option<usize> {
    let is_end = |&index: &usize| match tokens[index].kind {
        L_CURLY => !is_macro_input(&tokens[..index]),
        FN_KW => kind_at(tokens, index + 1) != L_PAREN,
        kind => kind == SEMICOLON,
    };
    outermost(tokens, keyword + 1).find(is_end).filter(|&index| tokens[index].reach > 0)
}

/// Where the item with this keyword starts, attributes included.
fn start_of(tokens: &[Token], keyword: usize) -> usize {
    tokens[..keyword]
        .iter()
        .rposition(|token| matches!(token.kind, SEMICOLON | L_CURLY | R_CURLY))
        .map_or(0, |at| at + 1)
}

/// An `impl` holds for the whole crate, even if it stands in a body.
fn has_impl(body: &[Token]) -> bool {
    body.windows(2).any(|two| two[1].kind == IMPL_KW && matches!(two[0].kind, L_CURLY | R_CURLY | SEMICOLON | R_BRACK))
}

/// In 2015, a trait's function could give just the type of a parameter. Returns where those start, the last first.
fn unnamed_parameters(tokens: &[Token], keyword: usize) -> Vec<usize> {
    let Some(list) = outermost(tokens, keyword).find(|&index| tokens[index].kind == L_PAREN) else { return Vec::new() };
    let commas = outermost(tokens, list + 1).filter(|&index| tokens[index].kind == COMMA);
    let is_unnamed = |&start: &usize| {
        let is_prefix = |token: &&Token| matches!(token.kind, AMP | MUT_KW | LIFETIME_IDENT);
        let name = start + tokens[start..].iter().take_while(is_prefix).count();
        let has_colon = kind_at(tokens, name + 1) == COLON && kind_at(tokens, name + 2) != COLON;
        !matches!(kind_at(tokens, name), SELF_KW | R_PAREN | POUND) && (!has_colon || tokens[name].kind == COLON)
    };
    let mut starts: Vec<_> = std::iter::once(list).chain(commas).map(|before| before + 1).filter(is_unnamed).collect();
    starts.reverse();
    starts
}

/// An upper bound on the constructs that the parser has begun and not finished.
#[derive(Default)]
struct Pending {
    count: u32,
    level: Level,
    outer: Vec<Level>,
}

#[derive(Default, Clone, Copy)]
struct Level {
    /// The count at the opening bracket.
    base: u32,
    /// The count that a comma goes back to, which is higher inside `<…>` and `|…|`.
    floor: u32,
    angles: u32,
}

impl Pending {
    fn count(&mut self, tokens: &[Token], index: usize) -> Option<()> {
        let (before, level) = (kind_at(tokens, index.wrapping_sub(1)), &mut self.level);
        let kind = tokens[index].kind;
        let starts_anew = match kind {
            SEMICOLON => true,
            R_ANGLE => before == EQ,
            _ => {
                before == R_CURLY
                    && (kind == POUND || kind.is_any_identifier())
                    && !matches!(kind, ELSE_KW | AS_KW | IN_KW)
            }
        };
        if starts_anew {
            (self.count, level.floor, level.angles) = (level.base, level.base, 0);
        }
        match kind {
            IDENT | COLON | POUND => {}
            COMMA => self.count = level.floor,
            L_PAREN | L_BRACK | L_CURLY => {
                self.count += 4;
                self.outer.push(std::mem::replace(level, Level { base: self.count, floor: self.count, angles: 0 }));
            }
            R_PAREN | R_BRACK | R_CURLY => {
                self.count = level.base.saturating_sub(4);
                *level = self.outer.pop().unwrap_or_default();
            }
            L_ANGLE if matches!(before, IDENT | COLON) => {
                self.count += 2;
                (level.floor, level.angles) = (self.count, level.angles + 1);
            }
            R_ANGLE if before != MINUS && level.angles > 0 => {
                level.angles -= 1;
                level.floor = if level.angles == 0 { level.base } else { level.floor };
            }
            PIPE if before != IDENT && !before.is_literal() && kind_at(tokens, index + 1) != PIPE => {
                self.count += 1;
                level.floor = self.count;
            }
            _ => self.count += u32::from(!kind.is_literal()),
        }
        (self.count < MAX_PENDING).then_some(())
    }
}
