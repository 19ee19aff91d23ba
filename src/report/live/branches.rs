//! The view of `check --watch`.

use super::screen::{Screen, Stream, first_lines};
use crate::conflict::check::Check;
use crate::error::Result;
use crate::report::style::{ERROR, paint};
use crate::report::{check, findings};
use crate::text::plain;

pub struct BranchView {
    screen: Screen,
    told: String,
}

impl Default for BranchView {
    fn default() -> Self {
        Self { screen: Screen::new(Stream::Stdout, "{spinner} watching; Ctrl-C stops"), told: String::new() }
    }
}

impl BranchView {
    /// Draws on a terminal, and otherwise prints what differs from the last time. False once nobody reads it.
    pub fn update(&mut self, outcome: &Result<Check>) -> bool {
        let text = match outcome {
            Ok(check) => check::draw(check),
            Err(error) => format!("{}: {}", paint(ERROR, "error"), plain(&error.message)),
        };
        if self.screen.is_terminal() {
            self.draw(&text, outcome.as_ref().ok());
        } else if text != self.told {
            self.screen.tell(&format!("--- {}\n{text}", jiff::ZonedDateTime::now().strftime("%H:%M:%S")));
            self.told = text;
        }
        !self.screen.is_unread()
    }

    fn draw(&self, text: &str, check: Option<&Check>) {
        match check {
            Some(check) if !self.screen.fits(text) => {
                let headlines = check.conflicts.iter().map(findings::headline).collect();
                let mut lines = first_lines(headlines, self.screen.room() - 1, "findings");
                lines.extend(text.lines().last().map(String::from));
                self.screen.show_cut(&lines);
            }
            _ => self.screen.show(text),
        }
        self.screen.bar.tick();
    }
}
