//! `overlap`: two sides changed the same or touching lines.

use std::ops::Range;

use bstr::ByteSlice;

use super::collision::Collision;
use crate::conflict::lines::{self, Hunk, Overlay};
use crate::conflict::merge::union;
use crate::conflict::{Finding, Kind, Location};
use crate::error::Result;
use crate::git::{Edit, quote_for_terminal};
use crate::paths::file_name;

/// Generated files, with the command that brings each up to date with its manifest.
const LOCK_FILES: &[(&str, &str)] = &[
    ("Cargo.lock", "cargo update --workspace"),
    ("package-lock.json", "npm install"),
    ("npm-shrinkwrap.json", "npm install"),
    ("yarn.lock", "yarn install"),
    ("pnpm-lock.yaml", "pnpm install"),
    ("bun.lock", "bun install"),
    ("bun.lockb", "bun install"),
    ("deno.lock", "deno install"),
    ("uv.lock", "uv lock"),
    ("poetry.lock", "poetry lock"),
    ("pdm.lock", "pdm lock"),
    ("Pipfile.lock", "pipenv lock"),
    ("pixi.lock", "pixi lock"),
    ("go.sum", "go mod tidy"),
    ("go.work.sum", "go work sync"),
    ("Gemfile.lock", "bundle lock"),
    ("composer.lock", "composer update --lock"),
    ("mix.lock", "mix deps.get"),
    ("pubspec.lock", "dart pub get"),
    ("Podfile.lock", "pod install"),
    ("Package.resolved", "swift package resolve"),
    ("packages.lock.json", "dotnet restore --force-evaluate"),
    ("gradle.lockfile", "gradle dependencies --write-locks"),
    ("flake.lock", "nix flake lock"),
    (".terraform.lock.hcl", "terraform providers lock"),
];

pub fn finding(collision: &Collision) -> Result<Finding> {
    let Collision { request, conflict, .. } = collision;
    let texts = conflict.texts(request.repo)?.filter(|texts| !texts.iter().any(|text| lines::is_binary(text)));
    let hunks = texts.as_ref().map(|[base, ours, theirs]| clashing_hunks(base, [ours, theirs])).unwrap_or_default();
    let file = quote_for_terminal(&conflict.path);
    let what = if conflict.ours.old.is_none() && conflict.theirs.old.is_none() {
        format!("both added {file}, with different content")
    } else if texts.is_none() {
        format!("both changed {file}, which cannot be merged line by line")
    } else if hunks.iter().flatten().all(Hunk::is_pure_insertion) {
        format!("both added lines at the same place in {file}")
    } else if hunks.iter().any(|[a, b]| a.before.start < b.before.end && b.before.start < a.before.end) {
        format!("changed the same lines of {file}")
    } else {
        format!("changed neighbouring lines of {file}")
    };
    let message = format!("{} and {} {what}{}", collision.our_name(), collision.theirs.name, way_out(collision)?);
    let finding = Finding::new(Kind::Overlap, conflict.path.clone(), collision.names(), message);
    let Some([_, ours, theirs]) = texts else { return Ok(finding) };
    let ours = Version::ours(collision, ours)?;
    let theirs = Version::as_merged(&collision.theirs.name, &conflict.theirs, theirs);
    Ok(finding.at_each(hunks.iter().flat_map(|[our_hunk, their_hunk]| [ours.at(our_hunk), theirs.at(their_hunk)])))
}

fn way_out(Collision { request, conflict, .. }: &Collision) -> Result<String> {
    let name = file_name(&conflict.path);
    Ok(if let Some((_, command)) = LOCK_FILES.iter().find(|(lock_file, _)| name == *lock_file) {
        format!("; keep either version and regenerate it with `{command}`")
    } else if !request.union && union::resolve(request.repo, conflict)?.is_some() {
        "; `check --union` or `collect.union: true` would keep both".to_owned()
    } else {
        String::new()
    })
}

/// The merge has the last word on whether lines conflict. If this diff sees no clash, the nearest hunks stand in.
fn clashing_hunks(base: &[u8], sides: [&[u8]; 2]) -> Vec<[Hunk; 2]> {
    let overlay = Overlay::new(base, sides);
    let clashes = overlay.regions.iter().filter_map(|region| overlay.clash(region));
    let clashes: Vec<_> = clashes.map(|hunks| without_common_ends(&overlay, hunks.map(Hunk::clone))).collect();
    if !clashes.is_empty() {
        return clashes;
    }
    let neighbours = overlay.regions.windows(2).flat_map(|pair| [[&pair[0], &pair[1]], [&pair[1], &pair[0]]]);
    let pairs = neighbours.filter_map(|[ours, theirs]| Some([ours.0[0].clone()?, theirs.0[1].clone()?]));
    pairs.min_by_key(|[ours, theirs]| ours.before.start.abs_diff(theirs.before.start)).into_iter().collect()
}

/// Leaves out the lines that both sides wrote alike at the start and at the end, but at least one line of each.
fn without_common_ends(overlay: &Overlay, mut hunks: [Hunk; 2]) -> [Hunk; 2] {
    let (ours, theirs) = (overlay.written(0, &hunks[0]), overlay.written(1, &hunks[1]));
    let spare = ours.len().min(theirs.len()).saturating_sub(1);
    let head = ours.iter().zip(theirs).take(spare).take_while(|(a, b)| a == b).count();
    let tail = ours.iter().rev().zip(theirs.iter().rev()).take(spare - head).take_while(|(a, b)| a == b).count();
    for hunk in &mut hunks {
        hunk.after = hunk.after.start + head as u32..hunk.after.end - tail as u32;
    }
    hunks
}

/// A side's own version of the file, in which its locations are counted.
struct Version {
    member: String,
    path: Vec<u8>,
    text: Vec<u8>,
    /// From the version that was merged, which may hold other sides' lines too.
    shift: Vec<Hunk>,
}

impl Version {
    fn as_merged(member: &str, edit: &Edit, text: Vec<u8>) -> Self {
        let path = edit.paths().last().map(|path| path.to_vec()).unwrap_or_default();
        Self { member: member.to_owned(), path, text, shift: Vec::new() }
    }

    fn ours(collision: &Collision, merged: Vec<u8>) -> Result<Self> {
        let edit = &collision.conflict.ours;
        let Some(side) = collision.ours.last() else { return Ok(Self::as_merged(&collision.our_name(), edit, merged)) };
        for path in edit.paths().rev() {
            if let Some(text) = collision.request.repo.file_at(side.tree, path.as_bstr())? {
                let shift = lines::hunks(&merged, &text);
                return Ok(Self { member: side.name.clone(), path: path.to_vec(), text, shift });
            }
        }
        Ok(Self::as_merged(&side.name, edit, merged))
    }

    fn at(&self, hunk: &Hunk) -> Location {
        let Range { start, end } = hunk.after;
        let own_start = lines::follow(&self.shift, start).unwrap_or_else(|near| near);
        let own_end = if start == end {
            own_start
        } else {
            lines::follow(&self.shift, end - 1).map_or_else(|near| near, |last| last + 1)
        };
        lines::locate(&self.member, &self.path, &self.text, own_start..own_end, lines::verb(hunk))
    }
}
