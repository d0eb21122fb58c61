//! Records that are made of several writes, and data that is handed on through storage.

use super::refusals::refused;
use super::{check, guard};
use crate::package::Package;

#[test]
fn an_index_a_counter_and_a_second_list_are_skipped_with_the_entry() {
    for (entry, companion, saving) in [
        ("localStorage['url' + count] = tab.url;", "localStorage.count = count + 1;", ""),
        (
            "browser.storage.local.set({ [count]: tab.url });",
            "browser.storage.local.set({ last: count });",
            "",
        ),
        (
            "urls.push(tab.url);",
            "times.push(Date.now());",
            "localStorage.all = JSON.stringify({ urls, times });",
        ),
        (
            "urls[next] = tab.url;",
            "next = (next + 1) % 9;",
            "localStorage.all = JSON.stringify(urls);",
        ),
    ] {
        check(&format!(
            "const urls = [], times = []; let next = 0;
browser.tabs.onCreated.addListener((tab) => {{
  const count = Number(localStorage.count);
  browser.pageAction.show(tab.id);
  «if (!tab.incognito) {{
    »{entry}
«  »  {companion}«
  }}»
  browser.browserAction.enable(tab.id);
  {saving}
}});"
        ));
    }
}

#[test]
fn state_for_the_tab_goes_on_beside_the_record() {
    check(
        "const log = [], blocked = {};
         browser.webRequest.onBeforeRequest.addListener((request) => {
           «if (!request.incognito) »log.push(request.url);
           blocked[request.tabId] = 1;
           browser.storage.local.set({ log });
           return { cancel: true };
         }, { urls: ['<all_urls>'] }, ['blocking']);",
    );
}

#[test]
fn a_position_that_a_page_is_told_would_be_another_entrys() {
    refused(
        "an earlier entry",
        "const visits = []; let count = -1;
         browser.runtime.onMessage.addListener(async (it, sender) => {
           if (it.type === 'start') { visits.push({ url: sender.tab.url, time: 0 }); return ++count; }
           visits[it.index].time += 1000;
           browser.storage.local.set({ visits });
         });
         //- content.js
         browser.runtime.sendMessage({ type: 'start' }).then((index) => {
           document.body.append(index);
           setInterval(() => browser.runtime.sendMessage({ type: 'tick', index }));
         });",
    );
}

#[test]
fn a_popups_rating_would_go_to_the_last_normal_page() {
    refused(
        "would stand in",
        "let current; const ratings = {};
         browser.tabs.onActivated.addListener(async (it) => { const tab = await browser.tabs.get(it.tabId); current = tab.url; });
         browser.runtime.onMessage.addListener((it) => { ratings[current] = it.stars; browser.storage.local.set({ ratings }); });
         //- popup.html
         <script src=popup.js></script>
         //- popup.js
         document.body.onclick = () => browser.runtime.sendMessage({ stars: 5 });",
    );
}

#[test]
fn a_word_is_stored_for_the_popup_that_then_opens() {
    refused(
        "as if the data had been stored",
        "browser.menus.onClicked.addListener(async (info, tab) => {
           await browser.storage.local.set({ word: info.selectionText });
           browser.browserAction.openPopup();
         });",
    );
}

#[test]
fn a_position_that_a_page_is_scrolled_to_again_is_a_feature() {
    let package = Package::fixture(
        "//- content.js
         const key = location.href;
         browser.storage.local.get(key, (all) => scrollTo(0, all[key] ?? 0));
         addEventListener('scroll', () => browser.storage.local.set({ [key]: scrollY }));",
    );
    assert!(guard(&package).stops_a_feature);
}

#[test]
fn an_answer_would_be_made_from_the_last_normal_entry() {
    refused(
        "an earlier entry",
        "const recent = [];
         browser.runtime.onMessage.addListener(async (it, sender) => {
           recent.push({ url: sender.tab.url, words: it.words });
           browser.storage.local.set({ recent });
           return recent[recent.length - 1].words / 200;
         });
         //- content.js
         browser.runtime.sendMessage({ words: 9 }).then((minutes) => document.body.append(minutes));",
    );
}

#[test]
fn clicks_would_be_counted_for_the_last_normal_entry() {
    refused(
        "",
        "const visits = []; let current;
         browser.tabs.onCreated.addListener((tab) => { current = { url: tab.url, clicks: 0 }; visits.push(current); });
         browser.runtime.onMessage.addListener(() => { if (current) current.clicks++; });
         setInterval(() => browser.storage.local.set({ visits }));
         //- content.js
         addEventListener('click', () => browser.runtime.sendMessage('click'));",
    );
}

