//! The source files of one folder, and which of them are worth parsing for a name.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use super::constraint::Constraint;
use super::is_test;
use super::outline::Outline;
use crate::lang::occurrences;
use crate::lang::resolve::{File, World};
use crate::paths::file_name;

pub struct Package(Vec<Part>);

struct Part {
    path: BString,
    text: OnceCell<Arc<[u8]>>,
    outline: OnceCell<Option<Outline>>,
}

impl Package {
    pub fn in_folder(world: &World, folder: &BStr) -> Rc<Self> {
        world.remember(folder, || {
            let is_source = |path: &BString| path.ends_with(b".go") && !matches!(file_name(path)[0], b'_' | b'.');
            let part = |path| Part { path, text: OnceCell::new(), outline: OnceCell::new() };
            Rc::new(Self(world.children(folder, false).into_iter().filter(is_source).map(part).collect()))
        })
    }

    /// The file that stands for the package when it is imported. Any would do, and the shortest is parsed soonest.
    /// A test file sees what the other tests define, so it is taken if those are wanted.
    pub fn imported_file(&self, world: &World, with_tests: bool) -> Option<Rc<File>> {
        let parts = self.parts(with_tests).sorted_by_key(|part| (!is_test(&part.path), part.text(world).len()));
        parts.filter_map(|part| world.file(part.path.as_bstr())).find(|file| {
            let package = &file.facts.package;
            !matches!(package.as_str(), "" | "main")
                && !package.ends_with("_test")
                && !Constraint::of(file).is_ignored()
        })
    }

    /// The files that may declare a name.
    pub fn declaring(&self, world: &World, name: &str, with_tests: bool) -> Vec<BString> {
        let declares = |part: &&Part| part.may_have(world, name, |outline| outline.names.contains(name));
        self.parts(with_tests).filter(declares).map(|part| part.path.clone()).collect()
    }

    /// The files that may give a type this method, or any.
    pub fn extending(&self, world: &World, receiver: &str, method: Option<&str>) -> Vec<BString> {
        let has_method = |outline: &Outline| {
            let mut methods = outline.methods.iter().filter(|(word, _)| word == receiver || outline.has_alias);
            methods.any(|(_, name)| method.is_none_or(|method| name == method))
        };
        let extends = |part: &&Part| part.may_have(world, method.unwrap_or(receiver), has_method);
        self.0.iter().filter(extends).map(|part| part.path.clone()).collect()
    }

    fn parts(&self, with_tests: bool) -> impl Iterator<Item = &Part> {
        self.0.iter().filter(move |part| with_tests || !is_test(&part.path))
    }
}

impl Part {
    fn text(&self, world: &World) -> &[u8] {
        self.text.get_or_init(|| world.files.text(self.path.as_bstr()).unwrap_or_default())
    }

    /// Whether the file spells a word, and its outline passes a test. The cheaper question is asked first.
    fn may_have(&self, world: &World, word: &str, test: impl Fn(&Outline) -> bool) -> bool {
        let passes = |outline: &Option<Outline>| outline.as_ref().is_none_or(&test);
        self.outline.get().is_none_or(passes)
            && occurrences(self.text(world), word).next().is_some()
            && passes(self.outline.get_or_init(|| Outline::of(&self.text(world).to_str_lossy())))
    }
}
