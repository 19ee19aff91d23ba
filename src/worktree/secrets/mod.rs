//! Keeping the secrets that `setup` or `.worktreeinclude` put in a worktree out of history.

pub mod finder;
pub mod recognise;
