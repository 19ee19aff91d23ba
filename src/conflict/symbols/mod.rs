//! Findings about names: definitions, and the uses that must reach and fit them.
