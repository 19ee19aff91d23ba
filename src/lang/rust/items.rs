//! Reads Rust's items.

use itertools::Itertools;

use super::attributes::{Attributes, attributed};
use super::{GRAMMAR, Reader};
use crate::lang::facts::{
    Access, Condition, DefId, DefKind, ExprId, ExprKind, Flavor, Located, Made, Name, Param, Receiver, Repeat, ScopeId,
    ScopeKind, Signature, Space, Style, UNKNOWN, Variable, Visibility,
};
use crate::lang::syntax::Node;

fn made_by(body: Option<Node>) -> (Made, Space) {
    match body.map(Node::kind) {
        None => (Made::ByName, Space::Any),
        Some("ordered_field_declaration_list") => (Made::ByCall, Space::Any),
        Some(_) => (Made::ByLiteral, Space::Type),
    }
}

impl Reader<'_, '_> {
    pub fn items(&mut self, list: Node) {
        for (node, attributes) in attributed(list) {
            if node.kind() == "inner_attribute_item" {
                self.apply(&attributes.only_cfg());
            } else if !self.item(node, &attributes) {
                self.item_macro(node);
            }
        }
    }

    /// Returns whether the node is an item.
    pub fn item(&mut self, node: Node, attributes: &Attributes) -> bool {
        let kind = node.kind();
        let is_item =
            GRAMMAR.definition_nodes.has(kind) || GRAMMAR.import_nodes.has(kind) || kind == "foreign_mod_item";
        if !is_item {
            return false;
        }
        let outer = self.out.place.clone();
        self.apply(attributes);
        match (kind, node.field("name")) {
            ("use_declaration", _) => {
                let visibility = self.visibility(node.token("visibility_modifier"));
                node.field("argument").into_iter().for_each(|tree| self.use_tree(tree, None, visibility));
            }
            ("impl_item", _) => self.implementation(node),
            ("foreign_mod_item", _) => node.field("body").into_iter().for_each(|body| self.items(body)),
            (_, Some(name)) => {
                let visibility = self.visibility(node.token("visibility_modifier"));
                let (id, space) = self.named_item(node, name, attributes);
                let def = &mut self.out.facts[id];
                (def.space, def.visibility) =
                    (space, if space == Space::Macro { Visibility::Public } else { visibility });
                if def.name == "_" || space == Space::Macro || !attributes.are_inert() && !def.is_test {
                    def.repeat = Repeat::Freely;
                }
            }
            _ => {}
        }
        self.out.place = outer;
        true
    }

    fn named_item(&mut self, node: Node, name: Node, attributes: &Attributes) -> (DefId, Space) {
        match node.kind() {
            "function_item" | "function_signature_item" => (self.function(node, name, attributes), Space::Value),
            "struct_item" | "union_item" | "enum_item" => self.data_type(node, name, attributes),
            "trait_item" => (self.contract(node, name), Space::Type),
            "mod_item" => (self.module(node, name, attributes), Space::Type),
            "type_item" => {
                let id = self.out.define(name, node, DefKind::Opaque);
                self.generics(node, Some(id), None);
                self.out.facts[id].kind = DefKind::Alias(self.type_of(node.field("type")));
                (id, Space::Type)
            }
            "extern_crate_declaration" => {
                let specifier = if name.kind() == "identifier" && name.text() != "self" {
                    format!("extern {}", name.text())
                } else {
                    "crate".into()
                };
                let source = self.out.expr(name, ExprKind::Import(specifier.into()));
                (self.out.define(node.field("alias").unwrap_or(name), node, DefKind::Import(source)), Space::Type)
            }
            "macro_definition" => (self.macro_definition(node, name), Space::Macro),
            kind => {
                let value = self.type_of(node.field("type"));
                node.field("value").map(|given| self.flow(given, value));
                let optional = node.field("value").is_some() || node.has("=");
                let variable = Variable { value, declared: true, field: Some(Style::Keyword), optional };
                let id = self.out.define(name, node, DefKind::Variable(variable));
                self.out.facts[id].head_end = node.field("type").unwrap_or(node).span().end;
                (id, if kind == "associated_type" { Space::Type } else { Space::Value })
            }
        }
    }

