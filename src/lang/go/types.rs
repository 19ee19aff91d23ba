//! Reads Go's types.

use super::Reader;
use crate::lang::facts::{Access, ExprId, ExprKind, Space, UNKNOWN};
use crate::lang::tree_sitter::Node;

impl Reader<'_, '_> {
    /// A value of the written type.
    pub fn type_of(&mut self, node: Option<Node>) -> ExprId {
        self.type_in(node, Space::Type)
    }

    /// The space is `Any` where the parser cannot tell a type from a value, as in `handlers[kind](request)`.
    pub fn type_in(&mut self, node: Option<Node>, space: Space) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        match node.kind() {
            "type_identifier" if node.text() == "byte" => self.out.builtin(node, "uint8", []),
            "type_identifier" if node.text() == "rune" => self.out.builtin(node, "int32", []),
            "type_identifier" | "identifier" | "qualified_type" | "selector_expression" | "generic_type" => {
                let named = self.type_name(node, space);
                self.out.instance(node, named)
            }
            "pointer_type" => {
                let to = self.type_in(node.first(), space);
                self.out.pointer(node, to, Access::Mutable)
            }
            "slice_type" | "array_type" | "implicit_length_array_type" => {
                node.field("length").map(|length| self.value(length));
                let element = self.type_of(node.field("element"));
                self.out.builtin(node, "slice", [element])
            }
            "channel_type" => {
                let item = self.type_of(node.field("value"));
                self.out.builtin(node, "chan", [item])
            }
            "map_type" => {
                let parts = ["key", "value"].map(|part| self.type_of(node.field(part)));
                self.out.builtin(node, "map", parts)
            }
            "function_type" | "method_elem" => self.function_value(node),
            "parenthesized_type" | "type_elem" | "type_constraint" if node.children().count() == 1 => {
                self.type_in(node.first(), space)
            }
            "field_declaration" => {
                self.type_of(node.field("type"));
                UNKNOWN
            }
            "struct_type"
            | "field_declaration_list"
            | "interface_type"
            | "type_elem"
            | "type_constraint"
            | "negated_type" => {
                node.children().for_each(|child| _ = self.type_in(Some(child), space));
                UNKNOWN
            }
            _ => {
                self.expression(node, Space::Any);
                UNKNOWN
            }
        }
    }

    /// A function literal, or a value of a function type.
    pub fn function_value(&mut self, node: Node) -> ExprId {
        let signature = self.signature_and_body(node, None);
        let params = signature.params.iter().map(|param| param.value).collect();
        self.out.expr(node, ExprKind::Function { params, result: signature.returns })
    }

    pub fn type_name(&mut self, node: Node, space: Space) -> ExprId {
        match (node.kind(), node.field("package"), node.field("type")) {
            (_, Some(package), _) => {
                let package = self.out.name(package, Space::Any);
                self.out.member(package, node.field("name"), space)
            }
            ("generic_type", _, Some(base)) => {
                let base = self.type_name(base, space);
                self.with_type_arguments(node, base, space)
            }
            ("selector_expression", ..) => self.expression(node, space),
            _ => self.out.name(node, space),
        }
    }

    /// A generic type or function with the arguments that the node gives it, if any.
    pub fn with_type_arguments(&mut self, node: Node, generic: ExprId, space: Space) -> ExprId {
        let Some(list) = node.field("type_arguments") else { return generic };
        let arguments = list.children().map(|argument| self.type_in(Some(argument), space)).collect();
        self.out.apply(node, generic, arguments)
    }
}
