//! `redefinition`: one name defined twice in one scope.

use std::collections::BTreeSet;

use bstr::{BStr, ByteSlice};
use itertools::Itertools;

use super::edit::{ChangeKind, Symbol};
use super::explain::full_name;
use super::work::{FileEdit, Work};
use crate::conflict::{Finding, Kind, listed};
use crate::error::Result;
use crate::lang;
use crate::lang::facts::{DefKind, Name, Repeat};
use crate::lang::resolve::{DefAt, World};

pub fn findings(work: &Work) -> Result<Vec<Finding>> {
    let claims = work
        .symbols()
        .filter(|(_, symbol)| symbol.may_clash && matches!(symbol.change, ChangeKind::Added | ChangeKind::Signature));
    let claims = claims.into_group_map_by(|(_, symbol)| &symbol.name);
    let mut candidates = BTreeSet::new();
    for claimants in claims.values() {
        let doubtful = claimants.iter().filter(|(edit, symbol)| is_doubtful(work, edit, symbol, claimants));
        candidates.extend(doubtful.map(|(edit, symbol)| (edit.path(), &symbol.name, &symbol.path)));
    }
    let (mut findings, mut reported) = (Vec::new(), Vec::<DefAt>::new());
    for (path, name, qualified) in candidates {
        let defined = Defined { work, path, name, qualified };
        let clashing = defined.clashing(&work.merged());
        if clashing.first().is_some_and(|def| !reported.contains(def)) {
            let finding = defined.explain(&clashing, claims[name].iter().map(|(edit, _)| edit.side).collect())?;
            reported.extend(clashing.into_iter().filter(|_| finding.is_some()));
            findings.extend(finding);
        }
    }
    Ok(findings)
}

/// Whether it is worth parsing the file to see if this definition has a rival.
fn is_doubtful(work: &Work, edit: &FileEdit, symbol: &Symbol, claimants: &[(&FileEdit, &Symbol)]) -> bool {
    let is_rival = |(other, claim): &(&FileEdit, &Symbol)| {
        let is_near = other.path() == edit.path() && claim.path == symbol.path
            || symbol.may_clash_elsewhere && claim.may_clash_elsewhere;
        other.side != edit.side && (other.path(), other.change.new) != (edit.path(), edit.change.new) && is_near
    };
    let is_repeated = || {
        let text = work.merged().files.text(edit.path()).unwrap_or_default();
        lang::words(&symbol.name).next().is_none_or(|word| lang::occurrences(&text, word).nth(1).is_some())
    };
    claimants.iter().any(is_rival) || work.answers_alone(edit.side) && (symbol.may_clash_elsewhere || is_repeated())
}

/// A qualified name in a file.
struct Defined<'a, 'w> {
    work: &'a Work<'w>,
    path: &'a BStr,
    name: &'a Name,
    qualified: &'a Name,
}

impl Defined<'_, '_> {
    fn defs(&self, world: &World, path: &BStr) -> Vec<DefAt> {
        let Some(file) = world.file(path) else { return Vec::new() };
        let named = file.facts.def_ids().filter(|&id| file.facts[id].name == *self.name).map(|id| file.at(id));
        named
            .filter(|def| path != self.path || def.facts().qualified(def, &file.grammar().separator) == *self.qualified)
            .collect()
    }

    /// Its definitions that have rivals, with those rivals.
    fn clashing(&self, world: &World) -> Vec<DefAt> {
        let mut clashing: Vec<DefAt> = Vec::new();
        let file = self.work.counterparts(world, self.path).into_iter().next();
        for def in file.iter().flat_map(|file| self.defs(world, file.path.as_bstr())) {
            let rivals = world.rivals(&def);
            let group = Some(def).filter(|_| !rivals.is_empty()).into_iter().chain(rivals);
            clashing.extend(group.filter(|def| !clashing.contains(def)).collect_vec());
        }
        clashing.sort_by_key(|def| (def.file.path.clone(), def.line()));
        clashing
    }

    fn explain(&self, clashing: &[DefAt], suspects: Vec<usize>) -> Result<Option<Finding>> {
        let work = self.work;
        let is_as_bad = |world: &World| self.clashing(world).len() >= clashing.len();
        let blamed = work.blame(suspects, is_as_bad)?;
        let may_be_meant = clashing.iter().any(|def| def.repeat == Repeat::Rebinds) && blamed.len() == 1;
        let is_sample = super::is_sample(self.path) && blamed.len() == 1;
        if may_be_meant || is_sample || work.excused(&blamed)?.iter().any(|world| is_as_bad(world)) {
            return Ok(None);
        }
        let mut locations = Vec::new();
        for path in clashing.iter().map(|def| def.file.path.as_bstr()).dedup() {
            let line = |def: &DefAt| def.file.text.lines().nth(def.line() as usize - 1).map(<[u8]>::to_vec);
            let wanted = clashing.iter().filter(|def| def.file.path == path).map(line).collect_vec();
            let before = self.defs(&work.world(work.combination.base_tree), path);
            for &side in &blamed {
                let own = self
                    .defs(&work.side_world(side), path)
                    .into_iter()
                    .filter(|def| wanted.contains(&line(def)))
                    .collect_vec();
                if own.len() > before.iter().filter(|def| wanted.contains(&line(def))).count() {
                    locations.extend(
                        own.iter().map(|def| work.location(Some(side), &def.file, def.line(), "defines it here")),
                    );
                }
            }
        }
        let (def, names) = (&clashing[clashing.len() - 1], work.combination.names(blamed.iter().copied()));
        let verb = if clashing
            .iter()
            .all(|def| matches!(def.kind, DefKind::Import(_)) && def.space != lang::facts::Space::Key)
        {
            "import"
        } else {
            "define"
        };
        let message = match &names[..] {
            [only] => format!("{only} {verb}s {} a second time", self.qualified),
            _ => format!(
                "{} {} {verb} {}",
                listed(&names),
                if names.len() == 2 { "both" } else { "all" },
                self.qualified
            ),
        };
        Ok(Some(
            Finding::new(Kind::Redefinition, def.file.path.clone(), names, message)
                .symbol(full_name(def))
                .at_each(locations),
        ))
    }
}
