//! Definitions that cannot both have their name.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{DefAt, Lookup, ScopeAt, Value, World};
use crate::lang::facts::{DefKind, Name, Repeat, ScopeKind, Space};

impl World<'_> {
    /// The other definitions that claim this one's name in its scope, whichever file they are in.
    pub fn rivals(&self, def: &DefAt) -> Vec<DefAt> {
        if def.repeat == Repeat::Freely { Vec::new() } else { self.rivals_among(def, self.namesakes(def)) }
    }

    /// As `rivals`, without reading other files unless this one has the name twice.
    pub fn rivals_in_file(&self, def: &DefAt) -> Vec<DefAt> {
        let names: Rc<FxHashMap<Name, usize>> = self.remember(&def.file.path, || {
            Rc::new(def.facts().defs.iter().map(|def| def.name.clone()).counts_with_hasher(Default::default()))
        });
        if names[&def.name] > 1 { self.rivals(def) } else { Vec::new() }
    }

    fn rivals_among(&self, def: &DefAt, namesakes: Vec<DefAt>) -> Vec<DefAt> {
        let is_rival = |other: &DefAt| {
            other != def
                && other.repeat != Repeat::Freely
                && def.file.rules().coexist(self, def, other)
                && def.file.typing().share_a_name(self, def, other)
        };
        namesakes.into_iter().filter(is_rival).collect()
    }

    fn namesakes(&self, def: &DefAt) -> Vec<DefAt> {
        let scope = def.with(def.scope);
        // What an implementation of a trait defines belongs to that trait.
        let is_own = |scope: &ScopeAt| scope.kind == ScopeKind::Members || scope.includes.is_empty();
        let is_spread = is_own(&scope) && def.file.rules().can_clash_elsewhere(def.facts(), def);
        match is_spread.then(|| self.extended(&scope)).flatten() {
            Some(owner) => {
                let files = [
                    self.files_of(&owner, (def.space != Space::Key).then_some((def.name.as_str(), &scope))),
                    vec![def.file.clone()],
                ]
                .concat();
                let scopes = self.scopes_of(&owner, &files).into_iter().filter(is_own);
                scopes.flat_map(|scope| self.defined_in(&scope, &def.name, &scope)).collect()
            }
            None => self.defined_in(&scope, &def.name, &scope),
        }
    }

    /// What an import leads to in any namespace. `None` for another kind of definition.
    pub fn imported(&self, def: &DefAt) -> Option<Value> {
        let DefKind::Import(source) = def.kind else { return None };
        Some(self.reach_in(&def.with(source), Space::Any).value())
    }

    /// Whether two definitions surely take their name in one namespace, where types and values have one each.
    pub fn fill_one_namespace(&self, one: &DefAt, other: &DefAt) -> bool {
        [Space::Type, Space::Value].into_iter().any(|space| self.fills(one, space) && self.fills(other, space))
    }

    fn fills(&self, def: &DefAt, space: Space) -> bool {
        let DefKind::Import(source) = def.kind else { return def.space.meets(space) };
        let Lookup::Found(found) = self.reach_in(&def.with(source), space) else { return false };
        match found.value {
            // The standard library capitalises its types. Another library's name may be anything.
            Value::Outside(..) => {
                let is_standard =
                    found.value.outside_path().last().is_some_and(|root| def.file.grammar().standard.has(root));
                space == Space::Type && is_standard && def.name.starts_with(char::is_uppercase)
            }
            Value::Unknown => found.via.is_some_and(|via| !matches!(via.kind, DefKind::Import(_))),
            _ => true,
        }
    }
}
