//! Reads Python's type annotations.

use itertools::Itertools;

use super::definitions::last_name;
use super::reader::{Reader, plain_string};
use crate::lang::facts::{ExprId, ExprKind, Located, Trust, UNKNOWN};
use crate::lang::syntax::{Node, Syntax};

impl Reader<'_, '_> {
    /// A value of the annotated type.
    pub fn annotation(&mut self, node: Option<Node>) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        match node.kind() {
            "type" | "parenthesized_expression" | "expression_statement" | "module" => self.annotation(node.first()),
            "none" => self.visit(node),
            "string" => self.quoted_annotation(node),
            "union_type" | "binary_operator" => {
                let choices = node.children().collect_vec();
                self.union(node, &choices)
            }
            "generic_type" | "subscript" => self.generic(node),
            "identifier" | "attribute" => {
                let named = self.visit(node);
                match last_name(node).as_str() {
                    "Self" => self.out.self_type(node),
                    "Any" | "object" | "Final" => UNKNOWN,
                    _ => self.out.instance(node, named),
                }
            }
            "member_type" => {
                self.annotation(node.first());
                UNKNOWN
            }
            _ => {
                node.children().for_each(|child| _ = self.annotation(Some(child)));
                UNKNOWN
            }
        }
    }

    fn quoted_annotation(&mut self, node: Node) -> ExprId {
        let Some(text) = plain_string(node) else { return UNKNOWN };
        let syntax =
            Syntax::parse(&super::parser(), text.as_bytes()).map(|syntax| syntax.starting_at(node.span().start));
        let Some(syntax) = syntax.filter(|syntax| !syntax.root().has_error()) else { return UNKNOWN };
        let trust = self.out.place.trust;
        self.out.place.trust = trust.max(Trust::Guessed);
        let value = self.annotation(Some(syntax.root()));
        self.out.place.trust = trust;
        value
    }

    /// Only a type or `None` is followed: its members are what the code may use.
    fn union(&mut self, node: Node, choices: &[Node]) -> ExprId {
        let values =
            choices.iter().filter(|choice| choice.text() != "None").map(|choice| self.annotation(Some(*choice)));
        match values.collect_vec()[..] {
            [only] if only != UNKNOWN => self.out.builtin(node, "Optional", [only]),
            _ => UNKNOWN,
        }
    }

    fn generic(&mut self, node: Node) -> ExprId {
        let Some(base) = node.first() else { return UNKNOWN };
        let arguments =
            node.token("type_parameter").map_or_else(|| node.fields("subscript"), |list| list.children().collect());
        let named = self.visit(base);
        match last_name(base).as_str() {
            "Optional" | "Union" => self.union(node, &arguments),
            "Literal" => {
                arguments.iter().for_each(|argument| _ = self.visit(*argument));
                UNKNOWN
            }
            "Annotated" | "Final" | "ClassVar" | "InitVar" => {
                arguments.iter().skip(1).for_each(|extra| _ = self.visit(*extra));
                self.annotation(arguments.first().copied())
            }
            name => {
                let values = arguments.iter().map(|argument| self.annotation(Some(*argument))).collect_vec();
                match name {
                    "Callable" => UNKNOWN,
                    "type" | "Type" => match values.first().map(|&value| &self.out.facts[value].kind) {
                        Some(&ExprKind::Instance(class)) => class,
                        _ => UNKNOWN,
                    },
                    "tuple" | "Tuple" if node.text().contains(['*', '.']) => UNKNOWN,
                    "tuple" | "Tuple" => self.out.builtin(node, "tuple", values),
                    _ => {
                        let applied = self.out.apply(node, named, values);
                        self.out.instance(node, applied)
                    }
                }
            }
        }
    }
}
