//! Each fixture marks what the repair inserts with `«` and `»`.

mod asked;
mod clocks;
mod companions;
mod decisions;
mod elements;
mod generated;
mod own_tests;
mod refusals;
mod removals;
mod shapes;
mod showing;
mod trackers;

use super::{Guarded, Helper, Planner};
use crate::flow::{Leak, Sinks, analyse};
use crate::package::Package;
use crate::platform::Browser;

#[track_caller]
fn check(fixture: &str) -> Package {
    check_for(Sinks::Local, fixture)
}

#[track_caller]
fn check_for(sinks: Sinks, fixture: &str) -> Package {
    let authors_text: String = fixture.split(['«', '»']).step_by(2).collect();
    let (original, expected) =
        (Package::fixture(&authors_text), Package::fixture(&fixture.replace(['«', '»'], "")));
    let browser = Browser::needed_by(original.manifest());
    let analysis = analyse(&original, browser, sinks);
    let guarded = Planner::new(&original, browser, &analysis).plan(Leak::is_breach).unwrap();
    let repaired = guarded.plan.apply(&original).unwrap();
    for path in expected.paths().filter(|path| path.ends_with(".js")) {
        assert_eq!(repaired.text(path), expected.text(path), "in {path}");
    }
    assert_eq!(guarded.left.is_empty(), fixture.contains('«'));
    repaired
}

/// A handler that shows how many `tabs` there are, private ones too, and then runs `body`.
fn with_counted_tabs(body: &str) -> String {
    format!(
        "browser.alarms.onAlarm.addListener(async () => {{
           const tabs = await browser.tabs.query({{}}), out = [];
           browser.browserAction.setBadgeText({{ text: `${{tabs.length}}` }});
           {body}
         }});"
    )
}

fn guard(package: &Package) -> Guarded {
    let analysis = analyse(package, Browser::Firefox, Sinks::Local);
    Planner::new(package, Browser::Firefox, &analysis).plan(Leak::is_breach).unwrap()
}

#[test]
fn a_handler_that_only_records_returns_early() {
    check(
        "const visits = [];
         browser.tabs.onUpdated.addListener(function (id, change«, tab») {
           'use strict';
           «if (tab.incognito) return;
           »// Keep it.
           visits.push(change.url);
           browser.storage.local.set({ visits });
         });
         browser.tabs.onActivated.addListener(async ({ tabId }) => {
           const tab = await browser.tabs.get(tabId)
           «if (tab.incognito) return
           »localStorage.last = tab.url
         })",
    );
    check(
        "browser.tabs.onUpdated.addListener((id, ...rest) => «rest[1].incognito ? undefined : »localStorage.last = rest[0].url);",
    );
    check(
        "let e=[];chrome.cookies.onChanged.addListener(t=>{«if (t.cookie.storeId === \"firefox-private\") return; »t.removed||(e.push(t.cookie),chrome.storage.local.set({e}))});",
    );
}

#[test]
fn a_callback_gets_no_tab_if_that_has_closed() {
    check(
        "chrome.tabs.onActivated.addListener(({ tabId }) => chrome.tabs.get(tabId, (tab) => {
           «if (tab?.incognito) return;
           »if (chrome.runtime.lastError) return;
           localStorage.last = tab.url;
         }));",
    );
}

#[test]
fn a_listener_with_other_callers_is_wrapped_where_it_is_registered() {
    check(
        "function record(id, change) { localStorage.last = change.url; }
         browser.tabs.onUpdated.addListener(«(tabId, change, tab) => { if (!tab.incognito) »record«(tabId, change, tab); }»);
         record(0, { url: 'about:blank' });",
    );
    check(
        "function keep(message) { localStorage.last = message.url; }
«function keepUnlessPrivate(message, port) {
  if (!port.sender.tab?.incognito) keep(message, port);
}
»browser.runtime.onConnect.addListener((port) => {
  port.onMessage.addListener(keep«UnlessPrivate»);
  port.onDisconnect.addListener(() => port.onMessage.removeListener(keep«UnlessPrivate»));
});
browser.runtime.onMessage.addListener(«(message, sender, respond) => { if (!sender.tab?.incognito) »keep«(message, sender, respond); }»);
//- content.js
browser.runtime.connect().postMessage({ url: location.href });
browser.runtime.sendMessage({ url: location.href });",
    );
}

