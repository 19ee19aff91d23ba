//! Python: its scope rules, and how imports find their files.

mod annotations;
mod bindings;
mod definitions;
mod reader;

use std::rc::Rc;
use std::sync::LazyLock;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use super::Language;
use super::builder::Builder;
use super::facts::{ExprKind, Facts, ROOT, ScopeKind};
use super::grammar::Grammar;
use super::resolve::{
    Ancestor, DefAt, ExprAt, File, Lookup, Rules, ScopeAt, Typing, World, ancestors, file_name, folder_of, join,
};
use super::syntax::Node;

pub static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::load(include_str!("../../../grammars/python/language.toml")));

pub struct Python;

pub fn parser() -> tree_sitter::Language {
    tree_sitter_python::LANGUAGE.into()
}

impl Rules for Python {
    fn read(&self, out: &mut Builder, language: Language) -> Option<()> {
        super::syntax::read(
            out,
            &parser(),
            &GRAMMAR,
            |node| node.kind() != "expression_statement" || node.column() == 0 && node.has("assignment"),
            |out, root| {
                reader::Reader::new(out, language.extension() == "pyi").visit(root);
                let is_hook = |node: &Node| node.field("name").is_some_and(|name| name.text() == "__getattr__");
                let hook = root.children().find(is_hook).filter(|hook| lists_its_names(hook.bytes()));
                // What is put into `globals()`, or given out by such a hook, gets its name from some string.
                if let Some(source) = Some(root).filter(|_| !out.facts[ROOT].macros.is_empty()).or(hook) {
                    let strings =
                        GRAMMAR.quoted.find_iter(source.bytes()).filter_map(|found| found.as_bytes().to_str().ok());
                    let texts = strings.filter(|text| !text.starts_with('#') && !text.starts_with("\"\"\""));
                    out.facts.dynamic_names.extend(texts.flat_map(super::words).map(Into::into));
                }
                out.facts[ROOT].macros.extend(hook.map(|hook| super::hash(hook.bytes())));
            },
        )
    }

    fn import(&self, world: &World, from: &ScopeAt, specifier: &str) -> Lookup {
        let dotted = specifier.trim_start_matches('.');
        let parts = dotted.split_terminator('.').collect_vec();
        if let Some(levels_up) = (specifier.len() - dotted.len()).checked_sub(1) {
            let folder = ancestors(&from.file.path).nth(levels_up);
            return folder.map_or(Lookup::Unknown, |folder| locate(world, folder, &parts));
        }
        // The empty specifier is the file itself, as `__all__` sees it.
        let Some(top) = parts.first() else { return Lookup::module(from.file.path.clone()) };
        if GRAMMAR.standard.has(top) {
            return Lookup::outside(parts[parts.len() - 1]);
        }
        let near = roots_above(world, &from.file.path);
        locate_under(world, from, &near, &parts).or_else(|| locate_under(world, from, &project_roots(world), &parts))
    }

    fn submodule(&self, world: &World, module: &BStr, name: &str) -> Option<Lookup> {
        let is_package = file_name(module).starts_with(b"__init__.");
        let submodule = is_package.then(|| locate(world, folder_of(module), &[name]));
        let hook = world.file(module).and_then(|file| Some(file.at(*file.facts.named(ROOT, "__getattr__").first()?)));
        let is_dynamic = hook.is_some_and(|hook| !lists_its_names(hook.text()));
        match submodule {
            Some(Lookup::Found(_)) => submodule,
            _ if is_dynamic || name.starts_with("__") && GRAMMAR.builtins.has(name) => Some(Lookup::Unknown),
            _ => submodule,
        }
    }

    /// A class's body sees its own names, and the functions inside it do not.
    fn searches(&self, scope: &ScopeAt, start: &ScopeAt) -> bool {
        scope.kind != ScopeKind::Members || scope == start
    }

    fn is_starred(&self, facts: &Facts, name: &str) -> bool {
        facts
            .starred
            .map_or(!name.starts_with('_'), |listed| facts[listed].open || !facts.named(listed, name).is_empty())
    }

