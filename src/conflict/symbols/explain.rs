//! Words broken uses as findings: who uses what, who changed it and how, and every place.

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::checks::Problem;
use super::edits::{Claim, Edits, FileEdit};
use super::proof::Breakage;
use super::renames::{renamed_to, with_locals};
use super::symbol_changes::{ChangeKind, Role, role};
use super::trees::Trees;
use crate::conflict::{Finding, Kind, Location, lines, listed};
use crate::git::quote;
use crate::lang::facts::{Def, DefKind, ExprKind, Name, ScopeKind};
use crate::lang::resolve::DefAt;
use crate::lang::{line_of, occurrences, words};

/// One broken use, put into words.
pub struct BrokenUse {
    cause: Cause,
    file: BString,
    user: Option<usize>,
    blamed: Vec<usize>,
    /// What is used and what is wrong with it: "total(), which pricing removed".
    clause: String,
    place: Location,
    changed_at: Option<Location>,
    /// The use is a method that overrode another. Any other fault from the same change says more.
    is_override: bool,
}

/// Uses with one cause make one finding.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Cause {
    kind: Kind,
    symbol: String,
    changers: Vec<usize>,
    /// Set if the symbol means something only in this file.
    file: Option<BString>,
}

/// A definition's name in a sentence.
fn spoken(def: &DefAt) -> String {
    let is_member = matches!(def.facts()[def.scope].kind, ScopeKind::Members | ScopeKind::Extension(_));
    let owner = if is_member { def.facts().scope_name(def.scope) } else { None };
    let name = owner.into_iter().chain([def.name.as_str()]).join(&def.file.grammar().separator);
    if def.signature().is_some() { name + "()" } else { name }
}

fn verb(is_override: bool) -> &'static str {
    if is_override { "override" } else { "use" }
}

pub fn findings(edits: &Edits, mut uses: Vec<BrokenUse>) -> Vec<Finding> {
    let origin =
        |broken: &BrokenUse| (broken.file.clone(), broken.changed_at.as_ref().map(|at| (at.file.clone(), at.line)));
    let reported: FxHashSet<_> = uses.iter().filter(|broken| !broken.is_override).map(origin).collect();
    uses.retain(|broken| !broken.is_override || !reported.contains(&origin(broken)));
    let combination = edits.combination;
    let finding = |uses: Vec<BrokenUse>| {
        let first = &uses[0];
        let users = combination.names(uses.iter().filter_map(|broken| broken.user));
        let verb = verb(first.is_override);
        let message = match &users[..] {
            [] => format!("{} still {verb}s {}", quote(&first.file), first.clause),
            [user] => format!("{user} {verb}s {}", first.clause),
            users => format!("{} {verb} {}", listed(users), first.clause),
        };
        let sets = uses.iter().map(|broken| combination.names(broken.blamed.iter().copied())).unique().collect();
        // Only the first few places are drawn, and the change must be among them.
        let places = [&first.place].into_iter().chain(&first.changed_at).chain(uses.iter().map(|broken| &broken.place));
        Finding::new(
            first.cause.kind,
            first.file.clone(),
            combination.names(uses.iter().flat_map(|broken| broken.blamed.clone())),
            message,
        )
        .symbol(&first.cause.symbol)
        .at_each(places.unique_by(|at| (&at.member, &at.file, at.line)).cloned())
        .caused_by(sets)
    };
    uses.into_iter().into_group_map_by(|broken| broken.cause.clone()).into_values().map(finding).collect()
}

