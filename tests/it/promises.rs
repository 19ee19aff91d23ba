//! The four promises, on random teams, among a busy user, two coordinators and `git gc`.

use fastrand::Rng;
use itertools::Itertools;

use crate::crashes::scene::{assert_edits_are_kept, note_edits};
use crate::runs::{Report, text};
use crate::sandbox::Sandbox;

const MEMBERS: usize = 6;
const FILES: [(&str, &str); 4] = [
    ("lines.txt", "1\n2\n3\n4\n5\n6\n"),
    ("lib.py", "def total(items):\n    return sum(items)\n\n\nA = 1\nB = 2\nC = 3\n"),
    ("app.py", "from lib import total\n"),
    ("mine.txt", "mine\n"),
];

/// What a member may do besides adding a file of its own. Many of these conflict.
const DEEDS: [&str; 12] = [
    "true",
    "true",
    "sed -i 1s/.*/$GIT_TEAMS_MEMBER/ lines.txt",
    "sed -i 2s/.*/$GIT_TEAMS_MEMBER/ lines.txt",
    "sed -i 6s/.*/$GIT_TEAMS_MEMBER/ lines.txt",
    "sed -i s/total/grand/ lib.py",
    "sed -i s/total/grand/ app.py",
    "sed -i s/total/grand/ lib.py app.py",
    "echo from lib import total > $GIT_TEAMS_MEMBER.py",
    "touch breaks-verify",
    "[ $GIT_TEAMS_ATTEMPT = 2 ]",
    "false",
];

/// The seeds to try: a few, or as many as `SEEDS` says.
fn seeds() -> impl Iterator<Item = Rng> {
    let count = std::env::var("SEEDS").map_or(4, |count| count.parse().unwrap());
    (0..count).inspect(|seed| println!("seed {seed}")).map(Rng::with_seed)
}

/// A random plan, whose members each wait for a gate of their own.
fn team(random: &mut Rng) -> String {
    let member = |n: usize| {
        let depends_on =
            if n > 0 && random.usize(..4) == 0 { format!("m{}", random.usize(..n)) } else { String::new() };
        let gate = format!("while [ -d $HOME -a ! -e $HOME/m{n} ]; do sleep 0.05; done");
        let commit = if random.bool() { "&& git add -A && git commit -qm own" } else { "" };
        let deed = random.choice(DEEDS).unwrap();
        format!("  - {{name: m{n}, depends_on: [{depends_on}], run: '{gate}; sh $HOME/edit && {deed} {commit}'}}\n")
    };
    let members: String = (0..MEMBERS).map(member).collect();
    let history = random.choice(["merge", "squash"]).unwrap();
    format!(
        "fanout: {{max_workers: {MEMBERS}}}\ncollect: {{max_retries: 1, history: {history}}}\n\
         verify: test ! -e breaks-verify && git rev-parse HEAD^{{tree}} >> $HOME/verified\nmembers:\n{members}"
    )
}

fn start(plan: &str) -> Sandbox {
    let repo = Sandbox::with_files(&FILES);
    note_edits(&repo);
    repo.fanout(plan);
    repo
}

fn collect(repo: &Sandbox, flags: &[&str]) -> Report {
    let report = Report(repo.teams(&[&["collect", "--json"], flags].concat()).json());
    assert!(report["error"].is_null(), "{report:#?}");
    report
}

/// Lets a member go, and waits for its end unless a dependency holds it up.
fn release(repo: &Sandbox, member: usize) {
    let name = format!("m{member}");
    repo.write(format!("../home/{name}"), "");
    repo.status_until(|status| status.member(&name)["state"] != "running");
}

/// Git itself is unsafe if objects are pruned in the instant in which they are written, so this waits for a lull.
fn prune(repo: &Sandbox) {
    let is_held_up = |name: &&str| !repo.root.join("home").join(name).exists();
    repo.status_until(|status| {
        status.pending().iter().all(|name| is_held_up(name) || status.member(name)["state"] == "waiting")
    });
    repo.git(&["gc", "-q", "--prune=now"]);
}

#[test]
fn the_order_in_which_members_finish_changes_nothing() {
    for mut random in seeds() {
        let plan = team(&mut random);
        let outcomes = [(); 2].map(|()| {
            let repo = start(&plan);
            repo.write("../home/edit", "echo > $GIT_TEAMS_MEMBER.txt");
            let mut order = (0..MEMBERS).collect_vec();
            random.shuffle(&mut order);
            order.into_iter().for_each(|member| release(&repo, member));
            let report = collect(&repo, &[]);
            assert_only_checked_work_landed(&repo, &report);
            (repo.tip("main^{tree}"), report["conflicts"].clone(), report.held().join(" "))
        });
        assert_eq!(outcomes[0], outcomes[1], "{plan}");
    }
}

