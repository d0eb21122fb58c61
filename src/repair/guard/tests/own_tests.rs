//! Guards that join a test by which the author leaves pages out.

use super::refusals::refused;
use super::{check, guard};
use crate::package::Package;

/// It would take `null` for a site.
const VISIT: &str = "let site = '', start = 0; const totals = {};
    function end() {
      if (site === '') return;
      totals[site] = (totals[site] || 0) + Date.now() - start;
      site = '';
      browser.storage.local.set({ totals });
    }
    function begin(tab) { site = new URL(tab.url).host; start = Date.now(); }";

/// A tracker whose `look(tab)` has this body.
fn tracker(body: &str) -> String {
    format!(
        "{VISIT}
         function look(tab) {{ {body} }}
         browser.tabs.onActivated.addListener(({{ tabId }}) => browser.tabs.get(tabId).then(look));
         browser.tabs.onUpdated.addListener((id, change, tab) => {{ if (tab.active) look(tab); }});"
    )
}

#[test]
fn a_private_tab_goes_the_way_of_a_page_that_is_not_timed() {
    for body in [
        "end(); if (tab.url.startsWith('http')« && !tab.incognito») begin(tab);",
        "end(); if (!tab?.url?.startsWith('http')« || tab?.incognito») return; begin(tab);",
        "end(); if (tab.url.startsWith('about:')« || tab.incognito») return; begin(tab);",
        "if (!/^https?:/.test(tab.url)« || tab.incognito») { end(); return; } end(); begin(tab);",
        "if (!tab.url« || tab.incognito») end(); else if (tab.url.startsWith('http')) { end(); begin(tab); }",
        "end(); const { url } = tab; if (url.match(/^http/)« && !tab.incognito») begin(tab);",
        "end(); const page = new URL(tab.url); if (page.protocol === 'https:'« && !tab.incognito») begin(tab);",
    ] {
        check(&tracker(body));
    }
}

#[test]
fn the_outcome_may_be_carried_by_a_result_or_an_action() {
    check(
        "async function site() {
           const [tab] = await browser.tabs.query({ active: true, currentWindow: true });
           if (!tab || !tab.url.startsWith('http')« || tab.incognito») return null;
           return new URL(tab.url).host;
         }
         browser.tabs.onActivated.addListener(async () => {
           const { open, totals = {} } = await browser.storage.local.get();
           if (open) totals[open.host] = Date.now() - open.since;
           const host = await site();
           await browser.storage.local.set({ totals, open: host ? { host, since: Date.now() } : null });
         });",
    );
}

#[test]
fn the_title_of_a_visit_gets_a_guard_of_its_own() {
    check(
        "let visit = null;
         function look(tab) {
           const url = tab.url.startsWith('http')« && !tab.incognito» ? tab.url : null;
           if (visit && visit.url === url) { «if (!tab.incognito) »visit.title = tab.title; return; }
           if (visit) browser.storage.local.set({ [visit.start]: { ...visit, took: Date.now() - visit.start } });
           visit = url && { url, start: Date.now() };
         }
         browser.tabs.onUpdated.addListener((id, change, tab) => { look(tab); });",
    );
}

#[test]
fn a_way_that_does_not_end_the_visit_is_not_taken() {
    for body in [
        "if (!tab.url.startsWith('http')) return; end(); begin(tab);",
        "if (!tab.url.startsWith('http')) { site = ''; return; } end(); begin(tab);",
        "if (tab.pinned) end(); if (tab.url.startsWith('http')) begin(tab);",
    ] {
        let package = Package::fixture(&tracker(body));
        assert_eq!(guard(&package).plan.strategy(), None, "{body}");
    }
}

#[test]
fn a_tracker_that_goes_wrong_on_a_page_that_it_leaves_out_gets_no_such_guard() {
    let timed = "end(); if (!tab.url.startsWith('http')) return; begin(tab);";
    let on_switch =
        "browser.tabs.onActivated.addListener(({ tabId }) => browser.tabs.get(tabId).then(look));";
    for fixture in [
        // The same site in a private window would go on counting.
        tracker(&format!("if (site === new URL(tab.url).host) return; {timed}")),
        // The next normal site would get the time.
        tracker(timed).replace("start = Date.now(); }", "}").replace("site = '';", "site = ''; start = Date.now();"),
        // The old visit would stay in Chromium's storage.
        format!(
            "async function look(tab) {{
               const {{ open }} = await browser.storage.local.get();
               if (open) localStorage.last = Date.now() - open.start;
               browser.storage.local.set({{ open: tab.url.startsWith('http') ? {{ url: tab.url, start: Date.now() }} : undefined }});
             }} {on_switch}"
        ),
        // This would throw.
        format!(
            "let visit = null;
             function look(tab) {{
               if (visit) localStorage[visit.url] = Date.now() - visit.start;
               visit = null;
               if (tab.url.startsWith('http')) visit = {{ url: tab.url, start: Date.now() }};
             }} {on_switch}
             browser.tabs.onMoved.addListener(() => console.log(visit.start));"
        ),
        // The button would do nothing.
        tracker(timed)
            + "browser.runtime.onMessage.addListener(() => { delete totals[site]; });
               //- popup.html
               <script src='popup.js'></script>
               //- popup.js
               onclick = () => browser.runtime.sendMessage('forget');",
    ] {
        assert_eq!(guard(&Package::fixture(&fixture)).plan.strategy(), None, "{fixture}");
    }
}

#[test]
fn a_test_that_more_hangs_on_is_not_joined() {
    let timed = "end(); if (!tab.url.startsWith('http')) return; begin(tab);";
    for fixture in [
        tracker(&format!("{timed} if (tab.url.includes('ads')) browser.tabs.remove(tab.id);")),
        tracker(timed)
            + "setInterval(() => { if (site) browser.tabs.update({ url: 'stop.html' }); }, 9);",
        tracker("end(); if (totals[tab.url] > 0) return; begin(tab);"),
        tracker("end(); if (tab.url.startsWith('about:') && tab.pinned) return; begin(tab);"),
    ] {
        assert_eq!(guard(&Package::fixture(&fixture)).plan.strategy(), None, "{fixture}");
    }
}

#[test]
fn the_authors_filter_leaves_private_tabs_out_of_a_list_that_has_other_uses() {
    check(
        "browser.alarms.onAlarm.addListener(async () => {
           const tabs = await browser.tabs.query({});
           browser.browserAction.setTitle({ title: `${tabs.length}` });
           const pages = tabs.filter((tab) => tab.url.startsWith('http')« && !tab.incognito»);
           browser.storage.local.set({ pages });
         });",
    );
}

#[test]
fn a_test_that_ends_a_loop_is_not_joined() {
    refused(
        "",
        &super::with_counted_tabs(
            "for (const tab of tabs) { if (!tab.url.startsWith('http')) break; out.push(tab.url); }
             if (out.length === tabs.length) localStorage.all = out;",
        ),
    );
}
