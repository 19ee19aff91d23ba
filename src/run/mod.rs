//! A run's stored state: an immutable plan and an append-only journal.
