//! Who conflicts with whom, and each finding with its sides' lines next to each other.

use std::collections::BTreeMap;

use itertools::Itertools;
use maud::{Markup, html};

use crate::conflict::{Finding, Location};
use crate::git::quote_for_terminal;
use crate::query::{Conflict, RunStatus, tally};
use crate::text::plain;

/// A grid of more sides than this is no longer a summary.
const GRID_SIDES: usize = 40;

pub fn draw(status: &RunStatus) -> Markup {
    let findings = status.conflicts.iter().map(|conflict| conflict.finding.clone()).collect_vec();
    html! {
        section #conflicts {
            h2 { "Findings" }
            p .quiet { @if findings.is_empty() { "None." } @else { (tally(&findings)) "." } }
            (grid(&findings))
            @for conflict in &status.conflicts { (card(conflict)) }
        }
    }
}

/// `findings` come gravest first, so each cell leads to its gravest one. A side's own faults are on the diagonal.
fn grid(findings: &[Finding]) -> Markup {
    let sides =
        findings.iter().flat_map(|finding| &finding.modified_by).unique().take(GRID_SIDES).sorted().collect_vec();
    let mut cells: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for finding in findings {
        let shown = finding.modified_by.iter().filter(|side| sides.contains(side)).collect_vec();
        let pairs = shown.iter().cartesian_product(&shown).filter(|(a, b)| a != b || finding.modified_by.len() == 1);
        pairs.for_each(|(a, b)| cells.entry((*a, *b)).or_default().push(finding));
    }
    html! {
        @if !sides.is_empty() {
            div .scroll {
                table .grid {
                    caption { "Who conflicts with whom" }
                    tr { td {} @for side in &sides { th scope="col" { (plain(side)) } } }
                    @for row in &sides {
                        tr {
                            th scope="row" { (plain(row)) }
                            @for column in &sides {
                                td { @if let Some(found) = cells.get(&(*row, *column)) { (cell(found)) } }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn cell(found: &[&Finding]) -> Markup {
    let gravest = found[0];
    html! {
        a .badge .(gravest.severity.name()) href={ "#finding-" (gravest.id) } {
            (gravest.kind.name()) @if found.len() > 1 { " +" (found.len() - 1) }
        }
    }
}

fn card(Conflict { finding, accepted }: &Conflict) -> Markup {
    html! {
        article .finding .(finding.severity.name()) id={ "finding-" (finding.id) } {
            h3 { span .badge { (finding.severity.name()) ": " (finding.kind.name()) } " " (plain(&finding.message)) }
            p .quiet {
                "id " (finding.id)
                @if !finding.file.is_empty() { " · " (quote_for_terminal(&finding.file).as_ref()) }
                @if *accepted { " · accepted" }
            }
            div .sides { @for location in &finding.locations { (side(location)) } }
            @if let Some(help) = &finding.help { p .text { (plain(help)) } }
        }
    }
}

fn side(at: &Location) -> Markup {
    html! {
        figure {
            figcaption {
                b { (plain(&at.member)) } " " (plain(&at.label))
                br; span .quiet { (quote_for_terminal(&at.file).as_ref()) ":" (at.line) }
            }
            pre { @for (line, number) in plain(&at.source).lines().zip(at.line..) { i { (number) } (line) "\n" } }
        }
    }
}
