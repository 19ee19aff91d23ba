//! One conflict in the text, with the sides between which it is.

use itertools::Itertools;

use crate::conflict::{Request, Side};
use crate::git::MergeConflict;

/// A conflict between `theirs` and the earlier sides `ours`: one, unless only their sum conflicts.
pub struct Collision<'a> {
    pub request: &'a Request<'a>,
    pub ours: &'a [&'a Side],
    pub theirs: &'a Side,
    pub conflict: &'a MergeConflict,
}

impl Collision<'_> {
    pub fn names(&self) -> Vec<String> {
        self.ours.iter().chain([&self.theirs]).map(|side| side.name.clone()).collect()
    }

    /// The earlier sides as the subject of a sentence.
    pub fn our_name(&self) -> String {
        match self.ours {
            [] => self.request.base_name.to_owned(),
            sides => sides.iter().map(|side| &side.name).join(" with "),
        }
    }
}
