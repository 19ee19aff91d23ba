//! Reads everything that has parameters: functions, arrows, methods, and their types.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;
use rustc_hash::FxHashMap;

use super::classes::visibility;
use super::reader::{Enclosing, Reader};
use super::variables::Binding;
use crate::lang::facts::{
    Condition, DefId, DefKind, ExprId, ExprKind, Operator, Param, Repeat, ScopeId, ScopeKind, Signature, Space, Style,
    UNKNOWN, Variable,
};

/// The parts that all kinds of function share.
pub struct Callable<'n, 'a> {
    pub span: Span,
    generics: Option<&'n TSTypeParameterDeclaration<'a>>,
    params: &'n FormalParameters<'a>,
    result: Option<&'n TSTypeAnnotation<'a>>,
    body: Option<Body<'n, 'a>>,
    /// The node, if this is written with `function` or as a method, and so has its own `this`.
    plain: Option<&'n Function<'a>>,
    is_async: bool,
}

#[derive(Clone, Copy)]
enum Body<'n, 'a> {
    Block(&'n FunctionBody<'a>),
    Value(&'n Expression<'a>),
}

impl<'n, 'a> Callable<'n, 'a> {
    pub fn signature(
        span: Span,
        generics: Option<&'n TSTypeParameterDeclaration<'a>>,
        params: &'n FormalParameters<'a>,
        result: Option<&'n TSTypeAnnotation<'a>>,
    ) -> Self {
        Self { span, generics, params, result, body: None, plain: None, is_async: false }
    }

