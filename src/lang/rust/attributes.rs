//! What Rust's attributes do to the item after them.

use itertools::Itertools;
use ra_ap_parser::SyntaxKind::*;

use super::tokens::{Token, comma_separated, inside, kind_at, squeezed};
use super::tree::{Node, Source};
use super::{GRAMMAR, Reader};
use crate::lang::facts::{Condition, DefId, DefKind, ExprId, ExprKind, Name, ScopeKind, Space, Span, Trust, UNKNOWN};

struct Attribute<'a> {
    path: Name,
    /// What follows the path.
    rest: &'a [Token],
    /// The predicate of the `cfg_attr` that holds it.
    condition: Option<Name>,
    span: Span,
}

pub struct Attributes<'a> {
    source: Source<'a>,
    list: Vec<Attribute<'a>>,
}

impl<'a> Attributes<'a> {
    /// The `#[…]` with which a node starts.
    pub fn of(node: Node<'a>) -> Self {
        Self::read(node.source(), 0, 1)
    }

    /// The `#![…]` at the top of a file or a list of items.
    pub fn within(list: Node<'a>) -> Self {
        Self::read(list.source(), usize::from(kind_at(list.tokens(), 0) == L_CURLY), 2)
    }

    fn read(source: Source<'a>, mut at: usize, marks: usize) -> Self {
        let mut attributes = Self { source, list: Vec::new() };
        while kind_at(source.tokens, at) == POUND && kind_at(source.tokens, at + marks) == L_BRACK {
            let brackets = &source.tokens[at + marks..];
            let end = at + marks + brackets[0].reach as usize + 1;
            attributes.add(inside(brackets), None, source.span(at..end));
            at = end;
        }
        attributes
    }

    fn add(&mut self, tokens: &'a [Token], condition: Option<Name>, span: Span) {
        let text = self.source.text;
        let (path, rest) =
            tokens.split_at(tokens.iter().take_while(|token| token.reach == 0 && token.kind != EQ).count());
        match squeezed(path, text) {
            path if path == "cfg_attr" && condition.is_none() => {
                let mut parts = comma_separated(inside(rest));
                let condition = parts.next().map(|predicate| squeezed(predicate, text));
                parts.for_each(|part| self.add(part, condition.clone(), span));
            }
            path => self.list.push(Attribute { path, rest, condition, span }),
        }
    }

    fn named(&self, name: &str) -> impl Iterator<Item = &Attribute<'a>> {
        self.list.iter().filter(move |attribute| attribute.path == name)
    }

    /// Drops all but `cfg`. On fields, variants and statements, the others belong to some derive or tool.
    pub fn only_cfg(mut self) -> Self {
        self.list.retain(|attribute| attribute.path == "cfg");
        self
    }

    pub fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    /// Attribute macros, which may turn the item into anything.
    fn unknown(&self) -> impl Iterator<Item = &Attribute<'a>> {
        self.list.iter().filter(|attribute| attribute.condition.is_none() && !GRAMMAR.inert.has(&attribute.path))
    }

    pub fn are_inert(&self) -> bool {
        self.unknown().next().is_none()
    }

    /// The offset of the first attribute that changes what users of the item get.
    pub fn head_start(&self) -> Option<u32> {
        self.named("derive").chain(self.unknown()).map(|attribute| attribute.span.start).min()
    }

    /// The value of `#[path = "…"]`. One that depends on the build names no file.
    pub fn path(&self) -> Option<Name> {
        if self.named("path").any(|path| path.condition.is_some()) {
            return Some(Name::default());
        }
        Some(self.named("path").next()?.rest.get(1)?.text(self.source.text).split('"').nth(1)?.into())
    }
}

impl Reader<'_, '_> {
    /// Applies `cfg` and `test` to the current place.
    pub fn apply(&mut self, attributes: &Attributes) {
        let place = &mut self.out.place;
        for cfg in attributes.named("cfg") {
            let condition = squeezed(cfg.rest, attributes.source.text);
            place.is_test |= needs_test(inside(cfg.rest), attributes.source.text);
            if is_never(&condition) {
                place.trust = Trust::Exempt;
            }
            place.conditions.push(if condition == "(test)" { Condition::Test } else { Condition::Flag(condition) });
        }
        if attributes.list.iter().any(|attribute| attribute.condition.is_none() && attribute.path.ends_with("test")) {
            place.is_test = true;
            place.conditions.push(Condition::Test);
        }
        // One that only some builds apply may define names all the same.
        for Attribute { path, .. } in attributes.list.iter().filter(|attribute| !GRAMMAR.inert.has(&attribute.path)) {
            if !path.ends_with("test") && !path.ends_with("main") {
                self.out.place.trust = self.out.place.trust.max(Trust::Guessed);
                self.note_macro(path);
            }
        }
    }

    /// Applies the `cfg` before a field, a variant or a statement.
    pub fn apply_cfg(&mut self, node: Node) {
        self.apply(&Attributes::of(node).only_cfg());
    }

    /// Records that a macro here may define names.
    pub fn note_macro(&mut self, text: &str) {
        self.out.here().macros.push(crate::lang::hash(text));
    }

    /// Reads `#[derive(…)]` as implementations of those traits.
    pub fn derives(&mut self, attributes: &Attributes, of: DefId) {
        let Some(members) = self.out.facts[of].as_type().map(|definition| definition.members) else { return };
        for derive in attributes.named("derive") {
            for path in comma_separated(inside(derive.rest)).filter(|path| !path.is_empty()) {
                let name = path[path.len() - 1].text(attributes.source.text);
                let at = attributes.source.with(path).span(path.len() - 1..path.len());
                let outer = self.out.place.clone();
                self.out.place.trust = outer.trust.max(Trust::Guessed);
                self.out
                    .place
                    .conditions
                    .extend(derive.condition.iter().map(|flag| Condition::Flag(format!("({flag})").into())));
                let derived = if path.len() == 1 { self.out.name((name, at), Space::Macro) } else { UNKNOWN };
                if !GRAMMAR.members.contains_key(name) {
                    self.note_macro(name);
                    self.out.facts[members].macros.push(crate::lang::hash(name));
                }
                let target = self.out.expr(at, ExprKind::Def(of));
                self.claim_trait(at, name.into(), target, derived);
                let (supplied, scope) =
                    (self.out.builtin(at, name, []), self.out.scope(ScopeKind::Extension(target), None));
                self.out.include(scope, supplied);
                self.out.place = outer;
            }
        }
    }

    /// Records that a type implements a trait, which it can do only once.
    pub fn claim_trait(&mut self, at: Span, name: Name, target: ExprId, contract: ExprId) {
        let scope = self.out.scope(ScopeKind::Extension(target), None);
        let id = self.out.define_key(scope, name, at);
        self.out.facts[id].kind = DefKind::Import(contract);
    }
}

/// Whether a `cfg` predicate, in its brackets, holds in no build.
pub fn is_never(predicate: &str) -> bool {
    matches!(predicate, "(any())" | "(FALSE)" | "(false)")
}

/// Whether a `cfg` predicate names `test`, other than to rule it out.
fn needs_test(predicate: &[Token], text: &str) -> bool {
    let words = predicate.iter().filter(|token| token.kind == IDENT).map(|token| token.text(text));
    std::iter::once("").chain(words).tuple_windows().any(|(before, word)| word == "test" && before != "not")
}
