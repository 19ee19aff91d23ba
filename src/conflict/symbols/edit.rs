//! What one change to one source file does to its symbols.

use std::collections::{BTreeMap, BTreeSet};

use bstr::BStr;
use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};

use super::cache;
use super::store::Store;
use crate::git::{Blob, Oid};
use crate::lang::facts::{
    Condition, Def, DefKind, ExprKind, Facts, Flavor, Name, Repeat, ScopeId, ScopeKind, Space, Visibility,
};
use crate::lang::resolve::Typing;
use crate::lang::{self, Language};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Removed,
    Signature,
    Body,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// A function or type at the top of a module.
    Item,
    Variable,
    Member,
    Import,
    /// Seen only inside one function or literal.
    Local,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Symbol {
    pub name: Name,
    /// With the names of the definitions around it.
    pub path: Name,
    pub change: ChangeKind,
    pub role: Role,
    /// In the old version if it was removed.
    pub line: u32,
    pub is_public: bool,
    pub is_test: bool,
    pub may_clash: bool,
    pub may_clash_elsewhere: bool,
    /// Other names by which users come to depend on it: a constructor's class, a new variant's siblings.
    pub reaches: Vec<Name>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Edit {
    pub symbols: Vec<Symbol>,
    /// The names that the edited definitions take from outside themselves.
    pub uses: BTreeSet<Name>,
    /// The names that they define, locals included.
    pub defines: BTreeSet<Name>,
    /// The last name of each star import, base or trait that no longer brings in its members.
    pub lost_sources: BTreeSet<Name>,
    /// Where the new version stops parsing, if the old one parsed.
    pub syntax_error: Option<u32>,
}

impl Edit {
    /// `None` if a version cannot be read or is past a limit.
    pub fn between(store: &Store, language: Language, old: Option<Oid>, new: Option<Oid>) -> Option<Self> {
        store.cache.get_or(&cache::EDITS, (old, new, language.extension()), || {
            let text = |blob: Option<Oid>| blob.map_or(Some([].into()), |blob| store.text(blob));
            let (old_text, new_text) = (text(old)?, text(new)?);
            if old.is_some() && new.is_some() {
                let [before, after] = lang::excerpts(language, &old_text, &new_text);
                let read = |text| language.read(text).filter(|facts| facts.syntax_error.is_none());
                if let Some((old, new)) = read(&before).and_then(|old| Some((old, read(&after)?))) {
                    return Some(compare(language, (&old, &before), (&new, &after), &old_text));
                }
            }
            let facts = |blob: Option<Oid>| match blob {
                Some(blob) => store.source(blob, language).map(|source| source.facts),
                None => language.read(b"").map(Into::into),
            };
            Some(compare(language, (&*facts(old)?, &old_text), (&*facts(new)?, &new_text), &old_text))
        })
    }
}

/// The blob of a regular file.
pub fn file_id(blob: Option<Blob>) -> Option<Oid> {
    blob.filter(|blob| blob.kind.is_file()).map(|blob| blob.id)
}

pub fn is_test_path(language: Language, path: &BStr) -> bool {
    language.grammar().tests.is_match(path)
}

/// All definitions of one qualified name.
struct Version<'a> {
    defs: Vec<&'a Def>,
    head: u64,
    body: u64,
}

fn versions<'a>(language: Language, facts: &'a Facts, text: &[u8]) -> BTreeMap<(String, bool), Version<'a>> {
    let shapes = facts.shapes();
    let hash_of = |start: u32, end: u32| {
        let text = text.get(start as usize..end as usize).unwrap_or_default();
        lang::hash(text.iter().filter(|byte| !byte.is_ascii_whitespace()).copied().collect_vec())
    };
    let mut versions = BTreeMap::<_, Version>::new();
    for def in &facts.defs {
        let is_local = role(facts, def) == Role::Local;
        let source = def.source().map(|source| shapes[source.0 as usize]);
        let fields = def.as_type().map(|definition| {
            let members = facts.defs_in(definition.members).iter().sorted().map(|&id| &facts[id]);
            members.filter(|member| member.as_field().is_some()).map(|member| &member.name).collect_vec()
        });
        let is_text = !is_local && !matches!(def.kind, DefKind::Import(_));
        let written = is_text.then(|| hash_of(def.span.start, def.head_end));
        let flags = def.conditions.iter().filter(|condition| !matches!(condition, Condition::Branch(_))).collect_vec();
        let optional =
            (def.as_field().map(|(style, field)| (style as u8, field.optional)), def.signature().map(|s| s.required));
        let has_body = is_text && matches!(def.kind, DefKind::Function(_) | DefKind::Variable(_));
        let key = (facts.qualified(def, &language.grammar().separator), is_local);
        let version = versions.entry(key).or_insert(Version { defs: Vec::new(), head: 0, body: 0 });
        version.head = lang::hash((version.head, written, source, fields, flags, optional, def.visibility));
        version.body =
            lang::hash((version.body, text.get(def.head_end as usize..def.span.end as usize).filter(|_| has_body)));
        version.defs.push(def);
    }
    versions
}

