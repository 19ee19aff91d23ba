//! Shapes on which a naive search never ends. Each must get its verdict with nothing left unchecked.

use itertools::Itertools;
use serde_json::json;

use super::CRATE;
use crate::sandbox::Sandbox;

#[test]
fn modules_that_all_star_import_each_other_are_checked() {
    let modules = (0..40).map(|number| format!("aisle{number}")).collect_vec();
    let root = modules.iter().map(|name| format!("mod {name};\npub use {name}::*;\n")).join("");
    let pallet = "pub struct Pallet;\nimpl Pallet {\n    pub fn lift(&self) {}\n}\n";
    let repo = Sandbox::with_files(&[CRATE, ("src/lib.rs", &format!("{root}mod pallet;\npub use pallet::*;\n"))]);
    let write_modules = |text: &str| {
        modules.iter().for_each(|name| repo.write(format!("src/{name}.rs"), text.replace("NAME", name)));
    };
    write_modules("pub use crate::*;\n");
    repo.commit(&[("src/pallet.rs", pallet)]);
    repo.git(&["checkout", "-qb", "users"]);
    write_modules("pub use crate::*;\npub fn clear_NAME(pallet: Pallet) {\n    pallet.lift();\n}\n");
    repo.commit(&[]);
    repo.git(&["checkout", "-qb", "height", "main"]);
    repo.commit(&[("src/pallet.rs", &pallet.replace("&self", "&self, _metres: u8"))]);

    let report = repo.report(&["check", "height", "users"], 1);
    assert_eq!(report.faults(), ["signature height+users"]);
    assert_eq!((report.places().len(), &report["unchecked"]), (modules.len() + 1, &json!([])));
}

#[test]
fn of_many_members_that_define_one_name_the_first_lands() {
    let names = (0..24).map(|number| format!("m{number}")).collect_vec();
    let text = names.iter().map(|name| format!("# for {name}:\n\n\n{name} = 0\n\n\n")).join("");
    let repo = Sandbox::with_files(&[("shared.py", &text)]);
    let member = |name| json!({ "name": name, "run": format!("sed -i 's/^# for {name}:/def helper(): return {name}/' shared.py") });
    let report = repo.run(&json!({ "members": names.iter().map(member).collect_vec() }).to_string(), &[], 1);
    assert_eq!((report.merged(), report.held().len(), &report["unchecked"]), (vec!["m0"], 23, &json!([])));
}

#[test]
fn a_codemod_of_every_function_in_a_very_long_file_lands() {
    let function = |number: usize| format!("def rate{number}(x):\n    return rate{}(x) * 2\n\n\n", number / 3);
    let repo = Sandbox::with_files(&[("rates.py", &(0..20_000).map(function).join(""))]);
    let report = repo.run("members: [{name: a, run: sed -i 's/ 2$/ 3/' rates.py}]", &[], 0);
    assert_eq!((report.merged(), &report["unchecked"]), (vec!["a"], &json!([])));
}
