//! Who depends on whom: one column for each wave.

use itertools::Itertools;
use maud::{Markup, html};

use crate::query::Stage;
use crate::store::State;

const CHARACTER: usize = 8;
const BOX_HEIGHT: usize = 28;
const ROW: usize = 36;
const COLUMN_GAP: usize = 64;
/// With no dependencies there are no waves to show, so the members stand in rows of this many.
const ACROSS: usize = 5;

pub fn draw(state: &State) -> Markup {
    let members = &state.members;
    let needs = |at: usize| members[at].spec.depends_on.iter().filter_map(|name| state.position(name));
    let edges = (0..members.len()).flat_map(|to| needs(to).map(move |from| (from, to))).collect_vec();
    let width = members.iter().map(|member| member.name().len()).max().unwrap_or(0) * CHARACTER + 24;
    let corner = |(column, row): (usize, usize)| (1 + column * (width + COLUMN_GAP), 1 + row * ROW);
    let corners = cells(members.len(), &edges).into_iter().map(corner).collect_vec();
    let right = corners.iter().map(|(x, _)| x + width + 1).max().unwrap_or(0);
    let bottom = corners.iter().map(|(_, y)| y + BOX_HEIGHT + 1).max().unwrap_or(0);
    let curve = |&(from, to): &(usize, usize)| {
        let (x1, y1) = (corners[from].0 + width, corners[from].1 + BOX_HEIGHT / 2);
        let (x2, y2) = (corners[to].0, corners[to].1 + BOX_HEIGHT / 2);
        let middle = x2 - COLUMN_GAP / 2;
        format!("M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}m-6 -4l6 4l-6 4")
    };
    html! {
        div .scroll {
            svg width=(right) height=(bottom) role="group" aria-label="The members and their dependencies" {
                @for edge in &edges {
                    path d=(curve(edge)) { title { (members[edge.1].name()) " depends on " (members[edge.0].name()) } }
                }
                @for (member, (x, y)) in members.iter().zip(&corners) {
                    a .(Stage::of(state, member).name()) href={ "#member-" (member.name()) } {
                        rect x=(x) y=(y) width=(width) height=(BOX_HEIGHT) rx="6" {}
                        text x=(x + width / 2) y=(y + BOX_HEIGHT / 2) { (member.name()) }
                    }
                }
            }
        }
    }
}

/// Each member's column and row.
fn cells(members: usize, edges: &[(usize, usize)]) -> Vec<(usize, usize)> {
    if edges.is_empty() {
        return (0..members).map(|at| (at % ACROSS, at / ACROSS)).collect();
    }
    let mut columns = vec![0; members];
    // A plan has no cycles, so this ends.
    while let Some(&(from, to)) = edges.iter().find(|&&(from, to)| columns[to] <= columns[from]) {
        columns[to] = columns[from] + 1;
    }
    let mut filled = vec![0; members];
    let next_row = |column: usize| {
        filled[column] += 1;
        (column, filled[column] - 1)
    };
    columns.into_iter().map(next_row).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_member_stands_right_of_all_that_it_depends_on_whatever_the_plans_order() {
        assert_eq!(super::cells(4, &[(1, 0), (2, 0), (2, 1)]), [(2, 0), (1, 0), (0, 0), (0, 1)]);
    }
}
