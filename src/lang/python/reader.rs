//! Reads Python's statements and expressions.

use itertools::Itertools;

use super::GRAMMAR;
use crate::lang::builder::Builder;
use crate::lang::facts::{
    Arguments, Condition, ExprId, ExprKind, Located, Name, Operator, ROOT, ScopeId, ScopeKind, Space, Trust, UNKNOWN,
    Usage,
};
use crate::lang::syntax::Node;

pub struct Reader<'a, 't> {
    pub out: &'a mut Builder<'t>,
    pub is_stub: bool,
    /// Inside a method: what it calls its instance, and its class's members.
    pub receiver: Option<(Name, ScopeId)>,
    /// Names that `global` or `nonlocal` hands to another scope, with the scope that said so and the one that gets
    /// them.
    pub foreign: Vec<(Name, ScopeId, ScopeId)>,
    /// A failing import is caught here.
    pub imports_may_fail: bool,
}

impl<'a, 't> Reader<'a, 't> {
    pub fn new(out: &'a mut Builder<'t>, is_stub: bool) -> Self {
        Self { out, is_stub, receiver: None, foreign: Vec::new(), imports_may_fail: false }
    }

    pub fn visit(&mut self, node: Node) -> ExprId {
        match node.kind() {
            "identifier" => return self.out.name(node, Space::Any),
            "attribute" => {
                let of = self.field(node, "object");
                return self.out.member(of, node.field("attribute"), Space::Any);
            }
            "call" => return self.call(node),
            "await" => {
                let value = node.first().map_or(UNKNOWN, |inner| self.visit(inner));
                return self.out.awaited(node, value);
            }
            "subscript" => return self.subscript(node),
            "parenthesized_expression" => return node.first().map_or(UNKNOWN, |inner| self.visit(inner)),
            "integer" => return self.out.builtin(node, "int", []),
            "float" => return self.out.builtin(node, "float", []),
            "true" | "false" => return self.out.builtin(node, "bool", []),
            "none" => return self.out.builtin(node, "None", []),
            "string" => return self.string(node),
            "assignment" => return self.assignment(node),
            "named_expression" => return self.walrus(node),
            "dictionary" => self.dictionary(node),
            "expression_statement" => {
                for child in node.children() {
                    let value = self.visit(child);
                    if child.kind() == "call" {
                        self.out.settle(value, Usage::Dropped);
                    }
                }
            }
            "return_statement" => {
                let value = node.first().map_or(UNKNOWN, |inner| self.visit(inner));
                self.out.fits(node, value, self.out.place.returns);
            }
            "function_definition" | "class_definition" => self.definition(node, &[]),
            "decorated_definition" => {
                let decorators =
                    node.children().filter_map(|child| child.first().filter(|_| child.kind() == "decorator"));
                let decorators = decorators.collect_vec();
                node.field("definition").into_iter().for_each(|inner| self.definition(inner, &decorators));
            }
            "lambda" => self.lambda(node),
            "import_statement" | "import_from_statement" | "future_import_statement" => self.import(node),
            "augmented_assignment" => self.augmented(node),
            "list_comprehension" | "set_comprehension" | "dictionary_comprehension" | "generator_expression" => {
                self.comprehension(node);
            }
            "for_statement" => self.for_loop(node),
            "if_statement" | "try_statement" | "match_statement" => self.branches(node),
            "with_statement" => self.with(node),
            "as_pattern" => {
                // `with` reads its own, so this one catches an exception.
                let caught = node.first().map_or(UNKNOWN, |class| self.visit(class));
                let error = self.out.instance(node, caught);
                node.field("alias").and_then(Node::first).into_iter().for_each(|alias| self.target(alias, error));
            }
            "except_clause" => self.except(node),
            "case_pattern" => self.case_pattern(node),
            "global_statement" | "nonlocal_statement" => self.hand_over(node),
            "type_alias_statement" => self.type_alias(node),
            "keyword_argument" => _ = self.field(node, "value"),
            "exec_statement" => self.out.here().open = true,
            "delete_statement" => self.delete(node),
            _ => self.children(node),
        }
        UNKNOWN
    }

    pub fn children(&mut self, node: Node) {
        node.children().for_each(|child| _ = self.visit(child));
    }

    pub fn field(&mut self, node: Node, name: &str) -> ExprId {
        node.field(name).map_or(UNKNOWN, |child| self.visit(child))
    }

    fn string(&mut self, node: Node) -> ExprId {
        node.children().filter(|part| part.kind() == "interpolation").for_each(|part| self.children(part));
        let is_bytes = node.first().is_some_and(|start| start.text().contains(['b', 'B']));
        self.out.builtin(node, if is_bytes { "bytes" } else { "str" }, [])
    }

