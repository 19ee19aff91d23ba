//! Rust's macros: their arguments are read as expressions where they parse as such.

use bstr::ByteSlice;
use itertools::Itertools;

use super::{GRAMMAR, Reader, modules};
use crate::lang::facts::{
    Condition, DefId, DefKind, ExprId, ExprKind, Located, Name, Operator, ScopeKind, Space, Trust, UNKNOWN,
};
use crate::lang::resolve::{Lookup, ScopeAt, Value, World};
use crate::lang::syntax::{Node, Syntax};

/// Each level parses its text again.
const MAX_NESTING: usize = 12;

/// A macro that the crate defines anywhere. One that it does not define may come from a dependency.
pub fn find(world: &World, from: &ScopeAt, name: &Name) -> Lookup {
    let defines = |line: &[u8]| line.trim_start().starts_with(b"macro_rules!");
    let is_defined = !modules::files_with(world, &from.file.path, name, defines).is_empty();
    let imports_all =
        |root: ScopeAt| root.file.text.contains_str("extern crate") && root.file.text.contains_str("macro_use");
    match is_defined {
        true => Lookup::of(Value::Unknown),
        false if GRAMMAR.standard_macros.has(name) || modules::crate_root(world, from).is_none_or(imports_all) => {
            Lookup::Unknown
        }
        false => Lookup::perhaps_missing(),
    }
}

/// The text between a token tree's brackets, if there is any.
fn inside<'a>(tokens: Node<'a>) -> Option<&'a [u8]> {
    tokens.bytes().get(1..tokens.bytes().len().checked_sub(1)?).filter(|inside| !inside.is_empty())
}

impl Reader<'_, '_> {
    pub fn macro_definition(&mut self, node: Node, name: Node) -> DefId {
        let text = node.text();
        let definers = ["fn", "struct", "enum", "const", "static", "type", "mod", "trait", "as", "use"];
        let defined = crate::lang::words(text).tuple_windows().filter(|(before, _)| definers.contains(before));
        self.out.facts.dynamic_names.extend(defined.map(|(_, name)| Name::from(name)));
        if !text.contains(":expr") {
            self.token_macros.push(name.name());
        }
        let id = self.out.define(name, node, DefKind::Opaque);
        self.out.facts[id].head_end = name.span().end;
        id
    }

    /// A macro call among items may define any of them.
    pub fn item_macro(&mut self, node: Node) {
        let call = node.first().filter(|_| node.kind() == "expression_statement").unwrap_or(node);
        if let Some(name) = call.field("macro") {
            self.out.here().open |= name.text().contains("include");
            self.note_macro(call.squeezed().as_bytes());
            self.macro_name(name);
            call.token("token_tree")
                .filter(|_| !name.text().contains("thread_local"))
                .into_iter()
                .for_each(|tokens| self.wrapped_items(tokens));
        }
    }

    /// Reads the items that a macro is given, whole or in braces as `cfg_if!` has them.
    fn wrapped_items(&mut self, tokens: Node) {
        let Some(inside) = inside(tokens).filter(|_| self.macro_depth < MAX_NESTING) else { return };
        let text = [inside, b"\n;"].concat();
        let syntax = Syntax::parse(&super::parser(), &text).map(|syntax| syntax.starting_at(tokens.span().start + 1));
        let outer = self.out.place.clone();
        self.out.place.trust = outer.trust.max(Trust::Guessed);
        self.out.place.conditions.push(Condition::Branch(tokens.span().start));
        self.macro_depth += 1;
        let root = syntax.as_ref().map(Syntax::root).filter(|root| !root.has_error());
        match root {
            Some(root) => self.items(root),
            None if inside.trim_start().starts_with(b"if #") => tokens
                .children()
                .filter(|branch| branch.text().starts_with('{'))
                .for_each(|branch| self.wrapped_items(branch)),
            None => {}
        }
        self.macro_depth -= 1;
        self.out.place = outer;
    }

    fn macro_name(&mut self, name: Node) {
        let name = name.field("name").filter(|_| name.text().starts_with("crate::")).unwrap_or(name);
        if !GRAMMAR.expression_macros.has(name.text()) {
            self.guessed(|reader| reader.path(name, Space::Macro));
        }
    }

