//! Go: packages that span a folder, imports through `go.mod`, and build constraints.

mod declarations;
mod parse;
mod statements;
mod typing;

use std::rc::Rc;
use std::sync::LazyLock;

use bstr::{BStr, BString, ByteSlice};

use super::Language;
use super::builder::Builder;
use super::facts::{Def, Facts, Located, Name, ROOT, ScopeId, ScopeKind, Space};
use super::grammar::Grammar;
use super::resolve::{DefAt, File, Lookup, Rules, ScopeAt, World};
use super::tree_sitter::Node;
use crate::paths::{ancestors, file_name, folder_of, join};

pub static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::load(include_str!("../../../grammars/go/language.toml")));

pub struct Go;

struct Reader<'a, 't> {
    out: &'a mut Builder<'t>,
    /// The innermost block, in which a name can be declared only once.
    block: ScopeId,
}

impl Rules for Go {
    fn read(&self, out: &mut Builder, _language: Language) -> Option<()> {
        parse::read(out, |out, root| {
            let comments = root.tokens().take_while(|node| node.kind() == "comment");
            let constraints =
                comments.filter(|line| line.text().starts_with("//go:build") || line.text().starts_with("// +build"));
            out.facts.conditions = constraints.take(1).map(Node::squeezed).collect();
            out.facts.items.extend(root.tokens().map(|node| node.span()));
            Reader { out, block: ROOT }.visit(root);
        })
    }

