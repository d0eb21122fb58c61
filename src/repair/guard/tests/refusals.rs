//! Leaks for which no guard is safe, and the reason that is given.

use crate::flow::{Leak, Sinks, analyse};
use crate::package::Package;
use crate::platform::Browser;
use crate::repair::guard::Planner;

#[track_caller]
pub(super) fn refused(reason: &str, fixture: &str) {
    let package = Package::fixture(fixture);
    let browser = Browser::needed_by(package.manifest());
    let analysis = analyse(&package, browser, Sinks::Local);
    let planner = Planner::new(&package, browser, &analysis);
    let guarded = planner.plan(Leak::is_breach).unwrap();
    assert_eq!(guarded.plan.strategy(), None, "{}", guarded.plan.to_json());
    assert!(guarded.left.iter().any(|(_, it)| it.contains(reason)), "{:?}", guarded.left);
    let suggested = planner.suggest(&Vec::from_iter(&analysis.leaks));
    assert!(suggested.iter().all(Option::is_none), "{suggested:?} for {fixture}");
}

#[test]
fn the_witness_is_of_another_tab() {
    refused(
        "another tab",
        "const front = async () => (await browser.tabs.query({ active: true, currentWindow: true }))[0].url;
         browser.tabs.onCreated.addListener(async (tab) => { localStorage.last = await front(); });",
    );
}

#[test]
fn a_request_may_have_no_tab() {
    refused(
        "may have no tab",
        r#"chrome.webRequest.onCompleted.addListener((it) => { chrome.storage.local.set({ last: it.url }); }, { urls: ["<all_urls>"] });
        //- manifest.json
        { "manifest_version": 3, "background": { "service_worker": "background.js" } }"#,
    );
}

#[test]
fn the_test_is_for_one_of_two_browsers() {
    refused(
        "would not work in Chromium",
        r#"chrome.cookies.onChanged.addListener((it) => { chrome.storage.local.set({ last: it.cookie.domain }); });
        //- manifest.json
        { "manifest_version": 3, "background": { "service_worker": "background.js", "scripts": ["background.js"] } }"#,
    );
}

#[test]
fn a_clock_would_run_on_for_the_last_normal_tab() {
    for counting in [
        "browser.idle.onStateChanged.addListener(() => { const now = Date.now(); totals[site] += now - begun; begun = now; });",
        "setInterval(() => { totals[site] = (totals[site] || 0) + 1; }, 1000);",
    ] {
        refused(
            "counted for the last normal one",
            &format!(
                "let site = '', begun = 0; const totals = {{}};
                 browser.tabs.onUpdated.addListener((id, change, tab) => {{ site = tab.url; }});
                 {counting}
                 browser.alarms.onAlarm.addListener(() => browser.storage.local.set({{ totals }}));"
            ),
        );
    }
}

#[test]
fn other_code_counts_on_the_entry() {
    refused(
        "is counted on",
        "const sites = {};
         browser.tabs.onCreated.addListener((tab) => { sites[tab.url] = { clicks: 0 }; localStorage.sites = JSON.stringify(sites); });
         browser.browserAction.onClicked.addListener((tab) => console.log(sites[tab.url].clicks));",
    );
}

#[test]
fn the_record_is_a_queue_of_work() {
    refused(
        "puts work in a queue",
        "const waiting = [];
         browser.tabs.onCreated.addListener((tab) => { waiting.push(tab); localStorage.waiting = JSON.stringify(waiting); });
         setInterval(() => { const next = waiting.shift(); if (next) browser.tabs.reload(next.id); }, 100);",
    );
}

#[test]
fn the_only_place_is_in_a_bundled_library() {
    refused(
        "library's code",
        "// node_modules/history-keeper/index.js
         const keep = (event) => event.addListener((tab) => { localStorage.last = tab.url; });
         // src/main.js
         keep(browser.tabs.onCreated);",
    );
}

