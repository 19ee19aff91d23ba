//! What the macros of other files do: where they are defined, and what a call of one may define or use.

use std::rc::Rc;
use std::sync::Arc;

use bstr::{BStr, BString, ByteSlice};
use ra_ap_parser::SyntaxKind::*;
use rustc_hash::FxHashMap;

use super::macros::{MACRO_USE, evaluates_arguments, names_defined};
use super::manifest::Package;
use super::tokens::{Token, inside, kind_at, lex, squeezed};
use super::{GRAMMAR, modules, search};
use crate::lang::facts::{DefKind, ExprId, ExprKind, Facts, Name, ROOT, ScopeKind, Space, Span};
use crate::lang::resolve::{Before, ExprAt, File, Lookup, ScopeAt, Value, World};
use crate::lang::{hash, occurrences};

/// What the rules of a project's macro do.
struct Definition {
    names: Vec<Name>,
    /// It may make up names, or leave them to another macro.
    is_opaque: bool,
    evaluates_arguments: bool,
}

struct Call {
    /// The first and the last name of the macro's path.
    first: Name,
    name: Name,
    arguments: Span,
    /// As in `Scope::macros`, for a call that is in no other.
    hash: Option<u64>,
    is_opaque: bool,
}

fn calls_another_macro(tokens: &[Token], text: &str, own: &str) -> bool {
    let is_standard =
        |name| GRAMMAR.expression_macros.has(name) || GRAMMAR.standard_macros.has(name) && name != "include";
    let calls = tokens.windows(3).filter(|three| three[0].kind == IDENT && three[1].kind == BANG && three[2].reach > 0);
    calls.map(|three| three[0].text(text)).any(|name| name != own && !is_standard(name))
}

/// The definitions of a macro in the crate of a file. Facts lack those in bodies and in other macros.
fn definitions_in(world: &World, beside: &BStr, name: &str) -> Rc<[Definition]> {
    let folder = search::crate_folder(world, beside);
    let homes: Rc<FxHashMap<BString, Vec<Arc<[u8]>>>> = world.remember(&folder, || {
        let mut homes = FxHashMap::<_, Vec<_>>::default();
        for text in search::crate_texts(world, folder.as_bstr()).iter() {
            for at in occurrences(&text.bytes, "macro_rules") {
                let name = search::words(&text.bytes[at..]).skip(1).find(|word| word != b"r").unwrap_or_default();
                homes.entry(name.into()).or_default().push(text.bytes.clone());
            }
        }
        homes.values_mut().for_each(|texts| texts.dedup_by(|one, other| Arc::ptr_eq(one, other)));
        Rc::new(homes)
    });
    let read = |bytes: &Arc<[u8]>| {
        let text = &*bytes.to_str_lossy();
        let tokens = lex(text).tokens;
        let is_head = |&at: &usize| {
            tokens[at].kind == BANG && tokens[at - 1].text(text) == "macro_rules" && tokens[at + 1].text(text) == name
        };
        let rules = (1..tokens.len().saturating_sub(2)).filter(is_head).map(|at| inside(&tokens[at + 2..]));
        Vec::from_iter(rules.map(|rules| Definition {
            names: names_defined(rules, text).map(Name::from).collect(),
            is_opaque: calls_another_macro(rules, text, name),
            evaluates_arguments: evaluates_arguments(rules, text),
        }))
    };
    let key = [&folder, &b"\0"[..], name.as_bytes()].concat();
    world.remember(&key, || homes.get(name.as_bytes().as_bstr()).into_iter().flatten().flat_map(read).collect())
}

/// A macro that the crate defines anywhere. One that it does not define may come from a dependency.
pub fn find(world: &World, from: &ScopeAt, name: &str) -> Lookup {
    let imports_all = |root: ScopeAt| !root.facts().named(ROOT, MACRO_USE).is_empty();
    if GRAMMAR.standard_macros.has(name) {
        Lookup::Unknown
    } else if !definitions_in(world, from.file.path.as_bstr(), name).is_empty() {
        Lookup::of(Value::Unknown)
    } else if modules::crate_root(world, from).is_none_or(imports_all) {
        Lookup::Unknown
    } else {
        Lookup::perhaps_missing()
    }
}

