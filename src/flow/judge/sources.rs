//! The events that lead to a function, found by following every call of it backwards.
//!
//! A trail shows one way by which data arrived. Other handlers may call the same function, and each
//! of those is a source too.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::Spot;
use crate::flow::engine::{Engine, Entry};
use crate::flow::heap::{ActivationId, Kind, ObjectId};
use crate::flow::ir::FunctionIndex;
use crate::flow::names::Name;
use crate::flow::summary::{Deed, Run};
use crate::flow::trail::{Move, Site};
use crate::flow::value::{Thing, Value};
use crate::package::{Manifest, path};
use crate::platform::{Context, Gesture};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    /// An event of the extension APIs, and the call that listens for it.
    Event(String, Spot),
    /// With whether it is made on a web page's own element.
    Gesture(Context, Gesture, bool),
    Load(Context),
    /// One that repeats, or that the background sets when it starts.
    Timer(Context),
    /// The function is handed to code that the analysis does not follow.
    Unknown(Context),
}

pub(super) struct Source {
    pub(super) cause: Cause,
    /// The call that adds the listener, for an event of the browser's.
    pub(super) registration: Option<Site>,
    pub(super) handler: ActivationId,
    /// The shortest chain of calls from the handler on.
    pub(super) calls: Vec<(Site, Entry)>,
    /// Every call in the handler that leads to the function.
    pub(super) departures: Vec<Site>,
}

/// Where each activation reads private data, in order.
pub(super) type Reads = FxHashMap<ActivationId, Vec<(Move, Site)>>;

pub(super) struct CallGraph {
    /// By activation.
    callers: Vec<Vec<(Site, Entry)>>,
    /// The handlers that a framework calls, by script and function. Others are known by the call that adds them.
    handlers: FxHashMap<(u32, FunctionIndex), BTreeSet<(Gesture, bool)>>,
    sources: FxHashMap<ActivationId, Rc<[Source]>>,
    /// Those of which some callers were not followed.
    pub(super) partly_searched: FxHashSet<ActivationId>,
    pub(super) reads: Reads,
}

impl CallGraph {
    /// The activations that do such a deed, themselves or by what they call for the same event.
    pub(super) fn leading_to(
        &self,
        runs: &[Run],
        is_wanted: fn(Deed) -> bool,
    ) -> FxHashSet<ActivationId> {
        let doers = (0..).zip(runs).filter(|(_, run)| run.acts.iter().any(|it| is_wanted(it.deed)));
        let mut pending = Vec::from_iter(doers.map(|(activation, _)| activation));
        let mut found = FxHashSet::from_iter(pending.iter().copied());
        while let Some(callee) = pending.pop() {
            let calls = self.callers[callee as usize].iter();
            let calls = calls.filter(|(_, entry)| !matches!(entry, Entry::Event | Entry::Later));
            pending.extend(calls.map(|(site, _)| site.activation).filter(|it| found.insert(*it)));
        }
        found
    }
}

impl Cause {
    /// It is a part of a flow's id, so it never changes.
    pub(super) fn name(&self) -> String {
        let (context, what) = match self {
            Self::Event(event, _) => {
                return event
                    .replace("browserAction.", "action.")
                    .replace("contextMenus.", "menus.");
            }
            Self::Gesture(context, gesture, _) => (context, gesture.name()),
            Self::Load(context) => (context, "load"),
            Self::Timer(context) => (context, "timer"),
            Self::Unknown(context) => (context, "callback"),
        };
        let context = match context {
            Context::Background => "background",
            Context::Content => "content",
            Context::Popup => "popup",
            Context::Options => "options",
            Context::Page => "page",
            Context::Worker => "worker",
        };
        format!("{context}.{what}")
    }
}

