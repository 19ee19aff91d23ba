//! `dangling`: a name, member or module that is gone or out of reach.

use super::{Checked, Fault, Problem, Proof, Sound, Use};
use crate::lang::facts::{Condition, Name};
use crate::lang::resolve::{Ancestor, DefAt, Found, Lookup, ScopeAt, Ty, Value};

impl Use<'_> {
    pub(super) fn name(&self, name: &Name, of: &Value) -> Checked {
        let is_wrapper = |ty: &&Ty| ty.def().is_none() && self.expr.file.grammar().wrappers.has(ty.name());
        let inner = std::iter::successors(of.as_instance(), |ty| {
            Some(*ty).filter(is_wrapper)?.arguments.first()?.as_instance()
        });
        let receiver = inner.last().map(|ty| ty.name().into());
        // An import's specifier may start with a word that says what sort it is.
        let name = name.rsplit(' ').next().unwrap_or(name);
        Some(match self.world.reach(self.expr) {
            Lookup::Unknown => Ok(self.left_to_a_library(name, of)?),
            Lookup::Found(found) => match self.obstacle(&found, of) {
                Some(problem) => Err(Fault {
                    defs: found.via.into_iter().collect(),
                    problem: Problem::Unreachable(problem.into()),
                    ..Fault::gone(name, Proof::WasSound)
                }),
                None => {
                    Ok(Sound { doubt: self.stand_in(name, &found, of), def: found.via, receiver, ..Sound::default() })
                }
            },
            Lookup::Missing(absence) => {
                let proof = match absence.unsure {
                    false => Proof::Plain,
                    true if absence.macros.is_empty() && self.sees_all_members(of) => Proof::NoOtherDefinition,
                    true => Proof::WasFound(absence.macros.into()),
                };
                let origin = of.as_instance().and_then(|ty| ty.origin.clone());
                Err(Fault { defs: origin.into_iter().collect(), receiver, ..Fault::gone(name, proof) })
            }
        })
    }

    /// What was found may only stand in for what was meant: every type's `from`, or a definition for some builds.
    fn stand_in(&self, name: &str, found: &Found, of: &Value) -> Option<Box<Fault>> {
        let is_for_some_builds = |def: &DefAt| {
            def.conditions.iter().any(|condition| matches!(condition, Condition::Flag(_)))
                && def.facts().named(def.scope, name).len() == 1
        };
        let def = match &found.via {
            Some(def) => Some(def).filter(|def| is_for_some_builds(def))?,
            None => of.type_def().filter(|_| self.expr.file.grammar().universal.has(name))?,
        };
        Sound::doubting(Fault { defs: vec![def.clone()], ..Fault::gone(name, Proof::WasSound) }, name.into(), None)
            .doubt
    }

    /// A member that the project's classes lack, and that only a base from a library could have.
    fn left_to_a_library(&self, name: &str, of: &Value) -> Option<Sound> {
        let lineage = self.world.lineage(of.as_instance()?.def().filter(|_| self.habits.inherits_methods)?);
        let scopes =
            lineage.iter().filter_map(|base| if let Ancestor::Scope(scope) = base { Some(scope) } else { None });
        let lacks = |scope: &ScopeAt| {
            !scope.open && !scope.facts().may_set(&name.into()) && scope.facts().named(scope.id, name).is_empty()
        };
        let defs = scopes.map(|scope| self.world.extended(scope).filter(|_| lacks(scope))).collect::<Option<_>>()?;
        let fault = Fault { defs, ..Fault::gone(name, Proof::WasSound) };
        (!self.expr.facts().may_set(&fault.name)).then(|| Sound::doubting(fault, name.into(), None))
    }

    /// Whether only the repository's own code could give this receiver a member.
    fn sees_all_members(&self, receiver: &Value) -> bool {
        let def = receiver.ty().filter(|ty| ty.is_distinct(self.expr.file.grammar())).and_then(|ty| ty.def());
        def.is_some_and(|def| self.world.known_lineage(def).is_some())
            && self.typing.sees_all_members(self.world, self.expr)
    }

    /// Why a use cannot have what it found.
    fn obstacle(&self, found: &Found, of: &Value) -> Option<String> {
        let def = found.via.as_ref()?;
        if found.hidden {
            Some("it is private".into())
        } else if is_only_for_tests(def)
            && !self.expr.is_test
            && !self.expr.file.rules().may_be_test_only(self.world, &self.expr.file)
        {
            Some("it is built only for tests".into())
        } else {
            self.typing.obstacle(self.world, def, of, self.expr)
        }
    }
}

/// With a namesake or a star import beside it, other builds may get the name from there.
fn is_only_for_tests(def: &DefAt) -> bool {
    let facts = def.facts();
    def.conditions.contains(&Condition::Test)
        && facts.named(def.scope, &def.name).len() == 1
        && facts[def.scope].includes.is_empty()
}
