//! What a call or literal must give, and what it gives back.

use std::rc::Rc;

use itertools::Itertools;

use super::generics::Bindings;
use super::names::Wanted;
use super::{Ancestor, DefAt, ExprAt, Lookup, ScopeAt, Slot, TUPLE, Ty, Value, World, bind};
use crate::lang::facts::{Arguments, ExprId, ExprKind, Flavor, Made, Name, Param, Receiver, Space, Style, UNKNOWN};

/// One way to call something.
pub struct Form {
    /// The function, or the type that is made from its fields.
    pub def: DefAt,
    /// The instance or type through which it was reached.
    pub through: Value,
    pub slots: Vec<Slot>,
    /// A decorator or a macro may have given it other slots.
    pub is_guessed: bool,
    /// The type arguments that the call spells out.
    type_arguments: Rc<[Value]>,
}

impl Form {
    fn new(def: &DefAt, through: Value, slots: Vec<Slot>) -> Self {
        Self { def: def.clone(), through, slots, is_guessed: false, type_arguments: Rc::default() }
    }
}

impl World<'_> {
    /// The ways in which this can be called. `None` if they are not all known.
    pub fn forms(&self, callee: &Value, from: &ScopeAt) -> Option<Vec<Form>> {
        match callee {
            Value::Function(def, through) => Some(vec![form(def, through.as_deref())?]),
            Value::Overloads(defs, through) => defs.iter().map(|def| form(def, through.as_deref())).collect(),
            Value::Applied(def, through, given) => {
                Some(vec![Form { type_arguments: given.clone(), ..form(def, through.as_deref())? }])
            }
            Value::Type(ty) => self.constructors(ty, from),
            Value::Outside(name, owner) => self.forms(&self.library_function(owner.as_deref(), name)?, from),
            _ => None,
        }
    }

    fn sure_forms(&self, callee: &Value, from: &ScopeAt) -> Option<Vec<Form>> {
        self.forms(callee, from).filter(|forms| forms.iter().all(|form| !form.is_guessed))
    }

    /// A function of a type that only a macro can have written, on the guess that it takes the type's fields.
    pub fn made_by_macro(&self, callee: &ExprAt) -> Option<Form> {
        let ExprKind::Member(of, ..) = callee.kind else { return None };
        let (Value::Type(ty), Lookup::Unknown | Lookup::Missing(_)) =
            (self.value(&callee.with(of)), self.reach(callee))
        else {
            return None;
        };
        let def = ty.def().filter(|def| def.as_type().is_some_and(|ty| ty.made == Made::ByLiteral))?;
        let members = def.members().filter(|members| members.open || !members.macros.is_empty())?;
        let slot = |def: DefAt| Slot {
            name: def.name.clone(),
            style: Style::Position,
            optional: false,
            declared: UNKNOWN,
            def,
        };
        let slots =
            members.defs().filter(|def| def.as_field().is_some()).sorted_by_key(|def| def.id).map(slot).collect();
        Some(Form { is_guessed: true, ..Form::new(def, Value::Unknown, slots) })
    }

    /// A value of the type that a slot takes.
    pub fn expected(&self, slot: &Slot, through: &Value) -> Value {
        self.specialise(&self.value(&slot.def.with(slot.declared)), &slot.def, through).declared_by(Some(&slot.def))
    }

    fn constructors(&self, ty: &Ty, from: &ScopeAt) -> Option<Vec<Form>> {
        let (def, instance) = (ty.def()?, Value::Instance(ty.clone()));
        if def.flavor() == Some(Flavor::Parameter) && def.name == "Self" {
            let bounds = def.members()?;
            return self.constructors(self.value(&bounds.with(bounds.includes.first()?.0)).ty()?, from);
        }
        let by_fields = |class: &DefAt| Some(vec![Form::new(class, instance.clone(), self.fields(class)?)]);
        let name = &Name::from(&def.file.grammar().constructor);
        if name.is_empty() {
            return by_fields(Some(def).filter(|def| def.as_type().is_some_and(|it| it.made == Made::ByCall))?);
        }
        if from.facts().may_set(name) {
            return None;
        }
        for ancestor in self.lineage(def).iter() {
            let class = match ancestor {
                Ancestor::Scope(scope) => self.extended(scope)?,
                Ancestor::Outside(base) if !def.file.grammar().members.get(base.as_str())?.has(name) => continue,
                _ => return None,
            };
            let wanted = Wanted { name, space: Space::Value, from };
            match (self.inherited(std::slice::from_ref(ancestor), &instance, &wanted), class.as_type()?.made) {
                (_, Made::Unknown) => return None,
                (Lookup::Found(found), _) => {
                    return self.forms(Some(&found.value).filter(|it| it.ty().is_none())?, from);
                }
                (_, Made::ByLiteral) if class != *def => return None,
                (_, Made::ByCall | Made::ByLiteral) => return by_fields(&class),
                _ => {}
            }
        }
        Some(vec![Form::new(def, instance, Vec::new())])
    }

    /// The fields that make a value of this type, in order. `None` if they are not all known.
    pub fn fields(&self, def: &DefAt) -> Option<Vec<Slot>> {
        let inherits = def.file.habits().inherits_fields;
        let scopes = if inherits { self.known_lineage(def)? } else { vec![def.members()?] };
        let mut slots: Vec<Slot> = Vec::new();
        for scope in scopes.iter().rev() {
            if scope.open || inherits && !scope.macros.is_empty() {
                return None;
            }
            for field in scope.defs().sorted_by_key(|field| field.id) {
                let Some((style, optional)) = def.file.typing().as_field(&field, def) else { continue };
                let slot = Slot {
                    name: field.name.clone(),
                    style,
                    optional,
                    declared: field.source().unwrap_or(UNKNOWN),
                    def: field,
                };
                match slots.iter_mut().find(|earlier| earlier.name == slot.name) {
                    Some(earlier) if earlier.def.with(earlier.def.scope) == *scope => earlier.declared = UNKNOWN,
                    Some(inherited) => *inherited = slot,
                    None => slots.push(slot),
                }
            }
        }
        Some(slots)
    }

    /// What a call gives, if all the forms that its arguments may suit agree on that.
    pub(super) fn result(&self, callee: &Value, arguments: &Arguments, at: &ExprAt) -> Value {
        let from = &at.with(at.scope);
        if let Value::Type(ty) = callee {
            return self.made(ty, arguments, at);
        }
        let Some(mut forms) = self.sure_forms(callee, from) else {
            return self
                .function_bound(callee)
                .and_then(|function| function.ty()?.arguments.last().cloned())
                .unwrap_or_default()
                .declared_by(callee.origin());
        };
        if forms.len() > 1 {
            let is_mismatch = |form: &Form, (position, slot): &(usize, &Slot)| {
                let (value, expected) =
                    (self.value(&at.with(arguments.given[*position].1)), self.expected(slot, &form.through));
                self.is_mismatch(&value, &expected, from)
            };
            forms.retain(|form| {
                bind(&form.slots, arguments).is_ok_and(|bound| !bound.iter().any(|pair| is_mismatch(form, pair)))
            });
        }
        let result = |form: &Form| {
            let declared =
                self.value(&form.def.with(form.def.signature().map_or(UNKNOWN, |signature| signature.returns)));
            let bindings = if is_generic(&declared) { self.bound_in(form, arguments, at) } else { Bindings::default() };
            let result = bindings.apply_through(&declared, form.through.ty());
            match result.origin() {
                Some(_) if form.def.file.is_library() => result,
                _ => result.declared_by(form.through.origin()).declared_by(Some(&form.def)),
            }
        };
        forms.iter().map(result).all_equal_value().unwrap_or_default()
    }

    /// An instance of a type, with the type arguments that its constructor's arguments show.
    fn made(&self, ty: &Ty, arguments: &Arguments, at: &ExprAt) -> Value {
        let Some(def) = ty.def() else {
            return if self.described(ty.name()).is_some() { Value::Instance(ty.clone()) } else { Value::Unknown };
        };
        let mut instance = self.instantiate(Value::Type(ty.clone())).declared_by(Some(def));
        if let Value::Instance(made) = &mut instance
            && let Some(class) =
                made.def().filter(|class| made.arguments.is_empty() && !class.generics.is_empty()).cloned()
            && let Some([form]) = self.sure_forms(&Value::Type(ty.clone()), &at.with(at.scope)).as_deref()
        {
            let bindings = self.bound_in(form, arguments, at);
            made.arguments = class.generics.iter().map(|&id| bindings.apply(&class.with(id).instance())).collect();
        }
        instance
    }

    fn bound_in(&self, form: &Form, arguments: &Arguments, at: &ExprAt) -> Bindings {
        let mut bindings = self.bound_by(&form.def, &form.through);
        if !form.type_arguments.is_empty() {
            return bindings
                .with(form.def.generics.iter().map(|&id| form.def.with(id)).zip(form.type_arguments.iter().cloned()));
        }
        // One call's several results are all the arguments.
        if let ([(_, only)], true) = (&arguments.given[..], at.file.habits().spreads_results)
            && let Value::Instance(results) = self.value(&at.with(*only))
            && results.is_outside(TUPLE)
        {
            for (slot, result) in form.slots.iter().zip(results.arguments.iter()) {
                self.unify(&self.value(&slot.def.with(slot.declared)), result, &mut bindings);
            }
            return bindings;
        }
        let slots = form.slots.iter().map(|slot| Slot { optional: true, ..slot.clone() }).collect_vec();
        for (position, slot) in bind(&slots, arguments).unwrap_or_default() {
            let declared = self.value(&slot.def.with(slot.declared));
            if is_generic(&declared) {
                self.unify(&declared, &self.value(&at.with(arguments.given[position].1)), &mut bindings);
            }
        }
        bindings
    }

    /// A parameter of a closure that is passed to `callee` after these arguments.
    pub(super) fn callback(&self, callee: &Value, before: &[ExprId], param: usize, at: &ExprAt) -> Value {
        let arguments =
            Arguments { given: before.iter().map(|&value| (None, value)).collect(), ..Arguments::default() };
        let parameter = |form: &Form| {
            let slot = form.slots.get(before.len())?;
            let function = self.function_bound(&self.value(&slot.def.with(slot.declared)))?;
            let (_result, params) = function.ty()?.arguments.split_last()?;
            Some(self.bound_in(form, &arguments, at).apply_through(params.get(param)?, form.through.ty()))
        };
        let forms = self.sure_forms(callee, &at.with(at.scope)).unwrap_or_default();
        forms.iter().map(parameter).all_equal_value().ok().flatten().unwrap_or_default()
    }

    /// Whether two values of one generic type have arguments that do not fit.
    pub fn arguments_differ(&self, value: &Ty, expected: &Ty, from: &ScopeAt) -> bool {
        value
            .arguments
            .iter()
            .zip(expected.arguments.iter())
            .any(|(value, expected)| self.is_mismatch(value, expected, from))
    }

    /// Whether `value` surely cannot stand where a value like `expected` is wanted.
    pub fn is_mismatch(&self, value: &Value, expected: &Value, from: &ScopeAt) -> bool {
        let (Value::Instance(value), Value::Instance(expected)) = (value, expected) else { return false };
        from.file.typing().is_mismatch(self, value, expected, from)
    }
}

fn is_generic(declared: &Value) -> bool {
    declared.ty().is_some_and(|ty| ty.flavor() == Some(Flavor::Parameter) || ty.arguments.iter().any(is_generic))
}

/// The caller fills all parameters but a receiver that is passed by itself.
fn form(function: &DefAt, through: Option<&Value>) -> Option<Form> {
    let signature = function.signature()?;
    let is_bound = matches!(
        (signature.receiver, through),
        (Receiver::Instance, Some(Value::Instance(_))) | (Receiver::Class, Some(_))
    );
    let skipped =
        usize::from(is_bound && signature.params.first().is_some_and(|first| first.style != Style::RestPositions));
    let slot = |param: &Param| Slot {
        name: param.name.clone(),
        style: param.style,
        optional: param.optional,
        def: function.clone(),
        declared: param.value,
    };
    let slots = signature.params[skipped..].iter().map(slot).collect();
    Some(Form { is_guessed: signature.wrapped, ..Form::new(function, through.cloned().unwrap_or_default(), slots) })
}
