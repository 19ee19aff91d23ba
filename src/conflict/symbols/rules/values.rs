//! Values that must be of a type.

use itertools::Itertools;

use super::{Judgement, Use};
use crate::conflict::symbols::verdict::{Fault, Proof, Sound};
use crate::lang::facts::{Access, ExprId, ExprKind, Flavor, Style};
use crate::lang::resolve::{DefAt, Slot, Typing, Value};
use crate::text;

/// A type as a message shows it.
pub fn describe(value: &Value) -> String {
    let Some(ty) = value.ty() else { return "_".into() };
    let arguments = ty.arguments.iter().map(describe).join(", ");
    let pointer = match ty.access {
        Access::Shared => "&",
        Access::Mutable if ty.def().is_some_and(|def| def.file.typing() == Typing::Interfaces) => "*",
        Access::Mutable => "&mut ",
        Access::Owned | Access::Unsure => "",
    };
    match ty.name() {
        "tuple" => format!("{pointer}({arguments})"),
        name if ty.arguments.iter().all(|argument| argument.ty().is_none()) => format!("{pointer}{name}"),
        name => format!("{pointer}{name}<{arguments}>"),
    }
}

/// A fault about whichever of these values' declarations has changed.
fn type_fault(values: [&Value; 2], home: Option<DefAt>, problem: String, position: usize) -> Option<Fault> {
    let defs = values.iter().filter_map(|value| value.origin().cloned()).chain(home).collect_vec();
    let first = Fault::signature(defs.first()?, problem, Proof::WasTyped(position));
    Some(Fault { defs, ..first })
}

fn compared(typed: Option<usize>) -> Sound {
    Sound { typed: typed.into_iter().collect(), ..Sound::default() }
}

