//! The places from which a type gets members: its own body, extensions, bases and contracts.

use std::rc::Rc;

use bstr::ByteSlice;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{DefAt, ExprAt, File, Head, ScopeAt, World};
use crate::lang::facts::{DefKind, ExprKind, Flavor, Name, Repeat, ScopeId, ScopeKind, Space};

/// One place from which a type gets members.
#[derive(Clone, PartialEq)]
pub enum Ancestor {
    Scope(ScopeAt),
    Outside(Name),
    Unknown,
}

impl World<'_> {
    /// Every place from which a type gets members, in the order in which they are searched.
    pub fn lineage(&self, def: &DefAt) -> Rc<[Ancestor]> {
        self.remember(&def.key(""), || self.lineage_in(def, &self.files_of(def, None)))
    }

    /// The part of a type's lineage that its own file and the user's show.
    pub(super) fn near_lineage(&self, def: &DefAt, user: &Rc<File>) -> Rc<[Ancestor]> {
        self.remember(&def.key(&user.path), || self.lineage_in(def, &[def.file.clone(), user.clone()]))
    }

    /// The scopes from which a type gets members, if the members of every other base are known.
    pub fn known_lineage(&self, def: &DefAt) -> Option<Vec<ScopeAt>> {
        let (grammar, mut scopes) = (def.file.grammar(), Vec::new());
        for ancestor in self.lineage(def).iter() {
            match ancestor {
                Ancestor::Scope(scope) => scopes.push(scope.clone()),
                // A wrapper such as `Partial` changes which members are required.
                Ancestor::Outside(base)
                    if grammar.members.contains_key(base.as_str()) && !grammar.wrappers.has(base) => {}
                _ => return None,
            }
        }
        Some(scopes)
    }

    /// The members that these scopes demand and do not supply themselves.
    pub fn required_in(&self, scopes: &[ScopeAt]) -> Vec<DefAt> {
        let members = scopes.iter().flat_map(ScopeAt::defs).filter(|def| def.space != Space::Key);
        members.unique_by(|def| def.name.clone()).filter(|def| def.file.typing().is_required(def)).collect()
    }

    /// A type's own file, then those that may extend it.
    pub(super) fn files_of(&self, def: &DefAt, member: Option<(&str, &ScopeAt)>) -> Vec<Rc<File>> {
        let is_extensible = !matches!(def.flavor(), Some(Flavor::Parameter | Flavor::Variant));
        let paths = if is_extensible { def.file.rules().extension_files(self, def, member) } else { Vec::new() };
        let others = paths.iter().filter_map(|path| self.file(path.as_bstr()));
        std::iter::once(def.file.clone()).chain(others).collect()
    }

    pub(super) fn lineage_in(&self, def: &DefAt, files: &[Rc<File>]) -> Rc<[Ancestor]> {
        let mut reversed = Vec::new();
        self.gather(def, files, &mut reversed, &mut Vec::new());
        reversed.into_iter().rev().collect()
    }

    /// Goes from the last base to the type itself, so that a base which two parents share ends up after both.
    fn gather(&self, def: &DefAt, files: &[Rc<File>], reversed: &mut Vec<Ancestor>, seen: &mut Vec<DefAt>) {
        if seen.contains(def) {
            return;
        }
        seen.push(def.clone());
        let scopes = self.scopes_of(def, files);
        for (scope, &(base, _)) in
            scopes.iter().flat_map(|scope| scope.includes.iter().map(move |base| (scope, base))).rev()
        {
            let mut base = self.instantiate(self.value(&scope.with(base)));
            while let Some(wrapper) =
                base.ty().filter(|ty| ty.def().is_none() && scope.file.grammar().wrappers.has(ty.name()))
            {
                reversed.push(Ancestor::Outside(wrapper.name().into()));
                base = wrapper.argument(0);
            }
            match base.as_instance().map(|ty| &ty.head) {
                // `class Cart(Cart)` extends an older definition of its name.
                Some(Head::Def(base)) if base == def => reversed.push(Ancestor::Unknown),
                Some(Head::Def(base)) if base.file.habits().inherits_extensions => {
                    self.gather(base, &self.files_of(base, None), reversed, seen)
                }
                Some(Head::Def(base)) => self.gather(base, std::slice::from_ref(&base.file), reversed, seen),
                Some(Head::Outside(name)) => reversed.push(Ancestor::Outside(name.clone())),
                None => reversed.push(Ancestor::Unknown),
            }
        }
        reversed.extend(scopes.is_empty().then_some(Ancestor::Unknown));
        reversed.extend(scopes.into_iter().rev().map(Ancestor::Scope));
    }

    /// A type's own scope, then its extensions in these files, with those that implement a contract last.
    pub(super) fn scopes_of(&self, def: &DefAt, files: &[Rc<File>]) -> Vec<ScopeAt> {
        let Some(own) = def.members() else { return Vec::new() };
        // An interface of the same name adds to a class.
        let namesakes = def.facts().named(def.scope, &def.name).iter().map(|&id| def.with(id));
        let merged = namesakes.filter(|other| {
            other.flavor() != def.flavor() && other.flavor() == Some(Flavor::Contract) && other.repeat == Repeat::Freely
        });
        let mut scopes = vec![own];
        scopes.extend(merged.filter_map(|other| other.members()));
        for file in files.iter().unique_by(|file| &file.path) {
            let extensions = self.extensions_in(file);
            let candidates = [&def.name, ""].into_iter().filter_map(|name| extensions.get(name)).flatten().sorted();
            let candidates = candidates.map(|&id| file.at(id));
            scopes.extend(candidates.filter(|scope| file.is_library() || self.extended(scope).as_ref() == Some(def)));
        }
        scopes[1..].sort_by_key(|scope| !scope.includes.is_empty());
        scopes
    }

    /// A file's extensions by the name of their type, which is empty where the file calls the type otherwise.
    fn extensions_in(&self, file: &Rc<File>) -> Rc<FxHashMap<Name, Vec<ScopeId>>> {
        self.remember(&file.path, || {
            let (facts, mut by_name) = (&file.facts, FxHashMap::<Name, Vec<_>>::default());
            for (id, name) in facts.extensions.iter().filter_map(|&id| Some((id, facts.scope_name(id)?))) {
                let is_renamed = facts.nearest(id, name).iter().any(|&id| renames(&file.at(id)));
                by_name.entry(if is_renamed { "" } else { name }.into()).or_default().push(id);
            }
            Rc::new(by_name)
        })
    }

    /// The type whose member an expression names.
    pub fn receiver(&self, member: &ExprAt) -> Option<DefAt> {
        let ExprKind::Member(of, ..) = member.kind else { return None };
        self.value(&member.with(of)).ty()?.def().cloned()
    }

    /// The type that a scope holds members of.
    pub fn extended(&self, scope: &ScopeAt) -> Option<DefAt> {
        match scope.kind {
            ScopeKind::Extension(target) => self.instantiate(self.value(&scope.with(target))).ty()?.def().cloned(),
            ScopeKind::Members => scope.owner.map(|owner| scope.with(owner)),
            _ => None,
        }
    }
}

/// Whether a definition is another name for something that is called otherwise.
fn renames(def: &DefAt) -> bool {
    match def.kind {
        DefKind::Alias(_) => true,
        DefKind::Import(source) => def.facts().last_name(source) != Some(&def.name),
        _ => false,
    }
}
