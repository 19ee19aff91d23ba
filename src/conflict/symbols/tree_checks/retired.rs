//! `dangling`: a member that a side retired, used on a value of unknown type.
//!
//! No declaration says what such a use reaches, so the side's own edits must: it removed the only member of that name,
//! rewrote uses that were as untyped as this one, and left none.

use bstr::ByteSlice;
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::conflict::symbols::edits::{Edits, FileEdit};
use crate::conflict::symbols::proof::{self, Breakage};
use crate::conflict::symbols::search::Search;
use crate::conflict::symbols::sweep::uses_of;
use crate::conflict::symbols::symbol_changes::{ChangeKind, Role, Symbol, role};
use crate::conflict::symbols::trees::Trees;
use crate::error::Result;
use crate::lang::facts::{DefKind, ExprKind, Name, Space, Trust};
use crate::lang::resolve::{DefAt, ExprAt, Found, Lookup, Value, World};
use crate::lang::{is_quoted, occurrences};

/// The member that an expression names, if nothing says where that is.
pub fn unresolved(world: &World, expr: &ExprAt) -> Option<(Name, Space)> {
    let ExprKind::Member(_, name, space) = &expr.kind else { return None };
    let is_unresolved = expr.trust == Trust::Sure && matches!(world.reach(expr), Lookup::Unknown);
    (is_unresolved && !expr.facts().may_set(name)).then(|| (name.clone(), *space))
}

/// Whether a value comes out of a library, as `sqlite3.connect(path).execute(query)` does.
fn is_from_outside(world: &World, expr: &ExprAt) -> bool {
    let source = |expr: &ExprAt| match world.reach(expr) {
        Lookup::Found(Found { via: Some(def), .. }) if matches!(def.kind, DefKind::Variable(_)) => {
            Some(def.with(def.source()?))
        }
        _ => Some(expr.with(expr.kind.operands().next()?)),
    };
    // The bound ends a circle of variables.
    let mut values = std::iter::successors(source(expr), source).take(64).map(|step| world.value(&step));
    values.find(|value| *value != Value::Unknown).is_some_and(|value| match value {
        Value::Outside(..) => true,
        value => value.ty().is_some_and(|ty| ty.def().is_none()),
    })
}

pub fn breakages(trees: &Trees, uses: Vec<((Name, Space), ExprAt)>) -> Result<Vec<Breakage>> {
    let (edits, merged, mut found) = (trees.edits, trees.merged(), Vec::new());
    let mut uses = uses.into_iter().into_group_map();
    uses.retain(|(name, _), _| !merged.is_library_member(name));
    let search = Search::new(uses.keys().map(|(name, _)| name.clone()).unique());
    for side in edits.combination.all_sides().into_iter().filter(|_| !search.is_empty()) {
        let writes_all = || uses.values().flatten().all(|expr| edits.authors(expr.file.path.as_bstr()) == [side]);
        let fading = if writes_all() { FxHashSet::default() } else { fading(edits, side, &search) };
        for ((name, space), exprs) in uses.iter().filter(|((name, _), _)| fading.contains(name)) {
            for in_file in exprs.chunk_by(|one, other| one.file.path == other.file.path) {
                let old = retired(trees, side, name, *space, &in_file[0])?;
                found.extend(
                    in_file.iter().filter_map(|expr| Some(proof::of_removed(trees, expr.clone(), old.clone()?, side))),
                );
            }
        }
    }
    found.sort_by_key(|breakage| (breakage.expr.file.path.clone(), breakage.expr.at));
    Ok(found)
}

/// The members that a side removed or changed, and that some file of it spells less often than it did.
fn fading(edits: &Edits, side: usize, search: &Search) -> FxHashSet<Name> {
    let in_file = |edit: &FileEdit| {
        let [old, new] = edits.sources.texts(edit.change);
        let [before, after] = differing(&old, &new).map(|text| search.mentions(text).map(|(name, _)| name).counts());
        let fewer = before.into_iter().filter(|(name, count)| after.get(name).is_none_or(|now| now < count));
        fewer.map(|(name, _)| name.clone()).collect_vec()
    };
    let own = edits.all().filter(|edit| edit.side == side && edit.change.old.is_some()).collect_vec();
    let names: FxHashSet<_> = own.par_iter().flat_map_iter(in_file).collect();
    let claims = edits.claims_to(&[side], &Vec::from_iter(names)).into_iter().map(|claim| claim.symbol);
    let is_lost = |symbol: &Symbol| matches!(symbol.change, ChangeKind::Removed | ChangeKind::Signature);
    claims.filter(|symbol| symbol.role == Role::Member && is_lost(symbol)).map(|symbol| symbol.name).collect()
}

/// Two texts without the lines that they start with in common.
fn differing<'a>(old: &'a [u8], new: &'a [u8]) -> [&'a [u8]; 2] {
    let shared = old.chunks(256).zip(new.chunks(256)).take_while(|(old, new)| old == new).count() * 256;
    let start = old[..shared.min(old.len())].rfind_byte(b'\n').unwrap_or(0);
    [&old[start..], &new[start..]]
}

/// The member of this name that a side retired.
fn retired(trees: &Trees, side: usize, name: &Name, space: Space, user: &ExprAt) -> Result<Option<DefAt>> {
    let (edits, sides) = (trees.edits, trees.combination().sides);
    let members = |world: &World, path: &[u8]| {
        let Some(file) = world.file(path.as_bstr()) else { return Vec::new() };
        file.defs_named(name).filter(|def| def.space.meets(space) && role(def.facts(), def) == Role::Member).collect()
    };
    let (start, merged) = (trees.world(sides[side].start_tree), trees.merged());
    let is_usable =
        |def: &DefAt| def.file.rules().sees(&merged, def.visibility, &def.with(def.scope), &user.with(user.scope));
    let spells = |edit: &FileEdit| {
        edits
            .sources
            .text_at(sides[side].start_tree, edit.path())
            .is_some_and(|text| occurrences(&text, name).next().is_some())
    };
    let is_lost = |edit: &FileEdit| !members(&merged, edit.path()).iter().any(is_usable);
    let mut old = edits
        .all()
        .filter(|edit| edit.side == side && spells(edit) && is_lost(edit))
        .flat_map(|edit| members(&start, edit.path()));
    let Some(old) = old.next() else { return Ok(None) };
    let is_defined = |path: &bstr::BString| {
        members(&merged, path).iter().any(is_usable)
            || merged.file(path.as_bstr()).is_none_or(|file| file.facts.may_set(name) || is_quoted(&file.text, name))
    };
    if merged.files.spelling(name).iter().any(is_defined) {
        return Ok(None);
    }
    let is_same =
        |expr: &&ExprAt| matches!(&expr.kind, ExprKind::Member(_, other, within) if other == name && *within == space);
    let (after, uses) = uses_of(edits.sources, sides[side].tree, name)?;
    let is_resolved =
        |world: &World, expr: &ExprAt| matches!(world.reach(expr), Lookup::Found(Found { via: Some(_), .. }));
    if !uses.iter().filter(is_same).all(|expr| is_resolved(&after, expr)) {
        return Ok(None);
    }
    let (world, uses) = uses_of(edits.sources, trees.combination().tree, name)?;
    if uses.iter().filter(is_same).any(|expr| !is_resolved(&world, expr) && is_from_outside(&world, expr)) {
        return Ok(None);
    }
    let (before, uses) = uses_of(edits.sources, sides[side].start_tree, name)?;
    Ok(uses.iter().filter(is_same).any(|expr| unresolved(&before, expr).is_some()).then_some(old))
}
