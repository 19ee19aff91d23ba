//! One member's work in a few lines.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use bstr::{BStr, ByteSlice};
use itertools::Itertools;
use serde::Serialize;

use crate::conflict::symbols::{self, ChangeKind, SymbolChange};
use crate::error::Result;
use crate::git::{self, Change, Repo};
use crate::paths::file_name;
use crate::store::MemberState;
use crate::text::clipped;

/// How many entries of each list a digest shows when there is room.
pub(super) const FULL_DETAIL: usize = 40;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Digest {
    pub member: String,
    pub summary: Option<String>,
    pub files: Vec<String>,
    /// Definitions, as FILE:NAME.
    pub added: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
    /// Worked out from the change.
    pub labels: BTreeSet<Label>,
    /// In the member's own words.
    pub risks: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Label {
    PublicInterfaceChanged,
    TestsRemoved,
    DependenciesTouched,
    CiTouched,
}

/// Of the member's current attempt.
pub fn digest(repo: &Repo, member: &MemberState) -> Result<Digest> {
    let changes = match member.work() {
        Some(work) => work.changes(repo)?,
        None => Vec::new(),
    };
    let symbols = symbols::changed(repo, &changes)?;
    let name = |symbol: &SymbolChange| format!("{}:{}", git::quote(&symbol.file), symbol.name);
    let names = |kinds: &[ChangeKind]| {
        symbols.iter().filter(|symbol| kinds.contains(&symbol.change)).map(name).unique().collect()
    };
    let outcome = member.outcome();
    Ok(Digest {
        member: member.name().to_owned(),
        summary: outcome.map(|outcome| outcome.summary.clone()).filter(|text| !text.is_empty()),
        files: changes.iter().map(|change| git::quote(&change.path).into_owned()).collect(),
        added: names(&[ChangeKind::Added]),
        changed: names(&[ChangeKind::Signature, ChangeKind::Body]),
        removed: names(&[ChangeKind::Removed]),
        labels: changes.iter().filter_map(label_of_file).chain(symbols.iter().filter_map(label_of_symbol)).collect(),
        risks: outcome.map(|outcome| outcome.risks.clone()).unwrap_or_default(),
    })
}

fn label_of_symbol(symbol: &SymbolChange) -> Option<Label> {
    match symbol.change {
        ChangeKind::Removed if symbol.test => Some(Label::TestsRemoved),
        ChangeKind::Removed | ChangeKind::Signature if symbol.public && !symbol.test => {
            Some(Label::PublicInterfaceChanged)
        }
        _ => None,
    }
}

fn label_of_file(change: &Change) -> Option<Label> {
    const MANIFESTS: &str = "Cargo.toml Cargo.lock package.json package-lock.json yarn.lock pnpm-lock.yaml bun.lock \
        pyproject.toml setup.py setup.cfg Pipfile Pipfile.lock poetry.lock uv.lock environment.yml go.mod go.sum \
        Gemfile Gemfile.lock pom.xml build.gradle build.gradle.kts composer.json composer.lock .gitmodules";
    const PIPELINES: &str = ".github/workflows/ .github/actions/ .circleci/ .buildkite/ .ci/ ci/ .gitlab-ci.yml \
        .travis.yml Jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml";
    let path = change.path.as_bstr();
    let name = file_name(path);
    let is_requirements = path.contains_str("requirements") && name.ends_with(b".txt");
    if is_requirements || MANIFESTS.split(' ').any(|manifest| name == manifest.as_bytes()) {
        Some(Label::DependenciesTouched)
    } else if PIPELINES.split(' ').any(|start| path.starts_with_str(start)) {
        Some(Label::CiTouched)
    } else {
        (change.new.is_none() && is_test_file(path)).then_some(Label::TestsRemoved)
    }
}

fn is_test_file(path: &BStr) -> bool {
    let mut words = path.split(|byte| !byte.is_ascii_alphanumeric());
    words.any(|word| matches!(word, b"test" | b"tests" | b"spec" | b"specs"))
}

impl Digest {
    /// Shows at most `detail` entries of each list. A member's words stay on one line, so they cannot pose as ours.
    pub(super) fn draw(&self, detail: usize) -> String {
        let width = 40 + 40 * detail;
        let labels = self.labels.iter().map(Label::to_string).collect_vec();
        let rows = [
            ("summary", self.summary.as_slice(), 1),
            ("labels", &labels, labels.len()),
            ("risks", &self.risks, detail),
            ("files", &self.files, detail),
            ("added", &self.added, detail),
            ("changed", &self.changed, detail),
            ("removed", &self.removed, detail),
        ];
        let rows = rows.into_iter().filter(|(_, items, _)| !items.is_empty()).map(|(title, items, most)| {
            let rest = (items.len() > most).then(|| format!("{} not shown", items.len() - most));
            format!("\n  {title}: {}", items.iter().take(most).map(|item| clipped(item, width)).chain(rest).join(", "))
        });
        format!("member {}{}", self.member, rows.format(""))
    }
}

impl Display for Digest {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.draw(FULL_DETAIL))
    }
}

impl Display for Label {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::PublicInterfaceChanged => "public interface changed",
            Self::TestsRemoved => "tests removed",
            Self::DependenciesTouched => "dependencies touched",
            Self::CiTouched => "CI touched",
        })
    }
}
