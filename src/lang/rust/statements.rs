//! Reads Rust's blocks, statements and branches.

use ra_ap_parser::SyntaxKind::*;

use super::items::is_item;
use super::paths::{bare_name, last_name};
use super::tree::Node;
use super::{GRAMMAR, Reader};
use crate::lang::builder::Place;
use crate::lang::facts::{Access, DefId, DefKind, ExprId, Operator, ScopeKind, Spelled, UNKNOWN, Usage};

impl Reader<'_, '_> {
    /// Reads what has no value of use.
    pub fn statement(&mut self, node: Node) {
        let outer = self.out.place.clone();
        match node.kind() {
            LET_STMT | LET_EXPR => return self.binding(node),
            RETURN_EXPR => _ = node.first().map(|value| self.flow(value, outer.returns)),
            FOR_EXPR => {
                let iterated = self.visit_some(node.after(IN_KW));
                let item = self.out.step(node, iterated, Operator::Item);
                self.out.enter(ScopeKind::Local, None);
                node.after(FOR_KW).into_iter().for_each(|pattern| self.bind_all(pattern, item));
                self.visit_some(node.last().filter(|body| body.kind() == BLOCK_EXPR));
            }
            WHILE_EXPR => {
                self.condition(node.after(WHILE_KW));
                self.visit_some(node.last().filter(|body| body.kind() == BLOCK_EXPR));
            }
            _ => node.children().for_each(|child| _ = self.visit(child)),
        }
        self.out.place = outer;
    }

    /// Reads an expression whose value must be like `expected`, whichever branch gives it.
    pub fn flow(&mut self, node: Node, expected: ExprId) -> ExprId {
        let outer = self.out.place.clone();
        let value = match node.kind() {
            BLOCK_EXPR if [ASYNC_KW, GEN_KW, TRY_BLOCK_MODIFIER].into_iter().any(|kind| node.has(kind)) => {
                self.out.place.returns = UNKNOWN;
                self.block(node, UNKNOWN);
                UNKNOWN
            }
            BLOCK_EXPR => self.block(node, expected),
            MATCH_EXPR => self.match_arms(node, expected),
            IF_EXPR => {
                self.condition(node.first());
                let then = node.children().nth(1).map_or(UNKNOWN, |block| self.flow(block, expected));
                self.out.place = outer.clone();
                let otherwise = node.after(ELSE_KW).map_or(UNKNOWN, |block| self.flow(block, expected));
                self.out.same_operands(node, then, otherwise);
                self.out.pointer(node, otherwise, Access::Unsure)
            }
            _ => {
                let value = self.visit(node);
                self.out.fits(node, value, expected);
                value
            }
        };
        self.out.place = outer;
        value
    }

    fn block(&mut self, node: Node, expected: ExprId) -> ExprId {
        let mut statements = node.list(STMT_LIST).peekable();
        if statements.peek().is_none() {
            return UNKNOWN;
        }
        self.out.enter(ScopeKind::Local, None);
        let (top, mut value) = (self.out.place.clone(), UNKNOWN);
        while let Some(statement) = statements.next() {
            // Items are visible in the whole block, and each `let` opens a scope for the rest of it.
            if is_item(statement.kind()) {
                let scope = std::mem::replace(&mut self.out.place.scope, top.scope);
                self.item(statement);
                self.out.place.scope = scope;
                continue;
            }
            self.apply_cfg(statement);
            let inner = statement.first().filter(|_| statement.kind() == EXPR_STMT).unwrap_or(statement);
            let called = inner.child(MACRO_CALL).and_then(|call| call.child(PATH)).map(Node::squeezed);
            called.filter(|name| !GRAMMAR.expression_macros.has(name)).inspect(|name| self.note_macro(name));
            if statements.peek().is_none() && !statement.has(SEMICOLON) {
                value = self.flow(inner, expected);
            } else {
                let dropped = self.visit(inner);
                self.out.settle(dropped, Usage::Dropped);
            }
            self.out.place = Place { scope: self.out.place.scope, ..top.clone() };
        }
        value
    }

    /// Leaves the reader in a scope that has what the condition binds.
    pub fn condition(&mut self, node: Option<Node>) {
        let value = self.visit_some(node);
        if let Some(node) = node.filter(|_| value != UNKNOWN) {
            let truth = self.out.builtin(node, "bool", []);
            self.out.alike(node, value, truth);
        }
    }

    fn binding(&mut self, node: Node) {
        let declared = self.type_of(node.after(COLON));
        let given = node.after(EQ).map_or(UNKNOWN, |value| self.flow(value, declared));
        self.visit_some(node.child(LET_ELSE));
        self.out.enter(ScopeKind::Local, None);
        let Some(pattern) = node.after(LET_KW) else { return };
        let variable = DefId(self.out.facts.defs.len() as u32);
        self.pattern(
            pattern,
            if node.has(COLON) { declared } else { given },
            node.kind() == LET_EXPR || node.has(LET_ELSE),
        );
        if let Some(name) = pattern.child(NAME).filter(|_| pattern.has(MUT_KW) && !node.has(COLON))
            && let Some(collection) = node.after(EQ).and_then(empty_collection)
        {
            self.empty_collections.insert(name.spelling(), (variable, collection));
        }
    }

    /// The first thing put into an empty collection tells the type of its items.
    pub fn note_filling(&mut self, call: Node, arguments: &[ExprId]) {
        let (Some(receiver), Some(method)) = (call.first().and_then(bare_name), call.child(NAME_REF)) else { return };
        let Some(&(variable, collection)) = self.empty_collections.get(receiver.text()) else { return };
        let items = match (collection, method.text(), arguments) {
            ("Vec" | "VecDeque", "push" | "push_back" | "push_front" | "insert", [.., item]) => vec![*item],
            ("HashSet" | "BTreeSet", "insert", [_]) | ("HashMap" | "BTreeMap", "insert", [_, _]) => arguments.to_vec(),
            _ => return,
        };
        self.empty_collections.remove(receiver.text());
        let facts = &self.out.facts;
        if facts.enclosing(self.out.place.scope).any(|scope| scope == facts[variable].scope) {
            let items: Vec<_> = items.into_iter().map(|item| self.out.pointer(call, item, Access::Unsure)).collect();
            let filled = self.out.builtin(call, collection, items);
            let filled = self.out.pointer(call, filled, Access::Unsure);
            if let DefKind::Variable(variable) = &mut self.out.facts[variable].kind {
                variable.value = filled;
            }
        }
    }
}

/// The standard collection that an expression makes, if it says nothing of the items.
fn empty_collection(node: Node) -> Option<&'static str> {
    if node.kind() == MACRO_EXPR {
        return (node.text() == "vec" && node.tokens().len() == 4).then_some("Vec");
    }
    let path = node.first().filter(|_| node.kind() == CALL_EXPR)?.child(PATH)?;
    let owner = path.child(PATH)?.last()?.squeezed();
    let is_empty = matches!(last_name(path)?.text(), "new" | "default" | "with_capacity");
    ["Vec", "VecDeque", "HashSet", "BTreeSet", "HashMap", "BTreeMap"]
        .into_iter()
        .find(|name| is_empty && *name == owner)
}
