//! Paths inside a tree: bytes, with `/` between the parts and nothing for the top folder.

use bstr::{BStr, BString, ByteSlice};

/// A path's folder and its last name.
pub fn split(path: &[u8]) -> (&BStr, &BStr) {
    let (folder, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
    (folder.into(), name.into())
}

pub fn folder_of(path: &[u8]) -> &BStr {
    split(path).0
}

pub fn file_name(path: &[u8]) -> &BStr {
    split(path).1
}

/// The folders that hold a path, from the nearest to the top.
pub fn ancestors(path: &[u8]) -> impl Iterator<Item = &BStr> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}

/// The path of what a folder holds under `name`, which is taken as it is.
pub fn child(folder: &[u8], name: &[u8]) -> BString {
    if folder.is_empty() { name.into() } else { [folder, b"/", name].concat().into() }
}

/// Appends a relative path, and works out its `.` and `..`. One that leaves the tree names nothing in it.
pub fn join(folder: &[u8], relative: impl AsRef<[u8]>) -> BString {
    let mut parts: Vec<&[u8]> = Vec::new();
    for part in folder.split_str("/").chain(relative.as_ref().split_str("/")) {
        match part {
            b"" | b"." => {}
            b".." if parts.last().is_some_and(|last| *last != b"..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    bstr::join("/", parts).into()
}