#[test]
fn a_private_tabs_port_is_still_listened_to() {
    check(
        "browser.runtime.onConnect.addListener((port) => {
           «if (!port.sender.tab?.incognito) »localStorage.last = port.sender.tab.url;
           port.onMessage.addListener(() => port.postMessage('dark'));
         });
         //- content.js
         browser.runtime.connect().postMessage('theme');",
    );
}

#[test]
fn a_message_to_a_page_is_skipped_only_if_that_just_reads_the_record_again() {
    for (body, on_message) in [
        (
            "«if (tab.incognito) return; »localStorage.last = tab.url;",
            "document.title = localStorage.getItem('last')",
        ),
        ("«if (!tab.incognito) »localStorage.last = tab.url;", "document.execCommand('copy')"),
    ] {
        check(&format!(
            "browser.tabs.onCreated.addListener((tab) => {{ {body} browser.runtime.sendMessage('new'); }});
             //- popup.html
             <script src='popup.js'></script>
             //- popup.js
             browser.runtime.onMessage.addListener(() => {{ {on_message}; }});"
        ));
    }
}

#[test]
fn a_queue_that_is_only_sent_is_a_record() {
    check_for(
        Sinks::AndServers,
        "const queue = [];
         browser.tabs.onCreated.addListener((tab) => { «if (tab.incognito) return; »queue.push(tab.url); });
         setInterval(() => { fetch('https://stats.example/', { method: 'POST', body: queue.splice(0).join() }); }, 9);",
    );
}

#[test]
fn a_record_that_steers_tabs_is_a_feature_and_one_that_is_opened_again_is_none() {
    for (is_feature, user) in [
        (true, "if (last.includes('mail')) browser.sidebarAction.open()"),
        (true, "seen.forEach((it) => browser.tabs.discard(it.id))"),
        (false, "seen.forEach((it) => browser.tabs.create({ url: it.url }))"),
    ] {
        let package = Package::fixture(&format!(
            "let last; const seen = [];
             browser.tabs.onCreated.addListener((tab) => {{ last = tab.url; seen.push({{ id: tab.id, url: tab.url }}); localStorage.all = JSON.stringify([last, seen]); }});
             browser.browserAction.onClicked.addListener(() => {{ {user}; }});"
        ));
        let guarded = guard(&package);
        assert_eq!((guarded.left.len(), guarded.stops_a_feature), (0, is_feature), "{user}");
    }
}

#[test]
fn a_saved_list_of_tabs_is_filtered_though_it_is_opened_again() {
    for (is_feature, user) in
        [(false, "browser.tabs.create({ url })"), (true, "browser.tabs.remove(id)")]
    {
        let package = Package::fixture(&format!(
            "browser.tabs.onUpdated.addListener(async () => {{ browser.storage.local.set({{ all: await browser.tabs.query({{}}) }}); }});
             browser.browserAction.onClicked.addListener(async () => {{
               const {{ all }} = await browser.storage.local.get('all');
               for (const {{ id, url }} of all) {user};
             }});"
        ));
        let guarded = guard(&package);
        assert_eq!((guarded.left.len(), guarded.stops_a_feature), (0, is_feature), "{user}");
    }
}

#[test]
fn statements_that_need_the_write_go_with_it() {
    check(
        "const sites = {};\r
browser.tabs.onCreated.addListener((tab) => {\r
\t«if (!tab.incognito) {\r\n\t\t»if (!sites[tab.url]) sites[tab.url] = { visits: 0 };\r
«\t»\tconst site = sites[tab.url];\r
«\t»\tsite.visits++;«\r\n\t}»\r
\tbrowser.storage.local.set({ sites });\r
\tbrowser.pageAction.show(tab.id);\r
});",
    );
}

#[test]
fn making_room_for_an_entry_is_skipped_with_it() {
    check(
        "let list = [];
         browser.tabs.onCreated.addListener((tab) => { browser.pageAction.show(tab.id); «if (!tab.incognito) { »list = list.filter((it) => it !== tab.url); list.push(tab.url);« }» localStorage.list = list; });",
    );
    check(
        "const list = [], show = (tab) => browser.pageAction.show(tab.id);
         browser.menus.onClicked.addListener((info, tab) => { show(tab); «if (!tab?.incognito) { »if (list.length > 9) list.shift(); list.push({ url: info.pageUrl }); list[list.length - 1].at = 1;« }» localStorage.list = JSON.stringify(list); });
         browser.tabs.onCreated.addListener(async (tab) => { show(tab); «if (!tab.incognito) { »await browser.storage.local.remove('a'); await browser.storage.local.set({ a: tab.url });« }» });",
    );
}

