//! Fetching, in one request, the blobs that a partial clone lacks for a checkout.

use bstr::BString;

use super::manifest::Tracked;
use crate::error::{Context, Result};
use crate::git::{EntryKind, Repo, RunGit};

pub fn fetch_missing<'f>(repo: &Repo, files: impl IntoIterator<Item = &'f Tracked>) -> Result<()> {
    let Some(remote) = promisor(repo) else { return Ok(()) };
    let blobs = files.into_iter().map(|file| file.blob).filter(|blob| blob.kind != EntryKind::Submodule);
    let missing: String = blobs.filter(|blob| !repo.contains(blob.id)).map(|blob| format!("{}\n", blob.id)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let mut fetch = repo.git();
    fetch.args(["-c", "fetch.negotiationAlgorithm=noop", "-c", "maintenance.auto=false", "fetch", "--no-tags"]);
    fetch.args(["--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--"]);
    let fetched = fetch.arg(remote.to_string()).run_with_input(missing.as_bytes());
    fetched.map(drop).context("cannot fetch the files that this partial clone lacks")
}

fn promisor(repo: &Repo) -> Option<BString> {
    let remotes = repo.gix().remote_names();
    let promises = |remote: &BString| repo.config_bool(&format!("remote.{remote}.promisor")) == Some(true);
    remotes.into_iter().find(promises).or_else(|| repo.config("extensions.partialClone"))
}
