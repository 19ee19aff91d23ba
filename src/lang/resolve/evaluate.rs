//! The values of expressions and definitions, as far as declarations give them.

use std::rc::Rc;

use itertools::Itertools;

use super::{DefAt, ExprAt, Head, Lookup, Module, ScopeAt, Ty, Typing, Value, World};
use crate::lang::facts::{
    Access, Call, DefKind, ExprId, ExprKind, Flavor, Made, Name, Operator, ScopeKind, Space, UNKNOWN,
};
use crate::lang::grammar::{Grammar, Yield};

impl World<'_> {
    pub fn value(&self, expr: &ExprAt) -> Value {
        if expr.id == UNKNOWN { Value::Unknown } else { self.reach(expr).value() }
    }

    pub(super) fn evaluate(&self, expr: &ExprAt) -> Value {
        let value = |id: &ExprId| self.value(&expr.with(*id));
        let grammar = expr.file.grammar();
        match &expr.kind {
            ExprKind::Def(def) => self.value_of(&expr.with(*def), Space::Type),
            ExprKind::Apply(base, arguments) => match value(base) {
                Value::Type(ty) => Value::Type(Ty::new(ty.head, arguments.iter().map(value))),
                Value::Outside(name, _) => Value::Type(Ty::new(Head::Outside(name), arguments.iter().map(value))),
                function @ Value::Function(..) => function,
                _ => Value::Unknown,
            },
            ExprKind::Instance(of) => self.instantiate(value(of)),
            ExprKind::Builtin(name, arguments) => Value::builtin(name.clone(), arguments.iter().map(value)),
            ExprKind::Pointer(to, access) => value(to).accessed(*access),
            ExprKind::Step(of, step) => match (value(of), *step) {
                (Value::Instance(ty), Operator::Position(index)) if ty.is_outside("tuple") => {
                    ty.argument(index as usize).accessed(Access::Unsure)
                }
                (Value::Instance(ty), Operator::Deref) if matches!(ty.access, Access::Shared | Access::Mutable) => {
                    Value::Instance(ty).accessed(Access::Unsure)
                }
                (of, _) => yielded(grammar, Some(&of), step.symbol(), &Value::Unknown),
            },
            ExprKind::Index(of, _) => yielded(grammar, Some(&value(of)), "[]", &Value::Unknown),
            ExprKind::Text(_) => Value::builtin("string", []),
            ExprKind::List(items) => {
                Value::builtin("Array", [items.iter().map(value).all_equal_value().unwrap_or_default()])
            }
            ExprKind::Function { params, .. } => Value::builtin("fn", params.iter().map(value)),
            ExprKind::Call(call) => self.result(expr, call),
            ExprKind::Literal(UNKNOWN, _) => Value::Literal(expr.clone()),
            ExprKind::Literal(of, _) => self.instantiate(value(of)),
            ExprKind::Payload { subject, constructor, field } => self
                .payload(&value(subject), &value(constructor), field, &expr.with(expr.scope))
                .accessed(Access::Unsure),
            ExprKind::Callback { callee, before, param } => {
                self.callback(grammar, &value(callee), before.len(), *param as usize)
            }
            _ => Value::Unknown,
        }
    }

    pub(super) fn value_of(&self, def: &DefAt, space: Space) -> Value {
        let named = || Value::Type(Ty::new(Head::Def(def.clone()), []));
        match &def.kind {
            DefKind::Opaque => Value::Unknown,
            DefKind::Import(source) => self.value(&def.with(*source)),
            DefKind::Alias(_) if !def.generics.is_empty() => named(),
            DefKind::Alias(target) => match self.value(&def.with(*target)) {
                Value::Instance(ty) => Value::Type(ty),
                _ => Value::Unknown,
            },
            DefKind::InlineModule(scope) => Value::Module(Module::Inline(def.with(*scope))),
            DefKind::FileModule(_) => def.file.rules().file_module(self, def),
            DefKind::Function(_) => Value::Function(def.clone(), None),
            DefKind::Type(definition) if definition.made == Made::ByName && space == Space::Value => {
                self.instantiate(named()).from(Some(def))
            }
            DefKind::Type(_) => named(),
            DefKind::Variable(variable) => {
                self.value(&def.with(variable.value)).from(Some(def).filter(|def| !def.facts().is_local(def)))
            }
        }
    }

    /// A value of this type.
    pub fn instantiate(&self, of: Value) -> Value {
        let ty = match of {
            Value::Type(ty) | Value::Instance(ty) => ty,
            Value::Outside(name, _) => return Value::builtin(name, []),
            _ => return Value::Unknown,
        };
        match ty.def().map(|def| (def, &def.kind)) {
            Some((alias, DefKind::Alias(target))) => {
                let bound = |generic: &DefAt| Some(ty.argument(position(alias, generic)?));
                substitute(&self.value(&alias.with(*target)), &bound)
            }
            Some((variant, _)) if variant.flavor() == Some(Flavor::Variant) => match variant.owner() {
                Some(owner) => Value::Instance(Ty::new(Head::Def(owner), [])).from(Some(variant)),
                None => Value::Unknown,
            },
            _ => Value::Instance(ty),
        }
    }

    /// Fills the type parameters in a member's declared type from the value that it was reached through.
    pub(super) fn specialise(&self, declared: &Value, member: &DefAt, through: &Value) -> Value {
        let home = member.with(member.scope);
        let receiver = through.ty();
        substitute(declared, &|generic: &DefAt| {
            let argument = || {
                let receiver = receiver?;
                if generic.name == "Self" {
                    return Some(Value::Instance(Ty { access: Access::Owned, ..receiver.clone() }));
                }
                let index = match home.kind {
                    ScopeKind::Extension(target) => {
                        let written = self.instantiate(self.value(&home.with(target)));
                        let written = written.ty().filter(|written| written.head == receiver.head)?;
                        written.arguments.iter().position(|given| given.ty().and_then(Ty::def) == Some(generic))
                    }
                    _ => position(receiver.def()?, generic),
                };
                Some(receiver.argument(index?))
            };
            Some(argument().unwrap_or_default())
        })
    }

    /// A type that a function declares, as its caller sees it.
    pub(super) fn declared_by(&self, function: &DefAt, through: Option<&Value>, declared: ExprId) -> Value {
        let declared = self.value(&function.with(declared));
        self.specialise(&declared, function, through.unwrap_or(&Value::Unknown)).from(Some(function))
    }

    fn result(&self, expr: &ExprAt, call: &Call) -> Value {
        let given = || call.arguments.given.first().map(|(_, id)| self.value(&expr.with(*id))).unwrap_or_default();
        match self.value(&expr.with(call.callee)) {
            Value::Function(def, through) => match def.signature().filter(|signature| !signature.wrapped) {
                Some(signature) => self.declared_by(&def, through.as_deref(), signature.returns),
                None => Value::Unknown,
            },
            Value::Type(ty) if ty.def().is_some() || expr.file.typing() != Typing::Traits => {
                let origin = ty.def().cloned();
                self.instantiate(Value::Type(ty)).from(origin.as_ref())
            }
            Value::Outside(name, owner) => {
                let owner = owner.map(|owner| self.instantiate(Rc::unwrap_or_clone(owner)));
                yielded(expr.file.grammar(), owner.as_ref(), &name, &given())
            }
            _ => Value::Unknown,
        }
    }

    fn payload(&self, subject: &Value, constructor: &Value, field: &Name, from: &ScopeAt) -> Value {
        match constructor {
            Value::Outside(name, _) => yielded(from.file.grammar(), Some(subject), name, &Value::Unknown),
            Value::Type(ty) => {
                let members = ty.def().and_then(DefAt::members);
                match members.map(|members| self.defined_in(&members, field, from)).as_deref() {
                    Some([def]) => self.specialise(&self.value_of(def, Space::Field), def, subject).from(Some(def)),
                    _ => Value::Unknown,
                }
            }
            _ => Value::Unknown,
        }
    }

    fn callback(&self, grammar: &Grammar, callee: &Value, argument: usize, param: usize) -> Value {
        match callee {
            Value::Outside(name, Some(owner)) if param == 0 => {
                yielded(grammar, Some(owner), &format!("|{name}|"), &Value::Unknown)
            }
            Value::Function(def, through) => {
                let declared = self.explicit_params(def, through.as_deref()).and_then(|params| params.get(argument));
                let Some(declared) = declared.map(|param| self.value(&def.with(param.value))) else {
                    return Value::Unknown;
                };
                // The parameter is a function type, or a type parameter that is bound by one.
                let bounds = declared.ty().and_then(Ty::def).and_then(DefAt::members);
                let bounds = bounds.iter().flat_map(|at| at.includes.iter().map(|(id, _)| self.value(&at.with(*id))));
                let function =
                    bounds.chain([declared.clone()]).find(|one| one.ty().is_some_and(|ty| ty.is_outside("fn")));
                let given = function.as_ref().and_then(Value::ty).map(|ty| ty.argument(param)).unwrap_or_default();
                self.specialise(&given, def, through.as_deref().unwrap_or(&Value::Unknown))
            }
            _ => Value::Unknown,
        }
    }

    pub(super) fn literal_member(&self, literal: &ExprAt, name: &Name) -> Lookup {
        let ExprKind::Literal(_, arguments) = &literal.kind else { return Lookup::Unknown };
        match arguments.given.iter().find(|(key, _)| key.as_ref() == Some(name)) {
            Some(&(_, value)) if !arguments.partial => match self.value(&literal.with(value)) {
                // Anything may be assigned to the property later.
                Value::Instance(_) => Lookup::of(Value::Unknown),
                value => Lookup::of(value),
            },
            _ if arguments.partial || arguments.given.is_empty() || literal.file.grammar().universal.has(name) => {
                Lookup::Unknown
            }
            _ => Lookup::perhaps_missing().unless_dynamic(&literal.with(literal.scope), name),
        }
    }
}

