//! What `check` prints: a verdict for people, or annotations for GitHub Actions.

use super::findings::{draw_all, not_checked, why_unchecked};
use super::style::{self, paint};
use crate::conflict::check::Check;
use crate::conflict::{Finding, Severity, Unchecked, listed};
use crate::git::{quote, quote_for_terminal};
use crate::query::{merge_steps, tally};
use crate::text::{count, plain};

/// More branches than this are counted, not named.
const NAMED_BRANCHES: usize = 5;

pub fn draw(check: &Check) -> String {
    let mut text = draw_all(&check.conflicts, |finding| merge_steps(check, finding));
    let line_checked = if check.tree.is_some() { &check.line_checked[..] } else { &[] };
    text.extend(not_checked(line_checked, &check.unchecked).into_iter().map(|line| line + "\n"));
    let colour = match (check.has_errors(), check.unchecked.is_empty()) {
        (true, _) => style::ERROR,
        (false, false) => style::WARNING,
        (false, true) => style::GOOD,
    };
    text + &paint(colour, verdict(check))
}

fn verdict(check: &Check) -> String {
    let Check { base, branches, conflicts, unchecked, .. } = check;
    let branches_named =
        if branches.len() > NAMED_BRANCHES { format!("{} branches", branches.len()) } else { listed(branches) };
    let verdict = match (check.tree, check.has_errors()) {
        _ if branches.is_empty() => format!("Nothing to check: there is no work that {base} lacks"),
        (None, _) if branches.len() > 1 => format!("{branches_named} would not merge into {base} together"),
        (None, _) => format!("{branches_named} would not merge into {base}"),
        (Some(_), true) => format!("{branches_named} would merge into {base}, but the result is broken"),
        (Some(_), false) if !unchecked.is_empty() => {
            format!("{branches_named} would merge into {base}, with {} unchecked", count(unchecked.len(), "file"))
        }
        (Some(_), false) => format!("{branches_named} would merge into {base} cleanly"),
    };
    plain(&if conflicts.is_empty() { format!("{verdict}.") } else { format!("{verdict}: {}.", tally(conflicts)) })
}

/// One workflow command for each finding and each unchecked file, then the verdict.
pub fn github(check: &Check) -> String {
    let annotations = check.conflicts.iter().map(annotation).chain(check.unchecked.iter().map(unchecked_annotation));
    annotations.collect::<String>() + &escape(&verdict(check))
}

fn unchecked_annotation(Unchecked { file, limit }: &Unchecked) -> String {
    let message = format!("symbols in {}: {}", quote_for_terminal(file), why_unchecked(*limit));
    format!("::warning file={},title=git teams unchecked::{}\n", property(file), escape(&plain(&message)))
}

fn annotation(finding: &Finding) -> String {
    let level = if finding.severity == Severity::Note { "notice" } else { finding.severity.name() };
    // A pull request shows the last side's version, so only its line numbers are right there.
    let of_last_side = finding.locations.iter().find(|at| Some(&at.member) == finding.modified_by.last());
    let place = match of_last_side.or(finding.locations.first()) {
        Some(at) => format!("file={},line={},endLine={}", property(&at.file), at.line, at.end_line),
        None => format!("file={}", property(&finding.file)),
    };
    let mut message = finding.message.clone();
    for at in &finding.locations {
        message += &format!("\n{}:{} in {}: {}", quote_for_terminal(&at.file), at.line, at.member, at.label);
    }
    message.extend(finding.help.iter().map(|help| format!("\n{help}")));
    format!("::{level} {place},title=git teams {}::{}\n", finding.kind.name(), escape(&plain(&message)))
}

fn property(path: &[u8]) -> String {
    escape(&quote(path)).replace(':', "%3A").replace(',', "%2C")
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
