//! `core.fsync` for the loose objects and refs that we write. gix does not read it, and by default git syncs neither.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::Path;

use gix::objs::{Kind, Write};
use gix::odb::loose;

use super::{Oid, Repo};

/// The components and aggregates that take in loose objects, and refs.
const WITH_OBJECTS: [&str; 5] = ["loose-object", "objects", "committed", "added", "all"];
const WITH_REFERENCES: [&str; 4] = ["reference", "committed", "added", "all"];

/// As in git, a name may be cut short, and `none` or `-NAME` only takes away from the default.
fn names_any(setting: &str, names: &[&str]) -> bool {
    let mut words = setting.split(',').map(str::trim_start).filter(|word| !word.is_empty());
    words.any(|word| names.iter().any(|name| name.starts_with(word)))
}

impl Repo {
    fn syncs(&self, names: &[&str]) -> bool {
        self.config("core.fsync").is_some_and(|setting| names_any(&setting.to_string(), names))
    }

    pub(super) fn syncs_objects(&self) -> bool {
        self.syncs(&WITH_OBJECTS) || self.config_bool("core.fsyncObjectFiles") == Some(true)
    }

    pub(super) fn syncs_references(&self) -> bool {
        self.syncs(&WITH_REFERENCES)
    }

    /// Writes a loose object that gets its name only once it is on the disk, so a power cut leaves no empty one.
    pub(super) fn write_synced(&self, kind: Kind, data: &[u8], id: Oid) -> io::Result<()> {
        let (folder, hash) = (self.shared().objects.path(), self.memory().hash);
        let shared_repository_permissions = self.shared().refs.shared_repository_permissions;
        // `git gc` removes what a kill leaves under such a name.
        let scratch = tempfile::Builder::new().prefix("tmp_objdir-").tempdir_in(folder)?;
        let options = loose::Options { shared_repository_permissions, ..Default::default() };
        let drafts = loose::Store::at_opts(scratch.path(), hash, options);
        drafts.write_buf_with_known_id(kind, data, id.0).map_err(io::Error::other)?;
        let (draft, object) = (drafts.object_path(&id.0), loose::Store::at(folder, hash).object_path(&id.0));
        File::open(&draft)?.sync_all()?;
        let parent = object.with_file_name("");
        match fs::create_dir(&parent) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => {
                made.and_then(|()| fs::set_permissions(&parent, draft.with_file_name("").metadata()?.permissions()))?
            }
        }
        fs::rename(draft, object)
    }
}

/// Syncs the lock file that holds a ref's new value. There is none if the value stays.
pub fn sync_lock(lock: &Path) -> io::Result<()> {
    match File::open(lock) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        opened => opened?.sync_all(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_is_read_as_git_reads_it() {
        for (setting, objects, references) in [
            ("", false, false),
            ("none", false, false),
            ("pack,index,derived-metadata", false, false),
            ("-loose-object", false, false),
            ("objects", true, false),
            ("index, ref", false, true),
            ("added,none", true, true),
            ("all,-reference", true, true),
        ] {
            let found = (names_any(setting, &WITH_OBJECTS), names_any(setting, &WITH_REFERENCES));
            assert_eq!(found, (objects, references), "{setting}");
        }
    }
}
