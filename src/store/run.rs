//! Where runs are kept, and how one is made and found.

use std::fs;
use std::io::ErrorKind;
use std::ops::Deref;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::plan_file::PlanFile;
use super::{Event, Lock, Record, State, format, random_id};
use crate::error::{Context, Error, Result};
use crate::git::{Oid, Repo, branch_ref};
use crate::plan::Plan;
use crate::private;

const HEADER: &str = "run.json";
/// Holds the newest run's id, so that finding it reads no folder.
const NEWEST: &str = "newest";

/// All that is fixed when a run starts. Only `--reload` changes the plan.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Header {
    pub id: String,
    pub trace_id: String,
    pub created: Timestamp,
    pub plan: Plan,
    /// One for each of the plan's members.
    pub message_ids: Vec<String>,
    /// As the plan names it, or else the branch that was checked out.
    pub base: String,
    /// The branch to land on: the plan's `into`, or else the base.
    pub target: String,
    pub snapshot: Oid,
    /// The user's checkout in which the run was started, if it was started in one.
    pub checkout: Option<PathBuf>,
    /// The folder that holds each member's worktree.
    pub worktrees: PathBuf,
    /// A finished member's checkout may be handed to the next.
    pub reuse: bool,
    pub tmux: bool,
    /// The git remote that carries tasks and results, if members run in other clones.
    pub remote: Option<String>,
    #[serde(default)]
    pub plan_file: Option<PlanFile>,
    /// The ignore rules that all worktrees shared.
    #[serde(default)]
    pub excludes: Option<String>,
    /// The repository's state folder, by which a copy of the repository is told from it.
    #[serde(default)]
    pub home: Option<PathBuf>,
}

impl Header {
    /// The short name of a member's branch, or of `snapshot` or `result`.
    pub fn branch(&self, name: &str) -> String {
        format!("teams/{}/{name}", self.id)
    }

    /// The full names of the branch to land on, and of the base if that is a ref too.
    pub fn bases(&self, repo: &Repo) -> Result<Vec<String>> {
        let base = repo.full_ref_name(&self.base)?.filter(|name| self.base != self.target && name.starts_with("refs/"));
        Ok(base.into_iter().chain([branch_ref(&self.target)]).collect())
    }

    /// The full name of a private ref, which keeps a commit from being pruned.
    pub fn pin(&self, name: &str) -> String {
        format!("refs/git-teams/{}/{name}", self.id)
    }
}

#[derive(Clone)]
pub struct Run {
    opened: Arc<Opened>,
    reloaded: Option<Arc<Reloaded>>,
}

/// A header with the plan that was read again.
struct Reloaded {
    header: Header,
    /// The state's own copy, by whose address a later reload is noticed.
    plan: Arc<Plan>,
}

struct Opened {
    header: Header,
    dir: PathBuf,
    /// Opened on first use, so that listing a thousand runs opens no thousand files.
    journal: Mutex<Option<Journal>>,
}

impl Deref for Run {
    type Target = Header;

    fn deref(&self) -> &Header {
        self.reloaded.as_ref().map_or(&self.opened.header, |reloaded| &reloaded.header)
    }
}

impl Run {
    /// Stores a new run as the newest. The caller holds its supervisor's lock, and must pass it to a supervisor.
    pub fn create(repo: &Repo, header_for: impl FnOnce(String) -> Header) -> Result<(Self, Lock)> {
        let (id, dir) = reserve(&runs_dir(repo))?;
        let run = Self::of(header_for(id), dir);
        let store = || {
            let lock = Lock::wait(run.supervisor_lock())?;
            run.append([Event::SupervisorStarted])?;
            private::write(&run.dir().join(HEADER), format::encode(&*run)?)?;
            private::write(&runs_dir(repo).join(NEWEST), &run.id)?;
            Ok(lock)
        };
        let lock = store().inspect_err(|_| drop(fs::remove_dir_all(run.dir())))?;
        Ok((run, lock))
    }

    /// The run with this id, or else the newest.
    pub fn find(repo: &Repo, id: Option<&str>) -> Result<Self> {
        let run = Self::locate(repo, id)?;
        Ok(run.reloaded()?.unwrap_or(run))
    }

    /// This run with a newer plan, if one has been taken up.
    pub fn reloaded(&self) -> Result<Option<Self>> {
        let newest = self.with_journal(|journal| Ok(journal.state()?.reloaded.clone()))?;
        let newer = newest.filter(|(plan, _)| self.reloaded.as_ref().is_none_or(|own| !Arc::ptr_eq(plan, &own.plan)));
        Ok(newer.map(|(plan, plan_file)| {
            let header = Header { plan: Plan::clone(&plan), plan_file, ..self.opened.header.clone() };
            Self { opened: self.opened.clone(), reloaded: Some(Arc::new(Reloaded { header, plan })) }
        }))
    }

    /// Refuses in a copy of the repository that the run was started in: its processes and worktrees are not the copy's.
    pub fn require_original(&self) -> Result<()> {
        let identity = |dir: &Path| fs::metadata(dir).ok().map(|found| (found.dev(), found.ino()));
        let is_another = |home: &&PathBuf| {
            identity(&home.join("runs").join(&self.id)).is_some_and(|original| Some(original) != identity(self.dir()))
        };
        match self.home.as_ref().filter(is_another).and_then(|home| home.parent()) {
            Some(original) => Err(Error::refused(format!(
                "run {} belongs to {}, of which this is a copy",
                self.id,
                original.display()
            ))
            .hint(format!(
                "type this there; what it had finished is here too: `git branch --list '{}'`",
                self.branch("*")
            ))),
            None => Ok(()),
        }
    }

