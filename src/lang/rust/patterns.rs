//! Reads Rust's patterns. A pattern is checked like the expression that would build what it matches.

use itertools::Itertools;
use ra_ap_parser::SyntaxKind::*;

use super::Reader;
use super::attributes::Attributes;
use super::tree::Node;
use crate::lang::facts::{
    Access, Arguments, ExprId, ExprKind, Name, Operator, ScopeKind, Space, Spelled, Trust, UNKNOWN,
};

/// Where a pattern can fail, a bare name may be a constant or a variant. The compiler warns unless exactly those are
/// capitalised.
fn is_constant(pattern: Node) -> bool {
    pattern.kind() == IDENT_PAT && pattern.tokens().len() == 1 && pattern.text().starts_with(char::is_uppercase)
}

impl Reader<'_, '_> {
    /// A variable hides no module or type of its name.
    pub fn bind(&mut self, name: impl Spelled, value: ExprId) {
        let id = self.out.bind(name, value);
        self.out.facts[id].space = Space::Value;
    }

    /// Reads a pattern that cannot fail, so that every bare name in it is a variable.
    pub fn bind_all(&mut self, node: Node, subject: ExprId) {
        self.pattern(node, subject, false);
    }

    pub fn pattern(&mut self, node: Node, subject: ExprId, can_fail: bool) {
        match node.kind() {
            IDENT_PAT if can_fail && is_constant(node) => {
                let value = self.guessed(|reader| reader.value_named(node));
                self.out.alike(node, subject, value);
            }
            IDENT_PAT => {
                let Some(name) = node.child(NAME) else { return };
                let is_plain = node.tokens().len() == 1;
                let subject = if is_plain { subject } else { self.out.pointer(node, subject, Access::Unsure) };
                self.empty_collections.remove(name.text());
                self.bind(name, subject);
                node.after(AT).into_iter().for_each(|inner| self.pattern(inner, subject, can_fail));
            }
            PATH_PAT => {
                let value = node.first().map_or(UNKNOWN, |path| self.path(path, Space::Value));
                self.out.alike(node, subject, value);
            }
            TUPLE_STRUCT_PAT | RECORD_PAT => self.constructor_pattern(node, subject, can_fail),
            TUPLE_PAT => {
                let is_fixed = node.has(COMMA) && !node.has(REST_PAT);
                if is_fixed {
                    self.out.unpack(node, subject, node.children().count());
                }
                for (part, index) in node.children().zip(0..) {
                    let item = if is_fixed { self.out.step(part, subject, Operator::Position(index)) } else { UNKNOWN };
                    self.pattern(part, item, can_fail);
                }
            }
            OR_PAT | REF_PAT | PAREN_PAT => {
                let subject = self.out.pointer(node, subject, Access::Unsure);
                node.children().for_each(|inner| self.pattern(inner, subject, can_fail || node.kind() == OR_PAT));
            }
            LITERAL_PAT => {
                let is_scalar = |literal: &Node| !literal.has(STRING) && !literal.has(FLOAT_NUMBER);
                let value = self.visit_some(node.first().filter(is_scalar));
                self.out.alike(node, subject, value);
            }
            MACRO_PAT => self.out.here().open = true,
            CONST_BLOCK_PAT => _ = self.visit_some(node.first()),
            _ => node.children().for_each(|inner| self.pattern(inner, UNKNOWN, can_fail)),
        }
    }

    fn constructor_pattern(&mut self, node: Node, subject: ExprId, can_fail: bool) {
        let Some(path) = node.child(PATH) else { return };
        let is_tuple = node.kind() == TUPLE_STRUCT_PAT;
        let constructor = self.path(path, if is_tuple { Space::Value } else { Space::Type });
        let mut fields = Arguments::default();
        let parts = node.child(RECORD_PAT_FIELD_LIST).unwrap_or(node).children().filter(|part| part.kind() != PATH);
        for (index, part) in parts.enumerate() {
            if part.kind() == REST_PAT {
                fields.partial = true;
                continue;
            }
            let name = part.child(NAME_REF).or_else(|| part.child(IDENT_PAT)?.child(NAME)).filter(|_| !is_tuple);
            let field: Name = name.map_or_else(|| index.to_string().into(), |name| name.spelling());
            let is_placed = constructor != UNKNOWN && !(is_tuple && fields.partial);
            let payload = if is_placed {
                self.out.expr(part, ExprKind::Payload { subject, constructor, field })
            } else {
                UNKNOWN
            };
            let inner = if is_tuple { Some(part) } else { part.last() };
            inner.into_iter().for_each(|inner| self.pattern(inner, payload, can_fail && (is_tuple || part.has(COLON))));
            if Attributes::of(part).has("cfg") {
                fields.partial = true;
            } else {
                self.out.member(constructor, name, Space::Field);
                fields.given.push((name.map(|name| name.spelling()), UNKNOWN));
            }
        }
        let value = match constructor {
            UNKNOWN => UNKNOWN,
            _ if is_tuple => self.out.call(node, constructor, fields),
            _ => self.out.expr(node, ExprKind::Literal(constructor, fields)),
        };
        self.out.alike(node, subject, value);
    }

    pub fn match_arms(&mut self, node: Node, expected: ExprId) -> ExprId {
        let subject = self.visit_some(node.after(MATCH_KW));
        let (mut covered, mut previous) = (Vec::new(), UNKNOWN);
        for arm in node.list(MATCH_ARM_LIST) {
            let Some(pattern) = arm.first() else { continue };
            let outer = self.out.enter(ScopeKind::Local, None);
            self.apply_cfg(arm);
            self.pattern(pattern, subject, true);
            match arm.child(MATCH_GUARD) {
                Some(guard) => self.condition(guard.first()),
                None => covered.push(pattern),
            }
            let value = arm.after(FAT_ARROW).map_or(UNKNOWN, |value| self.flow(value, expected));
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
                OR_PAT | REF_PAT | PAREN_PAT => patterns.extend(pattern.children()),
                IDENT_PAT if pattern.has(AT) => patterns.extend(pattern.after(AT)),
                TUPLE_STRUCT_PAT | RECORD_PAT | PATH_PAT => {
                    variants.extend(pattern.first().map(|path| (path, pattern)))
                }
                _ if is_constant(pattern) => variants.push((pattern, pattern)),
                _ => return,
            }
        }
        let trust = std::mem::replace(&mut self.out.place.trust, Trust::Exempt);
        let read = |&(name, _): &(Node, _)| match name.kind() {
            PATH => self.path(name, Space::Any),
            _ => self.out.name(name, Space::Any),
        };
        let named = variants.iter().map(read).collect_vec();
        self.out.place.trust = trust;
        self.out.expr(at, ExprKind::Exhaustive(named));
        let groups = variants.into_iter().into_group_map_by(|(path, _)| path.squeezed());
        for (_, group) in groups.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
            if group.iter().all(|(_, pattern)| pattern.kind() == TUPLE_STRUCT_PAT && pattern.children().count() == 2) {
                self.demand_exhaustive(at, group.iter().filter_map(|(_, pattern)| pattern.last()).collect());
            }
        }
    }
}
