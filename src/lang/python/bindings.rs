//! Imports, `global` and `__all__`, and what a name is bound to at the point that the walk has reached.

use ruff_python_ast::{Alias, Expr, Identifier, StmtImportFrom};

use super::GRAMMAR;
use super::reader::Reader;
use super::syntax::{items, span, text, without_arguments};
use crate::lang::facts::{
    DefId, DefKind, ExprId, ExprKind, Name, ROOT, Repeat, ScopeId, ScopeKind, Space, Span, Spelled, Trust, UNKNOWN,
};

pub struct Binding {
    pub def: DefId,
    pub origin: Option<Origin>,
}

/// Where something from outside the file comes from.
#[derive(Clone, Default)]
pub struct Origin {
    /// The top-level package, which is empty for a relative import.
    pub package: Name,
    /// What it is called there.
    pub name: Name,
}

impl Reader<'_, '_> {
    pub fn binding(&self, name: &str) -> Option<&Binding> {
        let (facts, here) = (&self.out.facts, self.out.place.scope);
        let mut visible = facts.enclosing(here).filter(|&id| id == here || facts[id].kind != ScopeKind::Members);
        visible.find_map(|scope| self.bindings.get(&(scope, name.into())))
    }

    /// What a decorator, base or annotation is, whatever the file calls it. Empty if the file defines it itself.
    pub fn origin(&self, node: &Expr) -> Origin {
        match without_arguments(node) {
            Expr::Name(name) => match self.binding(&name.id) {
                Some(binding) => binding.origin.clone().unwrap_or_default(),
                None => Origin { package: "builtins".into(), name: name.spelling() },
            },
            Expr::Attribute(member) if matches!(*member.value, Expr::Name(_) | Expr::Attribute(_)) => {
                let of = self.origin(&member.value);
                if of.name.is_empty() { of } else { Origin { name: (&member.attr).spelling(), ..of } }
            }
            _ => Origin::default(),
        }
    }

    /// Its name in the standard library. Empty if it is from elsewhere.
    pub fn standard(&self, node: &Expr) -> Name {
        let origin = self.origin(node);
        if GRAMMAR.standard.has(&origin.package) { origin.name } else { Name::default() }
    }

    /// Binds a variable that may be bound again.
    pub fn bind(&mut self, name: impl Spelled, value: ExprId) {
        let id = self.out.bind(name, value);
        self.settle_binding(id, Repeat::Freely);
    }

    /// Moves a definition to the scope that `global` or `nonlocal` named, and says whether it may be repeated.
    pub fn settle_binding(&mut self, id: DefId, repeat: Repeat) {
        let is_local = self.out.is_in(ScopeKind::Local);
        let def = &mut self.out.facts[id];
        let key = (def.scope, def.name.clone());
        def.scope = self.homes.get(&key).copied().unwrap_or(def.scope);
        def.repeat = match (repeat, is_local) {
            _ if self.is_stub || def.name == "_" => Repeat::Freely,
            (Repeat::Never, true) => Repeat::Rebinds,
            (_, true) => Repeat::Freely,
            (_, false) => repeat,
        };
        self.bindings.entry(key).or_insert(Binding { def: id, origin: None });
    }

    pub fn import(&mut self, item: &Alias) {
        let path = item.name.as_str();
        let (top, at) = (path.split('.').next().unwrap_or(path), span(&item.name));
        let source = self.importing(at, ExprKind::Import(path.into()));
        if item.asname.is_some() || top == path {
            let origin = Origin { package: top.into(), name: path.rsplit('.').next().unwrap_or(path).into() };
            self.define_import(item.asname.as_ref().unwrap_or(&item.name), item, source, origin, Repeat::Rebinds);
        } else {
            // `import a.b` binds `a`.
            let source = self.importing(at, ExprKind::Import(top.into()));
            let origin = Origin { package: top.into(), name: top.into() };
            self.define_import((top, at), item, source, origin, Repeat::Freely);
        }
    }

    pub fn import_from(&mut self, node: &StmtImportFrom) {
        let path = ".".repeat(node.level as usize) + node.module.as_deref().unwrap_or_default();
        let package = Name::from(path.split('.').next().unwrap_or_default());
        let from = match path.as_str() {
            "__future__" | "" => UNKNOWN,
            _ => self.importing(node.module.as_ref().map_or(span(node), span), ExprKind::Import(path.into())),
        };
        for item in &node.names {
            let name = (&item.name).spelling();
            if name == "*" {
                self.out.include(self.out.place.scope, from);
                continue;
            }
            let source = match from {
                UNKNOWN => UNKNOWN,
                _ => self.importing(span(item), ExprKind::Member(from, name.clone(), Space::Any)),
            };
            let origin = Origin { package: package.clone(), name };
            self.define_import(item.asname.as_ref().unwrap_or(&item.name), item, source, origin, Repeat::Rebinds);
        }
    }

    fn importing(&mut self, at: Span, kind: ExprKind) -> ExprId {
        let trust = if self.imports_may_fail { Trust::Exempt } else { Trust::Sure };
        self.out.with_trust(trust, |out| out.expr(at, kind))
    }

    fn define_import(&mut self, name: impl Spelled, item: &Alias, source: ExprId, origin: Origin, repeat: Repeat) {
        let key = (self.out.place.scope, name.spelling());
        let def = self.out.define(name, span(item), DefKind::Import(source));
        self.bindings.entry(key).or_insert(Binding { def, origin: Some(origin) });
        self.settle_binding(def, repeat);
        self.out.facts.items.push(span(item));
    }

    pub fn global(&mut self, names: &[Identifier]) {
        self.homes.extend(names.iter().map(|name| ((self.out.place.scope, name.spelling()), ROOT)));
    }

    pub fn nonlocal(&mut self, names: &[Identifier]) {
        let (facts, here) = (&self.out.facts, self.out.place.scope);
        let is_function = |&id: &ScopeId| facts[id].kind == ScopeKind::Local && facts[id].owner.is_some();
        let functions: Vec<_> = facts.enclosing(here).skip(1).filter(is_function).collect();
        for name in names {
            let binder = functions.iter().find(|&&scope| self.bindings.contains_key(&(scope, name.spelling())));
            self.homes.extend(binder.or(functions.first()).map(|&home| ((here, name.spelling()), home)));
        }
    }

    /// Adds to `__all__`. Anything but a list of strings may add any name.
    pub fn list_exports(&mut self, list: Option<&Expr>) {
        let listed = self.out.facts.starred.unwrap_or_else(|| self.out.scope(ScopeKind::Members, None));
        self.out.facts.starred = Some(listed);
        self.out.facts[listed].open |= list.is_none();
        for item in list.map(items).unwrap_or_default() {
            let Some(name) = text(item) else {
                self.out.facts[listed].open = true;
                continue;
            };
            let id = self.out.define_as(name, span(item), DefKind::Opaque);
            (self.out.facts[id].scope, self.out.facts[id].repeat) = (listed, Repeat::Freely);
            let own = self.out.expr(span(item), ExprKind::Import(Name::default()));
            self.out.member(own, Some((name, span(item))), Space::Any);
        }
    }
}
