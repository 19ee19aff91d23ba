//! Proves that a use which looks broken in the merged tree is broken, and finds the sides that break it.
//!
//! The proof is by difference: the same use is sound in another tree. A gap in the resolver shows in both trees, and so
//! cancels out.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use super::checks::{Fault, Problem, Proof, Sound, Verdict, check_use};
use super::edits::FileEdit;
use super::renames::renamed_to;
use super::search::Search;
use super::sources::blobs;
use super::sweep;
use super::symbol_changes::ChangeKind;
use super::trees::Trees;
use crate::conflict::Standard;
use crate::conflict::samples::is_sample;
use crate::error::Result;
use crate::git::Oid;
use crate::lang::facts::{ExprKind, Name, Span, Trust};
use crate::lang::resolve::{Ancestor, Before, DefAt, ExprAt, Source, Value, World};
use crate::lang::{is_quoted, occurrences, whole_lines};

/// A proved fault of the merged tree.
pub struct Breakage {
    pub expr: ExprAt,
    pub fault: Fault,
    /// The same use where it worked.
    pub witness: Option<Sound>,
    /// A smallest set of sides that has the fault.
    pub blamed: Vec<usize>,
    /// The side that wrote the use, unless the base had it.
    pub user: Option<usize>,
    /// The use in that side's version.
    pub written: ExprAt,
}

struct Inquiry<'a, 'w> {
    trees: &'a Trees<'w>,
    expr: &'a ExprAt,
    fault: &'a Fault,
    /// The sides that changed the use's file.
    authors: Vec<usize>,
}

/// `None` if the fault is not proved, or is nothing new.
pub fn prove(trees: &Trees, expr: ExprAt, fault: Fault) -> Result<Option<Breakage>> {
    let (combination, authors) = (trees.combination(), trees.edits.authors(expr.file.path.as_bstr()));
    let inquiry = Inquiry { trees, expr: &expr, fault: &fault, authors };
    if !inquiry.may_be_proved() || inquiry.is_excused(&inquiry.authors)? {
        return Ok(None);
    }
    let sides = inquiry.authors.iter().map(|&side| &combination.sides[side]);
    let earlier =
        sides.clone().map(|side| side.tree).chain([combination.base_tree]).chain(sides.map(|side| side.start_tree));
    let witness = earlier.filter(|&tree| tree != combination.tree).unique().find_map(|tree| inquiry.witness(tree));
    let is_proved = match &witness {
        Some(sound) => !inquiry.has_left_the_project(sound) && !inquiry.may_be_a_subclass(sound),
        None => {
            inquiry.stands_alone()?
                || inquiry.is_newly_declared()
                || combination.with_each_absent()?.iter().any(|&tree| inquiry.witness(tree).is_some())
        }
    };
    if !is_proved
        || inquiry.may_have_moved()
        || fault.is_doubt() && !sweep::is_swept(trees, &fault)?
        || expr.trust == Trust::Guessed && !expr.file.rules().is_use(&trees.merged(), &expr)
    {
        return Ok(None);
    }
    let blamed = inquiry.blame(witness.as_ref())?;
    if inquiry.is_excused(&blamed)? {
        return Ok(None);
    }
    let (user, written) = inquiry.writer();
    Ok(Some(Breakage { expr, fault, witness, blamed, user, written }))
}

/// A use of a member that a side removed, proved by other means.
pub fn of_removed(trees: &Trees, expr: ExprAt, old: DefAt, remover: usize) -> Breakage {
    let (fault, authors) = (Fault::gone(old.name.clone(), Proof::Plain), trees.edits.authors(expr.file.path.as_bstr()));
    let (user, written) = Inquiry { trees, expr: &expr, fault: &fault, authors }.writer();
    let blamed = user.into_iter().chain([remover]).sorted().dedup().collect();
    Breakage { expr, fault, witness: Some(Sound::reaching(old)), blamed, user, written }
}

