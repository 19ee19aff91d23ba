//! Code that misleads an analysis which goes by spelling, by line patterns or by an old grammar.

use super::{CRATE, Files, GO_MODULE, TSCONFIG, replaying, with_branches};
use crate::sandbox::Sandbox;

/// Runs one member that writes these files, and expects these faults.
#[track_caller]
fn assert_alone(base: &Files, work: &Files, faults: &[&str]) {
    let repo = with_branches(base, &[("a", work)]);
    assert_eq!(repo.run(&replaying(&["a"]), &[], i32::from(!faults.is_empty())).faults(), faults, "{work:?}");
}

/// Checks two branches that write these files, and expects one fault of this kind.
#[track_caller]
fn assert_together(base: &Files, a: &Files, b: &Files, kind: &str) {
    let repo = with_branches(base, &[("a", a), ("b", b)]);
    assert_eq!(repo.report(&["check", "a", "b"], 1).faults(), [format!("{kind} a+b")], "{b:?}");
}

#[test]
fn new_and_rare_syntax_lands() {
    let work = [
        ("banner.py", "def banner(title):\n    return f'{title:=>12}' + f\"{title[\"k\"]!r}\"\n"),
        ("dedent.py", "def area(w, h):\n    for _ in w:\n        yield [w *\n  h]\n"),
        ("generic.py", "type Pair[K = str] = tuple[K, K]\n\n\ndef same[T = bytes](x: T): ...\n"),
        ("limit.go", "package depot\n\nvar Limit = new(3 * 4)\n"),
        ("types.ts", "export type * as bins from './bin';\nexport const close = /[)}]/ satisfies RegExp;\n"),
        (
            "src/lib.rs",
            "pub fn f(x: Option<u8>) {\n    let Some(y) = x else { return };\n    let _ = &raw const y;\n}\n",
        ),
    ];
    assert_alone(&[CRATE, GO_MODULE, ("bin.ts", "export type Bin = 0;\n"), ("src/lib.rs", "")], &work, &[]);
}

#[test]
fn plainly_broken_syntax_is_held_in_every_language_and_folder() {
    for (file, before, added) in [
        ("count.py", "n = 0\n", "m = n +\n"),
        ("src/ui/contest.py", "n = 0\n", "def m(:\n    pass\n"),
        ("count.go", "package depot\n", "func Count() {\n\tn := = 0\n}\n"),
        ("count.ts", "export let n = 0;\n", "export class Counter {\n"),
        ("count.js", "export let n = 0;\n", "let = = 1;\n"),
        ("src/lib.rs", "pub struct N;\n", "pub fn count() { let = 0; }\n"),
    ] {
        assert_alone(&[CRATE, GO_MODULE, (file, before)], &[(file, &format!("{before}{added}"))], &["syntax a"]);
    }
}

