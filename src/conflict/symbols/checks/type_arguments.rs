//! `signature`: a generic type with too many or too few arguments.

use super::{Checked, Fault, Proof, Sound, Use};
use crate::lang::facts::{ExprId, ExprKind, Flavor};
use crate::lang::resolve::{Contracts, Value};
use crate::text::count;

impl Use<'_> {
    pub(super) fn type_arguments(&self, written: ExprId) -> Checked {
        let Some(Value::Type(ty)) = self.habits.counts_type_arguments.then(|| self.value(written)) else { return None };
        let (facts, def) = (self.expr.facts(), ty.def()?);
        if facts.last_name(written) != Some(&def.name) || matches!(facts[written].kind, ExprKind::Def(_)) {
            return None;
        }
        // Arguments that bind a contract's associated types leave the count open.
        let is_counted = def
            .flavor()
            .is_some_and(|flavor| flavor != Flavor::Contract || self.habits.contracts != Contracts::ByBlock);
        let (most, given) = (def.generics.len(), ty.arguments.len());
        Some(match is_counted && !(most.saturating_sub(def.default_generics.into())..=most).contains(&given) {
            true => Err(Fault::misfit(
                def,
                format!("it takes {}, and gets {given}", count(most, "type argument")),
                Proof::WasSound,
            )),
            false => Ok(Sound::default()),
        })
    }
}