#[test]
fn one_tab_of_a_list_does_not_speak_for_the_others() {
    for body in [
        "const [first, ...rest] = tabs; localStorage.all = first.url + rest.map((it) => it.url);",
        "for (let i = 1; i < tabs.length; i++) { const tab = tabs[i]; localStorage[tab.url] = tabs[i - 1].url; }",
        "let best; for (const tab of tabs) { if (tab.active) best = tab; browser.pageAction.show(tab.id); localStorage[tab.url] = best?.url; }",
        "for (const tab of tabs) setTimeout(() => { out.push(tab.url); if (out.length === tabs.length) localStorage.all = out; });",
        "for (var tab of tabs) browser.storage.local.get().then(() => { localStorage.last = tab.url; });",
    ] {
        refused("", &super::with_counted_tabs(body));
    }
}

#[test]
fn the_handler_goes_on_as_if_the_data_had_been_stored() {
    refused(
        "as if the data had been stored",
        "//- content.js
         chrome.storage.local.get(location.host, (done) => {
           if (!done[location.host]) chrome.storage.local.set({ [location.host]: 1 }, () => location.reload());
         });",
    );
    refused(
        "as if the data had been stored",
        "const save = (tab) => { localStorage.later += tab.url; };
         browser.browserAction.onClicked.addListener((tab) => { save(tab); browser.tabs.remove(tab.id); });",
    );
    refused(
        "is read back",
        "browser.tabs.onCreated.addListener((tab) => {
           const { local } = browser.storage;
           local.set({ last: tab.url }).then(() => local.get()).then((it) => browser.browserAction.setTitle({ title: it.last }));
         });",
    );
    refused(
        "is read back",
        "browser.tabs.onCreated.addListener(async (tab) => {
           await browser.storage.local.set({ last: tab.url });
           browser.browserAction.setTitle({ title: (await browser.storage.local.get()).last });
         });",
    );
}

#[test]
fn a_clock_in_storage_would_run_on() {
    for tracker in [
        "browser.tabs.onCreated.addListener((tab) => { localStorage.site = tab.url; });
         setInterval(() => { localStorage[localStorage.site]++; }, 1000);",
        "browser.tabs.onCreated.addListener(async (tab) => {
           const { last, totals } = await browser.storage.local.get();
           totals[last.url] = totals[last.url] + Date.now() - last.at;
           browser.storage.local.set({ totals, last: { url: tab.url, at: Date.now() } });
         });",
        "browser.tabs.onCreated.addListener(async (tab) => {
           const { log } = await browser.storage.local.get();
           log.at(-1).end = Date.now();
           browser.storage.local.set({ log: [...log, { url: tab.url }] });
         });",
    ] {
        refused("counted for the last normal one", tracker);
    }
}

#[test]
fn a_later_event_of_the_same_request_or_tab_counts_on_the_entry() {
    refused(
        "counted on",
        "const pending = {}, filter = { urls: ['<all_urls>'] };
         browser.webRequest.onBeforeRequest.addListener((it) => { pending[it.requestId] = { url: it.url }; }, filter);
         browser.webRequest.onCompleted.addListener((it) => { console.log(pending[it.requestId].url); }, filter);
         setInterval(() => browser.storage.local.set({ pending }), 9);",
    );
    refused(
        "counted on",
        "browser.tabs.onCreated.addListener((tab) => { browser.storage.local.set({ ['tab' + tab.id]: tab.url }); });
         browser.tabs.onRemoved.addListener(async (id) => {
           const all = await browser.storage.local.get();
           browser.storage.local.set({ closed: { url: all['tab' + id] } });
         });",
    );
}

#[test]
fn the_user_asks_for_the_store_to_be_emptied_too() {
    refused(
        "",
        "browser.menus.onClicked.addListener((info, tab) => {
           indexedDB.open('all').onsuccess = ({ target }) => {
             const store = target.result.transaction('pages', 'readwrite').objectStore('pages');
             store.clear();
             store.put({ url: tab.url });
           };
         });",
    );
}

#[test]
fn a_keyword_in_the_address_bar_goes_by_the_tab_in_front() {
    let package = Package::fixture(
        "const sites = {};
         browser.tabs.onUpdated.addListener((id, change, tab) => { sites[id] = tab.url; browser.storage.local.set({ sites }); });
         browser.omnibox.onInputEntered.addListener(async (text) => {
           const [tab] = await browser.tabs.query({ active: true, currentWindow: true });
           if (sites[tab.id]) browser.tabs.update({ url: sites[tab.id] + text });
         });",
    );
    assert_eq!(super::guard(&package).plan.strategy(), None);
}

