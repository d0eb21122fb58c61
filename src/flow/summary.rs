//! What each function was seen to do, and where. Guards are proven safe against this.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Spot;
pub(crate) use super::engine::Entry;
use super::names::Name;
use crate::platform::{Context, Store};
use crate::script::Span;

/// An index into [`Summary::runs`].
pub(crate) type RunId = u32;

#[derive(Debug, Default)]
pub(crate) struct Summary {
    pub(crate) files: Vec<String>,
    pub(crate) runs: Vec<Run>,
    pub(crate) registrations: Vec<Registration>,
    /// The writes to long-lived state whose data is later given to a tab, or to an API that acts on one.
    pub(crate) used_writes: Vec<Spot>,
    /// The objects that are a part of something that is stored.
    pub(crate) saved: FxHashSet<Holder>,
    /// The objects that are read from storage.
    pub(crate) stored: FxHashMap<Holder, Stored>,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Stored {
    /// The number of its key, if that is known.
    pub(crate) key: Option<u32>,
    /// Whether it is all that a fixed key holds, and not an entry of a record.
    pub(crate) is_whole: bool,
    /// Whether it is whole, and a number is added to it or taken from it.
    pub(crate) is_counted: bool,
}

/// One function, for one class of calls to it.
#[derive(Debug)]
pub(crate) struct Run {
    /// An index into [`Summary::files`].
    pub(crate) file: u32,
    /// `None` for a script's top level.
    pub(crate) function: Option<Span>,
    pub(crate) context: Context,
    /// The first call. `None` for a top level, and for a function whose callers are not known.
    pub(crate) caller: Option<(RunId, Entry)>,
    /// False while the background starts.
    pub(crate) is_event: bool,
    /// How many it is given. `None` if that is not known.
    pub(crate) arguments: Option<usize>,
    /// Whether it may return something. An async function does if its promise has a value.
    pub(crate) returns: bool,
    /// Whether the analysis left some of it out, so that it may do more than its acts.
    pub(crate) is_partial: bool,
    pub(crate) acts: Vec<Act>,
}

/// A call of `addListener`.
#[derive(Debug)]
pub(crate) struct Registration {
    pub(crate) call: Spot,
    /// Such as `tabs.onUpdated`, or [`PORT_MESSAGE`].
    pub(crate) event: String,
    /// Whether it is made while the background starts.
    pub(crate) is_at_start: bool,
    /// Whether the listener has arguments bound in front of the event's.
    pub(crate) shifts_arguments: bool,
    pub(crate) listeners: Vec<Spot>,
}

pub(crate) const PORT_MESSAGE: &str = "port.onMessage";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Act {
    pub(crate) span: Span,
    /// Whether a test of the author's keeps private events from it.
    pub(crate) is_guarded: bool,
    pub(crate) deed: Deed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Deed {
    Calls(RunId, Entry),
    Causes(Effect),
    /// Resolves a promise, or answers a message.
    Settles(Birth),
    /// With whether private data may be among what is stored.
    Stores(Store, bool),
    /// Stores something under the key with this number. All keys that are private data have one.
    Files(u32),
    /// Removes such a key, or stores nothing but `null` or the like under it.
    Empties(u32),
    /// Stores this object as all that a key holds.
    Saves(Holder),
    /// Reads such a key from storage.
    Recalls(u32),
    /// Asks a database or a cache for one entry.
    LooksUp(Store),
    /// Changes what is stored under such a key, in another way than by adding private data.
    Amends(Amendment, Option<u32>),
    /// The write at the same place goes to the entry for a tab or a window.
    FilesByTab,
    /// Gets private data from the browser or from a page.
    Obtains,
    /// Activates, closes or changes a tab by an id that is not the event's.
    Steers,
    /// Cancels a timer.
    Cancels,
    /// Makes any call, in a listener for messages. Its branches for other messages have none.
    Passes,
    /// Removes something from storage.
    Erases,
    Writes(Slot, Birth, Change),
    /// Changes one of the browser's objects in place, such as a URL or a request's headers.
    Alters,
    Reads(Slot, Reading),
    /// Takes one element from a list of both modes.
    Picks,
    /// Reads the elements of such a list in any other way.
    Walks,
    /// Reads the data of a tab, or asks that tab for some.
    Sees(Origin<(u32, u32)>),
    /// Reads the address of a tab. With whether that is the event's tab, and so none of a list.
    Locates(Origin<(u32, u32)>, bool),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Amendment {
    /// Takes an entry out, or all of them.
    Removes,
    /// Sets a flag or a fixed word, as a setting is.
    Chooses,
}

/// Something that a user or another program would miss.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Answers,
    UsesApi,
    /// Changes the icon, badge or title of the extension's button.
    Decorates,
    /// Closes, opens or reloads a tab, sends it elsewhere, or opens one of the extension's pages.
    Navigates,
    Draws,
    Sends,
    /// Sets an alarm.
    Schedules,
    /// A call of code that the analysis does not know.
    Unknown,
}

/// A variable that several functions share, or a part of an object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub(crate) holder: Holder,
    /// The number of a property's name. `None` for a variable, and for the entries of a collection.
    pub(crate) part: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Holder {
    Variable(u32),
    Object(u32),
}

/// Where a variable or an object comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Birth {
    /// In the same event, at this offset.
    Made(RunId, u32),
    /// An earlier event has put it in a collection.
    Entry,
    /// It is long-lived, and all events see the same one.
    Shared,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Change {
    /// Puts private data there.
    Record,
    /// Puts the id of a tab or window there.
    Id,
    /// Puts a function there, for other code to call.
    Defer,
    Take,
    /// Puts `null` or `undefined` there.
    Clear,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    /// Looks up the entry for the event's own address or the like.
    ByData,
    /// Looks up the entry for the event's own tab or window.
    ById,
    Other,
}

/// Which tab something is about. Two values with the same origin are about the same tab.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin<Place> {
    /// The one that a content script runs in.
    Page,
    /// The one that an event or a query gives, by the end of the call of `addListener` or the query.
    Call(Place),
}

impl Summary {
    pub(crate) fn run(&self, id: RunId) -> &Run {
        &self.runs[id as usize]
    }

