//! `dangling` and `signature`: uses that the merged tree breaks, and that are known to have worked.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::edit::{ChangeKind, Symbol, is_test_path};
use super::explain::Breakage;
use super::rules::judge;
use super::search;
use super::suspects::Suspects;
use super::verdict::{Fault, Proof, Sound, Verdict};
use super::work::Work;
use crate::conflict::Finding;
use crate::error::Result;
use crate::lang;
use crate::lang::facts::{ExprId, ExprKind, Facts, Name, Trust};
use crate::lang::resolve::{Ancestor, ExprAt, Source, Typing, World};

pub fn findings(work: &Work) -> Result<Vec<Finding>> {
    let suspects = Suspects::of(work)?;
    let (merged, files) = (work.merged(), suspects.files.iter().collect_vec());
    let chosen = work.store.ask_each(work.combination.tree, &files, |world, (path, focus)| {
        let file = world.file(path.as_bstr())?;
        let is_broken = |id: &ExprId| matches!(judge(world, &file.at(*id)), Verdict::Broken(_));
        Some((*path, focus.exprs(&file.facts).into_iter().filter(is_broken).collect_vec()))
    });
    let inquiry = Inquiry { work, suspects: &suspects, shapes: RefCell::default() };
    let mut findings = BTreeMap::<_, Finding>::new();
    for (path, exprs) in chosen.into_iter().flatten().filter(|(_, exprs)| !exprs.is_empty()) {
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

/// Whether the trait or base class that had a member is now taken from a dependency.
fn has_left_the_project(merged: &World, expr: &ExprAt, before: &Sound) -> bool {
    let owner = before.def.as_ref().and_then(|def| def.owner());
    let lineage = merged.receiver(expr).map(|receiver| merged.lineage(&receiver));
    owner.zip(lineage).is_some_and(|(owner, lineage)| lineage.contains(&Ancestor::Outside(owner.name.clone())))
}

fn is_wrong_on_purpose(expr: &ExprAt) -> bool {
    let mut lines = expr.file.text.lines().take(expr.line() as usize).skip((expr.line() as usize).saturating_sub(2));
    lines.any(|line| expr.file.grammar().excuse.is_match(line))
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
        let is_compiler_told = expr.file.typing() == Typing::Structural && is_wrong_on_purpose(&expr);
        if is_compiler_told
            || self.may_have_moved(&expr, &fault)
            || work.excused(&authors)?.iter().any(|world| is_broken(world))
        {
            return Ok(None);
        }
        let sides = authors.iter().map(|&side| &combination.sides[side]);
        let trees =
            sides.clone().map(|side| side.tree).chain([combination.base_tree]).chain(sides.map(|side| side.start_tree));
        let trees = trees.filter(|&tree| tree != combination.tree).unique();
        let in_tree = |tree| self.witness(&work.world(tree), &expr, &fault);
        let witness = { trees }.find_map(in_tree);
        if witness.as_ref().is_some_and(|sound| has_left_the_project(&work.merged(), &expr, sound)) {
            return Ok(None);
        }
        let is_mendable = || Ok(work.with_each_absent()?.iter().any(|&tree| in_tree(tree).is_some()));
        if witness.is_none() && !self.stands_alone(&expr, &fault) && !is_mendable()? {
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

        let line = |same: &ExprAt| same.file.text.lines().nth(same.line() as usize - 1).map(<[u8]>::to_vec);
        let written_in = |tree| {
            self.same_use(&work.world(tree), &expr).into_iter().filter(|same| line(same) == line(&expr)).collect_vec()
        };
        let nearest = |alike: Vec<ExprAt>| alike.into_iter().min_by_key(|same| same.line().abs_diff(expr.line()));
        let mut by_author = authors.iter().map(|&index| (index, &combination.sides[index]));
        let writer = by_author.find_map(|(index, side)| {
            let own = written_in(side.tree);
            (own.len() > written_in(side.start_tree).len()).then_some((Some(index), nearest(own)?))
        });
        let (user, written) = writer
            .or_else(|| Some((None, nearest(written_in(combination.base_tree))?)))
            .unwrap_or((None, expr.clone()));
        Ok(Some(Breakage { expr, fault, witness, blamed, user, written }))
    }

    fn witness(&self, world: &World, expr: &ExprAt, fault: &Fault) -> Option<Sound> {
        let proofs = self.same_use(world, expr).into_iter().filter_map(|same| match judge(world, &same) {
            Verdict::Sound(sound) if fault.is_proved_by(&sound, world) => Some(sound),
            _ => None,
        });
        proofs.min_by_key(|sound| sound.receiver != fault.receiver)
    }

    /// Whether a fault needs no tree in which the use worked: a member wrote it, and it plainly cannot work.
    fn stands_alone(&self, expr: &ExprAt, fault: &Fault) -> bool {
        let (work, file) = (self.work, &expr.file);
        let is_plain = matches!(fault.proof, Proof::None | Proof::DefinedNowhere)
            && expr.trust == Trust::Sure
            && file.facts.syntax_error.is_none();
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
            && !is_wrong_on_purpose(expr)
            && (!matches!(expr.kind, ExprKind::Name(..)) || self.had_a_meaning(expr, &fault.name))
            && file.rules().is_built(&work.merged(), file)
            && work.excused(&[]).is_ok_and(|worlds| !worlds.iter().any(has_it))
            && (matches!(fault.proof, Proof::None)
                || !fault.name.starts_with('_') && self.is_defined_nowhere(&fault.name))
    }

    /// Whether an undefined name is a leftover of the work: it is in a function that worked before, or other edited
    /// files know it. A stray word in a new file never reached any definition.
    fn had_a_meaning(&self, expr: &ExprAt, name: &Name) -> bool {
        let (work, path) = (self.work, expr.file.path.as_bstr());
        let around = expr.facts().path_to(expr.scope);
        let is_edited = |symbol: &Symbol| {
            matches!(symbol.change, ChangeKind::Body | ChangeKind::Signature) && around.contains(&symbol.name.as_str())
        };
        let mut older = work.edits().filter_map(|edit| work.store.text(edit.change.old?.id));
        work.symbols().any(|(edit, symbol)| symbol.name == *name || edit.path() == path && is_edited(symbol))
            || older.any(|text| lang::occurrences(&text, name).next().is_some())
    }

    fn is_defined_nowhere(&self, name: &Name) -> bool {
        let (store, tree) = (self.work.store, self.work.combination.tree);
        let may_define = |mention: &search::Mention| {
            store.source_at(tree, mention.file.path.as_bstr()).is_none_or(|Source { text, facts }| {
                let is_quoted =
                    lang::occurrences(&text, name).any(|at| text[..at].ends_with(b"\"") || text[..at].ends_with(b"'"));
                is_quoted
                    || facts.dynamic_names.contains(name)
                    || facts.defs.iter().any(|def| def.name == *name && !facts.is_local(def))
            })
        };
        let files = search::source_files(store, tree, self.work.family);
        files.is_ok_and(|files| !search::mentions(store, &files, std::slice::from_ref(name)).iter().any(may_define))
    }

    /// Whether a side put the missing name where it may serve the use without any lookup leading there.
    fn may_have_moved(&self, expr: &ExprAt, fault: &Fault) -> bool {
        let merged = self.work.merged();
        let additions =
            self.work.symbols().filter(|(_, symbol)| symbol.change == ChangeKind::Added && symbol.name == fault.name);
        let homes = additions.filter_map(|(edit, _)| merged.file(edit.path()));
        let mut defs =
            homes.flat_map(|file| file.facts.def_ids().map(move |id| file.at(id))).filter(|def| def.name == fault.name);
        matches!(fault.proof, Proof::WasFound(_) | Proof::DefinedNowhere)
            && defs.any(|def| expr.file.rules().may_supply(&merged, &def, expr))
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
