//! Reads classes and enums, and the members of classes, interfaces and object types.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::functions::Callable;
use super::reader::{Enclosing, Reader, span};
use crate::lang::facts::{
    Condition, DefId, DefKind, ExprId, ExprKind, Flavor, Made, Repeat, Space, Style, UNKNOWN, Variable, Visibility,
};

/// What is said of a member besides its name and type.
#[derive(Default, Clone, Copy)]
struct Modifiers {
    visibility: Visibility,
    is_static: bool,
    is_optional: bool,
    /// It is abstract, or belongs to an interface.
    is_demanded: bool,
    overrides: bool,
    accessor: Option<&'static str>,
}

enum Content<'n, 'a> {
    Method(Callable<'n, 'a>),
    Field(Option<&'n TSTypeAnnotation<'a>>, Option<&'n Expression<'a>>),
}

/// The nodes of methods, fields and accessors have these in common, but no type.
macro_rules! modifiers {
    ($member:expr) => {
        Modifiers {
            visibility: visibility($member.accessibility),
            is_static: $member.r#static,
            is_demanded: $member.r#type.is_abstract(),
            overrides: $member.r#override,
            ..Modifiers::default()
        }
    };
}

pub fn visibility(written: Option<TSAccessibility>) -> Visibility {
    match written {
        Some(TSAccessibility::Private) => Visibility::Private,
        Some(TSAccessibility::Protected) => Visibility::Parent,
        _ => Visibility::Public,
    }
}

