//! The calls that hand something to a store.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use url::Url;

use crate::Error;
use crate::browser::{Action, Form, Marker, Match, Mode, Search, Step};
use crate::finding::{Place, Store};
use crate::repair::guard::{Listener, Traced, TracedCall};
use crate::script::checkpoint;
use crate::trace::calls::Time;
use crate::trace::event::ProbeEvent;
use crate::trace::play::{Cue, Observer, Period, Scene};

/// Bounds what a hostile extension can make us hold.
const MOST_BYTES_OF_VALUES: usize = 128 << 20;

#[derive(Default)]
pub(in crate::trace) struct Calls {
    /// In the order of their reports.
    writes: Vec<Option<Write>>,
    /// Their places there, by the number that the probe gave each.
    places: BTreeMap<u64, usize>,
    /// Those that had a private marker, and failed.
    pub(in crate::trace) refused: BTreeSet<(Place, Store)>,
    listeners: Vec<Listener>,
    bytes: usize,
    /// The phases in which the user made a bookmark.
    bookmarked: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(in crate::trace) struct Write {
    /// From the site outwards. Empty if no frame is the extension's.
    pub(in crate::trace) stack: Vec<Place>,
    pub(in crate::trace) store: Store,
    pub(in crate::trace) time: Time,
    pub(in crate::trace) period: Period,
    /// Whether a private window was open, or had been.
    pub(in crate::trace) follows_private: bool,
    /// Whether it was made by a private context, or by a shared one while a private window was in use.
    pub(in crate::trace) is_for_private: bool,
    pub(in crate::trace) is_in_private_context: bool,
    /// Whether it is known to reach the disk, even if a later write hides that from our search.
    pub(in crate::trace) is_sure: bool,
    /// Whether its arguments ask the browser to keep nothing.
    pub(in crate::trace) is_fleeting: bool,
    /// Whether it followed the use of one of the extension's own buttons, menus or shortcuts.
    pub(in crate::trace) is_requested: bool,
    /// Whether the value looks encrypted, compressed or encoded.
    pub(in crate::trace) is_opaque: bool,
    /// Whether the options page made it. That is private data only if it names a site.
    pub(in crate::trace) is_setting: bool,
    /// Whether its context had just drawn a random number.
    pub(in crate::trace) follows_a_draw: bool,
    /// The kinds of window whose markers it had just turned into bytes, or hashed or encrypted.
    pub(in crate::trace) digested: Vec<Mode>,
    pub(in crate::trace) markers: Vec<(Marker, Form)>,
    /// Those that it puts a private marker under, if its store has keys.
    pub(in crate::trace) keys: Vec<String>,
    /// The call's arguments, as JSON.
    pub(in crate::trace) value: String,
}

impl Calls {
    /// Without those that failed.
    pub(in crate::trace) fn writes(&self) -> impl Iterator<Item = &Write> + Clone {
        self.writes.iter().flatten()
    }

    /// Whether a marker in a file of these stores may be of a bookmark that the user made.
    pub(in crate::trace) fn has_bookmarked(&self, marker: Marker, stores: &[Store]) -> bool {
        stores.contains(&Store::Bookmarks) && self.bookmarked.contains(&marker.phase)
    }

    /// With the calls that `is_leak` picks.
    pub(in crate::trace) fn traced(&self, is_leak: impl Fn(&Write) -> bool) -> Traced {
        let call = |it: &Write| TracedCall {
            store: it.store,
            stack: it.stack.clone(),
            is_in_private_context: it.is_in_private_context,
        };
        let calls = self.writes().filter(|it| is_leak(it)).map(call).collect();
        Traced { calls, listeners: self.listeners.iter().cloned().collect() }
    }
}

impl Write {
    /// The innermost frame that the extension's author wrote, or failing that, a library's.
    pub(in crate::trace) fn site(&self) -> Option<&Place> {
        self.stack.first()
    }