impl Inquiry<'_, '_> {
    fn is_broken(&self, tree: Oid) -> bool {
        let world = self.trees.world(tree);
        self.trees
            .same_use(&world, self.expr)
            .iter()
            .filter_map(|same| check_use(&world, same).fault_or_doubt())
            .any(|fault| self.fault.is_doubt() || !fault.is_doubt())
    }

    fn is_excused(&self, sides: &[usize]) -> Result<bool> {
        Ok(self.trees.combination().excused_trees(sides)?.into_iter().any(|tree| self.is_broken(tree)))
    }

    /// Rules out what needs no other tree to be ruled out.
    fn may_be_proved(&self) -> bool {
        let is_renamed_elsewhere = || {
            let edits = self.trees.edits;
            let strangers = self
                .trees
                .combination()
                .all_sides()
                .into_iter()
                .filter(|side| !self.authors.contains(side))
                .collect_vec();
            let mut claims = edits.claims_to(&strangers, std::slice::from_ref(&self.fault.name)).into_iter();
            claims.any(|claim| {
                renamed_to(edits, &claim)
                    .is_some_and(|new| occurrences(&self.expr.file.text, &new.symbol.name).next().is_none())
            })
        };
        let is_compiler_told = !self.expr.file.habits().ignores_declared_types && self.is_wrong_on_purpose();
        !is_compiler_told
            && (!self.fault.is_doubt() || sweep::changers(self.trees.edits, self.fault).next().is_some())
            && (!matches!(self.fault.proof, Proof::WasRenamed)
                || !self.is_used_by_its_class() && is_renamed_elsewhere())
    }

    /// A method that its own class calls has a purpose without overriding anything.
    fn is_used_by_its_class(&self) -> bool {
        let class = self.expr.facts()[self.expr.scope].owner.map(|class| self.expr.facts()[class].span.range());
        class
            .and_then(|span| self.expr.file.text.get(span))
            .is_some_and(|text| occurrences(text, &self.fault.name).nth(1).is_some())
    }

    /// Whether a comment on the line or the one before says so.
    fn is_wrong_on_purpose(&self) -> bool {
        let file = &self.expr.file;
        let own = whole_lines(&file.text, Span { start: self.expr.at, end: self.expr.at });
        let lines = [file.line_at(self.expr.at), file.line_at(own.start.saturating_sub(1))];
        file.grammar().excuses.iter().any(|excuse| lines.iter().any(|line| line.contains_str(excuse)))
    }

    /// The use in another tree, if it is sound there in a way that shows this fault to be real.
    fn witness(&self, tree: Oid) -> Option<Sound> {
        let world = self.trees.world(tree);
        let proves = |same: &ExprAt, sound: &Sound| match &self.fault.proof {
            Proof::Plain | Proof::WasSound | Proof::NoOtherDefinition | Proof::WasRenamed => true,
            Proof::WasFound(macros) => !macros.iter().any(|(file, call)| {
                let before = self.trees.counterpart(&world, file.path.as_bstr());
                let is_new =
                    !before.is_some_and(|file| file.facts.scopes.iter().any(|scope| scope.macros.contains(call)));
                let imported = sound.def.as_ref().and_then(|def| world.imported(def));
                let was_foreign = sound.def.is_none() || matches!(imported, Some(Value::Outside(..) | Value::Unknown));
                file.rules().may_define(
                    &self.trees.merged(),
                    file,
                    *call,
                    &self.fault.name,
                    Before { is_new, was_foreign },
                )
            }),
            Proof::WasTyped(position) => sound.typed.contains(position),
            Proof::WasAsync(was) => {
                let line = |expr: &ExprAt| expr.file.line_at(expr.at).trim().to_vec();
                sound.is_async == Some(*was) && line(same) == line(self.expr)
            }
            Proof::WasSwept(sweep) => {
                let params = sound.def.iter().filter_map(|def| def.signature()).flat_map(|signature| &signature.params);
                sound.doubt.is_none() && !params.map(|param| Some(&param.name)).contains(&sweep.new_param.as_ref())
            }
            Proof::WasSoundWith(method) => self.same_def(&world, method).is_some_and(|old| old.head() == method.head()),
        };
        let sound =
            self.trees.same_use(&world, self.expr).into_iter().filter_map(|same| match check_use(&world, &same) {
                Verdict::Sound(sound) if (sound.def.is_some() || sound.doubt.is_none()) && proves(&same, &sound) => {
                    Some(sound)
                }
                _ => None,
            });
        sound.min_by_key(|sound| sound.receiver != self.fault.receiver)
    }

