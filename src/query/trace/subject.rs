//! Narrows a trace to one member, or to the attempts that changed one file, folder or symbol.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use super::Trace;
use crate::conflict::symbols::{self, ChangeKind, SymbolChange};
use crate::error::Result;
use crate::git::{Change, Repo, quote};
use crate::query::changes::{change_type, trees_of};

#[derive(Debug, Serialize)]
pub struct TracedChange {
    pub file: String,
    /// `None` for the file as a whole.
    pub symbol: Option<String>,
    /// `added`, `modified` or `deleted` for a file; `added`, `removed`, `signature` or `body` for a symbol.
    pub change: &'static str,
}

impl Trace {
    pub fn narrow_to(&mut self, repo: &Repo, subject: &OsStr) -> Result<()> {
        let (paths, text) = (paths_meant(repo, Path::new(subject)), subject.to_string_lossy());
        let mut all_changes = Vec::new();
        for task in &self.attempts {
            let trees = trees_of(repo, &self.state, self.state.member(&task.member)?, task.attempt)?;
            if trees.is_none() && task.commit.is_some() {
                self.pruned.push(task.label());
            }
            all_changes.push(trees.map_or(Ok(Vec::new()), |(before, after)| repo.changes(before, after))?);
        }
        // Spares parsing every changed file.
        let is_file = all_changes.iter().flatten().any(|change| paths.iter().any(|path| path == path_of(change)));
        for (task, changes) in self.attempts.iter_mut().zip(all_changes) {
            let is_meant = |change: &Change| paths.iter().any(|path| path_of(change).starts_with(path));
            let (meant, others): (Vec<_>, Vec<_>) = changes.into_iter().partition(is_meant);
            let named = if is_file { Vec::new() } else { symbols::changed(repo, &others)? };
            let named = named.into_iter().filter(|symbol| is_named(&text, &quote(&symbol.file), &symbol.name));
            let symbols = symbols::changed(repo, &meant)?.into_iter().chain(named).map(TracedChange::of_symbol);
            task.changes = meant.iter().map(TracedChange::of_file).chain(symbols).collect();
            task.changes.sort_by(|a, b| a.file.cmp(&b.file));
        }
        let members = self.state.select(&[text.to_string()]).unwrap_or_default();
        self.attempts.retain(|task| !task.changes.is_empty() || members.iter().any(|it| it.name() == task.member));
        self.subject = Some(text.into_owned());
        Ok(())
    }
}

impl TracedChange {
    fn of_file(change: &Change) -> Self {
        Self { file: quote(&change.path).into(), symbol: None, change: change_type(change) }
    }

    fn of_symbol(symbol: SymbolChange) -> Self {
        let change = match symbol.change {
            ChangeKind::Added => "added",
            ChangeKind::Removed => "removed",
            ChangeKind::Signature => "signature",
            ChangeKind::Body => "body",
        };
        Self { file: quote(&symbol.file).into(), symbol: Some(symbol.name), change }
    }
}

fn path_of(change: &Change) -> &Path {
    Path::new(OsStr::from_bytes(&change.path))
}

/// A path counts from the current folder, as git takes it, and also from the top, as reports print it.
fn paths_meant(repo: &Repo, typed: &Path) -> Vec<PathBuf> {
    let mut absolute = std::env::current_dir().unwrap_or_default();
    for part in typed.components() {
        match part {
            Component::ParentDir => drop(absolute.pop()),
            _ => absolute.push(part),
        }
    }
    let from_here = repo.work_dir().and_then(|top| absolute.strip_prefix(top).ok());
    from_here.into_iter().chain([typed]).map(Path::to_owned).collect()
}

/// Whether `typed` is the symbol's name or that of a definition around it, after any words of its file's path.
fn is_named(typed: &str, file: &str, symbol: &str) -> bool {
    fn words(text: &str) -> Vec<&str> {
        text.split(['.', ':', '/', '(', ')']).filter(|word| !matches!(*word, "" | "crate")).collect_vec()
    }
    let (typed, file, symbol) = (words(typed), words(file), words(symbol));
    (0..typed.len()).map(|at| typed.split_at(at)).any(|(module, name)| {
        module.iter().all(|word| file.contains(word)) && symbol.windows(name.len()).any(|part| part == name)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_answers_to_every_usual_spelling_and_to_no_other_name() {
        let answers = |typed| is_named(typed, "shop/orders.py", "Order.total");
        for typed in ["total", "total()", "Order", "Order::total", "shop.orders.Order.total", "shop/orders.py:total"] {
            assert!(answers(typed), "{typed}");
        }
        for typed in ["", "tot", "Total", "orders", "Invoice.total", "pricing.total", "total.Order"] {
            assert!(!answers(typed), "{typed}");
        }
    }
}
