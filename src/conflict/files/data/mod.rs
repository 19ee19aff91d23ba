//! `redefinition` and `syntax` in JSON, YAML and TOML files.

mod json;
mod toml;
mod yaml;

use std::collections::{BTreeMap, BTreeSet};

use bstr::ByteSlice;
use itertools::Itertools;

use crate::conflict::merge::files::{MergedFile, text_of};
use crate::conflict::samples::is_sample;
use crate::conflict::{Finding, Kind, listed};
use crate::error::Result;
use crate::paths;

/// A file with more repeated keys than this is reported for the first ones.
const MAX_REPEATS: usize = 100;

/// What is wrong with one version of a file. Lines are counted from 0.
#[derive(Debug, Default, PartialEq, Eq)]
struct Faults {
    /// The lines of each key that one table has more than once, by the key's dotted path.
    repeats: BTreeMap<String, BTreeSet<u32>>,
    error: Option<ParseError>,
}

#[derive(Debug, PartialEq, Eq)]
struct ParseError {
    /// False if a lenient reader would still take the file.
    is_fatal: bool,
    line: u32,
    reason: String,
}

impl Faults {
    /// Lines are counted only for a key that will be reported.
    fn repeat(&mut self, path: &[impl AsRef<str>], lines: impl FnOnce() -> [u32; 2]) {
        if self.repeats.values().map(|lines| lines.len()).sum::<usize>() < 2 * MAX_REPEATS {
            self.repeats.entry(path.iter().map(AsRef::as_ref).join(".")).or_default().extend(lines());
        }
    }

