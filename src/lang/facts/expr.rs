//! Expressions, and what is demanded of them.

use serde::{Deserialize, Serialize};

use super::{DefId, ExprId, Name, ScopeId, Space};
use crate::lang::words;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub scope: ScopeId,
    pub line: u32,
    pub trust: Trust,
    pub is_test: bool,
}

/// How sure it is that an expression must work as written.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Trust {
    #[default]
    Sure,
    /// It was read from a string or an unknown macro's arguments.
    Guessed,
    /// The code around it expects it to fail, or it is no use at all.
    Exempt,
}

#[derive(Debug, Default, Hash, Serialize, Deserialize)]
pub enum ExprKind {
    #[default]
    Unknown,
    Name(Name, Space),
    /// A module, in the language's own notation.
    Import(Name),
    Member(ExprId, Name, Space),
    /// The enclosing class, without its own members.
    Super(ScopeId),
    /// The definition itself, wherever its name may lead.
    Def(DefId),
    /// A generic type with its arguments.
    Apply(ExprId, Vec<ExprId>),
    /// A value of this type.
    Instance(ExprId),
    /// A value of a built-in type, with that type's arguments.
    Builtin(Name, Vec<ExprId>),
    Pointer(ExprId, Holding),
    /// What an operator makes of a value: `await`, `?`, `[]`, `for`. The language's `yields` table says.
    Step(ExprId, Name),
    Call(Call),
    /// A literal of a type, or of whatever type is expected if that is unknown.
    Literal(ExprId, Arguments),
    /// A field of a value that matched a pattern's constructor.
    Payload {
        subject: ExprId,
        constructor: ExprId,
        field: Name,
    },
    /// A parameter of a closure that is passed to a function.
    Callback {
        callee: ExprId,
        argument: u32,
        param: u32,
    },
    /// The first value must be usable as the second.
    Fits(ExprId, ExprId),
    /// The values must have one type, pointers aside.
    Alike(ExprId, ExprId),
    /// The value is taken apart into this many.
    Unpack(ExprId, u32),
    /// These variants must be all that their enum has.
    Exhaustive(Vec<ExprId>),
    /// The members in this scope must meet a contract, or the demands of a base class.
    Implements(ScopeId, ExprId),
}

/// Whether a value is held itself or through a pointer.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Holding {
    #[default]
    Owned,
    Shared,
    Mutable,
    Unsure,
}

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct Call {
    pub callee: ExprId,
    pub arguments: Arguments,
    pub result: Fate,
}

#[derive(Debug, Default, Hash, Serialize, Deserialize)]
pub struct Arguments {
    /// Each value, with its name if it is given by name.
    pub given: Vec<(Option<Name>, ExprId)>,
    /// There may be more, as after `*args` or `..rest`.
    pub partial: bool,
}

/// What becomes of a call's result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fate {
    Used,
    Dropped,
    Awaited,
    /// It may reach something that awaits it.
    HandedOn,
}

impl ExprKind {
    pub fn operands(&self) -> impl Iterator<Item = ExprId> {
        let (first, second, list, arguments): (_, _, &[ExprId], Option<&Arguments>) = match self {
            Self::Unknown | Self::Name(..) | Self::Import(_) | Self::Super(_) | Self::Def(_) => (None, None, &[], None),
            Self::Member(of, ..) | Self::Instance(of) | Self::Pointer(of, _) | Self::Step(of, _) => {
                (Some(of), None, &[], None)
            }
            Self::Unpack(of, _) | Self::Implements(_, of) | Self::Callback { callee: of, .. } => {
                (Some(of), None, &[], None)
            }
            Self::Fits(a, b) | Self::Alike(a, b) | Self::Payload { subject: a, constructor: b, .. } => {
                (Some(a), Some(b), &[], None)
            }
            Self::Apply(base, list) => (Some(base), None, list, None),
            Self::Builtin(_, list) | Self::Exhaustive(list) => (None, None, list, None),
            Self::Call(Call { callee: of, arguments, .. }) | Self::Literal(of, arguments) => {
                (Some(of), None, &[], Some(arguments))
            }
        };
        let arguments = arguments.into_iter().flat_map(|arguments| arguments.given.iter().map(|(_, value)| value));
        first.into_iter().chain(second).chain(list).chain(arguments).copied()
    }

    /// The names that the expression itself spells, without those of its operands.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let (own, given): (&str, &[_]) = match self {
            Self::Name(name, _) | Self::Member(_, name, _) | Self::Import(name) => (name, &[]),
            Self::Payload { field, .. } => (field, &[]),
            Self::Call(Call { arguments, .. }) | Self::Literal(_, arguments) => ("", &arguments.given),
            _ => ("", &[]),
        };
        words(own).chain(given.iter().filter_map(|(name, _)| name.as_deref()))
    }
}
