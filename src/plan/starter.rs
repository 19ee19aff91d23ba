//! The commented plan that `init` writes.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use serde::Serialize;

use super::load::default_path;
use super::{Program, schema};
use crate::error::{Context, Error, Result};
use crate::git::Repo;
use crate::paths::file_name;
use crate::private;

const TEMPLATE: &str = include_str!("starter.yaml");
const SOURCE_ENDINGS: &str = "py rs ts tsx js jsx go java kt rb php c cc cpp cs swift scala ex sh";

#[derive(Serialize)]
pub struct Starter {
    pub path: PathBuf,
    pub agent: Option<&'static str>,
    pub setup: Option<&'static str>,
    pub verify: Option<&'static str>,
    #[serde(skip)]
    pub text: String,
}

impl Starter {
    pub fn fitting(repo: &Repo) -> Result<Self> {
        let files = match repo.reference("HEAD")? {
            Some(head) => repo.files(repo.tree_of(head)?)?.into_iter().map(|entry| entry.name).collect(),
            None => Vec::new(),
        };
        let path = default_path(repo);
        let top = path.parent().unwrap_or(Path::new(""));
        let agent = Program::ALL.into_iter().find(|program| program.is_installed()).map(Program::name);
        let (setup, verify) = commands(&|name| fs::read(top.join(name)).ok().map(BString::from), &files);
        let sources = main_sources(&files);
        let split = sources.as_ref().map(|(_, count)| count / 2).filter(|shards| *shards > 1 && agent.is_some());
        let line = |key: &str, value: Option<String>, example: &str| match value {
            Some(value) => format!("{key}: {value}"),
            None => format!("# {key}: {example}"),
        };
        let text = TEMPLATE
            .replace("@agent@", agent.unwrap_or("manual"))
            .replace("@setup@", &line("setup", setup.map(String::from), "make dependencies"))
            .replace("@verify@", &line("verify", verify.map(String::from), "make test"))
            .replace("@split@", &line("split", split.map(|shards| shards.min(4).to_string()), "4"))
            .replace("@scope@", &line("scope", sources.map(|(glob, _)| format!("\"{glob}\"")), "src/"));
        Ok(Self { path, agent, setup, verify, text })
    }

    pub fn write(&self, repo: &Repo, force: bool) -> Result<()> {
        if !force && self.path.symlink_metadata().is_ok() {
            let error = Error::refused(format!("{} exists already", self.path.display()));
            return Err(error.hint("`git teams plan` shows it, and `git teams init --force` replaces it"));
        }
        let text = link_schema(repo, &self.path)? + &self.text;
        fs::write(&self.path, text).context(format_args!("cannot write {}", self.path.display()))
    }
}

/// Stores the plan's schema in the git folder, and returns the first line that leads editors from `plan` to it.
pub fn link_schema(repo: &Repo, plan: &Path) -> Result<String> {
    let file = repo.state_dir().join("plan.schema.json");
    private::create_dir(&repo.state_dir())?;
    private::write(&file, format!("{:#}\n", schema()))?;
    let from_plan = plan.parent().and_then(|folder| file.strip_prefix(folder).ok()).unwrap_or(&file);
    Ok(format!("# yaml-language-server: $schema={}\n", from_plan.display()))
}

/// The project's `setup` and `verify`, from the files at its top.
fn commands(read: &dyn Fn(&str) -> Option<BString>, files: &[BString]) -> (Option<&'static str>, Option<&'static str>) {
    let has = |name: &str| read(name).is_some();
    let package = read("package.json").and_then(|text| serde_json::from_slice::<serde_json::Value>(&text).ok());
    let script = package.as_ref().and_then(|package| package["scripts"]["test"].as_str());
    let has_script = script.is_some_and(|line| !line.contains("no test specified"));
    let is_python_test = |file: &BString| {
        let name = file_name(file);
        name.ends_with(b"_test.py") || (name.starts_with(b"test") && name.ends_with(b".py"))
    };
    let has_python_tests = files.iter().any(is_python_test) || has("pytest.ini");
    let has_target = |name| read(name).is_some_and(|text| text.lines().any(|line| line.starts_with(b"test:")));
    let candidates = [
        (has("Cargo.toml"), None, "cargo test"),
        (has("go.mod"), None, "go test ./..."),
        (has("manage.py"), None, "python3 manage.py test"),
        (has("tests/runtests.py"), None, "PYTHONPATH=. python3 tests/runtests.py"),
        (has_python_tests && has("uv.lock"), Some("uv sync"), "uv run pytest -q"),
        (has_python_tests && has("poetry.lock"), Some("poetry install"), "poetry run pytest -q"),
        (has_script && has("pnpm-lock.yaml"), Some("pnpm install --frozen-lockfile"), "pnpm test"),
        (has_script && has("yarn.lock"), Some("yarn install --frozen-lockfile"), "yarn test"),
        (has_script && has("bun.lock"), Some("bun install --frozen-lockfile"), "bun run test"),
        (has_script && has("package-lock.json"), Some("npm ci"), "npm test"),
        (has_script, Some("npm install --no-package-lock"), "npm test"),
        (has_target("Makefile"), None, "make test"),
        (has_python_tests || has("pyproject.toml"), None, "python3 -m pytest -q"),
        (has("pom.xml"), None, "mvn -q test"),
        (has("gradlew"), None, "./gradlew test"),
    ];
    candidates.into_iter().find(|(fits, ..)| *fits).map_or((None, None), |(_, setup, verify)| (setup, Some(verify)))
}

/// A glob for the commonest kind of source file in one top folder, tests aside, and how many it matches.
fn main_sources(files: &[BString]) -> Option<(String, usize)> {
    let glob_of = |file: &BString| {
        let path = file.to_str().ok()?;
        let ending =
            SOURCE_ENDINGS.split(' ').find(|ending| path.rsplit_once('.').is_some_and(|it| it.1 == *ending))?;
        let Some((folder, _)) = path.split_once('/') else { return Some(format!("*.{ending}")) };
        let is_plain = folder.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c));
        (is_plain && !folder.starts_with("test") && folder != "vendor").then(|| format!("{folder}/**/*.{ending}"))
    };
    files.iter().filter_map(glob_of).counts().into_iter().min_by_key(|(glob, count)| (Reverse(*count), glob.clone()))
}
