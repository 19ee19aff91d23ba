//! Reads functions, classes, variables and their patterns.

use itertools::Itertools;

use super::{Reader, property_name};
use crate::lang::facts::{
    Condition, DefId, DefKind, ExprId, ExprKind, Flavor, Located, Made, Param, ROOT, Repeat, ScopeId, ScopeKind,
    Signature, Space, Style, UNKNOWN, Variable, Visibility,
};
use crate::lang::syntax::Node;

/// How a pattern's names are defined.
#[derive(Clone, Copy)]
pub struct Binding {
    pub scope: ScopeId,
    pub repeat: Repeat,
}

pub fn is_function(node: Node) -> bool {
    matches!(node.kind(), "arrow_function" | "function_expression" | "generator_function" | "method_definition")
}

fn visibility(member: Node) -> Visibility {
    match member.token("accessibility_modifier").map(Node::text) {
        Some("private") => Visibility::Private,
        Some("protected") => Visibility::Parent,
        _ => Visibility::Public,
    }
}

impl Reader<'_, '_> {
    /// Defines a name that is private to its file until it is exported.
    pub fn declare(&mut self, id: DefId, space: Space, repeat: Repeat) {
        let is_top = self.out.facts[id].scope == ROOT;
        let def = &mut self.out.facts[id];
        (def.space, def.repeat) = (space, repeat);
        if is_top {
            def.visibility = Visibility::Private;
        }
    }

    pub fn function_declaration(&mut self, node: Node) {
        let Some(name) = node.field("name") else { return };
        let id = self.out.define(name, node, DefKind::Function(Signature::default()));
        self.declare(id, Space::Value, if node.field("body").is_some() { Repeat::Never } else { Repeat::Freely });
        self.out.facts[id].kind = DefKind::Function(self.function(node, Some(id), Some(UNKNOWN), &[]));
    }

    /// Defines a function or class that is written as an expression.
    pub fn define_anonymous(&mut self, node: Node) -> Option<DefId> {
        let outer = self.out.enter(ScopeKind::Local, None);
        let id = if is_function(node) {
            let id = self.out.define_as("{function}", node, DefKind::Function(Signature::default()));
            self.out.facts[id].kind = DefKind::Function(self.function(node, None, Some(UNKNOWN), &[]));
            Some(id)
        } else {
            (node.kind() == "class").then(|| self.class(node))
        };
        self.out.place = outer;
        id
    }

    /// Reads a function's parameters and body. `this` is what it binds to that name, and `given` are values for
    /// parameters that have no type of their own.
    pub fn function(&mut self, node: Node, id: Option<DefId>, this: Option<ExprId>, given: &[ExprId]) -> Signature {
        let outer = self.out.enter(ScopeKind::Local, id);
        let outer_function = std::mem::replace(&mut self.function, self.out.place.scope);
        let binding = Binding { scope: self.function, repeat: Repeat::Freely };
        self.generics(node, id);
        if let Some(value) = this.filter(|_| node.kind() != "arrow_function") {
            self.define_this(node, value);
        }
        node.field("name").filter(|_| node.kind() == "function_expression").map(|name| self.out.bind(name, UNKNOWN));
        let mut signature = Signature { is_async: node.has("async"), ..Signature::default() };
        let parameters = node.field("parameters").into_iter().flat_map(Node::children).chain(node.field("parameter"));
        for (index, parameter) in parameters.enumerate() {
            let pattern = parameter.field("pattern").unwrap_or(parameter);
            parameter.fields("decorator").into_iter().for_each(|decorator| _ = self.visit(decorator));
            let written = parameter.field("type");
            let value =
                if written.is_some() { self.type_of(written) } else { given.get(index).copied().unwrap_or(UNKNOWN) };
            self.field(parameter, "value");
            if pattern.kind() == "this" {
                self.define_this(pattern, UNKNOWN);
                continue;
            }
            self.pattern(pattern, value, binding);
            let style = if pattern.kind() == "rest_pattern" { Style::RestPositions } else { Style::Position };
            let optional = parameter.kind() == "optional_parameter"
                || parameter.field("value").is_some()
                || style != Style::Position;
            let may_be_void =
                written.is_some_and(|written| !written.text().contains("=>") && written.text().contains("void"));
            if parameter.has("accessibility_modifier") || parameter.has("readonly") {
                let variable = Variable { value, declared: true, ..Variable::default() };
                let property = self.out.define(pattern, parameter, DefKind::Variable(variable));
                (self.out.facts[property].scope, self.out.facts[property].visibility) =
                    (outer.scope, visibility(parameter));
            }
            signature.params.push(Param { name: pattern.name(), value, style, optional: optional || may_be_void });
        }
        signature.returns = self.type_of(node.field("return_type"));
        let is_generator = node.has("*");
        if signature.is_async && !is_generator && node.field("return_type").is_none() {
            signature.returns = self.out.builtin(node, "Promise", [UNKNOWN]);
        }
        // An async function may return a value or a promise of one.
        self.out.place.returns = if signature.is_async || is_generator { UNKNOWN } else { signature.returns };
        if let Some(body) = node.field("body") {
            let result = self.visit(body);
            self.out.fits(body, result, self.out.place.returns);
        }
        (self.out.place, self.function) = (outer, outer_function);
        signature
    }

