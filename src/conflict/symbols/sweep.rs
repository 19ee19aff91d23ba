//! Learns from a side's own edits what declarations cannot show, as behind a decorator, a macro or a library's class.
//!
//! If `api` dropped a function's keyword, took it out of its callers and left it in none, the keyword no longer works.

use bstr::ByteSlice;

use super::checks::{Fault, Proof, Sweep, check_use};
use super::edits::{Edits, FileEdit};
use super::sources::{Sources, blobs};
use super::symbol_changes::{ChangeKind, Symbol};
use super::trees::Trees;
use crate::conflict::lines;
use crate::error::Result;
use crate::git::Oid;
use crate::lang::resolve::{DefAt, ExprAt, World};
use crate::lang::{is_quoted, line_of, occurrences};

/// Each side that changed a definition which the fault is about, with that definition.
pub fn changers<'a>(edits: &'a Edits, fault: &'a Fault) -> impl Iterator<Item = (usize, &'a DefAt)> {
    let changes = |edit: &FileEdit, def: &DefAt| {
        let is_about = |symbol: &Symbol| symbol.name == fault.name || symbol.owner.as_ref() == Some(&def.name);
        let is_change = |symbol: &Symbol| symbol.change != ChangeKind::Body && is_about(symbol);
        edits.combination.sides[edit.side].tree != edits.combination.tree
            && edits.sum_up(edit.change, edit.language).symbols.iter().any(is_change)
    };
    fault.defs.iter().flat_map(move |def| {
        let in_file = edits.of_path(def.file.path.as_bstr()).iter();
        in_file.filter(move |edit| changes(edit, def)).map(move |edit| (edit.side, def))
    })
}

pub fn is_swept(trees: &Trees, fault: &Fault) -> Result<bool> {
    let (edits, Proof::WasSwept(sweep)) = (trees.edits, &fault.proof) else { return Ok(false) };
    for (side, def) in changers(edits, fault).filter(|(_, def)| !may_keep_working(def, &sweep.word)) {
        let mut own_edits = edits.all().filter(|edit| edit.side == side);
        if own_edits.any(|edit| rewrites_a_use(edits, edit, sweep))
            && !has_use_like(edits, edits.combination.sides[side].tree, fault, &sweep.word, def)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether a definition still mentions an old name, as `@renamed("old", "new")` does.
fn may_keep_working(def: &DefAt, word: &str) -> bool {
    def.name != word && (occurrences(def.head(), word).next().is_some() || is_quoted(&def.file.text, word))
}

fn rewrites_a_use(edits: &Edits, edit: FileEdit, Sweep { word, .. }: &Sweep) -> bool {
    let [Some(old), Some(_)] = blobs(edit.change) else { return false };
    let [old_text, new_text] = edits.sources.texts(edit.change);
    let source = occurrences(&old_text, word).next().and_then(|_| edits.sources.whole(old, edit.language));
    source.is_some_and(|source| {
        let hunks = lines::quick_hunks(&old_text, &new_text);
        let uses = source.facts.exprs.iter().filter(|expr| expr.kind.names().any(|name| name == word));
        // A call's later arguments may be on the next lines.
        let mut spans = uses.map(|expr| line_of(&old_text, expr.at) - 1).map(|line| line..line + 4);
        spans.any(|span| hunks.iter().any(|hunk| hunk.before.start < span.end && span.start < hunk.before.end))
    })
}

/// Whether a tree has the same fault or doubt about a definition, at any use that spells the word.
pub fn has_use_like(edits: &Edits, tree: Oid, fault: &Fault, word: &str, def: &DefAt) -> Result<bool> {
    let (world, uses) = uses_of(edits.sources, tree, word)?;
    let is_like = |other: Fault| {
        (&other.name, &other.problem) == (&fault.name, &fault.problem)
            && other.defs.iter().any(|other| other.name == def.name && other.file.path == def.file.path)
    };
    Ok(uses.iter().filter_map(|expr| check_use(&world, expr).fault_or_doubt()).any(is_like))
}

/// Every expression in a tree that spells a word or ends in it.
pub fn uses_of<'a>(sources: &'a Sources, tree: Oid, word: &str) -> Result<(World<'a>, Vec<ExprAt>)> {
    let paths = sources.spelling(tree, word)?;
    let world = sources.world_with_whole(tree, paths.iter().cloned().collect());
    let files = paths.iter().filter_map(|path| world.file(path.as_bstr()));
    let spells =
        |expr: &ExprAt| expr.facts().last_name(expr.id) == Some(word) || expr.kind.names().any(|name| name == word);
    let uses = files.flat_map(|file| file.facts.expr_ids().map(move |id| file.at(id))).filter(spells).collect();
    Ok((world, uses))
}
