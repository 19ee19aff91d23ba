//! Reads Go's declarations and types.

use itertools::Itertools;

use super::{GRAMMAR, Reader};
use crate::lang::facts::{
    Access, DefId, DefKind, ExprId, ExprKind, Flavor, Located, Made, Operator, Param, ROOT, Receiver, Repeat,
    ScopeKind, Signature, Space, Style, UNKNOWN, Variable, Visibility,
};
use crate::lang::tree_sitter::Node;

/// By convention: the last part of the path, without a version or a `go-`.
fn package_name(path: &str) -> &str {
    let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let last = path.rsplit('/').find(|part| !is_version(part)).unwrap_or(path);
    let last = last.trim_start_matches("go-").trim_start_matches("go.").trim_end_matches("-go");
    last.split('.').next().unwrap_or(last)
}

impl Reader<'_, '_> {
    pub fn import(&mut self, node: Node) {
        let Some(path) = node.field("path").map(|path| path.text().trim_matches(['"', '`'])) else { return };
        self.out.facts.items.push(node.span());
        let source = self.out.expr(node, ExprKind::Import(path.into()));
        match node.field("name").map_or_else(|| package_name(path), Node::text) {
            "." => self.out.include(ROOT, source),
            "_" => {}
            name => {
                let id = self.out.define_as(name, node, DefKind::Import(source));
                self.out.facts[id].visibility = Visibility::File;
                if node.field("name").is_none() && !path.ends_with(name) {
                    self.out.facts[id].repeat = Repeat::Freely;
                }
            }
        }
    }

    fn settle(&mut self, id: DefId) {
        let def = &mut self.out.facts[id];
        if !def.name.starts_with(char::is_uppercase) {
            def.visibility = Visibility::Unit;
        }
        if def.name == "_" || def.name == "init" && def.scope == ROOT {
            def.repeat = Repeat::Freely;
        }
    }

    /// A `var` or `const`.
    pub fn values(&mut self, node: Node) {
        let declared = self.type_of(node.field("type"));
        let names = node.fields("name").into_iter().filter(|name| name.kind() == "identifier").collect_vec();
        let given = self.assigned(node.field("value"), names.len());
        let is_local = self.out.is_in(ScopeKind::Local);
        if is_local {
            self.declare_locals(&names);
        }
        for (name, given) in names.into_iter().zip(given) {
            self.out.fits(name, given, declared);
            let value = match (node.field("type"), node.kind()) {
                (Some(_), _) => declared,
                (None, "var_spec") => self.out.step(name, given, Operator::Variable),
                _ => given,
            };
            let id = self.out.define(
                name,
                node,
                DefKind::Variable(Variable { value, declared: true, ..Variable::default() }),
            );
            self.out.facts[id].head_end = node.field("type").unwrap_or(node).span().end;
            self.settle(id);
        }
    }

    fn generics(&mut self, list: Option<Node>, owner: DefId) {
        for declaration in list.into_iter().flat_map(Node::children) {
            let names = declaration.fields("name").into_iter().filter(|name| name.kind() == "identifier");
            let bounds = names.map(|name| self.out.define_generic(Some(owner), name)).collect_vec();
            let constraint = self.type_of(declaration.field("type"));
            bounds.into_iter().for_each(|scope| self.out.include(scope, constraint));
        }
    }

    pub fn type_declaration(&mut self, node: Node) {
        let (Some(name), Some(body)) = (node.field("name"), node.field("type")) else { return };
        let outer = self.out.place.clone();
        let id = if node.kind() == "type_alias" {
            let id = self.out.define(name, node, DefKind::Opaque);
            self.out.enter_generics(None);
            self.generics(node.field("type_parameters"), id);
            self.out.facts[id].kind = DefKind::Alias(self.type_of(Some(body)));
            id
        } else {
            let (flavor, made) = match body.kind() {
                "struct_type" => (Flavor::Concrete, Made::ByLiteral),
                "interface_type" => (Flavor::Contract, Made::Unknown),
                _ => (Flavor::Concrete, Made::Unknown),
            };
            let (id, members) = self.out.define_type(name, node, flavor, made);
            self.out.enter_generics(Some(members));
            self.generics(node.field("type_parameters"), id);
            self.out.place.scope = members;
            self.type_body(body, id);
            id
        };
        self.settle(id);
        self.out.place = outer;
    }

    fn type_body(&mut self, body: Node, id: DefId) {
        match body.kind() {
            "struct_type" => {
                body.first().into_iter().flat_map(Node::children).for_each(|field| self.struct_field(field))
            }
            "interface_type" => body.children().for_each(|element| self.interface_element(element)),
            _ => {
                self.type_of(Some(body));
                // A type that is defined as another has that one's fields, or is an interface.
                let is_named = matches!(body.kind(), "type_identifier" | "qualified_type" | "generic_type");
                if is_named && !GRAMMAR.distinct.has(body.text()) || body.kind() == "function_type" {
                    self.out.here().open = is_named;
                    if let DefKind::Type(definition) = &mut self.out.facts[id].kind {
                        definition.flavor = Flavor::Abstract;
                    }
                }
                return;
            }
        }
        self.out.facts[id].head_end = body.span().start;
    }

    fn struct_field(&mut self, node: Node) {
        let Some(written) = node.field("type") else { return };
        let mut value = self.type_of(Some(written));
        let mut names = node.fields("name").into_iter().filter(|name| name.kind() == "field_identifier").collect_vec();
        if names.is_empty() {
            self.out.include(self.out.place.scope, value);
            let base = written.field("type").unwrap_or(written);
            names.push(base.field("name").unwrap_or(base));
            value = if node.has("*") { self.out.pointer(node, value, Access::Mutable) } else { value };
        }
        for name in names {
            let variable = Variable { value, declared: true, field: Some(Style::Either), optional: false };
            let id = self.out.define(name, node, DefKind::Variable(variable));
            self.out.facts[id].head_end = written.span().end;
            self.settle(id);
        }
    }

