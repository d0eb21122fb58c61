//! The first condition: the witness is about the very tab that the data came from, has not been
//! changed, and is there for every caller, in every context and browser.

use super::edited::Edited;
use super::skipped::EVERYTHING;
use super::{Prover, Refusal};
use crate::flow::route::{Root, Test, Witness};
use crate::flow::summary::{Deed, Origin, Registration, RunId};
use crate::flow::{self, Leak, Spot};
use crate::platform::{Browser, Context, Shape};
use crate::repair::guard::graph::Step;
use crate::repair::guard::outline::Name;
use crate::repair::guard::{Guard, Helper, Skips};
use crate::script::Span;

impl Prover<'_> {
    pub(super) fn witness_fits(&self, guard: &Guard, leak: &Leak) -> Result<(), Refusal> {
        let Some(witness) = &guard.witness else { return Ok(()) };
        let runs = self.graph.runs_of(&guard.function.0, guard.function.1);
        let is_about_the_data = match guard.skips {
            Skips::Branch => self.is_about_each_tab(leak, &runs),
            _ => self.is_about_the_data(witness, leak, &runs),
        };
        if witness.is_of_earlier_tab != leak.route.is_of_earlier_tab || !is_about_the_data {
            return Err(
                "what tells a private tab here may be about another tab than the data".into()
            );
        }
        self.is_declared_outside(guard, witness)?;
        if guard.skips_only_an_entry(leak) {
            self.is_declared_earlier(guard, witness)?;
        }
        self.works_everywhere(witness, &runs)?;
        self.goes_along_into_a_page(guard, witness)?;
        if leak.route.list.is_some() {
            self.uses_no_earlier_element(guard)?;
        }
        match witness.test {
            Test::TabId => self.id_can_be_looked_up(guard, witness, &runs),
            _ => Ok(()),
        }
    }

    /// The edited text must give the witness's variable one value, by the time that it is read.
    pub(super) fn witness_is_stable(
        &self,
        guard: &Guard,
        edited: &[Edited<'_>],
    ) -> Result<(), Refusal> {
        for file in edited.iter().filter(|_| guard.witness.is_some()) {
            let outline = &file.outline;
            for (id, name) in &outline.names {
                let Some(read) = name.uses.iter().find(|it| file.is_inserted(**it)) else {
                    continue;
                };
                let (home, here) = (
                    name.bindings.first().and_then(|it| outline.function_at(*it)),
                    outline.function_at(*read),
                );
                // A parameter that is read first thing has not been changed yet.
                let mut changes = name.bindings.iter().skip(1);
                let is_changed =
                    match home == here && outline.loops.iter().all(|(_, it)| !it.contains(*read)) {
                        true => changes.any(|it| it.start < read.start),
                        false => changes.next().is_some(),
                    };
                if is_changed
                    || (name.is_var_in_loop
                        && name.uses.iter().any(|it| outline.function_at(*it) != home))
                {
                    return Err(format!(
                        "`{}` may have changed by the time that it is tested",
                        id.0
                    ));
                }
            }
        }
        Ok(())
    }

    /// In front of the statement that declares it, its name means nothing, or another tab.
    fn is_declared_outside(&self, guard: &Guard, witness: &Witness) -> Result<(), Refusal> {
        let (Root::Variable(variable), Skips::Code) = (&witness.root, &guard.skips) else {
            return Ok(());
        };
        let Some(file) = self.sources.file(&guard.covers.file) else { return Ok(()) };
        let namesakes = file.outline().names.iter().filter(|(id, _)| id.0 == *variable);
        match namesakes
            .flat_map(|(_, name)| &name.bindings)
            .any(|it| guard.covers.span.contains(*it))
        {
            true => Err(format!("`{variable}` is declared in the code that it would decide on")),
            false => Ok(()),
        }
    }

    /// The analysis has found the witness further down, at the write.
    fn is_declared_earlier(&self, guard: &Guard, witness: &Witness) -> Result<(), Refusal> {
        let Root::Variable(variable) = &witness.root else { return Ok(()) };
        let Some(file) = self.sources.file(&guard.covers.file) else { return Ok(()) };
        let namesakes = file.outline().names.iter().filter(|(id, _)| id.0 == *variable);
        let bindings = namesakes.flat_map(|(_, name)| &name.bindings);
        let function = guard.function.1.unwrap_or(EVERYTHING);
        match Vec::from_iter(bindings.filter(|it| function.contains(**it)))[..] {
            [] => Ok(()),
            [only] if only.end <= guard.covers.span.start => Ok(()),
            _ => Err(format!("`{variable}` may mean another tab where the entry is made")),
        }
    }

    /// A local variable that is assigned to may hold an element from an earlier round of a loop.
    fn uses_no_earlier_element(&self, guard: &Guard) -> Result<(), Refusal> {
        let Some(file) = self.sources.file(&guard.covers.file) else { return Ok(()) };
        let (outline, region) = (file.outline(), guard.covers.span);
        let is_carried = |name: &Name| {
            name.uses.iter().any(|it| region.contains(*it))
                && name.bindings.iter().skip(1).any(|it| !region.contains(*it))
                && name.bindings.first().is_some_and(|it| outline.function_at(*it).is_some())
        };
        match outline.names.iter().filter(|(_, name)| is_carried(name)).map(|(id, _)| &id.0).min() {
            Some(name) => Err(format!(
                "`{name}` may hold another tab of the list than the one that is tested"
            )),
            None => Ok(()),
        }
    }

    fn is_about_the_data(&self, witness: &Witness, leak: &Leak, runs: &[RunId]) -> bool {
        let summary = self.graph.summary;
        let is_event = |call: &Spot| self.is_an_event(call);
        let is_in = |context| runs.iter().any(|it| summary.run(*it).context == context);
        match (&leak.route.origin, &witness.origin) {
            // A split background is all of one mode, and a popup asks about its own window.
            (Some(Origin::Call(call)), None) => {
                return is_in(Context::Background) || !is_event(call);
            }
            (Some(Origin::Call(call)), Some(Origin::Page)) if witness.root == Root::Context => {
                return self.is_sent_to_its_tab(call, leak);
            }
            (Some(data), Some(tested)) if data != tested => return false,
            (None, Some(Origin::Page))
                if leak.route.hops.iter().any(|it| it.context == Context::Popup) =>
            {
                return false;
            }
            _ => {}
        }
        let tested = witness.origin.as_ref().filter(|_| leak.route.list.is_none());
        tested.is_none_or(|it| self.sees_no_other_tab(it, leak, runs))
    }

    pub(super) fn is_an_event(&self, call: &Spot) -> bool {
        self.graph.summary.registrations.iter().any(|it| it.call == *call)
    }

    /// A test of the author's is about whichever tab its function is given, so each call is judged apart.
    fn is_about_each_tab(&self, leak: &Leak, runs: &[RunId]) -> bool {
        let summary = self.graph.summary;
        runs.iter().flat_map(|run| self.graph.acts(*run)).all(|(run, act)| {
            let Deed::Locates(Origin::Call((file, end)), true) = act.deed else { return true };
            let file = summary.files[file as usize].clone();
            let mut events = summary.registrations.iter().map(|it| &it.call);
            let event = events.find(|it| it.file == file && it.span.end == end).cloned();
            let call = event.unwrap_or(Spot { file, span: Span { start: end, end } });
            self.sees_no_other_tab(&Origin::Call(call), leak, &[run])
        })
    }

    /// The analysis follows one of the ways by which data gets here, so no other tab's may be at hand.
    fn sees_no_other_tab(&self, tested: &Origin<Spot>, leak: &Leak, runs: &[RunId]) -> bool {
        let summary = self.graph.summary;
        let is_event = |call: &Spot| self.is_an_event(call);
        let is_other = |(file, end): (u32, u32)| {
            let is_it =
                |call: &Spot| call.file == summary.files[file as usize] && call.span.end == end;
            match tested {
                Origin::Page => !summary.registrations.iter().any(|it| is_it(&it.call)),
                Origin::Call(call) => {
                    !is_it(call)
                        && (is_event(call)
                            || summary.registrations.iter().any(|it| is_it(&it.call)))
                }
            }
        };
        let is_own = |handler: &RunId| match tested {
            Origin::Call(call) if is_event(call) => {
                self.graph.registrations(&[*handler]).iter().all(|it| it.call == *call)
            }
            _ => true,
        };
        let writes = |handler: &RunId| {
            let is_write = |(run, act): &Step<'_>| {
                leak.route.hops.first().is_none_or(|it| {
                    it.spot.span == act.span && it.spot.file == summary.file_of(*run)
                })
            };
            self.handler(*handler).steps.iter().any(is_write)
        };
        self.graph.handlers(runs).into_iter().filter(is_own).filter(writes).all(|handler| {
            // A helper that several listeners share is seen with the tab of any one of them.
            let own = self.graph.function(handler).map(|it| summary.registrations_of(&it)).unwrap_or_default();
            let is_for_another_listener = |(file, end): (u32, u32)| {
                let is_it = |it: &Registration| it.call.file == summary.files[file as usize] && it.call.span.end == end;
                !own.is_empty()
                    && own.iter().all(|it| it.is_at_start && !it.event.contains(".onMessage") && !is_it(it))
                    && summary.registrations.iter().any(is_it)
            };
            let is_other = |call| is_other(call) && !is_for_another_listener(call);
            self.handler(handler).steps.iter().all(|(run, act)| {
                let is_only_tested = || {
                    let file = self.file(*run);
                    file.is_some_and(|it| it.outline().conditions.iter().any(|it| it.contains(act.span)))
                };
                !matches!(act.deed, Deed::Sees(Origin::Call(it)) if !act.is_guarded && is_other(it) && !is_only_tested())
            })
        })
    }

    /// Whether what `call` tells of a tab is sent to the content scripts of that same tab.
    fn is_sent_to_its_tab(&self, call: &Spot, leak: &Leak) -> bool {
        let summary = self.graph.summary;
        let mut sends = leak.steps.iter().filter(|(step, _)| *step == flow::Step::Message);
        sends.any(|(_, send)| {
            let function = self.sources.file(&send.file).and_then(|it| it.outline().function_at(send.span));
            let mut acts = self.graph.runs_of(&send.file, function).into_iter().flat_map(|it| self.graph.acts(it));
            acts.any(|(_, act)| {
                matches!(act.deed, Deed::Sees(Origin::Call((file, end)))
                    if act.span == send.span && summary.files[file as usize] == call.file && end == call.span.end)
            })
        })
    }

    /// A function that is injected into a page runs from a copy of its text, and sees nothing round it.
    fn goes_along_into_a_page(&self, guard: &Guard, witness: &Witness) -> Result<(), Refusal> {
        let (path, function) = match &guard.passed_to {
            Some((call, function)) => (&call.file, *function),
            None => (&guard.function.0, guard.function.1),
        };
        let runs_in_a_page = |function: Option<Span>| {
            let runs = self.graph.runs_of(path, function);
            runs.iter().any(|it| self.graph.summary.run(*it).context == Context::Content)
        };
        let is_left_behind = |variable: &str| {
            let Some(file) = self.sources.file(path) else { return true };
            let (outline, here) = (file.outline(), function.unwrap_or(EVERYTHING));
            let namesakes = outline.names.iter().filter(|(id, _)| id.0 == variable);
            let homes =
                namesakes.filter_map(|(_, it)| Some(outline.function_at(*it.bindings.first()?)));
            let around =
                homes.map(|it| (it.unwrap_or(EVERYTHING), it)).filter(|it| it.0.contains(here));
            around.min_by_key(|it| it.0.len()).is_some_and(|(_, home)| !runs_in_a_page(home))
        };
        let is_missing = witness.test == Test::TabId
            || matches!(&witness.root, Root::Variable(it) if is_left_behind(it));
        match runs_in_a_page(function) && is_missing {
            true => {
                Err("the code runs in a page, where what tells a private tab is missing".into())
            }
            false => Ok(()),
        }
    }

    fn works_everywhere(&self, witness: &Witness, runs: &[RunId]) -> Result<(), Refusal> {
        let mut contexts = runs.iter().map(|it| self.graph.summary.run(*it).context);
        if witness.root == Root::Context {
            // A worker has no extension API, and an offscreen document next to none.
            let lacks_it = |it| {
                it == Context::Worker || (it == Context::Page && self.browser == Browser::Chromium)
            };
            if contexts.clone().any(lacks_it) {
                return Err("the code also runs where `inIncognitoContext` is missing".into());
            }
        }
        let differs = witness.test == Test::CookieStoreId
            || (witness.shape == Some(Shape::Request) && witness.test == Test::IsPrivate)
            || (witness.root == Root::Context && contexts.all(|it| it != Context::Content));
        let manifest = self.sources.package.manifest();
        let meant = Some(self.browser.for_witnesses(manifest)).filter(|it| *it != self.browser);
        match self.browser.others_served_by(manifest).next().or(meant) {
            Some(other) if differs => {
                Err(format!("its test would not work in {other}, which the manifest serves too"))
            }
            _ => Ok(()),
        }
    }

    /// An id that the table lacks counts as private, so it must not lack a normal one.
    fn id_can_be_looked_up(
        &self,
        guard: &Guard,
        witness: &Witness,
        runs: &[RunId],
    ) -> Result<(), Refusal> {
        let summary = self.graph.summary;
        let is_shared = |path: &str| {
            self.graph
                .runs_of(path, None)
                .iter()
                .any(|it| summary.run(*it).context != Context::Background)
        };
        let mut users = guard
            .changes
            .iter()
            .filter(|(_, edits)| edits.iter().any(|it| it.text.contains("incognify")));
        if let Some((path, _)) = users.find(|(path, _)| is_shared(path)) {
            return Err(format!(
                "a tab's id is all there is, and {path} is not the background's alone"
            ));
        }
        if witness.may_be_other {
            return Err("not every caller gives a tab's id".into());
        }
        if witness.shape == Some(Shape::Request) && !self.hears_only_tabs(runs) {
            return Err(
                "a request may have no tab, and nothing then tells whether it is private".into()
            );
        }
        let registrations = self.graph.registrations(runs);
        // A listener that does not wait would overtake those that do.
        let cannot_wait = |it: &Registration| {
            let mut runs =
                it.listeners.iter().flat_map(|it| self.graph.runs_of(&it.file, Some(it.span)));
            let is_in_background = |run| summary.run(run).context == Context::Background;
            runs.any(|run| self.answers(run) || !is_in_background(run))
                || (!guard.wraps.contains(&it.call) && !matches!(guard.skips, Skips::Listener(_)))
        };
        if guard.helper == Some(Helper::TabsAfterWaking)
            && (registrations.is_empty()
                || self.graph.in_step_with(&registrations).into_iter().any(cannot_wait))
        {
            return Err(
                "a background that has just woken does not yet know which tabs are private".into(),
            );
        }
        Ok(())
    }

    /// Whether each listener asks for the requests of frames only, or turns those with no tab away.
    fn hears_only_tabs(&self, runs: &[RunId]) -> bool {
        let compact = |spot: &Spot| {
            let file = self.sources.file(&spot.file)?;
            Some(file.text[spot.span.range()].replace(char::is_whitespace, "").replace('\'', "\""))
        };
        let asks_for_frames = |call: String| {
            let types = call.rsplit_once("types:[").and_then(|(_, rest)| rest.split_once(']'));
            types.is_some_and(|(list, _)| {
                list.split_terminator(',').all(|it| it.ends_with("_frame\""))
            })
        };
        let tests_the_id = |code: String| {
            let tests = [
                "tabId<0)return",
                "tabId===-1)return",
                "tabId==-1)return",
                "tabId<=0)return",
                "type!==\"main_frame\")return",
            ];
            let code = code.replace("){return", ")return");
            tests.iter().any(|it| code.contains(it))
        };
        self.graph.registrations(runs).iter().all(|it| {
            compact(&it.call).is_some_and(asks_for_frames)
                || it.listeners.iter().all(|it| compact(it).is_some_and(tests_the_id))
        })
    }
}
