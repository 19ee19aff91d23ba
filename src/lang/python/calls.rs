//! Reads calls, and what those such as `setattr` and `isinstance` do to the names around them.

use ruff_python_ast::{Expr, ExprCall};

use super::GRAMMAR;
use super::reader::Reader;
use super::statements::{IMPORT_ERRORS, NAME_ERRORS};
use super::syntax::{is_name, items, keyword, last_name, span, text};
use crate::lang::facts::{
    Arguments, Def, ExprId, ExprKind, Name, ROOT, ScopeId, ScopeKind, Space, Spelled, Trust, UNKNOWN,
};
use crate::lang::words;

/// A lambda after more arguments than this gets no types for its parameters.
const MAX_BEFORE: usize = 16;

/// A class is looked for among so many of the definitions before.
const MAX_DISTANCE: usize = 4_000;

impl Reader<'_, '_> {
    pub fn call(&mut self, node: &ExprCall) -> ExprId {
        if let Some((_, members)) = self.receiver.as_ref().filter(|_| is_name(&node.func, "super")) {
            return self.out.expr(span(node), ExprKind::Super(*members));
        }
        self.reflection(node);
        let callee = self.value(&node.func);
        let mut arguments = Arguments::default();
        for argument in &node.arguments.args {
            let value = match argument {
                Expr::Lambda(lambda) => {
                    let trust = self.out.place.trust;
                    // As in `raises(TypeError, lambda: f())`.
                    let first = &node.arguments.args[0];
                    if self.names_error(first, NAME_ERRORS) || self.names_error(first, IMPORT_ERRORS) {
                        self.out.place.trust = Trust::Exempt;
                    }
                    let before: Vec<_> = arguments.given.iter().take(MAX_BEFORE).map(|given| given.1).collect();
                    let is_placed = !arguments.partial && before.len() < MAX_BEFORE;
                    let value = self.lambda(lambda, if is_placed { callee } else { UNKNOWN }, &before);
                    self.out.place.trust = trust;
                    value
                }
                _ => self.handed_over(argument),
            };
            if argument.is_starred_expr() {
                arguments.partial = true;
            } else {
                arguments.given.push((None, value));
            }
        }
        for keyword in &node.arguments.keywords {
            let value = self.handed_over(&keyword.value);
            match &keyword.arg {
                Some(name) => arguments.given.push((Some(name.spelling()), value)),
                None => arguments.partial = true,
            }
        }
        let keywords = node.arguments.keywords.iter();
        self.out.define_keys(keywords.filter_map(|keyword| Some((keyword.arg.as_ref()?.spelling(), span(keyword)))));
        self.patched(node, &arguments);
        self.out.call(span(node), callee, arguments)
    }

    fn reflection(&mut self, node: &ExprCall) {
        let (name, given) = (last_name(&node.func), &node.arguments.args[..]);
        let owner = node.func.as_attribute_expr().map(|member| &*member.value);
        match (name, owner, given) {
            ("globals", ..) => self.out.facts[ROOT].macros.push(0),
            ("exec" | "execfile", None, _) => self.out.facts[ROOT].open = true,
            ("locals" | "vars", _, []) if !self.out.is_in(ScopeKind::Local) => self.out.here().open = true,
            ("isinstance" | "issubclass" | "type", _, [subject, ..]) => self.narrow(subject),
            ("hasattr" | "setattr" | "__setattr__", _, [subject, rest @ ..]) => match rest.first().and_then(text) {
                Some(attribute) => self.out.facts.dynamic_names.push(attribute.into()),
                None if name != "hasattr" => self.open_receiver(subject),
                None => {}
            },
            ("update", Some(owner), _) if let Some(object) = owner_of_attributes(owner) => self.open_receiver(object),
            ("extend" | "append" | "remove", Some(owner), _) if is_name(owner, "__all__") => self.list_exports(None),
            ("parametrize", ..) => {
                let names = node.arguments.find_argument_value("argnames", 0).map(items).unwrap_or_default();
                self.parametrized.extend(names.iter().filter_map(text).flat_map(words).map(Name::from));
            }
            _ => {}
        }
    }

    /// The members of the enclosing class, if this is the method's instance.
    pub fn receiver_members(&self, node: &Expr) -> Option<ScopeId> {
        self.receiver.as_ref().filter(|(name, _)| is_name(node, name)).map(|(_, members)| *members)
    }

    pub fn open_receiver(&mut self, subject: &Expr) {
        let is_it = |def: &&Def| is_name(subject, &def.name) && def.scope == ROOT;
        let class = || Some(self.out.facts.defs.iter().rev().take(MAX_DISTANCE).find(is_it)?.as_type()?.members);
        if let Some(members) = self.receiver_members(subject).or_else(class) {
            self.out.facts[members].open = true;
        }
    }

    pub fn narrow(&mut self, subject: &Expr) {
        match subject {
            Expr::Named(named) => self.narrow(&named.target),
            Expr::Name(name) if self.receiver_members(subject).is_none() => self.out.narrow(name),
            _ => {}
        }
    }

    /// `patch("package.module.name")` and `patch.object(thing, "name")` fail if that name is gone.
    fn patched(&mut self, node: &ExprCall, arguments: &Arguments) {
        let is_on_object = match &*node.func {
            function if last_name(function) == "patch" => false,
            Expr::Attribute(member) if &member.attr == "object" && last_name(&member.value) == "patch" => true,
            _ => return,
        };
        let Some(target) = node.arguments.args.get(usize::from(is_on_object)) else { return };
        let Some(path) = text(target).filter(|path| path.split('.').all(|part| words(part).eq([part]))) else { return };
        if arguments.partial || keyword(&node.arguments, "create").is_some() {
            return;
        }
        self.out.with_trust(Trust::Guessed, |out| {
            let (of, rest) = match path.split_once('.') {
                _ if is_on_object => (arguments.given[0].1, path),
                Some((top, rest)) => (out.expr(span(target), ExprKind::Import(top.into())), rest),
                None => return UNKNOWN,
            };
            let members = rest.split('.').take_while(|part| !GRAMMAR.builtins.has(part));
            members.fold(of, |of, part| out.member(of, Some((part, span(target))), Space::Any))
        });
    }
}

/// `x` for `x.__dict__` and for `vars(x)`.
pub fn owner_of_attributes(node: &Expr) -> Option<&Expr> {
    match node {
        Expr::Attribute(member) if &member.attr == "__dict__" => Some(&member.value),
        Expr::Call(call) if is_name(&call.func, "vars") => call.arguments.args.first(),
        _ => None,
    }
}
