//! `redefinition`: one name defined twice in one scope.

use bstr::{BStr, ByteSlice};
use itertools::Itertools;

use crate::conflict::samples::is_sample;
use crate::conflict::symbols::trees::Trees;
use crate::conflict::{Finding, Kind, Location, listed};
use crate::error::Result;
use crate::git::Oid;
use crate::lang::facts::{DefKind, Repeat, Space};
use crate::lang::resolve::{DefAt, World};

/// The finding about a definition of the merged tree that has rivals.
pub fn finding(trees: &Trees, def: &DefAt) -> Result<Option<Finding>> {
    let name = Defined { trees, def, qualified: def.qualified() };
    let (combination, path) = (trees.combination(), def.file.path.as_bstr());
    let clashing = name.clashing(combination.tree);
    let authors =
        clashing.iter().flat_map(|def| trees.edits.authors(def.file.path.as_bstr())).sorted().dedup().collect_vec();
    let tolerated =
        combination.excused_trees(&authors)?.into_iter().map(|tree| name.clashing(tree).len()).max().unwrap_or(0);
    if clashing.len() <= tolerated {
        return Ok(None);
    }
    let mut sets = combination.smallest_sets(&authors, |tree| Ok(name.clashing(tree).len() > tolerated))?;
    // One author may mean to bind a name again.
    let is_input =
        || is_sample(path) || def.file.language.is_test(path) && !def.file.rules().is_built(&trees.merged(), &def.file);
    if clashing.iter().any(|def| def.repeat == Repeat::Rebinds) || is_input() {
        sets.retain(|set| set.len() > 1);
    }
    let blamed = sets.concat().into_iter().sorted().dedup().collect_vec();
    let (Some(last), false) = (clashing.last(), blamed.is_empty()) else { return Ok(None) };
    let is_import = |def: &DefAt| matches!(def.kind, DefKind::Import(_)) && def.space != Space::Key;
    let verb = if clashing.iter().all(is_import) { "import" } else { "define" };
    let names = combination.names(blamed.iter().copied());
    let message = match &names[..] {
        [only] => format!("{only} {verb}s {} a second time", name.qualified),
        [_, _] => format!("{} both {verb} {}", listed(&names), name.qualified),
        _ => format!("{} all {verb} {}", listed(&names), name.qualified),
    };
    let places = blamed.iter().flat_map(|&side| name.places(side, &clashing));
    let finding = Finding::new(Kind::Redefinition, last.file.path.clone(), names, message)
        .symbol(last.full_name())
        .at_each(places);
    Ok(Some(finding.caused_by(sets.into_iter().map(|set| combination.names(set)).collect())))
}

/// Threads that meet one clash in different files each report it, perhaps with only some of its sides.
pub fn drop_parts(findings: &mut Vec<Finding>) {
    let is_part = |part: &Finding, whole: &Finding| {
        (part.kind, whole.kind) == (Kind::Redefinition, Kind::Redefinition)
            && part.symbol == whole.symbol
            && part.locations.len() < whole.locations.len()
            && part
                .locations
                .iter()
                .all(|place| whole.locations.iter().any(|other| (&other.file, other.line) == (&place.file, place.line)))
    };
    let mut parts =
        findings.iter().map(|part| findings.iter().any(|whole| is_part(part, whole))).collect_vec().into_iter();
    findings.retain(|_| parts.next() == Some(false));
}

/// A qualified name in a file.
struct Defined<'a, 'w> {
    trees: &'a Trees<'w>,
    def: &'a DefAt,
    qualified: String,
}

impl Defined<'_, '_> {
    fn namesakes(&self, world: &World, path: &BStr) -> Vec<DefAt> {
        let Some(file) = self.trees.counterpart(world, path) else { return Vec::new() };
        file.defs_named(&self.def.name)
            .filter(|def| path != self.def.file.path || def.qualified() == self.qualified)
            .collect()
    }

    /// Its definitions that have rivals, with those rivals.
    fn clashing(&self, tree: Oid) -> Vec<DefAt> {
        let world = self.trees.world(tree);
        let groups = self
            .namesakes(&world, self.def.file.path.as_bstr())
            .into_iter()
            .map(|def| [world.rivals(&def), vec![def]].concat());
        groups
            .filter(|group| group.len() > 1)
            .flatten()
            .sorted_by_key(|def| (def.file.path.clone(), def.at, def.id))
            .dedup()
            .collect()
    }

    /// Where a side added one of the clashing definitions.
    fn places(&self, side: usize, clashing: &[DefAt]) -> Vec<Location> {
        let line = |def: &DefAt| def.file.line_at(def.at).to_vec();
        let (work, lines) = (&self.trees.combination().sides[side], clashing.iter().map(line).collect_vec());
        let alike = |tree, path| {
            self.namesakes(&self.trees.world(tree), path)
                .into_iter()
                .filter(|def| lines.contains(&line(def)))
                .collect_vec()
        };
        let paths = clashing.iter().map(|def| def.file.path.as_bstr()).dedup();
        let added = paths
            .flat_map(|path| Some(alike(work.tree, path)).filter(|own| own.len() > alike(work.start_tree, path).len()))
            .flatten();
        added.map(|def| self.trees.location(Some(side), &def.file, def.at, "defines it here")).collect()
    }
}