#[test]
fn an_error_a_field_or_a_blank_entry_is_more_than_the_record() {
    for save in [
        "if (m.url.includes('ads')) throw new Error('no'); all[m.url] = 1;",
        "if (m.url.includes('ads')) return Promise.reject(); all[m.url] = 1;",
        "reply.dark = all.dark; all[m.url] = 1;",
        "all[m.url] = m.forget ? null : 1;",
    ] {
        let package = Package::fixture(&format!(
            "async function save(m, reply) {{
               const {{ all }} = await browser.storage.local.get(); {save}
               await browser.storage.local.set({{ all }});
             }}
             browser.runtime.onMessage.addListener((m, sender, respond) => {{
               const reply = {{}};
               save(m, reply).then(() => respond(reply), () => respond('no'));
               return true;
             }});
             //- content.js
             browser.runtime.sendMessage({{ url: location.href, forget: document.hidden }}).then(alert);"
        ));
        let plan = super::guard(&package).plan.to_json();
        assert!(!plan.contains("Promise.resolve"), "{save}: {plan}");
    }
}

#[test]
fn what_the_user_asks_for_beside_the_record_is_not_skipped() {
    let popup = "//- popup.html\n<script src='popup.js'></script>\n//- popup.js
        const front = async () => (await browser.tabs.query({ active: true, currentWindow: true }))[0];";
    for fixture in [
        "browser.commands.onCommand.addListener(async (command, tab) => {
           const { all } = await browser.storage.local.get();
           if (command === 'save') all.push(tab.url); else all.pop();
           browser.storage.local.set({ all });
         });"
        .to_owned(),
        "browser.menus.onClicked.addListener((info, tab) => { browser.storage.local.set({ [tab.url]: 0 }); });".to_owned(),
        format!(
            "{popup} onclick = async () => {{
               const tab = await front(), {{ all }} = await browser.storage.local.get();
               all[tab.url] = [];
               browser.storage.local.set({{ all }});
             }};"
        ),
        format!(
            "{popup} onclick = async () => {{
               const tab = await front();
               browser.storage.local.set({{ last: tab.url, dark: document.querySelector('input').checked }});
             }};"
        ),
        format!(
            "{popup} onclick = async () => {{
               const tab = await front();
               await browser.storage.local.set({{ last: tab.url }});
               location.href = 'edit.html';
             }};"
        ),
    ] {
        let plan = super::guard(&Package::fixture(&fixture)).plan.to_json();
        assert!(!plan.contains("return") && !plan.contains(") {") && !plan.contains("? {}"), "{plan}");
    }
}

#[test]
fn an_entry_that_also_ends_a_normal_visit_is_not_skipped() {
    let package = Package::fixture(
        "let visit = null; const log = [];
         browser.tabs.onUpdated.addListener((id, change, tab) => {
           if (visit) log.push({ ...visit, took: Date.now() - visit.start, next: tab.url });
           visit = tab.url.startsWith('http') ? { url: tab.url, start: Date.now() } : null;
           browser.storage.local.set({ log });
         });",
    );
    let plan = super::guard(&package).plan.to_json();
    assert!(!plan.contains("if (!tab.incognito)"), "{plan}");
}

#[test]
fn a_timer_for_all_tabs_is_started_once() {
    let package = Package::fixture(
        "const log = [];
         browser.tabs.query({ active: true, currentWindow: true }).then(([tab]) => {
           log.push(tab.url);
           setInterval(() => browser.storage.local.set({ log }), 9);
         });",
    );
    let plan = super::guard(&package).plan.to_json();
    assert!(plan.contains("if (!tab?.incognito) ") && !plan.contains("return"), "{plan}");
}

