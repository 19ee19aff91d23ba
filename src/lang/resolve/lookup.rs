//! The three answers to a search for a name.

use std::rc::Rc;

use bstr::BString;

use super::{DefAt, File, Module, ScopeAt, Value};
use crate::lang::facts::Name;

#[derive(Clone, Default)]
pub enum Lookup {
    #[default]
    Unknown,
    Found(Found),
    Missing(Absence),
}

#[derive(Clone, Default)]
pub struct Found {
    pub value: Value,
    /// The first definition on the way, which may be an import.
    pub via: Option<DefAt>,
    /// It exists, but the user may not see it.
    pub hidden: bool,
}

#[derive(Clone, Default)]
pub struct Absence {
    /// Something that cannot be seen might supply the name. It counts as gone only if it was found before.
    pub unsure: bool,
    /// Macro calls that might define it, unless they stood beside its old definition already.
    pub macros: Vec<(Rc<File>, u64)>,
}

impl Lookup {
    pub fn of(value: Value) -> Self {
        Self::Found(Found { value, ..Found::default() })
    }

    pub fn outside(name: impl Into<Name>) -> Self {
        Self::of(Value::Outside(name.into(), None))
    }

    pub fn module(path: BString) -> Self {
        Self::of(Value::Module(Module::File(path)))
    }

    pub fn missing() -> Self {
        Self::Missing(Absence::default())
    }

    pub fn perhaps_missing() -> Self {
        Self::Missing(Absence { unsure: true, ..Absence::default() })
    }

    /// The outcome for a name that a scope does not visibly define, if any macro call there might.
    pub fn not_in(scope: &ScopeAt) -> Self {
        let macros: Vec<_> = scope.macros.iter().map(|&call| (scope.file.clone(), call)).collect();
        if scope.open { Self::Unknown } else { Self::Missing(Absence { unsure: !macros.is_empty(), macros }) }
    }

    #[must_use]
    pub fn unless_dynamic(self, scope: &ScopeAt, name: &Name) -> Self {
        match self {
            Self::Missing(_) if scope.facts().may_set(name) => Self::Unknown,
            _ => self,
        }
    }

    pub fn value(self) -> Value {
        if let Self::Found(found) = self { found.value } else { Value::Unknown }
    }

    /// Looks in a further place, unless the name was found. It is missing only if it is missing from both.
    #[must_use]
    pub fn or_else(self, next: impl FnOnce() -> Self) -> Self {
        if let Self::Found(_) = self {
            return self;
        }
        match (self, next()) {
            (Self::Missing(mut first), Self::Missing(second)) => {
                first.unsure |= second.unsure;
                let is_new = |(file, call): &(Rc<File>, u64)| {
                    !first.macros.iter().any(|known| known.1 == *call && Rc::ptr_eq(&known.0, file))
                };
                first.macros.extend(second.macros.into_iter().filter(is_new).collect::<Vec<_>>());
                Self::Missing(first)
            }
            (Self::Missing(_), second) => second,
            // What the first place might hold would take precedence.
            _ => Self::Unknown,
        }
    }
}
