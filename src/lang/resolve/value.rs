//! What names and expressions turn out to mean.

use std::ops::{Deref, Index};
use std::rc::Rc;

use bstr::BString;
use itertools::Itertools;

use super::{File, World};
use crate::lang::facts::{Access, DefId, ExprId, ExprKind, Facts, Flavor, Name, ScopeId, ScopeKind};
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

impl ScopeAt {
    /// Its definitions, by name.
    pub fn defs(&self) -> impl Iterator<Item = DefAt> {
        self.facts().defs_in(self.id).iter().map(|&id| self.with(id))
    }
}

impl ExprAt {
    pub fn line(&self) -> u32 {
        crate::lang::line_of(&self.file.text, self.at)
    }
}

impl DefAt {
    /// The definition whose inside holds this one.
    pub fn owner(&self) -> Option<DefAt> {
        self.facts()[self.scope].owner.map(|owner| self.with(owner))
    }

    pub fn text(&self) -> &[u8] {
        self.file.text.get(self.span.range()).unwrap_or_default()
    }

    /// Its name after those of the definitions around it.
    pub fn qualified(&self) -> String {
        self.facts().qualified(self, &self.file.grammar().separator)
    }

    /// Its name as other files would write it.
    pub fn full_name(&self) -> String {
        if matches!(self.facts()[self.scope].kind, ScopeKind::Local | ScopeKind::Keys) {
            return self.name.to_string();
        }
        let module = self.file.language.module_path(self.file.path.as_ref());
        module.iter().map(ToString::to_string).chain([self.qualified()]).join(&self.file.grammar().separator)
    }

    /// A value of the type that it defines.
    pub fn instance(&self) -> Value {
        Value::Instance(Ty::new(Head::Def(self.clone()), []))
    }

    /// The file or folder outside which nothing can name it. The top folder is empty.
    pub fn audience(&self, world: &World) -> BString {
        self.file.typing().audience(world, &self.with(self.scope), self.visibility)
    }

    /// Tells it from every other definition, and one question about it from another.
    pub fn key(&self, question: impl AsRef<[u8]>) -> Vec<u8> {
        [&self.file.path, &b"\0"[..], &self.id.0.to_le_bytes(), question.as_ref()].concat()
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
    /// A generic function with the type arguments that a call spells out.
    Applied(DefAt, Option<Rc<Value>>, Rc<[Value]>),
    /// The forms in which one name can be called, and what they were reached through.
    Overloads(Rc<[DefAt]>, Option<Rc<Value>>),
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
    /// The string, list or closure that the value was written as.
    pub literal: Option<ExprAt>,
}

/// The built-in types that every language has under one name.
pub const TUPLE: &str = "tuple";
pub const OPTIONAL: &str = "Optional";
pub const NOTHING: &str = "None";
/// Its arguments are the parameters, then the result.
pub const FUNCTION: &str = "fn";
/// Its arguments are the choices.
pub const UNION: &str = "union";

#[derive(Clone, PartialEq)]
pub enum Head {
    Def(DefAt),
    /// A built-in type by its name, or another library's as `library:name`.
    Outside(Name),
}

impl PartialEq for Ty {
    fn eq(&self, other: &Self) -> bool {
        self.head == other.head && self.access == other.access && self.arguments == other.arguments
    }
}

impl Ty {
    pub fn new(head: Head, arguments: impl IntoIterator<Item = Value>) -> Self {
        Self { head, arguments: arguments.into_iter().collect(), access: Access::Owned, origin: None, literal: None }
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

    /// The exact string that this is.
    pub fn text(&self) -> Option<&Name> {
        if let ExprKind::Text(text) = &self.literal.as_ref()?.kind { Some(text) } else { None }
    }

    /// A type argument, which has the same origin.
    pub fn argument(&self, index: usize) -> Value {
        self.arguments.get(index).cloned().unwrap_or_default().declared_by(self.origin.as_ref())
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

    /// The project's type that this is, or is an instance of.
    pub fn type_def(&self) -> Option<&DefAt> {
        self.ty()?.def()
    }

    /// The path of an outside name, from its end.
    pub fn outside_path(&self) -> impl Iterator<Item = &str> {
        let values = std::iter::successors(Some(self), |value| match value {
            Self::Outside(_, owner) => owner.as_deref(),
            _ => None,
        });
        values.filter_map(|value| if let Self::Outside(name, _) = value { Some(name.as_str()) } else { None })
    }

    /// Whether it is made of more types than any that people write. Aliases can double one with every line.
    pub(super) fn is_huge(&self) -> bool {
        fn fits(value: &Value, room: &mut usize) -> bool {
            *room = room.saturating_sub(1);
            *room > 0 && value.ty().is_none_or(|ty| ty.arguments.iter().all(|argument| fits(argument, room)))
        }
        !fits(self, &mut 500)
    }

    /// The definition that this is, or that gave it its type.
    pub fn origin(&self) -> Option<&DefAt> {
        match self {
            Self::Instance(ty) => ty.origin.as_ref(),
            Self::Type(ty) => ty.def(),
            Self::Function(def, _) | Self::Applied(def, ..) => Some(def),
            Self::Overloads(defs, _) => defs.first(),
            _ => None,
        }
    }

    #[must_use]
    pub fn declared_by(mut self, origin: Option<&DefAt>) -> Self {
        if let (Self::Instance(ty), Some(origin)) = (&mut self, origin.filter(|def| !def.file.is_library())) {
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
