//! TypeScript and JavaScript: their scope rules.

mod calls;
mod classes;
mod expressions;
mod functions;
mod leaks;
mod locate;
mod modules;
mod nesting;
mod parse;
mod reader;
mod statements;
mod types;
mod typing;
mod variables;
mod workspace;

use std::sync::LazyLock;

use bstr::ByteSlice;
use serde::Deserialize;

use super::Language;
use super::builder::Builder;
use super::facts::{Condition, Facts, Name, ScopeKind, Space, Visibility};
use super::grammar::{Grammar, Words};
use super::resolve::{DefAt, ExprAt, Lookup, Rules, ScopeAt, World};

pub static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::load(include_str!("../../../grammars/typescript/language.toml")));

static GLOBALS: LazyLock<Globals> =
    LazyLock::new(|| toml::from_str(include_str!("globals.toml")).expect("the list of globals is valid"));

/// The names that the standard library declares.
#[derive(Deserialize)]
struct Globals {
    types: Words,
    values: Words,
    both: Words,
}

const DEFAULT: &str = "default";
/// The export that `module.exports = …` puts in the place of the module.
const WHOLE_MODULE: &str = "=";

pub use typing::JavaScript;

pub struct TypeScript;

fn is_typed(language: Language) -> bool {
    language.name() == "typescript"
}

impl Rules for TypeScript {
    fn read(&self, out: &mut Builder, language: Language) -> Option<()> {
        reader::read(out, language)
    }

    fn import(&self, world: &World, from: &ScopeAt, specifier: &str) -> Lookup {
        let Some(path) = locate::module(world, &from.file, specifier) else { return Lookup::perhaps_missing() };
        let may_be_replaced = Language::of(path.as_bstr()).is_some_and(|language| !is_typed(language));
        let file = may_be_replaced.then(|| world.file(path.as_bstr())).flatten();
        let whole = file.and_then(|file| {
            Some(file.at(file.facts[*file.facts.named(file.facts.exports, WHOLE_MODULE).last()?].source()?))
        });
        whole.map_or_else(|| Lookup::module(path), |whole| Lookup::of(world.value(&whole)))
    }

    /// In a file of declarations, even what is not marked is exported.
    fn submodule(&self, world: &World, module: &bstr::BStr, name: &str) -> Option<Lookup> {
        let file = locate::is_declaration_file(module).then(|| world.file(module))??;
        (!file.facts.named(super::facts::ROOT, name).is_empty()).then_some(Lookup::Unknown)
    }

    /// Any script or declaration file may add a global.
    fn global(&self, _world: &World, _from: &ScopeAt, name: &Name, space: Space) -> Lookup {
        let lists = [(&GLOBALS.both, Space::Any), (&GLOBALS.types, Space::Type), (&GLOBALS.values, Space::Value)];
        let is_standard = lists.iter().any(|(names, own)| own.meets(space) && names.has(name));
        if is_standard { Lookup::outside(name.clone()) } else { Lookup::perhaps_missing() }
    }

    fn may_supply(&self, _world: &World, def: &DefAt, _user: &ExprAt) -> bool {
        def.conditions.contains(&Condition::Ambient) || locate::is_declaration_file(&def.file.path)
    }

    fn module_aliases(&self, world: &World, module: &bstr::BStr) -> Vec<Name> {
        let package = crate::paths::ancestors(module).find_map(|folder| workspace::manifest(world, folder));
        let paths = locate::compiler_option(world, module, "paths").unwrap_or_default();
        let tables = [
            Some(&paths),
            package.as_ref().map(|package| &package["imports"]),
            package.as_ref().map(|package| &package["exports"]),
        ];
        let keys = tables.into_iter().flatten().filter_map(|table| table.as_object()).flat_map(|table| table.keys());
        let names = keys
            .map(String::as_str)
            .filter(|key| !key.contains('*'))
            .chain(package.as_ref().and_then(|package| package["name"].as_str()));
        names.filter_map(|name| super::words(name).last()).map(Name::from).collect()
    }

    fn is_starred(&self, _facts: &Facts, name: &str) -> bool {
        name != DEFAULT
    }

    fn sees(&self, _world: &World, visibility: Visibility, owner: &ScopeAt, from: &ScopeAt) -> bool {
        let mut around = from.facts().enclosing(from.id).map(|id| from.with(id));
        match visibility {
            _ if owner.kind != ScopeKind::Members || !is_typed(from.file.language) => true,
            Visibility::Private => around.any(|scope| scope == *owner),
            Visibility::Parent => around.any(|scope| scope.kind == ScopeKind::Members),
            _ => true,
        }
    }
}
