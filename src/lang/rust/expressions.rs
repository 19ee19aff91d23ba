//! Reads Rust's expressions.

use itertools::Itertools;
use ra_ap_parser::SyntaxKind::*;

use super::Reader;
use super::attributes::Attributes;
use super::paths::{bare_name, is_primitive};
use super::tree::Node;
use crate::lang::facts::{Access, Arguments, ExprId, ExprKind, Operator, Space, Spelled, UNKNOWN};

impl Reader<'_, '_> {
    pub fn visit_some(&mut self, node: Option<Node>) -> ExprId {
        node.map_or(UNKNOWN, |node| self.visit(node))
    }

    pub fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            PATH_EXPR => match bare_name(node) {
                Some(name) => self.value_named(name),
                None => node.first().map_or(UNKNOWN, |path| self.path(path, Space::Value)),
            },
            CALL_EXPR | METHOD_CALL_EXPR => self.call(node),
            RECORD_EXPR => self.struct_literal(node),
            MACRO_EXPR => node.first().map_or(UNKNOWN, |call| self.macro_call(call)),
            BLOCK_EXPR | IF_EXPR | MATCH_EXPR => self.flow(node, UNKNOWN),
            CLOSURE_EXPR => self.closure(node, UNKNOWN, &[]),
            LITERAL => self.literal(node),
            BIN_EXPR => self.binary(node),
            TUPLE_EXPR | ARRAY_EXPR | RANGE_EXPR | INDEX_EXPR => {
                let parts = node.children().map(|part| self.visit(part)).collect_vec();
                let first = parts.first().copied().unwrap_or(UNKNOWN);
                match node.kind() {
                    TUPLE_EXPR => self.out.builtin(node, "tuple", parts),
                    ARRAY_EXPR => self.out.builtin(node, "slice", [first]),
                    // An integer literal takes the type of the other bound.
                    RANGE_EXPR if node.first().is_some_and(|start| start.kind() == LITERAL) => {
                        self.out.builtin(node, "Range", [parts[parts.len() - 1]])
                    }
                    RANGE_EXPR => self.out.builtin(node, "Range", [first]),
                    _ => {
                        // Arithmetic has no type here, and never gives a range.
                        let is_sum = node.last().is_some_and(|index| index.kind() == BIN_EXPR);
                        let index = if is_sum {
                            self.out.builtin(node, "usize", [])
                        } else {
                            parts.get(1).copied().unwrap_or(UNKNOWN)
                        };
                        self.out.index(node, first, index)
                    }
                }
            }
            FIELD_EXPR | PAREN_EXPR | REF_EXPR | CAST_EXPR | AWAIT_EXPR | TRY_EXPR | PREFIX_EXPR => {
                let operand = self.visit_some(node.first());
                self.unary(node, operand)
            }
            _ => {
                self.statement(node);
                UNKNOWN
            }
        }
    }

    pub fn value_named(&mut self, name: Node) -> ExprId {
        if name.text() == "None" { self.out.builtin(name, "Option", []) } else { self.out.name(name, Space::Value) }
    }

    fn unary(&mut self, node: Node, operand: ExprId) -> ExprId {
        match node.kind() {
            FIELD_EXPR => self.out.member(operand, node.child(NAME_REF), Space::Field),
            REF_EXPR if node.has(RAW_KW) => UNKNOWN,
            REF_EXPR => self.reference(node, operand),
            CAST_EXPR => self.type_of(node.after(AS_KW)),
            AWAIT_EXPR => self.out.awaited(node, operand),
            TRY_EXPR => self.out.step(node, operand, Operator::Try),
            PREFIX_EXPR => {
                self.out.step(node, operand, if node.has(STAR) { Operator::Deref } else { Operator::Operand })
            }
            _ => operand,
        }
    }

    fn literal(&mut self, node: Node) -> ExprId {
        let Some(token) = node.parts().last() else { return UNKNOWN };
        let name = match token.kind() {
            kind @ (INT_NUMBER | FLOAT_NUMBER) => {
                let (text, is_hex) = (token.text(), token.text().starts_with("0x"));
                let suffix = text.find(|c| c == 'i' || c == 'u' || c == 'f' && !is_hex).map(|start| &text[start..]);
                match suffix {
                    Some(suffix) if !is_primitive(suffix) => return UNKNOWN,
                    _ => suffix.unwrap_or(if kind == INT_NUMBER { "integer" } else { "float" }),
                }
            }
            TRUE_KW | FALSE_KW => "bool",
            CHAR => "char",
            BYTE => "u8",
            STRING => {
                let text = self.out.builtin(node, "str", []);
                return self.out.pointer(node, text, Access::Shared);
            }
            _ => return UNKNOWN,
        };
        self.out.builtin(node, name, [])
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let Some((left_node, operator, right_node)) = node.parts().next_tuple() else {
            return self.visit_some(node.first());
        };
        let left = self.visit(left_node);
        if operator.kind() == EQ {
            self.flow(right_node, if left_node.kind() == FIELD_EXPR { left } else { UNKNOWN });
            return UNKNOWN;
        }
        let right = self.visit(right_node);
        if !matches!(operator.kind(), SHL | SHR | SHLEQ | SHREQ) {
            self.out.same_operands(node, left, right);
        }
        match operator.kind() {
            EQ2 | NEQ | L_ANGLE | R_ANGLE | LTEQ | GTEQ | AMP2 | PIPE2 => self.out.builtin(node, "bool", []),
            // With a number on one side of `+` or `-`, the result is like the other.
            PLUS | MINUS if right_node.has(INT_NUMBER) => self.out.step(node, left, Operator::Operand),
            _ => UNKNOWN,
        }
    }

    fn call(&mut self, node: Node) -> ExprId {
        let mut callee = self.visit_some(node.first());
        if node.kind() == METHOD_CALL_EXPR {
            callee = self.out.member(callee, node.child(NAME_REF), Space::Value);
            callee = self.with_arguments(node, callee);
        }
        let (mut values, mut partial) = (Vec::new(), false);
        for argument in node.list(ARG_LIST) {
            partial |= Attributes::of(argument).has("cfg");
            let is_closure = argument.kind() == CLOSURE_EXPR;
            let value = if is_closure { self.closure(argument, callee, &values) } else { self.visit(argument) };
            // After an argument that only some builds give, no position is sure.
            values.extend((!partial).then_some(value));
        }
        self.note_filling(node, &values);
        let given = values.into_iter().map(|value| (None, value)).collect();
        self.out.call(node, callee, Arguments { given, partial, ..Arguments::default() })
    }

    fn struct_literal(&mut self, node: Node) -> ExprId {
        let (Some(path), Some(list)) = (node.child(PATH), node.child(RECORD_EXPR_FIELD_LIST)) else { return UNKNOWN };
        let of = self.path(path, Space::Type);
        let (mut fields, mut keys) = (Arguments { partial: list.has(DOT2), ..Arguments::default() }, Vec::new());
        for field in list.children() {
            let is_field = field.kind() == RECORD_EXPR_FIELD;
            let value = self.visit_some(if is_field { field.last() } else { Some(field) });
            match field.child(NAME_REF).or_else(|| bare_name(field.first()?)) {
                Some(name) if is_field && !Attributes::of(field).has("cfg") => {
                    self.out.member(of, Some(name), Space::Field);
                    keys.push((name.spelling(), field));
                    fields.given.push((Some(name.spelling()), value));
                }
                _ => fields.partial = true,
            }
        }
        self.out.define_keys(keys);
        if of == UNKNOWN { UNKNOWN } else { self.out.expr(node, ExprKind::Literal(of, fields)) }
    }
}
