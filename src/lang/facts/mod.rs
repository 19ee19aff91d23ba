//! What one source file says, in terms that all languages share: scopes, definitions and expressions.
//!
//! Facts depend on the file's content alone. Nothing in them is resolved.

mod def;
mod expr;
mod span;

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

pub use def::*;
pub use expr::*;
pub use span::*;

pub type Name = smol_str::SmolStr;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    pub scopes: Vec<Scope>,
    pub defs: Vec<Def>,
    /// Operands come before the expressions that use them.
    pub exprs: Vec<Expr>,
    /// Every definition, sorted by scope and name.
    pub(super) index: Vec<DefId>,
    /// The scopes that add members to a type from outside.
    pub(super) extensions: Vec<ScopeId>,
    /// The scope that other files see.
    pub exports: ScopeId,
    /// Lists the names that a star import takes, if the file limits them.
    pub starred: Option<ScopeId>,
    /// Names that the file may define in ways that cannot be followed, such as by assigning to an attribute.
    pub dynamic_names: Vec<Name>,
    /// The package that the file says it belongs to.
    pub package: Name,
    /// What must hold for the file to be built.
    pub conditions: Vec<Name>,
    /// The offset of the first text that the parser rejects.
    pub syntax_error: Option<u32>,
    /// The outermost functions whose bodies were asked for, in order.
    pub bodies: Vec<Span>,
    /// Imports, whole definitions and comments: what a union of two sides may keep side by side.
    #[serde(skip)]
    pub items: Vec<Span>,
}

macro_rules! ids {
    ($($id:ident => $list:ident: $item:ty),*) => {$(
        #[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl Index<$id> for Facts {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Facts {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.0 as usize]
            }
        }
    )*};
}
ids!(ScopeId => scopes: Scope, DefId => defs: Def, ExprId => exprs: Expr);

/// The scope of the whole file.
pub const ROOT: ScopeId = ScopeId(0);
/// Stands for any expression about which nothing is known.
pub const UNKNOWN: ExprId = ExprId(0);

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScopeKind {
    #[default]
    Module,
    /// The inside of a type.
    Members,
    /// Adds members to the type that this expression names, from outside its definition.
    Extension(ExprId),
    /// A function, a block, or the type parameters around a definition.
    Local,
    /// The keys of a literal. They can clash, but nothing refers to them.
    Keys,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    pub owner: Option<DefId>,
    /// Where further names come from: star imports, base classes, implemented traits, bounds.
    pub includes: Vec<(ExprId, Visibility)>,
    /// Any name at all may be defined here.
    pub open: bool,
    /// A hash of each macro call here that might define names.
    pub macros: Vec<u64>,
    /// Its stretch of `Facts::index`.
    pub(super) indexed: Span,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    /// Both a type and a value, as every name is in a language with one namespace.
    #[default]
    Any,
    Type,
    Value,
    Macro,
    Field,
    /// Can only clash: keys of literals, implementations of a trait.
    Key,
}

impl Space {
    pub fn meets(self, other: Self) -> bool {
        use Space::{Any, Type, Value};
        self == other || matches!((self, other), (Any, Type | Value) | (Type | Value, Any))
    }
}

impl Facts {
    pub fn def_ids(&self) -> impl Iterator<Item = DefId> + use<> {
        (0..self.defs.len() as u32).map(DefId)
    }

    pub fn expr_ids(&self) -> impl Iterator<Item = ExprId> + use<> {
        (1..self.exprs.len() as u32).map(ExprId)
    }

    pub fn scope_ids(&self) -> impl Iterator<Item = ScopeId> + use<> {
        (0..self.scopes.len() as u32).map(ScopeId)
    }

    /// A scope's definitions, sorted by name.
    pub fn defs_in(&self, scope: ScopeId) -> &[DefId] {
        &self.index[self[scope].indexed.range()]
    }

    /// A scope's definitions of one name, in source order.
    pub fn named(&self, scope: ScopeId, name: &str) -> &[DefId] {
        let defs = self.defs_in(scope);
        let rest = &defs[defs.partition_point(|&id| self[id].name.as_str() < name)..];
        &rest[..rest.partition_point(|&id| self[id].name == name)]
    }

