//! Reads imports and exports, of ES modules and of CommonJS.

use super::{GRAMMAR, Reader, WHOLE_MODULE, property_name, string_text};
use crate::lang::facts::{DefId, DefKind, ExprId, ExprKind, Name, ROOT, Repeat, Space, Trust, UNKNOWN, Visibility};
use crate::lang::syntax::Node;

impl Reader<'_, '_> {
    pub fn module(&mut self, source: Option<Node>) -> ExprId {
        source
            .and_then(|node| Some(self.out.expr(node, ExprKind::Import(string_text(node)?.into()))))
            .unwrap_or(UNKNOWN)
    }

    fn exported_name(&mut self, module: ExprId, at: Node, name: Name) -> ExprId {
        if module == UNKNOWN { UNKNOWN } else { self.out.expr(at, ExprKind::Member(module, name, Space::Any)) }
    }

    pub fn import(&mut self, node: Node) {
        self.is_module = true;
        let required = node.token("import_require_clause");
        let module = self.module(required.unwrap_or(node).field("source"));
        for part in node.token("import_clause").or(required).into_iter().flat_map(Node::children) {
            match part.kind() {
                "identifier" if required.is_some() => self.define_import(part, part, module),
                "identifier" => {
                    // Compilers can make up a default export, out of the whole module.
                    let default = GRAMMAR.anonymous_export.as_str().into();
                    let source = self.out.with_trust(Trust::Guessed, |out| {
                        out.expr(part, ExprKind::Member(module, default, Space::Any))
                    });
                    self.define_import(part, part, source);
                }
                "namespace_import" => part.first().into_iter().for_each(|name| self.define_import(name, part, module)),
                "named_imports" => {
                    for (specifier, name) in part.children().filter_map(|one| Some((one, one.field("name")?))) {
                        let source = self.exported_name(module, name, property_name(name).unwrap_or_default());
                        self.define_import(specifier.field("alias").unwrap_or(name), specifier, source);
                    }
                }
                _ => {}
            }
        }
    }

    fn define_import(&mut self, name: Node, whole: Node, source: ExprId) {
        let id = self.out.define(name, whole, DefKind::Import(source));
        self.out.facts[id].visibility = Visibility::Private;
    }

    fn define_export(&mut self, name: Name, at: Node, source: ExprId, repeat: Repeat) -> DefId {
        let id = self.out.define_as(name, at, DefKind::Import(source));
        (self.out.facts[id].scope, self.out.facts[id].repeat) = (self.out.facts.exports, repeat);
        id
    }

    pub fn export(&mut self, node: Node) {
        let default = || Name::from(&GRAMMAR.anonymous_export);
        let first = self.out.facts.defs.len();
        node.fields("decorator").into_iter().for_each(|decorator| _ = self.visit(decorator));
        if self.out.place.scope != ROOT {
            // Inside a namespace, everything counts as visible.
            return node.field("declaration").into_iter().for_each(|declaration| _ = self.visit(declaration));
        }
        self.is_module = true;
        let module = self.module(node.field("source"));
        if let Some(declaration) = node.field("declaration") {
            self.visit(declaration);
            let declared = (first..self.out.facts.defs.len()).map(|index| DefId(index as u32));
            for id in declared
                .filter(|&id| self.out.facts[id].scope == ROOT && !self.out.facts[id].name.starts_with('{'))
                .collect::<Vec<_>>()
            {
                let (name, line, repeat) =
                    (self.out.facts[id].name.clone(), self.out.facts[id].at, self.out.facts[id].repeat);
                let source = self
                    .out
                    .with_trust(Trust::Exempt, |out| out.expr(declaration, ExprKind::Name(name.clone(), Space::Any)));
                let (name, repeat) = if node.has("default") { (default(), repeat) } else { (name, Repeat::Freely) };
                let export = self.define_export(name, declaration, source, repeat);
                self.out.facts[export].at = line;
                self.out.facts[id].visibility =
                    if node.has("default") { Visibility::Private } else { Visibility::Public };
            }
        } else if let Some(value) = node.field("value") {
            let source = self.exported_value(value);
            self.define_export(default(), node, source, Repeat::Never);
        } else if let Some(clause) = node.token("export_clause") {
            for (specifier, name) in clause.children().filter_map(|one| Some((one, one.field("name")?))) {
                let source = match node.field("source") {
                    Some(_) => self.exported_name(module, name, property_name(name).unwrap_or_default()),
                    None => self.out.name(name, Space::Any),
                };
                let alias = property_name(specifier.field("alias").unwrap_or(name));
                self.define_export(alias.unwrap_or_default(), specifier, source, Repeat::Never);
            }
        } else if let Some(name) = node.token("namespace_export").and_then(Node::first) {
            self.define_export(name.name(), node, module, Repeat::Never);
        } else if node.has("*") {
            self.out.include(self.out.facts.exports, module);
        } else {
            self.open_exports();
            node.children().filter(|_| node.has("=")).for_each(|value| _ = self.visit(value));
        }
    }

    /// An exported expression. A function or class in it gets a definition, so that its users can be checked.
    fn exported_value(&mut self, value: Node) -> ExprId {
        match self.define_anonymous(value) {
            Some(id) => self.out.expr(value, ExprKind::Def(id)),
            None => self.visit(value),
        }
    }

    pub fn open_exports(&mut self) {
        let exports = self.out.facts.exports;
        self.out.facts[exports].open = true;
    }

    /// Reads an assignment to `module.exports` or to one of its properties. Returns whether it is one.
    pub fn common_js_export(&mut self, target: Node, value: Node) -> bool {
        let is_exports = |node: Node| matches!(node.text(), "module.exports" | "exports");
        if let Some(name) = target.field("property").filter(|_| target.field("object").is_some_and(is_exports)) {
            let source = self.exported_value(value);
            self.define_export(name.name(), target, source, Repeat::Rebinds);
        } else if !is_exports(target) {
            return false;
        } else if value.kind() == "object" {
            value.children().for_each(|property| self.exported_property(property));
        } else {
            let whole = self.exported_value(value);
            self.define_export(WHOLE_MODULE.into(), target, whole, Repeat::Rebinds);
            self.open_exports();
        }
        self.is_module = true;
        self.define_export(GRAMMAR.anonymous_export.as_str().into(), target, UNKNOWN, Repeat::Freely);
        true
    }

    fn exported_property(&mut self, property: Node) {
        let key = property.field("key").or(property.field("name")).unwrap_or(property);
        match (property.kind(), property_name(key)) {
            ("spread_element", _) => {
                let source = property.first().map_or(UNKNOWN, |source| self.visit(source));
                self.out.include(self.out.facts.exports, source);
            }
            (_, Some(name)) => {
                let source = self.exported_value(property.field("value").unwrap_or(property));
                self.define_export(name, property, source, Repeat::Never);
            }
            _ => self.open_exports(),
        }
    }
}
