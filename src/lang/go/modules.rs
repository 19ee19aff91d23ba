//! Where an import path leads, by `go.mod` and `go.work`.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};

use crate::lang::resolve::World;
use crate::paths::{ancestors, folder_of, join};

pub enum Home {
    /// A folder of this repository, which need not exist.
    Folder(BString),
    /// The standard library or a required module.
    Outside,
}

/// The modules that a file can import from.
#[derive(Default)]
pub struct Modules {
    /// The file's own, those of its workspace and those that are replaced by a folder, each with its folder.
    local: Vec<(String, BString)>,
    pub required: Vec<String>,
}

impl Modules {
    pub fn around(world: &World, path: &[u8]) -> Rc<Self> {
        world.remember(folder_of(path), || {
            let mut modules = Self::default();
            let nearest = |name| ancestors(path).find_map(|folder| Manifest::read(world, folder, name));
            for manifest in ["go.mod", "go.work"].into_iter().filter_map(nearest) {
                modules.add(world, &manifest);
            }
            Rc::new(modules)
        })
    }

    fn add(&mut self, world: &World, manifest: &Manifest) {
        let module_in = |relative: &str| Manifest::read(world, join(&manifest.folder, relative).as_bstr(), "go.mod");
        for directive in &manifest.directives {
            match directive.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                ["module", name] => self.local.push((name.into(), manifest.folder.clone())),
                ["require", name, ..] => self.required.push(name.into()),
                ["replace", name, .., "=>", folder] if folder.starts_with('.') => {
                    self.local.extend(module_in(folder).map(|module| (name.into(), module.folder.clone())));
                }
                ["use", folder] => module_in(folder).into_iter().for_each(|module| self.add_member(&module)),
                _ => {}
            }
        }
    }

    /// In a workspace, each module may import the others and whatever they require.
    fn add_member(&mut self, module: &Manifest) {
        self.local.extend(module.named_by("module").map(|name| (name, module.folder.clone())));
        self.required.extend(module.named_by("require"));
    }

    pub fn is_empty(&self) -> bool {
        self.local.is_empty()
    }

    /// The module with the longest path that leads to the package provides it. `None` if there is none.
    pub fn home_of(&self, package: &str) -> Option<Home> {
        let below = |module: &str| package.strip_prefix(module).filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let required = self.required.iter().filter_map(|module| below(module)).map(str::len).min();
        let local = self.local.iter().filter_map(|(module, folder)| Some((below(module)?, folder)));
        match local.min_by_key(|(rest, _)| rest.len()) {
            Some((rest, folder)) if required.is_none_or(|other| rest.len() <= other) => {
                Some(Home::Folder(join(folder, rest)))
            }
            _ => (required.is_some() || is_standard(package)).then_some(Home::Outside),
        }
    }
}

/// Go keeps the paths that start with no host name for its standard library.
pub fn is_standard(package: &str) -> bool {
    !package.split('/').next().is_some_and(|host| host.contains('.'))
}

struct Manifest {
    folder: BString,
    /// The words of each. One in a block starts with that block's verb.
    directives: Vec<Vec<String>>,
}

impl Manifest {
    fn read(world: &World, folder: &BStr, name: &str) -> Option<Rc<Self>> {
        let path = join(folder, name);
        world.remember(&path, || {
            let directives = directives(&world.files.text(path.as_bstr())?.to_str_lossy());
            Some(Rc::new(Self { folder: folder.into(), directives }))
        })
    }

    fn named_by(&self, verb: &str) -> impl Iterator<Item = String> {
        self.directives.iter().filter(move |words| words[0] == verb).filter_map(|words| words.get(1).cloned())
    }
}

fn directives(text: &str) -> Vec<Vec<String>> {
    let (mut directives, mut block) = (Vec::new(), None);
    for line in text.lines() {
        let code = line.split("//").next().unwrap_or_default().trim();
        match code.strip_suffix('(') {
            Some(verb) => block = Some(verb.trim()),
            None if code == ")" => block = None,
            None if code.is_empty() => {}
            None => {
                let words = block.into_iter().chain(code.split_whitespace());
                directives.push(words.map(|word| word.trim_matches(['"', '`']).to_owned()).collect());
            }
        }
    }
    directives
}
