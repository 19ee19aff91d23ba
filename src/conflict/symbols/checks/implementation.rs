//! `signature`: a type that lacks a member which its contract or base requires.

use super::{Checked, Fault, Proof, Sound, Use};
use crate::lang::facts::{Flavor, Space};
use crate::lang::resolve::{Contracts, DefAt, Found, Lookup, ScopeAt, Ty, Value};

impl Use<'_> {
    pub(super) fn implements(&self, scope: &ScopeAt, contract: Value) -> Checked {
        let contract = self.world.instantiate(contract).type_def()?.clone();
        let checked = match self.habits.contracts {
            Contracts::Unchecked => return None,
            Contracts::ByBlock => self.block_implements(scope, &contract),
            Contracts::WhenDefined | Contracts::WhenMade => self.extends(scope, &contract),
        };
        Some(checked.map(|()| Sound::reaching(contract)))
    }

    fn block_implements(&self, block: &ScopeAt, contract: &DefAt) -> Result<(), Fault> {
        let Some(declared) = contract.members() else { return Ok(()) };
        let is_plain = |scope: &ScopeAt| !scope.open && scope.macros.is_empty();
        let counterpart =
            |of: &DefAt, within: &ScopeAt| self.world.defined_in(within, &of.name, within).into_iter().next();
        for own in block.defs() {
            match counterpart(&own, &declared) {
                Some(declared) => self.overrides(&own, &declared)?,
                None if is_plain(&declared) => return Err(Fault::gone(own.name.clone(), Proof::WasSound)),
                None => {}
            }
        }
        let is_demanded = |def: &DefAt| {
            def.conditions.len() <= contract.conditions.len() && !self.typing.may_omit(self.world, def, block)
        };
        let mut required = self.world.required_in(&[declared]).into_iter().filter(is_demanded);
        match required.find(|def| is_plain(block) && counterpart(def, block).is_none()) {
            Some(def) => Err(unmet(&def, block.facts().scope_name(block.id))),
            None => Ok(()),
        }
    }

    fn extends(&self, scope: &ScopeAt, base: &DefAt) -> Result<(), Fault> {
        let Some(class) = self.world.extended(scope) else { return Ok(()) };
        let is_special = |name: &str| name.starts_with("__") || name == class.file.grammar().constructor;
        for own in scope.defs().filter(|own| own.signature().is_some() && !is_special(&own.name)) {
            if let Value::Function(declared, _) =
                self.world.member(&base.instance(), &own.name, Space::Value, scope).value()
            {
                self.overrides(&own, &declared)?;
            }
        }
        if self.habits.contracts != Contracts::WhenDefined || class.flavor() != Some(Flavor::Concrete) {
            return Ok(());
        }
        if base.flavor() == Some(Flavor::Contract) {
            return self.meets(&class.instance(), base);
        }
        let required = self.world.required_in(&self.world.known_lineage(&class).unwrap_or_default());
        required.first().map_or(Ok(()), |def| Err(unmet(def, Some(&class.name))))
    }

    /// Whether a value has all that a contract asks for.
    pub(super) fn meets(&self, value: &Value, contract: &DefAt) -> Result<(), Fault> {
        if value.type_def() == Some(contract) {
            return Ok(());
        }
        for required in self.world.required_in(&self.world.known_lineage(contract).unwrap_or_default()) {
            match self.world.member(value, &required.name, Space::Any, &self.from) {
                Lookup::Missing(_) => {
                    let mut fault = unmet(&required, value.ty().map(Ty::name));
                    fault.defs.extend(value.type_def().cloned());
                    return Err(fault);
                }
                Lookup::Found(Found { value: Value::Function(own, _), .. }) => self.overrides(&own, &required)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// A class that is made by its own name while it has required members.
    pub(super) fn abstract_class(&self, callee: &Value) -> Option<Fault> {
        let (Value::Type(ty), Contracts::WhenMade) = (callee, self.habits.contracts) else { return None };
        let class = ty.def().filter(|class| self.expr.facts().last_name(self.expr.id) == Some(&class.name))?;
        let scopes = self.world.known_lineage(class).filter(|scopes| scopes.iter().all(|scope| !scope.open))?;
        let mut flavors = scopes.iter().filter_map(|scope| self.world.extended(scope)?.flavor());
        flavors.find(|flavor| matches!(flavor, Flavor::Abstract | Flavor::Contract))?;
        let required = self.world.required_in(&scopes).into_iter().next()?;
        Some(Fault::misfit(
            &required,
            format!("{} does not define it, and so cannot be made", class.name),
            Proof::WasSound,
        ))
    }
}

fn unmet(required: &DefAt, by: Option<&str>) -> Fault {
    let problem =
        format!("{} is required, and {} does not define it", required.name, by.unwrap_or("the implementation"));
    Fault::misfit(required, problem, Proof::WasSound)
}
