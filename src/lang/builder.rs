//! Gathers a file's facts while a language's reader walks its tree.

use super::facts::{
    Arguments, Call, Def, DefId, DefKind, Expr, ExprId, ExprKind, Facts, Fate, Flavor, Holding, Made, Name, ROOT,
    Repeat, Scope, ScopeId, ScopeKind, Space, Trust, TypeDef, UNKNOWN, Variable, Visibility,
};
use super::grammar::Words;
use super::syntax::Node;

/// Where the walk is. Readers save it before they go into something, and put it back afterwards.
#[derive(Default, Clone)]
pub struct Place {
    pub scope: ScopeId,
    pub conditions: Vec<Name>,
    pub trust: Trust,
    pub is_test: bool,
    /// A value of the type that the enclosing function returns.
    pub returns: ExprId,
}

pub struct Builder {
    pub facts: Facts,
    pub place: Place,
    /// Calls whose results are kept in a variable, by that variable's name.
    kept: Vec<(Name, ExprId)>,
}

impl Builder {
    pub fn new() -> Self {
        let facts = Facts { scopes: vec![Scope::default()], exprs: vec![Expr::default()], ..Facts::default() };
        Self { facts, place: Place::default(), kept: Vec::new() }
    }

    pub fn finish(mut self, root: Node) -> Facts {
        let facts = &mut self.facts;
        // Text that did not parse may define any word in it.
        for error in root.errors() {
            facts.syntax_error.get_or_insert(error.line());
            facts.dynamic_names.extend(super::words(error.text()).map(Name::from));
            let lines = error.line()..=error.last_line();
            facts.exprs.iter_mut().filter(|expr| lines.contains(&expr.line)).for_each(|e| e.trust = Trust::Exempt);
        }
        facts.dynamic_names.sort_unstable();
        facts.dynamic_names.dedup();
        let mut index: Vec<_> = facts.def_ids().collect();
        index.sort_by_key(|&id| (facts[id].scope, facts[id].name.as_str()));
        facts.index = index;
        facts.extensions = facts.scope_ids().filter(|&id| matches!(facts[id].kind, ScopeKind::Extension(_))).collect();
        self.facts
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

    /// Defines the name that `name` spells. `whole` is the definition's text.
    pub fn define(&mut self, name: Node, whole: Node, kind: DefKind) -> DefId {
        let id = self.define_as(name.name(), whole, kind);
        self.facts[id].line = name.line();
        id
    }

    pub fn define_as(&mut self, name: impl Into<Name>, whole: Node, kind: DefKind) -> DefId {
        let bytes = whole.range();
        let has_body = matches!(kind, DefKind::Function(_) | DefKind::Type(_) | DefKind::InlineModule(_));
        let body = has_body.then(|| whole.field("body")).flatten();
        self.facts.defs.push(Def {
            name: name.into(),
            kind,
            scope: self.place.scope,
            conditions: self.place.conditions.clone(),
            is_test: self.place.is_test,
            line: whole.line(),
            head_end: body.map_or(bytes.end, |body| body.range().start),
            bytes,
            ..Def::default()
        });
        DefId(self.facts.defs.len() as u32 - 1)
    }

    /// Defines a variable that is not a field and may be bound again.
    pub fn bind(&mut self, name: Node, value: ExprId) -> DefId {
        if matches!(self.facts[value].kind, ExprKind::Call(_)) {
            self.kept.push((name.name(), value));
        }
        let id = self.define(name, name, DefKind::Variable(Variable { value, ..Variable::default() }));
        self.facts[id].repeat = Repeat::Freely;
        id
    }

    /// After a test of its type, a local variable may be of any subtype.
    pub fn narrow(&mut self, subject: Node) {
        const MAX_DISTANCE: usize = 256;
        let is_it = |def: &&Def| {
            def.name == subject.text()
                && self.facts.is_local(def)
                && self.facts.enclosing(self.place.scope).any(|scope| scope == def.scope)
        };
        if let Some(scope) = self.facts.defs.iter().rev().take(MAX_DISTANCE).find(is_it).map(|def| def.scope) {
            let id = self.bind(subject, UNKNOWN);
            self.facts[id].scope = scope;
        }
    }

    /// Defines a type whose members are still to be read into the returned scope.
    pub fn define_type(&mut self, name: Node, whole: Node, flavor: Flavor, made: Made) -> (DefId, ScopeId) {
        let members = self.scope(ScopeKind::Members, None);
        let id = self.define(name, whole, DefKind::Type(TypeDef { flavor, members, made }));
        self.facts[members].owner = Some(id);
        (id, members)
    }

    /// Defines a key of a literal or the like, which can only clash with another.
    pub fn define_key(&mut self, scope: ScopeId, name: impl Into<Name>, whole: Node) -> DefId {
        let id = self.define_as(name, whole, DefKind::Opaque);
        self.facts[id].scope = scope;
        self.facts[id].space = Space::Key;
        id
    }

    /// Defines the keys of a literal, or the names in a list. Keys on one line come from one author, and are left out.
    pub fn define_keys<'a>(&mut self, keys: impl IntoIterator<Item = (Name, Node<'a>)>) {
        let keys: Vec<_> = keys.into_iter().collect();
        if keys.first().map(|(_, key)| key.line()) != keys.last().map(|(_, key)| key.line()) {
            let scope = self.scope(ScopeKind::Keys, None);
            keys.into_iter().for_each(|(name, whole)| _ = self.define_key(scope, name, whole));
        }
    }

    /// Records that the member being defined must exist in a base class too.
    pub fn overrides(&mut self, name: Node) {
        let bases = self.expr(name, ExprKind::Super(self.enclosing(|scope| scope.kind == ScopeKind::Members)));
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
    pub fn define_generic(&mut self, owner: Option<DefId>, name: Node) -> ScopeId {
        let (id, bounds) = self.define_type(name, name, Flavor::Parameter, Made::Unknown);
        self.facts[id].repeat = Repeat::Freely;
        if let Some(owner) = owner {
            self.facts[owner].generics.push(id);
        }
        bounds
    }

    /// A value of whichever subclass of the enclosing class a method is called on.
    pub fn self_type(&mut self, at: Node) -> ExprId {
        let Some(class) = self.facts[self.enclosing(|scope| scope.kind == ScopeKind::Members)].owner else {
            return UNKNOWN;
        };
        let (bound, outer) = (self.instance_of_def(at, class), self.enter(ScopeKind::Local, None));
        let (id, bounds) = self.define_type(at, at, Flavor::Parameter, Made::Unknown);
        self.facts[id].name = "Self".into();
        self.include(bounds, bound);
        self.place = outer;
        self.instance_of_def(at, id)
    }

    pub fn expr(&mut self, at: Node, kind: ExprKind) -> ExprId {
        let Place { scope, trust, is_test, .. } = self.place;
        self.facts.exprs.push(Expr { kind, scope, line: at.line(), trust, is_test });
        ExprId(self.facts.exprs.len() as u32 - 1)
    }

    /// An expression that says nothing if its first operand is unknown, and is then left out.
    fn derived(&mut self, at: Node, kind: ExprKind) -> ExprId {
        if kind.operands().next() == Some(UNKNOWN) { UNKNOWN } else { self.expr(at, kind) }
    }

    pub fn name(&mut self, name: Node, space: Space) -> ExprId {
        self.expr(name, ExprKind::Name(name.name(), space))
    }

    pub fn member(&mut self, of: ExprId, name: Option<Node>, space: Space) -> ExprId {
        name.map_or(UNKNOWN, |name| self.derived(name, ExprKind::Member(of, name.name(), space)))
    }

    pub fn instance(&mut self, at: Node, of: ExprId) -> ExprId {
        self.derived(at, ExprKind::Instance(of))
    }

    pub fn instance_of_def(&mut self, at: Node, def: DefId) -> ExprId {
        let of = self.expr(at, ExprKind::Def(def));
        self.instance(at, of)
    }

    pub fn apply(&mut self, at: Node, base: ExprId, arguments: Vec<ExprId>) -> ExprId {
        self.derived(at, ExprKind::Apply(base, arguments))
    }

    pub fn builtin(&mut self, at: Node, name: &str, arguments: impl Into<Vec<ExprId>>) -> ExprId {
        self.expr(at, ExprKind::Builtin(name.into(), arguments.into()))
    }

    pub fn pointer(&mut self, at: Node, to: ExprId, holding: Holding) -> ExprId {
        self.derived(at, ExprKind::Pointer(to, holding))
    }

    pub fn step(&mut self, at: Node, of: ExprId, step: impl Into<Name>) -> ExprId {
        self.derived(at, ExprKind::Step(of, step.into()))
    }

    pub fn call(&mut self, at: Node, callee: ExprId, arguments: Arguments) -> ExprId {
        let call = self.derived(at, ExprKind::Call(Call { callee, arguments, result: Fate::Used }));
        if call != UNKNOWN {
            // In a chain of calls, each stands on the line of its method's name.
            self.facts[call].line = self.facts[callee].line;
        }
        call
    }

    /// A parameter of a closure that is given to `callee`.
    pub fn callback(&mut self, at: Node, callee: ExprId, argument: usize, param: usize) -> ExprId {
        self.derived(at, ExprKind::Callback { callee, argument: argument as u32, param: param as u32 })
    }

    pub fn fits(&mut self, at: Node, value: ExprId, expected: ExprId) {
        if expected != UNKNOWN {
            self.derived(at, ExprKind::Fits(value, expected));
        }
    }

    pub fn alike(&mut self, at: Node, one: ExprId, other: ExprId) {
        if other != UNKNOWN {
            self.derived(at, ExprKind::Alike(one, other));
        }
    }

    /// Operators can be overloaded and branches coerced, so only built-in types are held to be the same.
    pub fn same_operands(&mut self, at: Node, left: ExprId, right: ExprId) {
        if left != UNKNOWN && right != UNKNOWN {
            let (left, right) = (self.step(at, left, "operand"), self.step(at, right, "operand"));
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

    pub fn unpack(&mut self, at: Node, value: ExprId, count: usize) {
        self.derived(at, ExprKind::Unpack(value, count as u32));
    }

    pub fn implements(&mut self, at: Node, members: ScopeId, contract: ExprId) {
        self.derived(at, ExprKind::Implements(members, contract));
    }

    /// Records what becomes of a value, if it is a call's result.
    pub fn settle(&mut self, value: ExprId, fate: Fate) {
        if let ExprKind::Call(call) = &mut self.facts[value].kind {
            call.result = fate;
        }
    }

    pub fn awaited(&mut self, at: Node, value: ExprId) -> ExprId {
        self.settle(value, Fate::Awaited);
        if let ExprKind::Name(name, _) = &self.facts[value].kind {
            let kept = self.kept.iter().rev().take(64).filter(|(holder, _)| holder == name);
            kept.map(|&(_, call)| call).collect::<Vec<_>>().into_iter().for_each(|c| self.settle(c, Fate::HandedOn));
        }
        self.step(at, value, "await")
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
                if let ExprKind::Call(call @ Call { result: Fate::Used, .. }) = &mut expr.kind {
                    call.result = Fate::HandedOn;
                }
            }
        }
    }

    /// The nearest scope, from the current one outwards, of one of these kinds.
    pub fn enclosing(&self, wanted: impl Fn(&Scope) -> bool) -> ScopeId {
        self.facts.enclosing(self.place.scope).find(|&scope| wanted(&self.facts[scope])).unwrap_or(ROOT)
    }
}
