//! What a definition asks of its users: parameters, fields, required members and types.

use itertools::Itertools;

use super::names::Search;
use super::{Ancestor, DefAt, Head, Lookup, ScopeAt, Ty, Typing, Value, World};
use crate::lang::facts::{Access, DefKind, Flavor, Made, Name, Param, Receiver, Space, Style};

/// A parameter or field, to be filled by a call or literal.
#[derive(Clone)]
pub struct Slot {
    pub name: Name,
    pub style: Style,
    pub optional: bool,
    /// A value of its type.
    pub value: Value,
    /// The function or field that declares it.
    pub def: DefAt,
}

impl World<'_> {
    /// The parameters that a caller fills, which leaves out a receiver that is passed by itself.
    pub(super) fn explicit_params<'a>(&self, function: &'a DefAt, through: Option<&Value>) -> Option<&'a [Param]> {
        let signature = function.signature().filter(|signature| !signature.wrapped)?;
        let is_bound = matches!(
            (signature.receiver, through),
            (Receiver::Instance, Some(Value::Instance(_))) | (Receiver::Class, Some(_))
        );
        let is_named = |param: &Param| param.style != Style::RestPositions;
        Some(&signature.params[usize::from(is_bound && signature.params.first().is_some_and(is_named))..])
    }

    /// What a call to this must give, and the definition that says so. `None` if that is unknown.
    pub fn call_slots(&self, callee: &Value, from: &ScopeAt) -> Option<(DefAt, Vec<Slot>)> {
        match callee {
            Value::Function(def, through) => {
                let slot = |param: &Param| Slot {
                    name: param.name.clone(),
                    style: param.style,
                    optional: param.optional,
                    value: self.declared_by(def, through.as_deref(), param.value),
                    def: def.clone(),
                };
                Some((def.clone(), self.explicit_params(def, through.as_deref())?.iter().map(slot).collect()))
            }
            Value::Type(ty) => self.constructor_slots(ty, from),
            _ => None,
        }
    }

    fn constructor_slots(&self, ty: &Ty, from: &ScopeAt) -> Option<(DefAt, Vec<Slot>)> {
        let def = ty.def()?;
        let name = &Name::from(&def.file.grammar().constructor);
        if name.is_empty() {
            return (def.as_type()?.made == Made::ByCall).then(|| Some((def.clone(), self.field_slots(ty)?)))?;
        }
        let instance = Value::Instance(ty.clone());
        for ancestor in self.lineage(def).iter() {
            let class = match ancestor {
                Ancestor::Scope(scope) => self.extended(scope)?,
                Ancestor::Outside(base)
                    if def.file.grammar().members.get(base.as_str()).is_some_and(|m| !m.has(name)) =>
                {
                    continue;
                }
                _ => return None,
            };
            let search = Search { name, space: Space::Value, from };
            match (self.inherited(std::slice::from_ref(ancestor), &instance, &search), class.as_type()?.made) {
                (_, Made::Unknown) => return None,
                (Lookup::Found(found), _) => return self.call_slots(&found.value, from),
                (_, Made::ByLiteral) if class != *def => return None,
                (_, Made::ByCall | Made::ByLiteral) => {
                    return Some((class.clone(), self.field_slots(&Ty::new(Head::Def(class), []))?));
                }
                _ => {}
            }
        }
        Some((def.clone(), Vec::new()))
    }

    /// The fields that make a value of this type, in order. `None` if they are not all known.
    pub fn field_slots(&self, ty: &Ty) -> Option<Vec<Slot>> {
        let def = ty.def()?;
        let scopes: Vec<ScopeAt> = match def.file.typing() {
            Typing::Traits | Typing::Interfaces => vec![def.members()?],
            _ => self.known_lineage(def)?.into_iter().rev().collect(),
        };
        let instance = self.instantiate(Value::Type(ty.clone()));
        let mut slots: Vec<Slot> = Vec::new();
        for scope in &scopes {
            if scope.open || !scope.macros.is_empty() && def.file.typing() != Typing::Traits {
                return None;
            }
            for field in scope.facts().defs_in(scope.id).iter().sorted().map(|&id| scope.with(id)) {
                let (style, optional) = match (field.as_field(), field.signature()) {
                    (Some((style, variable)), _) => (style, variable.optional),
                    (_, Some(method)) if def.file.typing() == Typing::Structural => (Style::Keyword, !method.required),
                    _ => continue,
                };
                let value = self.specialise(&self.value_of(&field, Space::Any), &field, &instance).from(Some(&field));
                // A field that only some builds have may be given or not.
                let optional =
                    optional || def.file.typing() == Typing::Traits && field.conditions.len() > def.conditions.len();
                let slot = Slot { name: field.name.clone(), style, optional, value, def: field };
                match slots.iter_mut().find(|earlier| earlier.name == slot.name) {
                    Some(earlier) if earlier.def.scope == slot.def.scope => earlier.value = Value::Unknown,
                    Some(inherited) => *inherited = slot,
                    None => slots.push(slot),
                }
            }
        }
        Some(slots)
    }

    /// The scopes from which a type gets members, if no base is a mystery.
    pub fn known_lineage(&self, def: &DefAt) -> Option<Vec<ScopeAt>> {
        let mut scopes = Vec::new();
        for ancestor in self.lineage(def).iter() {
            match ancestor {
                Ancestor::Scope(scope) => scopes.push(scope.clone()),
                // A wrapper such as `Partial` changes which members are required.
                Ancestor::Outside(base) if def.file.grammar().wrappers.has(base) => return None,
                Ancestor::Outside(base) if def.file.grammar().members.contains_key(base.as_str()) => {}
                _ => return None,
            }
        }
        Some(scopes)
    }

    /// The members that these scopes demand and do not supply themselves.
    pub fn required_in(&self, scopes: &[ScopeAt]) -> Vec<DefAt> {
        let members = scopes.iter().flat_map(|scope| scope.facts().defs_in(scope.id).iter().map(|&id| scope.with(id)));
        let is_required = |def: &DefAt| match &def.kind {
            DefKind::Function(signature) => signature.required,
            DefKind::Variable(variable) => {
                let is_demanding = def.owner().and_then(|o| o.flavor()) == Some(Flavor::Contract)
                    || def.file.typing() == Typing::Structural;
                variable.field.is_some() && !variable.optional && is_demanding
            }
            _ => false,
        };
        let members = members.filter(|def| def.space != Space::Key);
        members.unique_by(|def| def.name.clone()).filter(is_required).collect()
    }

    /// Whether `value` surely cannot stand where a value like `expected` is wanted.
    pub fn is_mismatch(&self, value: &Value, expected: &Value, from: &ScopeAt) -> bool {
        let typing = from.file.typing();
        let (value, expected) = match (value, expected) {
            (Value::Instance(value), Value::Instance(expected)) => (value, expected),
            // A variant that has gained fields is no longer a value of its enum.
            (Value::Type(ty), Value::Instance(expected)) => {
                return ty.flavor() == Some(Flavor::Variant) && expected.flavor() == Some(Flavor::Enum);
            }
            (Value::Literal(_), Value::Instance(expected)) => {
                return typing == Typing::Structural
                    && expected.def().is_none()
                    && expected.is_distinct(from.file.grammar());
            }
            _ => return false,
        };
        let grammar = from.file.grammar();
        if expected.is_outside("Optional") {
            let inner = if value.is_outside("Optional") { value.argument(0) } else { Value::Instance(value.clone()) };
            return !value.is_outside("None") && self.is_mismatch(&inner, &expected.argument(0), from);
        }
        if !value.is_distinct(grammar) || !expected.is_distinct(grammar) || typing == Typing::Loose {
            return false;
        }
        let access_differs = matches!(
            (value.access, expected.access),
            (Access::Owned, Access::Shared | Access::Mutable)
                | (Access::Shared | Access::Mutable, Access::Owned)
                | (Access::Shared, Access::Mutable)
        );
        if access_differs {
            return true;
        }
        if value.head == expected.head {
            let is_covariant = matches!(typing, Typing::Traits | Typing::Interfaces) || value.def().is_none();
            let mut arguments = value.arguments.iter().zip(expected.arguments.iter());
            let differs_in_length = value.is_outside("tuple") && value.arguments.len() != expected.arguments.len();
            return differs_in_length
                || is_covariant && arguments.any(|(value, expected)| self.is_mismatch(value, expected, from));
        }
        let is_borrowed = expected.access != Access::Owned && typing == Typing::Traits;
        match (&value.head, &expected.head, typing) {
            (Head::Outside(name), ..) if grammar.wrappers.has(name) => !is_borrowed && typing == Typing::Traits,
            (Head::Outside(name), Head::Outside(wanted), _) => {
                !grammar.converts.get(name.as_str()).is_some_and(|to| to.has(wanted))
            }
            (Head::Def(def), _, Typing::Traits) => !(is_borrowed && self.has_deref(def)),
            (Head::Def(def), _, Typing::Dynamic) => self.known_lineage(def).is_some_and(|scopes| {
                !scopes.iter().any(|scope| scope.open || self.extended(scope).as_ref() == expected.def())
            }),
            (Head::Def(_), Head::Def(_), Typing::Structural) => false,
            (Head::Def(def), _, Typing::Structural) => def.flavor() != Some(Flavor::Enum),
            (Head::Def(def), Head::Outside(wanted), Typing::Interfaces) => {
                !matches!(wanted.as_str(), "slice" | "map") || def.as_type().is_some_and(|t| t.made == Made::ByLiteral)
            }
            (Head::Outside(name), ..) if name == "tuple" => true,
            // A constant or a literal takes on any named type that is built on its own.
            (Head::Outside(_), Head::Def(def), Typing::Interfaces) => {
                def.as_type().is_some_and(|t| t.made == Made::ByLiteral)
            }
            (Head::Outside(_), Head::Def(def), Typing::Structural) => {
                def.flavor() != Some(Flavor::Enum)
                    && def.members().is_some_and(|at| !at.facts().defs_in(at.id).is_empty())
            }
            _ => true,
        }
    }
}
