//! Chooses the code to check. It may take too much, and never too little.
//!
//! A fault is a finding only if the excused trees lack it. So it depends on how the merged tree differs from any one of
//! them: it is in code that differs, or in code that names something whose declaration differs.

mod changed_names;
mod difference;
mod effects;
mod focus;
mod spread;

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use changed_names::ChangedNames;
use changed_names::Effect;
use difference::{Difference, SourceChange};
use effects::{Extent, changed_names};
pub use focus::Focus;

use super::edits::{Edits, FileEdit};
use super::search::Search;
use super::sources::SourceFile;
use super::symbol_changes::{ChangeKind, Role, Symbol};
use crate::conflict::Standard;
use crate::error::Result;
use crate::lang::facts::{Name, Span};
use crate::lang::resolve::{Module, Value};

#[derive(Default)]
pub struct Choice {
    pub files: BTreeMap<BString, Focus>,
    pub names: ChangedNames,
    /// Names that a module has come to export, with that module.
    pub new_exports: Vec<(BString, Name)>,
    /// If set, only these names can have come to be defined in two files.
    pub contested: Option<FxHashSet<Name>>,
}

impl Choice {
    /// Every use in every file, against which tests hold the usual choice.
    pub fn everything(edits: &Edits) -> Result<Self> {
        let whole = |file: &SourceFile| {
            (file.path.clone(), Focus { written: vec![Span::of(0..u32::MAX as usize)], ..Focus::default() })
        };
        let files = edits.sources.files(edits.combination.tree)?.iter().map(whole).collect();
        let new_exports = new_exports(edits, &Difference::since(edits, edits.combination.base_tree)?);
        Ok(Self { files, new_exports, ..Self::default() })
    }

    pub fn of(edits: &Edits) -> Result<Self> {
        let (combination, mut choice) = (edits.combination, Self::default());
        if let (Standard::EachSide, [one, other]) = (combination.standard, combination.sides) {
            let mut both = [Difference::since(edits, one.tree)?, Difference::since(edits, other.tree)?];
            both.sort_by_key(Difference::len);
            choice.take_where_two_meet(edits, &both[0], &both[1])?;
        } else {
            let excused = combination.sides.iter().positions(|side| combination.standard.excuses(side));
            let largest = Vec::from_iter(excused.max_by_key(|&side| combination.sides[side].changes.len()));
            let differences: Vec<_> = combination
                .excused_trees(&largest)?
                .into_iter()
                .map(|tree| Difference::since(edits, tree))
                .try_collect()?;
            let nearest = differences.into_iter().min_by_key(Difference::len).expect("the base is excused");
            choice.take_all_affected(edits, &nearest)?;
        }
        // What is too large to search is chosen too, so that it is reported as unchecked.
        let is_too_large = |edit: &FileEdit| edit.change.new.is_some_and(|blob| edits.sources.is_too_large(blob.id));
        for edit in edits.all().filter(|edit| !combination.sides[edit.side].is_base).filter(is_too_large) {
            choice.files.entry(edit.path().into()).or_default();
        }
        Ok(choice)
    }

    /// What the difference wrote, and whatever names something that it changed, anywhere.
    fn take_all_affected(&mut self, edits: &Edits, difference: &Difference) -> Result<()> {
        self.take_written(edits, &difference.sources);
        self.names = changed_names(edits, difference, Extent::Repository);
        self.new_exports = new_exports(edits, difference);
        if !self.names.is_empty() {
            let files = edits.sources.files(edits.combination.tree)?;
            let inside =
                spread::through(edits.sources, edits.combination.tree, &files, Extent::Repository, &mut self.names);
            self.take_mentions(edits, &files, None, inside);
        }
        Ok(())
    }

