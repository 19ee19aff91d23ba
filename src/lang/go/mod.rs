//! Go: packages that span a folder, imports through `go.mod`, and build constraints.

mod constraint;
mod declarations;
mod expressions;
mod imports;
mod modules;
mod outline;
mod package;
mod parse;
mod statements;
mod types;
mod typing;

use std::rc::Rc;
use std::sync::LazyLock;

use bstr::{BStr, BString};
use itertools::Itertools;

use super::Language;
use super::builder::Builder;
use super::facts::{Def, Facts, Located, Name, ROOT, ScopeId, ScopeKind, Space};
use super::grammar::Grammar;
use super::resolve::{DefAt, ExprAt, File, Lookup, Rules, ScopeAt, World};
use super::tree_sitter::Node;
use crate::paths::folder_of;
use constraint::Constraint;
use modules::Modules;
use package::Package;

pub static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::load(include_str!("../../../grammars/go/language.toml")));

pub struct Go;

struct Reader<'a, 't> {
    out: &'a mut Builder<'t>,
    block: Block,
}

/// The innermost block, in which a name can be declared only once.
#[derive(Default)]
struct Block {
    scope: ScopeId,
    variables: Vec<Name>,
}

impl Rules for Go {
    fn read(&self, out: &mut Builder, _language: Language) -> Option<()> {
        parse::read(out, |out, root| {
            let comments = root.tokens().take_while(|node| node.kind() == "comment").map(Node::text).collect_vec();
            out.facts.conditions = constraint::conditions(&comments);
            out.facts.items.extend(root.tokens().map(|node| node.span()));
            Reader { out, block: Block::default() }.statement(root);
        })
    }

    fn import(&self, world: &World, from: &ScopeAt, specifier: &str) -> Lookup {
        imports::resolve(world, &from.file, specifier)
    }

    fn package_files(&self, world: &World, of: &File, name: &str) -> Vec<BString> {
        if of.is_library() {
            return Vec::new();
        }
        let mut files = Package::in_folder(world, folder_of(&of.path)).declaring(world, name, is_test(&of.path));
        files.retain(|path| *path != of.path);
        files
    }

    fn global(&self, world: &World, from: &ScopeAt, name: &Name, _space: Space) -> Lookup {
        imports::package_named(world, &from.file, name)
    }

    /// The key of a literal names a field only if the type is a struct, and not a map under another name.
    fn is_use(&self, world: &World, key: &ExprAt) -> bool {
        world.receiver(key).is_some_and(|def| typing::is_struct(&def))
    }

    fn extension_files(&self, world: &World, of: &DefAt, member: Option<(&str, &ScopeAt)>) -> Vec<BString> {
        Package::in_folder(world, folder_of(&of.file.path)).extending(world, &of.name, member.map(|(name, _)| name))
    }

    fn can_clash_elsewhere(&self, facts: &Facts, def: &Def) -> bool {
        def.scope == ROOT || matches!(facts[def.scope].kind, ScopeKind::Extension(_)) || def.as_field().is_some()
    }

    fn coexist(&self, _world: &World, one: &DefAt, other: &DefAt) -> bool {
        Rc::ptr_eq(&one.file, &other.file)
            || !is_test_data(&one.file.path) && Constraint::of(&one.file).goes_with(&Constraint::of(&other.file))
    }

    fn is_built(&self, world: &World, file: &Rc<File>) -> bool {
        !Modules::around(world, &file.path).is_empty() && file.facts.conditions.is_empty() && !is_test_data(&file.path)
    }

    fn dependents(&self, world: &World, path: &BStr) -> Option<Rc<[BString]>> {
        Some(imports::dependents(world, folder_of(path)))
    }

    fn dependencies(&self, world: &World, manifest: &BStr) -> Vec<Name> {
        let modules = Modules::around(world, manifest);
        modules.required.iter().filter_map(|module| super::words(module).last()).map(Name::from).collect()
    }

    fn module_path(&self, path: &BStr) -> BString {
        folder_of(path).into()
    }
}

fn is_test(path: &[u8]) -> bool {
    path.ends_with(b"_test.go")
}

/// The Go tools pass over folders of this name.
fn is_test_data(path: &[u8]) -> bool {
    folder_of(path).split(|byte| *byte == b'/').any(|folder| folder == b"testdata")
}
