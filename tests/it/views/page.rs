use serde_json::json;

use super::{CALL, RENAME, plan, shop};
use crate::runs::GATE;

#[test]
fn the_page_has_each_diff_and_finding_with_members_text_as_text() {
    let repo = shop();
    let odd = r#"echo '<b>bold</b>' > '<i>.txt'; printf '%s' '{"summary": "<u>\u001b[2Jdone"}' > $GIT_TEAMS_RESULT"#;
    let members =
        json!([{ "name": "api", "run": CALL }, { "name": "pricing", "run": RENAME }, { "name": "odd", "run": odd }]);
    repo.run(&plan(members), &[], 1);
    assert_eq!(repo.report(&["report", "--html", "../page.html"], 0)["file"], "../page.html");
    let page = repo.read("../page.html");
    for part in
        ["error: dangling", "<ins>+def grand_total(items):", "+&lt;b&gt;bold", "<code>&lt;i&gt;.txt<", "&lt;u&gt;done"]
    {
        assert!(page.contains(part), "{part} in {page}");
    }
    assert!(!page.contains("<u>") && !page.contains('\x1b') && !page.contains("<script"));
    assert!(repo.teams(&["report", "--html", "no/such/folder"]).exits(2).stderr.contains("no/such/folder"));

    repo.sh("git teams clean --force; git reflog expire --expire=now --all; git gc -q --prune=now");
    repo.report(&["report", "--html", "../page.html"], 0);
    assert!(repo.read("../page.html").contains("Git has pruned this work."));
    assert_eq!(repo.report(&["trace", "grand_total"], 0)["pruned"], json!(["pricing"]));
}

#[test]
fn work_in_progress_is_shown_and_a_long_diff_is_cut() {
    let repo = shop();
    repo.fanout(&plan(json!([{ "name": "m", "run": format!("seq 5000 > ../n; mv ../n numbers; {GATE}") }])));
    repo.status_until(|status| status.member("m")["files_modified"] == json!(["numbers"]));
    repo.report(&["report", "--html", "../page.html"], 0);
    assert!(repo.read("../page.html").contains("3001 more lines"));
    repo.report(&["cancel"], 0);
}
