//! `signature`: a call whose arguments do not suit what it calls.

use std::rc::Rc;

use itertools::Itertools;

use super::{Checked, Fault, Proof, Sound, Use};
use crate::conflict::listed;
use crate::lang::facts::{Arguments, Call, ExprKind, Flavor, Made, Style};
use crate::lang::resolve::{DefAt, ExprAt, Form, Misfit, Slot, TUPLE, Value, bind};
use crate::text::count;

impl Use<'_> {
    pub(super) fn call(&self, call: &Call) -> Checked {
        let callee = self.value(call.callee);
        if let Some(fault) = self.uncallable(&callee, call).or_else(|| self.abstract_class(&callee)) {
            return Some(Err(fault));
        }
        let made_by_macro = || Some(vec![self.world.made_by_macro(&self.expr.with(call.callee))?]);
        let Some(forms) = self.world.forms(&callee, &self.from).or_else(made_by_macro) else {
            return matches!(callee, Value::Type(_)).then(|| Ok(Sound::default()));
        };
        // A class method may be meant for subclasses, which have constructors of their own.
        let may_be_subclass = callee.ty().is_some_and(|ty| ty.flavor() == Some(Flavor::Parameter));
        if may_be_subclass || forms.iter().any(|form| form.is_guessed) {
            return self.guessed_call(forms.iter().exactly_one().ok()?, &call.arguments).map(Ok);
        }
        let best = forms.iter().map(|form| self.call_in_form(call, &callee, form)).find_or_first(Result::is_ok)?;
        let best = match best {
            Err(fault) if self.habits.ignores_declared_types => Err(self.at_run_time(fault, call, &callee, &forms[0])?),
            best => best,
        };
        match (best, callee.type_def()) {
            // The library's signatures say what types go in, and leave out rare parameters.
            (Err(fault), _) if forms[0].def.file.is_library() && !matches!(fault.proof, Proof::WasTyped(_)) => None,
            (Err(fault), Some(class)) => Some(Err(Fault { name: class.name.clone(), ..fault })),
            (Err(fault @ Fault { proof: Proof::Plain, .. }), None) if self.may_be_overridden(&forms[0]) => {
                Some(Err(Fault { proof: Proof::NoOtherDefinition, ..fault }))
            }
            (checked, _) => Some(checked),
        }
    }

    /// What is left of a fault where nothing enforces the declarations. `None` if the code that runs takes the call.
    fn at_run_time(&self, fault: Fault, call: &Call, callee: &Value, form: &Form) -> Option<Fault> {
        if form.def.signature().is_some_and(|signature| signature.is_overload) {
            let runs = form.def.with(*form.def.facts().named(form.def.scope, &form.def.name).last()?);
            let through = Some(Rc::new(form.through.clone()));
            let forms = self.world.forms(&Value::Function(runs, through), &self.from)?;
            let is_last_word =
                |form: &&Form| !form.is_guessed && form.def.signature().is_some_and(|own| !own.is_overload);
            self.call_in_form(call, callee, forms.first().filter(is_last_word)?).err()?;
        }
        // A class without a constructor may be given one by whatever it is passed to.
        let is_open = form.def.as_type().is_some_and(|ty| ty.made == Made::ByConstructor);
        let is_unsure = is_open || self.typing.only_describes(&form.def);
        Some(if is_unsure && matches!(fault.proof, Proof::Plain) {
            Fault { proof: Proof::WasSound, ..fault }
        } else {
            fault
        })
    }

    fn guessed_call(&self, form: &Form, arguments: &Arguments) -> Option<Sound> {
        let name = self.expr.facts().last_name(self.expr.id).filter(|_| self.counts_arguments(form, arguments))?;
        let Err(misfit) = bind(&form.slots, arguments) else { return Some(Sound::reaching(form.def.clone())) };
        let word = if let Misfit::NoSuchName(keyword) = &misfit { keyword.clone() } else { name.into() };
        let problem = match describe(misfit, &form.slots, arguments) {
            problem if form.def.as_type().is_some() => format!("{name}() is made from its fields, so {problem}"),
            problem => problem,
        };
        Some(Sound::doubting(Fault::misfit(&form.def, problem, Proof::WasSound), word, None))
    }

    fn may_be_overridden(&self, form: &Form) -> bool {
        self.habits.ignores_declared_types && form.through != Value::Unknown
    }

    fn call_in_form(&self, call: &Call, callee: &Value, form: &Form) -> Result<Sound, Fault> {
        let is_async = form.def.signature().is_some_and(|signature| signature.is_async);
        let sound = match self.counts_arguments(form, &call.arguments) {
            true => self.arguments(self.expr, &form.def, &form.slots, &form.through, &call.arguments)?,
            false => Sound::reaching(form.def.clone()),
        };
        if callee.ty().is_none() {
            self.awaiting(call.result, &form.def, is_async)?;
        }
        Ok(Sound { is_async: Some(is_async), ..sound })
    }

    fn counts_arguments(&self, form: &Form, arguments: &Arguments) -> bool {
        // A type that is made by a literal can also be copied from one value.
        let is_copy = !form.is_guessed
            && form.def.as_type().is_some_and(|ty| ty.made == Made::ByLiteral)
            && arguments.given.iter().any(|(name, _)| name.is_none());
        self.habits.counts_arguments
            && form.def.file.habits().counts_arguments
            && !is_copy
            && !self.may_spread(arguments)
    }

    fn may_spread(&self, arguments: &Arguments) -> bool {
        let [(_, only)] = arguments.given[..] else { return false };
        let is_single = || self.value(only).as_instance().is_some_and(|ty| !ty.is_outside(TUPLE));
        self.habits.spreads_results && matches!(self.expr.facts()[only].kind, ExprKind::Call(_)) && !is_single()
    }

    fn uncallable(&self, callee: &Value, call: &Call) -> Option<Fault> {
        let grammar = self.expr.file.grammar();
        match callee {
            // Without its own `toString(options)`, a class has only the one that every object has.
            Value::Outside(name, Some(of))
                if self.habits.counts_arguments && grammar.nullary.has(name) && !call.arguments.given.is_empty() =>
            {
                let class = of.as_instance()?.def().filter(|class| self.world.known_lineage(class).is_some())?;
                Some(Fault {
                    name: name.clone(),
                    ..Fault::misfit(class, format!("it has no {name}() that takes arguments"), Proof::WasSound)
                })
            }
            Value::Instance(ty) if ty.def().is_none() && ty.is_distinct(grammar) => {
                Some(Fault::misfit(callee.origin()?, "it is a value, and cannot be called", Proof::WasSound))
            }
            _ => Some(Fault::misfit(callee.origin()?, self.typing.uncallable(self.world, callee)?, Proof::WasSound)),
        }
    }

    /// Puts each argument in its slot, and compares the types.
    pub(super) fn arguments(
        &self,
        at: &ExprAt,
        def: &DefAt,
        slots: &[Slot],
        through: &Value,
        arguments: &Arguments,
    ) -> Result<Sound, Fault> {
        let bound = bind(slots, arguments)
            .map_err(|misfit| Fault::misfit(def, describe(misfit, slots, arguments), Proof::Plain))?;
        let mut sound = Sound::reaching(def.clone());
        for (position, slot) in bound {
            let value = self.world.value(&at.with(arguments.given[position].1));
            if value == Value::Unknown {
                continue;
            }
            match self.compare(&value, &self.world.expected(slot, through), position) {
                Ok(compared) => sound.typed.extend(compared),
                Err(fault)
                    if value.ty().is_none() || self.typing.is_fatal(self.world, &value, &slot.def, &slot.name) =>
                {
                    return Err(fault);
                }
                // A parameter that has a new name as well as a new type is not just described differently.
                Err(fault) => sound.doubt = Sound::doubting(fault, def.name.clone(), Some(slot.name.clone())).doubt,
            }
        }
        Ok(sound)
    }
}

fn describe(misfit: Misfit, slots: &[Slot], arguments: &Arguments) -> String {
    let is_plain_name = |name: &str| name.starts_with(|c: char| c.is_alphabetic() || c == '_');
    match misfit {
        Misfit::GivenTwice(name) => format!("{name} is given twice"),
        Misfit::NoSuchName(name) => format!("it takes no {name}"),
        Misfit::Unfilled(names) if names.iter().all(|name| is_plain_name(name)) => {
            format!("it needs {}, which {} not given", listed(&names), if names.len() == 1 { "is" } else { "are" })
        }
        Misfit::Unfilled(_) | Misfit::TooMany => {
            let most = slots.iter().filter(|slot| matches!(slot.style, Style::Position | Style::Either)).count();
            let given = arguments.given.iter().filter(|(name, _)| name.is_none()).count();
            format!("it takes {}, and gets {given}", count(most, "argument"))
        }
    }
}
