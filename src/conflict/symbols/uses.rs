//! `dangling` and `signature`: uses that the merged tree breaks, and that are known to have worked.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::edit::{ChangeKind, is_test_path};
use super::explain::Breakage;
use super::rules::judge;
use super::store::in_batches;
use super::suspects::{Suspects, depending_on};
use super::verdict::{Fault, Proof, Sound, Verdict};
use super::work::Work;
use crate::conflict::Finding;
use crate::error::Result;
use crate::lang;
use crate::lang::facts::{ExprId, Facts, Name, Trust};
use crate::lang::resolve::{ExprAt, World};

pub fn findings(work: &Work) -> Result<Vec<Finding>> {
    let suspects = Suspects::of(work)?;
    let (store, tree, merged) = (work.store, work.combination.tree, work.merged());
    let chosen: Vec<_> = (worth_keeping(work, &suspects).into_par_iter())
        .filter_map(|(path, names)| Some((path, depending_on(&store.source_at(tree, path.as_bstr())?.facts, names))))
        .collect();
    let inquiry = Inquiry { work, suspects: &suspects, shapes: RefCell::default() };
    let mut findings = BTreeMap::<_, Finding>::new();
    for (path, exprs) in chosen {
        let Some(file) = merged.file(path.as_bstr()) else { continue };
        for expr in exprs.into_iter().map(|id| file.at(id)) {
            if let Verdict::Broken(fault) = judge(&merged, &expr)
                && let Some(breakage) = inquiry.investigate(expr, fault)?
            {
                gather(&mut findings, breakage.explain(work, &suspects));
            }
        }
    }
    Ok(findings.into_values().collect())
}

/// The suspect files. A common name has too many to hold in memory, so then only those with a broken use.
fn worth_keeping<'s>(work: &Work, suspects: &'s Suspects) -> Vec<(&'s BString, &'s BTreeSet<Name>)> {
    const FIT_IN_MEMORY: usize = 600;
    let files = suspects.files.iter().collect_vec();
    if files.len() <= FIT_IN_MEMORY {
        return files;
    }
    let broken = in_batches(work.store.repo, work.combination.tree, &files, |world, &(path, names)| {
        let file = world.file(path.as_bstr())?;
        let mut verdicts = depending_on(&file.facts, names).into_iter().map(|id| judge(world, &file.at(id)));
        verdicts.any(|verdict| matches!(verdict, Verdict::Broken(_))).then_some((path, names))
    });
    broken.into_iter().flatten().collect()
}

/// Makes one finding of all the uses in a file that one change breaks.
fn gather(findings: &mut BTreeMap<String, Finding>, finding: Finding) {
    let key = format!("{:?}", (finding.kind, &finding.file, &finding.symbol, &finding.modified_by));
    let gathered = findings.entry(key).or_insert_with(|| finding.clone());
    for location in finding.locations {
        if !gathered
            .locations
            .iter()
            .any(|known| (&known.member, &known.file, known.line) == (&location.member, &location.file, location.line))
        {
            gathered.locations.push(location);
        }
    }
}

type Shapes = (Vec<u64>, FxHashMap<u64, Vec<ExprId>>);

struct Inquiry<'a, 'w> {
    work: &'a Work<'w>,
    suspects: &'a Suspects,
    shapes: RefCell<FxHashMap<*const Facts, Rc<Shapes>>>,
}

impl Inquiry<'_, '_> {
    /// `None` if the fault is not proved, or is nothing new.
    fn investigate(&self, expr: ExprAt, fault: Fault) -> Result<Option<Breakage>> {
        let (work, combination) = (self.work, self.work.combination);
        let is_broken = |world: &World| {
            self.same_use(world, &expr).iter().any(|same| matches!(judge(world, same), Verdict::Broken(_)))
        };
        let authors = work.authors(expr.file.path.as_bstr());
        if self.may_have_moved(&expr, &fault) || work.excused(&authors)?.iter().any(|world| is_broken(world)) {
            return Ok(None);
        }
        let sides = authors.iter().map(|&side| &combination.sides[side]);
        let trees =
            sides.clone().map(|side| side.tree).chain([combination.base_tree]).chain(sides.map(|side| side.start_tree));
        let trees = trees.filter(|&tree| tree != combination.tree).unique();
        let witness = trees.map(|tree| work.world(tree)).find_map(|world| self.witness(&world, &expr, &fault));
        if witness.is_none() && !self.stands_alone(&expr, &fault) {
            return Ok(None);
        }

        let named = [&fault.name].into_iter().chain(fault.defs.iter().map(|def| &def.name));
        let named = named.filter_map(|name| self.suspects.changed.get(name)).flatten().copied().collect_vec();
        let defs = fault.defs.iter().chain(witness.iter().flat_map(|sound| &sound.def));
        let beside = defs.flat_map(|def| work.edits_of(def.file.path.as_bstr())).map(|edit| edit.side);
        let mut blamed = work.blame(authors.iter().chain(&named).copied().chain(beside), is_broken)?;
        // A side that builds on another's work is broken without it, but that is not why it is broken here.
        if let [only] = blamed[..]
            && !is_broken(&work.side_world(only))
        {
            blamed = named.into_iter().chain([only]).sorted().dedup().collect();
        }
        let is_excused = |side: &usize| !work.answers_alone(*side);
        if blamed.len() == 1 && blamed.iter().all(is_excused)
            || work.excused(&blamed)?.iter().any(|world| is_broken(world))
        {
            return Ok(None);
        }

        let line = |same: &ExprAt| same.file.text.lines().nth(same.line as usize - 1).map(<[u8]>::to_vec);
        let written_in =
            |tree| self.same_use(&work.world(tree), &expr).into_iter().find(|same| line(same) == line(&expr));
        let mut by_author = authors.iter().map(|&index| (index, &combination.sides[index]));
        let writer = by_author.find_map(|(index, side)| {
            Some((Some(index), written_in(side.tree).filter(|_| written_in(side.start_tree).is_none())?))
        });
        let (user, written) =
            writer.or_else(|| Some((None, written_in(combination.base_tree)?))).unwrap_or((None, expr.clone()));
        Ok(Some(Breakage { expr, fault, witness, blamed, user, written }))
    }