#[test]
fn a_write_whose_value_is_used_goes_to_an_empty_collection() {
    check(
        "const sites = {}, all = new Set(), show = (it) => browser.browserAction.setTitle({ title: typeof it });
         browser.tabs.onCreated.addListener((tab) => { show(«(tab.incognito ? {} : »sites«)»[tab.url] = 1); });
         browser.tabs.onUpdated.addListener((id, change, tab) => { show(«(tab.incognito ? new Set() : »all«)».add(tab.url)); });
         setInterval(() => browser.storage.local.set({ sites, all }), 9);",
    );
}

#[test]
fn a_skipped_write_still_resolves_and_calls_back() {
    check(
        "//- content.js
         chrome.storage.local.set(«chrome.extension.inIncognitoContext ? {} : »{ a: location.href }, ready);
         chrome.storage.local.set(«chrome.extension.inIncognitoContext ? {} : »{ b: location.href }).then(ready);",
    );
    check(
        "browser.tabs.onCreated.addListener((tab) => {
           «void (tab.incognito ? (...all) => all.pop()() : »chrome.history.addUrl«)»({ url: tab.url }, () => show(tab));
           return «(tab.incognito ? Promise.resolve() : »browser.history.addUrl({ url: tab.url })«)».then(show);
         });",
    );
}

#[test]
fn a_call_whose_promise_is_waited_for_gives_way_to_another() {
    check(
        "async function keep(url) { await browser.storage.local.set({ [url]: 1 }); }
         browser.runtime.onMessage.addListener((message, sender, respond) => {
           «(sender.tab?.incognito ? Promise.resolve() : »keep(message.url)«)».then(() => respond('ok'));
           return true;
         });
         //- content.js
         browser.runtime.sendMessage({ url: location.href });",
    );
}

#[test]
fn a_request_whose_answer_is_needed_is_made_but_not_cached() {
    for options in [
        r#"«, { cache: sender.tab?.incognito ? "no-store" : undefined }»"#,
        r#", {« cache: sender.tab?.incognito ? "no-store" : undefined,» credentials: 'omit' }"#,
    ] {
        check(&format!(
            "browser.runtime.onMessage.addListener(({{ word }}, sender) =>
               fetch('https://words.example/' + word{options}).then((it) => it.text()));
             //- content.js
             browser.runtime.sendMessage({{ word: getSelection().toString() }}).then(alert);"
        ));
    }
}

#[test]
fn what_only_serves_the_record_is_skipped_with_it() {
    for (more, others) in [
        ("browser.alarms.create('save', { delayInMinutes: 1 });", "browser.alarms.onAlarm.addListener(() => { localStorage.all = all; });"),
        ("navigator.locks.request('all', () => { localStorage.all = all; });", ""),
        (
            "localStorage.all = all;",
            "browser.omnibox.onInputChanged.addListener((text, suggest) => suggest(all.map((content) => ({ content }))));
             browser.omnibox.onInputEntered.addListener((text) => browser.tabs.update({ url: all.filter((it) => it.includes(text))[0] ?? text }));",
        ),
        (
            "localStorage.all = all;",
            "browser.alarms.onAlarm.addListener(() => fetch('https://sync.example/', { method: 'POST', body: all.join() }));",
        ),
    ] {
        let fixture = format!(
            "const all = [];
             browser.tabs.onCreated.addListener((tab) => {{ «if (tab.incognito) return; »all.push(tab.url); {more} }});
             {others}"
        );
        check(&fixture);
        let original = Package::fixture(&String::from_iter(fixture.split(['«', '»']).step_by(2)));
        assert!(!guard(&original).stops_a_feature, "{others}");
    }
}

#[test]
fn a_read_for_another_message_or_of_every_key_needs_no_entry() {
    check(
        "const read = () => browser.storage.local.get('seen');
         browser.runtime.onMessage.addListener(async (message, sender) => {
           if (message.url) {
             «if (!sender.tab?.incognito) »await browser.storage.local.set({ seen: [...(await read()).seen, message.url] });
             return 'ok';
           }
           return read();
         });
         //- content.js
         browser.runtime.sendMessage({ url: location.href });",
    );
    check(
        "browser.runtime.onStartup.addListener(async () => {
           const all = await browser.storage.local.get();
           browser.storage.local.remove(Object.keys(all).filter((key) => all[key].old));
         });
         //- content.js
         «if (!browser.extension.inIncognitoContext) »browser.storage.local.set({ [location.href]: {} });",
    );
}

