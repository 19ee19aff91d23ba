//! What Rust holds a use to.

use std::rc::Rc;

use bstr::{BString, ByteSlice};

use super::manifest::{Package, Target};
use super::{GRAMMAR, Rust, modules, search};
use crate::lang::facts::{
    Access, DefKind, ExprId, ExprKind, Flavor, Made, Name, ROOT, Receiver, ScopeKind, Space, Style, Visibility,
};
use crate::lang::resolve::{
    Ancestor, Contracts, DefAt, ExprAt, FUNCTION, File, Found, Habits, Head, Lookup, Overrides, ScopeAt, TUPLE, Ty,
    Typing, Value, World,
};
use crate::lang::{occurrences, words};
use crate::paths::folder_of;

impl Typing for Rust {
    fn habits(&self) -> Habits {
        Habits {
            counts_arguments: true,
            counts_type_arguments: true,
            must_await: true,
            contracts: Contracts::ByBlock,
            overrides: Overrides::Exact,
            ..Habits::default()
        }
    }

    fn is_mismatch(&self, world: &World, value: &Ty, expected: &Ty, from: &ScopeAt) -> bool {
        // Whatever a type stands for, it is not an `Option` of itself.
        let wraps = |outer: &Ty, inner: &Ty| {
            let is_it = |held: &Ty| {
                held.head == inner.head && held.arguments == inner.arguments && held.flavor() != Some(Flavor::Parameter)
            };
            outer.is_outside("Option") && !inner.is_outside("Option") && outer.argument(0).ty().is_some_and(is_it)
        };
        if wraps(value, expected) || wraps(expected, value) {
            return true;
        }
        if !value.is_distinct(&GRAMMAR) || !expected.is_distinct(&GRAMMAR) {
            return is_foreign_for_own(value, expected) || is_iterator_for_list(value, expected);
        }
        if value.access.cannot_give(expected.access) {
            return true;
        }
        let is_borrowed = expected.access != Access::Owned;
        match (&value.head, &expected.head) {
            (own, wanted) if own == wanted => {
                value.is_outside(TUPLE) && value.arguments.len() != expected.arguments.len()
                    || world.arguments_differ(value, expected, from)
            }
            (Head::Outside(name), _) if GRAMMAR.wrappers.has(name) => !is_borrowed,
            (Head::Outside(name), Head::Outside(wanted)) => !GRAMMAR.converts(name, wanted),
            (Head::Def(def), _) => !(is_borrowed && has_deref(world, def)),
            _ => true,
        }
    }

    /// A macro may implement `From<B>` beside the `From<A>` that can be read.
    fn is_fatal(&self, _world: &World, _value: &Value, function: &DefAt, _param: &str) -> bool {
        let (facts, block) = (function.facts(), &function.facts()[function.scope]);
        let is_generic = |&(contract, _): &(ExprId, _)| matches!(facts[contract].kind, ExprKind::Apply(..));
        block.kind == ScopeKind::Members || !block.includes.iter().any(is_generic)
    }

    fn absent_member(&self, world: &World, of: &DefAt, name: &Name, space: Space) -> Lookup {
        // rustc's own lint has variants in camel case, and constants and methods otherwise.
        let is_variant = of.flavor() == Some(Flavor::Enum)
            && name.starts_with(char::is_uppercase)
            && name.contains(char::is_lowercase);
        match space {
            _ if is_variant => Lookup::missing(),
            // A type parameter has the fields of what its bound dereferences to.
            Space::Field if of.flavor() == Some(Flavor::Parameter) => Lookup::Unknown,
            Space::Field => Lookup::missing(),
            Space::Value if search::blanket_methods(world, of.file.path.as_bstr()).contains(name) => Lookup::Unknown,
            // A macro beside the type may implement methods for it.
            _ => Lookup::perhaps_missing().or_else(|| Lookup::not_in(&of.with(ROOT))),
        }
    }

    /// A trait's methods come after all of the type's own, so only a name that is gone can be one.
    fn in_unread_base(&self, base: Option<&str>, _member: &str) -> Lookup {
        if base.is_some() { Lookup::perhaps_missing() } else { Lookup::Unknown }
    }

    fn passes_to(&self, world: &World, of: &Value, from: &ScopeAt) -> Option<Value> {
        of.as_instance()?.def().filter(|def| has_deref(world, def))?;
        Some(match world.own_member(of, &"Target".into(), Space::Type, from) {
            Lookup::Found(Found { value, via: Some(via), .. }) => world.specialise(&world.instantiate(value), &via, of),
            _ => Value::Unknown,
        })
    }