    fn subscript(&mut self, node: Node) -> ExprId {
        if node.squeezed() == "sys.modules[__name__]" {
            self.out.facts[ROOT].open = true;
        }
        let of = self.field(node, "value");
        let indexes = node.fields("subscript");
        indexes.iter().for_each(|index| _ = self.visit(*index));
        if indexes.iter().any(|index| index.kind() == "slice") { UNKNOWN } else { self.out.index(node, of, UNKNOWN) }
    }

    fn dictionary(&mut self, node: Node) {
        let keys = node.children().filter_map(|pair| Some((pair.field("key")?, pair)));
        let is_constant = |key: &Node| matches!(key.kind(), "integer" | "identifier" | "attribute");
        let keys = keys.filter_map(|(key, pair)| {
            Some((plain_string(key).or_else(|| is_constant(&key).then(|| key.name()))?, key, pair))
        });
        // `"a"` and `a` are different keys.
        let (texts, others): (Vec<_>, Vec<_>) = keys.partition(|(_, key, _)| key.kind() == "string");
        for keys in [texts, others] {
            self.out.define_keys(keys.into_iter().map(|(name, _, pair)| (name, pair)));
        }
        self.children(node);
    }

    fn call(&mut self, node: Node) -> ExprId {
        let (Some(function), Some(list)) = (node.field("function"), node.field("arguments")) else { return UNKNOWN };
        let name = function.field("attribute").unwrap_or(function).name();
        if let ("super", Some((_, members))) = (name.as_str(), &self.receiver) {
            return self.out.expr(node, ExprKind::Super(*members));
        }
        self.reflection(&name, function, list);
        let callee = self.visit(function);
        let mut arguments = Arguments::default();
        let given = if list.kind() == "argument_list" { list.children().collect() } else { vec![list] };
        for &argument in &given {
            match argument.kind() {
                "keyword_argument" => {
                    arguments.given.push((argument.field("name").map(Node::name), self.field(argument, "value")));
                }
                "list_splat" | "dictionary_splat" => {
                    arguments.partial = true;
                    self.children(argument);
                }
                _ => arguments.given.push((None, self.visit(argument))),
            }
        }
        let keywords = given.iter().filter(|argument| argument.kind() == "keyword_argument");
        self.out.define_keys(keywords.filter_map(|&argument| Some((argument.field("name")?.name(), argument))));
        self.out.call(node, callee, arguments)
    }

    /// Notes what calls such as `setattr` and `isinstance` do to the names around them.
    fn reflection(&mut self, name: &str, function: Node, list: Node) {
        let mut arguments = list.children();
        let (first, second) = (arguments.next(), arguments.next());
        match (name, first) {
            ("globals", _) => self.out.facts[ROOT].macros.push(0),
            ("exec" | "execfile", _) if function.kind() == "identifier" => self.out.facts[ROOT].open = true,
            ("locals" | "vars", None) if !self.out.is_in(ScopeKind::Local) => self.out.here().open = true,
            ("isinstance" | "issubclass" | "type", Some(subject)) => self.narrow(subject),
            ("hasattr" | "setattr" | "__setattr__", Some(subject)) => match second.and_then(plain_string) {
                Some(attribute) => self.out.facts.dynamic_names.push(attribute),
                None if name != "hasattr" => self.open_receiver(subject),
                None => {}
            },
            ("update", _) if function.text().contains("__dict__") || function.text().starts_with("vars(") => {
                self.receiver.iter().for_each(|(_, members)| self.out.facts[*members].open = true);
            }
            ("extend" | "append" | "remove", _) if function.text().starts_with("__all__.") => self.list_exports(None),
            ("patch", Some(target)) if !list.text().contains("create") => self.patched(target),
            _ => {}
        }
    }

    pub fn open_receiver(&mut self, subject: Node) {
        if let Some((_, members)) = self.receiver.as_ref().filter(|(name, _)| *name == subject.text()) {
            self.out.facts[*members].open = true;
        }
    }

    fn narrow(&mut self, subject: Node) {
        let is_receiver = self.receiver.as_ref().is_some_and(|(name, _)| *name == subject.text());
        if !is_receiver {
            self.out.narrow(subject);
        }
    }

    /// `mock.patch("package.module.name")` fails if that name is gone.
    fn patched(&mut self, target: Node) {
        let Some(path) = plain_string(target) else { return };
        let is_dotted = path.split('.').all(|part| crate::lang::words(part).eq([part]));
        let Some((top, rest)) = path.split_once('.').filter(|_| is_dotted) else { return };
        let outer = self.out.place.clone();
        self.out.place.trust = outer.trust.max(Trust::Guessed);
        let top = self.out.expr(target, ExprKind::Import(top.into()));
        let members = rest.split('.').take_while(|part| !GRAMMAR.builtins.has(part));
        members.fold(top, |of, part| self.out.expr(target, ExprKind::Member(of, part.into(), Space::Any)));
        self.out.place = outer;
    }

    fn loop_variable(&mut self, node: Node, iterated: ExprId) {
        if node.has("async") {
            self.out.settle(iterated, Usage::HandedOn);
        }
        let item = self.out.step(node, iterated, Operator::Item);
        node.field("left").into_iter().for_each(|left| self.target(left, item));
    }

