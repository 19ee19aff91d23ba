//! What one source file says, in terms that all languages share: scopes, definitions and expressions.
//!
//! Facts depend on the file's content alone. Nothing in them is resolved.

use std::ops::{Index, IndexMut, Range};

use serde::{Deserialize, Serialize};

pub type Name = smol_str::SmolStr;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    pub scopes: Vec<Scope>,
    pub defs: Vec<Def>,
    /// Operands come before the expressions that use them.
    pub exprs: Vec<Expr>,
    /// Every definition, sorted by scope and name.
    pub(super) index: Vec<DefId>,
    /// The scopes that add members to a type from outside.
    pub(super) extensions: Vec<ScopeId>,
    /// The scope that other files see.
    pub exports: ScopeId,
    /// Lists the names that a star import takes, if the file limits them.
    pub starred: Option<ScopeId>,
    /// Names that the file may define in ways that cannot be followed, such as by assigning to an attribute.
    pub dynamic_names: Vec<Name>,
    /// The package that the file says it belongs to.
    pub package: Name,
    /// What must hold for the file to be built.
    pub conditions: Vec<Name>,
    /// The first line that the grammar rejects.
    pub syntax_error: Option<u32>,
}

macro_rules! ids {
    ($($id:ident => $list:ident: $item:ty),*) => {$(
        #[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $id(pub u32);

        impl Index<$id> for Facts {
            type Output = $item;
            fn index(&self, id: $id) -> &$item {
                &self.$list[id.0 as usize]
            }
        }

        impl IndexMut<$id> for Facts {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$list[id.0 as usize]
            }
        }
    )*};
}
ids!(ScopeId => scopes: Scope, DefId => defs: Def, ExprId => exprs: Expr);

/// The scope of the whole file.
pub const ROOT: ScopeId = ScopeId(0);
/// Stands for any expression about which nothing is known.
pub const UNKNOWN: ExprId = ExprId(0);

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum ScopeKind {
    #[default]
    Module,
    /// The inside of a type.
    Members,
    /// Adds members to the type that this expression names, from outside its definition.
    Extension(ExprId),
    /// A function, a block, or the type parameters around a definition.
    Local,
    /// The keys of a literal. They can clash, but nothing refers to them.
    Keys,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    pub owner: Option<DefId>,
    /// Where further names come from: star imports, base classes, implemented traits, bounds.
    pub includes: Vec<(ExprId, Visibility)>,
    /// Any name at all may be defined here.
    pub open: bool,
    /// A hash of each macro call here that might define names.
    pub macros: Vec<u64>,
}

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    /// Both a type and a value, as every name is in a language with one namespace.
    #[default]
    Any,
    Type,
    Value,
    Macro,
    Field,
    /// Can only clash: keys of literals, implementations of a trait.
    Key,
}

