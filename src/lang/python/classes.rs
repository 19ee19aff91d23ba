//! Reads classes.

use itertools::Itertools;
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Expr, Stmt, StmtClassDef};

use super::GRAMMAR;
use super::reader::Reader;
use super::syntax::{flag, items, keyword, span};
use crate::lang::facts::{DefId, DefKind, ExprKind, Flavor, Made, Repeat, ScopeId, Style, UNKNOWN, Variable};

/// What the head of a class says about it.
struct Kind {
    flavor: Flavor,
    made: Made,
    is_open: bool,
    is_attrs: bool,
    has_fields: bool,
    is_keyword_only: bool,
    /// A base from another file may make its constants into members of an enum.
    may_be_enum: bool,
}

impl Reader<'_, '_> {
    /// The class in whose own body the walk is.
    pub fn class_here(&self) -> Option<DefId> {
        self.out.facts[self.out.place.scope].owner.filter(|&owner| self.out.facts[owner].as_type().is_some())
    }

    pub fn class(&mut self, node: &StmtClassDef) {
        node.decorator_list.iter().for_each(|decorator| _ = self.value(&decorator.expression));
        let (outer, kind) = (self.out.place.clone(), self.kind(node));
        // Test runners collect classes by this prefix.
        self.out.place.is_test |= node.name.starts_with("Test");
        let (id, members) = self.out.define_type(&node.name, span(node), kind.flavor, kind.made);
        let last = node.arguments.as_deref().map(span).or(node.type_params.as_deref().map(span));
        self.out.facts[id].head_end = last.unwrap_or(span(&node.name)).end;
        self.out.facts[members].open = kind.is_open;
        if kind.is_attrs {
            self.out.facts.dynamic_names.extend(["__attrs_attrs__", "__attrs_init__"].map(Into::into));
        }
        self.type_parameters(id, Some(members), node.type_params.as_deref());
        node.bases().iter().for_each(|base| self.base(members, base));
        node.keywords().iter().for_each(|keyword| _ = self.value(&keyword.value));
        if node.type_params.is_none() {
            self.out.facts[id].generics = self.generics(node.bases()).unwrap_or_default();
        }

        let (first, receiver) = (self.out.facts.defs.len(), self.receiver.take());
        self.out.place.scope = members;
        self.visit_body(&node.body);
        (self.out.place, self.receiver) = (outer, receiver);
        self.finish_class(id, first, node, &kind);
        self.settle_definition(id, Repeat::Never);
    }

    fn kind(&self, node: &StmtClassDef) -> Kind {
        let bases = node.bases().iter().map(|base| self.origin(base).name).collect_vec();
        let has_base = |name: &str| bases.iter().any(|base| base == name);
        let option = |name| keyword(node.arguments.as_deref()?, name);
        let metaclass = option("metaclass").map(|metaclass| self.standard(metaclass));
        let mut decorators = node.decorator_list.iter().map(|decorator| &decorator.expression);
        let dataclass = decorators.clone().find(|decorator| self.standard(decorator) == "dataclass");
        let flavor = match metaclass.as_deref() {
            _ if node.bases().iter().any(|base| self.is_enum(base)) => Flavor::Enum,
            _ if has_base("Protocol") => Flavor::Contract,
            _ if has_base("ABC") => Flavor::Abstract,
            Some("ABCMeta") => Flavor::Abstract,
            _ => Flavor::Concrete,
        };
        let is_attrs = decorators.clone().any(|decorator| matches!(&*self.origin(decorator).package, "attr" | "attrs"));
        let is_open = metaclass.is_some_and(|metaclass| metaclass != "ABCMeta")
            || decorators.any(|decorator| !self.leaves_class_alone(decorator));
        let has_fields = dataclass.is_some() || has_base("TypedDict") || has_base("NamedTuple");
        let made = match dataclass {
            _ if is_open || is_attrs || option("total").is_some() => Made::Unknown,
            _ if has_base("TypedDict") => Made::ByLiteral,
            Some(decorator) if flag(decorator, "init") == Some(false) => Made::ByConstructor,
            _ if has_fields => Made::ByCall,
            _ => Made::ByConstructor,
        };
        let is_keyword_only = dataclass.is_some_and(|decorator| flag(decorator, "kw_only") == Some(true));
        let may_be_enum = node.bases().iter().any(|base| self.standard(base).is_empty());
        Kind { flavor, made, is_open, is_attrs, has_fields, is_keyword_only, may_be_enum }
    }

