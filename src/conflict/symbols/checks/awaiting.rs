//! `signature`: a call that is not awaited although its function became async, and the reverse.

use super::{Fault, Proof, Use};
use crate::lang::facts::{Operator, UNKNOWN, Usage};
use crate::lang::resolve::DefAt;

impl Use<'_> {
    pub(super) fn awaiting(&self, usage: Usage, function: &DefAt, is_async: bool) -> Result<(), Fault> {
        match (usage, is_async) {
            _ if !self.habits.must_await => Ok(()),
            (Usage::Used | Usage::Dropped, true) => {
                Err(Fault::misfit(function, "it is async, and the call is not awaited", Proof::WasAsync(false)))
            }
            (Usage::Awaited, false) if self.gives_plain_value(function) => {
                Err(Fault::misfit(function, "it is not async, and the call is awaited", Proof::WasAsync(true)))
            }
            _ => Ok(()),
        }
    }

    fn gives_plain_value(&self, function: &DefAt) -> bool {
        let result = self.world.value(self.expr);
        match result.as_instance() {
            Some(ty) => ty.is_distinct(self.expr.file.grammar()) && !self.world.has_operator(&result, Operator::Await),
            None => {
                self.habits.ignores_declared_types
                    && function.signature().is_some_and(|signature| signature.returns == UNKNOWN)
            }
        }
    }
}
