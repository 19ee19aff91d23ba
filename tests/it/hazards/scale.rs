//! Inputs that are large enough to take the paths that keep memory bounded.

use serde_json::json;

use crate::runs::PLAN;
use crate::sandbox::Sandbox;

/// Hundreds of files that say `get` and `utils`, and one that means `shop/core/utils.py` by them.
fn crowded() -> Sandbox {
    let repo = Sandbox::with_files(&[
        ("shop/__init__.py", ""),
        ("shop/core/__init__.py", ""),
        ("shop/core/utils.py", "def get(key):\n    return key\n"),
        ("shop/user.py", "from shop.core import utils\n\nprint(utils.get(1))\n"),
    ]);
    (0..700).for_each(|n| repo.write(format!("shop/other{n}.py"), format!("utils = {{}}\nprint(utils.get({n}))\n")));
    repo.commit(&[]);
    repo
}

#[test]
fn the_one_user_of_a_common_name_is_found() {
    let repo = crowded();
    let member = json!({"name": "m", "scope": "shop/core/utils.py", "run": "echo > {files}"});
    let report = repo.run(&json!({"members": [member]}).to_string(), &[], 1);
    assert_eq!((report.faults(), &report["conflicts"][0]["file"]), (vec!["dangling m".into()], &json!("shop/user.py")));
    let preview = repo.teams(&["plan", PLAN]).exits(0).stdout;
    assert!(preview.contains("shop/user.py") && !preview.contains("other"), "{preview}");
}
