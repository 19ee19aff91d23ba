//! Reading and writing commits.

use bstr::{BStr, BString, ByteSlice};
use gix::actor::SignatureRef;
use gix::objs::{FindExt, Kind, WriteTo};

use super::{Oid, Repo, RunGit};
use crate::error::{Context, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Commit {
    pub id: Oid,
    pub tree: Oid,
    pub parents: Vec<Oid>,
    pub author: Signature,
    pub message: BString,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Signature {
    pub name: BString,
    pub email: BString,
    /// As git stores it: seconds and a zone, such as `1700000000 +0100`.
    pub time: String,
}

pub struct NewCommit<'a> {
    pub tree: Oid,
    pub parents: &'a [Oid],
    pub message: &'a BStr,
    /// The user, now, if none is given.
    pub author: Option<&'a Signature>,
    /// Whether `commit.gpgSign` applies to this commit.
    pub sign: bool,
}

impl Signature {
    fn of(signature: SignatureRef<'_>) -> Self {
        Self { name: signature.name.into(), email: signature.email.into(), time: signature.time.into() }
    }

    pub(super) fn to_gix(&self) -> SignatureRef<'_> {
        SignatureRef { name: self.name.as_bstr(), email: self.email.as_bstr(), time: &self.time }
    }

    /// Stamps a configured identity with the present time, unless the variable `fixed_by` has set one.
    fn now(configured: Option<gix::Result<SignatureRef<'_>>>, fixed_by: &str) -> Self {
        let time = gix::date::Time::now_local_or_utc().to_string();
        match configured.and_then(Result::ok).map(Self::of) {
            Some(user) if std::env::var_os(fixed_by).is_some() => user,
            Some(user) => Self { time, ..user },
            None => Self { name: "git-teams".into(), email: "git-teams@localhost".into(), time },
        }
    }
}

impl Repo {
    pub fn commit(&self, id: Oid) -> Result<Commit> {
        let read = || {
            let mut buffer = Vec::new();
            let commit = self.objects().find_commit(&id.0, &mut buffer)?;
            gix::Result::Ok(Commit {
                id,
                tree: Oid(commit.tree()),
                parents: commit.parents().map(Oid).collect(),
                author: Signature::of(commit.author()?),
                message: commit.message.into(),
            })
        };
        read().context("cannot read a commit")
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        let read = || self.objects().find_commit_iter(&commit.0, &mut Vec::new())?.tree_id();
        read().map(Oid).context("cannot read a commit")
    }

    /// The user, or `git-teams` if they have set no name or email address.
    pub fn committer(&self) -> Signature {
        Signature::now(self.gix().committer(), "GIT_COMMITTER_DATE")
    }

    /// Stores the commit and its tree. No ref moves and no hook runs.
    pub fn write_commit(&self, commit: &NewCommit) -> Result<Oid> {
        self.persist(commit.tree)?;
        let author = commit.author.cloned().unwrap_or_else(|| Signature::now(self.gix().author(), "GIT_AUTHOR_DATE"));
        let mut message = BString::from(commit.message.replace("\0", ""));
        if !message.ends_with(b"\n") {
            message.push(b'\n');
        }
        if commit.sign && self.config_bool("commit.gpgSign") == Some(true) {
            return self.write_signed(commit, &author, &message);
        }
        let encode = || {
            let object = gix::objs::Commit {
                tree: commit.tree.0,
                parents: commit.parents.iter().map(|parent| parent.0).collect(),
                author: author.to_gix().to_owned()?,
                committer: self.committer().to_gix().to_owned()?,
                encoding: None,
                message,
                extra_headers: Vec::new(),
            };
            let mut data = Vec::new();
            object.write_to(&mut data).map_err(gix::Error::from_error)?;
            gix::Result::Ok((Oid(gix::objs::compute_hash(self.memory().hash, Kind::Commit, &data)?), data))
        };
        let (id, data) = encode().context("cannot write a commit")?;
        self.store(Kind::Commit, &data, id).map(|()| id)
    }

    /// A commit that is not meant to land, so it is never signed.
    pub fn write_private_commit(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        self.write_commit(&NewCommit { tree, parents, message: message.into(), author: None, sign: false })
    }

    /// A commit by the user, signed if `commit.gpgSign` says so.
    pub fn write_user_commit(&self, tree: Oid, parents: &[Oid], message: &str) -> Result<Oid> {
        self.write_commit(&NewCommit { tree, parents, message: message.into(), author: None, sign: true })
    }

    fn write_signed(&self, commit: &NewCommit, author: &Signature, message: &[u8]) -> Result<Oid> {
        let mut git = self.git();
        git.args(["commit-tree", "-S", &commit.tree.to_string()]);
        git.args(commit.parents.iter().flat_map(|parent| ["-p".to_owned(), parent.to_string()]));
        for (role, who) in [("AUTHOR", author), ("COMMITTER", &self.committer())] {
            git.env(format!("GIT_{role}_NAME"), who.name.to_os_str_lossy());
            git.env(format!("GIT_{role}_EMAIL"), who.email.to_os_str_lossy());
            git.env(format!("GIT_{role}_DATE"), format!("@{}", who.time));
        }
        git.run_with_input(message).context("cannot sign a commit")?.to_string().trim().parse()
    }
}
