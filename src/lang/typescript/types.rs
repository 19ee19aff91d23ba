//! Reads TypeScript's types.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::functions::Callable;
use super::reader::{Reader, span};
use crate::lang::facts::{Condition, DefId, DefKind, ExprId, ExprKind, Flavor, Made, Repeat, ScopeId, Space, UNKNOWN};

type TypeArguments<'n, 'a> = Option<&'n TSTypeParameterInstantiation<'a>>;

impl Reader<'_, '_> {
    pub fn generics(&mut self, list: Option<&TSTypeParameterDeclaration>, owner: Option<DefId>) {
        let Some(TSTypeParameterDeclaration { params, .. }) = list else { return };
        let scopes: Vec<_> = params.iter().map(|param| self.out.define_generic(owner, &param.name)).collect();
        for (param, bounds) in params.iter().zip(scopes) {
            let bound = param.constraint.as_ref().map_or(UNKNOWN, |bound| self.type_of(bound));
            self.out.include(bounds, bound);
            param.default.iter().for_each(|default| _ = self.type_of(default));
        }
        if let Some(owner) = owner {
            let defaults = params.iter().rev().take_while(|param| param.default.is_some()).count();
            self.out.facts[owner].default_generics = defaults.try_into().unwrap_or(u8::MAX);
        }
    }

    pub fn interface(&mut self, it: &TSInterfaceDeclaration) {
        let (id, members) = self.out.define_type(&it.id, it.span, Flavor::Contract, Made::ByLiteral);
        self.declare(id, Space::Type, Repeat::Freely);
        self.out.facts[id].head_end = it.body.span.start;
        let outer = self.out.enter_generics(Some(members));
        self.generics(it.type_parameters.as_deref(), Some(id));
        for base in &it.extends {
            let base = self.reference(base.span, &base.type_name, base.type_arguments.as_deref());
            self.out.include(members, base);
        }
        self.out.place.scope = members;
        it.body.body.iter().for_each(|member| self.signature(member));
        self.out.place = outer;
    }

    /// An alias of object types is read as an interface.
    pub fn alias(&mut self, it: &TSTypeAliasDeclaration) {
        let (id, members) = match it.type_annotation {
            TSType::TSTypeLiteral(_) | TSType::TSIntersectionType(_) => {
                let (id, members) = self.out.define_type(&it.id, it.span, Flavor::Contract, Made::ByLiteral);
                (id, Some(members))
            }
            _ => (self.out.define(&it.id, it.span, DefKind::Opaque), None),
        };
        self.declare(id, Space::Type, Repeat::Never);
        let outer = self.out.enter_generics(members);
        self.generics(it.type_parameters.as_deref(), Some(id));
        match members {
            Some(members) => self.object_part(&it.type_annotation, members),
            None => self.out.facts[id].kind = DefKind::Alias(self.type_of(&it.type_annotation)),
        }
        self.out.place = outer;
    }

    fn object_part(&mut self, part: &TSType, members: ScopeId) {
        match part {
            TSType::TSIntersectionType(it) => {
                it.types.iter().for_each(|part| self.deeper(|this| this.object_part(part, members)));
            }
            TSType::TSTypeLiteral(it) => {
                let outer = self.out.place.clone();
                self.out.place.scope = members;
                // Each part of an intersection may declare the same member.
                self.out.place.conditions.retain(|condition| !matches!(condition, Condition::Branch(_)));
                self.out.place.conditions.push(Condition::Branch(it.span.start));
                it.members.iter().for_each(|member| self.signature(member));
                self.out.place = outer;
            }
            _ => {
                let base = self.type_of(part);
                self.out.include(members, base);
            }
        }
    }

    /// The props of a component that is declared with React's `FC<Props>`.
    pub fn component_props(&self, declared: ExprId) -> Option<ExprId> {
        let facts = &self.out.facts;
        let ExprKind::Instance(applied) = facts[declared].kind else { return None };
        let ExprKind::Apply(base, arguments) = &facts[applied].kind else { return None };
        arguments.first().copied().filter(|_| matches!(facts.last_name(*base), Some("FC" | "FunctionComponent")))
    }

    pub fn annotation(&mut self, written: Option<&TSTypeAnnotation>) -> ExprId {
        written.map_or(UNKNOWN, |written| self.type_of(&written.type_annotation))
    }

    /// A value of the written type.
    pub fn type_of(&mut self, written: &TSType) -> ExprId {
        self.deeper(|this| this.known_type(written))
    }

