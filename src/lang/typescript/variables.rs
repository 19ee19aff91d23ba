//! Reads declarations of variables, their patterns, and assignments.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;

use super::functions::Callable;
use super::leaks;
use super::reader::{Key, Reader, span};
use crate::lang::facts::{
    DefId, DefKind, ExprId, ExprKind, Name, Operator, ROOT, Repeat, ScopeId, ScopeKind, Space, UNKNOWN,
};

/// How a pattern's names are defined.
#[derive(Clone, Copy)]
pub struct Binding {
    pub scope: ScopeId,
    pub repeat: Repeat,
    /// The source states the type of the whole pattern.
    pub is_declared: bool,
}

impl Binding {
    pub fn local(scope: ScopeId) -> Self {
        Self { scope, repeat: Repeat::Freely, is_declared: false }
    }
}

/// Whether the value is `require(…)`, or is taken from it.
fn is_required(mut value: &Expression) -> bool {
    loop {
        value = match value {
            Expression::CallExpression(call) => &call.callee,
            Expression::StaticMemberExpression(member) => &member.object,
            _ => return value.is_specific_id("require"),
        };
    }
}

impl Reader<'_, '_> {
    pub fn variables(&mut self, it: &VariableDeclaration) {
        let (scope, repeat) = match self.function.scope {
            _ if !it.kind.is_var() => (self.out.place.scope, Repeat::Never),
            ROOT => (ROOT, Repeat::Rebinds),
            function => (function, Repeat::Freely),
        };
        let is_constant = it.kind.is_const() || it.kind.is_using();
        for one in &it.declarations {
            let written = one.type_annotation.as_deref();
            let declared = self.annotation(written);
            if is_constant && self.function_constant(one, declared) {
                continue;
            }
            let given = one.init.as_ref().map_or(UNKNOWN, |init| self.expect(one.span, init, declared));
            let value = match &one.init {
                _ if written.is_some() => declared,
                Some(init) if is_constant || is_required(init) => given,
                _ => self.assignable(one.span, given),
            };
            let repeat = if one.init.is_none() && repeat == Repeat::Rebinds { Repeat::Freely } else { repeat };
            if let Some(id) = self.pattern(&one.id, value, Binding { scope, repeat, is_declared: written.is_some() }) {
                let def = &mut self.out.facts[id];
                (def.span, def.head_end) = (span(one.span), written.map_or(one.span, |written| written.span).end);
            }
        }
    }

    /// Reads `const f = () => …` as the function `f`. Returns whether the declaration is one.
    fn function_constant(&mut self, it: &VariableDeclarator, declared: ExprId) -> bool {
        let (BindingPattern::BindingIdentifier(name), Some(function)) =
            (&it.id, it.init.as_ref().and_then(Callable::of))
        else {
            return false;
        };
        let props = self.component_props(declared);
        if it.type_annotation.is_some() && props.is_none() {
            return false;
        }
        let id = self.out.define(&**name, it.span, DefKind::Opaque);
        self.declare(id, Space::Value, Repeat::Never);
        self.define_function(id, &function, UNKNOWN, props.as_slice());
        true
    }

    /// What a variable or field holds that starts with this value and can be assigned to. Without types, anything.
    pub fn assignable(&mut self, at: Span, first: ExprId) -> ExprId {
        match self.out.facts[first].kind {
            _ if !self.is_typed => UNKNOWN,
            ExprKind::Text(_) => self.out.builtin(at, "string", []),
            _ => first,
        }
    }

    /// Defines the names in a pattern. Returns the definition if the pattern is one name.
    pub fn pattern(&mut self, it: &BindingPattern, value: ExprId, binding: Binding) -> Option<DefId> {
        let declared = if binding.is_declared { value } else { UNKNOWN };
        self.deeper(|this| {
            let (rest, whole) = match it {
                BindingPattern::BindingIdentifier(name) => {
                    let id = this.out.bind(&**name, value);
                    this.out.facts[id].scope = binding.scope;
                    this.declare(id, Space::Value, binding.repeat);
                    if let DefKind::Variable(variable) = &mut this.out.facts[id].kind {
                        variable.declared = binding.is_declared;
                    }
                    if this.is_typed {
                        this.variables.insert((binding.scope, name.name.as_str().into()), declared);
                    }
                    return Some(id);
                }
                BindingPattern::AssignmentPattern(it) => {
                    this.expect(it.span, &it.right, declared);
                    this.pattern(&it.left, value, binding);
                    return None;
                }
                BindingPattern::ObjectPattern(it) => {
                    for property in &it.properties {
                        let key = this.key(&property.key);
                        let member = this.out.member(value, key.as_ref(), Space::Value);
                        this.pattern(&property.value, member, binding);
                    }
                    // The rest has no member that the whole lacks.
                    (&it.rest, value)
                }
                BindingPattern::ArrayPattern(it) => {
                    for (position, element) in (0..).zip(&it.elements) {
                        let Some(element) = element else { continue };
                        let part = this.out.step(it.span, value, Operator::Position(position));
                        this.pattern(element, part, binding);
                    }
                    (&it.rest, UNKNOWN)
                }
            };
            rest.iter()
                .for_each(|rest| _ = this.pattern(&rest.argument, whole, Binding { is_declared: false, ..binding }));
            None
        })
    }

    /// The name of a property. A computed one has none, and is read as an expression.
    pub fn key(&mut self, key: &PropertyKey) -> Option<Key> {
        let named = Key::of(key);
        if named.is_none() {
            self.visit_property_key(key);
        }
        named
    }

    pub fn assignment(&mut self, it: &AssignmentExpression) -> ExprId {
        if !self.is_typed && self.common_js_export(it) {
            return UNKNOWN;
        }
        let expected = match (&it.left, it.left.as_member_expression()) {
            (_, Some(member)) if !self.is_typed && leaks::defines(it) => return self.added_property(member, &it.right),
            (_, Some(member)) if !member.is_computed() => self.member(member),
            (AssignmentTarget::AssignmentTargetIdentifier(name), _) => {
                self.identifier(name);
                let name = Name::from(name.name.as_str());
                let mut scopes = self.out.facts.enclosing(self.out.place.scope);
                scopes.find_map(|scope| self.variables.get(&(scope, name.clone())).copied()).unwrap_or(UNKNOWN)
            }
            (target, _) => {
                self.visit_assignment_target(target);
                UNKNOWN
            }
        };
        let value = self.expect(it.span, &it.right, if leaks::defines(it) { expected } else { UNKNOWN });
        if it.operator.is_assign() { value } else { UNKNOWN }
    }

    /// Without types, a class has the members that its methods assign to.
    fn added_property(&mut self, target: &MemberExpression, value: &Expression) -> ExprId {
        let value = self.value(value);
        let class = self.enclosing_class().filter(|_| matches!(target.object(), Expression::ThisExpression(_)));
        match (target, class) {
            (MemberExpression::StaticMemberExpression(target), Some(members)) => {
                let id = self.out.bind(&target.property, value);
                self.out.facts[id].scope = members;
            }
            (MemberExpression::StaticMemberExpression(target), None) => _ = self.value(&target.object),
            _ => {
                self.member(target);
                class.into_iter().for_each(|members| self.out.facts[members].open |= target.is_computed());
            }
        }
        value
    }

    /// The scope of the members of the class that the walk is in.
    pub fn enclosing_class(&self) -> Option<ScopeId> {
        Some(self.out.enclosing(|scope| scope.kind == ScopeKind::Members)).filter(|&members| members != ROOT)
    }
}
