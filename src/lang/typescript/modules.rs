//! Reads imports and exports, of ES modules and of CommonJS.

use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use super::functions::Callable;
use super::leaks::is_exports;
use super::reader::Reader;
use super::{DEFAULT, WHOLE_MODULE};
use crate::lang::facts::{DefId, DefKind, ExprId, ExprKind, ROOT, Repeat, Space, Trust, UNKNOWN, Visibility};

impl Reader<'_, '_> {
    pub fn module(&mut self, source: &StringLiteral) -> ExprId {
        self.out.expr(source.span, ExprKind::Import(source.value.as_str().into()))
    }

    pub fn dynamic_import(&mut self, it: &ImportExpression) -> ExprId {
        it.options.iter().for_each(|options| _ = self.value(options));
        let Expression::StringLiteral(source) = &it.source else {
            self.value(&it.source);
            return UNKNOWN;
        };
        let module = self.module(source);
        self.out.builtin(it.span, "Promise", [module])
    }

    pub fn module_declaration(&mut self, declaration: &ModuleDeclaration) {
        let (at, is_top) = (declaration.span(), self.out.place.scope == ROOT);
        self.item(at);
        self.is_module |= is_top;
        match declaration {
            ModuleDeclaration::ImportDeclaration(it) => self.import(it),
            // Inside a namespace, everything counts as visible.
            ModuleDeclaration::ExportDeclaration(it) if !is_top => self.visit_declaration(&it.declaration),
            _ if !is_top => {}
            ModuleDeclaration::ExportDeclaration(it) => {
                self.export_declared(it.declaration.span(), false, |this| this.visit_declaration(&it.declaration));
            }
            ModuleDeclaration::ExportDefaultDeclaration(it) => self.export_default(it),
            ModuleDeclaration::ExportNamedDeclaration(it) => self.export_list(&it.specifiers, None),
            ModuleDeclaration::ExportFromDeclaration(it) => self.export_list(&it.specifiers, Some(&it.source)),
            ModuleDeclaration::ExportAllDeclaration(it) => match (self.module(&it.source), &it.exported) {
                (module, Some(name)) => _ = self.define_export(&name.name(), at, module, Repeat::Never),
                (module, None) => self.out.include(self.out.facts.exports, module),
            },
            ModuleDeclaration::TSExportAssignment(it) => {
                self.open_exports();
                self.value(&it.expression);
            }
            ModuleDeclaration::TSNamespaceExportDeclaration(_) => self.open_exports(),
        }
    }