    fn define_this(&mut self, at: Node, value: ExprId) {
        let id = self.out.define_as("this", at, DefKind::Variable(Variable { value, ..Variable::default() }));
        self.out.facts[id].repeat = Repeat::Freely;
    }

    pub fn variables(&mut self, node: Node) {
        let binding = match node.kind() {
            "variable_declaration" => Binding {
                scope: self.function,
                repeat: if self.function == ROOT { Repeat::Rebinds } else { Repeat::Freely },
            },
            _ => Binding { scope: self.out.place.scope, repeat: Repeat::Never },
        };
        for (declarator, name) in node.children().filter_map(|one| Some((one, one.field("name")?))) {
            let (written, value) = (declarator.field("type"), declarator.field("value"));
            let declared = self.type_of(written);
            let function =
                value.filter(|value| is_function(*value) && node.has("const") && name.kind() == "identifier");
            let props = self.component_props(written);
            if let Some(function) = function.filter(|_| written.is_none() || !props.is_empty()) {
                let id = self.out.define(name, declarator, DefKind::Function(Signature::default()));
                self.declare(id, Space::Value, Repeat::Never);
                self.out.facts[id].head_end = function.field("body").unwrap_or(function).span().start;
                self.out.facts[id].kind = DefKind::Function(self.function(function, Some(id), Some(UNKNOWN), &props));
                continue;
            }
            let given = value.map_or(UNKNOWN, |value| self.visit(value));
            self.out.fits(declarator, given, declared);
            // Without types, a variable that can be assigned to may come to hold anything.
            let inferred = if self.is_typed || node.has("const") || declarator.text().contains("require(") {
                given
            } else {
                UNKNOWN
            };
            if let Some(id) = self.pattern(name, if written.is_some() { declared } else { inferred }, binding) {
                let def = &mut self.out.facts[id];
                if value.is_none() && def.repeat == Repeat::Rebinds {
                    def.repeat = Repeat::Freely;
                }
                (def.span, def.head_end) = (declarator.span(), written.unwrap_or(declarator).span().end);
            }
        }
    }

