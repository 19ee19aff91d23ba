//! Python: how it is read, and its scope rules.

mod annotations;
mod assignments;
mod bindings;
mod calls;
mod classes;
mod effects;
mod expressions;
mod fixtures;
mod functions;
mod modules;
mod reader;
mod roots;
mod statements;
mod syntax;
mod typing;

use std::rc::Rc;
use std::sync::LazyLock;

use bstr::{BStr, BString, ByteSlice};

use super::Language;
use super::builder::Builder;
use super::facts::{DefId, ExprKind, Facts, Flavor, Name, Receiver, ScopeKind, Space};
use super::grammar::Grammar;
use super::resolve::{Ancestor, DefAt, ExprAt, File, Lookup, Rules, ScopeAt, World};
use crate::paths::file_name;

pub static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::load(include_str!("../../../grammars/python/language.toml")));

pub struct Python;

impl Rules for Python {
    fn read(&self, out: &mut Builder, language: Language) -> Option<()> {
        let parsed = syntax::parse(out.text)?;
        reader::Reader::new(out, language.extension() == "pyi").file(&parsed);
        Some(())
    }

    fn import(&self, world: &World, from: &ScopeAt, specifier: &str) -> Lookup {
        match specifier.strip_prefix(fixtures::PREFIX) {
            Some(name) => fixtures::find(world, from, &name.into()),
            None => modules::import(world, from, specifier),
        }
    }

    fn submodule(&self, world: &World, module: &BStr, name: &str) -> Option<Lookup> {
        modules::submodule(world, module, name)
    }

    /// In a package's `__init__.py`, `from .a import f` binds `a` too.
    fn global(&self, world: &World, from: &ScopeAt, name: &Name, _space: Space) -> Lookup {
        let names_it = |kind: &ExprKind| matches!(kind, ExprKind::Import(path) if path.split('.').any(|p| p == name));
        match modules::submodule(world, from.file.path.as_bstr(), name) {
            Some(found @ Lookup::Found(_)) if from.facts().exprs.iter().any(|expr| names_it(&expr.kind)) => found,
            _ => Lookup::missing(),
        }
    }

    /// A class's body and the heads of its generic methods see its names. The functions inside it do not.
    fn searches(&self, scope: &ScopeAt, start: &ScopeAt) -> bool {
        let is_generic = |&id: &DefId| start.facts()[id].flavor() == Some(Flavor::Parameter);
        let is_head = || start.owner.is_none() && start.facts().defs_in(start.id).iter().any(is_generic);
        scope.kind != ScopeKind::Members || scope == start || start.parent == Some(scope.id) && is_head()
    }

    fn is_starred(&self, facts: &Facts, name: &str) -> bool {
        facts
            .starred
            .map_or(!name.starts_with('_'), |listed| facts[listed].open || !facts.named(listed, name).is_empty())
    }

    /// A class may call, on itself, what only its subclasses define.
    fn may_supply(&self, world: &World, def: &DefAt, user: &ExprAt) -> bool {
        let classes = class_of_receiver(user).zip(def.owner());
        classes.is_some_and(|(base, class)| world.lineage(&class).contains(&Ancestor::Scope(base)))
    }

    fn importers(&self, world: &World, module: &BStr) -> Option<Rc<[BString]>> {
        world.remember(&[module, &b"\0importers"[..]].concat(), || modules::importers(world, module).map(Rc::from))
    }

    /// Scripts that a tool runs, such as a documentation's `conf.py`, are given names by that tool. A file among the tests
    /// that is no test, and that nothing imports, is their input.
    fn is_built(&self, world: &World, file: &Rc<File>) -> bool {
        let (path, name) = (file.path.as_bstr(), file_name(&file.path));
        let is_among_tests = file.language.is_test(path) && !file.language.is_test(name);
        let is_named = || world.files.spelling(&file.language.module_name(path)).iter().any(|other| other != path);
        name != "conf.py" && (!is_among_tests || is_named())
    }
}

/// The members of a method's class, if the expression names a member of that method's first parameter.
fn class_of_receiver(member: &ExprAt) -> Option<ScopeAt> {
    let facts = member.facts();
    let ExprKind::Member(of, ..) = member.kind else { return None };
    let ExprKind::Name(name, _) = &facts[of].kind else { return None };
    let variable = &facts[*facts.nearest(member.scope, name).first()?];
    let method = &facts[facts[variable.scope].owner?];
    // A property has no signature, and its first parameter is the first thing that it binds.
    let is_first = facts.defs_in(variable.scope).iter().all(|&other| facts[other].at >= variable.at);
    let is_static = method.signature().is_some_and(|signature| signature.receiver == Receiver::None);
    (is_first && !is_static).then(|| member.with(method.scope))
}
