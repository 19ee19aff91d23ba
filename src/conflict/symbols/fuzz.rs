//! Damages the sample projects at random, and reads and judges all that is left. Nothing may panic or hang.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};
use itertools::Itertools;

use super::checks::check_use;
use crate::lang::resolve::{Files, Source, World, on_large_stack};
use crate::lang::{self, Language};
use crate::paths::join;

#[derive(Clone, Default)]
struct Project(BTreeMap<BString, Arc<[u8]>>);

impl Project {
    fn read(&mut self, folder: &Path, prefix: &[u8]) {
        for entry in folder.read_dir().unwrap().map(Result::unwrap) {
            let path = join(prefix, entry.file_name().as_encoded_bytes());
            match std::fs::read(entry.path()) {
                Ok(text) => drop(self.0.insert(path, text.into())),
                Err(_) => self.read(&entry.path(), &path),
            }
        }
    }
}

impl Files for Project {
    fn is_file(&self, path: &BStr) -> bool {
        self.0.contains_key(path)
    }

    fn list(&self, folder: &BStr) -> Vec<(BString, bool)> {
        let prefix = if folder.is_empty() { Vec::new() } else { [folder, &b"/"[..]].concat() };
        let below = self.0.keys().filter_map(|path| path.strip_prefix(&prefix[..]));
        below
            .map(|rest| rest.split_once_str("/").map_or((rest.into(), false), |(name, _)| (name.into(), true)))
            .dedup()
            .collect()
    }

    fn text(&self, path: &BStr) -> Option<Arc<[u8]>> {
        self.0.get(path).cloned()
    }

    fn spelling(&self, word: &str) -> Vec<BString> {
        self.0.iter().filter(|(_, text)| text.contains_str(word)).map(|(path, _)| path.clone()).collect()
    }

    fn source(&self, path: &BStr) -> Option<Source> {
        let text = self.text(path)?;
        Some(Source { facts: Arc::new(Language::of(path)?.read(&text)?), text })
    }
}

/// Swapping one name for another keeps the text parsing, and makes circles of imports, aliases and bases.
fn damage(text: &[u8], random: &mut fastrand::Rng) -> Arc<[u8]> {
    let mut pieces = text.chunk_by(|a, b| lang::is_word_byte(*a) && lang::is_word_byte(*b)).collect_vec();
    let words = pieces.iter().positions(|piece| lang::is_word_byte(piece[0])).collect_vec();
    for _ in 0..random.usize(..=words.len() / 8) {
        pieces[words[random.usize(..words.len())]] = pieces[words[random.usize(..words.len())]];
    }
    for _ in 0..random.usize(..3).min(pieces.len()) {
        let at = random.usize(..pieces.len());
        pieces[at] = random.choice(["", "(", "}", "\"", "\n", "é", "!", "::", ".", "<", "#["]).unwrap().as_bytes();
    }
    pieces.concat().into()
}

#[test]
fn damaged_source_is_read_and_judged() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/cases");
    let projects = ["python", "rust", "typescript", "go"]
        .into_iter()
        .flat_map(|language| cases.join(language).read_dir().unwrap());
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(15, |rounds| rounds.parse().unwrap());
    for folder in projects.map(|entry| entry.unwrap().path().join("base")) {
        let mut sound = Project::default();
        sound.read(&folder, b"");
        let judged: usize = (0..rounds).map(|seed| on_large_stack(|| judge_damaged(&sound, seed))).sum();
        assert!(judged > 0, "nothing was read in {}", folder.display());
    }
}

fn judge_damaged(sound: &Project, seed: u64) -> usize {
    let mut random = fastrand::Rng::with_seed(seed);
    let damaged = Project(sound.0.iter().map(|(path, text)| (path.clone(), damage(text, &mut random))).collect());
    let world = World::new(damaged.0.keys().find_map(|path| Language::of(path.as_bstr())).unwrap(), damaged.clone());
    let mut judged = 0;
    for file in damaged.0.keys().filter_map(|path| world.file(path.as_bstr())) {
        file.facts.def_ids().for_each(|id| drop(world.rivals(&file.at(id))));
        file.facts.expr_ids().for_each(|id| drop(check_use(&world, &file.at(id))));
        judged += file.facts.exprs.len() - 1;
    }
    judged
}
