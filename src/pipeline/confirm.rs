//! Joins what a browser run saw to the findings of the analysis.

use super::{Examination, Run, holder};
use crate::Error;
use crate::finding::{Branch, Finding, Location, Place, Status, Store};
use crate::flow::Leak;
use crate::platform::Context;
use crate::repair::guard::Traced;
use crate::script::{Span, offset_of};
use crate::trace::{self, Breach, Coverage, Observation};

impl Examination {
    /// A browser sees a write inside a generic wrapper or a bundled library, where the analysis
    /// reports the call into it. This moves such sites out to that call.
    pub(super) fn blame_callers(&self, observation: &mut Observation) {
        let Observation { breaches, if_suspected, traced, patterns, coverage, .. } = observation;
        let moved = |site: &Option<Place>, store| match site {
            Some(site) if self.finding_at(site, store).is_none() => {
                let calls = traced.calls.iter().filter(|it| it.store == store);
                let stacks = calls.map(|it| &it.stack).filter(|stack| stack.first() == Some(site));
                self.indirect_callers(stacks.flatten(), store, coverage)
            }
            Some(_) => Vec::new(),
            None => Vec::from_iter(self.injected_writer(store, traced, coverage)),
        };
        for breaches in [breaches, if_suspected] {
            for breach in std::mem::take(breaches) {
                let callers = moved(&breach.site, breach.store);
                breaches.extend(callers.iter().map(|site| breach.at(site)));
                breaches.extend(callers.is_empty().then_some(breach));
            }
        }
        for occurrence in patterns.iter_mut().flat_map(|it| &mut it.occurrences) {
            let caller = moved(&occurrence.site, occurrence.store).into_iter().next();
            occurrence.site = caller.or(occurrence.site.take());
        }
    }

    /// A function that is injected into a page runs from a copy of its text, which is in no file. So
    /// its write is known only if no other call into that store from a page's script has run.
    fn injected_writer(&self, store: Store, traced: &Traced, coverage: &Coverage) -> Option<Place> {
        traced.calls.iter().find(|it| it.store == store && it.stack.is_empty())?;
        let leaks = self.analysis.leaks.iter();
        let sinks = leaks.filter(|it| it.context == Context::Content && it.store.may_be(store));
        let sinks =
            sinks.map(|it| self.locate(&it.sink)).filter(|it| self.may_have_run(it, coverage));
        <[_; 1]>::try_from(Vec::from_iter(sinks)).ok().map(|[only]| only.place)
    }

