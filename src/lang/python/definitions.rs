//! Reads Python's functions, classes and assignments.

use itertools::Itertools;

use super::GRAMMAR;
use super::reader::{Reader, plain_string};
use crate::lang::facts::{
    DefId, DefKind, ExprId, ExprKind, Flavor, Located, Made, Name, Param, Receiver, Repeat, ScopeKind, Signature,
    Style, UNKNOWN, Usage, Variable, Visibility,
};
use crate::lang::syntax::Node;

/// The last name of a decorator, base class or annotation: `c` for `a.b.c(…)` and for `a.c[…]`.
pub fn last_name(node: Node) -> Name {
    match node.kind() {
        "call" | "subscript" | "generic_type" | "type" => node.first().map(last_name).unwrap_or_default(),
        _ => node.field("attribute").unwrap_or(node).name(),
    }
}

/// The value of a keyword argument of a call, or in a class's list of bases.
fn keyword<'a>(node: Node<'a>, name: &str) -> Option<Node<'a>> {
    let arguments = node.field("arguments").unwrap_or(node);
    arguments.children().find(|one| one.field("name").is_some_and(|key| key.text() == name))?.field("value")
}

fn is_set(node: Node, name: &str, to: &str) -> bool {
    keyword(node, name).is_some_and(|value| value.kind() == to)
}

impl Reader<'_, '_> {
    pub fn definition(&mut self, node: Node, decorators: &[Node]) {
        let Some(name) = node.field("name") else { return };
        // `@name.setter` is no use of what the property gives.
        let extends_earlier = |decorator: &Node| crate::lang::words(decorator.text()).next() == Some(name.text());
        decorators
            .iter()
            .filter(|one| !extends_earlier(one) || one.kind() != "attribute")
            .for_each(|decorator| _ = self.visit(*decorator));
        self.type_parameters(node.field("type_parameters"));
        let was_test = self.out.place.is_test;
        self.out.place.is_test |= name.text().starts_with("test_") || name.text().starts_with("Test");
        let id = match node.kind() {
            "class_definition" => self.class(node, name, decorators),
            _ => self.function(node, name, decorators),
        };
        self.out.place.is_test = was_test;
        let adds_to_earlier = |decorator: &Node| {
            let is_variant =
                ["overload", "register", "dispatch"].iter().any(|word| last_name(*decorator).contains(word));
            is_variant || extends_earlier(decorator)
        };
        self.settle_binding(id, if decorators.iter().any(adds_to_earlier) { Repeat::Freely } else { Repeat::Never });
        let def = &mut self.out.facts[id];
        def.span.start = decorators.first().map_or(def.span.start, |first| first.span().start);
        if def.name.starts_with('_') {
            def.visibility = Visibility::Private;
        }
        // A body that has only a comment is an error that the grammar lets through.
        if node.field("body").is_none_or(|body| body.first().is_none()) {
            self.out.syntax_error(name);
        }
    }

    fn type_parameters(&mut self, list: Option<Node>) {
        for parameter in list.iter().flat_map(|list| list.children()) {
            if let Some(name) = crate::lang::words(parameter.text()).next() {
                let id = self.out.define_as(name, parameter, DefKind::Opaque);
                // A method's body must see it too.
                self.out.facts[id].scope = self.out.enclosing(|scope| scope.kind != ScopeKind::Members);
                self.out.facts[id].repeat = Repeat::Freely;
            }
        }
    }

    pub fn type_alias(&mut self, node: Node) {
        let Some(left) = node.field("left").and_then(Node::first) else { return };
        self.type_parameters(left.token("type_parameter"));
        let value = self.annotation(node.field("right"));
        let id = self.out.define(left.token("identifier").unwrap_or(left), node, DefKind::Alias(value));
        self.settle_binding(id, Repeat::Never);
    }