impl Breakage {
    pub fn explain(mut self, trees: &Trees) -> BrokenUse {
        let edits = trees.edits;
        let others = self.blamed.iter().copied().filter(|&side| Some(side) != self.user).collect_vec();
        let changers = if others.is_empty() { &self.blamed } else { &others }.clone();
        let by = listed(&edits.combination.names(changers.iter().copied()));
        let altered = self.fault.defs.iter().find_map(|def| Some((def.clone(), alteration(edits, &changers, def)?)));
        self.blame_changed_type(altered.is_some());
        let (def, changed_at, how) = match &self.fault.problem {
            Problem::Gone => {
                let old = self
                    .witness
                    .as_ref()
                    .and_then(|sound| sound.def.clone())
                    .filter(|_| !matches!(self.expr.kind, ExprKind::Implements(..)));
                match self.loss(edits, &changers, old.as_ref()) {
                    Some((how, place)) => (old, Some(place), how),
                    None if others.is_empty() => (old, None, "which is not defined".to_owned()),
                    None => (old, None, format!("which is gone after the changes of {by}")),
                }
            }
            Problem::Unreachable(problem) | Problem::Misfit(problem) => {
                let how =
                    if others.is_empty() { format!("but {problem}") } else { format!("which {by} changed: {problem}") };
                let (def, place) = altered.unzip();
                (def.or(self.fault.defs.first().cloned()), place, how)
            }
        };
        let what = def.as_ref().map_or_else(|| self.imported_names() + &self.fault.name, spoken);
        let is_bare = matches!(self.expr.kind, ExprKind::Name(..));
        let def = def.filter(|def| !(is_bare && matches!(def.kind, DefKind::Import(_))));
        let is_own_name = is_bare && def.as_ref().is_none_or(|def| def.facts().is_local(def));
        let cause = Cause {
            kind: if matches!(self.fault.problem, Problem::Misfit(_)) { Kind::Signature } else { Kind::Dangling },
            symbol: def.as_ref().map_or_else(|| self.fault.name.to_string(), DefAt::full_name),
            changers: if changed_at.is_some() { changers } else { others },
            file: is_own_name.then(|| self.expr.file.path.clone()),
        };
        let is_override = matches!(self.expr.kind, ExprKind::Overrides(_));
        let label = format!("{}{}s it here", if self.user.is_some() { "" } else { "still " }, verb(is_override));
        let place = trees.location(self.user, &self.written.file, self.written.at, label);
        BrokenUse {
            cause,
            file: self.expr.file.path.clone(),
            user: self.user,
            blamed: self.blamed,
            clause: format!("{what}, {how}"),
            place,
            changed_at,
            is_override,
        }
    }

    /// "a and b from " for the module of `from module import a, b`.
    fn imported_names(&self) -> String {
        let facts = self.expr.facts();
        let is_taken = |def: &&Def| {
            def.source().is_some_and(|id| matches!(facts[id].kind, ExprKind::Member(of, ..) if of == self.expr.id))
        };
        let names = facts.defs.iter().filter(is_taken).map(|def| def.name.as_str()).collect_vec();
        if names.is_empty() { String::new() } else { format!("{} from ", listed(&names)) }
    }

    /// A member that is missing because its receiver is now of another type is that declaration's doing.
    fn blame_changed_type(&mut self, is_declaration_changed: bool) {
        let before = self.witness.as_ref().and_then(|sound| sound.receiver.as_ref());
        if let Some((before, now)) = before.zip(self.fault.receiver.as_ref())
            && before != now
            && is_declaration_changed
        {
            self.fault.problem = Problem::Misfit(format!("it gives {now}, which has no {}", self.fault.name).into());
        }
    }

