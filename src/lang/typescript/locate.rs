//! Finds the file that an import names: by relative path, by `tsconfig.json`, or among the workspace's packages.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use serde_json::Value;

use crate::lang::resolve::{World, ancestors, file_name, folder_of, join};

pub fn module(world: &World, from: &[u8], specifier: &str) -> Option<BString> {
    let folder = folder_of(from);
    if specifier.starts_with('.') {
        return file_at(world, &join(folder, specifier));
    }
    let config = ancestors(from)
        .find_map(|folder| world.first_file(["tsconfig.json", "jsconfig.json"].map(|name| join(folder, name))));
    config.and_then(|config| through_config(world, config, specifier)).or_else(|| {
        if specifier.starts_with('#') {
            through_imports(world, from, specifier)
        } else {
            in_workspace(world, specifier)
        }
    })
}

fn json(world: &World, path: &BStr) -> Option<Rc<Value>> {
    let parse = |text: &[u8]| {
        jsonc_parser::parse_to_serde_value::<Value>(
            text.to_str().ok()?.trim_start_matches('\u{feff}'),
            &Default::default(),
        )
        .ok()
    };
    world.remember(path, || parse(&world.files.text(path)?).map(Rc::new))
}

/// An import may leave out the ending, name the compiled file, or name a folder.
fn file_at(world: &World, path: &[u8]) -> Option<BString> {
    let stem = [".js", ".jsx", ".mjs", ".cjs", ".d.ts"]
        .iter()
        .find_map(|ending| path.strip_suffix(ending.as_bytes()))
        .unwrap_or(path);
    let endings = [".ts", ".tsx", ".mts", ".cts", ".d.ts", ".js", ".jsx", ".mjs", ".cjs"];
    let with_endings = |stem: &[u8]| endings.map(|ending| BString::from([stem, ending.as_bytes()].concat()));
    let (typed, exact) = (with_endings(stem).into_iter().take(5), [BString::from(path)]);
    world.first_file(typed.chain(exact).chain(with_endings(path)).chain(with_endings(&join(path, "index"))))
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

/// Every string in a value, such as the files of an export's conditions.
fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(items) => items.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn through_imports(world: &World, from: &[u8], specifier: &str) -> Option<BString> {
    let (home, manifest) =
        ancestors(from).find_map(|home| Some((home, json(world, join(home, "package.json").as_bstr())?)))?;
    expand(&manifest["imports"], specifier).iter().find_map(|target| file_at(world, &join(home, target)))
}

fn through_config(world: &World, config: BString, specifier: &str) -> Option<BString> {
    const MAX_CONFIGS: usize = 16;
    // The file itself, what it extends, and, as in a solution file, what it refers to in its own folder.
    let (mut configs, mut pending) = (Vec::new(), vec![config]);
    while let Some(path) = pending.pop().filter(|_| configs.len() < MAX_CONFIGS) {
        let Some(config) = json(world, path.as_bstr()) else { continue };
        let beside = strings(&config["references"])
            .into_iter()
            .filter(|other| other.ends_with(".json") && !other.starts_with(".."));
        let others = beside.chain(strings(&config["extends"])).map(|other| join(folder_of(&path), other));
        pending.extend(others.filter_map(|other| world.first_file([[&other[..], b".json"].concat().into(), other])));
        configs.push((path, config));
    }
    let option = |name: &str| {
        configs.iter().find_map(|(path, config)| Some((folder_of(path), config["compilerOptions"].get(name)?)))
    };
    let base = option("baseUrl").and_then(|(folder, url)| Some(join(folder, url.as_str()?)));
    let mapped = option("paths").into_iter().flat_map(|(folder, paths)| {
        let folder = base.as_ref().map_or(folder, |base| base.as_bstr());
        expand(paths, specifier).into_iter().map(move |target| join(folder, target))
    });
    mapped.chain(base.iter().map(|base| join(base, specifier))).find_map(|path| file_at(world, &path))
}

/// The folder and manifest of each package in the repository.
fn packages(world: &World) -> Rc<[(BString, Rc<Value>)]> {
    const MAX_DEPTH: usize = 3;
    world.remember(b"", || {
        let root = json(world, b"package.json".as_bstr());
        let is_workspace = root.is_some_and(|root| root.get("workspaces").is_some())
            || world.files.is_file(b"pnpm-workspace.yaml".as_bstr());
        let (mut packages, mut level) = (Vec::new(), vec![BString::default()]);
        for _ in 0..=if is_workspace { MAX_DEPTH } else { 0 } {
            let manifests = level
                .iter()
                .filter_map(|folder| Some((folder.clone(), json(world, join(folder, "package.json").as_bstr())?)));
            packages.extend(manifests);
            let below = level.iter().filter(|_| is_workspace).flat_map(|folder| world.children(folder.as_bstr(), true));
            level = below.filter(|folder| file_name(folder) != "node_modules").collect();
        }
        packages.into()
    })
}

fn in_workspace(world: &World, specifier: &str) -> Option<BString> {
    let packages = packages(world);
    let (folder, manifest, rest) = packages.iter().find_map(|(folder, manifest)| {
        let rest = specifier
            .strip_prefix(manifest["name"].as_str()?)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
        Some((folder, manifest, rest))
    })?;
    let exports = &manifest["exports"];
    let mut targets = expand(exports, &format!(".{rest}"));
    if rest.is_empty() {
        let has_subpaths = exports.as_object().is_some_and(|keys| keys.keys().any(|key| key.starts_with('.')));
        let entries = ["source", "types", "module", "main"].into_iter().flat_map(|key| strings(&manifest[key]));
        targets.extend(strings(exports).into_iter().filter(|_| !has_subpaths).chain(entries).map(String::from));
    }
    // Entry points name built files, which are not in the repository. Their sources usually mirror them.
    let sources = targets
        .iter()
        .filter_map(|target| Some(format!("src/{}", target.trim_start_matches("./").split_once('/')?.1)))
        .collect_vec();
    let guesses = [format!("src{rest}"), format!(".{rest}")];
    targets.iter().chain(&sources).chain(&guesses).find_map(|target| file_at(world, &join(folder, target)))
}
