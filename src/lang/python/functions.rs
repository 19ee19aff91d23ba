//! Reads functions and lambdas.

use itertools::Itertools;
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{Expr, ExprLambda, Identifier, Parameters, Stmt, StmtFunctionDef};

use super::GRAMMAR;
use super::effects::Effects;
use super::reader::Reader;
use super::syntax::{is_name, last_name, span, without_arguments};
use crate::lang::facts::{
    Condition, DefId, DefKind, ExprId, ExprKind, Flavor, Name, Operator, Param, Receiver, Repeat, ScopeKind, Signature,
    Spelled, Style, UNKNOWN, Usage, Variable, Visibility,
};

/// What a function's decorators say about it.
#[derive(Default)]
struct Marks {
    /// The names of those that are known.
    known: Vec<Name>,
    wrapped: bool,
    /// It adds to an earlier function of its name.
    repeats: bool,
    /// It is a property's `setter` or `deleter`.
    accessor: Option<Name>,
}

impl Marks {
    fn has(&self, name: &str) -> bool {
        self.known.iter().any(|known| known == name)
    }
}

impl Reader<'_, '_> {
    pub fn function(&mut self, node: &StmtFunctionDef) {
        let (marks, class, at) = (self.marks(node), self.class_here(), span(&node.name));
        let (outer, outer_receiver) = (self.out.place.clone(), self.receiver.clone());
        // Test runners collect functions by this prefix.
        let is_test = node.name.starts_with("test_");
        self.out.place.is_test |= is_test;
        let id = self.out.define(&node.name, span(node), DefKind::Opaque);
        self.out.facts[id].head_end = node.returns.as_deref().map_or(span(&*node.parameters), span).end;
        if marks.has("override") && class.is_some() {
            self.out.overrides(&node.name);
        }
        self.type_parameters(id, None, node.type_params.as_deref());
        let start = self.out.next_expr();
        let (mut params, names) = self.parameters(&node.parameters);
        let declared = self.annotation(node.returns.as_deref());
        let mut variables = self.type_variables_since(start);
        variables.retain(|variable| class.is_none_or(|class| !self.out.facts[class].generics.contains(variable)));
        self.out.facts[id].generics.extend(variables);
        let receiver = match node.name.as_str() {
            _ if class.is_none() || marks.has("staticmethod") => Receiver::None,
            "__new__" | "__init_subclass__" | "__class_getitem__" => Receiver::Class,
            _ if marks.has("classmethod") => Receiver::Class,
            _ => Receiver::Instance,
        };
        if let Some((class, first)) = class.zip(params.first_mut().filter(|first| first.style != Style::RestPositions))
        {
            self.receiver = (receiver != Receiver::None).then(|| (first.name.clone(), outer.scope));
            // An unknown decorator may pass the class instead. Only the customary name says that it does not.
            if first.value == UNKNOWN && (!marks.wrapped || first.name == "self") {
                first.value = self.receiver_value(&node.name, class, receiver);
            }
        }

        let own_name = self.receiver.as_ref().map(|(name, _)| name.clone()).unwrap_or_default();
        let effects = Effects::of(&node.body, &own_name);
        let is_fixture = self.mark_fixture(id, node);
        let mut results = Vec::new();
        if self.results.is_some() || self.out.wants(span(node)) || effects.defines || is_fixture {
            self.out.enter(ScopeKind::Local, Some(id));
            self.out.place.returns = if effects.yields { UNKNOWN } else { declared };
            self.bind_parameters(&params, &names, is_test || is_fixture);
            let outer_results = self.results.replace(Vec::new());
            self.visit_body(&node.body);
            results = std::mem::replace(&mut self.results, outer_results).unwrap_or_default();
            self.out.hand_on_since(start, &GRAMMAR.awaiters);
        } else {
            self.out.facts.dynamic_names.extend(effects.attributes);
        }
        (self.out.place, self.receiver) = (outer, outer_receiver);

        let is_async = node.is_async && !effects.yields;
        let returns = match results[..] {
            _ if marks.has("contextmanager") || marks.has("asynccontextmanager") => {
                let entered = self.out.step(at, declared, Operator::Item);
                self.out.builtin(at, "ContextManager", [entered])
            }
            _ if is_fixture && node.is_async => UNKNOWN,
            [only] if is_fixture && node.returns.is_none() => only,
            _ if is_fixture && effects.yields => self.out.step(at, declared, Operator::Item),
            _ if is_async => self.out.builtin(at, "Future", [declared]),
            _ => declared,
        };
        let is_protocol = class.is_some_and(|class| self.out.facts[class].flavor() == Some(Flavor::Contract));
        let is_stub = matches!(node.body.last(), Some(Stmt::Expr(last)) if last.value.is_ellipsis_literal_expr());
        let (wrapped, is_overload) = (marks.wrapped, marks.has("overload"));
        let required = marks.has("abstractmethod") || is_protocol && is_stub;
        // Whoever calls `__new__` by name passes the class too.
        let receiver = if &node.name == "__new__" { Receiver::None } else { receiver };
        let signature = Signature { params, returns, receiver, is_async, required, wrapped, is_overload };
        self.finish_function(id, marks, signature);
    }

