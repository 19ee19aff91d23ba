//! Which uses are worth resolving: those that mention a name whose definition some side changed.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::edit::{ChangeKind, Role, Symbol};
use super::search::{self, SourceFile};
use super::work::{FileEdit, Work};
use crate::error::Result;
use crate::lang::facts::{DefKind, ExprId, ExprKind, Facts, Name, Trust};
use crate::lang::resolve::{Module, Value, ancestors, folder_of};
use crate::lang::{self, Language};

/// Aliases of aliases are followed this far.
const MAX_RENAMINGS: usize = 4;

#[derive(Default)]
pub struct Suspects {
    /// Each name whose meaning may have changed, with the sides that changed it.
    pub changed: FxHashMap<Name, BTreeSet<usize>>,
    /// The files of the merged tree to look at, and the names to look for in each.
    pub files: BTreeMap<BString, BTreeSet<Name>>,
}

/// A changed name, and how far its users may be.
struct Changed<'a> {
    name: Name,
    side: usize,
    path: &'a BStr,
    /// It still exists, so it may be used under other names.
    is_reshaped: bool,
    /// Only code that names its module, or lives beside it, is likely to use it.
    is_internal: bool,
}

impl Suspects {
    pub fn of(work: &Work) -> Result<Self> {
        let mut changes = work.edits().flat_map(|edit| changes_of(work, edit)).collect_vec();
        changes.extend(dropped_dependencies(work));
        let mut suspects = Self::default();
        changes
            .iter()
            .for_each(|change| _ = suspects.changed.entry(change.name.clone()).or_default().insert(change.side));
        // A side that is sound alone has mended its own users, so it can break only what another side wrote.
        let (far, near): (Vec<_>, Vec<_>) = changes.iter().partition(|change| {
            let is_contested =
                |others: &[&FileEdit]| !others.iter().map(|edit| edit.change.new).all_equal() || others.len() == 1;
            work.answers_alone(change.side)
                || suspects.changed[&change.name].len() > 1
                    && !change.is_internal
                    && is_contested(work.edits_of(change.path))
                    && is_lost_twice(work, &change.name)
        });
        suspects.search_everywhere(work, &far)?;
        suspects.follow_renamings(work, &near);
        work.edits().for_each(|edit| suspects.add_edited(work, edit));
        Ok(suspects)
    }

    fn search_everywhere(&mut self, work: &Work, changes: &[&Changed]) -> Result<()> {
        if changes.is_empty() {
            return Ok(());
        }
        let files = search::source_files(work.store, work.combination.tree, work.family)?;
        let by_name = changes.iter().into_group_map_by(|change| change.name.clone());
        let mut names = by_name.keys().cloned().sorted().collect_vec();
        for _ in 0..MAX_RENAMINGS {
            let mut next = BTreeSet::new();
            for mention in search::mentions(work.store, &files, &names) {
                let is_in_reach =
                    |change: &&&Changed| !change.is_internal || is_neighbour(work, mention.file, change.path);
                let is_used = |name: &&Name| by_name.get(*name).is_none_or(|changes| changes.iter().any(is_in_reach));
                let used = mention.names.iter().filter(is_used).cloned().collect::<BTreeSet<_>>();
                let is_reshaped =
                    |name: &Name| by_name.get(name).is_none_or(|changes| changes.iter().any(|c| c.is_reshaped));
                let renamed = mention.renamed.into_iter().filter(|(name, _)| used.contains(name) && is_reshaped(name));
                next.extend(renamed.filter_map(|(name, other)| self.rename(&name, other)));
                if !used.is_empty() {
                    self.files.entry(mention.file.path.clone()).or_default().extend(used);
                }
            }
            names = next.into_iter().collect();
        }
        Ok(())
    }

    /// Learns the other names of changed definitions from the edited files, and from the packages around the definitions.
    fn follow_renamings(&mut self, work: &Work, changes: &[&Changed]) {
        let is_felt = |change: &&&Changed| {
            change.is_reshaped && work.edits().any(|edit| edit.side != change.side && !edit.edit.uses.is_empty())
        };
        let changes = changes.iter().filter(is_felt).collect_vec();
        if changes.is_empty() {
            return;
        }
        let (merged, tree) = (work.merged(), work.combination.tree);
        let mut paths: BTreeSet<BString> = work.by_file.keys().map(|path| path.to_vec().into()).collect();
        let homes: BTreeSet<_> = changes.iter().map(|change| folder_of(change.path)).collect();
        for folder in changes.iter().flat_map(|change| ancestors(change.path)).unique() {
            let is_hub =
                |path: &BString| Language::of(path.as_bstr()).is_some_and(|language| language.is_index(path.as_bstr()));
            paths.extend(
                merged.children(folder, false).into_iter().filter(|path| homes.contains(folder) || is_hub(path)),
            );
        }
        let paths =
            paths.into_iter().filter(|path| Language::of(path.as_bstr()).is_some_and(|l| l.family() == work.family));
        let files = paths
            .filter_map(|path| Some(SourceFile { blob: work.store.blob_at(tree, path.as_bstr())?, path }))
            .collect_vec();
        let mut names = changes.iter().map(|change| change.name.clone()).unique().collect_vec();
        for _ in 0..MAX_RENAMINGS {
            let renamed = search::mentions(work.store, &files, &names).into_iter().flat_map(|mention| mention.renamed);
            names = renamed.filter_map(|(name, other)| self.rename(&name, other)).unique().collect();
        }
    }

