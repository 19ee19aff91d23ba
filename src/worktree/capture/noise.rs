//! Taking what `setup` or `test` changed back out of a file that the member may have edited too.

use std::ops::Range;

use bstr::ByteSlice;
use imara_diff::{Algorithm, Diff, InternedInput};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::git::{Blob, Change, Repo};

/// What is left of a file without the noise.
pub enum Rest {
    Work(Option<Blob>),
    /// The member's own lines in a file that the noise made. They mean nothing without it.
    Scraps(Blob),
    /// Both changed a file that is no text, or the member changed a line that the noise had moved.
    Mixed,
}

/// Where the member rewrote the very words of the noise, its own stand.
pub fn without(repo: &Repo, noise: &Change, now: Option<Blob>) -> Rest {
    let (Some(noisy), Some(now)) = (noise.new, now) else {
        return Rest::Work(if now == noise.new { noise.old } else { now });
    };
    let kind = match noise.old {
        Some(clean) if now.kind == noisy.kind => clean.kind,
        _ => now.kind,
    };
    if now.id == noisy.id {
        return Rest::Work(noise.old.map(|clean| Blob { kind, ..clean }));
    }
    if !(noisy.kind.is_file() && now.kind.is_file()) || noise.old.is_some_and(|clean| clean.id == now.id) {
        return Rest::Work(Some(now));
    }
    let text = |blob: Blob| repo.blob(blob.id).ok().filter(|content| !content.contains(&0));
    let cleaned = || {
        let clean = noise.old.map_or(Some(Vec::new()), text)?;
        repo.write_blob(&undo(&text(noisy)?, &clean, &text(now)?)?).ok()
    };
    // As after `git checkout FILE`.
    let has_dropped_it = |clean: Blob| {
        repo.distance(Some(clean), Some(now)) < repo.distance(Some(noisy), Some(now))
            && (&repo.lines_of(Some(noisy)) - &repo.lines_of(Some(clean))).is_disjoint(&repo.lines_of(Some(now)))
    };
    match noise.old {
        Some(clean) if clean.id == noisy.id || has_dropped_it(clean) => Rest::Work(Some(Blob { kind, ..now })),
        Some(_) => cleaned().map_or(Rest::Mixed, |id| Rest::Work(Some(Blob { id, kind }))),
        None => match cleaned() {
            Some(id) if id == now.id => Rest::Work(Some(now)),
            id => Rest::Scraps(Blob { id: id.unwrap_or(now.id), kind }),
        },
    }
}

/// Some lines or words, and the text that takes their place.
type Edit = (Range<usize>, Vec<u8>);

/// `now`, which was made from `noisy`, as if it had been made from `clean`. None if the member changed a moved line.
fn undo(noisy: &[u8], clean: &[u8], now: &[u8]) -> Option<Vec<u8>> {
    let [noisy, clean, now] = [noisy, clean, now].map(|text| text.lines_with_terminator().collect_vec());
    let (undoing, own) = (edits(&noisy, &clean), edits(&noisy, &now));
    let put_back: FxHashSet<_> =
        undoing.iter().flat_map(|(_, text)| text.lines()).filter(|line| !line.trim().is_empty()).collect();
    let taken_out: FxHashSet<_> = undoing.iter().flat_map(|(at, _)| at.clone()).collect();
    let is_moved = |line: usize| taken_out.contains(&line) && noisy[line].lines().any(|line| put_back.contains(line));
    if own.iter().flat_map(|(at, _)| at.clone()).any(is_moved) {
        return None;
    }
    let mut pieces = apply_both(&noisy, undoing.into_iter().flat_map(line_by_line).collect(), own, undo_words);
    pieces.retain(|piece| !piece.is_empty());
    // A last line with no newline must not run into what follows.
    let unterminated = pieces.iter_mut().rev().skip(1).filter(|piece| !piece.ends_with(b"\n"));
    unterminated.for_each(|piece| piece.push(b'\n'));
    Some(pieces.concat())
}

fn undo_words(noisy: &[u8], clean: &[u8], now: Vec<u8>) -> Vec<u8> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-.+/".contains(byte);
    let words = |text| <[u8]>::chunk_by(text, |one, next| is_word(one) && is_word(next)).collect_vec();
    let noisy = words(noisy);
    apply_both(&noisy, edits(&noisy, &words(clean)), edits(&noisy, &words(&now)), |_, _, own| own).concat()
}

