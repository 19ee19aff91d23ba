//! YAML, in any number of documents.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde_saphyr::granit_parser::{Event, Parser};

use super::{Faults, ParseError};

/// A mapping or a sequence that is being read.
#[derive(Default)]
struct Open<'t> {
    is_mapping: bool,
    /// A mapping's keys and values take turns.
    nodes: usize,
    /// The key whose value is being read.
    key: Option<Cow<'t, str>>,
    lines: FxHashMap<Cow<'t, str>, u32>,
}

pub fn read(text: &str) -> Faults {
    if is_template(text) && Parser::new_from_str(text).any(|event| event.is_err()) {
        return Faults::default();
    }
    let mut faults = Faults::default();
    let mut open: Vec<Open> = Vec::new();
    for event in Parser::new_from_str(text) {
        match event {
            Ok((Event::Scalar { value, .. }, span)) => {
                let line = span.start.line().saturating_sub(1) as u32;
                if let Some(first) = begin_node(&mut open, Some((value, line))) {
                    faults.repeat(&open.iter().filter_map(|open| open.key.as_ref()).collect::<Vec<_>>(), || {
                        [first, line]
                    });
                }
            }
            Ok((Event::Alias { .. }, _)) => _ = begin_node(&mut open, None),
            Ok((start @ (Event::MappingStart { .. } | Event::SequenceStart { .. }), _)) => {
                begin_node(&mut open, None);
                open.push(Open { is_mapping: matches!(start, Event::MappingStart { .. }), ..Open::default() });
            }
            Ok((Event::MappingEnd { .. } | Event::SequenceEnd { .. }, _)) => _ = open.pop(),
            Ok(_) => {}
            Err(error) => {
                let line = error.marker().line().saturating_sub(1) as u32;
                faults.error = Some(ParseError { is_fatal: true, line, reason: error.info().to_string() });
                break;
            }
        }
    }
    faults
}

/// Counts a node, given with its text and line if it is a scalar. Returns the earlier line if it repeats a key.
fn begin_node<'t>(open: &mut [Open<'t>], scalar: Option<(Cow<'t, str>, u32)>) -> Option<u32> {
    let mapping = open.last_mut().filter(|open| open.is_mapping)?;
    mapping.nodes += 1;
    if mapping.nodes % 2 == 0 {
        return None;
    }
    mapping.key = scalar.as_ref().map(|(key, _)| key.clone());
    // Most readers take several merge keys.
    scalar.filter(|(key, _)| key != "<<").and_then(|(key, line)| mapping.lines.insert(key, line))
}

/// Helm, Jinja and ERB make YAML from files that are not YAML themselves. GitHub's `${{ }}` is plain text.
fn is_template(text: &str) -> bool {
    text.contains("{%") || text.contains("<%") || text.match_indices("{{").any(|(at, _)| !text[..at].ends_with('$'))
}
