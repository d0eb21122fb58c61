//! The guard repair: the smallest readable edits that keep private data from the sink, and from
//! long-lived state.
//!
//! Guards are [proposed](place), the most natural first, and one is taken only once it is
//! [proven](proof) safe. The analysis names one path to each sink. So guards are added in rounds, each
//! followed by an analysis of the result, until no path is left or none can be guarded. That last
//! analysis is also the proof that the output passes `check`.

mod code;
mod condition;
mod graph;
mod list;
mod outline;
mod page_tests;
mod path;
mod place;
mod proof;
mod rounds;
mod signature;
mod skip;
mod sources;
mod syntax;
mod traced;

use serde::{Deserialize, Serialize};

pub(crate) use self::graph::does_nothing_but_record;
pub(crate) use self::place::legacy::Method;
pub(crate) use self::rounds::{Guarded, Planner};
pub(crate) use self::traced::{Listener, Traced, TracedCall};
use crate::flow::route::{Hop, Witness};
use crate::flow::{Leak, Spot};
use crate::script::{Insertion, Span};

/// Edits in the author's text that close one path, and what is claimed of them.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Guard {
    /// Each group is one change, whose insertions belong together.
    pub(crate) changes: Vec<(String, Vec<Insertion>)>,
    /// The file and the function whose code is skipped. `None` is the top level.
    function: (String, Option<Span>),
    skips: Skips,
    /// The code that the test decides on.
    covers: Spot,
    /// `None` for a filter, which tests each element.
    witness: Option<Witness>,
    /// The function in which the witness is read.
    listener: Option<Spot>,
    /// The call that the witness is first passed to, if it is passed down, and the function it is in.
    passed_to: Option<(Spot, Option<Span>)>,
    /// The calls of `addListener` that are given another function than before.
    wraps: Vec<Spot>,
    helper: Option<Helper>,
}

impl Guard {
    /// Whether it skips the making of an entry, and lets the write of the whole record go ahead.
    fn skips_only_an_entry(&self, leak: &Leak) -> bool {
        let routes = std::iter::successors(Some(&leak.route), |it| it.next.as_deref());
        let is_covered = |hop: &Hop| {
            hop.spot.file == self.covers.file && self.covers.span.contains(hop.spot.span)
        };
        matches!(self.skips, Skips::Code | Skips::Write(_))
            && !routes.flat_map(|it| &it.hops).any(is_covered)
    }
}

/// What happens to the code that a guard covers, for private data.
#[derive(Debug, Clone, PartialEq)]
enum Skips {
    /// It does not run.
    Code,
    /// It is the rest of its function, which returns nothing instead.
    Rest,
    /// It is a write that runs with a stand-in for this part of it, and so keeps nothing.
    Write(Span),
    /// It tells a clock which tab is in front, and runs with `null` for these parts, as for no tab.
    Tab(Vec<Span>),
    /// It is the listener in this call of `addListener`, and is not called.
    Listener(Spot),
    /// It is a query, whose answer loses its private elements.
    Elements,
    /// It is the author's test of a tab, and comes out as it does for a page that is not recorded.
    Branch,
    /// It is a request, which is made all the same, but is not cached.
    Cache,
}

/// Files that are added for guards that have nothing but a tab's id to go by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Helper {
    Tabs,
    /// For a background that the browser suspends, and that then has to learn the tabs again.
    TabsAfterWaking,
    /// The runtime of a legacy add-on's session repair, which the edits import.
    LegacySession,
}

impl Helper {
    /// In the order in which they must run.
    pub(super) fn files(self) -> &'static [(&'static str, &'static str)] {
        const FILES: [(&str, &str); 2] = [
            ("incognify/tabs.js", include_str!("../../../rewrites/guard/tabs.js")),
            ("incognify/wait.js", include_str!("../../../rewrites/guard/wait.js")),
        ];
        match self {
            Self::Tabs => &FILES[..1],
            Self::TabsAfterWaking => &FILES,
            Self::LegacySession => &[],
        }
    }
}

#[cfg(test)]
mod tests;
