//! The part of one file that is to be checked.

use std::rc::Rc;

use super::changed_names::{ChangedNames, Effect};
use crate::lang::facts::{DefId, ExprId, ExprKind, Facts, Span, Trust};
use crate::lang::resolve::{ExprAt, File, Lookup, World};
use crate::lang::words;

#[derive(Default)]
pub struct Focus {
    /// The stretches that differ from an excused tree, in order.
    pub written: Vec<Span>,
    /// The offsets of changed names, in order.
    pub mentions: Vec<u32>,
}

impl Focus {
    /// A deletion counts at either end of the span too. One that starts at its end may hide an earlier stretch.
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
    pub fn exprs(&self, world: &World, file: &Rc<File>, names: &ChangedNames) -> Vec<ExprId> {
        let facts = &file.facts;
        let is_new = |id: ExprId| {
            let at = facts[id].at;
            let body =
                facts.bodies.get(facts.bodies.partition_point(|body| body.end <= at)).filter(|body| body.contains(at));
            let is_remapped = names.remaps_modules && matches!(facts[id].kind, ExprKind::Import(_));
            // Outside a body, nothing says where a call or literal ends.
            let has_parts = matches!(facts[id].kind, ExprKind::Call(_) | ExprKind::Literal(..) | ExprKind::Fits(..));
            let own = Span { start: at, end: if has_parts { u32::MAX } else { at } };
            is_remapped || self.is_written(*body.unwrap_or(&own))
        };
        let is_namesake = |expr: &ExprAt| match &expr.kind {
            ExprKind::Name(name, _) | ExprKind::Member(_, name, _) => {
                !names.is_redirected(name)
                    && !names.is_reached_by(world, expr)
                    && !matches!(world.reach(expr), Lookup::Missing(_))
            }
            _ => false,
        };
        let effects = dependencies(facts, |id| match is_new(id) {
            true => Some(Effect::Spelled),
            false => spelled(file, id, names).filter(|_| !is_namesake(&file.at(id))),
        });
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

/// The strongest effect of the names that an expression itself spells or implies.
pub fn spelled(file: &File, id: ExprId, names: &ChangedNames) -> Option<Effect> {
    let (facts, of_name) = (&file.facts, |name: &str| names.effect(name, file.path.as_ref()));
    let implied = match &facts[id].kind {
        ExprKind::Def(def) | ExprKind::Overrides(def) => of_name(&facts[*def].name),
        ExprKind::Super(members) => facts.scope_name(*members).and_then(of_name),
        ExprKind::Implements(members, _) => {
            let names = facts.defs_in(*members).iter().map(|&def| facts[def].name.as_str());
            names.chain(facts.scope_name(*members)).filter_map(of_name).max()
        }
        _ => None,
    };
    facts[id].kind.names().filter_map(of_name).max().max(implied)
}

/// For each expression, the strongest effect among those that it depends on, also through the file's own definitions.
pub fn dependencies(facts: &Facts, own: impl Fn(ExprId) -> Option<Effect>) -> Vec<Option<Effect>> {
    let mut effects: Vec<_> = std::iter::once(None).chain(facts.expr_ids().map(own)).collect();
    if effects.iter().all(Option::is_none) {
        return effects;
    }
    // All definitions of one name in one scope are one further node, that of the first.
    let first_def = effects.len();
    effects.resize(first_def + facts.defs.len(), None);
    let mut users = vec![Vec::new(); effects.len()];
    let node_of = |defs: &[DefId]| Some(first_def + defs.first()?.0 as usize);
    for id in facts.expr_ids() {
        let named =
            if let ExprKind::Name(name, _) = &facts[id].kind { facts.nearest(facts[id].scope, name) } else { &[] };
        let used = facts[id].kind.operands().map(|operand| operand.0 as usize).chain(node_of(named));
        used.for_each(|used| users[used].push(id.0 as usize));
    }
    for (def, source) in facts.defs.iter().filter_map(|def| Some((def, def.source()?))) {
        users[source.0 as usize].extend(node_of(facts.named(def.scope, &def.name)));
    }
    let mut pending: Vec<usize> = (0..effects.len()).filter(|&index| effects[index].is_some()).collect();
    while let Some(index) = pending.pop() {
        for user in users[index].iter().copied() {
            if effects[user] < effects[index] {
                effects[user] = effects[index];
                pending.push(user);
            }
        }
    }
    effects
}