    fn locate(repo: &Repo, id: Option<&str>) -> Result<Self> {
        let runs = runs_dir(repo);
        if let Some(id) = id {
            let found = if id.contains(['/', '.']) { None } else { Self::open(runs.join(id))? };
            let unknown = || Error::refused(format!("this repository has no run {id}"));
            return found.ok_or_else(|| unknown().hint("leave out --run for the newest"));
        }
        if let Ok(id) = fs::read_to_string(runs.join(NEWEST))
            && let Some(run) = Self::open(runs.join(id))?
        {
            return Ok(run);
        }
        let none = || Error::refused("this repository has no run yet");
        Self::all(repo)?.next_back().ok_or_else(|| none().hint("start one with `git teams run` or `git teams fanout`"))
    }

    /// Every run that can be read, oldest first, cleaned ones too. Each is read only when its turn comes, since a
    /// thousand plans and open journals would not fit at once.
    pub fn all(repo: &Repo) -> Result<impl DoubleEndedIterator<Item = Self> + use<>> {
        let entries = match fs::read_dir(runs_dir(repo)) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            entries => Some(entries.context("cannot list the runs")?),
        };
        let dated = |dir: PathBuf| Some((fs::metadata(dir.join(HEADER)).ok()?.modified().ok()?, dir));
        let dirs = entries.into_iter().flatten().flatten().filter_map(|entry| dated(entry.path()));
        Ok(itertools::sorted(dirs).filter_map(|(_, dir)| Self::open(dir).ok()?))
    }

    fn open(dir: PathBuf) -> Result<Option<Self>> {
        let path = dir.join(HEADER);

        let text = match fs::read(&path) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(None),
            text => text.context(format_args!("cannot read {}", path.display()))?,
        };
        Ok(Some(Self::of(format::decode(&text, path.display())?, dir)))
    }

    fn of(header: Header, dir: PathBuf) -> Self {
        Self { opened: Arc::new(Opened { header, dir, journal: Mutex::new(None) }), reloaded: None }
    }

    /// The journal's fold. It may show members as running whose supervisor has died: see `fanout::refresh`.
    pub fn state(&self) -> Result<State> {
        self.with_journal(|journal| journal.state().cloned())
    }

    /// Grows whenever the state changes, and is cheap enough to poll.
    pub fn version(&self) -> Result<u64> {
        self.with_journal(Journal::version)
    }

    pub fn records(&self) -> Result<Vec<Record>> {
        self.with_journal(Journal::records)
    }

    /// Records all of the events or none.
    pub fn append(&self, events: impl IntoIterator<Item = Event>) -> Result<()> {
        self.update(|_| Ok(events.into_iter().collect()))
    }

    /// Records what `decide` makes of the state, with no other writer in between. `decide` must not use the journal.
    pub fn update(&self, decide: impl FnOnce(&State) -> Result<Vec<Event>>) -> Result<()> {
        self.with_journal(|journal| journal.update(decide))
    }

    /// Waits until the journal is on the disk.
    pub fn sync(&self) -> Result<()> {
        self.with_journal(|journal| journal.sync())
    }

    fn with_journal<T>(&self, act: impl FnOnce(&mut Journal) -> Result<T>) -> Result<T> {
        let mut slot: MutexGuard<_> = self.opened.journal.lock().unwrap_or_else(PoisonError::into_inner);
        match &mut *slot {
            Some(journal) => act(journal),
            None => act(slot.insert(Journal::open(&self.dir().join("journal.jsonl"), self.initial_state())?)),
        }
    }

    /// The state before any event: every member waits.
    pub fn initial_state(&self) -> State {
        let mut state = State::default();
        for (member, message_id) in self.opened.header.plan.members.iter().zip(&self.message_ids) {
            let added = Event::MemberAdded { member: Arc::new(member.clone()), message_id: message_id.clone() };
            state.apply(self.created, &added);
        }
        state
    }

    pub fn dir(&self) -> &Path {
        &self.opened.dir
    }

    pub fn supervisor_lock(&self) -> PathBuf {
        self.dir().join("supervisor.lock")
    }

    /// The repository's hooks as they were at fan-out.
    pub fn saved_hooks(&self) -> PathBuf {
        self.dir().join("hooks.json")
    }

    pub fn attempt_dir(&self, member: &str, attempt: u32) -> PathBuf {
        self.dir().join(format!("attempts/{member}/{attempt}"))
    }

    pub fn log_path(&self, member: &str, attempt: u32) -> PathBuf {
        self.attempt_dir(member, attempt).join("log")
    }
}

fn runs_dir(repo: &Repo) -> PathBuf {
    repo.state_dir().join("runs")
}

/// Picks an id that no run has, by making its folder.
fn reserve(runs: &Path) -> Result<(String, PathBuf)> {
    use std::os::unix::fs::DirBuilderExt;
    private::create_dir(runs)?;
    loop {
        let id = format!("{}-{}", jiff::ZonedDateTime::now().strftime("%Y%m%d"), random_id(2));
        let dir = runs.join(&id);
        match fs::DirBuilder::new().mode(0o700).create(&dir) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return made.context(format_args!("cannot create {}", dir.display())).map(|()| (id, dir)),
        }
    }
}
