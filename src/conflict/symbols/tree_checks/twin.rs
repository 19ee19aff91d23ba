//! `twin`: two sides each added a public function or type of one name, in different modules.

use bstr::ByteSlice;
use itertools::Itertools;

use crate::conflict::symbols::edits::{Claim, Edits};
use crate::conflict::symbols::symbol_changes::{ChangeKind, Role};
use crate::conflict::{Finding, Kind};
use crate::error::Result;
use crate::lang::facts::{DefKind, Name, ScopeKind};

pub fn findings(edits: &Edits) -> Result<Vec<Finding>> {
    let sides = edits.all().map(|edit| edit.side).counts();
    let Some((&largest, _)) = sides.iter().filter(|_| sides.len() > 1).max_by_key(|&(side, files)| (files, side))
    else {
        return Ok(Vec::new());
    };
    // The largest side's files are read only where they spell a name that another side added.
    let mut claims =
        edits.claims(edits.all().filter(|edit| edit.side != largest && !edit.language.is_test(edit.path())));
    claims.retain(is_new_item);
    let names = claims.iter().map(|claim| claim.symbol.name.clone()).unique().collect_vec();
    claims.extend(edits.claims_to(&[largest], &names).into_iter().filter(is_new_item));
    let mut findings = Vec::new();
    for (name, claims) in
        claims.into_iter().sorted_by_key(|claim| claim.edit.side).into_group_map_by(|claim| claim.symbol.name.clone())
    {
        let mut modules =
            claims.iter().map(|claim| (claim.edit.language.rules().module_path(claim.edit.path()), &claim.symbol.path));
        let are_twins = edits.are_independent(&claims)
            && claims.iter().map(|claim| claim.edit.side).all_unique()
            && !modules.all_equal();
        if are_twins && !is_repeated_here(edits, &name, &claims)? {
            findings.push(edits.finding(
                Kind::Twin,
                &claims,
                &format!("each added {name}, in different modules"),
                "added it here",
            ));
        }
    }
    Ok(findings)
}

fn is_new_item(Claim { edit, symbol }: &Claim) -> bool {
    let is_test = symbol.is_test || edit.language.is_test(edit.path());
    (symbol.role, symbol.change) == (Role::Item, ChangeKind::Added)
        && symbol.is_public
        && !is_test
        && !edit.language.grammar().conventional.has(&symbol.name)
}

/// Whether another file defines the name too, so that this project is known to repeat it.
fn is_repeated_here(edits: &Edits, name: &Name, claims: &[Claim]) -> Result<bool> {
    let tree = edits.combination.tree;
    let others = edits
        .sources
        .spelling(tree, name)?
        .into_iter()
        .filter(|path| claims.iter().all(|claim| claim.edit.path() != path));
    Ok(others.filter_map(|path| edits.sources.summary_at(tree, path.as_bstr())).any(|source| {
        let mut items = source
            .facts
            .defs
            .iter()
            .filter(|def| def.name == *name && source.facts[def.scope].kind == ScopeKind::Module);
        items.any(|def| matches!(def.kind, DefKind::Function(_) | DefKind::Type(_) | DefKind::Alias(_)))
    }))
}