#[test]
fn what_an_alarm_looks_up_by_its_name_is_a_feature() {
    for name in ["`later-${Date.now()}`", "String(Math.random())"] {
        let package = Package::fixture(&format!(
            "browser.browserAction.onClicked.addListener(async (tab) => {{
               const name = {name};
               await browser.storage.local.set({{ [name]: tab.url }});
               browser.alarms.create(name, {{ delayInMinutes: 30 }});
             }});
             browser.alarms.onAlarm.addListener(async (alarm) => {{
               browser.tabs.create({{ url: (await browser.storage.local.get(alarm.name))[alarm.name] }});
             }});"
        ));
        let guarded = guard(&package);
        assert!(guarded.stops_a_feature || !guarded.left.is_empty(), "{name}");
    }
}

#[test]
fn a_reset_and_a_sum_go_with_the_address_and_a_count_goes_on() {
    check(
        "const state = { all: [], sum: 0, count: 0 };
browser.tabs.onCreated.addListener((tab) => {
  «if (!tab.incognito) {
    »state.all = [];
«  »  state.all.push(tab.url);
«  »  state.sum += tab.height;«
  }»
  browser.pageAction.show(tab.id);
  state.count++;
  browser.storage.local.set({ state });
});",
    );
}

#[test]
fn a_private_position_would_be_saved_with_the_last_normal_address() {
    refused(
        "",
        "let current;
         browser.runtime.onMessage.addListener((it, sender) => {
           if (it.type === 'start') current = { url: sender.tab.url };
           if (it.type === 'scroll' && current) { current.y = it.y; browser.storage.local.set({ current }); }
           return Promise.resolve();
         });
         //- content.js
         browser.runtime.sendMessage({ type: 'start' });
         document.body.append('watching');
         addEventListener('scroll', () => browser.runtime.sendMessage({ type: 'scroll', y: scrollY }));",
    );
}

#[test]
fn a_stopwatch_is_still_restarted_and_a_new_day_still_empties_the_list() {
    check(
        "const seconds = {}; let last = Date.now();
         setInterval(async () => {
           const [tab] = await browser.tabs.query({ active: true, currentWindow: true });
           const now = Date.now(), spent = now - last;
           last = now;
           «if (!tab?.incognito) »seconds[tab.url] = (seconds[tab.url] || 0) + spent;
           browser.storage.local.set({ seconds });
         }, 1000);",
    );
    check(
        "browser.tabs.onCreated.addListener(async (tab) => {
           const { day, urls } = await browser.storage.local.get(), today = new Date().toDateString();
           if (day !== today) urls.length = 0;
           urls.push(tab.url);
           browser.storage.local.set(«tab.incognito ? {} : »{ urls, day: today }, () => browser.pageAction.show(tab.id));
         });",
    );
}

#[test]
fn a_page_would_store_its_position_beside_the_last_normal_address() {
    refused(
        "a part of the same record",
        "//- content.js
         document.body.append('seen');
         addEventListener('load', () => browser.storage.local.set({ address: location.href }));
         addEventListener('scroll', () => browser.storage.local.set({ position: scrollY }));",
    );
}

#[test]
fn the_handler_would_act_on_the_record_without_the_entry() {
    for body in [
        "log.push(tab.url); if (log.length % 50 === 0) browser.sidebarAction.toggle();",
        "last = tab.url; browser.browserAction.setTitle({ tabId: tab.id, title: last });",
    ] {
        refused(
            "",
            &format!(
                "const log = []; let last;
                 browser.tabs.onCreated.addListener((tab) => {{ {body} }});
                 setInterval(() => browser.storage.local.set({{ log, last }}));"
            ),
        );
    }
}

#[test]
fn what_the_user_asks_for_by_its_tab_or_as_the_latest_is_a_feature() {
    for fixture in [
        "const media = {};
         browser.webRequest.onCompleted.addListener((it) => { (media[it.tabId] ??= []); media[it.tabId].push(it.url); browser.storage.local.set({ media }); });
         browser.browserAction.onClicked.addListener((tab) => (media[tab.id] || []).forEach((url) => browser.downloads.download({ url })));",
        "browser.tabs.onCreated.addListener((tab) => { browser.storage.local.set({ url: tab.url }); });
         browser.commands.onCommand.addListener(async () => {
           browser.tabs.create({ url: 'https://archive.example/' + (await browser.storage.local.get('url')).url });
         });",
        "browser.tabs.onCreated.addListener((tab) => { browser.storage.local.set({ [`tab${tab.id}`]: { url: tab.url } }); });
         browser.tabs.onActivated.addListener(async ({ tabId }) => {
           const key = `tab${tabId}`;
           browser.browserAction.setTitle({ title: (await browser.storage.local.get(key))[key].url });
         });",
    ] {
        let guarded = guard(&Package::fixture(fixture));
        assert!(guarded.stops_a_feature || !guarded.left.is_empty(), "{fixture}");
    }
}

