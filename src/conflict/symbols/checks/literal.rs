//! `signature`: a literal that lacks a field of its type, or has one too many.

use itertools::Itertools;

use super::{Checked, Fault, Use};
use crate::lang::facts::{Arguments, Condition, ExprKind, Flavor, Made, Name, Style};
use crate::lang::resolve::{DefAt, ExprAt, Slot, Ty, Value};

impl Use<'_> {
    /// A literal that names its type.
    pub(super) fn literal(&self, of: &Value, fields: &Arguments) -> Checked {
        let def = of.type_def().filter(|def| def.as_type().is_some_and(|ty| ty.made != Made::Unknown))?;
        let mut slots = self.world.fields(def)?;
        let is_keyed = fields.given.first().is_none_or(|(name, _)| name.is_some());
        for slot in &mut slots {
            slot.style = Style::Either;
            slot.optional |= is_keyed && self.habits.defaults_fields;
        }
        // A field that is gone is reported where it is named.
        if fields
            .given
            .iter()
            .filter_map(|(name, _)| name.as_ref())
            .any(|name| slots.iter().all(|slot| slot.name != *name))
        {
            return None;
        }
        Some(self.arguments(self.expr, def, &slots, of, fields))
    }

    /// A literal that takes the type which is expected of it. `others` are the fields that it may have besides.
    pub(super) fn literal_as(&self, literal: &ExprAt, wanted: &Ty, others: Others) -> Result<(), Fault> {
        let ExprKind::Literal(_, fields) = &literal.kind else { return Ok(()) };
        let is_made_by_literal = |def: &&DefAt| def.as_type().is_some_and(|ty| ty.made == Made::ByLiteral);
        let Some(def) = wanted.def().filter(is_made_by_literal) else { return Ok(()) };
        let Some(mut slots) = self.world.fields(def).filter(|slots| !slots.is_empty()) else { return Ok(()) };
        slots.iter_mut().for_each(|slot| slot.style = Style::Keyword);
        // Only a literal that is written in place must not have more fields than its type.
        let is_in_place = self.expr.file.path == literal.file.path && self.expr.facts().literal_is_operand(literal.id);
        // `declare module` may add fields to a type from elsewhere.
        let is_declared =
            |name: &Name| literal.file.defs_named(name).any(|def| def.conditions.contains(&Condition::Ambient));
        let is_unknown = |name: &&Name| slots.iter().all(|slot| slot.name != **name);
        let is_augmented =
            fields.given.iter().filter_map(|(name, _)| name.as_ref()).filter(is_unknown).any(is_declared);
        if others == Others::Any || !is_in_place || is_augmented || def.flavor() != Some(Flavor::Contract) {
            slots.push(Slot { style: Style::RestKeywords, optional: true, ..slots[0].clone() });
        }
        let spread: Option<Vec<_>> =
            fields.spread.iter().map(|&source| self.surely_copied(&self.world.value(&literal.with(source)))).collect();
        let spread = spread.filter(|spread| !spread.is_empty()).map(|names| names.concat());
        slots.iter_mut().for_each(|slot| slot.optional |= spread.iter().flatten().contains(&slot.name));
        let fields =
            Arguments { given: fields.given.clone(), spread: Vec::new(), partial: fields.partial && spread.is_none() };
        self.arguments(literal, def, &slots, &Value::Instance(wanted.clone()), &fields).map(drop)
    }

    /// The fields that `...value` gives. A `Partial<T>` gives none for certain. `None` if they are not known.
    fn surely_copied(&self, source: &Value) -> Option<Vec<Name>> {
        let ty = source.as_instance()?;
        match ty.def() {
            Some(def) if def.flavor() == Some(Flavor::Contract) => {
                Some(self.world.fields(def)?.into_iter().map(|slot| slot.name).collect())
            }
            None if self.expr.file.grammar().partial_types.has(ty.name()) => Some(Vec::new()),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Others {
    None,
    Any,
}
