//! Findings about a side whose text does not merge: where git would stop too.

mod collision;
mod footprints;
mod overlap;
mod search;
mod shape;

pub use footprints::Footprints;
pub use search::Collisions;
