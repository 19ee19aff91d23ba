//! What the standard library's functions and operators give, from `grammars/LANGUAGE/library.*`.
//!
//! That file is written in the language itself, and read by its reader. A type whose name is a keyword ends in `_`
//! there, and the members of `Any_` hold for every type. Operators are methods: see `Operator::method`.

use super::names::Wanted;
use super::{Ancestor, DefAt, Head, Ty, Value, World};
use crate::lang::facts::{Name, ROOT, Space};

impl World<'_> {
    /// The library's definition of a name.
    pub(super) fn described(&self, name: &str) -> Option<DefAt> {
        let library = &self.library;
        let named = |name: &str| library.facts.named(ROOT, name).first().copied();
        named(name).or_else(|| named(&format!("{name}_"))).map(|id| library.at(id))
    }

    /// Whether any of the library's types is known to have a member of this name.
    pub fn is_library_member(&self, name: &str) -> bool {
        let grammar = self.library.grammar();
        grammar.universal.has(name)
            || grammar.members.values().any(|members| members.has(name))
            || self.library.facts.defs.iter().any(|def| def.name == name && def.signature().is_some())
    }

    /// The name of the type that something from outside is. Only a known library's names stand bare.
    pub(super) fn outside_type(&self, outside: &Value) -> Head {
        let (mut path, grammar) = (outside.outside_path(), self.library.grammar());
        match (path.next().unwrap_or_default(), path.last()) {
            (name, Some(root)) if !grammar.standard.has(root) && !grammar.described.has(root) => {
                Head::Outside(format!("{root}:{name}").into())
            }
            (name, _) => Head::Outside(name.into()),
        }
    }

    /// A function of the library, or a method that it gives to `owner`.
    pub(super) fn library_function(&self, owner: Option<&Value>, name: &Name) -> Option<Value> {
        let Some(owner) = owner else {
            let function = self.described(name).filter(|def| def.signature().is_some());
            return function.map(|def| Value::Function(def, None));
        };
        let owner = match owner {
            Value::Outside(..) => Value::Type(Ty::new(self.outside_type(owner), [])),
            _ => owner.clone(),
        };
        let ty = owner.ty()?;
        let method_of = |type_name: &str| {
            let def = self.described(type_name)?;
            self.library_method(&def, &owner, name)
        };
        match ty.def() {
            Some(_) => method_of("Any"),
            None if self.library.grammar().wrappers.has(ty.name()) => method_of(ty.name())
                .or_else(|| method_of("Any"))
                .or_else(|| self.library_function(Some(&ty.argument(0)), name)),
            None => method_of(ty.name()).or_else(|| method_of("Any")),
        }
    }

    fn library_method(&self, def: &DefAt, owner: &Value, name: &Name) -> Option<Value> {
        let (lineage, wanted) =
            (self.near_lineage(def, &def.file), Wanted { name, space: Space::Value, from: &def.with(ROOT) });
        lineage.iter().enumerate().find_map(|(position, ancestor)| match ancestor {
            Ancestor::Scope(scope) if !scope.facts().named(scope.id, name).is_empty() => {
                Some(self.inherited(&lineage[position..], owner, &wanted).value())
            }
            Ancestor::Outside(base) => self.library_method(&self.described(base)?, owner, name),
            _ => None,
        })
    }
}