#[test]
fn more_than_the_clock_waits_for_a_tab() {
    let credit = "totals[site] = (totals[site] || 0) + Date.now() - since;";
    let save = "browser.storage.local.set({ totals });";
    for (switch, more) in [
        (
            format!("if (site) {{ {credit} }}"),
            format!("setInterval(() => {{ if (!site) return; {save} }}, 9);"),
        ),
        (format!("if (site) {{ {credit} {save} }} else {{ totals.starts = 1; }}"), String::new()),
        (
            String::new(),
            format!(
                "function tick() {{ if (!site) return; totals[site]++; {save} setTimeout(tick, 9); }} setTimeout(tick, 9);"
            ),
        ),
    ] {
        let package = Package::fixture(&format!(
            "let site = null, since = 0; const totals = {{}};
             browser.tabs.onUpdated.addListener((id, change, tab) => {{ {switch} site = tab.url; since = Date.now(); }});
             {more}"
        ));
        assert_eq!(super::guard(&package).plan.strategy(), None, "{switch} {more}");
    }
}

#[test]
fn a_normal_tab_would_be_picked_as_the_one_in_front() {
    refused(
        "",
        "setInterval(async () => {
           const pages = (await browser.tabs.query({})).filter((tab) => tab.url.startsWith('http'));
           pages.sort((a, b) => b.lastAccessed - a.lastAccessed);
           if (pages.length) localStorage[pages[0].url]++;
         }, 9);",
    );
}

#[test]
fn the_answer_of_the_sink_is_used() {
    refused(
        "",
        "browser.tabs.onCreated.addListener(async (tab) => {
           const cookie = await browser.cookies.set({ url: 'https://own.example/', name: 'last', value: tab.url, expirationDate: 9e9 });
           browser.browserAction.setTitle({ title: cookie.name });
         });",
    );
}

#[test]
fn a_page_takes_the_time_from_one_entry_to_the_next() {
    refused(
        "counted for the last normal one",
        "const log = [];
         browser.tabs.onUpdated.addListener((id, change, tab) => { log.push({ at: Date.now(), url: tab.url }); browser.storage.local.set({ log }); });
         //- popup.html
         <script src='popup.js'></script>
         //- popup.js
         browser.storage.local.get().then(({ log }) => log.reduce((last, next) => {
           document.body.append(new Date(next.at).getTime() - new Date(last.at).getTime());
           return next;
         }));",
    );
    refused(
        "counted for the last normal one",
        "const log = [];
         browser.tabs.onUpdated.addListener((id, change, tab) => { log.push([Date.now(), tab.url]); browser.storage.local.set({ log }); });
         //- popup.html
         <script src='popup.js'></script>
         //- popup.js
         browser.storage.local.get().then(({ log }) => log.forEach(([start], i) => {
           const end = log[i + 1]?.[0] ?? Date.now();
           document.body.append(Math.min(end - start, 9));
         }));",
    );
}

#[test]
fn a_wrapper_that_serves_any_api_gets_no_filter() {
    refused(
        "",
        "const ask = (api, ...all) => new Promise((resolve) => api(...all, resolve));
         ask(chrome.tabs.query, {}).then((tabs) => { localStorage.all = JSON.stringify(tabs); });",
    );
}

#[test]
fn a_list_whose_places_come_back_in_a_message_gets_no_filter() {
    refused(
        "the places in the whole list",
        "browser.tabs.onActivated.addListener(async () => {
           const tabs = await browser.tabs.query({});
           browser.storage.local.set({ urls: tabs.map((it) => it.url) });
         });
         browser.runtime.onMessage.addListener(async ({ row }) => {
           browser.tabs.remove((await browser.tabs.query({}))[row].id);
         });
         //- popup.html
         <script src='popup.js'></script>
         //- popup.js
         onclick = (event) => browser.runtime.sendMessage({ row: event.target.rowIndex });",
    );
}

#[test]
fn a_list_that_must_have_some_element_gets_no_filter() {
    for pick in
        ["wins.find((it) => it.focused)", "wins.reduce((a, b) => (a.id > b.id ? a : b))", "wins[0]"]
    {
        refused(
            "",
            &format!(
                "browser.alarms.onAlarm.addListener(async () => {{
                   const wins = await browser.windows.getAll({{ populate: true }});
                   browser.storage.local.set({{ first: {pick}.id, all: wins.map((it) => it.tabs) }});
                 }});"
            ),
        );
    }
}

