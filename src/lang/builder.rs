//! Gathers a file's facts while a language's reader walks its tree.

use std::collections::BTreeMap;

use super::facts::{
    Access, Arguments, Call, Condition, Def, DefId, DefKind, Expr, ExprId, ExprKind, Facts, Flavor, Located, Made,
    Name, Operator, ROOT, Repeat, Scope, ScopeId, ScopeKind, Space, Span, Spelled, Trust, TypeDef, UNKNOWN, Usage,
    Variable, Visibility,
};
use super::grammar::Words;

/// Where the walk is. Readers save it before they go into something, and put it back afterwards.
#[derive(Default, Clone)]
pub struct Place {
    pub scope: ScopeId,
    pub conditions: Vec<Condition>,
    pub trust: Trust,
    pub is_test: bool,
    /// A value of the type that the enclosing function returns.
    pub returns: ExprId,
}

pub struct Builder<'a> {
    pub text: &'a str,
    pub facts: Facts,
    pub place: Place,
    is_wanted: &'a dyn Fn(Span) -> bool,
    /// The start and end of each outermost function whose body is wanted.
    bodies: BTreeMap<u32, u32>,
    errors: Vec<Span>,
    /// Calls whose results are kept in a variable, by that variable's name.
    kept: Vec<(Name, ExprId)>,
}

impl<'a> Builder<'a> {
    pub fn new(text: &'a str, is_wanted: &'a dyn Fn(Span) -> bool) -> Self {
        let facts = Facts { scopes: vec![Scope::default()], exprs: vec![Expr::default()], ..Facts::default() };
        Self {
            text,
            facts,
            place: Place::default(),
            is_wanted,
            bodies: BTreeMap::new(),
            errors: Vec::new(),
            kept: Vec::new(),
        }
    }

    pub fn finish(mut self) -> Facts {
        self.distrust_errors();
        let mut facts = self.facts;
        facts.dynamic_names.sort_unstable();
        facts.dynamic_names.dedup();
        let mut index: Vec<_> = facts.def_ids().collect();
        index.sort_by_key(|&id| (facts[id].scope, facts[id].name.as_str()));
        let mut start = 0;
        for defs in
            index.chunk_by(|&one, &other| facts.defs[one.0 as usize].scope == facts.defs[other.0 as usize].scope)
        {
            facts.scopes[facts.defs[defs[0].0 as usize].scope.0 as usize].indexed = Span::of(start..start + defs.len());
            start += defs.len();
        }
        facts.index = index;
        facts.extensions = facts.scope_ids().filter(|&id| matches!(facts[id].kind, ScopeKind::Extension(_))).collect();
        facts.bodies = self.bodies.into_iter().map(|(start, end)| Span { start, end }).collect();
        facts
    }

    /// A line that did not parse may define any word in it, and what was read from it may be wrong.
    fn distrust_errors(&mut self) {
        self.errors.sort_unstable();
        self.facts.syntax_error = self.errors.first().map(|error| error.start);
        let mut lines: Vec<Span> = Vec::new();
        for error in &self.errors {
            if lines.last().is_none_or(|last| last.end < error.end) {
                lines.push(super::whole_lines(self.text.as_bytes(), *error));
            }
        }
        let words = lines.iter().flat_map(|lines| super::words(&self.text[lines.range()]));
        self.facts.dynamic_names.extend(words.map(Name::from));
        for expr in &mut self.facts.exprs {
            if lines.get(lines.partition_point(|lines| lines.end <= expr.at)).is_some_and(|at| at.contains(expr.at)) {
                expr.trust = Trust::Exempt;
            }
        }
    }

    /// Records that each method of a type with bases may stand in for one of theirs.
    pub fn note_overrides(&mut self) {
        for id in self.facts.def_ids() {
            let def = &self.facts[id];
            let (scope, at, is_test) = (def.scope, def.at, def.is_test);
            if def.signature().is_some()
                && self.facts[scope].kind == ScopeKind::Members
                && !self.facts[scope].includes.is_empty()
            {
                self.facts.exprs.push(Expr { kind: ExprKind::Overrides(id), scope, at, trust: Trust::Sure, is_test });
            }
        }
    }

    /// Records text that the parser rejects.
    pub fn syntax_error(&mut self, at: impl Located) {
        self.errors.push(at.span());
    }

