//! The figures, for people.

use itertools::Itertools;

use super::figures::time;
use super::style::{BOLD, DIM, WARNING, paint};
use super::trace;
use crate::query::stats::{Figures, RETRY_WARNING, Stats, Timed, Times};
use crate::text::count;

const SHOWN_OUTLIERS: usize = 3;

pub fn draw(stats: &Stats) -> String {
    if stats.days.is_empty() {
        return "There are no runs to count.".into();
    }
    let days = stats.days.iter().map(|day| section(&day.figures, &day.date.to_string()));
    days.chain((stats.days.len() > 1).then(|| section(&stats.total, &format!("all {} days", stats.days.len()))))
        .join("\n\n")
}

fn section(figures: &Figures, title: &str) -> String {
    let mut rows = Vec::new();
    if let Some(Times { min_ms, median_ms, p90_ms, max_ms, outliers, .. }) = &figures.task_times {
        let [min, median, p90, max] = [min_ms, median_ms, p90_ms, max_ms].map(|&ms| time(ms));
        rows.push(("task times", format!("min {min}, median {median}, 90% within {p90}, max {max}")));
        rows.extend(outliers.iter().take(SHOWN_OUTLIERS).map(|outlier| ("outlier", describe(outlier))));
        rows.push(("time saved", saving(figures)));
    }
    rows.extend(trace::spending(&figures.tokens).map(|tokens| ("tokens", tokens)));
    if figures.members > 0 {
        let members = count(figures.members, "member");
        rows.push(("retried", format!("{} of {members} ({:.0}%)", figures.retried, figures.retry_rate * 100.0)));
        let kinds = figures.conflicts.iter().map(|(kind, number)| format!("{number} {}", kind.name())).join(", ");
        rows.push(("conflicts", if kinds.is_empty() { "none".into() } else { kinds }));
    }
    let (runs, members) = (count(figures.runs, "run"), count(figures.members, "member"));
    let mut lines = vec![format!("{}: {runs}, {members}, {} landed", paint(BOLD, title), figures.landed)];
    lines.extend(rows.iter().map(|(label, text)| format!("  {}  {text}", paint(DIM, format!("{label:10}")))));
    if figures.retry_warning {
        let (label, limit) = (paint(WARNING, "warning"), RETRY_WARNING * 100.0);
        lines.push(format!("  {label}: over {limit:.0}% were retried; try smaller tasks or clearer instructions"));
    }
    lines.join("\n")
}

fn saving(figures: &Figures) -> String {
    let saved = u64::try_from(figures.saved_ms).map_or_else(|_| "none".into(), time);
    format!("{saved}: {} side by side, {} one after another", time(figures.parallel_ms), time(figures.serial_ms))
}

fn describe(Timed { run_id, member, attempt, duration_ms }: &Timed) -> String {
    format!("{member} took {} (run {run_id}, attempt {attempt})", time(*duration_ms))
}
