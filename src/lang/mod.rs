//! From source text to symbols. The only part that knows tree-sitter.