impl Use<'_> {
    /// The function in which the use stands, whose own signature may be what changed.
    fn home(&self) -> Option<DefAt> {
        let facts = self.expr.facts();
        facts.enclosing(self.from.id).find_map(|scope| facts[scope].owner).map(|owner| self.expr.with(owner))
    }

    /// Returns the position if the types could be compared.
    pub(super) fn fill(&self, slot: &Slot, value: &Value, position: usize) -> Result<Option<usize>, Fault> {
        self.compare(value, &slot.value.clone().from(Some(&slot.def)), position)
    }

    pub(super) fn fits(&self, value: &Value, expected: &Value) -> Judgement {
        self.compare(value, expected, 0).map(|typed| typed.map(|_| compared(typed))).transpose()
    }

    fn compare(&self, value: &Value, expected: &Value, position: usize) -> Result<Option<usize>, Fault> {
        if *value == Value::Unknown || *expected == Value::Unknown {
            return Ok(None);
        }
        if let Err(mut fault) = self.has_members_of(value, expected) {
            // A type without a name is known by the declaration in which it stands.
            fault.defs.retain(|def| !def.name.starts_with('{') || expected.origin().is_none());
            fault.defs.extend(expected.origin().cloned());
            return Err(Fault { proof: Proof::WasTyped(position), ..fault });
        }
        if self.world.is_mismatch(value, expected, &self.from) {
            let problem = format!("{} is expected, and {} is given", describe(expected), describe(value));
            return type_fault([expected, value], self.home(), problem, position).map_or(Ok(None), Err);
        }
        Ok(Some(position))
    }

    /// Where types fit by their members: a literal must have the fields, and an instance the methods.
    fn has_members_of(&self, value: &Value, expected: &Value) -> Result<(), Fault> {
        let Some(wanted) = expected.as_instance().filter(|_| !matches!(self.typing, Typing::Traits | Typing::Loose))
        else {
            return Ok(());
        };
        match (value, wanted.def()) {
            _ if wanted.is_outside("Optional") => self.has_members_of(value, &wanted.argument(0)),
            (Value::Instance(ty), None) if ty.head == wanted.head => (0..ty.arguments.len())
                .try_for_each(|index| self.has_members_of(&ty.argument(index), &wanted.argument(index))),
            (Value::Instance(ty), Some(contract))
                if contract.flavor() == Some(Flavor::Contract)
                    && (ty.def().is_some() || ty.is_distinct(self.expr.file.grammar())) =>
            {
                self.meets(value, contract)
            }
            (Value::Literal(literal), Some(contract)) if contract.flavor() == Some(Flavor::Contract) => {
                let (ExprKind::Literal(_, fields), Some(mut slots)) = (&literal.kind, self.world.field_slots(wanted))
                else {
                    return Ok(());
                };
                // Only a literal that is written in place must not have more fields than its type.
                let is_in_place =
                    self.expr.file.path == literal.file.path && self.expr.facts().literal_is_operand(literal.id);
                if let Some(any) = slots.first().filter(|_| !is_in_place) {
                    slots.push(Slot { style: Style::RestKeywords, optional: true, ..any.clone() });
                }
                if slots.is_empty() { Ok(()) } else { self.arguments(literal, contract, &slots, fields).map(drop) }
            }
            _ => Ok(()),
        }
    }

    pub(super) fn alike(&self, one: Value, other: Value) -> Judgement {
        let (one, other) = (one.accessed(Access::Unsure), other.accessed(Access::Unsure));
        one.ty().and(other.ty())?;
        let is_wrapped = |value: &Value| value.ty().is_some_and(|ty| self.expr.file.grammar().wrappers.has(ty.name()));
        let differ = |a: &Value, b: &Value| self.world.is_mismatch(a, b, &self.from) || matches!(b, Value::Type(_));
        if is_wrapped(&one) || !differ(&one, &other) || !differ(&other, &one) || matches!(one, Value::Type(_)) {
            return Some(Ok(compared(Some(0))));
        }
        let problem = format!("{} is used as {}", describe(&one), describe(&other));
        type_fault([&one, &other], self.home(), problem, 0).map(Err)
    }

    pub(super) fn type_arguments(&self, written: ExprId) -> Judgement {
        let Value::Type(ty) = self.value(written) else { return None };
        let (facts, def) = (self.expr.facts(), ty.def()?);
        let is_named = facts.last_name(written) == Some(&def.name) && !matches!(facts[written].kind, ExprKind::Def(_));
        // Defaults, and arguments that bind associated types, leave the count open.
        let is_fixed = def.flavor().is_some_and(|flavor| flavor != Flavor::Contract || self.typing != Typing::Traits)
            && !def.head().contains(&b'=');
        let (wanted, given) = (def.generics.len(), ty.arguments.len());
        match is_named && !matches!(self.typing, Typing::Dynamic | Typing::Loose) {
            true if is_fixed && wanted != given => Some(Err(Fault::signature(
                def,
                format!("it takes {}, and gets {given}", text::count(wanted, "type argument")),
                Proof::WasSound,
            ))),
            is_judged => is_judged.then(|| Ok(Sound::default())),
        }
    }

    pub(super) fn step(&self, of: &Value, step: &str) -> Judgement {
        let (ty, grammar) = (of.as_instance()?, self.expr.file.grammar());
        let is_impossible = match step {
            "?" => ty.is_distinct(grammar) && grammar.yields.get(ty.name(), step).is_none(),
            "for" | "[]" | "operand" => ty.is_outside("Promise"),
            _ => return None,
        };
        if !is_impossible {
            return Some(Ok(compared(Some(0))));
        }
        let problem = format!("it gives {}, and is used as if it gave something else", describe(of));
        type_fault([of, &Value::Unknown], None, problem, 0).map(Err)
    }

    pub(super) fn unpack(&self, of: &Value, count: usize) -> Judgement {
        let ty = of.as_instance()?;
        let is_single = match self.typing {
            Typing::Interfaces => true,
            Typing::Traits => ty.is_distinct(self.expr.file.grammar()),
            _ => ty.is_outside("int") || ty.is_outside("bool") || ty.is_outside("None"),
        };
        let has = if ty.is_outside("tuple") { ty.arguments.len() } else { Some(1).filter(|_| is_single)? };
        if has == count {
            return Some(Ok(compared(Some(0))));
        }
        let problem = format!("it gives {}, and is used as {count}", text::count(has, "value"));
        type_fault([of, &Value::Unknown], None, problem, 0).map(Err)
    }
}
