//! Where a member of a value is.

use std::rc::Rc;

use itertools::Itertools;

use super::names::Wanted;
use super::{Ancestor, DefAt, ExprAt, Found, Head, Lookup, Module, ScopeAt, TUPLE, Ty, UNION, Value, World};
use crate::lang::facts::{DefKind, ExprKind, Name, ScopeKind, Space};

/// A longer chain of aliases or wrapped types is a circle.
const MAX_CHAIN: usize = 24;

impl World<'_> {
    pub fn member(&self, of: &Value, name: &Name, space: Space, from: &ScopeAt) -> Lookup {
        let wanted = Wanted { name, space, from };
        let lookup = match of {
            Value::Module(module) => self.module_member(module, &wanted),
            Value::Type(_) | Value::Function(..) if let Some(found) = self.in_namespaces(of, &wanted) => found,
            Value::Type(_) | Value::Instance(_) => self.type_member(of, &wanted, 0),
            Value::Outside(..) => Self::supplied(of, &wanted),
            Value::Literal(literal) => self.literal_member(literal, name),
            _ => Lookup::Unknown,
        };
        lookup.unless_dynamic(from, name)
    }

    /// A member of a class or function that has namespaces of its name beside it. `None` if it has none.
    fn in_namespaces(&self, of: &Value, wanted: &Wanted) -> Option<Lookup> {
        let def = of.origin()?;
        let namespaces = def.facts().named(def.scope, &def.name).iter().filter_map(|&id| match def.facts()[id].kind {
            DefKind::InlineModule(scope) => Some(self.module_member(&Module::Inline(def.with(scope)), wanted)),
            _ => None,
        });
        Some(namespaces.reduce(|all, next| all.or_else(|| next))?.or_else(|| self.type_member(of, wanted, 0)))
    }

    /// A member that a type of the project has itself or inherits, without what it passes on.
    pub fn own_member(&self, of: &Value, name: &Name, space: Space, from: &ScopeAt) -> Lookup {
        of.type_def()
            .map_or(Lookup::Unknown, |def| self.inherited(&self.lineage(def), of, &Wanted { name, space, from }))
    }

    /// A member of the bases of the class that has these members.
    pub fn base_member(&self, members: &ScopeAt, name: &Name, space: Space, from: &ScopeAt) -> Lookup {
        let Some(class) = self.extended(members) else { return Lookup::Unknown };
        let instance = class.instance();
        // A mixin's `super()` is whatever its users put after it.
        let otherwise =
            if class.file.grammar().universal.has(name) { Lookup::Unknown } else { Lookup::perhaps_missing() };
        self.inherited(&self.lineage(&class)[1..], &instance, &Wanted { name, space, from }).or_else(|| otherwise)
    }

    fn type_member(&self, of: &Value, wanted: &Wanted, depth: usize) -> Lookup {
        let Some(ty) = of.ty().filter(|_| depth < MAX_CHAIN) else { return Lookup::Unknown };
        let Head::Def(def) = &ty.head else { return self.outside_member(of, ty, wanted, depth) };
        if let DefKind::Alias(_) = def.kind {
            let target = self.instantiate(of.clone()).ty().cloned();
            return target.map_or(Lookup::Unknown, |target| self.type_member(&Value::Type(target), wanted, depth + 1));
        }
        // Most members are defined beside their type, which saves looking through other files.
        // A base's member is no answer yet if another file may give the type its own.
        let is_own = |via: &DefAt| self.extended(&via.with(via.scope)).as_ref() == Some(def);
        if let Lookup::Found(found) = self.inherited(&self.near_lineage(def, &wanted.from.file), of, wanted)
            && (!def.file.habits().inherits_extensions || found.via.as_ref().is_some_and(is_own))
        {
            return Lookup::Found(found);
        }
        if def.file.grammar().universal.has(wanted.name) {
            return Self::supplied(of, wanted);
        }
        let mut definers = self.files_of(def, Some((wanted.name, wanted.from)));
        definers.push(wanted.from.file.clone());
        if let found @ Lookup::Found(Found { hidden: false, .. }) =
            self.inherited(&self.lineage_in(def, &definers), of, wanted)
        {
            return found;
        }
        let typing = def.file.typing();
        let passed_on = || {
            typing
                .passes_to(self, of, wanted.from)
                .map_or_else(Lookup::missing, |inner| self.type_member(&inner, wanted, depth + 1))
        };
        self.inherited(&self.lineage(def), of, wanted)
            .or_else(|| typing.absent_member(self, def, wanted.name, wanted.space))
            .or_else(passed_on)
    }

    /// Looks through the places from which `of` gets members, nearest first.
    pub(super) fn inherited(&self, lineage: &[Ancestor], of: &Value, wanted: &Wanted) -> Lookup {
        let (grammar, typing) = (wanted.from.file.grammar(), wanted.from.file.typing());
        let mut hidden = None;
        let lookup = lineage.iter().enumerate().fold(Lookup::missing(), |lookup, (position, ancestor)| {
            lookup.or_else(|| match ancestor {
                Ancestor::Scope(scope) => {
                    match self.choose(self.with_peers(scope, &lineage[position + 1..], wanted), wanted) {
                        // A member that the user may not see makes way for a later one.
                        Lookup::Found(found) if found.hidden => {
                            hidden.get_or_insert(self.received(found, of));
                            Lookup::missing()
                        }
                        Lookup::Found(found) => Lookup::Found(self.received(found, of)),
                        _ => Lookup::not_in(scope).unless_dynamic(scope, wanted.name),
                    }
                }
                _ if wanted.space == Space::Field => Lookup::missing(),
                Ancestor::Outside(base) => match grammar.members.get(base.as_str()) {
                    Some(members) if members.has(wanted.name) => Self::supplied(of, wanted),
                    Some(_) => Lookup::missing(),
                    None => typing.in_unread_base(Some(base), wanted.name),
                },
                Ancestor::Unknown => typing.in_unread_base(None, wanted.name),
            })
        });
        match (lookup, hidden) {
            (found @ Lookup::Found(_), _) | (found, None) => found,
            (_, Some(hidden)) => Lookup::Found(hidden),
        }
    }

    /// A scope's definitions of a name. Extensions rank alike: two that have it are for different builds or arguments.
    fn with_peers(&self, scope: &ScopeAt, later: &[Ancestor], wanted: &Wanted) -> Vec<DefAt> {
        let mut defs = self.defined_in(scope, wanted.name, wanted.from);
        let rank = |scope: &ScopeAt| {
            matches!(scope.kind, ScopeKind::Extension(_)).then(|| (scope.includes.is_empty(), self.extended(scope)))
        };
        if let (false, Some(own_rank)) = (defs.is_empty(), rank(scope)) {
            for other in later {
                if let Ancestor::Scope(other) = other
                    && rank(other).as_ref() == Some(&own_rank)
                {
                    defs.extend(self.defined_in(other, wanted.name, wanted.from));
                }
            }
        }
        defs
    }

    /// A member from outside the project.
    fn supplied(of: &Value, wanted: &Wanted) -> Lookup {
        Lookup::of(Value::Outside(wanted.name.clone(), Some(Rc::new(of.clone()))))
    }

    /// Ties a member to the value through which it was reached.
    fn received(&self, mut found: Found, of: &Value) -> Found {
        let through = || Some(Rc::new(of.clone()));
        found.value = match (found.value, &found.via) {
            (Value::Function(def, None), Some(via)) if *via == def => Value::Function(def, through()),
            (Value::Overloads(defs, None), Some(via)) if via.signature().is_some() => Value::Overloads(defs, through()),
            // A function kept in a class may or may not be given the instance.
            (Value::Function(..) | Value::Overloads(..), _) => Value::Unknown,
            (value @ Value::Instance(_), Some(via)) => self.specialise(&value, via, of).declared_by(Some(via)),
            (value, _) => value,
        };
        found
    }

    fn outside_member(&self, of: &Value, ty: &Ty, wanted: &Wanted, depth: usize) -> Lookup {
        let grammar = wanted.from.file.grammar();
        if ty.is_outside(TUPLE)
            && let Ok(index) = wanted.name.parse()
        {
            return Lookup::of(ty.argument(index));
        }
        if ty.is_outside(UNION) {
            return self.union_member(ty, wanted, depth);
        }
        let members = grammar.members.get(ty.name());
        let is_own = members.is_some_and(|members| members.has(wanted.name)) || grammar.universal.has(wanted.name);
        let is_all_known = members.is_some() || wanted.space == Space::Field || grammar.unwrappers.has(wanted.name);
        if is_own && wanted.space != Space::Field || of.as_instance().is_none() {
            Self::supplied(of, wanted)
        } else if grammar.wrappers.has(ty.name()) {
            self.type_member(&ty.argument(0), wanted, depth + 1)
        } else if ty.is_distinct(grammar) && is_all_known {
            Lookup::perhaps_missing()
        } else {
            Self::supplied(of, wanted)
        }
    }

    /// A test may have narrowed the value to any one choice, so a member is missing only if all lack it.
    fn union_member(&self, union: &Ty, wanted: &Wanted, depth: usize) -> Lookup {
        let answers = union.arguments.iter().map(|choice| self.type_member(choice, wanted, depth + 1)).collect_vec();
        let found =
            answers.iter().filter_map(|answer| if let Lookup::Found(found) = answer { Some(found) } else { None });
        let is_sure = answers.iter().all(|answer| !matches!(answer, Lookup::Unknown));
        let value = found
            .clone()
            .map(|found| &found.value)
            .all_equal_value()
            .ok()
            .filter(|value| is_sure && value.ty().is_some());
        match found.clone().next() {
            Some(found) => Lookup::Found(Found {
                via: found.via.clone(),
                value: value.cloned().unwrap_or_default(),
                hidden: false,
            }),
            None => answers.into_iter().fold(Lookup::perhaps_missing(), |all, one| all.or_else(|| one)),
        }
    }

    fn literal_member(&self, literal: &ExprAt, name: &Name) -> Lookup {
        let ExprKind::Literal(_, fields) = &literal.kind else { return Lookup::Unknown };
        match fields.given.iter().find(|(key, _)| key.as_ref() == Some(name)) {
            Some(&(_, value)) if !fields.partial => match self.value(&literal.with(value)) {
                // Anything may be assigned to the property later.
                Value::Instance(_) => Lookup::of(Value::Unknown),
                value => Lookup::of(value),
            },
            _ if fields.partial || fields.given.is_empty() || literal.file.grammar().universal.has(name) => {
                Lookup::Unknown
            }
            _ => Lookup::perhaps_missing().unless_dynamic(&literal.with(literal.scope), name),
        }
    }
}
