//! Draws answers for people and scripts: terminal, JSON and HTML. It reads no repository and no run.

pub mod check;
pub mod figures;
pub mod findings;
pub mod live;
pub mod page;
pub mod plan;
pub mod stats;
pub mod status;
pub mod style;
pub mod trace;

use serde::Serialize;

/// Rises when a field of a JSON document changes its meaning or goes away.
const SCHEMA: u32 = 1;

/// Draws a struct or map as a JSON document that starts with `schema`.
pub fn to_json(document: &impl Serialize) -> String {
    format!("{:#}", to_value(document))
}

pub fn to_value(document: &impl Serialize) -> serde_json::Value {
    #[derive(Serialize)]
    struct Versioned<T> {
        schema: u32,
        #[serde(flatten)]
        document: T,
    }
    serde_json::to_value(&Versioned { schema: SCHEMA, document }).expect("reports have only string keys")
}
