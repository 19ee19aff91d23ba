//! The expressions of one file that are worth resolving.

use std::collections::BTreeSet;

use crate::lang::facts::{ExprId, ExprKind, Facts, Name, Trust};

#[derive(Default)]
pub struct Focus {
    /// Changed names that the file mentions.
    pub names: BTreeSet<Name>,
    /// The definitions that were edited.
    pub edited: BTreeSet<Name>,
    /// Whether the functions that nobody edited count too.
    pub is_whole_file: bool,
}

impl Focus {
    /// The expressions that depend on one of the names, directly or through the file's own definitions.
    pub fn exprs(&self, facts: &Facts) -> Vec<ExprId> {
        let is_named = |name: &str| self.names.contains(name);
        // For each scope: whether it is in a function that counts, and whether in one whose own signature changed.
        let mut around: Vec<(Option<bool>, bool)> = Vec::with_capacity(facts.scopes.len());
        for scope in &facts.scopes {
            let function = scope.owner.map(|owner| &facts[owner]).filter(|def| def.signature().is_some());
            let (counts, is_changed) =
                scope.parent.and_then(|parent| around.get(parent.0 as usize)).copied().unwrap_or_default();
            let own = function.map(|def| self.is_whole_file || self.edited.contains(&def.name));
            around.push((counts.or(own), is_changed || function.is_some_and(|def| is_named(&def.name))));
        }
        let counts = |id: &ExprId| around[facts[*id].scope.0 as usize].0 != Some(false);
        let mut depends = vec![false; facts.exprs.len()];
        // A definition can stand after its use, which the second pass catches.
        for id in facts.expr_ids().chain(facts.expr_ids()).filter(counts) {
            let (expr, known) = (&facts[id], |id: ExprId| depends[id.0 as usize]);
            let through_own = || match &expr.kind {
                ExprKind::Name(name, _) => {
                    facts.nearest(expr.scope, name).iter().filter_map(|&def| facts[def].source()).any(known)
                }
                ExprKind::Def(def) => is_named(&facts[*def].name),
                ExprKind::Implements(members, _) => {
                    facts.defs_in(*members).iter().any(|&def| is_named(&facts[def].name))
                }
                _ => false,
            };
            depends[id.0 as usize] = known(id)
                || around[expr.scope.0 as usize].1
                || expr.kind.operands().any(known)
                || expr.kind.names().any(is_named)
                || through_own();
        }
        facts.expr_ids().filter(|&id| depends[id.0 as usize] && facts[id].trust != Trust::Exempt).collect()
    }
}
