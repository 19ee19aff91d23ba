//! What Go holds a use to.

use std::rc::Rc;

use bstr::BString;

use super::{GRAMMAR, Go};
use crate::lang::facts::{Access, Flavor, Made, Name, Space, Visibility};
use crate::lang::resolve::{DefAt, File, Habits, Head, Lookup, Overrides, ScopeAt, TUPLE, Ty, Typing, World};
use crate::paths::folder_of;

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
        if !value.is_distinct(&GRAMMAR) || !expected.is_distinct(&GRAMMAR) {
            return false;
        }
        let is_struct = |def: &DefAt| def.as_type().is_some_and(|ty| ty.made == Made::ByLiteral);
        match (&value.head, &expected.head) {
            _ if value.access.cannot_give(expected.access) => true,
            (own, wanted) if own == wanted => {
                value.is_outside(TUPLE) && value.arguments.len() != expected.arguments.len()
                    || world.arguments_differ(value, expected, from)
            }
            (Head::Outside(name), Head::Outside(wanted)) => !GRAMMAR.converts(name, wanted),
            (Head::Def(def), Head::Outside(wanted)) => !matches!(wanted.as_str(), "slice" | "map") || is_struct(def),
            // A constant or a literal takes on any named type that is built on its own.
            (Head::Outside(name), Head::Def(def)) => name == TUPLE || is_struct(def),
            (Head::Def(_), Head::Def(_)) => true,
        }
    }

    fn absent_member(&self, _world: &World, of: &DefAt, _name: &Name, _space: Space) -> Lookup {
        if of.flavor() == Some(Flavor::Parameter) { Lookup::perhaps_missing() } else { Lookup::missing() }
    }

    fn is_single(&self, _ty: &Ty) -> bool {
        true
    }

    fn audience(&self, _world: &World, def: &DefAt) -> BString {
        match def.visibility {
            Visibility::File => def.file.path.clone(),
            Visibility::Public if !super::is_test(&def.file.path) => BString::default(),
            _ => folder_of(&def.file.path).into(),
        }
    }

    fn refuses_unused_imports(&self, _world: &World, _file: &Rc<File>) -> bool {
        true
    }

    fn is_test(&self, path: &str) -> bool {
        super::is_test(path.as_bytes()) || path.split('/').any(|folder| folder == "testdata")
    }

    fn pointer(&self, access: Access) -> &'static str {
        if access == Access::Mutable { "*" } else { "" }
    }
}
