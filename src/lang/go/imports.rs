//! What an import leads to, and the name that it gives.
//!
//! An import that states no name gives that of the package clause, which the importing file does not show. Its definition
//! has the name that the path suggests, and the clause has the last word wherever it can be read.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use super::modules::{Home, Modules, is_standard};
use super::package::Package;
use crate::lang::facts::{DefKind, ExprKind, Name, ROOT};
use crate::lang::resolve::{DefAt, File, Lookup, World};
use crate::lang::{closure, occurrences};
use crate::paths::folder_of;

pub fn resolve(world: &World, from: &File, path: &str) -> Lookup {
    match Modules::around(world, &from.path).home_of(path) {
        Some(Home::Folder(folder)) => imported_file(world, from, &folder)
            .map_or_else(Lookup::perhaps_missing, |file| Lookup::module(file.path.clone())),
        Some(Home::Outside) => Lookup::outside(path),
        None => Lookup::perhaps_missing(),
    }
}

/// A package's outside tests also see what its inside tests define.
fn imported_file(world: &World, from: &File, folder: &BString) -> Option<Rc<File>> {
    Package::in_folder(world, folder.as_bstr()).imported_file(world, folder == folder_of(&from.path))
}

/// The files of a package and of all that import it, however indirectly.
pub fn dependents(world: &World, folder: &BStr) -> Rc<[BString]> {
    world.remember(&[folder, &b"\0dependents"[..]].concat(), || {
        let users = users_by_folder(world);
        let folders = closure(BString::from(folder), |folder| users.get(folder).into_iter().flatten().cloned());
        folders.iter().flat_map(|folder| world.children(folder.as_bstr(), false)).collect()
    })
}

/// For each package's folder, those of the packages that may import it. Imports come before any function.
fn users_by_folder(world: &World) -> Rc<FxHashMap<BString, FxHashSet<BString>>> {
    world.remember(b"", || {
        let mut users = FxHashMap::<_, FxHashSet<_>>::default();
        for path in world.files.spelling("import") {
            let (text, modules) = (world.files.text(path.as_bstr()).unwrap_or_default(), Modules::around(world, &path));
            let last = occurrences(&text, "import").last().unwrap_or(0);
            let head = &text[..text[last..].find("\nfunc ").map_or(text.len(), |end| last + end)];
            let quoted = head.split(|byte| b"\"`".contains(byte)).filter(|piece| !piece.contains(&b'\n'));
            for home in quoted.filter_map(|piece| modules.home_of(piece.to_str().ok()?)) {
                if let Home::Folder(folder) = home {
                    users.entry(folder).or_default().insert(folder_of(&path).into());
                }
            }
        }
        Rc::new(users)
    })
}

/// The last part of the path, without a version or a `go-`.
pub fn suggested_name(path: &str) -> &str {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    let last = last.trim_start_matches("go-").trim_start_matches("go.").trim_end_matches("-go");
    last.split('.').next().unwrap_or(last)
}

/// A name that no scope defines may still be that of an imported package.
pub fn package_named(world: &World, file: &Rc<File>, name: &str) -> Lookup {
    if !is_qualifier(file, name) {
        return Lookup::missing();
    }
    let mut lookup = Lookup::perhaps_missing();
    for import in file.at(ROOT).defs() {
        let Some(path) = unnamed_path(&import) else { continue };
        match declared_name(world, &import) {
            Some(declared) if declared == name => return resolve(world, file, path),
            // Every import is used, so one that is not used by its suggested name has another.
            None if !is_qualifier(file, &import.name) => lookup = Lookup::Unknown,
            _ => {}
        }
    }
    lookup
}

/// False for an import whose package clause shows that its path misleads.
pub fn has_its_name(world: &World, def: &DefAt) -> bool {
    declared_name(world, def).is_none_or(|declared| declared == def.name)
}

/// The name that an import gives without stating it, if that can be known.
fn declared_name(world: &World, import: &DefAt) -> Option<Name> {
    let path = unnamed_path(import)?;
    match Modules::around(world, &import.file.path).home_of(path)? {
        Home::Folder(folder) => Some(imported_file(world, &import.file, &folder)?.facts.package.clone()),
        Home::Outside => is_standard(path).then(|| import.name.clone()),
    }
}

fn unnamed_path(def: &DefAt) -> Option<&str> {
    let DefKind::Import(source) = def.kind else { return None };
    let ExprKind::Import(path) = &def.facts()[source].kind else { return None };
    matches!(def.text().first(), Some(b'"' | b'`')).then_some(path)
}

/// Whether the file has the word before a dot.
fn is_qualifier(file: &File, word: &str) -> bool {
    let text = &file.text;
    occurrences(text, word).any(|at| text[at + word.len()..].trim_ascii_start().starts_with(b"."))
}
