//! Expressions, and what is demanded of them.

use serde::{Deserialize, Serialize};

use super::{DefId, ExprId, Name, ScopeId, Space};
use crate::lang::words;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub scope: ScopeId,
    /// Its offset in the file.
    pub at: u32,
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
    Pointer(ExprId, Access),
    /// What an operator makes of a value.
    Step(ExprId, Operator),
    /// `value[index]`.
    Index(ExprId, ExprId),
    /// A closure, or a value of a function type.
    Function {
        params: Vec<ExprId>,
        result: ExprId,
    },
    /// A value that is like one of these.
    Union(Vec<ExprId>),
    /// This very string, as a value or as a type.
    Text(Name),
    /// A list that takes whatever type is expected, with its items.
    List(Vec<ExprId>),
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
        /// The arguments before the closure.
        before: Vec<ExprId>,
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
    /// This method stands in for its base's, if that has one of the name.
    Overrides(DefId),
    /// The members in this scope must meet a contract, or the demands of a base class.
    Implements(ScopeId, ExprId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    Await,
    /// Takes the value out of a result, or returns its error.
    Try,
    /// What a loop over the value gets.
    Item,
    /// What a loop gets as the index or key, and what a channel gives.
    Key,
    Deref,
    /// The value as an operand of arithmetic or of a comparison.
    Operand,
    /// Asserts that an optional value is there.
    NonNull,
    /// The type that a type guard's result proves.
    Narrowed,
    /// The type of a variable that starts with this value.
    Variable,
    /// A part of a tuple.
    Position(u32),
}

impl Operator {
    /// The method that stands for it in a library's signatures.
    pub fn method(self) -> &'static str {
        match self {
            Self::Await => "op_await",
            Self::Try => "op_try",
            Self::Item => "op_item",
            Self::Key => "op_key",
            Self::Deref => "op_deref",
            Self::Operand => "op_operand",
            Self::NonNull => "op_non_null",
            Self::Narrowed => "op_narrowed",
            Self::Variable => "op_variable",
            Self::Position(_) => "op_position",
        }
    }
}

/// Whether a value is held itself or through a pointer.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Access {
    #[default]
    Owned,
    Shared,
    Mutable,
    Unsure,
}

impl Access {
    /// Whether a value that is held this way cannot stand where the other way is wanted.
    pub fn cannot_give(self, wanted: Self) -> bool {
        use Access::{Mutable, Owned, Shared};
        matches!((self, wanted), (Owned, Shared | Mutable) | (Shared | Mutable, Owned) | (Shared, Mutable))
    }
}

#[derive(Debug, Hash, Serialize, Deserialize)]
pub struct Call {
    pub callee: ExprId,
    pub arguments: Arguments,
    pub result: Usage,
}

#[derive(Debug, Default, Hash, Serialize, Deserialize)]
pub struct Arguments {
    /// Each value, with its name if it is given by name.
    pub given: Vec<(Option<Name>, ExprId)>,
    /// Values whose fields are all copied into a literal. With any, `partial` is set too.
    pub spread: Vec<ExprId>,
    /// There may be more, as after `*args` or `..rest`.
    pub partial: bool,
}

/// What becomes of a call's result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Usage {
    Used,
    Dropped,
    Awaited,
    /// It may reach something that awaits it.
    HandedOn,
}

impl ExprKind {
    pub fn operands(&self) -> impl Iterator<Item = ExprId> {
        let (first, second, list, arguments): (_, _, &[ExprId], Option<&Arguments>) = match self {
            Self::Unknown
            | Self::Name(..)
            | Self::Import(_)
            | Self::Super(_)
            | Self::Def(_)
            | Self::Overrides(_)
            | Self::Text(_) => (None, None, &[], None),
            Self::Member(of, ..) | Self::Instance(of) | Self::Pointer(of, _) | Self::Step(of, _) => {
                (Some(of), None, &[], None)
            }
            Self::Unpack(of, _) | Self::Implements(_, of) => (Some(of), None, &[], None),
            Self::Fits(a, b)
            | Self::Alike(a, b)
            | Self::Index(a, b)
            | Self::Payload { subject: a, constructor: b, .. } => (Some(a), Some(b), &[], None),
            Self::Apply(base, list)
            | Self::Callback { callee: base, before: list, .. }
            | Self::Function { result: base, params: list } => (Some(base), None, list, None),
            Self::Builtin(_, list) | Self::Exhaustive(list) | Self::Union(list) | Self::List(list) => {
                (None, None, list, None)
            }
            Self::Call(Call { callee: of, arguments, .. }) | Self::Literal(of, arguments) => {
                (Some(of), None, &[], Some(arguments))
            }
        };
        let arguments = arguments
            .into_iter()
            .flat_map(|arguments| arguments.given.iter().map(|(_, value)| value).chain(&arguments.spread));
        first.into_iter().chain(second).chain(list).chain(arguments).copied()
    }

    /// The namespace in which it looks.
    pub fn space(&self) -> Space {
        if let Self::Name(_, space) | Self::Member(_, _, space) = self { *space } else { Space::Any }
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
