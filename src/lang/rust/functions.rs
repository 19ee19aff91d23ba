//! Reads Rust's functions and closures, and type parameters.

use itertools::Itertools;
use ra_ap_parser::SyntaxKind::*;

use super::attributes::Attributes;
use super::tree::Node;
use super::{GRAMMAR, Reader};
use crate::lang::facts::{
    DefId, DefKind, ExprId, ExprKind, Flavor, Located, Name, Param, Receiver, ScopeId, ScopeKind, Signature, Space,
    Spelled, Trust, UNKNOWN, Usage,
};

impl Reader<'_, '_> {
    /// Goes into the scope of an item's type parameters, and defines them with their bounds.
    pub fn generics(&mut self, node: Node, owner: Option<DefId>, members: Option<ScopeId>) -> Vec<Name> {
        self.out.enter_generics(members);
        let parameters = node.list(GENERIC_PARAM_LIST).filter_map(|one| Some((one.child(NAME)?, one)));
        let defined =
            parameters.map(|(name, one)| (name.spelling(), self.out.define_generic(owner, name), one)).collect_vec();
        for &(_, bounds, parameter) in &defined {
            self.bounds(parameter, Some(bounds));
            self.type_of(parameter.after(EQ));
        }
        if let Some(owner) = owner {
            self.out.facts[owner].default_generics = defined.iter().filter(|(.., one)| one.has(EQ)).count() as u8;
        }
        for predicate in node.list(WHERE_CLAUSE) {
            let left = predicate.children().find(|part| part.kind() != FOR_BINDER);
            let own = defined.iter().find(|(name, ..)| Some(name) == left.map(Node::squeezed).as_ref());
            self.type_of(left);
            self.bounds(predicate, own.map(|(_, bounds, _)| *bounds));
        }
        defined.into_iter().map(|(name, ..)| name).collect()
    }

    /// Reads the traits that a node lists, and returns a value of the first.
    pub fn bounds(&mut self, node: Node, of: Option<ScopeId>) -> ExprId {
        let traits = node.list(TYPE_BOUND_LIST).filter(|bound| !bound.has(QUESTION)).filter_map(Node::last);
        let traits = traits.filter(|bound| matches!(bound.kind(), PATH_TYPE | FOR_TYPE));
        let values = traits.map(|bound| self.type_of(Some(bound))).collect_vec();
        of.into_iter().cartesian_product(&values).for_each(|(scope, &value)| self.out.include(scope, value));
        values.first().copied().unwrap_or(UNKNOWN)
    }

    /// A value of the type after `->`.
    pub fn result_of(&mut self, node: Node) -> ExprId {
        match node.child(RET_TYPE) {
            Some(declared) => self.type_of(declared.first()),
            None => self.out.builtin(node.child(NAME).unwrap_or(node), "tuple", []),
        }
    }

    pub fn function(&mut self, node: Node, name: Node, attributes: &Attributes) -> DefId {
        let body = node.child(BLOCK_EXPR);
        let required = body.is_none() && self.is_inside(Flavor::Contract);
        let id = self.out.define(name, node, DefKind::Function(Signature::default()));
        let start = self.out.next_expr();
        self.generics(node, Some(id), None);
        self.out.here().owner = Some(id);
        let is_async = node.has(ASYNC_KW);
        let mut signature = Signature { wrapped: !attributes.are_inert(), required, is_async, ..Signature::default() };
        let mut names = Vec::new();
        for parameter in node.list(PARAM_LIST) {
            let is_conditional = Attributes::of(parameter).has("cfg");
            signature.wrapped |= is_conditional || parameter.has(DOT3);
            let name = parameter.child(IDENT_PAT).unwrap_or(parameter).child(NAME);
            let value = match name {
                Some(name) if parameter.kind() == SELF_PARAM => {
                    signature.receiver = Receiver::Instance;
                    self.self_parameter(parameter, name)
                }
                _ => self.parameter(parameter, |_| UNKNOWN),
            };
            names.extend(name.filter(|_| !is_conditional).map(|name| (name.spelling(), name)));
            signature.params.push(Param {
                name: name.map(|name| name.spelling()).unwrap_or_default(),
                value,
                ..Param::default()
            });
        }
        // Without a body, nothing binds the names.
        self.out.define_keys(names.into_iter().filter(|_| body.is_some()));
        let declared = self.result_of(node);
        signature.returns = if is_async { self.out.builtin(name, "Future", [declared]) } else { declared };
        self.out.place.returns = declared;
        // A macro's own variables are told from its caller's by more than their names.
        if body.is_some_and(|body| Some(body.span()) == body.source().call) {
            self.out.place.trust = self.out.place.trust.max(Trust::Guessed);
        }
        body.map(|body| self.flow(body, declared));
        self.out.hand_on_since(start, &GRAMMAR.awaiters);
        self.out.facts[id].kind = DefKind::Function(signature);
        id
    }

    fn parameter(&mut self, node: Node, untyped: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let value = if node.has(COLON) { self.type_of(node.after(COLON)) } else { untyped(self) };
        node.first().into_iter().for_each(|pattern| self.bind_all(pattern, value));
        value
    }

    fn self_parameter(&mut self, node: Node, name: Node) -> ExprId {
        let value = node.after(COLON).map(|declared| self.type_of(Some(declared))).unwrap_or_else(|| {
            let own = self.out.name(("Self", node.span()), Space::Type);
            let value = self.out.instance(node, own);
            if node.has(AMP) { self.reference(node, value) } else { value }
        });
        self.bind(name, value);
        value
    }

    /// Reads a closure that is given to `callee` after the arguments `before`.
    pub fn closure(&mut self, node: Node, callee: ExprId, before: &[ExprId]) -> ExprId {
        let outer = self.out.enter(ScopeKind::Local, None);
        let read = |(position, one)| self.parameter(one, |reader| reader.out.callback(one, callee, before, position));
        let params = node.list(PARAM_LIST).enumerate().map(read).collect();
        let declared = self.type_of(node.child(RET_TYPE).and_then(Node::first));
        self.out.place.returns = declared;
        let given = node.last().map_or(UNKNOWN, |body| self.flow(body, declared));
        self.out.settle(given, Usage::HandedOn);
        self.out.place = outer;
        let result = if node.has(RET_TYPE) { declared } else { given };
        let result = if node.has(ASYNC_KW) { self.out.builtin(node, "Future", [result]) } else { result };
        self.out.expr(node, ExprKind::Function { params, result })
    }
}