    /// The members of traits, of their implementations and of enums are as visible as their owner.
    fn visibility(&mut self, modifier: Option<Node>) -> Visibility {
        let owner = self.out.here().owner.and_then(|owner| self.out.facts[owner].flavor());
        let is_trait_impl =
            matches!(self.out.here().kind, ScopeKind::Extension(_)) && !self.out.here().includes.is_empty();
        match modifier.map(Node::squeezed).as_deref() {
            _ if is_trait_impl || matches!(owner, Some(Flavor::Contract | Flavor::Variant)) => Visibility::Public,
            Some("pub") => Visibility::Public,
            Some("pub(super)") => Visibility::Parent,
            None | Some("pub(self)") => Visibility::Private,
            Some(_) => Visibility::Unit,
        }
    }

    fn module(&mut self, node: Node, name: Node, attributes: &Attributes) -> DefId {
        let id = self.out.define(name, node, DefKind::FileModule(attributes.path()));
        match node.field("body") {
            Some(body) => {
                self.out.enter(ScopeKind::Module, Some(id));
                self.out.here().open = !attributes.are_inert();
                self.out.facts[id].kind = DefKind::InlineModule(self.out.place.scope);
                self.out.facts[id].head_end = body.span().start;
                self.items(body);
            }
            None => _ = self.out.expr(name, ExprKind::Import(format!("mod {}", name.text()).into())),
        }
        id
    }

    /// Goes into the scope of an item's type parameters, and defines them with their bounds.
    fn generics(&mut self, node: Node, owner: Option<DefId>, members: Option<ScopeId>) -> Vec<Name> {
        self.out.enter_generics(members);
        let parameters = node.field("type_parameters").into_iter().flat_map(Node::children);
        let parameters = parameters
            .filter(|one| one.kind() != "lifetime_parameter")
            .filter_map(|one| Some((one.field("name")?, one)));
        let defined =
            parameters.map(|(name, one)| (name.name(), self.out.define_generic(owner, name), one)).collect_vec();
        for (_, bounds, parameter) in &defined {
            self.bounds(parameter.field("bounds"), Some(*bounds));
            self.type_of(parameter.field("default_type"));
        }
        for predicate in node.token("where_clause").into_iter().flat_map(Node::children) {
            let left = predicate.field("left");
            let own = defined.iter().find(|(name, ..)| left.is_some_and(|left| *name == left.text()));
            self.type_of(left);
            self.bounds(predicate.field("bounds"), own.map(|(_, bounds, _)| *bounds));
        }
        defined.into_iter().map(|(name, ..)| name).collect()
    }

    fn bounds(&mut self, list: Option<Node>, of: Option<ScopeId>) {
        for bound in list
            .into_iter()
            .flat_map(Node::children)
            .filter(|bound| !matches!(bound.kind(), "lifetime" | "removed_trait_bound"))
        {
            let value = self.type_of(Some(bound));
            of.into_iter().for_each(|scope| self.out.include(scope, value));
        }
    }

    fn define_self(&mut self, at: Node, value: ExprId) {
        let id = self.out.define_as("Self", at, DefKind::Alias(value));
        self.out.facts[id].repeat = Repeat::Freely;
    }

    fn data_type(&mut self, node: Node, name: Node, attributes: &Attributes) -> (DefId, Space) {
        let body = node.field("body");
        let (flavor, (made, space)) = match node.kind() {
            "enum_item" => (Flavor::Enum, (Made::Unknown, Space::Type)),
            "union_item" => (Flavor::Concrete, (Made::Unknown, Space::Type)),
            _ => (Flavor::Concrete, made_by(body)),
        };
        let (id, members) = self.out.define_type(name, node, flavor, made);
        self.out.facts[members].open = !attributes.are_inert();
        self.derives(attributes, id);
        self.generics(node, Some(id), Some(members));
        let own = self.out.instance_of_def(name, id);
        self.define_self(name, own);
        self.out.place.scope = members;
        match body {
            Some(body) if flavor == Flavor::Enum => self.variants(body),
            Some(body) => self.fields(body),
            None => {}
        }
        (id, space)
    }

