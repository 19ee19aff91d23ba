//! The parser, the limit on nesting, and small questions about its nodes.

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::{Arguments, Expr, ExprName, Identifier, ModModule, PySourceType};
use ruff_python_parser::Parsed;
use ruff_text_size::Ranged;

use crate::lang::facts::{Located, Name, Span, Spelled};

const MAX_DEPTH: usize = 2_000;

/// `None` if the text nests too deeply.
pub fn parse(text: &str) -> Option<Parsed<ModModule>> {
    if has_endless_brackets(text) {
        return None;
    }
    let parsed = ruff_python_parser::parse_unchecked_source(text, PySourceType::Python);
    if is_shallow(parsed.tokens().iter().map(|token| token.kind())) {
        return Some(parsed);
    }
    // The parser grows its stack as it needs, but dropping the tree would overflow ours.
    std::mem::forget(parsed.into_syntax());
    None
}

/// Spares the parser a stack of gigabytes. Brackets in strings count too, so the limit is generous.
fn has_endless_brackets(text: &str) -> bool {
    const LIMIT: usize = 20 * MAX_DEPTH;
    let mut depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = match byte {
            b'(' | b'[' | b'{' => *depth + 1,
            b')' | b']' | b'}' => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    });
    text.len() > LIMIT && depths.any(|depth| depth > LIMIT)
}

/// Bounds the tree's depth by the open blocks and brackets, and the operators since the last comma in each.
fn is_shallow(tokens: impl Iterator<Item = TokenKind>) -> bool {
    use TokenKind::*;
    // What opened each level, and the depth just inside it.
    let mut open: Vec<(TokenKind, usize)> = Vec::new();
    let (mut blocks, mut depth) = (0_usize, 0);
    for token in tokens {
        match token {
            Name | Int | Float | String | Comment | NonLogicalNewline => {}
            FStringStart | FStringMiddle | FStringEnd | TStringStart | TStringMiddle | TStringEnd => {}
            Indent => blocks += 1,
            Dedent => blocks = blocks.saturating_sub(1),
            Newline => {
                open.clear();
                depth = 0;
            }
            Comma | Semi => depth = open.last().map_or(0, |level| level.1),
            Lpar | Lsqb | Lbrace | Lambda => {
                depth += 1;
                open.push((token, depth));
            }
            Colon if matches!(open.last(), Some((Lambda, _))) => _ = open.pop(),
            // Calls and subscripts form chains, and braces do not.
            Rpar | Rsqb => depth = open.pop().map_or(depth, |level| level.1),
            Rbrace => depth = open.pop().map_or(depth, |level| level.1 - 1),
            _ => depth += 1,
        }
        if blocks + depth > MAX_DEPTH {
            return false;
        }
    }
    true
}

pub fn span(node: impl Ranged) -> Span {
    Span { start: node.start().into(), end: node.end().into() }
}

macro_rules! spelled {
    ($($node:ty),*) => {$(
        impl Located for &$node {
            fn span(&self) -> Span {
                span(self)
            }
        }

        impl Spelled for &$node {
            fn spelling(&self) -> Name {
                self.id.as_str().into()
            }
        }
    )*};
}
spelled!(Identifier, ExprName);

/// The content of a string that has no interpolation.
pub fn text(node: &Expr) -> Option<&str> {
    node.as_string_literal_expr().map(|string| string.value.to_str())
}

pub fn is_name(node: &Expr, name: &str) -> bool {
    node.as_name_expr().is_some_and(|own| own.id == name)
}

/// `c` for `c` and for `a.b.c`, and empty for anything else.
pub fn last_name(node: &Expr) -> &str {
    match node {
        Expr::Name(name) => &name.id,
        Expr::Attribute(attribute) => &attribute.attr,
        _ => "",
    }
}

/// `f` for `f(…)` and for `f[…]`.
pub fn without_arguments(node: &Expr) -> &Expr {
    match node {
        Expr::Call(call) => &call.func,
        Expr::Subscript(subscript) => &subscript.value,
        _ => node,
    }
}

/// The items of a tuple or a list, or else the expression alone.
pub fn items(node: &Expr) -> &[Expr] {
    match node {
        Expr::Tuple(tuple) => &tuple.elts,
        Expr::List(list) => &list.elts,
        _ => std::slice::from_ref(node),
    }
}

pub fn keyword<'n>(arguments: &'n Arguments, name: &str) -> Option<&'n Expr> {
    arguments.find_keyword(name).map(|keyword| &keyword.value)
}

/// What a call gives for a keyword, if that is `True` or `False`.
pub fn flag(call: &Expr, name: &str) -> Option<bool> {
    Some(keyword(&call.as_call_expr()?.arguments, name)?.as_boolean_literal_expr()?.value)
}