impl Engine<'_> {
    pub(super) fn call_graph(&self, runs: &[Run], manifest: &Manifest) -> CallGraph {
        let mut callers = vec![Vec::new(); self.activations.len()];
        for (activation, it) in (0..).zip(runs) {
            for act in &it.acts {
                if let Deed::Calls(callee, entry) = act.deed {
                    callers[callee as usize].push((Site { activation, span: act.span }, entry));
                }
            }
        }
        let injectors = self.injectors(manifest);
        for (callers, it) in callers.iter_mut().zip(&self.activations) {
            // A caller whose values have grown may have moved on to another activation.
            callers.extend(
                it.caller.filter(|first| {
                    callers.is_empty() || (it.is_merged && !callers.contains(first))
                }),
            );
            let is_injected = it.closure.scope.is_none()
                && self.realms[it.closure.realm as usize].context == Context::Content;
            let sites =
                injectors.iter().filter(|(script, _)| is_injected && *script == it.closure.script);
            callers.extend(sites.map(|(_, site)| (*site, Entry::Answer)));
        }
        let (handlers, sources, partly_searched, reads) = Default::default();
        let mut graph = CallGraph { callers, handlers, sources, partly_searched, reads };
        for (site, data) in BTreeSet::from_iter(self.record.for_flows.reads.iter().copied()) {
            graph.reads.entry(site.activation).or_default().push((Move::Read(data), site));
        }
        let added = self.record.for_flows.handlers.iter().copied();
        for (object, gesture, is_on_page) in added.chain(self.handlers_in_properties()) {
            let bound = self.heap.peek_property(object, Name::INNER).into_iter();
            for function in bound.flat_map(Value::things).filter_map(Thing::object).chain([object])
            {
                if let Kind::Closure(closure) = self.heap.kind(function) {
                    let gestures = graph.handlers.entry(closure.function_key()).or_default();
                    gestures.insert((gesture, is_on_page));
                }
            }
        }
        for (callers, it) in graph.callers.iter().zip(&self.activations) {
            if callers.iter().any(|(site, _)| self.listeners_at(*site).next().is_some()) {
                graph.handlers.remove(&it.closure.function_key());
            }
        }
        graph
    }

    /// As `onClick` is in the properties that a framework is given.
    fn handlers_in_properties(&self) -> impl Iterator<Item = (ObjectId, Gesture, bool)> {
        let holders = self.heap.objects().filter(|it| self.heap.object(*it).holds_function);
        holders.flat_map(move |holder| {
            let is_on_page = matches!(self.heap.kind(holder), Kind::Global(realm)
                if self.realms[realm as usize].context == Context::Content);
            self.heap.peek_all(holder).flat_map(move |(name, value)| {
                let is_windows = matches!(self.heap.kind(holder), Kind::Global(_))
                    && self.names.text(name) == "onblur";
                let gesture = Gesture::of_handler(self.names.text(name)).filter(|_| !is_windows);
                let functions = value.things().filter_map(Thing::object);
                functions.filter_map(move |it| Some((it, gesture?, is_on_page)))
            })
        })
    }

    /// Each content script that the manifest does not declare, with a call that injects it.
    fn injectors(&self, manifest: &Manifest) -> Vec<(u32, Site)> {
        let lists = Vec::from_iter(manifest.content_scripts().map(|it| format!("{it}/js")));
        let declared = lists.iter().flat_map(|it| manifest.strings(it));
        let declared = Vec::from_iter(declared.filter_map(|it| path::resolve("", it)));
        let mut injectors = Vec::new();
        for (site, arguments) in &self.record.for_flows.injections {
            let parts = |things: Vec<Thing>| {
                let objects = things.iter().filter_map(|it| it.object());
                let values = objects.flat_map(|it| self.heap.peek_all(it));
                Vec::from_iter(values.flat_map(|(_, it)| it.things()).chain(things.iter().copied()))
            };
            let files = parts(parts(arguments.things().collect())).into_iter().filter_map(|it| {
                let Thing::Text(name) = it else { return None };
                path::resolve("", self.names.text(name))
            });
            for file in files.filter(|it| !declared.contains(it)) {
                let scripts = (0..).zip(&self.scripts.scripts).filter(|(_, it)| it.path == file);
                injectors.extend(scripts.map(|(script, _)| (script, *site)));
            }
        }
        injectors.sort();
        injectors
    }

    pub(super) fn sources(&self, graph: &mut CallGraph, function: ActivationId) -> Rc<[Source]> {
        if !graph.sources.contains_key(&function) {
            let sources = self.search(graph, function);
            graph.sources.insert(function, sources.into());
        }
        graph.sources[&function].clone()
    }

    fn search(&self, graph: &mut CallGraph, function: ActivationId) -> Vec<Source> {
        // For each caller, its calls that lead on, with their callees. The first is on the shortest way.
        let mut onward = FxHashMap::<_, Vec<(Site, Entry, ActivationId)>>::default();
        let (mut queue, mut seen) = (VecDeque::from([function]), FxHashSet::from_iter([function]));
        let mut found = Vec::new();
        while let Some(current) = queue.pop_front() {
            let closure = self.activations[current as usize].closure;
            let context = self.realms[closure.realm as usize].context;
            let callers = &graph.callers[current as usize];
            let as_cause = |(gesture, is_on_page)| Cause::Gesture(context, gesture, is_on_page);
            let named = graph.handlers.get(&closure.function_key());
            let named = Vec::from_iter(named.into_iter().flatten().copied().map(as_cause));
            let mut causes = Vec::new();
            for &(site, entry) in callers {
                let events = self.events_for(site, entry);
                let cause = |event: &&str| Cause::Event((*event).to_owned(), self.spot(site));
                found.extend(events.iter().map(|it| (cause(it), Some(site), current)));
                let is_listener = matches!(entry, Entry::Later | Entry::Event);
                let heard = Vec::from_iter(self.listeners_at(site).filter(|_| is_listener));
                causes.extend(heard.iter().flatten().copied().map(as_cause));
                if !events.is_empty() || (!heard.is_empty() && !heard.contains(&None)) {
                    continue;
                } else if is_listener && !named.is_empty() {
                    causes.extend(named.iter().cloned());
                } else if entry == Entry::Event && heard.is_empty() {
                    found.push((Cause::Unknown(context), Some(site), current));
                } else if entry == Entry::Timer && self.repeats(site, current) {
                    causes.push(Cause::Timer(context));
                } else if entry == Entry::Later && self.record.for_flows.repeating.contains(&site) {
                    causes.push(Cause::Load(context));
                } else if self.is_worth_following(graph, site, current) {
                    onward.entry(site.activation).or_default().push((site, entry, current));
                    queue.extend(seen.insert(site.activation).then_some(site.activation));
                } else {
                    graph.partly_searched.insert(function);
                }
            }
            if callers.is_empty() {
                let other = if closure.scope.is_none() {
                    Cause::Load(context)
                } else {
                    Cause::Unknown(context)
                };
                causes = if named.is_empty() { vec![other] } else { named };
            }
            found.extend(BTreeSet::from_iter(causes).into_iter().map(|it| (it, None, current)));
        }
        let source = |(cause, registration, handler): (Cause, _, _)| {
            let next =
                |at: ActivationId| onward.get(&at).filter(|_| at != function).map(|it| it[0]);
            let chain = std::iter::successors(next(handler), |(.., callee)| next(*callee));
            let calls = Vec::from_iter(chain.map(|(site, entry, _)| (site, entry)));
            let is_timer = cause == Cause::Load(Context::Background)
                && calls.iter().any(|(_, entry)| *entry == Entry::Timer);
            let departures = onward.get(&handler).into_iter().flatten().map(|it| it.0).collect();
            let cause = if is_timer { Cause::Timer(Context::Background) } else { cause };
            Source { cause, registration, handler, calls, departures }
        };
        found.into_iter().map(source).collect()
    }

    fn listeners_at(&self, call: Site) -> impl Iterator<Item = Option<(Gesture, bool)>> {
        let later = self.record.for_flows.listeners.range((call, None)..);
        later.take_while(move |(site, _)| *site == call).map(|(_, gesture)| *gesture)
    }

    /// Whether the timer that `call` sets goes on by itself, whatever has started it.
    fn repeats(&self, call: Site, callee: ActivationId) -> bool {
        let function = |it: ActivationId| self.activations[it as usize].closure.function_key();
        self.record.for_flows.repeating.contains(&call)
            || self.callers(call).any(|it| function(it.activation) == function(callee))
    }

    /// Merged calls are of all kinds, and most have nothing to do with the data. So beside the first,
    /// only those are followed that are made right after private data has come in.
    fn is_worth_following(&self, graph: &CallGraph, call: Site, callee: ActivationId) -> bool {
        let callee = &self.activations[callee as usize];
        let follows_a_read = |call: Site| {
            let mut reads = graph.reads.get(&call.activation).into_iter().flatten();
            reads.any(|(_, read)| read.span.end <= call.span.end)
        };
        !callee.is_merged
            || callee.caller.is_some_and(|(first, _)| first == call)
            || self.entry_of(call) == Some(Entry::Event)
            || self.callers(call).take(2).any(follows_a_read)
    }

    /// The events for which the browser makes this call. A message is followed to its sender instead.
    fn events_for(&self, call: Site, entry: Entry) -> Vec<&str> {
        match entry {
            Entry::Event if self.record.for_flows.menu_items.contains(&call) => {
                vec!["menus.onClicked"]
            }
            Entry::Event | Entry::Timer | Entry::Later => self.record.events_at(call).collect(),
            _ => Vec::new(),
        }
    }
}