    /// What became of a definition that is gone, and where.
    fn loss(&self, edits: &Edits, changers: &[usize], old: Option<&DefAt>) -> Option<(String, Location)> {
        let mut claims = edits.claims_to(changers, std::slice::from_ref(old.map_or(&self.fault.name, |def| &def.name)));
        if let Some(local) = old.filter(|def| role(def.facts(), def) == Role::Local) {
            let in_file = edits.of_path(local.file.path.as_bstr()).iter().filter(|edit| changers.contains(&edit.side));
            claims = in_file
                .flat_map(|&edit| with_locals(edits, edit))
                .filter(|claim| claim.symbol.name == local.name)
                .collect();
        }
        let removals = claims.iter().filter(|claim| claim.symbol.change == ChangeKind::Removed);
        let likeness =
            |claim: &&Claim| old.map(|def| (def.file.path == claim.edit.path(), def.qualified() == claim.symbol.path));
        let Some(gone) = removals.max_by_key(likeness) else {
            let withdrawn = old.and_then(|def| alteration(edits, changers, def));
            return withdrawn
                .map(|at| (format!("which {} no longer exports", at.member), at))
                .or_else(|| self.lost_file(edits, changers));
        };
        let (side, role) = (edits.name(gone.edit.side), gone.symbol.role);
        if let Some(new) = renamed_to(edits, gone) {
            let call = if old.is_some_and(|def| def.signature().is_some()) { "()" } else { "" };
            return Some((
                format!("which {side} renamed to {}{call}", new.symbol.name),
                edits.location(&new, "renamed it here")?,
            ));
        }
        let is_test = |claim: &Claim| claim.edit.language.is_test(claim.edit.path());
        let is_moved = |new: &&Claim| {
            (new.symbol.change, new.symbol.role, is_test(new)) == (ChangeKind::Added, role, is_test(gone))
        };
        if let (Some(new), Role::Item | Role::Variable) = (claims.iter().find(is_moved), role) {
            return Some((
                format!("which {side} moved to {}", quote(new.edit.path())),
                edits.location(new, "moved it here")?,
            ));
        }
        let [old_text, new_text] = edits.sources.texts(gone.edit.change);
        let was = line_of(&old_text, gone.symbol.at);
        let now = lines::follow(&lines::quick_hunks(&old_text, &new_text), was - 1).unwrap_or_else(|near| near);
        let line = (now + 1).clamp(1, new_text.lines().count().max(1) as u32);
        let how =
            if role == Role::Import { format!("whose import {side} removed") } else { format!("which {side} removed") };
        Some((
            how,
            Location {
                line,
                end_line: line,
                ..Location::new(side, gone.edit.path(), &old_text, was, was, "removed this")
            },
        ))
    }

    /// The module, or else the star import or base class, that a changer took away.
    fn lost_file(&self, edits: &Edits, changers: &[usize]) -> Option<(String, Location)> {
        let (last_word, changed) =
            (words(&self.fault.name).last()?, edits.all().filter(|edit| changers.contains(&edit.side)).collect_vec());
        let at = |edit: &FileEdit, word: &str, label: &str| {
            let [text, _] = edits.sources.texts(edit.change);
            let line = occurrences(&text, word).next().map_or(1, |at| line_of(&text, at as u32));
            Location::new(edits.name(edit.side), edit.path(), &text, line, line, label)
        };
        if let Some(edit) = changed
            .iter()
            .find(|edit| edit.change.new.is_none() && occurrences(edit.path(), last_word).next().is_some())
        {
            return Some((
                format!("whose file {} moved or deleted", edits.name(edit.side)),
                at(edit, "\0", "moved or deleted this file"),
            ));
        }
        let home = &self.witness.as_ref()?.def.as_ref()?.file;
        let (module, owner) =
            (home.language.module_name(home.path.as_bstr()), self.witness.as_ref()?.def.as_ref()?.owner());
        changed.iter().find_map(|edit| {
            let lost = edits.sum_up(edit.change, edit.language).lost_sources.clone();
            let leads_there = |source: &&Name| {
                words(source).any(|word| word == module || owner.as_ref().is_some_and(|owner| owner.name == word))
            };
            let source =
                lost.iter().find(leads_there).or(lost.first().filter(|_| edit.path() == self.expr.file.path))?;
            Some((
                format!("which came through {source} until {} changed that", edits.name(edit.side)),
                at(edit, words(source).last()?, "changed this"),
            ))
        })
    }
}

/// Where a changer's version has a definition that it changed, or a part of it.
fn alteration(edits: &Edits, changers: &[usize], def: &DefAt) -> Option<Location> {
    let (path, in_file) = (def.qualified(), edits.of_path(def.file.path.as_bstr()));
    let claims = edits.claims(in_file.iter().copied().filter(|edit| changers.contains(&edit.side)));
    let is_part = |claim: &&Claim| claim.symbol.path == path || claim.symbol.owner.as_ref() == Some(&def.name);
    let changes = claims
        .iter()
        .filter(is_part)
        .filter(|claim| matches!(claim.symbol.change, ChangeKind::Added | ChangeKind::Signature));
    let claim = changes.max_by_key(|claim| (claim.symbol.change == ChangeKind::Added, claim.symbol.path.len()))?;
    edits.location(claim, if claim.symbol.change == ChangeKind::Added { "added this" } else { "changed it here" })
}