    fn interface_element(&mut self, node: Node) {
        if node.kind() == "method_elem" {
            return self.function(node);
        }
        let embedded = self.type_of(Some(node));
        self.out.include(self.out.place.scope, embedded);
    }

    /// A function, a method, or a method of an interface.
    pub fn function(&mut self, node: Node) {
        let Some(name) = node.field("name") else { return };
        let outer = self.out.enter_generics(None);
        let receiver = node.field("receiver").and_then(Node::first);
        let own = receiver.map(|receiver| self.receiver(receiver));
        self.out.place.scope = own.map_or(outer.scope, |own| self.out.scope(ScopeKind::Extension(own), None));
        let id = self.out.define(name, node, DefKind::Function(Signature::default()));
        self.settle(id);
        self.out.enter(ScopeKind::Local, Some(id));
        self.generics(node.field("type_parameters"), id);
        receiver.and_then(|receiver| receiver.field("name")).zip(own).map(|(name, own)| self.out.bind(name, own));
        let mut signature = self.signature_and_body(node);
        signature.required = node.kind() == "method_elem";
        if node.kind() != "function_declaration" {
            signature.receiver = Receiver::Instance;
            signature.params.insert(0, Param::default());
        }
        self.out.facts[id].kind = DefKind::Function(signature);
        self.out.place = outer;
    }

    /// A value of the receiver's type, whose arguments name the method's type parameters.
    fn receiver(&mut self, node: Node) -> ExprId {
        let written = node.field("type");
        let base =
            written.map(|written| written.first().filter(|_| written.kind() == "pointer_type").unwrap_or(written));
        for argument in base.and_then(|base| base.field("type_arguments")).into_iter().flat_map(Node::children) {
            let bounds = self.out.define_generic(None, argument);
            self.out.include(bounds, UNKNOWN);
        }
        self.type_of(written)
    }

    pub fn signature_and_body(&mut self, node: Node) -> Signature {
        let params = self.parameters(node.field("parameters"));
        let results = match node.field("result") {
            Some(list) if list.kind() == "parameter_list" => {
                self.parameters(Some(list)).iter().map(|result| result.value).collect()
            }
            result => result.map(|result| self.type_of(Some(result))).into_iter().collect_vec(),
        };
        self.out.place.returns = self.out.builtin(node, "tuple", results.clone());
        let returns = if let [only] = results[..] { only } else { self.out.place.returns };
        node.field("body").map(|body| self.visit(body));
        Signature { params, returns, ..Signature::default() }
    }

    fn parameters(&mut self, list: Option<Node>) -> Vec<Param> {
        let (mut params, mut bound) = (Vec::new(), Vec::new());
        for declaration in list.into_iter().flat_map(Node::children) {
            let optional = declaration.kind() == "variadic_parameter_declaration";
            let value = self.type_of(declaration.field("type"));
            let value = if optional { self.out.builtin(declaration, "slice", [value]) } else { value };
            let style = if optional { Style::RestPositions } else { Style::Position };
            let names = declaration.fields("name").into_iter().filter(|name| name.kind() == "identifier").collect_vec();
            bound.extend(names.iter().map(|name| (*name, value)));
            let count = names.len().max(1);
            params.extend((0..count).map(|index| Param {
                name: names.get(index).map(|name| name.name()).unwrap_or_default(),
                value,
                style,
                optional,
            }));
        }
        // A parameter may have the name of the package that its type comes from.
        self.out.enter(ScopeKind::Local, None);
        bound.into_iter().for_each(|(name, value)| _ = self.out.bind(name, value));
        params
    }

    /// A value of the written type.
    pub fn type_of(&mut self, node: Option<Node>) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        match node.kind() {
            "type_identifier" if node.text() == "byte" => self.out.builtin(node, "uint8", []),
            "type_identifier" if node.text() == "rune" => self.out.builtin(node, "int32", []),
            "type_identifier" | "identifier" | "qualified_type" | "selector_expression" | "generic_type" => {
                let named = self.type_name(node);
                self.out.instance(node, named)
            }
            "pointer_type" => {
                let to = self.type_of(node.first());
                self.out.pointer(node, to, Access::Mutable)
            }
            "slice_type" | "array_type" | "implicit_length_array_type" => {
                node.field("length").map(|length| self.visit(length));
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
            "parenthesized_type" | "type_elem" | "type_constraint" if node.children().count() == 1 => {
                self.type_of(node.first())
            }
            "field_identifier" | "interpreted_string_literal" | "raw_string_literal" => UNKNOWN,
            "parameter_declaration" | "variadic_parameter_declaration" | "field_declaration" => {
                self.type_of(node.field("type"));
                UNKNOWN
            }
            _ => {
                node.children().for_each(|child| _ = self.type_of(Some(child)));
                UNKNOWN
            }
        }
    }

    fn type_name(&mut self, node: Node) -> ExprId {
        match (node.kind(), node.field("package"), node.field("type")) {
            (_, Some(package), _) => {
                let package = self.out.name(package, Space::Type);
                self.out.member(package, node.field("name"), Space::Any)
            }
            ("generic_type", _, Some(base)) => {
                let base = self.type_name(base);
                let arguments = node.field("type_arguments").into_iter().flat_map(Node::children);
                let arguments = arguments.map(|argument| self.type_of(Some(argument))).collect();
                self.out.apply(node, base, arguments)
            }
            ("selector_expression", ..) => self.visit(node),
            _ => self.out.name(node, Space::Any),
        }
    }
}
