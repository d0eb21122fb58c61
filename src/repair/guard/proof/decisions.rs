//! Whether the code that still runs for a private tab acts by what is in the record, as a daily limit,
//! a switch or a popup's button does. Without its entries that feature is lost.

use super::Prover;
use super::state::Split;
use crate::flow::summary::{
    Birth, Change, Deed, Effect, Entry, Reading, RunId, is_key_of_a_tab, may_be_same_key,
};
use crate::platform::{Context, Store, listener};
use crate::repair::guard::graph::{Step, is_own_page, is_passive};
use crate::repair::guard::outline::{Name, Outline};
use crate::script::Span;

impl<'p> Prover<'p> {
    pub(super) fn rest_goes_by_the_record(&self, split: &Split<'_, 'p>) -> bool {
        let mut runs = Vec::from_iter(split.rest.iter().map(|(run, _)| *run));
        runs.sort_unstable();
        runs.dedup();
        runs.into_iter().filter(|it| split.same_event.contains(it)).any(|run| {
            let Some(file) = self.file(run) else { return true };
            let values = self.values_from_the_record(split, run, (file.outline(), &file.text));
            self.acts_by(split, run, file.outline(), &values)
        })
    }

    /// Whether pages go by a record in memory that is still saved, without the entry. A value that the user
    /// asks to be replaced may hold a setting for content scripts.
    pub(super) fn is_saved_for_pages(&self, split: &Split<'_, 'p>) -> bool {
        let written = split.skipped.reach.steps.iter().filter_map(|(_, act)| match act.deed {
            Deed::Writes(slot, Birth::Shared | Birth::Entry, Change::Record) => Some(slot),
            _ => None,
        });
        let written = Vec::from_iter(written);
        let may_be_a_setting = written.iter().any(|it| !it.is_collection())
            && split.handlers.iter().any(|it| self.is_asked(*it));
        let is_needed = |(_, act): &Step<'_>| {
            let Deed::Files(key) = act.deed else { return false };
            self.graph.recalls(key).any(|recall| match self.graph.summary.run(recall.0).context {
                Context::Content => may_be_a_setting && self.graph.pages_are_changed(),
                context => {
                    is_own_page(context) && self.page_needs_the_entry(split, recall, key, false)
                }
            })
        };
        !written.is_empty() && split.rest.iter().any(is_needed)
    }

    /// Whether one of the extension's pages, which reads `key` at `recall`, does more than show the record.
    pub(super) fn page_needs_the_entry(
        &self,
        split: &Split<'_, 'p>,
        recall: Step<'_>,
        key: u32,
        is_overwritten: bool,
    ) -> bool {
        let handlers =
            Vec::from_iter(self.graph.handlers(&[recall.0]).into_iter().map(|it| self.handler(it)));
        let does = |is_it: &dyn Fn(Step<'_>) -> bool| {
            handlers.iter().any(|it| it.steps.iter().copied().any(is_it))
        };
        let is_a_list = split.skipped.reach.steps.iter().chain(&split.rest).any(|(_, act)| {
            matches!(act.deed, Deed::Writes(slot, Birth::Shared, Change::Record) if slot.is_collection())
        });
        let acts = |step: Step<'_>| match step.1.deed {
            _ if self.departs(step) => true,
            Deed::Causes(Effect::UsesApi | Effect::Navigates | Effect::Sends) => true,
            Deed::Files(other) => other != key && !is_a_list,
            Deed::Stores(store, _) => !is_passive(store) && !is_a_list,
            _ => false,
        };
        let is_by_tab = |(_, act): Step<'_>| {
            matches!(act.deed, Deed::Reads(slot, Reading::ById)
                if self.graph.summary.stored.get(&slot.holder).is_some_and(|it| it.key == Some(key)))
        };
        let downloads_from_the_tab = || {
            does(&|it| matches!(it.1.deed, Deed::Stores(Store::Downloads, _)))
                && does(&|it| self.has_one_of(it.0, |it| &it.activity))
        };
        // One value that is replaced each time is handed over, and what is kept by tab is no history.
        recall.1.deed == Deed::Recalls(key)
            && ((is_overwritten && does(&acts) && !self.opens_many(recall.0))
                || is_key_of_a_tab(key)
                || does(&is_by_tab)
                || downloads_from_the_tab())
    }

    /// Whether another handler, which leads to `reader`, finds an entry by the tab's address and notes a
    /// time or a count in it. That takes a session, also where the analysis has not seen the entry picked.
    pub(super) fn updates_a_known_entry(&self, split: &Split<'_, 'p>, reader: RunId) -> bool {
        let stored = &self.graph.summary.stored;
        let updates = |deed: Deed| {
            matches!(deed, Deed::Writes(slot, birth, Change::Other)
                if !slot.is_collection()
                    && (birth == Birth::Entry || stored.get(&slot.holder).is_some_and(|it| !it.is_whole)))
        };
        let others = self.graph.handlers(&[reader]).into_iter();
        others.filter(|it| !split.handlers.contains(it) && !self.graph.serves_own_pages(*it)).any(
            |handler| {
                let reach = self.handler(handler);
                let does = |is_it: &dyn Fn(Deed) -> bool| {
                    reach.steps.iter().any(|(_, act)| !act.is_guarded && is_it(act.deed))
                };
                does(&|it| matches!(it, Deed::Locates(..) | Deed::Reads(_, Reading::ByData)))
                    && does(&updates)
                    && !does(&|it| matches!(it, Deed::Writes(_, _, Change::Record)))
            },
        )
    }

    fn reads_the_record(&self, split: &Split<'_, 'p>, (_, read): Step<'_>) -> bool {
        let stored = &self.graph.summary.stored;
        split.skipped.reach.steps.iter().any(|(_, write)| match (read.deed, write.deed) {
            (Deed::Recalls(key), Deed::Files(filed)) => may_be_same_key(key, filed),
            (Deed::Reads(slot, _), Deed::Files(filed)) => {
                stored.get(&slot.holder).is_some_and(|it| it.key == Some(filed))
            }
            (Deed::Reads(slot, _), Deed::Writes(other, birth, Change::Record)) => {
                slot.overlaps(other) && !split.skipped.has_made(birth)
            }
            _ => false,
        })
    }

    /// The expressions of `run` that read the record or call what does, and the uses of the
    /// variables that are made from those.
    fn values_from_the_record(
        &self,
        split: &Split<'_, 'p>,
        run: RunId,
        (outline, text): (&Outline, &str),
    ) -> Vec<Span> {
        let summary = self.graph.summary;
        let is_a_read = |step: &Step<'_>| match step.1.deed {
            Deed::Calls(callee, Entry::Call) if summary.run(callee).returns => {
                self.handler(callee).steps.iter().any(|it| self.reads_the_record(split, *it))
            }
            _ => self.reads_the_record(split, *step),
        };
        let reads = self.graph.acts(run).filter(|it| split.still_runs(it.1)).filter(is_a_read);
        let mut values = Vec::from_iter(reads.map(|(_, act)| act.span));
        // One pattern may take the record and a setting from storage.
        let is_written = |name: &str| {
            let mut writes =
                split.skipped.reach.steps.iter().filter(|it| matches!(it.1.deed, Deed::Files(_)));
            writes.any(|(run, act)| {
                self.file(*run).is_none_or(|it| it.text[act.span.range()].contains(name))
            })
        };
        let mut variables = Vec::from_iter(outline.names.values());
        let patterns =
            Vec::from_iter(values.extract_if(.., |it| outline.binds_within(*it).count() > 0));
        for pattern in patterns {
            let is_only = outline.binds_within(pattern).count() == 1;
            let taken = outline
                .binds_within(pattern)
                .filter(|(at, _)| is_only || is_written(&text[at.range()]));
            values.extend(taken.flat_map(|(_, name)| &name.uses));
        }
        loop {
            let is_derived = |name: &mut &Name| {
                name.values.iter().any(|value| values.iter().any(|it| value.contains(*it)))
            };
            let derived = Vec::from_iter(variables.extract_if(.., is_derived));
            if derived.is_empty() {
                return values;
            }
            values.extend(derived.into_iter().flat_map(|it| &it.uses));
        }
    }

    fn acts_by(
        &self,
        split: &Split<'_, 'p>,
        run: RunId,
        outline: &Outline,
        values: &[Span],
    ) -> bool {
        let has_one = |span: Span| values.iter().any(|it| span.contains(*it));
        let decided = outline.branches.iter().filter(|(test, _)| has_one(*test));
        let decided = Vec::from_iter(decided.map(|(_, whole)| *whole));
        let exits =
            outline.jumps.iter().filter(|it| decided.iter().any(|whole| whole.contains(it.span)));
        let exits = Vec::from_iter(exits);
        let is_decided = |(_, act): &Step<'_>| {
            decided.iter().any(|it| it.contains(act.span))
                || exits
                    .iter()
                    .any(|it| it.span.end <= act.span.start && it.target.contains(act.span))
        };
        let is_seen = |&(run, act): &Step<'_>| {
            split.still_runs(act)
                && match act.deed {
                    Deed::Causes(Effect::Draws | Effect::Unknown) => {
                        !self.graph.is_in_own_page(run)
                    }
                    Deed::Causes(effect) => matches!(effect, Effect::UsesApi | Effect::Navigates),
                    Deed::Stores(store, _) => !is_passive(store),
                    _ => false,
                }
        };
        let function = self.graph.summary.run(run).function;
        let is_result = |it: &Span| has_one(*it) && outline.function_at(*it) == function;
        let blocks = self.answers(run)
            && !self.is_asked(run)
            && (exits.iter().any(|it| Some(it.target) == function)
                || outline.results.iter().any(is_result));
        let is_given_one = |step: Step<'_>| {
            step.1.deed != Deed::Causes(Effect::Unknown) && has_one(step.1.span) && is_seen(&step)
        };
        let answers_by_it = || {
            let replies = |step: Step<'_>| {
                matches!(step.1.deed, Deed::Settles(_))
                    && (has_one(step.1.span) || is_decided(&step))
            };
            self.graph.acts(run).any(replies)
                || (split.handlers.contains(&run) && outline.results.iter().any(is_result))
        };
        let mut senders = split.handlers.iter().flat_map(|it| self.senders(*it));
        let is_for_a_page = senders
            .any(|it| self.graph.summary.run(it).context == Context::Content)
            && self.graph.pages_are_changed();
        // The callback that the browser hands over is unknown code.
        let answers_the_browser = || {
            let mut events = self.graph.registrations(&[run]).into_iter();
            let is_an_answer =
                |(_, it): Step<'_>| it.deed == Deed::Causes(Effect::Unknown) && has_one(it.span);
            events.any(|it| listener::takes_an_answer(&it.event) && !it.event.contains("Message"))
                && self.graph.acts(run).any(is_an_answer)
        };
        blocks
            || answers_the_browser()
            || (is_for_a_page && answers_by_it())
            || self.graph.reach(self.graph.acts(run).filter(is_decided)).steps.iter().any(is_seen)
            || (!self.graph.is_in_own_page(run) && self.graph.acts(run).any(is_given_one))
    }
}
