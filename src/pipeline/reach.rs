//! How near the runs came to each finding.

use std::collections::BTreeMap;

use super::Examination;
use crate::finding::{Finding, Label, Location, Note, Reach, ReachKind, Status};
use crate::script::Span;
use crate::trace::{Coverage, Passes, Subject};

const LONGEST_QUOTE: usize = 60;

impl Examination {
    /// The package, with checkpoints on the way of every flow, and before `more`.
    pub(super) fn subject<'m>(&self, more: impl IntoIterator<Item = (&'m str, u32)>) -> Subject {
        let mut places = BTreeMap::<_, Vec<_>>::new();
        let mut watch = |file: &str, offset| {
            places.entry(file.to_owned()).or_default().push(offset + self.shift(file));
        };
        for leak in self.analysis.leaks.iter().filter(|it| it.store.excuse().is_none()) {
            let spots = leak.steps.iter().map(|(_, spot)| spot).chain([&leak.sink]);
            let ways = leak.flows.iter().filter(|_| leak.flows.len() > 1).flat_map(|it| &it.ways);
            let spots = spots.chain(ways.flatten());
            spots.for_each(|spot| watch(&spot.file, spot.span.start));
        }
        more.into_iter().for_each(|(file, offset)| watch(file, offset));
        Subject::watching(&self.package, &places)
    }

    /// What a session runtime has put in front of the author's text of a file.
    pub(super) fn shift(&self, file: &str) -> u32 {
        let [with, without] =
            [&self.package, &self.authors].map(|it| it.get(file).map_or(0, <[u8]>::len));
        with.saturating_sub(without) as u32
    }

    /// Whether this code may have run once there was private data. Without a checkpoint, it may.
    pub(super) fn may_have_run(&self, code: &Location, coverage: &Coverage) -> bool {
        let file = &code.place.file;
        coverage.passes(file, code.span.start + self.shift(file)).is_none_or(|it| it.since_private)
    }

    /// Says of each finding that stays suspected why that is.
    pub(super) fn explain_suspicions(&mut self) {
        let Some(observation) = &self.observation else { return };
        let mut reaches =
            Vec::from_iter(self.findings.iter().map(|it| self.reach(it, &observation.coverage)));
        let mut notes = Vec::new();
        for (site, store) in &observation.contentless {
            let message = format!(
                "it wrote to {} for a private window, and no more was found in that than a count, \
                 a time or a random value",
                store.description()
            );
            match self.finding_at(site, *store) {
                Some(index)
                    if reaches[index]
                        .as_ref()
                        .is_some_and(|it| it.kind == ReachKind::NotReached) => {}
                Some(index) => {
                    reaches[index] = Some(Reach { kind: ReachKind::Ran, at: None, message })
                }
                None => notes.push(Note { location: Some(self.word_at(site)), message }),
            }
        }
        // Another kind of failure is a call that went to a private tab.
        let refused = observation.refused.iter().filter(|(_, store)| store.row().is_certain);
        for index in refused.filter_map(|(site, store)| self.finding_at(site, *store)) {
            let message = "it was handed private data, and the call failed".to_owned();
            reaches[index] = Some(Reach { kind: ReachKind::Ran, at: None, message });
        }
        self.notes.extend(notes);
        for (finding, reach) in self.findings.iter_mut().zip(reaches) {
            finding.reach = reach.filter(|_| finding.status == Status::Suspected);
        }
    }

    pub(super) fn reach(&self, finding: &Finding, coverage: &Coverage) -> Option<Reach> {
        let way = finding.path.iter().map(|label| &label.location).chain([&finding.sink]);
        let sink = coverage
            .passes(finding.file(), finding.sink.span.start + self.shift(finding.file()))?;
        let first_keep = finding.path.iter().position(|it| it.message == Label::KEPT).unwrap_or(0);
        let stop = way
            .enumerate()
            .find_map(|(step, it)| self.stop_before(it, step > first_keep, coverage));
        let mut breaches = self.observation.iter().flat_map(|it| &it.breaches);
        let has_no_line = breaches.any(|it| it.site.is_none() && it.store == finding.store);
        Some(stop.filter(|_| !(has_no_line && sink.since_private)).unwrap_or_else(|| {
            let (kind, message) = match sink.since_private {
                true if has_no_line => (ReachKind::Ran, "it ran after private data had come its way, and may be what put that in this store"),
                true if !sink.for_private => (ReachKind::Ran, "it ran only for normal windows, after private browsing, and nothing private was found in what it kept"),
                true => (ReachKind::Ran, "it ran after private data had come its way, and nothing private was found in what it kept"),
                false => (ReachKind::NotReached, "it ran only when the extension started"),
            };
            Reach { kind, at: None, message: message.to_owned() }
        }))
    }

    /// Where the runs turned away on the way to one step of a flow, if they did.
    fn stop_before(&self, step: &Location, is_kept: bool, coverage: &Coverage) -> Option<Reach> {
        let (file, shift) = (&step.place.file, self.shift(&step.place.file));
        let way = coverage.way_to(file, step.span.start + shift);
        // What a private event has left may be passed on by a normal one.
        let is_passed =
            |it: &Passes| it.for_private || it.at_start || (it.since_private && is_kept);
        let reached = way.iter().rposition(|(_, passes)| is_passed(passes));
        let (next, _) = way.get(reached.map_or(0, |last| last + 1))?;
        let locate = |span: Span| {
            let [start, end] = [span.start, span.end].map(|it| it.saturating_sub(shift));
            Location::new(&self.authors, file, Span { start, end })
        };
        let (at, why) = match (reached, next.gate) {
            (None, _) if way[0].1.for_normal => {
                (None, format!("{file} ran only for normal windows"))
            }
            (None, _) => (None, format!("no run loaded {file}")),
            (_, Some(gate)) => {
                let at = locate(gate);
                let text = self.authors.text(file)?;
                let words = Vec::from_iter(text.get(at.span.range())?.split_whitespace()).join(" ");
                let cut = words.floor_char_boundary(LONGEST_QUOTE);
                let more = if cut < words.len() { "…" } else { "" };
                let why =
                    format!("the runs turned away at `{}{more}` ({})", &words[..cut], at.place);
                (Some(at), why)
            }
            (_, None) => {
                let at = locate(next.code);
                let why = format!("nothing in the runs led to {}", at.place);
                (Some(at), why)
            }
        };
        let message = format!("it was never reached with a private window's data: {why}");
        Some(Reach { kind: ReachKind::NotReached, at, message })
    }
}
