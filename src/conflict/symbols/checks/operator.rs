//! `signature`: a result that is unwrapped, looped over or taken apart as if its type had not changed.

use super::{Checked, Sound, Use};
use crate::lang::facts::{ExprId, Operator};
use crate::lang::resolve::{TUPLE, Ty, Value};
use crate::text::count;

impl Use<'_> {
    pub(super) fn operator(&self, of: ExprId, operator: Operator) -> Checked {
        let of = matches!(operator, Operator::Try | Operator::Item | Operator::Operand).then(|| self.value(of))?;
        let (ty, grammar) = (of.as_instance()?, self.expr.file.grammar());
        let is_impossible = match operator {
            Operator::Try => ty.is_distinct(grammar) && !self.world.has_operator(&of, operator),
            _ => ty.def().is_none() && grammar.promises.has(ty.name()),
        };
        if is_impossible { self.misused(&of) } else { Some(Ok(Sound::typed())) }
    }

    pub(super) fn index(&self, of: ExprId) -> Checked {
        let value = self.value(of);
        let is_impossible = |ty: &Ty| ty.def().is_none() && self.expr.file.grammar().unindexed.has(ty.name());
        if value.as_instance().is_some_and(is_impossible) {
            self.misused(&value)
        } else {
            self.operator(of, Operator::Item)
        }
    }

    fn misused(&self, of: &Value) -> Checked {
        let problem = format!("it gives {}, and is used as if it gave something else", self.describe(of));
        self.type_fault(&[of], problem, 0).map(Err)
    }

    pub(super) fn unpack(&self, of: &Value, wanted: usize) -> Checked {
        let ty = of.as_instance()?;
        let has = if ty.is_outside(TUPLE) { ty.arguments.len() } else { self.typing.is_single(ty).then_some(1)? };
        if has == wanted {
            return Some(Ok(Sound::typed()));
        }
        self.type_fault(&[of], format!("it gives {}, and is used as {wanted}", count(has, "value")), 0).map(Err)
    }
}
