//! TypeScript and JavaScript: their scope rules.

mod declarations;
mod expressions;
mod locate;
mod modules;
mod types;

use std::sync::LazyLock;

use bstr::ByteSlice;

use super::Language;
use super::builder::Builder;
use super::facts::{Condition, Facts, Name, ROOT, ScopeId, ScopeKind, Space, Visibility};
use super::grammar::Grammar;
use super::resolve::{DefAt, ExprAt, Lookup, Rules, ScopeAt, Typing, World};
use super::syntax::Node;

pub static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| Grammar::load(include_str!("../../../grammars/typescript/language.toml")));

/// The export that `module.exports = …` puts in the place of the module.
const WHOLE_MODULE: &str = "=";

pub struct TypeScript;

struct Reader<'a, 't> {
    out: &'a mut Builder<'t>,
    is_typed: bool,
    /// The scope that gets `var` declarations.
    function: ScopeId,
    /// Whether the file says what it exports, in either module system.
    is_module: bool,
}

impl Rules for TypeScript {
    fn read(&self, out: &mut Builder, language: Language) -> Option<()> {
        super::syntax::read(
            out,
            &(if language.extension().ends_with("ts") {
                tree_sitter_typescript::LANGUAGE_TYPESCRIPT
            } else {
                tree_sitter_typescript::LANGUAGE_TSX
            })
            .into(),
            &GRAMMAR,
            |node| node.kind() != "lexical_declaration" || node.column() == 0,
            |out, root| {
                out.facts.exports = out.scope(ScopeKind::Module, None);
                let mut reader = Reader {
                    out,
                    is_typed: self.typing(language) == Typing::Structural,
                    function: ROOT,
                    is_module: false,
                };
                reader.visit(root);
                let (exports, is_module) = (reader.out.facts.exports, reader.is_module);
                // In a file of declarations, even what is not marked is exported.
                let is_ambient = root.children().any(|node| node.kind() == "ambient_declaration");
                out.facts[exports].open |= !is_module || is_ambient;
            },
        )
    }

    /// The language gains syntax faster than its grammar does, and text in JSX may hold any bracket.
    fn is_surely_invalid(&self, language: Language, text: &[u8]) -> bool {
        language.has_unpaired_brackets(text) && !text.contains_str("</")
    }

    fn import(&self, world: &World, from: &ScopeAt, specifier: &str) -> Lookup {
        let Some(path) = locate::module(world, &from.file.path, specifier) else { return Lookup::perhaps_missing() };
        let may_be_replaced =
            world.files.text(path.as_bstr()).is_some_and(|text| text.contains_str("module.exports ="));
        let file = may_be_replaced.then(|| world.file(path.as_bstr())).flatten();
        let whole = file.and_then(|file| {
            Some(file.at(file.facts[*file.facts.named(file.facts.exports, WHOLE_MODULE).last()?].source()?))
        });
        whole.map_or_else(|| Lookup::module(path), |whole| Lookup::of(world.value(&whole)))
    }

    /// Any script or declaration file may add a global.
    fn global(&self, _world: &World, _from: &ScopeAt, _name: &Name, _space: Space) -> Lookup {
        Lookup::perhaps_missing()
    }

    fn may_supply(&self, _world: &World, def: &DefAt, _user: &ExprAt) -> bool {
        def.conditions.contains(&Condition::Ambient)
    }

    fn is_starred(&self, _facts: &Facts, name: &str) -> bool {
        name != GRAMMAR.anonymous_export
    }

    fn sees(&self, _world: &World, visibility: Visibility, owner: &ScopeAt, from: &ScopeAt) -> bool {
        let mut around = from.facts().enclosing(from.id).map(|id| from.with(id));
        match visibility {
            _ if owner.kind != ScopeKind::Members || from.file.typing() == Typing::Loose => true,
            Visibility::Private => around.any(|scope| scope == *owner),
            Visibility::Parent => around.any(|scope| scope.kind == ScopeKind::Members),
            _ => true,
        }
    }

    fn typing(&self, language: Language) -> Typing {
        if language.name() == "typescript" { Typing::Structural } else { Typing::Loose }
    }
}

/// The content of a string literal.
fn string_text<'a>(node: Node<'a>) -> Option<&'a str> {
    (node.kind() == "string").then(|| node.text().trim_matches(['"', '\'']))
}

/// The name of a property, unless it is computed.
fn property_name(node: Node) -> Option<Name> {
    (node.kind() != "computed_property_name").then(|| string_text(node).unwrap_or(node.text()).into())
}
