//! Fills in type parameters, from a receiver and from a call's arguments.

use super::{DefAt, FUNCTION, Head, OPTIONAL, Ty, Value, World};
use crate::lang::facts::{Access, Flavor, ScopeKind};

/// Bases of bases are followed this far for their arguments.
const MAX_BASES: usize = 12;

/// What type parameters stand for.
#[derive(Default)]
pub(super) struct Bindings(Vec<(DefAt, Value)>);

fn as_parameter(value: &Value) -> Option<&DefAt> {
    value.as_instance()?.def().filter(|def| def.flavor() == Some(Flavor::Parameter))
}

impl Bindings {
    /// A generic type's parameters with these arguments.
    pub fn of(generic: &DefAt, arguments: &Ty) -> Self {
        Self(
            generic
                .generics
                .iter()
                .enumerate()
                .map(|(index, &id)| (generic.with(id), arguments.argument(index)))
                .collect(),
        )
    }

    pub fn with(mut self, more: impl Iterator<Item = (DefAt, Value)>) -> Self {
        self.0.extend(more);
        self
    }

    fn get(&self, parameter: &DefAt) -> Option<&Value> {
        self.0.iter().find(|(known, value)| known == parameter && *value != Value::Unknown).map(|(_, value)| value)
    }

    pub fn apply(&self, declared: &Value) -> Value {
        self.apply_through(declared, None)
    }

    /// A declared type with its parameters filled in, and `Self` as the type through which it was reached.
    pub fn apply_through(&self, declared: &Value, through: Option<&Ty>) -> Value {
        let Value::Instance(ty) = declared else { return declared.clone() };
        let given = match as_parameter(declared) {
            _ if ty.name() == "Self" => {
                through.map(|own| Value::Instance(Ty { access: Access::Owned, literal: None, ..own.clone() }))
            }
            Some(parameter) => self.get(parameter).cloned(),
            None => {
                let arguments = ty.arguments.iter().map(|part| self.apply_through(part, through)).collect();
                return Value::Instance(Ty { arguments, ..ty.clone() });
            }
        };
        given
            .map(|given| if ty.access == Access::Owned { given } else { given.accessed(ty.access) })
            .unwrap_or_default()
    }
}

impl World<'_> {
    /// Fills the type parameters in a member's declared type from the value that it was reached through.
    pub fn specialise(&self, declared: &Value, member: &DefAt, through: &Value) -> Value {
        self.bound_by(member, through).apply_through(declared, through.ty())
    }

    /// What a receiver says about the parameters of the type or extension that declares a member.
    pub(super) fn bound_by(&self, member: &DefAt, through: &Value) -> Bindings {
        let (home, mut bindings) = (member.with(member.scope), Bindings::default());
        let Some(receiver) = through.ty() else { return bindings };
        match (home.kind, member.owner()) {
            (ScopeKind::Extension(target), _) => {
                let written = self.instantiate(self.value(&home.with(target)));
                self.unify(&written, &Value::Instance(receiver.clone()), &mut bindings);
            }
            (_, Some(owner)) if !owner.generics.is_empty() => {
                let head = if owner.file.is_library() {
                    Head::Outside(owner.name.trim_end_matches('_').into())
                } else {
                    Head::Def(owner.clone())
                };
                bindings = self.as_base(receiver, &head, 0).map_or(bindings, |base| Bindings::of(&owner, &base));
            }
            _ => {}
        }
        bindings
    }

    /// A type as one of its bases: `list[Order]` for an `Orders` that extends that.
    fn as_base(&self, ty: &Ty, base: &Head, depth: usize) -> Option<Ty> {
        if ty.head == *base {
            return Some(ty.clone());
        }
        let def = ty.def().cloned().or_else(|| self.described(ty.name())).filter(|_| depth < MAX_BASES)?;
        self.scopes_of(&def, std::slice::from_ref(&def.file)).iter().find_map(|scope| {
            scope.includes.iter().find_map(|&(source, _)| {
                let mut bindings = Bindings::of(&def, ty);
                if let ScopeKind::Extension(target) = scope.kind {
                    self.unify(&self.value(&scope.with(target)), &Value::Instance(ty.clone()), &mut bindings);
                }
                let parent =
                    bindings.apply(&self.instantiate(self.value(&scope.with(source)))).declared_by(ty.origin.as_ref());
                self.as_base(parent.ty()?, base, depth + 1)
            })
        })
    }

    /// Learns what the parameters in a declared type stand for from a value that is given for it.
    pub(super) fn unify(&self, declared: &Value, given: &Value, bindings: &mut Bindings) {
        let (Value::Instance(wanted), Value::Instance(ty)) = (declared, given) else { return };
        if let Some(parameter) = as_parameter(declared) {
            if bindings.get(parameter).is_none() {
                let access = if wanted.access == Access::Owned { ty.access } else { Access::Unsure };
                bindings.0.push((parameter.clone(), Value::Instance(Ty { access, literal: None, ..ty.clone() })));
                // `F: Fn(A) -> R` says what `R` is.
                self.function_bound(declared).into_iter().for_each(|bound| self.unify(&bound, given, bindings));
            }
        } else if wanted.is_outside(OPTIONAL) && !ty.is_outside(OPTIONAL) {
            self.unify(&wanted.argument(0), given, bindings);
        } else if wanted.is_outside(FUNCTION) {
            let results = wanted.arguments.last().zip(ty.arguments.last()).filter(|_| ty.is_outside(FUNCTION));
            results.into_iter().for_each(|(wanted, given)| self.unify(wanted, given, bindings));
        } else if !wanted.arguments.is_empty()
            && let Some(base) = self.as_base(ty, &wanted.head, 0)
        {
            wanted
                .arguments
                .iter()
                .enumerate()
                .for_each(|(index, part)| self.unify(part, &base.argument(index), bindings));
        }
    }

    /// The function type that a declared type is, or by which it is bound.
    pub(super) fn function_bound(&self, declared: &Value) -> Option<Value> {
        let is_function = |value: &Value| value.ty().is_some_and(|ty| ty.is_outside(FUNCTION));
        match (as_parameter(declared), declared.ty()) {
            (Some(parameter), _) => {
                let bounds = parameter.members()?;
                bounds.includes.iter().map(|&(bound, _)| self.value(&bounds.with(bound))).find(is_function)
            }
            (None, Some(ty)) if ty.is_outside(OPTIONAL) => self.function_bound(&ty.argument(0)),
            _ => Some(declared.clone()).filter(is_function),
        }
    }
}
