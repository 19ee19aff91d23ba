//! Advice on whether a plan is worth fanning out, and on where its members are likely to collide.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use bstr::BString;
use itertools::Itertools;
use serde::Serialize;

use super::model::{Agent, Member, Performer, Plan};
use super::project::Project;
use crate::error::Result;

/// About fifty lines.
const SMALL_TASK_BYTES: u64 = 2000;
/// Fewer imports than this say nothing of how tangled a scope is.
const TANGLE_IMPORTS: usize = 10;
const MAX_OF_A_KIND: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Advice {
    pub kind: AdviceKind,
    pub members: Vec<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum AdviceKind {
    Serial,
    Small,
    WholePicture,
    SharedFiles,
    Imports,
    Provider,
}

struct Triage<'a> {
    plan: &'a Plan,
    /// The members whose scope holds each file, aside from those whose scope is everything.
    owners: BTreeMap<BString, Vec<usize>>,
    /// For each member, whether it waits for each other one, however indirectly.
    waits_for: Vec<Vec<bool>>,
}

pub fn triage(plan: &Plan, project: &dyn Project) -> Result<Vec<Advice>> {
    let triage = Triage::new(plan, project.files());
    let files = triage.owners.keys().cloned().collect_vec();
    let mut advice = Vec::from_iter(triage.serial());
    advice.extend(triage.small(project.sizes(&files)?.iter().sum()));
    advice.extend(triage.unscoped());
    advice.extend(triage.shared_files());
    // The shards of one codemod cannot surprise each other.
    if plan.members.iter().any(is_agent) || !plan.members.iter().map(entry_name).all_equal() {
        advice.extend(triage.imports(&project.imports(&files)?));
    }
    advice.extend(triage.provider());
    Ok(advice)
}

fn is_agent(member: &Member) -> bool {
    matches!(member.performer, Performer::Agent(_))
}

fn entry_name(member: &Member) -> &str {
    member.shard_of.as_deref().unwrap_or(&member.name)
}

fn and_more(total: usize) -> String {
    if total > 1 { format!(" (and {} more)", total - 1) } else { String::new() }
}

impl<'a> Triage<'a> {
    fn new(plan: &'a Plan, files: &[BString]) -> Self {
        let mut owners: BTreeMap<BString, Vec<usize>> = BTreeMap::new();
        for (index, member) in plan.members.iter().enumerate().filter(|(_, it)| !it.scope.is_everything()) {
            member.scope.select(files).into_iter().for_each(|file| owners.entry(file).or_default().push(index));
        }
        let index: HashMap<&str, usize> = plan.members.iter().map(|it| it.name.as_str()).zip(0..).collect();
        let mut waits_for = vec![Vec::new(); index.len()];
        for alike in plan.waves().concat().chunk_by(|one, next| one.depends_on == next.depends_on) {
            let mut all = vec![false; index.len()];
            for dependency in alike[0].depends_on.iter().map(|name| index[name.as_str()]) {
                all[dependency] = true;
                all.iter_mut().zip(&waits_for[dependency]).for_each(|(own, theirs)| *own |= theirs);
            }
            alike.iter().for_each(|member| waits_for[index[member.name.as_str()]] = all.clone());
        }
        Self { plan, owners, waits_for }
    }

    fn are_parallel(&self, one: usize, other: usize) -> bool {
        one != other && !self.waits_for[one][other] && !self.waits_for[other][one]
    }

    fn advice(&self, kind: AdviceKind, members: &[usize], message: impl FnOnce(String) -> String) -> Advice {
        let members = members.iter().map(|index| self.plan.members[*index].name.clone()).collect_vec();
        let rest = (members.len() > 5).then(|| format!("{} more", members.len() - 5));
        Advice { kind, message: message(members.iter().take(5).cloned().chain(rest).join(", ")), members }
    }

    fn agents(&self) -> Vec<usize> {
        self.plan.members.iter().positions(is_agent).collect()
    }

    fn serial(&self) -> Option<Advice> {
        let members = &self.plan.members;
        let message = match members.as_slice() {
            [only] if is_agent(only) => "one member has nothing to work beside; `split` would share out its files",
            [_, _, ..] if self.plan.waves().len() == members.len() => {
                "the members form one chain, with nothing in parallel, so fanning out saves no time"
            }
            _ => return None,
        };
        Some(self.advice(AdviceKind::Serial, &(0..members.len()).collect_vec(), |_| message.to_owned()))
    }