impl Reader<'_, '_> {
    pub fn class(&mut self, it: &Class) -> DefId {
        self.visit_decorators(&it.decorators);
        // Decorators may stand before `export`.
        let whole = it.decorators.first().map_or(it.span, |first| first.span.merge(it.span));
        let name = it.id.as_ref().map_or(("class", span(it.span)), |id| (id.name.as_str(), span(id.span)));
        let flavor = if it.r#abstract { Flavor::Abstract } else { Flavor::Concrete };
        let (id, members) = self.out.define_type(name, whole, flavor, Made::ByConstructor);
        self.declare(id, Space::Any, Repeat::Never);
        self.out.facts[id].head_end = it.body.span.start;
        let outer = self.out.enter_generics(Some(members));
        self.generics(it.type_parameters.as_deref(), Some(id));
        if let Some(heritage) = &it.heritage {
            let base = self.value(&heritage.expression);
            let base = self.applied(heritage.expression.span(), base, heritage.type_arguments.as_deref());
            self.out.include(members, base);
            self.out.implements(heritage.expression.span(), members, base);
        }
        for clause in &it.implements {
            let contract = self.reference(clause.span, &clause.expression, clause.type_arguments.as_deref());
            self.out.implements(clause.span, members, contract);
        }
        self.out.place.scope = members;
        let class = self.out.expr(name, ExprKind::Def(id));
        let instance = self.out.instance(name, class);
        for element in &it.body.body {
            self.class_element(element, if element.r#static() || element.is_static_block() { class } else { instance });
        }
        self.out.place = outer;
        id
    }

    fn class_element(&mut self, element: &ClassElement, this: ExprId) {
        let (key, decorators, modifiers, content) = match element {
            ClassElement::MethodDefinition(it) => {
                let accessor = it.kind.is_accessor().then_some(if it.kind.is_get() { "get" } else { "set" });
                let modifiers = Modifiers { is_optional: it.optional, accessor, ..modifiers!(it) };
                (&it.key, &it.decorators, modifiers, Content::Method(Callable::plain(&it.value)))
            }
            ClassElement::PropertyDefinition(it) => {
                let content = Content::Field(it.type_annotation.as_deref(), it.value.as_ref());
                (&it.key, &it.decorators, Modifiers { is_optional: it.optional, ..modifiers!(it) }, content)
            }
            ClassElement::AccessorProperty(it) => {
                let content = Content::Field(it.type_annotation.as_deref(), it.value.as_ref());
                (&it.key, &it.decorators, modifiers!(it), content)
            }
            ClassElement::TSIndexSignature(it) => return self.index_signature(it),
            ClassElement::StaticBlock(it) => return self.static_block(it, this),
        };
        self.visit_decorators(decorators);
        self.define_member(element.span(), key, modifiers, &content, this);
    }

    fn static_block(&mut self, it: &StaticBlock, class: ExprId) {
        let outer = self.function;
        self.in_block(|this| {
            this.function = Enclosing { scope: this.out.place.scope, end: it.span.end, is_async: false };
            this.define_this(it.span, class);
            this.visit_statements(&it.body);
        });
        self.function = outer;
    }

    /// A member of an interface or an object type.
    pub fn signature(&mut self, member: &TSSignature) {
        macro_rules! callable {
            ($it:expr) => {
                Callable::signature($it.span, $it.type_parameters.as_deref(), &$it.params, $it.return_type.as_deref())
            };
        }
        let demanded = Modifiers { is_demanded: true, ..Modifiers::default() };
        match member {
            TSSignature::TSPropertySignature(it) => {
                let modifiers = Modifiers { is_optional: it.optional, ..demanded };
                let content = Content::Field(it.type_annotation.as_deref(), None);
                self.define_member(it.span, &it.key, modifiers, &content, UNKNOWN);
            }
            TSSignature::TSMethodSignature(it) => {
                let accessor = match it.kind {
                    TSMethodSignatureKind::Method => None,
                    TSMethodSignatureKind::Get => Some("get"),
                    TSMethodSignatureKind::Set => Some("set"),
                };
                let modifiers = Modifiers { is_optional: it.optional, accessor, ..demanded };
                self.define_member(it.span, &it.key, modifiers, &Content::Method(callable!(it)), UNKNOWN);
            }
            TSSignature::TSIndexSignature(it) => self.index_signature(it),
            TSSignature::TSCallSignatureDeclaration(it) => _ = self.closure(&callable!(it), UNKNOWN, &[]),
            TSSignature::TSConstructSignatureDeclaration(it) => _ = self.closure(&callable!(it), UNKNOWN, &[]),
        }
    }

    fn index_signature(&mut self, it: &TSIndexSignature) {
        self.out.here().open = true;
        self.in_block(|this| this.visit_ts_index_signature(it));
    }

    fn define_member(&mut self, whole: Span, key: &PropertyKey, modifiers: Modifiers, content: &Content, this: ExprId) {
        self.item(whole);
        let id = match self.key(key) {
            Some(name) => {
                if modifiers.overrides {
                    self.out.overrides(&name);
                }
                self.out.define(&name, whole, DefKind::Opaque)
            }
            None => {
                let owner = key.as_member_expression().map(MemberExpression::object);
                self.out.here().open |= !owner.is_some_and(|owner| owner.is_specific_id("Symbol"));
                self.in_block(|this| this.out.define_as("{computed}", whole, DefKind::Opaque))
            }
        };
        match *content {
            Content::Method(ref method) => self.define_function(id, method, this, &[]),
            Content::Field(written, None) => {
                let value = self.annotation(written);
                self.define_field(id, value, modifiers);
            }
            Content::Field(written, Some(value)) => self.in_block(|reader| {
                reader.define_this(whole, this);
                if let Some(method) = Callable::of(value).filter(|_| written.is_none()) {
                    return reader.define_function(id, &method, this, &[]);
                }
                let declared = reader.annotation(written);
                let given = reader.expect(whole, value, declared);
                let value = if written.is_some() { declared } else { reader.assignable(whole, given) };
                reader.define_field(id, value, modifiers);
            }),
        }
        let def = &mut self.out.facts[id];
        def.visibility = modifiers.visibility;
        let variants = modifiers.is_static.then_some("static").into_iter().chain(modifiers.accessor);
        def.conditions.extend(variants.map(|word| Condition::Variant(word.into())));
        match (&mut def.kind, modifiers.accessor) {
            (DefKind::Function(signature), None) => {
                signature.required = modifiers.is_demanded && !modifiers.is_optional
            }
            (DefKind::Function(getter), Some("get")) => {
                def.kind = DefKind::Variable(Variable { value: getter.returns, declared: true, ..Variable::default() });
            }
            (_, Some(_)) => def.kind = DefKind::Variable(Variable::default()),
            _ => {}
        }
    }

    fn define_field(&mut self, id: DefId, value: ExprId, modifiers: Modifiers) {
        let (field, optional) = (modifiers.is_demanded.then_some(Style::Keyword), modifiers.is_optional);
        self.out.facts[id].kind = DefKind::Variable(Variable { value, declared: true, field, optional });
    }

    pub fn enumeration(&mut self, it: &TSEnumDeclaration) {
        let (id, members) = self.out.define_type(&it.id, it.span, Flavor::Enum, Made::Unknown);
        self.declare(id, Space::Any, Repeat::Rebinds);
        self.out.facts[id].head_end = it.body.span.start;
        let variant = Variable { value: self.out.instance_of_def(&it.id, id), ..Variable::default() };
        for member in &it.body.members {
            let id = self.out.define_as(member.id.static_name().as_str(), member.span, DefKind::Variable(variant));
            self.out.facts[id].scope = members;
        }
    }
}