#[test]
fn names_that_come_by_unusual_ways_land() {
    let base = [
        ("depot/racks.py", "def count():\n    return 0\n"),
        ("depot/__init__.py", "from .racks import count\n"),
        ("package.json", r#"{"type": "module"}"#),
        ("scan.js", "export function scan() {}\nexport function beep() {}\n"),
        ("scan.d.ts", "export function scan(): void;\n"),
    ];
    let factory = "import abc\n\n\nclass Label(abc.ABC):\n    @classmethod\n    def of(cls, code):\n        return cls(code)\n\n\n\
                   class Barcode(Label):\n    def __init__(self, code): ...\n";
    let work = [
        // Importing from a submodule also binds the submodule's own name in the package.
        ("depot/__init__.py", "from .racks import count\n\nTOTAL = racks.count()\n"),
        // `cls` may be a subclass, with a constructor of its own.
        ("depot/labels.py", factory),
        // JavaScript gets what the module has, not what its declarations admit.
        ("till.js", "import { beep } from './scan.js';\nbeep();\n"),
    ];
    assert_alone(&base, &work, &[]);
}

#[test]
fn python_that_works_lands_whatever_its_annotations_say() {
    let vans = "class Van:\n    def load(self): ...\n\n\nclass Lorry(Van):\n    def load(self, pallets=0): ...\n\n\n\
                class Fleet:\n    model = Van\n\n    def hire(self):\n        return self.model()\n";
    let heavy = "from vans import Fleet, Lorry\n\n\nclass Heavy(Fleet):\n    model = Lorry\n\n    \
                 def send(self):\n        self.hire().load(pallets=2)\n";
    let scales = "def weigh(kilos: float):\n    return kilos\n\n\nTARE = weigh(0.2)\n";
    let test =
        "import pytest\nfrom scales import weigh\n\n\ndef test_it():\n    pytest.raises(TypeError, lambda: weigh())\n";
    let work = [
        ("vans.py", &*vans.replace("hire(self)", "hire(self) -> Van")),
        ("scales.py", &scales.replace("0.2", "2")),
        ("tests/test_scales.py", test),
    ];
    assert_alone(&[("vans.py", vans), ("heavy.py", heavy), ("scales.py", scales)], &work, &[]);
}

#[test]
fn a_file_that_was_deleted_is_no_earlier_version_of_an_unrelated_new_one() {
    let old = "from typing import Optional\n\n\ndef find():\n    spot: Optional[int] = None\n    return spot\n";
    let repo = Sandbox::with_files(&[("bins.py", "class Bin: ...\n"), ("old.py", old)]);
    repo.write("../home/new.py", "from bins import Bin\n\n\ndef plan():\n    class Slot:\n        holds: Bin = None\n");
    assert_eq!(repo.run("members: [{name: a, run: rm old.py; cp ~/new.py .}]", &[], 0).merged(), ["a"]);
}

#[test]
fn a_workspace_package_may_move_deeper() {
    let repo = Sandbox::with_files(&[
        ("package.json", r#"{"workspaces": ["libs/**", "site"]}"#),
        ("libs/dates/package.json", r#"{"name": "dates", "main": "main.ts"}"#),
        ("libs/dates/main.ts", "export const today = 0;\n"),
        ("site/package.json", r#"{"name": "site"}"#),
        ("site/page.ts", "import { today } from 'dates';\nconsole.log(today);\n"),
    ]);
    let plan = "members: [{name: a, run: mkdir -p libs/x/y/z; mv libs/dates libs/x/y/z}]";
    assert_eq!(repo.run(plan, &[], 0).merged(), ["a"]);
}

#[test]
fn a_use_is_found_behind_a_re_export_that_only_the_crate_sees() {
    let base = [
        CRATE,
        ("src/lib.rs", "mod clock;\npub mod shift;\npub(crate) use clock::tick;\n"),
        ("src/clock.rs", "pub(crate) fn tick() {}\n"),
        ("src/shift.rs", "pub fn start() {\n    crate::tick();\n}\n"),
    ];
    assert_alone(&base, &[("src/clock.rs", "pub(crate) fn tick(_times: u32) {}\n")], &["signature a"]);
}

#[test]
fn a_receivers_type_is_followed_through_generics_closures_and_indexing() {
    let library =
        "pub struct Bin;\nimpl Bin {\n    pub fn fill(&self) {}\n}\npub fn pass<T>(it: T) -> T {\n    it\n}\n";
    for body in [
        "depot::pass(bin).fill();",
        "Some(0).map(|_| depot::Bin).unwrap().fill();",
        "let mut row = Vec::new();\n    row.push(bin);\n    row[0].fill();",
        "let row: Vec<depot::Bin> = vec![bin];\n    row[range].fill();",
    ] {
        let user = format!("fn main() {{}}\nfn stock(bin: depot::Bin, range: usize) {{\n    {body}\n}}\n");
        let renamed = [("src/lib.rs", &*library.replace("fill", "top_up"))];
        assert_together(&[CRATE, ("src/lib.rs", library)], &renamed, &[("src/main.rs", &user)], "dangling");
    }
}

#[test]
fn a_literal_is_held_to_the_type_that_is_expected_of_it() {
    let model = "export interface Parcel {\n  to: string;\n}\nexport class Van {\n  load(parcel: Parcel) {}\n}\n";
    for line in [
        "new Van().load({ to: 'Oslo' });",
        "export const routes: Record<string, Parcel[]> = { north: [{ to: 'Oslo' }] };",
        "export const sample = (rest: Partial<Parcel>): Parcel => ({ to: 'Oslo', ...rest });",
    ] {
        let user = format!("import {{ type Parcel, Van }} from './model';\n{line}\n");
        let grown = [("model.ts", &*model.replace("string;", "string;\n  kilos: number;"))];
        assert_together(&[TSCONFIG, ("model.ts", model)], &grown, &[("user.ts", &user)], "signature");
    }
}

#[test]
fn a_new_method_hides_the_inherited_one_that_another_side_calls() {
    let doors = "class Door:\n    def open(self, key): ...\n\n\nclass Gate(Door):\n    wide = True\n";
    let hiding = format!("{doors}\n    def open(self): ...\n");
    let user = [("yard.py", "from doors import Gate\n\nGate().open('key')\n")];
    assert_together(&[("doors.py", doors)], &[("doors.py", &hiding)], &user, "signature");
}

#[test]
fn a_new_override_of_a_method_that_was_renamed_dangles() {
    let job = "class Job:\n    def step(self): ...\n\n    def run(self):\n        self.step()\n";
    let child = [("sweep.py", "from job import Job\n\n\nclass Sweep(Job):\n    def step(self):\n        print()\n")];
    assert_together(&[("job.py", job)], &[("job.py", &job.replace("step", "advance"))], &child, "dangling");
}

#[test]
fn a_class_that_is_cut_in_two_loses_its_later_methods() {
    let whole = "export class Dock {\n  open() {\n    return true;\n  }\n\n  close() {\n    return false;\n  }\n}\n";
    let cut = whole.replace("\n  close", "}\n\nexport class Ramp {\n  close");
    let user = [("night.ts", "import { Dock } from './dock';\nnew Dock().close();\n")];
    assert_together(&[("dock.ts", whole)], &[("dock.ts", &cut)], &user, "dangling");
}

#[test]
fn a_function_that_is_cut_in_two_loses_its_locals() {
    let whole = "package depot\n\nfunc Fee(kilos int) int {\n\tfee := kilos\n\tfee *= 3\n\tfee += 5\n\tfee /= 2\n\treturn fee\n}\n";
    let cut = whole.replace("\tfee += 5", "\treturn round(fee)\n}\n\nfunc round(fee int) int {\n\tfee += 5");
    let taxed = whole.replace("\tfee := kilos", "\ttax := 1\n\tfee := kilos").replace("return fee", "return fee + tax");
    assert_together(&[GO_MODULE, ("fee.go", whole)], &[("fee.go", &cut)], &[("fee.go", &taxed)], "dangling");
}

#[test]
fn two_star_exports_may_not_come_to_supply_one_name() {
    let (road, rail) = ("export const lanes = 2;\n", "export const tracks = 1;\n");
    let barrel = ("index.ts", "export * from './road';\nexport * from './rail';\n");
    let with_speed = |text: &str| format!("{text}export const speed = {};\n", text.len());
    let (a, b) = ([("road.ts", &*with_speed(road))], [("rail.ts", &*with_speed(rail))]);
    let repo = with_branches(&[TSCONFIG, barrel, ("road.ts", road), ("rail.ts", rail)], &[("a", &a), ("b", &b)]);
    assert!(repo.report(&["check", "a", "b"], 1).faults().contains(&"redefinition a+b".to_owned()));
}

#[test]
fn an_import_dangles_once_the_manifest_no_longer_maps_it() {
    let manifest = r##"{"name": "depot", "type": "module", "imports": {"#log": "./log.ts"}}"##;
    let base = [TSCONFIG, ("package.json", manifest), ("log.ts", "export function warn() {}\n")];
    let user = [("main.ts", "import { warn } from '#log';\nwarn();\n")];
    assert_together(&base, &[("package.json", &manifest.replace("#log", "#logging"))], &user, "dangling");
}

#[test]
fn untouched_code_is_checked_against_a_name_that_it_may_no_longer_see() {
    let root = ("src/lib.rs", "mod bins;\nmod user;\n");
    let commonjs = "function fill() {}\nmodule.exports = { fill };\n";
    for (file, before, after, user) in [
        ("src/bins.rs", "pub enum Bin {}\n", "enum Bin {}\n", ("src/user.rs", "pub fn f(_: crate::bins::Bin) {}\n")),
        (
            "bins.ts",
            "export function fill() {}\n",
            "function fill() {}\n",
            ("user.ts", "import { fill } from './bins';\n"),
        ),
        ("bins.js", commonjs, &commonjs.replace("fill", "load"), ("user.js", "require('./bins').fill();\n")),
    ] {
        assert_alone(&[CRATE, root, (file, before), user], &[(file, after)], &["dangling a"]);
    }
}

#[test]
fn members_that_need_each_other_and_whose_lines_conflict_are_resolved_together() {
    let repo = Sandbox::with_files(&[("a.py", "def old(): ...\n"), ("b.py", "from a import old\n"), ("LOG", "")]);
    let member = |name, file| format!("{{name: {name}, run: perl -pi -e s/old/new/ {file}; echo {name} >> LOG}}");
    let plan = format!("members: [{}, {}]", member("rename", "a.py"), member("callers", "b.py"));
    assert_eq!(repo.run(&plan, &[], 1).faults(), ["overlap rename+callers"]);
    let resolving = repo.teams(&["resolve", "callers", "--json"]).exits(0).json();
    assert_eq!(resolving["conflicted"][0], "LOG");
    repo.write(std::path::Path::new(resolving["worktree"].as_str().unwrap()).join("LOG"), "rename\ncallers\n");
    repo.teams(&["done", "callers"]).exits(0);
    assert_eq!(repo.report(&["collect"], 0).merged(), ["rename", "callers"]);
    assert_eq!(repo.sh("cat a.py b.py LOG"), "def new(): ...\nfrom a import new\nrename\ncallers");
}
