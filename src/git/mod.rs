//! Objects, refs, merges and worktrees. The only part that knows gix.