    /// Whether to read the body of this function, which is given with its head. All inside a wanted one is wanted.
    ///
    /// What other code can see of a file must not depend on the answer. A body that defines something outside itself,
    /// as `self.total = 0` does, is read in any case.
    pub fn wants(&mut self, function: impl Located) -> bool {
        let span = function.span();
        if self.bodies.range(..=span.start).next_back().is_some_and(|(_, &end)| span.start < end) {
            return true;
        }
        let is_wanted = (self.is_wanted)(span);
        if is_wanted {
            self.bodies.insert(span.start, span.end);
        }
        is_wanted
    }

    /// Makes a scope inside the current one.
    pub fn scope(&mut self, kind: ScopeKind, owner: Option<DefId>) -> ScopeId {
        self.facts.scopes.push(Scope { kind, owner, parent: Some(self.place.scope), ..Scope::default() });
        ScopeId(self.facts.scopes.len() as u32 - 1)
    }

    /// Goes into a new scope, and returns the place to come back to.
    pub fn enter(&mut self, kind: ScopeKind, owner: Option<DefId>) -> Place {
        let outer = self.place.clone();
        self.place.scope = self.scope(kind, owner);
        outer
    }

    pub fn here(&mut self) -> &mut Scope {
        &mut self.facts[self.place.scope]
    }

    pub fn is_in(&self, kind: ScopeKind) -> bool {
        self.facts[self.place.scope].kind == kind
    }

    pub fn include(&mut self, scope: ScopeId, source: ExprId) {
        self.facts[scope].includes.push((source, Visibility::Public));
    }

    /// Defines the name that `name` spells. `whole` is the definition's text, all of which is its head until `head_end` is set.
    pub fn define(&mut self, name: impl Spelled, whole: impl Located, kind: DefKind) -> DefId {
        let id = self.define_as(name.spelling(), whole, kind);
        self.facts[id].at = name.span().start;
        id
    }

    pub fn define_as(&mut self, name: impl Into<Name>, whole: impl Located, kind: DefKind) -> DefId {
        let span = whole.span();
        let has_body = matches!(kind, DefKind::Function(_) | DefKind::Type(_) | DefKind::InlineModule(_));
        self.facts.defs.push(Def {
            name: name.into(),
            kind,
            scope: self.place.scope,
            conditions: self.place.conditions.clone(),
            is_test: self.place.is_test,
            at: span.start,
            head_end: whole.body_start().filter(|_| has_body).unwrap_or(span.end),
            span,
            ..Def::default()
        });
        DefId(self.facts.defs.len() as u32 - 1)
    }

    /// Defines a variable that is not a field and may be bound again.
    pub fn bind(&mut self, name: impl Spelled, value: ExprId) -> DefId {
        if matches!(self.facts[value].kind, ExprKind::Call(_)) {
            self.kept.push((name.spelling(), value));
        }
        let span = name.span();
        let id = self.define(name, span, DefKind::Variable(Variable { value, ..Variable::default() }));
        self.facts[id].repeat = Repeat::Freely;
        id
    }

    /// After a test of its type, a local variable may be of any subtype.
    pub fn narrow(&mut self, subject: impl Spelled) {
        const MAX_DISTANCE: usize = 256;
        let name = subject.spelling();
        let is_it = |def: &&Def| {
            def.name == name
                && self.facts.is_local(def)
                && self.facts.enclosing(self.place.scope).any(|scope| scope == def.scope)
        };
        if let Some(scope) = self.facts.defs.iter().rev().take(MAX_DISTANCE).find(is_it).map(|def| def.scope) {
            let id = self.bind(subject, UNKNOWN);
            self.facts[id].scope = scope;
        }
    }

    /// Defines a type whose members are still to be read into the returned scope.
    pub fn define_type(
        &mut self,
        name: impl Spelled,
        whole: impl Located,
        flavor: Flavor,
        made: Made,
    ) -> (DefId, ScopeId) {
        let members = self.scope(ScopeKind::Members, None);
        let id = self.define(name, whole, DefKind::Type(TypeDef { flavor, members, made }));
        self.facts[members].owner = Some(id);
        (id, members)
    }

    /// Defines a key of a literal or the like, which can only clash with another.
    pub fn define_key(&mut self, scope: ScopeId, name: impl Into<Name>, whole: impl Located) -> DefId {
        let id = self.define_as(name, whole, DefKind::Opaque);
        self.facts[id].scope = scope;
        self.facts[id].space = Space::Key;
        id
    }

