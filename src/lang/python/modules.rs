//! How imports find their files.

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use super::{GRAMMAR, roots};
use crate::lang::facts::ROOT;
use crate::lang::resolve::{Lookup, ScopeAt, World};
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
    let reach = match near.iter().find(has_top) {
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
    if (1..parts.len()).any(is_plain) { Lookup::Unknown } else { Lookup::perhaps_missing() }
}
