//! What a plan needs to know of the tree that it will run on.

use bstr::BString;

use crate::error::Result;

/// Sizes and imports are asked for only when a plan needs them, because they cost time.
pub trait Project {
    /// Every file's path, sorted by bytes.
    fn files(&self) -> &[BString];
    /// The size in bytes of each of these files.
    fn sizes(&self, files: &[BString]) -> Result<Vec<u64>>;
    /// Pairs of one of these files and a file that it imports.
    fn imports(&self, files: &[BString]) -> Result<Vec<(BString, BString)>>;
}

/// An estimate that needs no model's tokenizer: source code and prose average about four bytes a token.
pub fn tokens_in(bytes: u64) -> u64 {
    bytes.div_ceil(4)
}
