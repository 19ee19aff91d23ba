//! TOML. Its parser refuses a repeated key, but does not say where the first one is.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;
use toml_parser::Source;
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};

use super::{Faults, ParseError, line_at};

const MAX_DEPTH: u32 = 128;

pub fn read(text: &str) -> Faults {
    let Err(error) = toml::de::DeTable::parse(text) else { return Faults::default() };
    let source = Source::new(text);
    let mut events: Vec<Event> = Vec::new();
    let mut malformed = None;
    parse_document(&source.lex().into_vec(), &mut RecursionGuard::new(&mut events, MAX_DEPTH), &mut malformed);
    let mut tables = Tables { text, ..Tables::default() };
    if malformed.is_none() {
        tables.read(source, &events);
    }
    if tables.faults.repeats.is_empty() {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        tables.faults.error = Some(ParseError { is_fatal: true, line, reason: error.message().to_owned() });
    }
    tables.faults
}

/// How a key came to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// `key = value` or `[key]`
    Set,
    /// `key.inner = value`
    Dotted,
    /// `[key.inner]`
    AboveHeader,
    /// `[[key]]`
    Array,
}

/// A table, by a number of its own and its path.
#[derive(Clone, Default)]
struct Table {
    id: usize,
    path: Vec<String>,
}

#[derive(Default)]
struct Tables<'t> {
    text: &'t str,
    /// For a key in a table: its origin, its offset in the text and the table that it leads to.
    keys: FxHashMap<(usize, String), (Origin, usize, usize)>,
    count: usize,
    faults: Faults,
}

impl Tables<'_> {
    fn read(&mut self, source: Source, events: &[Event]) {
        let mut open = vec![Table::default()];
        let mut value = Table::default();
        let mut key = Vec::new();
        for event in events {
            let offset = event.span().start();
            match event.kind() {
                EventKind::SimpleKey => {
                    let mut name = String::new();
                    source.get(event).inspect(|raw| raw.decode_key(&mut name, &mut ()));
                    key.push(name);
                }
                EventKind::StdTableClose | EventKind::ArrayTableClose => {
                    let last = if event.kind() == EventKind::StdTableClose { Origin::Set } else { Origin::Array };
                    open = vec![self.define(Table::default(), &mut key, [Origin::AboveHeader, last], offset)];
                }
                EventKind::KeyValSep => {
                    let table = open.last().cloned().unwrap_or_default();
                    value = self.define(table, &mut key, [Origin::Dotted, Origin::Set], offset);
                }
                EventKind::InlineTableOpen => {
                    self.count += 1;
                    open.push(Table { id: self.count, path: value.path.clone() });
                }
                EventKind::InlineTableClose => value = open.pop().unwrap_or_default(),
                _ => {}
            }
        }
    }

    /// Uses up the parts of a dotted key, and returns the table that it leads to.
    fn define(&mut self, mut table: Table, key: &mut Vec<String>, [above, last]: [Origin; 2], offset: usize) -> Table {
        let parts = key.len();
        for (at, name) in key.drain(..).enumerate() {
            let origin = if at + 1 == parts { last } else { above };
            table.path.push(name.clone());
            self.count += 1;
            let fresh = (origin, offset, self.count);
            table.id = match self.keys.entry((table.id, name)) {
                Entry::Vacant(entry) => entry.insert(fresh).2,
                Entry::Occupied(entry) => {
                    let known = entry.into_mut();
                    match (known.0, origin) {
                        (_, Origin::AboveHeader) | (Origin::Dotted, Origin::Dotted) => {}
                        (Origin::AboveHeader, Origin::Set) => *known = (origin, offset, known.2),
                        (Origin::Array, Origin::Array) => *known = fresh,
                        _ => {
                            self.faults
                                .repeat(&table.path, || [line_at(self.text, known.1), line_at(self.text, offset)]);
                            *known = fresh;
                        }
                    }
                    known.2
                }
            };
        }
        table
    }
}