    /// Each of two sides fits the base, so a fault needs both. Unless both alter what was there, it is in code that one
    /// of them wrote, and the rest of the repository is not read.
    fn take_where_two_meet(&mut self, edits: &Edits, small: &Difference, large: &Difference) -> Result<()> {
        if small.len() == 0 {
            return Ok(());
        }
        let gains_star = |difference: &Difference| {
            let mut indexes =
                difference.sources.iter().filter(|(change, language)| language.is_index(change.path.as_bstr()));
            indexes.any(|(change, language)| edits.sum_up(change, *language).gains_star)
        };
        let names_of = |difference: &Difference| {
            let mut names = changed_names(edits, difference, Extent::EditedFiles);
            let inside = spread::through(
                edits.sources,
                edits.combination.tree,
                &difference.files(),
                Extent::EditedFiles,
                &mut names,
            );
            (names, inside)
        };
        let ((names, inside), large_alters) = rayon::join(|| names_of(small), || large.alters_declarations(edits));
        if large_alters && names.strongest_beyond_file() >= Some(Effect::Removed) {
            return self.take_all_affected(edits, small);
        }
        let own = small.symbols(edits).into_iter().map(|(_, symbol)| symbol).collect_vec();
        let contested = large.changes_to(edits, &own.iter().map(|symbol| symbol.name.clone()).collect_vec());
        // If `a` drops an import because a star gives the name too, and `b` drops that name, untouched code breaks.
        let lost: FxHashSet<_> =
            own.iter().filter(|symbol| symbol.change == ChangeKind::Removed).map(|symbol| &symbol.name).collect();
        if contested.iter().any(|symbol| {
            lost.contains(&symbol.name) && symbol.change != ChangeKind::Added && symbol.role != Role::Import
        }) {
            return self.take_all_affected(edits, small);
        }
        let contested: FxHashSet<_> = contested.into_iter().map(|symbol| symbol.name).collect();
        let large_names = (!large_alters)
            .then(|| names_of(large).0)
            .filter(|names| names.strongest_beyond_file() < Some(Effect::Aliases));
        let contested_in: FxHashSet<_> = small
            .symbols(edits)
            .into_iter()
            .filter(|(_, symbol)| contested.contains(&symbol.name))
            .map(|((change, _), _)| &change.path)
            .collect();
        let shared = small
            .sources
            .iter()
            .filter(|(change, _)| large.has(change.path.as_bstr()) || contested_in.contains(&change.path))
            .cloned()
            .collect_vec();
        self.take_written(edits, if large_names.is_some() { &shared } else { &small.sources });
        if names.strongest_beyond_file() >= Some(Effect::Aliases) {
            self.take_written(edits, &large.sources);
        }
        self.new_exports = new_exports(edits, small);
        if !self.new_exports.is_empty() && !gains_star(small) && !gains_star(large) {
            self.new_exports.retain(|(_, name)| contested.contains(name));
        }
        self.names = names;
        self.take_mentions(edits, &[small.files(), large.files()].concat(), None, inside);
        if let Some(large_names) = large_names {
            self.take_mentions(edits, &small.files(), Some(&large_names), Vec::new());
            self.names.extend(large_names);
        }
        self.contested = Some(contested);
        Ok(())
    }

    fn take_written(&mut self, edits: &Edits, changes: &[SourceChange]) {
        let written: Vec<_> = changes
            .par_iter()
            .filter_map(|(change, _)| Some((change.path.clone(), difference::written(edits.sources, change)?)))
            .collect();
        for (path, spans) in written {
            let focus = self.files.entry(path).or_default();
            focus.written = focus.written.iter().copied().merge(spans).collect();
        }
    }

    /// `inside` are further offsets that count as mentions.
    fn take_mentions(
        &mut self,
        edits: &Edits,
        files: &[SourceFile],
        names: Option<&ChangedNames>,
        inside: Vec<(BString, u32)>,
    ) {
        let names = names.unwrap_or(&self.names);
        let search = Search::new(names.words());
        let in_file = |file: &SourceFile| {
            let text = edits.sources.text(file.blob)?;
            let mentions = search
                .mentions(&text)
                .filter_map(|(name, at)| Some((names.effect(name, file.path.as_bstr())?, at)))
                .collect_vec();
            let in_bodies =
                mentions.iter().filter(|(effect, _)| *effect > Effect::Definitions).map(|(_, at)| *at).collect_vec();
            (!mentions.is_empty()).then(|| (file.path.clone(), in_bodies))
        };
        let found: Vec<_> =
            files.par_iter().filter(|file| names.may_affect(file.path.as_bstr())).filter_map(in_file).collect();
        for (path, offsets) in found.into_iter().chain(inside.into_iter().into_group_map()) {
            let mentions = &mut self.files.entry(path).or_default().mentions;
            mentions.extend(offsets);
            mentions.sort_unstable();
        }
    }
}

/// The names that modules have come to export, by a definition or a star, where two stars may not give one name.
fn new_exports(edits: &Edits, difference: &Difference) -> Vec<(BString, Name)> {
    let (world, mut exports) = (edits.sources.world(edits.combination.tree), Vec::new());
    for (change, language) in difference.sources.iter().filter(|(_, language)| language.typing().habits().stars_clash) {
        let changes = edits.sum_up(change, *language);
        let is_new = |symbol: &&Symbol| {
            symbol.change == ChangeKind::Added && symbol.is_public && !matches!(symbol.role, Role::Member | Role::Local)
        };
        exports.extend(changes.symbols.iter().filter(is_new).map(|symbol| (change.path.clone(), symbol.name.clone())));
        let Some(file) = changes.gains_star.then(|| world.file(change.path.as_bstr())).flatten() else { continue };
        for module in file.facts[file.facts.exports].includes.iter().map(|&(star, _)| world.value(&file.at(star))) {
            if let Value::Module(Module::File(path)) = &module {
                exports.extend(world.names_in(&module, &mut Vec::new()).into_iter().map(|name| (path.clone(), name)));
            }
        }
    }
    exports
}
