//! What a function's body means for the code outside it, found without reading the body into facts.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{CmpOp, Expr, Stmt, StmtFunctionDef};

use super::syntax::{is_name, last_name, without_arguments};
use crate::lang::facts::Name;

#[derive(Default)]
pub struct Effects<'n> {
    receiver: &'n str,
    /// How many functions deep the scan is inside the body.
    depth: usize,
    pub yields: bool,
    /// It may define a member of its class or a name of its module.
    pub defines: bool,
    /// The attributes that it assigns on other objects.
    pub attributes: Vec<Name>,
}

impl<'n> Effects<'n> {
    pub fn of(body: &'n [Stmt], receiver: &'n str) -> Self {
        let mut effects = Self { receiver, ..Self::default() };
        effects.visit_body(body);
        effects
    }
}

impl<'n> Visitor<'n> for Effects<'n> {
    fn visit_stmt(&mut self, node: &'n Stmt) {
        self.defines |= matches!(node, Stmt::Global(_) | Stmt::ClassDef(_));
        let inner = usize::from(node.is_function_def_stmt());
        self.depth += inner;
        match node {
            // `a.b += 1` needs `a.b` to be there already.
            Stmt::AugAssign(node) if let Expr::Attribute(target) = &*node.target => {
                self.visit_expr(&target.value);
                self.visit_expr(&node.value);
            }
            _ => visitor::walk_stmt(self, node),
        }
        self.depth -= inner;
    }

    fn visit_expr(&mut self, node: &'n Expr) {
        match node {
            Expr::Yield(_) | Expr::YieldFrom(_) => self.yields |= self.depth == 0,
            Expr::Attribute(target) if target.ctx.is_store() && is_name(&target.value, self.receiver) => {
                self.defines = true;
            }
            Expr::Attribute(target) if target.ctx.is_store() => self.attributes.push(target.attr.as_str().into()),
            _ => {}
        }
        self.defines |= matches!(
            last_name(node),
            "globals" | "exec" | "execfile" | "vars" | "hasattr" | "setattr" | "__setattr__" | "__dict__" | "__all__"
        );
        self.defines |= is_own_module(node);
        let inner = usize::from(node.is_lambda_expr());
        self.depth += inner;
        visitor::walk_expr(self, node);
        self.depth -= inner;
    }
}

/// Whether this is `sys.modules[__name__]`.
pub fn is_own_module(node: &Expr) -> bool {
    matches!(node, Expr::Subscript(node) if last_name(&node.value) == "modules" && is_name(&node.slice, "__name__"))
}

/// Whether a module's `__getattr__` gives out only names that it spells, as one that warns of deprecated names does.
pub fn lists_its_names(hook: &StmtFunctionDef) -> bool {
    let Some(asked) = hook.parameters.iter().next() else { return false };
    let mut scan = Hook { asked: asked.name(), compares: false, refuses: false, forwards: false };
    scan.visit_body(&hook.body);
    scan.compares && scan.refuses && !scan.forwards
}

struct Hook<'n> {
    asked: &'n str,
    compares: bool,
    refuses: bool,
    forwards: bool,
}

impl<'n> Visitor<'n> for Hook<'n> {
    fn visit_stmt(&mut self, node: &'n Stmt) {
        let raised = node.as_raise_stmt().and_then(|raise| raise.exc.as_deref());
        self.refuses |= raised.is_some_and(|raised| is_name(without_arguments(raised), "AttributeError"));
        visitor::walk_stmt(self, node);
    }

    fn visit_expr(&mut self, node: &'n Expr) {
        self.forwards |= is_name(node, "getattr");
        if let Expr::Compare(test) = node
            && is_name(&test.left, self.asked)
        {
            self.compares |= matches!(
                (&*test.ops, &*test.comparators),
                ([CmpOp::Eq], [Expr::StringLiteral(_)])
                    | ([CmpOp::In], [Expr::Set(_) | Expr::Tuple(_) | Expr::List(_)])
            );
        }
        visitor::walk_expr(self, node);
    }
}
