//! Decides what an address answers: a page of the scenario with a phase's markers, or nothing.

use std::collections::HashMap;
use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::TestWeb;
use super::http::{Request, Response};
use crate::browser::scenario::Page;
use crate::browser::{Markers, Scenario};

/// A request for a page of the scenario.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Served {
    pub(crate) address: String,
    /// Whether a tab or a web page is known to have asked. An extension's background names no referrer.
    pub(crate) is_for_a_page: bool,
}

pub(super) struct Site {
    markers: Markers,
    state: Mutex<State>,
}

impl Site {
    pub(super) fn new(scenario: &Scenario, markers: &Markers) -> Self {
        let site = Self { markers: markers.clone(), state: Mutex::default() };
        site.set_pages(scenario);
        site
    }

    pub(super) fn set_pages(&self, scenario: &Scenario) {
        let markers = &self.markers;
        let mut routes = Vec::new();
        for phase in 0..scenario.phases.len() {
            for (page, Page { urls, .. }) in scenario.pages.iter().enumerate() {
                let addresses = urls.iter().map(|url| without_query(&markers.fill(url, phase)));
                routes.extend(addresses.map(|address| Route { address, page, phase }));
            }
        }
        let mut state = self.state();
        (state.pages, state.routes) = (scenario.pages.clone(), routes);
    }

    pub(super) fn enter_phase(&self, phase: usize) {
        self.state().phase = phase;
    }

    pub(super) fn take_served(&self) -> Vec<Served> {
        mem::take(&mut self.state().served)
    }

    /// An unknown address gets no markers: what an extension fetches for itself is not private
    /// merely because a private window is open.
    pub(super) fn respond(&self, url: &str, request: &Request) -> Option<Response> {
        let address = without_query(url);
        let mut state = self.state();
        let routes = state.routes.iter().filter(|route| route.address == address);
        let Some(route) = routes.min_by_key(|route| route.phase != state.phase) else {
            return (address == TestWeb::START_PAGE).then(|| Response::empty(200));
        };
        let (page, phase) = (state.pages[route.page].clone(), route.phase);
        let is_for_a_page = request.header("upgrade-insecure-requests").is_some()
            || request.header("referer").is_some_and(|it| it.starts_with("http"));
        let count = state.responses.entry(address.clone()).or_default();
        *count += 1;
        let serial = count.to_string();
        state.served.push(Served { address, is_for_a_page });

        let echo = self.markers.first_in(url).map_or("example", |it| self.markers.word(it));
        let fill = |template| {
            self.markers.fill(template, phase).replace("{serial}", &serial).replace("{echo}", echo)
        };
        let mut headers = vec![("Content-Type".to_owned(), page.content_type.clone())];
        headers.extend(page.headers.iter().map(|(name, value)| (name.clone(), fill(value))));
        Some(Response { status: page.status, headers, body: fill(&page.body) })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Route {
    address: String,
    page: usize,
    phase: usize,
}

#[derive(Default)]
struct State {
    pages: Vec<Page>,
    routes: Vec<Route>,
    phase: usize,
    /// Counted for each address, so that a normal page's do not depend on private browsing.
    responses: HashMap<String, u64>,
    served: Vec<Served>,
}

pub(crate) fn without_query(url: &str) -> String {
    let address = url.split(['?', '#']).next().unwrap_or(url);
    let has_path = address.matches('/').count() > 2;
    format!("{address}{}", if has_path { "" } else { "/" })
}
