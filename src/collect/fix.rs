//! A new member that mends what the held ones break.

use bstr::BString;
use itertools::Itertools;

use super::Observer;
use super::judge::candidates::Bench;
use super::order::Set;
use super::retry::{describe, remark};
use super::session::{Session, pin};
use crate::conflict::Finding;
use crate::error::{Error, Result};
use crate::git::{NewCommit, Oid, Repo};
use crate::plan::{Plan, Scope, Work};
use crate::store::ledger::{self, Entry, Standing, Why};
use crate::store::{Event, Order, Run, State};

/// The held members, by how the new one gets their work.
#[derive(Default)]
struct Patients {
    /// Their text merges, so it depends on them.
    merged: Set,
    /// Their text conflicts. It gets their edits with conflict markers, and stands in for them.
    carried: Set,
}

/// Adds a member that starts on the held members' combined work. `agent` defaults to the plan's.
pub fn fix(repo: &Repo, run: &Run, agent: Option<&str>, observer: &mut dyn Observer) -> Result<State> {
    let work = worker(run, agent)?;
    let mut session = Session::open_unended(repo, run, observer)?;
    session.catch_up()?;
    let state = &session.state;
    let mut bench = Bench::new(repo, run, state, session.target()?.onto, &(0..state.members.len()).collect())?;
    let mut together: Set = bench.entrants();
    together.retain(|&at| matches!(state.ledger.standing(&state.members[at]), Standing::Merged));
    let patients = Patients::admit(&mut bench, &together)?;
    together.extend(&patients.merged);
    let (task, files) = task(&mut bench, &together, &patients)?;

    let name = free_name(state);
    let mut member = run.plan.extra_member(&name, work, task, Scope::of_files(files));
    member.depends_on = patients.merged.iter().map(|&at| bench.name(at).to_owned()).collect();
    let seed = seed(&mut bench, &together, &patients.carried)?;
    let order = Order { seed, reason: verify_output(state, &patients.merged), ..session.baseline()? };
    let carried = patients.carried.iter().map(|&at| Entry::of(&state.members[at])).collect();
    let carries = ledger::Event::Carries { by: Entry { member: name.clone(), attempt: 1 }, carried };
    session.submit(vec![
        Event::member_added(member),
        Event::Queued { member: name, order },
        Event::Collect(carries),
    ])?;
    Ok(session.state)
}

/// The plan's agent, or else the first that a member uses, or else a person if the team has one.
pub fn default_fixer(plan: &Plan) -> Option<Work> {
    let works = || plan.members.iter().map(|member| &member.work);
    let in_use = || works().find(|work| work.agent().is_some()).or(works().find(|work| matches!(work, Work::Manual)));
    plan.agent.clone().map(Work::Agent).or(plan.by_hand.then_some(Work::Manual)).or_else(|| in_use().cloned())
}

fn worker(run: &Run, named: Option<&str>) -> Result<Work> {
    let work = match named {
        Some(name) => Work::named(name)?,
        None => default_fixer(&run.plan).ok_or_else(|| {
            Error::refused("the plan names no agent to do the fixing")
                .hint("name one, as in `git teams fix --agent claude`, or do it yourself with `--agent manual`")
        })?,
    };
    if let Work::Agent(agent) = &work {
        agent.require_installed()?;
    }
    Ok(work)
}

fn free_name(state: &State) -> String {
    let mut names = std::iter::once("fix".to_owned()).chain((2..).map(|number| format!("fix-{number}")));
    let taken = |name: &str| {
        let mut used = state.members.iter().flat_map(|member| [Some(member.name()), member.spec.shard_of.as_deref()]);
        used.any(|used| used.is_some_and(|used| used.eq_ignore_ascii_case(name)))
    };
    names.find(|name| !taken(name)).expect("there is no last number")
}