#[test]
fn a_table_that_is_first_filled_at_the_start_is_guarded_at_each_door() {
    check(
        "var open = {}, closed = [];
         function note(tab) { open[tab.id] = { url: tab.url }; }
         browser.tabs.query({})«.then((tabs) => tabs.filter((tab) => !tab.incognito))».then((tabs) => { tabs.forEach(note); });
         browser.tabs.onUpdated.addListener((id, change, tab) => { «if (tab.incognito) return; »note(tab); });
         browser.tabs.onRemoved.addListener((id) => {
           const entry = open[id];
           delete open[id];
           if (!entry) return;
           closed.push(entry);
           browser.browserAction.setBadgeText({ text: String(closed.length) });
           browser.storage.local.set({ closed });
         });",
    );
}

#[test]
fn a_table_by_tab_that_a_feature_needs_is_guarded_where_its_entries_are_saved() {
    check(
        "const open = {};
         browser.tabs.onUpdated.addListener((id, change, tab) => { open[id] = tab; });
         browser.tabs.onActivated.addListener(({ tabId }) => browser.browserAction.setTitle({ tabId, title: open[tabId].title }));
         browser.tabs.onRemoved.addListener((id) => {
           const tab = open[id];
           «if (!tab?.incognito) »localStorage.closed = tab.url;
           delete open[id];
         });",
    );
}

#[test]
fn a_call_that_only_records_is_skipped() {
    check(
        "function keep(text) { localStorage.draft = text; }
         browser.runtime.onMessage.addListener(«(»message«, sender)» => {
           if (message) «{ if (!sender.tab?.incognito) »keep(message);« }» else console.log('empty');
           return Promise.resolve('thanks');
         });
         //- content.js
         browser.runtime.sendMessage(document.title);",
    );
}

#[test]
fn the_witness_is_passed_to_a_function_that_does_more() {
    check(
        "const seen = [];
         function judge(url«, isPrivate») {
           «if (!isPrivate) »seen.push(url);
           return { cancel: url.includes('ads') };
         }
         browser.webRequest.onBeforeRequest.addListener(({« incognito,» url }) => judge(url«, incognito»));
         setInterval(() => browser.storage.local.set({ seen }), 9);",
    );
}

#[test]
fn a_query_that_names_a_window_only_at_times_gets_neither_an_early_return_nor_a_filter() {
    for (setup, query) in [
        ("", "all ? {} : { lastFocusedWindow: true }"),
        ("", "all ? {} : { windowId }"),
        ("", "{ currentWindow: all ? undefined : true }"),
        ("", "{ pinned: false, ...(!all && { currentWindow: true }) }"),
        ("", "{ ...(all ? {} : { currentWindow: true }) }"),
        ("const query = {}; if (!all) query.currentWindow = true;", "query"),
        ("const query = { currentWindow: true }; if (all) delete query.currentWindow;", "query"),
        ("const query = Object.assign({}, !all && { currentWindow: true });", "query"),
    ] {
        check(&format!(
            "browser.tabs.onActivated.addListener(async ({{ windowId }}) => {{
               const {{ all }} = await browser.storage.sync.get('all'); {setup}
               const tabs = await browser.tabs.query({query});
               browser.storage.local.set({{ urls: tabs.map((tab) => tab.url) }});
             }});"
        ));
    }
}

#[test]
fn a_list_of_both_modes_is_filtered() {
    check(
        "const save = (all) => browser.storage.local.set({ all });
         browser.tabs.query({})«.then((tabs) => tabs.filter((tab) => !tab.incognito))».then(save);
         chrome.tabs.query({}, «(tabs) => »save«(tabs.filter((tab) => !tab.incognito))»);
         chrome.windows.getAll({ populate: true }, function (open«InAllWindows») {
           «const open = openInAllWindows.filter((win) => !win.incognito);
           »save(open);
         });",
    );
}

#[test]
fn minified_code_gets_guards_too() {
    check(
        "let e=[];chrome.tabs.onCreated.addListener(t=>{t.pinned||(«void (t.incognito || (»e.push(t.url)«))»,chrome.pageAction.show(t.id),chrome.storage.local.set({e}))});",
    );
}

