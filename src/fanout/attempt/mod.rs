//! One attempt of one member.
//!
//! `job` says what it is to do, starting from its `baseline`, and `site` says where. `steps` runs it, and `capture`
//! keeps what it leaves. `local` does all that on this machine, and writes the journal.

pub mod baseline;
pub mod capture;
pub mod job;
pub mod local;
pub mod on_disk;
pub mod pins;
mod pre_commit;
pub mod shared;
pub mod site;
pub mod steps;
