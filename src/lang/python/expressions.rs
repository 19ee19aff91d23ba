//! Reads expressions.

use ruff_python_ast::visitor;
use ruff_python_ast::{Comprehension, Expr, ExprDict, ExprNamed, Number};

use super::effects::is_own_module;
use super::reader::Reader;
use super::syntax::{span, text};
use crate::lang::facts::{Arguments, ExprId, ExprKind, Name, Operator, ROOT, ScopeKind, Space, UNKNOWN, Usage};

impl Reader<'_, '_> {
    pub fn value(&mut self, node: &Expr) -> ExprId {
        match node {
            Expr::Name(name) if name.id.is_empty() => UNKNOWN,
            Expr::Name(name) => self.out.name(name, Space::Any),
            Expr::Attribute(member) => {
                let of = self.value(&member.value);
                self.out.member(of, Some(&member.attr), Space::Any)
            }
            Expr::Call(call) => self.call(call),
            Expr::Await(awaited) => {
                let value = self.value(&awaited.value);
                self.out.awaited(span(node), value)
            }
            Expr::Subscript(subscript) => {
                self.out.facts[ROOT].open |= is_own_module(node);
                let (of, index) = (self.value(&subscript.value), self.value(&subscript.slice));
                if subscript.slice.is_slice_expr() { UNKNOWN } else { self.out.index(span(node), of, index) }
            }
            Expr::List(list) => {
                let items = list.elts.iter().map(|item| self.value(item)).collect();
                let item = self.one_of(node, items);
                self.out.builtin(span(node), "list", [item])
            }
            Expr::Dict(dictionary) => {
                let values = self.dictionary(dictionary);
                let is_whole = dictionary.items.iter().all(|item| item.key.is_some());
                // One with words for keys is a record, whose later fields may be of any type.
                let is_table = dictionary.iter_keys().flatten().all(|key| !key.is_string_literal_expr());
                match self.one_of(node, values) {
                    value if value != UNKNOWN && is_whole && is_table => {
                        self.out.builtin(span(node), "dict", [UNKNOWN, value])
                    }
                    _ => UNKNOWN,
                }
            }
            Expr::Named(named) => self.walrus(named),
            Expr::Lambda(lambda) => self.lambda(lambda, UNKNOWN, &[]),
            Expr::Yield(yielded) => {
                let value = yielded.value.as_ref().map_or(UNKNOWN, |value| self.value(value));
                self.results.iter_mut().for_each(|results| results.push(value));
                UNKNOWN
            }
            Expr::BoolOp(either)
                if let [value, Expr::List(empty)] = &either.values[..]
                    && either.op.is_or()
                    && empty.is_empty() =>
            {
                self.value(value)
            }
            Expr::ListComp(list) => {
                let item = self.comprehension(&list.generators, None, &list.elt);
                self.out.builtin(span(node), "list", [item])
            }
            Expr::SetComp(set) => {
                let item = self.comprehension(&set.generators, None, &set.elt);
                self.out.builtin(span(node), "set", [item])
            }
            Expr::Generator(items) => {
                let item = self.comprehension(&items.generators, None, &items.elt);
                self.out.builtin(span(node), "Iterator", [item])
            }
            Expr::DictComp(pairs) => {
                let value = self.comprehension(&pairs.generators, pairs.key.as_deref(), &pairs.value);
                self.out.builtin(span(node), "dict", [UNKNOWN, value])
            }
            _ => {
                visitor::walk_expr(self, node);
                literal_type(node).map_or(UNKNOWN, |name| self.out.builtin(span(node), name, []))
            }
        }
    }

    fn one_of(&mut self, node: &Expr, items: Vec<ExprId>) -> ExprId {
        let is_known = (1..=16).contains(&items.len()) && !items.contains(&UNKNOWN);
        if is_known { self.out.expr(span(node), ExprKind::Union(items)) } else { UNKNOWN }
    }

    /// A value that goes straight to where a type may be declared. Only there do a dictionary's keys stay as written.
    pub fn handed_over(&mut self, node: &Expr) -> ExprId {
        let Expr::Dict(dictionary) = node else { return self.value(node) };
        let values = self.dictionary(dictionary);
        let keys = dictionary.items.iter().map(|item| Some(Name::from(text(item.key.as_ref()?)?)));
        let given: Vec<_> = keys.zip(values).collect();
        if given.iter().any(|(key, _)| key.is_none()) {
            return UNKNOWN;
        }
        self.out.expr(span(node), ExprKind::Literal(UNKNOWN, Arguments { given, ..Arguments::default() }))
    }

    /// Returns the values.
    fn dictionary(&mut self, node: &ExprDict) -> Vec<ExprId> {
        // `"a"` and `a` are different keys.
        let (mut texts, mut others, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for item in &node.items {
            match &item.key {
                Some(Expr::StringLiteral(key)) => texts.push((key.value.to_str().into(), span(item))),
                Some(key) => {
                    self.value(key);
                    if matches!(key, Expr::NumberLiteral(_) | Expr::Name(_) | Expr::Attribute(_)) {
                        others.push((self.out.text[span(key).range()].into(), span(item)));
                    }
                }
                None => {}
            }
            values.push(self.value(&item.value));
        }
        self.out.define_keys(texts);
        self.out.define_keys(others);
        values
    }

    /// It binds outside any comprehension around it.
    fn walrus(&mut self, node: &ExprNamed) -> ExprId {
        let (value, here) = (self.value(&node.value), self.out.place.scope);
        self.out.place.scope = self.out.enclosing(|scope| scope.owner.is_some());
        self.target(&node.target, value);
        self.out.place.scope = here;
        value
    }

    pub fn loop_variable(&mut self, target: &Expr, iterated: ExprId, is_async: bool) {
        if is_async {
            self.out.settle(iterated, Usage::HandedOn);
        }
        let item = self.out.step(span(target), iterated, Operator::Item);
        self.target(target, item);
    }

    /// Returns a value like its items.
    fn comprehension(&mut self, clauses: &[Comprehension], key: Option<&Expr>, item: &Expr) -> ExprId {
        // The first iterable is read outside, where a class's names are still visible.
        let mut first = clauses.first().map(|clause| self.value(&clause.iter));
        let outer = self.out.enter(ScopeKind::Local, None);
        for clause in clauses {
            let iterated = first.take().unwrap_or_else(|| self.value(&clause.iter));
            self.loop_variable(&clause.target, iterated, clause.is_async);
            clause.ifs.iter().for_each(|test| _ = self.value(test));
        }
        key.into_iter().for_each(|key| _ = self.value(key));
        let item = self.value(item);
        self.out.place = outer;
        item
    }
}

fn literal_type(node: &Expr) -> Option<&'static str> {
    Some(match node {
        Expr::NumberLiteral(number) => match number.value {
            Number::Int(_) => "int",
            Number::Float(_) => "float",
            Number::Complex { .. } => "complex",
        },
        Expr::BooleanLiteral(_) => "bool",
        Expr::NoneLiteral(_) => "None",
        Expr::StringLiteral(_) | Expr::FString(_) => "str",
        Expr::BytesLiteral(_) => "bytes",
        Expr::Slice(_) => "slice",
        _ => return None,
    })
}
