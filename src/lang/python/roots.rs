//! The folders that may be on the import path, by the manifests and by where packages start.

use std::rc::Rc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use ruff_python_ast::Expr;
use ruff_python_ast::visitor::{self, Visitor};
use rustc_hash::FxHashMap;

use super::syntax::{self, keyword, last_name, text};
use crate::lang::resolve::World;
use crate::paths::{ancestors, folder_of, join};

const MANIFESTS: [&str; 3] = ["pyproject.toml", "setup.cfg", "setup.py"];

/// The folders above a file that are not packages, and their `src`.
pub fn above(world: &World, path: &[u8]) -> Rc<[BString]> {
    world.remember(&[&b"python roots "[..], folder_of(path)].concat(), || {
        let is_root = |folder: &&BStr| folder.is_empty() || !world.files.is_file(join(folder, "__init__.py").as_bstr());
        ancestors(path).filter(is_root).flat_map(|folder| [folder.to_owned(), join(folder, "src")]).collect()
    })
}

/// The other folders that hold `top`: those that a project declares, or else those beside a folder above the file.
pub fn elsewhere(world: &World, path: &[u8], top: &str) -> Vec<BString> {
    let layout = world.remember(b"python layout", || Rc::new(Layout::of(world)));
    if let Some(declared) = layout.declared.get(top.as_bytes()) {
        return declared.clone();
    }
    let is_beside = |root: &&BString| ancestors(path).contains(&folder_of(root));
    layout.packages.get(top.as_bytes()).into_iter().flatten().filter(is_beside).cloned().collect()
}

/// For each top-level name, the folders that hold it.
#[derive(Default)]
struct Layout {
    declared: FxHashMap<Vec<u8>, Vec<BString>>,
    packages: FxHashMap<Vec<u8>, Vec<BString>>,
}

impl Layout {
    /// Does not go into packages, which is where most of a Python project's folders are.
    fn of(world: &World) -> Self {
        let (mut layout, mut pending, mut roots) = (Self::default(), vec![BString::default()], Vec::new());
        while let Some(folder) = pending.pop() {
            let entries = world.files.list(folder.as_bstr());
            let has = |file: &str| entries.iter().any(|(name, _)| name == file);
            for manifest in MANIFESTS.into_iter().filter(|manifest| has(manifest)) {
                let source = world.files.text(join(&folder, manifest).as_bstr()).unwrap_or_default();
                let named = declared_roots(manifest, &source.to_str_lossy());
                roots.extend(named.iter().map(String::as_str).chain(["", "src"]).map(|root| join(&folder, root)));
            }
            if has("__init__.py") && !folder.is_empty() {
                let name = crate::paths::file_name(&folder).to_vec();
                layout.packages.entry(name).or_default().push(folder_of(&folder).into());
                continue;
            }
            let is_source = |name: &BString| !name.starts_with(b".") && name != "node_modules";
            let below = entries.iter().filter(|(name, is_folder)| *is_folder && is_source(name));
            pending.extend(below.map(|(name, _)| join(&folder, name)));
        }
        for root in roots.into_iter().unique() {
            let entries = world.files.list(root.as_bstr());
            for stem in entries.iter().filter_map(|(name, _)| name.split_str(".").next()).unique() {
                layout.declared.entry(stem.into()).or_default().push(root.clone());
            }
        }
        layout
    }
}

fn declared_roots(manifest: &str, source: &str) -> Vec<String> {
    match manifest {
        "pyproject.toml" => from_pyproject(source).unwrap_or_default(),
        "setup.cfg" => from_config(source),
        _ => {
            let mut script = Script(Vec::new());
            syntax::parse(source).iter().for_each(|parsed| script.visit_body(parsed.suite()));
            script.0
        }
    }
}

fn from_pyproject(source: &str) -> Option<Vec<String>> {
    /// The strings at a path of keys, through any arrays on the way.
    fn strings<'a>(value: &'a toml::Value, keys: &[&str]) -> Vec<&'a str> {
        match (value.as_array(), keys) {
            (Some(items), _) => items.iter().flat_map(|item| strings(item, keys)).collect(),
            (None, []) => value.as_str().into_iter().collect(),
            (None, [key, rest @ ..]) => value.get(key).map(|inner| strings(inner, rest)).unwrap_or_default(),
        }
    }
    let tools = toml::from_str::<toml::Table>(source).ok()?.remove("tool")?;
    let settings: [&[&str]; 8] = [
        &["setuptools", "package-dir", ""],
        &["setuptools", "packages", "find", "where"],
        &["poetry", "packages", "from"],
        &["pdm", "build", "package-dir"],
        &["uv", "build-backend", "module-root"],
        &["maturin", "python-source"],
        &["pytest", "ini_options", "pythonpath"],
        &["pytest", "pythonpath"],
    ];
    let packages = strings(&tools, &["hatch", "build", "targets", "wheel", "packages"]);
    let holders = packages.into_iter().filter_map(|package| Some(package.rsplit_once('/')?.0));
    Some(settings.iter().flat_map(|keys| strings(&tools, keys)).chain(holders).map(String::from).collect())
}

/// `where = lib`, and `package_dir` with `= lib` on the same line or the next.
fn from_config(source: &str) -> Vec<String> {
    let settings = source.lines().filter_map(|line| line.rsplit_once('='));
    let is_root = |key: &str| matches!(&*key.replace(char::is_whitespace, ""), "" | "where" | "package_dir=");
    settings.filter(|(key, _)| is_root(key)).map(|(_, folder)| folder.trim().into()).collect()
}

/// Gathers `package_dir={"": "lib"}` and `find_packages("lib")` from a `setup.py`.
struct Script(Vec<String>);

impl<'n> Visitor<'n> for Script {
    fn visit_expr(&mut self, node: &'n Expr) {
        if let Expr::Call(call) = node {
            if matches!(last_name(&call.func), "find_packages" | "find_namespace_packages") {
                self.0.extend(call.arguments.find_argument_value("where", 0).and_then(text).map(String::from));
            }
            if let Some(Expr::Dict(folders)) = keyword(&call.arguments, "package_dir") {
                let roots = folders.items.iter().filter(|item| item.key.as_ref().and_then(text) == Some(""));
                self.0.extend(roots.filter_map(|item| text(&item.value)).map(String::from));
            }
        }
        visitor::walk_expr(self, node);
    }
}
