//! `syntax`: conflict markers left in a text file.

use std::ops::Range;

use bstr::ByteSlice;

use crate::conflict::merge::files::{MergedFile, text_of};
use crate::conflict::{Finding, Kind, lines, listed};
use crate::error::Result;

/// How long git's markers are, unless an attribute makes them longer.
const MARKER_SIZE: usize = 7;

pub fn finding(file: &MergedFile, text: &[u8]) -> Result<Option<Finding>> {
    let has_markers = |text: &[u8]| find(text).is_some();
    if !has_markers(text) || file.excused_texts()?.iter().any(|text| has_markers(text)) || was_moved_with_markers(file)?
    {
        return Ok(None);
    }
    let culprits = file.culprits(has_markers)?;
    let names = file.all.names(culprits.iter().map(|part| part.index));
    let message = format!("{} left conflict markers in {}", listed(&names), file.name());
    let mut finding = Finding::new(Kind::Syntax, file.path.clone(), names, message);
    for part in culprits {
        let own = file.all.repo.blob(part.new.id)?;
        finding =
            finding.at_each(find(&own).map(|at| lines::locate(&part.side.name, part.path, &own, at, "left this")));
    }
    Ok(Some(finding))
}

/// A file that shows markers on purpose, such as a test's data, may be renamed.
fn was_moved_with_markers(file: &MergedFile) -> Result<bool> {
    let adders = file.parts.iter().filter(|part| part.old.is_none());
    for deleted in adders.flat_map(|part| &part.side.changes).filter(|change| change.new.is_none()) {
        if text_of(file.all.repo, deleted.old)?.is_some_and(|text| find(&text).is_some()) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The lines of the first conflict, or else of a marker that a hasty edit left behind.
///
/// git puts a label after its outer markers, which tells them from a heading's underline.
fn find(text: &[u8]) -> Option<Range<u32>> {
    if !text.contains_str("<<<<<<< ") && !text.contains_str(">>>>>>> ") {
        return None;
    }
    let mut leftover = None;
    let mut open: Option<(u32, usize, bool)> = None;
    for (at, line) in (0..).zip(text.lines()) {
        let Some(&mark @ (b'<' | b'=' | b'>')) = line.first() else { continue };
        let size = line.iter().take_while(|&&byte| byte == mark).count();
        let label = line[size..].strip_prefix(b" ").map(<[u8]>::trim).filter(|label| !label.is_empty());
        match (mark, label, open) {
            (b'<', Some(_), _) if size >= MARKER_SIZE => open = Some((at, size, false)),
            (b'=', None, Some((start, wanted, _))) if size == wanted => open = Some((start, size, true)),
            (b'>', Some(_), Some((start, wanted, true))) if size == wanted => return Some(start..at + 1),
            _ => {}
        }
        if mark != b'=' && size == MARKER_SIZE && label.is_some_and(|label| !label.contains(&b' ')) {
            leftover = leftover.or(Some(at..at + 1));
        }
    }
    leftover
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(lines: &[&str]) -> Option<Range<u32>> {
        find(lines.join("\r\n").as_bytes())
    }

    #[test]
    fn whole_conflicts_and_leftovers_are_found() {
        assert_eq!(
            found(&["a", "<<<<<<< Updated upstream", "b", "=======", "c", ">>>>>>> Stashed changes"]),
            Some(1..6)
        );
        assert_eq!(found(&["<<<<<<<<<< ours", "||||||||||", "==========", ">>>>>>>>>> theirs"]), Some(0..4));
        assert_eq!(found(&["a", "b", ">>>>>>> teams/1/api"]), Some(2..3));
    }

    #[test]
    fn underlines_banners_and_quotes_are_not_markers() {
        assert_eq!(found(&["Install", "<<<<<<<", "Options", "=======", "Credits", ">>>>>>> "]), None);
        assert_eq!(found(&["<<<<<<<<<< START", "=======", ">>>>>>>>>> END"]), None);
        assert_eq!(found(&[">>>>>>> as I said before", "    <<<<<<< HEAD"]), None);
    }
}
