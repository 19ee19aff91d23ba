//! Tells which new definition took the place of a removed one.

use itertools::Itertools;

use super::edits::{Claim, Edits, FileEdit};
use super::sources::blobs;
use super::symbol_changes::{ChangeKind, Role, SymbolChanges};
use crate::conflict::lines;
use crate::lang::line_of;

/// An edit's claims, with those to what only one function sees.
pub fn with_locals<'a>(edits: &Edits<'a>, edit: FileEdit<'a>) -> Vec<Claim<'a>> {
    let [old, new] = blobs(edit.change).map(|blob| edits.sources.whole(blob?, edit.language));
    SymbolChanges::between(edit.language, old.as_ref(), new.as_ref())
        .symbols
        .into_iter()
        .map(|symbol| Claim { edit, symbol })
        .collect()
}

/// The one definition of the same sort that took the place of a removed one.
pub fn renamed_to<'a>(edits: &Edits<'a>, gone: &Claim<'a>) -> Option<Claim<'a>> {
    let claims = match (gone.symbol.change, gone.symbol.role) {
        (ChangeKind::Removed, Role::Local) => with_locals(edits, gone.edit),
        (ChangeKind::Removed, Role::Item | Role::Member | Role::Variable) => edits.claims([gone.edit].into_iter()),
        _ => return None,
    };
    let [old, new] = edits.sources.texts(gone.edit.change);
    let was = line_of(&old, gone.symbol.at) - 1;
    let hunk = lines::quick_hunks(&old, &new).into_iter().find(|hunk| hunk.before.contains(&was))?;
    let owner = |claim: &Claim| claim.symbol.path.strip_suffix(claim.symbol.name.as_str()).map(str::to_owned);
    let peers = claims.into_iter().filter(|claim| {
        (claim.symbol.change, claim.symbol.role) == (ChangeKind::Added, gone.symbol.role) && owner(claim) == owner(gone)
    });
    peers.filter(|claim| hunk.after.contains(&(line_of(&new, claim.symbol.at) - 1))).exactly_one().ok()
}
