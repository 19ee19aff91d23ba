//! `signature`: a match that does not cover a variant.

use super::{Checked, Fault, Proof, Sound, Use};
use crate::lang::facts::{ExprId, Flavor};
use crate::lang::resolve::DefAt;

impl Use<'_> {
    pub(super) fn exhaustive(&self, named: &[ExprId]) -> Checked {
        let is_variant = |def: &DefAt| def.flavor() == Some(Flavor::Variant);
        let named: Vec<DefAt> =
            named.iter().map(|&id| self.value(id).origin().cloned().filter(is_variant)).collect::<Option<_>>()?;
        let owner = named.first()?.owner()?;
        let all = owner.members().filter(|scope| !scope.open)?;
        let is_demanded =
            |def: &DefAt| def.conditions == owner.conditions && !self.typing.may_omit(self.world, def, &self.from);
        Some(match all.defs().find(|def| is_variant(def) && !named.contains(def) && is_demanded(def)) {
            Some(variant) => {
                Err(Fault::misfit(&variant, format!("the match on {} does not cover it", owner.name), Proof::WasSound))
            }
            None => Ok(Sound::reaching(owner.clone())),
        })
    }
}
