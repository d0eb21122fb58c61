//! Which call a write is reported at: the extension's own, where it names the method.

use std::collections::BTreeSet;

use swc_atoms::Atom;

use super::Arrival;
use crate::flow::Spot;
use crate::flow::engine::{Engine, Entry};
use crate::flow::heap::ActivationId;
use crate::flow::limits::MAX_FORWARDS;
use crate::flow::trail::Site;
use crate::flow::value::Value;
use crate::platform::Store;
use crate::script::is_library;

const WRITERS: [&str; 4] = ["add", "put", "set", "setItem"];

impl Engine<'_> {
    pub(super) fn own_site(&mut self, site: Site) -> Site {
        let callers: Vec<_> = self.callers(site).collect();
        let closure = |site: &Site| self.activations[site.activation as usize].closure;
        let bundled = callers.iter().rposition(|site| self.is_bundled_writer(closure(site)));
        let mut outside = callers.into_iter().skip(bundled.map_or(0, |last| last + 1));
        let own = outside.find(|site| !is_library(&self.spot(*site).file)).unwrap_or(site);
        // A wrapper that serves any API calls it as `method.apply(…)` or `area[name](…)`.
        if !matches!(self.method_called(own).as_deref(), Some("apply" | "call" | "")) {
            return own;
        }
        let callers: Vec<_> = self.callers(own).skip(1).take(MAX_FORWARDS).collect();
        let names_writer =
            |site: &Site| self.method_called(*site).is_some_and(|it| WRITERS.contains(&&*it));
        if let Some(site) = callers.iter().copied().find(names_writer) {
            return site;
        }
        // A helper that only hands its arguments on, as one that makes promises does.
        if !self.inspect(own.activation).forwarding.contains(&own.span) {
            return own;
        }
        let is_called = |site: &Site| {
            matches!(self.activations[site.activation as usize].caller, Some((_, Entry::Call)))
        };
        let inner = std::iter::once(own).chain(callers.iter().copied());
        inner.zip(callers.iter()).find(|(inner, _)| is_called(inner)).map_or(own, |(_, call)| *call)
    }

    /// The writes that may also be calls of a function which itself makes the write. An injected
    /// storage area is then taken to be that wrapper, and not the API as well.
    pub(super) fn calls_of_wrappers(
        &mut self,
        arrivals: &[Arrival],
        writes: &[((Site, Store), Value)],
    ) -> BTreeSet<Spot> {
        let mut wrappers = BTreeSet::new();
        for &Arrival { site, store, .. } in arrivals.iter().filter(|it| it.store.excuse().is_none())
        {
            let makes_write = |callee: ActivationId| {
                let mut others = writes.iter().filter(|((other, _), _)| other.span != site.span);
                others.any(|((other, kept_in), _)| other.activation == callee && *kept_in == store)
            };
            let inspection = self.inspect(site.activation);
            let mut callees = inspection
                .calls
                .iter()
                .filter(|(span, _)| *span == site.span)
                .map(|(_, callee)| *callee);
            let is_called = |callee: ActivationId| {
                matches!(self.activations[callee as usize].caller, Some((_, Entry::Call)))
            };
            if callees.any(|callee| is_called(callee) && makes_write(callee)) {
                wrappers.insert(self.spot(site));
            }
        }
        wrappers
    }

    /// Empty if the callee is a variable or a computed member. `None` if `site` is no call.
    fn method_called(&mut self, site: Site) -> Option<Atom> {
        let inspection = self.inspect(site.activation);
        let (_, method) = inspection.methods.iter().find(|(span, _)| *span == site.span)?;
        Some(self.names.text(*method).clone())
    }
}
