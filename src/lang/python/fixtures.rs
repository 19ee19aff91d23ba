//! pytest gives each parameter of a test the value of the nearest fixture of that name.

use bstr::ByteSlice;
use ruff_python_ast::{Identifier, StmtFunctionDef};

use super::reader::Reader;
use super::syntax::{keyword, text};
use crate::lang::facts::{Condition, DefId, ExprId, ExprKind, Name, ROOT, ScopeKind, Space, Trust, UNKNOWN};
use crate::lang::resolve::{DefAt, Head, Lookup, ScopeAt, Ty, Value, World};
use crate::paths::{ancestors, join};

/// Starts the specifier of an import that stands for a fixture's value.
pub const PREFIX: &str = "@";
const FIXTURE: Condition = Condition::Variant(Name::new_static("fixture"));

impl Reader<'_, '_> {
    /// Marks the function if it is a fixture, and says whether it is.
    pub fn mark_fixture(&mut self, id: DefId, node: &StmtFunctionDef) -> bool {
        let decorator = node.decorator_list.iter().map(|decorator| &decorator.expression).find(|decorator| {
            let origin = self.origin(decorator);
            matches!(&*origin.package, "pytest" | "_pytest") && matches!(&*origin.name, "fixture" | "yield_fixture")
        });
        let Some(decorator) = decorator else { return false };
        match decorator.as_call_expr().and_then(|call| keyword(&call.arguments, "name")) {
            Some(other_name) => self.out.facts.dynamic_names.extend(text(other_name).map(Name::from)),
            None => self.out.facts[id].conditions.push(FIXTURE),
        }
        true
    }

    pub fn fixture(&mut self, parameter: &Identifier) -> ExprId {
        if self.parametrized.contains(parameter.as_str()) {
            return UNKNOWN;
        }
        let specifier = smol_str::format_smolstr!("{PREFIX}{parameter}");
        self.out.with_trust(Trust::Exempt, |out| out.expr(parameter, ExprKind::Import(specifier)))
    }
}

/// Looks in the test's class, its module, and each `conftest.py` above it. A plugin may supply any other.
pub fn find(world: &World, from: &ScopeAt, name: &Name) -> Lookup {
    let classes = from.facts().enclosing(from.id).map(|id| from.with(id)).filter(|at| at.kind == ScopeKind::Members);
    let shared = ancestors(&from.file.path).filter_map(|folder| world.file(join(folder, "conftest.py").as_bstr()));
    // A fixture may ask for the one that it replaces.
    let asker = from.owner.map(|owner| from.with(owner));
    for scope in classes.chain([from.with(ROOT)]).chain(shared.map(|file| file.at(ROOT))) {
        if scope.facts().dynamic_names.binary_search(name).is_ok() && scope.facts().named(scope.id, name).is_empty() {
            break;
        }
        let reach = match scope.owner {
            Some(class) => {
                world.member(&Value::Instance(Ty::new(Head::Def(scope.with(class)), [])), name, Space::Any, from)
            }
            None => world.lookup(&scope, name, Space::Any),
        };
        match reach {
            Lookup::Missing(_) => {}
            reach => match reach.value() {
                Value::Function(def, _) if asker.as_ref() == Some(&def) => {}
                Value::Function(def, _) => return value_of(world, &def),
                _ => break,
            },
        }
    }
    Lookup::Unknown
}

fn value_of(world: &World, def: &DefAt) -> Lookup {
    match def.signature() {
        Some(signature) if def.conditions.contains(&FIXTURE) => Lookup::of(world.value(&def.with(signature.returns))),
        _ => Lookup::Unknown,
    }
}
