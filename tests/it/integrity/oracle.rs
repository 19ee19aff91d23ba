//! The properties, judged from what `record.sh` noted and from git's own merges.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::story::Story;
use super::world::{World, markers};
use super::{Checked, Fault, require};

/// A member's newest attempt: the change from `base` to `tree`.
struct Work {
    /// Its place among all attempts.
    order: usize,
    base: String,
    tree: String,
    markers: BTreeSet<String>,
    /// It may be held or land.
    doubtful: bool,
    /// It has another's commits or stash, and must be held.
    foreign: bool,
    /// From `fix` or `resolve`: it has the base and any earlier work merged in.
    whole: bool,
    /// A fixer that threw away the edits that it was given.
    afresh: bool,
    loose_lock: bool,
}

struct Landing {
    before: String,
    after: String,
    members: Vec<String>,
}

pub struct Oracle<'a> {
    world: &'a World,
    story: &'a Story,
    notes_read: usize,
    works: BTreeMap<String, Work>,
    landings: Vec<Landing>,
    /// The markers that must end up in some ref.
    written: BTreeSet<String>,
    /// The markers that must stay on the base.
    on_base: BTreeSet<String>,
    /// The owner of each stash that must stay in the list.
    stashes: BTreeMap<String, String>,
    /// After `clean`, nothing has to land.
    pub ended: bool,
}

impl<'a> Oracle<'a> {
    pub fn new(world: &'a World, story: &'a Story) -> Self {
        Self {
            world,
            story,
            notes_read: 0,
            works: BTreeMap::new(),
            landings: Vec::new(),
            written: BTreeSet::new(),
            on_base: markers("MARK-base-1 MARK-base-2"),
            stashes: BTreeMap::new(),
            ended: false,
        }
    }

    fn read_notes(&mut self) {
        for (order, line) in self.world.repo.note("notes").lines().enumerate().skip(self.notes_read) {
            self.notes_read += 1;
            self.written.extend(markers(line));
            match line.split_whitespace().collect_vec()[..] {
                ["wrote", ..] => {}
                ["work", member, base, tree, ref flags @ ..] => self.add_work(order, member, base, tree, flags),
                ["stashed", stash, owner, ..] => drop(self.stashes.insert(stash.into(), owner.into())),
                ["popped", stash, by] => self.stashes.retain(|id, owner| id != stash || owner != by),
                ["touched", stash] => {
                    if let Some(work) = self.stashes.get(stash).and_then(|owner| self.works.get_mut(owner)) {
                        work.doubtful = true;
                    }
                }
                _ => panic!("the oracle's own script failed: {line}"),
            }
        }
    }

    fn add_work(&mut self, order: usize, member: &str, base: &str, tree: &str, flags: &[&str]) {
        let whole = flags.contains(&"whole");
        // What `fix` and `resolve` build on is no less doubtful for it.
        let inherits_doubt = || {
            let mut waiting = self.works.iter().filter(|(name, _)| !self.has_landed(name));
            waiting.any(|(name, work)| work.doubtful || self.dependency_of(name).is_some())
        };
        let lags = || self.story.guards_lock() && !self.lock_is_fresh(tree);
        let work = Work {
            order,
            base: base.into(),
            tree: tree.into(),
            markers: markers(&flags.join(" ")),
            doubtful: flags.contains(&"doubtful") || (whole && inherits_doubt()) || lags(),
            foreign: flags.contains(&"foreign"),
            whole,
            afresh: flags.contains(&"afresh"),
            loose_lock: flags.contains(&"loose-lock"),
        };
        self.works.insert(member.into(), work);
    }

    fn has_landed(&self, member: &str) -> bool {
        self.landings.iter().flat_map(|landing| &landing.members).any(|name| name == member)
    }

    fn dependency_of(&self, member: &str) -> Option<&str> {
        self.story.members.iter().find(|planned| planned.name == member)?.depends_on.as_deref()
    }

    fn lock_is_fresh(&self, tree: &str) -> bool {
        let blobs = self.world.repo.git(&["rev-parse", &format!("{tree}:manifest"), &format!("{tree}:lock")]);
        blobs.lines().all_equal()
    }

    /// The patch from the tree that is expected to the one that is there.
    fn difference(&self, expected: &str, actual: &str, loose_lock: bool) -> String {
        let paths = if loose_lock { ":!lock" } else { "." };
        self.world.repo.git(&["diff-tree", "-p", expected, actual, "--", paths])
    }

    pub fn user_committed_on_base(&mut self, marker: &str) {
        self.written.insert(marker.into());
        self.on_base.insert(marker.into());
    }

    /// The user's commit, which is `HEAD`, becomes part of the member's work.
    pub fn user_committed_on_branch(&mut self, member: &str, marker: &str) {
        self.written.insert(marker.into());
        if let Some(work) = self.works.get_mut(member) {
            work.tree = self.world.merge("HEAD~", &work.tree, "HEAD").expect("a new file conflicts with nothing");
            work.markers.insert(marker.into());
        }
    }

    /// The member's own markers, which `resolve` has to put in its worktree.
    pub fn markers_of(&self, member: &str) -> BTreeSet<String> {
        let own = |work: &Work| &work.markers - &self.world.markers_in(&work.base);
        self.works.get(member).map(own).unwrap_or_default()
    }

