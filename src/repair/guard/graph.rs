//! Questions about the analysis's summary: who calls a run, and what all comes of an act.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::flow::Spot;
use crate::flow::summary::{
    Act, Change, Deed, Effect, Entry, Holder, Reading, Registration, Run, RunId, Slot, Summary,
    may_be_same_key,
};
use crate::platform::{Context, Store, listener};
use crate::script::Span;

/// Code that leads to more runs than this is taken to do anything.
const MAX_RUNS: usize = 4000;

pub(super) struct Graph<'s> {
    pub(super) summary: &'s Summary,
    is_live: Vec<bool>,
    /// By file and function.
    runs: FxHashMap<(&'s str, Option<Span>), Vec<RunId>>,
    callers: Vec<Vec<(RunId, Entry)>>,
    accesses: FxHashMap<Holder, Vec<Step<'s>>>,
    recalls: Vec<Step<'s>>,
    removals: Vec<(Step<'s>, Slot)>,
}

/// An act, with the run that it is of.
pub(super) type Step<'s> = (RunId, &'s Act);

/// Some acts, and all those of the runs that they call.
#[derive(Default)]
pub(super) struct Reach<'s> {
    pub(super) steps: Vec<Step<'s>>,
    pub(super) called: FxHashSet<RunId>,
    /// Where the analysis left something out, if it did.
    pub(super) partial: Option<RunId>,
}

impl<'s> Graph<'s> {
    pub(super) fn new(summary: &'s Summary) -> Self {
        let mut callers = vec![Vec::new(); summary.runs.len()];
        let mut accesses = FxHashMap::<_, Vec<_>>::default();
        let (mut recalls, mut removals) = (Vec::new(), Vec::new());
        let is_live = live_runs(summary);
        for (id, run) in (0..).zip(&summary.runs).filter(|(id, _)| is_live[*id as usize]) {
            for act in &run.acts {
                if let Deed::Writes(slot, _, Change::Take) = act.deed {
                    removals.push(((id, act), slot));
                }
                match act.deed {
                    Deed::Calls(callee, entry) => callers[callee as usize].push((id, entry)),
                    Deed::Reads(slot, _) | Deed::Writes(slot, ..) => {
                        accesses.entry(slot.holder).or_default().push((id, act));
                    }
                    Deed::Recalls(_) => recalls.push((id, act)),
                    _ => {}
                }
            }
        }
        let mut runs = FxHashMap::<_, Vec<_>>::default();
        for (id, run) in (0..).zip(&summary.runs) {
            runs.entry((summary.file_of(id), run.function)).or_default().push(id);
        }
        Self { summary, is_live, runs, callers, accesses, recalls, removals }
    }

    /// The runs of a function, or of the file's top level.
    pub(super) fn runs_of(&self, file: &str, function: Option<Span>) -> Vec<RunId> {
        let all = self.runs.get(&(file, function)).cloned().unwrap_or_default();
        let live = Vec::from_iter(all.iter().copied().filter(|it| self.is_live[*it as usize]));
        if live.is_empty() { all } else { live }
    }

    pub(super) fn is_live(&self, run: RunId) -> bool {
        self.is_live[run as usize]
    }

    /// Empty for a top level, and for a function whose callers are not known.
    pub(super) fn callers(&self, run: RunId) -> &[(RunId, Entry)] {
        match &self.callers[run as usize][..] {
            [] => self.summary.run(run).caller.as_slice(),
            all => all,
        }
    }

    pub(super) fn acts(&self, run: RunId) -> impl Iterator<Item = Step<'s>> + use<'s> {
        self.summary.run(run).acts.iter().map(move |act| (run, act))
    }

