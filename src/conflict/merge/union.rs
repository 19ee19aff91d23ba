//! Keeps both sides where each only added imports or whole definitions at the same place.

use std::ops::Range;

use bstr::{BStr, ByteSlice, ByteVec};

use crate::conflict::lines::{Hunk, Overlay};
use crate::error::Result;
use crate::git::{Cause, MergeConflict, Repo};
use crate::lang;

/// How often one hunk may have the file parsed in search of its items' edges.
const MAX_TRIES: u32 = 16;

/// The file with both sides' additions, ours first. None if the conflict is of any other sort.
pub fn resolve(repo: &Repo, conflict: &MergeConflict) -> Result<Option<Vec<u8>>> {
    if conflict.cause != Cause::Content || lang::Language::of(conflict.path.as_bstr()).is_none() {
        return Ok(None);
    }
    Ok(conflict.texts(repo)?.and_then(|texts| unite(conflict.path.as_bstr(), texts)))
}

/// Lines of the base, and what takes their place.
type Replacement<'t> = (Range<u32>, Vec<&'t [u8]>);

fn unite(path: &BStr, texts: [Vec<u8>; 3]) -> Option<Vec<u8>> {
    let [base, ours, theirs] = texts.map(end_last_line);
    let file = File { path, texts: [&ours, &theirs], overlay: Overlay::new(&base, [&ours, &theirs]) };
    let mut replacements = Vec::new();
    for region in &file.overlay.regions {
        match file.overlay.clash(region) {
            Some(hunks) => replacements.extend(file.keep_both(hunks)?),
            None => replacements.extend((0..2).find_map(|side| Some(file.replacement(side, region.0[side].as_ref()?)))),
        }
    }
    replacements.sort_by_key(|(replaced, _)| replaced.start);
    let mut lines: Vec<&[u8]> = Vec::new();
    let mut next = 0;
    for (replaced, written) in replacements {
        lines.extend(file.overlay.base.get(next..replaced.start as usize)?);
        lines.extend(written);
        next = replaced.end as usize;
    }
    lines.extend(&file.overlay.base[next..]);
    Some(lines.concat()).filter(|text| lang::parses(path, text))
}

/// Without this, adding to a file that lacks its last newline would count as changing its last line.
fn end_last_line(mut text: Vec<u8>) -> Vec<u8> {
    if !text.is_empty() && !text.ends_with(b"\n") {
        text.push_str(if text.contains_str("\r\n") { "\r\n" } else { "\n" });
    }
    text
}

/// Ours is side 0 and theirs side 1.
struct File<'t> {
    path: &'t BStr,
    texts: [&'t [u8]; 2],
    overlay: Overlay<'t>,
}

impl<'t> File<'t> {
    fn replacement(&self, side: usize, hunk: &Hunk) -> Replacement<'t> {
        (hunk.before.clone(), self.overlay.written(side, hunk).to_vec())
    }

    fn keep_both(&self, hunks: [&Hunk; 2]) -> Option<[Replacement<'t>; 2]> {
        let (our_hunk, our_names) = self.added_items(0, hunks[0])?;
        let (their_hunk, their_names) = self.added_items(1, hunks[1])?;
        let (ours, mut theirs) = (self.replacement(0, &our_hunk), self.replacement(1, &their_hunk));
        let is_ours = |name: &String| our_names.contains(name);
        if their_names.iter().any(is_ours) {
            // Two lists of imports may share some. Only in a list of one-line items can a line go without harm.
            self.names_by_line(0, &our_hunk)?;
            let lines = theirs.1.into_iter().zip(self.names_by_line(1, &their_hunk)?);
            let (new, names): (Vec<_>, Vec<_>) = lines.filter(|(line, _)| !ours.1.contains(line)).unzip();
            theirs.1 = Some(new).filter(|_| !names.iter().flatten().any(is_ours))?;
        }
        Some([ours, theirs])
    }

    /// The hunk as an insertion of whole items, with their names. A diff may cut an item in two when it begins like the
    /// next one, with `#[test]` say, so the insertion slides up while that leaves the file the same.
    fn added_items(&self, side: usize, hunk: &Hunk) -> Option<(Hunk, Vec<String>)> {
        let Hunk { before, after } = Some(hunk).filter(|hunk| hunk.is_pure_insertion())?;
        let line = |at: u32| self.overlay.sides[side][at as usize];
        let up = |range: &Range<u32>, by: u32| range.start - by..range.end - by;
        let slides = 0..=MAX_TRIES.min(before.start).min(after.start);
        slides.take_while(|&by| by == 0 || line(after.start - by) == line(after.end - by)).find_map(|by| {
            let names = lang::whole_items(self.path, self.texts[side], up(after, by))?;
            Some((Hunk { before: up(before, by), after: up(after, by) }, names))
        })
    }

    /// What each line defines, if every one is blank or a whole item by itself.
    fn names_by_line(&self, side: usize, hunk: &Hunk) -> Option<Vec<Vec<String>>> {
        let names = |at: u32| {
            let is_blank = self.overlay.sides[side][at as usize].trim().is_empty();
            lang::whole_items(self.path, self.texts[side], at..at + 1).filter(|names| is_blank || !names.is_empty())
        };
        Some(hunk.after.clone()).filter(|lines| lines.len() <= MAX_TRIES as usize)?.map(names).collect()
    }
}
