//! Reads statements.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{ExceptHandler, ExceptHandlerExceptHandler, Expr, Stmt, StmtTry, StmtWith};

use super::GRAMMAR;
use super::reader::Reader;
use super::syntax::{is_name, items, span};
use crate::lang::facts::{Arguments, Condition, DefKind, ROOT, ScopeKind, Space, Span, Spelled, Trust, UNKNOWN, Usage};

/// What a use of a missing or changed name raises.
pub const NAME_ERRORS: &[&str] = &["NameError", "AttributeError", "TypeError", "UnboundLocalError"];
pub const IMPORT_ERRORS: &[&str] = &["ImportError", "ModuleNotFoundError"];

impl Reader<'_, '_> {
    pub fn statement(&mut self, node: &Stmt) {
        if self.is_item(node) {
            self.out.facts.items.push(span(node));
        }
        match node {
            Stmt::FunctionDef(node) => self.function(node),
            Stmt::ClassDef(node) => self.class(node),
            Stmt::TypeAlias(node) => self.type_alias(node),
            Stmt::Assign(node) => self.assignment(span(node), &node.targets, None, Some(&node.value)),
            Stmt::AnnAssign(node) => {
                let targets = std::slice::from_ref(&*node.target);
                self.assignment(span(node), targets, Some(&node.annotation), node.value.as_deref());
            }
            Stmt::AugAssign(change) => {
                visitor::walk_stmt(self, node);
                if is_name(&change.target, "__all__") {
                    self.list_exports(Some(&change.value));
                }
            }
            Stmt::Import(node) => node.names.iter().for_each(|item| self.import(item)),
            Stmt::ImportFrom(node) => self.import_from(node),
            Stmt::Global(node) => self.global(&node.names),
            Stmt::Nonlocal(node) => self.nonlocal(&node.names),
            Stmt::Delete(node) => node.targets.iter().flat_map(items).for_each(|target| self.delete(target)),
            Stmt::Expr(node) => self.expression_statement(&node.value),
            Stmt::Return(node) => {
                let Some(returned) = &node.value else { return };
                let value = self.handed_over(returned);
                self.out.fits(span(node), value, self.out.place.returns);
                self.results.iter_mut().for_each(|results| results.push(value));
            }
            Stmt::For(node) => {
                let iterated = self.value(&node.iter);
                self.loop_variable(&node.target, iterated, node.is_async);
                self.visit_body(&node.body);
                self.visit_body(&node.orelse);
            }
            Stmt::If(node) => {
                self.value(&node.test);
                self.branch(span(node), |reader| reader.visit_body(&node.body));
                for clause in &node.elif_else_clauses {
                    self.branch(span(clause), |reader| reader.visit_elif_else_clause(clause));
                }
            }
            Stmt::Match(node) => {
                self.value(&node.subject);
                items(&node.subject).iter().for_each(|subject| self.narrow(subject));
                node.cases.iter().for_each(|case| self.branch(span(case), |reader| reader.visit_match_case(case)));
            }
            Stmt::Try(node) => self.try_block(node),
            Stmt::With(node) => self.with(node),
            _ => visitor::walk_stmt(self, node),
        }
    }

    fn is_item(&self, node: &Stmt) -> bool {
        match node {
            Stmt::Assign(_) | Stmt::AnnAssign(_) => {
                self.out.place.scope == ROOT && self.out.place.conditions.is_empty()
            }
            Stmt::FunctionDef(_) | Stmt::ClassDef(_) | Stmt::TypeAlias(_) => true,
            _ => matches!(node, Stmt::Import(_) | Stmt::ImportFrom(_)),
        }
    }

    fn expression_statement(&mut self, node: &Expr) {
        match node {
            Expr::StringLiteral(_) => {}
            // The start of Python 2's `exec code`.
            _ if is_name(node, "exec") => self.out.facts[ROOT].open = true,
            _ => {
                let value = self.value(node);
                if node.is_call_expr() {
                    self.out.settle(value, Usage::Dropped);
                }
            }
        }
    }

