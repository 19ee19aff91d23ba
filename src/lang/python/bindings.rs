//! Reads what binds a name in Python: imports, targets, `global` and `__all__`.

use itertools::Itertools;

use super::reader::{Reader, plain_string};
use crate::lang::facts::{
    DefId, DefKind, ExprId, ExprKind, Name, Operator, ROOT, Repeat, ScopeKind, Space, Trust, UNKNOWN,
};
use crate::lang::syntax::Node;

impl Reader<'_, '_> {
    pub fn import(&mut self, node: Node) {
        let outer = self.out.place.clone();
        if self.imports_may_fail {
            self.out.place.trust = Trust::Exempt;
        }
        let from = node.field("module_name").map(|module| self.out.expr(module, ExprKind::Import(module.squeezed())));
        if let Some(from) = from.filter(|_| node.has("wildcard_import")) {
            self.out.include(outer.scope, from);
        }
        for item in node.fields("name") {
            let (path, alias) = (item.field("name").unwrap_or(item), item.field("alias"));
            let Some(first) = path.first() else { continue };
            let is_dotted = alias.is_none() && path.children().count() > 1;
            let source = match from {
                Some(from) => self.out.member(from, Some(first), Space::Any),
                None if node.kind() == "future_import_statement" => UNKNOWN,
                None => self.out.expr(path, ExprKind::Import(path.squeezed())),
            };
            // `import a.b` binds `a`.
            let source = if is_dotted { self.out.expr(first, ExprKind::Import(first.name())) } else { source };
            let id = self.out.define(alias.unwrap_or(first), item, DefKind::Import(source));
            self.settle_binding(id, if is_dotted { Repeat::Freely } else { Repeat::Rebinds });
        }
        self.out.place = outer;
    }

    /// Moves a definition to the scope that `global` or `nonlocal` named, and says whether it may be repeated.
    pub fn settle_binding(&mut self, id: DefId, repeat: Repeat) {
        let is_local = self.out.is_in(ScopeKind::Local);
        let def = &mut self.out.facts[id];
        if let Some((.., home)) = self.foreign.iter().rev().find(|(name, by, _)| *by == def.scope && *name == def.name)
        {
            def.scope = *home;
        }
        def.repeat = match (repeat, is_local) {
            _ if self.is_stub || def.name == "_" => Repeat::Freely,
            (Repeat::Never, true) => Repeat::Rebinds,
            (_, true) => Repeat::Freely,
            (_, false) => repeat,
        };
    }

    pub fn hand_over(&mut self, node: Node) {
        let here = self.out.place.scope;
        let facts = &self.out.facts;
        let outer = facts.enclosing(here).skip(1).find(|&scope| facts[scope].kind != ScopeKind::Members);
        let home = outer.filter(|_| node.kind() == "nonlocal_statement").unwrap_or(ROOT);
        self.foreign.extend(node.children().map(|name| (name.name(), here, home)));
    }

    /// A name that is deleted may be defined anew.
    pub fn delete(&mut self, node: Node) {
        self.children(node);
        let (here, text) = (self.out.place.scope, node.text());
        if !self.out.is_in(ScopeKind::Local) {
            let deleted = crate::lang::words(text).collect_vec();
            let defs = self.out.facts.defs.iter_mut().filter(|def| def.scope == here && deleted.contains(&&*def.name));
            defs.for_each(|def| def.repeat = Repeat::Freely);
        }
    }

    /// Binds whatever is assigned to.
    pub fn target(&mut self, node: Node, value: ExprId) {
        match node.kind() {
            "identifier" => {
                let id = self.out.bind(node, value);
                self.settle_binding(id, Repeat::Freely);
            }
            "attribute" => _ = self.attribute_target(node, value),
            "subscript" => {
                node.field("value").and_then(|of| of.field("object")).into_iter().for_each(|owner| {
                    if node.text().contains(".__dict__[") {
                        self.open_receiver(owner);
                    }
                });
                self.children(node);
            }
            "pattern_list" | "tuple_pattern" | "list_pattern" | "tuple" | "list" => {
                let is_fixed = !node.has("list_splat_pattern") && node.has(",");
                if is_fixed {
                    self.out.unpack(node, value, node.children().count());
                }
                for (index, part) in node.children().enumerate() {
                    let item =
                        if is_fixed { self.out.step(part, value, Operator::Position(index as u32)) } else { UNKNOWN };
                    self.target(part, item);
                }
            }
            _ => node.children().for_each(|inner| self.target(inner, UNKNOWN)),
        }
    }

    pub fn walrus(&mut self, node: Node) -> ExprId {
        let value = self.field(node, "value");
        let outer = self.out.place.clone();
        // It binds outside any comprehension around it.
        self.out.place.scope = self.out.enclosing(|scope| scope.owner.is_some());
        node.field("name").into_iter().for_each(|name| self.target(name, value));
        self.out.place = outer;
        value
    }

    pub fn augmented(&mut self, node: Node) {
        self.children(node);
        if node.field("left").is_some_and(|left| left.text() == "__all__") {
            self.list_exports(node.field("right"));
        }
    }

    /// Adds to `__all__`. Anything but a list of strings may add any name.
    pub fn list_exports(&mut self, list: Option<Node>) {
        let listed = self.out.facts.starred.unwrap_or_else(|| self.out.scope(ScopeKind::Members, None));
        self.out.facts.starred = Some(listed);
        let items = list.filter(|list| matches!(list.kind(), "list" | "tuple" | "expression_list"));
        self.out.facts[listed].open |= items.is_none();
        for item in items.iter().flat_map(|list| list.children()) {
            let Some(name) = plain_string(item) else {
                self.out.facts[listed].open = true;
                continue;
            };
            let id = self.out.define_as(name.clone(), item, DefKind::Opaque);
            (self.out.facts[id].scope, self.out.facts[id].repeat) = (listed, Repeat::Freely);
            let own = self.out.expr(item, ExprKind::Import(Name::default()));
            self.out.expr(item, ExprKind::Member(own, name, Space::Any));
        }
    }
}
