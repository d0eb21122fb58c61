//! The third condition: a signature or a call changes only where all callers and callees are known.

use std::collections::BTreeSet;

use super::edited::Edited;
use super::{Prover, Refusal};
use crate::flow::route::Root;
use crate::flow::summary::{Act, Deed, Entry};
use crate::flow::{Leak, Spot};
use crate::platform::listener;
use crate::repair::guard::condition::mentions;
use crate::repair::guard::outline::Listening;
use crate::repair::guard::{Guard, Skips};
use crate::script::authors_scripts;

impl Prover<'_> {
    pub(super) fn calls_are_known(
        &self,
        guard: &Guard,
        leak: &Leak,
        edited: &[Edited<'_>],
    ) -> Result<(), Refusal> {
        let spots = |file: &Edited<'_>, spans: &[_]| {
            Vec::from_iter(spans.iter().map(|span| Spot { file: file.path.clone(), span: *span }))
        };
        let functions =
            Vec::from_iter(edited.iter().flat_map(|it| spots(it, &it.widened_functions)));
        let takes_an_argument =
            matches!(guard.witness, Some(ref it) if matches!(it.root, Root::Argument(..)));
        let listener = guard.listener.as_ref().filter(|_| takes_an_argument);
        if let Some(listener) = listener.filter(|_| !matches!(guard.skips, Skips::Listener(_))) {
            // Where the analysis does not see the registration, a browser run has.
            if !(leak.route.is_traced && self.graph.summary.registrations_of(listener).is_empty()) {
                self.is_only_a_listener(listener)?;
            }
        }
        for function in functions.iter().filter(|it| Some(*it) != listener) {
            self.has_room_for_an_argument(function)?;
        }
        let calls = edited.iter().flat_map(|it| spots(it, &it.widened_calls));
        for call in calls.filter(|it| guard.skips != Skips::Cache || *it != guard.covers) {
            self.calls_only(&call, &functions)?;
        }
        guard.wraps.iter().try_for_each(|call| self.adds_one_listener(call))?;
        self.listeners_can_be_removed(guard)
    }

    /// A helper that adds whatever it is given would put its other listeners in the wrapper too.
    fn adds_one_listener(&self, call: &Spot) -> Result<(), Refusal> {
        let all = self.graph.summary.registrations.iter().filter(|it| it.call == *call);
        let pairs =
            all.flat_map(|it| it.listeners.iter().map(move |listener| (&it.event, listener)));
        match BTreeSet::from_iter(pairs).len() {
            1 => Ok(()),
            _ => Err(format!("the call at {} adds other listeners too", self.place(call))),
        }
    }

    /// Whether each call of it is by the browser, for events that give the same arguments.
    fn is_only_a_listener(&self, function: &Spot) -> Result<(), Refusal> {
        let summary = self.graph.summary;
        let (runs, registrations) = (
            self.graph.runs_of(&function.file, Some(function.span)),
            summary.registrations_of(function),
        );
        let is_by_browser = |run: &_| {
            let callers = self.graph.callers(*run);
            !callers.is_empty()
                && callers.iter().all(|(_, it)| matches!(it, Entry::Event | Entry::Message))
        };
        let arguments = Vec::from_iter(
            registrations
                .iter()
                .map(|it| listener::arguments(&it.event).filter(|_| !it.shifts_arguments)),
        );
        if runs.iter().all(is_by_browser)
            && arguments
                .first()
                .is_some_and(|first| first.is_some() && arguments.iter().all(|it| it == first))
        {
            return Ok(());
        }
        Err(format!("the listener at {} has other callers too", self.place(function)))
    }

    fn has_room_for_an_argument(&self, function: &Spot) -> Result<(), Refusal> {
        let summary = self.graph.summary;
        let runs = self.graph.runs_of(&function.file, Some(function.span));
        let file = self.sources.file(&function.file);
        let room = file.filter(|it| !mentions(&it.text[function.span.range()], "arguments"));
        let room = room.and_then(|it| it.signature(function.span)).map(|it| it.parameters.len());
        let fits = |run: &_| {
            let callers = self.graph.callers(*run);
            summary.run(*run).arguments.zip(room).is_some_and(|(given, room)| given <= room)
                && !callers.is_empty()
                && callers.iter().all(|(_, entry)| *entry == Entry::Call)
        };
        if !runs.is_empty() && runs.iter().all(fits) {
            return Ok(());
        }
        Err(format!("not every caller of the function at {} is known", self.place(function)))
    }

    fn calls_only(&self, call: &Spot, functions: &[Spot]) -> Result<(), Refusal> {
        let function =
            self.sources.file(&call.file).and_then(|it| it.outline().function_at(call.span));
        let runs = self.graph.runs_of(&call.file, function);
        let acts = Vec::from_iter(
            runs.iter().flat_map(|it| self.graph.acts(*it)).filter(|(_, it)| it.span == call.span),
        );
        let is_expected = |(_, act): &(_, &Act)| match act.deed {
            Deed::Calls(callee, _) => {
                self.graph.function(callee).is_some_and(|it| functions.contains(&it))
            }
            Deed::Causes(_) | Deed::Settles(_) | Deed::Stores(..) => false,
            _ => true,
        };
        if !acts.is_empty() && acts.iter().all(is_expected) {
            return Ok(());
        }
        Err(format!("the call at {} may be of other functions too", self.place(call)))
    }

    /// A listener that is registered in a wrapper must be removed in the same one.
    fn listeners_can_be_removed(&self, guard: &Guard) -> Result<(), Refusal> {
        if guard.wraps.is_empty() {
            return Ok(());
        }
        let package = self.sources.package;
        let listens = |path: &&str| package.text(path).is_some_and(|it| it.contains("Listener"));
        let files = authors_scripts(package).filter(listens);
        let files = Vec::from_iter(files.filter_map(|path| Some((path, self.sources.file(path)?))));
        for (path, file) in &files {
            let plain = file.outline().listenings.iter().filter(|it| !it.adds).count();
            if file.text.matches("removeListener").count()
                + file.text.matches("hasListener(").count()
                > plain
            {
                return Err(format!("{path} removes listeners in a way that cannot be followed"));
            }
        }
        let is_edited = |path: &str, call: &Listening| {
            let mut edits =
                guard.changes.iter().filter(|(it, _)| it == path).flat_map(|(_, it)| it);
            edits.any(|it| it.at == call.listener.end)
        };
        let calls = files.iter().flat_map(|(path, file)| {
            file.outline().listenings.iter().map(|it| (*path, it, it.words(&file.text)))
        });
        let (wrapped, others): (Vec<_>, Vec<_>) =
            calls.partition(|(path, it, _)| is_edited(path, it));
        let last = |words: &'_ str| words.rsplit('.').next().map(str::to_owned);
        for (path, removal, words) in others.iter().filter(|(_, it, _)| !it.adds) {
            let is_of_another = others.iter().any(|(_, it, added)| it.adds && added == words);
            let may_be_it = |(_, _, (event, listener)): &(_, _, (&str, &str))| {
                last(event) == last(words.0) || last(listener) == last(words.1)
            };
            if !is_of_another && wrapped.iter().any(may_be_it) {
                let place = self.place(&Spot { file: (*path).to_owned(), span: removal.call });
                return Err(format!("the listener may be removed at {place}"));
            }
        }
        Ok(())
    }
}
