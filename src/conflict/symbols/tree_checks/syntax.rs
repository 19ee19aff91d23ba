//! `syntax`: a source file that no longer parses.

use bstr::ByteSlice;

use crate::conflict::samples::is_sample;
use crate::conflict::symbols::trees::Trees;
use crate::conflict::{Finding, Kind, Location, lines, listed};
use crate::error::Result;
use crate::git::{Oid, quote};
use crate::lang::line_of;
use crate::lang::resolve::File;

pub fn finding(trees: &Trees, file: &File) -> Result<Option<Finding>> {
    let Some(error) = file.facts.syntax_error else { return Ok(None) };
    let (combination, path, sources) = (trees.combination(), file.path.as_bstr(), trees.edits.sources);
    let version = |tree: Oid| sources.whole_at(tree, trees.edits.path_in(tree, path)?.as_bstr());
    let is_broken = |tree: Oid| version(tree).is_some_and(|source| source.facts.syntax_error.is_some());
    let authors = trees.edits.authors(path);
    if combination.excused_trees(&authors)?.into_iter().any(is_broken) {
        return Ok(None);
    }
    let blamed = combination.smallest_set(&authors, |tree| Ok(is_broken(tree)))?;
    if blamed.len() == 1 && is_sample(path) {
        return Ok(None);
    }
    let names = combination.names(blamed.iter().copied());
    let message = format!("{} no longer parses after the changes of {}", quote(path), listed(&names));
    let place = |&side: &usize| -> Option<Location> {
        let (side, merged_line) = (&combination.sides[side], line_of(&file.text, error) - 1);
        let own = version(side.tree)?;
        let near =
            || lines::follow(&lines::quick_hunks(&file.text, &own.text), merged_line).unwrap_or_else(|near| near);
        let line = own.facts.syntax_error.map_or_else(near, |error| line_of(&own.text, error) - 1);
        Some(lines::locate(&side.name, path, &own.text, line..line + 1, "the trouble starts about here"))
    };
    Ok(Some(Finding::new(Kind::Syntax, path, names, message).at_each(blamed.iter().filter_map(place))))
}
