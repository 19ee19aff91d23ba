//! A method that no longer stands in for its base's: `dangling` if that was renamed, `signature` if it changed.

use super::{Checked, Fault, Proof, Sound, Use};
use crate::lang::facts::{Access, Signature, Space, Style, UNKNOWN};
use crate::lang::resolve::{DefAt, Lookup, Overrides, Value};
use crate::text::count;

/// The fewest and the most arguments that can be given by position.
fn arity(signature: &Signature) -> (usize, usize) {
    let positional = || signature.params.iter().filter(|param| matches!(param.style, Style::Position | Style::Either));
    let is_unbounded = signature.params.iter().any(|param| param.style == Style::RestPositions);
    (positional().filter(|param| !param.optional).count(), if is_unbounded { usize::MAX } else { positional().count() })
}

fn explicit_params(signature: &Signature) -> usize {
    signature.params.len().saturating_sub(usize::from(signature.has_receiver()))
}

impl Use<'_> {
    pub(super) fn keeps_overriding(&self, method: &DefAt) -> Checked {
        match self.world.base_member(&method.with(method.scope), &method.name, Space::Value, &self.from) {
            Lookup::Found(found) => Some(Ok(Sound::reaching(found.via?))),
            Lookup::Missing(_) => Some(Err(Fault::gone(method.name.clone(), Proof::WasRenamed))),
            Lookup::Unknown => None,
        }
    }

    /// Whether a method can stand in for the one that its contract or base declares.
    pub(super) fn overrides(&self, own: &DefAt, declared: &DefAt) -> Result<(), Fault> {
        let is_plain = |signature: &&Signature| !signature.wrapped && !signature.is_overload;
        let (Some(given), Some(wanted)) = (own.signature().filter(is_plain), declared.signature().filter(is_plain))
        else {
            return Ok(());
        };
        let ((given_least, given_most), (wanted_least, wanted_most)) = (arity(given), arity(wanted));
        let owner = own.facts().scope_name(own.scope).unwrap_or("its implementation");
        let differs = match self.habits.overrides {
            Overrides::Overlapping if given.receiver != wanted.receiver => return Ok(()),
            Overrides::Overlapping => given_least > wanted_most || given_most < wanted_least,
            Overrides::NoMoreParameters => given_least > wanted_most,
            Overrides::Exact => (given_least, given_most) != (wanted_least, wanted_most),
        };
        let problem = if differs {
            format!(
                "it takes {}, and that of {owner} takes {}",
                count(explicit_params(wanted), "argument"),
                explicit_params(given)
            )
        } else if self.habits.overrides == Overrides::Overlapping
            && given.is_async != wanted.is_async
            && self.is_plainly_sync(if given.is_async { declared } else { own })
        {
            format!("only one of it and that of {owner} is async")
        } else if let Some((given, wanted)) = self.differing_types((own, given), (declared, wanted)) {
            format!("it has {}, where that of {owner} has {}", self.describe(&wanted), self.describe(&given))
        } else {
            return Ok(());
        };
        let proof = if self.habits.ignores_declared_types { Proof::WasSoundWith(own.clone()) } else { Proof::WasSound };
        Err(Fault { defs: vec![declared.clone(), own.clone()], ..Fault::misfit(declared, problem, proof) })
    }

    /// A function that is not async may still give something that can be awaited.
    fn is_plainly_sync(&self, function: &DefAt) -> bool {
        let returns = function.signature().map_or(UNKNOWN, |signature| signature.returns);
        returns == UNKNOWN || self.is_never_awaited(&self.world.value(&function.with(returns)))
    }

    fn differing_types(
        &self,
        (own, given): (&DefAt, &Signature),
        (declared, wanted): (&DefAt, &Signature),
    ) -> Option<(Value, Value)> {
        let results = [(given.returns, wanted.returns)];
        let pairs: Vec<_> = match self.habits.overrides {
            Overrides::Overlapping => return None,
            Overrides::NoMoreParameters => results.into(),
            Overrides::Exact => given
                .params
                .iter()
                .zip(&wanted.params)
                .map(|(given, wanted)| (given.value, wanted.value))
                .chain(results)
                .collect(),
        };
        let mut values = pairs
            .into_iter()
            .map(|(given, wanted)| (self.world.value(&own.with(given)), self.world.value(&declared.with(wanted))));
        values.find(|(given, wanted)| {
            let access = |value: &Value| value.ty().map(|ty| ty.access).filter(|access| *access != Access::Unsure);
            let is_self = wanted.ty().is_some_and(|ty| ty.name() == "Self") && access(given).is_some();
            is_self && access(given) != access(wanted) || self.world.is_mismatch(given, wanted, &self.from)
        })
    }
}
