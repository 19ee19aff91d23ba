//! The members of types: their own, those added from outside, and those they inherit.

use std::rc::Rc;

use bstr::ByteSlice;
use itertools::Itertools;

use super::names::Search;
use super::{DefAt, ExprAt, File, Found, Head, Lookup, ScopeAt, Ty, Typing, Value, World};
use crate::lang::facts::{DefKind, ExprKind, Flavor, Name, ROOT, ScopeKind, Space};

/// One place from which a type gets members.
#[derive(Clone, PartialEq)]
pub enum Ancestor {
    Scope(ScopeAt),
    Outside(Name),
    Unknown,
}

/// Chains of bases or of wrapped types that are longer than this are circles.
const MAX_CHAIN: usize = 24;

impl World<'_> {
    pub fn member(&self, of: &Value, name: &Name, space: Space, from: &ScopeAt) -> Lookup {
        let search = Search { name, space, from };
        let reach = match of {
            Value::Module(module) => self.module_member(module, &search, &mut Vec::new()),
            Value::Type(_) | Value::Instance(_) => self.type_member(of, &search, 0),
            Value::Outside(..) => Lookup::of(Value::Outside(name.clone(), Some(Rc::new(of.clone())))),
            Value::Literal(literal) => self.literal_member(literal, name),
            Value::Unknown | Value::Function(..) => Lookup::Unknown,
        };
        reach.unless_dynamic(from, name)
    }

    /// A member of the bases of the class that has these members.
    pub(super) fn super_member(&self, members: &ScopeAt, search: &Search) -> Lookup {
        let Some(class) = self.extended(members) else { return Lookup::Unknown };
        let instance = Value::Instance(Ty::new(Head::Def(class.clone()), []));
        // A mixin's `super()` is whatever its users put after it.
        let otherwise =
            if class.file.grammar().universal.has(search.name) { Lookup::Unknown } else { Lookup::perhaps_missing() };
        self.inherited(&self.lineage(&class)[1..], &instance, search).or_else(|| otherwise)
    }

    fn type_member(&self, of: &Value, search: &Search, depth: usize) -> Lookup {
        let Some(ty) = of.ty().filter(|_| depth < MAX_CHAIN) else { return Lookup::Unknown };
        let Head::Def(def) = &ty.head else { return self.outside_member(of, ty, search, depth) };
        if let DefKind::Alias(_) = def.kind {
            let target = self.instantiate(of.clone()).ty().cloned();
            return target.map_or(Lookup::Unknown, |target| self.type_member(&Value::Type(target), search, depth + 1));
        }
        let grammar = def.file.grammar();
        let look = |lineage: &[Ancestor]| self.inherited(lineage, of, search);
        // Most members are defined beside their type, which saves looking through the crate.
        let near: Rc<[Ancestor]> = self.remember(&[&key_of(def)[..], &search.from.file.path].concat(), || {
            self.lineage_with(def, &[def.file.clone(), search.from.file.clone()]).into()
        });
        let reach = match look(&near) {
            found @ Lookup::Found(_) => return found,
            _ if grammar.universal.has(search.name) => return Self::supplied(of, search),
            near if search.space == Space::Field && !self.has_deref(def) => near,
            _ => look(&self.lineage(def)),
        };
        let is_variant = ty.flavor() == Some(Flavor::Enum) && search.name.starts_with(char::is_uppercase);
        let is_closed = match def.file.typing() {
            Typing::Dynamic | Typing::Loose => is_variant,
            Typing::Traits => search.space == Space::Field || is_variant && search.name.contains(char::is_lowercase),
            Typing::Structural => false,
            Typing::Interfaces => ty.flavor() != Some(Flavor::Parameter),
        };
        reach
            .or_else(|| if is_closed { Lookup::missing() } else { Lookup::perhaps_missing() })
            .or_else(|| match def.file.typing() {
                _ if search.space == Space::Value && def.file.rules().may_have_blanket(self, def, search.name) => {
                    Lookup::Unknown
                }
                // A macro beside the type may implement methods for it.
                Typing::Traits if !is_closed => Lookup::not_in(&def.with(ROOT)),
                _ => Lookup::missing(),
            })
            .or_else(|| match self.deref_target(of, search.from) {
                Some(target) => self.type_member(&target, search, depth + 1),
                None => Lookup::missing(),
            })
    }

    /// Looks through the places from which `of` gets members, nearest first.
    pub(super) fn inherited(&self, lineage: &[Ancestor], of: &Value, search: &Search) -> Lookup {
        let grammar = search.from.file.grammar();
        let is_traits = search.from.file.typing() == Typing::Traits;
        // A private member that the project defined was not meant to replace a library's.
        let is_private = !is_traits && search.name.starts_with(['_', '#']) && !search.name.ends_with('_');
        let mut reach = Lookup::missing();
        for (position, ancestor) in lineage.iter().enumerate() {
            reach = reach.or_else(|| match ancestor {
                Ancestor::Scope(scope) => {
                    let mut defs = self.defined_in(scope, search.name, search.from);
                    // Extensions rank alike: two that define the name are for different builds or arguments.
                    for other in lineage[position + 1..].iter().filter(|_| !defs.is_empty()).collect_vec() {
                        if let Ancestor::Scope(other) = other
                            && matches!(other.kind, ScopeKind::Extension(_))
                            && matches!(scope.kind, ScopeKind::Extension(_))
                            && other.includes.is_empty() == scope.includes.is_empty()
                            && self.extended(other) == self.extended(scope)
                        {
                            defs.extend(self.defined_in(other, search.name, search.from));
                        }
                    }
                    match self.choose(defs, search) {
                        Lookup::Found(found) => Lookup::Found(self.received(found, of)),
                        _ => Lookup::not_in(scope).unless_dynamic(scope, search.name),
                    }
                }
                _ if search.space == Space::Field => Lookup::missing(),
                Ancestor::Outside(base) => match grammar.members.get(base.as_str()) {
                    Some(members) if members.has(search.name) => Self::supplied(of, search),
                    Some(_) => Lookup::missing(),
                    // A trait's methods come after all of the type's own, so only a name that is gone can be one.
                    None if is_traits || is_private => Lookup::perhaps_missing(),
                    None => Lookup::Unknown,
                },
                Ancestor::Unknown if is_private => Lookup::perhaps_missing(),
                Ancestor::Unknown => Lookup::Unknown,
            });
        }
        reach
    }

    fn supplied(of: &Value, search: &Search) -> Lookup {
        Lookup::of(Value::Outside(search.name.clone(), Some(Rc::new(of.clone()))))
    }

    /// Ties a member to the value through which it was reached.
    fn received(&self, mut found: Found, of: &Value) -> Found {
        found.value = match (found.value, &found.via) {
            (Value::Function(def, None), Some(via)) if *via == def => Value::Function(def, Some(Rc::new(of.clone()))),
            // A function kept in a class may or may not be given the instance.
            (Value::Function(..), _) => Value::Unknown,
            (value @ Value::Instance(_), Some(via)) => self.specialise(&value, via, of).from(Some(via)),
            (value, _) => value,
        };
        found
    }

    fn outside_member(&self, of: &Value, ty: &Ty, search: &Search, depth: usize) -> Lookup {
        let grammar = search.from.file.grammar();
        let members = grammar.members.get(ty.name());
        if ty.is_outside("tuple")
            && let Ok(index) = search.name.parse()
        {
            return Lookup::of(ty.argument(index));
        }
        let is_own = members.is_some_and(|members| members.has(search.name)) || grammar.universal.has(search.name);
        if is_own && search.space != Space::Field || !matches!(of, Value::Instance(_)) {
            Self::supplied(of, search)
        } else if grammar.wrappers.has(ty.name()) {
            self.type_member(&ty.argument(0), search, depth + 1)
        } else if ty.is_distinct(grammar)
            && (members.is_some() || search.space == Space::Field || grammar.unwrappers.has(search.name))
        {
            Lookup::perhaps_missing()
        } else {
            Self::supplied(of, search)
        }
    }

    pub(super) fn has_deref(&self, def: &DefAt) -> bool {
        def.file.typing() == Typing::Traits && self.lineage(def).contains(&Ancestor::Outside("Deref".into()))
    }

    fn deref_target(&self, of: &Value, from: &ScopeAt) -> Option<Value> {
        let def = of.as_instance()?.def().filter(|def| self.has_deref(def))?;
        let search = Search { name: &"Target".into(), space: Space::Type, from };
        Some(match self.inherited(&self.lineage(def), of, &search) {
            Lookup::Found(Found { value, via: Some(via), .. }) => self.specialise(&self.instantiate(value), &via, of),
            _ => Value::Unknown,
        })
    }

    /// Every place from which a type gets members, in the order in which they are searched.
    pub fn lineage(&self, def: &DefAt) -> Rc<[Ancestor]> {
        self.remember(&key_of(def), || self.lineage_with(def, &self.files_of(def)).into())
    }

    pub(super) fn files_of(&self, def: &DefAt) -> Vec<Rc<File>> {
        let is_extensible = !matches!(def.flavor(), Some(Flavor::Parameter | Flavor::Variant));
        let paths = if is_extensible { def.file.rules().extension_files(self, def) } else { Vec::new() };
        let others = paths.iter().filter_map(|path| self.file(path.as_bstr()));
        std::iter::once(def.file.clone()).chain(others).collect()
    }

    fn lineage_with(&self, def: &DefAt, files: &[Rc<File>]) -> Vec<Ancestor> {
        let mut lineage = Vec::new();
        self.gather(def, files, &mut lineage, 0);
        // A base that two parents share comes after both.
        let last = |position: &usize| !lineage[position + 1..].contains(&lineage[*position]);
        (0..lineage.len()).filter(last).map(|position| lineage[position].clone()).collect()
    }

    fn gather(&self, def: &DefAt, files: &[Rc<File>], lineage: &mut Vec<Ancestor>, depth: usize) {
        const MAX_ANCESTORS: usize = 2_000;
        let scopes = self.scopes_of(def, files);
        if scopes.is_empty() || depth > MAX_CHAIN || lineage.len() > MAX_ANCESTORS {
            return lineage.push(Ancestor::Unknown);
        }
        lineage.extend(scopes.iter().cloned().map(Ancestor::Scope));
        for scope in &scopes {
            for &(base, _) in &scope.includes {
                let mut base = self.instantiate(self.value(&scope.with(base)));
                while let Some(wrapper) =
                    base.ty().filter(|ty| ty.def().is_none() && scope.file.grammar().wrappers.has(ty.name()))
                {
                    lineage.push(Ancestor::Outside(wrapper.name().into()));
                    base = wrapper.argument(0);
                }
                match base.as_instance().map(|ty| &ty.head) {
                    Some(Head::Def(base)) if base.file.typing() == Typing::Interfaces => {
                        self.gather(base, &self.files_of(base), lineage, depth + 1);
                    }
                    Some(Head::Def(base)) => self.gather(base, std::slice::from_ref(&base.file), lineage, depth + 1),
                    Some(Head::Outside(name)) => lineage.push(Ancestor::Outside(name.clone())),
                    None => lineage.push(Ancestor::Unknown),
                }
            }
        }
    }

    /// A type's own scope, then its extensions in these files, with those that implement a trait last.
    pub(super) fn scopes_of(&self, def: &DefAt, files: &[Rc<File>]) -> Vec<ScopeAt> {
        let Some(own) = def.members() else { return Vec::new() };
        let mut scopes = vec![own];
        for file in files.iter().unique_by(|file| &file.path) {
            let is_candidate = |scope: &ScopeAt| {
                let named = scope.facts().scope_name(scope.id);
                let is_renamed = |name| file.facts.nearest(scope.id, name).iter().any(|&id| renames(&file.at(id)));
                named.is_some_and(|name| name == def.name || is_renamed(name))
            };
            let candidates = file.facts.extensions.iter().map(|&id| file.at(id)).filter(is_candidate);
            scopes.extend(candidates.filter(|scope| self.extended(scope).as_ref() == Some(def)));
        }
        scopes[1..].sort_by_key(|scope| !scope.includes.is_empty());
        scopes
    }

    /// The type whose member an expression names.
    pub fn receiver(&self, member: &ExprAt) -> Option<DefAt> {
        let ExprKind::Member(of, ..) = member.kind else { return None };
        self.value(&member.with(of)).ty()?.def().cloned()
    }

    /// The type that a scope holds members of.
    pub fn extended(&self, scope: &ScopeAt) -> Option<DefAt> {
        match scope.kind {
            ScopeKind::Extension(target) => self.instantiate(self.value(&scope.with(target))).ty()?.def().cloned(),
            ScopeKind::Members => scope.owner.map(|owner| scope.with(owner)),
            _ => None,
        }
    }
}

fn key_of(def: &DefAt) -> Vec<u8> {
    [&def.file.path, &b"\0"[..], &def.id.0.to_le_bytes()].concat()
}

/// Whether a definition is another name for something that is called otherwise.
fn renames(def: &DefAt) -> bool {
    match def.kind {
        DefKind::Alias(_) => true,
        DefKind::Import(source) => def.facts().last_name(source) != Some(&def.name),
        _ => false,
    }
}
