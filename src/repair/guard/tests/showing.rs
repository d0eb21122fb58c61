//! Ways to look at a record, which are no reason for a session.

use super::{check, guard};
use crate::package::Package;

#[track_caller]
fn costs_no_feature(fixture: &str) {
    check(fixture);
    let original: String = fixture.split(['«', '»']).step_by(2).collect();
    assert!(!guard(&Package::fixture(&original)).stops_a_feature, "{fixture}");
}

#[test]
fn a_badge_that_counts_the_record_goes_with_it() {
    costs_no_feature(
        "const counts = {};
         browser.tabs.onUpdated.addListener((tabId, change, tab) => {
           «if (tab.incognito) return;
           »counts[tab.url] = (counts[tab.url] || 0) + 1;
           browser.storage.local.set({ counts });
           browser.browserAction.setBadgeText({ tabId, text: counts[tab.url].toString() });
         });
         browser.tabs.onCreated.addListener((tab) => {
           browser.browserAction.setBadgeText({ tabId: tab.id, text: `${counts[tab.url] ?? ''}` });
         });",
    );
}

#[test]
fn a_badge_stays_where_a_guard_further_in_is_safe() {
    costs_no_feature(
        "const seen = [];
         browser.tabs.onCreated.addListener((tab) => {
           «if (!tab.incognito) »seen.push(tab.url);
           browser.storage.local.set({ seen });
           browser.browserAction.setBadgeText({ text: String(seen.length) });
         });",
    );
}

#[test]
fn saved_tabs_are_opened_again_on_request() {
    costs_no_feature(
        "browser.browserAction.onClicked.addListener(async () => {
           const tabs = await browser.tabs.query({ currentWindow: true });
           «if (tabs[0]?.incognito) return;
           »browser.storage.local.set({ saved: tabs.map((it) => it.url) });
         });
         browser.commands.onCommand.addListener(async () => {
           for (const url of (await browser.storage.local.get('saved')).saved) browser.tabs.create({ url });
         });",
    );
}

#[test]
fn the_first_of_a_list_is_there_if_its_length_is_tested() {
    costs_no_feature(
        "setInterval(async () => {
           const tabs = await browser.tabs.query({ audible: true })«.then((tabs) => tabs.filter((tab) => !tab.incognito))»;
           if (!tabs.length) return;
           localStorage.playing = tabs[0].title;
         });",
    );
}

#[test]
fn an_icon_that_warns_of_the_site_is_a_feature() {
    let package = Package::fixture(
        "browser.tabs.onCreated.addListener((tab) => { browser.storage.local.set({ [tab.url]: { isBad: tab.url.includes('x') } }); });
         browser.tabs.onUpdated.addListener(async (tabId, change, tab) => {
           const entry = (await browser.storage.local.get(tab.url))[tab.url];
           browser.browserAction.setIcon({ tabId, path: entry?.isBad ? 'red.png' : 'green.png' });
         });",
    );
    assert!(guard(&package).stops_a_feature);
}

#[test]
fn an_answer_that_a_popup_takes_from_a_change_of_storage_is_a_feature() {
    let stops_a_feature = |waiting: &str| {
        let package = Package::fixture(&format!(
            "//- content.js
             browser.runtime.onMessage.addListener(() => {{ browser.storage.local.set({{ result: location.href }}); }});
             //- popup.html
             <script src=popup.js></script>
             //- popup.js
             browser.tabs.query({{ active: true, currentWindow: true }}).then(([it]) => browser.tabs.sendMessage(it.id, {{}}));
             {waiting}"
        ));
        guard(&package).stops_a_feature
    };
    assert!(stops_a_feature(
        "browser.storage.onChanged.addListener((it) => { document.body.textContent = it.result.newValue; });"
    ));
    assert!(!stops_a_feature(""));
}

#[test]
fn a_custom_element_still_draws_by_its_own_properties() {
    super::check(
        "//- popup.html
         <script src=popup.js></script>
         //- popup.js
         customElements.define('my-page', class extends HTMLElement {
           async connectedCallback() {
             const [tab] = await browser.tabs.query({ active: true, currentWindow: true });
             this.textContent = tab.title;
             «if (!tab?.incognito) »browser.storage.local.set({ last: tab.url });
           }
         });",
    );
}
