//! Reads Go's declarations.

use itertools::Itertools;

use super::imports::suggested_name;
use super::{GRAMMAR, Reader};
use crate::lang::facts::{
    Access, DefId, DefKind, ExprId, ExprKind, Flavor, Located, Made, Param, ROOT, Receiver, Repeat, ScopeKind,
    Signature, Style, UNKNOWN, Variable, Visibility,
};
use crate::lang::tree_sitter::Node;

/// Where the text ends that gives a `var` or `const` its type. The body of a literal has no say in that.
fn head_end(spec: Node) -> u32 {
    let literal_body = || {
        let value = spec.field("value")?.children().exactly_one().ok()?;
        let pointee = value.field("operand").filter(|_| value.kind() == "unary_expression");
        pointee.unwrap_or(value).body_start()
    };
    spec.field("type").map(|written| written.span().end).or_else(literal_body).unwrap_or(spec.span().end)
}

impl Reader<'_, '_> {
    pub fn import(&mut self, node: Node) {
        let Some(path) = node.field("path").map(|path| path.text().trim_matches(['"', '`'])) else { return };
        self.out.facts.items.push(node.span());
        let source = self.out.expr(node, ExprKind::Import(path.into()));
        match node.field("name").map_or_else(|| suggested_name(path), Node::text) {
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
                (None, "var_spec") => self.as_variable(name, given),
                _ => given,
            };
            let id = self.out.define(
                name,
                node,
                DefKind::Variable(Variable { value, declared: true, ..Variable::default() }),
            );
            self.out.facts[id].head_end = head_end(node);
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
        if self.out.is_in(ScopeKind::Local) {
            self.declare_locals(&[name]);
        }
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
                // A type that is defined as another has that one's fields, or is an interface. One that is defined as
                // a function or a pointer takes plain ones. Neither is known by its name alone.
                let is_basic = GRAMMAR.builtins.has(body.text()) && !matches!(body.text(), "any" | "error");
                let is_named =
                    matches!(body.kind(), "type_identifier" | "qualified_type" | "generic_type" | "parenthesized_type")
                        && !is_basic;
                if is_named || matches!(body.kind(), "function_type" | "pointer_type" | "channel_type") {
                    self.out.here().open = is_named || body.kind() == "pointer_type";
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
        let mut signature =
            self.signature_and_body(node, receiver.and_then(|receiver| receiver.field("name")).zip(own));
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

    /// Reads any kind of function, or a function type.
    pub fn signature_and_body<'n>(&mut self, node: Node<'n>, receiver: Option<(Node<'n>, ExprId)>) -> Signature {
        let mut variables = Vec::from_iter(receiver);
        let params = self.parameters(node.field("parameters"), &mut variables);
        let results = match node.field("result") {
            Some(list) if list.kind() == "parameter_list" => {
                self.parameters(Some(list), &mut variables).iter().map(|result| result.value).collect()
            }
            result => result.map(|result| self.type_of(Some(result))).into_iter().collect_vec(),
        };
        let all_results = self.out.builtin(node, "tuple", results.clone());
        // Parameters are seen only in the body, so one may have the name of a type or package in the signature.
        if let Some(body) = node.field("body").filter(|body| body.first().is_some()) {
            self.in_block(|reader| {
                reader.out.place.returns = all_results;
                for (name, value) in variables {
                    reader.block.variables.push(name.name());
                    reader.out.bind(name, value);
                }
                body.children().for_each(|statement| reader.statement(statement));
            });
        }
        Signature { params, returns: if let [only] = results[..] { only } else { all_results }, ..Signature::default() }
    }

    /// Adds those that have names to `variables`.
    fn parameters<'n>(&mut self, list: Option<Node<'n>>, variables: &mut Vec<(Node<'n>, ExprId)>) -> Vec<Param> {
        let declarations = list.into_iter().flat_map(Node::children).collect_vec();
        let is_named = |declaration: &Node| declaration.field("name").is_some();
        let (all_are_named, mut params, mut earlier) = (declarations.iter().any(is_named), Vec::new(), Vec::new());
        for declaration in declarations {
            // Of ten or more names that share a type, the parser takes the first ones for types.
            if all_are_named && !is_named(&declaration) {
                earlier.push(declaration);
                continue;
            }
            let optional = declaration.kind() == "variadic_parameter_declaration";
            let value = self.type_of(declaration.field("type"));
            let value = if optional { self.out.builtin(declaration, "slice", [value]) } else { value };
            let style = if optional { Style::RestPositions } else { Style::Position };
            let own = declaration.fields("name").into_iter().filter(|name| name.kind() == "identifier");
            let names = earlier.drain(..).chain(own).collect_vec();
            variables.extend(names.iter().map(|name| (*name, value)));
            let count = names.len().max(1);
            params.extend((0..count).map(|index| Param {
                name: names.get(index).map(|name| name.name()).unwrap_or_default(),
                value,
                style,
                optional,
            }));
        }
        params
    }
}