#[test]
fn nothing_unchecked_lands_and_nothing_is_lost_whatever_happens_meanwhile() {
    for mut random in seeds() {
        let plan = team(&mut random);
        println!("{plan}");
        let repo = start(&plan);
        let mut waiting = (0..MEMBERS).collect_vec();
        let mut user = User { repo: &repo, commits: Vec::new(), draft: FILES[3].1.to_owned() };
        while !waiting.is_empty() {
            match random.usize(..8) {
                0 | 1 => user.act(&mut random),
                2 => prune(&repo),
                3 | 4 => std::thread::scope(|scope| {
                    (0..2).for_each(|_| drop(scope.spawn(|| collect(&repo, &["--timeout", "0"]))));
                }),
                _ => release(&repo, waiting.swap_remove(random.usize(..waiting.len()))),
            }
        }
        let report = collect(&repo, &[]);
        assert_only_checked_work_landed(&repo, &report);
        assert_every_hold_is_explained(&report);
        repo.teams(&["clean"]).exits(0);
        repo.git(&["gc", "-q", "--prune=now"]);
        repo.git(&["fsck", "--no-dangling"]);
        assert_edits_are_kept(&repo);
        assert!(user.commits.iter().all(|commit| repo.is_ancestor(commit, "main")));
        assert_eq!(repo.read("mine.txt"), user.draft);
        assert_eq!(repo.git(&["status", "--porcelain", "--", ":!mine.txt"]), "");
    }
}

struct User<'a> {
    repo: &'a Sandbox,
    commits: Vec<String>,
    /// What the user has in a file that is never committed.
    draft: String,
}

impl User<'_> {
    fn act(&mut self, random: &mut Rng) {
        let word = format!("user{}\n", random.u32(..));
        if random.bool() {
            self.repo.write("mine.txt", &word);
            self.draft = word;
            return;
        }
        let lines = self.repo.read("lines.txt");
        let changed = random.usize(..6);
        let lines = lines.split_inclusive('\n').enumerate().map(|(at, line)| if at == changed { &word } else { line });
        self.repo.write("lines.txt", lines.collect::<String>());
        self.repo.git(&["commit", "-qm", "mine", "lines.txt"]);
        self.commits.push(self.repo.tip("main"));
    }
}

fn assert_only_checked_work_landed(repo: &Sandbox, report: &Report) {
    let moves = repo.git(&["reflog", "--format=%T %gs", "main"]);
    for (tree, _) in moves.lines().filter_map(|line| line.split_once(" git teams")) {
        assert!(repo.note("verified").contains(tree), "{tree} landed unverified");
    }
    let history = repo.git(&["log", "--patch", "main"]);
    assert!(!history.contains("<<<<<<<"));
    for member in report.held().into_iter().chain(report.failed()) {
        assert!(!history.contains(&format!("b/{member}.txt")), "{member} landed: {report:#?}");
        assert!(report.member(member)["attempts"] == 0 || !repo.is_ancestor(&report.branch(member), "main"));
    }
    for member in report.merged() {
        assert!(repo.repo.join(format!("{member}.txt")).exists());
        let landings =
            repo.git(&["log", "--first-parent", "--format=%h", "--grep", &format!("^Teams-Member: {member}$")]);
        assert_eq!(landings.lines().count(), 1, "{member}");
    }
}

/// A member is held for a finding that is shown and that needs no other held member, or with one that it depends on.
fn assert_every_hold_is_explained(report: &Report) {
    assert_eq!(report.merged().len() + report.held().len() + report.failed().len(), MEMBERS);
    for member in report.held() {
        let why = &report.member(member)["held"];
        if why["reason"] == "dependency" {
            assert!(!report.merged().contains(&text(&why["member"])));
            continue;
        }
        let finding = report["conflicts"].as_array().unwrap().iter().find(|finding| finding["id"] == why["finding"]);
        let sides = finding.unwrap()["modified_by"].as_array().unwrap().iter().map(text).collect_vec();
        assert!(sides.contains(&member));
        assert!(sides.iter().all(|side| *side == member || !report.held().contains(side)), "{report:#?}");
    }
}
