//! Durations as plans and command lines spell them.

use std::time::Duration;

/// Keeps every deadline far from overflowing the clock.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 60 * 60);

/// Reads `90`, `90s`, `10m` or `1h30m`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&text.to_lowercase()).ok(),
    };
    match duration {
        Some(duration) if duration <= LONGEST => Ok(duration),
        Some(_) => Err(format!("`{text}` is longer than a year")),
        None => Err(format!("`{text}` is not a duration such as 90, 90s, 10m or 1h30m")),
    }
}

pub fn format_duration(duration: Duration) -> String {
    humantime::format_duration(duration).to_string().replace(' ', "")
}
