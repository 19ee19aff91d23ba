//! Reads Rust's items.

use itertools::Itertools;
use ra_ap_parser::SyntaxKind::{self, *};

use super::Reader;
use super::attributes::Attributes;
use super::calls::star_hash;
use super::macros::MACRO_USE;
use super::tree::Node;
use crate::lang::facts::{
    Condition, DefId, DefKind, ExprId, ExprKind, Flavor, Located, Made, Name, Repeat, ScopeKind, Space, Spelled, Style,
    UNKNOWN, Variable, Visibility,
};

pub fn is_item(kind: SyntaxKind) -> bool {
    matches!(kind, USE | EXTERN_CRATE | EXTERN_BLOCK | MODULE | MACRO_RULES | MACRO_DEF)
        || matches!(kind, FN | STRUCT | UNION | ENUM | TRAIT | IMPL | TYPE_ALIAS | CONST | STATIC)
}

fn made_by(node: Node) -> (Made, Space) {
    match (node.has(RECORD_FIELD_LIST), node.has(TUPLE_FIELD_LIST)) {
        (true, _) => (Made::ByLiteral, Space::Type),
        (_, true) => (Made::ByCall, Space::Any),
        _ => (Made::ByName, Space::Any),
    }
}

impl Reader<'_, '_> {
    pub fn items(&mut self, list: Node) {
        self.apply(&Attributes::within(list).only_cfg());
        list.children().for_each(|node| self.item(node));
    }

    pub fn item(&mut self, node: Node) {
        let (outer, attributes) = (self.out.place.clone(), Attributes::of(node));
        self.apply(&attributes);
        let visibility = self.visibility(node);
        match (node.kind(), node.child(NAME).or_else(|| node.child(NAME_REF)).or_else(|| node.child(UNDERSCORE))) {
            (USE, _) => node.child(USE_TREE).into_iter().for_each(|tree| self.use_tree(tree, None, visibility)),
            (IMPL, _) => self.implementation(node),
            (EXTERN_BLOCK, _) => node.child(EXTERN_ITEM_LIST).into_iter().for_each(|list| self.items(list)),
            (MACRO_CALL, _) => self.item_macro(node),
            (_, Some(name)) => {
                let (id, space) = self.named_item(node, name, &attributes);
                let def = &mut self.out.facts[id];
                def.span.start = def.span.start.min(attributes.head_start().unwrap_or(u32::MAX));
                (def.space, def.visibility) =
                    (space, if space == Space::Macro { Visibility::Public } else { visibility });
                if def.name == "_" || space == Space::Macro || !attributes.are_inert() && !def.is_test {
                    def.repeat = Repeat::Freely;
                }
            }
            _ => {}
        }
        self.out.place = outer;
    }

    fn named_item(&mut self, node: Node, name: Node, attributes: &Attributes) -> (DefId, Space) {
        match node.kind() {
            FN if attributes.has("proc_macro") || attributes.has("proc_macro_attribute") => {
                let id = self.function(node, name, attributes);
                self.out.facts[id].kind = DefKind::Opaque;
                (id, Space::Macro)
            }
            FN => (self.function(node, name, attributes), Space::Value),
            STRUCT | UNION | ENUM => self.data_type(node, name, attributes),
            TRAIT => (self.contract(node, name), Space::Type),
            MODULE => (self.module(node, name, attributes), Space::Type),
            MACRO_RULES | MACRO_DEF => (self.macro_definition(node, name), Space::Macro),
            EXTERN_CRATE => {
                let specifier = if name.has(SELF_KW) { "crate".into() } else { format!("extern {}", name.text()) };
                let source = self.out.expr(name, ExprKind::Import(specifier.into()));
                if attributes.has("macro_use") {
                    let id = self.out.define_as(MACRO_USE, node, DefKind::Import(source));
                    (self.out.facts[id].space, self.out.facts[id].repeat) = (Space::Macro, Repeat::Freely);
                }
                (self.out.define(renamed(node).unwrap_or(name), node, DefKind::Import(source)), Space::Type)
            }
            TYPE_ALIAS if node.has(EQ) && !self.is_inside(Flavor::Contract) => {
                let id = self.out.define(name, node, DefKind::Opaque);
                self.generics(node, Some(id), None);
                self.out.facts[id].kind = DefKind::Alias(self.type_of(node.after(EQ)));
                (id, Space::Type)
            }
            kind => {
                let declared = node.after(COLON).filter(|_| kind != TYPE_ALIAS);
                let value = self.type_of(declared);
                node.after(EQ).filter(|_| kind != TYPE_ALIAS).map(|given| self.flow(given, value));
                let variable = Variable { value, declared: true, field: Some(Style::Keyword), optional: node.has(EQ) };
                let id = self.out.define(name, node, DefKind::Variable(variable));
                self.out.facts[id].head_end = declared.unwrap_or(node).span().end;
                (id, if kind == TYPE_ALIAS { Space::Type } else { Space::Value })
            }
        }
    }

