//! The built binary against real repositories. One test program, because linking is slow.

mod agents;
mod cases;
mod check;
mod checkouts;
mod collect;
mod crashes;
mod demo;
mod hazards;
mod integrity;
mod lone_work;
mod mcp;
mod members;
mod plan;
mod promises;
mod runs;
mod sandbox;
mod stored_runs;
mod symbols;
mod usage;
mod views;
mod wrong_plans;
