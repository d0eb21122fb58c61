//! What exploring is after, and how it tells that it has got there.

use crate::finding::{Place, Store};
use crate::flow::Spot;
use crate::package::Package;
use crate::platform::Context;
use crate::script::{Span, line_and_column, offset_of};

/// On a longer line, such as a minified one, sharing the line says nothing.
const LONGEST_LINE: u32 = 200;

/// In bytes: some twenty lines.
const LEAD_UP: usize = 800;

pub(crate) struct Aims {
    pub(crate) suspected: Vec<Aim>,
    /// The sinks that need no more showing.
    pub(crate) settled: Vec<Spot>,
    /// Whether to go on, for leaks that nobody suspects, once the suspected ones are reached.
    pub(crate) is_open_ended: bool,
    /// Whether to go on when many tries have come no nearer to any.
    pub(crate) is_patient: bool,
}

/// A leak that the analysis suspects, or other code that has to run for a private window.
pub(crate) struct Aim {
    pub(crate) sink: Spot,
    /// `None` unless it is a leak.
    pub(crate) store: Option<Store>,
    pub(crate) context: Context,
    /// Where the data passes on its way there.
    pub(crate) path: Vec<Spot>,
    /// Of its flows, as in `tabs.onUpdated` or `popup.click`.
    pub(crate) sources: Vec<String>,
    pub(crate) is_opt_in: bool,
}

impl Aim {
    /// No call shows that a variable keeps something, so reaching its statement has to do.
    pub(super) fn only_has_to_run(&self) -> bool {
        self.store.is_none_or(|it| it == Store::Memory)
    }

    pub(super) fn spots(&self) -> impl Iterator<Item = &Spot> {
        self.path.iter().chain([&self.sink])
    }

    /// The code just before each step, which has the conditions on it and where it is registered.
    pub(super) fn lead_up(&self, package: &Package) -> String {
        let before = |spot: &Spot| {
            let text = package.text(&spot.file)?;
            let code = text.get(..spot.span.start as usize)?;
            Some(code[code.floor_char_boundary(code.len().saturating_sub(LEAD_UP))..].to_owned())
        };
        self.spots().filter_map(before).collect()
    }

    pub(super) fn has_source(&self, start: &str) -> bool {
        self.sources.iter().any(|it| it.starts_with(start))
    }

    pub(super) fn passes_through(&self, file: &str, function: Span) -> bool {
        self.spots().any(|spot| spot.file == file && function.contains(spot.span))
    }
}

impl Aims {
    /// The source of each flow and the start of the code at each step, which name its events.
    pub(super) fn code(&self, package: &Package) -> String {
        let start = |spot: &Spot| {
            let text = package.text(&spot.file)?;
            let code = text.get(spot.span.start as usize..)?;
            Some(format!("{}\n", &code[..code.floor_char_boundary(LONGEST_LINE as usize / 2)]))
        };
        let sources = self.suspected.iter().flat_map(|it| &it.sources).map(|it| format!("{it}\n"));
        self.suspected.iter().flat_map(Aim::spots).filter_map(start).chain(sources).collect()
    }
}

/// Whether a call at `place` is the one that `sink` spans.
pub(super) fn is_at(sink: &Spot, place: &Place, package: &Package) -> bool {
    let Some(text) = package.text(&place.file).filter(|_| sink.file == place.file) else {
        return false;
    };
    let at = offset_of(&text, place.line, place.column);
    let (line, column) = line_and_column(&text, sink.span.start);
    sink.span.contains(Span { start: at, end: at })
        || (line == place.line && column.max(place.column) < LONGEST_LINE)
}
