//! The built binary against real repositories. One test program, because linking is slow.

mod cases;
mod sandbox;
mod usage;
