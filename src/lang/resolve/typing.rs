//! What shared code asks a language about types: where a member is, whether a value fits, what a call must give.
//!
//! The defaults ask for little, so a language that says nothing raises no alarm.

use std::rc::Rc;

use bstr::BString;

use super::{DefAt, ExprAt, File, Lookup, ScopeAt, Ty, Value, World};
use crate::lang::facts::{Access, DefKind, Flavor, Name, Space, Style, Visibility};

/// The answers that are a plain yes or no.
#[derive(Default, Clone, Copy)]
pub struct Habits {
    /// A call must give the arguments that the function takes.
    pub counts_arguments: bool,
    /// A generic type must be given all its arguments.
    pub counts_type_arguments: bool,
    /// One call's several results can be all the arguments of another.
    pub spreads_results: bool,
    /// The body of an async function runs only once its result is awaited.
    pub must_await: bool,
    /// A literal that names its fields may leave any out.
    pub defaults_fields: bool,
    /// The fields of a type's bases are given when the type is made.
    pub inherits_fields: bool,
    /// A base brings the members that other files add to it.
    pub inherits_extensions: bool,
    /// A value fits a contract if it has that contract's members, without saying so.
    pub fits_by_members: bool,
    /// A literal takes the type that is expected of it, and must have that type's fields.
    pub fits_literals: bool,
    /// A method stands in for its base's without saying so.
    pub inherits_methods: bool,
    /// A value does not remember its declared type, so a caller may count on more than was declared.
    pub ignores_declared_types: bool,
    /// Two star exports of one module may not supply the same name.
    pub stars_clash: bool,
    pub contracts: Contracts,
    pub overrides: Overrides,
}

/// How a type is held to the contracts and bases that it names.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum Contracts {
    #[default]
    Unchecked,
    /// One block defines the contract's members and no others.
    ByBlock,
    /// A class that is not abstract must have all required members.
    WhenDefined,
    /// A class must have all required members once an instance is made.
    WhenMade,
}

/// How closely a method must match the one that it stands in for.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum Overrides {
    /// Some number of arguments must suit both.
    #[default]
    Overlapping,
    /// It may ignore arguments, and its result must fit.
    NoMoreParameters,
    Exact,
}

pub trait Typing: Sync {
    fn habits(&self) -> Habits;

    /// Whether `value` surely cannot stand where a value of `expected` is wanted.
    fn is_mismatch(&self, _world: &World, _value: &Ty, _expected: &Ty, _from: &ScopeAt) -> bool {
        false
    }

    /// Whether the name of a function surely cannot stand where a value of `expected` is wanted.
    fn refuses_function(&self, _expected: &Ty) -> bool {
        false
    }

    /// Whether a mismatch that the declarations show makes a call fail. `param` is the parameter's name.
    fn is_fatal(&self, _world: &World, _value: &Value, _function: &DefAt, _param: &str) -> bool {
        true
    }

    /// Whether a signature is an unchecked description of code that is elsewhere, which may take more than it says.
    fn only_describes(&self, _function: &DefAt) -> bool {
        false
    }

    /// The outcome for a member that neither a type of the project nor its bases define.
    fn absent_member(&self, _world: &World, _of: &DefAt, _name: &Name, _space: Space) -> Lookup {
        Lookup::perhaps_missing()
    }

    /// The outcome for a member that a base which cannot be read might have. `base` is its name, if it has one.
    fn in_unread_base(&self, _base: Option<&str>, _member: &str) -> Lookup {
        Lookup::Unknown
    }

    /// The value in which a search goes on for a member that this one lacks.
    fn passes_to(&self, _world: &World, _of: &Value, _from: &ScopeAt) -> Option<Value> {
        None
    }

    /// Whether only the repository's own code could give the receiver of this member another.
    fn sees_all_members(&self, _world: &World, _member: &ExprAt) -> bool {
        true
    }

    /// Why a use may not have a member that exists and is visible.
    fn obstacle(&self, _world: &World, _member: &DefAt, _of: &Value, _user: &ExprAt) -> Option<String> {
        None
    }

    /// Why this cannot be called at all, as a clause about "it".
    fn uncallable(&self, _world: &World, _callee: &Value) -> Option<&'static str> {
        None
    }

    /// How a member is given when its type is made, and whether it may be left out. `None` if it is not given.
    fn as_field(&self, member: &DefAt, _owner: &DefAt) -> Option<(Style, bool)> {
        member.as_field().map(|(style, field)| (style, field.optional))
    }

    /// Whether whatever implements the member's owner must define it.
    fn is_required(&self, member: &DefAt) -> bool {
        match &member.kind {
            DefKind::Function(signature) => signature.required,
            DefKind::Variable(variable) => {
                let is_in_contract = member.owner().and_then(|owner| owner.flavor()) == Some(Flavor::Contract);
                variable.field.is_some() && !variable.optional && is_in_contract
            }
            _ => false,
        }
    }

    /// Whether a required member or a variant may go unmentioned in `scope` all the same.
    fn may_omit(&self, _world: &World, _member: &DefAt, _scope: &ScopeAt) -> bool {
        false
    }

    /// Whether a value that is no tuple surely cannot be taken apart.
    fn is_single(&self, _ty: &Ty) -> bool {
        false
    }

    /// Whether two definitions with one name in one scope are in each other's way.
    fn share_a_name(&self, _world: &World, one: &DefAt, other: &DefAt) -> bool {
        one.space.meets(other.space)
    }

    /// The file or folder outside which nothing can name what a scope holds with this visibility. The top folder is empty.
    fn audience(&self, _world: &World, _scope: &ScopeAt, _visibility: Visibility) -> BString {
        BString::default()
    }

    /// Whether the file does not compile with an import that it does not use.
    fn refuses_unused_imports(&self, _world: &World, _file: &Rc<File>) -> bool {
        false
    }

    /// Whether the language's tools take a file for a test.
    fn is_test(&self, path: &str) -> bool;

    /// What stands before a type's name in a message.
    fn pointer(&self, _access: Access) -> &'static str {
        ""
    }
}
