//! One file for each check that looks at a file or a tree as a whole, and proves and words its own findings.

pub mod redefinition;
pub mod retired;
pub mod same_symbol;
pub mod star_clash;
pub mod syntax;
pub mod twin;
pub mod unused;
