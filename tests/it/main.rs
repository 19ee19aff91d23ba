//! The built binary against real repositories. One test program, because linking is slow.

mod cases;
mod check;
mod checkouts;
mod collect;
mod hazards;
mod runs;
mod sandbox;
mod usage;
