//! The part of one file that is to be checked.

use super::changed_names::{ChangedNames, Effect};
use crate::lang::facts::{DefId, ExprId, ExprKind, Facts, Span, Trust};
use crate::lang::resolve::File;
use crate::lang::words;

#[derive(Default)]
pub struct Focus {
    /// The stretches that differ from an excused tree, in order.
    pub written: Vec<Span>,
    /// The offsets of changed names, in order.
    pub mentions: Vec<u32>,
}

impl Focus {
    /// A deletion counts at either end of the span too.
    fn is_written(&self, span: Span) -> bool {
        let started = &self.written[..self.written.partition_point(|written| written.start <= span.end)];
        started.iter().rev().take(2).any(|written| written.end > span.start || written.start >= span.start)
    }

    /// Whether a function's body is to be read.
    pub fn wants(&self, function: Span) -> bool {
        let next_mention = self.mentions.get(self.mentions.partition_point(|&at| at < function.start));
        self.is_written(function) || next_mention.is_some_and(|&at| at < function.end)
    }

    /// The uses in what was written, and those that depend on it or on a changed name.
    pub fn exprs(&self, file: &File, names: &ChangedNames) -> Vec<ExprId> {
        let facts = &file.facts;
        let is_new = |id: ExprId| {
            let at = facts[id].at;
            let body =
                facts.bodies.get(facts.bodies.partition_point(|body| body.end <= at)).filter(|body| body.contains(at));
            let is_remapped = names.remaps_modules && matches!(facts[id].kind, ExprKind::Import(_));
            is_remapped || self.is_written(*body.unwrap_or(&Span { start: at, end: at }))
        };
        let effects = dependencies(
            facts,
            |name| names.effect(name, file.path.as_ref()),
            |id| is_new(id).then_some(Effect::Spelled),
        );
        facts.expr_ids().filter(|&id| effects[id.0 as usize].is_some() && facts[id].trust != Trust::Exempt).collect()
    }

    /// The definitions that may have gained a rival.
    pub fn defs(&self, file: &File, names: &ChangedNames) -> Vec<DefId> {
        let is_new = |id: &DefId| {
            let def = &file.facts[*id];
            self.is_written(Span { start: def.at, end: def.at })
                || words(&def.name).next().is_some_and(|word| names.effect(word, file.path.as_ref()).is_some())
        };
        file.facts.def_ids().filter(is_new).collect()
    }
}

/// For each expression, the strongest effect of the names that it depends on, also through the file's own definitions.
pub fn dependencies(
    facts: &Facts,
    of_name: impl Fn(&str) -> Option<Effect>,
    of_expr: impl Fn(ExprId) -> Option<Effect>,
) -> Vec<Option<Effect>> {
    let own = |id: ExprId| {
        let implied = match &facts[id].kind {
            ExprKind::Def(def) | ExprKind::Overrides(def) => of_name(&facts[*def].name),
            ExprKind::Super(members) => facts.scope_name(*members).and_then(&of_name),
            ExprKind::Implements(members, _) => {
                let names = facts.defs_in(*members).iter().map(|&def| facts[def].name.as_str());
                names.chain(facts.scope_name(*members)).filter_map(&of_name).max()
            }
            _ => None,
        };
        facts[id].kind.names().filter_map(&of_name).max().max(implied).max(of_expr(id))
    };
    let mut effects: Vec<_> = std::iter::once(None).chain(facts.expr_ids().map(own)).collect();
    let named = |id: ExprId| {
        if let ExprKind::Name(name, _) = &facts[id].kind { facts.nearest(facts[id].scope, name) } else { &[] }
    };
    let mut users = vec![Vec::new(); effects.len()];
    for id in facts.expr_ids() {
        let sources = named(id).iter().filter_map(|&def| facts[def].source());
        facts[id].kind.operands().chain(sources).for_each(|used| users[used.0 as usize].push(id));
    }
    let mut pending: Vec<usize> = (0..effects.len()).filter(|&index| effects[index].is_some()).collect();
    while let Some(index) = pending.pop() {
        for user in users[index].iter().map(|user| user.0 as usize) {
            if effects[user] < effects[index] {
                effects[user] = effects[index];
                pending.push(user);
            }
        }
    }
    effects
}
