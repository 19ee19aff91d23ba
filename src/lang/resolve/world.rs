//! One tree of files, read lazily, and what has been worked out about it.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use bstr::{BStr, BString, ByteSlice};
use rustc_hash::FxHashMap;

use super::answers::Answers;
use super::{At, DefAt, Habits, Rules, Typing};
use crate::lang::Language;
use crate::lang::facts::{Facts, Span};
use crate::lang::grammar::Grammar;
use crate::paths::join;

/// A parsed file.
#[derive(Clone)]
pub struct Source {
    pub text: Arc<[u8]>,
    pub facts: Arc<Facts>,
}

/// The files of a tree.
pub trait Files {
    fn is_file(&self, path: &BStr) -> bool;
    /// The names in a folder, each with whether it is a folder itself.
    fn list(&self, folder: &BStr) -> Vec<(BString, bool)>;
    fn text(&self, path: &BStr) -> Option<Arc<[u8]>>;
    /// The source files in which a word stands. This reads them all.
    fn spelling(&self, word: &str) -> Vec<BString>;
    /// `None` also for a file that cannot be read or is past a limit.
    fn source(&self, path: &BStr) -> Option<Source>;
}

pub struct File {
    pub path: BString,
    pub language: Language,
    pub text: Arc<[u8]>,
    pub facts: Arc<Facts>,
}

impl File {
    pub fn at<Id>(self: &Rc<Self>, id: Id) -> At<Id> {
        At { file: self.clone(), id }
    }

    /// Its definitions of a name, in any scope.
    pub fn defs_named(self: &Rc<Self>, name: &str) -> impl Iterator<Item = DefAt> {
        self.facts.def_ids().filter(move |&id| self.facts[id].name == name).map(|id| self.at(id))
    }

    pub fn rules(&self) -> &'static dyn Rules {
        self.language.rules()
    }

    pub fn grammar(&self) -> &'static Grammar {
        self.language.grammar()
    }

    pub fn typing(&self) -> &'static dyn Typing {
        self.language.typing()
    }

    pub fn habits(&self) -> Habits {
        self.typing().habits()
    }

    /// The line that holds an offset.
    pub fn line_at(&self, at: u32) -> &[u8] {
        &self.text[crate::lang::whole_lines(&self.text, Span { start: at, end: at }).range()]
    }

    /// Whether it holds the signatures of the language's library, and is in no tree.
    pub fn is_library(&self) -> bool {
        self.path.is_empty()
    }
}

/// Runs work that reads or resolves source, which recurses as deep as the source nests. It may use rayon.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<rayon::ThreadPool> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().stack_size(128 << 20).build().expect("threads can start"));
    POOL.install(work)
}

type ByKey = FxHashMap<Vec<u8>, Box<dyn Any>>;

/// One tree, as one family of languages sees it.
pub struct World<'a> {
    pub files: Box<dyn Files + 'a>,
    read: RefCell<FxHashMap<BString, Option<Rc<File>>>>,
    remembered: RefCell<FxHashMap<TypeId, ByKey>>,
    pub(super) library: Rc<File>,
    pub(super) answers: Answers,
}

impl<'a> World<'a> {
    pub fn new(language: Language, files: impl Files + 'a) -> Self {
        let (language, Source { text, facts }) = language.library();
        Self {
            library: Rc::new(File { path: BString::default(), language, text, facts }),
            files: Box::new(files),
            read: RefCell::default(),
            remembered: RefCell::default(),
            answers: Answers::new(),
        }
    }

    pub fn file(&self, path: &BStr) -> Option<Rc<File>> {
        if let Some(known) = self.read.borrow().get(path) {
            return known.clone();
        }
        let file = Language::of(path).and_then(|language| {
            let Source { text, facts } = self.files.source(path)?;
            Some(Rc::new(File { path: path.into(), language, text, facts }))
        });
        self.read.borrow_mut().insert(path.into(), file.clone());
        file
    }

    /// The first of these paths that is a file.
    pub fn first_file(&self, paths: impl IntoIterator<Item = BString>) -> Option<BString> {
        paths.into_iter().find(|path| self.files.is_file(path.as_bstr()))
    }

    /// The paths of the files, or else of the folders, directly in a folder.
    pub fn children(&self, folder: &BStr, folders: bool) -> Vec<BString> {
        let entries = self.files.list(folder).into_iter();
        entries.filter(|(_, is_folder)| *is_folder == folders).map(|(name, _)| join(folder, name)).collect()
    }

    /// Works out once something that a language's rules derive from the tree, such as a parsed manifest.
    /// Callers that ask for the same type must differ in their keys.
    pub fn remember<T: Clone + 'static>(&self, key: &[u8], compute: impl FnOnce() -> T) -> T {
        let sort = TypeId::of::<T>();
        if let Some(known) = self.remembered.borrow().get(&sort).and_then(|known| known.get(key)?.downcast_ref::<T>()) {
            return known.clone();
        }
        let value = compute();
        self.remembered.borrow_mut().entry(sort).or_default().insert(key.into(), Box::new(value.clone()));
        value
    }

    /// Whether a lookup was given up for being too long, since this was last asked.
    pub fn take_gave_up(&self) -> bool {
        self.answers.gave_up.take()
    }
}
