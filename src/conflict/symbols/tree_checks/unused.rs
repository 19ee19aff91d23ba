//! `unused`: each side removed some of an import's uses, and together they removed all.

use std::rc::Rc;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::conflict::symbols::trees::Trees;
use crate::conflict::{Finding, Kind, Severity, listed};
use crate::error::Result;
use crate::git::Oid;
use crate::lang::facts::{DefKind, ExprId, ExprKind, Facts, ROOT, Span};
use crate::lang::resolve::File;
use crate::lang::{occurrences, whole_lines};

pub fn findings(trees: &Trees, file: &Rc<File>) -> Result<Vec<Finding>> {
    let (combination, path, sources) = (trees.combination(), file.path.as_bstr(), trees.edits.sources);
    let authors = trees.edits.authors(path);
    if authors.len() < 2 {
        return Ok(Vec::new());
    }
    let lines = file.text.split_str("\n").counts();
    let texts = authors.iter().filter_map(|&side| sources.text_at(combination.sides[side].tree, path)).collect_vec();
    let mut findings = Vec::new();
    for import in
        file.at(ROOT).defs().filter(|def| matches!(def.kind, DefKind::Import(_))).unique_by(|def| def.name.clone())
    {
        let name = &import.name;
        let is_unused = |tree: Oid| sources.whole_at(tree, path).is_some_and(|source| is_unused(&source.facts, name));
        // Each side must still have a use that the other took out.
        let has_lost_line = |text: &[u8]| {
            let own = occurrences(text, name).map(|at| whole_lines(text, Span::of(at..at))).dedup();
            let own = own.map(|line| &text[line.range()]).counts();
            own.iter().any(|(line, count)| lines.get(line).is_none_or(|kept| kept < count))
        };
        if !texts.iter().all(|text| has_lost_line(text))
            || !is_unused(combination.tree)
            || authors.iter().any(|&side| is_unused(combination.sides[side].tree))
        {
            continue;
        }
        let names = combination.names(combination.smallest_set(&authors, |tree| Ok(is_unused(tree)))?);
        let message = format!("{} each removed uses of {name}, and now nothing uses its import", listed(&names));
        let is_refused = file.typing().refuses_unused_imports(&trees.merged(), file);
        let finding = Finding::new(Kind::Unused, path, names, message).symbol(name.as_str()).help("remove the import");
        let finding = finding.at(trees.location(None, file, import.at, "imports it here"));
        findings.push(if is_refused { finding } else { finding.severity(Severity::Note) });
    }
    Ok(findings)
}

fn is_unused(facts: &Facts, name: &str) -> bool {
    let imports = facts.named(ROOT, name);
    let names_it = |id: ExprId| match &facts[id].kind {
        ExprKind::Name(own, _) => own == name && facts.nearest(facts[id].scope, name) == imports,
        ExprKind::Import(own) => own == name && !imports.iter().any(|&def| facts[def].span.contains(facts[id].at)),
        _ => false,
    };
    !imports.is_empty() && facts.syntax_error.is_none() && !facts.expr_ids().any(names_it)
}