    /// The slots that `run` reads within `span`.
    pub(super) fn reads_in(
        &self,
        run: RunId,
        span: Span,
    ) -> impl Iterator<Item = (Slot, Reading)> + use<'s> {
        self.acts(run).filter_map(move |(_, act)| match act.deed {
            Deed::Reads(slot, reading) if span.contains(act.span) => Some((slot, reading)),
            _ => None,
        })
    }

    /// All reads and writes that may be of `slot`.
    pub(super) fn accesses(&self, slot: Slot) -> impl Iterator<Item = Step<'s>> + use<'_, 's> {
        let overlaps = move |(_, act): &Step<'_>| matches!(act.deed, Deed::Reads(it, _) | Deed::Writes(it, ..) if it.overlaps(slot));
        self.accesses.get(&slot.holder).into_iter().flatten().copied().filter(overlaps)
    }

    /// All reads of a key of storage.
    pub(super) fn recalls(&self, key: u32) -> impl Iterator<Item = Step<'s>> + use<'_, 's> {
        let is_of_it = move |(_, act): &Step<'_>| matches!(act.deed, Deed::Recalls(it) if may_be_same_key(it, key));
        self.recalls.iter().copied().filter(is_of_it)
    }

    /// All that takes something out of an object, with that.
    pub(super) fn removals(&self) -> impl Iterator<Item = (Step<'s>, Slot)> + use<'_, 's> {
        self.removals.iter().copied()
    }

    /// Whether some content script may change the page that it is in.
    pub(super) fn pages_are_changed(&self) -> bool {
        let scripts = self.summary.runs.iter().filter(|run| run.context == Context::Content);
        scripts.flat_map(|run| &run.acts).any(|act| {
            matches!(act.deed, Deed::Causes(Effect::Draws | Effect::Navigates | Effect::Unknown))
        })
    }

    pub(super) fn spot(&self, run: RunId, span: Span) -> Spot {
        Spot { file: self.summary.file_of(run).to_owned(), span }
    }

    pub(super) fn function(&self, run: RunId) -> Option<Spot> {
        Some(self.spot(run, self.summary.run(run).function?))
    }

    /// The runs that the browser starts, and that lead to one of `runs`.
    pub(super) fn handlers(&self, runs: &[RunId]) -> Vec<RunId> {
        let (mut seen, mut pending) = (FxHashSet::from_iter(runs.iter().copied()), runs.to_vec());
        let mut handlers = Vec::new();
        while let Some(run) = pending.pop() {
            let callers = self.callers(run);
            let (starts, calls): (Vec<_>, Vec<_>) =
                callers.iter().partition(|(caller, entry)| self.starts_a_handler(*caller, *entry));
            handlers.extend((callers.is_empty() || !starts.is_empty()).then_some(run));
            pending.extend(
                calls.into_iter().map(|(it, _): &(RunId, Entry)| *it).filter(|it| seen.insert(*it)),
            );
        }
        handlers
    }

    /// The registrations of the listeners that lead to one of `runs`.
    pub(super) fn registrations(&self, runs: &[RunId]) -> Vec<&'s Registration> {
        let functions =
            Vec::from_iter(self.handlers(runs).into_iter().filter_map(|it| self.function(it)));
        let leads_there = |it: &&Registration| it.listeners.iter().any(|it| functions.contains(it));
        self.summary.registrations.iter().filter(leads_there).collect()
    }

    /// Those for the events of the same APIs, which the browser sends in an order that code may count on.
    pub(super) fn in_step_with(&self, some: &[&Registration]) -> Vec<&'s Registration> {
        let is_in_step = |other: &&Registration| {
            some.iter().any(|it| it.event.split('.').next() == other.event.split('.').next())
        };
        self.summary.registrations.iter().filter(is_in_step).collect()
    }

    /// Whether `event` leads to `run`, and no other does.
    pub(super) fn only_hears(&self, run: RunId, event: &str) -> bool {
        let registrations = self.registrations(&[run]);
        !registrations.is_empty() && registrations.iter().all(|it| it.event == event)
    }

    pub(super) fn is_in_own_page(&self, run: RunId) -> bool {
        is_own_page(self.summary.run(run).context)
    }

    /// A listener that is added on the way is not followed: its events are others.
    pub(super) fn reach(&self, steps: impl IntoIterator<Item = Step<'s>>) -> Reach<'s> {
        self.reach_where(steps, |_| true)
    }

    /// The same, through the calls that are `followed`.
    pub(super) fn reach_where(
        &self,
        steps: impl IntoIterator<Item = Step<'s>>,
        followed: impl Fn(Step<'_>) -> bool,
    ) -> Reach<'s> {
        let mut reach = Reach { steps: Vec::from_iter(steps), ..Reach::default() };
        let mut next = 0;
        while let Some(&(run, act)) = reach.steps.get(next) {
            next += 1;
            let Deed::Calls(callee, entry) = act.deed else { continue };
            let is_other_event =
                entry == Entry::Event || (entry == Entry::Timer && !self.summary.run(run).is_event);
            if is_other_event || !followed((run, act)) || !reach.called.insert(callee) {
                continue;
            }
            if self.summary.run(callee).is_partial || reach.called.len() > MAX_RUNS {
                reach.partial.get_or_insert(callee);
            }
            if reach.called.len() <= MAX_RUNS {
                reach.steps.extend(self.acts(callee));
            }
        }
        reach
    }

    /// `handlers` and all that they call or send to, without the listeners that they add.
    pub(super) fn same_event(&self, handlers: &[RunId]) -> FxHashSet<RunId> {
        let (mut seen, mut pending) =
            (FxHashSet::from_iter(handlers.iter().copied()), handlers.to_vec());
        while let Some(run) = pending.pop() {
            for (_, act) in self.acts(run) {
                if let Deed::Calls(callee, entry) = act.deed
                    && (entry == Entry::Message || !self.starts_a_handler(run, entry))
                    && seen.insert(callee)
                {
                    pending.push(callee);
                }
            }
        }
        seen
    }

    /// Whether the handler is in one of the extension's own pages, or only such pages send to it.
    /// Its keyword in the address bar counts as one.
    pub(super) fn serves_own_pages(&self, handler: RunId) -> bool {
        let is_page = |run| self.is_in_own_page(run);
        let callers = self.callers(handler);
        is_page(handler)
            || self.is_for_searches(handler)
            || (!callers.is_empty()
                && callers.iter().all(|(run, entry)| *entry == Entry::Message && is_page(*run)))
    }

    /// One that looks at the tab in front does more than search the record.
    fn is_for_searches(&self, handler: RunId) -> bool {
        let all =
            self.function(handler).map(|it| self.summary.registrations_of(&it)).unwrap_or_default();
        let is_about_a_tab = |(_, act): &Step<'_>| {
            matches!(act.deed, Deed::Locates(..) | Deed::Reads(_, Reading::ById))
        };
        !all.is_empty()
            && all.iter().all(|it| listener::is_a_search(&it.event))
            && !self.reach(self.acts(handler)).steps.iter().any(is_about_a_tab)
    }

    fn starts_a_handler(&self, caller: RunId, entry: Entry) -> bool {
        let caller = self.summary.run(caller);
        match entry {
            Entry::Event | Entry::Message => true,
            Entry::Timer => !caller.is_event,
            // As a listener for clicks is.
            Entry::Later => !caller.context.is_shared(),
            Entry::Call | Entry::Callback | Entry::Answer => false,
        }
    }
}

