//! Tells a migration and its number from a path.

use bstr::ByteSlice;
use itertools::Itertools;

use crate::paths;

/// What migration tools can run. Notes and data beside the migrations are numbered at will.
const SCRIPTS: &[&str] =
    &["sql", "cql", "py", "rb", "go", "rs", "js", "cjs", "mjs", "ts", "exs", "cs", "php", "java", "kt"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scheme {
    /// The form belongs to a tool that refuses a repeated number: Flyway, golang-migrate, Rails.
    Strict,
    Django,
    /// A numbered script or folder among migrations: sqlx, diesel, Prisma, goose, Knex and many more.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Migration {
    pub scheme: Scheme,
    /// The number as it is written.
    pub shown: String,
    /// The name without extensions, which the files of one migration share.
    pub name: String,
    is_down: bool,
}

impl Migration {
    pub fn at(path: &[u8], is_folder: bool) -> Option<Self> {
        let (folder, file) = paths::split(path);
        let (folder, file) = (folder.to_str_lossy().to_lowercase(), file.to_str().ok()?);
        let extension = file.rsplit_once('.').map_or("", |(_, extension)| extension);
        if !is_folder
            && SCRIPTS.contains(&extension)
            && let Some(flyway) = Self::flyway(file)
        {
            return Some(flyway);
        }
        let name = if is_folder { file } else { file.split('.').next()? };
        let suffixes = &file[name.len()..];
        let parent = folder.rsplit('/').next()?;
        let shown = leading_number(name, is_folder)?;
        let scheme =
            if suffixes.contains(".up.") || suffixes.contains(".down.") || parent == "migrate" && suffixes == ".rb" {
                Scheme::Strict
            } else if parent == "migrations" && suffixes == ".py" && shown.len() == 4 {
                Some(Scheme::Django).filter(|_| !name.contains("_squashed_"))?
            } else {
                let is_test = name.ends_with("_test") || suffixes.contains(".test.") || suffixes.contains(".spec.");
                let is_script = is_folder || SCRIPTS.contains(&extension) && !is_test;
                // Outside SQL, tools that put a day before the name go by the whole name.
                let is_day = shown.len() == 8 && shown.starts_with("20") && extension != "sql";
                Some(Scheme::Unknown).filter(|_| holds_migrations(&folder, is_folder) && is_script && !is_day)?
            };
        let undoes = |word: &str| ["down", "undo", "rollback"].contains(&word);
        let is_down = suffixes.split('.').any(undoes)
            || scheme == Scheme::Unknown && name.rsplit(['_', '-']).next().is_some_and(undoes);
        Some(Self { scheme, shown: shown.to_owned(), name: name.to_owned(), is_down })
    }

    /// `V1_2__name.sql`, or `U1_2__name.sql` to undo it.
    fn flyway(file: &str) -> Option<Self> {
        let (version, _) = file.strip_prefix(['V', 'U'])?.split_once("__")?;
        let name = file.rsplit_once('.')?.0.to_owned();
        let is_version = version.split(['.', '_']).all(is_number);
        is_version.then(|| Self {
            scheme: Scheme::Strict,
            shown: version.to_owned(),
            name,
            is_down: file.starts_with('U'),
        })
    }

    /// What two migrations must not share: the number by value, so that 007 is 7 and 1.0 is 1, and the direction.
    pub fn slot(&self) -> (String, bool) {
        let number = self.shown.split(['.', '_', '-']).map(|part| part.trim_start_matches('0')).join(".");
        (number.trim_end_matches('.').to_owned(), self.is_down)
    }
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The digits before the first separator. A spelled-out date is a number only in diesel's `2024-01-31-120000_name/`.
fn leading_number(name: &str, is_folder: bool) -> Option<&str> {
    let mut parts = name.split(['_', '-']);
    let (first, second) = (parts.next().filter(|first| is_number(first))?, parts.next()?);
    match (is_number(second), is_folder) {
        (true, true) => name.split('_').next().filter(|version| version.len() > "2024-01-31".len()),
        // Django numbers with four digits, and its names may start with more.
        (true, false) => Some(first).filter(|first| first.len() == 4 && first.starts_with('0') && second.len() > 2),
        (false, _) => Some(first),
    }
}

/// `folder` is in lower case. Scripts may lie one level down, as in `migrations/postgres` or `alembic/versions`.
fn holds_migrations(folder: &str, of_folders: bool) -> bool {
    let is_named_so =
        |name: &str| name.ends_with("migrations") || ["migration", "migrate", "drizzle", "alembic"].contains(&name);
    let is_prose = folder.split('/').any(|name| ["doc", "docs", "examples", "guides"].contains(&name));
    !is_prose && folder.rsplit('/').take(if of_folders { 1 } else { 2 }).any(is_named_so)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A path that ends in a slash is a folder.
    fn collide(one: &str, another: &str) -> bool {
        let at = |path: &str| Migration::at(path.trim_end_matches('/').as_bytes(), path.ends_with('/'));
        at(one).zip(at(another)).is_some_and(|(one, another)| one.slot() == another.slot() && one.name != another.name)
    }

    #[test]
    fn each_tools_numbers_are_read() {
        for (one, another) in [
            ("sql/V1_2__a.sql", "sql/V1.02.0__b.java"),
            ("app/migrations/0002_2fa.py", "app/migrations/0002_2024_cleanup.py"),
            ("db/000002_a.up.sql", "db/2_b.up.sql"),
            ("db/migrate/20240131120000_a.rb", "db/migrate/20240131120000_b.rb"),
            ("migrations/0002_a.sql", "migrations/0002_b.up.sql"),
            ("migrations/2024-01-31-120000_a/", "migrations/2024-01-31-120000_b/"),
            ("prisma/migrations/20240131120000_a/", "prisma/migrations/20240131120000_b/"),
            ("src/migrations/1706702400000-A.ts", "src/migrations/1706702400000-B.ts"),
            ("alembic/versions/003_a.py", "alembic/versions/003_b.py"),
        ] {
            assert!(collide(one, another), "{one}");
        }
    }

    #[test]
    fn look_alikes_are_left_alone() {
        for (one, another) in [
            ("sql/V1_2__a.sql", "sql/V1_3__b.sql"),
            ("sql/V12__a.sql", "sql/U12__a.sql"),
            ("sql/V1_10__a.sql", "sql/V1_1__b.sql"),
            ("db/2_a.up.sql", "db/2_b.down.sql"),
            ("migrations/2_a.mysql.up.sql", "migrations/2_a.postgres.up.sql"),
            ("migrations/2_a_up.sql", "migrations/2_a_down.sql"),
            ("migrations/2_a.go", "migrations/2_a_test.go"),
            ("migrations/02_plan.md", "migrations/02_notes.md"),
            ("app/migrations/0001_initial.py", "app/migrations/0001_squashed_0004_x.py"),
            ("migrations/2024_01_31_000000_a.php", "migrations/2024_01_31_000000_b.php"),
            ("migrations/20240131-a.js", "migrations/20240131-b.js"),
            ("migrations/2024-01-31-120000_a/", "migrations/2024-01-31-130000_b/"),
            ("migrations/002_01_a.sql", "migrations/002_02_b.sql"),
            ("alembic/versions/1975ea83_a.py", "alembic/versions/1975fb12_b.py"),
            ("docs/migration/02_before.py", "docs/migration/02_after.py"),
            ("init.d/10-a.sql", "init.d/10-b.sql"),
        ] {
            assert!(!collide(one, another), "{one}");
        }
    }
}
