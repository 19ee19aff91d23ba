//! The figures, for people.

use itertools::Itertools;

use super::times::{Timed, Times};
use super::{Figures, RETRY_WARNING, Stats};
use crate::report::figures::{count, time};
use crate::report::style::{BOLD, DIM, WARNING, paint};

const SHOWN_OUTLIERS: usize = 3;

impl Stats {
    pub fn draw(&self) -> String {
        if self.days.is_empty() {
            return "There are no runs to count.".into();
        }
        let days = self.days.iter().map(|day| day.figures.draw(&day.date.to_string()));
        days.chain((self.days.len() > 1).then(|| self.total.draw(&format!("all {} days", self.days.len()))))
            .join("\n\n")
    }
}

impl Figures {
    fn draw(&self, title: &str) -> String {
        let mut rows = Vec::new();
        if let Some(Times { min_ms, median_ms, p90_ms, max_ms, outliers, .. }) = &self.task_times {
            let [min, median, p90, max] = [min_ms, median_ms, p90_ms, max_ms].map(|&ms| time(ms));
            rows.push(("task times", format!("min {min}, median {median}, 90% within {p90}, max {max}")));
            rows.extend(outliers.iter().take(SHOWN_OUTLIERS).map(|outlier| ("outlier", describe(outlier))));
            rows.push(("time saved", self.saving()));
        }
        rows.extend(self.tokens.describe().map(|tokens| ("tokens", tokens)));
        if self.members > 0 {
            let members = count(self.members, "member");
            rows.push(("retried", format!("{} of {members} ({:.0}%)", self.retried, self.retry_rate * 100.0)));
            let kinds = self.conflicts.iter().map(|(kind, number)| format!("{number} {}", kind.name())).join(", ");
            rows.push(("conflicts", if kinds.is_empty() { "none".into() } else { kinds }));
        }
        let (runs, members) = (count(self.runs, "run"), count(self.members, "member"));
        let mut lines = vec![format!("{}: {runs}, {members}, {} landed", paint(BOLD, title), self.landed)];
        lines.extend(rows.iter().map(|(label, text)| format!("  {}  {text}", paint(DIM, format!("{label:10}")))));
        if self.retry_warning {
            let (label, limit) = (paint(WARNING, "warning"), RETRY_WARNING * 100.0);
            lines.push(format!("  {label}: over {limit:.0}% were retried; try smaller tasks or clearer instructions"));
        }
        lines.join("\n")
    }

    fn saving(&self) -> String {
        let saved = u64::try_from(self.saved_ms).map_or_else(|_| "none".into(), time);
        format!("{saved}: {} side by side, {} one after another", time(self.parallel_ms), time(self.serial_ms))
    }
}

fn describe(Timed { run_id, member, attempt, duration_ms }: &Timed) -> String {
    format!("{member} took {} (run {run_id}, attempt {attempt})", time(*duration_ms))
}
