//! The packages that a manifest lets each other import by name.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::lang::resolve::World;
use crate::paths::{file_name, join};

/// The folder of each package, by its name.
type Packages = Rc<FxHashMap<String, BString>>;

pub fn json(world: &World, path: &[u8]) -> Option<Rc<Value>> {
    let parse = |text: &[u8]| {
        let text = text.to_str().ok()?.trim_start_matches('\u{feff}');
        jsonc_parser::parse_to_serde_value::<Value>(text, &Default::default()).ok()
    };
    world.remember(path, || parse(&world.files.text(path.as_bstr())?).map(Rc::new))
}

pub fn manifest(world: &World, folder: &[u8]) -> Option<Rc<Value>> {
    json(world, &join(folder, "package.json"))
}

/// Every string in a value, such as the files of an export's conditions.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(items) => items.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// The package in this folder, and the members of the workspace whose root it is.
pub fn packages(world: &World, root: &BStr) -> Packages {
    world.remember(root, || {
        let (mut folders, mut excluded) = (vec![root.to_owned()], Vec::new());
        for glob in globs(world, root) {
            let (glob, list) = glob.strip_prefix('!').map_or((&*glob, &mut folders), |glob| (glob, &mut excluded));
            list.extend(glob.split('/').fold(vec![root.to_owned()], |found, part| step(world, found, part)));
        }
        let excluded: FxHashSet<_> = excluded.into_iter().collect();
        let members = folders.into_iter().rev().filter(|folder| !excluded.contains(folder));
        Rc::new(
            members.filter_map(|folder| Some((manifest(world, &folder)?["name"].as_str()?.into(), folder))).collect(),
        )
    })
}

fn globs(world: &World, root: &BStr) -> Vec<String> {
    let mut globs = world
        .files
        .text(join(root, "pnpm-workspace.yaml").as_bstr())
        .map_or(Vec::new(), |text| yaml_list(&text.to_str_lossy(), "packages:"));
    for (file, key) in [("package.json", "workspaces"), ("lerna.json", "packages")] {
        if let Some(config) = json(world, &join(root, file)) {
            let list = &config[key];
            globs.extend(strings(list.get("packages").unwrap_or(list)).into_iter().map(String::from));
        }
    }
    globs
}

/// The strings under a key at the top of a YAML file, whether they stand in lines or in brackets.
fn yaml_list(text: &str, key: &str) -> Vec<String> {
    let mut lines = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    let first = lines.find_map(|line| line.strip_prefix(key));
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let items = first.into_iter().chain(rest).flat_map(|line| line.trim().trim_start_matches("- ").split(", "));
    let items = items.map(|item| item.trim_matches([' ', '[', ']', ',', '"', '\'']));
    items.filter(|item| !item.is_empty()).map(String::from).collect()
}

/// The folders to which one part of a glob leads from these.
fn step(world: &World, mut folders: Vec<BString>, part: &str) -> Vec<BString> {
    const WILD: [char; 6] = ['*', '?', '{', '}', '[', ']'];
    let below = |folder: &BString| {
        world.children(folder.as_bstr(), true).into_iter().filter(|child| file_name(child) != "node_modules")
    };
    if part == "**" {
        let mut all = FxHashSet::default();
        while let Some(folder) = folders.pop() {
            if all.insert(folder.clone()) {
                folders.extend(below(&folder));
            }
        }
        folders.extend(all);
        folders.sort_unstable();
        return folders;
    }
    let (Some((start, _)), Some((_, end))) = (part.split_once(WILD), part.rsplit_once(WILD)) else {
        return folders.iter().map(|folder| join(folder, part)).collect();
    };
    let matches = |child: &BString| file_name(child).starts_with_str(start) && child.ends_with_str(end);
    folders.iter().flat_map(below).filter(matches).collect()
}
