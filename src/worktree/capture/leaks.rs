//! Looking in a member's work for the secrets that were put in its worktree.

use itertools::Itertools;

use crate::error::Result;
use crate::git::{Change, Commit, Oid, RunGit};
use crate::worktree::{CapturedWork, Secret, SecretFinder, Worktree};

impl Worktree {
    /// The secrets from files that are not the member's, which its work or its commits hold and `snapshot` does not.
    pub fn leaks(&self, work: &CapturedWork, own: &[Commit], snapshot: Oid) -> Result<Vec<Secret>> {
        let repo = &self.repo;
        let Some(finder) = SecretFinder::new(&self.origins.secrets) else { return Ok(Vec::new()) };
        let base = repo.tree_of(work.base)?;
        let steps =
            [base].into_iter().chain(own.iter().map(|commit| commit.tree)).tuple_windows().chain([(base, work.tree)]);
        let changes: Vec<Change> = steps.map(|(old, new)| repo.changes(old, new)).flatten_ok().try_collect()?;
        let files = changes.iter().filter_map(|change| change.new).filter(|blob| blob.kind.is_file()).unique();
        let mut found = Vec::new();
        let names = changes.iter().map(|change| &change.path).chain(own.iter().map(|commit| &commit.message));
        for text in files.map(|blob| repo.blob(blob.id)).chain(names.map(|name| Ok(name.to_vec()))) {
            found.extend(finder.find(&text?).map(|(secret, value)| (secret, value.to_vec())));
        }
        let is_public = |value: &[u8]| {
            let grep = ["grep", "--quiet", "--no-recurse-submodules", "-F", "-f", "-", &snapshot.to_string()];
            repo.git().args(grep).run_with_input(value).is_ok()
        };
        Ok(found
            .into_iter()
            .unique()
            .filter(|(_, value)| !is_public(value))
            .map(|(secret, _)| secret.clone())
            .collect())
    }

    /// Text that may go into a commit message, with an ellipsis for each secret.
    pub fn redacted(&self, text: &str) -> String {
        let Some(finder) = SecretFinder::new(&self.origins.secrets) else { return text.to_owned() };
        finder
            .find(text.as_bytes())
            .fold(text.to_owned(), |text, (_, value)| text.replace(&*String::from_utf8_lossy(value), "…"))
    }
}
