//! A new member that mends what the held ones break.

use bstr::BString;
use itertools::Itertools;

use super::Observer;
use super::explain::{describe, remark};
use super::judge::candidates::Candidates;
use super::order::Members;
use super::session::{Session, pin};
use crate::conflict::Finding;
use crate::error::{Error, Result};
use crate::git::{Oid, Repo};
use crate::plan::{Performer, Plan, Scope};
use crate::store::{AttemptId, CollectEvent, Event, HoldReason, Order, Run, Standing, State};

/// The held members, by how the new one gets their work.
#[derive(Default)]
struct ToMend {
    /// Their text merges, so it depends on them.
    merged: Members,
    /// Their text conflicts. It gets their edits with conflict markers, and stands in for them.
    carried: Members,
}

/// Adds a member that starts on the held members' combined work. `agent` defaults to the plan's.
pub fn fix(repo: &Repo, run: &Run, agent: Option<&str>, observer: &mut dyn Observer) -> Result<State> {
    let performer = fixer(run, agent)?;
    let mut session = Session::open_unended(repo, run, observer)?;
    session.catch_up()?;
    let state = &session.state;
    let mut candidates = Candidates::new(repo, run, state, session.target()?.onto, &state.everyone())?;
    let mut together: Members = candidates.members();
    together.retain(|&at| matches!(state.ledger.standing(&state.members[at]), Standing::Merged));
    let to_mend = ToMend::choose(&mut candidates, &together)?;
    together.extend(&to_mend.merged);
    let (task, files) = task(&mut candidates, &together, &to_mend)?;

    let name = free_name(state);
    let mut member = run.plan.extra_member(&name, performer, task, Scope::of_files(files));
    member.depends_on = to_mend.merged.iter().map(|&at| candidates.name(at).to_owned()).collect();
    let seed = seed(&mut candidates, &together, &to_mend.carried)?;
    let order = Order { seed, reason: verify_output(state, &to_mend.merged), ..session.baseline()? };
    let carried = to_mend.carried.iter().map(|&at| state.members[at].attempt_id()).collect();
    let carries = CollectEvent::Carries { by: AttemptId { member: name.clone(), attempt: 1 }, carried };
    session.submit(vec![
        Event::member_added(member),
        Event::Queued { member: name, order },
        Event::Collect(carries),
    ])?;
    Ok(session.state)
}

/// The plan's agent, or else the first that a member uses, or else a person if the team has one.
pub fn default_fixer(plan: &Plan) -> Option<Performer> {
    let performers = || plan.members.iter().map(|member| &member.performer);
    let in_use = || {
        performers()
            .find(|performer| performer.agent().is_some())
            .or(performers().find(|performer| matches!(performer, Performer::Manual)))
    };
    plan.agent.clone().map(Performer::Agent).or(plan.by_hand.then_some(Performer::Manual)).or_else(|| in_use().cloned())
}

fn fixer(run: &Run, named: Option<&str>) -> Result<Performer> {
    let performer = match named {
        Some(name) => Performer::named(name)?,
        None => default_fixer(&run.plan).ok_or_else(|| {
            Error::refused("the plan names no agent to do the fixing")
                .hint("name one, as in `git teams fix --agent claude`, or do it yourself with `--agent manual`")
        })?,
    };
    if let Performer::Agent(agent) = &performer {
        agent.require_installed()?;
    }
    Ok(performer)
}

fn free_name(state: &State) -> String {
    let mut names = std::iter::once("fix".to_owned()).chain((2..).map(|number| format!("fix-{number}")));
    let taken = |name: &str| {
        let mut used = state.members.iter().flat_map(|member| [Some(member.name()), member.spec.shard_of.as_deref()]);
        used.any(|used| used.is_some_and(|used| used.eq_ignore_ascii_case(name)))
    };
    names.find(|name| !taken(name)).expect("there is no last number")
}

