//! gix's merge, set up to decide as git does.

use bstr::{BStr, ByteSlice};
use gix::merge::blob::builtin_driver::text::Labels;
use gix::merge::plumbing::tree::{Options, TreatAsUnresolved};
use gix::merge::{blob, plumbing};
use gix::objs::{Kind, Write};
use itertools::Itertools;

use super::MergeConflict;
use super::conflict::TreeMerge;
use crate::error::{Context, Result};
use crate::git::{Oid, Repo};

/// git's default for `merge.renameLimit`. gix's is the lower one that git uses for diffs.
const RENAME_LIMIT: usize = 7000;

pub(super) struct Engine<'r> {
    repo: &'r Repo,
    renames: gix::diff::blob::Platform,
    lines: blob::Platform,
    options: Options,
}

impl<'r> Engine<'r> {
    pub fn for_trees(repo: &'r Repo, [base, ours, theirs]: [Oid; 3]) -> Result<Self> {
        let changes = [repo.changes(base, ours)?, repo.changes(base, theirs)?];
        Self::new(repo, ours, &changes.iter().flatten().map(|change| change.path.as_bstr()).collect_vec())
    }

    /// An engine for these paths. Their attributes are those of `ours`, as if it were checked out.
    pub fn new(repo: &'r Repo, ours: Oid, paths: &[&BStr]) -> Result<Self> {
        let attributes = repo.attributes(repo.attribute_source.unwrap_or(ours), paths)?;
        let gix = repo.gix();
        let set_up = || {
            let mode = gix::diff::blob::pipeline::Mode::ToGit;
            let renames = gix::diff::resource_cache(&gix, mode, attributes.clone(), Default::default())?;
            gix::Result::Ok(Self { repo, renames, lines: line_merger(&gix, attributes)?, options: options(&gix)? })
        };
        set_up().context("cannot read the merge settings")
    }

    pub fn merge(mut self, [base, ours, theirs]: [Oid; 3], [our_name, their_name]: [&str; 2]) -> Result<TreeMerge> {
        let objects = self.repo.objects();
        let mut outcome = plumbing::tree(
            &base.0,
            &ours.0,
            &theirs.0,
            Labels { ancestor: Some("base".into()), current: Some(our_name.into()), other: Some(their_name.into()) },
            &objects,
            |merged| objects.write_buf(Kind::Blob, merged),
            &mut Default::default(),
            &mut self.renames,
            &mut self.lines,
            Default::default(),
            self.options,
        )
        .context(format_args!("cannot merge {their_name}"))?;
        let tree = Oid(outcome.tree.write(|tree| objects.write(tree)).context("cannot write a tree")?);
        let unresolved = outcome.conflicts.iter().filter(|conflict| conflict.is_unresolved(TreatAsUnresolved::git()));
        let conflicts = unresolved.map(MergeConflict::of).sorted_by(|a, b| a.path.cmp(&b.path)).collect();
        let edits = outcome.conflicts.iter().flat_map(|conflict| [&conflict.ours, &conflict.theirs]);
        let paths = edits.map(|edit| (edit.source_location().into(), edit.location().into()));
        Ok(TreeMerge { tree, conflicts, moved: paths.filter(|(old, new)| old != new).collect() })
    }

    /// Merges two or more merge bases, given newest first, into the tree of an imagined ancestor.
    pub fn merge_ancestors(mut self, bases: &[Oid]) -> Result<Oid> {
        let [newer @ .., second, oldest] = bases else { unreachable!("one base needs no merge") };
        let objects = self.repo.objects();
        let merged = plumbing::commit::virtual_merge_base(
            oldest.0,
            second.0,
            newer.iter().map(|base| base.0).collect(),
            &mut gix::revwalk::Graph::new(&objects, None),
            &mut self.renames,
            &mut self.lines,
            &objects,
            &mut |id| id.to_string(),
            Default::default(),
            self.options,
        );
        Ok(Oid(merged.context("cannot merge the common ancestors")?.tree_id))
    }
}

fn options(gix: &gix::Repository) -> gix::Result<Options> {
    let mut options: Options = gix.tree_merge_options()?.into();
    let config = gix.config_snapshot();
    if config.string("diff.algorithm").is_none() {
        options.blob_merge.text.diff_algorithm = gix::diff::blob::Algorithm::Histogram;
    }
    if let Some(renames) = &mut options.rewrites {
        let limit = config.integer("merge.renameLimit").or_else(|| config.integer("diff.renameLimit"));
        renames.limit = limit.and_then(|limit| limit.try_into().ok()).unwrap_or(RENAME_LIMIT);
    }
    Ok(options)
}

/// What `merge_resource_cache` builds, but with the given attributes and without reading the index.
fn line_merger(gix: &gix::Repository, attributes: gix::worktree::Stack) -> gix::Result<blob::Platform> {
    let config = gix.config_snapshot();
    let filters = gix::filter::Pipeline::options(gix)?;
    let filters = gix::filter::plumbing::Pipeline::new(gix.command_context()?, gix.object_hash(), filters);
    let mode = match config.boolean("merge.renormalize") {
        Some(true) => blob::pipeline::Mode::Renormalize,
        _ => blob::pipeline::Mode::ToGit,
    };
    let sections = config.plumbing().sections_by_name("merge").into_iter().flatten();
    let names = sections.filter_map(|section| section.header().subsection_name().map(BStr::to_owned)).unique();
    let drivers = names.filter_map(|name| {
        let setting = |key: &str| config.string(format!("merge.{name}.{key}").as_str());
        let (command, recursive) = (setting("driver")?, setting("recursive"));
        Some(blob::Driver { display_name: name.clone(), name, command, recursive })
    });
    Ok(blob::Platform::new(
        blob::Pipeline::new(Default::default(), filters, Default::default()),
        mode,
        attributes,
        drivers.collect(),
        blob::platform::Options { default_driver: config.string("merge.default") },
    ))
}
