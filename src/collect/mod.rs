//! Decides what to merge and what to hold, verifies it and lands it.