    /// Defines the keys of a literal, or the names in a list. Keys on one line come from one author, and are left out.
    pub fn define_keys(&mut self, keys: impl IntoIterator<Item = (Name, impl Located)>) {
        let keys: Vec<_> = keys.into_iter().map(|(name, key)| (name, key.span())).collect();
        let (Some((_, first)), Some((_, last))) = (keys.first(), keys.last()) else { return };
        if self.text.get(first.start as usize..last.start as usize).is_some_and(|between| between.contains('\n')) {
            let scope = self.scope(ScopeKind::Keys, None);
            keys.into_iter().for_each(|(name, whole)| _ = self.define_key(scope, name, whole));
        }
    }

    /// Records that the member being defined must exist in a base class too.
    pub fn overrides(&mut self, name: impl Spelled) {
        let bases = self.expr(name.span(), ExprKind::Super(self.enclosing(|scope| scope.kind == ScopeKind::Members)));
        self.member(bases, Some(name), Space::Any);
    }

    /// Opens the scope that holds a definition's type parameters, and puts its members inside that.
    pub fn enter_generics(&mut self, members: Option<ScopeId>) -> Place {
        let outer = self.enter(ScopeKind::Local, None);
        if let Some(members) = members {
            self.facts[members].parent = Some(self.place.scope);
        }
        outer
    }

    /// Defines a type parameter, and returns the scope that is to include its bounds.
    pub fn define_generic(&mut self, owner: Option<DefId>, name: impl Spelled) -> ScopeId {
        let span = name.span();
        let (id, bounds) = self.define_type(name, span, Flavor::Parameter, Made::Unknown);
        self.facts[id].repeat = Repeat::Freely;
        if let Some(owner) = owner {
            self.facts[owner].generics.push(id);
        }
        bounds
    }

    /// A value of whichever subclass of the enclosing class a method is called on.
    pub fn self_type(&mut self, at: impl Located) -> ExprId {
        let Some(class) = self.facts[self.enclosing(|scope| scope.kind == ScopeKind::Members)].owner else {
            return UNKNOWN;
        };
        let at = at.span();
        let (bound, outer) = (self.instance_of_def(at, class), self.enter(ScopeKind::Local, None));
        let (id, bounds) = self.define_type(("Self", at), at, Flavor::Parameter, Made::Unknown);
        self.include(bounds, bound);
        self.place = outer;
        self.instance_of_def(at, id)
    }

    pub fn expr(&mut self, at: impl Located, kind: ExprKind) -> ExprId {
        let Place { scope, trust, is_test, .. } = self.place;
        self.facts.exprs.push(Expr { kind, scope, at: at.span().start, trust, is_test });
        ExprId(self.facts.exprs.len() as u32 - 1)
    }

    /// An expression that says nothing if its first operand is unknown, and is then left out.
    fn derived(&mut self, at: impl Located, kind: ExprKind) -> ExprId {
        if kind.operands().next() == Some(UNKNOWN) { UNKNOWN } else { self.expr(at, kind) }
    }

    pub fn name(&mut self, name: impl Spelled, space: Space) -> ExprId {
        self.expr(name.span(), ExprKind::Name(name.spelling(), space))
    }

    pub fn member(&mut self, of: ExprId, name: Option<impl Spelled>, space: Space) -> ExprId {
        name.map_or(UNKNOWN, |name| self.derived(name.span(), ExprKind::Member(of, name.spelling(), space)))
    }

    pub fn instance(&mut self, at: impl Located, of: ExprId) -> ExprId {
        self.derived(at, ExprKind::Instance(of))
    }

    pub fn instance_of_def(&mut self, at: impl Located, def: DefId) -> ExprId {
        let of = self.expr(at.span(), ExprKind::Def(def));
        self.instance(at, of)
    }

    pub fn apply(&mut self, at: impl Located, base: ExprId, arguments: Vec<ExprId>) -> ExprId {
        self.derived(at, ExprKind::Apply(base, arguments))
    }

    pub fn builtin(&mut self, at: impl Located, name: &str, arguments: impl Into<Vec<ExprId>>) -> ExprId {
        self.expr(at, ExprKind::Builtin(name.into(), arguments.into()))
    }

    pub fn pointer(&mut self, at: impl Located, to: ExprId, access: Access) -> ExprId {
        self.derived(at, ExprKind::Pointer(to, access))
    }

