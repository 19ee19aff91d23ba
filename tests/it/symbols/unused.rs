//! `unused`: each side removed some of an import's uses, and together they removed all.

use serde_json::{Value, json};

use super::{CRATE, Files, GO_MODULE, TSCONFIG, replaying, with_branches};
use crate::sandbox::Sandbox;

/// A file in which `ONE` and `TWO` stand for the uses of an import, and what such a use is.
struct Importer {
    file: &'static str,
    text: &'static str,
    usage: &'static str,
}

const GO: Importer = Importer {
    file: "sizes.go",
    text: "package depot\n\nimport \"math\"\n\nvar Width = ONE\n\nvar Depth = 1\n\nvar Height = TWO\n",
    usage: "math.Pi",
};
const PYTHON: Importer =
    Importer { file: "sizes.py", text: "import math\n\nWIDTH = ONE\n\nDEPTH = 1\n\nHEIGHT = TWO\n", usage: "math.pi" };
const RUST: Importer = Importer {
    file: "src/sizes.rs",
    text: "use std::f64::consts;\n\npub const WIDTH: f64 = ONE;\n\npub const HEIGHT: f64 = TWO;\n",
    usage: "consts::PI",
};
const TYPESCRIPT: Importer = Importer {
    file: "sizes.ts",
    text: "import { pi } from 'maths';\n\nexport const width = ONE;\n\nexport const height = TWO;\n",
    usage: "pi",
};

impl Importer {
    /// The branches `a` and `b` each remove one use.
    fn repository(&self, others: &Files) -> Sandbox {
        let with = |one, two| self.text.replace("ONE", one).replace("TWO", two);
        let (base, a, b) = (with(self.usage, self.usage), with("3.0", self.usage), with(self.usage, "3.0"));
        let base = [others, &[(self.file, &base)]].concat();
        with_branches(&base, &[("a", &[(self.file, &a)]), ("b", &[(self.file, &b)])])
    }
}

/// The severity, file and sides of each `unused` finding.
fn unused(report: &Value) -> Vec<Value> {
    let found = report["conflicts"].as_array().unwrap().iter().filter(|finding| finding["kind"] == "unused");
    found.map(|finding| json!([finding["severity"], finding["file"], finding["modified_by"]])).collect()
}

#[test]
fn it_is_an_error_where_the_compiler_refuses_it_and_otherwise_a_note() {
    let strict = ("tsconfig.json", r#"{"compilerOptions": {"noUnusedLocals": true}}"#);
    let projects: [(Importer, &Files, &str); 6] = [
        (GO, &[GO_MODULE], "error"),
        (PYTHON, &[], "note"),
        (RUST, &[CRATE, ("src/lib.rs", "pub mod sizes;\n")], "note"),
        (RUST, &[CRATE, ("src/lib.rs", "#![deny(warnings)]\npub mod sizes;\n")], "error"),
        (TYPESCRIPT, &[TSCONFIG], "note"),
        (TYPESCRIPT, &[strict], "error"),
    ];
    for (importer, others, severity) in projects {
        let report = importer.repository(others).report(&["check", "a", "b"], i32::from(severity == "error"));
        assert_eq!(unused(&report), [json!([severity, importer.file, ["a", "b"]])]);
    }
}

#[test]
fn only_an_error_holds_the_later_member() {
    assert_eq!(GO.repository(&[GO_MODULE]).run(&replaying(&["a", "b"]), &[], 1).held(), ["b"]);
    assert_eq!(PYTHON.repository(&[]).run(&replaying(&["a", "b"]), &[], 0).merged(), ["a", "b"]);
}

#[test]
fn an_import_that_keeps_a_use_is_not_reported() {
    let importer = Importer { text: "import math\n\nWIDTH = ONE\n\nDEPTH = math.e\n\nHEIGHT = TWO\n", ..PYTHON };
    assert_eq!(unused(&importer.repository(&[]).report(&["check", "a", "b"], 0)), [] as [Value; 0]);
}