    fn small(&self, bytes: u64) -> Option<Advice> {
        let agents = self.agents();
        let has_files: BTreeSet<&usize> = self.owners.values().flatten().collect();
        let is_small = agents.len() > 1 && bytes < SMALL_TASK_BYTES && agents.iter().all(|it| has_files.contains(it));
        is_small.then(|| {
            self.advice(AdviceKind::Small, &agents, |_| {
                format!(
                    "the scopes hold only {bytes} bytes; unless much is to be added, one agent would be done sooner"
                )
            })
        })
    }

    fn unscoped(&self) -> Option<Advice> {
        let members = &self.plan.members;
        let has_company = |index: &usize| (0..members.len()).any(|other| self.are_parallel(*index, other));
        let unscoped = members.iter().positions(|it| it.scope.is_everything()).filter(has_company).collect_vec();
        (!unscoped.is_empty()).then(|| {
            self.advice(AdviceKind::WholePicture, &unscoped, |names| {
                format!("{names} may change any file while others work; set a `scope`, or keep a task that needs the whole picture serial")
            })
        })
    }

    fn shared_files(&self) -> Vec<Advice> {
        let by_owners = self.owners.iter().map(|(file, owners)| (owners, file)).into_group_map();
        let collide =
            |owners: &[usize]| owners.iter().any(|one| owners.iter().any(|other| self.are_parallel(*one, *other)));
        let groups = by_owners.into_iter().filter(|(owners, _)| collide(owners));
        let largest = groups.sorted_by_key(|(owners, files)| (Reverse(files.len()), *owners)).take(MAX_OF_A_KIND);
        let advise = |(owners, files): (&Vec<usize>, Vec<&BString>)| {
            self.advice(AdviceKind::SharedFiles, owners, |names| {
                format!("{names} are likely to collide: their scopes share {}{}", files[0], and_more(files.len()))
            })
        };
        largest.map(advise).collect()
    }

    fn imports(&self, imports: &[(BString, BString)]) -> Vec<Advice> {
        let owner = |file| self.owners.get(file).map(|owners| owners[0]);
        let inside = imports.iter().filter_map(|edge| Some((owner(&edge.0).zip(owner(&edge.1))?, edge))).collect_vec();
        let across = inside.iter().filter(|((from, to), _)| self.are_parallel(*from, *to)).copied().collect_vec();
        let mut advice = Vec::new();
        if across.len() >= TANGLE_IMPORTS && across.len() * 4 > inside.len() * 3 && self.agents().len() > 1 {
            advice.push(self.advice(AdviceKind::WholePicture, &self.agents(), |_| {
                let share = format!("{} of the {} imports within the scopes", across.len(), inside.len());
                format!("{share} cross between members; a change to interfaces needs the whole picture and should stay serial")
            }));
        }
        let pairs = across.into_iter().into_group_map().into_iter();
        let busiest = pairs.sorted_by_key(|(pair, edges)| (Reverse(edges.len()), *pair)).take(MAX_OF_A_KIND);
        advice.extend(busiest.map(|((from, to), edges)| {
            let (user, owner) = (&self.plan.members[from].name, &self.plan.members[to].name);
            let (more, (importer, imported)) = (and_more(edges.len()), edges[0]);
            self.advice(AdviceKind::Imports, &[from, to], |_| {
                format!("{user} uses what {owner} may change: {importer} imports {imported}{more}")
            })
        }));
        advice
    }

    fn provider(&self) -> Option<Advice> {
        let fanout = &self.plan.fanout;
        let uses_provider = |member: &&&Member| matches!(member.performer, Performer::Agent(Agent::Known { .. }));
        let widest = self.plan.waves().iter().map(|wave| wave.iter().filter(uses_provider).count()).max()?;
        let (at_once, limit) = (widest.min(fanout.max_workers), fanout.provider_concurrency);
        (at_once > limit).then(|| {
            self.advice(AdviceKind::Provider, &self.agents(), |_| {
                format!(
                    "{at_once} agents at once are more than `provider_concurrency`, {limit}; try `max_workers: auto`"
                )
            })
        })
    }
}
