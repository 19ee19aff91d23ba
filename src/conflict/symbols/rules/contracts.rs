//! What a type owes to its traits, interfaces and base classes, and a match to its enum.

use bstr::ByteSlice;
use itertools::Itertools;

use super::values::describe;
use super::{Judgement, Use};
use crate::conflict::symbols::verdict::{Fault, Proof, Sound};
use crate::lang::facts::{Access, DefKind, ExprId, Flavor, Receiver, Signature, Space, Style};
use crate::lang::resolve::{DefAt, Found, Head, Lookup, ScopeAt, Ty, Typing, Value};
use crate::text;

/// The fewest and the most arguments that can be given by position.
fn arity(signature: &Signature) -> (usize, usize) {
    let positional = || signature.params.iter().filter(|param| matches!(param.style, Style::Position | Style::Either));
    let is_unbounded = signature.params.iter().any(|param| param.style == Style::RestPositions);
    (positional().filter(|param| !param.optional).count(), if is_unbounded { usize::MAX } else { positional().count() })
}

fn members(scope: &ScopeAt) -> impl Iterator<Item = DefAt> {
    scope.facts().defs_in(scope.id).iter().map(|&id| scope.with(id))
}

impl Use<'_> {
    pub(super) fn exhaustive(&self, named: &[ExprId]) -> Judgement {
        let variant =
            |&id: &ExprId| self.value(id).origin().filter(|def| def.flavor() == Some(Flavor::Variant)).cloned();
        let named: Vec<DefAt> = named.iter().map(variant).collect::<Option<_>>()?;
        let owner = named.first()?.owner()?;
        let all = owner.members().filter(|scope| !scope.open)?;
        let is_left_out = |def: &DefAt| {
            def.flavor() == Some(Flavor::Variant)
                && def.conditions == owner.conditions
                && !named.contains(def)
                && !def.head().contains_str("Infallible")
        };
        Some(match members(&all).find(is_left_out) {
            Some(variant) => Err(Fault::signature(
                &variant,
                format!("the match on {} does not cover it", owner.name),
                Proof::WasSound,
            )),
            None => Ok(Sound { def: Some(owner), ..Sound::default() }),
        })
    }

    pub(super) fn implements(&self, scope: &ScopeAt, contract: Value) -> Judgement {
        let contract = self.world.instantiate(contract).ty()?.def()?.clone();
        let checked = match self.typing {
            Typing::Traits => self.implements_trait(scope, &contract.members()?),
            Typing::Loose => return None,
            _ => self.extends(scope, &contract),
        };
        Some(checked.map(|()| Sound { def: Some(contract), ..Sound::default() }))
    }

    fn implements_trait(&self, scope: &ScopeAt, contract: &ScopeAt) -> Result<(), Fault> {
        let is_plain = |scope: &ScopeAt| !scope.open && scope.macros.is_empty();
        let counterpart =
            |of: &DefAt, within: &ScopeAt| self.world.defined_in(within, &of.name, within).into_iter().next();
        for own in members(scope) {
            match counterpart(&own, contract) {
                Some(declared) => self.overrides(&own, &declared)?,
                None if is_plain(contract) => return Err(Fault::dangling(own.name.clone(), "", Proof::WasSound)),
                None => {}
            }
        }
        let is_unmet = |def: &DefAt| {
            is_plain(scope)
                && def.conditions.len() <= contract_conditions(contract)
                && counterpart(def, scope).is_none()
                && (self.world.extended(scope).is_some() || !def.head().contains_str("Sized"))
        };
        self.world
            .required_in(std::slice::from_ref(contract))
            .into_iter()
            .find(is_unmet)
            .map_or(Ok(()), |def| Err(unmet(&def, scope.facts().scope_name(scope.id))))
    }

    fn extends(&self, scope: &ScopeAt, base: &DefAt) -> Result<(), Fault> {
        let Some(class) = self.world.extended(scope) else { return Ok(()) };
        let instance = |def: &DefAt| Value::Instance(Ty::new(Head::Def(def.clone()), []));
        let is_special = |name: &str| name.starts_with("__") || name == class.file.grammar().constructor;
        for own in members(scope).filter(|own| own.signature().is_some() && !is_special(&own.name)) {
            if let Value::Function(declared, _) =
                self.world.member(&instance(base), &own.name, Space::Value, scope).value()
            {
                self.overrides(&own, &declared)?;
            }
        }
        match (self.typing, class.flavor(), base.flavor()) {
            (Typing::Structural, Some(Flavor::Concrete), Some(Flavor::Contract)) => self.meets(&instance(&class), base),
            (Typing::Structural, Some(Flavor::Concrete), _) => {
                let required = self.world.required_in(&self.world.known_lineage(&class).unwrap_or_default());
                required.first().map_or(Ok(()), |def| Err(unmet(def, Some(&class.name))))
            }
            _ => Ok(()),
        }
    }

    /// Whether a value has all that an interface asks for.
    pub(super) fn meets(&self, value: &Value, contract: &DefAt) -> Result<(), Fault> {
        for required in self.world.required_in(&self.world.known_lineage(contract).unwrap_or_default()) {
            match self.world.member(value, &required.name, Space::Any, &self.from) {
                Lookup::Missing(_) => {
                    let mut fault = unmet(&required, value.ty().map(Ty::name));
                    fault.defs.extend(value.ty().and_then(Ty::def).cloned());
                    return Err(fault);
                }
                Lookup::Found(Found { value: Value::Function(own, _), .. }) => self.overrides(&own, &required)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether a method can stand in for the one that its contract or base declares.
    fn overrides(&self, own: &DefAt, declared: &DefAt) -> Result<(), Fault> {
        let (DefKind::Function(given), DefKind::Function(wanted)) = (&own.kind, &declared.kind) else { return Ok(()) };
        if given.wrapped || wanted.wrapped || self.typing == Typing::Dynamic && given.receiver != wanted.receiver {
            return Ok(());
        }
        let ((given_least, given_most), (wanted_least, wanted_most)) = (arity(given), arity(wanted));
        let owner = own.facts().scope_name(own.scope).unwrap_or("its implementation");
        let is_exact = matches!(self.typing, Typing::Traits | Typing::Interfaces);
        let differs = match self.typing {
            Typing::Structural => given_least > wanted_most,
            Typing::Dynamic => given_least > wanted_most || given_most < wanted_least,
            _ => (given_least, given_most) != (wanted_least, wanted_most),
        };
        let explicit = |signature: &Signature| {
            signature.params.len().saturating_sub(usize::from(signature.receiver != Receiver::None))
        };
        let types = given.params.iter().zip(&wanted.params).map(|(given, wanted)| (given.value, wanted.value));
        let types = types
            .filter(|_| is_exact)
            .chain([(given.returns, wanted.returns)].into_iter().filter(|_| self.typing != Typing::Dynamic));
        let types = types
            .map(|(given, wanted)| (self.world.value(&own.with(given)), self.world.value(&declared.with(wanted))))
            .collect_vec();
        let is_mismatch = |(given, wanted): &&(Value, Value)| {
            let access = |value: &Value| value.ty().map(|ty| ty.access).filter(|access| *access != Access::Unsure);
            let is_self = wanted.ty().is_some_and(|ty| ty.name() == "Self") && access(given).is_some();
            is_self && access(given) != access(wanted) || self.world.is_mismatch(given, wanted, &self.from)
        };
        let problem = if differs {
            format!(
                "it takes {}, and that of {owner} takes {}",
                text::count(explicit(wanted), "argument"),
                explicit(given)
            )
        } else if self.typing == Typing::Dynamic && given.is_async != wanted.is_async {
            format!("only one of it and that of {owner} is async")
        } else if let Some((given, wanted)) = types.iter().find(is_mismatch) {
            format!("it has {}, where that of {owner} has {}", describe(wanted), describe(given))
        } else {
            return Ok(());
        };
        Err(Fault { defs: vec![declared.clone(), own.clone()], ..Fault::signature(declared, problem, Proof::WasSound) })
    }
}

fn contract_conditions(contract: &ScopeAt) -> usize {
    contract.owner.map_or(0, |owner| contract.facts()[owner].conditions.len())
}

fn unmet(required: &DefAt, by: Option<&str>) -> Fault {
    Fault::signature(
        required,
        format!("{} is required, and {} does not define it", required.name, by.unwrap_or("the implementation")),
        Proof::WasSound,
    )
}
