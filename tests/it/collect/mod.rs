//! Judging, verifying and landing a team's work, and the ways on for a member that is held.

mod as_they_are;
mod clean;
mod history;
mod holding;
mod landing;
mod retries;
mod undo;
mod verify;
mod ways_on;

use crate::sandbox::Sandbox;

const LIBRARY: &str = "def total(items):\n    return sum(items)\n\n\ndef first(items):\n    return items[0]\n";
const CALLER: &str = "from lib import total\n\nprint(total([1]))\n";

/// Two members that change the same line.
const OVERLAPPING: &str = "
members:
  - {name: a, run: echo a > shared.txt}
  - {name: b, run: echo b > shared.txt && echo b > b.txt}
";

/// Two members that have nothing to do with each other.
const INDEPENDENT: &str = "
members:
  - {name: a, run: echo a > a.txt}
  - {name: b, run: echo b > b.txt}
";

fn project() -> Sandbox {
    Sandbox::with_files(&[("shared.txt", "base\n"), ("lib.py", LIBRARY), ("app.py", CALLER)])
}
