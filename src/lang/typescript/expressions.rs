//! Reads expressions.

use oxc_ast::ast::*;
use oxc_ast_visit::walk;
use oxc_span::GetSpan;

use super::functions::Callable;
use super::reader::{Key, Reader};
use crate::lang::facts::{Arguments, ExprId, ExprKind, Operator, ROOT, Space, Trust, UNKNOWN};

impl Reader<'_, '_> {
    pub fn value(&mut self, it: &Expression) -> ExprId {
        self.deeper(|this| this.expression(it))
    }

    fn expression(&mut self, expression: &Expression) -> ExprId {
        let at = expression.span();
        match expression {
            Expression::Identifier(it) => self.identifier(it),
            Expression::ThisExpression(_) => self.this(at),
            Expression::Super(_) => self.out.expr(at, ExprKind::Super(self.enclosing_class().unwrap_or(ROOT))),
            Expression::StringLiteral(it) => self.string(it),
            Expression::NumericLiteral(_) => self.out.builtin(at, "number", []),
            Expression::BooleanLiteral(_) => self.out.builtin(at, "boolean", []),
            Expression::TemplateLiteral(it) => {
                it.expressions.iter().for_each(|part| _ = self.value(part));
                self.out.builtin(at, "string", [])
            }
            Expression::ObjectExpression(it) => self.object(it),
            Expression::ArrayExpression(it) => self.array(it),
            Expression::CallExpression(it) => self.call(it),
            Expression::NewExpression(it) => self.invoke(at, &it.callee, it.type_arguments.as_deref(), &it.arguments),
            Expression::TaggedTemplateExpression(it) => self.tagged(it),
            Expression::ImportExpression(it) => self.dynamic_import(it),
            Expression::ChainExpression(it) => match &it.expression {
                ChainElement::CallExpression(it) => self.call(it),
                ChainElement::TSNonNullExpression(it) => self.step(at, &it.expression, Operator::NonNull),
                member => self.member_value(member.to_member_expression()),
            },
            Expression::AwaitExpression(it) => self.step(at, &it.argument, Operator::Await),
            Expression::TSNonNullExpression(it) => self.step(at, &it.expression, Operator::NonNull),
            Expression::TSAsExpression(it) => self.cast(&it.expression, &it.type_annotation),
            Expression::TSTypeAssertion(it) => self.cast(&it.expression, &it.type_annotation),
            Expression::TSSatisfiesExpression(it) => {
                let expected = self.type_of(&it.type_annotation);
                self.expect(at, &it.expression, expected)
            }
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::ConditionalExpression(it) => self.conditional(it, UNKNOWN),
            _ if let Some(member) = expression.as_member_expression() => self.member_value(member),
            _ if let Some(function) = Callable::of(expression) => self.closure(&function, UNKNOWN, &[]),
            _ => {
                self.opaque(expression);
                UNKNOWN
            }
        }
    }

    /// Reads the parts of an expression whose value is not followed.
    fn opaque(&mut self, expression: &Expression) {
        match expression {
            Expression::BinaryExpression(it) => self.binary(it),
            Expression::LogicalExpression(it) => {
                self.condition(&it.left);
                self.value(&it.right);
            }
            Expression::UnaryExpression(it) if it.operator == UnaryOperator::Typeof => {
                let trust = std::mem::replace(&mut self.out.place.trust, Trust::Exempt);
                self.value(&it.argument);
                self.out.place.trust = trust;
            }
            Expression::ClassExpression(it) => _ = self.in_block(|this| this.class(it)),
            _ => walk::walk_expression(self, expression),
        }
    }

    /// Reads a value that must be usable as `expected`.
    pub fn expect(&mut self, at: Span, it: &Expression, expected: ExprId) -> ExprId {
        if let Expression::ConditionalExpression(it) = it {
            return self.deeper(|this| this.conditional(it, expected));
        }
        let value = self.value(it);
        self.out.fits(at, value, expected);
        value
    }

    fn conditional(&mut self, it: &ConditionalExpression, expected: ExprId) -> ExprId {
        self.condition(&it.test);
        let branches = [&it.consequent, &it.alternate].into_iter().filter(|branch| !branch.is_null_or_undefined());
        let choices: Vec<_> = branches.map(|branch| self.expect(branch.span(), branch, expected)).collect();
        let is_optional = choices.len() < 2;
        self.one_of(it.span, choices, is_optional)
    }