    fn function(&mut self, node: Node, name: Node, decorators: &[Node]) -> DefId {
        let marks = decorators.iter().map(|decorator| last_name(*decorator)).collect_vec();
        let has = |mark: &str| marks.iter().any(|name| name == mark);
        let class = self.out.here().owner.filter(|&owner| self.out.facts[owner].as_type().is_some());
        let receiver = match name.text() {
            _ if class.is_none() || has("staticmethod") => Receiver::None,
            "__new__" | "__init_subclass__" | "__class_getitem__" => Receiver::Class,
            _ if has("classmethod") => Receiver::Class,
            _ => Receiver::Instance,
        };
        let start = self.out.next_expr();
        let (mut params, names) = self.parameters(node.field("parameters"));
        let declared = self.annotation(node.field("return_type"));
        let body = node.field("body");
        let is_generator = body.is_some_and(yields);
        let is_async = node.has("async") && !is_generator;
        let is_manager = has("contextmanager") || has("asynccontextmanager");
        let returns = if is_manager {
            self.out.builtin(name, "ContextManager", [])
        } else if is_async {
            self.out.builtin(name, "Future", [declared])
        } else {
            declared
        };
        let is_protocol = class.is_some_and(|class| self.out.facts[class].flavor() == Some(Flavor::Contract));
        let required = has("abstractmethod") || is_protocol && body.is_some_and(|body| body.text().ends_with("..."));
        let wrapped = marks.iter().any(|mark| !GRAMMAR.inert.has(mark));
        let id = self.out.define(name, node, DefKind::Function(Signature::default()));

        let outer_receiver = self.receiver.clone();
        if let (Some(class), Some(first)) =
            (class, params.first_mut().filter(|first| first.style != Style::RestPositions))
        {
            self.take_receiver(name, class, receiver, first, wrapped && first.name != "self");
        }
        if has("override") && class.is_some() {
            self.out.overrides(name);
        }
        let outer = self.out.enter(ScopeKind::Local, Some(id));
        self.out.place.returns = if is_generator { UNKNOWN } else { declared };
        self.bind_parameters(&params, &names);
        body.map(|body| self.visit(body));
        self.out.hand_on_since(start, &GRAMMAR.awaiters);
        (self.out.place, self.receiver) = (outer, outer_receiver);

        self.out.facts[id].kind = if marks.iter().any(|mark| ["property", "cached_property"].contains(&mark.as_str()))
            && !required
        {
            DefKind::Variable(Variable { value: returns, declared: true, ..Variable::default() })
        } else if has("setter") || has("deleter") {
            DefKind::Variable(Variable::default())
        } else {
            DefKind::Function(Signature { params, returns, receiver, is_async, required, wrapped, is_overload: false })
        };
        id
    }

    /// Gives a method's first parameter its class as a type.
    fn take_receiver(&mut self, at: Node, class: DefId, receiver: Receiver, first: &mut Param, is_unsure: bool) {
        let members = self.out.place.scope;
        self.receiver = (receiver != Receiver::None).then(|| (first.name.clone(), members));
        if first.value == UNKNOWN && !is_unsure {
            first.value = match receiver {
                Receiver::Instance => self.out.instance_of_def(at, class),
                Receiver::Class => self.out.expr(at, ExprKind::Def(class)),
                Receiver::None => UNKNOWN,
            };
        }
    }

    pub fn lambda(&mut self, node: Node) {
        let (params, names) = self.parameters(node.field("parameters"));
        let outer = self.out.enter(ScopeKind::Local, None);
        self.bind_parameters(&params, &names);
        let result = self.field(node, "body");
        self.out.settle(result, Usage::HandedOn);
        self.out.place = outer;
    }

