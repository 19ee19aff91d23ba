//! Stretches of a source file.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Name;

/// Byte offsets into a file.
#[derive(Debug, Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn of(bytes: Range<usize>) -> Self {
        Self { start: bytes.start as u32, end: bytes.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn contains(self, offset: u32) -> bool {
        (self.start..self.end).contains(&offset)
    }
}

/// A piece of some parser's syntax tree.
pub trait Located {
    fn span(&self) -> Span;

    /// Where the body begins, if this is a definition that has one.
    fn body_start(&self) -> Option<u32> {
        None
    }
}

/// A piece of a syntax tree that is a name.
pub trait Spelled: Located {
    fn spelling(&self) -> Name;
}

impl Located for Span {
    fn span(&self) -> Span {
        *self
    }
}

/// A name that has no node of its own, such as a part of a dotted path.
impl Located for (&str, Span) {
    fn span(&self) -> Span {
        self.1
    }
}

impl Spelled for (&str, Span) {
    fn spelling(&self) -> Name {
        self.0.into()
    }
}