    fn delete(&mut self, target: &Expr) {
        self.value(target);
        if let Expr::Name(name) = target
            && !self.out.is_in(ScopeKind::Local)
        {
            self.deleted.insert((self.out.place.scope, name.spelling()), span(name).start);
        }
    }

    /// Definitions in different branches do not clash.
    fn branch(&mut self, at: Span, read: impl FnOnce(&mut Self)) {
        let outer = (self.out.place.trust, self.imports_may_fail);
        self.out.place.conditions.push(Condition::Branch(at.start));
        read(self);
        self.out.place.conditions.pop();
        (self.out.place.trust, self.imports_may_fail) = outer;
    }

    /// Whether this is one of these exceptions, or a tuple with one.
    pub fn names_error(&self, node: &Expr, errors: &[&str]) -> bool {
        items(node).iter().any(|item| errors.contains(&self.standard(item).as_str()))
    }

    /// Code whose failure is caught may fail.
    fn try_block(&mut self, node: &StmtTry) {
        let handlers = || node.handlers.iter().map(|ExceptHandler::ExceptHandler(handler)| handler);
        self.branch(span(node), |reader| {
            for handler in handlers() {
                let catches = |errors| handler.type_.as_ref().is_some_and(|class| reader.names_error(class, errors));
                let catches_all = handler.type_.is_none() || catches(&["Exception", "BaseException"]);
                let (imports, names) = (catches_all || catches(IMPORT_ERRORS), catches(NAME_ERRORS));
                reader.imports_may_fail |= imports;
                if names {
                    reader.out.place.trust = Trust::Exempt;
                }
            }
            reader.visit_body(&node.body);
        });
        handlers().for_each(|handler| self.branch(span(handler), |reader| reader.handler(handler, node.is_star)));
        for body in [&node.orelse, &node.finalbody] {
            body.first().into_iter().for_each(|first| self.branch(span(first), |reader| reader.visit_body(body)));
        }
    }

    fn handler(&mut self, node: &ExceptHandlerExceptHandler, is_group: bool) {
        match node.type_.as_deref() {
            // Python 2 wrote `except Error, name:`, which now reads as two classes.
            Some(Expr::Tuple(pair))
                if let [class, Expr::Name(name)] = &pair.elts[..]
                    && !pair.parenthesized
                    && self.is_free_to_bind(&name.id) =>
            {
                self.value(class);
                self.bind(name, UNKNOWN);
            }
            Some(class) => {
                let caught = self.value(class);
                if let Some(name) = &node.name {
                    let error = if is_group { UNKNOWN } else { self.out.instance(name, caught) };
                    self.bind(name, error);
                }
            }
            None => {}
        }
        self.visit_body(&node.body);
    }

    fn is_free_to_bind(&self, name: &str) -> bool {
        match self.binding(name) {
            Some(binding) => matches!(self.out.facts[binding.def].kind, DefKind::Variable(_)),
            None => !GRAMMAR.builtins.has(name),
        }
    }

    fn with(&mut self, node: &StmtWith) {
        let trust = self.out.place.trust;
        for item in &node.items {
            let (manager, at) = (self.value(&item.context_expr), span(item));
            if node.is_async {
                self.out.settle(manager, Usage::HandedOn);
            }
            if let Some(target) = &item.optional_vars {
                let entered = self.out.with_trust(Trust::Exempt, |out| {
                    let enter = out.member(manager, Some(("__enter__", at)), Space::Any);
                    out.call(at, enter, Arguments::default())
                });
                self.target(target, if node.is_async { UNKNOWN } else { entered });
            }
            // As in `raises(TypeError)` and `suppress(ImportError)`.
            let mut given = item.context_expr.as_call_expr().into_iter().flat_map(|call| {
                call.arguments.args.iter().chain(call.arguments.keywords.iter().map(|keyword| &keyword.value))
            });
            if given.any(|one| self.names_error(one, NAME_ERRORS) || self.names_error(one, IMPORT_ERRORS)) {
                self.out.place.trust = Trust::Exempt;
            }
        }
        self.visit_body(&node.body);
        self.out.place.trust = trust;
    }
}
