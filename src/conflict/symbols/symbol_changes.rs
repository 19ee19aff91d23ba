//! What one change to one source file does to its symbols.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};

use crate::lang::facts::{
    Condition, Def, DefId, DefKind, Facts, Flavor, Name, ScopeId, ScopeKind, Space, Style, Visibility,
};
use crate::lang::resolve::Source;
use crate::lang::{self, Language};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Signature,
    Body,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A function or type at the top of a module.
    Item,
    Variable,
    Member,
    Import,
    /// Seen only inside one function or literal.
    Local,
}

#[derive(Debug, Clone)]
pub struct Symbol {
    pub name: Name,
    /// With the names of the definitions around it.
    pub path: Name,
    pub change: ChangeKind,
    pub role: Role,
    /// In the old version if it was removed.
    pub def: DefId,
    /// In the old and the new version, the definition of the name that the most code can see.
    pub most_visible: [Option<DefId>; 2],
    pub at: u32,
    /// A hash of what its users depend on.
    pub head: u64,
    pub is_public: bool,
    pub is_test: bool,
    /// The type whose users feel the change without naming the member, as with a new field or a constructor.
    pub owner: Option<Name>,
}

#[derive(Default)]
pub struct SymbolChanges {
    pub symbols: Vec<Symbol>,
    /// The last name of each star import, base or trait that no longer brings in its members.
    pub lost_sources: BTreeSet<Name>,
    /// The file has a star export that it lacked.
    pub gains_star: bool,
    /// A star import of this file now takes fewer of its names.
    pub narrows_star: bool,
}

impl SymbolChanges {
    /// A version is `None` if the file is not there.
    pub fn between(language: Language, old: Option<&Source>, new: Option<&Source>) -> Self {
        let [old_versions, new_versions] =
            [old, new].map(|source| source.map(|source| versions(language, source)).unwrap_or_default());
        let pairs = old_versions.iter().merge_join_by(&new_versions, |old, new| old.0.cmp(new.0));
        let changes = pairs.filter_map(|pair| match pair {
            EitherOrBoth::Left(gone) => Some((old?, gone, ChangeKind::Removed)),
            EitherOrBoth::Right(added) => Some((new?, added, ChangeKind::Added)),
            EitherOrBoth::Both((_, was), is) if was.head != is.1.head => Some((new?, is, ChangeKind::Signature)),
            EitherOrBoth::Both((_, was), is) => (was.body != is.1.body).then_some((new?, is, ChangeKind::Body)),
        });
        let symbols = changes.map(|(source, (key, version), change)| Symbol {
            head: version.head,
            most_visible: [&old_versions, &new_versions].map(|versions| Some(versions.get(key)?.most_visible?.1)),
            ..symbol(language, &source.facts, &key.0, &version.defs, change)
        });
        let [old_sources, new_sources] =
            [old, new].map(|source| source.map(|source| includes(&source.facts)).unwrap_or_default());
        Self {
            symbols: symbols.collect(),
            lost_sources: old_sources.difference(&new_sources).map(|(_, name)| Name::from(*name)).collect(),
            gains_star: new_sources.difference(&old_sources).any(|((path, ..), _)| path.is_empty()),
            narrows_star: old
                .zip(new)
                .is_some_and(|(old, new)| old.facts.starred.is_none() && new.facts.starred.is_some()),
        }
    }
}

/// All definitions of one qualified name.
#[derive(Default)]
struct Version {
    defs: Vec<DefId>,
    most_visible: Option<(u8, DefId)>,
    head: u64,
    body: u64,
}

