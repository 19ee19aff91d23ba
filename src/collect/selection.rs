//! The members that a command asks collect about.

use std::collections::BTreeMap;

use super::order::{DependencyOrder, Members};
use crate::error::Result;
use crate::store::{AttemptId, MemberState, State};

/// What a judgement is asked about.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    /// Those that have landed, failed or not finished are passed over.
    pub members: Members,
    /// The members without which nothing may land.
    pub required: Vec<String>,
    /// The members that the reviewer refused, with the reasons.
    pub vetoes: BTreeMap<usize, String>,
}

impl Selection {
    pub fn new(state: &State, members: Members, require_all: bool) -> Self {
        let names = members.iter().map(|&at| state.members[at].name().to_owned());
        let required = if require_all { names.collect() } else { Vec::new() };
        Self { members, required, vetoes: BTreeMap::new() }
    }

    /// The attempts that a judgement would be about.
    pub fn entries<'a>(&'a self, state: &'a State) -> impl Iterator<Item = AttemptId> + 'a {
        let members = self.members.iter().map(|&at| &state.members[at]);
        members.filter(|member| state.awaits_landing(member)).map(MemberState::attempt_id)
    }
}

/// The positions of the members that `keys` name, and of those that they cannot land without.
pub fn chosen(state: &State, keys: &[String]) -> Result<Members> {
    let named: Members = state.select(keys)?.into_iter().filter_map(|member| state.position(member.name())).collect();
    let order = DependencyOrder::of(state, &BTreeMap::new());
    Ok(named.iter().flat_map(|&member| order.needs(member)).chain(&named).copied().collect())
}
