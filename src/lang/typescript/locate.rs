//! Finds the file that an import names: by relative path, by `tsconfig.json`, or among the workspace's packages.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use serde_json::Value;

use super::is_typed;
use super::workspace::{json, manifest, packages, strings};
use crate::lang::resolve::{File, World};
use crate::paths::{ancestors, folder_of, join};

const SOURCES: [&str; 4] = [".ts", ".tsx", ".mts", ".cts"];
const DECLARATIONS: [&str; 3] = [".d.ts", ".d.mts", ".d.cts"];
const SCRIPTS: [&str; 4] = [".js", ".jsx", ".mjs", ".cjs"];

/// One import, which leads to the same file from all files of one language in a folder.
struct Search<'a> {
    world: &'a World<'a>,
    from: &'a [u8],
    is_typed: bool,
    specifier: &'a str,
}

#[derive(Clone)]
struct Located(Option<BString>);

/// Each `tsconfig.json` that has a say, with its path, the strongest first.
type Configs = Rc<[(BString, Rc<Value>)]>;

pub fn is_declaration_file(path: &[u8]) -> bool {
    DECLARATIONS.iter().any(|ending| path.ends_with_str(ending))
}

pub fn module(world: &World, from: &File, specifier: &str) -> Option<BString> {
    let search = Search { world, from: &from.path, is_typed: is_typed(from.language), specifier };
    let key = [folder_of(&from.path).as_bytes(), &[0, search.is_typed.into()], specifier.as_bytes()].concat();
    world.remember(&key, || Located(search.run())).0
}

impl Search<'_> {
    fn run(&self) -> Option<BString> {
        if self.specifier.starts_with('.') {
            return self.file_at(&join(folder_of(self.from), self.specifier));
        }
        self.through_config().or_else(|| self.through_imports()).or_else(|| self.in_workspace())
    }

    /// An import may leave out the ending, name the compiled file, or name a folder.
    fn file_at(&self, path: &[u8]) -> Option<BString> {
        let with = |stem: &[u8], endings: &[&str]| {
            self.world.first_file(endings.iter().map(|ending| [stem, ending.as_bytes()].concat().into()))
        };
        // Only the compiler reads declarations in the place of a script.
        let order: [&[&str]; 3] =
            if self.is_typed { [&SOURCES, &DECLARATIONS, &SCRIPTS] } else { [&SCRIPTS, &SOURCES, &DECLARATIONS] };
        let completed = |stem: &[u8]| order.iter().find_map(|endings| with(stem, endings));
        let stem = |endings: &[&str]| endings.iter().find_map(|ending| path.strip_suffix(ending.as_bytes()));
        let found = match stem(&SCRIPTS) {
            Some(stem) => {
                let (typed, exact) =
                    (|| with(stem, &SOURCES).or_else(|| with(stem, &DECLARATIONS)), || with(path, &[""]));
                if self.is_typed { typed().or_else(exact) } else { exact().or_else(typed) }
            }
            None => stem(&DECLARATIONS).map_or_else(|| with(path, &[""]), completed),
        };
        // A path that can only be a folder is not the start of a file's name.
        let is_folder = self.specifier.ends_with(['/', '.']);
        found.or_else(|| completed(path).filter(|_| !is_folder)).or_else(|| completed(&join(path, "index")))
    }

    fn through_imports(&self) -> Option<BString> {
        let (home, manifest) = ancestors(self.from).find_map(|home| Some((home, manifest(self.world, home)?)))?;
        expand(&manifest["imports"], self.specifier).iter().find_map(|target| self.file_at(&join(home, target)))
    }

    fn through_config(&self) -> Option<BString> {
        let configs = configs_above(self.world, self.from)?;
        let option = |name: &str| {
            configs.iter().find_map(|(path, config)| Some((folder_of(path), config["compilerOptions"].get(name)?)))
        };
        let base = option("baseUrl").and_then(|(folder, url)| Some(join(folder, url.as_str()?)));
        let mapped = option("paths").into_iter().flat_map(|(folder, paths)| {
            let folder = base.as_ref().map_or(folder, |base| base.as_bstr());
            expand(paths, self.specifier).into_iter().map(move |target| join(folder, target))
        });
        mapped.chain(base.iter().map(|base| join(base, self.specifier))).find_map(|path| self.file_at(&path))
    }

    fn in_workspace(&self) -> Option<BString> {
        let slash = self.specifier.match_indices('/').nth(self.specifier.starts_with('@').into());
        let (name, rest) = self.specifier.split_at(slash.map_or(self.specifier.len(), |(at, _)| at));
        let folder = ancestors(self.from).find_map(|root| packages(self.world, root).get(name).cloned())?;
        let manifest = manifest(self.world, &folder)?;
        let exports = &manifest["exports"];
        let mut targets = expand(exports, &format!(".{rest}"));
        if rest.is_empty() {
            let has_subpaths = exports.as_object().is_some_and(|keys| keys.keys().any(|key| key.starts_with('.')));
            let entries = ["source", "types", "module", "main"].into_iter().flat_map(|key| strings(&manifest[key]));
            targets.extend(strings(exports).into_iter().filter(|_| !has_subpaths).chain(entries).map(String::from));
        }
        if !self.is_typed {
            targets.sort_by_key(|target| is_declaration_file(target.as_bytes()));
        }
        // Entry points name built files, which are not in the repository. Their sources usually mirror them.
        let sources = targets
            .iter()
            .filter_map(|target| Some(format!("src/{}", target.trim_start_matches("./").split_once('/')?.1)))
            .collect_vec();
        let guesses = [format!("src{rest}"), format!(".{rest}")];
        targets.iter().chain(&sources).chain(&guesses).find_map(|target| self.file_at(&join(&folder, target)))
    }
}