/// A run that no call leads to any more was for values that have since grown.
fn live_runs(summary: &Summary) -> Vec<bool> {
    let is_root = |run: &Run| matches!(run.caller, None | Some((_, Entry::Event)));
    let mut is_live = Vec::from_iter(summary.runs.iter().map(is_root));
    let mut pending = Vec::from_iter(summary.runs.iter().filter(|it| is_root(it)));
    while let Some(run) = pending.pop() {
        for act in &run.acts {
            if let Deed::Calls(callee, _) = act.deed
                && !std::mem::replace(&mut is_live[callee as usize], true)
            {
                pending.push(summary.run(callee));
            }
        }
    }
    is_live
}

pub(super) fn is_own_page(context: Context) -> bool {
    matches!(context, Context::Popup | Context::Options | Context::Page)
}

/// Whether what is kept there does nothing until the extension reads it.
pub(super) fn is_passive(store: Store) -> bool {
    use Store::{History, Memory, Network, NetworkCache, StorageLocal, StorageSync};
    store.is_web_storage()
        || matches!(store, StorageLocal | StorageSync | Memory | History | Network | NetworkCache)
}

/// Whether no event and no content script has any effect, and no page one beyond itself.
pub(crate) fn does_nothing_but_record(summary: &Summary) -> bool {
    let blocks = summary
        .registrations
        .iter()
        .filter(|it| !it.event.contains(".onMessage") && listener::takes_an_answer(&it.event));
    let mut blockers =
        blocks.flat_map(|it| &it.listeners).flat_map(|it| summary.runs_of(&it.file, Some(it.span)));
    let only_records = |run: &Run| {
        let is_harmless = |act: &Act| match act.deed {
            Deed::Causes(Effect::Draws | Effect::Unknown) if is_own_page(run.context) => true,
            Deed::Causes(_) => false,
            Deed::Stores(store, _) => is_passive(store),
            _ => true,
        };
        let adds_a_listener =
            |act: &Act| summary.registrations.iter().any(|it| it.call.span == act.span);
        !run.is_partial && run.acts.iter().all(|it| is_harmless(it) || adds_a_listener(it))
    };
    !blockers.any(|it| summary.run(it).returns)
        && summary.runs.iter().filter(|it| it.is_event).all(only_records)
}
