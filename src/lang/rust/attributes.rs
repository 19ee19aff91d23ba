//! What Rust's attributes do to the item after them.

use itertools::Itertools;

use super::{GRAMMAR, Reader};
use crate::lang::facts::{Condition, DefId, DefKind, ExprId, ExprKind, Name, ScopeKind, Space, Trust, UNKNOWN};
use crate::lang::syntax::Node;

#[derive(Default)]
pub struct Attributes<'a> {
    list: Vec<Node<'a>>,
}

fn path_of(attribute: Node) -> Name {
    attribute.first().map(Node::squeezed).unwrap_or_default()
}

impl<'a> Attributes<'a> {
    fn named(&self, name: &str) -> impl Iterator<Item = Node<'a>> {
        self.list.iter().copied().filter(move |attribute| path_of(*attribute) == name)
    }

    /// Drops all but `cfg`. On fields, variants and statements, the others belong to some derive or tool.
    pub fn only_cfg(mut self) -> Self {
        self.list.retain(|attribute| path_of(*attribute) == "cfg");
        self
    }

    pub fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    /// Attribute macros, which may turn the item into anything.
    pub fn unknown(&self) -> impl Iterator<Item = Name> {
        self.list.iter().map(|attribute| path_of(*attribute)).filter(|name| !GRAMMAR.inert.has(name))
    }

    pub fn are_inert(&self) -> bool {
        self.unknown().next().is_none()
    }

    /// The value of `#[path = "…"]`. One that depends on the build names no file.
    pub fn path(&self) -> Option<Name> {
        let is_conditional = self.named("cfg_attr").any(|attribute| attribute.squeezed().contains(",path="));
        let path = self.named("path").find_map(|attribute| attribute.field("value")?.first());
        if is_conditional { Some(Name::default()) } else { path.map(Node::name) }
    }
}

/// Each child that is not an attribute, with the attributes before it.
pub fn attributed(list: Node<'_>) -> Vec<(Node<'_>, Attributes<'_>)> {
    let (mut items, mut pending) = (Vec::new(), Attributes::default());
    for child in list.children() {
        match child.kind() {
            "attribute_item" => pending.list.extend(child.first()),
            "inner_attribute_item" => items.push((child, Attributes { list: child.first().into_iter().collect() })),
            _ => items.push((child, std::mem::take(&mut pending))),
        }
    }
    items
}

impl Reader<'_, '_> {
    /// Applies `cfg` and `test` to the current place.
    pub fn apply(&mut self, attributes: &Attributes) {
        let place = &mut self.out.place;
        for condition in attributes.named("cfg").filter_map(|cfg| cfg.field("arguments")).map(Node::squeezed) {
            place.is_test |= crate::lang::words(&condition).contains(&"test") && !condition.contains("not(test");
            if matches!(condition.as_str(), "(any())" | "(FALSE)" | "(false)") {
                place.trust = Trust::Exempt;
            }
            place.conditions.push(if condition == "(test)" { Condition::Test } else { Condition::Flag(condition) });
        }
        if attributes.list.iter().any(|attribute| path_of(*attribute).ends_with("test")) {
            place.is_test = true;
            place.conditions.push(Condition::Test);
        }
        for name in attributes.unknown().filter(|name| !name.ends_with("test") && !name.ends_with("main")) {
            self.out.place.trust = self.out.place.trust.max(Trust::Guessed);
            self.note_macro(name.as_bytes());
        }
    }

    /// Records that a macro here may define names.
    pub fn note_macro(&mut self, text: &[u8]) {
        self.out.here().macros.push(crate::lang::hash(text));
    }

    /// Reads `#[derive(…)]` as implementations of those traits.
    pub fn derives(&mut self, attributes: &Attributes, of: DefId) {
        let Some(members) = self.out.facts[of].as_type().map(|definition| definition.members) else { return };
        let plain = attributes.named("derive").filter_map(|derive| derive.field("arguments")).map(|list| (list, false));
        let conditional = attributes.named("cfg_attr").filter(|attribute| attribute.text().contains("derive("));
        let conditional = conditional.filter_map(|attribute| attribute.field("arguments")?.children().last());
        for (list, is_conditional) in plain.chain(conditional.map(|list| (list, true))).collect_vec() {
            let tokens = list.tokens().collect_vec();
            for path in tokens.split(|token| matches!(token.kind(), "," | "(" | ")")) {
                let Some(&name) = path.last() else { continue };
                let outer = self.out.place.clone();
                self.out.place.trust = outer.trust.max(Trust::Guessed);
                if is_conditional {
                    self.out.place.conditions.push(Condition::Flag(list.squeezed()));
                }
                let builtin = ExprKind::Name(name.name(), Space::Macro);
                let derived = if path.len() == 1 { self.out.expr(name, builtin) } else { UNKNOWN };
                if !GRAMMAR.members.contains_key(name.text()) {
                    self.note_macro(name.bytes());
                    self.out.facts[members].macros.push(crate::lang::hash(name.bytes()));
                }
                let target = self.out.expr(name, ExprKind::Def(of));
                self.claim_trait(name, name.name(), target, derived);
                let (supplied, scope) =
                    (self.out.builtin(name, name.text(), []), self.out.scope(ScopeKind::Extension(target), None));
                self.out.include(scope, supplied);
                self.out.place = outer;
            }
        }
    }

    /// Records that a type implements a trait, which it can do only once.
    pub fn claim_trait(&mut self, at: Node, name: Name, target: ExprId, contract: ExprId) {
        let scope = self.out.scope(ScopeKind::Extension(target), None);
        let id = self.out.define_key(scope, name, at);
        self.out.facts[id].kind = DefKind::Import(contract);
    }
}
