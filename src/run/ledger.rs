//! What collect has decided about a run.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Event {
    Cleaned,
}

#[derive(Debug, Clone, Default)]
pub struct Ledger {
    pub cleaned: bool,
}

impl Ledger {
    pub fn apply(&mut self, _at: Timestamp, event: &Event) {
        match event {
            Event::Cleaned => self.cleaned = true,
        }
    }
}