fn edits(before: &[&[u8]], after: &[&[u8]]) -> Vec<Edit> {
    let mut input = InternedInput::default();
    input.update_before(before.iter().copied());
    input.update_after(after.iter().copied());
    let span = |range: Range<u32>| range.start as usize..range.end as usize;
    let diff = Diff::compute(Algorithm::Histogram, &input);
    diff.hunks().map(|hunk| (span(hunk.before), after[span(hunk.after)].concat())).collect()
}

/// So that a member's edit to one line does not keep the noise in those around it.
fn line_by_line((lines, text): Edit) -> Vec<Edit> {
    let mut rest = text.lines_with_terminator();
    let last = lines.end.saturating_sub(1).max(lines.start);
    let mut single =
        (lines.start..last).map(|line| (line..line + 1, rest.next().unwrap_or_default().to_vec())).collect_vec();
    single.push((last..lines.end, bstr::concat(rest)));
    single
}

/// The pieces of `base` with both lists of edits. Where they overlap, `settle` is given that part of the base, the
/// same with the undoing, and the member's own version.
fn apply_both(
    base: &[&[u8]],
    mut undoing: Vec<Edit>,
    own: Vec<Edit>,
    settle: impl Fn(&[u8], &[u8], Vec<u8>) -> Vec<u8>,
) -> Vec<Vec<u8>> {
    // The member has put back what the noise had removed.
    undoing.retain(|(at, text)| {
        let touching = || own[own.partition_point(|(theirs, _)| theirs.end < at.start)..].first();
        !at.is_empty() || !touching().is_some_and(|(theirs, own)| theirs.start <= at.start && has_most_of(own, text))
    });
    let mut undoing = undoing.into_iter().peekable();
    let (mut pieces, mut reached) = (Vec::new(), 0);
    for (at, text) in own {
        let before = undoing.peeking_take_while(|(undone, _)| undone.end <= at.start);
        pieces.extend(apply(base, reached..at.start, before));
        let within = undoing.peeking_take_while(|(undone, _)| undone.start < at.end).collect_vec();
        pieces.push(match within.is_empty() {
            true => text,
            false => settle(&base[at.clone()].concat(), &apply(base, at.clone(), within).concat(), text),
        });
        reached = at.end;
    }
    pieces.extend(apply(base, reached..base.len(), undoing));
    pieces
}

fn has_most_of(text: &[u8], other: &[u8]) -> bool {
    let lines: FxHashSet<_> = text.lines().collect();
    2 * other.lines().filter(|line| lines.contains(line)).count() >= other.lines().count()
}

/// A part of `base`, with those of the edits that lie wholly in it.
fn apply(base: &[&[u8]], part: Range<usize>, edits: impl IntoIterator<Item = Edit>) -> Vec<Vec<u8>> {
    let (mut pieces, mut reached) = (Vec::new(), part.start);
    for (at, text) in edits.into_iter().filter(|(at, _)| part.start <= at.start && at.end <= part.end) {
        pieces.extend([base[reached..at.start].concat(), text]);
        reached = at.end;
    }
    pieces.push(base[reached..part.end].concat());
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    fn undone(noisy: &str, clean: &str, now: &str) -> String {
        String::from_utf8(undo(noisy.as_bytes(), clean.as_bytes(), now.as_bytes()).unwrap()).unwrap()
    }

    #[test]
    fn noise_is_taken_out_right_beside_the_members_lines() {
        assert_eq!(undone("a\ns\n", "a\n", "a\ns\nm\n"), "a\nm\n");
        assert_eq!(undone("s\nb\n", "a\nb\n", "s\nm\n"), "a\nm\n");
        assert_eq!(undone("s\n", "a", "s\nm\n"), "a\nm\n");
        assert_eq!(undone("a\ns\nt\nu\n", "a\n", "a\ns\nm\nu\n"), "a\nm\n");
    }

    #[test]
    fn and_within_a_line_that_the_member_changed() {
        assert_eq!(
            undone("key: 'abc'\nn: 1\n", "key: 'none'\nn: 1\n", "key: \"abc\"\nn: 2\n"),
            "key: \"none\"\nn: 2\n"
        );
    }

    #[test]
    fn the_members_own_words_stand() {
        assert_eq!(undone("a\ns\n", "a\n", "a\nm\n"), "a\nm\n");
        assert_eq!(undone("key: abc\n", "key: none\n", "key: mine\n"), "key: mine\n");
    }

    #[test]
    fn a_line_that_the_member_has_put_back_is_there_once() {
        assert_eq!(undone("a\n", "a\nb\n", "a\nb\nm\n"), "a\nb\nm\n");
        assert_eq!(undone("a\n", "a\nb\nc\n", "a\nb\nC\n"), "a\nb\nC\n");
    }
}
