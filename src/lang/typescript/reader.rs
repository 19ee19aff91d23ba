//! The state of the walk over one file, and what all parts of the walk share.

use oxc_allocator::Allocator;
use oxc_ast::ast::{BindingIdentifier, IdentifierName, IdentifierReference, JSXIdentifier, PropertyKey};
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;
use rustc_hash::FxHashMap;

use super::{is_typed, leaks, nesting, parse};
use crate::lang::Language;
use crate::lang::builder::Builder;
use crate::lang::facts::{
    DefId, ExprId, Located, Name, ROOT, Repeat, ScopeId, ScopeKind, Space, Span, Spelled, Visibility,
};

pub const MAX_DEPTH: usize = 2_000;

pub struct Reader<'o, 't> {
    pub out: &'o mut Builder<'t>,
    pub is_typed: bool,
    pub function: Enclosing,
    /// Whether the file says what it exports, in either module system.
    pub is_module: bool,
    /// The offsets of code that defines something outside its function, in order.
    pub leaks: Vec<u32>,
    /// The declared type of each variable, which is unknown if it has none.
    pub variables: FxHashMap<(ScopeId, Name), ExprId>,
    /// The variables and paths that a test may have narrowed, each with the offset at which that ends.
    pub tested: FxHashMap<&'t str, u32>,
    /// The scope that gets the names which `infer` declares.
    pub inferred: ScopeId,
    /// Functions and methods that have no body.
    pub bodiless: Vec<DefId>,
    depth: usize,
    is_too_deep: bool,
}

/// The function, namespace or file that the walk is in.
#[derive(Clone, Copy)]
pub struct Enclosing {
    /// The scope that gets `var` declarations.
    pub scope: ScopeId,
    pub end: u32,
    pub is_async: bool,
}

pub fn read(out: &mut Builder, language: Language) -> Option<()> {
    if nesting::is_too_deep(out.text.as_bytes()) {
        return None;
    }
    let arena = Allocator::default();
    let parsed = parse::parse(&arena, out.text, language.extension());
    parsed.errors.iter().for_each(|error| out.syntax_error(*error));
    out.facts.items.extend(parsed.program.comments.iter().map(|comment| span(comment.span)));
    out.facts.exports = out.scope(ScopeKind::Module, None);
    let is_typed = is_typed(language);
    let leaks = if is_typed { Vec::new() } else { leaks::find(&parsed.program, &mut out.facts.dynamic_names)? };
    let mut reader = Reader {
        out,
        is_typed,
        function: Enclosing { scope: ROOT, end: u32::MAX, is_async: false },
        is_module: false,
        leaks,
        variables: FxHashMap::default(),
        tested: FxHashMap::default(),
        inferred: ROOT,
        bodiless: Vec::new(),
        depth: 0,
        is_too_deep: false,
    };
    reader.visit_statements(&parsed.program.body);
    reader.mark_overloads();
    let is_ambient = parsed.program.body.iter().any(|it| it.as_declaration().is_some_and(|it| it.declare()));
    let is_unfollowed = !is_typed || crate::lang::occurrences(reader.out.text.as_bytes(), "exports").next().is_some();
    if parsed.is_lost || !reader.is_module && (is_unfollowed || is_ambient) {
        reader.open_exports();
    }
    (!reader.is_too_deep).then_some(())
}

impl<'t> Reader<'_, 't> {
    /// Goes one level down, unless that is past the limit.
    pub fn deeper<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.is_too_deep |= self.depth > MAX_DEPTH;
        if self.is_too_deep {
            return T::default();
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn in_block<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.out.enter(ScopeKind::Local, None);
        let result = read(self);
        self.out.place = outer;
        result
    }

    /// Completes a definition, which is private to its file until it is exported.
    pub fn declare(&mut self, id: DefId, space: Space, repeat: Repeat) {
        let def = &mut self.out.facts[id];
        (def.space, def.repeat) = (space, repeat);
        if def.scope == ROOT {
            def.visibility = Visibility::Private;
        }
    }

    pub fn item(&mut self, whole: oxc_span::Span) {
        self.out.facts.items.push(span(whole));
    }

    pub fn text(&self, at: oxc_span::Span) -> &'t str {
        at.source_text(self.out.text)
    }
}

pub fn span(span: oxc_span::Span) -> Span {
    Span { start: span.start, end: span.end }
}

impl Located for oxc_span::Span {
    fn span(&self) -> Span {
        span(*self)
    }
}

/// The name of a property.
#[derive(Clone)]
pub struct Key {
    pub name: Name,
    pub span: oxc_span::Span,
}

impl Key {
    /// `None` if the name is computed.
    pub fn of(key: &PropertyKey) -> Option<Self> {
        match key {
            PropertyKey::PrivateIdentifier(it) => Some(Self::private(&it.name, it.span)),
            _ => Some(Self { name: key.static_name()?.into(), span: key.span() }),
        }
    }

    pub fn private(name: &str, span: oxc_span::Span) -> Self {
        Self { name: smol_str::format_smolstr!("#{name}"), span }
    }
}

macro_rules! spelled {
    ($($node:ty),*) => {$(
        impl Located for &$node {
            fn span(&self) -> Span {
                span(self.span)
            }
        }

        impl Spelled for &$node {
            fn spelling(&self) -> Name {
                self.name.as_str().into()
            }
        }
    )*};
}
spelled!(Key, BindingIdentifier<'_>, IdentifierName<'_>, IdentifierReference<'_>, JSXIdentifier<'_>);