    /// A scope and those around it, from the inside out.
    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// What a name means within the file alone, by the nearest scope that has it.
    pub fn nearest(&self, scope: ScopeId, name: &str) -> &[DefId] {
        self.enclosing(scope).map(|scope| self.named(scope, name)).find(|defs| !defs.is_empty()).unwrap_or_default()
    }

    /// Whether the file may give a name a meaning in a way that cannot be followed.
    pub fn may_set(&self, name: &Name) -> bool {
        self.dynamic_names.binary_search(name).is_ok()
    }

    /// Whether only the body of one function can see the definition.
    pub fn is_local(&self, def: &Def) -> bool {
        self[def.scope].kind == ScopeKind::Local
    }

    /// The name of the definition or extended type whose inside this scope is.
    pub fn scope_name(&self, scope: ScopeId) -> Option<&str> {
        match self[scope].kind {
            ScopeKind::Extension(extended) if let ExprKind::Builtin(name, _) = &self[extended].kind => Some(name),
            ScopeKind::Extension(extended) => self.last_name(extended),
            _ => self[scope].owner.map(|owner| self[owner].name.as_str()),
        }
    }

    /// The names of the definitions around a scope, from the outside in.
    pub fn path_to(&self, scope: ScopeId) -> Vec<&str> {
        let mut names: Vec<_> = self.enclosing(scope).filter_map(|scope| self.scope_name(scope)).collect();
        names.reverse();
        names
    }

    /// A hash of each expression that survives edits around it and to its arguments.
    pub fn shapes(&self) -> Vec<u64> {
        self.hashes(|expr| expr.kind.operands().take(if matches!(expr.kind, ExprKind::Alike(..)) { 2 } else { 1 }))
    }

    /// A hash of each expression that changes with whatever in the file decides its type.
    pub fn outlines(&self) -> Vec<u64> {
        self.hashes(|expr| {
            let named = if let ExprKind::Name(name, _) = &expr.kind { self.nearest(expr.scope, name) } else { &[] };
            let local = named.first().map(|&def| &self[def]).filter(|def| self.is_local(def)).and_then(Def::source);
            let is_data = matches!(expr.kind, ExprKind::Call(_) | ExprKind::Literal(..) | ExprKind::List(_));
            expr.kind.operands().take(if is_data { 1 } else { usize::MAX }).chain(local)
        })
    }

    fn hashes<'a, I: Iterator<Item = ExprId>>(&'a self, parts: impl Fn(&'a Expr) -> I) -> Vec<u64> {
        let mut shapes: Vec<u64> = Vec::with_capacity(self.exprs.len());
        for expr @ Expr { kind, .. } in &self.exprs {
            let name = match kind {
                ExprKind::Name(name, _) | ExprKind::Import(name) | ExprKind::Builtin(name, _) => name,
                ExprKind::Member(_, name, _) => name,
                ExprKind::Def(def) | ExprKind::Overrides(def) => &self[*def].name,
                ExprKind::Implements(members, _) => self.scope_name(*members).unwrap_or_default(),
                _ => "",
            };
            let operands = parts(expr).fold(0, |sum, part| super::hash((sum, shapes.get(part.0 as usize))));
            let operator = if let ExprKind::Step(_, operator) = kind { Some(operator) } else { None };
            shapes.push(super::hash((std::mem::discriminant(kind), name, operator, operands)));
        }
        shapes
    }

    /// Whether a literal stands inside another expression, and is not kept in a variable first.
    pub fn literal_is_operand(&self, literal: ExprId) -> bool {
        self.exprs[literal.0 as usize..].iter().any(|expr| expr.kind.operands().any(|operand| operand == literal))
    }

    /// A definition's name after those of the definitions around it.
    pub fn qualified(&self, def: &Def, separator: &str) -> String {
        [self.path_to(def.scope), vec![&def.name]].concat().join(separator)
    }

    /// The name that an expression ends in: `c` for `a.b.c<T>()`.
    pub fn last_name(&self, expr: ExprId) -> Option<&str> {
        match &self[expr].kind {
            ExprKind::Name(name, _) | ExprKind::Member(_, name, _) | ExprKind::Import(name) => Some(name),
            ExprKind::Def(def) | ExprKind::Overrides(def) => Some(&self[*def].name),
            ExprKind::Builtin(..) | ExprKind::List(_) | ExprKind::Union(_) | ExprKind::Function { .. } => None,
            other => self.last_name(other.operands().next()?),
        }
    }
}
