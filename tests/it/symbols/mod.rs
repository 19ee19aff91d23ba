//! What the conflict cases cannot show: symbol checks in a run, the wording of findings, limits and the cache.

mod next_steps;
mod one_fault;
mod scale;
mod stories;
mod text_conflicts;
mod unchecked;
mod unused;

use serde_json::{Value, json};

use crate::runs::Report;
use crate::sandbox::Sandbox;

type Files<'a> = [(&'a str, &'a str)];

const CRATE: (&str, &str) = ("Cargo.toml", "[package]\nname = \"depot\"\nedition = \"2021\"\n");
const GO_MODULE: (&str, &str) = ("go.mod", "module example.com/depot\n\ngo 1.26\n");
const TSCONFIG: (&str, &str) = ("tsconfig.json", r#"{"compilerOptions": {"strict": true}}"#);

/// A repository with `base` on `main`, and a branch for each side that writes its files.
fn with_branches(base: &Files, sides: &[(&str, &Files)]) -> Sandbox {
    let repo = Sandbox::with_files(base);
    for (name, files) in sides {
        repo.git(&["checkout", "-qb", name, "main"]);
        repo.commit(files);
    }
    repo.git(&["checkout", "-q", "main"]);
    repo
}

/// A plan in which each member does what the branch of its name did.
fn replaying(branches: &[&str]) -> String {
    let member = |name: &&str| json!({ "name": name, "run": format!("git cherry-pick -n {name}") });
    json!({ "members": branches.iter().map(member).collect::<Vec<_>>() }).to_string()
}

/// A definition of the method `add`, and a file that calls it.
struct Project {
    manifest: (&'static str, &'static str),
    definition: (&'static str, &'static str),
    caller: (&'static str, &'static str),
}

const PROJECTS: [Project; 4] = [
    Project {
        manifest: ("pyproject.toml", ""),
        definition: ("cart.py", "class Cart:\n    def add(self):\n        pass\n"),
        caller: ("till.py", "from cart import Cart\n\n\ndef scan(cart: Cart):\n    cart.add()\n"),
    },
    Project {
        manifest: CRATE,
        definition: ("src/lib.rs", "mod till;\npub struct Cart;\nimpl Cart {\n    pub fn add(&self) {}\n}\n"),
        caller: ("src/till.rs", "pub fn scan(cart: &crate::Cart) {\n    cart.add();\n}\n"),
    },
    Project {
        manifest: ("tsconfig.json", "{}\n"),
        definition: ("cart.ts", "export class Cart {\n  constructor() { Object.assign(this, {}); }\n  add() {}\n}\n"),
        caller: ("till.ts", "import { Cart } from './cart';\n\nexport function scan(cart: Cart) {\n  cart.add();\n}\n"),
    },
    Project {
        manifest: ("go.mod", "module example.com/shop\n"),
        definition: ("cart.go", "package shop\n\ntype Cart struct{}\n\nfunc (c Cart) add() {}\n"),
        caller: ("till.go", "package shop\n\nfunc scan(cart Cart) {\n\tcart.add()\n}\n"),
    },
];

impl Project {
    fn run(&self, members: &[Value], exit: i32) -> Report {
        let repo = Sandbox::with_files(&[self.manifest, self.definition, self.caller]);
        repo.run(&json!({ "collect": { "max_retries": 0 }, "members": members }).to_string(), &[], exit)
    }
}

fn renames(member: &str, (file, _): (&str, &str), to: &str, then: &str) -> Value {
    json!({ "name": member, "scope": file, "run": format!("perl -pi -e 's/add\\(/{to}(/' {{files}}; {then}") })
}

#[test]
fn a_member_that_breaks_untouched_code_is_held() {
    for project in &PROJECTS {
        let report = project.run(&[renames("cart", project.definition, "put", "")], 1);
        assert_eq!(report.faults(), ["dangling cart"], "{}", project.caller.0);
        assert_eq!(report["conflicts"][0]["file"], project.caller.0);
    }
}

#[test]
fn a_rename_and_its_callers_land_together() {
    for project in &PROJECTS {
        let members = [renames("cart", project.definition, "put", ""), renames("till", project.caller, "put", "")];
        assert_eq!(project.run(&members, 0).merged(), ["cart", "till"]);
    }
}

#[test]
fn callers_do_not_land_without_the_rename() {
    for project in &PROJECTS {
        // `scan` is defined elsewhere too, so only the held rename shows that the call is meant to reach a method.
        let held =
            [renames("cart", project.definition, "scan", "touch extra"), renames("till", project.caller, "scan", "")];
        assert_eq!(project.run(&held, 1).held(), ["cart", "till"], "{}", project.caller.0);
        let failed = [renames("cart", project.definition, "put", "false"), renames("till", project.caller, "put", "")];
        assert_eq!(project.run(&failed, 1).held(), ["till"], "{}", project.caller.0);
    }
}

/// Edits that break nothing, but look as if they did: a file, then its text before and after.
const SOUND_EDITS: [[&str; 3]; 8] = [
    ["a.ts", "export type Of<A> = A;\n", "export type Of<T> = T extends (a: infer A) => void ? A : never;\n"],
    ["notes.py", "", "hello\n"],
    [
        "a.py",
        "class A:\n    @property\n    def b(self): ...\n",
        "class A:\n    @property\n    def b(self) -> 'A': ...\n    @b.setter\n    def b(self, b): ...\n",
    ],
    [
        "src/lib.rs",
        "struct Id;\ntrait Show { fn show(&self); }\nimpl Show for Id { fn show(&self) {} }\nfn f() { Id.show(); }\n",
        "struct Id;\ntrait Show { fn show(&self); }\nimpl<T: Send> Show for T { fn show(&self) {} }\nfn f() { Id.show(); }\n",
    ],
    ["src/lib.rs", "", "struct Id;\nfn f(ids: &[Id], page: std::ops::Range<usize>) -> bool { ids[page].is_empty() }\n"],
    ["src/lib.rs", "", "fn f() {\n    #![cfg(unix)]\n}\n"],
    ["a.py", "", "class Box:\n    def put[T](self, item: T):\n        kept: T = item\n"],
    [
        "a.py",
        "class A: ...\nclass B(A):\n    @classmethod\n    def make(cls) -> 'B': ...\nb: B = B.make()\n",
        "from typing import Self\nclass A:\n    @classmethod\n    def make(cls) -> Self: ...\nclass B(A): ...\nb: B = B.make()\n",
    ],
];

#[test]
fn a_member_that_breaks_nothing_lands() {
    for [file, before, after] in SOUND_EDITS {
        let repo = Sandbox::with_files(&[CRATE, (file, before)]);
        repo.write("../home/after", after);
        assert_eq!(repo.run(&format!("members: [{{name: a, run: cp ~/after {file}}}]"), &[], 0).merged(), ["a"]);
    }
}

#[test]
fn code_that_moved_without_its_import_is_held() {
    let repo = Sandbox::with_files(&[("old.py", PRICING)]);
    let report = repo.run("members: [{name: mover, run: tail -n 2 old.py > new.py; git rm -q old.py}]", &[], 1);
    assert_eq!(report["conflicts"][0]["symbol"], "math");
}

const PRICING: &str = "import math\n\n\ndef total(cents):\n    return math.ceil(cents)\n";

/// Checks a branch that renames `total` against one that adds this file.
fn rename_against(repo: &Sandbox, user: impl AsRef<[u8]>, exit: i32) -> Value {
    repo.git(&["checkout", "-qB", "pricing", "main"]);
    repo.commit(&[("orders/pricing.py", &PRICING.replace("total", "grand_total"))]);
    repo.git(&["checkout", "-qB", "api", "main"]);
    repo.write("api.py", user);
    repo.commit(&[]);
    repo.teams(&["check", "--json", "--base", "main", "api", "pricing"]).exits(exit).json()
}

fn shop() -> Sandbox {
    Sandbox::with_files(&[("orders/__init__.py", ""), ("orders/pricing.py", PRICING)])
}

const USER: &str = "from orders import pricing\n\n\ndef show():\n    return pricing.total(1)\n";

#[test]
fn a_finding_names_both_sides_and_both_places() {
    let finding = &rename_against(&shop(), USER, 1)["conflicts"][0];
    assert_eq!(finding["symbol"], "orders.pricing.total");
    assert_eq!(finding["message"], "api uses total(), which pricing renamed to grand_total()");
    let place = |at: &Value| json!([at["member"], at["file"], at["line"]]);
    let places: Vec<_> = finding["locations"].as_array().unwrap().iter().map(place).collect();
    assert_eq!(places, [json!(["api", "api.py", 5]), json!(["pricing", "orders/pricing.py", 4])]);
}

#[test]
fn source_is_read_however_it_was_saved() {
    let latin1 = [b"# caf\xe9\nNAME = 'caf\xe9'\n", USER.as_bytes()].concat();
    for saved in
        [USER.replace('\n', "\r\n").into(), format!("\u{feff}{USER}").into(), USER.replace("    ", "\t").into(), latin1]
    {
        assert_eq!(rename_against(&shop(), saved, 1)["conflicts"][0]["symbol"], "orders.pricing.total");
    }
}

#[test]
fn source_past_a_limit_gets_only_the_line_check_and_the_report_says_so() {
    let deep = format!("{USER}DEEP = {}1{}\n", "(".repeat(50_000), ")".repeat(50_000));
    let large = format!("{USER}{}", "# padding\n".repeat(500_000));
    for text in [deep, large] {
        assert_eq!(rename_against(&shop(), text, 0)["line_checked"], json!(["api.py"]));
    }
    let nested = format!("{USER}DEEP = {}1{}\n", "(".repeat(1_900), ")".repeat(1_900));
    assert_eq!(rename_against(&shop(), nested, 1)["conflicts"][0]["kind"], "dangling");
}

#[test]
fn a_damaged_cache_changes_nothing() {
    let repo = shop();
    let user = format!("{USER}{}", "LIMIT = 1\n".repeat(2_000));
    let first = rename_against(&repo, &user, 1);
    let entries: Vec<_> =
        repo.repo.join(".git/git-teams/symbols").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!entries.is_empty());
    for damage in
        [|entry: &mut Vec<u8>| *entry.last_mut().unwrap() ^= 1, |entry: &mut Vec<u8>| entry.truncate(entry.len() / 2)]
    {
        for path in &entries {
            let mut entry = std::fs::read(path).unwrap();
            damage(&mut entry);
            std::fs::write(path, entry).unwrap();
        }
        assert_eq!(rename_against(&repo, &user, 1)["conflicts"], first["conflicts"]);
    }
}

#[test]
fn a_common_name_is_followed_through_the_packages_that_pass_it_on() {
    let repo = Sandbox::with_files(&[
        ("shop/__init__.py", "from .cache.store import *\n"),
        ("shop/cache/__init__.py", ""),
        ("shop/cache/store.py", "def get():\n    pass\n"),
        ("app.py", "import shop\n\nshop.get()\n"),
    ]);
    (0..320).for_each(|number| repo.write(format!("other/m{number}.py"), "VALUE = {}.get(1)\n"));
    repo.commit(&[]);
    let report = repo.run("members: [{name: a, run: echo > shop/cache/store.py}]", &[], 1);
    assert_eq!((report.faults(), &report["conflicts"][0]["file"]), (vec!["dangling a".into()], &json!("app.py")));
}
