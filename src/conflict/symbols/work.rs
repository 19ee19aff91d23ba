//! The edits that the sides made in one family of languages, and the trees in which to judge them.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::{BStr, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::edit::{Edit, Symbol};
use super::store::Store;
use crate::conflict::{Combination, Location, Side, Standard};
use crate::error::Result;
use crate::git::{Change, Oid};
use crate::lang::Language;
use crate::lang::resolve::{File, World};

/// One side's change to one source file.
pub struct FileEdit<'a> {
    pub side: usize,
    pub change: &'a Change,
    /// The tree that held the old version.
    pub start_tree: Oid,
    pub language: Language,
    pub edit: Edit,
}

impl<'a> FileEdit<'a> {
    pub fn path(&self) -> &'a BStr {
        self.change.path.as_bstr()
    }
}

pub struct Work<'a> {
    pub combination: &'a Combination<'a>,
    pub store: &'a Store<'a>,
    pub family: &'static str,
    pub by_file: BTreeMap<&'a BStr, Vec<&'a FileEdit<'a>>>,
    worlds: RefCell<FxHashMap<Oid, Rc<World<'a>>>>,
    subsets: RefCell<FxHashMap<Vec<usize>, Oid>>,
    with_absent: OnceCell<Result<Vec<Oid>>>,
}

impl<'a> Work<'a> {
    pub fn new(combination: &'a Combination, store: &'a Store, family: &'static str, edits: &'a [FileEdit]) -> Self {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for edit in edits.iter().filter(|edit| edit.language.family() == family) {
            by_file.entry(edit.path()).or_default().push(edit);
        }
        Self {
            combination,
            store,
            family,
            by_file,
            worlds: RefCell::default(),
            subsets: RefCell::default(),
            with_absent: OnceCell::new(),
        }
    }

    pub fn edits(&self) -> impl Iterator<Item = &'a FileEdit<'a>> {
        self.by_file.values().flatten().copied()
    }

    pub fn edits_of(&self, path: &BStr) -> &[&'a FileEdit<'a>] {
        self.by_file.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn symbols(&self) -> impl Iterator<Item = (&'a FileEdit<'a>, &'a Symbol)> {
        self.edits().flat_map(|edit| edit.edit.symbols.iter().map(move |symbol| (edit, symbol)))
    }

    /// Whether what this side breaks by itself is a finding.
    pub fn answers_alone(&self, side: usize) -> bool {
        !self.combination.standard.excuses(&self.combination.sides[side])
    }

    pub fn is_strict(&self) -> bool {
        self.combination.standard == Standard::Snapshot
    }

    pub fn name(&self, side: usize) -> &str {
        &self.combination.sides[side].name
    }

    pub fn world(&self, tree: Oid) -> Rc<World<'a>> {
        self.worlds.borrow_mut().entry(tree).or_insert_with(|| Rc::new(self.store.world(tree))).clone()
    }

    pub fn merged(&self) -> Rc<World<'a>> {
        self.world(self.combination.tree)
    }

    pub fn side_world(&self, side: usize) -> Rc<World<'a>> {
        self.world(self.combination.sides[side].tree)
    }

    /// The base with only these sides' changes.
    fn world_of(&self, sides: &[usize]) -> Result<Rc<World<'a>>> {
        if sides.len() == self.combination.sides.len() {
            return Ok(self.merged());
        }
        let known = self.subsets.borrow().get(sides).copied();
        let tree = known.map_or_else(|| self.combination.tree_of(sides), Ok)?;
        self.subsets.borrow_mut().insert(sides.to_vec(), tree);
        Ok(self.world(tree))
    }

    /// The merged tree with the work of each side in turn that was left out of it.
    pub fn with_each_absent(&self) -> Result<&[Oid]> {
        let Combination { repo, tree, absent, .. } = *self.combination;
        let add = |side: &&Side| Ok(repo.merge_trees(side.start_tree, tree, side.tree, ["", ""])?.tree);
        self.with_absent.get_or_init(|| absent.iter().map(add).collect()).as_deref().map_err(Clone::clone)
    }

    /// The trees whose faults are no findings, as far as these sides go.
    pub fn excused(&self, sides: &[usize]) -> Result<Vec<Rc<World<'a>>>> {
        let whole_base = self.combination.sides.iter().positions(|side| side.is_base).collect_vec();
        let alone = sides.iter().filter(|&&side| !self.answers_alone(side)).map(|&side| self.side_world(side));
        let is_several = whole_base.len() > 1;
        let whole_base = if is_several {
            Some(self.world_of(&whole_base)?)
        } else {
            whole_base.first().map(|&side| self.side_world(side))
        };
        Ok(alone.chain([self.world(self.combination.base_tree)]).chain(whole_base).unique_by(Rc::as_ptr).collect())
    }

    /// A smallest set of sides that has a fault of the merged tree. The search starts from the suspects.
    pub fn blame(
        &self,
        suspects: impl IntoIterator<Item = usize>,
        has_fault: impl Fn(&World) -> bool,
    ) -> Result<Vec<usize>> {
        let is_faulty = |sides: &[usize]| -> Result<bool> { Ok(has_fault(&*self.world_of(sides)?)) };
        let mut blamed = suspects.into_iter().sorted().dedup().collect_vec();
        if !is_faulty(&blamed)? {
            blamed = (0..self.combination.sides.len()).collect();
        }
        // Whole runs of innocent sides go at once, so that a large team costs few merges.
        let mut run = blamed.len().div_ceil(2);
        while run > 0 {
            for start in (0..blamed.len()).step_by(run).rev() {
                let rest = [&blamed[..start], &blamed[blamed.len().min(start + run)..]].concat();
                if !rest.is_empty() && is_faulty(&rest)? {
                    blamed = rest;
                }
            }
            run /= 2;
        }
        Ok(blamed)
    }

    /// The file in another tree that became this one: the same path, or else one that a side moved.
    pub fn counterparts(&self, world: &World, path: &BStr) -> Vec<Rc<File>> {
        const MAX_CANDIDATES: usize = 8;
        if let Some(file) = world.file(path) {
            return vec![file];
        }
        let merged = self.merged();
        let movers = self.edits_of(path).iter().map(|edit| edit.side).collect_vec();
        let gone =
            self.edits().filter(|edit| edit.change.new.is_none() && movers.contains(&edit.side)).map(FileEdit::path);
        let gone = gone.filter(|old| world.files.is_file(old) && !merged.files.is_file(old));
        let shared_ending = |old: &BStr| old.iter().rev().zip(path.iter().rev()).take_while(|(a, b)| a == b).count();
        let likeliest = gone.sorted_by_key(|old| std::cmp::Reverse(shared_ending(old))).take(MAX_CANDIDATES);
        likeliest.filter_map(|old| world.file(old)).collect()
    }

    /// The sides that changed a file, under this name or the one that it had before.
    pub fn authors(&self, path: &BStr) -> Vec<usize> {
        let base = self.world(self.combination.base_tree);
        let former = self.counterparts(&base, path);
        let paths = former.iter().map(|file| file.path.as_bstr()).chain([path]);
        paths.flat_map(|path| self.edits_of(path)).map(|edit| edit.side).sorted().dedup().collect()
    }

    /// A line of a side's version of a file, or of the base's.
    pub fn location(&self, side: Option<usize>, file: &File, line: u32, label: impl Into<String>) -> Location {
        let member = side.map_or(self.combination.base_name, |side| self.name(side));
        Location::new(member, file.path.clone(), &file.text, line, line, label)
    }
}
