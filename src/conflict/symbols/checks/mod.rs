//! One file for each kind of check. Each judges one use in one tree.

mod awaiting;
mod call;
mod exhaustive;
mod implementation;
mod literal;
mod operator;
mod overriding;
mod type_arguments;
mod type_mismatch;
mod undefined;
mod verdict;

pub use verdict::{Fault, Problem, Proof, Sound, Sweep, Verdict};

use crate::lang::facts::{ExprId, ExprKind};
use crate::lang::resolve::{ExprAt, Habits, ScopeAt, Typing, Value, World};

/// One use in one tree.
struct Use<'a> {
    world: &'a World<'a>,
    expr: &'a ExprAt,
    from: ScopeAt,
    typing: &'static dyn Typing,
    habits: Habits,
}

/// `None` if nothing can be said.
type Checked = Option<Result<Sound, Fault>>;

pub fn check_use(world: &World, expr: &ExprAt) -> Verdict {
    let this = Use { world, expr, from: expr.with(expr.scope), typing: expr.file.typing(), habits: expr.file.habits() };
    let checked = match &expr.kind {
        ExprKind::Name(name, _) | ExprKind::Import(name) => this.name(name, &Value::Unknown),
        ExprKind::Member(of, name, _) => this.name(name, &this.value(*of)),
        ExprKind::Call(call) => this.call(call),
        ExprKind::Literal(of, fields) => this.literal(&this.value(*of), fields),
        ExprKind::Fits(value, expected) => this.fits(*value, *expected),
        ExprKind::Alike(one, other) => this.alike(*one, *other),
        ExprKind::Instance(of) => this.type_arguments(*of),
        ExprKind::Step(of, operator) => this.operator(*of, *operator),
        ExprKind::Index(of, _) => this.index(*of),
        ExprKind::Unpack(of, count) => this.unpack(&this.value(*of), *count as usize),
        ExprKind::Exhaustive(variants) => this.exhaustive(variants),
        ExprKind::Implements(members, contract) => this.implements(&expr.with(*members), this.value(*contract)),
        ExprKind::Overrides(method) => this.keeps_overriding(&expr.with(*method)),
        _ => None,
    };
    checked.map_or(Verdict::Unknown, |checked| checked.map_or_else(Verdict::Broken, Verdict::Sound))
}

impl Use<'_> {
    fn value(&self, id: ExprId) -> Value {
        self.world.value(&self.expr.with(id))
    }
}
