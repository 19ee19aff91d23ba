//! Tasks and results as commits: a JSON file in the tree, and the commits that it speaks of as parents.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::fanout::attempt::Job;
use crate::git::{Blob, EntryKind, Oid, Repo};
use crate::private;
use crate::store::{Outcome, format};

const TASK: &str = "task.json";
const RESULT: &str = "result.json";
const LOG: &str = "log";
/// Above a capped log, and above the task of a member with a million files.
const MAX_BYTES: u64 = 256 << 20;

pub fn pack_task(repo: &Repo, job: &Job) -> Result<Oid> {
    let seed =
        job.seed.map(|tree| repo.write_private_commit(tree, &[job.start], "The files to start with")).transpose()?;
    let parents: Vec<_> = [job.start].into_iter().chain(seed).collect();
    let subject = format!("Task for {}, attempt {}", job.name(), job.attempt);
    repo.write_private_commit(tree_of(repo, &[(TASK, &format::encode(job)?)])?, &parents, &subject)
}

pub fn unpack_task(repo: &Repo, payload: Oid) -> Result<Job> {
    from_json(repo, payload, TASK)
}

/// `others` are further commits of the member's that must not be lost.
pub fn pack_result(repo: &Repo, job: &Job, outcome: &Outcome, log: &Path, others: &[Oid]) -> Result<Oid> {
    let tree = tree_of(repo, &[(RESULT, &format::encode(outcome)?), (LOG, &std::fs::read(log).unwrap_or_default())])?;
    let parents = [&[outcome.work.map_or(job.start, |work| work.commit)], others].concat();
    repo.write_private_commit(tree, &parents, &format!("Result of {}, attempt {}", job.name(), job.attempt))
}

/// Writes the log, and returns the outcome if its work really is a change to `start`.
pub fn unpack_result(repo: &Repo, payload: Oid, start: Oid, log: &Path) -> Result<Outcome> {
    private::write(log, file(repo, payload, LOG)?)?;
    let outcome: Outcome = from_json(repo, payload, RESULT)?;
    let is_sound = match outcome.work {
        Some(work) => {
            let mut aside = outcome.capture.aside.iter();
            repo.is_ancestor(start, work.start)?
                && repo.is_ancestor(work.start, work.commit)?
                && repo.tree_of(work.commit)? == work.tree
                && aside.all(|&commit| repo.contains(commit))
        }
        None => outcome.failure.is_some(),
    };
    if is_sound { Ok(outcome) } else { Err(Error::failed("its work does not build on the commit that it was given")) }
}

fn from_json<T: DeserializeOwned>(repo: &Repo, payload: Oid, name: &str) -> Result<T> {
    format::decode(&file(repo, payload, name)?, format_args!("{name} in {}", payload.short()))
}

fn file(repo: &Repo, payload: Oid, name: &str) -> Result<Vec<u8>> {
    match repo.entry_at(repo.tree_of(payload)?, name.into())? {
        Some(entry) if entry.kind.is_file() && repo.blob_size(entry.id)? <= MAX_BYTES => repo.blob(entry.id),
        _ => Err(Error::failed(format!("{} has no {name} of at most {} MiB", payload.short(), MAX_BYTES >> 20))),
    }
}

fn tree_of(repo: &Repo, files: &[(&str, &[u8])]) -> Result<Oid> {
    let mut entries = Vec::new();
    for &(name, content) in files {
        entries.push((name.into(), Some(Blob { id: repo.write_blob(content)?, kind: EntryKind::File })));
    }
    repo.edit_tree(repo.empty_tree(), entries)
}
