//! What names and expressions turn out to mean.

use std::ops::{Deref, Index};
use std::rc::Rc;

use bstr::BString;

use super::File;
use crate::lang::facts::{Access, DefId, ExprId, Facts, Flavor, Name, ScopeId};
use crate::lang::grammar::Grammar;

/// A scope, definition or expression, together with its file.
#[derive(Clone)]
pub struct At<Id> {
    pub file: Rc<File>,
    pub id: Id,
}

pub type ScopeAt = At<ScopeId>;
pub type DefAt = At<DefId>;
pub type ExprAt = At<ExprId>;

impl<Id> At<Id> {
    /// Something else in the same file.
    pub fn with<Other>(&self, id: Other) -> At<Other> {
        self.file.at(id)
    }

    pub fn facts(&self) -> &Facts {
        &self.file.facts
    }
}

impl<Id: Copy> Deref for At<Id>
where
    Facts: Index<Id>,
{
    type Target = <Facts as Index<Id>>::Output;
    fn deref(&self) -> &Self::Target {
        &self.facts()[self.id]
    }
}

impl<Id: PartialEq> PartialEq for At<Id> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id && Rc::ptr_eq(&self.file, &other.file)
    }
}

impl ExprAt {
    pub fn line(&self) -> u32 {
        crate::lang::line_of(&self.file.text, self.at)
    }
}

impl DefAt {
    pub fn line(&self) -> u32 {
        crate::lang::line_of(&self.file.text, self.at)
    }

    /// The definition whose inside holds this one.
    pub fn owner(&self) -> Option<DefAt> {
        self.facts()[self.scope].owner.map(|owner| self.with(owner))
    }

    pub fn text(&self) -> &[u8] {
        self.file.text.get(self.span.range()).unwrap_or_default()
    }

    /// The text before its body.
    pub fn head(&self) -> &[u8] {
        self.file.text.get(self.span.start as usize..self.head_end as usize).unwrap_or_default()
    }

    /// The scope of a type's members.
    pub fn members(&self) -> Option<ScopeAt> {
        self.as_type().map(|definition| self.with(definition.members))
    }
}

#[derive(Clone, Default, PartialEq)]
pub enum Value {
    #[default]
    Unknown,
    Module(Module),
    Type(Ty),
    Instance(Ty),
    /// A function, and the type or instance through which it was reached.
    Function(DefAt, Option<Rc<Value>>),
    /// Something from outside the project, known by its last name and by what it is a member of.
    Outside(Name, Option<Rc<Value>>),
    /// A literal that takes whatever type is expected of it.
    Literal(ExprAt),
}

#[derive(Clone, PartialEq)]
pub enum Module {
    /// It is read only when a member is needed. A package without a file of its own has the path that the file would
    /// have.
    File(BString),
    Inline(ScopeAt),
}

#[derive(Clone)]
pub struct Ty {
    pub head: Head,
    /// An instance of each type argument.
    pub arguments: Rc<[Value]>,
    pub access: Access,
    /// The function or field whose declaration gave a value this type.
    pub origin: Option<DefAt>,
}

#[derive(Clone, PartialEq)]
pub enum Head {
    Def(DefAt),
    Outside(Name),
}

impl PartialEq for Ty {
    fn eq(&self, other: &Self) -> bool {
        self.head == other.head && self.access == other.access && self.arguments == other.arguments
    }
}

impl Ty {
    pub fn new(head: Head, arguments: impl IntoIterator<Item = Value>) -> Self {
        Self { head, arguments: arguments.into_iter().collect(), access: Access::Owned, origin: None }
    }

    pub fn def(&self) -> Option<&DefAt> {
        if let Head::Def(def) = &self.head { Some(def) } else { None }
    }

    pub fn flavor(&self) -> Option<Flavor> {
        self.def()?.flavor()
    }

    pub fn name(&self) -> &str {
        match &self.head {
            Head::Def(def) => &def.name,
            Head::Outside(name) => name,
        }
    }

    pub fn is_outside(&self, name: &str) -> bool {
        matches!(&self.head, Head::Outside(own) if own == name)
    }

    /// Whether it is known to be this type and no other, as an alias from outside or a type parameter is not.
    pub fn is_distinct(&self, grammar: &Grammar) -> bool {
        match &self.head {
            Head::Outside(name) => grammar.distinct.has(name),
            Head::Def(def) => matches!(def.flavor(), Some(Flavor::Concrete | Flavor::Abstract | Flavor::Enum)),
        }
    }

    /// A type argument, which has the same origin.
    pub fn argument(&self, index: usize) -> Value {
        self.arguments.get(index).cloned().unwrap_or_default().from(self.origin.as_ref())
    }
}

impl Value {
    pub fn builtin(name: impl Into<Name>, arguments: impl IntoIterator<Item = Value>) -> Self {
        Self::Instance(Ty::new(Head::Outside(name.into()), arguments))
    }

    pub fn as_instance(&self) -> Option<&Ty> {
        if let Self::Instance(ty) = self { Some(ty) } else { None }
    }

    /// The type that this is, or is an instance of.
    pub fn ty(&self) -> Option<&Ty> {
        if let Self::Instance(ty) | Self::Type(ty) = self { Some(ty) } else { None }
    }

    /// The path of an outside name, from its end.
    pub fn outside_path(&self) -> impl Iterator<Item = &str> {
        let values = std::iter::successors(Some(self), |value| match value {
            Self::Outside(_, owner) => owner.as_deref(),
            _ => None,
        });
        values.filter_map(|value| if let Self::Outside(name, _) = value { Some(name.as_str()) } else { None })
    }

    /// The definition that this is, or that gave it its type.
    pub fn origin(&self) -> Option<&DefAt> {
        match self {
            Self::Instance(ty) => ty.origin.as_ref(),
            Self::Type(ty) => ty.def(),
            Self::Function(def, _) => Some(def),
            _ => None,
        }
    }

    #[must_use]
    pub fn from(mut self, origin: Option<&DefAt>) -> Self {
        if let (Self::Instance(ty), Some(origin)) = (&mut self, origin) {
            ty.origin = Some(origin.clone());
        }
        self
    }

    #[must_use]
    pub fn accessed(mut self, access: Access) -> Self {
        if let Self::Instance(ty) = &mut self {
            ty.access = access;
        }
        self
    }
}

/// The outcome of looking for a name.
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
                first.macros.extend(second.macros);
                Self::Missing(first)
            }
            (Self::Missing(_), second) => second,
            // What the first place might hold would take precedence.
            _ => Self::Unknown,
        }
    }
}
