//! Which uses are worth resolving: those that mention a name whose definition some side changed.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::changed::{self, Changed, alters_users};
use super::edit::{ChangeKind, Role};
use super::focus::Focus;
use super::search::{self, SourceFile};
use super::work::{FileEdit, Work};
use crate::error::Result;
use crate::lang::facts::Name;
use crate::lang::resolve::{ancestors, folder_of};
use crate::lang::{self, Language};

/// Aliases of aliases are followed this far.
const MAX_RENAMINGS: usize = 4;

/// A name in more files than this, such as `get`, mostly means something else.
const COMMON: usize = 300;

#[derive(Default)]
pub struct Suspects {
    /// Each name whose meaning may have changed, with the sides that changed it.
    pub changed: FxHashMap<Name, BTreeSet<usize>>,
    /// The files of the merged tree to look at.
    pub files: BTreeMap<BString, Focus>,
}

impl Suspects {
    pub fn of(work: &Work) -> Result<Self> {
        let changes = changed::all(work);
        let mut suspects = Self::default();
        changes
            .iter()
            .for_each(|change| _ = suspects.changed.entry(change.name.clone()).or_default().insert(change.side));
        // A side that is sound alone has mended its own users, so it can break only what another side wrote.
        let is_contested = |name: &Name| suspects.changed[name].len() > 1 && is_lost_twice(work, name);
        let (far, near): (Vec<_>, Vec<_>) = changes
            .iter()
            .partition(|change| work.answers_alone(change.side) || !change.is_internal && is_contested(&change.name));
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
            let mentions = search::mentions(work.store, &files, &names);
            let hits = mentions.iter().flat_map(|mention| &mention.names).counts();
            let is_common = |name: &Name| hits.get(name).is_some_and(|&files| files > COMMON);
            let homes: FxHashMap<_, _> = changes
                .iter()
                .map(|change| ((&change.name, change.path), homes(work, change, is_common(&change.name))))
                .collect();
            for mention in mentions {
                let is_in_reach = |change: &&&Changed| {
                    homes[&(&change.name, change.path)]
                        .as_ref()
                        .is_none_or(|homes| homes.iter().any(|home| is_neighbour(work, mention.file, home.as_bstr())))
                };
                let is_used = |name: &&Name| by_name.get(*name).is_none_or(|changes| changes.iter().any(is_in_reach));
                let used = mention.names.iter().filter(is_used).cloned().collect::<BTreeSet<_>>();
                let is_reshaped =
                    |name: &Name| by_name.get(name).is_none_or(|changes| changes.iter().any(|c| c.is_reshaped));
                let renamed = mention.renamed.into_iter().filter(|(name, _)| used.contains(name) && is_reshaped(name));
                next.extend(renamed.filter_map(|(name, other)| self.rename(&name, other)));
                if !used.is_empty() {
                    let focus = self.files.entry(mention.file.path.clone()).or_default();
                    focus.names.extend(used);
                    focus.is_whole_file = true;
                }
            }
            names = next.into_iter().collect();
        }
        Ok(())
    }

    /// Learns the other names of changed definitions from the edited files, and from the packages around the
    /// definitions.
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
        // Another side may have renamed an edited function.
        let others = work.edits_of(edited.path()).iter().flat_map(|other| &other.edit.symbols);
        let renamed = others
            .filter(|symbol| symbol.change == ChangeKind::Added && symbol.role != Role::Local)
            .map(|symbol| symbol.name.clone())
            .collect_vec();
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
            let focus = self.files.entry(path).or_default();
            focus.names.extend(names.iter().cloned());
            focus.edited.extend(edit.defines.iter().chain(&renamed).cloned());
        }
    }
}

/// Whether two sides each took away a different definition of the name, so that each left the other's to fall back on.
fn is_lost_twice(work: &Work, name: &Name) -> bool {
    let removals = work.symbols().filter(|(_, symbol)| {
        symbol.name == *name && symbol.change == ChangeKind::Removed && symbol.role != Role::Local
    });
    let places = removals.into_group_map_by(|(edit, symbol)| (edit.path(), &symbol.path));
    places.values().filter(|removers| removers.len() == 1).map(|removers| removers[0].0.side).unique().count() > 1
}

/// The modules of which a user of the name must know one: its own, and the packages above that may pass it on. `None`
/// if it is worth looking everywhere.
fn homes(work: &Work, change: &Changed, is_common: bool) -> Option<Vec<BString>> {
    if change.is_internal {
        return Some(vec![change.path.into()]);
    }
    (is_common && !change.is_member).then_some(())?;
    let merged = work.merged();
    let passes_on = |path: &BString| {
        let is_index = Language::of(path.as_bstr()).is_some_and(|language| language.is_index(path.as_bstr()));
        let text = is_index.then(|| merged.files.text(path.as_bstr())).flatten();
        text.is_some_and(|text| text.contains(&b'*') || lang::occurrences(&text, &change.name).next().is_some())
    };
    let above = ancestors(change.path).flat_map(|folder| merged.children(folder, false)).filter(passes_on);
    let homes = above.chain([change.path.into()]).collect_vec();
    // A library's root is imported under a name that its path does not show.
    let is_root = |home: &BString| {
        Language::of(home.as_bstr()).is_none_or(|language| language.module_name(home.as_bstr()) == "src")
    };
    (!homes.iter().any(is_root)).then_some(homes)
}

fn is_neighbour(work: &Work, file: &SourceFile, home: &BStr) -> bool {
    let Some(language) = Language::of(home) else { return true };
    let stem = home.rsplit_once_str(".").map_or(&**home, |(stem, _)| stem);
    let is_package = language.is_index(home) || language.rules().module_path(home) != home;
    let territory = if is_package { folder_of(home) } else { stem.as_bstr() };
    let names_module = |text: Vec<u8>| lang::occurrences(&text, &language.module_name(home)).next().is_some();
    file.path.starts_with(territory) || work.store.read(file.blob).is_some_and(names_module)
}