    pub fn step(&mut self, at: impl Located, of: ExprId, operator: Operator) -> ExprId {
        self.derived(at, ExprKind::Step(of, operator))
    }

    pub fn index(&mut self, at: impl Located, of: ExprId, index: ExprId) -> ExprId {
        self.derived(at, ExprKind::Index(of, index))
    }

    pub fn call(&mut self, at: impl Located, callee: ExprId, arguments: Arguments) -> ExprId {
        let call = self.derived(at, ExprKind::Call(Call { callee, arguments, result: Usage::Used }));
        if call != UNKNOWN {
            // In a chain of calls, each stands at its method's name.
            self.facts[call].at = self.facts[callee].at;
        }
        call
    }

    /// A parameter of a closure that is given to `callee` after the arguments `before`.
    pub fn callback(&mut self, at: impl Located, callee: ExprId, before: &[ExprId], param: usize) -> ExprId {
        self.derived(at, ExprKind::Callback { callee, before: before.to_vec(), param: param as u32 })
    }

    pub fn fits(&mut self, at: impl Located, value: ExprId, expected: ExprId) {
        if expected != UNKNOWN {
            self.derived(at, ExprKind::Fits(value, expected));
        }
    }

    pub fn alike(&mut self, at: impl Located, one: ExprId, other: ExprId) {
        if other != UNKNOWN {
            self.derived(at, ExprKind::Alike(one, other));
        }
    }

    /// Operators can be overloaded and branches coerced, so only built-in types are held to be the same.
    pub fn same_operands(&mut self, at: impl Located, left: ExprId, right: ExprId) {
        if left != UNKNOWN && right != UNKNOWN {
            let at = at.span();
            let (left, right) = (self.step(at, left, Operator::Operand), self.step(at, right, Operator::Operand));
            self.alike(at, left, right);
        }
    }

    pub fn with_trust(&mut self, trust: Trust, build: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let outer = self.place.trust;
        self.place.trust = outer.max(trust);
        let value = build(self);
        self.place.trust = outer;
        value
    }

    pub fn unpack(&mut self, at: impl Located, value: ExprId, count: usize) {
        self.derived(at, ExprKind::Unpack(value, count as u32));
    }

    pub fn implements(&mut self, at: impl Located, members: ScopeId, contract: ExprId) {
        self.derived(at, ExprKind::Implements(members, contract));
    }

    /// Records what becomes of a value, if it is a call's result.
    pub fn settle(&mut self, value: ExprId, fate: Usage) {
        if let ExprKind::Call(call) = &mut self.facts[value].kind {
            call.result = fate;
        }
    }

    pub fn awaited(&mut self, at: impl Located, value: ExprId) -> ExprId {
        self.settle(value, Usage::Awaited);
        if let ExprKind::Name(name, _) = &self.facts[value].kind {
            let kept = self.kept.iter().rev().take(64).filter(|(holder, _)| holder == name);
            kept.map(|&(_, call)| call).collect::<Vec<_>>().into_iter().for_each(|c| self.settle(c, Usage::HandedOn));
        }
        self.step(at, value, Operator::Await)
    }

    /// The id of the next expression, to mark where a function's expressions begin.
    pub fn next_expr(&self) -> ExprId {
        ExprId(self.facts.exprs.len() as u32)
    }

    /// If the code since `start` names anything that awaits futures, any result in it may end up there.
    pub fn hand_on_since(&mut self, start: ExprId, awaiters: &Words) {
        let exprs = &mut self.facts.exprs[start.0 as usize..];
        let is_awaiter = |expr: &Expr| match &expr.kind {
            ExprKind::Name(name, _) | ExprKind::Member(_, name, _) => awaiters.has(name),
            _ => false,
        };
        if exprs.iter().any(is_awaiter) {
            for expr in exprs {
                if let ExprKind::Call(call @ Call { result: Usage::Used, .. }) = &mut expr.kind {
                    call.result = Usage::HandedOn;
                }
            }
        }
    }

    /// The nearest scope, from the current one outwards, of one of these kinds.
    pub fn enclosing(&self, wanted: impl Fn(&Scope) -> bool) -> ScopeId {
        self.facts.enclosing(self.place.scope).find(|&scope| wanted(&self.facts[scope])).unwrap_or(ROOT)
    }
}
