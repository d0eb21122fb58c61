//! Phases that are played after the built-in ones, for the packages whose faults only they show.

use super::{Phase, Scenario, Step};
use crate::browser::Mode;

/// Of the built-in pages.
const FIRST: &str = "http://www.{host}.example/{path}?q={query}";
const SECOND: &str = "https://www.{host}.example/{path}/more?q={query}";

impl Scenario {
    /// A private page loads while the normal window has the focus. A guard that asks which window
    /// is in front takes it for a normal one.
    pub(crate) fn with_loading_behind(&self) -> Self {
        let private =
            Phase::new(Mode::Private, vec![visit(FIRST), Step::LeaveWindow {}, visit(SECOND)]);
        self.extended(Vec::new(), vec![private, Phase::new(Mode::Normal, vec![visit(FIRST)])])
    }

    /// A normal window comes back to a page, on which a content script may restore what it saved.
    pub(crate) fn with_return_to_page(&self) -> Self {
        let typing = Step::Type { text: "{typed}".to_owned(), into: Some("#message".to_owned()) };
        let steps =
            vec![visit(FIRST), typing, Step::Wait { seconds: 10 }, visit(SECOND), visit(FIRST)];
        self.extended(Vec::new(), vec![Phase::new(Mode::Normal, steps)])
    }

    pub(crate) fn loads_behind(&self) -> bool {
        self.phases.iter().any(|it| it.steps.contains(&Step::LeaveWindow {}))
    }
}

fn visit(url: &str) -> Step {
    Step::Visit { url: url.to_owned() }
}
