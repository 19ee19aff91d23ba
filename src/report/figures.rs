//! Numbers as people read them.

use std::time::Duration;

use crate::agent::Tokens;
use crate::plan::format_duration;

pub fn time(milliseconds: u64) -> String {
    match milliseconds {
        ..60_000 => format!("{:.1}s", milliseconds as f64 / 1000.0),
        long => format_duration(Duration::from_secs(long / 1000)),
    }
}

pub fn amount(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        1000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// `None` if there were none, as for a codemod.
pub fn tokens(tokens: Tokens) -> Option<String> {
    (tokens != Tokens::default()).then(|| format!("{} tokens", amount(tokens.input.saturating_add(tokens.output))))
}
