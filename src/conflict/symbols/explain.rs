//! Words a broken use as a finding: who uses what, who changed it and how, and both places.

use bstr::ByteSlice;
use itertools::Itertools;

use super::edit::{ChangeKind, Role, Symbol, is_test_path};
use super::suspects::Suspects;
use super::verdict::{Fault, Sound};
use super::work::{FileEdit, Work};
use crate::conflict::{Finding, Kind, Location, listed};
use crate::git::quote;
use crate::lang;
use crate::lang::facts::{Def, DefKind, ExprKind, ScopeKind};
use crate::lang::resolve::{DefAt, ExprAt};

/// A proved fault of the merged tree.
pub struct Breakage {
    pub expr: ExprAt,
    pub fault: Fault,
    /// The same use where it worked.
    pub witness: Option<Sound>,
    pub blamed: Vec<usize>,
    /// The side that wrote the use, unless the base had it.
    pub user: Option<usize>,
    /// The use in that side's version.
    pub written: ExprAt,
}

/// A definition's name as other files would write it.
pub fn full_name(def: &DefAt) -> String {
    let (facts, separator) = (def.facts(), &def.file.grammar().separator);
    if facts.is_local(def) || facts[def.scope].kind == ScopeKind::Keys {
        return def.name.to_string();
    }
    let module = def.file.language.module_path(def.file.path.as_bstr());
    module.iter().map(ToString::to_string).chain([facts.qualified(def, separator)]).join(separator)
}

/// A definition's name in a sentence.
fn spoken(def: &DefAt) -> String {
    let owner = def
        .facts()
        .scope_name(def.scope)
        .filter(|_| matches!(def.facts()[def.scope].kind, ScopeKind::Members | ScopeKind::Extension(_)));
    let name = owner.into_iter().chain([def.name.as_str()]).join(&def.file.grammar().separator);
    if def.signature().is_some() { name + "()" } else { name }
}

impl Breakage {
    pub fn explain(mut self, work: &Work, suspects: &Suspects) -> Finding {
        self.blame_changed_type(suspects);
        let others = self.blamed.iter().copied().filter(|&side| Some(side) != self.user).collect_vec();
        let changers = if others.is_empty() { self.blamed.clone() } else { others };
        let by = listed(&work.combination.names(changers.iter().copied()));
        let changed = self
            .fault
            .defs
            .iter()
            .find(|def| suspects.changed.contains_key(&def.name) || alteration(work, &changers, def).is_some())
            .or(self.fault.defs.first());
        let (def, change) = match self.fault.problem.as_str() {
            "" => {
                let old = self.witness.as_ref().and_then(|sound| sound.def.as_ref());
                (old, self.loss(work, &changers, old))
            }
            _ => (changed, changed.and_then(|def| alteration(work, &changers, def))),
        };
        let is_member_of_old = matches!(self.expr.kind, ExprKind::Implements(..)) && self.fault.problem.is_empty();
        let def = def.filter(|_| !is_member_of_old);
        let what = def.map_or_else(|| self.imported_names() + &self.fault.name, spoken);
        let user =
            self.user.map_or_else(|| quote(&self.expr.file.path).into_owned(), |side| work.name(side).to_owned());
        let verb = if self.user.is_some() { "uses" } else { "still uses" };
        let message = match (&change, self.fault.problem.as_str()) {
            (Some((how, _)), "") => format!("{user} {verb} {what}, {how}"),
            (None, "") if self.user.is_some() && changers == self.blamed && changers.len() == 1 => {
                format!("{user} uses {what}, which is not defined")
            }
            (None, "") => format!("{user} {verb} {what}, which is gone after the changes of {by}"),
            (None, problem) if Some(&changers[..]) == self.user.as_ref().map(std::slice::from_ref) => {
                format!("{user} uses {what}, but {problem}")
            }
            (_, problem) => format!("{user} {verb} {what}, which {by} changed: {problem}"),
        };
        let symbol = def
            .filter(|def| !matches!((&def.kind, &self.expr.kind), (DefKind::Import(_), ExprKind::Name(..))))
            .map_or_else(|| self.fault.name.to_string(), full_name);
        Finding::new(
            self.fault.kind,
            self.expr.file.path.clone(),
            work.combination.names(self.blamed.iter().copied()),
            message,
        )
        .symbol(symbol)
        .at(work.location(self.user, &self.written.file, self.written.line(), format!("{verb} it here")))
        .at_each(change.map(|(_, location)| location))
    }

    /// "a and b from " for the module of `from module import a, b`.
    fn imported_names(&self) -> String {
        let is_taken = |def: &&Def| {
            def.source()
                .is_some_and(|id| matches!(self.expr.facts()[id].kind, ExprKind::Member(of, ..) if of == self.expr.id))
        };
        let names = self.expr.facts().defs.iter().filter(is_taken).map(|def| def.name.as_str()).collect_vec();
        if names.is_empty() { String::new() } else { format!("{} from ", listed(&names)) }
    }

    /// A member that is missing because its receiver is now of another type is that declaration's doing.
    fn blame_changed_type(&mut self, suspects: &Suspects) {
        let before = self.witness.as_ref().and_then(|sound| sound.receiver.as_ref());
        let is_changed = self.fault.defs.first().is_some_and(|origin| suspects.changed.contains_key(&origin.name));
        if let Some(now) =
            self.fault.receiver.as_ref().filter(|now| is_changed && before.is_some_and(|before| before != *now))
        {
            self.fault.problem = format!("it gives {now}, which has no {}", self.fault.name);
            self.fault.kind = Kind::Signature;
        }
    }

