//! Rust: its scope and visibility rules.

mod attributes;
mod calls;
mod expand;
mod expressions;
mod feed;
mod functions;
mod items;
mod macros;
mod manifest;
mod modules;
mod paths;
mod patterns;
mod search;
mod statements;
mod tokens;
mod tree;
mod typing;

use std::rc::Rc;
use std::sync::LazyLock;

use bstr::BString;
use ra_ap_parser::SyntaxKind::{ATTR, USE_TREE};
use rustc_hash::FxHashMap;

use super::Language;
use super::builder::Builder;
use super::facts::{Condition, Def, DefId, DefKind, ExprKind, Facts, Flavor, Name, ROOT, ScopeKind, Space, Visibility};
use super::grammar::Grammar;
use super::resolve::{Before, DefAt, ExprAt, File, Lookup, Module, Rules, ScopeAt, Value, World};
use macros::OwnMacro;
use manifest::{Package, Target};
use tree::{Node, Tree};

pub static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::load(include_str!("../../../grammars/rust/language.toml")));

pub struct Rust;

struct Reader<'a, 't> {
    out: &'a mut Builder<'t>,
    /// How many macro calls enclose the text being read.
    macro_depth: usize,
    /// The macros that the file has defined so far.
    macros: FxHashMap<Name, Vec<OwnMacro>>,
    /// How many more tokens the expansion of macros may handle.
    fuel: usize,
    /// Variables that hold a standard collection into which nothing has been put yet.
    empty_collections: FxHashMap<Name, (DefId, &'static str)>,
}

impl Rules for Rust {
    fn read(&self, out: &mut Builder, _language: Language) -> Option<()> {
        let (text, lexed) = (out.text, tokens::lex(out.text));
        let tree = Tree::of_file(text, &lexed.tokens, &mut |span| out.wants(span))?;
        // The parser does not see the brackets in a macro's arguments.
        let unpaired = lexed.unpaired.iter().filter(|_| tree.errors.is_empty());
        lexed.errors.iter().chain(&tree.errors).chain(unpaired).for_each(|&error| out.syntax_error(error));
        let whole = tree.nodes().filter(|node| items::is_item(node.kind()) || matches!(node.kind(), ATTR | USE_TREE));
        out.facts.items.extend(whole.map(Node::span_with_attributes).chain(lexed.comments));
        let (macros, empty_collections) = Default::default();
        Reader { out, macro_depth: 0, macros, fuel: 100_000 + 16 * lexed.tokens.len(), empty_collections }
            .items(tree.root());
        Some(())
    }

    fn import(&self, world: &World, from: &ScopeAt, specifier: &str) -> Lookup {
        let module =
            |scope: Option<ScopeAt>| scope.map_or(Lookup::Unknown, |at| Lookup::of(Value::Module(Module::Inline(at))));
        let is_macro =
            || from.facts().nearest(from.id, specifier).iter().any(|&def| from.facts()[def].space == Space::Macro);
        let mut chain = modules::chain(world, from);
        match specifier.split_once(' ') {
            // The compiler's own crates are in no manifest.
            Some(("extern", name)) if name.starts_with("rustc_") => {
                extern_crate(world, from, name).or_else(|| Lookup::outside(name))
            }
            Some(("extern", name)) => extern_crate(world, from, name),
            Some(("mod", name)) => {
                let file = world.defined_in(from, name, from).iter().find_map(|def| modules::file_of(world, def));
                file.map_or_else(Lookup::perhaps_missing, Lookup::module)
            }
            _ if specifier == "crate" => module(modules::crate_root(world, from)),
            _ if specifier == "self" || specifier.ends_with("super") => {
                module(chain.nth(specifier.matches("super").count()))
            }
            // Before the 2018 edition, a `use` path starts at the crate's root.
            _ if Package::of(world, &from.file.path).is_some_and(|package| package.is_2015) => {
                let root = modules::crate_root(world, from);
                root.map_or(Lookup::Unknown, |root| world.lookup(&root, &specifier.into(), Space::Type))
            }
            _ => match world.lookup(from, &specifier.into(), Space::Type) {
                Lookup::Missing(_) if is_macro() => Lookup::of(Value::Unknown),
                lookup => lookup,
            },
        }
    }

    fn file_module(&self, world: &World, def: &DefAt) -> Value {
        modules::file_of(world, def).map_or(Value::Unknown, |path| Value::Module(Module::File(path)))
    }

    fn global(&self, world: &World, from: &ScopeAt, name: &Name, space: Space) -> Lookup {
        match space {
            Space::Macro => calls::find(world, from, name),
            Space::Type if !name.starts_with(char::is_uppercase) => extern_crate(world, from, name).or_else(|| {
                // `extern crate` in the root names a crate for all its modules.
                let root = modules::crate_root(world, from);
                let is_extern = |def: &DefAt| {
                    def.source().and_then(|id| def.facts().last_name(id)).is_some_and(|n| n.starts_with("extern "))
                };
                let renamed = root.and_then(|root| world.defined_in(&root, name, from).into_iter().find(is_extern));
                renamed.and_then(|def| Some(world.reach(&def.with(def.source()?)))).unwrap_or_else(Lookup::missing)
            }),
            _ => Lookup::missing(),
        }
    }

