//! Colours, and other people's text made safe for a terminal.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use crate::query::Stage;
use crate::text::plain;

pub const ERROR: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const HINT: Style = AnsiColor::Cyan.on_default().bold();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

/// The output streams drop the colour again for pipes and under `NO_COLOR`.
pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// Like [`plain`], with every run of white space as one blank.
pub fn one_line(text: &str) -> String {
    itertools::join(plain(text).split_whitespace(), " ")
}

/// The width of the terminal on standard output, or a generous one if there is none.
pub fn columns() -> usize {
    let columns = rustix::termios::tcgetwinsize(std::io::stdout()).map_or(0, |size| size.ws_col.into());
    if columns == 0 { annotate_snippets::renderer::DEFAULT_TERM_WIDTH } else { columns }
}

/// The length of the longest stage's name.
pub const STAGE_WIDTH: usize = 8;

pub fn of_stage(stage: Stage) -> Style {
    match stage {
        Stage::Running => WARNING,
        Stage::Manual => HINT,
        Stage::Failed | Stage::Held => ERROR,
        Stage::Waiting | Stage::Replaced => DIM,
        Stage::Finished => BOLD,
        Stage::Merged | Stage::Landed => GOOD,
    }
}

/// The stage's name in colour, set to the right of a column.
pub fn stage_cell(stage: Stage) -> String {
    paint(of_stage(stage), format!("{:>STAGE_WIDTH$}", stage.name()))
}