    /// What it asks a server for, if it is a request.
    pub(in crate::trace) fn address(&self) -> Option<Url> {
        let arguments = (self.store == Store::NetworkCache).then_some(&self.value)?;
        let arguments: Vec<Value> = serde_json::from_str(arguments).ok()?;
        let mut address = arguments.iter().find_map(|it| Url::parse(it.as_str()?).ok())?;
        address.set_fragment(None);
        Some(address)
    }

    pub(in crate::trace) fn has_private_marker(&self) -> bool {
        self.markers.iter().any(|(marker, _)| marker.mode == Mode::Private)
    }

    /// A bookmark that the user asked for is no breach.
    pub(in crate::trace) fn is_excused(&self) -> bool {
        self.store.is_users_own() && self.is_requested
    }
}

impl Observer for Calls {
    fn notice(&mut self, cue: &Cue, scene: &mut Scene) -> Result<(), Error> {
        if let Cue::Acting(Action::Step(_, Step::Bookmark {})) = cue {
            self.bookmarked.push(scene.phase);
        }
        let Cue::Event(event) = cue else { return Ok(()) };
        match event {
            ProbeEvent::Write {
                id,
                store,
                at,
                sure,
                needles,
                stack,
                private,
                side,
                opaque,
                setting,
                fleeting,
                drawn,
                digested,
                value,
            } => {
                let Some(store) = Store::with_id(store) else { return Ok(()) };
                self.bytes += value.0.len();
                self.places.insert(*id, self.writes.len());
                let markers = scene.markers_of(needles);
                let is_marked = markers.iter().any(|(it, _)| it.mode == Mode::Private);
                self.writes.push(Some(Write {
                    stack: scene.build.stack(stack),
                    store,
                    time: at.saturating_mul(1000),
                    period: scene.period,
                    follows_private: scene.has_been_private,
                    is_for_private: side.unwrap_or(scene.mode()) == Mode::Private,
                    is_in_private_context: *private,
                    is_sure: *sure,
                    is_fleeting: *fleeting,
                    is_requested: scene.is_using_extension,
                    is_opaque: *opaque,
                    is_setting: *setting,
                    follows_a_draw: *drawn,
                    digested: scene.markers_of(digested).iter().map(|it| it.0.mode).collect(),
                    markers,
                    keys: if is_marked {
                        private_keys(store, &value.0, scene.search)
                    } else {
                        Vec::new()
                    },
                    value: match self.bytes <= MOST_BYTES_OF_VALUES {
                        true => value.0.clone(),
                        false => String::new(),
                    },
                }));
            }
            ProbeEvent::Failed { id } => {
                let write = self.places.remove(id).and_then(|place| self.writes[place].take());
                let write = write.filter(Write::has_private_marker);
                self.refused.extend(write.and_then(|it| Some((it.site()?.clone(), it.store))));
            }
            ProbeEvent::Listener { path, source } => {
                let source = checkpoint::strip(source);
                self.listeners.push(Listener { event: path.clone(), source });
            }
            _ => {}
        }
        Ok(())
    }
}

/// All the keys of a write, if its marker is in a part that was not reported.
fn private_keys(store: Store, arguments: &str, search: &Search) -> Vec<String> {
    let arguments = || serde_json::from_str::<Value>(arguments).unwrap_or_default();
    let entries = match store {
        Store::StorageLocal | Store::StorageSync => arguments()[0].as_object().cloned(),
        Store::LocalStorage => return Vec::from_iter(arguments()[0].as_str().map(str::to_owned)),
        _ => None,
    };
    let (marked, others): (Vec<_>, Vec<_>) =
        entries.into_iter().flatten().partition(|(key, value)| {
            search.find(format!("{key} {value}").as_bytes()).any(Match::is_private)
        });
    if marked.is_empty() { others } else { marked }.into_iter().map(|(key, _)| key).collect()
}
