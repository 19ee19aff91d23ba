//! Reading and moving refs. Names are full, such as `refs/heads/main`, and no hook runs.

use bstr::ByteSlice;
use gix::lock::acquire::Fail;
use gix::refs::transaction::{PreviousValue, RefEdit};
use gix::refs::{FullName, Target};

use super::locks::RefEditLock;
use super::{Oid, Repo, RunGit, fsync};
use crate::crash;
use crate::error::{Context, Result};

/// Another process holds a ref's lock for a moment only, but on a busy machine that can outlast git's 100 ms.
const LOCK_WAIT: Fail = Fail::AfterDurationWithBackoff(std::time::Duration::from_secs(5));

/// What a ref must hold for an update to go ahead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expect {
    Any,
    Absent,
    At(Oid),
}

impl Expect {
    fn is_met_by(self, found: Option<Oid>) -> bool {
        match self {
            Self::Any => true,
            Self::Absent => found.is_none(),
            Self::At(id) => found == Some(id),
        }
    }

    fn to_gix(self) -> PreviousValue {
        match self {
            Self::Any => PreviousValue::Any,
            Self::Absent => PreviousValue::MustNotExist,
            Self::At(id) => PreviousValue::MustExistAndMatch(Target::Object(id.0)),
        }
    }
}

/// The full name of a branch.
pub fn branch_ref(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

/// Whether `git branch` would take this name.
pub fn is_valid_branch_name(name: &str) -> bool {
    !name.starts_with('-') && gix::validate::reference::branch_name(branch_ref(name).as_str().into()).is_ok()
}

impl Repo {
    /// Follows symbolic refs. None if the ref is absent or unborn.
    pub fn reference(&self, name: &str) -> Result<Option<Oid>> {
        match self.target(name)? {
            Some(Target::Object(id)) => Ok(Some(Oid(id))),
            Some(Target::Symbolic(_)) => {
                let gix = self.gix();
                let followed = gix.find_reference(name).and_then(|mut reference| reference.follow_to_object());
                Ok(followed.ok().map(|id| Oid(id.detach())))
            }
            None => Ok(None),
        }
    }

    /// The ref that a symbolic ref such as `HEAD` points to, born or not.
    pub fn symbolic_target(&self, name: &str) -> Result<Option<String>> {
        Ok(self.target(name)?.and_then(|target| target.try_name().map(|name| name.as_bstr().to_string())))
    }

    fn target(&self, name: &str) -> Result<Option<Target>> {
        Ok(self.look_up(name)?.filter(|found| found.name.as_bstr() == name).map(|found| found.target))
    }

    /// Expands a name such as `main` or `origin/main` by git's rules.
    pub fn full_ref_name(&self, short: &str) -> Result<Option<String>> {
        Ok(self.look_up(short)?.map(|found| found.name.as_bstr().to_string()))
    }

    fn look_up(&self, name: &str) -> Result<Option<gix::refs::Reference>> {
        if gix::validate::reference::name_partial(name.into()).is_err() {
            return Ok(None);
        }
        self.gix().refs.try_find(name).context(format_args!("cannot read {name}"))
    }

    /// The refs under a prefix that ends in `/`, sorted. Symbolic and unreadable ones are left out.
    pub fn references(&self, prefix: &str) -> Result<Vec<(String, Oid)>> {
        let gix = self.gix();
        let all = gix.references().context("cannot list refs")?;
        let listed = all.prefixed(prefix).context("cannot list refs")?.flatten();
        Ok(listed
            .filter_map(|found| Some((found.name().as_bstr().to_string(), Oid(found.try_id()?.detach()))))
            .collect())
    }

    /// Moves or makes a ref, atomically. False if it was not as expected. `why` goes in the reflog.
    pub fn set_reference(&self, name: &str, new: Oid, expect: Expect, why: &str) -> Result<bool> {
        // gix lets a ref that must not exist pass if it already has the new value.
        if expect == Expect::Absent && self.reference(name)?.is_some() {
            return Ok(false);
        }
        let why = why.as_bytes().replace("\n", " ");
        self.edit_reference(name, expect, |name| RefEdit::update(name, new.0, expect.to_gix(), why))
    }

    /// False if the ref was not as expected.
    pub fn delete_reference(&self, name: &str, expect: Expect) -> Result<bool> {
        match self.reference(name)? {
            found if found.is_none() || !expect.is_met_by(found) => Ok(expect.is_met_by(found)),
            _ if self.syncs_references() && self.is_packed(name) => self.delete_packed(name, expect),
            _ => self.edit_reference(name, expect, |name| RefEdit::delete(name, expect.to_gix())),
        }
    }

    fn is_packed(&self, name: &str) -> bool {
        let packed = self.gix().refs.cached_packed_buffer().ok().flatten();
        packed.is_some_and(|packed| matches!(packed.try_find(name), Ok(Some(_))))
    }

    /// Left to git, because gix gives no chance to sync the new `packed-refs` before it replaces the old.
    fn delete_packed(&self, name: &str, expect: Expect) -> Result<bool> {
        let _turn = RefEditLock::to_edit(self, name)?;
        let mut git = self.git();
        git.args(["-c", "core.hooksPath=/dev/null", "update-ref", "--no-deref", "-d", name]);
        if let Expect::At(id) = expect {
            git.arg(id.to_string());
        }
        match git.run() {
            Err(_) if !expect.is_met_by(self.reference(name)?) => Ok(false),
            deleted => deleted.map(|_| true).context(format_args!("cannot delete {name}")),
        }
    }

    fn edit_reference(&self, name: &str, expect: Expect, edit: impl FnOnce(FullName) -> RefEdit) -> Result<bool> {
        let edit = edit(FullName::try_from(name).context(format_args!("{name} is not a valid ref name"))?);
        let _turn = RefEditLock::to_edit(self, name)?;
        let gix = self.gix();
        let prepared = gix.refs.transaction().prepare([edit], LOCK_WAIT, LOCK_WAIT);
        crash::point("ref-locked");
        if prepared.is_err() && !expect.is_met_by(self.reference(name)?) {
            return Ok(false);
        }
        if prepared.is_ok() && self.syncs_references() {
            let [lock, _] = self.locks_of(name);
            fsync::sync_lock(&lock).context(format_args!("cannot update {name}"))?;
        }
        let done = prepared.and_then(|transaction| transaction.commit(self.committer().to_gix()));
        done.map(|_| true).context(format_args!("cannot update {name}"))
    }
}
