//! What TypeScript holds a use to, and the little that JavaScript does.

use std::rc::Rc;

use bstr::BString;

use super::{GRAMMAR, TypeScript};
use crate::lang::facts::{DefKind, ExprKind, Flavor, ROOT, Space, Style, Visibility};
use crate::lang::resolve::{
    Contracts, DefAt, ExprAt, File, Habits, Head, Lookup, OPTIONAL, Overrides, ScopeAt, Ty, Typing, UNION, Value, World,
};

pub struct JavaScript;

impl Typing for TypeScript {
    fn habits(&self) -> Habits {
        Habits {
            counts_arguments: true,
            counts_type_arguments: true,
            inherits_fields: true,
            inherits_methods: true,
            fits_by_members: true,
            fits_literals: true,
            stars_clash: true,
            contracts: Contracts::WhenDefined,
            overrides: Overrides::NoMoreParameters,
            ..Habits::default()
        }
    }

    fn is_mismatch(&self, world: &World, value: &Ty, expected: &Ty, from: &ScopeAt) -> bool {
        let differs = |value: &Value, expected: &Ty| {
            value.as_instance().is_some_and(|value| self.is_mismatch(world, value, expected, from))
        };
        let is_refused_by =
            |choice: &Value| choice.as_instance().is_some_and(|choice| self.is_mismatch(world, value, choice, from));
        let has_choices = |ty: &Ty| ty.is_outside(OPTIONAL) || ty.is_outside(UNION);
        match (&value.head, &expected.head) {
            // A test may have narrowed the value to any one choice.
            _ if has_choices(value) => value.arguments.iter().all(|choice| differs(choice, expected)),
            _ if has_choices(expected) => expected.arguments.iter().all(is_refused_by),
            (Head::Outside(own), Head::Outside(wanted)) if own == "Record" => is_primitive(wanted),
            // A string may have the members of an interface, but what is declared by an interface is no string.
            (Head::Def(def), Head::Outside(wanted)) if def.flavor() == Some(Flavor::Contract) => {
                is_primitive(wanted)
                    && world.known_lineage(def).is_some_and(|scopes| {
                        scopes.iter().all(|scope| !scope.open) && !world.required_in(&scopes).is_empty()
                    })
            }
            _ if !value.is_distinct(&GRAMMAR) || !expected.is_distinct(&GRAMMAR) => false,
            (Head::Def(_), Head::Def(_)) => false,
            (Head::Outside(own), Head::Outside(wanted)) if own == wanted => {
                value.text().zip(expected.text()).is_some_and(|(own, wanted)| own != wanted)
                    || world.arguments_differ(value, expected, from)
            }
            (Head::Outside(_), Head::Outside(_)) => true,
            (Head::Def(def), _) => {
                def.flavor() != Some(Flavor::Enum) && world.known_lineage(def).is_some_and(|_| !has_outside_base(def))
            }
            // A number passes for an enum, and a string never does.
            (_, Head::Def(def)) if def.flavor() == Some(Flavor::Enum) => value.text().is_some(),
            (_, Head::Def(def)) => def.members().is_some_and(|members| members.defs().next().is_some()),
        }
    }

    fn in_unread_base(&self, _base: Option<&str>, member: &str) -> Lookup {
        in_unread_base(member)
    }

    /// A literal gives an interface's methods as it gives its properties.
    fn as_field(&self, member: &DefAt, _owner: &DefAt) -> Option<(Style, bool)> {
        let method = member.signature().map(|method| (Style::Keyword, !method.required));
        member.as_field().map(|(style, field)| (style, field.optional)).or(method)
    }

    fn is_required(&self, member: &DefAt) -> bool {
        self.as_field(member, member).is_some_and(|(_, is_optional)| !is_optional)
    }

    fn share_a_name(&self, world: &World, one: &DefAt, other: &DefAt) -> bool {
        let is_import = |def: &DefAt| matches!(def.kind, DefKind::Import(_));
        one.space.meets(other.space)
            && (one.space == Space::Key || is_import(one) && is_import(other) || world.fill_one_namespace(one, other))
    }

    fn audience(&self, _world: &World, scope: &ScopeAt, visibility: Visibility) -> BString {
        audience(scope, visibility)
    }

    fn refuses_unused_imports(&self, world: &World, file: &Rc<File>) -> bool {
        super::locate::compiler_option(world, &file.path, "noUnusedLocals") == Some(true.into())
    }

    fn is_test(&self, path: &str) -> bool {
        path.split('/').any(|folder| matches!(folder, "test" | "tests" | "__tests__" | "__mocks__" | "e2e"))
            || matches!(path.rsplit('.').nth(1), Some("test" | "spec" | "stories"))
    }
}

impl Typing for JavaScript {
    fn habits(&self) -> Habits {
        Habits { inherits_fields: true, inherits_methods: true, ..Habits::default() }
    }

    fn in_unread_base(&self, _base: Option<&str>, member: &str) -> Lookup {
        in_unread_base(member)
    }

    /// A mixin's `this` has the members of whatever it is mixed with.
    fn sees_all_members(&self, _world: &World, member: &ExprAt) -> bool {
        !matches!(member.kind, ExprKind::Member(of, ..) if member.facts().last_name(of) == Some("this"))
    }

    fn audience(&self, _world: &World, scope: &ScopeAt, visibility: Visibility) -> BString {
        audience(scope, visibility)
    }

    fn is_test(&self, path: &str) -> bool {
        TypeScript.is_test(path)
    }
}

fn is_primitive(name: &str) -> bool {
    matches!(name, "string" | "number" | "boolean" | "bigint")
}

/// A class may extend `Array` or `Promise`.
fn has_outside_base(class: &DefAt) -> bool {
    class.members().is_some_and(|members| !members.includes.is_empty())
}

/// A private member that the project defined was not meant to replace a library's.
fn in_unread_base(member: &str) -> Lookup {
    if member.starts_with(['_', '#']) && !member.ends_with('_') { Lookup::perhaps_missing() } else { Lookup::Unknown }
}

/// What a module keeps to itself is felt elsewhere only through its exports, which are definitions of their own.
fn audience(scope: &ScopeAt, visibility: Visibility) -> BString {
    let exports = scope.with(scope.facts().exports);
    let is_script = exports.open || exports.defs().next().is_none();
    let is_kept = visibility == Visibility::Private
        && (scope.id == ROOT && !is_script || scope.file.language.name() == "typescript" && scope.id != ROOT);
    if is_kept { scope.file.path.clone() } else { BString::default() }
}