    fn for_loop(&mut self, node: Node) {
        let iterated = self.field(node, "right");
        self.loop_variable(node, iterated);
        self.field(node, "body");
        self.field(node, "alternative");
    }

    fn comprehension(&mut self, node: Node) {
        let clauses = node.children().skip(1).collect_vec();
        // The first iterable is read outside, where a class's names are still visible.
        let mut first = clauses.first().map(|clause| self.field(*clause, "right"));
        let outer = self.out.enter(ScopeKind::Local, None);
        for clause in clauses {
            if clause.kind() == "for_in_clause" {
                let iterated = first.take().unwrap_or_else(|| self.field(clause, "right"));
                self.loop_variable(clause, iterated);
            } else {
                self.visit(clause);
            }
        }
        self.field(node, "body");
        self.out.place = outer;
    }

    /// Definitions in different branches do not clash, and code whose failure is caught may fail.
    fn branches(&mut self, node: Node) {
        let handlers = node.children().filter(|child| child.kind() == "except_clause");
        let caught = handlers.map(|handler| handler.field("value").map_or("Exception", Node::text)).join(" ");
        let (outer, imports_may_fail) = (self.out.place.clone(), self.imports_may_fail);
        node.fields("subject").into_iter().for_each(|subject| self.narrow(subject));
        let parts = node.children().flat_map(|part| match (node.kind(), part.kind()) {
            ("match_statement", "block") => part.children().collect(),
            _ => vec![part],
        });
        for part in parts {
            self.out.place.conditions.push(Condition::Branch(part.span().start));
            if part.kind() == "block" {
                self.imports_may_fail |= names_any(&caught, "ImportError ModuleNotFoundError Exception BaseException");
                self.expect_failure_if(names_any(&caught, NAME_ERRORS));
            }
            self.visit(part);
            (self.out.place, self.imports_may_fail) = (outer.clone(), imports_may_fail);
        }
    }

    fn expect_failure_if(&mut self, is_expected: bool) {
        if is_expected {
            self.out.place.trust = Trust::Exempt;
        }
    }

    fn with(&mut self, node: Node) {
        let Some(clause) = node.token("with_clause") else { return self.children(node) };
        for value in clause.children().filter_map(|item| item.field("value")) {
            let manager = value.first().filter(|_| value.kind() == "as_pattern").unwrap_or(value);
            let entered = self.visit(manager);
            if node.has("async") {
                self.out.settle(entered, Usage::HandedOn);
            }
            if let Some(alias) = value.field("alias").and_then(Node::first) {
                let bound = self.out.with_trust(Trust::Exempt, |out| {
                    let enter = out.expr(value, ExprKind::Member(entered, "__enter__".into(), Space::Any));
                    out.call(value, enter, Arguments::default())
                });
                self.target(alias, if node.has("async") { UNKNOWN } else { bound });
            }
        }
        let (trust, head) = (self.out.place.trust, clause.text());
        self.expect_failure_if(names_any(head, NAME_ERRORS) || names_any(head, "ImportError ModuleNotFoundError"));
        self.field(node, "body");
        self.out.place.trust = trust;
    }

    fn except(&mut self, node: Node) {
        let values = node.fields("value");
        for child in node.children() {
            // Python 2 wrote `except Error, name:`.
            let is_alias = node.field("alias").or(values.get(1).copied()).is_some_and(|alias| alias.is(child));
            let is_capitalised = child.text().starts_with(char::is_uppercase);
            if is_alias && !is_capitalised {
                self.target(child, UNKNOWN)
            } else {
                self.visit(child);
            }
        }
    }

    fn case_pattern(&mut self, node: Node) {
        for (index, child) in node.children().enumerate() {
            let parts = child.children().collect_vec();
            match (child.kind(), &parts[..]) {
                ("dotted_name", [capture]) if node.kind() != "class_pattern" => self.target(*capture, UNKNOWN),
                ("dotted_name", [first, rest @ ..]) => {
                    let first = self.visit(*first);
                    rest.iter().fold(first, |of, part| self.out.member(of, Some(*part), Space::Any));
                }
                ("identifier", _) if node.kind() == "keyword_pattern" && index == 0 => {}
                ("identifier", _) => self.target(child, UNKNOWN),
                _ => self.case_pattern(child),
            }
        }
    }
}

/// What a use of a missing or changed name raises.
const NAME_ERRORS: &str = "NameError AttributeError TypeError UnboundLocalError";

fn names_any(text: &str, names: &str) -> bool {
    crate::lang::words(text).any(|word| names.split(' ').any(|name| name == word))
}

/// The content of a string that has no interpolation.
pub fn plain_string(node: Node) -> Option<Name> {
    let is_plain = node.kind() == "string" && !node.has("interpolation");
    node.token("string_content").filter(|_| is_plain).map(Node::name)
}