/// Puts what the `*` of a pattern matches into each of its targets.
fn expand(patterns: &Value, specifier: &str) -> Vec<String> {
    let matches =
        patterns.as_object().into_iter().flatten().filter_map(|(pattern, targets)| match pattern.split_once('*') {
            Some((before, after)) => {
                Some((before.len(), specifier.strip_prefix(before)?.strip_suffix(after)?, targets))
            }
            None => (pattern == specifier).then_some((usize::MAX, "", targets)),
        });
    let best = matches.max_by_key(|(length, ..)| *length);
    best.map_or(Vec::new(), |(_, star, targets)| {
        strings(targets).iter().map(|target| target.replace('*', star)).collect()
    })
}

/// The configurations that govern a file.
fn configs_above(world: &World, path: &[u8]) -> Option<Configs> {
    ancestors(path).map(|folder| configs(world, folder)).find(|all| !all.is_empty())
}

pub fn compiler_option(world: &World, path: &[u8], name: &str) -> Option<Value> {
    configs_above(world, path)?.iter().find_map(|(_, config)| config["compilerOptions"].get(name).cloned())
}

/// A folder's own configuration, what that extends, and, as in a solution file, what it refers to beside it.
fn configs(world: &World, folder: &BStr) -> Configs {
    const MAX_CONFIGS: usize = 16;
    world.remember(folder, || {
        let own = world.first_file(["tsconfig.json", "jsconfig.json"].map(|name| join(folder, name)));
        let (mut configs, mut pending) = (Vec::new(), Vec::from_iter(own));
        while let Some(path) = pending.pop().filter(|_| configs.len() < MAX_CONFIGS) {
            let Some(config) = json(world, &path) else { continue };
            let beside = strings(&config["references"])
                .into_iter()
                .filter(|other| other.ends_with(".json") && !other.starts_with(".."));
            let others = beside.chain(strings(&config["extends"])).map(|other| join(folder_of(&path), other));
            let existing = |other: BString| world.first_file([[&other[..], b".json"].concat().into(), other]);
            pending.extend(others.filter_map(existing));
            configs.push((path, config));
        }
        configs.into()
    })
}
