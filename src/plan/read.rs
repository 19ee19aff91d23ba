//! From a file's bytes to a draft, and from the YAML reader's errors to ones that say what to type.

use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use itertools::Itertools;
use serde_json::{Map, Value};
use serde_saphyr::{Error as YamlError, MessageFormatter, UserMessageFormatter};

use super::document::{Document, WithoutExtensions};
use super::spelling::suggest;
use super::values::At;
use crate::error::{Error, Result};

const MAX_BYTES: u64 = 4 << 20;
const MAX_DEPTH: usize = 32;
const MAX_ALIASES: usize = 10_000;
/// Counted after aliases are expanded.
const MAX_NODES: usize = 250_000;
const MAX_TEXT_BYTES: usize = 32 << 20;

const QUOTE: &str = "put a value in quotes if it starts with one of * ! & { [ or holds `: `";

/// A plan that is well formed, but has not been checked against a repository.
#[derive(Debug)]
pub struct Draft {
    pub(super) document: Document,
    pub(super) source: Source,
}

#[derive(Debug)]
pub(super) struct Source {
    name: String,
    pub text: String,
}

impl Draft {
    pub fn open(name: &str, path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|error| {
            Error::refused(format!("cannot read the plan {name}: {error}"))
                .hint("write one with `git teams init` or `git teams plan --goal TEXT`, or name another file")
        })?;
        Self::read(name, file)
    }

    /// Reads YAML or JSON. `name` is what errors call the file; if it is empty, they give no place.
    pub fn read(name: &str, file: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        let read = file.take(MAX_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|error| Error::refused(format!("cannot read {name}: {error}")))? as u64 > MAX_BYTES {
            let error = Error::refused(format!("{name}: a plan may have at most {} MiB", MAX_BYTES >> 20));
            return Err(error.hint("use globs and `split` for long lists, and `context` files for long text"));
        }
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
        let source = Source { name: name.to_owned(), text: text.into_owned() };
        if is_malformed {
            let line = source.text.lines().position(|line| line.contains(char::REPLACEMENT_CHARACTER)).unwrap_or(0);
            return Err(source.error(line as u64 + 1, "this line is not UTF-8").hint("save the plan as UTF-8"));
        }
        match serde_saphyr::from_str_with_options(&source.text, options()) {
            Ok(WithoutExtensions(document)) => Ok(Self { document, source }),
            Err(error) => Err(source.explain(error.original_error())),
        }
    }

    pub fn base(&self) -> Option<&str> {
        self.document.base.as_ref().map(|base| base.value.trim())
    }

    pub fn text(&self) -> &str {
        &self.source.text
    }

    pub fn has_members(&self) -> bool {
        self.document.members.as_ref().is_some_and(|members| !members.is_empty())
    }

    pub fn as_data(&self) -> Result<Map<String, Value>> {
        read_data(self.text())
    }

    /// Points an error about the base at its line.
    pub fn blame_base(&self, error: Error) -> Error {
        match &self.document.base {
            Some(base) => self.source.locate(base, error),
            None => error,
        }
    }
}

/// Reads any YAML mapping, within a plan's limits.
pub fn read_data(text: &str) -> Result<Map<String, Value>> {
    serde_saphyr::from_str_with_options(text, options())
        .map_err(|error| Source { name: "YAML".into(), text: text.into() }.explain(error.original_error()))
}

fn options() -> serde_saphyr::Options {
    serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        reject_unsupported_tags: true,
        emit_comments: false,
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_aliases: MAX_ALIASES,
            max_nodes: MAX_NODES,
            max_total_scalar_bytes: MAX_TEXT_BYTES,
            enforce_alias_anchor_ratio: false,
        },
    }
}

impl Source {
    pub fn error(&self, line: u64, message: impl Display) -> Error {
        if self.name.is_empty() {
            Error::refused(message)
        } else {
            Error::refused(format!("{}:{line}: {message}", self.name))
        }
    }

    pub fn locate<T>(&self, at: &At<T>, error: Error) -> Error {
        Error { hints: error.hints, ..self.error(at.line, error.message) }
    }

