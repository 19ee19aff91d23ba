//! `tree`: two sides disagree on whether a file exists, where it is, or what kind of thing it is.

use super::collision::Collision;
use crate::conflict::merge::files::{first_edit, text_of};
use crate::conflict::{Finding, Kind, Location, Side};
use crate::error::Result;
use crate::git::{Cause, Edit, EntryKind, Repo, Version, quote_for_terminal};

pub fn finding(collision: &Collision) -> Result<Finding> {
    let Collision { request, conflict, theirs, .. } = *collision;
    let [our_deed, their_deed] = [&conflict.ours, &conflict.theirs].map(|edit| deed(edit, conflict.cause));
    let message = format!("{} {our_deed}, but {} {their_deed}", collision.our_name(), theirs.name);
    let mut finding = Finding::new(Kind::Tree, conflict.path.clone(), collision.names(), message);
    if conflict.cause == Cause::FolderMoved {
        finding = finding.help("move the new file along with its folder, or set `merge.directoryRenames` to true");
    }
    let edits = collision.ours.iter().map(|&side| (side, &conflict.ours)).chain([(theirs, &conflict.theirs)]);
    for (side, edit) in edits {
        finding = finding.at_each(place(request.repo, side, edit)?);
    }
    Ok(finding)
}

fn place(repo: &Repo, side: &Side, edit: &Edit) -> Result<Option<Location>> {
    let mut written = edit.new.iter().flat_map(|new| side.changes_at(&new.path)).filter(|change| change.new.is_some());
    let Some(change) = written.next() else { return Ok(None) };
    if edit.is_rename() {
        let text = text_of(repo, change.new)?;
        return Ok(text.map(|text| Location::new(&side.name, change.path.clone(), &text, 1, 1, "moved it here")));
    }
    first_edit(repo, side, &change.path, change.old, change.new)
}

fn deed(edit: &Edit, cause: Cause) -> String {
    let named = |version: &Version| match version.kind {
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
        (Some(old), None) if cause == Cause::FolderMoved => format!("moved {}", named(old)),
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
