//! `same-symbol`: two sides edited one definition, and the lines merged.

use itertools::Itertools;

use crate::conflict::symbols::edits::{Claim, Edits};
use crate::conflict::symbols::symbol_changes::{ChangeKind, Role};
use crate::conflict::{Finding, Kind};

pub fn findings(edits: &Edits) -> Vec<Finding> {
    let is_edited = |claim: &Claim| {
        matches!(claim.symbol.change, ChangeKind::Signature | ChangeKind::Body)
            && !matches!(claim.symbol.role, Role::Local | Role::Import)
    };
    let shared = edits.all().filter(|edit| edits.of_path(edit.path()).len() > 1);
    let groups = edits
        .claims(shared)
        .into_iter()
        .filter(is_edited)
        .into_group_map_by(|claim| (claim.edit.path(), claim.symbol.path.clone()));
    let independent = groups.values().filter(|claims| edits.are_independent(claims));
    let note = |claims: &Vec<Claim>| {
        edits.finding(
            Kind::SameSymbol,
            claims,
            &format!("each edited {}, and the lines merged", claims[0].symbol.path),
            "edited it",
        )
    };
    independent.map(note).collect()
}