    /// What became of a definition that is gone, and where.
    fn loss(&self, work: &Work, changers: &[usize], old: Option<&DefAt>) -> Option<(String, Location)> {
        let name = old
            .filter(|_| !matches!(self.expr.kind, ExprKind::Implements(..)))
            .map_or(&self.fault.name, |def| &def.name);
        let by_changers = || work.symbols().filter(|(edit, _)| changers.contains(&edit.side));
        let removals = by_changers().filter(|(_, symbol)| symbol.change == ChangeKind::Removed && symbol.name == *name);
        let is_it = |(edit, symbol): &(&FileEdit, &Symbol)| {
            old.map(|def| {
                (def.file.path == edit.path(), def.facts().qualified(def, &def.file.grammar().separator) == symbol.path)
            })
        };
        let Some((edit, gone)) = removals.max_by_key(is_it) else {
            let withdrawn = old.and_then(|def| alteration(work, changers, def));
            return withdrawn
                .map(|(_, at)| (format!("which {} no longer exports", at.member), at))
                .or_else(|| self.lost_file(work, changers));
        };
        let side = work.name(edit.side);
        let old_text = work.store.text(edit.change.old?.id)?;
        let new_text = edit.change.new.and_then(|blob| work.store.text(blob.id)).unwrap_or_default();
        let now = lang::replacement_of(gone.line, &old_text, &new_text);
        let at = |edit: &FileEdit, symbol: &Symbol, label: &str| {
            let text = work.store.text(edit.change.new?.id)?;
            Some(Location::new(side, edit.path(), &text, symbol.line, symbol.line, label))
        };
        let owner = |symbol: &Symbol| symbol.path.strip_suffix(symbol.name.as_str()).map(str::to_owned);
        let is_peer = |symbol: &&Symbol| {
            symbol.change == ChangeKind::Added && symbol.role == gone.role && owner(symbol) == owner(gone)
        };
        let renamed =
            edit.edit.symbols.iter().filter(is_peer).filter(|symbol| now.contains(&symbol.line)).exactly_one().ok();
        let is_moved = |(to, symbol): &(&FileEdit, &Symbol)| {
            symbol.change == ChangeKind::Added
                && symbol.name == *name
                && symbol.role == gone.role
                && is_test_path(to.language, to.path()) == is_test_path(edit.language, edit.path())
        };
        match (renamed, by_changers().find(is_moved), gone.role) {
            (Some(new), _, role) if role != Role::Import => {
                let call = if old.is_some_and(|def| def.signature().is_some()) { "()" } else { "" };
                Some((format!("which {side} renamed to {}{call}", new.name), at(edit, new, "renamed it here")?))
            }
            (_, Some((to, new)), Role::Item | Role::Variable) => {
                Some((format!("which {side} moved to {}", quote(to.path())), at(to, new, "moved it here")?))
            }
            (.., role) => {
                let line = now.start.clamp(1, new_text.lines().count().max(1) as u32);
                let removed = Location::new(side, edit.path(), &old_text, gone.line, gone.line, "removed this");
                let how = if role == Role::Import {
                    format!("whose import {side} removed")
                } else {
                    format!("which {side} removed")
                };
                Some((how, Location { line, end_line: line, ..removed }))
            }
        }
    }

    /// The module, or else the star import, base class or dependency, that a changer took away.
    fn lost_file(&self, work: &Work, changers: &[usize]) -> Option<(String, Location)> {
        let words = lang::words(&self.fault.name).collect_vec();
        let mut edits = work.edits().filter(|edit| changers.contains(&edit.side)).collect_vec().into_iter();
        let is_module = |edit: &&FileEdit| {
            edit.change.new.is_none()
                && words.last().is_some_and(|last| lang::occurrences(edit.path(), last).next().is_some())
        };
        if let Some(edit) = edits.clone().find(is_module) {
            let (side, text) = (work.name(edit.side), work.store.text(edit.change.old?.id)?);
            return Some((
                format!("whose file {side} moved or deleted"),
                Location::new(side, edit.path(), &text, 1, 1, "moved or deleted this file"),
            ));
        }
        self.witness.as_ref()?.def.as_ref()?;
        let (edit, source) =
            edits.find_map(|edit| Some((edit, edit.edit.lost_sources.iter().find(|name| !name.is_empty())?)))?;
        let (side, text) = (work.name(edit.side), work.store.text(edit.change.old?.id)?);
        let line = text.lines().position(|line| line.contains_str(source.trim_start_matches('.')))? as u32 + 1;
        Some((
            format!("which came through {source} until {side} changed that"),
            Location::new(side, edit.path(), &text, line, line, "changed this"),
        ))
    }
}

/// Where a changer's version has a definition that it changed.
fn alteration(work: &Work, changers: &[usize], def: &DefAt) -> Option<(String, Location)> {
    let path = def.facts().qualified(def, &def.file.grammar().separator);
    let edits = work.edits_of(def.file.path.as_bstr()).iter().filter(|edit| changers.contains(&edit.side));
    let symbols = edits.flat_map(|edit| edit.edit.symbols.iter().map(move |symbol| (edit, symbol)));
    let is_part = |symbol: &Symbol| {
        symbol.path == path || symbol.role == Role::Member && symbol.reaches.first() == Some(&def.name)
    };
    let changes = symbols
        .filter(|(_, symbol)| is_part(symbol) && !matches!(symbol.change, ChangeKind::Removed | ChangeKind::Body));
    let (edit, symbol) = changes.max_by_key(|(_, symbol)| symbol.path.len())?;
    let text = work.store.text(edit.change.new?.id)?;
    let label = if symbol.change == ChangeKind::Added { "added this" } else { "changed it here" };
    Some((String::new(), Location::new(work.name(edit.side), edit.path(), &text, symbol.line, symbol.line, label)))
}
