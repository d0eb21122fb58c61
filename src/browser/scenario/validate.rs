//! Rejects scenarios that parse but could not be played, or could never show a breach.

use super::{Page, Scenario, Step};
use crate::browser::{Key, MarkerKind, Mode};

/// Every address is hashed in several forms for every phase, so their product needs a limit.
const MAX_ADDRESSES: usize = 2000;

pub(super) fn scenario(scenario: &Scenario) -> Result<(), String> {
    for (number, each) in (1..).zip(&scenario.pages) {
        page(each).map_err(|cause| format!("page {number}: {cause}"))?;
    }
    let mut private_is_open = false;
    for (number, phase) in (1..).zip(&scenario.phases) {
        if phase.keep_private_open && !private_is_open {
            return Err(format!("phase {number} has `keep-private-open`, but none is open then"));
        }
        private_is_open = phase.window == Mode::Private || phase.keep_private_open;
        for (index, each) in (1..).zip(&phase.steps) {
            step(each).map_err(|cause| format!("phase {number}, step {index}: {cause}"))?;
        }
    }

    let mut private =
        scenario.phases.iter().filter(|phase| phase.window == Mode::Private).peekable();
    if private.peek().is_none() {
        return Err("no phase has `window = \"private\"`".into());
    }
    if !private.flat_map(|phase| &phase.steps).any(|step| step.url().is_some()) {
        return Err("no private phase visits a page".into());
    }
    let served = scenario.pages.iter().flat_map(|page| &page.urls).count();
    let visited = scenario.phases.iter().flat_map(|it| &it.steps).filter_map(Step::url).count();
    let phases = scenario.phases.len();
    if served * phases + visited > MAX_ADDRESSES {
        return Err(format!(
            "it has more than {MAX_ADDRESSES} addresses: {served} that are served in each of {phases} phases, and {visited} visits"
        ));
    }
    Ok(())
}

fn page(page: &Page) -> Result<(), String> {
    if page.urls.is_empty() {
        return Err("`urls` is empty".into());
    }
    if !(200..600).contains(&page.status) {
        return Err(format!("the status {} is not between 200 and 599", page.status));
    }
    let headers = page.headers.iter().map(|(name, value)| (name.as_str(), value));
    for (name, value) in headers.chain([("Content-Type", &page.content_type)]) {
        if name.contains([':', ' ', '\r', '\n']) || value.contains(['\r', '\n']) {
            return Err(format!("the header `{name}` is not one line of the form `name: value`"));
        }
    }
    page.urls.iter().try_for_each(|each| url(each))
}

fn step(step: &Step) -> Result<(), String> {
    match step {
        Step::SwitchTab { tab: 0 } => Err("tabs are counted from 1".into()),
        Step::Zoom { percent } if !(30..=500).contains(percent) => {
            Err(format!("{percent} is not between 30 and 500 percent"))
        }
        Step::Menu { number: Some(0), .. } => Err("menu items are counted from 1".into()),
        Step::Menu { item: Some(_), number: Some(_), .. } => {
            Err("a menu item is named by `item` or by `number`, not by both".into())
        }
        Step::Set { json, .. } => serde_json::from_str::<serde_json::Value>(json)
            .map(drop)
            .map_err(|cause| format!("`{json}` is not JSON: {cause}")),
        Step::Press { keys } => keys.iter().try_for_each(|key| key.parse::<Key>().map(drop)),
        _ => step.url().map_or(Ok(()), url),
    }
}

fn url(url: &str) -> Result<(), String> {
    if !url.starts_with("http://") && !url.starts_with("https://") {
        return Err(format!("`{url}` does not begin with http:// or https://"));
    }
    let known = MarkerKind::ALL.map(MarkerKind::placeholder);
    let mut placeholders =
        url.match_indices('{').filter_map(|(start, _)| url[start..].split_inclusive('}').next());
    match placeholders.find(|placeholder| !known.contains(placeholder)) {
        Some(unknown) => Err(format!("`{unknown}` is none of {}", known.join(", "))),
        None => Ok(()),
    }
}
