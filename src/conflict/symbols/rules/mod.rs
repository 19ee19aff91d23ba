//! Whether one use reaches and fits its definition. These rules hold for every language.

mod calls;
mod contracts;
mod values;

use super::verdict::{Fault, Proof, Sound, Verdict};
use crate::lang::facts::{Condition, DefKind, ExprId, ExprKind, Flavor, Name, ScopeKind, Space};
use crate::lang::resolve::{DefAt, ExprAt, Found, Lookup, ScopeAt, Typing, Value, World};

/// One use in one tree.
struct Use<'a> {
    world: &'a World<'a>,
    expr: &'a ExprAt,
    from: ScopeAt,
    typing: Typing,
}

pub fn judge(world: &World, expr: &ExprAt) -> Verdict {
    let this = Use { world, expr, from: expr.with(expr.scope), typing: expr.file.typing() };
    let verdict = match &expr.kind {
        ExprKind::Name(name, _) | ExprKind::Import(name) => this.reach(name, &Value::Unknown),
        ExprKind::Member(of, name, _) => this.reach(name, &this.value(*of)),
        ExprKind::Call(call) => this.call(call),
        ExprKind::Literal(of, fields) => this.literal(&this.value(*of), fields),
        ExprKind::Fits(value, expected) => this.fits(&this.value(*value), &this.value(*expected)),
        ExprKind::Alike(one, other) => this.alike(this.value(*one), this.value(*other)),
        ExprKind::Instance(of) => this.type_arguments(*of),
        ExprKind::Step(of, step) => this.step(&this.value(*of), step.symbol()),
        ExprKind::Index(of, _) => this.step(&this.value(*of), "[]"),
        ExprKind::Unpack(of, count) => this.unpack(&this.value(*of), *count as usize),
        ExprKind::Exhaustive(variants) => this.exhaustive(variants),
        ExprKind::Implements(members, contract) => this.implements(&expr.with(*members), this.value(*contract)),
        _ => None,
    };
    verdict.map_or(Verdict::Unknown, Verdict::from)
}

/// `None` if nothing can be said.
type Judgement = Option<Result<Sound, Fault>>;

impl Use<'_> {
    fn value(&self, id: ExprId) -> Value {
        self.world.value(&self.expr.with(id))
    }

    fn reach(&self, name: &Name, of: &Value) -> Judgement {
        let receiver = of.as_instance().map(|ty| ty.name().into());
        // An import's specifier may start with a word that says what sort it is.
        let name = name.rsplit(' ').next().unwrap_or(name);
        let fault = match self.world.reach(self.expr) {
            Lookup::Unknown => return None,
            Lookup::Found(found) => match self.obstacle(&found, of) {
                Some(problem) => {
                    Fault { defs: found.via.into_iter().collect(), ..Fault::dangling(name, problem, Proof::WasSound) }
                }
                None => return Some(Ok(Sound { def: found.via, receiver, ..Sound::default() })),
            },
            Lookup::Missing(absence) => {
                let proof = match absence.unsure {
                    false => Proof::None,
                    true if absence.macros.is_empty() && self.is_all_in_sight(of) => Proof::DefinedNowhere,
                    true => Proof::WasFound(absence.macros.into()),
                };
                let origin = of.as_instance().and_then(|ty| ty.origin.clone());
                Fault { defs: origin.into_iter().collect(), receiver, ..Fault::dangling(name, "", proof) }
            }
        };
        Some(Err(fault))
    }

    /// Whether only the repository's own code could give this receiver a member.
    fn is_all_in_sight(&self, receiver: &Value) -> bool {
        let (facts, grammar) = (self.expr.facts(), self.expr.file.grammar());
        let Some(def) = receiver.ty().filter(|ty| ty.is_distinct(grammar)).and_then(|ty| ty.def()) else {
            return false;
        };
        // A mixin's `self` has the members of whatever it is mixed with.
        let is_self = self.expr.kind.operands().any(|of| matches!(facts.last_name(of), Some("self" | "cls" | "this")));
        // Any import from outside may be a trait that is implemented for every type.
        let sources =
            facts.defs.iter().filter(|def| matches!(def.kind, DefKind::Import(_))).filter_map(|def| def.source());
        let is_foreign = |source| match self.value(source) {
            value @ Value::Outside(..) => !value.outside_path().last().is_some_and(|root| grammar.standard.has(root)),
            value => value == Value::Unknown,
        };
        let has_stars = facts.scopes.iter().any(|scope| {
            scope.kind != ScopeKind::Members
                && !matches!(scope.kind, ScopeKind::Extension(_))
                && !scope.includes.is_empty()
        });
        self.world.known_lineage(def).is_some()
            && match self.typing {
                Typing::Traits => !has_stars && !{ sources }.any(is_foreign),
                Typing::Dynamic | Typing::Loose => !is_self,
                _ => true,
            }
    }

    /// Why a use cannot have what it found.
    fn obstacle(&self, found: &Found, of: &Value) -> Option<String> {
        let def = found.via.as_ref()?;
        let is_for_tests = def.conditions.contains(&Condition::Test);
        if found.hidden {
            Some("it is private".into())
        } else if is_for_tests
            && self.is_only_version(def)
            && !self.expr.is_test
            && !self.expr.file.rules().may_be_test_only(self.world, &self.expr.file)
        {
            Some("it is built only for tests".into())
        } else {
            self.unimported_trait(def, of).map(|name| format!("its trait {name} is not imported"))
        }
    }

    fn is_only_version(&self, def: &DefAt) -> bool {
        def.facts().named(def.scope, &def.name).len() == 1 && def.facts()[def.scope].includes.is_empty()
    }

    /// A trait's methods can be called on a plain type only where the trait is in scope.
    fn unimported_trait(&self, method: &DefAt, of: &Value) -> Option<Name> {
        let is_plain = of.ty()?.is_distinct(self.expr.file.grammar());
        method.signature().filter(|_| self.typing == Typing::Traits && is_plain)?;
        let contract = self.trait_of(&method.with(method.scope))?;
        let facts = self.expr.facts();
        let is_contract = |value: Value| value.ty().and_then(|ty| ty.def()) == Some(&contract);
        let is_in_scope = facts.enclosing(self.from.id).any(|scope| {
            let imports = facts.defs_in(scope).iter().filter_map(|&def| facts[def].source());
            let mut imports = imports.filter(|&source| facts.last_name(source) == Some(&contract.name));
            imports.any(|source| is_contract(self.value(source)))
                || self.trait_of(&self.expr.with(scope)).as_ref() == Some(&contract)
        });
        // A star import may bring it in under no name.
        let has_stars = facts
            .enclosing(self.from.id)
            .any(|scope| facts[scope].kind == ScopeKind::Module && !facts[scope].includes.is_empty());
        let is_missing = matches!(self.world.lookup(&self.from, &contract.name, Space::Type), Lookup::Missing(_));
        (!is_in_scope && !has_stars && is_missing).then(|| contract.name.clone())
    }

    /// The trait that a scope defines or implements.
    fn trait_of(&self, scope: &ScopeAt) -> Option<DefAt> {
        let def = match scope.kind {
            ScopeKind::Extension(_) => self.world.value(&scope.with(scope.includes.first()?.0)).ty()?.def()?.clone(),
            _ => scope.with(scope.owner?),
        };
        Some(def).filter(|def| def.flavor() == Some(Flavor::Contract))
    }
}
