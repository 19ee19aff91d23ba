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
use facts::{Facts, Name, ScopeKind, Span};
use grammar::Grammar;
use resolve::Rules;
pub use syntax::MAX_SOURCE_BYTES;

struct Spec {
    name: &'static str,
    extensions: &'static [&'static str],
    grammar: &'static LazyLock<Grammar>,
    rules: &'static dyn Rules,
}

static LANGUAGES: [Spec; 5] = [
    Spec { name: "python", extensions: &["py", "pyi"], grammar: &python::GRAMMAR, rules: &python::Python },
    Spec { name: "rust", extensions: &["rs"], grammar: &rust::GRAMMAR, rules: &rust::Rust },
    Spec { name: "go", extensions: &["go"], grammar: &go::GRAMMAR, rules: &go::Go },
    Spec {
        name: "typescript",
        extensions: &["ts", "mts", "cts"],
        grammar: &typescript::GRAMMAR,
        rules: &typescript::TypeScript,
    },
    Spec {
        name: "javascript",
        extensions: &["js", "mjs", "cjs", "jsx", "tsx"],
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

    /// Reads a file with the bodies of the wanted functions. `None` if it is past the limit of size or depth.
    /// Recurses: call it on a thread with a large stack.
    pub fn read_with(self, text: &str, is_wanted: &dyn Fn(Span) -> bool) -> Option<Facts> {
        let mut out = builder::Builder::new(text, is_wanted);
        (text.len() <= MAX_SOURCE_BYTES).then(|| self.rules().read(&mut out, self))??;
        Some(out.finish())
    }

    pub fn read(self, text: &[u8]) -> Option<Facts> {
        self.read_with(&text.to_str_lossy(), &|_| true)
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

/// The lines that a span touches, without the last one's end.
pub fn whole_lines(text: &[u8], span: Span) -> Span {
    let [start, end] = [span.start, span.end].map(|offset| text.len().min(offset as usize));
    let start = text[..start].rfind_byte(b'\n').map_or(0, |newline| newline + 1);
    Span::of(start..text[end..].find_byte(b'\n').map_or(text.len(), |newline| end + newline))
}

/// The line that holds an offset, counted from 1.
pub fn line_of(text: &[u8], offset: u32) -> u32 {
    memchr::memchr_iter(b'\n', &text[..text.len().min(offset as usize)]).count() as u32 + 1
}

/// Whether the parser accepts the file. True for a file in no known language.
pub fn parses(path: &BStr, text: &[u8]) -> bool {
    let read = |language: Language| resolve::on_large_stack(|| language.read(text));
    Language::of(path).is_none_or(|language| read(language).is_some_and(|facts| facts.syntax_error.is_none()))
}

/// The names that these lines define, if they hold only imports and whole definitions. Lines count from 0.
pub fn whole_items(path: &BStr, text: &[u8], lines: Range<u32>) -> Option<Vec<String>> {
    let (language, text) = (Language::of(path)?, text.to_str_lossy());
    let facts =
        resolve::on_large_stack(|| language.read(text.as_bytes())).filter(|facts| facts.syntax_error.is_none())?;
    let start_of = |line: u32| text.split_inclusive('\n').take(line as usize).map(str::len).sum::<usize>();
    let added = Span::of(start_of(lines.start)..start_of(lines.end));
    let mut rest = text.as_bytes().to_vec();
    let is_added = |item: &&Span| added.contains(item.start) && item.end <= added.end;
    facts.items.iter().filter(is_added).for_each(|item| rest[item.range()].fill(b' '));
    if !rest[added.range()].iter().all(|byte| byte.is_ascii_whitespace() || b";,".contains(byte)) {
        return None;
    }
    let defined = facts.defs.iter().filter(|def| added.contains(def.at) && def.repeat != facts::Repeat::Freely);
    let is_item = |def: &&facts::Def| !matches!(facts[def.scope].kind, ScopeKind::Local | ScopeKind::Keys);
    Some(defined.filter(is_item).map(|def| facts.qualified(def, &language.grammar().separator)).collect())
}