    pub(crate) fn file_of(&self, id: RunId) -> &str {
        &self.files[self.run(id).file as usize]
    }

    /// The runs of a function, or of the file's top level.
    pub(crate) fn runs_of(&self, file: &str, function: Option<Span>) -> Vec<RunId> {
        let is_it = |id: &RunId| self.run(*id).function == function && self.file_of(*id) == file;
        (0..self.runs.len() as RunId).filter(is_it).collect()
    }

    pub(crate) fn registrations_of(&self, function: &Spot) -> Vec<&Registration> {
        self.registrations.iter().filter(|it| it.listeners.contains(function)).collect()
    }
}

/// Whether a read of one storage key may get what was written under another. A key that is not known
/// is taken for any that is computed.
pub(crate) fn may_be_same_key(read: u32, written: u32) -> bool {
    read == written || (read == Name::ANY.number() && Name::is_computed(written))
}

/// Whether it is made from a tab's id.
pub(crate) fn is_key_of_a_tab(key: u32) -> bool {
    key == Name::BY_ID.number()
}

pub(crate) fn is_fixed_key(key: u32) -> bool {
    !Name::is_computed(key)
}

impl Slot {
    /// An entry under an unknown key may be any property.
    pub(crate) fn overlaps(self, other: Self) -> bool {
        self.holder == other.holder && self.part.zip(other.part).is_none_or(|(a, b)| a == b)
    }

    pub(crate) fn is_collection(self) -> bool {
        matches!(self.holder, Holder::Object(_)) && self.part.is_none()
    }
}
