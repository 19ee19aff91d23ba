//! What is known of a language as data: the format of `grammars/LANGUAGE/language.toml`.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grammar {
    /// Joins the parts of a qualified name.
    pub separator: String,
    /// File stems that stand for their folder.
    pub index_stems: Words,
    /// The name of the export that each importer names for itself.
    pub anonymous_export: String,
    /// Endings of file names that limit a file to one platform.
    pub platforms: Words,
    /// Names that many modules define, because tools and frameworks look for them.
    pub conventional: Words,
    /// Paths of test code.
    pub tests: Pattern,
    /// Comments and strings, inside which a line's indentation means nothing.
    pub quoted: Pattern,
    /// A line that belongs to the definition below it.
    pub prefix: Pattern,
    /// A line that goes on with the statement above it, at the same indentation.
    pub continuation: Pattern,
    /// The first line of a definition whose members stand apart from each other.
    pub container: Pattern,
    /// A line that gives something a further name. Each group that matches is such a name.
    pub renaming: Pattern,
    /// The first line of a definition whose further lines all say what it is made of.
    pub composite: Pattern,
    /// A comment that says that its line, or the next, is wrong on purpose.
    pub excuse: Pattern,
    /// Node kinds of imports, and of what stands before a definition.
    pub import_nodes: Words,
    /// Node kinds of whole definitions.
    pub definition_nodes: Words,
    /// Names that need no import.
    pub builtins: Words,
    /// Top-level names of the standard library.
    pub standard: Words,
    /// Functions that take futures and await them.
    pub awaiters: Words,
    /// Decorators or attributes that leave a definition as it is written.
    pub inert: Words,
    /// Macros whose arguments are ordinary expressions.
    pub expression_macros: Words,
    /// The other macros that need no import.
    pub standard_macros: Words,
    /// The member that makes an instance.
    pub constructor: String,
    /// Members that any type may have without defining them.
    pub universal: Words,
    /// Those of them that take no arguments.
    pub nullary: Words,
    /// Outside types and traits whose members are all known. A key may name several.
    #[serde(deserialize_with = "by_each_word")]
    pub members: FxHashMap<String, Words>,
    /// Members that only the types of optional values and results have.
    pub unwrappers: Words,
    /// Outside types that pass on the members of their first argument.
    pub wrappers: Words,
    /// Outside types that are known to differ from each other and from every type of the project.
    pub distinct: Words,
    /// For some of those, the others in whose place they may stand.
    pub converts: FxHashMap<String, Words>,
    /// What outside functions and operators return. A key is `TYPES: NAMES`, where the type `*` is any and `-` is none.
    pub yields: Yields,
}

impl Grammar {
    pub fn load(source: &str) -> Self {
        toml::from_str(source).expect("the grammars are valid")
    }
}

fn by_each_word<'de, D: serde::Deserializer<'de>>(source: D) -> Result<FxHashMap<String, Words>, D::Error> {
    let table = FxHashMap::<String, Words>::deserialize(source)?;
    Ok(table
        .iter()
        .flat_map(|(keys, words)| keys.split_whitespace().map(|key| (key.to_owned(), words.clone())))
        .collect())
}

/// Words separated by white space. One that ends in `*` stands for all that start that way.
#[derive(Default, Clone, Deserialize)]
#[serde(from = "String")]
pub struct Words {
    whole: FxHashSet<String>,
    prefixes: Vec<String>,
}

impl From<String> for Words {
    fn from(text: String) -> Self {
        let prefixes = text.split_whitespace().filter_map(|word| word.strip_suffix('*')).map(String::from).collect();
        Self { whole: text.split_whitespace().map(String::from).collect(), prefixes }
    }
}

impl Words {
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.whole.iter().map(String::as_str)
    }

    pub fn has(&self, word: &str) -> bool {
        self.whole.contains(word) || self.prefixes.iter().any(|prefix| word.starts_with(prefix))
    }
}

/// A regular expression over bytes, in verbose notation, compiled when it is first used. If absent, it matches nothing.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct Pattern(String, OnceLock<Regex>);

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self(source, OnceLock::new())
    }
}

impl std::ops::Deref for Pattern {
    type Target = Regex;
    fn deref(&self) -> &Regex {
        let compile = || {
            RegexBuilder::new(if self.0.is_empty() { r"\b\B" } else { &self.0 })
                .unicode(false)
                .ignore_whitespace(true)
                .build()
        };
        self.1.get_or_init(|| compile().expect("the grammars' patterns are valid"))
    }
}

/// The type of a result.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Yield {
    /// One of the receiver's type arguments.
    Argument(usize),
    /// `self`, `given` for the call's first argument, `_` for anything, or a type's name.
    Word(String),
    /// A type and its arguments. The type `~` is its argument, perhaps behind a pointer.
    Generic(Vec<Yield>),
}

#[derive(Default, Deserialize)]
#[serde(from = "FxHashMap<String, Yield>")]
pub struct Yields(FxHashMap<String, Vec<(String, Yield)>>);

impl From<FxHashMap<String, Yield>> for Yields {
    fn from(table: FxHashMap<String, Yield>) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (key, result) in &table {
            let (types, names) = key.split_once(':').unwrap_or(("*", key));
            for (owner, name) in itertools::iproduct!(types.split_whitespace(), names.split_whitespace()) {
                by_name.entry(name.to_owned()).or_default().push((owner.to_owned(), result.clone()));
            }
        }
        Self(by_name)
    }
}

impl Yields {
    pub fn get(&self, owner: &str, name: &str) -> Option<&Yield> {
        let for_owner = |wanted: &str| self.0.get(name)?.iter().find(|(owner, _)| owner == wanted);
        for_owner(owner).or_else(|| for_owner("*").filter(|_| owner != "-")).map(|(_, result)| result)
    }
}
