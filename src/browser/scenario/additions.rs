//! Phases that are played after the built-in ones, for the packages whose faults only they show.

use super::{Page, Phase, Scenario, Step};
use crate::browser::{Mode, Modifier};

/// Of the built-in pages.
const FIRST: &str = "http://www.{host}.example/{path}?q={query}";
const SECOND: &str = "https://www.{host}.example/{path}/more?q={query}";

/// The same in every phase.
const FAMILIAR: &str = "https://familiar.example/";

impl Scenario {
    /// A private page loads while the normal window has the focus. A guard that asks which window
    /// is in front takes it for a normal one.
    pub(crate) fn with_loading_behind(&self) -> Self {
        // The last step comes back. To close a window that is behind would stir the focus.
        let steps = vec![visit(FIRST), Step::LeaveWindow {}, visit(SECOND), Step::Scroll {}];
        let private = Phase::new(Mode::Private, steps);
        self.extended(Vec::new(), vec![private, Phase::new(Mode::Normal, vec![visit(FIRST)])])
    }

    /// A normal window comes back to a page, on which a content script may restore what it saved.
    pub(crate) fn with_return_to_page(&self) -> Self {
        let typing = Step::Type { text: "{typed}".to_owned(), into: Some("#message".to_owned()) };
        let steps =
            vec![visit(FIRST), typing, Step::Wait { seconds: 10 }, visit(SECOND), visit(FIRST)];
        self.extended(Vec::new(), vec![Phase::new(Mode::Normal, steps)])
    }

    /// The extension is used in a normal window while a private one is open. With `has_more_windows`,
    /// there are two windows of each kind and two private tabs side by side. Those stay until a phase
    /// has ended, so that timers see them too.
    pub(crate) fn with_use_beside_private(&self, has_more_windows: bool) -> Self {
        let second = || SECOND.to_owned();
        let (mut private, mut normal) = (vec![visit(FIRST)], vec![visit(FIRST)]);
        let mut closing = Vec::new();
        let beside = |steps| Phase { keep_private_open: true, ..Phase::new(Mode::Normal, steps) };
        if has_more_windows {
            private.extend([Step::NewTab { url: second() }, Step::NewWindow { url: second() }]);
            normal.push(Step::NewWindow { url: second() });
            let steps = vec![Step::CloseWindow {}, visit(SECOND)];
            closing = vec![Phase::new(Mode::Private, steps.clone()), beside(steps)];
        }
        let menu = Step::Menu { on: "#text".to_owned(), item: None, number: None };
        normal.extend([Step::OpenPopup {}, menu, Step::Command { name: None }]);
        let opening = vec![Phase::new(Mode::Private, private), beside(normal)];
        self.extended(Vec::new(), [opening, closing].concat())
    }

    /// With the phases before this one at the end, if that makes a scenario.
    pub(crate) fn beginning_at(&self, phase: usize) -> Option<Self> {
        let mut turned = self.clone();
        turned.phases.rotate_left(phase);
        turned.is_valid().then_some(turned)
    }

    /// A page that a normal window has shown is visited privately, with another of its site, and no
    /// more after that. The last private address has a fragment, which no match pattern fits.
    pub(crate) fn with_familiar_page(&self) -> Self {
        let other = format!("{FAMILIAR}?q={{query}}");
        let last = visit(&format!("{FIRST}#top"));
        let visits = [
            Phase::new(Mode::Normal, vec![visit(FAMILIAR), visit(FIRST)]),
            Phase::new(Mode::Private, vec![visit(FAMILIAR), visit(&other), last]),
        ];
        let page =
            Page::html(vec![FAMILIAR.to_owned(), other], "<title>Familiar</title>".to_owned());
        self.extended(vec![page], visits.into()).with_normal_use(Vec::new())
    }

    /// The extension starts while a private tab is open, as after an update or a worker's rest.
    pub(crate) fn with_start_beside_private(&self) -> Self {
        let private =
            Phase::new(Mode::Private, vec![visit(FIRST), Step::Restart {}, visit(SECOND)]);
        self.extended(Vec::new(), vec![private]).with_normal_use(Vec::new())
    }

    pub(crate) fn with_background_tab(&self) -> Self {
        let click = Step::Click { on: "#link".to_owned(), holding: Some(Modifier::Ctrl) };
        self.with_normal_use(vec![click, Step::Watch { seconds: 1 }])
    }

    pub(crate) fn with_framed_page(&self) -> Self {
        let url = format!("{FAMILIAR}framed");
        let page = Page::html(vec![url.clone()], format!("<iframe src=\"{SECOND}\"></iframe>"));
        self.extended(vec![page], Vec::new()).with_normal_use(vec![visit(&url)])
    }

    pub(crate) fn with_container_tab(&self) -> Self {
        self.with_normal_use(vec![Step::ContainerTab {}, visit(SECOND), Step::CloseTab {}])
    }

    /// A last normal phase, which begins on a page.
    pub(crate) fn with_normal_use(&self, steps: Vec<Step>) -> Self {
        let phase = Phase::new(Mode::Normal, [vec![Self::first_visit()], steps].concat());
        self.extended(Vec::new(), vec![phase])
    }

    pub(crate) fn first_visit() -> Step {
        visit(FIRST)
    }

    pub(crate) fn loads_behind(&self) -> bool {
        self.phases.iter().any(|it| it.steps.contains(&Step::LeaveWindow {}))
    }
}

fn visit(url: &str) -> Step {
    Step::Visit { url: url.to_owned() }
}
