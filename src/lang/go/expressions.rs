//! Reads Go's expressions.

use super::Reader;
use crate::lang::facts::{Access, Arguments, ExprId, ExprKind, Operator, Space, Trust, UNKNOWN};
use crate::lang::tree_sitter::Node;

/// Whether the expression may have several values.
pub fn is_call(node: Node) -> bool {
    match node.kind() {
        "parenthesized_expression" => node.first().is_some_and(is_call),
        "type_conversion_expression" => node.field("type").is_some_and(|callee| callee.kind() == "generic_type"),
        kind => kind == "call_expression",
    }
}

impl Reader<'_, '_> {
    pub fn value(&mut self, node: Node) -> ExprId {
        self.expression(node, Space::Value)
    }

    pub fn field(&mut self, node: Node, name: &str) -> ExprId {
        self.field_in(node, name, Space::Value)
    }

    fn field_in(&mut self, node: Node, name: &str, space: Space) -> ExprId {
        node.field(name).map_or(UNKNOWN, |child| self.expression(child, space))
    }

    /// The space is `Any` where a type may stand as well: before a dot, as what is called, and as an index.
    pub fn expression(&mut self, node: Node, space: Space) -> ExprId {
        match node.kind() {
            "identifier" if node.text() == "_" => UNKNOWN,
            "identifier" => self.out.name(node, space),
            "selector_expression" => {
                let of = self.field_in(node, "operand", Space::Any);
                self.out.member(of, node.field("field"), space)
            }
            "call_expression" => self.call(node),
            "composite_literal" => {
                let value = self.type_of(node.field("type"));
                node.field("body").map_or(UNKNOWN, |body| self.literal(body, value))
            }
            "func_literal" => self.function_value(node),
            "parenthesized_expression" | "literal_element" => {
                node.first().map_or(UNKNOWN, |inner| self.expression(inner, space))
            }
            "unary_expression" => {
                let operand = self.field_in(node, "operand", space);
                match node.field("operator").map_or("", Node::kind) {
                    "&" => self.out.pointer(node, operand, Access::Mutable),
                    "*" => self.out.step(node, operand, Operator::Deref),
                    "<-" => self.out.step(node, operand, Operator::Key),
                    _ => self.out.step(node, operand, Operator::Operand),
                }
            }
            "binary_expression" => self.binary(node),
            "index_expression" => {
                let of = self.field_in(node, "operand", space);
                let index = self.field_in(node, "index", Space::Any);
                self.out.index(node, of, index)
            }
            "type_assertion_expression" => {
                self.field(node, "operand");
                self.type_of(node.field("type"))
            }
            "type_conversion_expression" => self.conversion(node),
            "type_instantiation_expression" => {
                node.children().for_each(|part| _ = self.type_in(Some(part), Space::Any));
                UNKNOWN
            }
            "int_literal" => self.out.builtin(node, "integer", []),
            "rune_literal" => self.out.builtin(node, "character", []),
            "float_literal" => self.out.builtin(node, "float", []),
            "interpreted_string_literal" | "raw_string_literal" => self.out.builtin(node, "string", []),
            "true" | "false" => self.out.builtin(node, "bool", []),
            kind if kind.ends_with("_type") || kind == "type_identifier" => {
                self.type_in(Some(node), Space::Any);
                UNKNOWN
            }
            _ => {
                self.statement(node);
                UNKNOWN
            }
        }
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let operator = node.field("operator").map_or("", Node::kind);
        let operands = ["left", "right"].map(|side| self.field(node, side));
        match operator {
            "<<" | ">>" => {}
            "==" | "!=" => self.out.alike(node, operands[0], operands[1]),
            _ => self.out.same_operands(node, operands[0], operands[1]),
        }
        let is_truth = matches!(operator, "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||");
        if is_truth { self.out.builtin(node, "bool", []) } else { UNKNOWN }
    }

