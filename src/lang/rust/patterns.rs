//! Reads Rust's patterns. A pattern is checked like the expression that would build what it matches.

use itertools::Itertools;

use super::Reader;
use super::attributes::attributed;
use crate::lang::facts::{Access, Arguments, ExprId, ExprKind, Name, Operator, ScopeKind, Space, Trust, UNKNOWN};
use crate::lang::syntax::Node;

/// By convention, a capitalised name in a pattern is a constant or a variant, and any other binds a variable.
fn is_constant(name: Node) -> bool {
    name.text().starts_with(char::is_uppercase)
}

impl Reader<'_, '_> {
    pub fn pattern(&mut self, node: Node, subject: ExprId) {
        match node.kind() {
            "identifier" if is_constant(node) => {
                let value = self.guessed(|reader| reader.visit(node));
                self.out.alike(node, subject, value);
            }
            "identifier" | "self" => _ = self.out.bind(node, subject),
            "scoped_identifier" | "generic_pattern" => {
                let value = self.path(node, Space::Value);
                self.out.alike(node, subject, value);
            }
            "tuple_struct_pattern" | "struct_pattern" => self.constructor_pattern(node, subject),
            "tuple_pattern" => {
                let parts = node
                    .tokens()
                    .filter(|part| !matches!(part.kind(), "(" | ")" | ",") && !part.kind().contains("comment"))
                    .collect_vec();
                let is_fixed = node.has(",") && !node.has("remaining_field_pattern");
                if is_fixed {
                    self.out.unpack(node, subject, parts.len());
                }
                for (index, part) in parts.into_iter().enumerate() {
                    let item =
                        if is_fixed { self.out.step(part, subject, Operator::Position(index as u32)) } else { UNKNOWN };
                    self.pattern(part, item);
                }
            }
            "or_pattern" | "mut_pattern" | "ref_pattern" | "reference_pattern" | "captured_pattern" => {
                let subject = self.out.pointer(node, subject, Access::Unsure);
                node.children().for_each(|inner| self.pattern(inner, subject));
            }
            "integer_literal" | "boolean_literal" | "char_literal" => {
                let value = self.literal(node);
                self.out.alike(node, subject, value);
            }
            "macro_invocation" => self.out.here().open = true,
            _ => node.children().for_each(|inner| self.pattern(inner, UNKNOWN)),
        }
    }

    fn constructor_pattern(&mut self, node: Node, subject: ExprId) {
        let Some(path) = node.field("type") else { return };
        let is_tuple = node.kind() == "tuple_struct_pattern";
        let constructor = self.path(path, if is_tuple { Space::Value } else { Space::Type });
        let mut fields = Arguments::default();
        let is_part = |part: &Node| {
            !part.is(path) && !matches!(part.kind(), "(" | ")" | "{" | "}" | ",") && !part.kind().contains("comment")
        };
        for (index, part) in node.tokens().filter(is_part).enumerate() {
            if part.kind() == "remaining_field_pattern" {
                fields.partial = true;
                continue;
            }
            let name = part.field("name").filter(|_| !is_tuple);
            let field: Name = name.map_or_else(|| index.to_string().into(), Node::name);
            let is_placed = constructor != UNKNOWN && !(is_tuple && fields.partial);
            let payload = if is_placed {
                self.out.expr(part, ExprKind::Payload { subject, constructor, field })
            } else {
                UNKNOWN
            };
            self.out.member(constructor, name, Space::Field);
            match (name, part.field("pattern")) {
                (Some(name), None) => _ = self.out.bind(name, payload),
                (Some(_), Some(inner)) => self.pattern(inner, payload),
                (None, _) => self.pattern(part, payload),
            }
            fields.given.push((name.map(Node::name), UNKNOWN));
        }
        let value = match constructor {
            UNKNOWN => UNKNOWN,
            _ if is_tuple => self.out.call(node, constructor, fields),
            _ => self.out.expr(node, ExprKind::Literal(constructor, fields)),
        };
        self.out.alike(node, subject, value);
    }

    pub fn match_arms(&mut self, node: Node, expected: ExprId) -> ExprId {
        let subject = self.field(node, "value");
        let (mut covered, mut previous) = (Vec::new(), UNKNOWN);
        for (arm, _) in node.field("body").map(attributed).unwrap_or_default() {
            let Some(head) = arm.field("pattern") else { continue };
            let Some(pattern) = head.tokens().next() else { continue };
            let outer = self.out.enter(ScopeKind::Local, None);
            self.pattern(pattern, subject);
            self.condition(head.field("condition"));
            covered.extend(Some(pattern).filter(|_| head.field("condition").is_none()));
            let value = arm.field("value").map_or(UNKNOWN, |value| self.flow(value, expected));
            if value != UNKNOWN {
                self.out.same_operands(arm, previous, value);
                previous = value;
            }
            self.out.place = outer;
        }
        self.demand_exhaustive(node, covered);
        self.out.pointer(node, previous, Access::Unsure)
    }

    /// If no pattern takes everything, the variants that they name must be all there are. So must those one level in.
    fn demand_exhaustive(&mut self, at: Node, mut patterns: Vec<Node>) {
        let mut variants = Vec::new();
        while let Some(pattern) = patterns.pop() {
            match pattern.kind() {
                "or_pattern" if pattern.has("_") => return,
                "or_pattern" | "reference_pattern" if !pattern.has("_") => {
                    patterns.extend(pattern.children().filter(|inner| inner.kind() != "mutable_specifier"))
                }
                "captured_pattern" if !pattern.has("_") => patterns.extend(pattern.children().skip(1)),
                "tuple_struct_pattern" | "struct_pattern" => {
                    variants.extend(pattern.field("type").map(|path| (path, pattern)))
                }
                "scoped_identifier" => variants.push((pattern, pattern)),
                "identifier" if is_constant(pattern) => variants.push((pattern, pattern)),
                _ => return,
            }
        }
        let outer = self.out.place.clone();
        self.out.place.trust = Trust::Exempt;
        let named = variants.iter().map(|(path, _)| self.path(*path, Space::Any)).collect_vec();
        self.out.place = outer;
        self.out.expr(at, ExprKind::Exhaustive(named));
        for (_, group) in variants
            .into_iter()
            .into_group_map_by(|(path, _)| path.squeezed())
            .into_iter()
            .sorted_by(|a, b| a.0.cmp(&b.0))
        {
            let only_field = |(_, pattern): &(Node, Node<'_>)| {
                pattern.kind() == "tuple_struct_pattern" && !pattern.has(",") && !pattern.has("_")
            };
            if group.iter().all(only_field) {
                self.demand_exhaustive(at, group.iter().filter_map(|(_, pattern)| pattern.children().nth(1)).collect());
            }
        }
    }
}
