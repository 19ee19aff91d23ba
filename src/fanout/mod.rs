//! Starts members and sees them to their end.