    fn parameters<'n>(&mut self, list: Option<Node<'n>>) -> (Vec<Param>, Vec<Node<'n>>) {
        let (mut params, mut names) = (Vec::<Param>::new(), Vec::new());
        let mut usual = Style::Either;
        for node in list.iter().flat_map(|list| list.children()) {
            let pattern = node.field("name").or_else(|| node.first().filter(|_| node.kind() == "typed_parameter"));
            let pattern = pattern.unwrap_or(node);
            let style = match pattern.kind() {
                "positional_separator" => {
                    params.iter_mut().for_each(|param| param.style = Style::Position);
                    continue;
                }
                "keyword_separator" => {
                    usual = Style::Keyword;
                    continue;
                }
                "list_splat_pattern" => Style::RestPositions,
                "dictionary_splat_pattern" => Style::RestKeywords,
                _ => usual,
            };
            let is_rest = style != usual;
            usual = if is_rest { Style::Keyword } else { usual };
            let name = pattern.first().filter(|_| is_rest).unwrap_or(pattern);
            let mut value = self.annotation(node.field("type"));
            self.field(node, "value");
            if is_rest {
                value = UNKNOWN;
            } else if value != UNKNOWN && node.field("value").is_some_and(|default| default.kind() == "none") {
                value = self.out.builtin(node, "Optional", [value]);
            }
            params.push(Param { name: name.name(), value, style, optional: is_rest || node.field("value").is_some() });
            names.push(name);
        }
        (params, names)
    }

    fn bind_parameters(&mut self, params: &[Param], names: &[Node]) {
        params.iter().zip(names).for_each(|(param, name)| self.target(*name, param.value));
        self.out.define_keys(names.iter().map(|name| (name.name(), *name)));
    }

    fn class(&mut self, node: Node, name: Node, decorators: &[Node]) -> DefId {
        let list = node.field("superclasses");
        let bases = list.iter().flat_map(|list| list.children()).filter(|base| base.kind() != "keyword_argument");
        let bases = bases.collect_vec();
        let has_base = |wanted: fn(&str) -> bool| bases.iter().any(|base| wanted(&last_name(*base)));
        let metaclass = list.and_then(|list| keyword(list, "metaclass")).map(last_name);
        let dataclass = decorators.iter().find(|decorator| last_name(**decorator) == "dataclass");
        let flavor = match metaclass.as_deref() {
            _ if has_base(|base| base.ends_with("Enum") || base.ends_with("Flag")) => Flavor::Enum,
            _ if has_base(|base| base == "Protocol") => Flavor::Contract,
            _ if has_base(|base| base == "ABC") => Flavor::Abstract,
            Some("ABCMeta") => Flavor::Abstract,
            _ => Flavor::Concrete,
        };
        let is_open = metaclass.is_some_and(|metaclass| metaclass != "ABCMeta")
            || decorators.iter().any(|decorator| !GRAMMAR.inert.has(&last_name(*decorator)));
        let is_dictionary = has_base(|base| base == "TypedDict");
        let has_fields = dataclass.is_some() || is_dictionary || has_base(|base| base == "NamedTuple");
        let made = match dataclass {
            _ if is_open || list.is_some_and(|list| keyword(list, "total").is_some()) => Made::Unknown,
            _ if is_dictionary => Made::ByLiteral,
            Some(decorator) if is_set(*decorator, "init", "false") => Made::ByConstructor,
            _ if has_fields => Made::ByCall,
            _ => Made::ByConstructor,
        };
        let (id, members) = self.out.define_type(name, node, flavor, made);
        self.out.facts[members].open = is_open;
        for base in list.iter().flat_map(|list| list.children()) {
            let generic = base.field("value").filter(|_| base.kind() == "subscript");
            base.fields("subscript").into_iter().for_each(|argument| _ = self.visit(argument));
            let value = self.visit(generic.unwrap_or(base));
            if base.kind() != "keyword_argument" {
                self.out.include(members, value);
                self.out.implements(base, members, value);
            }
        }
        let (outer, outer_receiver) = (self.out.place.clone(), self.receiver.take());
        self.out.place.scope = members;
        let first = self.out.facts.defs.len();
        self.field(node, "body");
        (self.out.place, self.receiver) = (outer, outer_receiver);
        let is_keyword_only = dataclass.is_some_and(|decorator| is_set(*decorator, "kw_only", "true"));
        self.finish_class(id, first, has_fields, is_keyword_only);
        id
    }

    /// Applies what only the whole body shows: hooks that make members up, and which annotations are fields.
    fn finish_class(&mut self, class: DefId, first: usize, has_fields: bool, mut is_keyword_only: bool) {
        let facts = &mut self.out.facts;
        let Some(mut definition) = facts[class].as_type() else { return };
        let mut is_open = false;
        for def in facts.defs[first..].iter_mut().filter(|def| def.scope == definition.members) {
            match (def.name.as_str(), &mut def.kind) {
                ("__getattr__" | "__getattribute__" | "__metaclass__" | "__get__", _) => is_open = true,
                ("__new__" | "__init_subclass__", _) => definition.made = Made::Unknown,
                // Marks the rest as keyword-only.
                ("_", DefKind::Variable(variable)) => (is_keyword_only, variable.field) = (true, None),
                (_, DefKind::Variable(variable)) if !has_fields => variable.field = None,
                (_, DefKind::Variable(Variable { field: Some(style), .. })) if is_keyword_only => {
                    *style = Style::Keyword
                }
                _ => {}
            }
        }
        facts[definition.members].open |= is_open;
        facts[class].kind = DefKind::Type(definition);
    }

    pub fn assignment(&mut self, node: Node) -> ExprId {
        let (Some(left), right) = (node.field("left"), node.field("right")) else { return UNKNOWN };
        let assigned = self.field(node, "right");
        let annotation = node.field("type");
        let declared = self.annotation(annotation);
        self.out.fits(node, assigned, declared);
        let is_alias = annotation.is_some_and(|annotation| last_name(annotation) == "TypeAlias");
        let value = if annotation.is_some() && !is_alias { declared } else { assigned };
        let id = match left.kind() {
            "identifier" => Some(self.variable(node, left, value)),
            "attribute" => self.attribute_target(left, value),
            _ => {
                self.target(left, value);
                None
            }
        };
        if let Some(DefKind::Variable(variable)) = id.map(|id| &mut self.out.facts[id].kind) {
            variable.declared = annotation.is_some();
        }
        match left.text() {
            "__all__" if self.out.is_in(ScopeKind::Module) => self.list_exports(right),
            "__slots__" => {
                self.out.facts.dynamic_names.extend(right.iter().flat_map(|r| r.children()).filter_map(plain_string))
            }
            _ => {}
        }
        assigned
    }

    fn variable(&mut self, node: Node, name: Node, mut value: ExprId) -> DefId {
        let (annotation, right) = (node.field("type"), node.field("right"));
        let class = self.out.here().owner.filter(|&owner| self.out.facts[owner].as_type().is_some());
        let is_enum = class.is_some_and(|class| self.out.facts[class].flavor() == Some(Flavor::Enum));
        if let Some(class) = class.filter(|_| is_enum && !name.text().starts_with('_')) {
            value = self.out.instance_of_def(name, class);
        } else if class.is_some() && annotation.is_none() && right.is_some_and(|right| right.kind() == "call") {
            // It may be a descriptor, which reads as something else.
            value = UNKNOWN;
        }
        let id = self.out.bind(name, value);
        let reads_itself = right.is_some_and(|right| crate::lang::words(right.text()).any(|word| word == name.text()));
        let repeat = match right {
            _ if is_enum && right.is_some() => Repeat::Never,
            None if class.is_none() => Repeat::Freely,
            Some(right) if reads_itself && right.kind() != "string" => Repeat::Freely,
            _ => Repeat::Rebinds,
        };
        self.settle_binding(id, repeat);
        let def = &mut self.out.facts[id];
        (def.span, def.head_end) = (node.span(), annotation.unwrap_or(node).span().end);
        if let (Some(annotation), DefKind::Variable(variable)) = (annotation.filter(|_| class.is_some()), &mut def.kind)
        {
            let options =
                right.filter(|right| right.kind() == "call" && last_name(*right).eq_ignore_ascii_case("field"));
            let has_default = |call: Node| {
                call.field("arguments")
                    .is_some_and(|list| list.first().is_some_and(|one| one.kind() != "keyword_argument"))
                    || ["default", "default_factory"].iter().any(|name| keyword(call, name).is_some())
            };
            let is_field =
                !annotation.text().contains("ClassVar") && !options.is_some_and(|call| is_set(call, "init", "false"));
            let is_keyword = options.is_some_and(|call| is_set(call, "kw_only", "true"));
            variable.field = is_field.then_some(if is_keyword { Style::Keyword } else { Style::Either });
            variable.optional = options.map_or(right.is_some(), has_default) || last_name(annotation) == "NotRequired";
        }
        id
    }

    /// `self.x = …` defines a member. Any other attribute that is assigned to may come to exist.
    pub fn attribute_target(&mut self, node: Node, value: ExprId) -> Option<DefId> {
        let (object, name) = (node.field("object")?, node.field("attribute")?);
        self.visit(object);
        let Some((_, members)) = self.receiver.clone().filter(|(receiver, _)| *receiver == object.text()) else {
            self.out.facts.dynamic_names.push(name.name());
            return None;
        };
        self.out.facts[members].open |= name.text() == "__dict__";
        let id = self.out.bind(name, value);
        self.out.facts[id].scope = members;
        Some(id)
    }
}

/// Whether a function's body makes it a generator.
fn yields(node: Node) -> bool {
    let is_inner = |child: &Node| matches!(child.kind(), "function_definition" | "lambda");
    let may_yield = memchr::memmem::find(node.bytes(), b"yield").is_some();
    may_yield && (node.kind() == "yield" || node.children().filter(|child| !is_inner(child)).any(yields))
}
