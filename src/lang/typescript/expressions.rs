//! Reads statements and expressions, JSX included.

use itertools::Itertools;

use super::declarations::{Binding, is_function};
use super::{Reader, property_name};
use crate::lang::facts::{
    Arguments, Condition, DefKind, ExprId, ExprKind, Located, Operator, Repeat, ScopeKind, Space, Trust, UNKNOWN,
};
use crate::lang::syntax::Node;

/// Whether a function is, by convention, a type guard.
fn is_guard(name: &str) -> bool {
    name.starts_with("is") || name.starts_with("assertIs")
}

impl Reader<'_, '_> {
    pub fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "identifier" | "shorthand_property_identifier" | "this" => {
                // Exports that are not made by plain assignments can be any.
                if node.text() == "exports" {
                    self.open_exports();
                }
                self.out.name(node, Space::Value)
            }
            "super" => {
                self.out.expr(node, ExprKind::Super(self.out.enclosing(|scope| scope.kind == ScopeKind::Members)))
            }
            "member_expression" | "nested_identifier" => {
                if node.text() == "module.exports" {
                    self.open_exports();
                }
                let of = self.field(node, "object");
                self.out.member(of, node.field("property"), Space::Value)
            }
            "call_expression" | "new_expression" => self.call(node),
            "parenthesized_expression" => self.inner(node),
            "await_expression" | "non_null_expression" => {
                let value = self.inner(node);
                self.out.step(
                    node,
                    value,
                    if node.kind() == "await_expression" { Operator::Await } else { Operator::NonNull },
                )
            }
            "subscript_expression" => {
                let of = self.field(node, "object");
                self.field(node, "index");
                self.out.index(node, of, UNKNOWN)
            }
            "as_expression" | "satisfies_expression" => self.cast(node),
            "object" => self.object(node),
            "array" => self.array(node),
            "binary_expression" => self.binary(node),
            "assignment_expression" => self.assignment(node),
            "string" | "template_string" => {
                node.children().for_each(|part| _ = self.visit(part));
                self.out.builtin(node, "string", [])
            }
            "number" if !node.text().ends_with('n') => self.out.builtin(node, "number", []),
            "true" | "false" => self.out.builtin(node, "boolean", []),
            _ => {
                self.statement(node);
                UNKNOWN
            }
        }
    }

    fn statement(&mut self, node: Node) {
        match node.kind() {
            "import_statement" => self.import(node),
            "export_statement" => self.export(node),
            "function_declaration" | "generator_function_declaration" | "function_signature" => {
                self.function_declaration(node)
            }
            "class_declaration" | "abstract_class_declaration" => _ = self.class(node),
            "class" => _ = self.define_anonymous(node),
            "interface_declaration" | "type_alias_declaration" => self.type_declaration(node),
            "enum_declaration" => self.enumeration(node),
            "internal_module" | "module" => self.namespace(node),
            "lexical_declaration" | "variable_declaration" => self.variables(node),
            "ambient_declaration" => {
                self.out.place.conditions.push(Condition::Ambient);
                node.children().for_each(|child| _ = self.visit(child));
                self.out.place.conditions.pop();
            }
            "import_alias" => _ = node.first().map(|name| self.out.define(name, node, DefKind::Opaque)),
            "return_statement" => {
                let value = self.inner(node);
                self.out.fits(node, value, self.out.place.returns);
            }
            "statement_block" | "for_statement" | "for_in_statement" | "catch_clause" | "switch_body" => {
                self.scoped(node)
            }
            "jsx_opening_element" | "jsx_self_closing_element" => self.element(node),
            "unary_expression" if node.has("typeof") => {
                let trust = std::mem::replace(&mut self.out.place.trust, Trust::Exempt);
                self.inner(node);
                self.out.place.trust = trust;
            }
            "type_annotation" | "type_arguments" => _ = self.type_of(Some(node)),
            "if_statement" => self.branch(node),
            "jsx_closing_element" => {}
            _ if is_function(node) => _ = self.function(node, None, Some(UNKNOWN), &[]),
            _ => node.children().for_each(|child| _ = self.visit(child)),
        }
    }

    pub fn field(&mut self, node: Node, name: &str) -> ExprId {
        node.field(name).map_or(UNKNOWN, |child| self.visit(child))
    }

    fn inner(&mut self, node: Node) -> ExprId {
        node.first().map_or(UNKNOWN, |child| self.visit(child))
    }

    fn scoped(&mut self, node: Node) {
        let iterated = self.field(node, "right");
        let outer = self.out.enter(ScopeKind::Local, None);
        match node.field("parameter").or(node.field("left")) {
            Some(variable) => {
                let item = if node.has("of") && !node.has("await") {
                    self.out.step(node, iterated, Operator::Item)
                } else {
                    UNKNOWN
                };
                let scope = if node.has("var") { self.function } else { self.out.place.scope };
                self.pattern(variable, item, Binding { scope, repeat: Repeat::Freely });
                self.field(node, "body");
            }
            None => node.children().for_each(|child| _ = self.visit(child)),
        }
        self.out.place = outer;
    }

    /// Inside `if (x instanceof T)` or `if (isT(x))`, `x` is a `T`.
    fn branch(&mut self, node: Node) {
        let Some(test) = node.field("condition").and_then(Node::first) else { return };
        let result = self.visit(test);
        let narrowed = match (test.field("left"), test.field("function"), test.field("arguments")) {
            (Some(tested), ..) if test.has("instanceof") => {
                let class = self.field(test, "right");
                Some((tested, self.out.instance(test, class)))
            }
            (_, Some(guard), Some(list)) if is_guard(guard.text()) => {
                list.first().map(|tested| (tested, self.out.step(test, result, Operator::Narrowed)))
            }
            _ => None,
        };
        let outer = self.out.enter(ScopeKind::Local, None);
        narrowed
            .filter(|(tested, _)| tested.kind() == "identifier")
            .map(|(tested, value)| self.out.bind(tested, value));
        self.field(node, "consequence");
        self.out.place = outer;
        self.field(node, "alternative");
    }

    fn cast(&mut self, node: Node) -> ExprId {
        let value = self.inner(node);
        let Some(written) = node.children().nth(1) else { return value };
        let declared = self.type_of(Some(written));
        if node.kind() == "as_expression" {
            return declared;
        }
        self.out.fits(node, value, declared);
        value
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let operands = ["left", "right"].map(|side| self.field(node, side));
        let operator = node.field("operator").map_or("", Node::kind);
        node.field("left").filter(|_| operator == "instanceof").into_iter().for_each(|tested| self.out.narrow(tested));
        if matches!(operator, "+" | "-" | "*" | "/" | "%" | "<" | ">" | "<=" | ">=") {
            operands.into_iter().for_each(|operand| _ = self.out.step(node, operand, Operator::Operand));
        }
        UNKNOWN
    }

    fn assignment(&mut self, node: Node) -> ExprId {
        let (Some(target), Some(right)) = (node.field("left"), node.field("right")) else { return UNKNOWN };
        if !self.is_typed && self.common_js_export(target, right) {
            return UNKNOWN;
        }
        let value = self.visit(right);
        match (target.field("object"), target.field("property")) {
            (Some(object), Some(property)) if !self.is_typed => {
                let members = self.out.enclosing(|scope| scope.kind == ScopeKind::Members);
                if object.kind() == "this" && self.out.facts[members].owner.is_some() {
                    let id = self.out.bind(property, value);
                    self.out.facts[id].scope = members;
                } else {
                    self.visit(object);
                    self.out.facts.dynamic_names.push(property.name());
                }
            }
            (Some(object), None) if !self.is_typed => {
                self.visit(target);
                self.open_this(object);
            }
            (_, property) => {
                let place = self.visit(target);
                self.out.fits(node, value, if property.is_some() { place } else { UNKNOWN });
            }
        }
        value
    }

    /// Marks the enclosing class as having any members, if the node is `this`. With types, it has only the declared ones.
    fn open_this(&mut self, node: Node) {
        let members = self.out.enclosing(|scope| scope.kind == ScopeKind::Members);
        if !self.is_typed && node.kind() == "this" && self.out.facts[members].owner.is_some() {
            self.out.facts[members].open = true;
        }
    }

    fn call(&mut self, node: Node) -> ExprId {
        let Some(function) = node.field("function").or(node.field("constructor")) else { return UNKNOWN };
        let list = node.field("arguments");
        let given = list.filter(|list| list.kind() == "arguments").into_iter().flat_map(Node::children).collect_vec();
        match (function.text(), &given[..]) {
            ("require", [source]) if source.kind() == "string" => return self.module(Some(*source)),
            ("import", [source, ..]) if source.kind() == "string" => {
                let module = self.module(Some(*source));
                return self.out.builtin(node, "Promise", [module]);
            }
            ("Object.assign" | "Object.defineProperty" | "Object.defineProperties", [target, ..]) => {
                self.open_this(*target)
            }
            (name, [tested]) if is_guard(name) => self.out.narrow(*tested),
            _ => {}
        }
        let mut callee = self.visit(function);
        if let ExprKind::Super(members) = self.out.facts[callee].kind {
            callee = self.out.facts[members].includes.first().map_or(UNKNOWN, |(base, _)| *base);
        }
        if let Some(list) = node.field("type_arguments") {
            let arguments = list.children().map(|argument| self.type_of(Some(argument))).collect();
            callee = self.out.apply(node, callee, arguments);
        }
        let template = list.filter(|list| list.kind() != "arguments").map(|template| self.visit(template));
        let mut arguments = Arguments { partial: template.is_some(), ..Arguments::default() };
        for (position, argument) in given.into_iter().enumerate() {
            let value = if argument.kind() == "arrow_function" {
                let item = self.out.callback(argument, callee, &vec![UNKNOWN; position], 0);
                self.function(argument, None, None, &[item]);
                UNKNOWN
            } else {
                self.visit(argument)
            };
            arguments.partial |= argument.kind() == "spread_element";
            arguments.given.extend(Some((None, value)).filter(|_| argument.kind() != "spread_element"));
        }
        let call = self.out.call(node, callee, arguments);
        if function.kind() == "super" && call != UNKNOWN {
            self.out.facts[call].at = node.span().start;
        }
        call
    }

    /// An array has the type of its items only if they are all of one kind, so it lists the first few.
    fn array(&mut self, node: Node) -> ExprId {
        let items = node.children().map(|item| (item.kind(), self.visit(item))).collect_vec();
        let is_uniform = items.iter().map(|(kind, _)| kind).all_equal();
        let last = items
            .last()
            .filter(|(kind, _)| is_uniform && (items.len() == 1 || matches!(*kind, "object" | "string" | "number")));
        self.out.builtin(node, "Array", [last.map_or(UNKNOWN, |(_, value)| *value)])
    }

    fn object(&mut self, node: Node) -> ExprId {
        let (mut fields, mut keys) = (Arguments::default(), Vec::new());
        for property in node.children() {
            let key = property.field("key").or(property.field("name")).unwrap_or(property);
            let value = self.visit(property.field("value").unwrap_or(property));
            match property_name(key).filter(|_| property.kind() != "spread_element") {
                Some(_) if property.has("set") => {}
                Some(name) => {
                    keys.push((name.clone(), property));
                    fields.given.push((Some(name), value));
                }
                None => {
                    fields.partial = true;
                    key.first().filter(|_| key.kind() == "computed_property_name").map(|key| self.visit(key));
                }
            }
        }
        self.out.define_keys(keys);
        self.out.expr(node, ExprKind::Literal(UNKNOWN, fields))
    }

    /// A component is called with its attributes as one object.
    fn element(&mut self, node: Node) {
        let name = node
            .field("name")
            .filter(|name| name.kind() != "identifier" || name.text().starts_with(char::is_uppercase));
        let component =
            name.filter(|name| name.kind() != "jsx_namespace_name").map_or(UNKNOWN, |name| self.visit(name));
        let (mut props, mut keys) = (Arguments::default(), Vec::new());
        for attribute in node.fields("attribute") {
            let value = attribute.children().last().map_or(UNKNOWN, |value| match value.kind() {
                "jsx_expression" => self.inner(value),
                _ => self.visit(value),
            });
            match attribute.first().filter(|_| attribute.kind() == "jsx_attribute").map(Node::name) {
                Some(name) if matches!(name.as_str(), "key" | "ref") || name.contains('-') => {}
                Some(name) => {
                    keys.push((name.clone(), attribute));
                    props.given.push((Some(name), value));
                }
                None => props.partial = true,
            }
        }
        self.out.define_keys(keys);
        if component != UNKNOWN {
            props.given.extend((node.kind() == "jsx_opening_element").then(|| (Some("children".into()), UNKNOWN)));
            let props = self.out.expr(node, ExprKind::Literal(UNKNOWN, props));
            self.out.with_trust(Trust::Guessed, |out| {
                out.call(node, component, Arguments { given: vec![(None, props)], ..Arguments::default() })
            });
        }
    }
}
