//! Fetching the blobs that a partial clone lacks for a checkout.

use super::manifest::Tracked;
use crate::error::Result;
use crate::git::{EntryKind, Repo};

pub fn fetch_missing<'f>(repo: &Repo, files: impl IntoIterator<Item = &'f Tracked>) -> Result<()> {
    let blobs = files.into_iter().map(|file| file.blob).filter(|blob| blob.kind != EntryKind::Submodule);
    repo.fetch_missing(blobs.map(|blob| blob.id))
}
