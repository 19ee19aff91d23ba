//! The merged tree and the others, as one thread sees them while it checks some of the chosen files.

use std::cell::RefCell;
use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use super::choose::Focus;
use super::edits::Edits;
use crate::conflict::{Combination, Location, lines};
use crate::git::Oid;
use crate::lang::facts::{ExprId, Span, Trust};
use crate::lang::resolve::{ExprAt, File, Source, World};
use crate::lang::{self, Language, line_of};

pub struct Trees<'a> {
    pub edits: &'a Edits<'a>,
    bodies: Rc<Bodies<'a>>,
    worlds: RefCell<FxHashMap<Oid, Rc<World<'a>>>>,
}

/// Reads the chosen files with their wanted bodies, and other versions of those files with the bodies that match.
struct Bodies<'a> {
    edits: &'a Edits<'a>,
    chosen: FxHashMap<&'a BStr, &'a Focus>,
    merged: RefCell<FxHashMap<BString, Option<(Source, LeftOut)>>>,
}

/// Hashes of the functions of a file whose bodies were not read.
type LeftOut = Rc<FxHashSet<u64>>;

impl Bodies<'_> {
    fn read(&self, path: &BStr, blob: Oid, language: Language) -> Option<Source> {
        let sources = self.edits.sources;
        let Some(merged_blob) = sources.blob_at(self.edits.combination.tree, path) else {
            let is_moved =
                self.chosen.keys().any(|chosen| self.edits.former_paths(chosen).iter().any(|former| former == path));
            return is_moved.then(|| sources.whole(blob, language))?;
        };
        let focus = self.chosen.get(path)?;
        let read_merged = || {
            let (text, left_out) = (sources.text(merged_blob)?, RefCell::new(FxHashSet::default()));
            let is_wanted = |span: Span| {
                let is_wanted = focus.wants(span);
                left_out.borrow_mut().extend((!is_wanted).then(|| lang::hash(text.get(span.range()))));
                is_wanted
            };
            Some((sources.read(merged_blob, language, &is_wanted)?, Rc::new(left_out.take())))
        };
        let (merged, left_out) = self.merged.borrow_mut().entry(path.into()).or_insert_with(read_merged).clone()?;
        if blob == merged_blob {
            return Some(merged);
        }
        let text = sources.text(blob)?;
        sources.read(blob, language, &|span| !left_out.contains(&lang::hash(text.get(span.range()))))
    }
}

/// A hash of each expression of a file, and the expressions that have each hash, in the order of the text.
type Shapes = (Vec<u64>, FxHashMap<u64, Vec<ExprId>>);

/// Of the uses that have one shape, only so many on either side of an offset are compared.
const MAX_ALIKE: usize = 64;

impl<'a> Trees<'a> {
    pub fn new(edits: &'a Edits<'a>, chosen: &[(&'a BString, &'a Focus)]) -> Self {
        let chosen = chosen.iter().map(|&(path, focus)| (path.as_bstr(), focus)).collect();
        Self {
            edits,
            bodies: Rc::new(Bodies { edits, chosen, merged: RefCell::default() }),
            worlds: RefCell::default(),
        }
    }

    pub fn combination(&self) -> &'a Combination<'a> {
        self.edits.combination
    }

    pub fn world(&self, tree: Oid) -> Rc<World<'a>> {
        let bodies = self.bodies.clone();
        let new = || {
            Rc::new(self.edits.sources.world_with(tree, move |path, blob, language| bodies.read(path, blob, language)))
        };
        self.worlds.borrow_mut().entry(tree).or_insert_with(new).clone()
    }

    pub fn merged(&self) -> Rc<World<'a>> {
        self.world(self.combination().tree)
    }

    /// Whether a lookup in any tree was given up for being too long, since this was last asked.
    pub fn take_gave_up(&self) -> bool {
        self.worlds.borrow().values().filter(|world| world.take_gave_up()).count() > 0
    }

    /// The file in another tree that became this one.
    pub fn counterpart(&self, world: &World, path: &BStr) -> Option<Rc<File>> {
        world
            .file(path)
            .or_else(|| self.edits.former_paths(path).iter().find_map(|former| world.file(former.as_bstr())))
    }

    /// The expressions in another tree that are this one: of the same shape, in the same definition or on the same line.
    pub fn same_use(&self, world: &World, expr: &ExprAt) -> Vec<ExprAt> {
        let Some(file) = self.counterpart(world, expr.file.path.as_bstr()) else { return Vec::new() };
        let (shape, shapes) = (shapes_of(&self.merged(), &expr.file).0[expr.id.0 as usize], shapes_of(world, &file));
        let mut alike = shapes.1.get(&shape).map_or(&[][..], Vec::as_slice);
        let line = || {
            let hunks: Rc<[lines::Hunk]> =
                world.remember(&expr.file.path, || lines::quick_hunks(&expr.file.text, &file.text).into());
            lines::follow(&hunks, expr.line() - 1)
        };
        if alike.len() > 2 * MAX_ALIKE {
            let line = line().unwrap_or_else(|near| near);
            let middle = alike.partition_point(|&id| file.at(id).line() - 1 < line);
            alike = &alike[middle.saturating_sub(MAX_ALIKE)..alike.len().min(middle + MAX_ALIKE)];
        }
        let alike = alike.iter().map(|&id| file.at(id)).filter(|same| same.trust != Trust::Exempt);
        let place = expr.facts().path_to(expr.scope);
        let (here, mut elsewhere): (Vec<_>, Vec<_>) = alike.partition(|same| file.facts.path_to(same.scope) == place);
        if !here.is_empty() {
            return here;
        }
        // The definition around it may have been renamed or split.
        elsewhere.retain(|same| file.line_at(same.at) == expr.file.line_at(expr.at) && Ok(same.line() - 1) == line());
        elsewhere
    }

    /// A line of a side's version of a file, or of the base's.
    pub fn location(&self, side: Option<usize>, file: &File, at: u32, label: impl Into<String>) -> Location {
        let (member, line) =
            (side.map_or(self.combination().base_name, |side| self.edits.name(side)), line_of(&file.text, at));
        Location::new(member, file.path.clone(), &file.text, line, line, label)
    }
}

fn shapes_of(world: &World, file: &File) -> Rc<Shapes> {
    world.remember(&file.path, || {
        let (shapes, mut by_shape) = (file.facts.shapes(), FxHashMap::<_, Vec<_>>::default());
        file.facts.expr_ids().for_each(|id| by_shape.entry(shapes[id.0 as usize]).or_default().push(id));
        by_shape.values_mut().for_each(|alike| alike.sort_by_key(|&id| file.facts[id].at));
        Rc::new((shapes, by_shape))
    })
}