impl Space {
    pub fn meets(self, other: Self) -> bool {
        use Space::{Any, Type, Value};
        self == other || matches!((self, other), (Any, Type | Value) | (Type | Value, Any))
    }
}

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

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Def {
    pub name: Name,
    pub kind: DefKind,
    pub scope: ScopeId,
    pub space: Space,
    pub visibility: Visibility,
    pub repeat: Repeat,
    /// Build flags or branches under which it exists.
    pub conditions: Vec<Name>,
    pub generics: Vec<DefId>,
    pub is_test: bool,
    /// The line of the name, counted from 1.
    pub line: u32,
    pub bytes: Range<u32>,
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
    /// A decorator or an overload may accept other calls than `params` says.
    pub wrapped: bool,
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
        super::words(own).chain(given.iter().filter_map(|(name, _)| name.as_deref()))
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

impl Facts {
    pub fn def_ids(&self) -> impl Iterator<Item = DefId> + use<> {
        (0..self.defs.len() as u32).map(DefId)
    }

    pub fn expr_ids(&self) -> impl Iterator<Item = ExprId> + use<> {
        (1..self.exprs.len() as u32).map(ExprId)
    }

    pub fn scope_ids(&self) -> impl Iterator<Item = ScopeId> + use<> {
        (0..self.scopes.len() as u32).map(ScopeId)
    }

    /// A scope's definitions, sorted by name.
    pub fn defs_in(&self, scope: ScopeId) -> &[DefId] {
        let rest = &self.index[self.index.partition_point(|&id| self[id].scope < scope)..];
        &rest[..rest.partition_point(|&id| self[id].scope == scope)]
    }

    /// A scope's definitions of one name, in source order.
    pub fn named(&self, scope: ScopeId, name: &str) -> &[DefId] {
        let key = |id: &DefId| (self[*id].scope, self[*id].name.as_str());
        let rest = &self.index[self.index.partition_point(|id| key(id) < (scope, name))..];
        &rest[..rest.iter().take_while(|id| key(id) == (scope, name)).count()]
    }

    /// A scope and those around it, from the inside out.
    pub fn enclosing(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// What a name means within the file alone, by the nearest scope that has it.
    pub fn nearest(&self, scope: ScopeId, name: &str) -> &[DefId] {
        self.enclosing(scope).map(|scope| self.named(scope, name)).find(|defs| !defs.is_empty()).unwrap_or_default()
    }

    /// Whether only the body of one function can see the definition.
    pub fn is_local(&self, def: &Def) -> bool {
        self[def.scope].kind == ScopeKind::Local
    }

    /// The name of the definition or extended type whose inside this scope is.
    pub fn scope_name(&self, scope: ScopeId) -> Option<&str> {
        match self[scope].kind {
            ScopeKind::Extension(extended) => self.last_name(extended),
            _ => self[scope].owner.map(|owner| self[owner].name.as_str()),
        }
    }

    /// The names of the definitions around a scope, from the outside in.
    pub fn path_to(&self, scope: ScopeId) -> Vec<&str> {
        let mut names: Vec<_> = self.enclosing(scope).filter_map(|scope| self.scope_name(scope)).collect();
        names.reverse();
        names
    }

    /// A hash of each expression that survives edits around it and to its arguments.
    pub fn shapes(&self) -> Vec<u64> {
        let mut shapes: Vec<u64> = Vec::with_capacity(self.exprs.len());
        for Expr { kind, .. } in &self.exprs {
            let name = match kind {
                ExprKind::Name(name, _) | ExprKind::Import(name) | ExprKind::Builtin(name, _) => name,
                ExprKind::Member(_, name, _) | ExprKind::Step(_, name) => name,
                ExprKind::Def(def) => &self[*def].name,
                ExprKind::Implements(members, _) => self.scope_name(*members).unwrap_or_default(),
                _ => "",
            };
            let operands = kind.operands().take(if matches!(kind, ExprKind::Alike(..)) { 2 } else { 1 });
            let operands = operands.fold(0, |sum, operand| super::hash((sum, shapes[operand.0 as usize])));
            shapes.push(super::hash((std::mem::discriminant(kind), name, operands)));
        }
        shapes
    }

    /// Whether a literal stands inside another expression, and is not kept in a variable first.
    pub fn literal_is_operand(&self, literal: ExprId) -> bool {
        self.exprs[literal.0 as usize..].iter().any(|expr| expr.kind.operands().any(|operand| operand == literal))
    }

    /// A definition's name after those of the definitions around it.
    pub fn qualified(&self, def: &Def, separator: &str) -> String {
        [self.path_to(def.scope), vec![&def.name]].concat().join(separator)
    }

    /// The name that an expression ends in: `c` for `a.b.c<T>()`.
    pub fn last_name(&self, expr: ExprId) -> Option<&str> {
        match &self[expr].kind {
            ExprKind::Name(name, _) | ExprKind::Member(_, name, _) | ExprKind::Import(name) => Some(name),
            ExprKind::Def(def) => Some(&self[*def].name),
            ExprKind::Builtin(..) => None,
            other => self.last_name(other.operands().next()?),
        }
    }
}
