//! Code that takes a normal entry out of a record, if a private one is missing.

use super::refusals::refused;
use super::{check, guard};
use crate::package::Package;

const TAKEN: &str = "an earlier entry would be taken";

fn with_popup(guard: &str, click: &str) -> String {
    format!(
        "browser.tabs.onUpdated.addListener(async (id, change, tab) => {{
           {guard}const {{ pages = [] }} = await browser.storage.local.get('pages');
           pages.push(tab.url);
           browser.storage.local.set({{ pages }});
         }});
         //- popup.html
         <script src=popup.js></script>
         //- popup.js
         document.body.onclick = async ({{ target }}) => {{
           const {{ pages }} = await browser.storage.local.get('pages');
           {click}
           browser.storage.local.set({{ pages }});
         }};"
    )
}

#[test]
fn a_search_that_finds_nothing_would_cut_the_last_entry() {
    let tab = "const [tab] = await browser.tabs.query({ active: true, currentWindow: true });";
    let index = "const at = pages.findIndex((it) => it === tab.url);";
    refused(TAKEN, &with_popup("", &format!("{tab} pages.splice(pages.indexOf(tab.url), 1);")));
    refused(TAKEN, &with_popup("", &format!("{tab} {index} pages.splice(at, 1);")));

    let guard = "«if (tab.incognito) return;\n           »";
    check(&with_popup(guard, &format!("{tab} {index} if (at >= 0) pages.splice(at, 1);")));
    check(&with_popup(guard, "pages.splice(pages.indexOf(target.href), 1);"));
}

#[test]
fn a_tab_that_closes_would_cut_another_from_a_list_in_memory() {
    refused(
        TAKEN,
        "const open = [];
         browser.tabs.onCreated.addListener((tab) => {
           open.push({ id: tab.id, url: tab.url });
           browser.storage.local.set({ open });
         });
         browser.tabs.onRemoved.addListener((id) => { open.splice(open.findIndex((it) => it.id === id), 1); });",
    );
}

#[test]
fn a_key_would_reopen_and_use_up_the_last_normal_tab() {
    for before in ["", "const { closed } = await browser.storage.local.get({ closed: [] });"] {
        let package = Package::fixture(&format!(
            "const open = {{}}, closed = [];
             browser.tabs.onUpdated.addListener((id, change, tab) => {{ open[id] = tab.url; }});
             browser.tabs.onRemoved.addListener(async (id) => {{
               const url = open[id];
               delete open[id];
               if (!url) return;
               {before}closed.unshift(url);
               browser.storage.local.set({{ closed }});
             }});
             browser.commands.onCommand.addListener(async () => {{
               {before}const url = closed.shift();
               browser.tabs.create({{ url }});
             }});"
        ));
        let guarded = guard(&package);
        assert!(!guarded.left.is_empty(), "{}", guarded.plan.to_json());
    }
}