impl ToMend {
    /// Leaves out those that no other member can mend: the fault is in their own change, or a review or hook refused it.
    fn choose(candidates: &mut Candidates, merged: &Members) -> Result<Self> {
        let (state, mut to_mend) = (candidates.state, Self::default());
        let held = &candidates.members() - merged;
        for member in candidates.order.in_merge_order(&held) {
            let (needs, so_far) = (candidates.order.needs(member), merged | &to_mend.merged);
            let vetoed = matches!(
                state.ledger.standing(&state.members[member]),
                Standing::Held(HoldReason::Veto { .. } | HoldReason::Message { .. }, _)
            );
            let beyond_help =
                vetoed || candidates.own_findings(member).iter().any(|finding| candidates.holds_members(finding));
            if beyond_help || !needs.is_subset(&(&so_far | &to_mend.carried)) {
                continue;
            }
            let fits = needs.is_subset(&so_far) && candidates.merges(&(&so_far | &Members::from([member])))?;
            if fits { &mut to_mend.merged } else { &mut to_mend.carried }.insert(member);
        }
        match held.first() {
            None => Err(Error::refused("no member is held, so there is nothing to fix")),
            Some(&member) if to_mend.merged.is_empty() && to_mend.carried.is_empty() => {
                let name = candidates.name(member);
                Err(Error::refused(format!("what holds {name} cannot be mended by another member's work"))
                    .hint(format!("use `git teams retry {name}` or `git teams resolve {name}`")))
            }
            Some(_) => Ok(to_mend),
        }
    }
}

/// The new member's instruction, and the files that it may change.
fn task(candidates: &mut Candidates, together: &Members, to_mend: &ToMend) -> Result<(String, Vec<BString>)> {
    let (state, all) = (candidates.state, &to_mend.merged | &to_mend.carried);
    let mut findings: Vec<Finding> = candidates.analysis(together)?.findings.clone();
    findings.retain(|finding| candidates.holds_members(finding));
    for &member in &all {
        let Standing::Held(_, judgement) = state.ledger.standing(&state.members[member]) else { continue };
        // The analysis above sees neither what verify found nor text that did not merge.
        let unseen = |finding: &&Finding| finding.kind.is_from_verify() || to_mend.carried.contains(&member);
        let about_it = judgement.findings_about(candidates.name(member));
        findings.extend(about_it.filter(unseen).filter(|finding| candidates.holds_members(finding)).cloned());
    }
    let findings = findings.into_iter().unique_by(|finding| finding.id.clone()).collect_vec();
    let named = findings.iter().flat_map(|finding| finding.locations.iter().map(|at| &at.file).chain([&finding.file]));
    let changed = all.iter().flat_map(|&member| &candidates.side(member).changes).map(|change| &change.path);
    let files = named.chain(changed).filter(|path| !path.is_empty()).unique().cloned().collect();

    let names = all.iter().map(|&member| candidates.name(member)).join(", ");
    let markers = if to_mend.carried.is_empty() {
        ""
    } else {
        " Where text conflicts, the files hold conflict markers: resolve them."
    };
    let text = format!(
        "Mend what keeps {names} from landing.\n\nTheir work is in this checkout. Keep what each side meant to do.{markers}\n\n{}",
        describe(&findings)
    );
    Ok((text, files))
}

/// What `verify` printed.
fn verify_output(state: &State, members: &Members) -> Option<String> {
    let printed = |&member: &usize| match state.ledger.standing(&state.members[member]) {
        Standing::Held(why @ HoldReason::Verify { .. }, _) => Some(remark(why)),
        _ => None,
    };
    members.iter().filter_map(printed).unique().reduce(|all, next| all + &next)
}

/// The files to start with: the combined work, and the carried members' edits merged in, conflicts and all.
fn seed(candidates: &mut Candidates, together: &Members, carried: &Members) -> Result<Option<Oid>> {
    if carried.is_empty() {
        return Ok(None);
    }
    let (repo, mut tree) = (candidates.repo, candidates.tree(together)?);
    for member in candidates.order.in_merge_order(carried) {
        let side = candidates.side(member);
        tree = repo.merge_trees(side.start_tree, tree, side.tree, [&candidates.run.target, &side.name])?.tree;
    }
    let commit = repo.write_private_commit(tree, &[candidates.onto], "Merge the held members, with their conflicts")?;
    pin(repo, candidates.run, commit)?;
    Ok(Some(tree))
}
