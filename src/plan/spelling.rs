//! Guessing what a misspelt word meant.

use itertools::Itertools;

/// The known word that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(200).collect();
    let likeness = |word: &str| {
        let word = word.to_lowercase();
        let is_part = typed.len() > 3 && word.len() > 3 && (word.contains(&typed) || typed.contains(&word));
        strsim::normalized_damerau_levenshtein(&typed, &word).max(if is_part { 0.6 } else { 0.0 })
    };
    let scored = known.into_iter().map(|word| (likeness(word), word)).filter(|(score, _)| *score >= 0.6);
    scored.min_by(|one, other| other.0.total_cmp(&one.0)).map(|(_, word)| word)
}

pub fn suggest(typed: &str, known: &[&str]) -> String {
    match closest(typed, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => format!("use one of: {}", known.iter().take(20).join(", ")),
    }
}
