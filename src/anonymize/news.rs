//! Reads what happened in one step of a trial: the operations that were logged, and the faults.

use super::fault::{Fault, FaultKind};
use super::subject::Subject;
use crate::finding::{Place, Store};
use crate::symbolic::{Event, Shadows};
use crate::trace::{Exception, News, ProbeEvent, StoreCall};

/// A shorter piece of an input may be in a stored value by chance.
const SHORTEST_EVIDENCE: usize = 3;

impl Subject<'_> {
    /// Each with whether `trace` could see it too. `public` is what normal windows have been given.
    pub(super) fn faults_in(
        &self,
        news: &News,
        shadows: &Shadows,
        public: &str,
        is_in_normal_window: bool,
    ) -> Vec<(Fault, bool)> {
        let thrown = news.exceptions.iter().map(|Exception { kind, site }| {
            let exception = Exception { kind: kind.clone(), site: self.original_place(site) };
            Fault::of_exception(&exception, self.package)
        });
        let marked = news.writes.iter().filter_map(|call| self.breach_by(call));

        let is_private = |piece: &String| is_telling(piece) && !public.contains(piece);
        let pieces: Vec<_> = shadows.texts().filter(is_private).collect();
        let unmarked =
            news.values.iter().filter_map(|(call, json)| self.breach_of(&pieces, call, json));

        // No call shows that a variable keeps something, so reaching its statement has to do.
        let in_memory = self.suspected.iter().filter(|fault| {
            let (file, span) = (&fault.location.place.file, fault.location.span);
            fault.kind == FaultKind::Breach(Store::Memory)
                && !is_in_normal_window
                && events(news).any(|event| self.instrumented.watches(event.site, file, span))
        });
        let plain = thrown.chain(marked).map(|fault| (fault, true));
        plain.chain(unmarked.chain(in_memory.cloned()).map(|fault| (fault, false))).collect()
    }

    /// A user's own input has no markers, so its pieces are looked for in what a call stores.
    fn breach_of(&self, pieces: &[String], call: &StoreCall, json: &str) -> Option<Fault> {
        let found: Vec<_> = pieces.iter().filter(|piece| json.contains(piece.as_str())).collect();
        let fault = (!found.is_empty()).then(|| self.breach_by(call))??;
        let is_suspected = self.suspected.iter().any(|it| it.id == fault.id);
        // One that the extension also has by itself counts only as a whole value, and not as a key.
        let is_value =
            |piece| [',', '}', ']'].iter().any(|end| json.contains(&format!("\"{piece}\"{end}")));
        let counts =
            |piece: &String| !self.is_constant(piece) || (is_suspected && is_value(piece.clone()));
        found.into_iter().any(counts).then_some(fault)
    }

    fn breach_by(&self, call: &StoreCall) -> Option<Fault> {
        let stack = call.stack.iter().map(|place| self.original_place(place)).collect();
        (self.blame)(&StoreCall { site: self.original_place(&call.site), stack, ..*call })
    }

    fn original_place(&self, place: &Place) -> Place {
        self.instrumented.original_place(place, self.package)
    }
}

/// In the order of their tasks' ends, since each process has a console of its own.
pub(super) fn events(news: &News) -> impl Iterator<Item = Event> {
    let tasks = news.operations.iter().filter_map(|event| match event {
        ProbeEvent::Ran { time, page, entries } => Some(((time, page.is_some()), entries)),
        _ => None,
    });
    let mut tasks: Vec<_> = tasks.collect();
    tasks.sort_by_key(|(order, _)| *order);
    tasks.into_iter().flat_map(|(_, entries)| entries).filter_map(|entry| Event::parse(entry))
}

/// Whether a piece of an input says more than that it is from an address.
fn is_telling(piece: &str) -> bool {
    let mut words = piece.split(|it: char| !it.is_alphanumeric());
    piece.len() >= SHORTEST_EVIDENCE
        && words.any(|it| !["", "http", "https", "www", "example"].contains(&it))
}
