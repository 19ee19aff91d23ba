//! What to type next about a finding of `check`.

use itertools::Itertools;

use crate::conflict::check::Check;
use crate::conflict::{Finding, Severity, listed};
use crate::git::quote_for_terminal;

/// In each set of sides that has the fault, the last is the one to adapt, and it can once it has the others' work.
pub fn merge_steps(check: &Check, finding: &Finding) -> Vec<String> {
    if finding.severity < Severity::Error {
        return Vec::new();
    }
    let sets = || finding.causes().iter().filter_map(|sides| sides.split_last());
    let step = |adapting: &String| {
        let earlier = sets().filter(|(last, _)| *last == adapting).flat_map(|(_, earlier)| earlier);
        let mut earlier = earlier.unique().collect_vec();
        if earlier.is_empty() {
            earlier.push(&check.base);
        }
        let sides = [&earlier[..], &[adapting]].concat();
        let uncommitted = sides.iter().filter(|side| check.source(side).has_edits).collect_vec();
        let first = if uncommitted.is_empty() {
            String::new()
        } else {
            format!("commit the edits in {}; then ", listed(&uncommitted))
        };
        // One at a time, because git gives up a merge of several branches that conflicts, or leaves it half done.
        let merges = earlier.iter().map(|side| format!("git merge {}", check.source(side).revision)).join(" && ");
        format!("{first}on {adapting}, run `{merges}` and {}", task(check, finding, &sides))
    };
    sets().map(|(last, _)| last).unique().map(step).collect()
}

/// What is left to do once these sides are together.
fn task(check: &Check, finding: &Finding, sides: &[&String]) -> String {
    if finding.kind.is_textual() && check.tree.is_none() {
        return "resolve the conflict".to_owned();
    }
    // If `api` renames what `web` and `cli` call, `api` is in both sets, and the files to mend are the callers'.
    let is_user = |side: &String| sides.contains(&side) && !finding.causes().iter().all(|set| set.contains(side));
    let uses = finding.locations.iter().filter(|at| is_user(&at.member));
    let files = uses.map(|at| quote_for_terminal(&at.file)).unique().collect_vec();
    format!("mend {}", if files.is_empty() { quote_for_terminal(&finding.file).into_owned() } else { listed(&files) })
}
