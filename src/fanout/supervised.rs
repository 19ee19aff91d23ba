//! One of a supervisor's running tasks.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::process::Stop;
use crate::store::{MemberState, State};

pub struct Supervised {
    pub position: usize,
    pub attempt: u32,
    pub stop: Stop,
    /// Whether it counts against `max_workers`.
    pub has_slot: Arc<AtomicBool>,
    pub role: Role,
}

pub enum Role {
    Member,
    /// It submits a remote member, whose end the journal tells.
    Launcher,
}

impl Supervised {
    pub fn of(state: &State, member: &MemberState, role: Role) -> Self {
        let (position, attempt) = (state.position(member.name()).unwrap_or(0), member.current().number);
        Self { position, attempt, stop: Stop::default(), has_slot: Arc::new(true.into()), role }
    }
}