fn role(facts: &Facts, def: &Def) -> Role {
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

fn symbol(language: Language, (facts, text): (&Facts, &[u8]), path: &str, defs: &[&Def], change: ChangeKind) -> Symbol {
    // An export stands beside the definition that it names.
    let def = defs.iter().rfind(|def| !matches!(def.kind, DefKind::Import(_))).unwrap_or(&defs[0]);
    let owner = facts[def.scope].owner.map(|id| &facts[id]);
    let flavor = owner.and_then(Def::flavor);
    let is_variant = flavor == Some(Flavor::Enum) && def.signature().is_none();
    let binds_users = def.as_field().is_some()
        || def.signature().is_some_and(|signature| signature.required)
        || def.name == language.grammar().constructor
        || def.space == Space::Key && change != ChangeKind::Added
        || change != ChangeKind::Added
            && matches!(language.rules().typing(language), Typing::Structural | Typing::Interfaces);
    let role = role(facts, def);
    let is_felt = role == Role::Member && change != ChangeKind::Body;
    let owner_name = facts.scope_name(def.scope).filter(|_| is_felt && (binds_users || is_variant));
    let siblings = facts.defs_in(def.scope).iter().filter(|_| is_variant && change == ChangeKind::Added);
    Symbol {
        name: def.name.clone(),
        path: path.into(),
        change,
        role,
        line: lang::line_of(text, def.at),
        is_public: defs.iter().any(|def| def.visibility == Visibility::Public) && !def.name.starts_with('_'),
        is_test: def.is_test,

        may_clash: defs.iter().any(|def| def.repeat != Repeat::Freely),
        may_clash_elsewhere: language.rules().can_clash_elsewhere(facts, def),
        reaches: owner_name
            .map(Name::from)
            .into_iter()
            .chain(siblings.take(64).map(|&id| facts[id].name.clone()))
            .collect(),
    }
}

fn compare(
    language: Language,
    (old, before): (&Facts, &[u8]),
    (new, after): (&Facts, &[u8]),
    whole_old: &[u8],
) -> Edit {
    let mut edit = Edit { syntax_error: new.syntax_error.filter(|_| old.syntax_error.is_none()), ..Edit::default() };
    let (old_versions, new_versions) = (versions(language, old, before), versions(language, new, after));
    for pair in old_versions.iter().merge_join_by(&new_versions, |old, new| old.0.cmp(new.0)) {
        let mut note = |facts, (path, _): &(String, bool), version: &Version, change| {
            edit.symbols.push(symbol(language, facts, path, &version.defs, change));
        };
        match pair {
            EitherOrBoth::Left((key, gone)) => note((old, before), key, gone, ChangeKind::Removed),
            EitherOrBoth::Right((key, added)) => note((new, after), key, added, ChangeKind::Added),
            EitherOrBoth::Both((key, was), (_, is)) if was.head != is.head => {
                note((new, after), key, is, ChangeKind::Signature)
            }
            EitherOrBoth::Both((key, was), (_, is)) if was.body != is.body => {
                note((new, after), key, is, ChangeKind::Body)
            }
            EitherOrBoth::Both(..) => {}
        }
    }
    // Without its own names, a list such as `__all__` lets a star import take every name, or only a few.
    if old.starred.is_none() && new.starred.is_some() && !before.is_empty() {
        edit.lost_sources.insert(Name::default());
    }
    for expr in &new.exprs {
        let is_own = |name: &Name| match new.nearest(expr.scope, name) {
            [] => language.grammar().builtins.has(name),
            defs => new.is_local(&new[defs[0]]),
        };
        if !matches!(&expr.kind, ExprKind::Name(name, _) if is_own(name)) {
            edit.uses.extend(expr.kind.names().map(Name::from));
        }
        if let ExprKind::Def(def) = expr.kind {
            edit.uses.insert(new[def].name.clone());
        }
    }
    edit.defines = new.defs.iter().map(|def| def.name.clone()).collect();
    edit.lost_sources.extend(sources(old).difference(&sources(new)).map(|(_, name)| Name::from(*name)));
    // A trait is imported for its methods, and named nowhere else.
    let is_lost_trait = |symbol: &&Symbol| {
        (symbol.role, symbol.change) == (Role::Import, ChangeKind::Removed)
            && language.rules().typing(language) == Typing::Traits
            && lang::occurrences(whole_old, &symbol.name).nth(1).is_none()
    };
    edit.lost_sources.extend(edit.symbols.iter().filter(is_lost_trait).map(|symbol| symbol.name.clone()));
    edit
}

/// What each scope includes.
fn sources(facts: &Facts) -> BTreeSet<((Vec<&str>, u8), &str)> {
    let of_scope = |id: ScopeId| {
        let includes = facts[id].includes.iter();
        includes.filter_map(move |&(source, visibility)| {
            Some(((facts.path_to(id), visibility as u8), facts.last_name(source)?))
        })
    };
    facts.scope_ids().flat_map(of_scope).collect()
}
