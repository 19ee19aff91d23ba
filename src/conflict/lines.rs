//! Which lines differ between versions of a file. Lines are counted from 0 here.

use std::ops::Range;

use bstr::ByteSlice;
pub use imara_diff::Hunk;
use imara_diff::sources::byte_lines;
use imara_diff::{Algorithm, Diff, InternedInput};
use itertools::Itertools;

use super::Location;

/// git's own test: a NUL near the start.
pub fn is_binary(content: &[u8]) -> bool {
    content[..content.len().min(8000)].contains(&0)
}

/// The changed stretches, each as far down as it can slide, which is where git's merge puts them.
pub fn hunks(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    hunks_by(Algorithm::Histogram, old, new)
}

/// As `hunks`, where they need not be the merge's. Those take quadratic time if a long file changes all over.
pub fn quick_hunks(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    hunks_by(Algorithm::Myers, old, new)
}

fn hunks_by(algorithm: Algorithm, old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let input = InternedInput::new(byte_lines(old), byte_lines(new));
    let mut diff = Diff::compute(algorithm, &input);
    diff.postprocess_no_heuristic(&input);
    diff.hunks().collect()
}

/// Where an old line is in the new version. If it was changed, the error holds where its replacement starts.
pub fn follow(hunks: &[Hunk], line: u32) -> Result<u32, u32> {
    match hunks.iter().rfind(|hunk| hunk.before.start <= line) {
        None => Ok(line),
        Some(hunk) if line < hunk.before.end => Err(hunk.after.start),
        Some(hunk) => Ok(line - hunk.before.end + hunk.after.end),
    }
}

/// A location for some lines of `text`. An empty range, left by a deletion, stands for the line after it.
pub fn locate(member: &str, file: &[u8], text: &[u8], lines: Range<u32>, label: impl Into<String>) -> Location {
    let last = text.lines().count().max(1) as u32;
    let first = (lines.start + 1).min(last);
    Location::new(member, file, text, first, lines.end.clamp(first, last), label)
}

/// What a hunk does, as a label.
pub fn verb(hunk: &Hunk) -> &'static str {
    match (hunk.before.is_empty(), hunk.after.is_empty()) {
        (true, _) => "added this",
        (_, true) => "deleted lines here",
        _ => "changed this",
    }
}

/// Two edited versions of one base, laid over each other.
pub struct Overlay<'t> {
    pub base: Vec<&'t [u8]>,
    /// Our lines and theirs.
    pub sides: [Vec<&'t [u8]>; 2],
    pub regions: Vec<Region>,
}

/// A stretch of the base where hunks touch, with all of each side's hunks there as one.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Region(pub [Option<Hunk>; 2]);

impl<'t> Overlay<'t> {
    pub fn new(base: &'t [u8], sides: [&'t [u8]; 2]) -> Self {
        let tagged = |side: usize| hunks(base, sides[side]).into_iter().map(move |hunk| (side, hunk));
        let mut regions: Vec<Region> = Vec::new();
        let mut reach = None;
        for (side, hunk) in tagged(0).merge_by(tagged(1), |a, b| a.1.before.start <= b.1.before.start) {
            if reach < Some(hunk.before.start) {
                regions.push(Region::default());
            }
            reach = reach.max(Some(hunk.before.end));
            let whole = regions.last_mut().expect("pushed above").0[side].get_or_insert(hunk.clone());
            (whole.before.end, whole.after.end) = (hunk.before.end, hunk.after.end);
        }
        let split = |text: &'t [u8]| text.lines_with_terminator().collect();
        Self { base: split(base), sides: sides.map(split), regions }
    }

    pub fn written(&self, side: usize, hunk: &Hunk) -> &[&'t [u8]] {
        &self.sides[side][hunk.after.start as usize..hunk.after.end as usize]
    }

    /// The merged text, with this side's lines wherever the two clash.
    pub fn favouring(&self, side: usize) -> Vec<u8> {
        let (mut lines, mut next) = (Vec::<&[u8]>::new(), 0);
        for region in &self.regions {
            let Some((side, hunk)) =
                [side, 1 - side].into_iter().find_map(|side| Some((side, region.0[side].as_ref()?)))
            else {
                continue;
            };
            lines.extend(&self.base[next..hunk.before.start as usize]);
            lines.extend(self.written(side, hunk));
            next = hunk.before.end as usize;
        }
        [lines.concat(), self.base[next..].concat()].concat()
    }

    /// Both sides' hunks, if both changed the region, and not in the same way.
    pub fn clash<'r>(&self, region: &'r Region) -> Option<[&'r Hunk; 2]> {
        let [Some(ours), Some(theirs)] = &region.0 else { return None };
        (ours.before != theirs.before || self.written(0, ours) != self.written(1, theirs)).then_some([ours, theirs])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn clashes(base: &str, ours: &str, theirs: &str) -> Vec<[Range<u32>; 2]> {
        let [base, ours, theirs] = [base, ours, theirs].map(|text| text.replace(' ', "\n") + "\n");
        let overlay = Overlay::new(base.as_bytes(), [ours.as_bytes(), theirs.as_bytes()]);
        overlay.regions.iter().filter_map(|region| overlay.clash(region)).map(|c| c.map(|h| h.after.clone())).collect()
    }

    #[test]
    fn touching_lines_clash_and_distant_or_equal_edits_do_not() {
        assert_eq!(clashes("a b c d", "new a B c d", "a b C d"), [[2..3, 2..3]]);
        assert_eq!(clashes("a b c d", "a x y b c d", "a z b c d"), [[1..3, 1..2]]);
        assert_eq!(clashes("a b c d", "a c d", "a B c d"), [[1..1, 1..2]]);
        assert!(clashes("a b c d", "A b c d", "a b C d").is_empty());
        assert!(clashes("a b c d", "a B c d", "a B c D").is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_line_that_is_followed_reads_the_same(old in "([a-d]\n){0,12}", new in "([a-d]\n){0,12}") {
            let hunks = hunks(old.as_bytes(), new.as_bytes());
            for (at, line) in (0..).zip(old.lines()) {
                if let Ok(there) = follow(&hunks, at) {
                    prop_assert_eq!(new.lines().nth(there as usize), Some(line));
                }
            }
        }
    }
}