    /// Judges a `collect` that took the base from `before` to `after`, and says that the members in `landed` are in it.
    pub fn collected(&mut self, before: &str, after: &str, landed: &[&str]) -> Checked {
        self.read_notes();
        let members = landed.iter().filter(|name| !self.has_landed(name)).map(|name| name.to_string()).collect_vec();
        // After `clean`, the report still lists what an `undo` has since taken off.
        if before != after || !(members.is_empty() || self.ended) {
            self.check_landing(before, after, &members)?;
            match self.landings.last_mut() {
                Some(last) if before == after => last.members.extend(members),
                _ => self.landings.push(Landing { before: before.into(), after: after.into(), members }),
            }
        }
        self.check_holds(after)
    }

    fn check_landing(&self, before: &str, after: &str, members: &[String]) -> Checked {
        let secrets = self.world.repo.git(&["log", "-p", "-m", after]);
        require(!secrets.contains("HUSH"), "secret on the base", || {
            secrets.lines().filter(|line| line.starts_with("+++") || line.contains("HUSH")).join("\n")
        })?;
        let present = self.check_base(after)?;
        let works = members.iter().filter_map(|name| self.works.get(name)).sorted_by_key(|work| work.order);
        let works = works.collect_vec();
        require(!works.iter().any(|work| work.foreign), "another's work landed", || format!("among {members:?}"))?;

        // Work that came before a `fix` or `resolve` may be part of that one's tree already.
        let last_whole = works.iter().rposition(|work| work.whole).unwrap_or(0);
        let (optional, needed) = works.split_at(last_whole);
        let loose_lock = works.iter().any(|work| work.loose_lock);
        let is_goal = |tree: &str| self.difference(tree, after, loose_lock).is_empty();
        require(self.leads_to(before, needed, optional, &is_goal), "wrong tree", || {
            let expected = needed.iter().try_fold(before.to_owned(), |tree, work| self.apply(&tree, work));
            let difference = expected.map(|tree| self.difference(&tree, after, loose_lock));
            format!("{members:?} landed; from git's tree to the base:\n{}", difference.unwrap_or("a conflict".into()))
        })?;

        if !works.iter().any(|work| work.afresh) {
            let missing = members.iter().flat_map(|name| &self.markers_of(name) - &present).collect_vec();
            require(missing.is_empty(), "landed in part", || format!("{members:?} landed without {missing:?}"))?;
        }
        let fresh = !self.story.guards_lock() || self.lock_is_fresh(after);
        require(fresh, "stale tree verified", || "setup rewrites the base's lock file".into())
    }

    fn apply(&self, tree: &str, work: &Work) -> Option<String> {
        self.world.merge(&work.base, tree, &work.tree)
    }

    /// Whether all of `needed` and some of `optional`, applied in some order, lead from `tree` to the goal.
    fn leads_to(&self, tree: &str, needed: &[&Work], optional: &[&Work], is_goal: &dyn Fn(&str) -> bool) -> bool {
        let goes_on_with = |next: &&Work| {
            let [needed, optional] = [needed, optional]
                .map(|works| works.iter().copied().filter(|work| work.order != next.order).collect_vec());
            self.apply(tree, next).is_some_and(|tree| self.leads_to(&tree, &needed, &optional, is_goal))
        };
        (needed.is_empty() && is_goal(tree)) || needed.iter().chain(optional).any(goes_on_with)
    }

    /// Whatever is beyond doubt, changes something and merges with the base has landed.
    fn check_holds(&self, base: &str) -> Checked {
        for (name, work) in &self.works {
            let stands_on_landed = |other| self.has_landed(other) && self.works[other].order < work.order;
            // A `fix` that is held keeps those that it stands for.
            let awaits_fix =
                self.works.keys().any(|other| other.starts_with("fix") && other != name && !self.has_landed(other));
            let excused = self.ended || work.doubtful || awaits_fix;
            if excused || self.has_landed(name) || !self.dependency_of(name).is_none_or(stands_on_landed) {
                continue;
            }
            let change = self.apply(base, work).map(|tree| self.difference(base, &tree, false)).unwrap_or_default();
            require(change.is_empty(), "false hold", || format!("{name} should have landed:\n{change}"))?;
        }
        Ok(())
    }

    /// Judges an `undo` that took the base from `before` to `after`.
    pub fn undone(&mut self, before: &str, after: &str, succeeded: bool) -> Checked {
        let Some(landing) = self.landings.pop_if(|_| succeeded) else {
            return require(before == after, "wrong undo", || "it failed or had nothing to undo, yet moved".into());
        };
        self.check_base(after)?;
        let Some(expected) = self.world.merge(&landing.after, before, &landing.before) else {
            return Err(Fault { kind: "wrong undo", detail: "git's revert conflicts".into() });
        };
        let difference = self.difference(&expected, after, false);
        require(difference.is_empty(), "wrong undo", || difference.clone())
    }

    /// Returns the markers on the base, which must include the user's.
    fn check_base(&self, base: &str) -> Checked<BTreeSet<String>> {
        let present = self.world.markers_in(base);
        let missing = &self.on_base - &present;
        require(missing.is_empty(), "user's commit reverted", || format!("the base lacks {missing:?}"))?;
        Ok(present)
    }

    /// Every marker is in some ref, and every stash in the list.
    pub fn check_nothing_is_lost(&mut self) -> Checked {
        self.read_notes();
        let listed = self.world.repo.git(&["stash", "list", "--format=%H"]);
        let owners = self.stashes.iter().filter(|(id, _)| !listed.contains(*id)).map(|(_, owner)| owner).collect_vec();
        require(owners.is_empty(), "stash lost", || format!("of {owners:?}"))?;
        let log = ["log", "-p", "-m", "--format=", "--glob=refs/*"].into_iter().chain(listed.lines()).collect_vec();
        let lost = &self.written - &markers(&self.world.repo.git(&log));
        require(lost.is_empty(), "work lost", || format!("no ref has {lost:?}"))
    }
}
