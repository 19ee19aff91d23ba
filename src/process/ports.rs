//! Ten ports for each member, which no other member on this machine has at the same time.

use std::hash::BuildHasher;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};

/// The blocks end below 32768, where systems begin to hand out ports by themselves.
const FIRST: u16 = 20_000;
const BLOCKS: u16 = 1_200;
const BLOCK_SIZE: u16 = 10;

pub struct Ports {
    pub first: u16,
    /// A block is taken by binding one port just below the range. That holds across runs, repositories and users,
    /// and ends with the process.
    _lease: Option<UdpSocket>,
}

impl Ports {
    /// Each of a run's members prefers a block of its own, so they differ across machines and over time too.
    pub fn lease(run_id: &str, position: usize, members: usize) -> Self {
        let blocks = usize::from(BLOCKS);
        let preferred = (rustc_hash::FxBuildHasher.hash_one(run_id) as usize % blocks + position) % blocks;
        let beyond_the_run = (members..blocks + members).map(|offset| (preferred + offset) % blocks);
        let leased = [preferred].into_iter().chain(beyond_the_run).find_map(|block| Self::take(block as u16));
        leased.unwrap_or(Self { first: FIRST + preferred as u16 * BLOCK_SIZE, _lease: None })
    }

    fn take(block: u16) -> Option<Self> {
        let lease = UdpSocket::bind((Ipv4Addr::LOCALHOST, FIRST - BLOCKS + block)).ok()?;
        let first = FIRST + block * BLOCK_SIZE;
        let in_use =
            |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_err_and(|e| e.kind() == ErrorKind::AddrInUse);
        (!(first..first + BLOCK_SIZE).any(in_use)).then_some(Self { first, _lease: Some(lease) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_that_is_leased_is_passed_over() {
        let (one, other) = (Ports::lease("run", 0, 1), Ports::lease("run", 0, 1));
        assert!(one.first.abs_diff(other.first) >= BLOCK_SIZE);
    }
}
