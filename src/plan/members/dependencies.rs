//! `depends_on`: every name is known, and no chain is circular or too long.

use std::collections::HashMap;

use itertools::Itertools;
use petgraph::algo::{astar, toposort};
use petgraph::graph::{DiGraph, NodeIndex};

use super::Entry;
use crate::error::{Error, Result};
use crate::plan::check::Checker;
use crate::plan::model::Member;
use crate::plan::spelling::suggest;
use crate::plan::values::List;

impl Checker<'_> {
    /// Replaces the name of each split member with its shards' names.
    pub(super) fn resolve_dependencies(&self, members: &mut [(&Entry, Member)], max_depth: usize) -> Result<()> {
        let graph = self.dependency_graph(members)?;
        let names = members.iter().map(|(_, member)| member.name.clone()).collect_vec();
        let refuse = |node: NodeIndex, message: String| -> Error {
            let entry = members[node.index()].0;
            self.source.error(entry.value.depends_on.as_ref().map_or(entry.line, |list| list.line), message)
        };
        let spell = |chain: &[NodeIndex]| chain.iter().map(|node| &names[node.index()]).join(" -> ");

        let order = toposort(&graph, None).map_err(|_| {
            let cycle = cycle_in(&graph);
            refuse(cycle[0], format!("the dependencies form a cycle: {}", spell(&cycle)))
                .hint("remove one of these from `depends_on`, or join the members into one")
        })?;
        let mut chains: HashMap<NodeIndex, (usize, Option<NodeIndex>)> = HashMap::new();
        for node in order.into_iter().rev() {
            let deepest = graph.neighbors(node).max_by_key(|next| chains[next].0);
            let depth = 1 + deepest.map_or(0, |next| chains[&next].0);
            chains.insert(node, (depth, deepest));
            if depth > max_depth {
                let chain = spell(&std::iter::successors(Some(node), |node| chains[node].1).collect_vec());
                let message =
                    format!("the chain {chain} has {depth} members, and `max_dependency_depth` is {max_depth}");
                return Err(refuse(node, message).hint("join some of them, or raise `fanout.max_dependency_depth`"));
            }
        }
        for (node, (_, member)) in graph.node_indices().zip(members) {
            member.depends_on = graph.neighbors(node).sorted().dedup().map(|it| names[it.index()].clone()).collect();
        }
        Ok(())
    }

    /// Has an edge from each member to each that it depends on.
    fn dependency_graph(&self, members: &[(&Entry, Member)]) -> Result<DiGraph<(), ()>> {
        let mut graph = DiGraph::new();
        let mut nodes: HashMap<&str, Vec<NodeIndex>> = HashMap::new();
        for (_, member) in members {
            let node = graph.add_node(());
            for name in [&member.name].into_iter().chain(&member.shard_of) {
                nodes.entry(name).or_default().push(node);
            }
        }
        for (node, (entry, _)) in graph.node_indices().zip(members) {
            for name in entry.value.depends_on.iter().flat_map(List::names).unique_by(|name| name.value) {
                let targets = nodes.get(name.value).ok_or_else(|| {
                    let known = members.iter().map(|(_, it)| it.shard_of.as_deref().unwrap_or(&it.name)).dedup();
                    self.error(&name, format!("`depends_on` names `{}`, which is not a member", name.value))
                        .hint(suggest(name.value, &known.collect_vec()))
                })?;
                graph.extend_with_edges(targets.iter().map(|target| (node, *target)));
            }
        }
        Ok(graph)
    }
}

/// A path that ends where it starts.
fn cycle_in(graph: &DiGraph<(), ()>) -> Vec<NodeIndex> {
    let is_cyclic = |nodes: &Vec<NodeIndex>| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]);
    let component = petgraph::algo::kosaraju_scc(graph).into_iter().find(is_cyclic).expect("the graph has a cycle");
    let start = *component.iter().min().expect("a component has a node");
    let path = astar(graph, start, |node| graph.contains_edge(node, start), |_| 1, |_| 0);
    path.into_iter().flat_map(|(_, nodes)| nodes).chain([start]).collect()
}
