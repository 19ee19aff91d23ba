//! JSON, with or without comments.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError as JsonError;
use jsonc_parser::{CollectOptions, CommentCollectionStrategy, ParseOptions, parse_to_ast};
use rustc_hash::FxHashMap;

use super::{Faults, Format, ParseError, line_at};

/// JSON has no comments, so people repeat these keys in their place.
const COMMENT_KEYS: &[&str] = &["", "//", "#", "_comment", "__comment", "$comment"];

pub fn read(text: &str, format: Format) -> Faults {
    let collect = CollectOptions { comments: CommentCollectionStrategy::Separate, tokens: false };
    let parsed = match parse_to_ast(text, &collect, &ParseOptions::default()) {
        Ok(parsed) => parsed,
        Err(error) => return Faults { error: Some(convert(&error, true)), ..Faults::default() },
    };
    let has_comments = parsed.comments.is_some_and(|comments| !comments.is_empty());
    let strict = parse_to_ast(text, &CollectOptions::default(), &dialect(format, has_comments));
    let mut faults = Faults { error: strict.err().map(|error| convert(&error, false)), ..Faults::default() };
    if let Some(value) = &parsed.value {
        visit(text, value, &mut Vec::new(), &mut faults);
    }
    faults
}

/// Whatever reads a file with comments takes trailing commas too.
fn dialect(format: Format, has_comments: bool) -> ParseOptions {
    let json5 = format == Format::Json5;
    ParseOptions {
        allow_trailing_commas: has_comments || format != Format::Json,
        allow_missing_commas: false,
        allow_loose_object_property_names: json5,
        allow_single_quoted_strings: json5,
        ..ParseOptions::default()
    }
}

fn convert(error: &JsonError, is_fatal: bool) -> ParseError {
    ParseError { is_fatal, line: error.line_display().saturating_sub(1) as u32, reason: error.kind().to_string() }
}

fn visit<'v>(text: &str, value: &'v Value, path: &mut Vec<&'v str>, faults: &mut Faults) {
    match value {
        Value::Array(array) => array.elements.iter().for_each(|element| visit(text, element, path, faults)),
        Value::Object(object) => {
            let mut seen = FxHashMap::default();
            for property in &object.properties {
                let key = property.name.as_str();
                path.push(key);
                if let Some(first) = seen.insert(key, property.start()).filter(|_| !COMMENT_KEYS.contains(&key)) {
                    faults.repeat(path, || [line_at(text, first), line_at(text, property.start())]);
                }
                visit(text, &property.value, path, faults);
                path.pop();
            }
        }
        _ => {}
    }
}
