//! `twin` and `same-symbol`: work that fits, but that someone should look at.

use bstr::ByteSlice;
use itertools::Itertools;

use super::edit::{ChangeKind, Role, Symbol, is_test_path};
use super::search;
use super::work::{FileEdit, Work};
use crate::conflict::{Finding, Kind, Location, listed};
use crate::error::Result;
use crate::lang::facts::{DefKind, ROOT, ScopeKind};
use crate::lang::{self, Language};

type Claim<'a> = (&'a FileEdit<'a>, &'a Symbol);

fn finding(work: &Work, kind: Kind, claims: &[Claim], did: &str, label: &str) -> Finding {
    let (last, symbol) = claims[claims.len() - 1];
    let names = work.combination.names(claims.iter().map(|(edit, _)| edit.side));
    let message = format!("{} {did}", listed(&names));
    let place = |(edit, symbol): &Claim| {
        let text = work.store.text(edit.change.new?.id)?;
        Some(Location::new(work.name(edit.side), edit.path(), &text, symbol.line, symbol.line, label))
    };
    Finding::new(kind, last.path(), names, message)
        .symbol(symbol.path.as_str())
        .at_each(claims.iter().filter_map(place))
}

/// Whether the claims come from different sides, in different versions, and not from the base alone.
fn are_independent(work: &Work, claims: &[Claim]) -> bool {
    let is_news = claims.iter().any(|(edit, _)| !work.combination.sides[edit.side].is_base);
    is_news
        && !claims.iter().map(|(edit, _)| edit.side).all_equal()
        && !claims.iter().map(|(edit, _)| (edit.path(), edit.change.new)).all_equal()
}

pub fn same_symbols(work: &Work) -> Vec<Finding> {
    let is_edited = |(_, symbol): &Claim| {
        matches!(symbol.change, ChangeKind::Signature | ChangeKind::Body)
            && !matches!(symbol.role, Role::Local | Role::Import)
    };
    let groups = work.symbols().filter(is_edited).into_group_map_by(|(edit, symbol)| (edit.path(), &symbol.path));
    let shared = groups.values().filter(|claims| are_independent(work, claims));
    shared
        .map(|claims| {
            finding(
                work,
                Kind::SameSymbol,
                claims,
                &format!("each edited {}, and the lines merged", claims[0].1.path),
                "edited it",
            )
        })
        .collect()
}

pub fn twins(work: &Work) -> Result<Vec<Finding>> {
    let is_new_item = |(edit, symbol): &Claim| {
        (symbol.role, symbol.change) == (Role::Item, ChangeKind::Added)
            && symbol.is_public
            && !symbol.is_test
            && !edit.language.grammar().conventional.has(&symbol.name)
            && !is_test_path(edit.language, edit.path())
    };
    let mut groups = work.symbols().filter(is_new_item).into_group_map_by(|(_, symbol)| &symbol.name);
    groups.retain(|_, claims| {
        claims.sort_by_key(|(edit, _)| edit.side);
        let modules =
            claims.iter().map(|(edit, symbol)| (edit.language.rules().module_path(edit.path()), &symbol.path));
        are_independent(work, claims)
            && claims.iter().map(|(edit, _)| edit.side).all_unique()
            && !modules.into_iter().all_equal()
    });
    if groups.is_empty() {
        return Ok(Vec::new());
    }
    // A name that stands anywhere else is one that this project repeats.
    let files = search::source_files(work.store, work.combination.tree, work.family)?;
    let names = groups.keys().map(|name| (*name).clone()).collect_vec();
    for mention in search::mentions(work.store, &files, &names) {
        let path = mention.file.path.as_bstr();
        for name in &mention.names {
            let is_elsewhere =
                groups.get(name).is_some_and(|claims| claims.iter().all(|(edit, _)| edit.path() != path));
            let source = Language::of(path)
                .filter(|_| is_elsewhere)
                .and_then(|language| work.store.source(mention.file.blob, language));
            let defines = |facts: &lang::facts::Facts| {
                let items = facts.defs.iter().filter(|def| {
                    def.name == *name && (def.scope == ROOT || facts[def.scope].kind == ScopeKind::Module)
                });
                items
                    .into_iter()
                    .any(|def| matches!(def.kind, DefKind::Function(_) | DefKind::Type(_) | DefKind::Alias(_)))
            };
            if source.is_some_and(|source| defines(&source.facts)) {
                groups.remove(name);
            }
        }
    }
    let twin = |(name, claims): (&&lang::facts::Name, &Vec<Claim>)| {
        finding(work, Kind::Twin, claims, &format!("each added {name}, in different modules"), "added it here")
    };
    Ok(groups.iter().map(twin).collect())
}