    pub fn plain(it: &'n Function<'a>) -> Self {
        let head = Self::signature(it.span, it.type_parameters.as_deref(), &it.params, it.return_type.as_deref());
        Self { body: it.body.as_deref().map(Body::Block), plain: Some(it), is_async: it.r#async, ..head }
    }

    pub fn of(value: &'n Expression<'a>) -> Option<Self> {
        match value {
            Expression::FunctionExpression(it) => Some(Self::plain(it)),
            Expression::ArrowFunctionExpression(it) => {
                let (generics, result) = (it.type_parameters.as_deref(), it.return_type.as_deref());
                let body = it.get_expression().map(Body::Value).or(it.get_function_body().map(Body::Block));
                Some(Self { body, is_async: it.r#async, ..Self::signature(it.span, generics, &it.params, result) })
            }
            _ => None,
        }
    }

    pub fn param_count(&self) -> usize {
        self.params.items.len()
    }
}

/// A caller may leave out an argument of the type `void`.
fn may_be_void(written: &TSType) -> bool {
    match written {
        TSType::TSVoidKeyword(_) => true,
        TSType::TSUnionType(it) => it.types.iter().any(may_be_void),
        TSType::TSConditionalType(it) => may_be_void(&it.true_type) || may_be_void(&it.false_type),
        TSType::TSTypeReference(it) => it.type_arguments.iter().flat_map(|list| &list.params).any(may_be_void),
        _ => false,
    }
}

impl Reader<'_, '_> {
    pub fn function_declaration(&mut self, it: &Function) {
        let Some(name) = &it.id else { return };
        let id = self.out.define(name, it.span, DefKind::Opaque);
        self.declare(id, Space::Value, Repeat::Never);
        self.define_function(id, &Callable::plain(it), UNKNOWN, &[]);
    }

    /// Makes a definition this function. `given` are values for the parameters that have no type of their own.
    pub fn define_function(&mut self, id: DefId, it: &Callable, this: ExprId, given: &[ExprId]) {
        let (signature, _) = self.callable(it, Some(id), this, given);
        let def = &mut self.out.facts[id];
        def.kind = DefKind::Function(signature);
        match it.body {
            Some(Body::Block(block)) => def.head_end = block.span.start,
            Some(Body::Value(value)) => def.head_end = value.span().start,
            None => {
                def.repeat = Repeat::Freely;
                self.bodiless.push(id);
            }
        }
    }

    /// A function as a value or as a type.
    pub fn closure(&mut self, it: &Callable, this: ExprId, given: &[ExprId]) -> ExprId {
        let (signature, result) = self.callable(it, None, this, given);
        let params = signature.params.iter().take(it.param_count()).map(|param| param.value).collect();
        self.out.expr(it.span, ExprKind::Function { params, result })
    }

    /// Returns the signature, and the result as far as it is declared or is the whole body.
    fn callable(&mut self, it: &Callable, id: Option<DefId>, this: ExprId, given: &[ExprId]) -> (Signature, ExprId) {
        let (outer, outer_function) = (self.out.enter(ScopeKind::Local, id), self.function);
        self.function = Enclosing { scope: self.out.place.scope, end: it.span.end, is_async: it.is_async };
        self.generics(it.generics, id);
        if let Some(plain) = it.plain {
            let written = plain.this_param.as_ref().map(|param| self.annotation(param.type_annotation.as_deref()));
            self.define_this(it.span, written.unwrap_or(this));
            plain.id.iter().filter(|_| plain.is_expression()).for_each(|name| _ = self.out.bind(name, UNKNOWN));
        }
        let params = self.params(it.params, given, outer.scope);
        let is_generator = it.plain.is_some_and(|plain| plain.generator);
        let declared = self.result_type(it);
        let is_promise = it.is_async && !is_generator && it.result.is_none();
        let returns = if is_promise { self.out.builtin(it.span, "Promise", [UNKNOWN]) } else { declared };
        self.out.place.returns = match it.is_async {
            _ if is_generator => UNKNOWN,
            true => self.out.step(it.span, declared, Operator::Await),
            false => declared,
        };
        let whole = id.map_or(it.span, |id| Span::new(self.out.facts[id].span.start, it.span.end));
        let mut result = returns;
        match it.body {
            // Other code can see the value of such a closure, so it is always read.
            Some(Body::Value(value)) if id.is_none() && it.result.is_none() => {
                result = self.value(value);
                if is_promise {
                    let settled = self.settled(it.span, result);
                    result = self.out.builtin(it.span, "Promise", [settled]);
                }
            }
            Some(Body::Value(value)) if self.wants(whole) => _ = self.returned(value.span(), value),
            Some(Body::Block(block)) if self.wants(whole) => {
                self.in_block(|this| this.visit_statements(&block.statements));
            }
            _ => {}
        }
        (self.out.place, self.function) = (outer, outer_function);
        (Signature { params, returns, is_async: it.is_async, ..Signature::default() }, result)
    }

    pub fn wants(&mut self, function: Span) -> bool {
        let next_leak = self.leaks.get(self.leaks.partition_point(|&at| at < function.start));
        self.out.wants(function) || next_leak.is_some_and(|&at| at < function.end)
    }

    /// `class` gets the parameters that are declared as properties too.
    fn params(&mut self, list: &FormalParameters, given: &[ExprId], class: ScopeId) -> Vec<Param> {
        let mut params = Vec::with_capacity(list.parameters_count());
        for (index, it) in list.items.iter().enumerate() {
            self.visit_decorators(&it.decorators);
            let written = it.type_annotation.as_deref();
            let declared = self.annotation(written);
            let default = it.initializer.as_ref().map(|default| self.expect(it.span, default, declared));
            let plain = default
                .filter(|&default| matches!(self.out.facts[default].kind, ExprKind::Text(_) | ExprKind::Builtin(..)));
            let value = match (written, given.get(index), plain) {
                (Some(_), ..) => declared,
                (_, Some(&given), _) => given,
                (_, _, Some(default)) if it.pattern.is_binding_identifier() => self.assignable(it.span, default),
                _ => UNKNOWN,
            };
            let binding = Binding { is_declared: written.is_some(), ..Binding::local(self.function.scope) };
            self.pattern(&it.pattern, value, binding);
            if let Some(name) = it.pattern.get_binding_identifier().filter(|_| it.has_modifier()) {
                let variable = Variable { value, declared: true, ..Variable::default() };
                let id = self.out.define(name, it.span, DefKind::Variable(variable));
                (self.out.facts[id].scope, self.out.facts[id].visibility) = (class, visibility(it.accessibility));
            }
            let optional = it.optional
                || it.initializer.is_some()
                || written.is_some_and(|written| may_be_void(&written.type_annotation));
            params.push(Param { name: self.text(it.pattern.span()).into(), value, style: Style::Position, optional });
        }
        if let Some(it) = &list.rest {
            let value = self.annotation(it.type_annotation.as_deref());
            self.pattern(&it.rest.argument, value, Binding::local(self.function.scope));
            let name = self.text(it.rest.span).into();
            params.push(Param { name, value, style: Style::RestPositions, optional: true });
        }
        params
    }

    /// The result of a guard for the first parameter is `is<T>`.
    fn result_type(&mut self, it: &Callable) -> ExprId {
        let Some(TSType::TSTypePredicate(guard)) = it.result.map(|result| &result.type_annotation) else {
            return self.annotation(it.result);
        };
        let proved = self.annotation(guard.type_annotation.as_deref());
        let first = it.params.items.first().and_then(|param| param.pattern.get_identifier_name());
        let is_first =
            matches!(&guard.parameter_name, TSTypePredicateName::Identifier(name) if Some(name.name) == first);
        if is_first { self.out.builtin(guard.span, "is", [proved]) } else { UNKNOWN }
    }

    pub fn returned(&mut self, at: Span, value: &Expression) -> ExprId {
        let expected = self.out.place.returns;
        if !self.function.is_async || expected == UNKNOWN {
            return self.expect(at, value, expected);
        }
        // An async function may return a value or a promise of one.
        let mut result = self.value(value);
        if !matches!(value, Expression::ObjectExpression(_) | Expression::ArrayExpression(_)) {
            result = self.settled(at, result);
        }
        self.out.fits(at, result, expected);
        result
    }

    fn settled(&mut self, at: Span, value: ExprId) -> ExprId {
        let present = self.out.step(at, value, Operator::NonNull);
        self.out.step(at, present, Operator::Await)
    }

    pub fn define_this(&mut self, at: Span, value: ExprId) {
        let id = self.out.define_as("this", at, DefKind::Variable(Variable { value, ..Variable::default() }));
        self.out.facts[id].repeat = Repeat::Freely;
    }

    /// A signature without a body is an overload if its name has another definition.
    pub fn mark_overloads(&mut self) {
        let facts = &mut self.out.facts;
        let key = |id: DefId| {
            let is_static = facts[id].conditions.contains(&Condition::Variant("static".into()));
            (facts[id].scope, &facts[id].name, is_static)
        };
        let mut counts: FxHashMap<_, usize> = self.bodiless.iter().map(|&id| (key(id), 0)).collect();
        for id in facts.def_ids().filter(|&id| facts[id].signature().is_some()) {
            counts.entry(key(id)).and_modify(|count| *count += 1);
        }
        self.bodiless.retain(|&id| counts[&key(id)] > 1);
        for &id in &self.bodiless {
            if let DefKind::Function(signature) = &mut facts[id].kind {
                signature.is_overload = true;
            }
        }
    }
}
