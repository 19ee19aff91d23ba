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

    /// A dependency that is in the repository.
    fn local(&self, world: &World, key: &str, entry: &Value) -> Option<Self> {
        match entry.get("workspace") {
            Some(_) => ancestors(&join(&self.folder, "Cargo.toml")).find_map(|folder| {
                let workspace = manifest_in(world, folder)?;
                let path = workspace.get("workspace")?.get("dependencies")?.get(key)?.get("path")?.as_str()?;
                Self::in_folder(world, join(folder, path).as_bstr())
            }),
            None => Self::in_folder(world, join(&self.folder, entry.get("path")?.as_str()?).as_bstr()),
        }
    }

    /// Each crate that the package's code can name, with its root file if that is in the repository.
    pub fn crates(&self, world: &World) -> Rc<[(Name, Option<BString>)]> {
        world.remember(&self.folder, || {
            let root = |package: &Self| world.first_file([package.library()]);
            let mut crates = Vec::new();
            for (key, entry) in dependencies(&self.manifest) {
                let local = self.local(world, key, entry);
                let names = [Some(identifier(key)), local.as_ref().and_then(Self::library_name)];
                crates.extend(names.into_iter().flatten().map(|name| (name, local.as_ref().and_then(root))));
            }
            crates.extend(self.library_name().zip(root(self).map(Some)));
            crates.into()
        })
    }
}
