//! Reads type annotations, aliases and type parameters.
//!
//! Projects pass `typing`'s names on through modules of their own, so here an import from anywhere counts.

use itertools::Itertools;
use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{
    Expr, ExprCall, ExprName, ExprStringLiteral, ExprSubscript, ModExpression, Operator, StmtTypeAlias, TypeParam,
    TypeParams,
};
use ruff_python_parser::Parsed;

use super::reader::Reader;
use super::syntax::{items, keyword, span};
use crate::lang::facts::{DefId, DefKind, ExprId, ExprKind, Flavor, Made, Repeat, ScopeId, Span, Trust, UNKNOWN};

impl Reader<'_, '_> {
    /// A value of the annotated type.
    pub fn annotation(&mut self, node: Option<&Expr>) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        // An annotation that is never evaluated is like a quoted one.
        let is_lazy = self
            .binding("annotations")
            .and_then(|binding| binding.origin.as_ref())
            .is_some_and(|origin| origin.package == "__future__");
        let trust = self.out.place.trust;
        self.out.place.trust = if is_lazy { trust.max(Trust::Guessed) } else { trust };
        let value = self.annotated(node);
        self.out.place.trust = trust;
        value
    }

    fn annotated(&mut self, node: &Expr) -> ExprId {
        match node {
            Expr::NoneLiteral(_) => self.value(node),
            Expr::StringLiteral(quoted) => {
                let Some(parsed) = self.unquoted(quoted) else { return UNKNOWN };
                let trust = self.out.place.trust;
                self.out.place.trust = trust.max(Trust::Guessed);
                let value = self.annotation(Some(parsed.expr()));
                self.out.place.trust = trust;
                value
            }
            Expr::BinOp(either) if either.op == Operator::BitOr => {
                self.union(span(node), [&*either.left, &*either.right])
            }
            Expr::Subscript(generic) => self.generic(generic),
            Expr::Name(_) | Expr::Attribute(_) => {
                let named = self.value(node);
                match self.origin(node).name.as_str() {
                    "Self" => self.out.self_type(span(node)),
                    "Any" | "object" | "Final" | "ClassVar" => UNKNOWN,
                    _ => self.out.instance(span(node), named),
                }
            }
            Expr::List(_) | Expr::Tuple(_) => {
                self.annotations(items(node));
                UNKNOWN
            }
            _ => {
                self.value(node);
                UNKNOWN
            }
        }
    }

    pub fn annotations(&mut self, nodes: &[Expr]) -> Vec<ExprId> {
        nodes.iter().map(|node| self.annotation(Some(node))).collect()
    }

    fn unquoted(&self, node: &ExprStringLiteral) -> Option<Parsed<ModExpression>> {
        // A short text cannot nest deeply.
        let string = node.as_single_part_string().filter(|string| span(string).range().len() < 1_000)?;
        ruff_python_parser::parse_string_annotation(self.out.text, string).ok()
    }

    /// Whether an annotation holds a qualifier such as `ClassVar`.
    pub fn is_qualified(&self, annotation: &Expr, qualifier: &str) -> bool {
        any_over_expr(annotation, |part: &Expr| match part {
            Expr::StringLiteral(quoted) => {
                self.unquoted(quoted).is_some_and(|p| self.is_qualified(p.expr(), qualifier))
            }
            _ => self.origin(part).name == qualifier,
        })
    }

    /// Only a type or `None` is followed: its members are what the code may use.
    fn union<'n>(&mut self, at: Span, choices: impl IntoIterator<Item = &'n Expr>) -> ExprId {
        let types = choices.into_iter().filter(|choice| !choice.is_none_literal_expr());
        match types.map(|choice| self.annotation(Some(choice))).collect_vec()[..] {
            [only] if only != UNKNOWN => self.out.builtin(at, "Optional", [only]),
            _ => UNKNOWN,
        }
    }

    fn generic(&mut self, node: &ExprSubscript) -> ExprId {
        let (at, named, arguments) = (span(node), self.value(&node.value), items(&node.slice));
        match (self.origin(&node.value).name.as_str(), arguments) {
            ("Optional" | "Union", _) => self.union(at, arguments),
            ("Literal", _) => {
                self.value(&node.slice);
                UNKNOWN
            }
            (
                "Annotated" | "Final" | "ClassVar" | "InitVar" | "Required" | "NotRequired" | "ReadOnly",
                [first, extras @ ..],
            ) => {
                extras.iter().for_each(|extra| _ = self.value(extra));
                self.annotation(Some(first))
            }
            ("Callable", [Expr::List(params), result]) => {
                let (params, result) = (self.annotations(&params.elts), self.annotation(Some(result)));
                self.out.expr(at, ExprKind::Function { params, result })
            }
            (name, _) => {
                let values = self.annotations(arguments);
                let is_open = |item: &Expr| {
                    item.is_ellipsis_literal_expr() || item.is_starred_expr() || self.origin(item).name == "Unpack"
                };
                match name {
                    "Callable" => UNKNOWN,
                    "type" | "Type" => values.first().map_or(UNKNOWN, |&value| self.class_of(value)),
                    "tuple" | "Tuple" if arguments.iter().any(is_open) => UNKNOWN,
                    "tuple" | "Tuple" => self.out.builtin(at, "tuple", values),
                    _ => {
                        let applied = self.out.apply(at, named, values);
                        self.out.instance(at, applied)
                    }
                }
            }
        }
    }

    pub fn class_of(&self, instance: ExprId) -> ExprId {
        if let ExprKind::Instance(class) = self.out.facts[instance].kind { class } else { UNKNOWN }
    }

    pub fn type_alias(&mut self, node: &StmtTypeAlias) {
        let Expr::Name(name) = &*node.name else { return };
        let (id, outer) = (self.out.define(name, span(node), DefKind::Opaque), self.out.place.scope);
        self.settle_binding(id, Repeat::Never);
        self.type_parameters(id, None, node.type_params.as_deref());
        self.out.facts[id].kind = DefKind::Alias(self.annotation(Some(&node.value)));
        self.out.place.scope = outer;
    }

    /// Goes into a scope that holds the `[T]` of a definition, if it has any.
    pub fn type_parameters(&mut self, owner: DefId, members: Option<ScopeId>, list: Option<&TypeParams>) {
        let Some(list) = list else { return };
        self.out.enter_generics(members);
        for parameter in &list.type_params {
            let bounds = self.out.define_generic(Some(owner), parameter.name());
            let bound = if let TypeParam::TypeVar(variable) = parameter { variable.bound.as_deref() } else { None };
            self.bound(bounds, bound);
            self.annotation(parameter.default());
        }
        let defaults = list.type_params.iter().filter(|parameter| parameter.default().is_some());
        self.out.facts[owner].default_generics = defaults.count().try_into().unwrap_or(u8::MAX);
    }

    /// `T = TypeVar("T", bound=Base)`.
    pub fn type_variable(&mut self, whole: Span, name: &ExprName, call: &ExprCall) {
        self.value(&call.func);
        self.annotations(call.arguments.args.get(1..).unwrap_or_default());
        let (id, bounds) = self.out.define_type(name, whole, Flavor::Parameter, Made::Unknown);
        self.bound(bounds, keyword(&call.arguments, "bound"));
        self.annotation(keyword(&call.arguments, "default"));
        self.settle_binding(id, Repeat::Rebinds);
    }

    /// Without a bound, a value may have any member.
    fn bound(&mut self, bounds: ScopeId, bound: Option<&Expr>) {
        match self.annotation(bound) {
            UNKNOWN => self.out.facts[bounds].open = true,
            bound => self.out.include(bounds, bound),
        }
    }

    /// The file's own `TypeVar`s that have been named since `start`.
    pub fn type_variables_since(&self, start: ExprId) -> Vec<DefId> {
        let facts = &self.out.facts;
        let named = facts.exprs[start.0 as usize..].iter().filter_map(|expr| match &expr.kind {
            ExprKind::Name(name, _) => Some(self.binding(name)?.def),
            _ => None,
        });
        named.filter(|&id| facts[id].flavor() == Some(Flavor::Parameter)).unique().collect()
    }
}
