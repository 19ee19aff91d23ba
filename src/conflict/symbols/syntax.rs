//! `syntax`: a source file that no longer parses.

use bstr::{BStr, ByteSlice};
use itertools::Itertools;

use super::edit::{Edit, file_id};
use super::work::{FileEdit, Work};
use crate::conflict::{Finding, Kind, listed};
use crate::error::Result;
use crate::git::quote;
use crate::lang::replacement_of;
use crate::lang::resolve::{Typing, World};

pub fn findings(work: &Work) -> Result<Vec<Finding>> {
    work.by_file
        .iter()
        .filter(|(path, edits)| is_doubtful(work, path, edits))
        .filter_map(|(path, edits)| explain(work, path, edits).transpose())
        .collect()
}

/// Judges by the edits alone, so that a sound file is not parsed whole.
fn is_doubtful(work: &Work, path: &BStr, edits: &[&FileEdit]) -> bool {
    let breaks_alone = |edit: &&FileEdit| work.answers_alone(edit.side) && edit.edit.syntax_error.is_some();
    let merged = || {
        work.store
            .blob_at(work.combination.tree, path)
            .filter(|&blob| edits.iter().all(|edit| file_id(edit.change.new) != Some(blob)))
    };
    let breaks_together = || {
        let largest = edits.iter().max_by_key(|edit| edit.edit.defines.len())?;
        Edit::between(work.store, largest.language, file_id(largest.change.new), Some(merged()?))?.syntax_error
    };
    edits.iter().any(breaks_alone) || edits.len() > 1 && breaks_together().is_some()
}

fn explain(work: &Work, path: &BStr, edits: &[&FileEdit]) -> Result<Option<Finding>> {
    let is_broken =
        |world: &World| work.counterparts(world, path).first().is_some_and(|file| file.facts.syntax_error.is_some());
    let Some(file) = work.merged().file(path) else { return Ok(None) };
    let Some(line) = file.facts.syntax_error.map(|at| crate::lang::line_of(&file.text, at)) else { return Ok(None) };
    let blamed = work.blame(edits.iter().map(|edit| edit.side), is_broken)?;
    let is_proved = blamed.len() > 1 && file.typing() != Typing::Traits
        || file.rules().is_surely_invalid(file.language, &file.text);
    let is_sample = blamed.len() == 1 && super::is_sample(path);
    if !is_proved || is_sample || work.excused(&blamed)?.iter().any(|world| is_broken(world)) {
        return Ok(None);
    }
    let names = work.combination.names(blamed.iter().copied());
    let message = format!("{} no longer parses after the changes of {}", quote(path), listed(&names));
    let place = |&side: &usize| {
        let own = work.side_world(side).file(path)?;
        let line = own
            .facts
            .syntax_error
            .map(|at| crate::lang::line_of(&own.text, at))
            .unwrap_or_else(|| replacement_of(line, &file.text, &own.text).start);
        Some(work.location(
            Some(side),
            &own,
            line.min(own.text.lines().count() as u32).max(1),
            "the trouble starts about here",
        ))
    };
    Ok(Some(Finding::new(Kind::Syntax, path, names, message).at_each(blamed.iter().filter_map(place).collect_vec())))
}
