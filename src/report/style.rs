//! Colours, and other people's text made safe for a terminal.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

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

/// Drops escape sequences and control characters, other than newlines and tabs.
pub fn plain(text: &str) -> String {
    let visible = anstream::adapter::strip_str(text).flat_map(str::chars);
    visible.filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).collect()
}
