//! Reads statements. The parser's own walk goes through whatever has no meaning of its own here.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::reader::{Enclosing, Reader};
use super::variables::Binding;
use crate::lang::facts::{Condition, DefKind, ExprId, ExprKind, Operator, ROOT, Repeat, ScopeKind, Space, UNKNOWN};

impl<'a> Visit<'a> for Reader<'_, '_> {
    fn visit_statement(&mut self, it: &Statement<'a>) {
        self.deeper(|this| match it {
            Statement::IfStatement(it) => this.branch(it),
            Statement::ReturnStatement(it) => it.argument.iter().for_each(|value| _ = this.returned(it.span, value)),
            Statement::ForInStatement(it) => {
                this.value(&it.right);
                this.each(&it.left, UNKNOWN, &it.body);
            }
            Statement::ForOfStatement(it) => {
                let items = this.value(&it.right);
                let item = if it.r#await { UNKNOWN } else { this.out.step(it.span, items, Operator::Item) };
                this.each(&it.left, item, &it.body);
            }
            Statement::WhileStatement(it) => {
                this.condition(&it.test);
                this.visit_statement(&it.body);
            }
            Statement::ForStatement(it) => this.in_block(|this| {
                it.init.iter().for_each(|init| this.visit_for_statement_init(init));
                it.test.iter().for_each(|test| _ = this.condition(test));
                it.update.iter().for_each(|update| _ = this.value(update));
                this.visit_statement(&it.body);
            }),
            Statement::SwitchStatement(it) => {
                this.value(&it.discriminant);
                this.in_block(|this| this.visit_switch_cases(&it.cases));
            }
            Statement::WithStatement(it) => this.in_block(|this| {
                this.out.here().open = true;
                walk::walk_with_statement(this, it);
            }),
            _ => walk::walk_statement(this, it),
        });
    }

    fn visit_block_statement(&mut self, it: &BlockStatement<'a>) {
        self.in_block(|this| this.visit_statements(&it.body));
    }

    fn visit_switch_case(&mut self, it: &SwitchCase<'a>) {
        it.test.iter().for_each(|test| _ = self.condition(test));
        self.visit_statements(&it.consequent);
    }

    fn visit_catch_clause(&mut self, it: &CatchClause<'a>) {
        self.in_block(|this| {
            let binding = Binding::local(this.out.place.scope);
            it.param.iter().for_each(|param| _ = this.pattern(&param.pattern, UNKNOWN, binding));
            this.visit_block_statement(&it.body);
        });
    }

    fn visit_declaration(&mut self, it: &Declaration<'a>) {
        let conditions = self.out.place.conditions.len();
        self.out.place.conditions.extend(it.declare().then_some(Condition::Ambient));
        if self.out.place.scope == ROOT || !matches!(it, Declaration::VariableDeclaration(_)) {
            self.item(it.span());
        }
        match it {
            Declaration::VariableDeclaration(it) => self.variables(it),
            Declaration::FunctionDeclaration(it) => self.function_declaration(it),
            Declaration::ClassDeclaration(it) => _ = self.class(it),
            Declaration::TSTypeAliasDeclaration(it) => self.alias(it),
            Declaration::TSInterfaceDeclaration(it) => self.interface(it),
            Declaration::TSEnumDeclaration(it) => self.enumeration(it),
            Declaration::TSNamespaceDeclaration(it) => self.namespace(it),
            Declaration::TSExternalModuleDeclaration(it) => {
                self.in_namespace(|this| it.body.iter().for_each(|block| this.visit_statements(&block.body)));
            }
            Declaration::TSGlobalDeclaration(it) => self.in_namespace(|this| this.visit_statements(&it.body.body)),
            Declaration::TSImportEqualsDeclaration(it) => self.import_equals(it),
        }
        self.out.place.conditions.truncate(conditions);
    }

    fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
        self.variables(it);
    }

    fn visit_module_declaration(&mut self, it: &ModuleDeclaration<'a>) {
        self.module_declaration(it);
    }

    fn visit_decorator(&mut self, it: &Decorator<'a>) {
        self.item(it.span);
        self.value(&it.expression);
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        self.value(it);
    }

    fn visit_member_expression(&mut self, it: &MemberExpression<'a>) {
        self.member(it);
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.identifier(it);
    }

    fn visit_jsx_element(&mut self, it: &JSXElement<'a>) {
        self.deeper(|this| this.element(it));
    }

    fn visit_jsx_fragment(&mut self, it: &JSXFragment<'a>) {
        self.deeper(|this| this.visit_jsx_children(&it.children));
    }

    fn visit_ts_type(&mut self, it: &TSType<'a>) {
        self.type_of(it);
    }
}