    fn known_type(&mut self, written: &TSType) -> ExprId {
        let at = written.span();
        match written {
            TSType::TSStringKeyword(_) => self.out.builtin(at, "string", []),
            TSType::TSNumberKeyword(_) => self.out.builtin(at, "number", []),
            TSType::TSBooleanKeyword(_) => self.out.builtin(at, "boolean", []),
            TSType::TSLiteralType(it) if let TSLiteral::StringLiteral(text) = &it.literal => self.string(text),
            TSType::TSTypeReference(it) => self.reference(at, &it.type_name, it.type_arguments.as_deref()),
            TSType::TSThisType(_) => self.out.self_type(at),
            TSType::TSTypeOperatorType(it) if it.operator == TSTypeOperatorOperator::Readonly => {
                self.type_of(&it.type_annotation)
            }
            TSType::TSArrayType(it) => {
                let element = self.type_of(&it.element_type);
                self.out.builtin(at, "Array", [element])
            }
            TSType::TSUnionType(it) => {
                let is_something =
                    |it: &&TSType| !matches!(it, TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_));
                let choices: Vec<_> = it.types.iter().filter(is_something).map(|choice| self.type_of(choice)).collect();
                let is_optional = choices.len() < it.types.len();
                self.one_of(at, choices, is_optional)
            }
            TSType::TSTypeLiteral(_) | TSType::TSIntersectionType(_) => {
                let (id, members) = self.out.define_type(("{…}", span(at)), at, Flavor::Contract, Made::ByLiteral);
                self.declare(id, Space::Type, Repeat::Freely);
                self.object_part(written, members);
                self.out.instance_of_def(at, id)
            }
            TSType::TSFunctionType(it) => {
                let function =
                    Callable::signature(at, it.type_parameters.as_deref(), &it.params, Some(&it.return_type));
                self.closure(&function, UNKNOWN, &[])
            }
            TSType::TSIndexedAccessType(it) => {
                let (of, index) = (self.type_of(&it.object_type), self.type_of(&it.index_type));
                self.out.index(at, of, index)
            }
            TSType::TSImportType(it) if it.qualifier.is_some() => {
                let named = self.imported_type(it, Space::Type);
                self.out.instance(at, named)
            }
            _ => {
                self.opaque_type(written);
                UNKNOWN
            }
        }
    }

    /// Reads the names in a type whose meaning is not followed.
    fn opaque_type(&mut self, written: &TSType) {
        match written {
            TSType::TSConstructorType(it) => {
                let generics = it.type_parameters.as_deref();
                self.closure(&Callable::signature(it.span, generics, &it.params, Some(&it.return_type)), UNKNOWN, &[]);
            }
            TSType::TSTypeQuery(it) => {
                let named = match &it.expr_name {
                    TSTypeQueryExprName::TSImportType(it) => self.imported_type(it, Space::Value),
                    name => self.type_name(name.to_ts_type_name(), Space::Value),
                };
                self.applied(it.span, named, it.type_arguments.as_deref());
            }
            TSType::TSImportType(it) => _ = self.imported_type(it, Space::Type),
            TSType::TSConditionalType(it) => self.in_block(|this| {
                let outer = std::mem::replace(&mut this.inferred, this.out.place.scope);
                this.visit_ts_conditional_type(it);
                this.inferred = outer;
            }),
            TSType::TSInferType(it) => {
                let outer = std::mem::replace(&mut self.out.place.scope, self.inferred);
                let bounds = self.out.define_generic(None, &it.type_parameter.name);
                self.out.include(bounds, UNKNOWN);
                self.out.place.scope = outer;
                self.visit_ts_type_parameter(&it.type_parameter);
            }
            TSType::TSMappedType(it) => self.in_block(|this| {
                this.out.define_generic(None, &it.key);
                this.visit_ts_mapped_type(it);
            }),
            _ => walk::walk_ts_type(self, written),
        }
    }

    /// A value of the named type.
    pub fn reference(&mut self, at: Span, name: &TSTypeName, arguments: TypeArguments) -> ExprId {
        let named = self.type_name(name, Space::Type);
        let applied = self.applied(at, named, arguments);
        self.out.instance(at, applied)
    }

    pub fn applied(&mut self, at: Span, base: ExprId, arguments: TypeArguments) -> ExprId {
        let Some(arguments) = arguments else { return base };
        let arguments = arguments.params.iter().map(|argument| self.type_of(argument)).collect();
        self.out.apply(at, base, arguments)
    }

    fn type_name(&mut self, name: &TSTypeName, space: Space) -> ExprId {
        match name {
            TSTypeName::IdentifierReference(name) => self.out.name(&**name, space),
            TSTypeName::ThisExpression(this) => self.this(this.span),
            TSTypeName::QualifiedName(it) => {
                let of = self.deeper(|this| this.type_name(&it.left, space));
                self.out.member(of, Some(&it.right), space)
            }
        }
    }

    /// `import("./a").B`. Longer paths are not followed.
    fn imported_type(&mut self, it: &TSImportType, space: Space) -> ExprId {
        let module = self.module(&it.source);
        let named = match &it.qualifier {
            Some(TSImportTypeQualifier::Identifier(name)) => self.out.member(module, Some(&**name), space),
            _ => UNKNOWN,
        };
        self.applied(it.span, named, it.type_arguments.as_deref())
    }
}