/// By qualified name, and by whether that is local.
fn versions(language: Language, Source { text, facts }: &Source) -> BTreeMap<(String, bool), Version> {
    let (shapes, mut versions) = (facts.outlines(), BTreeMap::<_, Version>::new());
    let slice = |start: u32, end: u32| text.get(start as usize..end as usize).unwrap_or_default();
    for (id, def) in facts.def_ids().zip(&facts.defs) {
        let is_local = role(facts, def) == Role::Local;
        let is_text = !is_local && !matches!(def.kind, DefKind::Import(_));
        let written = is_text.then(|| {
            slice(def.span.start, def.head_end).iter().filter(|byte| !byte.is_ascii_whitespace()).copied().collect_vec()
        });
        let source = def.source().map(|source| shapes[source.0 as usize]);
        let flags = def.conditions.iter().filter(|condition| !matches!(condition, Condition::Branch(_))).collect_vec();
        let field =
            def.as_field().map(|(style, field)| (style as u8, field.optional, position_among_fields(facts, id)));
        let signature = def.signature().map(|signature| (signature.required, signature.wrapped, signature.is_async));
        let has_body = is_text && matches!(def.kind, DefKind::Function(_) | DefKind::Variable(_));
        let version = versions.entry((facts.qualified(def, &language.grammar().separator), is_local)).or_default();
        version.head = lang::hash((version.head, written, source, field, signature, flags, def.visibility));
        version.head = lang::hash((version.head, &facts.package, &facts.conditions));
        version.body = lang::hash((version.body, has_body.then(|| slice(def.head_end, def.span.end))));
        version.defs.push(id);
        version.most_visible = version.most_visible.into_iter().chain([(def.visibility as u8, id)]).min();
    }
    versions
}

/// The name of the field before, for one that can be given by position.
fn position_among_fields(facts: &Facts, field: DefId) -> Option<&Name> {
    facts[field].as_field().filter(|(style, _)| *style != Style::Keyword)?;
    let earlier = facts.defs[..field.0 as usize].iter().rev().take_while(|def| def.scope >= facts[field].scope);
    earlier.filter(|def| def.scope == facts[field].scope && def.as_field().is_some()).map(|def| &def.name).next()
}

pub fn role(facts: &Facts, def: &Def) -> Role {
    let is_in_function =
        facts.enclosing(def.scope).filter_map(|scope| facts[scope].owner).any(|id| facts[id].signature().is_some());
    match (facts[def.scope].kind, &def.kind) {
        (ScopeKind::Local | ScopeKind::Keys, _) => Role::Local,
        _ if is_in_function => Role::Local,
        (ScopeKind::Members | ScopeKind::Extension(_), _) => Role::Member,
        (_, DefKind::Import(_)) => Role::Import,
        (_, DefKind::Function(_) | DefKind::Type(_) | DefKind::Alias(_)) => Role::Item,
        _ => Role::Variable,
    }
}

fn symbol(language: Language, facts: &Facts, path: &str, defs: &[DefId], change: ChangeKind) -> Symbol {
    // An export stands beside the definition that it names.
    let id = *defs.iter().rfind(|&&id| !matches!(facts[id].kind, DefKind::Import(_))).unwrap_or(&defs[0]);
    let (def, role) = (&facts[id], role(facts, &facts[id]));
    let is_felt = role == Role::Member && change != ChangeKind::Body && shapes_its_owner(language, def, change);
    Symbol {
        name: def.name.clone(),
        path: path.into(),
        change,
        role,
        def: id,
        most_visible: [None, None],
        head: 0,
        at: def.at,
        is_public: defs.iter().any(|&id| facts[id].visibility == Visibility::Public) && !def.name.starts_with('_'),
        is_test: def.is_test,
        owner: facts.scope_name(def.scope).filter(|_| is_felt).map(Name::from),
    }
}

fn shapes_its_owner(language: Language, member: &Def, change: ChangeKind) -> bool {
    let is_part = member.as_field().is_some() || member.flavor() == Some(Flavor::Variant);
    let is_demanded =
        member.signature().is_some_and(|signature| signature.required) || member.name == language.grammar().constructor;
    let meets_a_contract = member.space == Space::Key
        || matches!(member.kind, DefKind::Alias(_))
        || language.typing().habits().fits_by_members && member.visibility != Visibility::Private;
    is_part || is_demanded || meets_a_contract && change != ChangeKind::Added
}

/// The path to a scope, and the visibility and outline of something that it includes.
type Include<'a> = (Vec<&'a str>, u8, u64);

/// What each scope includes, with its last name.
fn includes(facts: &Facts) -> BTreeSet<(Include<'_>, &str)> {
    let outlines = &facts.outlines();
    let of_scope = |id: ScopeId| {
        let includes = facts[id].includes.iter();
        includes.filter_map(move |&(source, visibility)| {
            Some(((facts.path_to(id), visibility as u8, outlines[source.0 as usize]), facts.last_name(source)?))
        })
    };
    facts.scope_ids().flat_map(of_scope).collect()
}
