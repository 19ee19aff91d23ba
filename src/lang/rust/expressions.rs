//! Reads Rust's statements and expressions.

use itertools::Itertools;

use super::attributes::attributed;
use super::{GRAMMAR, Reader};
use crate::lang::builder::Place;
use crate::lang::facts::{Access, Arguments, ExprId, ExprKind, Operator, ScopeKind, Space, UNKNOWN, Usage};
use crate::lang::syntax::Node;

impl Reader<'_, '_> {
    pub fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "identifier" if node.text() == "None" => self.out.builtin(node, "Option", []),
            "identifier" if node.text() == "_" => UNKNOWN,
            "identifier" | "self" => self.out.name(node, Space::Value),
            "scoped_identifier" | "generic_function" => self.path(node, Space::Value),
            "field_expression" => {
                let of = self.field(node, "value");
                self.out.member(of, node.field("field"), Space::Field)
            }
            "call_expression" => self.call(node),
            "struct_expression" => self.struct_literal(node),
            "macro_invocation" => self.macro_call(node),
            "block" | "unsafe_block" | "if_expression" | "match_expression" => self.flow(node, UNKNOWN),
            "closure_expression" => self.closure(node, UNKNOWN, 0),
            "parenthesized_expression" => self.inner(node),
            "integer_literal" | "float_literal" | "boolean_literal" | "char_literal" | "string_literal"
            | "raw_string_literal" => self.literal(node),
            "unit_expression" | "tuple_expression" | "array_expression" => self.sequence(node),
            "reference_expression" if !node.has("raw") => {
                let to = self.field(node, "value");
                self.out.pointer(node, to, if node.has("mutable_specifier") { Access::Mutable } else { Access::Shared })
            }
            "type_cast_expression" => {
                self.field(node, "value");
                self.type_of(node.field("type"))
            }
            "await_expression" => {
                let value = self.inner(node);
                self.out.awaited(node, value)
            }
            "try_expression" => {
                let value = self.inner(node);
                self.out.step(node, value, Operator::Try)
            }
            "unary_expression" => {
                let value = self.inner(node);
                self.out.step(node, value, if node.has("*") { Operator::Deref } else { Operator::Operand })
            }
            "index_expression" => self.index(node),
            "range_expression" if node.has("..") && node.children().count() == 2 => {
                node.children().for_each(|bound| _ = self.visit(bound));
                self.out.builtin(node, "Range", [])
            }
            "binary_expression" | "compound_assignment_expr" => self.binary(node),
            _ => {
                self.statement(node);
                UNKNOWN
            }
        }
    }

    /// Reads what has no value of use.
    fn statement(&mut self, node: Node) {
        let outer = self.out.place.clone();
        match node.kind() {
            "let_declaration" | "let_condition" => return self.binding(node),
            "let_chain" => return node.children().for_each(|part| _ = self.visit(part)),
            "return_expression" => drop(node.first().map(|value| self.flow(value, outer.returns))),
            "assignment_expression" => {
                let target = self.field(node, "left");
                let is_field = node.field("left").is_some_and(|left| left.kind() == "field_expression");
                node.field("right").map(|value| self.flow(value, if is_field { target } else { UNKNOWN }));
            }
            "for_expression" => {
                let iterated = self.field(node, "value");
                let item = self.out.step(node, iterated, Operator::Item);
                self.out.enter(ScopeKind::Local, None);
                node.field("pattern").into_iter().for_each(|pattern| self.pattern(pattern, item));
                self.field(node, "body");
            }
            "while_expression" => {
                self.condition(node.field("condition"));
                self.field(node, "body");
            }
            "label" | "attribute_item" | "inner_attribute_item" => {}
            kind => {
                if matches!(kind, "async_block" | "try_block" | "gen_block") {
                    self.out.place.returns = UNKNOWN;
                }
                node.children().for_each(|child| _ = self.visit(child));
            }
        }
        self.out.place = outer;
    }

    pub fn field(&mut self, node: Node, name: &str) -> ExprId {
        node.field(name).map_or(UNKNOWN, |child| self.visit(child))
    }

    fn inner(&mut self, node: Node) -> ExprId {
        node.first().map_or(UNKNOWN, |child| self.visit(child))
    }

    /// Reads an expression whose value must be like `expected`, whichever branch gives it.
    pub fn flow(&mut self, node: Node, expected: ExprId) -> ExprId {
        let outer = self.out.place.clone();
        let value = match node.kind() {
            "block" => self.block(node, expected),
            "unsafe_block" | "else_clause" => node.first().map_or(UNKNOWN, |inner| self.flow(inner, expected)),
            "match_expression" => self.match_arms(node, expected),
            "if_expression" => {
                self.condition(node.field("condition"));
                let then = node.field("consequence").map(|block| self.flow(block, expected));
                self.out.place = outer.clone();
                let otherwise = node.field("alternative").map(|block| self.flow(block, expected));
                self.out.same_operands(node, then.unwrap_or(UNKNOWN), otherwise.unwrap_or(UNKNOWN));
                self.out.pointer(node, otherwise.unwrap_or(UNKNOWN), Access::Unsure)
            }
            _ => {
                let value = self.visit(node);
                self.out.fits(node, value, expected);
                value
            }
        };
        self.out.place = outer;
        value
    }

    fn block(&mut self, node: Node, expected: ExprId) -> ExprId {
        self.out.enter(ScopeKind::Local, None);
        let (top, mut value) = (self.out.place.clone(), UNKNOWN);
        let statements = attributed(node);
        let last = statements.len().saturating_sub(1);
        for (index, (statement, attributes)) in statements.into_iter().enumerate() {
            // Items are visible in the whole block, and each `let` opens a scope for the rest of it.
            let scope = std::mem::replace(&mut self.out.place.scope, top.scope);
            let is_item = self.item(statement, &attributes);
            self.out.place.scope = scope;
            if is_item {
                continue;
            }
            self.apply(&attributes.only_cfg());
            let inner = statement.first().filter(|_| statement.kind() == "expression_statement").unwrap_or(statement);
            if inner.kind() == "macro_invocation"
                && !inner.field("macro").is_some_and(|name| GRAMMAR.expression_macros.has(name.text()))
            {
                self.note_macro(inner.field("macro").unwrap_or(inner).bytes());
            }
            if index == last && !statement.has(";") {
                value = self.flow(inner, expected);
            } else {
                let dropped = self.visit(inner);
                self.out.settle(dropped, Usage::Dropped);
            }
            self.out.place = Place { scope: self.out.place.scope, ..top.clone() };
        }
        value
    }

    /// Leaves the reader in a scope that has what the condition binds.
    pub fn condition(&mut self, node: Option<Node>) {
        let Some(node) = node else { return };
        let value = self.visit(node);
        if value != UNKNOWN {
            let truth = self.out.builtin(node, "bool", []);
            self.out.alike(node, value, truth);
        }
    }

    fn binding(&mut self, node: Node) {
        let declared = self.type_of(node.field("type"));
        let given = node.field("value").map_or(UNKNOWN, |value| self.flow(value, declared));
        self.field(node, "alternative");
        self.out.enter(ScopeKind::Local, None);
        let value = if node.field("type").is_some() { declared } else { given };
        node.field("pattern").into_iter().for_each(|pattern| self.pattern(pattern, value));
    }

    pub fn literal(&mut self, node: Node) -> ExprId {
        let text = node.text();
        let is_hex = text.starts_with("0x");
        let suffix = text.find(|c| c == 'i' || c == 'u' || c == 'f' && !is_hex).map(|start| &text[start..]);
        match node.kind() {
            "integer_literal" => self.out.builtin(node, suffix.unwrap_or("integer"), []),
            "float_literal" => self.out.builtin(node, suffix.unwrap_or("float"), []),
            "boolean_literal" => self.out.builtin(node, "bool", []),
            "char_literal" => self.out.builtin(node, if text.starts_with('b') { "u8" } else { "char" }, []),
            _ if text.starts_with(['b', 'c']) => UNKNOWN,
            _ => {
                let text = self.out.builtin(node, "str", []);
                self.out.pointer(node, text, Access::Shared)
            }
        }
    }

    fn sequence(&mut self, node: Node) -> ExprId {
        let parts = attributed(node).into_iter().map(|(part, _)| self.visit(part)).collect_vec();
        match node.kind() {
            "array_expression" => self.out.builtin(node, "slice", [parts.first().copied().unwrap_or(UNKNOWN)]),
            _ => self.out.builtin(node, "tuple", parts),
        }
    }

    fn index(&mut self, node: Node) -> ExprId {
        // Anything else may be a range, which gives a slice and no item.
        let is_position = |index: Node| match index.kind() {
            "identifier" => {
                index.text().len() <= 2 || ["idx", "index", "pos"].iter().any(|word| index.text().ends_with(word))
            }
            kind => matches!(kind, "integer_literal" | "binary_expression" | "type_cast_expression"),
        };
        let parts = node.children().map(|part| (part, self.visit(part))).collect_vec();
        match parts[..] {
            [(_, of), (index, _)] if is_position(index) => self.out.index(node, of, UNKNOWN),
            _ => UNKNOWN,
        }
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let (left, right) = (self.field(node, "left"), self.field(node, "right"));
        let operator = node.field("operator").map_or("", Node::kind);
        if operator.starts_with("<<") || operator.starts_with(">>") {
            return UNKNOWN;
        }
        self.out.same_operands(node, left, right);
        match operator {
            "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||" => self.out.builtin(node, "bool", []),
            _ => UNKNOWN,
        }
    }

    pub fn method(&mut self, node: Node) -> ExprId {
        let of = self.field(node, "value");
        self.out.member(of, node.field("field"), Space::Value)
    }

    fn call(&mut self, node: Node) -> ExprId {
        let Some(function) = node.field("function") else { return UNKNOWN };
        let callee = if function.kind() == "field_expression" { self.method(function) } else { self.visit(function) };
        let mut arguments = Arguments::default();
        for (argument, attributes) in node.field("arguments").map(attributed).unwrap_or_default() {
            arguments.partial |= attributes.has("cfg");
            let value = match argument.kind() {
                "closure_expression" => self.closure(argument, callee, arguments.given.len()),
                _ => self.visit(argument),
            };
            arguments.given.push((None, value));
        }
        self.out.call(node, callee, arguments)
    }

    fn closure(&mut self, node: Node, callee: ExprId, argument: usize) -> ExprId {
        let outer = self.out.enter(ScopeKind::Local, None);
        for (param, parameter) in node.field("parameters").into_iter().flat_map(Node::children).enumerate() {
            let value = match parameter.kind() {
                "parameter" => self.type_of(parameter.field("type")),
                _ => self.out.callback(parameter, callee, &vec![UNKNOWN; argument], param),
            };
            self.pattern(
                parameter.field("pattern").filter(|_| parameter.kind() == "parameter").unwrap_or(parameter),
                value,
            );
        }
        let declared = self.type_of(node.field("return_type"));
        self.out.place.returns = declared;
        let result = node.field("body").map_or(UNKNOWN, |body| self.flow(body, declared));
        self.out.settle(result, Usage::HandedOn);
        self.out.place = outer;
        UNKNOWN
    }

    fn struct_literal(&mut self, node: Node) -> ExprId {
        let of = node.field("name").map_or(UNKNOWN, |name| self.path(name, Space::Type));
        let (mut fields, mut keys) = (Arguments::default(), Vec::new());
        for (field, attributes) in node.field("body").map(attributed).unwrap_or_default() {
            let Some(value) = field.children().last() else { continue };
            let is_conditional = attributes.has("cfg") || field.has("attribute_item");
            fields.partial |= is_conditional || field.kind() == "base_field_initializer";
            let (name, value) = (field.field("field").unwrap_or(value).name(), self.visit(value));
            if !is_conditional && field.kind() != "base_field_initializer" {
                self.out.member(of, field.field("field").or(field.children().last()), Space::Field);
                keys.push((name.clone(), field));
                fields.given.push((Some(name), value));
            }
        }
        self.out.define_keys(keys);
        if of == UNKNOWN { UNKNOWN } else { self.out.expr(node, ExprKind::Literal(of, fields)) }
    }
}