    fn finish_function(&mut self, id: DefId, marks: Marks, signature: Signature) {
        let def = &mut self.out.facts[id];
        def.kind = if (marks.has("property") || marks.has("cached_property")) && !signature.required {
            DefKind::Variable(Variable { value: signature.returns, declared: true, ..Variable::default() })
        } else if let Some(accessor) = marks.accessor {
            def.conditions.push(Condition::Variant(accessor));
            DefKind::Variable(Variable::default())
        } else {
            DefKind::Function(signature)
        };
        self.settle_definition(id, if marks.repeats { Repeat::Freely } else { Repeat::Never });
    }

    pub fn settle_definition(&mut self, id: DefId, repeat: Repeat) {
        self.settle_binding(id, repeat);
        if self.out.facts[id].name.starts_with('_') {
            self.out.facts[id].visibility = Visibility::Private;
        }
    }

    fn marks(&mut self, node: &StmtFunctionDef) -> Marks {
        let mut marks = Marks::default();
        for decorator in node.decorator_list.iter().map(|decorator| &decorator.expression) {
            let (named, origin) = (without_arguments(decorator), self.origin(decorator));
            let extends_earlier = named.as_attribute_expr().is_some_and(|member| is_name(&member.value, &node.name));
            // `@name.setter` is no use of what the property gives.
            if !extends_earlier || decorator.is_call_expr() {
                self.value(decorator);
            }
            match if origin.name.is_empty() { last_name(named) } else { &origin.name } {
                accessor @ ("setter" | "deleter") => marks.accessor = Some(accessor.into()),
                // The words of `typing`, of `singledispatch`, and of the libraries for multiple dispatch.
                "overload" | "register" | "dispatch" | "multimethod" | "multidispatch" => marks.repeats = true,
                _ => marks.repeats |= extends_earlier || is_name(named, &node.name),
            }
            let is_standard = GRAMMAR.standard.has(&origin.package);
            marks.wrapped |= !(is_standard && (GRAMMAR.inert.has(&origin.name) || origin.name == "overload"));
            // Projects pass these on through modules of their own.
            if is_standard || matches!(&*origin.name, "overload" | "override" | "cached_property") {
                marks.known.push(origin.name);
            }
        }
        marks
    }

    fn receiver_value(&mut self, at: &Identifier, class: DefId, receiver: Receiver) -> ExprId {
        match receiver {
            Receiver::Instance => self.out.instance_of_def(at, class),
            // It may be any subclass, with a constructor of its own.
            Receiver::Class => {
                let instance = self.out.self_type(at);
                self.class_of(instance)
            }
            Receiver::None => UNKNOWN,
        }
    }

    /// A lambda, which is given to `callee` after the arguments `before`.
    pub fn lambda(&mut self, node: &ExprLambda, callee: ExprId, before: &[ExprId]) -> ExprId {
        let (mut params, names) = node.parameters.as_ref().map(|list| self.parameters(list)).unwrap_or_default();
        for (index, param) in params.iter_mut().enumerate().filter(|(_, param)| !param.optional) {
            param.value = self.out.callback(span(node), callee, before, index);
        }
        let outer = self.out.enter(ScopeKind::Local, None);
        self.bind_parameters(&params, &names, false);
        let result = self.value(&node.body);
        self.out.settle(result, Usage::HandedOn);
        self.out.place = outer;
        if params.iter().any(|param| param.optional || param.style == Style::Keyword) {
            return UNKNOWN;
        }
        self.out.expr(span(node), ExprKind::Function { params: params.iter().map(|p| p.value).collect(), result })
    }

    fn parameters<'n>(&mut self, list: &'n Parameters) -> (Vec<Param>, Vec<&'n Identifier>) {
        let styles = [
            (Style::Position, list.posonlyargs.len()),
            (Style::Either, list.args.len()),
            (Style::RestPositions, list.vararg.iter().len()),
            (Style::Keyword, list.kwonlyargs.len()),
            (Style::RestKeywords, list.kwarg.iter().len()),
        ];
        let styles = styles.into_iter().flat_map(|(style, count)| std::iter::repeat_n(style, count));
        let params = list.iter().zip(styles).map(|(node, style)| {
            let mut value = self.annotation(node.annotation());
            if node.is_variadic() {
                value = UNKNOWN;
            } else if value != UNKNOWN && node.default().is_some_and(Expr::is_none_literal_expr) {
                value = self.out.builtin(node.name(), "Optional", [value]);
            }
            // A constant holds no name to check.
            node.default().into_iter().filter(|default| !default.is_literal_expr()).for_each(|d| _ = self.value(d));
            let optional = node.is_variadic() || node.default().is_some();
            (Param { name: node.name().spelling(), value, style, optional }, node.name())
        });
        params.multiunzip()
    }

    fn bind_parameters(&mut self, params: &[Param], names: &[&Identifier], takes_fixtures: bool) {
        for (param, &name) in params.iter().zip(names) {
            let is_fixture = takes_fixtures && param.value == UNKNOWN && !param.optional;
            let value = if is_fixture { self.fixture(name) } else { param.value };
            self.bind(name, value);
        }
        self.out.define_keys(names.iter().map(|&name| (name.spelling(), name)));
    }
}
