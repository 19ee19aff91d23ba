//! Follows names through scopes, imports and declared types, reading files only as a name leads to them.
//!
//! Every answer is one of three: found, provably missing, or unknown. Whatever is not understood is unknown.

mod clash;
mod evaluate;
mod fit;
mod members;
mod names;
mod paths;
mod value;
mod world;

use bstr::{BStr, BString};

pub use fit::Slot;
pub use members::Ancestor;
pub use paths::{ancestors, file_name, folder_of, join};
pub use value::{Absence, At, DefAt, ExprAt, Found, Head, Lookup, Module, ScopeAt, Ty, Value};
pub use world::{File, Files, Source, World, on_large_stack};

use super::Language;
use super::builder::Builder;
use super::facts::{Def, Facts, Name, ScopeKind, Space, Visibility};

/// What differs between languages: how syntax reads, and the rules for modules and scopes.
pub trait Rules: Sync {
    /// Parses `out.text`, and fills `out` from it. `None` if it nests too deeply.
    fn read(&self, out: &mut Builder, language: Language) -> Option<()>;

    /// Whether the text, which the grammar rejects, is surely wrong and not merely newer than the grammar.
    fn is_surely_invalid(&self, _language: Language, _text: &[u8]) -> bool {
        true
    }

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

    /// The files, other than its own, that may add members to a type.
    fn extension_files(&self, _world: &World, _of: &DefAt) -> Vec<BString> {
        Vec::new()
    }

    /// Whether a type may get this method from an implementation that is written for many types at once.
    fn may_have_blanket(&self, _world: &World, _of: &DefAt, _name: &str) -> bool {
        false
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
    fn is_built(&self, _world: &World, _file: &std::rc::Rc<File>) -> bool {
        true
    }

    /// Whether the file may be built for tests alone. True if that cannot be told.
    fn may_be_test_only(&self, _world: &World, _file: &std::rc::Rc<File>) -> bool {
        true
    }

    /// The names that a manifest lets code use.
    fn dependencies(&self, _world: &World, _manifest: &BStr) -> Vec<Name> {
        Vec::new()
    }

    /// The path that stands for the module of which this file is all or part.
    fn module_path(&self, path: &BStr) -> BString {
        path.into()
    }

    fn typing(&self, language: Language) -> Typing;
}

/// How strictly a language holds a use to its definition.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    /// Calls are checked when they run, and objects may gain members.
    Dynamic,
    /// Calls may have too many or too few arguments.
    Loose,
    /// A value fits a type if it has that type's members.
    Structural,
    /// Types fit by name, apart from interfaces, and literals may leave fields out.
    Interfaces,
    /// Types fit by name, and contracts are implemented explicitly.
    Traits,
}
