//! `tree`: two sides disagree on whether a file exists, where it is, or what kind of thing it is.

use bstr::ByteSlice;

use super::collision::Collision;
use super::files::first_edit;
use super::{Finding, Kind};
use crate::error::Result;
use crate::git::{Cause, Edit, EntryKind, quote_for_terminal};

pub fn finding(collision: &Collision) -> Result<Finding> {
    let Collision { request, conflict, theirs, .. } = *collision;
    let (our_deed, their_deed) = (deed(&conflict.ours), deed(&conflict.theirs));
    let message = format!("{} {our_deed}, but {} {their_deed}", collision.our_name(), theirs.name);
    let mut finding = Finding::new(Kind::Tree, conflict.path.clone(), collision.names(), message);
    if conflict.cause == Cause::FolderMoved {
        finding = finding.help("move the new file along with its folder, or set `merge.directoryRenames` to true");
    }
    let edits = collision.ours.iter().map(|&side| (side, &conflict.ours)).chain([(theirs, &conflict.theirs)]);
    for (side, edit) in edits {
        let Some(new) = &edit.new else { continue };
        if let Some(change) = side.changes_at(new.path.as_bytes()).find(|change| change.new.is_some()) {
            let mut location = first_edit(request.repo, side, &change.path, change.old, change.new)?;
            if let Some(location) = location.as_mut().filter(|_| edit.is_rename()) {
                location.label = "moved it here".to_owned();
            }
            finding = finding.at_each(location);
        }
    }
    Ok(finding)
}

fn deed(edit: &Edit) -> String {
    let named = |version: &crate::git::Version| match version.kind {
        EntryKind::File | EntryKind::Executable => quote_for_terminal(&version.path).into_owned(),
        kind => format!("the {} {}", noun(kind), quote_for_terminal(&version.path)),
    };
    match (&edit.old, &edit.new) {
        (None, Some(new)) if new.kind.is_file() => format!("added the {} {}", noun(new.kind), named(new)),
        (None, Some(new)) => format!("added {}", named(new)),
        (Some(old), Some(new)) if edit.is_rename() => {
            format!("renamed {} to {}", named(old), quote_for_terminal(&new.path))
        }
        (Some(old), Some(new)) if old.kind != new.kind => {
            format!("turned {} into {}", named(old), with_article(new.kind))
        }
        (Some(_), Some(new)) if new.kind == EntryKind::Submodule => {
            format!("moved {} to {}", named(new), new.id.short())
        }
        (Some(_), Some(new)) => format!("edited {}", named(new)),
        (Some(old), None) => format!("deleted {}", named(old)),
        (None, None) => "changed nothing".to_owned(),
    }
}

fn noun(kind: EntryKind) -> &'static str {
    match kind {
        EntryKind::File => "file",
        EntryKind::Executable => "executable file",
        EntryKind::Symlink => "symlink",
        EntryKind::Folder => "folder",
        EntryKind::Submodule => "submodule",
    }
}

fn with_article(kind: EntryKind) -> String {
    format!("{} {}", if kind == EntryKind::Executable { "an" } else { "a" }, noun(kind))
}
