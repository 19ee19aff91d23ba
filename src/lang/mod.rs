//! From source text to symbols. The only part that knows tree-sitter.
//!
//! A language reads its syntax into [`Facts`] and says how modules are found. The resolver does the rest.

mod builder;
mod excerpt;
pub mod facts;
mod go;
mod grammar;
mod python;
pub mod resolve;
mod rust;
mod syntax;
mod typescript;

use std::ops::Range;
use std::sync::LazyLock;

use bstr::{BStr, ByteSlice};

pub use excerpt::{excerpts, replacement_of};
use facts::{Facts, Name, ScopeKind};
use grammar::Grammar;
use resolve::Rules;
pub use syntax::MAX_SOURCE_BYTES;
use syntax::Syntax;

struct Spec {
    name: &'static str,
    extensions: &'static [&'static str],
    parser: fn() -> tree_sitter::Language,
    grammar: &'static LazyLock<Grammar>,
    rules: &'static dyn Rules,
}

static LANGUAGES: [Spec; 5] = [
    Spec {
        name: "python",
        extensions: &["py", "pyi"],
        parser: python::parser,
        grammar: &python::GRAMMAR,
        rules: &python::Python,
    },
    Spec { name: "rust", extensions: &["rs"], parser: rust::parser, grammar: &rust::GRAMMAR, rules: &rust::Rust },
    Spec {
        name: "go",
        extensions: &["go"],
        parser: || tree_sitter_go::LANGUAGE.into(),
        grammar: &go::GRAMMAR,
        rules: &go::Go,
    },
    Spec {
        name: "typescript",
        extensions: &["ts", "mts", "cts"],
        parser: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        grammar: &typescript::GRAMMAR,
        rules: &typescript::TypeScript,
    },
    Spec {
        name: "javascript",
        extensions: &["js", "mjs", "cjs", "jsx", "tsx"],
        parser: || tree_sitter_typescript::LANGUAGE_TSX.into(),
        grammar: &typescript::GRAMMAR,
        rules: &typescript::TypeScript,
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

    pub fn name(self) -> &'static str {
        if self.extension == "tsx" { "typescript" } else { self.spec.name }
    }

    pub fn extension(self) -> &'static str {
        self.extension
    }

    /// The same for languages whose files can use each other's names.
    pub fn family(self) -> &'static str {
        if self.spec.name == "javascript" { "typescript" } else { self.spec.name }
    }

    pub fn grammar(self) -> &'static Grammar {
        self.spec.grammar
    }

    pub fn rules(self) -> &'static dyn Rules {
        self.spec.rules
    }

    fn parse(self, text: &[u8]) -> Option<Syntax<'_>> {
        Syntax::parse(&(self.spec.parser)(), text, 1)
    }

    /// `None` if the text is past the limit of size or depth. Recurses: call it on a thread with a large stack.
    pub fn read(self, text: &[u8]) -> Option<Facts> {
        let syntax = self.parse(text)?;
        let mut out = builder::Builder::new();
        self.rules().read(&mut out, syntax.root(), self);
        Some(out.finish(syntax.root()))
    }

    /// Whether brackets outside strings and comments fail to pair up, which no grammar's gap can explain.
    fn has_unpaired_brackets(self, text: &[u8]) -> bool {
        let code = || self.grammar().quoted.split(text).flatten();
        [b"()", b"[]", b"{}"]
            .iter()
            .any(|pair| code().map(|byte| i64::from(*byte == pair[0]) - i64::from(*byte == pair[1])).sum::<i64>() != 0)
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
        let folder = resolve::file_name(resolve::folder_of(&home));
        if self.is_index(path) && !folder.is_empty() { folder.to_str_lossy().into() } else { stem(home.as_bstr()) }
    }
}

fn stem(path: &BStr) -> Name {
    resolve::file_name(path).split_str(".").next().unwrap_or_default().to_str_lossy().into()
}

/// The language whose dependencies a file lists, as `Cargo.toml` does.
pub fn language_of_manifest(path: &BStr) -> Option<Language> {
    match resolve::file_name(path).as_bytes() {
        b"Cargo.toml" => Language::of(b".rs".as_bstr()),
        b"go.mod" => Language::of(b".go".as_bstr()),
        _ => None,
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_ascii() && !is_word_byte(c as u8)).filter(|word| !word.is_empty())
}

/// Whether these bytes of the text are a whole word, and not part of a longer one.
pub fn is_whole_word(text: &[u8], bytes: Range<usize>) -> bool {
    let neighbours = [bytes.start.checked_sub(1), Some(bytes.end)];
    !neighbours.into_iter().flatten().any(|at| text.get(at).is_some_and(|byte| is_word_byte(*byte)))
}

/// The offsets at which a whole word stands.
pub fn occurrences<'a>(text: &'a [u8], word: &'a str) -> impl Iterator<Item = usize> {
    text.find_iter(word).filter(move |&at| is_whole_word(text, at..at + word.len()))
}

pub fn line_around(text: &[u8], at: usize) -> &[u8] {
    let start = text[..at].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    text[start..].lines().next().unwrap_or_default()
}

pub fn hash(value: impl std::hash::Hash) -> u64 {
    std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, value)
}

/// Whether the grammar accepts the file. True for a file in no known language.
pub fn parses(path: &BStr, text: &[u8]) -> bool {
    Language::of(path).is_none_or(|language| language.parse(text).is_some_and(|syntax| !syntax.root().has_error()))
}

/// The names that these lines define, if they hold only imports and whole definitions. Lines count from 0.
pub fn whole_items(path: &BStr, text: &[u8], lines: Range<u32>) -> Option<Vec<String>> {
    let language = Language::of(path)?;
    let (grammar, syntax) = (language.grammar(), language.parse(text)?);
    let inside = |line: u32| lines.contains(&(line - 1));
    let overlaps = |node: &syntax::Node| node.line() <= lines.end && node.last_line() > lines.start;
    let mut pending = vec![syntax.root()];
    while let Some(parent) = pending.pop() {
        for node in parent.tokens().filter(overlaps).filter(|node| !node.bytes().trim().is_empty()) {
            let is_within = inside(node.line()) && inside(node.last_line());
            let is_item = grammar.import_nodes.has(node.kind()) || grammar.definition_nodes.has(node.kind());
            let is_filler = node.kind().contains("comment") || matches!(node.kind(), ";" | ",");
            if is_within && (is_filler || is_item && language.rules().is_whole_item(node)) {
                continue;
            }
            node.tokens().next()?;
            pending.push(node);
        }
    }
    let facts = resolve::on_large_stack(|| language.read(text)).filter(|facts| facts.syntax_error.is_none())?;
    let defined = facts.defs.iter().filter(|def| inside(def.line) && def.repeat != facts::Repeat::Freely);
    let is_item = |def: &&facts::Def| !matches!(facts[def.scope].kind, ScopeKind::Local | ScopeKind::Keys);
    Some(defined.filter(is_item).map(|def| facts.qualified(def, &grammar.separator)).collect())
}