    fn call(&mut self, node: Node) -> ExprId {
        let Some(function) = node.field("function") else { return UNKNOWN };
        let given = || node.field("arguments").into_iter().flat_map(Node::children);
        // A project may have a `new` of its own.
        let takes_type = function.text() == "make" || function.text() == "new" && given().count() == 1;
        let mut given = given();
        let made = takes_type.then(|| self.type_in(given.next(), Space::Any));
        let callee = if made.is_some() { UNKNOWN } else { self.expression(function, Space::Any) };
        let callee = self.with_type_arguments(node, callee, Space::Any);
        let arguments = self.arguments(given);
        match made {
            Some(made) if function.text() == "make" => made,
            Some(made) => self.out.pointer(node, made, Access::Mutable),
            None => self.call_or_conversion(node, callee, arguments),
        }
    }

    /// `(*T)(value)` converts to a pointer, and `(*f)(value)` calls through one. They look alike.
    fn call_or_conversion(&mut self, node: Node, callee: ExprId, arguments: Arguments) -> ExprId {
        let ExprKind::Step(pointee, Operator::Deref) = self.out.facts[callee].kind else {
            return self.out.call(node, callee, arguments);
        };
        let result = self.out.call(node, pointee, arguments);
        self.out.pointer(node, result, Access::Unsure)
    }

    fn arguments<'n>(&mut self, given: impl Iterator<Item = Node<'n>>) -> Arguments {
        let mut arguments = Arguments::default();
        for argument in given {
            if argument.kind() == "variadic_argument" {
                argument.first().map(|list| self.value(list));
                arguments.partial = true;
            } else {
                arguments.given.push((None, self.value(argument)));
            }
        }
        arguments
    }

    /// The parser also takes `Map[int](items)` and `handlers[kind](request)` for conversions.
    fn conversion(&mut self, node: Node) -> ExprId {
        let arguments = self.arguments(node.field("operand").into_iter());
        match node.field("type") {
            Some(generic) if generic.kind() == "generic_type" => {
                let callee = self.type_name(generic, Space::Any);
                self.out.call(node, callee, arguments)
            }
            // In `*(*T)(value)`, the first star belongs to no type.
            Some(starred) if starred.kind() == "pointer_type" => {
                let converted = self.type_in(Some(starred), Space::Any);
                self.out.pointer(node, converted, Access::Unsure)
            }
            written => self.type_in(written, Space::Any),
        }
    }

    /// The body of a composite literal. `of` is a value of its type.
    fn literal(&mut self, body: Node, of: ExprId) -> ExprId {
        let element = match &self.out.facts[of].kind {
            ExprKind::Builtin(_, arguments) => arguments.last().copied(),
            _ => None,
        };
        let (mut fields, mut keys) = (Arguments::default(), Vec::new());
        for item in body.children() {
            let (key, value) = (item.field("key").and_then(Node::first), item.field("value").unwrap_or(item).first());
            let value = match value {
                Some(inner) if inner.kind() == "literal_value" => self.literal(inner, element.unwrap_or(UNKNOWN)),
                other => other.map_or(UNKNOWN, |inner| self.value(inner)),
            };
            match key {
                // If the type is a map under another name, this is a constant and no field.
                Some(key) if element.is_none() && key.kind() == "identifier" => {
                    self.out.with_trust(Trust::Guessed, |out| out.member(of, Some(key), Space::Any));
                }
                Some(key) if key.kind() == "literal_value" => _ = self.literal(key, UNKNOWN),
                Some(key) => _ = self.value(key),
                None => {}
            }
            keys.extend(
                key.filter(|key| {
                    key.kind() == "identifier" || key.kind().ends_with("_literal") && key.kind() != "composite_literal"
                })
                .map(|key| (key.name(), item)),
            );
            self.out.fits(item, value, element.unwrap_or(UNKNOWN));
            fields.given.push((key.map(Node::name), value));
        }
        self.out.define_keys(keys);
        if element.is_some() || of == UNKNOWN { of } else { self.out.expr(body, ExprKind::Literal(of, fields)) }
    }
}
