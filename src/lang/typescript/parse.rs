//! Parses a file in each way that its ending allows, until one way accepts it.

use oxc_allocator::Allocator;
use oxc_ast::ast::Program;
use oxc_parser::{ParseOptions, Parser};
use oxc_span::{SourceType, Span};

pub struct Parsed<'a> {
    pub program: Program<'a>,
    pub errors: Vec<Span>,
    /// The parser gave up, and the program is empty.
    pub is_lost: bool,
}

/// Complaints that are about names or strictness, by how they start. The parser gives them no codes.
const NOT_SYNTAX: [&str; 3] = ["Identifier `", "Duplicated export", "for-in loop variable declaration may not"];

pub fn parse<'a>(arena: &'a Allocator, text: &'a str, extension: &str) -> Parsed<'a> {
    let dialects: &[SourceType] = match extension {
        "tsx" => &[SourceType::tsx()],
        // A file of declarations has the same ending as any other.
        "ts" | "mts" | "cts" => &[SourceType::ts(), SourceType::d_ts()],
        // Most of Flow's annotations are TypeScript's too.
        _ => &[SourceType::jsx(), SourceType::tsx()],
    };
    let mut ways = dialects.iter().flat_map(|dialect| [dialect.with_module(true), dialect.with_commonjs(true)]);
    let mut best = parse_as(arena, text, ways.next().unwrap_or_default());
    let progress = |parsed: &Parsed| (!parsed.is_lost, parsed.errors.first().map_or(u32::MAX, |error| error.start));
    while let Some(way) = ways.next().filter(|_| !best.errors.is_empty()) {
        let other = parse_as(arena, text, way);
        if progress(&other) > progress(&best) {
            best = other;
        }
    }
    if !best.errors.is_empty() && best.program.comments.iter().any(|it| it.span.source_text(text).contains("@flow")) {
        best.errors.clear();
        best.is_lost = true;
        best.program.body.clear();
    }
    best
}

fn parse_as<'a>(arena: &'a Allocator, text: &'a str, way: SourceType) -> Parsed<'a> {
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        allow_v8_intrinsics: true,
        enable_ident_hashes: false,
    };
    let parsed = Parser::new(arena, text, way).with_options(options).parse();
    // What has one of tsc's codes is left to its checker, which a comment or a setting can silence.
    let errors = parsed.diagnostics.errors().filter(|error| {
        let is_syntax = !error.code.is_some() && !NOT_SYNTAX.iter().any(|start| error.message.starts_with(start));
        is_syntax || parsed.is_flow_language
    });
    let last = parsed.diagnostics.last().filter(|_| parsed.panicked);
    let mut errors: Vec<_> =
        errors.chain(last).map(|error| error.labels.first().map_or(Span::default(), |label| label.span())).collect();
    errors.sort_unstable();
    Parsed { program: parsed.program, errors, is_lost: parsed.panicked }
}
