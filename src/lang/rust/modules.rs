//! The module tree: which file a `mod` leads to, and which module a file belongs to.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use super::manifest::{Package, Target};
use super::search::{has_word, texts_below};
use crate::lang::facts::{Condition, DefKind, Name, ROOT, ScopeKind};
use crate::lang::resolve::{DefAt, ScopeAt, World};
use crate::paths::{ancestors, file_name, folder_of, join};

/// The sort of crate of which a file is the root, if it is one.
pub fn target(world: &World, path: &BStr) -> Option<Target> {
    world.remember(path, || match (Package::of(world, path), file_name(path).as_bytes()) {
        (Some(package), _) => package.target(path),
        (None, b"lib.rs") => Some(Target::Library),
        (None, name) => (name == b"main.rs").then_some(Target::Program),
    })
}

pub fn is_root(world: &World, path: &BStr) -> bool {
    target(world, path).is_some()
}

/// The file of `mod name;`.
pub fn file_of(world: &World, def: &DefAt) -> Option<BString> {
    let DefKind::FileModule(explicit) = &def.kind else { return None };
    world.remember(&def.key("mod"), || find_file(world, def, explicit.as_ref()))
}

fn find_file(world: &World, def: &DefAt, explicit: Option<&Name>) -> Option<BString> {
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

/// The `mod` that brings in a file, unless several files have one.
fn declaration(world: &World, path: &BStr) -> Option<DefAt> {
    world.remember(path, || {
        let stem = path.strip_suffix(b"/mod.rs").or_else(|| path.strip_suffix(b".rs"))?;
        let name = file_name(stem).to_str().ok()?;
        let declared_in = |parents: Vec<BString>, word: &str| {
            let has_it = |parent: &BString| {
                parent != path && world.files.text(parent.as_bstr()).is_some_and(|text| has_word(&text, word))
            };
            let files = parents.into_iter().unique().filter(has_it).filter_map(|parent| world.file(parent.as_bstr()));
            let found = files.filter_map(|file| {
                let mut defs = file
                    .facts
                    .def_ids()
                    .filter(|&id| matches!(file.facts[id].kind, DefKind::FileModule(_)))
                    .map(|id| file.at(id));
                defs.find(|def| file_of(world, def).is_some_and(|own| own == path))
            });
            Some(found.take(2).collect_vec()).filter(|found| !found.is_empty())
        };
        // A crate's root can be a module too, but looking would read every file beside it.
        if is_root(world, path) {
            let parents = ["mod.rs", "main.rs"].map(|parent| join(folder_of(stem), parent));
            return declared_in(parents.into(), name)?.into_iter().exactly_one().ok();
        }
        let package = Package::of(world, path);
        let top = package.as_ref().map_or(folder_of(stem), |package| package.folder.as_bstr());
        // The parent is further up if the `mod` stands in an inline module.
        let by_convention = ancestors(stem).take_while(|folder| folder.len() >= top.len()).find_map(|folder| {
            let roots = world.children(folder, false).into_iter().filter(|file| is_root(world, file.as_bstr()));
            declared_in(
                [join(folder, "mod.rs"), [folder, &b".rs"[..]].concat().into()].into_iter().chain(roots).collect(),
                name,
            )
        });
        let by_path = || {
            let texts = texts_below(world, package.as_ref()?.folder.as_bstr());
            let spelled = |word: &str| {
                Vec::from_iter(texts.iter().filter(|text| has_word(&text.bytes, word)).map(|text| text.path.clone()))
            };
            let beside = spelled(name).into_iter().filter(|other| folder_of(other) == folder_of(stem));
            declared_in(spelled(file_name(path).to_str().ok()?).into_iter().chain(beside).collect(), "mod")
        };
        by_convention.or_else(by_path)?.into_iter().exactly_one().ok()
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
                None => {
                    declaration(world, module.file.path.as_bstr()).map(|def| module_around(&def.with(def.scope)))?
                }
            }),
        };
        last.clone()
    };
    std::iter::from_fn(next).take(MAX_DEPTH)
}

pub fn crate_root(world: &World, scope: &ScopeAt) -> Option<ScopeAt> {
    let is_crate = |top: &ScopeAt| is_root(world, top.file.path.as_bstr());
    world.remember(&[&scope.file.path, &b"\0root"[..]].concat(), || {
        let top = chain(world, &scope.with(ROOT)).last()?;
        if is_crate(&top) { Some(top) } else { including_root(world, top.file.path.as_bstr()) }
    })
}

/// The only crate root above a file that has `include!`, which may bring in a generated `mod` for the file.
fn including_root(world: &World, path: &BStr) -> Option<ScopeAt> {
    let package = Package::of(world, path)?;
    let above = ancestors(path).take_while(|folder| folder.len() > package.folder.len());
    let roots = above.flat_map(|folder| world.children(folder, false)).filter(|file| is_root(world, file.as_bstr()));
    let tops = roots.filter_map(|root| Some(world.file(root.as_bstr())?.at(ROOT)));
    tops.filter(|top| top.open).exactly_one().ok()
}

/// The sort of crate that a scope is in.
pub fn target_of(world: &World, scope: &ScopeAt) -> Option<Target> {
    target(world, crate_root(world, scope)?.file.path.as_bstr())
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
