//! Reading and writing objects. What is written stays in memory until something needs it on disk.

use bstr::ByteSlice;
use gix::objs::{Data, FindExt, FindHeader, FindObjectOrHeader, Header, Kind, Write};

use super::memory::Memory;
use super::repo::Handle;
use super::{Oid, Repo, RunGit};
use crate::error::{Context, Error, Result};

/// The object store as gix's algorithms see it: memory first, then disk, then a partial clone's remote.
pub(super) struct Objects<'r> {
    repo: &'r Repo,
    pub gix: Handle<'r>,
}

impl Repo {
    pub(super) fn objects(&self) -> Objects<'_> {
        Objects { repo: self, gix: self.gix() }
    }

    pub fn is_shallow(&self) -> bool {
        !self.memory().shallow.is_empty()
    }

    /// Whether the object can be read without fetching it.
    pub fn contains(&self, id: Oid) -> bool {
        self.memory().unstored.get(id).is_some() || self.gix().has_object(id.0)
    }

    pub fn is_commit(&self, id: Oid) -> bool {
        matches!(self.objects().try_header(&id.0), Ok(Some(header)) if header.kind == Kind::Commit)
    }

    /// Fetches, in one request, those of the objects that a partial clone lacks. Reading would fetch them one by one.
    pub fn fetch_missing(&self, ids: impl IntoIterator<Item = Oid>) -> Result<()> {
        let Some(remote) = &self.memory().promisor else { return Ok(()) };
        let missing: String = ids.into_iter().filter(|&id| !self.contains(id)).map(|id| format!("{id}\n")).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let mut fetch = self.git();
        fetch.args(["-c", "fetch.negotiationAlgorithm=noop", "-c", "maintenance.auto=false", "fetch", "--no-tags"]);
        fetch.args(["--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--"]);
        let fetched = fetch.arg(remote.to_string()).run_with_input(missing.as_bytes());
        fetched.map(drop).context("cannot fetch the files that this partial clone lacks")
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        let mut buffer = Vec::new();
        let size = self.objects().find_blob(&id.0, &mut buffer).context("cannot read a file")?.data.len();
        buffer.truncate(size);
        Ok(buffer)
    }

    pub fn blob_size(&self, id: Oid) -> Result<u64> {
        let header = self.objects().try_header(&id.0).context("cannot read a file")?;
        header.map(|header| header.size).ok_or_else(|| Error::failed(format!("the repository lacks the object {id}")))
    }

    /// Keeps the blob in memory: see [`Repo::persist`].
    pub fn write_blob(&self, data: &[u8]) -> Result<Oid> {
        self.objects().write_buf(Kind::Blob, data).map(Oid).context("cannot write a file")
    }

    /// Moves a blob or a tree, with all that it holds, from memory to the object store, where git can see it.
    pub fn persist(&self, id: Oid) -> Result<()> {
        let Some((kind, data)) = self.memory().unstored.get(id) else { return Ok(()) };
        if kind == Kind::Tree {
            self.entries(id)?.iter().try_for_each(|entry| self.persist(entry.id))?;
        }
        self.store(kind, &data, id)?;
        self.memory().unstored.edit().remove(&id);
        Ok(())
    }

    pub(super) fn store(&self, kind: Kind, data: &[u8], id: Oid) -> Result<()> {
        const WHAT: &str = "cannot write to the object store";
        match self.syncs_objects() && !self.gix().has_object(id.0) {
            true => self.write_synced(kind, data, id).context(WHAT),
            false => self.gix().write_buf_with_known_id(kind, data, id.0).map(drop).context(WHAT),
        }
    }
}

impl Objects<'_> {
    /// Asks the object store, then the quarantine, then the store again after a fetch.
    fn ask<T>(
        &self,
        id: &gix::oid,
        mut ask: impl FnMut(&dyn FindObjectOrHeader) -> gix::Result<Option<T>>,
    ) -> gix::Result<Option<T>> {
        let Memory { quarantine, promisor, .. } = self.repo.memory();
        match (ask(&*self.gix)?, quarantine) {
            (None, Some(quarantine)) => ask(&quarantine.to_cache()),
            (None, _) if promisor.is_some() && self.repo.fetch_missing([Oid(id.into())]).is_ok() => ask(&*self.gix),
            (found, _) => Ok(found),
        }
    }
}

impl gix::objs::Find for Objects<'_> {
    fn try_find<'a>(&self, id: &gix::oid, buffer: &'a mut Vec<u8>) -> gix::Result<Option<Data<'a>>> {
        let memory = self.repo.memory();
        let found = if let Some((kind, data)) = memory.unstored.get(Oid(id.into())) {
            data[..].clone_into(buffer);
            Some((kind, data.len()))
        } else {
            self.ask(id, |store| Ok(store.try_find(id, buffer)?.map(|object| (object.kind, object.data.len()))))?
        };
        let Some((kind, size)) = found else { return Ok(None) };
        buffer.truncate(size);
        if memory.shallow.contains(&Oid(id.into())) {
            *buffer = without_parents(buffer);
        }
        Ok(Some(Data { kind, object_hash: memory.hash, data: buffer }))
    }
}

/// A commit as history walks must see it at a shallow clone's boundary. Its parents follow its first line.
fn without_parents(commit: &[u8]) -> Vec<u8> {
    let mut lines = commit.lines_with_terminator();
    let tree = lines.next();
    bstr::concat(tree.into_iter().chain(lines.skip_while(|line| line.starts_with(b"parent "))))
}

impl FindHeader for Objects<'_> {
    fn try_header(&self, id: &gix::oid) -> gix::Result<Option<Header>> {
        if let Some((kind, data)) = self.repo.memory().unstored.get(Oid(id.into())) {
            return Ok(Some(Header { kind, size: data.len() as u64 }));
        }
        self.ask(id, |store| store.try_header(id))
    }
}

impl Write for Objects<'_> {
    fn write_buf(&self, kind: Kind, data: &[u8]) -> gix::Result<gix::ObjectId> {
        self.write_buf_with_known_id(kind, data, gix::objs::compute_hash(self.repo.memory().hash, kind, data)?)
    }

    fn write_buf_with_known_id(&self, kind: Kind, data: &[u8], id: gix::ObjectId) -> gix::Result<gix::ObjectId> {
        self.repo.memory().unstored.edit().insert(Oid(id), (kind, data.into()));
        Ok(id)
    }

    fn write_stream(&self, kind: Kind, _: u64, from: &mut dyn std::io::Read) -> gix::Result<gix::ObjectId> {
        let mut data = Vec::new();
        from.read_to_end(&mut data).map_err(gix::Error::from_error)?;
        self.write_buf(kind, &data)
    }

    fn write_stream_with_known_id(
        &self,
        kind: Kind,
        size: u64,
        from: &mut dyn std::io::Read,
        _: gix::ObjectId,
    ) -> gix::Result<gix::ObjectId> {
        self.write_stream(kind, size, from)
    }
}
