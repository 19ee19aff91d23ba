//! Sharing few checkouts among many members.
//!
//! Making and deleting a checkout costs far more than resetting one, and a codemod is often done sooner than a second
//! checkout could be made. So a member waits for a finished checkout for as long as that looks like the quicker way.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::claim::Claim;
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::worktree::{Spec, Worktree, nested};

#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    repo: Repo,
    stock: Mutex<Stock>,
    changed: Condvar,
}

#[derive(Default)]
struct Stock {
    idle: Vec<Worktree>,
    pace: Pace,
}

/// What decides when one more checkout is worth making.
#[derive(Default)]
struct Pace {
    /// Checkouts that are being made or reset.
    preparing: usize,
    /// When each checkout that is in use was handed out.
    leases: Vec<Instant>,
    /// How long the first checkout took to make.
    cost: Option<Duration>,
    /// How much sooner the members would have been done with one more checkout, since the last was made.
    delay: Duration,
}

impl Pace {
    /// How much longer to wait for a checkout to come back. None: until something changes.
    fn patience(&self, now: Instant) -> Option<Duration> {
        if self.preparing == 0 && self.leases.is_empty() {
            return Some(Duration::ZERO);
        }
        let cost = self.cost?;
        // Deleting a checkout costs as much as making it.
        if self.delay > cost * 2 {
            return Some(Duration::ZERO);
        }
        // A member that is still at work after this long is likely to go on for much longer.
        Some((*self.leases.iter().min()? + cost / 2).saturating_duration_since(now))
    }

    fn end_lease(&mut self, at: usize, now: Instant) {
        let checkouts = (self.leases.len() + self.preparing) as u32;
        self.delay += (now - self.leases.swap_remove(at)) / (checkouts * (checkouts + 1));
    }
}

/// A worktree on loan. If it is dropped, the worktree stays where it is.
pub struct Lease {
    worktree: Worktree,
    loan: Loan,
}

struct Loan {
    pool: Pool,
    /// None while the checkout is being prepared.
    began: Option<Instant>,
}

impl Pool {
    pub fn new(repo: &Repo) -> Self {
        Self(Arc::new(Shared { repo: repo.clone(), stock: Mutex::default(), changed: Condvar::new() }))
    }

    /// Waits for a finished checkout to take over, or makes one.
    pub fn acquire(&self, spec: &Spec<'_>) -> Result<Lease> {
        let repo = &self.0.repo;
        let (mut loan, finished) = self.wait_for_turn(spec, Claim::on(repo, spec.path)?.is_held());
        let (began, is_new) = (Instant::now(), finished.is_none());
        let worktree = match finished {
            Some(finished) => finished.hand_over(spec)?,
            None => Worktree::create(repo, spec)?,
        };
        let (now, pace) = (Instant::now(), &mut self.stock().pace);
        pace.cost = pace.cost.or(is_new.then(|| now - began));
        pace.preparing -= 1;
        pace.leases.push(now);
        loan.began = Some(now);
        self.0.changed.notify_all();
        Ok(Lease { worktree, loan })
    }

    fn wait_for_turn(&self, spec: &Spec<'_>, is_there: bool) -> (Loan, Option<Worktree>) {
        let mut stock = self.stock();
        let finished = loop {
            if is_there {
                let own = stock.idle.iter().position(|idle| idle.path() == spec.path);
                break own.map(|at| stock.idle.swap_remove(at));
            }
            if let Some(finished) = stock.idle.pop() {
                break Some(finished);
            }
            let patience = stock.pace.patience(Instant::now()).unwrap_or(Duration::MAX);
            if patience.is_zero() {
                stock.pace.delay = Duration::ZERO;
                break None;
            }
            stock = self.0.changed.wait_timeout(stock, patience).unwrap_or_else(PoisonError::into_inner).0;
        };
        stock.pace.preparing += 1;
        (Loan { pool: self.clone(), began: None }, finished)
    }

    /// Removes the checkouts that are not in use.
    pub fn drain(&self) -> Result<()> {
        let idle = std::mem::take(&mut self.stock().idle);
        idle.par_iter().try_for_each(|worktree| worktree.claim.remove())
    }

    fn stock(&self) -> MutexGuard<'_, Stock> {
        self.0.stock.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Lease {
    /// Offers the checkout to the next member, once its work is safe in a ref. False if it has to stay, because it
    /// holds a repository whose history is nowhere else.
    pub fn give_back(self, captured_tree: Oid) -> Result<bool> {
        let Self { worktree, loan } = self;
        let repo = &worktree.repo;
        if !nested::rescued(repo, &repo.changes(repo.tree_of(worktree.start())?, captured_tree)?)?.is_empty() {
            return Ok(false);
        }
        worktree.claim.give_up()?;
        loan.pool.stock().idle.push(worktree);
        Ok(true)
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let pace = &mut self.pool.stock().pace;
        match pace.leases.iter().position(|began| Some(*began) == self.began) {
            Some(at) => pace.end_lease(at, Instant::now()),
            None => pace.preparing -= 1,
        }
        self.pool.0.changed.notify_all();
    }
}

impl Deref for Lease {
    type Target = Worktree;

    fn deref(&self) -> &Worktree {
        &self.worktree
    }
}

impl DerefMut for Lease {
    fn deref_mut(&mut self) -> &mut Worktree {
        &mut self.worktree
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const COST: Duration = Duration::from_secs(2);

    #[test]
    fn with_nothing_to_wait_for_a_checkout_is_made_at_once() {
        assert_eq!(Pace::default().patience(Instant::now()), Some(Duration::ZERO));
    }

    #[test]
    fn the_first_checkout_gets_all_the_cores() {
        assert_eq!(Pace { preparing: 1, ..Pace::default() }.patience(Instant::now()), None);
    }

    #[test]
    fn a_slow_member_ends_the_wait() {
        let began = Instant::now();
        let pace = Pace { leases: vec![began], cost: Some(COST), ..Pace::default() };
        assert_eq!(pace.patience(began), Some(COST / 2));
        assert_eq!(pace.patience(began + COST), Some(Duration::ZERO));
    }

    #[test]
    fn so_does_a_long_queue_of_quick_members() {
        let (mut pace, mut now) = (Pace { cost: Some(COST), ..Pace::default() }, Instant::now());
        let served = (0..1000).take_while(|_| {
            pace.leases.push(now);
            now += COST / 10;
            let waits = pace.patience(now) != Some(Duration::ZERO);
            pace.end_lease(0, now);
            waits
        });
        assert_eq!(served.count(), 41);
    }
}