fn position(owner: &DefAt, generic: &DefAt) -> Option<usize> {
    owner.generics.iter().position(|&id| owner.with(id) == *generic)
}

/// Replaces the type parameters for which `bound` has a value.
fn substitute(value: &Value, bound: &dyn Fn(&DefAt) -> Option<Value>) -> Value {
    let Value::Instance(ty) = value else { return value.clone() };
    match ty.def().filter(|def| def.flavor() == Some(Flavor::Parameter)).and_then(bound) {
        Some(given) if ty.access == Access::Owned => given,
        Some(given) => given.accessed(ty.access),
        None => {
            let arguments = ty.arguments.iter().map(|argument| substitute(argument, bound)).collect();
            Value::Instance(Ty { arguments, ..ty.clone() })
        }
    }
}

/// What an outside function or an operator returns, by the language's table.
fn yielded(grammar: &Grammar, owner: Option<&Value>, name: &str, given: &Value) -> Value {
    fn build(result: &Yield, owner: &Value, given: &Value) -> Value {
        match result {
            Yield::Argument(index) => owner.ty().map(|ty| ty.argument(*index)).unwrap_or_default(),
            Yield::Word(word) => match word.as_str() {
                "self" => owner.clone(),
                "given" => given.clone(),
                "_" => Value::Unknown,
                name => Value::builtin(name, []),
            },
            Yield::Generic(parts) => match &parts[..] {
                [Yield::Word(name), inner] if name == "~" => build(inner, owner, given).accessed(Access::Unsure),
                [Yield::Word(name), arguments @ ..] => {
                    let arguments = arguments.iter().map(|argument| build(argument, owner, given));
                    Value::builtin(name, arguments).from(owner.origin().or(given.origin()))
                }
                _ => Value::Unknown,
            },
        }
    }
    let ty = owner.and_then(Value::ty);
    let owner_name = match ty.map(|ty| &ty.head) {
        _ if owner.is_none() => "-",
        Some(Head::Outside(name)) => name,
        _ => "*",
    };
    match (grammar.yields.get(owner_name, name), ty) {
        (Some(result), _) => build(result, owner.unwrap_or(&Value::Unknown), given),
        (None, Some(ty)) if grammar.wrappers.has(owner_name) => yielded(grammar, Some(&ty.argument(0)), name, given),
        _ => Value::Unknown,
    }
}
