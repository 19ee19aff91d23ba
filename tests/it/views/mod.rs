//! The live views, `trace`, `stats` and the page. tests/frontends/ has what needs a browser, `man` or other shells.

mod page;
mod stats;
mod trace;
mod watch;

use serde_json::{Value, json};

use crate::runs::{PLAN, Report};
use crate::sandbox::{Ran, Sandbox};

const RENAME: &str = "printf 'def grand_total(items):\\n    return sum(items)\\n' > shop/pricing.py";
const CALL: &str = "printf 'from shop.pricing import total\\n\\nprint(total([1]))\\n' > shop/export.py";

fn shop() -> Sandbox {
    Sandbox::with_files(&[("shop/__init__.py", ""), ("shop/pricing.py", "def total(items):\n    return sum(items)\n")])
}

fn plan(members: Value) -> String {
    json!({ "fanout": { "mode": "in-process" }, "members": members }).to_string()
}

impl Sandbox {
    /// Puts a stand-in for Claude Code into `$HOME/bin`. It reads a file, and spends 1,000 and 200 tokens.
    fn stand_in_agent(&self, lines: &str) {
        let read =
            json!({ "type": "tool_use", "id": "1", "name": "Read", "input": { "file_path": "shop/pricing.py" } });
        let call = json!({ "type": "assistant", "message": { "id": "m", "content": [read] } });
        let usage = json!({ "input_tokens": 1000, "output_tokens": 200 });
        let result = json!({ "type": "result", "is_error": false, "result": "@", "usage": usage }).to_string();
        let result = result.replace('@', "%s");
        self.write(
            "../home/bin/claude",
            format!("#!/bin/sh\necho '{call}'\n{lines}\nprintf '{result}\\n' \"$answer\"\n"),
        );
        self.sh("chmod +x ~/bin/claude");
    }

    /// Has the stand-in plan, work and review.
    fn planned_run(&self) -> Report {
        self.stand_in_agent(
            r#"if [ -n "$GIT_TEAMS_MEMBER" ]; then touch made; answer=Done
            elif [ -e ~/planned ]; then answer=APPROVE
            else touch ~/planned; answer='members: [{name: maker, scope: made, instruction: Make it}]'; fi"#,
        );
        self.write(PLAN, "agent: claude\ncollect: {review: claude}\n");
        let line = format!("PATH=~/bin:$PATH; git teams plan {PLAN} --goal Make >&2 && git teams run {PLAN} --json");
        Report(Ran::of(self.command("sh").args(["-c", &line])).exits(0).json())
    }
}