    /// Defines the names in a pattern. Returns the definition if the pattern is one name.
    pub fn pattern(&mut self, node: Node, value: ExprId, binding: Binding) -> Option<DefId> {
        match node.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                let id = self.out.bind(node, value);
                self.out.facts[id].scope = binding.scope;
                self.declare(id, Space::Value, binding.repeat);
                return Some(id);
            }
            "object_pattern" => {
                for part in node.children() {
                    let target = part.field("value").filter(|_| part.kind() == "pair_pattern").unwrap_or(part);
                    let key = part.field("key").or(part.field("left")).unwrap_or(part);
                    let is_named = part.kind() != "rest_pattern" && key.kind().contains("property_identifier");
                    let member = if is_named { self.out.member(value, Some(key), Space::Value) } else { UNKNOWN };
                    self.pattern(target, member, binding);
                }
            }
            "assignment_pattern" | "object_assignment_pattern" => {
                self.field(node, "right");
                node.field("left").map(|left| self.pattern(left, value, binding));
            }
            _ => node.children().for_each(|inner| _ = self.pattern(inner, UNKNOWN, binding)),
        }
        None
    }

    pub fn class(&mut self, node: Node) -> DefId {
        let flavor = if node.kind() == "abstract_class_declaration" { Flavor::Abstract } else { Flavor::Concrete };
        let name = node.field("name").or(node.token("class")).unwrap_or(node);
        node.fields("decorator").into_iter().for_each(|decorator| _ = self.visit(decorator));
        let (id, members) = self.out.define_type(name, node, flavor, Made::ByConstructor);
        self.declare(id, Space::Any, Repeat::Never);
        let outer = self.out.enter_generics(Some(members));
        self.generics(node, Some(id));
        for clause in node.token("class_heritage").into_iter().flat_map(Node::children) {
            if let Some(base) = clause.field("value") {
                let value = self.visit(base);
                self.type_of(clause.field("type_arguments"));
                self.out.include(members, value);
                self.out.implements(clause, members, value);
            } else {
                for contract in clause.children() {
                    let value = self.type_of(Some(contract));
                    self.out.implements(contract, members, value);
                }
            }
        }
        self.out.place.scope = members;
        let class = self.out.expr(name, ExprKind::Def(id));
        let instance = self.out.instance(name, class);
        for member in node.field("body").into_iter().flat_map(Node::children) {
            self.member(
                member,
                if member.has("static") || member.kind() == "class_static_block" { class } else { instance },
            );
        }
        self.out.place = outer;
        id
    }

    /// A member of a class, an interface or an object type.
    pub fn member(&mut self, node: Node, this: ExprId) {
        let written = node.field("name").filter(|_| node.kind() != "index_signature");
        let Some((written, name)) = written.and_then(|written| Some((written, property_name(written)?))) else {
            return self.unnamed_member(node, this);
        };
        let is_contract =
            self.out.here().owner.is_some_and(|owner| self.out.facts[owner].flavor() == Some(Flavor::Contract));
        let (is_optional, is_abstract) = (node.has("?"), node.has("abstract"));
        if node.has("override_modifier") {
            self.out.overrides(written);
        }
        let method = node.field("value").filter(|value| is_function(*value) && node.field("type").is_none());
        let method = method.or(Some(node).filter(|_| node.field("parameters").is_some()));
        let id = self.out.define_as(name, node, DefKind::Function(Signature::default()));
        let outer = self.out.place.clone();
        if node.field("value").is_some() {
            self.out.enter(ScopeKind::Local, None);
            self.define_this(node, this);
        }
        let kind = match method.map(|method| self.function(method, Some(id), Some(this), &[])) {
            Some(signature) if node.has("get") => {
                DefKind::Variable(Variable { value: signature.returns, declared: true, ..Variable::default() })
            }
            Some(_) if node.has("set") => DefKind::Variable(Variable::default()),
            Some(signature) => {
                DefKind::Function(Signature { required: is_abstract || is_contract && !is_optional, ..signature })
            }
            None => {
                let (declared, given) = (self.type_of(node.field("type")), self.field(node, "value"));
                self.out.fits(node, given, declared);
                let value = if node.field("type").is_some() {
                    declared
                } else if self.is_typed {
                    given
                } else {
                    UNKNOWN
                };
                let field = (is_contract || is_abstract).then_some(Style::Keyword);
                DefKind::Variable(Variable { value, declared: true, field, optional: is_optional })
            }
        };
        self.out.place = outer;
        let def = &mut self.out.facts[id];
        (def.kind, def.visibility, def.at) = (kind, visibility(node), written.span().start);
        def.conditions.extend(
            ["static", "get", "set"]
                .into_iter()
                .filter(|word| node.has(word))
                .map(|word| Condition::Variant(word.into())),
        );
        def.head_end = method.and_then(|method| method.field("body")).map_or(def.head_end, |body| body.span().start);
        if node.kind().ends_with("method_signature") {
            def.repeat = Repeat::Freely;
        }
    }

    fn unnamed_member(&mut self, node: Node, this: ExprId) {
        match node.kind() {
            "decorator" => _ = self.visit(node),
            "index_signature" => {
                self.out.here().open = true;
                self.type_of(Some(node));
            }
            _ => {
                let is_symbol = node.field("name").is_some_and(|name| name.text().contains("Symbol."));
                self.out.here().open |= node.field("name").is_some() && !is_symbol;
                node.field("name").map(|name| self.visit(name));
                self.function(node, None, Some(this), &[]);
            }
        }
    }

    pub fn enumeration(&mut self, node: Node) {
        let Some(name) = node.field("name") else { return };
        let (id, members) = self.out.define_type(name, node, Flavor::Enum, Made::Unknown);
        self.declare(id, Space::Any, Repeat::Rebinds);
        let value = self.out.instance_of_def(name, id);
        for member in node.field("body").into_iter().flat_map(Node::children).collect_vec() {
            let name = property_name(member.field("name").unwrap_or(member)).unwrap_or_default();
            let id = self.out.define_as(name, member, DefKind::Variable(Variable { value, ..Variable::default() }));
            self.out.facts[id].scope = members;
        }
    }

    pub fn namespace(&mut self, node: Node) {
        let (Some(name), Some(body)) = (node.field("name"), node.field("body")) else { return };
        let id = (name.kind() == "identifier").then(|| self.out.define(name, node, DefKind::Opaque));
        let outer = self.out.enter(ScopeKind::Module, id);
        if let Some(id) = id {
            self.out.facts[id].kind = DefKind::InlineModule(self.out.place.scope);
            self.out.facts[id].head_end = body.span().start;
            self.declare(id, Space::Any, Repeat::Freely);
        }
        // Another declaration of the namespace, in any file, may add to it.
        self.out.here().macros.push(0);
        let outer_function = std::mem::replace(&mut self.function, self.out.place.scope);
        body.children().for_each(|statement| _ = self.visit(statement));
        (self.out.place, self.function) = (outer, outer_function);
    }
}