#[test]
fn a_listener_is_not_wrapped_where_others_would_be_or_where_it_could_not_be_removed() {
    let worker = r#"//- manifest.json
        { "manifest_version": 3, "background": { "service_worker": "background.js" } }"#;
    let keep = "const keep = (it) => { chrome.storage.local.set({ last: it.url }); };";
    refused(
        "adds other listeners too",
        &format!(
            "{keep} const on = (event, listener) => event.addListener(listener);
             on(chrome.webNavigation.onCompleted, keep);
             on(chrome.runtime.onMessage, () => true);\n{worker}"
        ),
    );
    refused(
        "removes listeners in a way",
        &format!(
            "{keep} chrome.webNavigation.onCompleted.addListener(keep);
             const stop = () => Object.values(chrome.webNavigation).forEach((it) => it.removeListener?.(keep));\n{worker}"
        ),
    );
}

#[test]
fn a_count_that_is_stored_with_the_record_has_another_use() {
    let read = "const { count = 0 } = await browser.storage.local.get();";
    let write = "browser.storage.local.set({ count: count + 1, last: tab.url });";
    let on_new_tab = |body: &str| {
        format!("browser.tabs.onCreated.addListener(async (tab) => {{ {read} {body} }});")
    };
    let limits = format!("if (count > 9) return browser.tabs.remove(tab.id); {write}");
    refused("stores a count", &on_new_tab(&limits));
    let counts_down = format!(
        "browser.tabs.onRemoved.addListener(async () => {{ {read} browser.storage.local.set({{ count: count - 1 }}); }});"
    );
    refused("stores a count", &(on_new_tab(write) + &counts_down));
}

#[test]
fn a_key_would_close_the_last_normal_tab() {
    refused(
        "would stand in",
        "browser.tabs.onUpdated.addListener((id, change, { url }) => { browser.storage.local.set({ last: { id, url } }); });
         browser.commands.onCommand.addListener(async () => { browser.tabs.remove((await browser.storage.local.get()).last.id); });",
    );
}

#[test]
fn an_injected_function_does_not_see_the_tab_round_it() {
    refused(
        "runs in a page",
        "browser.browserAction.onClicked.addListener((tab) => browser.scripting.executeScript({
           target: { tabId: tab.id },
           args: [tab.url],
           func: (url) => { browser.storage.local.set({ url }); alert('Saved'); },
         }));",
    );
}

#[test]
fn a_private_tab_may_win_a_comparison_that_a_normal_one_would_have() {
    refused(
        "an element of the list",
        "browser.alarms.onAlarm.addListener(async () => {
           const tabs = await browser.tabs.query({});
           const oldest = tabs.reduce((a, b) => (a.lastAccessed < b.lastAccessed ? a : b));
           browser.browserAction.setBadgeText({ text: `${tabs.length}` });
           await browser.storage.local.set({ oldest: oldest.url });
         });",
    );
}

#[test]
fn a_delayed_save_of_all_tabs_may_stand_for_a_normal_tabs_too() {
    let package = Package::fixture(
        "let timer;
         browser.tabs.onUpdated.addListener((id, change, tab) => {
           clearTimeout(timer);
           timer = setTimeout(async () => {
             const all = await browser.tabs.query({});
             browser.storage.local.set({ urls: all.map((it) => it.url), last: tab.url });
           }, 1000);
         });",
    );
    let guarded = super::guard(&package);
    assert!(!guarded.left.is_empty(), "{}", guarded.plan.to_json());
}

#[test]
fn a_page_still_hears_what_to_mark_or_to_find() {
    for code in ["getSelection().getRangeAt(0).surroundContents(mark)", "window.find(text)"] {
        super::check(&format!(
            "browser.menus.onClicked.addListener((info, tab) => {{
               «if (!tab?.incognito) »browser.storage.local.set({{ last: info.selectionText }});
               browser.tabs.sendMessage(tab.id, 'text');
             }});
             //- content.js
             const mark = document.createElement('mark');
             browser.runtime.onMessage.addListener((text) => {{ {code}; }});"
        ));
    }
}
