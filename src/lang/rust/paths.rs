//! Reads Rust's paths and types.

use itertools::Itertools;

use super::Reader;
use crate::lang::facts::{Access, ExprId, ExprKind, Space, Trust, UNKNOWN};
use crate::lang::syntax::Node;

impl Reader<'_, '_> {
    /// A path in an expression, a pattern or a type.
    pub fn path(&mut self, node: Node, space: Space) -> ExprId {
        match (node.kind(), node.field("name")) {
            ("identifier" | "type_identifier" | "primitive_type", _) => self.out.name(node, space),
            ("self" | "super" | "crate", _) => self.out.expr(node, ExprKind::Import(node.name())),
            ("scoped_identifier" | "scoped_type_identifier", Some(name)) => match node.field("path") {
                _ if name.kind() == "super" => self.out.expr(node, ExprKind::Import(node.squeezed())),
                Some(path) => {
                    let of = self.path(path, Space::Type);
                    self.out.member(of, Some(name), space)
                }
                // `::name` is another crate, or in the 2015 edition an item of this one's root.
                None => UNKNOWN,
            },
            ("generic_type" | "generic_type_with_turbofish" | "generic_function" | "generic_pattern", _) => {
                let base = node.first().map_or(UNKNOWN, |base| match base.kind() {
                    "field_expression" => self.method(base),
                    _ => self.path(base, space),
                });
                let arguments = self.type_arguments(node.field("type_arguments"));
                self.out.apply(node, base, arguments)
            }
            ("bracketed_type", _) => {
                node.first().map(|inner| self.type_of(Some(inner)));
                UNKNOWN
            }
            _ => UNKNOWN,
        }
    }

    /// A path in a `use`, whose first name is found by other rules than an expression's.
    pub fn use_path(&mut self, node: Node, prefix: Option<ExprId>, space: Space) -> ExprId {
        match (node.kind(), prefix, node.field("name")) {
            ("self", Some(prefix), _) => prefix,
            ("super", Some(_), _) => UNKNOWN,
            ("scoped_identifier", _, Some(name)) if name.kind() != "super" => match node.field("path") {
                Some(path) => {
                    let of = self.use_path(path, prefix, Space::Type);
                    self.out.member(of, Some(name), space)
                }
                None => self.guessed(|reader| {
                    reader.out.expr(node, ExprKind::Import(format!("extern {}", name.text()).into()))
                }),
            },
            (_, Some(prefix), _) => self.out.member(prefix, Some(node), space),
            _ if space == Space::Any => self.guessed(|reader| reader.out.expr(node, ExprKind::Import(node.squeezed()))),
            _ => self.out.expr(node, ExprKind::Import(node.squeezed())),
        }
    }

    pub fn guessed(&mut self, read: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let trust = self.out.place.trust;
        self.out.place.trust = trust.max(Trust::Guessed);
        let value = read(self);
        self.out.place.trust = trust;
        value
    }

    pub fn type_arguments(&mut self, list: Option<Node>) -> Vec<ExprId> {
        let arguments = list.into_iter().flat_map(Node::children).filter(|argument| argument.kind() != "lifetime");
        let read = |argument: Node| match argument.kind() {
            "type_binding" => self.type_of(argument.field("type")),
            // A bare name here may be a constant.
            "type_identifier" if argument.text() != "_" && !argument.text().contains(char::is_lowercase) => {
                let named = self.out.name(argument, Space::Any);
                self.out.instance(argument, named)
            }
            _ => self.type_of(Some(argument)),
        };
        arguments.map(read).collect()
    }

    /// A value of the written type.
    pub fn type_of(&mut self, node: Option<Node>) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        match node.kind() {
            "type_identifier" if node.text() == "_" => UNKNOWN,
            "type_identifier" | "scoped_type_identifier" | "generic_type" => {
                let named = self.path(node, Space::Type);
                self.out.instance(node, named)
            }
            "primitive_type" => self.out.builtin(node, node.text(), []),
            "reference_type" => {
                let to = self.type_of(node.field("type"));
                self.out.pointer(node, to, if node.has("mutable_specifier") { Access::Mutable } else { Access::Shared })
            }
            "unit_type" | "tuple_type" => {
                let parts = node.children().map(|part| self.type_of(Some(part))).collect_vec();
                if parts.len() == 1 && !node.has(",") { parts[0] } else { self.out.builtin(node, "tuple", parts) }
            }
            "array_type" => {
                let element = self.type_of(node.field("element"));
                node.field("length").map(|length| self.visit(length));
                self.out.builtin(node, "slice", [element])
            }
            "function_type" => {
                let parameters = node.field("parameters").into_iter().flat_map(Node::children);
                let parameters =
                    parameters.map(|one| self.type_of(one.field("pattern").and(one.field("type")).or(Some(one))));
                let parameters = parameters.collect_vec();
                self.type_of(node.field("return_type"));
                self.out.builtin(node, "fn", parameters)
            }
            "abstract_type" | "dynamic_type" => self.type_of(node.field("trait")),
            "higher_ranked_trait_bound" => self.type_of(node.field("type")),
            "bounded_type" => {
                node.children().map(|bound| self.type_of(Some(bound))).collect_vec().first().copied().unwrap_or(UNKNOWN)
            }
            "macro_invocation" | "lifetime" => UNKNOWN,
            "block" => self.visit(node),
            _ => {
                node.children().for_each(|child| _ = self.type_of(Some(child)));
                UNKNOWN
            }
        }
    }
}
