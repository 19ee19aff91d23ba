//! Reads Rust's macro calls. Those of the file's own macros are expanded where they stand among items, and the
//! arguments of others are read as code where they parse as such.

use std::rc::Rc;

use itertools::Itertools;
use ra_ap_parser::PrefixEntryPoint;
use ra_ap_parser::SyntaxKind::*;

use super::paths::{bare_name, last_name};
use super::tokens::{Token, comma_separated, inside, kind_at, split_once, trees};
use super::tree::{Node, Source, Tree};
use super::{GRAMMAR, Reader, expand};
use crate::lang::facts::{
    Condition, DefId, DefKind, ExprId, Located, Name, Operator, ScopeKind, Space, Spelled, Trust, UNKNOWN,
};

/// How many macro calls may enclose what is read.
const MAX_NESTING: usize = 16;

/// The name under which a file keeps each crate whose macros it takes with `#[macro_use]`.
pub const MACRO_USE: &str = "*";

/// A macro of the file being read, with its rules.
pub type OwnMacro = (DefId, Rc<[Token]>);

/// The names that a macro's rules spell out for the items that they write.
pub fn names_defined<'a>(rules: &'a [Token], text: &'a str) -> impl Iterator<Item = &'a str> {
    let defines =
        |kind| matches!(kind, FN_KW | STRUCT_KW | ENUM_KW | CONST_KW | STATIC_KW | TYPE_KW | MOD_KW | TRAIT_KW | AS_KW);
    let mut is_in_use = false;
    rules.iter().tuple_windows().filter_map(move |(before, name)| {
        is_in_use = before.kind == USE_KW || is_in_use && before.kind != SEMICOLON;
        (name.kind == IDENT && (is_in_use || defines(before.kind))).then(|| name.text(text))
    })
}

/// Whether a macro puts any of its arguments into code, and does not merely spell them.
pub fn evaluates_arguments(rules: &[Token], text: &str) -> bool {
    expand::rules(rules).any(|(_, mut body)| {
        while let [first, rest @ ..] = body {
            match rest {
                [next, ..] if first.kind == DOLLAR && !matches!(next.kind, L_PAREN | CRATE_KW) => return true,
                [Token { kind: BANG, .. }, list, ..] if first.text(text) == "stringify" => {
                    body = rest.get(list.reach as usize + 2..).unwrap_or_default();
                }
                _ => body = rest,
            }
        }
        false
    })
}

/// A macro's arguments in square brackets, without labels such as `cwd:` and sigils such as the `%` of `%value`.
fn as_array(list: &[Token]) -> Option<Vec<Token>> {
    let (open, close) = (list.first()?, list.last()?);
    let mut tokens = vec![Token::new(L_BRACK, open.span)];
    // A closure's typed parameters look like labels.
    let has_closure = trees(inside(list)).any(|tree| tree[0].kind == PIPE);
    for argument in comma_separated(inside(list)) {
        let skipped = match [0, 1, 2].map(|index| kind_at(argument, index)) {
            [IDENT, COLON, next] if next != COLON && !has_closure => 2,
            [PERCENT | QUESTION, ..] => 1,
            _ => 0,
        };
        tokens.extend(argument[skipped..].iter().copied().chain([Token::new(COMMA, close.span)]));
    }
    tokens.pop_if(|last| last.kind == COMMA);
    tokens.push(Token::new(R_BRACK, close.span));
    tokens[0].reach = tokens.len() as u32 - 1;
    Some(tokens)
}

impl Reader<'_, '_> {
    pub fn macro_definition(&mut self, node: Node, name: Node) -> DefId {
        let id = self.out.define(name, node, DefKind::Opaque);
        self.out.facts[id].head_end = name.span().end;
        if let Some(rules) = node.child(TOKEN_TREE).filter(|_| node.kind() == MACRO_RULES) {
            self.macros.entry(name.spelling()).or_default().push((id, inside(rules.tokens()).into()));
        }
        id
    }

    /// The rules of the file's own macro with this path, unless the build decides between several.
    fn own_macro(&self, path: Node) -> Option<Rc<[Token]>> {
        let facts = &self.out.facts;
        let is_near = |id: DefId| facts.enclosing(self.out.place.scope).any(|scope| scope == facts[id].scope);
        let definitions =
            self.macros.get(path.squeezed().trim_start_matches("crate::"))?.iter().rev().take(MAX_NESTING);
        let mut visible = definitions.filter(|(id, _)| !facts.is_local(&facts[*id]) || is_near(*id));
        let (id, rules) = visible.next()?;
        let is_sure = is_near(*id) && facts[*id].conditions.iter().all(|one| self.out.place.conditions.contains(one));
        (is_sure || visible.next().is_none()).then(|| rules.clone())
    }

    fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.macro_depth += 1;
        let result = if self.macro_depth <= MAX_NESTING { read(self) } else { T::default() };
        self.macro_depth -= 1;
        result
    }

    /// Reads the tokens if they are items, and returns whether they are.
    fn items_in(&mut self, source: Source) -> bool {
        let tree = Tree::of_items(source, &mut |span| self.out.wants(span));
        // The outcome must not depend on which bodies are wanted.
        let tree = tree.or_else(|| Tree::of_items(source, &mut |_| false));
        tree.map(|tree| self.items(tree.root())).is_some()
    }

    /// A macro call among items may define any of them, unless it can be expanded.
    pub fn item_macro(&mut self, call: Node) {
        let (Some(path), Some(list)) = (call.child(PATH), call.child(TOKEN_TREE)) else { return };
        self.macro_name(path);
        let arguments = list.source().with(inside(list.tokens()));
        if let Some(rules) = self.own_macro(path) {
            let is_expanded = self.nested(|reader| {
                let Some(written) = expand::expand(&rules, arguments, &mut reader.fuel) else { return false };
                reader.items_in(Source { call: arguments.call.or(Some(call.span())), ..arguments.with(&written) })
            });
            if is_expanded {
                return;
            }
            self.out.facts.dynamic_names.extend(names_defined(&rules, arguments.text).map(Name::from));
        }
        let name = last_name(path).map_or("", Node::text);
        self.out.here().open |= name.contains("include");
        self.note_macro(&format!("{name}{}", list.squeezed()));
        if name != "thread_local" {
            self.wrapped_items(list.source());
        }
    }

    /// Reads the items that a macro is given, whole or in braces as `cfg_if!` has them.
    fn wrapped_items(&mut self, list: Source) {
        let (outer, given) = (self.out.place.clone(), inside(list.tokens));
        self.out.place.trust = outer.trust.max(Trust::Guessed);
        self.out.place.conditions.push(Condition::Branch(list.span(0..1).start));
        self.nested(|reader| match (kind_at(given, 0), kind_at(given, 1)) {
            (IF_KW, POUND) => {
                let branches = trees(given).filter(|tree| tree[0].kind == L_CURLY);
                branches.for_each(|branch| reader.wrapped_items(list.with(branch)));
            }
            // The macro may write the last `;` itself.
            _ if let Some(last) = given.last().filter(|last| !matches!(last.kind, SEMICOLON | R_CURLY)) => {
                reader.items_in(list.with(&[given, &[Token::new(SEMICOLON, last.span)]].concat()));
            }
            _ => _ = reader.items_in(list.with(given)),
        });
        self.out.place = outer;
    }

    fn macro_name(&mut self, path: Node) {
        match last_name(path).filter(|_| !path.has(PATH)) {
            Some(name) if GRAMMAR.expression_macros.has(name.text()) => {}
            Some(name) => _ = self.guessed(|reader| reader.out.name(name, Space::Macro)),
            None => _ = self.guessed(|reader| reader.path(path, Space::Macro)),
        }
    }

    pub fn macro_call(&mut self, call: Node) -> ExprId {
        let (Some(path), Some(list)) = (call.child(PATH), call.child(TOKEN_TREE)) else { return UNKNOWN };
        self.macro_name(path);
        let (name, source) = (last_name(path).map_or("", Node::text), list.source());
        let takes = |rules: &[Token], sort| {
            rules.windows(2).any(|two| two[0].kind == COLON && two[1].text(source.text) == sort)
        };
        let takes_code = match self.own_macro(path) {
            // Only the expansion shows what a name that is given stands for.
            Some(rules)
                if takes(&rules, "ident")
                    && let Some(value) = self.expanded(call, &rules, source) =>
            {
                return value;
            }
            Some(rules) => takes(&rules, "expr") && evaluates_arguments(&rules, source.text),
            None => !name.contains("quote") && !matches!(name, "stringify" | "cfg" | "asm" | "Token" | "Tok"),
        };
        if !takes_code || inside(source.tokens).is_empty() {
            return if name == "vec" { self.out.builtin(call, "Vec", []) } else { UNKNOWN };
        }
        let outer = self.out.enter(ScopeKind::Local, None);
        let is_standard = GRAMMAR.expression_macros.has(name);
        if !is_standard {
            self.out.place.trust = outer.trust.max(Trust::Guessed);
        }
        let value = self.nested(|reader| match name.ends_with("matches") {
            true => reader.matches(source.with(inside(source.tokens))),
            false => reader.macro_arguments(if is_standard { name } else { "" }, source),
        });
        self.out.place = outer;
        value.unwrap_or(UNKNOWN)
    }

    /// Reads what a macro writes in a function, as a block of its own.
    fn expanded(&mut self, call: Node, rules: &[Token], list: Source) -> Option<ExprId> {
        let arguments = list.with(inside(list.tokens));
        let written = expand::expand(rules, arguments, &mut self.fuel)?;
        let [mut open, close] = [L_CURLY, R_CURLY].map(|kind| Token::new(kind, call.span()));
        open.reach = written.len() as u32 + 1;
        let block = [&[open], &written[..], &[close]].concat();
        let source = Source { call: arguments.call.or(Some(call.span())), ..arguments.with(&block) };
        let tree = Tree::of_exactly(source, &PrefixEntryPoint::Expr)?;
        self.nested(|reader| Some(reader.guessed(|reader| reader.visit(tree.root()))))
    }

    /// `matches!(subject, pattern if guard)`
    fn matches(&mut self, source: Source) -> Option<ExprId> {
        let (subject, arm) = comma_separated(source.tokens).next_tuple()?;
        let (pattern, guard) = split_once(arm, IF_KW);
        let subject = Tree::of_exactly(source.with(subject), &PrefixEntryPoint::Expr)?;
        let pattern = Tree::of_exactly(source.with(pattern), &PrefixEntryPoint::PatTop)?;
        let subject = self.visit(subject.root());
        self.out.enter(ScopeKind::Local, None);
        self.pattern(pattern.root(), subject, true);
        self.condition(Tree::of_exactly(source.with(guard), &PrefixEntryPoint::Expr).as_ref().map(Tree::root));
        None
    }

    /// Reads the arguments as the items of an array. `name` is empty unless the macro is a standard one.
    fn macro_arguments(&mut self, name: &str, source: Source) -> Option<ExprId> {
        let tokens = as_array(source.tokens)?;
        let tree = Tree::of_exactly(source.with(&tokens), &PrefixEntryPoint::Expr)?;
        let (list, mut named, mut values) = (tree.root(), Vec::new(), Vec::new());
        for argument in list.children() {
            // `name = value` names a format argument.
            let label =
                argument.first().filter(|_| argument.kind() == BIN_EXPR && argument.has(EQ)).and_then(bare_name);
            named.extend(label.map(Node::text));
            values.push(self.visit_some(if label.is_some() { argument.last() } else { Some(argument) }));
        }
        let format = match name {
            "vec" | "dbg" | "try" | "" => None,
            "assert" | "debug_assert" | "write" | "writeln" => list.children().nth(1),
            _ => list.children().nth(if name.contains("assert_") { 2 } else { 0 }),
        };
        format.filter(|format| format.has(STRING)).into_iter().for_each(|format| self.captures(format, &named));
        match (name, &values[..]) {
            ("vec", [first, ..]) => return Some(self.out.builtin(list, "Vec", [*first])),
            ("format", _) => return Some(self.out.builtin(list, "String", [])),
            ("try", [only]) => return Some(self.out.step(list, *only, Operator::Try)),
            ("assert" | "debug_assert", [condition, ..]) => {
                let truth = self.out.builtin(list, "bool", []);
                self.out.same_operands(list, *condition, truth);
            }
            ("assert_eq" | "assert_ne", [left, right, ..]) => self.out.same_operands(list, *left, *right),
            _ => {}
        }
        None
    }

    /// The variables that a format string names, as in `"{total}"`.
    fn captures(&mut self, format: Node, named: &[&str]) {
        let text = format.text().replace("{{", "").replace("\\u{", "");
        let names = text.split('{').skip(1).filter_map(|field| field.split_once(['}', ':'])).map(|(name, _)| name);
        let is_variable = |name: &&str| name.starts_with(char::is_alphabetic) && crate::lang::words(name).eq([*name]);
        for name in names.filter(is_variable).filter(|name| !named.contains(name)) {
            self.guessed(|reader| reader.out.name((name, format.span()), Space::Value));
        }
    }
}