    fn variants(&mut self, list: Node) {
        for (variant, attributes) in attributed(list) {
            let Some(name) = variant.field("name") else { continue };
            let outer = self.out.place.clone();
            self.apply(&attributes.only_cfg());
            let (id, members) = self.out.define_type(name, variant, Flavor::Variant, made_by(variant.field("body")).0);
            self.out.facts[id].head_end = variant.span().end;
            variant.field("value").map(|value| self.visit(value));
            self.out.place.scope = members;
            variant.field("body").into_iter().for_each(|body| self.fields(body));
            self.out.place = outer;
        }
    }

    fn fields(&mut self, list: Node) {
        let (mut modifier, mut position) = (None, 0);
        let mut pending = Attributes::default();
        for (field, attributes) in attributed(list) {
            if field.kind() == "visibility_modifier" {
                (modifier, pending) = (Some(field), attributes);
                continue;
            }
            let outer = self.out.place.clone();
            self.apply(&std::mem::take(&mut pending).only_cfg());
            self.apply(&attributes.only_cfg());
            let name = field.field("name").filter(|_| field.kind() == "field_declaration");
            let value = self.type_of(if name.is_some() { field.field("type") } else { Some(field) });
            let style = if name.is_some() { Style::Keyword } else { Style::Position };
            let variable = Variable { value, declared: true, field: Some(style), optional: false };
            let id = self.out.define_as(
                name.map_or_else(|| position.to_string().into(), Node::name),
                field,
                DefKind::Variable(variable),
            );
            self.out.facts[id].visibility =
                self.visibility(modifier.take().or_else(|| field.token("visibility_modifier")));
            self.out.facts[id].space = Space::Field;
            self.out.place = outer;
            position += 1;
        }
    }

    fn contract(&mut self, node: Node, name: Node) -> DefId {
        let (id, members) = self.out.define_type(name, node, Flavor::Contract, Made::Unknown);
        self.generics(node, Some(id), Some(members));
        let implementer = self.out.define_generic(None, name);
        let own = self.out.instance_of_def(name, id);
        self.out.include(implementer, own);
        self.out.facts.defs.last_mut().into_iter().for_each(|def| def.name = "Self".into());
        self.bounds(node.field("bounds"), Some(members));
        self.out.place.scope = members;
        node.field("body").into_iter().for_each(|body| self.items(body));
        id
    }

    fn implementation(&mut self, node: Node) {
        let Some(target) = node.field("type") else { return };
        let generics = self.generics(node, None, None);
        let value = self.type_of(Some(target));
        self.define_self(target, value);
        // Implementations for different arguments of one type may define the same names.
        let arguments = target.field("type_arguments").into_iter().flat_map(Node::children);
        let is_special = |argument: Node| argument.kind() != "lifetime" && !generics.contains(&argument.name());
        if target.kind() == "reference_type" || { arguments }.any(is_special) {
            self.out.place.conditions.push(Condition::Variant(target.squeezed()));
        }
        let contract = node.field("trait").filter(|_| !node.has("!")).map(|contract| {
            let path = contract.field("type").filter(|_| contract.kind() == "generic_type").unwrap_or(contract);
            let arguments = contract.field("type_arguments");
            self.type_arguments(arguments);
            let name = [path.field("name").unwrap_or(path).name(), arguments.map(Node::squeezed).unwrap_or_default()];
            let prefix = if target.kind() == "reference_type" { "&" } else { "" };
            let source = self.path(path, Space::Type);
            self.claim_trait(contract, format!("{prefix}{}", name.concat()).into(), value, source);
            source
        });
        let members = self.out.scope(ScopeKind::Extension(value), None);
        if let Some(contract) = contract {
            self.out.include(members, contract);
            self.out.implements(node, members, contract);
        }
        self.out.place.scope = members;
        node.field("body").into_iter().for_each(|body| self.items(body));
    }

