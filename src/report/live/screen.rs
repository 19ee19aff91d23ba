//! The bottom lines of a terminal, drawn again and again. Where there is no terminal, only what is told appears.

use std::cell::Cell;
use std::io::Write;

use anstream::{AutoStream, ColorChoice};
use console::{Term, measure_text_width, truncate_str};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use itertools::Itertools;

use crate::text::plain;

const DRAWS_PER_SECOND: u8 = 10;

#[derive(Clone, Copy)]
pub enum Stream {
    Stdout,
    Stderr,
}

pub struct Screen {
    term: Term,
    /// Its message is the frame, and its own line the footer.
    pub(super) bar: ProgressBar,
    has_colour: bool,
    is_unread: Cell<bool>,
}

impl Screen {
    /// `footer` is an indicatif template.
    pub fn new(stream: Stream, footer: &str) -> Self {
        let (term, colour) = match stream {
            Stream::Stdout => (Term::buffered_stdout(), AutoStream::choice(&std::io::stdout())),
            Stream::Stderr => (Term::buffered_stderr(), AutoStream::choice(&std::io::stderr())),
        };
        let style = ProgressStyle::with_template(&format!("{{msg}}\n{footer}")).expect("the templates are constant");
        let bar = ProgressBar::with_draw_target(None, ProgressDrawTarget::term(term.clone(), DRAWS_PER_SECOND));
        Self { term, bar: bar.with_style(style), has_colour: colour != ColorChoice::Never, is_unread: Cell::new(false) }
    }

    pub fn is_terminal(&self) -> bool {
        !self.bar.is_hidden()
    }

    /// The other end of the pipe was closed.
    pub fn is_unread(&self) -> bool {
        self.is_unread.get()
    }

    pub fn columns(&self) -> usize {
        usize::from(self.term.size().1).max(1)
    }

    /// How many lines a frame may have, above the footer and the cursor's line.
    pub fn room(&self) -> usize {
        usize::from(self.term.size().0).saturating_sub(2).max(1)
    }

    /// Whether the text, with its long lines wrapped, fits into a frame.
    pub fn fits(&self, text: &str) -> bool {
        let columns = self.columns();
        text.lines().map(|line| measure_text_width(line).div_ceil(columns).max(1)).sum::<usize>() <= self.room()
    }

    /// Replaces the frame.
    pub fn show(&self, text: &str) {
        self.bar.set_message(self.coloured(text));
    }

    /// Replaces the frame with these lines, each cut at the terminal's edge.
    pub fn show_cut(&self, lines: &[String]) {
        let columns = self.columns();
        self.show(&lines.iter().map(|line| truncate_str(line, columns, "…")).join("\n"));
    }

    /// Prints text that stays, above the frame.
    pub fn tell(&self, text: &str) {
        let mut term = &self.term;
        let written = self.bar.suspend(|| writeln!(term, "{}", self.coloured(text)).and_then(|()| term.flush()));
        self.is_unread.set(written.is_err());
    }

    fn coloured(&self, text: &str) -> String {
        if self.has_colour { text.to_owned() } else { plain(text) }
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

/// At most `room` of the lines. The last then says how many of these `things` are left out.
pub fn first_lines(mut lines: Vec<String>, room: usize, things: &str) -> Vec<String> {
    if lines.len() > room {
        let left_out = lines.split_off(room.saturating_sub(1)).len();
        lines.extend((room > 0).then(|| format!("… and {left_out} more {things}")));
    }
    lines
}
