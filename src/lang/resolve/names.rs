//! Bare names and the members of modules.

use std::rc::Rc;

use bstr::ByteSlice;
use itertools::Itertools;

use super::answers::Question;
use super::{DefAt, ExprAt, File, Found, Lookup, Module, NOTHING, ScopeAt, Value, World};
use crate::lang::Language;
use crate::lang::facts::{DefKind, ExprKind, Name, ROOT, ScopeKind, Space, Variable, Visibility};

/// Further definitions of one name in one scope add nothing but time.
const MAX_NAMESAKES: usize = 200;
/// A variable that is assigned more often than this has no one type.
const MAX_ASSIGNMENTS: usize = 6;

/// One search for one name.
pub(super) struct Wanted<'a> {
    pub name: &'a Name,
    pub space: Space,
    pub from: &'a ScopeAt,
}

impl World<'_> {
    /// What a name, member or import leads to. Any other expression is found, with its value.
    pub fn reach(&self, expr: &ExprAt) -> Lookup {
        self.reach_in(expr, expr.kind.space())
    }

    pub fn reach_in(&self, expr: &ExprAt, space: Space) -> Lookup {
        self.reach_unless_circular(expr, space).unwrap_or_default()
    }

    fn reach_unless_circular(&self, expr: &ExprAt, space: Space) -> Option<Lookup> {
        self.answers.get_or(Question::Expr(Rc::as_ptr(&expr.file), expr.id, space), || {
            let from = &expr.with(expr.scope);
            let lookup = match &expr.kind {
                ExprKind::Name(name, _) => self.lookup(from, name, space),
                ExprKind::Member(of, name, _) if let ExprKind::Super(members) = expr.facts()[*of].kind => {
                    self.base_member(&expr.with(members), name, space, from)
                }
                ExprKind::Member(of, name, _) => self.member(&self.value(&expr.with(*of)), name, space, from),
                ExprKind::Import(specifier) => expr.file.rules().import(self, from, specifier),
                _ => Lookup::of(self.evaluate(expr)),
            };
            match lookup {
                Lookup::Found(found) if found.value.is_huge() => {
                    Lookup::Found(Found { value: Value::Unknown, ..found })
                }
                lookup => lookup,
            }
        })
    }

    /// A bare name, by the scopes around its use.
    pub fn lookup(&self, from: &ScopeAt, name: &Name, space: Space) -> Lookup {
        let (wanted, rules) = (Wanted { name, space, from }, from.file.rules());
        let mut reach = Lookup::missing();
        // In a library's signatures, a type is known by its name, as it is everywhere else.
        let scopes = from.facts().enclosing(from.id).filter(|&id| id != ROOT || !from.file.is_library());
        for scope in scopes.map(|id| from.with(id)) {
            if rules.searches(&scope, from) {
                reach = reach.or_else(|| self.find(&scope, &wanted));
            }
            if !matches!(reach, Lookup::Missing(_)) || scope.kind == ScopeKind::Module && !rules.modules_nest() {
                break;
            }
        }
        match reach {
            // A star import that cannot be read hardly ever replaces a built-in name.
            Lookup::Found(_) => reach,
            _ if from.file.grammar().builtins.has(name) || from.file.is_library() => Lookup::outside(name.clone()),
            _ => match rules.global(self, from, name, space) {
                found @ Lookup::Found(_) => found,
                other => reach.or_else(|| other).unless_dynamic(from, name),
            },
        }
    }

    pub(super) fn module_member(&self, module: &Module, wanted: &Wanted) -> Lookup {
        let path = match module {
            Module::Inline(scope) if scope.id != scope.facts().exports => return self.find(scope, wanted),
            Module::Inline(top) => top.file.path.as_bstr(),
            Module::File(path) => path.as_bstr(),
        };
        let own = match self.file(path) {
            Some(file) => self.find(&file.at(file.facts.exports), wanted),
            None if self.files.is_file(path) => Lookup::Unknown,
            None => Lookup::missing(),
        };
        if let Lookup::Found(Found { value: Value::Unknown, .. }) | Lookup::Missing(_) | Lookup::Unknown = own {
            let submodule = Language::of(path).and_then(|language| language.rules().submodule(self, path, wanted.name));
            match (submodule, &own) {
                (Some(found @ Lookup::Found(_)), Lookup::Missing(_) | Lookup::Unknown) => return found,
                (Some(other), _) => return own.or_else(|| other),
                (None, _) => {}
            }
        }
        own
    }

    /// Looks in one module or block: its own definitions, the other files of its package, then its star imports.
    fn find(&self, scope: &ScopeAt, wanted: &Wanted) -> Lookup {
        let own = self.choose(self.defined_in(scope, wanted.name, wanted.from), wanted);
        own.or_else(|| self.through_stars(scope, wanted))
            .or_else(|| Lookup::not_in(scope))
            .unless_dynamic(scope, wanted.name)
    }

    fn through_stars(&self, scope: &ScopeAt, wanted: &Wanted) -> Lookup {
        if scope.kind == ScopeKind::Members || scope.includes.is_empty() {
            return Lookup::missing();
        }
        let bit = |visibility: Visibility| 1u8 << visibility as u8;
        let (mut asked, mut visible) = (0, 0);
        for &(_, level) in &scope.includes {
            if asked & bit(level) == 0 && scope.file.rules().sees(self, level, scope, wanted.from) {
                visible |= bit(level);
            }
            asked |= bit(level);
        }
        let question = Question::Stars(Rc::as_ptr(&scope.file), scope.id, wanted.name.clone(), wanted.space, visible);
        let answer = self.answers.get_or(question, || {
            // Where stars may shadow each other the last wins. One that cannot be read hardly ever does.
            let (mut lookup, mut unread) = (Lookup::missing(), false);
            for &(source, _) in scope.includes.iter().rev().filter(|(_, level)| visible & bit(*level) != 0) {
                match self.through_star(&scope.with(source), wanted.name, wanted.space) {
                    found @ Lookup::Found(_) => return found,
                    Lookup::Unknown => unread = true,
                    missing => lookup = lookup.or_else(|| missing),
                }
            }
            if unread { Lookup::Unknown } else { lookup }
        });
        match answer {
            Some(Lookup::Found(found)) => {
                // A star passes a name on, and makes it no more public than it is.
                let hidden = found.via.as_ref().is_some_and(|via| {
                    via.facts().named(via.scope, &via.name).iter().all(|&id| !self.is_visible(&via.with(id), wanted))
                });
                Lookup::Found(Found { hidden, ..found })
            }
            other => other.unwrap_or_else(Lookup::missing),
        }
    }

    fn is_visible(&self, def: &DefAt, wanted: &Wanted) -> bool {
        def.file.rules().sees(self, def.visibility, &def.with(def.scope), wanted.from)
    }

    /// What one star import gives for a name.
    pub fn through_star(&self, source: &ExprAt, name: &Name, space: Space) -> Lookup {
        let wanted = Wanted { name, space, from: &source.with(source.scope) };
        let Some(module) = self.reach_unless_circular(source, source.kind.space()) else { return Lookup::missing() };
        let withholds = |file: Rc<File>| !file.rules().is_starred(&file.facts, name);
        let lookup = match module.value() {
            Value::Module(Module::File(path)) if self.file(path.as_bstr()).is_some_and(withholds) => Lookup::missing(),
            Value::Module(module) => self.module_member(&module, &wanted),
            Value::Type(ty) if let Some(variants) = ty.def().and_then(DefAt::members) => {
                self.choose(self.defined_in(&variants, name, wanted.from), &wanted)
            }
            _ => source.file.rules().in_unread_star(self, source, name),
        };
        if let Lookup::Found(Found { hidden: true, .. }) = lookup { Lookup::missing() } else { lookup }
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
        let defs = files
            .iter()
            .flat_map(|file| file.facts.named(scope.id, name).iter().take(MAX_NAMESAKES).map(|&id| file.at(id)));
        defs.filter(|def| def.visibility != Visibility::File || def.file.path == from.file.path).collect()
    }

    /// What a name means that has these definitions in one scope.
    pub(super) fn choose(&self, defs: Vec<DefAt>, wanted: &Wanted) -> Lookup {
        // Minified code assigns to one variable hundreds of times, and each value leads back to it.
        let is_plain = |def: &DefAt| matches!(def.kind, DefKind::Variable(Variable { declared: false, .. }));
        if defs.len() > MAX_ASSIGNMENTS && defs[0].space.meets(wanted.space) && defs.iter().all(is_plain) {
            return Lookup::Found(Found { via: Some(defs[0].clone()), ..Found::default() });
        }
        let mut meanings: Vec<(DefAt, Value)> =
            defs.into_iter().filter_map(|def| self.meaning(&def, wanted.space).map(|value| (def, value))).collect();
        let hidden = !meanings.iter().any(|(def, _)| self.is_visible(def, wanted));
        let Some(via) = meanings.first().map(|(def, _)| def.clone()) else { return Lookup::missing() };
        // A member keeps its declared type whatever is assigned to it, and `None` is what it has before that.
        let is_declared = |def: &DefAt| matches!(def.kind, DefKind::Variable(Variable { declared: true, .. }));
        if !via.facts().is_local(&via) && meanings.iter().any(|(def, _)| is_declared(def)) {
            meanings.retain(|(def, _)| is_declared(def) || !matches!(def.kind, DefKind::Variable(_)));
        }
        let is_nothing = |value: &Value| value.as_instance().is_some_and(|ty| ty.is_outside(NOTHING));
        let values = meanings.into_iter().map(|(_, value)| value).filter(|value| !is_nothing(value));
        Lookup::Found(Found { value: common_value(values.dedup().collect()), via: Some(via), hidden })
    }

    /// `None` if the definition is not in this namespace.
    fn meaning(&self, def: &DefAt, space: Space) -> Option<Value> {
        let DefKind::Import(source) = def.kind else {
            return def.space.meets(space).then(|| self.value_of(def, space));
        };
        let source = def.with(source);
        if !(def.space.meets(space) || space == Space::Macro && def.space == Space::Any) {
            return None;
        }
        // An import does not see itself, also on its way: `use parse::parse` starts at the module.
        let owner = |path: &ExprAt| if let ExprKind::Member(of, ..) = path.kind { Some(path.with(of)) } else { None };
        let way = std::iter::successors(owner(&source), owner).collect_vec();
        way.iter().rev().try_for_each(|step| self.reach_unless_circular(step, step.kind.space()).map(drop))?;
        match self.reach_unless_circular(&source, space)? {
            Lookup::Missing(_)
                if matches!(self.reach_unless_circular(&source, Space::Any), Some(Lookup::Found(_)) | None) =>
            {
                None
            }
            // If the import itself is broken, that is reported there.
            lookup => Some(lookup.value()),
        }
    }
}

/// What a name is that has all these values. Several functions are forms of one, if they say so or are for different builds.
fn common_value(mut values: Vec<Value>) -> Value {
    // A namespace only adds members to a class or function of its name.
    let is_namespace = |value: &Value| matches!(value, Value::Module(Module::Inline(_)));
    if values.iter().any(|value| matches!(value, Value::Type(_) | Value::Function(..))) {
        values.retain(|value| !is_namespace(value));
    }
    if values.len() <= 1 {
        return values.pop().unwrap_or_default();
    }
    let as_function = |value: Value| if let Value::Function(def, None) = value { Some(def) } else { None };
    let Some(mut forms) = values.into_iter().map(as_function).collect::<Option<Vec<_>>>() else {
        return Value::Unknown;
    };
    let is_overload = |def: &DefAt| def.signature().is_some_and(|signature| signature.is_overload);
    if forms.iter().any(is_overload) {
        forms.retain(is_overload);
    }
    Value::Overloads(forms.into(), None)
}