    /// Returns the other name if this is news.
    fn rename(&mut self, name: &Name, other: Name) -> Option<Name> {
        let sides = self.changed.get(name)?.clone();
        let known = self.changed.entry(other.clone()).or_default();
        let is_news = !known.is_superset(&sides);
        known.extend(sides);
        is_news.then_some(other)
    }

    fn add_edited(&mut self, work: &Work, edited: &FileEdit) {
        let edit = &edited.edit;
        let is_changed_by_another =
            |name: &&Name| self.changed.get(*name).is_some_and(|by| by.iter().any(|&side| side != edited.side));
        let mut names: BTreeSet<Name> = edit.uses.iter().filter(is_changed_by_another).cloned().collect();
        if !edit.uses.is_empty() {
            // An override must keep up with what it overrides.
            let members =
                edit.symbols.iter().filter(|symbol| symbol.role == Role::Member && symbol.change != ChangeKind::Body);
            names.extend(members.map(|symbol| &symbol.name).filter(is_changed_by_another).cloned());
        }
        for other in work.edits_of(edited.path()).iter().filter(|other| other.change.new != edited.change.new) {
            let changed = other.edit.symbols.iter().filter(|symbol| alters_users(symbol));
            names.extend(changed.map(|symbol| &symbol.name).filter(|name| edit.defines.contains(*name)).cloned());
        }
        if work.answers_alone(edited.side) && !edit.uses.is_empty() {
            names.extend(edit.uses.iter().chain(&edit.defines).cloned());
        }
        if names.is_empty() || edited.change.new.is_none() {
            return;
        }
        // Another side may have moved the file, and git the edit with it.
        let movers = work
            .edits_of(edited.path())
            .iter()
            .filter(|other| other.change.new.is_none())
            .map(|other| other.side)
            .collect_vec();
        let moved =
            work.edits().filter(|other| other.change.old.is_none() && movers.contains(&other.side)).map(FileEdit::path);
        for path in moved.map(BString::from).chain([edited.path().into()]) {
            self.files.entry(path).or_default().extend(names.iter().cloned());
        }
    }
}

fn alters_users(symbol: &Symbol) -> bool {
    matches!(symbol.change, ChangeKind::Removed | ChangeKind::Signature)
}

/// Whether two sides each took away a different definition of the name, so that each left the other's to fall back on.
fn is_lost_twice(work: &Work, name: &Name) -> bool {
    let removals = work.symbols().filter(|(_, symbol)| {
        symbol.name == *name && symbol.change == ChangeKind::Removed && symbol.role != Role::Local
    });
    let places = removals.into_group_map_by(|(edit, symbol)| (edit.path(), &symbol.path));
    places.values().filter(|removers| removers.len() == 1).map(|removers| removers[0].0.side).unique().count() > 1
}

fn is_neighbour(work: &Work, file: &SourceFile, home: &BStr) -> bool {
    let Some(language) = Language::of(home) else { return true };
    let stem = home.rsplit_once_str(".").map_or(&**home, |(stem, _)| stem);
    let territory = if language.is_index(home) { folder_of(home) } else { stem.as_bstr() };
    let names_module = |text: Vec<u8>| lang::occurrences(&text, &language.module_name(home)).next().is_some();
    file.path.starts_with(territory) || work.store.read(file.blob).is_some_and(names_module)
}