    fn import(&self, world: &World, from: &ScopeAt, specifier: &str) -> Lookup {
        let below = |(module, folder): &(String, BString)| {
            let rest =
                specifier.strip_prefix(module.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((module.len(), join(folder, rest)))
        };
        let Some((_, folder)) = modules(world, &from.file.path).iter().filter_map(below).max() else {
            let is_standard = !specifier.split('/').next().is_some_and(|host| host.contains('.'));
            let is_required =
                || required(world, &from.file.path).iter().any(|module| specifier.starts_with(module.as_str()));
            return if is_standard || is_required() {
                Lookup::outside(specifier.rsplit('/').next().unwrap_or(specifier))
            } else {
                Lookup::perhaps_missing()
            };
        };
        // A package's outside tests also see what its inside tests define.
        let sees_tests = folder == folder_of(&from.file.path);
        let is_part = |path: &&BString| {
            let text = world.files.text(path.as_bstr()).unwrap_or_default();
            let package = text.lines().find_map(|line| line.strip_prefix(b"package ")?.fields().next());
            package.is_some_and(|name| name != b"main" && !name.ends_with(b"_test"))
                && !text.contains_str("build ignore")
        };
        let files = go_files(world, folder.as_bstr());
        let (tests, others): (Vec<_>, Vec<_>) = files.iter().partition(|path| is_test(path));
        let part = tests.into_iter().filter(|_| sees_tests).chain(others).find(is_part);
        part.map_or_else(Lookup::perhaps_missing, |path| Lookup::module(path.clone()))
    }

    fn package_files(&self, world: &World, of: &File, name: &str) -> Vec<BString> {
        let mentions = |path: &BString| {
            world.files.text(path.as_bstr()).is_some_and(|text| super::occurrences(&text, name).next().is_some())
        };
        let is_visible = |path: &&BString| **path != of.path && (is_test(&of.path) || !is_test(path));
        go_files(world, folder_of(&of.path)).iter().filter(is_visible).filter(|path| mentions(path)).cloned().collect()
    }

    /// The name of an imported package can only be guessed from its path.
    fn global(&self, _world: &World, _from: &ScopeAt, _name: &Name, space: Space) -> Lookup {
        if space == Space::Type { Lookup::perhaps_missing() } else { Lookup::missing() }
    }

    fn extension_files(&self, world: &World, of: &DefAt, member: Option<(&str, &ScopeAt)>) -> Vec<BString> {
        let has_method = |path: &&BString| {
            let text = world.files.text(path.as_bstr()).unwrap_or_default();
            [Some(of.name.as_str()), member.map(|(name, _)| name)]
                .into_iter()
                .flatten()
                .all(|word| super::occurrences(&text, word).next().is_some())
        };
        go_files(world, folder_of(&of.file.path)).iter().filter(has_method).cloned().collect()
    }

    fn can_clash_elsewhere(&self, facts: &Facts, def: &Def) -> bool {
        def.scope == ROOT || matches!(facts[def.scope].kind, ScopeKind::Extension(_)) || def.as_field().is_some()
    }

    fn coexist(&self, _world: &World, one: &DefAt, other: &DefAt) -> bool {
        let (first, second) = (constraints(&one.file), constraints(&other.file));
        let is_ignored = first.iter().chain(&second).any(|constraint| constraint.contains("ignore"));
        let is_implied = first.iter().all(|c| second.contains(c)) || second.iter().all(|c| first.contains(c));
        Rc::ptr_eq(&one.file, &other.file) || is_implied && !is_ignored && !one.file.path.contains_str("testdata/")
    }

    fn is_built(&self, world: &World, file: &Rc<File>) -> bool {
        !modules(world, &file.path).is_empty()
            && file.facts.conditions.is_empty()
            && !file.path.contains_str("testdata/")
    }

    fn dependencies(&self, world: &World, manifest: &BStr) -> Vec<Name> {
        required(world, manifest).iter().filter_map(|module| super::words(module).last()).map(Name::from).collect()
    }

    fn module_path(&self, path: &BStr) -> BString {
        folder_of(path).into()
    }
}

fn is_test(path: &[u8]) -> bool {
    path.ends_with(b"_test.go")
}

fn go_files(world: &World, folder: &BStr) -> Rc<[BString]> {
    world.remember(&[&b"go files "[..], folder].concat(), || {
        let is_source = |path: &BString| path.ends_with(b".go") && !matches!(file_name(path)[0], b'_' | b'.');
        world.children(folder, false).into_iter().filter(is_source).collect()
    })
}

/// Every module that the nearest `go.mod` names, its own included.
fn required(world: &World, path: &[u8]) -> Vec<String> {
    let text =
        ancestors(path).find_map(|folder| world.files.text(join(folder, "go.mod").as_bstr())).unwrap_or_default();
    let is_module = |word: &&[u8]| {
        word.contains(&b'.') && word[0].is_ascii_alphabetic() && !(word[0] == b'v' && word[1].is_ascii_digit())
    };
    text.fields().filter(is_module).map(|module| module.to_str_lossy().into_owned()).collect()
}

/// The module paths that a file can import from this repository, each with its folder: its own module, those that it
/// replaces by a folder, and those of its workspace.
fn modules(world: &World, path: &[u8]) -> Rc<[(String, BString)]> {
    let text_in =
        |folder: &BStr, name: &str| Some(world.files.text(join(folder, name).as_bstr())?.to_str_lossy().into_owned());
    world.remember(folder_of(path), || {
        let mut folders = Vec::new();
        for manifest in ["go.mod", "go.work"] {
            if let Some((folder, text)) = ancestors(path).find_map(|folder| Some((folder, text_in(folder, manifest)?)))
            {
                let relative = text.split_whitespace().filter(|word| word.starts_with('.'));
                folders.extend(relative.chain(["."]).map(|word| join(folder, word)));
            }
        }
        let module_in = |folder: BString| {
            let text = text_in(folder.as_bstr(), "go.mod")?;
            let name = text.lines().find_map(|line| line.strip_prefix("module")?.split_whitespace().next())?;
            Some((name.trim_matches('"').to_owned(), folder))
        };
        folders.into_iter().filter_map(module_in).collect()
    })
}

/// What must hold for a file to be built, by its `//go:build` line and the end of its name.
fn constraints(file: &File) -> Vec<String> {
    let name = file_name(&file.path).to_str_lossy();
    let endings = name.trim_end_matches(".go").trim_end_matches("_test").split('_').skip(1);
    let platforms = endings.filter(|ending| GRAMMAR.platforms.has(ending)).map(String::from);
    platforms.chain(file.facts.conditions.iter().map(|line| line.trim_start_matches("//go:build").to_owned())).collect()
}
