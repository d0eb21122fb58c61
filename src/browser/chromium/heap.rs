//! Searches a V8 heap snapshot for strings that a script could still get at.
//!
//! A snapshot holds only what is alive, but that includes the engine's own caches, such as the
//! last text that a regular expression matched. So the search starts from variables, and follows
//! only the edges that a script made.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::{io, iter, mem};

use aho_corasick::AhoCorasick;
use serde::Deserialize;
use serde_json::json;

use super::{Chromium, origin, protocol, unless_gone};
use crate::browser::driver::{Fault, Reply, Retained};

/// How many steps back from a match the properties are named.
const MOST_STEPS: usize = 12;

/// The classes whose contents are the browser's, and so are in no snapshot.
const OPAQUE: &str = "Blob File FormData Headers Request Response URL URLSearchParams";

/// Called on one of those.
const CONTENTS: &str = "function () {
    if (this instanceof Blob) return this.text();
    return this.href ?? this.url ?? [...this].join();
}";

impl Chromium {
    pub(super) fn search_heaps(&mut self, needles: &[&str]) -> Reply<Vec<Retained>> {
        let needles = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(needles)
            .map_err(io::Error::other)?;
        let origin = origin(&self.extension.id);
        // Targets that also hold a web page have only content scripts.
        let own = self.connection.targets.attached.iter().filter(|(_, target)| {
            !target.contexts.is_empty()
                && target.contexts.values().all(|each| each.starts_with(&origin))
        });
        let sessions: Vec<_> = own.map(|(session, _)| session.clone()).collect();
        // What the extension logged is kept by the console, not by the extension.
        for session in &sessions {
            unless_gone(self.connection.call(session, "Runtime.discardConsoleEntries", json!({})))?;
        }
        let mut retained = Vec::new();
        for session in &sessions {
            let taken = unless_gone(self.connection.call(
                session,
                "HeapProfiler.takeHeapSnapshot",
                json!({}),
            ))?;
            let text = mem::take(&mut self.connection.targets.heap_snapshot);
            if taken.is_some() {
                let mut read = |id| self.read_opaque(session, id).ok().flatten();
                let found = protocol::parse(text.as_bytes())
                    .and_then(|snapshot: Snapshot| snapshot.search(&needles, &mut read));
                retained.extend(found.ok_or_else(|| {
                    Fault::Refused("its heap snapshot has an unknown format".to_owned())
                })?);
            }
        }
        Ok(retained)
    }

    /// The contents of the object that has this id in the last snapshot.
    fn read_opaque(&mut self, session: &str, id: usize) -> Reply<Option<String>> {
        let wanted = json!({ "objectId": id.to_string() });
        let found =
            self.connection.call(session, "HeapProfiler.getObjectByHeapObjectId", wanted)?;
        let object = &found["result"]["objectId"];
        let call =
            json!({ "objectId": object, "functionDeclaration": CONTENTS, "awaitPromise": true });
        let answer = self.connection.call(session, "Runtime.callFunctionOn", call)?;
        self.connection.call(session, "Runtime.releaseObject", json!({ "objectId": object }))?;
        Ok(answer["result"]["value"].as_str().map(str::to_owned))
    }
}

#[derive(Deserialize)]
struct Snapshot {
    snapshot: Header,
    /// Rows of the header's `node_fields`, one after the other. The same goes for the edges, which
    /// are in the order of the nodes that they start from.
    nodes: Vec<usize>,
    edges: Vec<usize>,
    strings: Vec<String>,
}

impl Snapshot {
    /// Gives `None` if the snapshot is not laid out as its header says.
    fn search(
        &self,
        needles: &AhoCorasick,
        read_opaque: &mut dyn FnMut(usize) -> Option<String>,
    ) -> Option<Vec<Retained>> {
        let nodes = self.nodes()?;
        let variables = nodes.iter().flat_map(|node| {
            let edges = node.edges.iter().filter(|edge| node.has_variable(edge));
            edges.filter_map(|edge| Some((edge.to, edge.name?)))
        });
        // `this` says least about where something is, so it gets only what no other name leads to.
        let (this, named): (Vec<_>, Vec<_>) =
            variables.partition(|(_, name)| name.ends_with("this"));

        let mut seen: Vec<_> = nodes.iter().map(Node::is_global).collect();
        // For each node, the one that it was reached from, and by which property.
        let mut ways = vec![None; nodes.len()];
        let mut found = BTreeSet::new();
        for (root, variable) in named.into_iter().chain(this) {
            let mut stack = vec![(root, None)];
            while let Some((index, way)) = stack.pop() {
                let node = nodes.get(index)?;
                // One string can be in several collections, and each is a breach.
                if node.kind != "string" && mem::replace(&mut seen[index], true) {
                    continue;
                }
                ways[index] = way;
                let edges = node.edges.iter().filter(|edge| node.holds(edge));
                stack.extend(edges.clone().map(|edge| (edge.to, Some((index, edge.property())))));
                let keys = edges.filter_map(Edge::property);
                let source = matches!(node.kind, "string" | "regexp").then_some(node.name);
                let contents = node.is_opaque().then(|| read_opaque(node.id)).flatten();
                for text in keys.chain(source).map(Cow::from).chain(contents.map(Cow::from)) {
                    for needle in needles.find_iter(&*text) {
                        let text = text[needle.range()].to_owned();
                        found.insert((text, variable, properties(&ways, index)));
                    }
                }
            }
        }
        let retained = |(text, variable, through): (String, &str, Vec<&str>)| Retained {
            text,
            variable: variable.to_owned(),
            through: through.into_iter().map(str::to_owned).collect(),
        };
        Some(found.into_iter().map(retained).collect())
    }

