//! What tools leave lying in a project that does not ignore it.

use bstr::{BStr, ByteSlice};

use crate::git::checkout::{Manifest, ancestors};
use crate::paths::file_name;

/// Never anyone's work, wherever they are.
const CACHES: [&str; 7] =
    ["__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".DS_Store", "nohup.out"];
const LOCAL: [&str; 3] = [".env", "node_modules", ".venv"];
/// Endings of the copies that merges, patches and editors make of a file.
const BACKUPS: [&str; 4] = [".orig", ".rej", "~", ".swp"];
/// Folders in which tests keep files of any name.
const FIXTURES: [&str; 9] =
    ["test", "tests", "spec", "testdata", "test-data", "test_data", "cases", "examples", "snapshots"];

/// Whether this new file or folder is litter. What is inside litter is not asked about.
pub fn is_litter(start: &Manifest, path: &BStr) -> bool {
    let name = file_name(path);
    if start.file(path).is_some() || start.folder_position(path).is_some() {
        return false;
    }
    let of_aider = name.starts_with(b".aider.") && (name.contains_str("history") || name.contains_str("cache"));
    if of_aider || CACHES.iter().any(|cache| name == cache) || name.ends_with(b".pyc") {
        return true;
    }
    let original = BACKUPS.iter().find_map(|ending| path.strip_suffix(ending.as_bytes()));
    let is_local = LOCAL.iter().any(|local| name == local) || (name.starts_with(b".env.") && name.ends_with(b".local"));
    original.is_some_and(|original| start.file(original).is_some())
        || ((is_local || original.is_some()) && !is_fixture(path))
}

fn is_fixture(path: &BStr) -> bool {
    ancestors(path)
        .map(|folder| file_name(folder).trim_with(|end| end == '_').to_ascii_lowercase())
        .any(|name| name.contains_str("fixture") || FIXTURES.iter().any(|folder| name == folder.as_bytes()))
}

/// The litter that a file is, or lies in.
pub fn around<'p>(start: &Manifest, path: &'p BStr) -> Option<&'p BStr> {
    [path].into_iter().chain(ancestors(path)).filter(|part| is_litter(start, part)).last()
}
