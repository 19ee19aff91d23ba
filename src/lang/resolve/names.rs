//! Bare names and the members of modules.

use bstr::ByteSlice;

use super::{Absence, DefAt, ExprAt, Found, Lookup, Module, ScopeAt, Value, World};
use crate::lang::Language;
use crate::lang::facts::{DefKind, ExprKind, Name, ROOT, ScopeKind, Space, Variable, Visibility};

/// One search for one name.
pub(super) struct Search<'a> {
    pub name: &'a Name,
    pub space: Space,
    pub from: &'a ScopeAt,
}

impl World<'_> {
    /// What a name, member or import leads to. Any other expression is found, with its value.
    pub fn reach(&self, expr: &ExprAt) -> Lookup {
        match expr.kind {
            ExprKind::Name(_, space) | ExprKind::Member(_, _, space) => self.reach_in(expr, space),
            _ => self.reach_in(expr, Space::Any),
        }
    }

    pub(super) fn reach_in(&self, expr: &ExprAt, space: Space) -> Lookup {
        self.answer(expr, space, || {
            let from = &expr.with(expr.scope);
            match &expr.kind {
                ExprKind::Name(name, _) => self.lookup(from, name, space),
                ExprKind::Member(of, name, _) if let ExprKind::Super(members) = expr.facts()[*of].kind => {
                    self.super_member(&expr.with(members), &Search { name, space, from })
                }
                ExprKind::Member(of, name, _) => self.member(&self.value(&expr.with(*of)), name, space, from),
                ExprKind::Import(specifier) => expr.file.rules().import(self, from, specifier),
                _ => Lookup::of(self.evaluate(expr)),
            }
        })
    }

    /// A bare name, by the scopes around its use.
    pub fn lookup(&self, from: &ScopeAt, name: &Name, space: Space) -> Lookup {
        let (search, rules) = (Search { name, space, from }, from.file.rules());
        let mut reach = Lookup::missing();
        for scope in from.facts().enclosing(from.id).map(|id| from.with(id)) {
            if rules.searches(&scope, from) {
                reach = reach.or_else(|| self.find(&scope, &search, &mut Vec::new()));
            }
            if !matches!(reach, Lookup::Missing(_)) || scope.kind == ScopeKind::Module && !rules.modules_nest() {
                break;
            }
        }
        match reach {
            // A star import that cannot be read hardly ever replaces a built-in name.
            Lookup::Found(_) => reach,
            _ if from.file.grammar().builtins.has(name) => Lookup::outside(name.clone()),
            _ => match rules.global(self, from, name, space) {
                found @ Lookup::Found(_) => found,
                other => reach.or_else(|| other).unless_dynamic(from, name),
            },
        }
    }

    pub(super) fn module_member(&self, module: &Module, search: &Search, seen: &mut Vec<ScopeAt>) -> Lookup {
        let path = match module {
            Module::Inline(scope) => return self.find(scope, search, seen),
            Module::File(path) => path.as_bstr(),
        };
        let own = match self.file(path) {
            Some(file) => self.find(&file.at(file.facts.exports), search, seen),
            None if self.files.is_file(path) => Lookup::Unknown,
            None => Lookup::missing(),
        };
        if let Lookup::Found(Found { value: Value::Unknown, .. }) | Lookup::Missing(_) | Lookup::Unknown = own {
            let submodule = Language::of(path).and_then(|language| language.rules().submodule(self, path, search.name));
            match (submodule, &own) {
                (Some(found @ Lookup::Found(_)), Lookup::Missing(_) | Lookup::Unknown) => return found,
                (Some(other), _) => return own.or_else(|| other),
                (None, _) => {}
            }
        }
        own
    }

    /// Looks in one module or block: its own definitions, the other files of its package, then its star imports.
    fn find(&self, scope: &ScopeAt, search: &Search, seen: &mut Vec<ScopeAt>) -> Lookup {
        let mut reach = self.choose(self.defined_in(scope, search.name, search.from), search);
        if scope.kind != ScopeKind::Members && !scope.includes.is_empty() && !seen.contains(scope) {
            seen.push(scope.clone());
            // Stars do not shadow each other, so one that cannot be read does not cast doubt on another's name.
            let (mut unread, rules) = (false, scope.file.rules());
            for &(source, visibility) in &scope.includes {
                let source = scope.with(source);
                if matches!(reach, Lookup::Missing(_))
                    && rules.sees(self, visibility, scope, search.from)
                    && !self.is_open(&source)
                {
                    match self.through_star(&self.value(&source), search, seen) {
                        Lookup::Unknown => unread = true,
                        other => reach = reach.or_else(|| other),
                    }
                }
            }
            reach = reach.or_else(|| if unread { Lookup::Unknown } else { Lookup::missing() });
        }
        reach.or_else(|| Lookup::not_in(scope)).unless_dynamic(scope, search.name)
    }

    fn through_star(&self, source: &Value, search: &Search, seen: &mut Vec<ScopeAt>) -> Lookup {
        if let Value::Module(Module::File(path)) = source
            && let Some(file) = self.file(path.as_bstr())
            && !file.rules().is_starred(&file.facts, search.name)
        {
            return Lookup::missing();
        }
        let reach = match source {
            Value::Module(module) => self.module_member(module, search, seen),
            Value::Type(ty) => ty.def().and_then(DefAt::members).map_or(Lookup::Unknown, |variants| {
                self.choose(self.defined_in(&variants, search.name, search.from), search)
            }),
            _ => Lookup::Unknown,
        };
        if let Lookup::Found(Found { hidden: true, .. }) = reach { Lookup::missing() } else { reach }
    }

    /// The names that a module or type offers, with those that it takes from others.
    pub fn names_in(&self, source: &Value, seen: &mut Vec<ScopeAt>) -> Vec<Name> {
        let scope = match source {
            Value::Module(Module::Inline(scope)) => Some(scope.clone()),
            Value::Module(Module::File(path)) => self.file(path.as_bstr()).map(|file| file.at(file.facts.exports)),
            other => other.ty().and_then(|ty| ty.def()?.members()),
        };
        let Some(scope) = scope.filter(|scope| !seen.contains(scope)) else { return Vec::new() };
        seen.push(scope.clone());
        let own = scope.facts().defs_in(scope.id).iter().map(|&id| scope.facts()[id].name.clone());
        own.chain(scope.includes.iter().flat_map(|&(id, _)| self.names_in(&self.value(&scope.with(id)), seen)))
            .collect()
    }

    /// A scope's definitions of a name, with those in the other files of its package.
    pub fn defined_in(&self, scope: &ScopeAt, name: &str, from: &ScopeAt) -> Vec<DefAt> {
        let mut files = vec![scope.file.clone()];
        if scope.id == ROOT {
            let others = scope.file.rules().package_files(self, &scope.file, name);
            files.extend(others.iter().filter_map(|path| self.file(path.as_bstr())));
            files.retain(|file| file.facts.package == scope.facts().package);
        }
        let defs = files.iter().flat_map(|file| file.facts.named(scope.id, name).iter().map(|&id| file.at(id)));
        defs.filter(|def| def.visibility != Visibility::File || def.file.path == from.file.path).collect()
    }

    /// What a name means that has these definitions in one scope.
    pub(super) fn choose(&self, defs: Vec<DefAt>, search: &Search) -> Lookup {
        let mut meanings: Vec<(DefAt, Value)> =
            defs.into_iter().filter_map(|def| self.meaning(&def, search.space).map(|value| (def, value))).collect();
        let is_visible = |def: &DefAt| def.file.rules().sees(self, def.visibility, &def.with(def.scope), search.from);
        let hidden = !meanings.iter().any(|(def, _)| is_visible(def));
        let Some(via) = meanings.first().map(|(def, _)| def.clone()) else { return Lookup::missing() };
        // A member keeps its declared type whatever is assigned to it, and `None` is what it has before that.
        let is_declared = |def: &DefAt| matches!(def.kind, DefKind::Variable(Variable { declared: true, .. }));
        if !via.facts().is_local(&via) && meanings.iter().any(|(def, _)| is_declared(def)) {
            meanings.retain(|(def, _)| is_declared(def) || !matches!(def.kind, DefKind::Variable(_)));
        }
        let is_none = |value: &Value| value.as_instance().is_some_and(|ty| ty.is_outside("None"));
        let mut values = meanings.into_iter().map(|(_, value)| value).filter(|value| !is_none(value));
        let first = values.next().unwrap_or_default();
        let value =
            if values.all(|value| value == first || are_alike(&value, &first)) { first } else { Value::Unknown };
        Lookup::Found(Found { value, via: Some(via), hidden })
    }

    /// `None` if the definition is not in this namespace.
    fn meaning(&self, def: &DefAt, space: Space) -> Option<Value> {
        let DefKind::Import(source) = def.kind else {
            return def.space.meets(space).then(|| self.value_of(def, space));
        };
        let source = def.with(source);
        let is_imported = space == Space::Macro && def.space == Space::Any || def.space.meets(space);
        if !is_imported || self.is_open(&source) {
            return None;
        }
        match self.reach_in(&source, space) {
            Lookup::Missing(_) if matches!(self.reach_in(&source, Space::Any), Lookup::Found(_)) => None,
            // If the import itself is broken, that is reported there.
            reach => Some(reach.value()),
        }
    }
}

/// Whether two functions are one declaration, written for different builds.
fn are_alike(one: &Value, other: &Value) -> bool {
    let is_plain = |def: &DefAt| def.signature().is_some_and(|signature| !signature.wrapped);
    let (Value::Function(one, _), Value::Function(other, _)) = (one, other) else { return false };
    one.head() == other.head() && is_plain(one) && is_plain(other)
}

impl Lookup {
    /// The outcome for a name that a scope does not visibly define.
    pub(super) fn not_in(scope: &ScopeAt) -> Self {
        let macros: Vec<_> = scope.macros.iter().map(|&call| (scope.file.clone(), call)).collect();
        if scope.open { Self::Unknown } else { Self::Missing(Absence { unsure: !macros.is_empty(), macros }) }
    }

    pub(super) fn unless_dynamic(self, scope: &ScopeAt, name: &Name) -> Self {
        match self {
            Self::Missing(_) if scope.facts().dynamic_names.binary_search(name).is_ok() => Self::Unknown,
            _ => self,
        }
    }
}
