//! What Go holds a use to.

use std::rc::Rc;

use bstr::BString;

use super::{GRAMMAR, Go, imports};
use crate::lang::facts::{Access, DefKind, Flavor, Made, Name, Space, Visibility};
use crate::lang::resolve::{
    DefAt, ExprAt, FUNCTION, File, Habits, Head, Lookup, Overrides, ScopeAt, TUPLE, Ty, Typing, Value, World,
};
use crate::paths::folder_of;

/// The interfaces from outside that none of the `distinct` types there implements.
const STRICT_INTERFACES: [&str; 2] = ["error", "Context"];

/// What is known of a type, as far as assigning goes.
#[derive(Clone, Copy, PartialEq)]
enum Sort {
    /// It is surely no interface, no pointer, and no other name for another type.
    Plain,
    Pointer,
    Interface,
    Unknown,
}

fn sort_of(ty: &Ty) -> Sort {
    match ty.flavor() {
        _ if ty.access == Access::Mutable => Sort::Pointer,
        Some(Flavor::Contract) => Sort::Interface,
        None if is_strict_interface(ty) => Sort::Interface,
        _ if is_distinct(ty) => Sort::Plain,
        _ => Sort::Unknown,
    }
}

fn is_distinct(ty: &Ty) -> bool {
    ty.is_outside(FUNCTION) || ty.is_distinct(&GRAMMAR) && ty.flavor() != Some(Flavor::Abstract)
}

fn is_strict_interface(ty: &Ty) -> bool {
    STRICT_INTERFACES.iter().any(|name| ty.is_outside(name))
}

/// Whether two distinct types differ, pointers aside.
fn differ(world: &World, value: &Ty, expected: &Ty, from: &ScopeAt) -> bool {
    match (&value.head, &expected.head) {
        (own, wanted) if own == wanted => {
            let is_counted = value.is_outside(TUPLE) || value.is_outside(FUNCTION);
            is_counted && value.arguments.len() != expected.arguments.len()
                || world.arguments_differ(value, expected, from)
        }
        (Head::Outside(name), Head::Outside(wanted)) => !GRAMMAR.converts(name, wanted),
        (Head::Def(def), Head::Outside(wanted)) => !matches!(wanted.as_str(), "slice" | "map") || is_struct(def),
        // A constant or a literal takes on any named type that is built on its own.
        (Head::Outside(name), Head::Def(def)) => name == TUPLE || name == FUNCTION || is_struct(def),
        (Head::Def(_), Head::Def(_)) => true,
    }
}

pub fn is_struct(def: &DefAt) -> bool {
    def.as_type().is_some_and(|ty| ty.made == Made::ByLiteral)
}

fn is_type(def: &DefAt) -> bool {
    matches!(def.kind, DefKind::Type(_) | DefKind::Alias(_))
}

fn is_value(def: &DefAt) -> bool {
    matches!(def.kind, DefKind::Function(_) | DefKind::Variable(_))
}

impl Typing for Go {
    fn habits(&self) -> Habits {
        Habits {
            counts_arguments: true,
            counts_type_arguments: true,
            spreads_results: true,
            defaults_fields: true,
            inherits_extensions: true,
            fits_by_members: true,
            overrides: Overrides::Exact,
            ..Habits::default()
        }
    }

    fn is_mismatch(&self, world: &World, value: &Ty, expected: &Ty, from: &ScopeAt) -> bool {
        match (sort_of(value), sort_of(expected)) {
            (Sort::Unknown, _) | (_, Sort::Unknown) => false,
            (Sort::Plain, Sort::Interface) => value.def().is_none() && is_strict_interface(expected),
            (_, Sort::Interface) => false,
            // An interface needs a type assertion to become anything else. One that may be a pointer fits another.
            (Sort::Interface, _) => value.access == Access::Owned || is_distinct(expected),
            _ if value.access.cannot_give(expected.access) => true,
            _ => is_distinct(value) && is_distinct(expected) && differ(world, value, expected, from),
        }
    }

    fn refuses_function(&self, expected: &Ty) -> bool {
        is_strict_interface(expected) || is_distinct(expected) && !expected.is_outside(FUNCTION)
    }

    /// Types and values share their names, so a use still finds one that has turned into the other.
    fn obstacle(&self, world: &World, def: &DefAt, _of: &Value, user: &ExprAt) -> Option<String> {
        let (is_wrong, problem): (fn(&DefAt) -> bool, _) = match user.kind.space() {
            Space::Type => (is_value, "it is not a type"),
            Space::Value => (is_type, "it is a type, and is used as a value"),
            _ => return None,
        };
        let in_every_build =
            || world.defined_in(&def.with(def.scope), &def.name, &user.with(user.scope)).iter().all(is_wrong);
        (is_wrong(def) && in_every_build()).then(|| problem.into())
    }

    fn share_a_name(&self, world: &World, one: &DefAt, other: &DefAt) -> bool {
        one.space.meets(other.space) && imports::has_its_name(world, one) && imports::has_its_name(world, other)
    }

    fn absent_member(&self, _world: &World, of: &DefAt, _name: &Name, _space: Space) -> Lookup {
        if of.flavor() == Some(Flavor::Parameter) { Lookup::perhaps_missing() } else { Lookup::missing() }
    }

    fn is_single(&self, _ty: &Ty) -> bool {
        true
    }

    fn audience(&self, _world: &World, scope: &ScopeAt, visibility: Visibility) -> BString {
        match visibility {
            Visibility::File => scope.file.path.clone(),
            Visibility::Public if !super::is_test(&scope.file.path) => BString::default(),
            _ => folder_of(&scope.file.path).into(),
        }
    }

    fn refuses_unused_imports(&self, _world: &World, _file: &Rc<File>) -> bool {
        true
    }

    fn is_test(&self, path: &str) -> bool {
        super::is_test(path.as_bytes()) || super::is_test_data(path.as_bytes())
    }

    fn pointer(&self, access: Access) -> &'static str {
        if access == Access::Mutable { "*" } else { "" }
    }
}
