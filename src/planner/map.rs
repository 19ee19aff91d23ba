//! A compact map of a repository, for a planner to find its way by.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use itertools::Itertools;

use crate::plan::tokens_in;

/// Files and folders with their sizes, down to the deepest level that fits in `budget` tokens.
pub fn draw(files: &[BString], sizes: &[u64], budget: u64) -> String {
    let deepest = files.iter().map(|file| file.find_iter("/").count() + 1).max().unwrap_or(1).min(12);
    let maps = (1..=deepest).rev().flat_map(|depth| [true, false].map(|names| to_depth(files, sizes, depth, names)));
    let mut maps = maps.peekable();
    while maps.next_if(|map| tokens_in(map.len() as u64) > budget).is_some() {}
    maps.next().unwrap_or_else(|| {
        let top = to_depth(files, sizes, 1, false);
        top[..top.floor_char_boundary(budget as usize * 4)].to_owned()
    })
}

/// What lies deeper is counted in its folder at `depth`. Without `names`, so is every file.
fn to_depth(files: &[BString], sizes: &[u64], depth: usize, names: bool) -> String {
    let mut entries: BTreeMap<&[u8], (usize, u64)> = BTreeMap::new();
    for (file, size) in files.iter().zip(sizes) {
        let own_end = if names { file.len() } else { file.rfind("/").map_or(0, |slash| slash + 1) };
        let end = file.find_iter("/").nth(depth - 1).map_or(own_end, |slash| slash + 1);
        let (count, bytes) = entries.entry(&file[..end]).or_default();
        (*count, *bytes) = (*count + 1, *bytes + size);
    }
    let line = |(path, (count, bytes)): (&[u8], (usize, u64))| match path {
        [] => format!("./ {count} files, {}", tokens_in(bytes)),
        [.., b'/'] => format!("{} {count} files, {}", path.as_bstr(), tokens_in(bytes)),
        _ => format!("{} {}", path.as_bstr(), tokens_in(bytes)),
    };
    entries.into_iter().map(line).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_names_files_while_they_fit_and_then_folders() {
        let files = ["README", "src/api/orders.py", "src/api/users.py", "src/main.py"].map(BString::from);
        let map = |budget| draw(&files, &[40, 400, 400, 80], budget);
        assert_eq!(map(100), "README 10\nsrc/api/orders.py 100\nsrc/api/users.py 100\nsrc/main.py 20");
        assert_eq!(map(14), "./ 1 files, 10\nsrc/ 1 files, 20\nsrc/api/ 2 files, 200");
        assert_eq!(map(8), "README 10\nsrc/ 3 files, 220");
    }
}
