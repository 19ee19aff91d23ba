//! Finds the files that mention a name, which is a hundred times cheaper than parsing them.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};
use bstr::{BString, ByteSlice};
use rayon::prelude::*;

use super::store::Store;
use crate::error::Result;
use crate::git::Oid;
use crate::lang::facts::Name;
use crate::lang::{self, Language};

/// How far below its first line a definition is seen to name its parts.
const MAX_COMPOSITE_LINES: usize = 40;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceFile {
    pub path: BString,
    pub blob: Oid,
}

pub struct Mention<'a> {
    pub file: &'a SourceFile,
    pub names: BTreeSet<Name>,
    /// Each further name that the file gives to one of them, as a subclass or an alias does, after the one it stands
    /// for.
    pub renamed: Vec<(Name, Name)>,
}

/// Every source file of a family of languages.
pub fn source_files(store: &Store, tree: Oid, family: &str) -> Result<Vec<SourceFile>> {
    let files = store.repo.files(tree)?.into_iter().filter(|entry| entry.kind.is_file());
    let files =
        files.filter(|entry| Language::of(entry.name.as_bstr()).is_some_and(|language| language.family() == family));
    Ok(files.map(|entry| SourceFile { path: entry.name, blob: entry.id }).collect())
}

pub fn mentions<'a>(store: &Store, files: &'a [SourceFile], names: &[Name]) -> Vec<Mention<'a>> {
    if names.is_empty() {
        return Vec::new();
    }
    let finder = AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostLongest)
        .build(names.iter().map(Name::as_str))
        .expect("names are short");
    let scan = |file: &'a SourceFile| {
        let (text, language) = (store.read(file.blob)?, Language::of(file.path.as_bstr())?);
        let mut mention = Mention { file, names: BTreeSet::new(), renamed: Vec::new() };
        for hit in finder.find_iter(&text).filter(|hit| lang::is_whole_word(&text, hit.range())) {
            let name = &names[hit.pattern()];
            mention.names.insert(name.clone());
            let line = lang::line_around(&text, hit.start());
            let above = text[..hit.start()]
                .rsplit_str("\n")
                .take(MAX_COMPOSITE_LINES)
                .find(|line| line.first().is_some_and(|first| !first.is_ascii_whitespace()));
            let header = above.map(|line| line.trim_end()).filter(|line| language.grammar().composite.is_match(line));
            for groups in
                header.into_iter().chain([line]).flat_map(|line| language.grammar().renaming.captures_iter(line))
            {
                let others = groups.iter().skip(1).flatten().map(|group| Name::from(group.as_bytes().to_str_lossy()));
                let known_as = |other: Name| {
                    if other == language.grammar().anonymous_export {
                        language.module_name(file.path.as_bstr())
                    } else {
                        other
                    }
                };
                mention
                    .renamed
                    .extend(others.map(known_as).filter(|other| other != name).map(|other| (name.clone(), other)));
            }
        }
        Some(mention).filter(|mention| !mention.names.is_empty())
    };
    files.par_iter().filter_map(scan).collect()
}
