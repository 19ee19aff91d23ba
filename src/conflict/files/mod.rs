//! Findings about files as such, whatever language the project is in. One file for each kind of check.

pub mod case;
pub mod data;
pub mod markers;
pub mod member;
pub mod migrations;
