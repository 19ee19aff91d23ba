//! From source text to symbols.
//!
//! A language's folder reads its syntax into [`Facts`], and answers what [`Rules`] and [`Typing`] ask. The resolver does
//! the rest. Only the list in this file names the languages.

mod builder;
pub mod facts;
mod go;
mod grammar;
mod items;
mod python;
pub mod resolve;
mod rust;
mod text;
mod tree_sitter;
mod typescript;

use std::sync::{Arc, LazyLock, OnceLock};

use bstr::{BStr, ByteSlice};

use crate::paths::{file_name, folder_of};
use facts::{Facts, Name, Span};
use grammar::Grammar;
pub use items::{parses, whole_items};
use resolve::{Rules, Source, Typing};
pub use text::{is_quoted, is_whole_word, is_word_byte, line_of, occurrences, whole_lines, words};

/// Larger source files are generated, and get only the line check.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

struct Spec {
    name: &'static str,
    /// Languages of one family can use each other's names.
    family: &'static Family,
    extensions: &'static [&'static str],
    typing: &'static dyn Typing,
}

struct Family {
    /// The name of its first language, in which its library is written.
    name: &'static str,
    grammar: &'static LazyLock<Grammar>,
    rules: &'static dyn Rules,
    library_text: &'static str,
    library: OnceLock<Source>,
}

impl Family {
    const fn new(
        name: &'static str,
        grammar: &'static LazyLock<Grammar>,
        rules: &'static dyn Rules,
        library_text: &'static str,
    ) -> Self {
        Self { name, grammar, rules, library_text, library: OnceLock::new() }
    }
}

static PYTHON: Family =
    Family::new("python", &python::GRAMMAR, &python::Python, include_str!("../../grammars/python/library.pyi"));
static RUST: Family = Family::new("rust", &rust::GRAMMAR, &rust::Rust, include_str!("../../grammars/rust/library.rs"));
static GO: Family = Family::new("go", &go::GRAMMAR, &go::Go, include_str!("../../grammars/go/library.go"));
static SCRIPTS: Family = Family::new(
    "typescript",
    &typescript::GRAMMAR,
    &typescript::TypeScript,
    include_str!("../../grammars/typescript/library.ts"),
);

static LANGUAGES: [Spec; 5] = [
    Spec { name: "python", family: &PYTHON, extensions: &["py", "pyi"], typing: &python::Python },
    Spec { name: "rust", family: &RUST, extensions: &["rs"], typing: &rust::Rust },
    Spec { name: "go", family: &GO, extensions: &["go"], typing: &go::Go },
    Spec {
        name: "typescript",
        family: &SCRIPTS,
        extensions: &["ts", "mts", "cts", "tsx"],
        typing: &typescript::TypeScript,
    },
    Spec {
        name: "javascript",
        family: &SCRIPTS,
        extensions: &["js", "mjs", "cjs", "jsx"],
        typing: &typescript::JavaScript,
    },
];

/// A language, and the kind of its files: `.py` and `.pyi` are read a little differently.
#[derive(Clone, Copy)]
pub struct Language {
    spec: &'static Spec,
    extension: &'static str,
}

impl Language {
    /// `None` for a file that gets no symbol check.
    pub fn of(path: &BStr) -> Option<Self> {
        let (_, extension) = path.rsplit_once_str(".")?;
        LANGUAGES.iter().find_map(|spec| {
            Some(Self { spec, extension: spec.extensions.iter().find(|known| known.as_bytes() == extension)? })
        })
    }

    /// The language of a source file, or the first of the family whose modules a manifest describes.
    pub fn concerned_by(path: &BStr) -> Option<Self> {
        let is_data = || {
            [&b".toml"[..], b".json", b".mod", b".work", b".yaml", b".cfg"].iter().any(|ending| path.ends_with(ending))
        };
        let mut languages = LANGUAGES.iter().map(|spec| Self { spec, extension: spec.extensions[0] });
        Self::of(path)
            .or_else(|| is_data().then(|| languages.find(|language| language.manifest_keys(path).is_some()))?)
    }

