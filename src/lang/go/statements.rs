//! Reads Go's statements.

use itertools::Itertools;

use super::expressions::is_call;
use super::{Block, Reader};
use crate::lang::facts::{ExprId, ExprKind, Operator, ScopeKind, UNKNOWN};
use crate::lang::tree_sitter::Node;

impl Reader<'_, '_> {
    pub fn statement(&mut self, node: Node) {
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
            "block"
            | "if_statement"
            | "for_statement"
            | "expression_switch_statement"
            | "type_switch_statement"
            | "expression_case"
            | "type_case"
            | "default_case"
            | "communication_case" => self.in_block(|reader| reader.block_statement(node)),
            _ => node.children().for_each(|child| _ = self.value(child)),
        }
    }

    pub fn in_block(&mut self, read: impl FnOnce(&mut Self)) {
        let outer = self.out.enter(ScopeKind::Local, None);
        let block = std::mem::replace(&mut self.block, Block { scope: self.out.place.scope, variables: Vec::new() });
        read(self);
        (self.out.place, self.block) = (outer, block);
    }

    fn block_statement(&mut self, node: Node) {
        if node.kind() == "expression_switch_statement" {
            let constants = node
                .children()
                .filter(|case| case.kind() == "expression_case")
                .filter_map(|case| case.field("value"))
                .flat_map(Node::children)
                .filter(|value| matches!(value.kind(), "int_literal" | "interpreted_string_literal" | "rune_literal"));
            self.out.define_keys(constants.map(|value| (value.name(), value)));
        }
        let alias = node.field("alias");
        for child in node.children().filter(|child| !alias.is_some_and(|alias| alias.is(*child))) {
            self.value(child);
            if alias.is_some() && node.field("value").is_some_and(|value| value.is(child)) {
                self.out.enter(ScopeKind::Local, None);
                alias.and_then(Node::first).map(|name| self.out.bind(name, UNKNOWN));
            }
        }
    }

    /// The values of a list for this many places. One call may fill several.
    pub fn assigned(&mut self, list: Option<Node>, places: usize) -> Vec<ExprId> {
        let nodes = list.map_or(Vec::new(), |list| {
            if list.kind() == "expression_list" { list.children().collect() } else { vec![list] }
        });
        let mut values = nodes.iter().map(|node| self.value(*node)).collect_vec();
        if let ([call], [result]) = (&nodes[..], &values[..])
            && is_call(*call)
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
        if !node.has(":=") {
            for (&target, &value) in targets.iter().zip(values) {
                let place = self.value(target);
                self.out.fits(target, value, if node.has("=") { place } else { UNKNOWN });
            }
            return;
        }
        // Beside a new variable, `:=` only assigns to one that its block has already, which keeps its type.
        let is_new = |target: &Node| targets.len() == 1 || !self.block.variables.contains(&target.name());
        let new = targets.iter().zip(values).filter(|(target, _)| is_new(target)).collect_vec();
        self.declare_locals(&targets);
        for (&target, &value) in new {
            let value = self.as_variable(target, value);
            self.out.bind(target, value);
        }
    }

    /// The value of a variable that starts as this one. Only what may be a constant changes its type.
    pub fn as_variable(&mut self, at: Node, value: ExprId) -> ExprId {
        match self.out.facts[value].kind {
            ExprKind::Name(..)
            | ExprKind::Member(..)
            | ExprKind::Builtin(..)
            | ExprKind::Step(_, Operator::Operand) => self.out.step(at, value, Operator::Variable),
            _ => value,
        }
    }

    /// Opens the scope of new variables, which lasts to the end of their block. One that stands alone must be new
    /// there.
    pub fn declare_locals(&mut self, names: &[Node]) {
        if let [only] = names
            && only.text() != "_"
        {
            self.out.define_key(self.block.scope, only.name(), *only);
        }
        self.block.variables.extend(names.iter().map(|name| name.name()));
        self.out.enter(ScopeKind::Local, None);
    }

    fn return_values(&mut self, node: Node) {
        let (Some(list), expected) = (node.first(), self.out.place.returns) else { return };
        let wanted = self.out.facts[expected].kind.operands().collect_vec();
        let is_one_call = list.children().exactly_one().is_ok_and(is_call);
        let values = self.assigned(Some(list), if is_one_call { wanted.len() } else { list.children().count() });
        if values.len() == wanted.len() {
            values.iter().zip(wanted).for_each(|(&value, wanted)| self.out.fits(node, value, wanted));
        }
        // The types are settled above, one by one, so that a fault names the value. This compares their number.
        let given = self.out.builtin(node, "tuple", vec![UNKNOWN; values.len()]);
        self.out.fits(node, given, expected);
    }
}