    fn explain(&self, error: &YamlError) -> Error {
        let line = error.location().map_or(1, |location| location.line().max(1));
        let typed = self.text.lines().nth(line as usize - 1).unwrap_or_default();
        let general = || UserMessageFormatter.format_message(error).into_owned();
        let (message, hint) = match error {
            YamlError::SerdeUnknownField { field, .. } if typed.starts_with(&format!("{field}: &")) => {
                (format!("unknown key `{field}`"), format!("call it `x-{field}` if it only holds an anchor"))
            }
            YamlError::SerdeUnknownField { field, expected, .. } => {
                (format!("unknown key `{field}`"), advise_on_key(field, expected))
            }
            YamlError::SerdeUnknownVariant { variant, expected, .. } => {
                (format!("unknown value `{variant}`"), suggest(variant, expected))
            }
            YamlError::DuplicateMappingKey { key: Some(key), .. } => {
                (format!("`{key}` is given twice"), "remove one; each new member starts with `- `".to_owned())
            }
            YamlError::UnsupportedTag { tag, .. } => {
                (format!("YAML reads `{tag}` as a tag"), format!("put it in quotes: \"{tag}\""))
            }
            YamlError::MultipleDocuments { .. } => {
                ("a second document starts here".to_owned(), "remove the `---` above it".to_owned())
            }
            YamlError::UnknownAnchor { .. } => (
                "YAML reads a leading `*` as an alias, and there is no such anchor".to_owned(),
                "put a glob in quotes".to_owned(),
            ),
            YamlError::SerdeInvalidType { .. } => (general(), "write one string, or a list such as [a, b]".to_owned()),
            _ if is_past_a_limit(error) => (
                "the plan is too large or too deeply nested".to_owned(),
                format!("the limits are {MAX_DEPTH} levels, {MAX_ALIASES} aliases and {MAX_NODES} values"),
            ),
            YamlError::Unexpected { expected, .. } => explain_shape(expected),
            YamlError::Message { msg, .. } => (msg.clone(), format!("correct `{}`", excerpt(typed))),
            _ if typed.trim_start_matches(' ').starts_with('\t') => (general(), "indent with spaces".to_owned()),
            _ => (general(), format!("check the indentation, and {QUOTE}")),
        };
        self.error(line, message).hint(hint)
    }
}

fn is_past_a_limit(error: &YamlError) -> bool {
    // The parser's own limit on nesting has no variant.
    matches!(error, YamlError::Budget { .. } | YamlError::AliasReplayLimitExceeded { .. })
        || error.to_string().contains("recursion limit")
}

fn excerpt(line: &str) -> String {
    line.trim().chars().take(80).collect()
}

fn explain_shape(expected: &str) -> (String, String) {
    let (message, hint) = match expected {
        "sequence start" => ("a list belongs here", "start each member with `- name: NAME`"),
        "mapping start" => ("keys and values belong here", "write each as `key: value`, with a space after the colon"),
        _ => ("one value belongs here, not a list or keys", QUOTE),
    };
    (message.to_owned(), hint.to_owned())
}

/// A key that is right but in the wrong place is more likely than one that is misspelt.
fn advise_on_key(key: &str, expected: &[&str]) -> String {
    let schema = schema();
    let places = [
        ("/properties", "at the top of the plan"),
        ("/definitions/FanoutSection/properties", "under `fanout:`"),
        ("/definitions/CollectSection/properties", "under `collect:`"),
        ("/definitions/MemberEntry/properties", "in a member"),
        ("/definitions/AgentEntry/properties", "under `agent:`"),
    ];
    let holds_key = |pointer: &str| schema.pointer(pointer).is_some_and(|keys| keys.get(key).is_some());
    let homes = places.iter().filter(|(pointer, _)| holds_key(pointer)).map(|(_, place)| place).join(" or ");
    if homes.is_empty() { suggest(key, expected) } else { format!("`{key}` belongs {homes}") }
}

/// The JSON Schema of a plan, in the draft that editors support best.
pub fn schema() -> Value {
    schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Document>().to_value()
}