    fn witness(&self, world: &World, expr: &ExprAt, fault: &Fault) -> Option<Sound> {
        self.same_use(world, expr).iter().find_map(|same| match judge(world, same) {
            Verdict::Sound(sound) if fault.is_proved_by(&sound, world) => Some(sound),
            _ => None,
        })
    }

    /// Whether a fault needs no tree in which the use worked: a member wrote it, and it plainly cannot work.
    fn stands_alone(&self, expr: &ExprAt, fault: &Fault) -> bool {
        let (work, file) = (self.work, &expr.file);
        let is_plain =
            matches!(fault.proof, Proof::None) && expr.trust == Trust::Sure && file.facts.syntax_error.is_none();
        let has_it = |world: &Rc<World>| {
            let is_alike = |same: &ExprAt| {
                same.facts().last_name(same.id) == expr.facts().last_name(expr.id)
                    && matches!(judge(world, same), Verdict::Broken(_))
            };
            let files = work.counterparts(world, file.path.as_bstr());
            files.iter().any(|file| file.facts.expr_ids().any(|id| is_alike(&file.at(id))))
        };
        // Tests call things wrongly on purpose, and keep samples that are not meant to run.
        let is_deliberate = is_test_path(file.language, file.path.as_bstr()) && super::is_sample(file.path.as_bstr());
        work.is_strict()
            && is_plain
            && !is_deliberate
            && file.rules().is_built(&work.merged(), file)
            && work.excused(&[]).is_ok_and(|worlds| !worlds.iter().any(has_it))
    }

    /// Whether a side put the missing name where it may serve the use without any lookup leading there.
    fn may_have_moved(&self, expr: &ExprAt, fault: &Fault) -> bool {
        let merged = self.work.merged();
        let additions =
            self.work.symbols().filter(|(_, symbol)| symbol.change == ChangeKind::Added && symbol.name == fault.name);
        let homes = additions.filter_map(|(edit, _)| merged.file(edit.path()));
        let mut defs =
            homes.flat_map(|file| file.facts.def_ids().map(move |id| file.at(id))).filter(|def| def.name == fault.name);
        matches!(fault.proof, Proof::WasFound(_)) && defs.any(|def| expr.file.rules().may_supply(&merged, &def, expr))
    }

    /// The expressions in another tree that are this one: of the same shape, in the same definition.
    fn same_use(&self, world: &World, expr: &ExprAt) -> Vec<ExprAt> {
        let shape = self.shapes_of(expr.facts()).0[expr.id.0 as usize];
        let place = |same: &ExprAt| lang::hash(same.facts().path_to(same.scope));
        let files = self.work.counterparts(world, expr.file.path.as_bstr());
        let alike = files.iter().flat_map(|file| {
            self.shapes_of(&file.facts).1.get(&shape).into_iter().flatten().map(|&id| file.at(id)).collect_vec()
        });
        let (here, elsewhere): (Vec<_>, Vec<_>) =
            alike.filter(|same| same.trust != Trust::Exempt).partition(|same| place(same) == place(expr));
        if !here.is_empty() {
            return here;
        }
        // The definition around it may have been renamed.
        let is_gone = |same: &ExprAt| {
            let path = same.facts().path_to(same.scope);
            path.last().is_some_and(|last| {
                !expr
                    .facts()
                    .scope_ids()
                    .any(|scope| expr.facts().scope_name(scope) == Some(last) && expr.facts().path_to(scope) == path)
            })
        };
        elsewhere.into_iter().filter(is_gone).collect()
    }

    fn shapes_of(&self, facts: &Facts) -> Rc<Shapes> {
        let index = || {
            let shapes = facts.shapes();
            let mut by_shape = FxHashMap::<_, Vec<_>>::default();
            facts.expr_ids().for_each(|id| by_shape.entry(shapes[id.0 as usize]).or_default().push(id));
            Rc::new((shapes, by_shape))
        };
        self.shapes.borrow_mut().entry(facts).or_insert_with(index).clone()
    }
}