    fn import(&mut self, it: &ImportDeclaration) {
        let module = self.module(&it.source);
        for specifier in it.specifiers.iter().flatten() {
            let source = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(named) => {
                    self.item(named.span);
                    self.exported_name(module, &named.imported)
                }
                // Compilers can make up a default export, out of the whole module.
                ImportDeclarationSpecifier::ImportDefaultSpecifier(default) => {
                    let member = ExprKind::Member(module, DEFAULT.into(), Space::Any);
                    self.out.with_trust(Trust::Guessed, |out| out.expr(default.span, member))
                }
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => module,
            };
            self.define_import(specifier.local(), specifier.span(), source);
        }
    }

    pub fn import_equals(&mut self, it: &TSImportEqualsDeclaration) {
        let TSModuleReference::ExternalModuleReference(required) = &it.module_reference else {
            self.out.define(&it.id, it.span, DefKind::Opaque);
            return;
        };
        self.is_module |= self.out.place.scope == ROOT;
        let module = self.module(&required.expression);
        self.define_import(&it.id, it.id.span, module);
    }

    fn define_import(&mut self, name: &BindingIdentifier, whole: Span, source: ExprId) {
        let id = self.out.define(name, whole, DefKind::Import(source));
        self.out.facts[id].visibility = Visibility::Private;
    }

    fn exported_name(&mut self, module: ExprId, name: &ModuleExportName) -> ExprId {
        self.out.expr(name.span(), ExprKind::Member(module, name.name().as_str().into(), Space::Any))
    }

    fn define_export(&mut self, name: &str, at: Span, source: ExprId, repeat: Repeat) -> DefId {
        let id = self.out.define_as(name, at, DefKind::Import(source));
        (self.out.facts[id].scope, self.out.facts[id].repeat) = (self.out.facts.exports, repeat);
        id
    }

    /// Exports whatever `read` declares.
    fn export_declared(&mut self, at: Span, is_default: bool, read: impl FnOnce(&mut Self)) {
        let first = self.out.facts.defs.len() as u32;
        read(self);
        for id in (first..self.out.facts.defs.len() as u32).map(DefId) {
            let def = &mut self.out.facts[id];
            if def.scope != ROOT || def.name.starts_with('{') {
                continue;
            }
            def.visibility = if is_default { Visibility::Private } else { Visibility::Public };
            let (name, named_at, repeat) = (def.name.clone(), def.at, def.repeat);
            let source =
                self.out.with_trust(Trust::Exempt, |out| out.expr(at, ExprKind::Name(name.clone(), Space::Any)));
            let (name, repeat) = if is_default { (DEFAULT, repeat) } else { (name.as_str(), Repeat::Freely) };
            let export = self.define_export(name, at, source, repeat);
            self.out.facts[export].at = named_at;
        }
    }

    fn export_default(&mut self, export: &ExportDefaultDeclaration) {
        use ExportDefaultDeclarationKind::{ClassDeclaration, FunctionDeclaration, TSInterfaceDeclaration};
        let at = export.declaration.span();
        let (source, repeat) = match &export.declaration {
            FunctionDeclaration(it) if it.id.is_some() => {
                return self.export_declared(at, true, |this| this.function_declaration(it));
            }
            ClassDeclaration(it) if it.id.is_some() => {
                return self.export_declared(at, true, |this| _ = this.class(it));
            }
            TSInterfaceDeclaration(it) => return self.export_declared(at, true, |this| this.interface(it)),
            FunctionDeclaration(it) if it.body.is_none() => (UNKNOWN, Repeat::Freely),
            FunctionDeclaration(it) => (self.exported_function(&Callable::plain(it)), Repeat::Never),
            ClassDeclaration(it) => (self.exported_class(it), Repeat::Never),
            value => (self.exported_value(value.to_expression()), Repeat::Never),
        };
        self.define_export(DEFAULT, export.span, source, repeat);
    }

    fn export_list(&mut self, specifiers: &[ExportSpecifier], from: Option<&StringLiteral>) {
        let module = from.map(|from| self.module(from));
        for it in specifiers {
            self.item(it.span);
            let source = match module {
                Some(module) => self.exported_name(module, &it.local),
                None => self.out.expr(it.local.span(), ExprKind::Name(it.local.name().as_str().into(), Space::Any)),
            };
            self.define_export(&it.exported.name(), it.span, source, Repeat::Never);
        }
    }

    /// An exported expression. A function or class in it gets a definition, so that its users can be checked.
    fn exported_value(&mut self, value: &Expression) -> ExprId {
        match (value, Callable::of(value)) {
            (_, Some(function)) => self.exported_function(&function),
            (Expression::ClassExpression(class), _) => self.exported_class(class),
            _ => self.value(value),
        }
    }

    fn exported_function(&mut self, it: &Callable) -> ExprId {
        let id = self.in_block(|this| {
            let id = this.out.define_as("{function}", it.span, DefKind::Opaque);
            this.define_function(id, it, UNKNOWN, &[]);
            id
        });
        self.out.expr(it.span, ExprKind::Def(id))
    }

    fn exported_class(&mut self, it: &Class) -> ExprId {
        let id = self.in_block(|this| this.class(it));
        self.out.expr(it.span, ExprKind::Def(id))
    }

    pub fn open_exports(&mut self) {
        let exports = self.out.facts.exports;
        self.out.facts[exports].open = true;
    }

    /// Reads an assignment to `module.exports` or to one of its properties. Returns whether it is one.
    pub fn common_js_export(&mut self, it: &AssignmentExpression) -> bool {
        let at = it.left.span();
        let is_whole = match &it.left {
            _ if !it.operator.is_assign() => return false,
            AssignmentTarget::AssignmentTargetIdentifier(name) => name.name == "exports",
            AssignmentTarget::StaticMemberExpression(target) => {
                target.object.is_specific_id("module") && target.property.name == "exports"
            }
            _ => false,
        };
        match (&it.left, &it.right) {
            (AssignmentTarget::StaticMemberExpression(target), value) if is_exports(&target.object) => {
                let source = self.exported_value(value);
                self.define_export(&target.property.name, at, source, Repeat::Rebinds);
            }
            _ if !is_whole => return false,
            (_, Expression::ObjectExpression(object)) => {
                object.properties.iter().for_each(|property| self.exported_property(property));
            }
            (_, value) => {
                let whole = self.exported_value(value);
                self.define_export(WHOLE_MODULE, at, whole, Repeat::Rebinds);
                self.open_exports();
            }
        }
        self.is_module = true;
        self.define_export(DEFAULT, at, UNKNOWN, Repeat::Freely);
        true
    }

    fn exported_property(&mut self, property: &ObjectPropertyKind) {
        match property {
            ObjectPropertyKind::SpreadProperty(spread) => {
                let source = self.value(&spread.argument);
                self.out.include(self.out.facts.exports, source);
            }
            ObjectPropertyKind::ObjectProperty(it) => {
                if it.method {
                    self.item(it.span);
                }
                match (self.key(&it.key), self.exported_value(&it.value)) {
                    (None, _) => self.open_exports(),
                    (Some(key), _) if it.kind.is_accessor() => {
                        self.define_export(&key.name, it.span, UNKNOWN, Repeat::Freely);
                    }
                    (Some(key), source) => _ = self.define_export(&key.name, it.span, source, Repeat::Never),
                }
            }
        }
    }
}
