//! Finds the files that may extend a type or define a macro. The text only narrows the choice: it may take too many
//! files, and their facts decide.

use std::rc::Rc;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::manifest::Package;
use super::modules;
use crate::lang::facts::{DefKind, Flavor, Name, ROOT, ScopeKind};
use crate::lang::resolve::{DefAt, Module, ScopeAt, Value, World};
use crate::lang::{is_word_byte, occurrences};
use crate::paths::{folder_of, join};

#[derive(Clone)]
pub struct Text {
    pub path: BString,
    pub bytes: Arc<[u8]>,
}

pub fn has_word(text: &[u8], word: &str) -> bool {
    occurrences(text, word).next().is_some()
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_word_byte(*byte)).filter(|word| !word.is_empty())
}

/// The Rust files in and below a folder, without those of other packages.
pub fn texts_below(world: &World, top: &BStr) -> Rc<[Text]> {
    world.remember(top, || {
        let (mut texts, mut pending) = (Vec::new(), vec![BString::from(top)]);
        while let Some(folder) = pending.pop() {
            let files = world.children(folder.as_bstr(), false).into_iter().filter(|file| file.ends_with(b".rs"));
            texts.extend(files.filter_map(|path| Some(Text { bytes: world.files.text(path.as_bstr())?, path })));
            let folders = world.children(folder.as_bstr(), true).into_iter();
            pending.extend(folders.filter(|inner| !world.files.is_file(join(inner, "Cargo.toml").as_bstr())));
        }
        texts.into()
    })
}

/// The folder that holds the crate of a file.
pub fn crate_folder(world: &World, path: &BStr) -> BString {
    world.remember(&[path, &b"\0folder"[..]].concat(), || find_crate_folder(world, path))
}

fn find_crate_folder(world: &World, path: &BStr) -> BString {
    let root = world.file(path).and_then(|file| modules::crate_root(world, &file.at(ROOT)));
    match (root, Package::of(world, path)) {
        (Some(root), _) => folder_of(&root.file.path).into(),
        (None, Some(package)) => {
            let below = path[package.folder.len()..].trim_start_with(|c| c == '/');
            join(&package.folder, below.split_once_str("/").map(|(top, _)| top).unwrap_or_default())
        }
        (None, None) => folder_of(path).into(),
    }
}

/// The files that may be part of the crate in this folder, with those that `#[path]` brings in from outside it.
pub fn crate_texts(world: &World, folder: &BStr) -> Rc<[Text]> {
    world.remember(&[folder, &b"\0crate"[..]].concat(), || {
        let own = texts_below(world, folder);
        let has_path = |text: &&Text| {
            text.bytes.contains_str("\"..") && has_word(&text.bytes, "path") && has_word(&text.bytes, "mod")
        };
        let files = own.iter().filter(has_path).filter_map(|text| world.file(text.path.as_bstr()));
        let defs = files.flat_map(|file| file.facts.def_ids().map(move |id| file.at(id)));
        let named = defs
            .filter(|def| matches!(def.kind, DefKind::FileModule(Some(_))))
            .filter_map(|def| modules::file_of(world, &def));
        let outside = named.flat_map(|path| match path.strip_suffix(b"/mod.rs") {
            Some(folder) => texts_below(world, folder.as_bstr()).to_vec(),
            None => Vec::from_iter(world.files.text(path.as_bstr()).map(|bytes| Text { path, bytes })),
        });
        own.iter().cloned().chain(outside).unique_by(|text| text.path.clone()).collect()
    })
}

/// The text from each `impl` to its body.
fn impl_heads(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut end = 0;
    occurrences(text, "impl").filter_map(move |start| {
        let is_body = |&brace: &usize| !matches!(text[start..start + brace].trim_ascii_end().last(), Some(b'<' | b','));
        (start >= end).then_some(())?;
        end = memchr::memchr_iter(b'{', &text[start..]).find(is_body).map_or(text.len(), |brace| start + brace);
        Some(&text[start..end])
    })
}

/// The files that may have an `impl` for a type: any, or one with this member for a use in this scope.
pub fn extension_files(world: &World, of: &DefAt, member: Option<(&str, &ScopeAt)>) -> Vec<BString> {
    let mut folders = vec![crate_folder(world, of.file.path.as_bstr())];
    if let Some((name, from)) = member {
        folders.extend(trait_crates(world, from, name));
    }
    let implementers = |folder: BString| -> Rc<[Text]> {
        world.remember(&[&folder, &b"\0impl "[..], of.name.as_bytes()].concat(), || {
            let implements = |text: &&Text| may_implement(&text.bytes, &of.name);
            crate_texts(world, folder.as_bstr()).iter().filter(implements).cloned().collect()
        })
    };
    let with_member = |folder: BString| -> Rc<[Text]> {
        let Some((name, _)) = member else { return implementers(folder) };
        world.remember(&of.key([&folder, &b"\0"[..], name.as_bytes()].concat()), || {
            let defines = |text: &&Text| may_define(&text.bytes, &["fn", "const", "type"], name);
            implementers(folder.clone()).iter().filter(defines).cloned().collect()
        })
    };
    folders.into_iter().unique().flat_map(|folder| with_member(folder).to_vec()).map(|text| text.path).collect()
}

