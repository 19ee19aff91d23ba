//! Reads Go's statements and expressions.

use itertools::Itertools;

use super::Reader;
use crate::lang::facts::{Access, Arguments, ExprId, ExprKind, Operator, ScopeKind, Space, Trust, UNKNOWN};
use crate::lang::tree_sitter::Node;

impl Reader<'_, '_> {
    pub fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "identifier" if node.text() == "_" => UNKNOWN,
            "identifier" => self.out.name(node, Space::Any),
            "selector_expression" => {
                let of = match node.field("operand") {
                    Some(operand) if operand.kind() == "identifier" => self.out.name(operand, Space::Type),
                    _ => self.field(node, "operand"),
                };
                self.out.member(of, node.field("field"), Space::Any)
            }
            "call_expression" => self.call(node),
            "composite_literal" => {
                let value = self.type_of(node.field("type"));
                node.field("body").map_or(UNKNOWN, |body| self.literal(body, value))
            }
            "parenthesized_expression" | "literal_element" => node.first().map_or(UNKNOWN, |inner| self.visit(inner)),
            "unary_expression" => {
                let operand = self.field(node, "operand");
                match node.field("operator").map_or("", Node::kind) {
                    "&" => self.out.pointer(node, operand, Access::Mutable),
                    "*" => self.out.step(node, operand, Operator::Deref),
                    "<-" => self.out.step(node, operand, Operator::Key),
                    _ => self.out.step(node, operand, Operator::Operand),
                }
            }
            "binary_expression" => self.binary(node),
            "index_expression" => {
                let of = self.field(node, "operand");
                let index = self.field(node, "index");
                self.out.index(node, of, index)
            }
            "type_assertion_expression" | "type_conversion_expression" => {
                self.field(node, "operand");
                self.type_of(node.field("type"))
            }
            "int_literal" | "rune_literal" => self.out.builtin(node, "integer", []),
            "float_literal" => self.out.builtin(node, "float", []),
            "interpreted_string_literal" | "raw_string_literal" => self.out.builtin(node, "string", []),
            "true" | "false" => self.out.builtin(node, "bool", []),
            kind if kind.ends_with("_type") || kind == "type_identifier" => {
                self.type_of(Some(node));
                UNKNOWN
            }
            _ => {
                self.statement(node);
                UNKNOWN
            }
        }
    }

    fn field(&mut self, node: Node, name: &str) -> ExprId {
        node.field(name).map_or(UNKNOWN, |child| self.visit(child))
    }

    fn statement(&mut self, node: Node) {
        match node.kind() {
            "package_clause" => self.out.facts.package = node.first().map(Node::name).unwrap_or_default(),
            "import_spec" => self.import(node),
            "function_declaration" | "method_declaration" => self.function(node),
            "type_spec" | "type_alias" => self.type_declaration(node),
            "var_spec" | "const_spec" => self.values(node),
            "short_var_declaration" | "assignment_statement" | "receive_statement" => self.assignment(node),
            "range_clause" => {
                let iterated = self.field(node, "right");
                let items = [Operator::Key, Operator::Item].map(|step| self.out.step(node, iterated, step));
                self.store(node, &items);
            }
            "return_statement" => self.return_values(node),
            "func_literal"
            | "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "type_switch_statement"
            | "expression_case"
            | "type_case"
            | "default_case"
            | "communication_case" => self.scoped(node),
            _ => node.children().for_each(|child| _ = self.visit(child)),
        }
    }

    fn scoped(&mut self, node: Node) {
        let outer = self.out.enter(ScopeKind::Local, None);
        let block = std::mem::replace(&mut self.block, self.out.place.scope);
        if node.kind() == "func_literal" {
            self.signature_and_body(node);
        } else {
            let cases =
                node.children().filter(|case| case.kind() == "expression_case").filter_map(|case| case.field("value"));
            let constants = cases
                .flat_map(Node::children)
                .filter(|value| matches!(value.kind(), "int_literal" | "interpreted_string_literal" | "rune_literal"));
            self.out.define_keys(constants.map(|value| (value.name(), value)));
            let alias = node.field("alias");
            for child in node.children().filter(|child| !alias.is_some_and(|alias| alias.is(*child))) {
                self.visit(child);
                if node.field("value").is_some_and(|value| value.is(child)) && alias.is_some() {
                    self.out.enter(ScopeKind::Local, None);
                    alias.and_then(Node::first).map(|name| self.out.bind(name, UNKNOWN));
                }
            }
        }
        (self.out.place, self.block) = (outer, block);
    }

    /// The values of a list for this many places. One call may fill several.
    pub fn assigned(&mut self, list: Option<Node>, places: usize) -> Vec<ExprId> {
        let nodes = list.map_or(Vec::new(), |list| {
            if list.kind() == "expression_list" { list.children().collect() } else { vec![list] }
        });
        let mut values = nodes.iter().map(|node| self.visit(*node)).collect_vec();
        if let ([call], [result]) = (&nodes[..], &values[..])
            && call.kind() == "call_expression"
        {
            self.out.unpack(*call, *result, places);
            if places > 1 {
                return (0..places)
                    .map(|index| self.out.step(*call, *result, Operator::Position(index as u32)))
                    .collect();
            }
        }
        values.resize(places, UNKNOWN);
        values
    }

    fn assignment(&mut self, node: Node) {
        let places = node.field("left").map_or(0, |left| left.children().count());
        if places == 0 {
            self.field(node, "right");
        } else {
            let values = self.assigned(node.field("right"), places);
            self.store(node, &values);
        }
    }

    fn store(&mut self, node: Node, values: &[ExprId]) {
        let targets = node.field("left").into_iter().flat_map(Node::children).collect_vec();
        let is_declaration = node.has(":=");
        if is_declaration {
            self.declare_locals(&targets);
        }
        for (&target, &value) in targets.iter().zip(values) {
            if is_declaration {
                let value = self.out.step(target, value, Operator::Variable);
                self.out.bind(target, value);
            } else {
                let place = self.visit(target);
                self.out.fits(target, value, if node.has("=") { place } else { UNKNOWN });
            }
        }
    }

    /// Opens the scope of new variables, which lasts to the end of their block. One that stands alone must be new
    /// there.
    pub fn declare_locals(&mut self, names: &[Node]) {
        if let [only] = names
            && only.text() != "_"
        {
            self.out.define_key(self.block, only.name(), *only);
        }
        self.out.enter(ScopeKind::Local, None);
    }

    fn return_values(&mut self, node: Node) {
        let (Some(list), expected) = (node.first(), self.out.place.returns) else { return };
        let wanted = self.out.facts[expected].kind.operands().count();
        let is_call = list.children().map(Node::kind).eq(["call_expression"]);
        let values = self.assigned(Some(list), if is_call { wanted } else { list.children().count() });
        let given = self.out.builtin(node, "tuple", values);
        self.out.fits(node, given, expected);
    }

    fn binary(&mut self, node: Node) -> ExprId {
        let operator = node.field("operator").map_or("", Node::kind);
        let operands = ["left", "right"].map(|side| self.field(node, side));
        if !matches!(operator, "<<" | ">>") {
            self.out.same_operands(node, operands[0], operands[1]);
        }
        let is_truth = matches!(operator, "==" | "!=" | "<" | ">" | "<=" | ">=" | "&&" | "||");
        if is_truth { self.out.builtin(node, "bool", []) } else { UNKNOWN }
    }

    fn call(&mut self, node: Node) -> ExprId {
        let Some(function) = node.field("function") else { return UNKNOWN };
        let mut given = node.field("arguments").into_iter().flat_map(Node::children);
        let pointee = function.first().filter(|inner| function.kind() == "parenthesized_expression" && inner.has("*"));
        let made = match function.text() {
            "new" | "make" => given.next(),
            _ => pointee.and_then(|pointer| pointer.field("operand")),
        };
        let made = made.map(|written| self.type_of(Some(written)));
        let callee = if made.is_some() { UNKNOWN } else { self.visit(function) };
        node.field("type_arguments").map(|arguments| self.type_of(Some(arguments)));
        let mut arguments = Arguments::default();
        for argument in given {
            let value = self.visit(argument);
            arguments.partial |= argument.kind() == "variadic_argument";
            arguments.given.extend(Some((None, value)).filter(|_| argument.kind() != "variadic_argument"));
        }
        match made {
            Some(made) if function.text() == "make" => made,
            Some(made) => self.out.pointer(node, made, Access::Mutable),
            None => self.out.call(node, callee, arguments),
        }
    }

    /// The body of a composite literal. `of` is a value of its type.
    fn literal(&mut self, body: Node, of: ExprId) -> ExprId {
        let element = match &self.out.facts[of].kind {
            ExprKind::Builtin(_, arguments) => arguments.last().copied(),
            _ => None,
        };
        let (mut fields, mut keys) = (Arguments::default(), Vec::new());
        for item in body.children() {
            let (key, value) = (item.field("key").and_then(Node::first), item.field("value").unwrap_or(item).first());
            let value = match value {
                Some(inner) if inner.kind() == "literal_value" => self.literal(inner, element.unwrap_or(UNKNOWN)),
                other => other.map_or(UNKNOWN, |inner| self.visit(inner)),
            };
            match key {
                // If the type is a map under another name, this is a constant and no field.
                Some(key) if element.is_none() && key.kind() == "identifier" => {
                    self.out.with_trust(Trust::Guessed, |out| out.member(of, Some(key), Space::Any));
                }
                Some(key) if key.kind() == "literal_value" => _ = self.literal(key, UNKNOWN),
                Some(key) => _ = self.visit(key),
                None => {}
            }
            keys.extend(
                key.filter(|key| {
                    key.kind() == "identifier" || key.kind().ends_with("_literal") && key.kind() != "composite_literal"
                })
                .map(|key| (key.name(), item)),
            );
            self.out.fits(item, value, element.unwrap_or(UNKNOWN));
            fields.given.push((key.map(Node::name), value));
        }
        self.out.define_keys(keys);
        if element.is_some() || of == UNKNOWN { of } else { self.out.expr(body, ExprKind::Literal(of, fields)) }
    }
}