    /// Where the use's receiver gets its members in the merged tree. Empty if its type is not the project's.
    fn receivers_lineage(&self) -> Rc<[Ancestor]> {
        let merged = self.trees.merged();
        merged.receiver(self.expr).map(|receiver| merged.lineage(&receiver)).unwrap_or_default()
    }

    /// Whether a library's trait or base class may supply the member: the one that had it, or any if a library did.
    fn has_left_the_project(&self, before: &Sound) -> bool {
        let grammar = self.expr.file.grammar();
        let may_be_it = |base: &Name| match &before.def {
            Some(def) => def.owner().is_some_and(|owner| base.rsplit(':').next() == Some(&owner.name)),
            None => self.fault.problem == Problem::Gone && !grammar.members.contains_key(base.as_str()),
        };
        let lineage = self.receivers_lineage();
        lineage.iter().any(|ancestor| matches!(ancestor, Ancestor::Outside(base) if may_be_it(base)))
    }

    /// Whether the receiver is now known only as a base of the class that had the member, and has it still.
    fn may_be_a_subclass(&self, before: &Sound) -> bool {
        let merged = self.trees.merged();
        let owner = before.def.as_ref().and_then(|member| self.same_def(&merged, member)?.owner());
        let base = merged.receiver(self.expr).and_then(|receiver| receiver.members()).map(Ancestor::Scope);
        self.expr.file.habits().ignores_declared_types
            && self.fault.problem == Problem::Gone
            && owner.zip(base).is_some_and(|(owner, base)| merged.lineage(&owner)[1..].contains(&base))
    }

    /// A definition as another tree has it.
    fn same_def(&self, world: &World, def: &DefAt) -> Option<DefAt> {
        let file = self.trees.counterpart(world, def.file.path.as_bstr())?;
        file.defs_named(&def.name).find(|other| other.qualified() == def.qualified())
    }

    /// Whether a side put the missing name where it may serve the use without any lookup leading there.
    fn may_have_moved(&self) -> bool {
        if self.fault.problem != Problem::Gone
            || !matches!(self.fault.proof, Proof::WasFound(_) | Proof::NoOtherDefinition)
        {
            return false;
        }
        let (merged, name) = (self.trees.merged(), &self.fault.name);
        let (edits, search) = (self.trees.edits, Search::new([name.clone()]));
        // `Cart.old = Cart.new` keeps an old name working.
        let comes_to_set = |edit: FileEdit| {
            let sets = |blob: Option<Oid>| {
                blob.and_then(|blob| edits.sources.summary(blob, edit.language))
                    .is_some_and(|source| source.facts.may_set(name))
            };
            !self.authors.contains(&edit.side)
                && edits.sources.spells(edit.change, &search)
                && blobs(edit.change).map(sets) == [false, true]
        };
        if matches!(self.expr.kind, ExprKind::Member(..)) && edits.all().any(comes_to_set) {
            return true;
        }
        let claims = edits.claims_to(&self.trees.combination().all_sides(), std::slice::from_ref(name));
        let mut homes = claims
            .iter()
            .filter(|claim| claim.symbol.change == ChangeKind::Added)
            .filter_map(|claim| merged.file(claim.edit.path()));
        let lineage = self.receivers_lineage();
        let is_in_unread_base = |def: &DefAt| def.owner().is_some() && lineage.contains(&Ancestor::Unknown);
        homes.any(|file| {
            file.defs_named(name)
                .any(|def| is_in_unread_base(&def) || self.expr.file.rules().may_supply(&merged, &def, self.expr))
        })
    }

