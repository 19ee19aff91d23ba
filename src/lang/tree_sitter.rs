//! A tree-sitter tree together with its text.

use std::cell::RefCell;
use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;

use super::facts::{Located, Name, Span, Spelled};

/// The readers recurse, so deeper trees get only the line check.
const MAX_DEPTH: usize = 2_000;

pub struct Syntax<'a> {
    tree: tree_sitter::Tree,
    text: &'a [u8],
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    node: tree_sitter::Node<'a>,
    syntax: &'a Syntax<'a>,
}

impl<'a> Syntax<'a> {
    /// Passes over the `skipped` stretches, which are in order. `None` if the text nests too deeply.
    pub fn parse(grammar: &tree_sitter::Language, text: &'a [u8], skipped: &[Range<usize>]) -> Option<Self> {
        thread_local!(static PARSER: RefCell<tree_sitter::Parser> = RefCell::default());
        let edges = skipped.iter().flat_map(|skipped| [skipped.start, skipped.end]);
        // Only offsets are used, so rows and columns need not be right.
        let stretch = |(start_byte, end_byte)| tree_sitter::Range {
            start_byte,
            end_byte,
            start_point: Default::default(),
            end_point: Default::default(),
        };
        let included = [0].into_iter().chain(edges).chain([text.len()]).tuples().map(stretch).collect_vec();
        let tree = PARSER.with_borrow_mut(|parser| {
            parser.set_language(grammar).expect("the grammars are built for this tree-sitter");
            parser.set_included_ranges(&included).expect("the stretches are in order");
            parser.parse(text, None)
        })?;
        is_shallow(tree.root_node()).then_some(Self { tree, text })
    }

    pub fn root(&self) -> Node<'_> {
        Node { node: self.tree.root_node(), syntax: self }
    }
}

/// Visits only subtrees that have enough nodes to be too deep.
fn is_shallow(root: tree_sitter::Node) -> bool {
    let mut pending = vec![(root, 0)];
    while let Some((node, depth)) = pending.pop() {
        if depth > MAX_DEPTH {
            return false;
        }
        if depth + node.descendant_count() > MAX_DEPTH {
            pending.extend(node.children(&mut node.walk()).map(|child| (child, depth + 1)));
        }
    }
    true
}

impl<'a> Node<'a> {
    fn at(self, node: tree_sitter::Node<'a>) -> Self {
        Self { node, ..self }
    }

    pub fn kind(self) -> &'a str {
        self.node.kind()
    }

    pub fn is(self, other: Node) -> bool {
        self.node.id() == other.node.id()
    }

    pub fn bytes(self) -> &'a [u8] {
        &self.syntax.text[self.node.byte_range()]
    }

    pub fn text(self) -> &'a str {
        self.bytes().to_str().unwrap_or_default()
    }

    pub fn name(self) -> Name {
        self.text().into()
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.node.child_by_field_name(name).map(|node| self.at(node))
    }

    pub fn fields(self, name: &str) -> Vec<Self> {
        self.node.children_by_field_name(name, &mut self.node.walk()).map(|node| self.at(node)).collect()
    }

    /// All children, punctuation and keywords included.
    pub fn tokens(self) -> impl Iterator<Item = Self> {
        let mut cursor = self.node.walk();
        let mut more = cursor.goto_first_child();
        std::iter::from_fn(move || {
            let node = more.then(|| cursor.node())?;
            more = cursor.goto_next_sibling();
            Some(self.at(node))
        })
    }

    /// The named children, without comments and what did not parse.
    pub fn children(self) -> impl Iterator<Item = Self> {
        self.tokens().filter(|child| child.node.is_named() && !child.node.is_extra() && !child.node.is_error())
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn token(self, kind: &str) -> Option<Self> {
        self.tokens().find(|child| child.kind() == kind)
    }

    pub fn has(self, kind: &str) -> bool {
        self.token(kind).is_some()
    }

    pub fn has_error(self) -> bool {
        self.node.has_error()
    }

    /// The stretches of text that the grammar rejects, in order.
    pub fn errors(self) -> Vec<Self> {
        let (mut errors, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            let before = pending.len();
            if !node.node.is_error() {
                pending.extend(node.tokens().filter(|child| child.has_error()));
                pending[before..].reverse();
            }
            if node.has_error() && pending.len() == before {
                errors.push(node);
            }
        }
        errors
    }
}

impl Located for Node<'_> {
    fn span(&self) -> Span {
        Span::of(self.node.byte_range())
    }

    fn body_start(&self) -> Option<u32> {
        self.field("body").map(|body| body.span().start)
    }
}

impl Spelled for Node<'_> {
    fn spelling(&self) -> Name {
        self.name()
    }
}
