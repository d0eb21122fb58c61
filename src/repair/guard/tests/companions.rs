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
        "const visits = [];
         browser.runtime.onMessage.addListener(async (it, sender) => {
           if (it.type === 'start') return visits.push({ url: sender.tab.url, time: 0 }) - 1;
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
         browser.storage.local.get(key, (all) => scrollTo(0, all[key]));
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