#[test]
fn a_private_pages_requests_are_not_counted_for_the_last_normal_one() {
    check(
        "const pages = {}; let current;
         browser.tabs.onCreated.addListener((tab) => { current = «(tab.incognito ? {} : »pages«)»[tab.url] = { requests: 0 }; browser.storage.local.set({ pages }); });
         browser.webRequest.onCompleted.addListener(() => { if (current) current.requests++; });",
    );
}

#[test]
fn a_later_request_would_undo_or_change_the_last_normal_entry() {
    for (announcement, use_of_it) in [
        ("''", "clips.pop()"),
        ("`${clips.length}`", "clips[id - 1].isStarred = true"),
        ("`${clips.length - 1}`", "show(id)"),
    ] {
        refused(
            "an earlier entry",
            &format!(
                "const clips = [];
                 browser.browserAction.onClicked.addListener((tab) => {{
                   clips.push({{ url: tab.url }});
                   browser.notifications.create({announcement}, {{}});
                 }});
                 browser.notifications.onClicked.addListener((id) => {{ {use_of_it}; }});
                 setInterval(() => browser.storage.local.set({{ clips }}));"
            ),
        );
    }
}

#[test]
fn a_page_would_close_itself_as_if_it_had_been_saved() {
    refused(
        "",
        "browser.runtime.onMessage.addListener((it, sender) => browser.storage.local.set({ [sender.tab.url]: 1 }));
         //- content.js
         addEventListener('dblclick', () => browser.runtime.sendMessage('save').then(() => window.close()));",
    );
}

#[test]
fn a_limit_on_the_record_and_a_value_that_a_popup_acts_on_are_features() {
    for fixture in [
        "const open = {};
         browser.tabs.onCreated.addListener((tab) => { open[tab.url] = 1; browser.storage.local.set({ open }); });
         browser.tabs.onCreated.addListener((tab) => { if (Object.keys(open).length > 9) browser.tabs.remove(tab.id); });",
        "browser.tabs.onCreated.addListener((tab) => { browser.storage.local.set({ site: tab.url }); });
         //- popup.html
         <script src=popup.js></script>
         //- popup.js
         document.body.onclick = async () => browser.history.deleteUrl({ url: (await browser.storage.local.get('site')).site });",
    ] {
        assert!(guard(&Package::fixture(fixture)).stops_a_feature, "{fixture}");
    }
}

#[test]
fn a_change_to_the_callers_object_is_not_skipped() {
    for change in [
        "it.requestHeaders.push({ name: 'DNT', value: '1' })",
        "it.requestHeaders[0].value = ''",
        "delete it.requestHeaders[0].value",
    ] {
        check(&format!(
            "function edit(it) {{ {change}; «if (!it.incognito) »localStorage.last = it.url; }}
             browser.webRequest.onBeforeSendHeaders.addListener((it) => {{
               edit(it);
               return {{ requestHeaders: it.requestHeaders }};
             }}, {{ urls: ['<all_urls>'] }}, ['blocking', 'requestHeaders']);"
        ));
    }
}

#[test]
fn an_alarm_that_has_rung_is_set_again() {
    check(
        "browser.alarms.onAlarm.addListener(async () => {
           const [tab] = await browser.tabs.query({ active: true, lastFocusedWindow: true });
           «if (!tab?.incognito) »localStorage.last = tab.url;
           browser.alarms.create({ delayInMinutes: 1 });
         });",
    );
}

#[test]
fn a_variable_is_skipped_only_with_the_code_that_goes_on_with_it() {
    check(
        "let current;
browser.tabs.onUpdated.addListener((id, change, tab) => {
  «if (!tab.incognito) {
    »current = new URL(tab.url);
«  »  localStorage.last = current.hostname;«
  }»
  browser.tabs.sendMessage(id, 'updated');
});",
    );
}

#[test]
fn a_variable_that_keeps_an_effect_from_repeating_is_still_set() {
    check(
        "let last;
         browser.tabs.onUpdated.addListener((id, change, tab) => {
           if (tab.url === last) return;
           last = tab.url;
           browser.tabs.insertCSS(id, { file: 'dark.css' });
           «if (!tab.incognito) »localStorage.last = tab.url;
         });",
    );
}

#[test]
fn a_timer_still_saves_the_normal_tabs_with_a_private_one_in_front() {
    for more in ["closed", "all: (await browser.tabs.query({})).map((it) => it.id)"] {
        refused(
            "would not be saved",
            &format!(
                "const closed = [];
                 browser.tabs.onRemoved.addListener(() => closed.push(Date.now()));
                 browser.alarms.onAlarm.addListener(async () => {{
                   const [tab] = await browser.tabs.query({{ active: true, lastFocusedWindow: true }});
                   browser.storage.local.set({{ front: tab.url, {more} }});
                 }});"
            ),
        );
    }
}

