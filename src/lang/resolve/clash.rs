//! Definitions that cannot both have their name.

use super::{DefAt, Lookup, ScopeAt, Typing, Value, World};
use crate::lang::facts::{DefKind, Repeat, ScopeKind, Space};

impl World<'_> {
    /// The other definitions that claim this one's name in its scope, whichever file they are in.
    pub fn rivals(&self, def: &DefAt) -> Vec<DefAt> {
        if def.repeat == Repeat::Freely {
            return Vec::new();
        }
        let is_rival = |other: &DefAt| {
            other != def
                && other.repeat != Repeat::Freely
                && def.file.rules().coexist(self, def, other)
                && self.share_a_namespace(def, other)
        };
        self.namesakes(def).into_iter().filter(is_rival).collect()
    }

    fn namesakes(&self, def: &DefAt) -> Vec<DefAt> {
        let scope = def.with(def.scope);
        // What an implementation of a trait defines belongs to that trait.
        let is_own = |scope: &ScopeAt| scope.kind == ScopeKind::Members || scope.includes.is_empty();
        let is_spread = is_own(&scope) && def.file.rules().can_clash_elsewhere(def.facts(), def);
        match is_spread.then(|| self.extended(&scope)).flatten() {
            Some(owner) => {
                let files = [self.files_of(&owner), vec![def.file.clone()]].concat();
                let scopes = self.scopes_of(&owner, &files).into_iter().filter(is_own);
                scopes.flat_map(|scope| self.defined_in(&scope, &def.name, &scope)).collect()
            }
            None => self.defined_in(&scope, &def.name, &scope),
        }
    }

    fn share_a_namespace(&self, one: &DefAt, other: &DefAt) -> bool {
        let imported = |def: &DefAt| match def.kind {
            DefKind::Import(source) => Some(self.reach_in(&def.with(source), Space::Any).value()),
            _ => None,
        };
        match (one.file.typing(), one.space, other.space) {
            (Typing::Traits, Space::Key, Space::Key) => match (imported(one), imported(other)) {
                (Some(one), Some(other)) => may_be_one_trait(&one, &other),
                _ => true,
            },
            (_, one, other) if !one.meets(other) => false,
            (Typing::Dynamic | Typing::Loose | Typing::Interfaces, ..) | (_, Space::Field | Space::Key, _) => true,
            (typing, ..) => {
                let is_one_import = imported(one)
                    .zip(imported(other))
                    .is_some_and(|(one, other)| typing == Typing::Structural || one == other && one != Value::Unknown);
                is_one_import || [Space::Type, Space::Value].iter().any(|&s| self.fills(one, s) && self.fills(other, s))
            }
        }
    }

    /// Whether a definition surely takes its name in this namespace.
    fn fills(&self, def: &DefAt, space: Space) -> bool {
        let DefKind::Import(source) = def.kind else { return def.space.meets(space) };
        match self.reach_in(&def.with(source), space) {
            // A capitalised name from any other library may be a derive macro.
            Lookup::Found(found) if let Value::Outside(..) = found.value => {
                let is_standard =
                    found.value.outside_path().last().is_some_and(|root| def.file.grammar().standard.has(root));
                space == Space::Type && is_standard && def.name.starts_with(char::is_uppercase)
            }
            Lookup::Found(found) => {
                found.value != Value::Unknown || found.via.is_some_and(|via| !matches!(via.kind, DefKind::Import(_)))
            }
            _ => false,
        }
    }
}

/// Tells `fmt::Write` from `io::Write`, and a derive's bare name from neither.
fn may_be_one_trait(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Outside(..), Value::Outside(..)) => {
            let module = |value| {
                Some(Value::outside_path(value).collect::<Vec<_>>()).filter(|path| path.len() > 2).map(|path| path[1])
            };
            module(one).zip(module(other)).is_none_or(|(one, other)| one == other)
        }
        _ => one == other && *one != Value::Unknown,
    }
}
