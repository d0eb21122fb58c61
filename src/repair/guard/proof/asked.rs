//! What the user or a script asks to be stored. That may be a setting or a deletion, which a private
//! window must be able to make. With the record of a browser's event, a count or a time may go too.

use super::skipped::{EVERYTHING, Skipped, sets_an_alarm};
use super::{Prover, Refusal};
use crate::flow::Leak;
use crate::flow::summary::{Amendment, Birth, Change, Deed, Entry, RunId, is_fixed_key};
use crate::platform::{Context, listener};
use crate::repair::guard::graph::Step;
use crate::repair::guard::{Guard, Skips};
use crate::script::Span;

const LOST: &str = "a change that the user asks for would be lost";
const OTHER_THINGS: &str = "the code that it would skip also stores other things,";

impl<'p> Prover<'p> {
    pub(super) fn stores_nothing_else(
        &self,
        guard: &Guard,
        skipped: &Skipped<'p>,
        leak: &Leak,
    ) -> Result<(), Refusal> {
        let steps = &skipped.reach.steps;
        if !steps.iter().any(|it| self.records(*it, leak)) {
            return Err("the analysis does not see the record made there".into());
        }
        if guard.skips == Skips::Elements {
            return Ok(());
        }
        let mut asked = self.graph.handlers(&skipped.runs);
        asked.retain(|it| self.is_asked(*it));
        if asked.is_empty() {
            return Ok(());
        }
        for &run in &skipped.runs {
            let own = steps.iter().filter(|it| it.0 == run).copied();
            self.stores_only_private_data(&self.graph.reach(own).steps, leak)?;
        }
        for (_, act) in steps {
            if let Deed::Calls(listener, Entry::Message) = act.deed {
                self.stores_only_private_data(&self.handler(listener).steps, leak)?;
            }
        }
        if let Some(step) = self.other_kind_of_message(&asked, skipped) {
            return Err(self.because(LOST, step));
        }
        let (mut amendments, mut lost) = (steps.clone(), steps.clone());
        if !guard.skips_only_an_entry(leak) {
            self.all_bring_private_data(&asked, steps)?;
            if let Some(step) = asked.iter().find_map(|it| self.other_way_to_the_write(*it, steps))
            {
                return Err(self.because(LOST, step));
            }
            let is_lost = |&(run, act): &Step<'_>| match act.deed {
                _ if self.takes_an_end((run, act)) => {
                    steps.iter().any(|(_, it)| matches!(it.deed, Deed::Stores(..)))
                }
                Deed::Amends(_, key) => steps.iter().any(|(_, it)| match (it.deed, key) {
                    (Deed::Files(filed), Some(key)) => filed == key,
                    (deed, None) => matches!(deed, Deed::Stores(..)),
                    _ => false,
                }),
                _ => false,
            };
            let skips_a_store = steps.iter().any(|(_, it)| matches!(it.deed, Deed::Stores(..)));
            for handler in asked {
                let all = &self.handler(handler).steps;
                amendments.extend(all.iter().copied().filter(is_lost));
                lost.extend(all.iter().filter(|_| skips_a_store));
            }
        }
        let mut changes = amendments.into_iter().filter(|it| self.amends_for_its_own_sake(*it));
        match changes
            .next()
            .or_else(|| self.setting_beside_the_record(&lost))
            .or_else(|| self.switch_among(steps))
            .or_else(|| self.blanking_among(&lost))
            .or_else(|| self.check_box_among(skipped))
        {
            Some(step) => Err(self.because(LOST, step)),
            None => Ok(()),
        }
    }

    fn records(&self, (run, act): Step<'_>, leak: &Leak) -> bool {
        matches!(act.deed, Deed::Stores(_, true) | Deed::Writes(_, _, Change::Record))
            || self.graph.spot(run, act.span) == leak.sink
    }

    pub(super) fn is_asked(&self, handler: RunId) -> bool {
        let registrations = self.graph.registrations(&[handler]);
        self.graph.summary.run(handler).context != Context::Background
            || self.graph.callers(handler).iter().any(|(_, entry)| *entry == Entry::Message)
            || registrations.iter().any(|it| listener::is_a_request(&it.event))
    }

    fn stores_only_private_data(&self, steps: &[Step<'p>], leak: &Leak) -> Result<(), Refusal> {
        let is_private = |step: &&Step<'_>| match step.1.deed {
            Deed::Stores(_, false) => leak.route.is_traced && self.records(**step, leak),
            Deed::Stores(..) | Deed::Writes(..) => self.records(**step, leak),
            _ => false,
        };
        let private = Vec::from_iter(steps.iter().filter(is_private));
        let is_other = |step: &&Step<'_>| match step.1.deed {
            _ if step.1.is_guarded || sets_an_alarm(step.1.deed) => false,
            Deed::Stores(..) => !private.iter().any(|it| self.is_at_same_place(**it, **step)),
            Deed::Erases => {
                let file = self.file(step.0);
                file.is_none_or(|it| it.text[step.1.span.range()].ends_with(".clear()"))
                    || !private.iter().any(|it| it.0 == step.0)
            }
            _ => false,
        };
        steps.iter().find(is_other).map_or(Ok(()), |step| Err(self.because(OTHER_THINGS, *step)))
    }

    /// Where the skipped code takes another way for one kind of message, and makes no record on it.
    fn other_kind_of_message(&self, asked: &[RunId], skipped: &Skipped<'p>) -> Option<Step<'p>> {
        let is_skipped = |step: &&Step<'_>| skipped.reach.steps.contains(step);
        let ways = asked.iter().filter(|it| !self.senders(**it).is_empty());
        let ways = ways
            .map(|it| Vec::from_iter(self.handler(*it).steps.iter().filter(is_skipped).copied()));
        let ways = Vec::from_iter(
            ways.filter(|way| way.iter().any(|it| matches!(it.1.deed, Deed::Stores(..)))),
        );
        let is_common = |step: &Step<'_>| {
            ways.iter().all(|way| way.iter().any(|it| self.is_at_same_place(*it, *step)))
        };
        let records = |(_, act): &Step<'_>| {
            matches!(act.deed, Deed::Stores(_, true) | Deed::Writes(_, _, Change::Record))
        };
        ways.iter().find_map(|way| {
            let own = Vec::from_iter(way.iter().filter(|it| !is_common(it)).copied());
            own.first().copied().filter(|_| !own.iter().any(records))
        })
    }

    /// Where one handler saves a list to add a site, another may save it to take one out.
    fn all_bring_private_data(&self, asked: &[RunId], steps: &[Step<'p>]) -> Result<(), Refusal> {
        // What is stored under a private key is private, whoever stores it.
        let has_private_key = |(run, write): Step<'_>| {
            let keys = self.graph.acts(run).filter_map(|(_, it)| match it.deed {
                Deed::Files(key) if it.span == write.span => Some(is_fixed_key(key)),
                _ => None,
            });
            self.graph.summary.run(run).context == Context::Content && keys.max() == Some(false)
        };
        let mut stores = steps.iter().filter(|(_, act)| matches!(act.deed, Deed::Stores(..)));
        let store = stores.find(|it| !has_private_key(**it));
        let brings_some = |handler: &RunId| {
            self.senders(*handler)
                .into_iter()
                .chain([*handler])
                .any(|it| self.handler(it).steps.iter().any(|(_, act)| act.deed == Deed::Obtains))
        };
        match store {
            Some(step) if asked.iter().any(brings_some) && !asked.iter().all(brings_some) => {
                Err(self.because(OTHER_THINGS, *step))
            }
            _ => Ok(()),
        }
    }

    /// Where the handler chooses between making the record and something else, and then saves either.
    fn other_way_to_the_write(&self, handler: RunId, skipped: &[Step<'p>]) -> Option<Step<'p>> {
        let stores = |(_, act): &Step<'_>| matches!(act.deed, Deed::Stores(..));
        let skips_a_store = skipped.iter().any(stores);
        let is_one_way = |&(run, act): &Step<'_>| {
            let is_record = match act.deed {
                Deed::Writes(slot, _, Change::Record) => slot.is_collection(),
                deed => deed == Deed::Obtains,
            };
            let Some(file) = self.file(run).filter(|_| is_record && skips_a_store) else {
                return false;
            };
            let function = self.graph.summary.run(run).function.unwrap_or(EVERYTHING);
            let arms = file.outline().alternatives.iter();
            arms.filter(|it| function.contains(**it) && it.contains(act.span)).any(|arm| {
                let within = self.graph.acts(run).filter(|(_, it)| arm.contains(it.span));
                !self.graph.reach(within).steps.iter().any(stores)
                    && !self.only_fill_in_the_entry(run, &file.outline().rivals_of(*arm))
            })
        };
        let mut runs = Vec::from_iter(self.graph.same_event(&[handler]));
        runs.sort_unstable();
        let mut steps = runs.into_iter().flat_map(|run| self.graph.acts(run));
        steps.find(|it| {
            is_one_way(it) || (self.calls_a_reducer(*it) && (skips_a_store || skipped.contains(it)))
        })
    }

    /// Whether each of `arms` puts private data in a field of a new object, and changes nothing else.
    fn only_fill_in_the_entry(&self, run: RunId, arms: &[Span]) -> bool {
        arms.iter().all(|arm| {
            let within = self.graph.acts(run).filter(|(_, it)| arm.contains(it.span));
            let deeds = Vec::from_iter(self.graph.reach(within).steps.iter().map(|it| it.1.deed));
            let fills = |deed: &Deed| {
                matches!(deed, Deed::Writes(slot, Birth::Made(..), Change::Record)
                    if slot.part.is_some() && !self.graph.summary.stored.contains_key(&slot.holder))
            };
            let changes = |deed: &&Deed| matches!(deed, Deed::Writes(..) | Deed::Amends(..));
            deeds.iter().any(fills) && deeds.iter().filter(changes).all(fills)
        })
    }

    /// Whether it calls a function that has several ways to change an object, or a `switch` one of
    /// whose cases gives an empty list.
    fn calls_a_reducer(&self, (_, act): Step<'_>) -> bool {
        let Deed::Calls(callee, Entry::Call) = act.deed else { return false };
        let (function, file) = (self.graph.summary.run(callee).function, self.file(callee));
        let mut cases = file.iter().flat_map(|it| &it.outline().emptying_cases);
        let copiers = file.iter().flat_map(|it| &it.outline().copiers);
        function.is_some_and(|function| {
            cases.any(|it| function.contains(*it))
                || copiers.filter(|it| **it == function).count() > 1
        })
    }

    /// As `isRecording = !isRecording` is.
    fn switch_among(&self, skipped: &[Step<'p>]) -> Option<Step<'p>> {
        skipped.iter().copied().find(|&(run, act)| {
            let Deed::Writes(slot, birth, _) = act.deed else { return false };
            self.lasts(slot, birth)
                && self.file(run).is_some_and(|it| it.outline().switches.contains(&act.span))
        })
    }

    /// As `notes[url] = remove ? null : text` and `storage.local.set({ [host]: 0 })` are.
    fn blanking_among(&self, skipped: &[Step<'p>]) -> Option<Step<'p>> {
        skipped.iter().copied().find(|&(run, act)| match act.deed {
            Deed::Writes(slot, birth, _) if slot.is_collection() && self.lasts(slot, birth) => {
                self.file(run).is_some_and(|file| {
                    file.outline().may_blank.contains(&act.span)
                        && !file.outline().is_set_up(&file.text, act.span)
                })
            }
            Deed::Empties(key) => !is_fixed_key(key),
            _ => false,
        })
    }

    /// As in `state.zoom += 1; state.lastSite = url`.
    fn setting_beside_the_record(&self, steps: &[Step<'p>]) -> Option<Step<'p>> {
        let gets_the_record = |holder| {
            steps.iter().any(|(_, it)| matches!(it.deed, Deed::Writes(slot, _, Change::Record) if slot.holder == holder))
        };
        steps.iter().copied().find(|&(run, act)| {
            let Deed::Writes(slot, birth, Change::Other) = act.deed else { return false };
            let is_stored =
                self.graph.summary.stored.get(&slot.holder).is_some_and(|it| it.is_whole);
            // A script's own variables are properties of its global object.
            let is_a_property = || {
                let file = self.file(run);
                file.is_some_and(|file| {
                    let object = file.surroundings(act.span).and_then(|it| it.object);
                    object.is_some_and(|it| !file.text[it.end as usize..].starts_with('['))
                })
            };
            !slot.is_collection()
                && (birth == Birth::Shared || is_stored)
                && gets_the_record(slot.holder)
                && is_a_property()
        })
    }

    /// Whether it is `pop` or `shift` on a record, and not under a test of its length.
    fn takes_an_end(&self, (run, act): Step<'_>) -> bool {
        let Deed::Writes(slot, _, Change::Take) = act.deed else { return false };
        self.is_record_or_stored(slot)
            && self.file(run).is_some_and(|file| {
                let outline = file.outline();
                let tests = outline.branches.iter().chain(&outline.loops);
                let mut tests = tests.filter(|(_, whole)| whole.contains(act.span));
                [".pop()", ".shift()"].iter().any(|it| file.text[act.span.range()].ends_with(it))
                    && !tests.any(|(test, _)| file.text[test.range()].contains(".length >"))
            })
    }

    /// A box that the user has ticked may be a setting, which is saved with the record.
    fn check_box_among(&self, skipped: &Skipped<'p>) -> Option<Step<'p>> {
        let mut stores =
            skipped.reach.steps.iter().copied().filter(|it| matches!(it.1.deed, Deed::Stores(..)));
        let reads_one = |run: &RunId| {
            let (file, function) = (self.file(*run), self.graph.summary.run(*run).function);
            let mut boxes = file.iter().flat_map(|it| &it.outline().boxes);
            self.graph.is_in_own_page(*run)
                && boxes.any(|it| function.is_some_and(|function| function.contains(*it)))
        };
        stores.next().filter(|_| skipped.runs.iter().chain(&skipped.reach.called).any(reads_one))
    }

    /// A removal is a part of the record where a new entry is made whenever it is.
    fn amends_for_its_own_sake(&self, (run, act): Step<'_>) -> bool {
        let amendment = match act.deed {
            _ if act.is_guarded => return false,
            Deed::Amends(amendment, _) => amendment,
            _ if self.takes_an_end((run, act)) => Amendment::Removes,
            _ => return false,
        };
        let Some(file) = self.file(run).filter(|_| amendment == Amendment::Removes) else {
            return true;
        };
        let outline = file.outline();
        let arms = |span: Span| outline.arms.iter().filter(move |arm| arm.contains(span));
        let leaves = |arm: &Span| outline.jumps.iter().any(|it| arm.contains(it.span));
        let comes_with_it = |(_, other): Step<'_>| {
            matches!(other.deed, Deed::Writes(slot, _, Change::Record) if slot.is_collection())
                && arms(other.span).all(|arm| arm.contains(act.span))
                && !arms(act.span).any(|arm| !arm.contains(other.span) && leaves(arm))
        };
        !outline.is_set_up(&file.text, act.span)
            && !outline.is_extended(act.span)
            && !self.graph.acts(run).any(comes_with_it)
    }
}
