//! Reads assignments: variables, fields and attributes.

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::{Expr, ExprAttribute, ExprName};

use super::calls::owner_of_attributes;
use super::reader::Reader;
use super::syntax::{flag, is_name, items, keyword, last_name, span, text};
use crate::lang::facts::{
    DefId, DefKind, ExprId, Flavor, Name, Operator, ROOT, Repeat, ScopeKind, Span, Style, UNKNOWN, Variable,
};

impl Reader<'_, '_> {
    pub fn assignment(&mut self, whole: Span, targets: &[Expr], annotation: Option<&Expr>, right: Option<&Expr>) {
        if let ([Expr::Name(name)], Some(call @ Expr::Call(declaration))) = (targets, right)
            && self.origin(call).name == "TypeVar"
        {
            return self.type_variable(whole, name, declaration);
        }
        let is_alias = annotation.is_some_and(|annotation| self.origin(annotation).name == "TypeAlias");
        if let ([Expr::Name(name)], Some(generic @ Expr::Subscript(_))) = (targets, right)
            && (is_alias || annotation.is_none() && self.is_generic_type(generic))
            && self.out.is_in(ScopeKind::Module)
        {
            self.annotation(annotation);
            let target = self.annotation(right);
            let id = self.variable(whole, name, None, right, target);
            (self.out.facts[id].kind, self.out.facts[id].head_end) = (DefKind::Alias(target), whole.end);
            return;
        }
        let declared = self.annotation(annotation);
        let value = match right {
            Some(right) if annotation.is_none() || is_alias => self.value(right),
            Some(right) => {
                let assigned = self.handed_over(right);
                self.out.fits(whole, assigned, declared);
                declared
            }
            None => declared,
        };
        for target in targets {
            let id = match target {
                Expr::Name(name) => Some(self.variable(whole, name, annotation, right, value)),
                Expr::Attribute(attribute) => self.attribute_target(attribute, value),
                _ => {
                    self.target(target, value);
                    None
                }
            };
            if let Some(DefKind::Variable(variable)) = id.map(|id| &mut self.out.facts[id].kind) {
                variable.declared = annotation.is_some();
            }
            if is_name(target, "__all__") && self.out.is_in(ScopeKind::Module) {
                self.list_exports(right);
            } else if is_name(target, "__slots__") {
                self.out.facts.dynamic_names.extend(right.into_iter().flat_map(slots).map(Name::from));
            }
        }
    }

    /// Whether this is `dict[str, int]` or the like, and no item of a collection.
    fn is_generic_type(&self, node: &Expr) -> bool {
        let Some(origin) = node.as_subscript_expr().map(|generic| self.origin(&generic.value)) else { return false };
        origin.package == "typing" || origin.package == "builtins" && matches!(&*origin.name, "dict" | "list" | "set")
    }

    /// Binds whatever is assigned to.
    pub fn target(&mut self, node: &Expr, value: ExprId) {
        match node {
            Expr::Name(name) => self.bind(name, value),
            Expr::Attribute(attribute) => _ = self.attribute_target(attribute, value),
            Expr::Starred(rest) => self.target(&rest.value, UNKNOWN),
            Expr::Subscript(subscript) => {
                owner_of_attributes(&subscript.value).into_iter().for_each(|owner| self.open_receiver(owner));
                // `sys.modules[key] = module` makes a module of this file, or of a name in the key.
                if last_name(&subscript.value) == "modules" {
                    self.out.facts[ROOT].open |= is_name(&subscript.slice, "__name__");
                    let key = &self.out.text[span(&*subscript.slice).range()];
                    self.out.facts.dynamic_names.extend(crate::lang::words(key).map(Name::from));
                }
                self.value(&subscript.value);
                self.value(&subscript.slice);
            }
            Expr::Tuple(_) | Expr::List(_) => {
                let parts = items(node);
                let value = if parts.iter().any(Expr::is_starred_expr) { UNKNOWN } else { value };
                self.out.unpack(span(node), value, parts.len());
                for (index, part) in parts.iter().enumerate() {
                    let item = self.out.step(span(part), value, Operator::Position(index as u32));
                    self.target(part, item);
                }
            }
            _ => _ = self.value(node),
        }
    }

    fn variable(
        &mut self,
        whole: Span,
        name: &ExprName,
        annotation: Option<&Expr>,
        right: Option<&Expr>,
        mut value: ExprId,
    ) -> DefId {
        let class = self.class_here();
        let is_enum = class.is_some_and(|class| self.out.facts[class].flavor() == Some(Flavor::Enum));
        if let Some(class) = class.filter(|_| is_enum && !name.id.starts_with('_')) {
            value = self.out.instance_of_def(name, class);
        } else if class.is_some() && annotation.is_none() && right.is_some_and(Expr::is_call_expr) {
            // It may be a descriptor, which reads as something else.
            value = UNKNOWN;
        }
        let field = annotation.filter(|_| class.is_some()).map(|annotation| self.field(annotation, right, value));
        let id = self.out.bind(name, value);
        let repeat = match right {
            _ if self.out.is_in(ScopeKind::Local) => Repeat::Freely,
            Some(_) if is_enum => Repeat::Never,
            None if class.is_none() => Repeat::Freely,
            Some(right) if any_over_expr(right, |part: &Expr| is_name(part, &name.id)) => Repeat::Freely,
            _ => Repeat::Rebinds,
        };
        self.settle_binding(id, repeat);
        let def = &mut self.out.facts[id];
        (def.span, def.head_end) = (whole, annotation.map_or(whole, span).end);
        if let Some(field) = field {
            def.kind = DefKind::Variable(field);
        }
        id
    }

    /// An annotated name in a class, as it would count if the class is made from its fields.
    fn field(&self, annotation: &Expr, right: Option<&Expr>, value: ExprId) -> Variable {
        let mut field = Variable { value, declared: true, field: Some(Style::Either), optional: right.is_some() };
        if let Some(options @ Expr::Call(call)) = right
            && self.standard(options) == "field"
        {
            field.optional = ["default", "default_factory"].iter().any(|name| keyword(&call.arguments, name).is_some());
            if flag(options, "init") == Some(false) {
                field.field = None;
            } else if flag(options, "kw_only") == Some(true) {
                field.field = Some(Style::Keyword);
            }
        }
        field.optional |= self.is_qualified(annotation, "NotRequired");
        if self.is_qualified(annotation, "ClassVar") {
            field.field = None;
        }
        field
    }

    /// `self.x = …` defines a member. Any other attribute that is assigned to may come to exist.
    fn attribute_target(&mut self, node: &ExprAttribute, value: ExprId) -> Option<DefId> {
        self.value(&node.value);
        let Some(members) = self.receiver_members(&node.value) else {
            self.out.facts.dynamic_names.push(node.attr.as_str().into());
            return None;
        };
        self.out.facts[members].open |= &node.attr == "__dict__";
        let id = self.out.bind(&node.attr, value);
        self.out.facts[id].scope = members;
        Some(id)
    }
}

fn slots(node: &Expr) -> Vec<&str> {
    match node {
        Expr::Set(set) => set.elts.iter().filter_map(text).collect(),
        Expr::Dict(described) => described.iter_keys().flatten().filter_map(text).collect(),
        _ => items(node).iter().filter_map(text).collect(),
    }
}
