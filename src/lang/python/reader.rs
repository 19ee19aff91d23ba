//! The state of the walk through a file, and what is settled at its end.

use ruff_python_ast::token::TokenKind;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ModModule, Pattern, Stmt};
use ruff_python_parser::{ParseError, ParseErrorType, Parsed};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::Binding;
use super::effects::lists_its_names;
use super::syntax::span;
use crate::lang::builder::Builder;
use crate::lang::facts::{DefKind, ExprId, Name, ROOT, Repeat, ScopeId, ScopeKind, Span, UNKNOWN};

pub struct Reader<'a, 't> {
    pub out: &'a mut Builder<'t>,
    pub is_stub: bool,
    /// Inside a method: what it calls its instance, and its class's members.
    pub receiver: Option<(Name, ScopeId)>,
    /// Inside a function: the values that it has returned or yielded so far.
    pub results: Option<Vec<ExprId>>,
    /// A failing import is caught here.
    pub imports_may_fail: bool,
    /// The first binding of each name so far.
    pub bindings: FxHashMap<(ScopeId, Name), Binding>,
    /// The scopes to which `global` and `nonlocal` hand names.
    pub homes: FxHashMap<(ScopeId, Name), ScopeId>,
    /// Where each name is last deleted.
    pub deleted: FxHashMap<(ScopeId, Name), u32>,
    /// The parameters of tests that get their values from `parametrize`, and not from a fixture.
    pub parametrized: FxHashSet<Name>,
}

impl<'a, 't> Reader<'a, 't> {
    pub fn new(out: &'a mut Builder<'t>, is_stub: bool) -> Self {
        Self {
            out,
            is_stub,
            receiver: None,
            results: None,
            imports_may_fail: false,
            bindings: FxHashMap::default(),
            homes: FxHashMap::default(),
            deleted: FxHashMap::default(),
            parametrized: FxHashSet::default(),
        }
    }

    pub fn file(mut self, parsed: &Parsed<ModModule>) {
        self.visit_body(parsed.suite());
        self.free_deleted_names();
        self.names_from_strings(parsed);
        self.errors(parsed.errors());
        let comments = parsed.tokens().iter().filter(|token| token.kind() == TokenKind::Comment);
        self.out.facts.items.extend(comments.map(span));
    }

    /// A name that is deleted may be defined anew.
    fn free_deleted_names(&mut self) {
        if self.deleted.is_empty() {
            return;
        }
        for def in &mut self.out.facts.defs {
            if self.deleted.get(&(def.scope, def.name.clone())).is_some_and(|&deleted| def.at < deleted) {
                def.repeat = Repeat::Freely;
            }
        }
    }

    /// What is put into `globals()`, or given out by a `__getattr__` that lists its names, is spelled in some string.
    fn names_from_strings(&mut self, parsed: &Parsed<ModModule>) {
        let mut functions = parsed.suite().iter().filter_map(Stmt::as_function_def_stmt);
        let hook = functions.find(|function| &function.name == "__getattr__" && lists_its_names(function)).map(span);
        let (facts, text) = (&mut self.out.facts, self.out.text);
        let source = if facts[ROOT].macros.is_empty() { hook } else { Some(Span::of(0..text.len())) };
        let Some(source) = source else { return };
        for token in parsed.tokens().iter().filter(|token| source.contains(span(token).start)) {
            if matches!(token.kind(), TokenKind::String | TokenKind::FStringMiddle) && !token.is_triple_quoted_string()
            {
                facts.dynamic_names.extend(crate::lang::words(&text[span(token).range()]).map(Name::from));
            }
        }
        facts[ROOT].macros.extend(hook.map(|hook| crate::lang::hash(&text.as_bytes()[hook.range()])));
    }

    /// Python 2's `print x` and `raise E, x` spoil only their line. After other errors, anything may be out of place.
    fn errors(&mut self, errors: &[ParseError]) {
        use ParseErrorType::{SimpleStatementsOnSameLine, UnparenthesizedTupleExpression};
        errors.iter().for_each(|error| self.out.syntax_error(span(error.location)));
        if errors.iter().all(|error| matches!(error.error, SimpleStatementsOnSameLine | UnparenthesizedTupleExpression))
        {
            return;
        }
        for scope in &mut self.out.facts.scopes {
            scope.open |= matches!(scope.kind, ScopeKind::Module | ScopeKind::Members);
        }
        for def in &mut self.out.facts.defs {
            if let DefKind::Function(signature) = &mut def.kind {
                signature.wrapped = true;
            }
        }
    }
}

/// The parser's own walk leads through the nodes that mean nothing themselves.
impl<'n> Visitor<'n> for Reader<'_, '_> {
    fn visit_stmt(&mut self, node: &'n Stmt) {
        self.statement(node);
    }

    fn visit_expr(&mut self, node: &'n Expr) {
        self.value(node);
    }

    fn visit_pattern(&mut self, node: &'n Pattern) {
        visitor::walk_pattern(self, node);
        let captured = match node {
            Pattern::MatchAs(pattern) => &pattern.name,
            Pattern::MatchStar(pattern) => &pattern.name,
            Pattern::MatchMapping(pattern) => &pattern.rest,
            _ => &None,
        };
        captured.iter().for_each(|name| self.bind(name, UNKNOWN));
    }
}
