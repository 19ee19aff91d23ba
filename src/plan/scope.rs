//! Which paths belong to a member.

use std::collections::{BTreeSet, HashMap};
use std::fmt::{self, Display};
use std::ops::Bound::{Included, Unbounded};
use std::sync::{Arc, OnceLock};

use bstr::{BStr, BString, ByteSlice};
use globset::{Candidate, Glob, GlobBuilder, GlobSet, GlobSetBuilder};
use itertools::Itertools;
use serde::{Deserialize, Serialize, Serializer};

use crate::error::{Error, Result};

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// The default is everything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    /// `None` includes everything.
    include: Option<Arc<Patterns>>,
    exclude: Arc<Patterns>,
    shard: Option<Shard>,
}

/// Paths from the repository's top. One that matches a folder matches all that is in it.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Patterns {
    #[serde(serialize_with = "serialize_paths")]
    paths: BTreeSet<BString>,
    globs: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<GlobSet>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Shard {
    index: usize,
    count: usize,
    #[serde(serialize_with = "serialize_paths")]
    files: Vec<BString>,
    /// The shard that each of the split member's files went to.
    #[serde(skip)]
    owners: Arc<HashMap<BString, usize>>,
}

/// One entry of a `scope` or `context` list.
#[derive(Debug, Clone)]
pub(super) struct Pattern {
    pub excludes: bool,
    /// Without `./`, a trailing slash or a trailing `/**`. Empty for everything.
    pub text: String,
}

impl Pattern {
    pub fn parse(typed: &str) -> Result<Self> {
        let (excludes, path) = typed.strip_prefix('!').map_or((false, typed), |rest| (true, rest));
        let refuse = |why: &str, hint: &str| Err(Error::refused(format!("`{typed}` {why}")).hint(hint));
        let mut parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        if path.trim().is_empty() {
            return refuse("names no path", "write a file, a folder or a glob; `.` is everything");
        } else if path.starts_with('/') || path.starts_with("~/") {
            return refuse("is an absolute path", "write it from the repository's top, with no leading slash");
        } else if parts.contains(&"..") {
            return refuse("can match nothing", "write it from the repository's top, without `..`");
        } else if parts.contains(&".git") {
            return refuse("can match nothing", "git tracks nothing under .git; name files of the project");
        }
        while parts.pop_if(|last| matches!(*last, "**" | "*")).is_some() {}
        let pattern = Self { excludes, text: parts.join("/") };
        match pattern.is_glob().then(|| glob(&pattern.text)) {
            Some(Err(error)) => {
                refuse(&format!("is not a valid glob: {}", error.kind()), "write \\ before a literal [ or {")
            }
            _ => Ok(pattern),
        }
    }

    pub fn is_glob(&self) -> bool {
        self.text.contains(WILDCARDS)
    }
}

fn glob(text: &str) -> Result<Glob, globset::Error> {
    GlobBuilder::new(text).literal_separator(true).empty_alternates(true).build()
}

/// The folder that holds everything a glob can match.
fn fixed_folder(glob: &str) -> &str {
    let fixed = &glob[..glob.find(WILDCARDS).unwrap_or(glob.len())];
    fixed.rsplit_once('/').map_or("", |(folder, _)| folder)
}

impl Patterns {
    fn new<'a>(patterns: impl Iterator<Item = &'a Pattern> + Clone) -> Result<Self> {
        // A glob also stands for its own spelling, since real names hold brackets: app/[id]/page.tsx.
        let paths = patterns.clone().map(|pattern| pattern.text.as_str().into()).collect();
        let globs: Vec<String> = patterns.filter(|one| one.is_glob()).map(|one| one.text.clone()).collect();
        let compiled = compile(&globs)
            .map_err(|error| Error::refused(format!("these globs cannot be used: {}", error.kind())))
            .map_err(|error| error.hint("name folders, or use fewer and simpler globs"))?;
        Ok(Self { paths, globs, compiled: compiled.into() })
    }

    fn compiled(&self) -> &GlobSet {
        self.compiled.get_or_init(|| compile(&self.globs).unwrap_or_default())
    }

    fn matches(&self, path: &[u8]) -> bool {
        let globs = self.compiled();
        let ends = [0].into_iter().chain(path.find_iter("/")).chain([path.len()]);
        ends.map(|end| path[..end].as_bstr()).any(|part| {
            self.paths.contains(part) || (!globs.is_empty() && globs.is_match_candidate(&Candidate::from_bytes(part)))
        })
    }
}

fn compile(globs: &[String]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for text in globs {
        set.add(glob(text)?);
    }
    set.build()
}

