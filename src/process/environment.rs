//! The environment of a command in a worktree: the caller's, less whatever would lead it to another checkout.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use itertools::Itertools;

use crate::git::LOCAL_ENV_VARS;

pub struct Environment {
    dir: PathBuf,
    pub(super) variables: Vec<(String, OsString)>,
}

impl Environment {
    /// The caller's own, in this folder.
    pub fn plain(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), variables: vec![("PWD".into(), dir.into())] }
    }

    /// For shell `lines` that must build and test the code in `worktree`, not that in the user's `checkout`.
    pub fn in_worktree(worktree: &Path, checkout: Option<&Path>, lines: &[&str]) -> Self {
        let mut environment = Self::plain(worktree);
        // If `.git` is deleted, git must not find a repository further up.
        environment.prepend("GIT_CEILING_DIRECTORIES", worktree.parent().map(Path::to_owned));
        environment.unshare_cargo_folders();
        if let Some(checkout) = checkout {
            environment.set("GIT_TEAMS_ROOT", checkout);
            let here = |path: PathBuf| Some(worktree.join(path.strip_prefix(checkout).ok()?)).filter(|it| it.exists());
            let python = paths_in("PYTHONPATH").into_iter().chain(editable_installs(checkout, lines));
            environment.prepend("PYTHONPATH", python.filter_map(here));
            environment.prepend("NODE_PATH", paths_in("NODE_PATH").into_iter().filter_map(here));
        }
        environment
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.to_owned(), value.into()));
    }

    pub(super) fn apply(&self, command: &mut Command) {
        LOCAL_ENV_VARS.iter().for_each(|name| _ = command.env_remove(name));
        command.current_dir(&self.dir).envs(self.variables.iter().cloned());
    }

    /// Puts folders in front of a list such as `PATH`.
    pub fn prepend(&mut self, name: &str, first: impl IntoIterator<Item = PathBuf>) {
        let first: Vec<_> = first.into_iter().unique().collect();
        if !first.is_empty()
            && let Ok(joined) = env::join_paths(first.into_iter().chain(paths_in(name)))
        {
            self.set(name, joined);
        }
    }

    /// Cargo judges freshness by the time, so in a shared folder it takes another checkout's build for this one's.
    fn unshare_cargo_folders(&mut self) {
        let own = self.dir.join("target");
        let settings = [
            (&["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"][..], "target-dir"),
            (&["CARGO_BUILD_BUILD_DIR"][..], "build-dir"),
        ];
        for (variables, key) in settings {
            let from_variable = variables.iter().find_map(env::var_os).map(|folder| self.dir.join(folder));
            let Some(folder) = from_variable.or_else(|| cargo_setting(&self.dir, key)) else { continue };
            if folder.starts_with(&self.dir) && !folder.components().contains(&std::path::Component::ParentDir) {
                continue;
            }
            variables.iter().for_each(|name| self.set(name, &own));
            let has_crate = subfolders(&self.dir).chain([self.dir.clone()]).any(|dir| dir.join("Cargo.toml").exists());
            // Whoever builds elsewhere may never have had to ignore `target`.
            if has_crate && fs::create_dir(&own).is_ok() {
                let _ = fs::write(own.join(".gitignore"), "*\n");
            }
        }
    }
}

/// A folder under `[build]` in the nearest Cargo config that names it.
fn cargo_setting(dir: &Path, key: &str) -> Option<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    dir.ancestors().map(|above| above.join(".cargo")).chain(home).find_map(|folder| {
        let config: toml::Table = fs::read_to_string(folder.join("config.toml")).ok()?.parse().ok()?;
        Some(folder.parent()?.join(config.get("build")?.get(key)?.as_str()?))
    })
}

/// The folders of `checkout` from which an editable install makes Python import.
fn editable_installs(checkout: &Path, lines: &[&str]) -> Vec<PathBuf> {
    let versions = python_prefixes(checkout, lines).flat_map(|prefix| subfolders(&prefix.join("lib")));
    let pythons = versions.filter(|dir| dir.file_name().is_some_and(|name| name.to_string_lossy().starts_with("py")));
    let sites = pythons.flat_map(|dir| [dir.join("site-packages"), dir.join("dist-packages")]);
    let files = sites.flat_map(|site| fs::read_dir(site).into_iter().flatten().flatten());
    let named = files.flat_map(|file| import_roots(&file.path()));
    named.filter_map(|root| root.canonicalize().ok()).filter(|root| root.starts_with(checkout)).collect()
}

/// Where the interpreters that a command may reach are installed.
fn python_prefixes(checkout: &Path, lines: &[&str]) -> impl Iterator<Item = PathBuf> {
    let words = lines.iter().flat_map(|line| line.split(|c: char| c.is_whitespace() || "'\"=;(".contains(c)));
    let named = words.filter(|word| word.starts_with('/')).filter_map(|word| Some(word.split_once("/bin/")?.0.into()));
    let on_path = paths_in("PATH").into_iter().filter_map(|bin| bin.parent().map(Path::to_owned));
    // pyenv puts shims on the path, beside the folder of its interpreters.
    let on_path = on_path.flat_map(|prefix| subfolders(&prefix.join("versions")).chain([prefix]));
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONUSERBASE"].into_iter().flat_map(paths_in);
    let usual = [checkout.join(".venv"), checkout.join("venv")].into_iter();
    let prefixes =
        named.chain(on_path).chain(active).chain(usual).chain(env::home_dir().map(|home| home.join(".local")));
    prefixes.unique().collect_vec().into_iter()
}

/// A `.pth` file lists folders to import from; an import hook quotes the path of each package.
fn import_roots(file: &Path) -> Vec<PathBuf> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_hook = name.contains("_editable_") && name.ends_with(".py");
    let text =
        if is_hook || name.ends_with(".pth") { fs::read_to_string(file).unwrap_or_default() } else { return vec![] };
    if is_hook {
        let mappings = text.lines().filter(|line| line.starts_with("MAPPING") || line.contains(".map_module("));
        let quoted = mappings.flat_map(|line| line.split('\'')).filter(|part| part.starts_with('/'));
        quoted.filter_map(|package| Path::new(package.trim_end_matches("/__init__.py")).parent()).map_into().collect()
    } else {
        text.lines().filter(|line| line.starts_with('/')).map(|line| line.trim_end().into()).collect()
    }
}

fn paths_in(variable: &str) -> Vec<PathBuf> {
    env::var_os(variable).map(|value| env::split_paths(&value).collect()).unwrap_or_default()
}

fn subfolders(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file())).map(|entry| entry.path())
}
