//! How imports find their files.

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use super::{GRAMMAR, roots};
use crate::lang::facts::ROOT;
use crate::lang::resolve::{Lookup, ScopeAt, World};
use crate::lang::{Language, occurrences};
use crate::paths::{ancestors, file_name, folder_of, join};

pub fn import(world: &World, from: &ScopeAt, specifier: &str) -> Lookup {
    let (path, dotted) = (&from.file.path, specifier.trim_start_matches('.'));
    let parts = dotted.split_terminator('.').collect_vec();
    if let Some(levels_up) = (specifier.len() - dotted.len()).checked_sub(1) {
        return ancestors(path).nth(levels_up).map_or(Lookup::Unknown, |folder| locate(world, folder, &parts));
    }
    // The empty specifier is the file itself, as `__all__` sees it.
    let Some(top) = parts.first() else { return Lookup::module(path.clone()) };
    if GRAMMAR.standard.has(top) {
        return Lookup::outside(parts[parts.len() - 1]);
    }
    // As in Python, a real package or module ends the search. A bare folder may be part of a namespace package.
    let has_top = |root: &&BString| module_file(world, &join(root, top)).is_some_and(|file| file != *path);
    let in_namespace = |roots: &[BString]| {
        let holders = roots.iter().filter(|root| !world.files.list(join(root, top).as_bstr()).is_empty());
        holders.fold(Lookup::perhaps_missing(), |reach, root| reach.or_else(|| locate(world, root.as_bstr(), &parts)))
    };
    let near = roots::above(world, path);
    // `shop.cart` is in the namespace package `shop/`, also if that holds a `shop.py`.
    let is_package_itself = |root: &&BString| {
        parts.len() > 1
            && file_name(root) == *top
            && module_file(world, &join(root, top)).is_some_and(|file| folder_of(&file) == **root)
    };
    let reach = match near.iter().filter(|root| !is_package_itself(root)).find(has_top) {
        Some(root) => locate(world, root.as_bstr(), &parts),
        None => in_namespace(&near),
    };
    reach.or_else(|| {
        let far = roots::elsewhere(world, path, top);
        let holders = far.iter().filter(has_top).map(|root| locate(world, root.as_bstr(), &parts));
        match holders.filter(|reach| !matches!(reach, Lookup::Missing(_))).at_most_one() {
            Ok(Some(only)) => only,
            Ok(None) => in_namespace(&far.iter().filter(|root| !near.contains(root)).cloned().collect_vec()),
            // Nothing says which of them is installed.
            Err(_) => Lookup::Unknown,
        }
    })
}

pub fn submodule(world: &World, module: &BStr, name: &str) -> Option<Lookup> {
    let is_package = file_name(module).starts_with(b"__init__.");
    let submodule = is_package.then(|| locate(world, folder_of(module), &[name]));
    let hook = world.file(module).and_then(|file| Some(file.at(*file.facts.named(ROOT, "__getattr__").first()?)));
    // The reader counts a hook that lists its names among the module's macros.
    let is_dynamic = hook.is_some_and(|hook| !hook.facts()[ROOT].macros.contains(&crate::lang::hash(hook.text())));
    match submodule {
        Some(Lookup::Found(_)) => submodule,
        _ if is_dynamic || name.starts_with("__") && GRAMMAR.builtins.has(name) => Some(Lookup::Unknown),
        _ => submodule,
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
    let package = world.file(join(folder_of(&stem), "__init__.py").as_bstr());
    let is_registered = package.zip(parts.last()).is_some_and(|(package, &name)| package.facts.may_set(&name.into()));
    if is_registered || (1..parts.len()).any(is_plain) { Lookup::Unknown } else { Lookup::perhaps_missing() }
}

/// An importer spells the module's name, unless the import is relative to its package or pytest does it.
pub fn importers(world: &World, module: &BStr) -> Option<Vec<BString>> {
    const MAX_SEARCHES: usize = 8;
    let (mut modules, mut places) = (vec![BString::from(module)], Vec::new());
    for next in 0..MAX_SEARCHES {
        let Some(module) = modules.get(next).cloned() else { return Some(places) };
        let (language, path) = (Language::of(module.as_bstr())?, module.as_bstr());
        let serves_folder = language.is_index(path) || file_name(path) == "conftest.py";
        places.push(if serves_folder { folder_of(path) } else { path }.into());
        let name = language.module_name(path);
        let in_package = if serves_folder { world.files.spelling("import") } else { Vec::new() };
        let in_package = in_package.into_iter().filter(|user| user.starts_with(folder_of(path)));
        for user in world.files.spelling(&name).into_iter().chain(in_package) {
            if !modules.contains(&user) && may_pass_on(world, user.as_bstr(), &name, serves_folder) {
                modules.push(user.clone());
            }
            places.push(user);
        }
    }
    None
}

/// Whether a file has a star import of a module, or imports it under another name.
fn may_pass_on(world: &World, path: &BStr, module: &str, is_package: bool) -> bool {
    let Some(text) = world.files.text(path) else { return false };
    let is_followed_by = |word, next: &[u8]| {
        occurrences(&text, word).any(|at| text[at + word.len()..].trim_ascii_start().starts_with(next))
    };
    let file = (is_followed_by("import", b"*") || is_followed_by(module, b"as")).then(|| world.file(path)).flatten();
    file.is_some_and(|file| {
        let facts = &file.facts;
        let names_it = |id| {
            facts
                .last_name(id)
                .is_some_and(|dotted| dotted.rsplit('.').next() == Some(module) || is_package && dotted.ends_with('.'))
        };
        let mut renamed = facts.defs.iter().filter(|def| def.name != module).filter_map(|def| def.source());
        facts[ROOT].includes.iter().any(|&(star, _)| names_it(star)) || renamed.any(names_it)
    })
}
