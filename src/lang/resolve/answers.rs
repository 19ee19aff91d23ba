//! Answers each question about a tree once, also where questions lead back to each other.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use super::{File, Lookup};
use crate::lang::facts::{ExprId, Name, ScopeId, Space};

/// Real code comes nowhere near these. Past either, the answer is unknown and the file is reported as unchecked.
const MAX_DEPTH: usize = 1_000;
const MAX_STEPS: usize = 1_000_000;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Question {
    /// What does this expression lead to?
    Expr(*const File, ExprId, Space),
    /// What do this scope's star imports give for a name? The bits say which of them the asker may use.
    Stars(*const File, ScopeId, Name, Space, u8),
}

enum Entry {
    /// It is being worked out, this deep in the stack of questions.
    Open(usize),
    /// It was worked out as if the open question at this depth led nowhere.
    Provisional(Lookup, usize),
    Final(Lookup),
}

pub(super) struct Answers {
    entries: RefCell<FxHashMap<Question, Entry>>,
    provisional: RefCell<Vec<Question>>,
    depth: Cell<usize>,
    /// The outermost open question that the current answer has run into.
    circled: Cell<usize>,
    /// The questions that the outermost one has led to.
    steps: Cell<usize>,
    pub gave_up: Cell<bool>,
}

impl Answers {
    pub fn new() -> Self {
        Self {
            entries: RefCell::default(),
            provisional: RefCell::default(),
            depth: Cell::new(0),
            circled: Cell::new(usize::MAX),
            steps: Cell::new(0),
            gave_up: Cell::new(false),
        }
    }

    /// `None` if the question has led back to itself.
    ///
    /// In a circle of questions, each is worked out once while the first is open. Only the first one's answer is whole,
    /// so the others are then forgotten; asked again, they meet that answer and no circle.
    pub fn get_or(&self, question: Question, compute: impl FnOnce() -> Lookup) -> Option<Lookup> {
        let circle = |depth: &usize| self.circled.set(self.circled.get().min(*depth));
        match self.entries.borrow().get(&question) {
            Some(Entry::Final(answer)) => return Some(answer.clone()),
            Some(Entry::Provisional(answer, depth)) => {
                circle(depth);
                return Some(answer.clone());
            }
            Some(Entry::Open(depth)) => {
                circle(depth);
                return None;
            }
            None => {}
        }
        let depth = self.depth.get();
        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        if depth > MAX_DEPTH || self.steps.get() > MAX_STEPS {
            self.gave_up.set(true);
            // The questions on the way may well have an answer when they are asked by themselves.
            circle(&0);
            return Some(Lookup::Unknown);
        }
        let (outer_circle, first_inner) = (self.circled.replace(usize::MAX), self.provisional.borrow().len());
        self.entries.borrow_mut().insert(question.clone(), Entry::Open(depth));
        self.depth.set(depth + 1);
        let answer = compute();
        self.depth.set(depth);
        self.close(question, &answer, first_inner);
        let circle = self.circled.get();
        self.circled.set(if circle >= depth { outer_circle } else { outer_circle.min(circle) });
        Some(answer)
    }

    fn close(&self, question: Question, answer: &Lookup, first_inner: usize) {
        let (mut entries, mut provisional) = (self.entries.borrow_mut(), self.provisional.borrow_mut());
        let circle = self.circled.get();
        let is_final = circle >= self.depth.get();
        if is_final || matches!(answer, Lookup::Found(_)) {
            provisional.drain(first_inner..).for_each(|inner| drop(entries.remove(&inner)));
        }
        if is_final {
            entries.insert(question, Entry::Final(answer.clone()));
            return;
        }
        provisional.push(question.clone());
        entries.insert(question, Entry::Provisional(answer.clone(), circle));
    }
}
