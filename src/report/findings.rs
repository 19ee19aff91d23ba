//! Findings for people, drawn like a compiler's errors.

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use bstr::BString;
use itertools::Itertools;

use super::style::{self, one_line, paint};
use crate::conflict::{Finding, Limit, Location, Severity, Unchecked, listed};
use crate::git::quote_for_terminal;
use crate::query::tally;
use crate::text::{count, plain};

/// Past these limits, more detail only pushes the first findings off the screen. `--json` has everything.
const FULL_FINDINGS: usize = 20;
const SHORT_FINDINGS: usize = 20;
const LOCATIONS: usize = 6;
const LISTED_FILES: usize = 5;

/// `next` is what to type next.
pub fn draw(finding: &Finding, next: &[String]) -> String {
    let (shown, hidden) = finding.locations.split_at(finding.locations.len().min(LOCATIONS));
    let mut group = Group::with_title(level(finding).primary_title(plain(&finding.message)).id(finding.kind.name()));
    if shown.is_empty() && !finding.file.is_empty() {
        group = group.element(Origin::path(quote_for_terminal(&finding.file)));
    }
    group = group.elements(shown.iter().map(excerpt));
    if !hidden.is_empty() {
        group = group.element(Level::NOTE.message(format!("and {} more", count(hidden.len(), "place"))));
    }
    let advice = finding.help.iter().chain(next).map(|line| Level::HELP.message(plain(line)));
    Renderer::styled().term_width(style::columns()).render(&[group.elements(advice)])
}

/// Draws errors and warnings in full, and notes in a line each. Ends in a newline unless there are none.
pub fn draw_all(findings: &[Finding], next: impl Fn(&Finding) -> Vec<String>) -> String {
    let grave = findings.iter().take(FULL_FINDINGS).take_while(|finding| finding.severity > Severity::Note).count();
    let (full, rest) = findings.split_at(grave);
    let (short, hidden) = rest.split_at(rest.len().min(SHORT_FINDINGS));
    let mut text: String = full.iter().map(|finding| draw(finding, &next(finding)) + "\n\n").collect();
    text.extend(short.iter().map(|finding| headline(finding) + "\n"));
    if !hidden.is_empty() {
        text += &format!("... and {} more; --json lists them all\n", tally(hidden));
    }
    text
}

/// The finding in one line.
pub fn headline(finding: &Finding) -> String {
    let title = level(finding).primary_title(one_line(&finding.message)).id(finding.kind.name());
    Renderer::styled().render(&[Group::with_title(title)])
}

/// Says which changed files no check understands, and which a limit kept from being checked. A line for each, if any.
pub fn not_checked(line_checked: &[BString], unchecked: &[Unchecked]) -> Vec<String> {
    let by_limit = unchecked
        .iter()
        .into_group_map_by(|skipped| skipped.limit)
        .into_iter()
        .sorted_by_key(|(limit, _)| *limit as u8);
    let past_limits = by_limit.map(|(limit, skipped)| {
        let files = some_files(skipped.iter().map(|skipped| &skipped.file).collect());
        format!("{}: symbols in {files}: {}.", paint(style::WARNING, "unchecked"), why_unchecked(limit))
    });
    let others =
        line_checked.iter().filter(|file| unchecked.iter().all(|skipped| skipped.file != **file)).collect_vec();
    let others = (!others.is_empty())
        .then(|| paint(style::DIM, format!("Only the lines were checked in {}.", some_files(others))));
    past_limits.chain(others).collect()
}

pub fn why_unchecked(limit: Limit) -> &'static str {
    match limit {
        Limit::Size => "over the limit on a source file's size",
        Limit::Nesting => "nested deeper than the limit",
        Limit::Lookups => "a name took more lookups than the limit",
        Limit::Time => "the time limit was reached",
    }
}

fn some_files(files: Vec<&BString>) -> String {
    let mut names = files.iter().take(LISTED_FILES).map(|file| quote_for_terminal(file).into_owned()).collect_vec();
    if files.len() > LISTED_FILES {
        names.push(format!("{} more", files.len() - LISTED_FILES));
    }
    listed(&names)
}

fn level(finding: &Finding) -> Level<'static> {
    match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    }
}

fn excerpt(location: &Location) -> Element<'_> {
    let source = plain(&location.source);
    let cut = location.end_line.saturating_sub(location.line) as usize > source.matches('\n').count();
    let reach = if cut { format!(", to line {}", location.end_line) } else { String::new() };
    let label = plain(&format!("{}: {}{reach}", location.member, location.label));
    let end = source.trim_end().len();
    let span = (source.len() - source.trim_start().len()).min(end)..end;
    let snippet = Snippet::source(source + "\n").line_start(location.line as usize).fold(false);
    snippet.path(quote_for_terminal(&location.file)).annotation(AnnotationKind::Primary.span(span).label(label)).into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::conflict::Kind;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn any_source_is_drawn_as_plain_text(text in "([a \t\r\né字\x07]|\x1b]0;t\x07|x{200}){0,12}", line in 1..5u32, more in 0..9u32) {
            let location = Location::new(&text, text.as_str(), text.as_bytes(), line, line + more, &text);
            let drawn = draw(&Finding::new(Kind::Overlap, text.as_str(), Vec::new(), &text).at(location), std::slice::from_ref(&text));
            prop_assert!(!drawn.contains(['\x07', '\r']) && !drawn.contains("\x1b]"), "{drawn:?}");
        }
    }

    #[test]
    fn a_flood_of_findings_is_cut_short() {
        let findings = vec![Finding::new(Kind::Scope, "f", Vec::new(), "outside"); 100];
        let drawn = plain(&draw_all(&findings, |_| Vec::new()));
        assert_eq!(drawn.matches("error[scope]").count(), FULL_FINDINGS + SHORT_FINDINGS);
        assert!(drawn.ends_with("... and 60 errors more; --json lists them all\n"));
    }
}