    /// Orders files from sound to unreadable.
    fn grade(&self) -> Option<bool> {
        self.error.as_ref().map(|error| error.is_fatal)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Json,
    /// JSON whose readers are known to take trailing commas.
    Jsonc,
    Json5,
    Yaml,
    Toml,
}

impl Format {
    fn of(path: &[u8]) -> Option<Self> {
        let (folder, name) = paths::split(path);
        let name = name.to_str().ok()?;
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
        let lenient_names = ["tsconfig", "jsconfig", "devcontainer", ".devcontainer", "deno.", "turbo.", ".eslintrc"];
        Some(match (name, extension.as_str()) {
            ("Cargo.lock" | "uv.lock" | "poetry.lock" | "pdm.lock" | "Pipfile", _) | (_, "toml") => Self::Toml,
            ("composer.lock" | "Pipfile.lock" | "flake.lock" | "deno.lock", _) | (_, "webmanifest") => Self::Json,
            ("bun.lock", _) | (_, "jsonc" | "code-workspace") => Self::Jsonc,
            (_, "json") if lenient_names.iter().any(|lenient| name.starts_with(lenient)) => Self::Jsonc,
            (_, "json") if folder.ends_with(b".vscode") || folder.ends_with(b".zed") => Self::Jsonc,
            (_, "json") => Self::Json,
            (_, "json5") => Self::Json5,
            (_, "yaml" | "yml") => Self::Yaml,
            _ => return None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Json | Self::Jsonc | Self::Json5 => "JSON",
            Self::Yaml => "YAML",
            Self::Toml => "TOML",
        }
    }

    fn read(self, bytes: &[u8]) -> Faults {
        let text = bytes.to_str_lossy();
        let text = text.trim_start_matches('\u{feff}');
        match self {
            Self::Json | Self::Jsonc | Self::Json5 => json::read(text, self),
            Self::Yaml => yaml::read(text),
            Self::Toml => toml::read(text),
        }
    }
}

fn line_at(text: &str, offset: usize) -> u32 {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() as u32
}

pub fn is_data(path: &[u8]) -> bool {
    Format::of(path).is_some()
}

pub fn findings(file: &MergedFile, text: &[u8]) -> Result<Vec<Finding>> {
    let Some(format) = Format::of(&file.path) else { return Ok(Vec::new()) };
    let faults = format.read(text);
    if faults == Faults::default() {
        return Ok(Vec::new());
    }
    let mut excused = file.excused_texts()?;
    // A new file may be a test's example of a fault, so only what others then do to it is judged.
    if excused.is_empty() {
        excused.extend(text_of(file.all.repo, Some(file.parts[0].new))?);
    }
    let excused = excused.iter().map(|text| format.read(text)).collect_vec();
    if excused.iter().any(|faults| faults.grade() == Some(true)) {
        return Ok(Vec::new());
    }
    let mut findings = Vec::new();
    for (key, lines) in &faults.repeats {
        if !excused.iter().any(|faults| faults.repeats.contains_key(key)) {
            findings.push(repeated_key(file, text, format, key, lines)?);
        }
    }
    if let Some(error) =
        faults.error.as_ref().filter(|_| excused.iter().all(|excused| excused.grade() < faults.grade()))
    {
        findings.push(syntax(file, text, format, error)?);
    }
    findings.retain(|finding| finding.modified_by.len() > 1 || !is_sample(file.path.as_ref()));
    Ok(findings)
}

fn repeated_key(file: &MergedFile, text: &[u8], format: Format, key: &str, lines: &BTreeSet<u32>) -> Result<Finding> {
    let (authors, locations): (Vec<_>, Vec<_>) =
        lines.iter().map(|&line| file.author(text, line, "sets it here")).collect::<Result<_>>()?;
    let mut names = file.all.names(authors.iter().flatten().map(|part| part.index));
    let message = if names.len() > 1 {
        format!("{} each set `{key}` in {}", listed(&names), file.name())
    } else {
        let culprits = file.culprits(|text| format.read(text).repeats.contains_key(key))?;
        names = file.all.names(culprits.iter().map(|part| part.index));
        format!("with {}, `{key}` is set twice in {}", listed(&names), file.name())
    };
    let locations = locations.into_iter().sorted_by_key(|at| names.iter().position(|name| *name == at.member));
    Ok(Finding::new(Kind::Redefinition, file.path.clone(), names.clone(), message).symbol(key).at_each(locations))
}

fn syntax(file: &MergedFile, text: &[u8], format: Format, error: &ParseError) -> Result<Finding> {
    let culprits = file.culprits(|text| format.read(text).grade() >= Some(error.is_fatal))?;
    let names = file.all.names(culprits.iter().map(|part| part.index));
    let message =
        format!("with {}, {} no longer parses as {}: {}", listed(&names), file.name(), format.name(), error.reason);
    let mut finding = Finding::new(Kind::Syntax, file.path.clone(), names, message);
    for part in culprits {
        finding = finding.at_each(part.edit_near(file.all.repo, text, error.line)?);
    }
    Ok(finding)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(path: &str, text: &str) -> Faults {
        Format::of(path.as_bytes()).unwrap().read(text.as_bytes())
    }

    #[track_caller]
    fn repeats(path: &str, text: &str) -> Vec<String> {
        let faults = read(path, text);
        assert_eq!(faults.error, None);
        faults.repeats.iter().map(|(key, lines)| format!("{key} {}", lines.iter().join(" "))).collect()
    }

    #[test]
    fn json_keys_repeat_only_within_one_object() {
        assert_eq!(
            repeats("a.json", "\u{feff}{\"a\": [{\"b\": 1,\n\"\\u0062\": 2}, {\"b\": 3}],\n\"b\": 4}"),
            ["a.b 0 1"]
        );
        assert!(repeats("package.json", r#"{"//": "one", "//": "two"}"#).is_empty());
    }

    #[test]
    fn json_is_as_strict_as_its_readers() {
        assert_eq!(read("package.json", "{\"a\": 1,\n}").grade(), Some(false));
        assert_eq!(read("tsconfig.json", "{\"a\": 1\n\"b\": 2}").grade(), Some(false));
        assert_eq!(read("a.json", "{\"a\": [1}").grade(), Some(true));
        assert_eq!(read("tsconfig.base.json", "{\"a\": 1,\n}").grade(), None);
        assert_eq!(read("settings.json", "{ // why\n\"a\": 1,\n}").grade(), None);
        assert_eq!(read("a.json5", "{a: 'b', c: 0x10,}").grade(), None);
    }

    #[test]
    fn yaml_keys_repeat_only_within_one_mapping() {
        assert_eq!(repeats("a.yml", "jobs:\n  a: {x: 1}\n  b: [a, a]\n  'a':\n    x: 2\n"), ["jobs.a 1 3"]);
        assert!(repeats("a.yml", "a: &x {k: 1}\nb:\n  <<: *x\n  <<: *x\n  k: !Ref b\n---\na: 1\n").is_empty());
        assert!(repeats("a.yml", "- {a: a, ? [a] : a}\n- a: 1\n").is_empty());
    }

    #[test]
    fn yaml_that_common_readers_take_is_no_error() {
        for text in ["a: [\n  b,\n]\n", "a: \"one\ntwo\"\n", "{{ if .Values.on }}\na: 1\n{{ end }}\n", "a:\t1\n"] {
            assert_eq!(read("a.yaml", text).error, None, "{text}");
        }
        for text in ["a: *gone\n", "a:\n  - b\n  c: ${{ d }}\n", "a: [b\nc: d\n"] {
            assert!(read("a.yaml", text).error.is_some(), "{text}");
        }
    }

    #[test]
    fn toml_keys_repeat_in_any_spelling() {
        assert_eq!(repeats("a.toml", "[d]\nx = 1\n\"x\" = 2\n"), ["d.x 1 2"]);
        assert_eq!(repeats("a.toml", "[d]\nx.workspace = true\nx.y = 1\nx = '1'\n"), ["d.x 1 3"]);
        assert_eq!(repeats("a.toml", "[d]\nx = { a = [1] }\n[d.x]\na = 2\n"), ["d.x 1 2"]);
        assert_eq!(repeats("a.toml", "[a.b]\nx = 1\n[a]\n[a.b]\nx = 2\n"), ["a.b 0 3"]);
        assert_eq!(repeats("a.toml", "[[b]]\nx = 1\n[b.c]\n[[b]]\nx = 1\n[b.c]\ny = 1\ny = 2\n"), ["b.c.y 6 7"]);
        assert_eq!(repeats("a.toml", "a = [{x = 1}, {x = 1,\n x = 2}]\n"), ["a.x 0 1"]);
        assert_eq!(read("a.toml", "a = [\nb = 1\n").grade(), Some(true));
    }
}
