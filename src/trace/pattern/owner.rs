//! Tells the extension's system calls from the browser's. Both come from the same threads.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::graph::NodeIndex;

use super::shape::Shape;
use crate::finding::{Store, SystemCalls};
use crate::trace::calls::{Call, CallGraph, Part, Time, holder, is_extensions};

/// Calls on a database that are further apart than this are not for the same write.
const BURST: Time = 500_000;

pub(super) struct Owners<'r> {
    calls: &'r CallGraph,
    extensions: BTreeSet<NodeIndex>,
    /// The writes of data that each store may have caused, in order of time.
    writes: BTreeMap<Store, Vec<(Time, NodeIndex)>>,
}

impl<'r> Owners<'r> {
    /// Starts with what paths alone show.
    pub(super) fn new(calls: &'r CallGraph) -> Self {
        let extensions = calls.calls_on(is_extensions).into_iter().collect();
        Self { calls, extensions, writes: BTreeMap::new() }
    }

    pub(super) fn attribute(&mut self, nodes: &[NodeIndex]) {
        self.extensions.extend(nodes);
    }

    /// Attributes to the calls that the probe saw the first burst of work after each.
    pub(super) fn attribute_by_time(&mut self, probed: impl Iterator<Item = (Store, Time)>) {
        let mut starts = BTreeMap::<_, BTreeSet<_>>::new();
        for (store, time) in probed {
            if let Some((file, start)) = self.first_write(store, time) {
                starts.entry(file).or_default().insert(start);
            }
        }
        for (file, starts) in starts.into_iter().filter(|(file, _)| !is_extensions(file)) {
            let mut until = 0;
            for node in self.calls.calls_on(|path| holder(path) == file) {
                let time = self.calls.graph[node].time;
                if starts.contains(&node) || time < until {
                    self.extensions.insert(node);
                    until = time + BURST;
                }
            }
        }
    }

    /// The file or database where what was handed to `store` at `time` went, and the call that
    /// took it there. Browsers put writes off, some until they quit.
    pub(super) fn first_write(&mut self, store: Store, time: Time) -> Option<(&'r str, NodeIndex)> {
        let calls = self.calls;
        let writes = self.writes.entry(store).or_insert_with(|| {
            let nodes = calls.calls_on(|path| Store::in_file(path).contains(&store)).into_iter();
            let writes = nodes.filter(|&node| {
                let object = calls.object(node);
                calls.graph[node].call == Call::Write
                    && object.part != Part::Bookkeeping
                    && !object.code.is_browsers_own()
            });
            let mut writes: Vec<_> = writes.map(|node| (calls.graph[node].time, node)).collect();
            writes.sort();
            writes
        });
        let &(_, node) = writes.get(writes.partition_point(|&(at, _)| at < time))?;
        Some((holder(calls.paths(node).last()?), node))
    }

    pub(super) fn statistics(&self) -> SystemCalls {
        let components = self.calls.components();
        let mut graphs: BTreeMap<_, _> = self
            .extensions
            .iter()
            .map(|node| (components[node.index()], BTreeSet::new()))
            .collect();
        for node in self.calls.graph.node_indices() {
            if let Some(graph) = graphs.get_mut(&components[node.index()]) {
                graph.insert(node);
            }
        }
        let mut unique: Vec<Shape> = Vec::new();
        for nodes in graphs.values() {
            let (shape, _) = Shape::fold(self.calls, nodes);
            if !unique.iter().any(|other| other.is_isomorphic(&shape)) {
                unique.push(shape);
            }
        }
        SystemCalls {
            recorded: self.calls.recorded,
            filtered: self.calls.graph.node_count(),
            extension: self.extensions.len(),
            graphs: graphs.len(),
            unique_graphs: unique.len(),
        }
    }
}
