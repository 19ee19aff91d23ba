//! Calls and literals: the right arguments and fields, and `await` where it is due.

use itertools::Itertools;

use super::{Judgement, Use};
use crate::conflict::listed;
use crate::conflict::symbols::verdict::{Fault, Proof, Sound};
use crate::lang::facts::{Access, Arguments, Call, ExprKind, Flavor, Made, Receiver, Style, UNKNOWN, Usage};
use crate::lang::resolve::{DefAt, ExprAt, Slot, Typing, Value};
use crate::text;

impl Use<'_> {
    pub(super) fn call(&self, call: &Call) -> Judgement {
        let callee = self.value(call.callee);
        if let Some(fault) = self
            .uncallable(&callee)
            .or_else(|| self.abstract_class(&callee))
            .or_else(|| self.fallen_back(&callee, call))
        {
            return Some(Err(fault));
        }
        let Some((def, slots)) = self.world.call_slots(&callee, &self.from) else {
            return matches!(callee, Value::Type(_)).then(|| Ok(Sound::default()));
        };
        let is_async = def.signature().is_some_and(|signature| signature.is_async);
        // A typed dictionary can also be made from another.
        let is_copy = def.as_type().is_some_and(|ty| ty.made == Made::ByLiteral)
            && call.arguments.given.iter().any(|(name, _)| name.is_none());
        let check = || {
            let is_free = self.typing == Typing::Loose
                || def.file.typing() == Typing::Loose
                || is_copy
                || self.may_spread(&call.arguments);
            let typed = if is_free { Vec::new() } else { self.arguments(self.expr, &def, &slots, &call.arguments)? };
            self.awaiting(call, &callee, &def, is_async)?;
            Ok(Sound { def: Some(def.clone()), is_async, typed, ..Sound::default() })
        };
        let named = |fault: Fault| match callee.ty().and_then(|ty| ty.def()) {
            Some(class) => Fault { name: class.name.clone(), ..fault },
            None => fault,
        };
        Some(check().map_err(named))
    }

    /// Where functions return several values, one call's results can be all the arguments of another.
    fn may_spread(&self, arguments: &Arguments) -> bool {
        let [(_, only)] = arguments.given[..] else { return false };
        let is_single = self.value(only).as_instance().is_some_and(|ty| !ty.is_outside("tuple"));
        self.typing == Typing::Interfaces && matches!(self.expr.facts()[only].kind, ExprKind::Call(_)) && !is_single
    }

    fn uncallable(&self, callee: &Value) -> Option<Fault> {
        let problem = match callee {
            Value::Type(ty) if self.typing == Typing::Traits && ty.def()?.as_type()?.made == Made::ByLiteral => {
                "it has named fields"
            }
            Value::Instance(ty)
                if ty.is_distinct(self.expr.file.grammar())
                    && (ty.def().is_none() || self.typing == Typing::Traits) =>
            {
                "it is a value, and cannot be called"
            }
            Value::Function(def, Some(of)) if self.typing == Typing::Traits && of.as_instance().is_some() => {
                let signature = def.signature()?;
                let access = |value: &Value| value.ty().map(|ty| ty.access);
                let wanted = signature.params.first().and_then(|own| access(&self.world.value(&def.with(own.value))));
                match (signature.receiver, wanted, access(of)) {
                    (Receiver::None, ..) => "it takes no self",
                    (_, Some(Access::Mutable), Some(Access::Shared))
                        if def.facts()[def.scope].includes.is_empty() && of.ty()?.is_distinct(def.file.grammar()) =>
                    {
                        "it takes &mut self, and gets a shared reference"
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(Fault::signature(callee.origin()?, problem, Proof::WasSound))
    }

    /// Without its own `toString(options)`, a class has only the one that every object has.
    fn fallen_back(&self, callee: &Value, call: &Call) -> Option<Fault> {
        let Value::Outside(name, Some(of)) = callee else { return None };
        let is_misfit = self.expr.file.grammar().nullary.has(name)
            && !call.arguments.given.is_empty()
            && self.typing == Typing::Structural;
        let class = of.as_instance()?.def().filter(|class| is_misfit && self.world.known_lineage(class).is_some())?;
        Some(Fault {
            name: name.clone(),
            ..Fault::signature(class, format!("it has no {name}() that takes arguments"), Proof::WasSound)
        })
    }

    fn abstract_class(&self, callee: &Value) -> Option<Fault> {
        let Value::Type(ty) = callee else { return None };
        let named = self.expr.facts().last_name(self.expr.id);
        let class = ty.def().filter(|_| self.typing == Typing::Dynamic && named == Some(ty.name()))?;
        let scopes = self.world.known_lineage(class)?;
        let flavors = scopes.iter().filter_map(|scope| self.world.extended(scope)?.flavor());
        flavors.into_iter().find(|flavor| matches!(flavor, Flavor::Abstract | Flavor::Contract))?;
        let required =
            self.world.required_in(&scopes).into_iter().next().filter(|_| scopes.iter().all(|scope| !scope.open))?;
        Some(Fault::signature(
            &required,
            format!("{} does not define it, and so cannot be made", class.name),
            Proof::WasSound,
        ))
    }

    fn awaiting(&self, call: &Call, callee: &Value, def: &DefAt, is_async: bool) -> Result<(), Fault> {
        if !matches!(self.typing, Typing::Dynamic | Typing::Traits) || !matches!(callee, Value::Function(..)) {
            return Ok(());
        }
        let result = self.world.value(self.expr);
        let is_plain = match result.as_instance() {
            Some(ty) => !ty.is_outside("Future") && ty.is_distinct(self.expr.file.grammar()),
            None => {
                def.signature().is_some_and(|signature| signature.returns == UNKNOWN) && self.typing == Typing::Dynamic
            }
        };
        match (call.result, is_async) {
            (Usage::Used | Usage::Dropped, true) => {
                Err(Fault::signature(def, "it is async, and the call is not awaited", Proof::WasAsync(false)))
            }
            (Usage::Awaited, false) if is_plain => {
                Err(Fault::signature(def, "it is not async, and the call is awaited", Proof::WasAsync(true)))
            }
            _ => Ok(()),
        }
    }

    /// Puts each argument in its slot. Returns the positions whose types could be compared.
    pub(super) fn arguments(
        &self,
        at: &ExprAt,
        def: &DefAt,
        slots: &[Slot],
        arguments: &Arguments,
    ) -> Result<Vec<usize>, Fault> {
        let misfit = |problem: String| Fault::signature(def, problem, Proof::None);
        let has = |style| slots.iter().any(|slot| slot.style == style);
        let mut positional = slots.iter().positions(|slot| matches!(slot.style, Style::Position | Style::Either));
        let (most, given) =
            (positional.clone().count(), arguments.given.iter().filter(|(name, _)| name.is_none()).count());
        let (mut filled, mut typed) = (vec![false; slots.len()], Vec::new());
        for (position, (name, value)) in arguments.given.iter().enumerate() {
            let is_named =
                |slot: &Slot| Some(&slot.name) == name.as_ref() && matches!(slot.style, Style::Either | Style::Keyword);
            let index = if name.is_some() { slots.iter().position(is_named) } else { positional.next() };
            match (index, name) {
                // A name that stands twice is a redefinition.
                (_, Some(_)) if arguments.given[..position].iter().any(|(earlier, _)| earlier == name) => {}
                (Some(index), Some(name)) if filled[index] => return Err(misfit(format!("{name} is given twice"))),
                (None, Some(name)) if !has(Style::RestKeywords) => return Err(misfit(format!("it takes no {name}"))),
                (None, None) if !has(Style::RestPositions) => {
                    return Err(misfit(format!("it takes {}, and gets {given}", text::count(most, "argument"))));
                }
                (Some(index), _) if name.is_some() || !arguments.partial => {
                    filled[index] = true;
                    typed.extend(self.fill(&slots[index], &self.world.value(&at.with(*value)), position)?);
                }
                _ => {}
            }
        }
        let unfilled =
            slots.iter().zip(filled).filter(|(slot, filled)| !filled && !slot.optional && !arguments.partial);
        match &unfilled.map(|(slot, _)| slot.name.as_str()).collect_vec()[..] {
            [] => Ok(typed),
            names if names.iter().any(|name| !name.starts_with(|c: char| c.is_alphabetic() || c == '_')) => {
                Err(misfit(format!("it takes {}, and gets {given}", text::count(most, "argument"))))
            }
            names => Err(misfit(format!(
                "it needs {}, which {} not given",
                listed(names),
                if names.len() == 1 { "is" } else { "are" }
            ))),
        }
    }

    pub(super) fn literal(&self, of: &Value, fields: &Arguments) -> Judgement {
        let ty = of.ty()?;
        let def = ty.def()?;
        let mut slots =
            self.world.field_slots(ty).filter(|_| def.as_type().is_some_and(|ty| ty.made != Made::Unknown))?;
        let is_keyed = fields.given.first().is_none_or(|(name, _)| name.is_some());
        for slot in &mut slots {
            slot.style = Style::Either;
            slot.optional |= is_keyed && self.typing == Typing::Interfaces;
        }
        // A field that is gone is reported where it is named.
        let is_gone = |name| !slots.iter().any(|slot| slot.name == name);
        if fields.given.iter().filter_map(|(name, _)| name.clone()).any(is_gone) {
            return None;
        }
        Some(self.arguments(self.expr, def, &slots, fields).map(|typed| Sound {
            def: Some(def.clone()),
            typed,
            ..Sound::default()
        }))
    }
}
