//! The values of expressions and definitions, as far as declarations give them.

use itertools::Itertools;

use super::generics::Bindings;
use super::{DefAt, ExprAt, FUNCTION, Head, Module, TUPLE, Ty, UNION, Value, World};
use crate::lang::facts::{Access, Arguments, DefKind, ExprId, ExprKind, Flavor, Made, Name, Operator, Space, UNKNOWN};

impl World<'_> {
    pub fn value(&self, expr: &ExprAt) -> Value {
        if expr.id == UNKNOWN { Value::Unknown } else { self.reach(expr).value() }
    }

    pub(super) fn evaluate(&self, expr: &ExprAt) -> Value {
        let value = |id: &ExprId| self.value(&expr.with(*id));
        let written = |name: &str, arguments: Vec<Value>| {
            Value::Instance(Ty { literal: Some(expr.clone()), ..Ty::new(Head::Outside(name.into()), arguments) })
        };
        let grammar = expr.file.grammar();
        match &expr.kind {
            ExprKind::Def(def) => self.value_of(&expr.with(*def), Space::Type),
            ExprKind::Apply(base, arguments) => match value(base) {
                Value::Type(ty) => Value::Type(Ty::new(ty.head, arguments.iter().map(value))),
                outside @ Value::Outside(..) => {
                    Value::Type(Ty::new(self.outside_type(&outside), arguments.iter().map(value)))
                }
                Value::Function(def, through) => Value::Applied(def, through, arguments.iter().map(value).collect()),
                _ => Value::Unknown,
            },
            ExprKind::Instance(of) => self.instantiate(value(of)),
            ExprKind::Builtin(name, arguments) => Value::builtin(name.clone(), arguments.iter().map(value)),
            ExprKind::Text(_) => written(&grammar.text_type, Vec::new()),
            ExprKind::List(items) => {
                written(&grammar.list_type, vec![items.iter().map(value).all_equal_value().unwrap_or_default()])
            }
            ExprKind::Function { params, result } => {
                written(FUNCTION, params.iter().chain([result]).map(value).collect())
            }
            ExprKind::Union(choices) => Value::builtin(UNION, choices.iter().map(value)),
            // A library's signatures are rough about what is borrowed.
            ExprKind::Pointer(to, _) if expr.file.is_library() => value(to).accessed(Access::Unsure),
            ExprKind::Pointer(to, access) => value(to).accessed(*access),
            ExprKind::Step(of, operator) => self.step(value(of), *operator, expr),
            ExprKind::Index(of, index) => self.operate(value(of), "op_index", &[*index], expr),
            ExprKind::Call(call) => self.result(&value(&call.callee), &call.arguments, expr),
            ExprKind::Literal(UNKNOWN, _) => Value::Literal(expr.clone()),
            ExprKind::Literal(of, _) => self.instantiate(value(of)),
            ExprKind::Payload { subject, constructor, field } => {
                self.payload(value(subject), &value(constructor), field, expr).accessed(Access::Unsure)
            }
            ExprKind::Callback { callee, before, param } => {
                self.callback(&value(callee), before, *param as usize, expr)
            }
            _ => Value::Unknown,
        }
    }

    pub(super) fn value_of(&self, def: &DefAt, space: Space) -> Value {
        let named = || Value::Type(Ty::new(Head::Def(def.clone()), []));
        match &def.kind {
            DefKind::Opaque => Value::Unknown,
            DefKind::Import(source) => self.value(&def.with(*source)),
            DefKind::Alias(_) if !def.generics.is_empty() => named(),
            DefKind::Alias(target) => match self.value(&def.with(*target)) {
                Value::Instance(ty) => Value::Type(ty),
                _ => Value::Unknown,
            },
            DefKind::InlineModule(scope) => Value::Module(Module::Inline(def.with(*scope))),
            DefKind::FileModule(_) => def.file.rules().file_module(self, def),
            DefKind::Function(_) => Value::Function(def.clone(), None),
            DefKind::Type(definition) if definition.made == Made::ByName && space == Space::Value => {
                self.instantiate(named()).declared_by(Some(def))
            }
            DefKind::Type(_) => named(),
            DefKind::Variable(variable) => {
                let mut value = self.value(&def.with(variable.value));
                // What a variable starts with is not all that it may come to hold.
                if let (Value::Instance(ty), false) = (&mut value, variable.declared) {
                    ty.literal = None;
                }
                value.declared_by(Some(def).filter(|def| !def.facts().is_local(def)))
            }
        }
    }

    /// A value of this type.
    pub fn instantiate(&self, of: Value) -> Value {
        let ty = match of {
            Value::Type(ty) | Value::Instance(ty) => ty,
            Value::Outside(..) => return Value::Instance(Ty::new(self.outside_type(&of), [])),
            _ => return Value::Unknown,
        };
        match ty.def().map(|def| (def, &def.kind)) {
            Some((alias, DefKind::Alias(target))) => Bindings::of(alias, &ty).apply(&self.value(&alias.with(*target))),
            Some((variant, _)) if variant.flavor() == Some(Flavor::Variant) => match variant.owner() {
                Some(owner) => Value::Instance(Ty::new(Head::Def(owner), [])).declared_by(Some(variant)),
                None => Value::Unknown,
            },
            _ => Value::Instance(ty),
        }
    }

    fn step(&self, of: Value, operator: Operator, at: &ExprAt) -> Value {
        match (of.as_instance(), operator) {
            (Some(ty), Operator::Position(index)) if ty.is_outside(TUPLE) => {
                ty.argument(index as usize).accessed(Access::Unsure)
            }
            (Some(ty), Operator::Deref) if matches!(ty.access, Access::Shared | Access::Mutable) => {
                of.accessed(Access::Unsure)
            }
            _ => self.operate(of, operator.method(), &[], at),
        }
    }

    /// Whether the library says what an operator makes of this value.
    pub fn has_operator(&self, of: &Value, operator: Operator) -> bool {
        self.library_function(Some(of), &operator.method().into()).is_some()
    }

    fn operate(&self, of: Value, method: &str, arguments: &[ExprId], at: &ExprAt) -> Value {
        let Some(method) = self.library_function(Some(&of), &method.into()) else { return Value::Unknown };
        self.result(
            &method,
            &Arguments { given: arguments.iter().map(|&id| (None, id)).collect(), ..Arguments::default() },
            at,
        )
    }

    fn payload(&self, subject: Value, constructor: &Value, field: &Name, at: &ExprAt) -> Value {
        if let Value::Outside(name, _) = constructor {
            return self.operate(subject, &format!("in_{name}"), &[], at);
        }
        let members = constructor.type_def().and_then(DefAt::members);
        match members.map(|members| self.defined_in(&members, field, &at.with(at.scope))).as_deref() {
            Some([def]) => {
                let bindings = subject.ty().and_then(|ty| Some(Bindings::of(ty.def()?, ty))).unwrap_or_default();
                bindings.apply(&self.value_of(def, Space::Field)).declared_by(Some(def))
            }
            _ => Value::Unknown,
        }
    }
}
