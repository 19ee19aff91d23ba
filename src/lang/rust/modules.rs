//! The module tree: which file a `mod` leads to, and which module a file belongs to.

use std::rc::Rc;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use super::manifest::Package;
use crate::lang::facts::{Condition, DefKind, ROOT, ScopeKind};
use crate::lang::resolve::{DefAt, ScopeAt, World, file_name, folder_of, join};

pub fn is_root(world: &World, path: &BStr) -> bool {
    match Package::of(world, path) {
        Some(package) => package.is_root(path),
        None => matches!(file_name(path).as_bytes(), b"lib.rs" | b"main.rs"),
    }
}

/// The file of `mod name;`.
pub fn file_of(world: &World, def: &DefAt) -> Option<BString> {
    let DefKind::FileModule(explicit) = &def.kind else { return None };
    let path = &def.file.path;
    let inline = def.facts().path_to(def.scope).join("/");
    let (beside, below) = (folder_of(path), path.strip_suffix(b".rs").unwrap_or(path).as_bstr());
    // A root, a `mod.rs` and a file that `#[path]` names keep their modules beside them.
    let folders = if is_root(world, path.as_bstr()) || explicit.is_some() && inline.is_empty() {
        [beside, below]
    } else {
        [below, beside]
    };
    let names = match explicit {
        Some(explicit) => vec![explicit.to_string()],
        None => [".rs", "/mod.rs"].map(|ending| format!("{}{ending}", def.name.trim_start_matches("r#"))).into(),
    };
    world.first_file(folders.iter().flat_map(|folder| names.iter().map(|name| join(&join(folder, &inline), name))))
}

/// The `mod` that brings in a file, if there is exactly one where convention puts it.
fn declaration(world: &World, path: &BStr) -> Option<DefAt> {
    world.remember(path, || {
        let stem = path.strip_suffix(b"/mod.rs").or_else(|| path.strip_suffix(b".rs"))?;
        let (folder, name) = (folder_of(stem), file_name(stem).to_str().ok()?);
        let mut parents = vec![join(folder, "mod.rs"), [folder, &b".rs"[..]].concat().into()];
        let package = Package::of(world, path);
        let is_root = |file: &BString| {
            package.as_ref().map_or_else(|| is_root(world, file.as_bstr()), |p| p.is_root(file.as_bstr()))
        };
        // A crate's root can be a module too, but looking would read every file beside it.
        if is_root(&path.into()) && !world.files.is_file(parents[0].as_bstr()) {
            parents.push(join(folder, "main.rs"));
        } else {
            parents.extend(world.children(folder, false).into_iter().filter(is_root));
        }
        let mentions = |parent: &BString| {
            world.files.text(parent.as_bstr()).is_some_and(|text| text.contains_str(format!("mod {name}")))
        };
        let parents = parents.into_iter().unique().filter(|parent| parent != path && mentions(parent));
        let parent = world.file(parents.exactly_one().ok()?.as_bstr())?;
        let mut defs = parent.facts.named(ROOT, name).iter().map(|&id| parent.at(id));
        defs.find(|def| file_of(world, def).is_some_and(|file| file == path))
    })
}

/// The module that holds a scope, then its parent, and so on as far as they are known.
pub fn chain(world: &World, scope: &ScopeAt) -> impl Iterator<Item = ScopeAt> {
    const MAX_DEPTH: usize = 64;
    let module_around = |scope: &ScopeAt| {
        let facts = scope.facts();
        scope.with(facts.enclosing(scope.id).find(|&id| facts[id].kind == ScopeKind::Module).unwrap_or(ROOT))
    };
    let mut last: Option<ScopeAt> = None;
    let next = move || {
        last = match &last {
            None => Some(module_around(scope)),
            Some(module) => Some(match module.parent {
                Some(parent) => module_around(&module.with(parent)),
                None => declaration(world, module.file.path.as_bstr())?.with(ROOT),
            }),
        };
        last.clone()
    };
    std::iter::from_fn(next).take(MAX_DEPTH)
}

pub fn crate_root(world: &World, scope: &ScopeAt) -> Option<ScopeAt> {
    let top = chain(world, scope).last()?;
    // A file directly in `tests/` that another declares as a module is not meant as a crate.
    let is_crate =
        world.remember(&top.file.path, || is_root(world, top.file.path.as_bstr()) && !is_shared(world, &top.file.path));
    is_crate.then_some(top)
}

/// Whether a root is a helper that the roots beside it include, going by its having no entry point.
fn is_shared(world: &World, path: &BString) -> bool {
    let is_entry =
        |text: Arc<[u8]>| ["fn main", "test]", "_main!", "bench]"].iter().any(|mark| text.contains_str(mark));
    let is_found = [&b"tests"[..], b"examples", b"benches"].contains(&file_name(folder_of(path)).as_bytes());
    is_found && !world.files.text(path.as_bstr()).is_some_and(|text| text.contains_str("mod ") || is_entry(text))
}

/// The `cfg` conditions of a definition, with those of its module if `other` is in another file.
pub fn conditions(world: &World, def: &DefAt, other: &DefAt) -> Option<Vec<Condition>> {
    let mut conditions = def.conditions.clone();
    if !Rc::ptr_eq(&def.file, &other.file) {
        let root = crate_root(world, &def.with(def.scope))?;
        (Some(root) == crate_root(world, &other.with(other.scope))).then_some(())?;
        conditions.extend(file_conditions(world, &def.with(ROOT)));
    }
    Some(conditions)
}

/// The `cfg` conditions of the `mod` items that lead to a file.
pub fn file_conditions(world: &World, top: &ScopeAt) -> Vec<Condition> {
    let declarations = chain(world, top).filter_map(|module| declaration(world, module.file.path.as_bstr()));
    declarations.flat_map(|def| def.conditions.clone()).collect()
}

/// The files of the same crate that have the word on a line of the wanted sort.
pub fn files_with(world: &World, beside: &[u8], word: &str, is_wanted: impl Fn(&[u8]) -> bool) -> Vec<BString> {
    let package = Package::of(world, beside).map_or_else(|| folder_of(beside).into(), |package| package.folder);
    let top = beside[package.len()..].trim_start_with(|c| c == '/').split_once_str("/").map(|(top, _)| top);
    let folder = join(&package, top.unwrap_or_default());
    let sources: Rc<[(BString, Arc<[u8]>)]> = world.remember(&folder, || {
        let (mut sources, mut pending) = (Vec::new(), vec![folder.clone()]);
        while let Some(folder) = pending.pop() {
            let files = world.children(folder.as_bstr(), false).into_iter().filter(|file| file.ends_with(b".rs"));
            sources.extend(
                files
                    .filter_map(|file| Some((world.files.text(file.as_bstr())?, file)))
                    .map(|(text, file)| (file, text)),
            );
            pending.extend(world.children(folder.as_bstr(), true));
        }
        sources.into()
    });
    let has_line =
        |text: &[u8]| crate::lang::occurrences(text, word).any(|at| is_wanted(crate::lang::line_around(text, at)));
    sources.iter().filter(|(_, text)| has_line(text)).map(|(path, _)| path.clone()).collect()
}
