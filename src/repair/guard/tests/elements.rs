//! Code that takes single elements from a list which a guard would leave one out of.

use super::refusals::refused;
use super::{check, guard, with_counted_tabs};
use crate::package::Package;

const SENDER: &str = "//- content.js
    browser.runtime.sendMessage({ type: 'open' });
    addEventListener('scroll', () => browser.runtime.sendMessage({ type: 'scroll', y: scrollY }));";

const CHANGES: [&str; 4] = [
    "visits[visits.length - 1].scroll = it.y;",
    "visits.at(-1).scroll = it.y;",
    "visits.findLast((visit) => visit.url === sender.tab.url).scroll = it.y;",
    "{ const at = visits.findIndex((visit) => visit.url === sender.tab.url); visits[at].scroll = it.y; }",
];

#[test]
fn a_later_change_to_the_entry_is_skipped_with_it() {
    for change in CHANGES {
        check(&format!(
            "const visits = [];
browser.runtime.onMessage.addListener((it, sender) => {{
  «if (!sender.tab?.incognito) {{
    »if (it.type === 'open') visits.push({{ url: sender.tab.url, scroll: 0 }});
«  »  if (it.type === 'scroll') {change}«
  }}»
  browser.storage.local.set({{ visits }});
  return Promise.resolve(true);
}});
{SENDER}"
        ));
    }
}

#[test]
fn a_stored_entry_that_another_listener_changes_is_not_left_out() {
    for (change, reason) in
        CHANGES.into_iter().zip(["an earlier", "an earlier", "counted on", "counted on"])
    {
        let package = Package::fixture(&format!(
            "browser.tabs.onCreated.addListener(async (tab) => {{
               const {{ visits }} = await browser.storage.local.get('visits');
               visits.push({{ url: tab.url }});
               browser.storage.local.set({{ visits }});
             }});
             browser.runtime.onMessage.addListener(async (it, sender) => {{
               const {{ visits }} = await browser.storage.local.get('visits');
               {change}
               await browser.storage.local.set({{ visits }});
               return true;
             }});
             {SENDER}"
        ));
        let left = guard(&package).left;
        assert!(left.iter().any(|(_, it)| it.contains(reason)), "{change}: {left:?}");
    }
}

#[test]
fn a_list_that_is_searched_is_filtered_only_where_that_is_tested() {
    let fixture = |filter: &str, front: &str| {
        format!(
            "browser.tabs.onCreated.addListener(async () => {{
               const all = await browser.tabs.query({{}}){filter};
               const urls = all.map((it) => it.url), at = all.findIndex((it) => it.active);
               browser.storage.local.set({{ urls, front: {front} }});
             }});"
        )
    };
    refused("counts on an element", &fixture("", "all[at].id"));
    check(&fixture(
        "«.then((tabs) => tabs.filter((tab) => !tab.incognito))»",
        "at < 0 ? null : all[at].id",
    ));
}

#[test]
fn the_time_from_one_entry_to_the_next_is_a_clock() {
    refused(
        "counted for the last normal one",
        "browser.tabs.onActivated.addListener(async ({ tabId }) => {
           const tab = await browser.tabs.get(tabId);
           const { events = [] } = await browser.storage.local.get('events');
           events.push({ url: tab.url, at: Date.now() });
           browser.storage.local.set({ events });
         });
         //- popup.html
         <script src=popup.js></script>
         //- popup.js
         browser.storage.local.get('events').then(({ events }) => {
           document.body.textContent = events.map((it, i) => (events[i + 1]?.at ?? Date.now()) - it.at);
         });",
    );
}

#[test]
fn a_popup_may_say_how_many_tabs_it_has_saved_but_not_list_them() {
    let fixture = |filter: &str, showing: &str| {
        format!(
            "//- popup.html
             <script src=popup.js></script>
             //- popup.js
             const status = document.getElementById('status');
             status.onclick = async () => {{
               const tabs = await browser.tabs.query({{}}){filter};
               const urls = tabs.map((it) => it.url);
               await browser.storage.local.set({{ urls }});
               {showing}
             }};"
        )
    };
    for showing in ["window.close();", "status.textContent = `Saved ${tabs.length} tabs`;"] {
        check(&fixture("«.then((tabs) => tabs.filter((tab) => !tab.incognito))»", showing));
    }
    refused("changes a page", &fixture("", "status.textContent = urls.join();"));
}

#[test]
fn a_list_with_other_uses_is_filtered_in_the_write() {
    check(
        "browser.tabs.onCreated.addListener(async () => {
           const tabs = await browser.tabs.query({});
           browser.browserAction.setBadgeText({ text: String(tabs.length) });
           localStorage.setItem('tabs', JSON.stringify(tabs«.filter((tab) => !tab.incognito)».map((it) => it.url)));
         });",
    );
}

