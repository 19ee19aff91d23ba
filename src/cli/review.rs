//! `review: human`: shows the digests and asks.

use std::io::IsTerminal;

use super::Output;
use crate::report::style;
use crate::review::{Answer, Decision, Digest};
use crate::text::plain;

/// Reads the answer from standard input. With none there, nothing lands.
pub fn ask_human(digests: &[Digest], out: &Output) -> Answer {
    for digest in digests {
        out.note(format_args!("{}\n", plain(&digest.to_string())));
    }
    out.note(style::paint(style::BOLD, "Land this? Type y, n, or the names of members to hold back:"));
    let mut answer = String::new();
    match std::io::stdin().read_line(&mut answer) {
        Ok(0) if !std::io::stdin().is_terminal() => {
            Decision::Unclear("`review: human` needs an answer, and there is no terminal to ask at".to_owned()).into()
        }
        _ => Decision::from_person(&answer, digests).into(),
    }
}