    pub fn name(self) -> &'static str {
        self.spec.name
    }

    pub fn extension(self) -> &'static str {
        self.extension
    }

    /// The same for languages whose files can use each other's names.
    pub fn family(self) -> &'static str {
        self.spec.family.name
    }

    pub fn grammar(self) -> &'static Grammar {
        self.spec.family.grammar
    }

    pub fn rules(self) -> &'static dyn Rules {
        self.spec.family.rules
    }

    pub fn typing(self) -> &'static dyn Typing {
        self.spec.typing
    }

    pub fn is_test(self, path: &BStr) -> bool {
        self.typing().is_test(&path.to_str_lossy())
    }

    /// The signatures of the family's library, and the language that they are written in.
    fn library(self) -> (Self, Source) {
        let family = self.spec.family;
        let spec = LANGUAGES.iter().find(|spec| spec.name == family.name).expect("a family is named after a language");
        let (language, text) = (Self { spec, extension: spec.extensions[0] }, family.library_text.as_bytes());
        let read = || Source { facts: Arc::new(language.read(text).expect("the library is small")), text: text.into() };
        (language, family.library.get_or_init(read).clone())
    }

    /// If the file is a manifest of this family: the keys in it that say where modules are.
    pub fn manifest_keys(self, path: &BStr) -> Option<&'static grammar::Words> {
        let name = file_name(path).to_str().ok()?;
        let is_named = |pattern: &str| {
            pattern
                .split_once('*')
                .map_or(pattern == name, |(start, end)| name.starts_with(start) && name.ends_with(end))
        };
        self.grammar().manifests.iter().find(|(pattern, _)| is_named(pattern)).map(|(_, keys)| keys)
    }

    /// What a manifest says about where modules are, in a form that can be compared.
    pub fn module_map(self, path: &BStr, text: &[u8]) -> Vec<String> {
        let (Some(keys), text) = (self.manifest_keys(path), text.to_str_lossy()) else { return Vec::new() };
        let data = toml::from_str(&text).or_else(|_| jsonc_parser::parse_to_serde_value(&text, &Default::default()));
        let Ok(data) = data else {
            return text
                .lines()
                .filter(|line| line.split_whitespace().any(|word| keys.has(word)))
                .map(String::from)
                .collect();
        };
        let (mut found, mut pending): (_, Vec<&serde_json::Value>) = (Vec::new(), vec![&data]);
        while let Some(value) = pending.pop() {
            for (key, value) in value.as_object().into_iter().flatten() {
                if keys.has(key) { found.push(format!("{key} {value}")) } else { pending.push(value) }
            }
        }
        found
    }

    /// Reads a file with the bodies of the wanted functions. `None` if it is past the limit of size or depth.
    /// Recurses: call it on a thread with a large stack.
    pub fn read_with(self, text: &str, is_wanted: &dyn Fn(Span) -> bool) -> Option<Facts> {
        let mut out = builder::Builder::new(text, is_wanted);
        (text.len() <= MAX_SOURCE_BYTES).then(|| self.rules().read(&mut out, self))??;
        if self.typing().habits().inherits_methods {
            out.note_overrides();
        }
        Some(out.finish())
    }

    pub fn read(self, text: &[u8]) -> Option<Facts> {
        self.read_with(&text.to_str_lossy(), &|_| true)
    }

    /// The module's path as its users would write it, such as `orders.pricing`.
    pub fn module_path(self, path: &BStr) -> Vec<Name> {
        let home = self.rules().module_path(path);
        let file = home.rsplit_once_str("src/").map_or(&**home, |(_, below)| below).to_str_lossy();
        let mut parts: Vec<Name> =
            file.split_terminator('/').map(|part| part.split('.').next().unwrap_or_default().into()).collect();
        parts.pop_if(|stem| self.grammar().index_stems.has(stem));
        parts
    }

    /// Whether the file stands for its folder, as `__init__.py` does.
    pub fn is_index(self, path: &BStr) -> bool {
        self.grammar().index_stems.has(&stem(path))
    }

    /// The name by which other files know the module in this file.
    pub fn module_name(self, path: &BStr) -> Name {
        let home = self.rules().module_path(path);
        let folder = file_name(folder_of(&home));
        if self.is_index(path) && !folder.is_empty() { folder.to_str_lossy().into() } else { stem(home.as_bstr()) }
    }
}

fn stem(path: &BStr) -> Name {
    file_name(path).split_str(".").next().unwrap_or_default().to_str_lossy().into()
}

/// The start, and all that can be reached from it.
fn closure<T: Clone + Eq + std::hash::Hash, I: Iterator<Item = T>>(start: T, next: impl Fn(&T) -> I) -> Vec<T> {
    let (mut seen, mut pending) = (rustc_hash::FxHashSet::default(), vec![start]);
    while let Some(item) = pending.pop() {
        if seen.insert(item.clone()) {
            pending.extend(next(&item));
        }
    }
    seen.into_iter().collect()
}

pub fn hash(value: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, value)
}
