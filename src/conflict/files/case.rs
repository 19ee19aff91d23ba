//! `tree`: names that differ only in case, which are one name on macOS and Windows.

use std::collections::{BTreeMap, BTreeSet};

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use crate::conflict::merge::files::MergedFile;
use crate::conflict::{Combination, Finding, Kind, listed};
use crate::error::Result;
use crate::git::quote_for_terminal;
use crate::paths;

pub fn findings(all: &Combination, files: &[MergedFile]) -> Result<Vec<Finding>> {
    let mut new_names: BTreeMap<&BStr, BTreeSet<Vec<u8>>> = BTreeMap::new();
    for file in files.iter().filter(|file| file.is_added()) {
        for end in file.path.find_iter("/").chain([file.path.len()]) {
            let (folder, name) = paths::split(&file.path[..end]);
            new_names.entry(folder).or_default().insert(name.to_lowercase());
        }
    }
    let mut findings = Vec::new();
    for (folder, names) in new_names {
        let entries = all.repo.entries_at(all.tree, folder)?;
        let folded = entries.iter().map(|entry| (entry.name.to_lowercase(), &entry.name));
        for alike in folded.filter(|(folded, _)| names.contains(folded)).into_group_map().into_values() {
            if alike.len() > 1 {
                findings.extend(finding(all, &alike.iter().map(|name| paths::child(folder, name)).collect_vec())?);
            }
        }
    }
    Ok(findings)
}

fn finding(all: &Combination, paths: &[BString]) -> Result<Option<Finding>> {
    let has = |tree, path: &BString| all.repo.entry_at(tree, path.as_bstr()).map(|entry| entry.is_some());
    for tree in all.excused_trees(&all.all_sides())? {
        if paths.iter().map(|path| has(tree, path)).process_results(|mut there| there.all(|is_there| is_there))? {
            return Ok(None);
        }
    }
    let mut adders = Vec::new();
    for ((index, side), path) in all.sides.iter().enumerate().cartesian_product(paths) {
        if has(side.tree, path)? && !has(side.start_tree, path)? {
            adders.push((index, path));
        }
    }
    let Some(&(_, newest)) = adders.last() else { return Ok(None) };
    let names = all.names(adders.iter().map(|&(index, _)| index));
    let shown = paths.iter().map(|path| quote_for_terminal(path)).collect_vec();
    let message = format!("with {}, there are {}, which differ only in case", listed(&names), listed(&shown));
    let help = "they are one name on macOS and Windows, so rename one of them";
    Ok(Some(Finding::new(Kind::Tree, newest.clone(), names, message).help(help)))
}
