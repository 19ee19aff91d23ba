//! What `Cargo.toml` says about a package's crates and dependencies.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};
use toml::{Table, Value};

use crate::lang::facts::Name;
use crate::lang::resolve::World;
use crate::paths::{ancestors, file_name, folder_of, join};

#[derive(Clone)]
pub struct Package {
    pub folder: BString,
    pub is_2015: bool,
    manifest: Rc<Table>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Library,
    Program,
    /// A test, an example or a benchmark.
    Test,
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

/// For each package's folder, those of the packages that list it as a dependency.
fn users_by_folder(world: &World) -> Rc<FxHashMap<BString, FxHashSet<BString>>> {
    world.remember(b"", || {
        let (mut users, mut pending) = (FxHashMap::<_, FxHashSet<_>>::default(), vec![BString::default()]);
        while let Some(folder) = pending.pop() {
            if let Some(package) = Package::in_folder(world, folder.as_bstr()) {
                let used = dependencies(&package.manifest).filter_map(|(key, entry)| package.local(world, key, entry));
                used.for_each(|used| _ = users.entry(used.folder).or_default().insert(folder.clone()));
            }
            pending.extend(world.children(folder.as_bstr(), true));
        }
        Rc::new(users)
    })
}

fn identifier(name: &str) -> Name {
    name.replace('-', "_").into()
}

impl Package {
    /// The package that holds a file.
    pub fn of(world: &World, path: &[u8]) -> Option<Self> {
        world.remember(folder_of(path), || ancestors(path).find_map(|folder| Self::in_folder(world, folder)))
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

    /// The sort of crate of which a file is the root, if it is one.
    pub fn target(&self, path: &BStr) -> Option<Target> {
        const SORTS: [(&str, &str, &str, Target); 4] = [
            ("bin", "src/bin", "autobins", Target::Program),
            ("test", "tests", "autotests", Target::Test),
            ("example", "examples", "autoexamples", Target::Test),
            ("bench", "benches", "autobenches", Target::Test),
        ];
        let is = |relative: &str| *path == join(&self.folder, relative);
        if *path == self.library() {
            return Some(Target::Library);
        }
        if is("src/main.rs") || is(self.setting("package", "build").and_then(Value::as_str).unwrap_or("build.rs")) {
            return Some(Target::Program);
        }
        SORTS.into_iter().find_map(|(section, folder, switch, target)| {
            let listed = self.manifest.get(section).and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
            let is_listed =
                listed.iter().any(|entry| match (entry.get("path"), entry.get("name").and_then(Value::as_str)) {
                    (Some(own), _) => own.as_str().is_some_and(is),
                    (None, name) => name.is_some_and(|name| {
                        is(&format!("{folder}/{name}.rs")) || is(&format!("{folder}/{name}/main.rs"))
                    }),
                });
            let searches =
                self.setting("package", switch).and_then(Value::as_bool).unwrap_or(!self.is_2015 || listed.is_empty());
            let folder = join(&self.folder, folder);
            let is_found =
                folder_of(path) == folder || file_name(path) == "main.rs" && folder_of(folder_of(path)) == folder;
            (is_listed || searches && is_found).then_some(target)
        })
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

    /// The folders of this package and of those that depend on it, however indirectly.
    pub fn dependents(&self, world: &World) -> Rc<[BString]> {
        world.remember(&[&self.folder, &b"\0dependents"[..]].concat(), || {
            let users = users_by_folder(world);
            crate::lang::closure(self.folder.clone(), |folder| users.get(folder).into_iter().flatten().cloned()).into()
        })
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
