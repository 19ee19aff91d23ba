//! What `Cargo.toml` says about a package's crates and dependencies.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use toml::{Table, Value};

use crate::lang::facts::Name;
use crate::lang::resolve::{World, ancestors, file_name, folder_of, join};

pub struct Package {
    pub folder: BString,
    pub is_2015: bool,
    manifest: Rc<Table>,
}

fn manifest_in(world: &World, folder: &BStr) -> Option<Rc<Table>> {
    let path = join(folder, "Cargo.toml");
    world.remember(&path, || toml::from_slice(&world.files.text(path.as_bstr())?).ok().map(Rc::new))
}

fn dependencies(manifest: &Table) -> impl Iterator<Item = (&String, &Value)> {
    let targets = manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let sections = std::iter::once(manifest).chain(targets.filter_map(Value::as_table)).flatten();
    sections.filter(|(key, _)| key.ends_with("dependencies")).filter_map(|(_, list)| list.as_table()).flatten()
}

fn identifier(name: &str) -> Name {
    name.replace('-', "_").into()
}

/// The crates that a manifest lets its code name.
pub fn dependency_names(text: &[u8]) -> Vec<Name> {
    toml::from_slice(text)
        .map(|manifest| dependencies(&manifest).map(|(name, _)| identifier(name)).collect())
        .unwrap_or_default()
}

impl Package {
    /// The package that holds a file.
    pub fn of(world: &World, path: &[u8]) -> Option<Self> {
        ancestors(path).find_map(|folder| Self::in_folder(world, folder))
    }

    fn in_folder(world: &World, folder: &BStr) -> Option<Self> {
        let manifest = manifest_in(world, folder)?;
        let edition = manifest.get("package")?.get("edition");
        let is_2015 = edition.is_none_or(|edition| edition.as_str() == Some("2015"));
        Some(Self { folder: folder.into(), is_2015, manifest })
    }

    fn setting(&self, section: &str, key: &str) -> Option<&Value> {
        self.manifest.get(section)?.get(key)
    }

    fn library(&self) -> BString {
        join(&self.folder, self.setting("lib", "path").and_then(Value::as_str).unwrap_or("src/lib.rs"))
    }

    fn library_name(&self) -> Option<Name> {
        self.setting("lib", "name").or_else(|| self.setting("package", "name"))?.as_str().map(identifier)
    }

    /// Whether a file is the root of one of the package's crates.
    pub fn is_root(&self, path: &BStr) -> bool {
        let listed =
            ["bin", "test", "example", "bench"].into_iter().filter_map(|kind| self.manifest.get(kind)?.as_array());
        let mut listed =
            listed.flatten().filter_map(|target| target.get("path")?.as_str()).chain(["src/main.rs", "build.rs"]);
        let folder = if file_name(path) == "main.rs" { folder_of(folder_of(path)) } else { folder_of(path) };
        let found_by_cargo =
            [("src/bin", "autobins"), ("tests", "autotests"), ("examples", "autoexamples"), ("benches", "autobenches")];
        let is_found = |(place, switch): (&str, &str)| {
            [folder, folder_of(path)].contains(&join(&self.folder, place).as_bstr())
                && self.setting("package", switch).and_then(Value::as_bool) != Some(false)
        };
        *path == self.library()
            || listed.any(|root| *path == join(&self.folder, root))
            || found_by_cargo.into_iter().any(is_found)
    }

    /// `None` if the package's code cannot name this crate, and otherwise its root file if it is in the repository.
    pub fn dependency(&self, world: &World, name: &str) -> Option<Option<BString>> {
        let in_repository = |package: &Self| world.first_file([package.library()]);
        let local = |key: &str, entry: &Value| match entry.get("workspace") {
            Some(_) => ancestors(&join(&self.folder, "Cargo.toml")).find_map(|folder| {
                let workspace = manifest_in(world, folder)?;
                let path = workspace.get("workspace")?.get("dependencies")?.get(key)?.get("path")?.as_str()?;
                Self::in_folder(world, join(folder, path).as_bstr())
            }),
            None => Self::in_folder(world, join(&self.folder, entry.get("path")?.as_str()?).as_bstr()),
        };
        if let Some((key, entry)) = dependencies(&self.manifest).find(|(key, _)| identifier(key) == name) {
            return Some(local(key, entry).as_ref().and_then(in_repository));
        }
        let is_named = |package: &Self| package.library_name().is_some_and(|own| own == name);
        if is_named(self) {
            return in_repository(self).map(Some);
        }
        let mut locals = dependencies(&self.manifest).filter_map(|(key, entry)| local(key, entry));
        locals.find(is_named).map(|package| in_repository(&package))
    }
}