    /// Whether a fault needs no tree in which the use worked: a member wrote it, and it plainly cannot work.
    fn stands_alone(&self) -> Result<bool> {
        let (combination, expr, file) = (self.trees.combination(), self.expr, &self.expr.file);
        let is_plain = matches!(self.fault.proof, Proof::Plain | Proof::NoOtherDefinition)
            && expr.trust == Trust::Sure
            && file.facts.syntax_error.is_none();
        let is_deliberate = || {
            is_sample(file.path.as_bstr())
                || self.is_wrong_on_purpose()
                || !file.rules().is_built(&self.trees.merged(), file)
        };
        if combination.standard != Standard::Snapshot || !is_plain || is_deliberate() || self.writer().0.is_none() {
            return Ok(false);
        }
        let is_stray_word = matches!(expr.kind, ExprKind::Name(..)) && !self.had_a_meaning();
        Ok(!is_stray_word
            && !combination.excused_trees(&[])?.into_iter().any(|tree| self.has_fault_like_it(tree))
            && !self.is_set_elsewhere()
            && !self.is_usual_in_base()?
            && (matches!(self.fault.proof, Proof::Plain) || self.has_no_other_definition()?))
    }

    /// Whether the base uses the same definition as wrongly, anywhere. Then something unseen makes such uses work.
    fn is_usual_in_base(&self) -> Result<bool> {
        let Problem::Misfit(problem) = &self.fault.problem else { return Ok(false) };
        let (edits, fault) = (self.trees.edits, self.fault);
        let Some((name, def)) = self.expr.facts().last_name(self.expr.id).zip(fault.defs.first()) else {
            return Ok(false);
        };
        let find = || sweep::has_use_like(edits, edits.combination.base_tree, fault, name, def);
        self.trees.merged().remember(&def.key(format!("{name} {problem}")), find)
    }

    /// Whether any file gives the missing member to something, as `module.name = value` does.
    fn is_set_elsewhere(&self) -> bool {
        let (merged, name) = (self.trees.merged(), &self.fault.name);
        let sets = |path: &BString| merged.file(path.as_bstr()).is_some_and(|file| file.facts.may_set(name));
        self.fault.problem == Problem::Gone
            && matches!(self.expr.kind, ExprKind::Member(..))
            && merged.files.spelling(name).iter().any(sets)
    }

    /// Whether another side gave the used module types, as by turning `http.js` into `http.ts`. No tree has compared them.
    fn is_newly_declared(&self) -> bool {
        let (edits, Some(def)) = (self.trees.edits, self.fault.defs.first()) else { return false };
        let module = |path: &BStr| def.file.language.module_path(path);
        let is_rewrite = |old: &FileEdit| {
            old.change.new.is_none()
                && !old.language.typing().habits().counts_arguments
                && module(old.path()) == module(def.file.path.as_bstr())
                && self.writer().0.is_some_and(|writer| writer != old.side)
        };
        matches!(self.fault.problem, Problem::Misfit(_))
            && !self.fault.is_doubt()
            && def.file.habits().counts_arguments
            && edits.all().any(|edit| is_rewrite(&edit))
    }

    /// Whether another version of the file uses the name as wrongly, anywhere. It then gets it in some unseen way.
    fn has_fault_like_it(&self, tree: Oid) -> bool {
        let (sources, name) = (self.trees.edits.sources, self.expr.facts().last_name(self.expr.id));
        let Some(path) = self.trees.edits.path_in(tree, self.expr.file.path.as_bstr()) else { return false };
        let world = sources.world_with_whole(tree, [path.clone()].into_iter().collect());
        let Some(file) = world.file(path.as_bstr()) else { return false };
        file.facts.expr_ids().any(|id| file.facts.last_name(id) == name && check_use(&world, &file.at(id)).is_broken())
    }

