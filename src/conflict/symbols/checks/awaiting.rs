//! `signature`: a call that is not awaited although its function became async, and the reverse.

use super::{Fault, Proof, Use};
use crate::lang::facts::{Operator, UNKNOWN, Usage};
use crate::lang::resolve::{DefAt, Value};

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
        let is_undeclared = function.signature().is_some_and(|signature| signature.returns == UNKNOWN);
        self.is_never_awaited(&result) || self.habits.ignores_declared_types && is_undeclared
    }

    pub(super) fn is_never_awaited(&self, value: &Value) -> bool {
        value.as_instance().is_some_and(|ty| ty.is_distinct(self.expr.file.grammar()))
            && !self.world.has_operator(value, Operator::Await)
    }
}