    /// Macros marked for export are members of the crate's root, wherever they stand.
    fn submodule(&self, world: &World, module: &bstr::BStr, name: &str) -> Option<Lookup> {
        let file = world.file(module).filter(|_| modules::is_root(world, module))?;
        Some(calls::find(world, &file.at(ROOT), name)).filter(|reach| matches!(reach, Lookup::Found(_)))
    }

    fn may_define(&self, world: &World, file: &Rc<File>, call: u64, name: &str, before: Before) -> bool {
        calls::may_define(world, file, call, name, before)
    }

    fn is_use(&self, world: &World, expr: &ExprAt) -> bool {
        calls::is_use(world, expr)
    }

    fn in_unread_star(&self, world: &World, source: &ExprAt, _name: &str) -> Lookup {
        calls::in_unread_star(world, source)
    }

    fn modules_nest(&self) -> bool {
        false
    }

    fn sees(&self, world: &World, visibility: Visibility, owner: &ScopeAt, from: &ScopeAt) -> bool {
        let home = match visibility {
            Visibility::Public => None,
            _ if owner.id == ROOT && Rc::ptr_eq(&owner.file, &from.file) => None,
            Visibility::Unit if Rc::ptr_eq(&owner.file, &from.file) => None,
            // Only a library can be imported. Any other root that is reached from outside is a module there.
            Visibility::Unit if modules::target_of(world, owner) != Some(Target::Library) => None,
            Visibility::Unit => modules::crate_root(world, owner),
            Visibility::Parent => modules::chain(world, owner).nth(1),
            Visibility::Private | Visibility::File => modules::chain(world, owner).next(),
        };
        home.is_none_or(|home| {
            modules::chain(world, from).any(|module| module == home) || modules::crate_root(world, from).is_none()
        })
    }

    fn extension_files(&self, world: &World, of: &DefAt, member: Option<(&str, &ScopeAt)>) -> Vec<BString> {
        search::extension_files(world, of, member)
    }

    /// A trait can be implemented for all types at once, and a type can be extended under an alias.
    fn may_supply(&self, world: &World, def: &DefAt, user: &ExprAt) -> bool {
        let owner = world.extended(&def.with(def.scope));
        world.receiver(user).is_some_and(|receiver| {
            owner.is_some_and(|owner| owner == receiver || owner.flavor() == Some(Flavor::Contract))
        }) && def.signature().is_some()
            && matches!(user.kind, ExprKind::Member(_, _, Space::Value))
    }

    fn can_clash_elsewhere(&self, facts: &Facts, def: &Def) -> bool {
        matches!(facts[def.scope].kind, ScopeKind::Extension(_)) && !matches!(def.kind, DefKind::Alias(_))
    }

    /// They clash if whenever one is built, so is the other.
    fn coexist(&self, world: &World, one: &DefAt, other: &DefAt) -> bool {
        let (Some(first), Some(second)) =
            (modules::conditions(world, one, other), modules::conditions(world, other, one))
        else {
            return false;
        };
        // An alias may fix some of its type's arguments.
        let is_generic = || world.extended(&one.with(one.scope)).is_some_and(|ty| !ty.generics.is_empty());
        let may_differ = one.facts().scope_name(one.scope) != other.facts().scope_name(other.scope) && is_generic();
        let implies = |all: &[Condition], some: &[Condition]| some.iter().all(|condition| all.contains(condition));
        let is_never_built =
            first.iter().chain(&second).any(|one| matches!(one, Condition::Flag(flag) if attributes::is_never(flag)));
        !may_differ && !is_never_built && (implies(&first, &second) || implies(&second, &first))
    }

    fn is_built(&self, world: &World, file: &Rc<File>) -> bool {
        modules::crate_root(world, &file.at(ROOT)).is_some()
    }

    fn may_be_test_only(&self, world: &World, file: &Rc<File>) -> bool {
        let conditions = modules::file_conditions(world, &file.at(ROOT));
        modules::target_of(world, &file.at(ROOT)).is_none_or(|target| target == Target::Test)
            || conditions.iter().any(|condition| {
                matches!(condition, Condition::Test)
                    || matches!(condition, Condition::Flag(flag) if flag.contains("test"))
            })
    }

    fn dependents(&self, world: &World, path: &bstr::BStr) -> Option<Rc<[BString]>> {
        Some(Package::of(world, path)?.dependents(world))
    }

    fn dependencies(&self, world: &World, manifest: &bstr::BStr) -> Vec<Name> {
        Package::of(world, manifest)
            .map(|package| package.crates(world).iter().map(|(name, _)| name.clone()).collect())
            .unwrap_or_default()
    }
}

/// A library's name may differ from its package's, so an unknown one counts only if it was known before.
fn extern_crate(world: &World, from: &ScopeAt, name: &str) -> Lookup {
    if GRAMMAR.standard.has(name) {
        return Lookup::outside(name);
    }
    let crates = Package::of(world, &from.file.path).map(|package| package.crates(world)).unwrap_or_default();
    match crates.iter().find(|(own, _)| own == name) {
        Some((_, Some(root))) => Lookup::module(root.clone()),
        Some(_) => Lookup::outside(name),
        None => Lookup::perhaps_missing(),
    }
}