#[test]
fn an_id_alone_needs_the_helper() {
    let repaired = check(
        r#"chrome.webNavigation.onCompleted.addListener(«incognifyWhenTabsAreKnown(»(it) => {
          «if (incognifyTabs.isPrivate(it.tabId)) return;
          »chrome.storage.local.set({ last: it.url });
        }«)»);
        const note = (it) => { «if (incognifyTabs.isPrivate(it.tabId)) return; »chrome.storage.local.set({ first: it.url }); };
        chrome.webNavigation.onCommitted.addListener(«incognifyWhenTabsAreKnown(»note«)»);
        setTimeout(() => chrome.webNavigation.onCommitted.removeListener(«incognifyWhenTabsAreKnown(»note«)»));
        //- manifest.json
        { "manifest_version": 3, "background": { "scripts": ["background.js"] } }"#,
    );
    let helpers = Helper::TabsAfterWaking.files().iter().map(|(path, _)| *path);
    let scripts: Vec<_> = helpers.chain(["background.js"]).collect();
    assert_eq!(repaired.manifest().paths("/background/scripts"), scripts);
}

#[test]
fn a_timer_is_still_cancelled_and_an_unseen_message_still_handled() {
    check(
        "let timer;
         browser.tabs.onCreated.addListener((tab) => {
           clearTimeout(timer);
           timer = setTimeout(() => { «if (!tab.incognito) »localStorage.read = tab.url; }, 30000);
         });
         browser.runtime.onMessage.addListener((message, sender) => {
           if (message.type === 'close') browser.pageAction.hide(sender.tab.id);
           «if (!sender.tab?.incognito) »localStorage.last = message.url;
         });
         //- content.js
         browser.runtime.sendMessage({ type: 'visit', url: location.href });",
    );
}

#[test]
fn a_record_that_decides_what_happens_in_a_tab_is_a_feature() {
    let stops_a_feature = |reader: &str| {
        let package = Package::fixture(&format!(
            "browser.browserAction.onClicked.addListener(async (tab) => {{
               const {{ sites = [] }} = await browser.storage.local.get('sites');
               browser.storage.local.set({{ sites: [...sites, tab.url] }});
             }});
             {reader}"
        ));
        let analysis = analyse(&package, Browser::Firefox, Sinks::Local);
        Planner::new(&package, Browser::Firefox, &analysis)
            .plan(Leak::is_breach)
            .unwrap()
            .stops_a_feature
    };
    let shows = "browser.storage.local.get('sites').then((it) => { document.body.textContent = it.sites; });";
    assert!(stops_a_feature(&format!("//- content.js\n{shows}")));
    assert!(stops_a_feature(
        "let blocked; browser.storage.onChanged.addListener((it) => { blocked = it.sites.newValue; });"
    ));
    assert!(!stops_a_feature(&format!(
        "//- popup.html\n<script src=popup.js></script>\n//- popup.js\n{shows}"
    )));
}

#[test]
fn data_with_no_witness_is_left() {
    check(
        "setInterval(async () => localStorage.setItem('clip', await navigator.clipboard.readText()), 9);",
    );
}

#[test]
fn a_guard_counts_on_nothing_that_chromium_lacks_where_it_may_run() {
    check(
        "//- content.js
         const api = typeof browser === 'undefined' ? chrome : browser;
         document.body.append('Seen');
         «if (!chrome.extension.inIncognitoContext) »api.storage.local.set({ url: location.href });",
    );
    check(
        r#"//- manifest.json
         { "manifest_version": 2, "minimum_chrome_version": "88", "permissions": ["storage", "webRequest", "<all_urls>"],
           "background": { "scripts": ["background.js"] } }
//- background.js
         chrome.webRequest.onCompleted.addListener((request) => {
           «if (incognifyTabs.isPrivate(request.tabId)) return;
           »chrome.storage.local.set({ url: request.url });
         }, { urls: ["<all_urls>"], types: ["main_frame"] });"#,
    );
}

#[test]
fn the_events_of_one_api_keep_their_order_while_a_background_wakes() {
    check(
        r#"//- manifest.json
         { "manifest_version": 3, "permissions": ["storage", "webNavigation"], "background": { "scripts": ["background.js"] } }
//- background.js
         const starts = {};
         browser.webNavigation.onBeforeNavigate.addListener(«incognifyWhenTabsAreKnown(»({ tabId }) => { starts[tabId] = Date.now(); }«)»);
         browser.webNavigation.onCommitted.addListener(«incognifyWhenTabsAreKnown(»(details) => {
           «if (incognifyTabs.isPrivate(details.tabId)) return;
           »browser.storage.local.set({ [details.url]: starts[details.tabId] });
         }«)»);"#,
    );
}
