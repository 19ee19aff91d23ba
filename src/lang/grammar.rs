//! What is known of a language as data: the format of `grammars/LANGUAGE/language.toml`.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grammar {
    /// Joins the parts of a qualified name.
    pub separator: String,
    /// File stems that stand for their folder.
    pub index_stems: Words,
    /// The exports that each importer names for itself.
    pub anonymous_exports: Words,
    /// Endings of file names that limit a file to one platform.
    pub platforms: Words,
    /// Names that many modules define, because tools and frameworks look for them.
    pub conventional: Words,
    /// Comments that say that their line, or the next, is wrong on purpose.
    pub excuses: Vec<String>,
    /// For each name of a manifest, the keys in it that say where modules are.
    pub manifests: FxHashMap<String, Words>,
    /// The words with which an import starts.
    pub import_words: Words,
    /// Names that need no import.
    pub builtins: Words,
    /// Top-level names of the standard library.
    pub standard: Words,
    /// Other libraries whose names mean what the standard library's do.
    pub described: Words,
    /// The types of a string and of a list as they are written in source.
    pub text_type: String,
    pub list_type: String,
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
    /// Outside types that make all fields of their argument optional.
    pub partial_types: Words,
    /// Outside types whose second argument is the type of every field.
    pub keyed_types: Words,
    /// Outside types that stand for a value which has yet to be awaited.
    pub promises: Words,
    /// Outside types that cannot be indexed.
    pub unindexed: Words,
    /// Outside types that are known to differ from each other and from every type of the project.
    pub distinct: Words,
    /// For some of those, the others in whose place they may stand.
    converts: FxHashMap<String, Words>,
}

impl Grammar {
    /// Whether a value of one distinct type may stand where another is wanted.
    pub fn converts(&self, from: &str, to: &str) -> bool {
        self.converts.get(from).is_some_and(|others| others.has(to))
    }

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
