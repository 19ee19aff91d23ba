//! Reads calls, and JSX elements, which call their components.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::functions::Callable;
use super::leaks;
use super::reader::Reader;
use crate::lang::facts::{Arguments, ExprId, ExprKind, Name, Space, Trust, UNKNOWN};

/// Closures further back in a call get no types, since each of their parameters lists all arguments before it.
const MAX_EARLIER_ARGUMENTS: usize = 16;

impl Reader<'_, '_> {
    pub fn call(&mut self, it: &CallExpression) -> ExprId {
        if let [Argument::StringLiteral(source)] = &it.arguments[..]
            && it.callee.is_specific_id("require")
        {
            return self.module(source);
        }
        // With types, a class has only the members that it declares.
        if !self.is_typed && leaks::extends_this(it) {
            self.enclosing_class().into_iter().for_each(|members| self.out.facts[members].open = true);
        }
        self.invoke(it.span, &it.callee, it.type_arguments.as_deref(), &it.arguments)
    }

    pub fn invoke(
        &mut self,
        at: Span,
        function: &Expression,
        types: Option<&TSTypeParameterInstantiation>,
        list: &[Argument],
    ) -> ExprId {
        let mut callee = self.value(function);
        if let ExprKind::Super(members) = self.out.facts[callee].kind {
            callee = self.out.facts[members].includes.first().map_or(UNKNOWN, |(base, _)| *base);
        }
        let callee = self.applied(at, callee, types);
        let mut arguments = Arguments::default();
        for argument in list {
            let Some(argument) = argument.as_expression() else {
                arguments.partial = true;
                self.visit_argument(argument);
                continue;
            };
            let is_placed = !arguments.partial && arguments.given.len() < MAX_EARLIER_ARGUMENTS;
            let value = match Callable::of(argument).filter(|_| is_placed) {
                Some(closure) => {
                    let before: Vec<_> = arguments.given.iter().map(|(_, value)| *value).collect();
                    let given = |param| self.out.callback(closure.span, callee, &before, param);
                    let given: Vec<_> = (0..closure.param_count()).map(given).collect();
                    self.deeper(|this| this.closure(&closure, UNKNOWN, &given))
                }
                None => self.value(argument),
            };
            // After a spread, it is not known which parameter gets a value.
            arguments.given.push((None, if arguments.partial { UNKNOWN } else { value }));
        }
        let call = self.out.call(at, callee, arguments);
        if function.is_super() && call != UNKNOWN {
            self.out.facts[call].at = at.start;
        }
        call
    }

    pub fn tagged(&mut self, it: &TaggedTemplateExpression) -> ExprId {
        let tag = self.value(&it.tag);
        let tag = self.applied(it.span, tag, it.type_arguments.as_deref());
        self.visit_template_literal(&it.quasi);
        self.out.call(it.span, tag, Arguments { partial: true, ..Arguments::default() })
    }

    /// A component is called with its attributes as one object.
    pub fn element(&mut self, element: &JSXElement) {
        let it = &element.opening_element;
        let component = match &it.name {
            JSXElementName::IdentifierReference(name) => self.identifier(name),
            JSXElementName::MemberExpression(path) => self.element_path(path),
            _ => UNKNOWN,
        };
        let component = self.applied(it.name.span(), component, it.type_arguments.as_deref());
        let (mut props, mut keys) = (Arguments::default(), Vec::new());
        for attribute in &it.attributes {
            match attribute {
                JSXAttributeItem::SpreadAttribute(spread) => props.spread.push(self.value(&spread.argument)),
                JSXAttributeItem::Attribute(attribute) => {
                    let (name, value) = (self.text(attribute.name.span()), self.attribute_value(attribute));
                    if !matches!(name, "key" | "ref") && !name.contains('-') {
                        keys.push((Name::from(name), attribute.span));
                        props.given.push((Some(name.into()), value));
                    }
                }
            }
        }
        self.out.define_keys(keys);
        if component != UNKNOWN {
            props.partial = !props.spread.is_empty();
            props.given.extend(element.closing_element.is_some().then(|| (Some("children".into()), UNKNOWN)));
            let given = vec![(None, self.out.expr(it.span, ExprKind::Literal(UNKNOWN, props)))];
            let arguments = Arguments { given, ..Arguments::default() };
            self.out.with_trust(Trust::Guessed, |out| out.call(it.span, component, arguments));
        }
        self.visit_jsx_children(&element.children);
    }

    fn element_path(&mut self, it: &JSXMemberExpression) -> ExprId {
        let of = match &it.object {
            JSXMemberExpressionObject::IdentifierReference(name) => self.identifier(name),
            JSXMemberExpressionObject::MemberExpression(path) => self.deeper(|this| this.element_path(path)),
            JSXMemberExpressionObject::ThisExpression(this) => self.this(this.span),
        };
        self.out.member(of, Some(&it.property), Space::Value)
    }

    fn attribute_value(&mut self, it: &JSXAttribute) -> ExprId {
        match &it.value {
            None => self.out.builtin(it.span, "boolean", []),
            Some(JSXAttributeValue::StringLiteral(text)) => self.string(text),
            Some(JSXAttributeValue::ExpressionContainer(braces)) => {
                braces.expression.as_expression().map_or(UNKNOWN, |value| self.value(value))
            }
            Some(element) => {
                self.visit_jsx_attribute_value(element);
                UNKNOWN
            }
        }
    }
}