    /// A class may call, on itself, what only its subclasses define.
    fn may_supply(&self, world: &World, def: &DefAt, user: &ExprAt) -> bool {
        let is_on_self =
            matches!(user.kind, ExprKind::Member(of, ..) if matches!(user.facts().last_name(of), Some("self" | "cls")));
        let base = world.receiver(user).and_then(|receiver| receiver.members()).filter(|_| is_on_self);
        base.zip(def.owner()).is_some_and(|(base, class)| world.lineage(&class).contains(&Ancestor::Scope(base)))
    }

    /// Scripts that a tool runs, such as a documentation's `conf.py`, are given names by that tool.
    fn is_built(&self, _world: &World, file: &Rc<File>) -> bool {
        file_name(&file.path) != "conf.py"
    }

    fn typing(&self, _language: Language) -> Typing {
        Typing::Dynamic
    }
}

/// Whether a module's `__getattr__` gives out only names that it spells, as one that warns of deprecated names does.
fn lists_its_names(hook: &[u8]) -> bool {
    let compares =
        ["name == \"", "name == '", "name in {", "name in (", "name in ["].iter().any(|test| hook.contains_str(test));
    compares && hook.contains_str("raise AttributeError") && !hook.contains_str(" getattr(")
}

/// The folders above a file that could be on the import path: those that are not packages, and their `src`.
fn roots_above(world: &World, path: &[u8]) -> Rc<[BString]> {
    world.remember(&[&b"python roots "[..], folder_of(path)].concat(), || {
        let is_root = |folder: &&BStr| folder.is_empty() || !world.files.is_file(join(folder, "__init__.py").as_bstr());
        ancestors(path).filter(is_root).flat_map(|folder| [folder.to_owned(), join(folder, "src")]).collect()
    })
}

/// The roots of the projects in a monorepo.
fn project_roots(world: &World) -> Rc<[BString]> {
    world.remember(b"python projects", || {
        let top = world.children(b"".as_bstr(), true);
        let below = top.iter().flat_map(|folder| world.children(folder.as_bstr(), true)).collect_vec();
        let is_project =
            |folder: &BString| world.first_file(["pyproject.toml", "setup.py"].map(|f| join(folder, f))).is_some();
        let projects = top.into_iter().chain(below).filter(is_project);
        projects.flat_map(|folder| [join(&folder, "src"), folder]).chain(["lib".into()]).collect()
    })
}

/// As in Python, a real package or module ends the search, and a bare folder only may be part of a namespace package.
fn locate_under(world: &World, from: &ScopeAt, roots: &[BString], parts: &[&str]) -> Lookup {
    let has_top =
        |root: &&BString| module_file(world, &join(root, parts[0])).is_some_and(|file| file != from.file.path);
    match roots.iter().find(has_top) {
        Some(root) => locate(world, root.as_bstr(), parts),
        None => {
            let others = roots.iter().filter(|root| !world.files.list(join(root, parts[0]).as_bstr()).is_empty());
            others.fold(Lookup::perhaps_missing(), |reach, root| reach.or_else(|| locate(world, root.as_bstr(), parts)))
        }
    }
}

fn module_file(world: &World, stem: &[u8]) -> Option<BString> {
    let endings = ["/__init__.py", ".py", "/__init__.pyi", ".pyi", ".pyx"];
    world.first_file(endings.map(|ending| [stem, ending.as_bytes()].concat().into()))
}

/// A module that is not there may be generated or compiled, so it counts only if it was there before.
fn locate(world: &World, folder: &BStr, parts: &[&str]) -> Lookup {
    let stem = join(folder, parts.join("/"));
    if let Some(file) = module_file(world, &stem).filter(|_| !parts.is_empty()) {
        return Lookup::module(file);
    }
    if !world.files.list(stem.as_bstr()).is_empty() {
        return Lookup::module(join(&stem, "__init__.py"));
    }
    // A plain module may put anything below its name, as `os.path` does.
    let is_plain = |count| world.files.is_file(join(folder, parts[..count].join("/") + ".py").as_bstr());
    if (1..parts.len()).any(is_plain) { Lookup::Unknown } else { Lookup::perhaps_missing() }
}