impl Reader<'_, '_> {
    fn each(&mut self, variable: &ForStatementLeft, item: ExprId, body: &Statement) {
        self.in_block(|this| {
            if let ForStatementLeft::VariableDeclaration(it) = variable {
                let scope = if it.kind.is_var() { this.function.scope } else { this.out.place.scope };
                it.declarations.iter().for_each(|one| _ = this.pattern(&one.id, item, Binding::local(scope)));
            } else {
                this.visit_for_statement_left(variable);
            }
            this.visit_statement(body);
        });
    }

    /// Inside `if (x instanceof T)`, or `if (f(x))` where `f` is declared to prove it, `x` is a `T`.
    fn branch(&mut self, it: &IfStatement) {
        let result = self.condition(&it.test);
        let proved = match &it.test {
            Expression::BinaryExpression(test) if test.operator == BinaryOperator::Instanceof => {
                let class = if test.right.is_entity_name_expression() { self.value(&test.right) } else { UNKNOWN };
                Some((&test.left, self.out.instance(test.span, class)))
            }
            Expression::CallExpression(call) => {
                let subject = call.arguments.first().and_then(Argument::as_expression);
                subject.map(|subject| (subject, self.out.step(call.span, result, Operator::Narrowed)))
            }
            _ => None,
        };
        match proved {
            Some((Expression::Identifier(subject), value)) if value != UNKNOWN => self.in_block(|this| {
                let name = this.text(subject.span);
                let until = this.tested.remove(name);
                this.out.bind(&**subject, value);
                this.visit_statement(&it.consequent);
                this.tested.extend(until.map(|until| (name, until)));
            }),
            _ => self.visit_statement(&it.consequent),
        }
        it.alternate.iter().for_each(|alternate| self.visit_statement(alternate));
    }

    /// Reads a test. Any call in it may be a type guard for its arguments.
    pub fn condition(&mut self, test: &Expression) -> ExprId {
        let (value, mut last) = (self.value(test), test);
        loop {
            last = match last {
                Expression::UnaryExpression(it) => &it.argument,
                // Its left side is a test wherever it stands.
                Expression::LogicalExpression(it) => &it.right,
                Expression::BinaryExpression(it) if matches!(it.right, Expression::BooleanLiteral(_)) => &it.left,
                _ => break,
            };
        }
        let call = match last {
            Expression::CallExpression(call) => call,
            Expression::ChainExpression(it) if let ChainElement::CallExpression(call) = &it.expression => call,
            _ => return value,
        };
        call.arguments.iter().filter_map(Argument::as_expression).for_each(|subject| self.narrow(subject));
        value
    }

    /// From here to the end of the function, a variable or a path may be of any subtype.
    pub fn narrow(&mut self, subject: &Expression) {
        if matches!(subject, Expression::Identifier(_) | Expression::StaticMemberExpression(_)) {
            let until = self.tested.entry(self.text(subject.span())).or_default();
            *until = self.function.end.max(*until);
        }
    }

    pub fn unless_narrowed(&mut self, at: Span, value: ExprId) -> ExprId {
        let is_narrowed = self.tested.get(self.text(at)).is_some_and(|&until| at.start < until);
        // Unlike `UNKNOWN`, an expression of its own still has its members recorded.
        if is_narrowed { self.out.expr(at, ExprKind::Unknown) } else { value }
    }

    fn namespace(&mut self, it: &TSNamespaceDeclaration) {
        let id = self.out.define(&it.id, it.span, DefKind::Opaque);
        self.declare(id, Space::Any, Repeat::Freely);
        self.out.facts[id].head_end = it.body.span().start;
        self.in_namespace(|this| {
            this.out.here().owner = Some(id);
            this.out.facts[id].kind = DefKind::InlineModule(this.out.place.scope);
            match &it.body {
                TSNamespaceDeclarationBody::TSModuleBlock(block) => this.visit_statements(&block.body),
                TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => this.deeper(|this| this.namespace(inner)),
            }
        });
    }

    fn in_namespace(&mut self, read: impl FnOnce(&mut Self)) {
        let (outer, function) = (self.out.enter(ScopeKind::Module, None), self.function);
        // Another declaration of the namespace, in any file, may add to it.
        self.out.here().macros.push(0);
        self.function = Enclosing { scope: self.out.place.scope, ..function };
        read(self);
        (self.out.place, self.function) = (outer, function);
    }
}
