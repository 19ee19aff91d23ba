//! A member's diff, file by file.

use bstr::ByteSlice;
use itertools::Itertools;
use maud::{Markup, html};

use crate::text::plain;

/// Past these limits a browser labours and nobody reads on. `git teams diff` has everything.
const FILE_LINES: usize = 2000;
const MEMBER_LINES: usize = 20_000;
const LINE_CHARS: usize = 1000;
/// A longer diff starts folded.
const OPEN_LINES: usize = 400;

pub fn draw(patch: &[u8]) -> Markup {
    let lines = patch.lines().collect_vec();
    let files = lines.chunk_by(|_, next| !next.starts_with(b"diff --git ")).collect_vec();
    let mut room = MEMBER_LINES;
    let draw = |lines: &&[&[u8]]| {
        let shown = lines.len().min(FILE_LINES).min(room);
        room -= shown;
        file(lines, shown, MEMBER_LINES - room <= OPEN_LINES)
    };
    let files = files.iter().map(draw).collect_vec();
    html! { @for file in files { (file) } }
}

fn file(lines: &[&[u8]], shown: usize, open: bool) -> Markup {
    let text = |line: &[u8]| plain(&line.chars().take(LINE_CHARS).collect::<String>());
    let (head, hunks) = lines.split_at(lines.iter().position(|line| line.starts_with(b"@@")).unwrap_or(lines.len()));
    let field = |name: &str| head.iter().find_map(|line| line.strip_prefix(name.as_bytes()));
    // Without a rename, the first line names the file twice.
    let twice = field("diff --git ").unwrap_or_default();
    let name = field("rename to ").unwrap_or(&twice[..twice.len() / 2]);
    let is_news = |line: &&&[u8]| !["diff ", "index ", "--- ", "+++ "].iter().any(|start| line.starts_with_str(start));
    let signs = |sign: &[u8]| hunks.iter().filter(|line| line.starts_with(sign)).count();
    html! {
        details .file open[open] {
            summary { code { (text(name)) } " " ins { "+" (signs(b"+")) } " " del { "−" (signs(b"-")) } }
            pre {
                @for line in head.iter().filter(is_news) { span .quiet { (text(line)) "\n" } }
                @for line in hunks.iter().take(shown) {
                    @match line.first() {
                        Some(b'+') => ins { (text(line)) "\n" },
                        Some(b'-') => del { (text(line)) "\n" },
                        Some(b' ') => span { (text(line)) "\n" },
                        _ => span .quiet { (text(line)) "\n" },
                    }
                }
                @if hunks.len() > shown { span .quiet { (hunks.len() - shown) " more lines: see `git teams diff`" } }
            }
        }
    }
}