    /// Any import from outside may be a trait that is implemented for every type.
    fn sees_all_members(&self, world: &World, member: &ExprAt) -> bool {
        let facts = member.facts();
        let has_stars = facts
            .scopes
            .iter()
            .any(|scope| matches!(scope.kind, ScopeKind::Module | ScopeKind::Local) && !scope.includes.is_empty());
        let is_foreign = |value: Value| match value.outside_path().last() {
            Some(root) => !GRAMMAR.standard.has(root),
            None => value == Value::Unknown,
        };
        !has_stars && !facts.def_ids().filter_map(|id| world.imported(&member.with(id))).any(is_foreign)
    }

    /// A trait's methods can be called on a plain type only where the trait is in scope.
    fn obstacle(&self, world: &World, member: &DefAt, of: &Value, user: &ExprAt) -> Option<String> {
        let ty = member.signature().and(of.ty()).filter(|ty| ty.is_distinct(&GRAMMAR))?;
        // A `dyn Trait` or a type parameter brings its traits along, behind a pointer too.
        if ty.def().is_none() && GRAMMAR.wrappers.has(ty.name()) {
            return self.obstacle(world, member, &ty.argument(0), user);
        }
        let contract = trait_of(world, &member.with(member.scope))?;
        let brings_it = |scope: ScopeAt| {
            let imports = scope
                .defs()
                .filter(|def| def.source().and_then(|id| user.facts().last_name(id)) == Some(&contract.name));
            // A star import may bring it in under no name.
            matches!(scope.kind, ScopeKind::Module | ScopeKind::Local) && !scope.includes.is_empty()
                || imports.filter_map(|def| world.imported(&def)).any(|value| value.type_def() == Some(&contract))
                || trait_of(world, &scope).as_ref() == Some(&contract)
        };
        let is_missing =
            || matches!(world.lookup(&user.with(user.scope), &contract.name, Space::Type), Lookup::Missing(_));
        (!user.facts().enclosing(user.scope).map(|id| user.with(id)).any(brings_it) && is_missing())
            .then(|| format!("its trait {} is not imported", contract.name))
    }

