//! The distribution of task times.

use serde::Serialize;

const NAMED_OUTLIERS: usize = 10;
/// An outlier takes this many times the median, and at least a second more.
const OUTLIER_FACTOR: u64 = 3;
const OUTLIER_MARGIN_MS: u64 = 1000;

#[derive(Debug, Clone, Serialize)]
pub struct Timed {
    pub run_id: String,
    pub member: String,
    pub attempt: u32,
    pub duration_ms: u64,
}

#[derive(Debug, Serialize)]
pub struct Times {
    pub count: usize,
    pub min_ms: u64,
    pub median_ms: u64,
    pub p90_ms: u64,
    pub max_ms: u64,
    /// The slowest first.
    pub outliers: Vec<Timed>,
}

impl Times {
    pub fn of(mut tasks: Vec<Timed>) -> Option<Self> {
        tasks.sort_by_key(|task| task.duration_ms);
        let (count, min_ms, max_ms) = (tasks.len(), tasks.first()?.duration_ms, tasks.last()?.duration_ms);
        let percentile = |percent: usize| tasks[(count * percent).div_ceil(100) - 1].duration_ms;
        let (median_ms, p90_ms) = (percentile(50), percentile(90));
        let limit = (median_ms * OUTLIER_FACTOR).max(median_ms + OUTLIER_MARGIN_MS);
        let outliers = tasks.into_iter().rev().take(NAMED_OUTLIERS).filter(|task| task.duration_ms > limit).collect();
        Some(Self { count, min_ms, median_ms, p90_ms, max_ms, outliers })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(durations: &[u64]) -> Option<Times> {
        let timed = |&duration_ms| Timed { run_id: "r".into(), member: "m".into(), attempt: 1, duration_ms };
        Times::of(durations.iter().map(timed).collect())
    }

    #[test]
    fn percentiles_are_times_that_occurred() {
        let Times { min_ms, median_ms, p90_ms, max_ms, .. } = times(&[10, 9, 8, 7, 6, 5, 4, 3, 2, 1]).unwrap();
        assert_eq!([min_ms, median_ms, p90_ms, max_ms], [1, 5, 9, 10]);
        assert_eq!(times(&[7]).unwrap().p90_ms, 7);
        assert!(times(&[]).is_none());
    }

    #[test]
    fn an_outlier_is_slow_both_by_ratio_and_by_the_clock() {
        let outliers = |all: &[u64]| times(all).unwrap().outliers.iter().map(|it| it.duration_ms).collect::<Vec<_>>();
        assert_eq!(outliers(&[2000, 2000, 2000, 6000, 7000, 9000, 2000]), [9000, 7000]);
        assert_eq!(outliers(&[10, 10, 900]), [0; 0]);
    }
}
