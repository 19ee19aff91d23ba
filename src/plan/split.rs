//! Divides files into shards of even size that keep related files together.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use bstr::{BString, ByteSlice};
use itertools::Itertools;
use petgraph::unionfind::UnionFind;

/// What a file weighs beyond its bytes, so that empty files are shared out too.
const FILE_WEIGHT: u64 = 64;
/// How far from the mean a shard may be, if that parts no file from one that it imports.
const WHOLE_TOLERANCE: f64 = 0.35;
/// Otherwise, how far below the mean the lightest shard may be.
const TOLERANCE: f64 = 0.15;

/// Files joined by imports: a binary tree whose strongest links are nearest the leaves.
pub(super) struct Clusters<'a> {
    files: &'a [BString],
    /// The first nodes are the files themselves.
    nodes: Vec<Node>,
    roots: Vec<usize>,
}

struct Node {
    weight: u64,
    halves: Option<[usize; 2]>,
}

struct Shard {
    weight: u64,
    files: Vec<usize>,
}

impl<'a> Clusters<'a> {
    /// `files` is sorted. Imports of other files are ignored.
    pub fn new(files: &'a [BString], sizes: &[u64], imports: &[(BString, BString)]) -> Self {
        let mut nodes = sizes.iter().map(|size| Node { weight: size + FILE_WEIGHT, halves: None }).collect_vec();
        let mut sets = UnionFind::<usize>::new(files.len());
        let mut node_of_set = (0..files.len()).collect_vec();
        for (one, other) in strongest_first(files, imports) {
            let halves = [one, other].map(|file| node_of_set[sets.find_mut(file)]);
            if sets.union(one, other) {
                node_of_set[sets.find_mut(one)] = nodes.len();
                nodes.push(Node { weight: nodes[halves[0]].weight + nodes[halves[1]].weight, halves: Some(halves) });
            }
        }
        let roots = (0..files.len()).filter(|file| sets.find(*file) == *file).map(|set| node_of_set[set]).collect();
        Self { files, nodes, roots }
    }

    /// `count` sorted lists of indexes of files. None is empty unless there are too few files.
    pub fn split(&self, count: usize) -> Vec<Vec<usize>> {
        let mean = self.roots.iter().map(|root| self.nodes[*root].weight).sum::<u64>() as f64 / count as f64;
        let mut shards = self.pack(count, f64::INFINITY);
        if shards.iter().any(|shard| (shard.weight as f64 - mean).abs() > mean * WHOLE_TOLERANCE) {
            shards = self.pack(count, mean * (1.0 + TOLERANCE / count as f64));
        }
        if self.files.len() >= count && shards.iter().any(|shard| shard.files.is_empty()) {
            shards = self.pack(count, 0.0);
        }
        let sorted = shards.into_iter().map(|shard| shard.files.into_iter().sorted().collect_vec());
        sorted.sorted_by_key(|files| files.first().copied().unwrap_or(usize::MAX)).collect()
    }

    /// Gives the heaviest cluster to the lightest shard, parting it at its weakest link where it would pass `limit`.
    fn pack(&self, count: usize, limit: f64) -> Vec<Shard> {
        let mut shards = (0..count).map(|_| Shard { weight: 0, files: Vec::new() }).collect_vec();
        let mut lightest: BinaryHeap<_> = (0..count).map(|index| Reverse((0, index))).collect();
        let by_weight = |node: &usize| (self.nodes[*node].weight, Reverse(*node));
        let mut waiting: BinaryHeap<_> = self.roots.iter().map(by_weight).collect();
        while let (Some((weight, Reverse(node))), Some(mut next)) = (waiting.pop(), lightest.peek_mut()) {
            let Reverse((load, index)) = *next;
            match self.nodes[node].halves {
                Some(halves) if (load + weight) as f64 > limit => waiting.extend(halves.iter().map(by_weight)),
                _ => {
                    shards[index].weight += weight;
                    shards[index].files.extend(self.files_in(node));
                    *next = Reverse((load + weight, index));
                }
            }
        }
        shards
    }

    fn files_in(&self, node: usize) -> Vec<usize> {
        let (mut files, mut stack) = (Vec::new(), vec![node]);
        while let Some(node) = stack.pop() {
            match self.nodes[node].halves {
                Some(halves) => stack.extend(halves),
                None => files.push(node),
            }
        }
        files
    }
}

/// Mutual imports, then those within the deepest folder, then those of files that few others import.
fn strongest_first(files: &[BString], imports: &[(BString, BString)]) -> Vec<(usize, usize)> {
    let index = |file| files.binary_search(file).ok();
    let edges: HashSet<(usize, usize)> = imports.iter().filter_map(|(from, to)| index(from).zip(index(to))).collect();
    let importers = edges.iter().counts_by(|(_, imported)| *imported);
    let shared_folders = |one: usize, other: usize| {
        files[one].split_str("/").zip(files[other].split_str("/")).take_while(|(one, other)| one == other).count()
    };
    let rank = |&(from, to): &(usize, usize)| {
        (!edges.contains(&(to, from)), Reverse(shared_folders(from, to)), importers[&to], from, to)
    };
    edges.iter().copied().sorted_by_cached_key(rank).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(sizes: &[u64], imports: &[(usize, usize)], count: usize) -> Vec<Vec<usize>> {
        let files = (0..sizes.len()).map(|n| BString::from(format!("f{n:04}.py"))).collect_vec();
        let imports = imports.iter().map(|(from, to)| (files[*from].clone(), files[*to].clone())).collect_vec();
        Clusters::new(&files, sizes, &imports).split(count)
    }

    #[test]
    fn size_counts_rather_than_the_number_of_files() {
        assert_eq!(split(&[1000, 3000, 1000, 1000], &[], 2), [vec![0, 2, 3], vec![1]]);
    }

    #[test]
    fn files_that_import_each_other_stay_together() {
        assert_eq!(split(&[100; 6], &[(0, 5), (1, 3), (4, 2)], 3), [[0, 5], [1, 3], [2, 4]]);
    }

    #[test]
    fn a_module_that_everything_imports_does_not_part_the_pairs() {
        let imports = [(0, 5), (5, 0), (1, 3), (3, 1), (4, 2), (2, 4), (0, 6), (1, 6), (2, 6)];
        let shards = split(&[100; 7], &imports, 3);
        for pair in [[0, 5], [1, 3], [2, 4]] {
            assert!(shards.iter().any(|shard| pair.iter().all(|file| shard.contains(file))), "{shards:?}");
        }
    }

    #[test]
    fn every_file_goes_to_one_shard_and_the_shards_are_even() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..300 {
            let files = random.usize(1..200);
            let count = random.usize(1..=files.min(12));
            let sizes = (0..files).map(|_| random.u64(0..100).pow(2)).collect_vec();
            let imports = (0..random.usize(..files * 3)).map(|_| (random.usize(..files), random.usize(..files)));
            let shards = split(&sizes, &imports.collect_vec(), count);
            assert_eq!(shards.iter().flatten().copied().sorted().collect_vec(), (0..files).collect_vec());
            assert!(shards.len() == count && shards.iter().all(|shard| !shard.is_empty()));
            let weigh = |shard: &Vec<usize>| shard.iter().map(|file| sizes[*file] + FILE_WEIGHT).sum::<u64>() as f64;
            let mean = shards.iter().map(weigh).sum::<f64>() / count as f64;
            let limit = (mean * (1.0 + WHOLE_TOLERANCE)).max(mean + 10_000.0);
            assert!(shards.iter().all(|shard| weigh(shard) <= limit));
        }
    }
}
