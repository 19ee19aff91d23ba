//! Definitions.

use serde::{Deserialize, Serialize};

use super::{DefId, ExprId, Name, ScopeId, Space, Span};

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Visibility {
    #[default]
    Public,
    /// The crate or package.
    Unit,
    /// The enclosing module's parent, or a class's subclasses.
    Parent,
    /// The enclosing module or class.
    Private,
    /// Its file alone, although the scope spans several.
    File,
}

/// Whether a second definition of the name is a fault.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Repeat {
    #[default]
    Never,
    /// One author may mean it; two who do not know of each other do not.
    Rebinds,
    /// Overloads, merged declarations, local variables.
    Freely,
}

/// Why a definition is not simply there. Two of one name clash only if their conditions can hold together.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Condition {
    /// It stands in the arm of an `if`, a `try` or a macro call that starts at this offset.
    Branch(u32),
    /// A build flag, in the language's own notation.
    Flag(Name),
    /// It is built only for tests.
    Test,
    /// It only describes something that exists elsewhere.
    Ambient,
    /// It is one of several that may share a name, such as a getter beside its setter.
    Variant(Name),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Def {
    pub name: Name,
    pub kind: DefKind,
    pub scope: ScopeId,
    pub space: Space,
    pub visibility: Visibility,
    pub repeat: Repeat,
    pub conditions: Vec<Condition>,
    pub generics: Vec<DefId>,
    /// How many of the last generics have a default.
    pub default_generics: u8,
    pub is_test: bool,
    /// The offset of the name.
    pub at: u32,
    pub span: Span,
    /// Where the part that users depend on ends and the body begins.
    pub head_end: u32,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub enum DefKind {
    /// A name about which nothing more is known.
    #[default]
    Opaque,
    Import(ExprId),
    /// Another name for the type of this value.
    Alias(ExprId),
    InlineModule(ScopeId),
    /// A module in a file of its own, with that file's path if the source gives it.
    FileModule(Option<Name>),
    Function(Signature),
    Type(TypeDef),
    Variable(Variable),
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Signature {
    /// Starts with the receiver, if there is one.
    pub params: Vec<Param>,
    pub returns: ExprId,
    pub receiver: Receiver,
    pub is_async: bool,
    /// Subclasses and implementations must supply it.
    pub required: bool,
    /// A decorator or a macro may accept other calls than `params` says.
    pub wrapped: bool,
    /// It is one of the forms in which its name can be called. Where there are such, other definitions do not count.
    pub is_overload: bool,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Receiver {
    #[default]
    None,
    Instance,
    Class,
}

#[derive(Debug, Default, Clone, Serialize, Deserialize)]
pub struct Param {
    pub name: Name,
    /// A value of the parameter's type.
    pub value: ExprId,
    pub style: Style,
    pub optional: bool,
}

/// How an argument is passed.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Style {
    #[default]
    Position,
    Either,
    Keyword,
    RestPositions,
    RestKeywords,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct TypeDef {
    pub flavor: Flavor,
    pub members: ScopeId,
    pub made: Made,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flavor {
    Concrete,
    /// A class that cannot be made while it has required members.
    Abstract,
    Enum,
    Variant,
    /// A trait, interface or protocol.
    Contract,
    /// Stands for any type within its bounds.
    Parameter,
}

/// How a value of a type is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Made {
    Unknown,
    ByConstructor,
    /// By a call that takes its fields.
    ByCall,
    /// By a literal that lists its fields.
    ByLiteral,
    /// Its name is its only value.
    ByName,
}

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize)]
pub struct Variable {
    pub value: ExprId,
    /// The source states its type.
    pub declared: bool,
    /// How it is given when its type is made or implemented, if it is a field.
    pub field: Option<Style>,
    pub optional: bool,
}

impl Signature {
    pub fn has_receiver(&self) -> bool {
        self.receiver != Receiver::None
    }
}

impl Def {
    /// The expression that gives the name its meaning.
    pub fn source(&self) -> Option<ExprId> {
        match self.kind {
            DefKind::Import(source) | DefKind::Alias(source) => Some(source),
            DefKind::Variable(Variable { value, .. }) => Some(value),
            _ => None,
        }
    }

    pub fn as_type(&self) -> Option<TypeDef> {
        if let DefKind::Type(definition) = self.kind { Some(definition) } else { None }
    }

    pub fn flavor(&self) -> Option<Flavor> {
        self.as_type().map(|definition| definition.flavor)
    }

    pub fn signature(&self) -> Option<&Signature> {
        if let DefKind::Function(signature) = &self.kind { Some(signature) } else { None }
    }

    pub fn as_field(&self) -> Option<(Style, Variable)> {
        if let DefKind::Variable(variable) = self.kind { Some((variable.field?, variable)) } else { None }
    }
}
