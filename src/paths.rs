//! Paths inside a tree: bytes, with `/` between the parts and nothing for the top folder.

use bstr::{BStr, BString, ByteSlice};

pub fn folder_of(path: &[u8]) -> &BStr {
    path.rsplit_once_str("/").map_or(&b""[..], |(folder, _)| folder).as_bstr()
}

pub fn file_name(path: &[u8]) -> &BStr {
    path.rsplit_once_str("/").map_or(path, |(_, name)| name).as_bstr()
}

/// The folders that hold a path, from the nearest to the top.
pub fn ancestors(path: &[u8]) -> impl Iterator<Item = &BStr> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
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
