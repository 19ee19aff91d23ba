//! Reads TypeScript's types.

use itertools::Itertools;

use super::Reader;
use crate::lang::facts::{
    Condition, DefId, DefKind, ExprId, Flavor, Located, Made, Repeat, ScopeId, ScopeKind, Space, UNKNOWN,
};
use crate::lang::syntax::Node;

impl Reader<'_, '_> {
    pub fn generics(&mut self, node: Node, owner: Option<DefId>) {
        let parameters = node.field("type_parameters").into_iter().flat_map(Node::children);
        let defined =
            parameters.filter_map(|one| Some((self.out.define_generic(owner, one.field("name")?), one))).collect_vec();
        for (bounds, parameter) in defined {
            let bound = self.type_of(parameter.field("constraint"));
            self.out.include(bounds, bound);
            self.type_of(parameter.field("value"));
        }
    }

    /// An interface, or an alias. An alias of object types is read as an interface.
    pub fn type_declaration(&mut self, node: Node) {
        let (Some(name), Some(body)) = (node.field("name"), node.field("body").or(node.field("value"))) else { return };
        let outer = self.out.place.clone();
        if matches!(body.kind(), "interface_body" | "object_type" | "intersection_type") {
            let (id, members) = self.out.define_type(name, node, Flavor::Contract, Made::ByLiteral);
            self.declare(id, Space::Type, if body.kind() == "interface_body" { Repeat::Freely } else { Repeat::Never });
            self.out.enter_generics(Some(members));
            self.generics(node, Some(id));
            node.token("extends_type_clause")
                .into_iter()
                .flat_map(Node::children)
                .chain([body])
                .for_each(|part| self.object_part(part, members));
        } else {
            let id = self.out.define(name, node, DefKind::Opaque);
            self.declare(id, Space::Type, Repeat::Never);
            self.out.enter_generics(None);
            self.generics(node, Some(id));
            self.out.facts[id].kind = DefKind::Alias(self.type_of(Some(body)));
        }
        self.out.place = outer;
    }

    fn object_part(&mut self, node: Node, members: ScopeId) {
        match node.kind() {
            "intersection_type" => node.children().for_each(|part| self.object_part(part, members)),
            "interface_body" | "object_type" => {
                let outer = self.out.place.clone();
                self.out.place.scope = members;
                // Each part of an intersection may declare the same member.
                self.out
                    .place
                    .conditions
                    .extend((node.kind() == "object_type").then(|| Condition::Branch(node.span().start)));
                node.children().for_each(|member| self.member(member, UNKNOWN));
                self.out.place = outer;
            }
            _ => {
                let base = self.type_of(Some(node));
                self.out.include(members, base);
            }
        }
    }

    /// The props of a component that is declared as `FC<Props>`.
    pub fn component_props(&mut self, annotation: Option<Node>) -> Vec<ExprId> {
        let is_component = |name: Node| matches!(name.field("name").unwrap_or(name).text(), "FC" | "FunctionComponent");
        let generic =
            annotation.and_then(Node::first).filter(|generic| generic.field("name").is_some_and(is_component));
        generic
            .and_then(|generic| generic.field("type_arguments")?.first())
            .map(|props| self.type_of(Some(props)))
            .into_iter()
            .collect()
    }

    /// A value of the written type.
    pub fn type_of(&mut self, node: Option<Node>) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        match node.kind() {
            "type_annotation" | "parenthesized_type" | "readonly_type" | "constraint" => self.type_of(node.first()),
            "predefined_type" if matches!(node.text(), "string" | "number" | "boolean") => {
                self.out.builtin(node, node.text(), [])
            }
            "type_identifier" | "nested_type_identifier" | "generic_type" => {
                let named = self.type_name(node);
                self.out.instance(node, named)
            }
            "this_type" => self.out.self_type(node),
            "type_predicate_annotation" => {
                let narrowed = self.type_of(node.first().and_then(|predicate| predicate.field("type")));
                self.out.builtin(node, "is", [narrowed])
            }
            "array_type" => {
                let element = self.type_of(node.first());
                self.out.builtin(node, "Array", [element])
            }
            "union_type" => self.union(node),
            "object_type" => {
                let (id, members) =
                    self.out.define_type(node.token("{").unwrap_or(node), node, Flavor::Contract, Made::ByLiteral);
                self.out.facts[id].name = "{…}".into();
                self.declare(id, Space::Type, Repeat::Freely);
                self.object_part(node, members);
                self.out.instance_of_def(node, id)
            }
            _ => {
                self.opaque_type(node);
                UNKNOWN
            }
        }
    }

    /// Reads the names in a type whose meaning is not followed.
    fn opaque_type(&mut self, node: Node) {
        match node.kind() {
            "function_type" | "constructor_type" => _ = self.function(node, None, None, &[]),
            "type_query" => _ = node.first().map(|value| self.visit(value)),
            "infer_type" | "mapped_type_clause" => {
                // What is inferred inside a function type is seen outside it.
                self.out.facts.dynamic_names.extend(node.first().map(Node::name));
                node.first().map(|name| self.out.define_generic(None, name));
                node.children().skip(1).for_each(|child| _ = self.type_of(Some(child)));
            }
            "conditional_type" | "index_signature" => {
                let outer = self.out.enter(ScopeKind::Local, None);
                node.children().for_each(|child| _ = self.type_of(Some(child)));
                self.out.place = outer;
            }
            _ => node.children().for_each(|child| _ = self.type_of(Some(child))),
        }
    }

    fn type_name(&mut self, node: Node) -> ExprId {
        match (node.kind(), node.first(), node.children().last()) {
            ("generic_type", Some(base), Some(list)) => {
                let base = self.type_name(base);
                let arguments = list.children().map(|argument| self.type_of(Some(argument))).collect();
                self.out.apply(node, base, arguments)
            }
            (_, Some(module), name) => {
                let module = self.type_name(module);
                self.out.member(module, name, Space::Type)
            }
            _ => self.out.name(node, Space::Type),
        }
    }

    /// Only a type or nothing is followed.
    fn union(&mut self, node: Node) -> ExprId {
        let choices = node.children().filter(|choice| !matches!(choice.text(), "null" | "undefined"));
        match choices.map(|choice| self.type_of(Some(choice))).collect_vec()[..] {
            [only] if only != UNKNOWN => self.out.builtin(node, "Optional", [only]),
            _ => UNKNOWN,
        }
    }
}