fn changes_of<'a>(work: &Work, edited: &'a FileEdit) -> Vec<Changed<'a>> {
    let (path, language) = (edited.path(), edited.language);
    let changed = |name: &Name, is_reshaped, is_internal| Changed {
        name: name.clone(),
        side: edited.side,
        path,
        is_reshaped,
        is_internal,
    };
    let mut changes = Vec::new();
    for symbol in edited.edit.symbols.iter().filter(|symbol| symbol.role != Role::Local) {
        let is_internal =
            symbol.role == Role::Import && !language.is_index(path) || symbol.role != Role::Member && !symbol.is_public;
        if alters_users(symbol) {
            let is_reshaped = symbol.change == ChangeKind::Signature;
            changes.push(changed(&symbol.name, is_reshaped, is_internal));
            // What a module exports without a name, its importers name as they please.
            if symbol.name == language.grammar().anonymous_export {
                changes.push(changed(&language.module_name(path), true, false));
            }
        }
        // Nobody can be using what belongs to a type that is new.
        let is_new = |owner: &Name| {
            edited
                .edit
                .symbols
                .iter()
                .any(|s| s.name == *owner && s.change == ChangeKind::Added && s.role != Role::Member)
        };
        if !symbol.reaches.first().is_some_and(is_new) {
            changes.extend(symbol.reaches.iter().map(|name| changed(name, true, false)));
        }
    }
    if edited.change.new.is_none() {
        let merged = work.merged();
        let folders = ancestors(path).take_while(|folder| merged.files.list(folder).is_empty());
        let names = folders
            .map(|folder| lang::resolve::file_name(folder).to_str_lossy().into())
            .chain([language.module_name(path)]);
        changes.extend(
            names.flat_map(|name: Name| {
                lang::words(&name).map(|word| changed(&word.into(), false, false)).collect_vec()
            }),
        );
    } else {
        changes.extend(lost_names(work, edited).iter().map(|name| changed(name, false, false)));
    }
    changes.retain(|change| lang::words(&change.name).eq([change.name.as_str()]));
    changes
}

/// The names that came through star imports, bases and traits that an edit took away.
fn lost_names(work: &Work, edited: &FileEdit) -> Vec<Name> {
    let lost = &edited.edit.lost_sources;
    let world = work.world(edited.start_tree);
    let Some(file) = (!lost.is_empty()).then(|| world.file(edited.path())).flatten() else { return Vec::new() };
    let facts = &file.facts;
    let includes = facts.scopes.iter().flat_map(|scope| scope.includes.iter().map(|(source, _)| *source));
    let imports = facts.defs.iter().filter(|def| matches!(def.kind, DefKind::Import(_))).filter_map(|def| def.source());
    let sources =
        includes.chain(imports).filter(|&source| facts.last_name(source).is_some_and(|name| lost.contains(name)));
    let own = lost.contains("").then(|| Value::Module(Module::File(file.path.clone())));
    let values = sources.map(|source| world.value(&file.at(source))).chain(own).collect_vec();
    let supplied = |value: &Value| match value.ty().filter(|ty| ty.def().is_none()) {
        Some(outside) => file
            .grammar()
            .members
            .get(outside.name())
            .into_iter()
            .flat_map(|words| words.iter().map(Name::from))
            .collect(),
        None => world.names_in(value, &mut Vec::new()),
    };
    values.iter().flat_map(supplied).collect()
}

fn dropped_dependencies<'a>(work: &Work<'a>) -> Vec<Changed<'a>> {
    let mut dropped = Vec::new();
    for (side, change) in
        work.combination.sides.iter().enumerate().flat_map(|(index, side)| side.changes.iter().map(move |c| (index, c)))
    {
        let path = change.path.as_bstr();
        if let Some(language) =
            lang::language_of_manifest(path).filter(|language| language.family() == work.family && change.new.is_some())
        {
            let names = |tree| language.rules().dependencies(&work.world(tree), path);
            let (old, new) = (names(work.combination.sides[side].start_tree), names(work.combination.sides[side].tree));
            let gone = old.into_iter().filter(|name| !new.contains(name));
            dropped.extend(gone.map(|name| Changed { name, side, path, is_reshaped: false, is_internal: false }));
        }
    }
    dropped
}

/// The expressions of a file that depend on one of these names, directly or through the file's own definitions.
pub fn depending_on(facts: &Facts, names: &BTreeSet<Name>) -> Vec<ExprId> {
    let is_named = |name: &str| names.contains(name);
    let mut in_function = vec![false; facts.scopes.len()];
    for (index, scope) in facts.scopes.iter().enumerate() {
        let is_changed =
            scope.owner.is_some_and(|owner| facts[owner].signature().is_some() && is_named(&facts[owner].name));
        in_function[index] = is_changed || scope.parent.is_some_and(|parent| in_function[parent.0 as usize]);
    }
    let mut depends = vec![false; facts.exprs.len()];
    // A definition can stand after its use, which the second pass catches.
    for id in facts.expr_ids().chain(facts.expr_ids()) {
        let (expr, known) = (&facts[id], |id: ExprId| depends[id.0 as usize]);
        let through_own = || match &expr.kind {
            ExprKind::Name(name, _) => {
                facts.nearest(expr.scope, name).iter().filter_map(|&def| facts[def].source()).any(known)
            }
            ExprKind::Def(def) => is_named(&facts[*def].name),
            ExprKind::Implements(members, _) => facts.defs_in(*members).iter().any(|&def| is_named(&facts[def].name)),
            _ => false,
        };
        depends[id.0 as usize] = known(id)
            || in_function[expr.scope.0 as usize]
            || expr.kind.operands().any(known)
            || expr.kind.names().any(is_named)
            || through_own();
    }
    facts.expr_ids().filter(|&id| depends[id.0 as usize] && facts[id].trust != Trust::Exempt).collect()
}