    /// A library that writes later has lost its caller, which is known only if just one has run.
    pub(super) fn indirect_callers<'a>(
        &self,
        frames: impl Iterator<Item = &'a Place> + Clone,
        store: Store,
        coverage: &Coverage,
    ) -> Vec<Place> {
        let leaks =
            self.analysis.leaks.iter().filter(|it| it.is_indirect && it.store.may_be(store));
        let leaks = leaks.filter(|it| self.may_have_run(&self.locate(&it.sink), coverage));
        let is_on_stack = |leak: &&Leak| {
            let mut frames = frames.clone();
            frames.any(|it| it.file == leak.sink.file && leak.sink.span.contains(self.point(it)))
        };
        let is_only = store == Store::IndexedDb && leaks.clone().count() == 1;
        let callers = leaks.filter(|leak| is_only || is_on_stack(leak));
        callers.map(|leak| self.locate(&leak.sink).place).collect()
    }

    /// Joins each breach to the finding for the same call or variable, or makes one for it.
    pub(super) fn confirm(
        &mut self,
        observation: &Observation,
        sent: &[Breach],
        run: &Run<'_>,
    ) -> Result<(), Error> {
        let Observation { breaches, if_suspected, coverage, .. } = observation;
        let is_suspected = |it: &&Breach| {
            it.site.as_ref().is_some_and(|site| self.leak_at(site, it.store).is_some())
                || self.finding_on_button(it, coverage).is_some()
        };
        let all = breaches.iter().chain(if_suspected.iter().filter(is_suspected)).chain(sent);
        let mut breaches = Vec::from_iter(all);
        // A breach with no place of its own may be explained by one that has one.
        breaches.sort_by_cached_key(|it| {
            it.site.is_none() && self.finding_for(&it.names, coverage).is_none()
        });
        for breach in breaches {
            let known = match &breach.site {
                Some(site) => self
                    .finding_at(site, breach.store)
                    .filter(|&index| self.is_call_of(site, &self.findings[index], coverage)),
                None => self
                    .finding_for(&breach.names, coverage)
                    .or_else(|| self.finding_on_button(breach, coverage))
                    .or_else(|| self.finding_without_site(breach.store)),
            };
            let index = match known {
                Some(index) => index,
                None => {
                    let finding = match self.origin(&breach.names, run)? {
                        Some(it) => Finding::new(&self.authors, it, breach.store, Branch::ANY_DATA),
                        None => self.unforeseen(breach),
                    };
                    self.add_finding(finding)
                }
            };
            let finding = &mut self.findings[index];
            if finding.status == Status::Suspected && finding.store.may_be(breach.store) {
                let [named, seen] = [finding.store, breach.store].map(Store::description);
                (finding.store, finding.message) =
                    (breach.store, finding.message.replace(named, seen));
            }
            finding.status = Status::Confirmed;
            for branch in finding.branches.iter_mut().filter(|it| it.store == breach.store) {
                branch.is_store_seen |=
                    branch.flow.key.as_ref().is_none_or(|it| breach.may_be_under(it));
            }
            finding.evidence.extend(breach.evidence.iter().cloned());
        }
        Ok(())
    }

    /// Gives its index.
    fn add_finding(&mut self, finding: Finding) -> usize {
        self.notes.retain(|note| note.location.as_ref() != Some(&finding.sink));
        self.findings.iter().position(|it| it.id == finding.id).unwrap_or_else(|| {
            self.findings.push(finding);
            self.findings.len() - 1
        })
    }

    /// To share a line, which may be a whole minified script, is not enough for code that never ran.
    fn is_call_of(&self, site: &Place, finding: &Finding, coverage: &Coverage) -> bool {
        finding.sink.span.contains(self.point(site)) || self.may_have_run(&finding.sink, coverage)
    }

    /// The finding in memory that has run, and whose collection these names lead to.
    fn finding_for(&self, names: &[String], coverage: &Coverage) -> Option<usize> {
        let candidates = self.findings.iter().enumerate().filter(|(_, it)| {
            it.store == Store::Memory && !names.is_empty() && self.may_have_run(&it.sink, coverage)
        });
        // Two classes or modules may each have a collection of that name.
        let doubts = |it: &Finding| {
            let sink = (it.file().to_owned(), it.sink.span);
            [!holder::is_on_path(names, it, &self.authors), !self.ran_in_private(&sink, coverage)]
        };
        let uses = candidates.filter_map(|(index, it)| {
            Some(((holder::use_of(names, it, &self.authors)?, doubts(it)), index))
        });
        uses.min().map(|(_, index)| index)
    }

    /// The one that sets the button's title, if just one has run.
    fn finding_on_button(&self, breach: &Breach, coverage: &Coverage) -> Option<usize> {
        let sets_title = |index: &usize| {
            let Finding { sink, store, .. } = &self.findings[*index];
            let text = || self.authors.text(&sink.place.file).unwrap_or_default();
            *store == Store::Memory
                && text().get(sink.span.range()).is_some_and(|it| it.contains(".setTitle"))
                && self.may_have_run(sink, coverage)
        };
        let all = (0..self.findings.len()).filter(|_| breach.is_on_button()).filter(sets_title);
        <[_; 1]>::try_from(Vec::from_iter(all)).ok().map(|[only]| only)
    }

    /// The code that filled a variable which the analysis did not suspect. It takes another run to
    /// see which of the places that could have did run.
    fn origin(&self, names: &[String], run: &Run<'_>) -> Result<Option<Location>, Error> {
        let mut origins = holder::origins(names, &self.authors);
        if !origins.is_empty() && self.package.manifest().legacy().is_none() {
            let subject = self.subject(origins.iter().map(|it| (&*it.place.file, it.span.start)));
            let coverage = trace::cover(&subject, &run.settings, &run.progress("Tracing"))?;
            origins.retain(|origin| self.may_have_run(origin, &coverage));
        }
        Ok(origins.into_iter().next())
    }

    pub(super) fn finding_at(&self, site: &Place, store: Store) -> Option<usize> {
        let at = self.point(site);
        // What the network cache holds was sent.
        let is_in = |it: Store| it == store || (it, store) == (Store::Network, Store::NetworkCache);
        let candidates = self.findings.iter().enumerate().filter(|(_, it)| it.file() == site.file);
        let inside = candidates
            .clone()
            .filter(|(_, it)| {
                it.sink.span.contains(at) && (is_in(it.store) || it.store.may_be(store))
            })
            .min_by_key(|(_, it)| it.sink.span.len());
        // An injected import shifts the columns of a worker's first line.
        let on_line = || {
            candidates
                .filter(|(_, it)| it.line() == site.line && is_in(it.store))
                .min_by_key(|(_, it)| it.column().abs_diff(site.column))
        };
        inside.or_else(on_line).map(|(index, _)| index)
    }

    /// What is on its way to the disk is often in memory too, and is then one finding.
    pub(super) fn finding_without_site(&self, store: Store) -> Option<usize> {
        if let Some(index) = self.only_legacy_finding_in(store) {
            return Some(index);
        }
        let confirmed = |is_wanted: &dyn Fn(&Finding) -> bool| {
            self.findings.iter().position(|it| it.status == Status::Confirmed && is_wanted(it))
        };
        confirmed(&|it| it.store == store).or_else(|| confirmed(&|_| store == Store::Memory))
    }

    /// A finding for a breach that the analysis did not foresee, or took for a note.
    pub(super) fn unforeseen(&self, breach: &Breach) -> Finding {
        let Some(site) = &breach.site else {
            let manifest =
                Location::new(&self.authors, self.authors.manifest().file(), Span::default());
            let mut finding = Finding::new(&self.authors, manifest, breach.store, Branch::ANY_DATA);
            finding.message += "; the code that put it there is not known";
            return finding;
        };
        match self.leak_at(site, breach.store) {
            Some(leak) => self.finding(leak),
            None => Finding::new(&self.authors, self.word_at(site), breach.store, Branch::ANY_DATA),
        }
    }

    /// Also one that is only a note.
    fn leak_at(&self, site: &Place, store: Store) -> Option<&Leak> {
        let at = self.point(site);
        let mut leaks = self.analysis.leaks.iter();
        leaks.find(|it| {
            it.store.may_be(store) && it.sink.file == site.file && it.sink.span.contains(at)
        })
    }

    pub(super) fn word_at(&self, site: &Place) -> Location {
        let (at, text) = (self.point(site), self.authors.text(&site.file).unwrap_or_default());
        let word = text[at.start as usize..].bytes().take_while(u8::is_ascii_alphanumeric).count();
        Location::new(&self.authors, &site.file, Span { end: at.start + word as u32, ..at })
    }

    fn point(&self, place: &Place) -> Span {
        let at = offset_of(
            &self.authors.text(&place.file).unwrap_or_default(),
            place.line,
            place.column,
        );
        Span { start: at, end: at }
    }
}