#[test]
fn a_loop_that_also_acts_on_each_tab_leaves_the_private_ones_out_of_its_list() {
    for body in [
        "for (const tab of tabs) { «if (!tab.incognito) »out.push(tab.url); browser.pageAction.show(tab.id); await browser.storage.local.set({ out }); }",
        "let done = 0; for (const tab of tabs) setTimeout(() => { «if (!tab.incognito) »out.push(tab.url); if (++done >= tabs.length) localStorage.all = out; });",
    ] {
        check(&with_counted_tabs(body));
    }
}

#[test]
fn a_variable_beside_the_record_keeps_no_private_value_or_is_named() {
    check(
        "browser.tabs.onUpdated.addListener((id, change, tab) => {
           «if (!tab.incognito) »window.last = tab.url;
           browser.pageAction.show(id);
           «if (!tab.incognito) »browser.storage.local.set({ url: tab.url });
         });",
    );
    let package = Package::fixture(
        "let last;
         browser.tabs.onUpdated.addListener((id, change, tab) => { last = tab.url; browser.pageAction.show(id); localStorage.url = tab.url; });
         browser.pageAction.onClicked.addListener(() => { if (last.includes('mail')) browser.sidebarAction.open(); });",
    );
    let guarded = guard(&package);
    assert_eq!((guarded.left.len(), guarded.lingering.len()), (0, 1));
}

#[test]
fn what_is_made_of_a_list_is_counted_on_to_have_the_events_tab() {
    for front in [
        "Object.fromEntries(tabs.map((it) => [it.id, it]))[tabId].url",
        "tabs.map((it) => ({ id: it.id })).find((it) => it.id === tabId).id",
    ] {
        refused(
            "",
            &format!(
                "browser.tabs.onActivated.addListener(async ({{ tabId }}) => {{
                   const tabs = await browser.tabs.query({{}}), all = tabs.map((it) => it.url);
                   browser.storage.local.set({{ all, front: {front} }});
                 }});"
            ),
        );
    }
}

#[test]
fn a_window_keeps_all_its_tabs() {
    check(
        "browser.alarms.onAlarm.addListener(async () => {
           const all = await browser.windows.getAll({ populate: true })«.then((windows) => windows.filter((win) => !win.incognito))»;
           browser.storage.local.set({ names: all.map((it) => it.tabs[0].title) });
         });",
    );
}

#[test]
fn a_private_window_is_left_out_whole_where_each_is_asked_for_its_tabs() {
    check(
        "browser.alarms.onAlarm.addListener(async () => {
           const session = [];
           for (const { id, left } of await browser.windows.getAll()«.then((windows) => windows.filter((win) => !win.incognito))») {
             session.push({ left, urls: (await browser.tabs.query({ windowId: id })).map((tab) => tab.url) });
           }
           await browser.storage.local.set({ session });
         });",
    );
}

#[test]
fn a_filter_does_not_come_after_the_test_for_an_empty_list() {
    let write = "if (tabs.length > 0) await browser.storage.local.set({ backup: tabs.map((tab) => tab.url) });";
    check(&with_counted_tabs(write));
}

#[test]
fn a_list_that_replaces_all_that_was_stored_is_filtered() {
    check(
        "browser.alarms.onAlarm.addListener(async () => {
           const tabs = await browser.tabs.query({})«.then((tabs) => tabs.filter((tab) => !tab.incognito))»;
           await browser.storage.local.clear();
           for (const tab of tabs) browser.storage.local.set({ [tab.id]: tab.url });
         });",
    );
}

#[test]
fn a_list_that_may_be_of_one_private_window_is_not_saved_empty() {
    for list in [
        "(await browser.tabs.query({})).filter((it) => it.windowId === tab.windowId)",
        "(await browser.windows.getAll({ populate: true })).filter((it) => it.focused).flatMap((it) => it.tabs)",
    ] {
        check(&format!(
            "browser.browserAction.onClicked.addListener(async (tab) => {{
               const tabs = {list};
               browser.storage.local.set({{ saved: tabs.map((it) => it.url) }});
             }});"
        ));
    }
}

#[test]
fn no_filter_goes_in_front_of_a_later_index() {
    check(&with_counted_tabs(
        "browser.storage.local.set({ saved: tabs.map((tab) => tab.url).filter((url, at) => localStorage[at]) });",
    ));
}

#[test]
fn a_list_that_is_matched_with_a_popups_rows_keeps_its_places() {
    for picked in ["tabs.filter((tab, at) => boxes[at].checked)", "[tabs[boxes[0].value]]"] {
        let guarded = guard(&Package::fixture(&format!(
            "//- popup.html
             <script src=popup.js></script>
             //- popup.js
             browser.tabs.query({{}}, (tabs) => tabs.forEach((it) => document.body.append(it.title)));
             document.body.onclick = async () => {{
               const boxes = document.querySelectorAll('input');
               const tabs = await browser.tabs.query({{}});
               browser.storage.local.set({{ saved: {picked}.map((it) => it.url) }});
             }};"
        )));
        let plan = guarded.plan.to_json();
        assert!(!plan.contains("(tabs) =>"), "{plan}");
    }
}
