//! Findings counted by severity.

use itertools::Itertools;

use crate::conflict::{Finding, listed};
use crate::text::count;

/// As in "2 errors and 1 note".
pub fn tally(findings: &[Finding]) -> String {
    let counts = findings.iter().map(|finding| finding.severity).counts();
    let by_severity = counts.into_iter().sorted().rev().map(|(severity, number)| count(number, severity.name()));
    listed(&by_severity.collect_vec())
}
