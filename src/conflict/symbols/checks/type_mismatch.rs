//! `signature`: a value that is not of the type which is expected.

use itertools::Itertools;

use super::literal::Others;
use super::{Checked, Fault, Proof, Sound, Use};
use crate::lang::facts::{Access, ExprId, ExprKind, Flavor};
use crate::lang::resolve::{ExprAt, FUNCTION, OPTIONAL, TUPLE, Ty, UNION, Value};

impl Use<'_> {
    pub(super) fn fits(&self, value: ExprId, expected: ExprId) -> Checked {
        let value = self.value(value);
        // It has no type to compare, but shows that the use worked before the name became a function.
        if value == Value::Unknown {
            return Some(Ok(Sound::default()));
        }
        // Where nothing enforces a declaration, only a literal's missing field is sure to matter.
        if self.habits.ignores_declared_types && value.ty().is_some() {
            return None;
        }
        self.compare(&value, &self.value(expected), 0).map(|typed| typed.map(|_| Sound::typed())).transpose()
    }

    /// Returns the position if the types could be compared.
    pub(super) fn compare(&self, value: &Value, expected: &Value, position: usize) -> Result<Option<usize>, Fault> {
        let Some(wanted) = expected.as_instance().filter(|_| *value != Value::Unknown) else { return Ok(None) };
        self.is_no_stray_function(value, expected)?;
        if let Err(mut fault) = self.has_parts_of(value, wanted, Others::None) {
            // A type without a name is known by the declaration in which it stands.
            fault.defs.retain(|def| !def.name.starts_with('{') || expected.origin().is_none());
            fault.defs.extend(expected.origin().cloned());
            return Err(Fault { proof: Proof::WasTyped(position), ..fault });
        }
        if self.differs(value, wanted) {
            let problem = format!("{} is expected, and {} is given", self.describe(expected), self.describe(value));
            return self.type_fault(&[expected, value], problem, position).map_or(Ok(None), Err);
        }
        Ok(Some(position))
    }

    /// A variable that has become a function is still named without a call.
    fn is_no_stray_function(&self, value: &Value, expected: &Value) -> Result<(), Fault> {
        match (value, expected) {
            (Value::Function(def, _), Value::Instance(wanted)) if self.typing.refuses_function(wanted) => {
                let problem = format!("it is a function, and is used as {}", self.describe(expected));
                Err(Fault::misfit(def, problem, Proof::WasSound))
            }
            _ => Ok(()),
        }
    }

    fn differs(&self, value: &Value, wanted: &Ty) -> bool {
        match value {
            Value::Instance(ty) => self.typing.is_mismatch(self.world, ty, wanted, &self.from),
            // A variant that has gained fields is no longer a value of its enum.
            Value::Type(ty) => ty.flavor() == Some(Flavor::Variant) && wanted.flavor() == Some(Flavor::Enum),
            Value::Literal(_) => {
                !self.habits.ignores_declared_types
                    && wanted.def().is_none()
                    && wanted.is_distinct(self.expr.file.grammar())
            }
            _ => false,
        }
    }

    /// Follows the expected type into literals, lists and closures, and holds an instance to a contract's members.
    fn has_parts_of(&self, value: &Value, wanted: &Ty, others: Others) -> Result<(), Fault> {
        let has_parts = self.habits.fits_by_members || self.habits.fits_literals && value.ty().is_none();
        if !has_parts {
            return Ok(());
        }
        let part = |value: &Value, wanted: Value| self.compare(value, &wanted, 0).map(drop);
        let written = |literal: &ExprAt, id: &ExprId| self.world.value(&literal.with(*id));
        match value {
            _ if wanted.is_outside(OPTIONAL) => {
                wanted.argument(0).as_instance().map_or(Ok(()), |inner| self.has_parts_of(value, inner, others))
            }
            Value::Literal(literal) if wanted.is_outside(UNION) => self.fits_a_choice(literal, wanted),
            Value::Literal(literal)
                if let ExprKind::Literal(_, fields) = &literal.kind
                    && self.expr.file.grammar().keyed_types.has(wanted.name()) =>
            {
                fields.given.iter().try_for_each(|(_, field)| part(&written(literal, field), wanted.argument(1)))
            }
            Value::Literal(literal) => self.literal_as(literal, wanted, others),
            Value::Instance(ty) => match (&ty.literal, wanted.def()) {
                (Some(list), None)
                    if let ExprKind::List(items) = &list.kind
                        && ty.head == wanted.head =>
                {
                    items.iter().try_for_each(|item| part(&written(list, item), wanted.argument(0)))
                }
                (Some(_), None) if ty.is_outside(FUNCTION) && wanted.is_outside(FUNCTION) => {
                    let result = |function: &Ty| function.argument(function.arguments.len().saturating_sub(1));
                    result(wanted)
                        .as_instance()
                        .map_or(Ok(()), |wanted| self.has_parts_of(&result(ty), wanted, Others::Any))
                }
                (_, None) if ty.head == wanted.head && !ty.is_outside(FUNCTION) && !ty.is_outside(UNION) => {
                    (0..ty.arguments.len()).try_for_each(|index| {
                        wanted
                            .argument(index)
                            .as_instance()
                            .map_or(Ok(()), |inner| self.has_parts_of(&ty.argument(index), inner, others))
                    })
                }
                (_, Some(contract))
                    if contract.flavor() == Some(Flavor::Contract)
                        && (ty.def().is_some() || ty.is_distinct(self.expr.file.grammar())) =>
                {
                    self.meets(value, contract)
                }
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// A literal must suit some choice of a union. A fault is told of the one whose tag it has.
    fn fits_a_choice(&self, literal: &ExprAt, union: &Ty) -> Result<(), Fault> {
        let ExprKind::Literal(_, fields) = &literal.kind else { return Ok(()) };
        let has_tag_of = |choice: &Ty| {
            let slots = choice.def().and_then(|def| self.world.fields(def)).unwrap_or_default();
            fields
                .given
                .iter()
                .cartesian_product(&slots)
                .filter(|((name, _), slot)| name.as_ref() == Some(&slot.name))
                .any(|((_, value), slot)| {
                    let (given, tag) =
                        (self.world.value(&literal.with(*value)), self.world.expected(slot, &Value::Unknown));
                    given.ty().and_then(Ty::text).is_some_and(|given| tag.ty().and_then(Ty::text) == Some(given))
                })
        };
        let mut faults = Vec::new();
        for index in 0..union.arguments.len() {
            let Value::Instance(choice) = union.argument(index) else { return Ok(()) };
            match self.has_parts_of(&Value::Literal(literal.clone()), &choice, Others::Any) {
                Err(fault) => faults.push((has_tag_of(&choice), fault)),
                Ok(()) if self.differs(&Value::Literal(literal.clone()), &choice) => {}
                Ok(()) => return Ok(()),
            }
        }
        faults.into_iter().rev().max_by_key(|(has_tag, _)| *has_tag).map_or(Ok(()), |(_, fault)| Err(fault))
    }

    /// Two values that must have one type, pointers aside.
    pub(super) fn alike(&self, one: ExprId, other: ExprId) -> Checked {
        let [one, other] = [one, other].map(|id| self.value(id).accessed(Access::Unsure));
        if one.ty().is_none() || other.ty().is_none() {
            let checked = self.is_no_stray_function(&one, &other).and(self.is_no_stray_function(&other, &one));
            return Some(checked.map(|()| Sound::default()));
        }
        let differ = |a: &Value, b: &Value| b.as_instance().is_none_or(|b| self.differs(a, b));
        let is_plain = one.as_instance().is_some_and(|ty| !self.expr.file.grammar().wrappers.has(ty.name()));
        if !(is_plain && differ(&one, &other) && differ(&other, &one)) {
            return Some(Ok(Sound::typed()));
        }
        self.type_fault(&[&one, &other], format!("{} is used as {}", self.describe(&one), self.describe(&other)), 0)
            .map(Err)
    }

    /// A fault about whichever has changed: the declarations that gave these values, or the function around the use.
    pub(super) fn type_fault(&self, values: &[&Value], problem: String, position: usize) -> Option<Fault> {
        let facts = self.expr.facts();
        let home =
            facts.enclosing(self.from.id).find_map(|scope| facts[scope].owner).map(|owner| self.expr.with(owner));
        let defs = values.iter().filter_map(|value| value.origin().cloned()).chain(home).collect_vec();
        let first = Fault::misfit(defs.first()?, problem, Proof::WasTyped(position));
        Some(Fault { defs, ..first })
    }

    /// A type as a message shows it.
    pub(super) fn describe(&self, value: &Value) -> String {
        let Some(ty) = value.ty() else { return "_".into() };
        let (pointer, mut arguments) =
            (self.typing.pointer(ty.access), ty.arguments.iter().map(|argument| self.describe(argument)));
        match ty.name().rsplit(':').next().unwrap_or_default() {
            _ if let Some(text) = ty.text() => format!("{text:?}"),
            TUPLE => format!("{pointer}({})", arguments.join(", ")),
            UNION => arguments.join(" | "),
            name if ty.arguments.iter().all(|argument| argument.ty().is_none()) => format!("{pointer}{name}"),
            name => format!("{pointer}{name}<{}>", arguments.join(", ")),
        }
    }
}