    /// Whether an undefined name is a leftover of the work: it is in a function that worked before, or other edited
    /// files know it. A stray word in a new file never reached any definition.
    fn had_a_meaning(&self) -> bool {
        let (edits, name, around) = (self.trees.edits, &self.fault.name, self.expr.facts().path_to(self.expr.scope));
        let own = edits.claims(edits.of_path(self.expr.file.path.as_bstr()).iter().copied());
        let mut edited =
            own.iter().filter(|claim| matches!(claim.symbol.change, ChangeKind::Body | ChangeKind::Signature));
        let mut older = edits.all().filter_map(|edit| edits.sources.text(edit.change.old?.id));
        edited.any(|claim| around.contains(&claim.symbol.name.as_str()))
            || older.any(|text| occurrences(&text, name).next().is_some())
            || !edits.changers(std::slice::from_ref(name)).is_empty()
    }

    /// Whether nothing in the repository could have the name, apart from what the use reached.
    fn has_no_other_definition(&self) -> Result<bool> {
        let (sources, tree, name) = (self.trees.edits.sources, self.trees.combination().tree, &self.fault.name);
        let definitions = |Source { text, facts }: Source| {
            let defs = facts.defs.iter().filter(|def| def.name == *name && !facts.is_local(def)).count();
            defs + usize::from(is_quoted(&text, name) || facts.may_set(name))
        };
        let found: usize = sources
            .spelling(tree, name)?
            .iter()
            .map(|path| sources.summary_at(tree, path.as_bstr()).map_or(1, definitions))
            .sum();
        Ok(if self.fault.problem == Problem::Gone { found == 0 && !name.starts_with('_') } else { found <= 1 })
    }

    fn blame(&self, witness: Option<&Sound>) -> Result<Vec<usize>> {
        let (combination, edits) = (self.trees.combination(), self.trees.edits);
        if combination.standard == Standard::EachSide && combination.sides.len() == 2 {
            return Ok(combination.all_sides());
        }
        let defs = self.fault.defs.iter().chain(witness.and_then(|sound| sound.def.as_ref())).collect_vec();
        let names: Vec<Name> = defs.iter().map(|def| &def.name).chain([&self.fault.name]).cloned().collect();
        let changers = edits.changers(&names);
        let beside = defs.iter().flat_map(|def| edits.authors(def.file.path.as_bstr()));
        let suspects = beside.chain(self.authors.iter().chain(&changers).copied()).collect_vec();
        let blamed = combination.smallest_set(&suspects, |tree| Ok(self.is_broken(tree)))?;
        // If `client` builds on what `api` added, it is broken without `api`. That is not why it is broken here.
        Ok(match blamed[..] {
            [only] if !self.is_broken(combination.sides[only].tree) => {
                changers.into_iter().chain([only]).sorted().dedup().collect()
            }
            _ => blamed,
        })
    }

    /// The side that wrote the use, and the use in its version. Otherwise the base's.
    fn writer(&self) -> (Option<usize>, ExprAt) {
        let (combination, line) = (self.trees.combination(), self.expr.file.line_at(self.expr.at));
        let written_in = |tree| {
            self.trees
                .same_use(&self.trees.world(tree), self.expr)
                .into_iter()
                .filter(|same| same.file.line_at(same.at) == line)
                .collect_vec()
        };
        let nearest = |alike: Vec<ExprAt>| alike.into_iter().min_by_key(|same| same.at.abs_diff(self.expr.at));
        let writer = self.authors.iter().find_map(|&side| {
            let own = written_in(combination.sides[side].tree);
            (own.len() > written_in(combination.sides[side].start_tree).len()).then_some((Some(side), nearest(own)?))
        });
        writer
            .unwrap_or_else(|| (None, nearest(written_in(combination.base_tree)).unwrap_or_else(|| self.expr.clone())))
    }
}
