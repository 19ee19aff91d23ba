//! Text made fit to show.

/// Drops escape sequences and control characters, other than newlines and tabs.
pub fn plain(text: &str) -> String {
    let visible = anstream::adapter::strip_str(text).flat_map(str::chars);
    visible.filter(|c| !c.is_control() || matches!(c, '\n' | '\t')).collect()
}

/// On one line, and cut short.
pub fn clipped(text: &str, chars: usize) -> String {
    itertools::join(text.split_whitespace(), " ").chars().take(chars).collect()
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few, and how many more there are.
pub fn some_of(all: impl ExactSizeIterator<Item = impl std::fmt::Display>) -> String {
    const SHOWN: usize = 10;
    let more = (all.len() > SHOWN).then(|| format!("and {} more", all.len() - SHOWN));
    itertools::join(all.take(SHOWN).map(|one| one.to_string()).chain(more), ", ")
}