    fn nodes(&self) -> Option<Vec<Node<'_>>> {
        let meta = &self.snapshot.meta;
        let column = |fields: &[String], name| fields.iter().position(|field| field == name);
        let [node_id, node_kind, node_name, edge_count] =
            ["id", "type", "name", "edge_count"].map(|name| column(&meta.node_fields, name));
        let [edge_kind, edge_name, edge_to] =
            ["type", "name_or_index", "to_node"].map(|name| column(&meta.edge_fields, name));
        let node_width = meta.node_fields.len().max(1);

        let mut edges = self.edges.chunks_exact(meta.edge_fields.len().max(1)).map(|row| {
            let kind = meta.edge_types[0][row[edge_kind?]].as_str()?;
            let is_numbered = matches!(kind, "element" | "hidden");
            let name =
                self.strings.get(row[edge_name?]).filter(|_| !is_numbered).map(String::as_str);
            Some(Edge { kind, name, to: row[edge_to?] / node_width })
        });
        let nodes = self.nodes.chunks_exact(node_width).map(|row| {
            Some(Node {
                id: row[node_id?],
                kind: meta.node_types[0][row[node_kind?]].as_str()?,
                name: self.strings.get(row[node_name?])?,
                edges: edges.by_ref().take(row[edge_count?]).collect::<Option<_>>()?,
            })
        });
        nodes.collect()
    }
}

fn properties<'a>(ways: &[Option<(usize, Option<&'a str>)>], node: usize) -> Vec<&'a str> {
    let steps = iter::successors(ways[node], |(from, _)| ways[*from]);
    steps.take(MOST_STEPS).filter_map(|(_, property)| property).collect()
}

#[derive(Deserialize)]
struct Header {
    meta: Meta,
}

#[derive(Deserialize)]
struct Meta {
    node_fields: Vec<String>,
    node_types: serde_json::Value,
    edge_fields: Vec<String>,
    edge_types: serde_json::Value,
}

struct Node<'a> {
    id: usize,
    kind: &'a str,
    /// A string's text, or an object's class.
    name: &'a str,
    edges: Vec<Edge<'a>>,
}

struct Edge<'a> {
    kind: &'a str,
    name: Option<&'a str>,
    to: usize,
}

impl<'a> Edge<'a> {
    fn property(&self) -> Option<&'a str> {
        self.name.filter(|_| self.kind == "property")
    }
}

impl Node<'_> {
    fn is_global(&self) -> bool {
        let class = self.name.split(' ').next().unwrap_or_default();
        self.kind == "object" && (class == "Window" || class.ends_with("WorkerGlobalScope"))
    }

    fn is_opaque(&self) -> bool {
        matches!(self.kind, "object" | "native") && OPAQUE.split(' ').any(|it| it == self.name)
    }

    fn has_variable(&self, edge: &Edge) -> bool {
        let is_bound = edge
            .name
            .is_some_and(|name| name == "bound_this" || name.starts_with("bound_argument_"));
        edge.kind == "context" || (self.is_global() && edge.kind == "property") || is_bound
    }

    /// Whether a script put the edge's target there.
    fn holds(&self, edge: &Edge) -> bool {
        match (self.kind, edge.kind) {
            ("object" | "closure", "context" | "element" | "property" | "shortcut") => true,
            // The entries of a map or set, the target of a proxy, the value of a promise.
            ("object", "internal") => {
                matches!(edge.name, Some("table" | "target" | "reactions_or_result"))
            }
            ("array", "internal") => edge.name != Some("map"),
            ("concatenated string" | "sliced string" | "string", "internal") => {
                matches!(edge.name, Some("first" | "second" | "parent" | "actual"))
            }
            _ => false,
        }
    }
}
