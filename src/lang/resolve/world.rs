//! One tree of files, read lazily, and what has been worked out about it.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, LazyLock};

use bstr::{BStr, BString, ByteSlice};
use rustc_hash::FxHashMap;

use super::{At, ExprAt, Lookup, Rules, join};
use crate::lang::Language;
use crate::lang::facts::{ExprId, Facts, Space};
use crate::lang::grammar::Grammar;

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

    pub fn rules(&self) -> &'static dyn Rules {
        self.language.rules()
    }

    pub fn grammar(&self) -> &'static Grammar {
        self.language.grammar()
    }

    pub fn typing(&self) -> super::Typing {
        self.rules().typing(self.language)
    }
}

/// Runs work that reads or resolves source, which recurses as deep as the source nests. It may use rayon.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    static POOL: LazyLock<rayon::ThreadPool> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().stack_size(128 << 20).build().expect("threads can start"));
    POOL.install(work)
}

type Question = (*const File, ExprId, Space);

pub struct World<'a> {
    pub files: Box<dyn Files + 'a>,
    read: RefCell<FxHashMap<BString, Option<Rc<File>>>>,
    remembered: RefCell<FxHashMap<(TypeId, BString), Box<dyn Any>>>,
    answers: RefCell<FxHashMap<Question, Lookup>>,
    /// The questions being answered, to notice circles.
    open: RefCell<Vec<Question>>,
    /// The outermost open question that the current answer has run into.
    circled: Cell<usize>,
    steps: Cell<usize>,
}

impl<'a> World<'a> {
    pub fn new(files: impl Files + 'a) -> Self {
        Self {
            files: Box::new(files),
            read: RefCell::default(),
            remembered: RefCell::default(),
            answers: RefCell::default(),
            open: RefCell::default(),
            circled: Cell::new(usize::MAX),
            steps: Cell::new(0),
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
    pub fn remember<T: Clone + 'static>(&self, key: &[u8], compute: impl FnOnce() -> T) -> T {
        let key = (TypeId::of::<T>(), BString::from(key));
        if let Some(known) = self.remembered.borrow().get(&key).and_then(|known| known.downcast_ref::<T>()) {
            return known.clone();
        }
        let value = compute();
        self.remembered.borrow_mut().insert(key, Box::new(value.clone()));
        value
    }

    pub(super) fn is_open(&self, expr: &ExprAt) -> bool {
        let depth =
            self.open.borrow().iter().position(|&(file, id, _)| id == expr.id && file == Rc::as_ptr(&expr.file));
        depth.inspect(|&depth| self.circled.set(self.circled.get().min(depth))).is_some()
    }

    /// Answers a question about an expression once. A question that leads back to itself, or on for too long, is
    /// unknown.
    pub(super) fn answer(&self, expr: &ExprAt, space: Space, compute: impl FnOnce() -> Lookup) -> Lookup {
        const MAX_OPEN: usize = 300;
        const MAX_STEPS: usize = 200_000;
        let question = (Rc::as_ptr(&expr.file), expr.id, space);
        if let Some(known) = self.answers.borrow().get(&question) {
            return known.clone();
        }
        let depth = self.open.borrow().len();
        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        if self.is_open(expr) || depth > MAX_OPEN || self.steps.get() > MAX_STEPS {
            return Lookup::Unknown;
        }
        let circled_before = self.circled.replace(usize::MAX);
        self.open.borrow_mut().push(question);
        let answer = compute();
        self.open.borrow_mut().pop();
        // An answer that skipped an outer open question holds only inside that question.
        let is_final = self.circled.get() >= depth;
        if is_final {
            self.answers.borrow_mut().insert(question, answer.clone());
        }
        self.circled.set(if is_final { circled_before } else { circled_before.min(self.circled.get()) });
        answer
    }
}