    fn is_enum(&self, base: &Expr) -> bool {
        let own = base.as_name_expr().and_then(|name| self.binding(&name.id));
        own.is_some_and(|own| self.out.facts[own.def].flavor() == Some(Flavor::Enum))
            || matches!(&*self.standard(base), "Enum" | "IntEnum" | "StrEnum" | "ReprEnum" | "Flag" | "IntFlag")
    }

    /// Marks, skips and patches give a class of tests no members, and attrs adds only special ones.
    fn leaves_class_alone(&self, decorator: &Expr) -> bool {
        GRAMMAR.inert.has(&self.standard(decorator))
            || matches!(&*self.origin(decorator).package, "pytest" | "unittest" | "mock" | "attr" | "attrs")
    }

    fn base(&mut self, members: ScopeId, node: &Expr) {
        let base = match node {
            Expr::Subscript(generic) => {
                let (named, arguments) = (self.value(&generic.value), self.annotations(items(&generic.slice)));
                self.out.apply(span(node), named, arguments)
            }
            _ => self.value(node),
        };
        self.out.include(members, base);
        self.out.implements(span(node), members, base);
    }

    /// The type parameters that `Generic[T]` or the only generic base lists. An imported one keeps its place.
    fn generics(&self, bases: &[Expr]) -> Option<Vec<DefId>> {
        let generic = || bases.iter().filter_map(Expr::as_subscript_expr);
        let listing = generic().find(|base| matches!(&*self.origin(&base.value).name, "Generic" | "Protocol"));
        let arguments = items(&listing.or_else(|| generic().exactly_one().ok())?.slice);
        let named = arguments.iter().map(|argument| Some(self.binding(&argument.as_name_expr()?.id)?.def));
        let is_variable = |&id: &DefId| listing.is_some() || self.out.facts[id].flavor() == Some(Flavor::Parameter);
        named.map(|def| def.filter(is_variable)).collect()
    }

    /// Applies what only the whole body shows: hooks that make members up, and which annotations are fields.
    fn finish_class(&mut self, class: DefId, first: usize, node: &StmtClassDef, kind: &Kind) {
        let mut annotated = node.body.iter().filter_map(Stmt::as_ann_assign_stmt);
        let marker = annotated.find(|field| self.standard(&field.annotation) == "KW_ONLY").map(span);
        let facts = &mut self.out.facts;
        let Some(mut definition) = facts[class].as_type() else { return };
        let mut is_open = false;
        for def in facts.defs[first..].iter_mut().filter(|def| def.scope == definition.members) {
            match def.name.as_str() {
                "__getattr__" | "__getattribute__" | "__metaclass__" | "__get__" => is_open = true,
                "__new__" | "__init_subclass__" => definition.made = Made::Unknown,
                _ => {}
            }
            let DefKind::Variable(Variable { value, declared, field, .. }) = &mut def.kind else { continue };
            if !kind.has_fields || marker == Some(def.span) {
                *field = None;
            } else if kind.is_keyword_only || marker.is_some_and(|marker| marker.start < def.at) {
                *field = field.and(Some(Style::Keyword));
            }
            let assigned = &facts.exprs[value.0 as usize];
            let is_constant = assigned.scope == definition.members && matches!(assigned.kind, ExprKind::Builtin(..));
            if kind.may_be_enum && is_constant && !*declared {
                *value = UNKNOWN;
            }
        }
        facts[definition.members].open |= is_open;
        facts[class].kind = DefKind::Type(definition);
    }
}
