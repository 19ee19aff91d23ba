//! Briefs, and one small adapter for each coding agent.