impl Patients {
    /// Leaves out members that no later work can mend: the fault is in their own change, or a reviewer or a hook refused it.
    fn admit(bench: &mut Bench, merged: &Set) -> Result<Self> {
        let (state, mut patients) = (bench.state, Self::default());
        let held = &bench.entrants() - merged;
        for member in bench.lineup.in_merge_order(&held) {
            let (needs, so_far) = (bench.lineup.needs(member), merged | &patients.merged);
            let vetoed = matches!(
                state.ledger.standing(&state.members[member]),
                Standing::Held(Why::Veto { .. } | Why::Message { .. }, _)
            );
            let beyond_help = vetoed || bench.own_findings(member).iter().any(|finding| bench.holds_members(finding));
            if beyond_help || !needs.is_subset(&(&so_far | &patients.carried)) {
                continue;
            }
            let fits = needs.is_subset(&so_far) && bench.merges(&(&so_far | &Set::from([member])))?;
            if fits { &mut patients.merged } else { &mut patients.carried }.insert(member);
        }
        match held.first() {
            None => Err(Error::refused("no member is held, so there is nothing to fix")),
            Some(&member) if patients.merged.is_empty() && patients.carried.is_empty() => {
                let name = bench.name(member);
                Err(Error::refused(format!("what holds {name} cannot be mended by another member's work"))
                    .hint(format!("use `git teams retry {name}` or `git teams resolve {name}`")))
            }
            Some(_) => Ok(patients),
        }
    }
}

/// The new member's instruction, and the files that it may change.
fn task(bench: &mut Bench, together: &Set, patients: &Patients) -> Result<(String, Vec<BString>)> {
    let (state, all) = (bench.state, &patients.merged | &patients.carried);
    let mut findings: Vec<Finding> = bench.analysis(together)?.findings.clone();
    findings.retain(|finding| bench.holds_members(finding));
    for &member in &all {
        let Standing::Held(_, judgement) = state.ledger.standing(&state.members[member]) else { continue };
        // The analysis above sees neither what verify found nor text that did not merge.
        let unseen = |finding: &&Finding| finding.kind.is_from_verify() || patients.carried.contains(&member);
        let about_it = ledger::findings_about(judgement, bench.name(member));
        findings.extend(about_it.filter(unseen).filter(|finding| bench.holds_members(finding)).cloned());
    }
    let findings = findings.into_iter().unique_by(|finding| finding.id.clone()).collect_vec();
    let named = findings.iter().flat_map(|finding| finding.locations.iter().map(|at| &at.file).chain([&finding.file]));
    let changed = all.iter().flat_map(|&member| &bench.side(member).changes).map(|change| &change.path);
    let files = named.chain(changed).filter(|path| !path.is_empty()).unique().cloned().collect();

    let names = all.iter().map(|&member| bench.name(member)).join(", ");
    let markers = if patients.carried.is_empty() {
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
fn verify_output(state: &State, members: &Set) -> Option<String> {
    let printed = |&member: &usize| match state.ledger.standing(&state.members[member]) {
        Standing::Held(why @ Why::Verify { .. }, _) => Some(remark(why)),
        _ => None,
    };
    members.iter().filter_map(printed).unique().reduce(|all, next| all + &next)
}

/// The files to start with: the combined work, and the carried members' edits merged in, conflicts and all.
fn seed(bench: &mut Bench, together: &Set, carried: &Set) -> Result<Option<Oid>> {
    if carried.is_empty() {
        return Ok(None);
    }
    let (repo, mut tree) = (bench.repo, bench.tree(together)?);
    for member in bench.lineup.in_merge_order(carried) {
        let side = bench.side(member);
        tree = repo.merge_trees(side.start_tree, tree, side.tree, [&bench.run.target, &side.name])?.tree;
    }
    let message = "Merge the held members, with their conflicts".into();
    pin(
        repo,
        bench.run,
        repo.write_commit(&NewCommit { tree, parents: &[bench.onto], message, author: None, sign: false })?,
    )?;
    Ok(Some(tree))
}
