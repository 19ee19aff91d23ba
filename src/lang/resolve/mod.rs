//! Follows names through scopes, imports and declared types, reading files only as a name leads to them.
//!
//! Every answer is one of three: found, provably missing, or unknown. Whatever is not understood is unknown.

mod answers;
mod arguments;
mod calls;
mod clash;
mod evaluate;
mod generics;
mod library;
mod lineage;
mod lookup;
mod members;
mod names;
mod typing;
mod value;
mod world;

use std::rc::Rc;

use bstr::{BStr, BString};

pub use arguments::{Misfit, Slot, bind};
pub use calls::Form;
pub use lineage::Ancestor;
pub use lookup::{Found, Lookup};
pub use typing::{Contracts, Habits, Overrides, Typing};
pub use value::{At, DefAt, ExprAt, FUNCTION, Head, Module, NOTHING, OPTIONAL, ScopeAt, TUPLE, Ty, UNION, Value};
pub use world::{File, Files, Source, World, on_large_stack};

use super::Language;
use super::builder::Builder;
use super::facts::{Def, Facts, Name, ScopeKind, Space, Visibility};

/// How things stood in the tree in which a name that is now missing was found.
#[derive(Clone, Copy)]
pub struct Before {
    /// The macro call in question was not there.
    pub is_new: bool,
    /// The name was imported from outside the project.
    pub was_foreign: bool,
}

/// What differs between languages: how syntax reads, and the rules for modules and scopes.
pub trait Rules: Sync {
    /// Parses `out.text`, and fills `out` from it. `None` if it nests too deeply.
    fn read(&self, out: &mut Builder, language: Language) -> Option<()>;

    /// The module that an import names.
    fn import(&self, world: &World, from: &ScopeAt, specifier: &str) -> Lookup;

    /// The module that a definition says is in another file.
    fn file_module(&self, _world: &World, _def: &DefAt) -> Value {
        Value::Unknown
    }

    /// A member of a module that the module's files do not define.
    fn submodule(&self, _world: &World, _module: &BStr, _name: &str) -> Option<Lookup> {
        None
    }

    /// The other files that share the top-level scope of this file or module and might define the name.
    fn package_files(&self, _world: &World, _of: &File, _name: &str) -> Vec<BString> {
        Vec::new()
    }

    /// A name that no enclosing scope defines and that is not built in.
    fn global(&self, _world: &World, _from: &ScopeAt, _name: &Name, _space: Space) -> Lookup {
        Lookup::missing()
    }

    /// Whether a macro call may define a name.
    fn may_define(&self, _world: &World, _file: &Rc<File>, _call: u64, _name: &str, before: Before) -> bool {
        before.is_new
    }

    /// Whether an expression that was only guessed to be code is code.
    fn is_use(&self, _world: &World, _expr: &ExprAt) -> bool {
        true
    }

    /// A name that a star import from outside the project might give.
    fn in_unread_star(&self, _world: &World, _source: &ExprAt, _name: &str) -> Lookup {
        Lookup::Unknown
    }

    /// Whether a search for a bare name looks in this scope, on its way out from `start`.
    fn searches(&self, scope: &ScopeAt, _start: &ScopeAt) -> bool {
        matches!(scope.kind, ScopeKind::Module | ScopeKind::Local)
    }

    /// Whether a module sees the names of the one around it.
    fn modules_nest(&self) -> bool {
        true
    }

    /// Whether a star import takes this name from a file.
    fn is_starred(&self, _facts: &Facts, _name: &str) -> bool {
        true
    }

    /// Whether code in `from` may use what `owner` holds with this visibility. True if that cannot be told.
    fn sees(&self, _world: &World, _visibility: Visibility, _owner: &ScopeAt, _from: &ScopeAt) -> bool {
        true
    }

    /// The files, other than its own, that may add members to a type: any, or one with this name for a use there.
    fn extension_files(&self, _world: &World, _of: &DefAt, _member: Option<(&str, &ScopeAt)>) -> Vec<BString> {
        Vec::new()
    }

    /// Whether a definition may serve a use of its name although no lookup leads there.
    fn may_supply(&self, _world: &World, _def: &DefAt, _user: &ExprAt) -> bool {
        false
    }

    /// Whether something outside the file can clash with this definition.
    fn can_clash_elsewhere(&self, _facts: &Facts, _def: &Def) -> bool {
        false
    }

    /// Whether two definitions of one name in one scope can exist in the same build.
    fn coexist(&self, _world: &World, one: &DefAt, other: &DefAt) -> bool {
        one.conditions == other.conditions
    }

    /// Whether the file is known to be part of a program, and not a sample or a fragment that is included elsewhere.
    fn is_built(&self, _world: &World, _file: &Rc<File>) -> bool {
        true
    }

    /// Whether the file may be built for tests alone. True if that cannot be told.
    fn may_be_test_only(&self, _world: &World, _file: &Rc<File>) -> bool {
        true
    }

    /// The folders of a file's package and of all that depend on it, however indirectly. `None` for any folder.
    fn dependents(&self, _world: &World, _path: &BStr) -> Option<Rc<[BString]>> {
        None
    }

    /// The files and folders that may name what a module holds at its top, itself included. `None` for any.
    fn importers(&self, _world: &World, _module: &BStr) -> Option<Rc<[BString]>> {
        None
    }

    /// The words, other than its own name, by which a manifest lets imports name a module.
    fn module_aliases(&self, _world: &World, _module: &BStr) -> Vec<Name> {
        Vec::new()
    }

    /// The names that a manifest lets code use.
    fn dependencies(&self, _world: &World, _manifest: &BStr) -> Vec<Name> {
        Vec::new()
    }

    /// The path that stands for the module of which this file is all or part.
    fn module_path(&self, path: &BStr) -> BString {
        path.into()
    }
}