    fn function(&mut self, node: Node, name: Node, attributes: &Attributes) -> DefId {
        let is_in_trait =
            self.out.here().owner.is_some_and(|owner| self.out.facts[owner].flavor() == Some(Flavor::Contract));
        let id = self.out.define(name, node, DefKind::Function(Signature::default()));
        let start = self.out.next_expr();
        self.generics(node, Some(id), None);
        self.out.here().owner = Some(id);
        let mut signature = Signature { wrapped: !attributes.are_inert(), ..Signature::default() };
        let mut names = Vec::new();
        for (parameter, attributes) in node.field("parameters").map(attributed).unwrap_or_default() {
            let pattern = parameter.field("pattern").or_else(|| parameter.token("self"));
            let value = match parameter.kind() {
                "self_parameter" => self.self_parameter(parameter),
                "parameter" => self.type_of(parameter.field("type")),
                _ => self.type_of(Some(parameter)),
            };
            signature.wrapped |= attributes.has("cfg") || parameter.kind() == "variadic_parameter";
            if pattern.is_some_and(|pattern| pattern.text() == "self") {
                signature.receiver = Receiver::Instance;
            }
            pattern.into_iter().for_each(|pattern| self.pattern(pattern, value));
            names.extend(
                pattern
                    .filter(|name| name.kind() == "identifier" && !attributes.has("cfg"))
                    .map(|name| (name.name(), name)),
            );
            signature.params.push(Param {
                name: pattern.map(Node::name).unwrap_or_default(),
                value,
                ..Param::default()
            });
        }
        self.out.define_keys(names);
        let declared = match node.field("return_type") {
            Some(declared) => self.type_of(Some(declared)),
            None => self.out.builtin(name, "tuple", []),
        };
        signature.is_async = node.token("function_modifiers").is_some_and(|modifiers| modifiers.has("async"));
        signature.returns = if signature.is_async { self.out.builtin(name, "Future", [declared]) } else { declared };
        signature.required = is_in_trait && node.field("body").is_none();
        self.out.place.returns = declared;
        node.field("body").map(|body| self.flow(body, declared));
        self.out.hand_on_since(start, &GRAMMAR.awaiters);
        self.out.facts[id].kind = DefKind::Function(signature);
        id
    }

    fn self_parameter(&mut self, node: Node) -> ExprId {
        let own = self.out.expr(node, ExprKind::Name("Self".into(), Space::Type));
        let value = self.out.instance(node, own);
        match (node.has("&"), node.has("mutable_specifier")) {
            (false, _) => value,
            (true, is_mutable) => {
                self.out.pointer(node, value, if is_mutable { Access::Mutable } else { Access::Shared })
            }
        }
    }

    fn use_tree(&mut self, node: Node, prefix: Option<ExprId>, visibility: Visibility) {
        match node.kind() {
            "use_list" => node.children().for_each(|item| self.use_tree(item, prefix, visibility)),
            "scoped_use_list" => {
                let prefix = node.field("path").map(|path| self.use_path(path, prefix, Space::Type)).or(prefix);
                node.field("list").into_iter().for_each(|list| self.use_tree(list, prefix, visibility));
            }
            "use_wildcard" => {
                let source = node.first().map(|path| self.use_path(path, prefix, Space::Type)).or(prefix);
                self.out.here().includes.push((source.unwrap_or(UNKNOWN), visibility));
            }
            _ => {
                let path = node.field("path").filter(|_| node.kind() == "use_as_clause").unwrap_or(node);
                let source = self.use_path(path, prefix, Space::Any);
                let is_module = path.kind() == "self" || !matches!(self.out.facts[source].kind, ExprKind::Member(..));
                let name =
                    node.field("alias").map(Node::name).or_else(|| self.out.facts.last_name(source).map(Name::from));
                let id = self.out.define_as(name.unwrap_or_default(), node, DefKind::Import(source));
                let def = &mut self.out.facts[id];
                def.visibility = visibility;
                def.space = if is_module { Space::Type } else { Space::Any };
                // `use name;` may make a macro importable.
                if def.name == "_" || prefix.is_none() && path.kind() == "identifier" && node.is(path) {
                    (def.repeat, def.space) = (Repeat::Freely, Space::Any);
                }
            }
        }
    }
}
