//! Taking what `setup` or `test` changed back out of a file that the member may have edited too.

use bstr::ByteSlice;
use imara_diff::sources::byte_lines;
use imara_diff::{Algorithm, Diff, InternedInput};
use itertools::Itertools;

use crate::git::{Blob, Change, EntryKind, Repo};

/// The file as it is `now`, without the `noise`. If the member rewrote those very lines, the file stays as it is.
pub fn without(repo: &Repo, noise: &Change, now: Option<Blob>) -> Option<Blob> {
    if now == noise.new {
        return noise.old;
    }
    by_merging(repo, noise, now).or_else(|| by_lines(repo, noise, now?)).or(now)
}

fn by_merging(repo: &Repo, noise: &Change, now: Option<Blob>) -> Option<Blob> {
    let path = noise.path.as_bstr();
    let alone = |blob| repo.edit_tree(repo.empty_tree(), [(path, blob)]).ok();
    let merge = repo.merge_trees(alone(noise.new)?, alone(noise.old)?, alone(now)?, ["start", "member"]).ok()?;
    merge.conflicts.is_empty().then(|| repo.entry_at(merge.tree, path).ok()??.blob())?
}

/// A merge refuses changes that merely touch, as when both add to the end of a file.
fn by_lines(repo: &Repo, noise: &Change, now: Blob) -> Option<Blob> {
    let text = |blob: Blob| {
        let is_file = !matches!(blob.kind, EntryKind::Symlink | EntryKind::Submodule);
        is_file.then(|| repo.blob(blob.id).ok())?.filter(|content| !content.contains(&0))
    };
    let both = apply_both(&text(noise.new?)?, [&text(noise.old?)?, &text(now)?])?;
    Some(Blob { id: repo.write_blob(&both).ok()?, ..now })
}

/// `base` with the changes of both sides; none if they change the same line.
fn apply_both(base: &[u8], sides: [&[u8]; 2]) -> Option<Vec<u8>> {
    let edits = sides.into_iter().flat_map(|side| {
        let lines = side.lines_with_terminator().collect_vec();
        let diff = Diff::compute(Algorithm::Histogram, &InternedInput::new(byte_lines(base), byte_lines(side)));
        let edits = diff.hunks().map(|hunk| {
            let written = lines[hunk.after.start as usize..hunk.after.end as usize].concat();
            (hunk.before.start as usize, hunk.before.end as usize, written)
        });
        edits.collect_vec()
    });
    let base = base.lines_with_terminator().collect_vec();
    let (mut pieces, mut reached) = (Vec::new(), 0);
    for (start, end, written) in edits.sorted_by_key(|&(start, end, _)| (start, end)).dedup() {
        pieces.extend([base.get(reached..start)?.concat(), written]);
        reached = end;
    }
    pieces.push(base[reached..].concat());
    pieces.retain(|piece| !piece.is_empty());
    // A last line with no newline must not run into what follows.
    let unterminated = pieces.iter_mut().rev().skip(1).filter(|piece| !piece.ends_with(b"\n"));
    unterminated.for_each(|piece| piece.push(b'\n'));
    Some(pieces.concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn both(base: &str, sides: [&str; 2]) -> Option<String> {
        apply_both(base.as_bytes(), sides.map(str::as_bytes)).map(|text| String::from_utf8(text).unwrap())
    }

    #[test]
    fn changes_that_touch_are_both_applied_and_changes_to_one_line_are_not() {
        assert_eq!(both("a\ns\n", ["a\n", "a\ns\nm\n"]).unwrap(), "a\nm\n");
        assert_eq!(both("s\nb\n", ["a\nb\n", "s\nm\n"]).unwrap(), "a\nm\n");
        assert_eq!(both("s\n", ["a", "s\nm\n"]).unwrap(), "a\nm\n");
        assert_eq!(both("a\ns\n", ["a\n", "a\nm\n"]), None);
    }
}
