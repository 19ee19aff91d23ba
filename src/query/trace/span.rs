//! Stretches of time.

use std::ops::Range;

use itertools::Itertools;
use jiff::Timestamp;
use serde::Serialize;

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Span {
    pub started: Timestamp,
    pub duration_ms: u64,
}

impl Span {
    pub fn between(started: Timestamp, ended: Timestamp) -> Self {
        Self { started, duration_ms: ended.duration_since(started).as_millis().try_into().unwrap_or(0) }
    }

    pub fn ending(ended: Timestamp, duration_ms: u64) -> Self {
        let started = Timestamp::from_millisecond(ended.as_millisecond() - duration_ms as i64).unwrap_or(ended);
        Self { started, duration_ms }
    }

    pub fn end(self) -> Timestamp {
        Timestamp::from_millisecond(self.millis().end).unwrap_or(self.started)
    }

    pub fn millis(self) -> Range<i64> {
        self.started.as_millisecond()..self.started.as_millisecond() + self.duration_ms as i64
    }
}

/// The stretches of time, in milliseconds and in order, that at least one of the spans covers.
pub fn merged(spans: impl Iterator<Item = Span>) -> Vec<Range<i64>> {
    let join =
        |a: Range<i64>, b: Range<i64>| if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) };
    spans.map(Span::millis).sorted_by_key(|range| range.start).coalesce(join).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_that_overlap_count_once() {
        let span = |(start, duration_ms)| Span { started: Timestamp::from_millisecond(start).unwrap(), duration_ms };
        assert_eq!(merged([(50, 5), (0, 20), (5, 5), (20, 10)].into_iter().map(span)), [0..30, 50..55]);
    }
}