    fn uncallable(&self, world: &World, callee: &Value) -> Option<&'static str> {
        match callee {
            Value::Type(ty) if ty.def()?.as_type()?.made == Made::ByLiteral => Some("it has named fields"),
            Value::Instance(ty) if ty.is_distinct(&GRAMMAR) => Some("it is a value, and cannot be called"),
            Value::Function(def, Some(of)) => {
                let (signature, receiver) = (def.signature()?, of.as_instance()?);
                let is_inherent = def.facts()[def.scope].includes.is_empty() && receiver.is_distinct(&GRAMMAR);
                let wants_mutable = || {
                    world
                        .value(&def.with(signature.params[0].value))
                        .ty()
                        .is_some_and(|own| own.access == Access::Mutable)
                };
                match signature.receiver {
                    Receiver::None => Some("it takes no self"),
                    _ => (is_inherent && receiver.access == Access::Shared && wants_mutable())
                        .then_some("it takes &mut self, and gets a shared reference"),
                }
            }
            _ => None,
        }
    }

    /// A field that only some builds have may be given or not.
    fn as_field(&self, member: &DefAt, owner: &DefAt) -> Option<(Style, bool)> {
        member
            .as_field()
            .map(|(style, field)| (style, field.optional || member.conditions.len() > owner.conditions.len()))
    }

    /// A variant that holds `Infallible` cannot be made, and a method for sized types is not asked of `str` or a slice.
    fn may_omit(&self, world: &World, member: &DefAt, scope: &ScopeAt) -> bool {
        let spells = |word| occurrences(member.head(), word).next().is_some();
        if member.signature().is_some() {
            spells("Sized") && world.extended(scope).is_none()
        } else {
            spells("Infallible")
        }
    }

    fn is_single(&self, ty: &Ty) -> bool {
        ty.is_distinct(&GRAMMAR)
    }

    fn share_a_name(&self, world: &World, one: &DefAt, other: &DefAt) -> bool {
        let imported = || world.imported(one).zip(world.imported(other));
        match (one.space, other.space) {
            (Space::Key, Space::Key) => {
                // `From<State>` in two modules may be about two types.
                let means =
                    |def: &DefAt, word: &str| world.lookup(&def.with(def.scope), &word.into(), Space::Type).value();
                let differs = |word: &str| {
                    means(one, word)
                        .type_def()
                        .zip(means(other, word).type_def())
                        .is_some_and(|(one, other)| one != other && one.flavor() != Some(Flavor::Parameter))
                };
                !words(&one.name).any(differs) && imported().is_none_or(|(one, other)| may_be_one_trait(&one, &other))
            }
            (Space::Field, Space::Field) => true,
            (own, others) => {
                own.meets(others)
                    && (imported().is_some_and(|(one, other)| one == other && one != Value::Unknown)
                        || world.fill_one_namespace(one, other))
            }
        }
    }

    fn audience(&self, world: &World, scope: &ScopeAt, visibility: Visibility) -> BString {
        let (facts, path) = (scope.facts(), &scope.file.path);
        let mut modules = facts
            .defs
            .iter()
            .filter_map(|def| if let DefKind::FileModule(path) = &def.kind { Some(path) } else { None });
        let has_other_files = facts[ROOT].open || modules.clone().next().is_some();
        let is_in_library =
            || modules::target_of(world, &scope.with(ROOT)).is_none_or(|target| target == Target::Library);
        match visibility {
            Visibility::Public if is_in_library() => BString::default(),
            Visibility::Private if !has_other_files => path.clone(),
            Visibility::Private if !facts[ROOT].open && modules.all(Option::is_none) => folder_of(path).into(),
            _ => Package::of(world, path).map(|package| package.folder).unwrap_or_default(),
        }
    }

    fn refuses_unused_imports(&self, world: &World, file: &Rc<File>) -> bool {
        let denies = |attribute: &[u8]| {
            ["warnings", "unused", "unused_imports"].iter().any(|lint| occurrences(attribute, lint).next().is_some())
        };
        let root = modules::crate_root(world, &file.at(ROOT));
        root.is_some_and(|root| root.file.text.lines().filter_map(|line| line.strip_prefix(b"#![deny(")).any(denies))
    }

    fn is_test(&self, path: &str) -> bool {
        path.split('/').any(|part| matches!(part, "tests" | "benches" | "examples" | "test.rs" | "tests.rs"))
    }

    fn pointer(&self, access: Access) -> &'static str {
        match access {
            Access::Shared => "&",
            Access::Mutable => "&mut ",
            Access::Owned | Access::Unsure => "",
        }
    }
}

/// No library's type is one of the project's under another name, unless it is that type from a published version.
fn is_foreign_for_own(value: &Ty, expected: &Ty) -> bool {
    // `Default::default()` names a trait, and gives whatever is expected.
    let is_trait = GRAMMAR.members.contains_key(value.name());
    let is_foreign = value.def().is_none() && value.arguments.is_empty() && !value.is_outside(FUNCTION) && !is_trait;
    let is_own = expected.def().is_some() && expected.is_distinct(&GRAMMAR) && expected.access == Access::Owned;
    is_foreign && is_own && value.name().rsplit(':').next() != Some(expected.name())
}

fn is_iterator_for_list(value: &Ty, expected: &Ty) -> bool {
    value.is_outside("Iterator") && (expected.is_outside("slice") || expected.is_outside("Vec"))
}

fn has_deref(world: &World, def: &DefAt) -> bool {
    world.lineage(def).contains(&Ancestor::Outside("Deref".into()))
}

/// The trait that a scope defines or implements.
fn trait_of(world: &World, scope: &ScopeAt) -> Option<DefAt> {
    let def = match scope.kind {
        ScopeKind::Extension(_) => world.value(&scope.with(scope.includes.first()?.0)).type_def()?.clone(),
        _ => scope.with(scope.owner?),
    };
    Some(def).filter(|def| def.flavor() == Some(Flavor::Contract))
}

/// Tells `fmt::Write` from `io::Write`, and a derive's bare name from neither.
fn may_be_one_trait(one: &Value, other: &Value) -> bool {
    let module = |value: &Value| {
        Some(value.outside_path().map(Name::from).collect::<Vec<_>>())
            .filter(|path| path.len() > 2)
            .map(|path| path[1].clone())
    };
    match (one, other) {
        (Value::Outside(..), Value::Outside(..)) => {
            module(one).zip(module(other)).is_none_or(|(one, other)| one == other)
        }
        _ => one == other && *one != Value::Unknown,
    }
}
