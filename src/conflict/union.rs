//! Keeps both sides where each only added imports or whole definitions at the same place.

use std::ops::Range;

use bstr::{BStr, ByteSlice, ByteVec};

use super::lines::{Hunk, Overlay};
use crate::error::Result;
use crate::git::{Cause, MergeConflict, Repo};
use crate::lang;

/// How far up an insertion may slide in search of an item's edge. Each try parses the file.
const MAX_SLIDE: u32 = 8;

/// The file with both sides' additions, ours first. None if the conflict is of any other sort.
pub fn resolve(repo: &Repo, conflict: &MergeConflict) -> Result<Option<Vec<u8>>> {
    if conflict.cause != Cause::Content || lang::Language::of(conflict.path.as_bstr()).is_none() {
        return Ok(None);
    }
    Ok(conflict.texts(repo)?.and_then(|texts| unite(conflict.path.as_bstr(), texts)))
}

fn unite(path: &BStr, texts: [Vec<u8>; 3]) -> Option<Vec<u8>> {
    let [base, ours, theirs] = texts.map(end_last_line);
    let overlay = Overlay::new(&base, [&ours, &theirs]);
    let mut edits: Vec<(usize, Hunk)> = Vec::new();
    for region in &overlay.regions {
        if let Some([our_hunk, their_hunk]) = overlay.clash(region) {
            let (our_hunk, our_names) = added_items(path, &ours, &overlay.sides[0], our_hunk)?;
            let (their_hunk, their_names) = added_items(path, &theirs, &overlay.sides[1], their_hunk)?;
            if our_names.iter().any(|name| their_names.contains(name)) {
                return None;
            }
            edits.extend([(0, our_hunk), (1, their_hunk)]);
        } else {
            edits.extend((0..2).find_map(|side| Some((side, region.0[side].clone()?))));
        }
    }
    edits.sort_by_key(|(_, hunk)| hunk.before.start);
    let mut lines: Vec<&[u8]> = Vec::new();
    let mut next = 0;
    for (side, hunk) in &edits {
        lines.extend(overlay.base.get(next..hunk.before.start as usize)?);
        lines.extend(overlay.written(*side, hunk));
        next = hunk.before.end as usize;
    }
    lines.extend(&overlay.base[next..]);
    Some(lines.concat()).filter(|text| lang::parses(path, text))
}

/// Without this, adding to a file that lacks its last newline would count as changing its last line.
fn end_last_line(mut text: Vec<u8>) -> Vec<u8> {
    if !text.is_empty() && !text.ends_with(b"\n") {
        text.push_str(if text.contains_str("\r\n") { "\r\n" } else { "\n" });
    }
    text
}

/// The hunk as an insertion of whole items, with their names. A diff may cut an item in two when it begins like the
/// next one, with `#[test]` say, so the insertion slides up while that leaves the file the same.
fn added_items(path: &BStr, text: &[u8], lines: &[&[u8]], hunk: &Hunk) -> Option<(Hunk, Vec<String>)> {
    if !hunk.is_pure_insertion() {
        return None;
    }
    let up = |range: &Range<u32>, by: u32| range.start - by..range.end - by;
    let can_slide =
        |&by: &u32| by == 0 || lines[(hunk.after.start - by) as usize] == lines[(hunk.after.end - by) as usize];
    (0..=MAX_SLIDE.min(hunk.before.start).min(hunk.after.start)).take_while(can_slide).find_map(|by| {
        let names = lang::whole_items(path, text, up(&hunk.after, by))?;
        Some((Hunk { before: up(&hunk.before, by), after: up(&hunk.after, by) }, names))
    })
}