/// The definitions of the macro that a call names. There are none for a dependency's.
fn definitions(world: &World, file: &Rc<File>, call: &Call) -> Rc<[Definition]> {
    let imported_from = |file: &File, name: &str| {
        let sources = file.facts.defs.iter().filter(|def| def.name == name && matches!(def.kind, DefKind::Import(_)));
        let start =
            |source: ExprId| std::iter::successors(Some(source), |&id| file.facts[id].kind.operands().next()).last();
        Vec::from_iter(sources.filter_map(|def| match &file.facts[start(def.source()?)?].kind {
            ExprKind::Import(specifier) => Some(Name::from(specifier.trim_start_matches("extern "))),
            _ => None,
        }))
    };
    let mut names = [vec![call.first.clone()], imported_from(file, &call.first)].concat();
    let crates = Package::of(world, &file.path).map(|package| package.crates(world)).unwrap_or_default();
    let root_of = |name: &Name| crates.iter().find(|(own, _)| own == name).map(|(_, root)| root.clone());
    let mut homes = Vec::new();
    if names.iter().all(|name| root_of(name).is_none()) {
        homes.push(file.path.clone());
        names.extend(
            modules::crate_root(world, &file.at(ROOT)).iter().flat_map(|root| imported_from(&root.file, MACRO_USE)),
        );
    }
    homes.extend(names.iter().filter_map(root_of).flatten());
    let mut found = homes.iter().map(|home| definitions_in(world, home.as_bstr(), &call.name));
    found.find(|definitions| !definitions.is_empty()).unwrap_or_default()
}

fn calls(world: &World, file: &File) -> Rc<[Call]> {
    world.remember(&file.path, || {
        let text = &*file.text.to_str_lossy();
        let (tokens, mut calls, mut outer_end) = (lex(text).tokens, Vec::new(), 0);
        for (at, three) in tokens.windows(3).enumerate() {
            if three[0].kind == IDENT && three[1].kind == BANG && three[2].reach > 0 {
                let (name, list) = (three[0].text(text), &tokens[at + 2..][..=three[2].reach as usize]);
                let is_start = |&start: &usize| {
                    start < 3 || kind_at(&tokens, start - 1) != COLON || kind_at(&tokens, start - 3) != IDENT
                };
                let first = (0..=at).rev().step_by(3).find(is_start).unwrap_or(at);
                let is_outermost = at >= outer_end;
                outer_end = outer_end.max(at + list.len());
                calls.push(Call {
                    first: tokens[first].text(text).into(),
                    name: name.into(),
                    arguments: Span { start: list[0].span.start, end: list[list.len() - 1].span.end },
                    hash: is_outermost.then(|| hash(format!("{name}{}", squeezed(list, text)).as_str())),
                    is_opaque: matches!(name, "paste" | "concat_idents"),
                });
            }
        }
        calls.into()
    })
}

/// Whether a call that `Scope::macros` lists may define a name. A new one may have replaced its definition.
pub fn may_define(
    world: &World,
    file: &Rc<File>,
    call: u64,
    name: &str,
    Before { is_new, was_foreign }: Before,
) -> bool {
    let mut stars =
        file.facts.scopes.iter().filter(|scope| scope.kind == ScopeKind::Module).flat_map(|scope| &scope.includes);
    if stars.any(|&(source, _)| star_hash(&file.facts, source) == call) {
        // The import of a library's name may have been dropped because the star gives it too.
        return is_new || was_foreign;
    }
    let calls = calls(world, file);
    // An attribute or a derive may define anything.
    let Some(call) = calls.iter().find(|one| one.hash == Some(call)) else { return is_new };
    let definitions = definitions(world, file, call);
    let is_given = search::has_word(file.text.get(call.arguments.range()).unwrap_or_default(), name);
    let is_opaque = call.is_opaque || definitions.iter().any(|definition| definition.is_opaque);
    definitions.iter().any(|definition| definition.names.iter().any(|own| own == name))
        || is_new && (is_given || is_opaque)
}

/// False for an argument of a project's macro that only spells its arguments, and for a type that a macro is given.
pub fn is_use(world: &World, expr: &ExprAt) -> bool {
    if expr.kind.space() == Space::Value && matches!(world.reach_in(expr, Space::Type), Lookup::Found(_)) {
        return false;
    }
    calls(world, &expr.file).iter().filter(|call| call.arguments.contains(expr.at)).all(|call| {
        let definitions = definitions(world, &expr.file, call);
        definitions.is_empty() || definitions.iter().any(|definition| definition.evaluates_arguments)
    })
}

/// Stands for a star import in `Scope::macros`.
pub fn star_hash(facts: &Facts, source: ExprId) -> u64 {
    let path = std::iter::successors(Some(source), |&id| facts[id].kind.operands().next());
    hash(path.map(|id| facts.last_name(id)).collect::<Vec<_>>())
}

/// A star import from a library did not start to give a name, unless it is new.
pub fn in_unread_star(world: &World, source: &ExprAt) -> Lookup {
    // In a block, it would hide the module's own names.
    match (world.value(source), source.facts()[source.scope].kind) {
        (Value::Outside(..), ScopeKind::Module) => {
            let mut lookup = Lookup::perhaps_missing();
            if let Lookup::Missing(absence) = &mut lookup {
                absence.macros.push((source.file.clone(), star_hash(source.facts(), source.id)));
            }
            lookup
        }
        _ => Lookup::Unknown,
    }
}