fn may_implement(text: &[u8], of: &str) -> bool {
    const MAX_HEAD: usize = 400;
    let mut names = Vec::new();
    for at in occurrences(text, of) {
        // The file may call it otherwise: `use Type as Other` or `type Other = Type`.
        let before =
            text[at.saturating_sub(MAX_HEAD)..at].rsplit(|byte| b";{}".contains(byte)).next().unwrap_or_default();
        let is_aliased = before.trim_ascii_end().ends_with(b"=") || before.ends_with(b"::");
        let alias = is_aliased.then(|| words(before).skip_while(|word| word != b"type").nth(1)).flatten();
        let renamed =
            words(&text[at..]).skip(1).next_tuple().and_then(|(next, other)| (next == b"as").then_some(other));
        names.extend([Some(of.as_bytes()), alias, renamed].into_iter().flatten());
    }
    let names: FxHashSet<_> = names.into_iter().collect();
    // A macro may be given the name.
    !names.is_empty()
        && impl_heads(text).any(|head| head.contains(&b'$') || words(head).any(|word| names.contains(word)))
}

fn may_define(text: &[u8], keywords: &[&str], name: &str) -> bool {
    let is_defined = |at: usize| {
        let before = text[..at].strip_suffix(b"r#").unwrap_or(&text[..at]).trim_ascii_end();
        keywords.iter().chain(&["*/"]).any(|keyword| before.ends_with_str(keyword))
    };
    occurrences(text, name).any(is_defined) || has_word(text, name) && has_word(text, "macro_rules")
}

/// The folders of the crates whose traits may give a method to another crate's type, for a use in this scope.
fn trait_crates(world: &World, from: &ScopeAt, method: &str) -> Vec<BString> {
    let mut folders = vec![crate_folder(world, from.file.path.as_bstr())];
    for scope in from.facts().enclosing(from.id).map(|id| from.with(id)) {
        let has_method = |members: &ScopeAt| !members.facts().named(members.id, method).is_empty();
        let sources = trait_sources(world, &scope);
        folders.extend(
            sources.iter().filter(|(_, known)| known.as_ref().is_none_or(has_method)).map(|(folder, _)| folder.clone()),
        );
    }
    folders
}

/// The crate of each trait that a scope imports, with its members, and that of each star import.
fn trait_sources(world: &World, scope: &ScopeAt) -> Rc<[(BString, Option<ScopeAt>)]> {
    let imports =
        scope.defs().filter_map(|def| if let DefKind::Import(source) = def.kind { Some(source) } else { None });
    let has_stars = matches!(scope.kind, ScopeKind::Module | ScopeKind::Local);
    let stars = scope.includes.iter().map(|&(source, _)| source).filter(|_| has_stars);
    let home = |(source, is_star)| match world.value(&scope.with(source)) {
        Value::Module(Module::File(path)) if is_star => Some((crate_folder(world, path.as_bstr()), None)),
        Value::Type(ty) if ty.flavor() == Some(Flavor::Contract) => {
            Some((crate_folder(world, ty.def()?.file.path.as_bstr()), ty.def()?.members()))
        }
        _ => None,
    };
    let find =
        || imports.map(|source| (source, false)).chain(stars.map(|source| (source, true))).filter_map(home).collect();
    if scope.kind == ScopeKind::Module {
        world.remember(&[&scope.file.path[..], &scope.id.0.to_le_bytes()].concat(), find)
    } else {
        find()
    }
}

/// The methods of the traits that a file's crate implements for a type parameter, and so for many types at once.
pub fn blanket_methods(world: &World, beside: &BStr) -> Rc<FxHashSet<Name>> {
    let folder = crate_folder(world, beside);
    let is_blanket = |head: &[u8]| {
        occurrences(head, "for").any(|at| {
            let target = head[at + "for".len()..].split_str("<").next().unwrap_or_default();
            words(target)
                .take_while(|word| word != b"where")
                .last()
                .is_some_and(|last| words(&head[..at]).contains(&last))
        })
    };
    world.remember(&[&folder, &b"\0blankets"[..]].concat(), || {
        let texts = crate_texts(world, folder.as_bstr());
        let texts = texts.iter().filter(|text| impl_heads(&text.bytes).any(is_blanket));
        let files = texts.filter_map(|text| world.file(text.path.as_bstr()));
        let blocks = files.flat_map(|file| file.facts.scope_ids().map(move |id| file.at(id)));
        let traits = blocks.filter_map(|block| blanket_trait(world, &block));
        Rc::new(traits.flat_map(|contract| world.names_in(&contract, &mut Vec::new())).collect())
    })
}

fn blanket_trait(world: &World, block: &ScopeAt) -> Option<Value> {
    let (ScopeKind::Extension(_), Some(&(source, _))) = (block.kind, block.includes.first()) else { return None };
    let bounds = world.extended(block).filter(|target| target.flavor() == Some(Flavor::Parameter))?.members()?;
    let contract = world.value(&block.with(source));
    // `impl<T: Trait> Trait for &T` gives nothing to a type that lacks the trait.
    let is_it = |&(bound, _): &(_, _)| world.value(&bounds.with(bound)).type_def() == contract.type_def();
    (!bounds.includes.iter().any(is_it)).then_some(contract)
}