    pub fn macro_call(&mut self, node: Node) -> ExprId {
        let (Some(path), Some(tokens)) = (node.field("macro"), node.token("token_tree")) else { return UNKNOWN };
        self.macro_name(path);
        let name = path.field("name").unwrap_or(path).name();
        let is_text = name.contains("quote") || matches!(name.as_str(), "stringify" | "cfg" | "asm" | "Token" | "Tok");
        let is_read = !is_text && !self.token_macros.contains(&name) && self.macro_depth < MAX_NESTING;
        let Some(inside) = inside(tokens).filter(|_| is_read) else {
            return if name == "vec" { self.out.builtin(node, "Vec", []) } else { UNKNOWN };
        };
        let comma = tokens.token(",").map(|comma| (comma.span().start - tokens.span().start) as usize - 1);
        let text = match comma.filter(|_| name.ends_with("matches")).map(|comma| inside.split_at(comma)) {
            Some((subject, pattern)) => {
                let pattern = pattern[1..].trim_end_with(|c| c == ',' || c.is_whitespace());
                bstr::concat([b"const _:_=[match(", subject, b"){", pattern, b"=>0,_=>0}];"])
            }
            None => bstr::concat([&b"const _:_=["[..], inside, b"\n];"]),
        };
        let syntax = Syntax::parse(&super::parser(), &text)
            .map(|syntax| syntax.starting_at(tokens.span().start.saturating_sub(10)));
        let list = syntax
            .as_ref()
            .map(Syntax::root)
            .filter(|root| !root.has_error())
            .and_then(|root| root.first()?.field("value"));
        let Some(list) = list else { return UNKNOWN };
        self.macro_depth += 1;
        let value = if GRAMMAR.expression_macros.has(&name) {
            self.macro_arguments(&name, list)
        } else {
            self.guessed(|reader| reader.macro_arguments("", list))
        };
        self.macro_depth -= 1;
        value
    }

    fn macro_arguments(&mut self, name: &str, list: Node) -> ExprId {
        let outer = self.out.enter(ScopeKind::Local, None);
        let mut values = Vec::new();
        for argument in list.children() {
            // `name = value` names a format argument.
            let named = argument
                .field("left")
                .filter(|left| argument.kind() == "assignment_expression" && left.kind() == "identifier");
            values.push(if named.is_some() { self.field(argument, "right") } else { self.visit(argument) });
        }
        let skipped = match name {
            "vec" | "dbg" | "try" | "matches" | "" => None,
            "assert" | "debug_assert" | "write" | "writeln" => Some(1),
            _ => Some(if name.contains("assert_") { 2 } else { 0 }),
        };
        skipped.and_then(|skipped| list.children().nth(skipped)).into_iter().for_each(|text| self.captures(text, list));
        self.out.place = outer;
        match (name, &values[..]) {
            ("vec", [first, ..]) => self.out.builtin(list, "Vec", [*first]),
            ("format", _) => self.out.builtin(list, "String", []),
            ("try", [only]) => self.out.step(list, *only, Operator::Try),
            ("assert" | "debug_assert", [condition, ..]) => {
                let truth = self.out.builtin(list, "bool", []);
                self.out.same_operands(list, *condition, truth);
                UNKNOWN
            }
            ("assert_eq" | "assert_ne", [left, right, ..]) => {
                self.out.same_operands(list, *left, *right);
                UNKNOWN
            }
            _ => UNKNOWN,
        }
    }

    /// The variables that a format string names, as in `"{total}"`.
    fn captures(&mut self, format: Node, list: Node) {
        let (text, all) = (format.text().replace("{{", "").replace("\\u{", ""), list.squeezed());
        let names = text.split('{').skip(1).filter_map(|field| field.split_once(['}', ':'])).map(|(name, _)| name);
        let is_variable = |name: &&str| name.starts_with(char::is_alphabetic) && crate::lang::words(name).eq([*name]);
        for name in names
            .filter(is_variable)
            .filter(|name| format.kind() == "string_literal" && !all.contains(&format!(",{name}=")))
        {
            self.guessed(|reader| reader.out.expr(format, ExprKind::Name(name.into(), Space::Value)));
        }
    }
}