impl PartialEq for Patterns {
    fn eq(&self, other: &Self) -> bool {
        self.paths == other.paths && self.globs == other.globs
    }
}

impl Scope {
    /// An exclusion wins wherever it stands. With only exclusions, everything else is included.
    pub(super) fn new(patterns: &[Pattern]) -> Result<Self> {
        let included = patterns.iter().filter(|pattern| !pattern.excludes);
        let is_limited = included.clone().next().is_some() && included.clone().all(|one| !one.text.is_empty());
        let include = is_limited.then(|| Patterns::new(included)).transpose()?.map(Arc::new);
        let exclude = Arc::new(Patterns::new(patterns.iter().filter(|pattern| pattern.excludes))?);
        Ok(Self { include, exclude, shard: None })
    }

    pub fn of_files(files: impl IntoIterator<Item = BString>) -> Self {
        let include = Patterns { paths: files.into_iter().collect(), ..Patterns::default() };
        Self { include: Some(Arc::new(include)), ..Self::default() }
    }

    /// One scope for each group of files.
    pub(super) fn shards(&self, groups: Vec<Vec<BString>>) -> Vec<Self> {
        let count = groups.len();
        let shard = |(index, files)| Some(Shard { index, count, files, owners: Arc::default() });
        let mut scopes =
            groups.into_iter().enumerate().map(|it| Self { shard: shard(it), ..self.clone() }).collect_vec();
        link_shards(scopes.iter_mut().collect());
        scopes
    }

    /// Whether the member may change this path. A new file may come from any shard.
    pub fn contains(&self, path: &BStr) -> bool {
        let is_a_siblings = |shard: &Shard| shard.owners.get(path).is_some_and(|owner| *owner != shard.index);
        self.matches(path) && !self.shard.as_ref().is_some_and(is_a_siblings)
    }

    /// Whether this file is the member's to work on. A file that a dependency added goes to exactly one shard.
    pub fn assigned(&self, path: &BStr) -> bool {
        let Some(shard) = &self.shard else { return self.matches(path) };
        match shard.owners.get(path) {
            Some(owner) => *owner == shard.index,
            None => {
                self.matches(path)
                    && path.iter().map(|byte| usize::from(*byte)).sum::<usize>() % shard.count == shard.index
            }
        }
    }

    /// The assigned files among `sorted`. Looks only where the patterns can match.
    pub fn select(&self, sorted: &[BString]) -> Vec<BString> {
        if let Some(shard) = &self.shard {
            return shard.files.clone();
        }
        let starts: Vec<&[u8]> = match &self.include {
            None => vec![b""],
            Some(include) => {
                let folders = include.globs.iter().map(|glob| fixed_folder(glob).as_bytes());
                let starts = include.paths.iter().map(|path| path.as_slice()).chain(folders).sorted();
                starts
                    .coalesce(|outer, next| if next.starts_with(outer) { Ok(outer) } else { Err((outer, next)) })
                    .collect()
            }
        };
        let below = |start: &[u8]| {
            let rest = &sorted[sorted.partition_point(|file| file.as_slice() < start)..];
            &rest[..rest.partition_point(|file| file.starts_with(start))]
        };
        starts.into_iter().flat_map(below).filter(|file| self.matches(file)).cloned().collect()
    }

    /// Whether the patterns spell out `ignored`, a part of `path`, and take in `path` or lead into it. A folder or a
    /// `**` above it does not: `src` does not name `src/build`.
    pub fn names(&self, ignored: &BStr, path: &BStr, is_folder: bool) -> bool {
        let Some(include) = &self.include else { return false };
        let is_within =
            |inner: &[u8], outer: &[u8]| inner.strip_prefix(outer).is_some_and(|rest| matches!(rest, [] | [b'/', ..]));
        let literal = include
            .paths
            .range::<BStr, _>((Included(ignored), Unbounded))
            .take_while(|named| named.starts_with(ignored));
        let mut spelt =
            literal.map(|named| named.as_slice()).chain(include.globs.iter().map(|glob| fixed_folder(glob).as_bytes()));
        let is_spelt = spelt.any(|named| {
            is_within(named, ignored) && (is_within(path, named) || (is_folder && is_within(named, path)))
        });
        let is_matched = || {
            let matching = include.compiled().matches_candidate(&Candidate::from_bytes(path));
            ignored == path && matching.into_iter().any(|at| !include.globs[at].contains("**"))
        };
        if is_folder { is_spelt } else { self.contains(path) && (is_spelt || is_matched()) }
    }