    pub fn one_of(&mut self, at: Span, choices: Vec<ExprId>, is_optional: bool) -> ExprId {
        let value = match choices[..] {
            _ if choices.is_empty() || choices.contains(&UNKNOWN) => return UNKNOWN,
            [only] => only,
            _ => self.out.expr(at, ExprKind::Union(choices)),
        };
        if is_optional { self.out.builtin(at, "Optional", [value]) } else { value }
    }

    pub fn identifier(&mut self, it: &IdentifierReference) -> ExprId {
        // Exports that are not made by plain assignments can be any.
        if !self.is_typed && it.name == "exports" {
            self.open_exports();
        }
        let value = self.out.name(it, Space::Value);
        self.unless_narrowed(it.span, value)
    }

    pub fn this(&mut self, at: Span) -> ExprId {
        self.out.expr(at, ExprKind::Name("this".into(), Space::Value))
    }

    pub fn string(&mut self, it: &StringLiteral) -> ExprId {
        /// Longer strings are data, and no type lists them.
        const MAX_BYTES: usize = 256;
        match it.value.as_str() {
            text if text.len() <= MAX_BYTES => self.out.expr(it.span, ExprKind::Text(text.into())),
            _ => self.out.builtin(it.span, "string", []),
        }
    }

    fn member_value(&mut self, it: &MemberExpression) -> ExprId {
        let value = self.member(it);
        self.unless_narrowed(it.span(), value)
    }

    pub fn member(&mut self, it: &MemberExpression) -> ExprId {
        if !self.is_typed && it.is_specific_member_access("module", "exports") {
            self.open_exports();
        }
        let of = self.value(it.object());
        match it {
            MemberExpression::StaticMemberExpression(it) => self.out.member(of, Some(&it.property), Space::Value),
            MemberExpression::PrivateFieldExpression(it) => {
                self.out.member(of, Some(&Key::private(&it.field.name, it.field.span)), Space::Value)
            }
            MemberExpression::ComputedMemberExpression(it) => {
                let index = self.value(&it.expression);
                self.out.index(it.span, of, index)
            }
        }
    }

    fn step(&mut self, at: Span, of: &Expression, operator: Operator) -> ExprId {
        let of = self.value(of);
        self.out.step(at, of, operator)
    }

    fn cast(&mut self, value: &Expression, written: &TSType) -> ExprId {
        let value = self.value(value);
        if written.is_const_type_reference() { value } else { self.type_of(written) }
    }

    fn binary(&mut self, it: &BinaryExpression) {
        let operands = [&it.left, &it.right].map(|side| self.value(side));
        match it.operator {
            BinaryOperator::Instanceof => self.narrow(&it.left),
            BinaryOperator::In => self.narrow(&it.right),
            operator if operator.is_arithmetic() || operator.is_compare() => {
                operands.into_iter().for_each(|operand| _ = self.out.step(it.span, operand, Operator::Operand));
            }
            _ => {}
        }
    }

    fn array(&mut self, it: &ArrayExpression) -> ExprId {
        let mut items = Vec::with_capacity(it.elements.len());
        for element in &it.elements {
            match element {
                ArrayExpressionElement::SpreadElement(spread) => _ = self.value(&spread.argument),
                _ => items.push(element.as_expression().map_or(UNKNOWN, |item| self.value(item))),
            }
        }
        self.out.expr(it.span, ExprKind::List(items))
    }

    fn object(&mut self, it: &ObjectExpression) -> ExprId {
        let (mut fields, mut keys) = (Arguments::default(), Vec::new());
        for property in &it.properties {
            let property = match property {
                ObjectPropertyKind::ObjectProperty(property) => property,
                ObjectPropertyKind::SpreadProperty(spread) => {
                    fields.spread.push(self.value(&spread.argument));
                    continue;
                }
            };
            if property.method || property.kind.is_accessor() {
                self.item(property.span);
            }
            let (key, value) = (self.key(&property.key), self.value(&property.value));
            match key {
                Some(_) if property.kind == PropertyKind::Set => {}
                Some(Key { name, .. }) => {
                    keys.push((name.clone(), property.span));
                    fields.given.push((Some(name), if property.kind == PropertyKind::Get { UNKNOWN } else { value }));
                }
                // A computed key may be any field.
                None => fields.spread.push(UNKNOWN),
            }
        }
        fields.partial = !fields.spread.is_empty();
        self.out.define_keys(keys);
        self.out.expr(it.span, ExprKind::Literal(UNKNOWN, fields))
    }
}
