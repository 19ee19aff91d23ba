//! What `check` prints.

use super::with_numbered;
use crate::sandbox::Sandbox;

fn overlapping() -> Sandbox {
    let repo = with_numbered(&["a,b.txt", "shared"]);
    repo.fork("api", "main", r"sed -i '9,10s/.*/  100% \x1b[31mapi/' a,b.txt; sed -i 1d shared");
    repo.fork("web", "main", "sed -i '10s/.*/web/' a,b.txt");
    repo.fork("docs", "main", "echo docs >> shared");
    repo
}

#[test]
fn findings_read_like_a_compilers_errors() {
    insta::assert_snapshot!(overlapping().teams(&["check", "api", "web", "docs"]).exits(1).stdout, @"
    error[overlap]: api and web changed the same lines of a,b.txt
      --> a,b.txt:9:3
       |
     9 | /   100% api
    10 | |   100% api
       | |__________^ api: changed this
       |
      ::: a,b.txt:10:1
       |
    10 |   web
       |   ^^^ web: changed this
       |
       = help: on web, run `git merge api` and resolve the conflict

    note[same-file]: api and docs each edited shared, and the lines merged
    api, web and docs would not merge into main together: 1 error and 1 note.
    ");
}

#[test]
fn github_gets_one_escaped_annotation_for_each_finding() {
    let ran = overlapping().teams(&["check", "--format", "github", "api", "web", "docs"]).exits(1);
    insta::assert_snapshot!(ran.stdout, @"
    ::error file=a%2Cb.txt,line=10,endLine=10,title=git teams overlap::api and web changed the same lines of a,b.txt%0Aa,b.txt:9 in api: changed this%0Aa,b.txt:10 in web: changed this
    ::notice file=shared,line=31,endLine=31,title=git teams same-file::api and docs each edited shared, and the lines merged%0Ashared:1 in api: deleted lines here%0Ashared:31 in docs: added this
    api, web and docs would not merge into main together: 1 error and 1 note.
    ");
}

#[test]
#[cfg(target_os = "linux")]
fn odd_names_are_quoted_as_git_quotes_them() {
    let repo = with_numbered(&["f"]);
    for side in ["a", "b"] {
        repo.fork(side, "main", &format!(r#"echo {side} | tee "$(printf 'caf\351')" "$(printf 'two\nlines')""#));
    }
    assert_eq!(repo.check(&["a", "b"], 1).findings(), [r#"overlap "caf\351" a+b"#, "overlap two\nlines a+b"]);
    assert!(repo.teams(&["check", "a", "b"]).exits(1).stdout.contains(r#"--> "two\nlines":1"#));
}
