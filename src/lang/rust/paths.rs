//! Reads Rust's paths and types.

use itertools::Itertools;
use ra_ap_parser::SyntaxKind::*;

use super::Reader;
use super::tree::Node;
use crate::lang::facts::{Access, ExprId, ExprKind, Space, Trust, UNKNOWN};

/// The last name of a path.
pub fn last_name(path: Node<'_>) -> Option<Node<'_>> {
    path.child(PATH_SEGMENT)?.child(NAME_REF)
}

/// The name that is all of an expression or a type.
pub fn bare_name(node: Node<'_>) -> Option<Node<'_>> {
    last_name(node.child(PATH).filter(|path| path.tokens().len() == 1)?)
}

pub fn is_primitive(name: &str) -> bool {
    matches!(name, "bool" | "char" | "str" | "f32" | "f64")
        || matches!(name.strip_prefix(['i', 'u']), Some("8" | "16" | "32" | "64" | "128" | "size"))
}

impl Reader<'_, '_> {
    /// A path in an expression, a pattern or a type.
    pub fn path(&mut self, node: Node, space: Space) -> ExprId {
        let Some(segment) = node.child(PATH_SEGMENT) else { return UNKNOWN };
        let Some(name) = segment.child(NAME_REF) else {
            // `<T>::name` is a member of the type. In `<T as Trait>::name`, any implementation may be meant.
            let types = segment.list(TYPE_ANCHOR).collect_vec();
            if let [only] = types[..]
                && let Some(path) = only.child(PATH)
            {
                return self.path(path, Space::Type);
            }
            types.into_iter().for_each(|one| _ = self.type_of(Some(one)));
            return UNKNOWN;
        };
        let base = match (node.child(PATH), name.text()) {
            (None, "self") if space == Space::Value => self.out.name(name, space),
            (_, "self" | "super" | "crate") => self.out.expr(node, ExprKind::Import(node.squeezed())),
            // `::name` is another crate, or in the 2015 edition an item of this one's root.
            (None, _) if segment.has(COLON2) => UNKNOWN,
            (None, _) => self.out.name(name, space),
            (Some(qualifier), _) => {
                let of = self.path(qualifier, Space::Type);
                self.out.member(of, Some(name), space)
            }
        };
        self.with_arguments(segment, base)
    }

    /// Applies the type arguments that a part of a path or a method call has, if any.
    pub fn with_arguments(&mut self, node: Node, base: ExprId) -> ExprId {
        let Some(list) = node.child(GENERIC_ARG_LIST) else { return base };
        let read = |argument: Node| {
            let given = if argument.kind() == ASSOC_TYPE_ARG { argument.after(EQ) } else { argument.first() };
            match given.and_then(bare_name).filter(|name| !is_primitive(name.text())) {
                _ if argument.kind() == CONST_ARG => self.type_of(Some(argument)),
                // A bare name here may be a constant.
                Some(name) => {
                    let named = self.out.name(name, Space::Any);
                    self.out.instance(name, named)
                }
                None => self.type_of(given),
            }
        };
        let arguments = list.children().filter(|argument| argument.kind() != LIFETIME_ARG).map(read).collect();
        self.out.apply(node.child(NAME_REF).unwrap_or(node), base, arguments)
    }

    /// A path in a `use`, whose first name is found by other rules than an expression's.
    pub fn use_path(&mut self, node: Node, prefix: Option<ExprId>, space: Space) -> ExprId {
        let Some(name) = last_name(node) else { return UNKNOWN };
        let import = |reader: &mut Self, specifier: &str| reader.out.expr(node, ExprKind::Import(specifier.into()));
        match (node.child(PATH), name.text(), prefix) {
            (None, "self", Some(prefix)) => prefix,
            // As in `use super::{super::name, *}`.
            (_, "super", Some(prefix)) => match &self.out.facts[prefix].kind {
                ExprKind::Import(start) => import(self, &format!("{start}::{}", node.squeezed())),
                _ => UNKNOWN,
            },
            (_, "super", None) => import(self, &node.squeezed()),
            (Some(qualifier), "self", _) => self.use_path(qualifier, prefix, Space::Type),
            (Some(qualifier), ..) => {
                let of = self.use_path(qualifier, prefix, Space::Type);
                self.out.member(of, Some(name), space)
            }
            (None, _, Some(prefix)) => self.out.member(prefix, Some(name), space),
            (None, name, None) if node.text() == ":" => {
                self.guessed(|reader| import(reader, &format!("extern {name}")))
            }
            (None, name, None) if space == Space::Any => self.guessed(|reader| import(reader, name)),
            (None, name, None) => import(self, name),
        }
    }

    pub fn guessed(&mut self, read: impl FnOnce(&mut Self) -> ExprId) -> ExprId {
        let trust = self.out.place.trust;
        self.out.place.trust = trust.max(Trust::Guessed);
        let value = read(self);
        self.out.place.trust = trust;
        value
    }

    /// The value behind the `&` or `&mut` of this node.
    pub fn reference(&mut self, node: Node, to: ExprId) -> ExprId {
        self.out.pointer(node, to, if node.has(MUT_KW) { Access::Mutable } else { Access::Shared })
    }

    /// A value of the written type.
    pub fn type_of(&mut self, node: Option<Node>) -> ExprId {
        let Some(node) = node else { return UNKNOWN };
        match node.kind() {
            PATH_TYPE if node.tokens().len() == 1 && is_primitive(node.text()) => {
                self.out.builtin(node, node.text(), [])
            }
            PATH_TYPE => {
                let Some(path) = node.child(PATH) else { return UNKNOWN };
                if let Some(segment) = path.last().filter(|segment| segment.has(PARENTHESIZED_ARG_LIST)) {
                    return self.function_type(segment, segment.list(PARENTHESIZED_ARG_LIST));
                }
                let named = self.path(path, Space::Type);
                self.out.instance(node, named)
            }
            REF_TYPE => {
                let to = self.type_of(node.last());
                self.reference(node, to)
            }
            TUPLE_TYPE => {
                let parts = node.children().map(|part| self.type_of(Some(part))).collect_vec();
                self.out.builtin(node, "tuple", parts)
            }
            ARRAY_TYPE | SLICE_TYPE => {
                let element = self.type_of(node.first());
                self.visit_some(node.child(CONST_ARG));
                self.out.builtin(node, "slice", [element])
            }
            FN_PTR_TYPE => self.function_type(node, node.list(PARAM_LIST)),
            IMPL_TRAIT_TYPE | DYN_TRAIT_TYPE => self.bounds(node, None),
            PAREN_TYPE | FOR_TYPE => self.type_of(node.last()),
            PTR_TYPE => {
                self.type_of(node.last());
                UNKNOWN
            }
            CONST_ARG => {
                self.visit_some(node.child(BLOCK_EXPR));
                UNKNOWN
            }
            _ => UNKNOWN,
        }
    }

    /// `fn(A) -> R`, `Fn(A) -> R` and their like.
    fn function_type<'n>(&mut self, node: Node, parameters: impl Iterator<Item = Node<'n>>) -> ExprId {
        let params = parameters.map(|one| self.type_of(one.last())).collect();
        let result = self.result_of(node);
        let is_async = matches!(node.text(), "AsyncFn" | "AsyncFnMut" | "AsyncFnOnce");
        let result = if is_async { self.out.builtin(node, "Future", [result]) } else { result };
        self.out.expr(node, ExprKind::Function { params, result })
    }
}