#[test]
fn a_helper_still_fills_in_the_message_that_is_the_reply() {
    check(
        "function stamp(item, sender) {
           item.site = sender.tab.url;
           «if (!sender.tab?.incognito) »browser.storage.local.set({ last: item });
         }
         browser.runtime.onMessage.addListener((message, sender, respond) => { stamp(message, sender); respond(message); });
//- content.js
         browser.runtime.sendMessage({ kind: 1 }).then((reply) => { document.title = reply.site; });",
    );
}

#[test]
fn a_function_that_replaces_itself_can_wait_for_the_next_call() {
    check(
        "function save(url) { return _save.apply(this, arguments); }
         function _save() {
           _save = _asyncToGenerator(function* (url) { yield browser.storage.local.set({ url }); });
           return _save.apply(this, arguments);
         }
         browser.tabs.onUpdated.addListener(function (id, change, tab) { «if (tab.incognito) return; »save(tab.url); });",
    );
}

#[test]
fn the_id_of_a_download_is_no_place_in_a_list() {
    check(
        "browser.downloads.onCreated.addListener(async (item) => {
           «if (item.incognito) return;
           »const { files = {} } = await browser.storage.local.get('files');
           files[item.id] = { url: item.url };
           await browser.storage.local.set({ files });
         });
         browser.downloads.onChanged.addListener(async (delta) => {
           const { files = {} } = await browser.storage.local.get('files');
           if (!files[delta.id]) return;
           files[delta.id].isDone = delta.state?.current === 'complete';
           await browser.storage.local.set({ files });
         });",
    );
}

#[test]
fn a_removal_that_the_write_makes_up_for_is_not_left_alone() {
    for body in [
        "chrome.storage.local.clear(() => chrome.storage.local.set({ url: tab.url }, () => chrome.tabs.sendMessage(id, 1)));",
        "browser.storage.local.remove('url').then(() => browser.storage.local.set({ url: tab.url })).then(() => browser.tabs.sendMessage(id, 1));",
    ] {
        let listener =
            format!("browser.tabs.onUpdated.addListener((id, change, tab) => {{ {body} }});");
        refused("would still be removed", &listener);
    }
}

#[test]
fn the_count_of_an_entry_is_skipped_with_its_address() {
    check(
        "let rules = [];
browser.storage.local.get({ rules: [] }).then((it) => { rules = it.rules; });
browser.webRequest.onBeforeRequest.addListener((request) => {
  for (const rule of rules) {
    if (!request.url.includes(rule.pattern)) continue;
    «if (!request.incognito) {
      »rule.hits++; rule.last = request.url;«
    }»
    browser.storage.local.set({ rules });
    return { cancel: true };
  }
}, { urls: ['<all_urls>'] }, ['blocking']);",
    );
}

#[test]
fn a_queue_keeps_its_end() {
    check(
        "let queue = Promise.resolve();
         function append(url«, isPrivate») {
           queue = queue.then(() => browser.storage.local.set(«isPrivate ? {} : »{ url }));
           return queue;
         }
         browser.runtime.onMessage.addListener((message, sender, respond) => {
           append(sender.tab.url«, sender.tab?.incognito»).then(() => respond(1));
           return true;
         });",
    );
}

#[test]
fn a_filter_still_passes_the_response_on() {
    check(
        "const sizes = {};
         browser.webRequest.onBeforeRequest.addListener((request) => {
           const filter = browser.webRequest.filterResponseData(request.requestId);
           sizes[request.url] = { bytes: 0 };
           filter.ondata = (event) => { filter.write(event.data); sizes[request.url].bytes++; };
         }, { urls: ['<all_urls>'] }, ['blocking']);
         setInterval(() => browser.storage.local.set({ sizes }));",
    );
}

#[test]
fn a_cache_that_is_read_through_keeps_its_entry() {
    refused(
        "is read back",
        "browser.tabs.onUpdated.addListener(async (tabId, change, tab) => {
           const cache = await caches.open('icons');
           await cache.add(tab.favIconUrl);
           browser.browserAction.setIcon({ tabId, path: URL.createObjectURL(await (await cache.match(tab.favIconUrl)).blob()) });
         });",
    );
}

#[test]
fn a_queue_is_still_saved_once_it_has_been_sent() {
    check(
        "browser.tabs.onUpdated.addListener(async (id, change, tab) => {
           const { queue = [] } = await browser.storage.local.get('queue');
           queue.push(tab.url);
           if (queue.length > 9) await fetch('/log', { method: 'POST', body: JSON.stringify(queue.splice(0)) });
           await browser.storage.local.set({ queue });
         });",
    );
}
