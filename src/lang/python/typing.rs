//! What Python holds a use to. Nothing enforces an annotation, so one that disagrees with a value proves nothing.

use std::rc::Rc;

use super::{Python, class_of_receiver};
use crate::lang::facts::{ExprKind, Flavor, Name, Space, Trust};
use crate::lang::resolve::{
    Contracts, DefAt, ExprAt, Habits, Lookup, NOTHING, OPTIONAL, ScopeAt, Ty, Typing, Value, World,
};

impl Typing for Python {
    fn habits(&self) -> Habits {
        Habits {
            counts_arguments: true,
            must_await: true,
            inherits_fields: true,
            inherits_methods: true,
            fits_literals: true,
            ignores_declared_types: true,
            contracts: Contracts::WhenMade,
            ..Habits::default()
        }
    }

    fn is_mismatch(&self, world: &World, value: &Ty, expected: &Ty, from: &ScopeAt) -> bool {
        if expected.is_outside(OPTIONAL) {
            return expected.argument(0).ty().is_some_and(|inner| self.is_mismatch(world, value, inner, from));
        }
        let is_plain = |ty: &Ty| ty.is_distinct(from.file.grammar()) && !ty.is_outside(NOTHING);
        let may_inherit = |def: &DefAt| {
            world.known_lineage(def).is_none_or(|scopes| {
                scopes.iter().any(|scope| scope.open || world.extended(scope).as_ref() == expected.def())
            })
        };
        is_plain(value) && value.head != expected.head && !value.def().is_some_and(may_inherit)
    }

    /// The call fails if the function asks its parameter for a member that the value lacks.
    fn is_fatal(&self, world: &World, value: &Value, function: &DefAt, param: &str) -> bool {
        let (file, text) = (&function.file, String::from_utf8_lossy(&function.file.text));
        let read = || file.language.read_with(&text, &|span| span.contains(function.at)).map(Rc::new);
        let Some(facts) = world.remember(&[&file.path[..], &function.at.to_le_bytes()].concat(), read) else {
            return false;
        };
        let inside = || facts.exprs.iter().filter(|expr| function.span.contains(expr.at));
        // A parameter that is tested or bound again may be handled in any way.
        let bindings = facts
            .defs
            .iter()
            .filter(|def| def.name == param && def.space != Space::Key && function.span.contains(def.at));
        let lacks = |member: &Name| {
            matches!(world.member(value, member, Space::Any, &function.with(function.scope)), Lookup::Missing(_))
        };
        bindings.count() == 1
            && !inside().any(|expr| matches!(&expr.kind, ExprKind::Name(name, _) if name == "hasattr"))
            && inside().any(|expr| match &expr.kind {
                ExprKind::Member(of, member, _) if expr.trust == Trust::Sure => {
                    matches!(&facts[*of].kind, ExprKind::Name(name, _) if name == param) && lacks(member)
                }
                _ => false,
            })
    }

    fn only_describes(&self, function: &DefAt) -> bool {
        function.file.language.extension() == "pyi"
    }

    /// An object may be given members from anywhere. An enum's constants are all written in its body.
    fn absent_member(&self, _world: &World, of: &DefAt, name: &Name, _space: Space) -> Lookup {
        let is_constant = of.flavor() == Some(Flavor::Enum) && name.starts_with(char::is_uppercase);
        if is_constant { Lookup::missing() } else { Lookup::perhaps_missing() }
    }

    /// A private member that the project defined was not meant to replace a library's.
    fn in_unread_base(&self, _base: Option<&str>, member: &str) -> Lookup {
        if member.starts_with('_') && !member.ends_with('_') { Lookup::perhaps_missing() } else { Lookup::Unknown }
    }

    /// A mixin's `self` has the members of whatever it is mixed with.
    fn sees_all_members(&self, _world: &World, member: &ExprAt) -> bool {
        class_of_receiver(member).is_none()
    }

    fn is_single(&self, ty: &Ty) -> bool {
        ["int", "bool", NOTHING].iter().any(|name| ty.is_outside(name))
    }

    fn is_test(&self, path: &str) -> bool {
        let (folders, file) = path.rsplit_once('/').unwrap_or(("", path));
        let stem = file.trim_end_matches(".py");
        folders.split('/').any(|folder| matches!(folder, "test" | "tests" | "testing"))
            || stem.starts_with("test_")
            || stem.ends_with("_test")
            || matches!(stem, "tests" | "conftest")
    }
}
