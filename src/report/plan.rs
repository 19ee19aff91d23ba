//! A plan's preview, for people.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

use super::figures::amount;
use super::style::{BOLD, DIM, HINT, WARNING, paint};
use crate::plan::{MemberPreview, Preview};
use crate::text::{count, plain};

/// How many entries of a list are shown. `--json` has them all.
const SHOWN: usize = 12;
const LIST_WIDTH: usize = 84;

pub fn draw(preview: &Preview) -> String {
    let Preview { members, waves, .. } = preview;
    let mut lines = Vec::from_iter(preview.goal.as_deref().map(|goal| paint(BOLD, plain(goal))));
    lines.push(format!(
        "{} in {}, up to {} at a time, from {} ({}) into {}; a brief may take {} tokens",
        count(members.len(), "member"),
        count(waves.len(), "wave"),
        preview.max_workers,
        plain(&preview.base),
        preview.commit.short(),
        plain(&preview.into),
        amount(preview.context_budget),
    ));
    let width = members.iter().map(|member| member.name.width()).max().unwrap_or(0);
    for (wave, number) in waves.iter().zip(1..) {
        lines.push(format!("\n{}", paint(BOLD, format_args!("wave {number}"))));
        lines.extend(members.iter().filter(|it| wave.contains(&it.name)).map(|member| draw_member(member, width)));
    }
    if !preview.outside_users.is_empty() {
        let title = "outside every scope, but using what is inside one (no member could mend these)";
        lines.push(format!("\n{}", paint(BOLD, title)));
        let users = preview
            .outside_users
            .iter()
            .map(|(user, used)| format!("{user} imports {}", shorten(used.iter().cloned(), 2).join(", ")));
        lines.extend(shorten(users, SHOWN).map(|line| format!("  {}", plain(&line))));
    }
    lines.push(String::new());
    lines.extend(preview.advice.iter().map(|it| format!("{}: {}", paint(HINT, "advice"), plain(&it.message))));
    lines.extend(preview.warnings.iter().map(|text| format!("{}: {}", paint(WARNING, "warning"), plain(text))));
    lines.join("\n")
}

fn draw_member(member: &MemberPreview, width: usize) -> String {
    let scope = match (&member.files, member.scope_tokens) {
        (Some(files), _) if files.is_empty() => format!("new files in {}", member.scope),
        (Some(files), Some(size)) => format!("{}, {} tokens", count(files.len(), "file"), amount(size)),
        _ => "any file".to_owned(),
    };
    let padding = " ".repeat(width - member.name.width());
    let (name, brief) = (paint(BOLD, &member.name), amount(member.brief_tokens));
    let mut text = format!("  {name}{padding}  {:8}  {}; brief {brief} tokens", member.work, plain(&scope));
    let files = member.files.as_deref().unwrap_or_default();
    for (title, items) in [("after", &*member.depends_on), ("files", files), ("context", &member.context)] {
        if !items.is_empty() {
            let lines = wrap(shorten(items.iter().cloned(), SHOWN)).join(&format!("\n{:1$}", "", title.len() + 6));
            text += &format!("\n    {} {}", paint(DIM, format_args!("{title}:")), plain(&lines));
        }
    }
    text
}

fn wrap(items: impl Iterator<Item = String>) -> impl Iterator<Item = String> {
    items.coalesce(|line, item| match line.width() + item.width() < LIST_WIDTH {
        true => Ok(format!("{line}, {item}")),
        false => Err((line + ",", item)),
    })
}

fn shorten(items: impl ExactSizeIterator<Item = String>, most: usize) -> impl Iterator<Item = String> {
    let rest = (items.len() > most).then(|| format!("and {} more", items.len() - most));
    items.take(most).map(|item| item.replace('\n', "\\n")).chain(rest)
}
