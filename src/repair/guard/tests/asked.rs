//! A write that the user asks for may hold a setting or a deletion beside the private data.

use super::refusals::refused;
use super::{check, guard};
use crate::package::Package;

#[test]
fn a_list_is_still_cleared_from_a_private_window() {
    check(
        "browser.menus.onClicked.addListener(async (info, tab) => {
           let { list = [] } = await browser.storage.local.get('list');
           if (info.menuItemId === 'clear') list = []; else «{ if (!tab?.incognito) »list.push(info.linkUrl);« }»
           await browser.storage.local.set({ list });
         });",
    );
}

#[test]
fn an_entry_is_still_deleted_in_a_private_popup() {
    let fixture = |removal: &str, guard: &str| {
        format!(
            "//- popup.html
             <script src=popup.js></script>
             //- popup.js
             let links = [];
             const save = () => browser.storage.local.set({{ links }});
             function render() {{
               links.forEach((link, index) => {{
                 const item = document.createElement('li');
                 item.onclick = () => {{ {removal}; save(); }};
               }});
             }}
             browser.storage.local.get({{ links: [] }}).then((it) => {{ links = it.links; render(); }});
             document.getElementById('add').onclick = async () => {{
               const [tab] = await browser.tabs.query({{ active: true, currentWindow: true }});
               {guard}links.push(tab.url);
               save();
               render();
             }};"
        )
    };
    check(&fixture("links.splice(index, 1)", "«if (!tab?.incognito) »"));
    refused("the user asks for", &fixture("links = links.filter((it) => it !== link)", ""));
}

#[test]
fn a_setting_is_not_lost_with_the_record() {
    for write in [
        "const { on } = await browser.storage.local.get('on'); browser.storage.local.set({ on: !on, site: tab.url });",
        "const { all = {} } = await browser.storage.local.get('all'); all.theme = 'dark'; all.site = tab.url; browser.storage.local.set({ all });",
        "const { all } = await browser.storage.local.get('all'); all.zoom += 0.1; all.site = tab.url; browser.storage.local.set({ all });",
        "const { all } = await browser.storage.local.get(tab.url); browser.storage.local.set({ [tab.url]: (await browser.storage.local.get(tab.url))[tab.url].filter((it) => it.done) });",
    ] {
        refused(
            "a change that the user asks for",
            &format!("browser.browserAction.onClicked.addListener(async (tab) => {{ {write} }});"),
        );
    }
}

#[test]
fn an_older_copy_of_the_entry_goes_with_the_record() {
    for change in [
        "const at = all.indexOf(tab.url); if (at >= 0) all.splice(at, 1); all.unshift(tab.url);",
        "all = [tab.url, ...all.filter((it) => it !== tab.url)];",
        "if (!all) all = []; all.push(tab.url); if (all.length > 50) all.shift();",
    ] {
        check(&format!(
            "browser.browserAction.onClicked.addListener(async (tab) => {{
               «if (tab.incognito) return;
               »let {{ all }} = await browser.storage.local.get('all');
               {change}
               browser.storage.local.set({{ all }});
             }});"
        ));
    }
}

#[test]
fn a_listener_that_stores_any_key_is_guarded_where_the_address_is_sent() {
    check(
        "browser.runtime.onMessage.addListener((it) => { browser.storage.local.set({ [it.key]: it.value }); });
         //- content.js
         «if (!browser.extension.inIncognitoContext) »browser.runtime.sendMessage({ key: 'page', value: location.href });
         addEventListener('dblclick', () => browser.runtime.sendMessage({ key: 'dark', value: true }));",
    );
}

#[test]
fn a_message_takes_only_the_branch_of_a_field_that_it_has() {
    check(
        "browser.runtime.onMessage.addListener((it, sender, respond) => {
           if ('dark' in it) browser.storage.local.set({ dark: true }, respond);
           else browser.storage.local.set(«sender.tab?.incognito ? {} : »{ text: it.text }, respond);
           return true;
         });
         //- content.js
         addEventListener('copy', () => browser.runtime.sendMessage({ text: String(getSelection()) }));",
    );
}

#[test]
fn a_switch_beside_the_record_in_memory_is_still_flipped() {
    check(
        "const state = { isOn: true };
         browser.browserAction.onClicked.addListener((tab) => {
           state.isOn = !state.isOn;
           «if (!tab.incognito) »state.site = tab.url;
           browser.storage.local.set({ state });
         });",
    );
}

#[test]
fn a_list_in_memory_is_still_cleared_and_a_recorder_still_stopped() {
    check(
        "let quotes = [];
         browser.menus.onClicked.addListener((info, tab) => {
           if (info.menuItemId === 'clear') { quotes = []; } else { «if (!tab?.incognito) »quotes.push(info.selectionText); }
           browser.storage.local.set({ quotes });
         });",
    );
    check(
        "let isOn = false; const steps = [];
         browser.browserAction.onClicked.addListener((tab) => {
           isOn = !isOn;
           «if (!tab.incognito) »steps.push({ isOn, url: tab.url });
           browser.storage.local.set({ steps });
         });",
    );
}

#[test]
fn a_write_that_another_command_leads_to_is_not_skipped() {
    for next in [
        "name === 'undo' ? links.slice(0, -1) : [...links, tab.url]",
        "reduce(links, name, tab.url)",
    ] {
        refused(
            "",
            &format!(
                "function reduce(all, name, url) {{ switch (name) {{ case 'clear': return []; default: return [...all, url]; }} }}
                 browser.commands.onCommand.addListener(async (name, tab) => {{
                   const {{ links }} = await browser.storage.local.get('links');
                   browser.storage.local.set({{ links: {next} }});
                 }});"
            ),
        );
    }
}

#[test]
fn a_dispatcher_still_takes_the_message_that_is_a_setting() {
    let original = Package::fixture(
        "let state = { pages: [], isPaused: false };
         function reduce(state, { type, url, isOn }) {
           if (type === 'page') return { ...state, pages: [...state.pages, url] };
           return { ...state, isPaused: isOn };
         }
         browser.runtime.onMessage.addListener((message) => { state = reduce(state, message); browser.storage.local.set({ state }); });
         //- content.js
         browser.runtime.sendMessage({ type: 'page', url: location.href });
         addEventListener('keydown', ({ key }) => key === 'F9' && browser.runtime.sendMessage({ type: 'pause', isOn: true }));",
    );
    let repaired = guard(&original).plan.apply(&original).unwrap();
    assert_eq!(repaired.text("background.js"), original.text("background.js"));
}