    /// Whether it has no paths to keep to, though it may have some to keep out of.
    pub fn is_open(&self) -> bool {
        self.include.is_none()
    }

    pub fn is_everything(&self) -> bool {
        self.include.is_none() && self.exclude.paths.is_empty() && self.shard.is_none()
    }

    pub fn is_shard(&self) -> bool {
        self.shard.is_some()
    }

    /// Whether the exclusions leave nothing that `pattern` could match.
    pub(super) fn cancels(&self, pattern: &Pattern) -> bool {
        let fixed = if pattern.is_glob() { fixed_folder(&pattern.text) } else { &pattern.text };
        self.exclude.globs.contains(&pattern.text) || self.exclude.matches(fixed.as_bytes())
    }

    fn matches(&self, path: &[u8]) -> bool {
        self.include.as_ref().is_none_or(|include| include.matches(path)) && !self.exclude.matches(path)
    }
}

/// The patterns, whether or not it is a shard of them.
impl Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.include {
            Some(include) => write!(f, "{}", include.paths.iter().format(", "))?,
            None => f.write_str("everything")?,
        }
        if self.exclude.paths.is_empty() {
            Ok(())
        } else {
            write!(f, " except {}", self.exclude.paths.iter().format(", "))
        }
    }
}

/// Tells the shards of one member about each other's files.
pub(super) fn link_shards(scopes: Vec<&mut Scope>) {
    let shards = scopes.into_iter().filter_map(|scope| scope.shard.as_mut()).collect_vec();
    let owners = shards.iter().flat_map(|shard| shard.files.iter().map(|file| (file.clone(), shard.index)));
    let owners = Arc::new(owners.collect());
    for shard in shards {
        shard.owners = Arc::clone(&owners);
    }
}

/// Writes a path as a string where it is UTF-8. `BString` reads both forms back.
pub(super) fn serialize_paths<'a, S: Serializer>(
    paths: impl IntoIterator<Item = &'a BString>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    #[serde(untagged)]
    enum Path<'a> {
        Text(&'a str),
        Bytes(&'a [u8]),
    }
    serializer.collect_seq(paths.into_iter().map(|path| path.to_str().map_or(Path::Bytes(path), Path::Text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [&[u8]; 9] = [
        b"api.py",
        b"api/legacy.py",
        b"api/new\nline.py",
        b"api/v1/orders.py",
        b"api/v1/orders.txt",
        b"api/\xff.py",
        b"apis/x.py",
        b"app/[id]/page.tsx",
        b"lib/api/x.py",
    ];

    fn scope(typed: &[&str]) -> Scope {
        Scope::new(&typed.iter().map(|text| Pattern::parse(text).unwrap()).collect_vec()).unwrap()
    }

    #[test]
    fn patterns_select_from_the_top() {
        let files = FILES.map(BString::from);
        let cases: [(&[&str], &[usize]); 10] = [
            (&["api"], &[1, 2, 3, 4, 5]),
            (&["./api//"], &[1, 2, 3, 4, 5]),
            (&["api/*.py"], &[1, 2, 5]),
            (&["api/**/*.py", "api/v1"], &[1, 2, 3, 4, 5]),
            (&["!api/legacy.py", "api/", "!**/*.txt"], &[2, 3, 5]),
            (&["*.py"], &[0]),
            (&["*/api/"], &[8]),
            (&["app/[id]/page.tsx", "{api,web}.py"], &[0, 7]),
            (&["!ap*"], &[8]),
            (&["."], &[0, 1, 2, 3, 4, 5, 6, 7, 8]),
        ];
        for (typed, expected) in cases {
            let scope = scope(typed);
            let expected = expected.iter().map(|index| files[*index].clone()).collect_vec();
            assert_eq!(scope.select(&files), expected, "{typed:?}");
            assert_eq!(files.iter().filter(|file| scope.contains(file.as_bstr())).cloned().collect_vec(), expected);
        }
    }

    #[test]
    fn a_new_file_may_come_from_any_shard_and_is_assigned_to_one() {
        let shards = scope(&["api"]).shards(vec![vec!["api/a.py".into()], vec!["api/b.py".into()]]);
        let contains = |path: &str| shards.iter().map(|shard| shard.contains(path.into())).collect_vec();
        assert_eq!(contains("api/a.py"), [true, false]);
        assert_eq!(contains("api/new.py"), [true, true]);
        assert_eq!(contains("lib/new.py"), [false, false]);
        assert_eq!(shards.iter().filter(|shard| shard.assigned("api/new.py".into())).count(), 1);
    }
}