    pub fn is_inside(&mut self, flavor: Flavor) -> bool {
        self.out.here().owner.is_some_and(|owner| self.out.facts[owner].flavor() == Some(flavor))
    }

    /// The members of traits, of their implementations and of enums are as visible as their owner.
    fn visibility(&mut self, node: Node) -> Visibility {
        let here = self.out.here();
        let is_trait_impl = matches!(here.kind, ScopeKind::Extension(_)) && !here.includes.is_empty();
        match node.child(VISIBILITY).map(Node::squeezed).as_deref() {
            _ if is_trait_impl || self.is_inside(Flavor::Contract) || self.is_inside(Flavor::Variant) => {
                Visibility::Public
            }
            Some("pub") => Visibility::Public,
            Some("pub(super)") => Visibility::Parent,
            None | Some("pub(self)") => Visibility::Private,
            Some(_) => Visibility::Unit,
        }
    }

    fn module(&mut self, node: Node, name: Node, attributes: &Attributes) -> DefId {
        let id = self.out.define(name, node, DefKind::FileModule(attributes.path()));
        match node.child(ITEM_LIST) {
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

    fn define_self(&mut self, at: Node, value: ExprId) {
        let id = self.out.define_as("Self", at, DefKind::Alias(value));
        self.out.facts[id].repeat = Repeat::Freely;
    }

    fn data_type(&mut self, node: Node, name: Node, attributes: &Attributes) -> (DefId, Space) {
        let (flavor, (made, space)) = match node.kind() {
            ENUM => (Flavor::Enum, (Made::Unknown, Space::Type)),
            UNION => (Flavor::Concrete, (Made::Unknown, Space::Type)),
            _ => (Flavor::Concrete, made_by(node)),
        };
        let (id, members) = self.out.define_type(name, node, flavor, made);
        self.out.facts[members].open = !attributes.are_inert();
        self.derives(attributes, id);
        self.generics(node, Some(id), Some(members));
        let own = self.out.instance_of_def(name, id);
        self.define_self(name, own);
        self.out.place.scope = members;
        node.list(VARIANT_LIST).for_each(|variant| self.variant(variant));
        self.fields(node);
        (id, space)
    }

    fn variant(&mut self, node: Node) {
        let Some(name) = node.child(NAME) else { return };
        let outer = self.out.place.clone();
        self.apply_cfg(node);
        let (id, members) = self.out.define_type(name, node, Flavor::Variant, made_by(node).0);
        self.out.facts[id].head_end = node.span().end;
        self.visit_some(node.child(CONST_ARG));
        self.out.place.scope = members;
        self.fields(node);
        self.out.place = outer;
    }

    fn fields(&mut self, owner: Node) {
        for (position, field) in owner.list(RECORD_FIELD_LIST).chain(owner.list(TUPLE_FIELD_LIST)).enumerate() {
            let outer = self.out.place.clone();
            self.apply_cfg(field);
            let (name, style, declared) = match field.child(NAME) {
                Some(name) => (name.spelling(), Style::Keyword, field.after(COLON)),
                None => (position.to_string().into(), Style::Position, field.last()),
            };
            let value = self.type_of(declared);
            let variable = Variable { value, declared: true, field: Some(style), optional: false };
            let id = self.out.define_as(name, field, DefKind::Variable(variable));
            self.out.facts[id].at = field.child(NAME).unwrap_or(field).span().start;
            self.out.facts[id].visibility = self.visibility(field);
            self.out.facts[id].space = Space::Field;
            self.out.place = outer;
        }
    }

    fn contract(&mut self, node: Node, name: Node) -> DefId {
        let (id, members) = self.out.define_type(name, node, Flavor::Contract, Made::Unknown);
        self.generics(node, Some(id), Some(members));
        let implementer = self.out.define_generic(None, ("Self", name.span()));
        let own = self.out.instance_of_def(name, id);
        self.out.include(implementer, own);
        self.bounds(node, Some(members));
        self.out.place.scope = members;
        node.child(ASSOC_ITEM_LIST).into_iter().for_each(|body| self.items(body));
        id
    }

    fn implementation(&mut self, node: Node) {
        let is_type =
            |part: &Node| !matches!(part.kind(), VISIBILITY | GENERIC_PARAM_LIST | WHERE_CLAUSE | ASSOC_ITEM_LIST);
        let written = node.children().filter(is_type).collect_vec();
        let Some((&target, contract)) = written.split_last() else { return };
        let generics = self.generics(node, None, None);
        let value = self.type_of(Some(target));
        self.define_self(target, value);
        // Implementations for different arguments of one type may define the same names.
        let segment = |of: Node<'_>| of.child(PATH).and_then(Node::last).map(Node::squeezed);
        let arguments =
            target.child(PATH).and_then(Node::last).into_iter().flat_map(|last| last.list(GENERIC_ARG_LIST));
        let is_special = |argument: Node| argument.kind() != LIFETIME_ARG && !generics.contains(&argument.squeezed());
        if target.kind() == REF_TYPE || { arguments }.any(is_special) {
            self.out.place.conditions.push(Condition::Variant(target.squeezed()));
        } else if contract.is_empty()
            && (node.has(WHERE_CLAUSE) || node.list(GENERIC_PARAM_LIST).any(|param| param.has(COLON)))
        {
            // Its bounds may rule out the arguments that another is for.
            self.out.place.conditions.push(Condition::Variant("bounded".into()));
        }
        let contract = contract.first().filter(|_| !node.has(BANG)).map(|&contract| {
            let source = contract.child(PATH).map_or(UNKNOWN, |path| self.path(path, Space::Type));
            let bare = if let ExprKind::Apply(bare, _) = self.out.facts[source].kind { bare } else { source };
            let prefix = if target.kind() == REF_TYPE { "&" } else { "" };
            let name = format!("{prefix}{}", segment(contract).unwrap_or_default());
            self.claim_trait(contract.span(), name.into(), value, bare);
            (source, bare)
        });
        let members = self.out.scope(ScopeKind::Extension(value), None);
        if let Some((source, bare)) = contract {
            self.out.include(members, source);
            self.out.implements(node, members, bare);
        }
        self.out.place.scope = members;
        node.child(ASSOC_ITEM_LIST).into_iter().for_each(|body| self.items(body));
    }

    fn use_tree(&mut self, node: Node, prefix: Option<ExprId>, visibility: Visibility) {
        let is_leaf = !node.has(STAR) && !node.has(USE_TREE_LIST);
        let (path, space) = (node.child(PATH), if is_leaf { Space::Any } else { Space::Type });
        let source = path.map(|path| self.use_path(path, prefix, space)).or(prefix);
        if node.has(STAR) {
            let source = source.unwrap_or(UNKNOWN);
            self.out.here().includes.push((source, visibility));
            // Like a macro call, a new star import may be what gives a name now.
            let (star, aside) = (star_hash(&self.out.facts, source), self.out.scope(ScopeKind::Keys, None));
            self.out.facts[aside].macros.push(star);
        }
        node.list(USE_TREE_LIST).for_each(|inner| self.use_tree(inner, source, visibility));
        let (Some(path), Some(source), true) = (path, source, is_leaf) else { return };
        let is_module =
            path.text() == "self" && !path.has(PATH) || !matches!(self.out.facts[source].kind, ExprKind::Member(..));
        let own = self.out.facts.last_name(source).map(|name| name.trim_start_matches("extern "));
        let name = Name::from(renamed(node).map(Node::text).or(own).unwrap_or_default());
        let id = self.out.define_as(name, node, DefKind::Import(source));
        let def = &mut self.out.facts[id];
        def.visibility = visibility;
        def.space = if is_module { Space::Type } else { Space::Any };
        // `use name;` and `use name as other;` may make a macro importable.
        if def.name == "_" || prefix.is_none() && matches!(path.tokens(), [only] if only.kind == IDENT) {
            (def.repeat, def.space) = (Repeat::Freely, Space::Any);
        }
    }
}

/// The name after `as`.
fn renamed(node: Node<'_>) -> Option<Node<'_>> {
    node.child(RENAME)?.parts().nth(1)
}
