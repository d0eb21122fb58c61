//! Time trackers, which must neither count a private tab nor credit its time to a normal one.

use super::refusals::refused;
use super::{check, guard};
use crate::package::Package;

const SWITCH: &str = "let site = null, since = 0; const totals = {};
    function switchTo(url) {
      if (site) { totals[site] = (totals[site] || 0) + Date.now() - since; browser.storage.local.set({ totals }); }
      site = url && new URL(url).host;
      since = Date.now();
      browser.browserAction.setBadgeText({ text: site ? 'on' : '' });
    }
    browser.idle.onStateChanged.addListener(() => { switchTo(null); });";

const ASSIGN: &str = "let site, since = 0; const totals = {};
    function flush() {
      if (!site) return;
      totals[site] = (totals[site] || 0) + Date.now() - since;
      browser.storage.local.set({ totals });
    }";

#[test]
fn a_private_tab_is_passed_as_the_author_passes_no_tab() {
    check(&format!(
        "{SWITCH}
         browser.tabs.onActivated.addListener(async ({{ tabId }}) => {{ const tab = await browser.tabs.get(tabId); switchTo(«tab.incognito ? null : »tab.url); }});
         browser.tabs.onUpdated.addListener((id, change, tab) => {{ if (tab.active) switchTo(«tab.incognito ? null : »tab.url); }});"
    ));
}

#[test]
fn a_private_tab_is_put_down_as_none_where_every_reader_expects_that() {
    check(&format!(
        "{ASSIGN}
         browser.tabs.onUpdated.addListener((id, change, tab) => {{ if (!tab.active) return; flush(); site = «tab.incognito ? null : »new URL(tab.url).host; since = Date.now(); }});"
    ));
}

#[test]
fn the_tab_that_is_in_front_at_the_start_is_left_out_too() {
    check(&format!(
        "{ASSIGN}
         browser.tabs.query({{ active: true, currentWindow: true }}).then(([tab]) => {{ «if (tab?.incognito) return; »site = tab.url; }});
         browser.alarms.onAlarm.addListener(flush);"
    ));
}

#[test]
fn a_tab_that_is_looked_up_when_it_is_left_gets_no_credit() {
    check(
        "let front = null, since = 0; const totals = {};
         browser.tabs.onActivated.addListener(async ({ tabId }) => {
           if (front !== null) {
             const left = await browser.tabs.get(front);
             «if (!left.incognito) »totals[left.url] = (totals[left.url] || 0) + Date.now() - since;
           }
           front = tabId; since = Date.now();
           browser.storage.local.set({ totals });
         });",
    );
}

#[test]
fn a_clock_is_not_stopped_where_more_hangs_on_it() {
    let on_update = "browser.tabs.onUpdated.addListener((id, change, tab) => { flush(); site = tab.url; since = Date.now(); });";
    for more in [
        // A limit would no longer hold.
        "setInterval(() => { if (site && totals[site] > 9) browser.tabs.update({ url: 'stop.html' }); }, 1000);",
        // This would throw.
        "browser.alarms.onAlarm.addListener(() => { console.log(site.length); });",
    ] {
        refused("counted for the last normal one", &format!("{ASSIGN}\n{on_update}\n{more}"));
    }
    refused(
        "",
        &format!(
            "{ASSIGN}
             browser.tabs.onUpdated.addListener((id, change, tab) => {{ if (tab.url === site) return; flush(); site = tab.url; since = Date.now(); }});"
        ),
    );
}

#[test]
fn null_must_stop_the_clock() {
    let count = "totals[site] = (totals[site] || 0) + Date.now() - since; browser.storage.local.set({ totals });";
    let (on_update, on_idle) =
        ("browser.tabs.onUpdated.addListener", "browser.idle.onStateChanged.addListener");
    for tracker in [
        // The reader takes `null` for a site.
        format!("{on_update}((id, change, tab) => {{ if (site !== '') {{ {count} }} site = tab.url; since = Date.now(); }});"),
        // The next normal tab gets the time.
        format!("{on_update}((id, change, tab) => {{ site = tab.url; }}); setInterval(() => {{ if (!site) return; {count} since = Date.now(); }}, 9);"),
        // Here `null` only saves what there is.
        format!(
            "function go(url) {{ {count} since = Date.now(); if (url) site = url; }}
             {on_update}((id, change, tab) => {{ go(tab.url); }}); {on_idle}(() => {{ go(null); }});"
        ),
        // The count goes on with no tab.
        format!(
            "function go(url) {{ if (site) {{ totals[site] = since; since = 0; browser.storage.local.set({{ totals }}); }} site = url; }}
             setInterval(() => {{ since++; }}, 1000);
             {on_update}((id, change, tab) => {{ go(tab.url); }}); {on_idle}(() => {{ go(null); }});"
        ),
        // The last normal visit would not end.
        format!(
            "const visits = [];
             {on_update}((id, change, tab) => {{
               const last = visits[visits.length - 1];
               if (last) last.end = Date.now();
               visits.push({{ url: tab.url }});
               browser.storage.local.set({{ visits }});
             }});"
        ),
    ] {
        refused("", &format!("let site = '', since = 0; const totals = {{}};\n{tracker}"));
    }
}

#[test]
fn a_log_that_is_told_when_the_user_leaves_is_told_of_a_private_tab_in_that_way() {
    check(
        "async function log(url) {
           const { events = [] } = await browser.storage.local.get('events');
           await browser.storage.local.set({ events: [...events, { url, at: Date.now() }] });
         }
         browser.tabs.onUpdated.addListener((id, change, tab) => { log(«tab.incognito ? null : »tab.url); });
         browser.windows.onFocusChanged.addListener((id) => { if (id < 0) log(null); });",
    );
}

#[test]
fn the_last_normal_tab_does_not_stand_in_for_a_private_one() {
    let on_switch = |body: &str| {
        format!(
            "browser.tabs.onActivated.addListener(async (it) => {{ const tab = await browser.tabs.get(it.tabId); {body} }});"
        )
    };
    let save = "browser.storage.local.set({ all });";
    for tracker in [
        on_switch(&format!(
            "if (last) {{ last.to = new Date().toISOString(); all.push(last); {save} }} last = {{ url: tab.url }};"
        )),
        on_switch(&format!(
            "if (last) {{ all.push([last, since]); {save} }} since = 0; last = tab.url;"
        )),
        on_switch("all[tab.url] ??= { seconds: 0 }; last = all[tab.url];")
            + &format!("setInterval(() => {{ if (last) last.seconds++; {save} }}, 1000);"),
        on_switch(&format!("last = {{ url: tab.url, clicks: 0 }}; all.push(last); {save}"))
            + &format!(
                "browser.tabs.onZoomChange.addListener(() => {{ last.zooms = 1; {save} }});"
            ),
        on_switch("browser.storage.local.set({ last: tab.url });")
            + "browser.tabs.onZoomChange.addListener(async () => { const { last } = await browser.storage.local.get('last'); localStorage.zoomed = last; });",
    ] {
        let package = Package::fixture(&format!("let last, since; const all = [];\n{tracker}"));
        let guarded = guard(&package);
        assert!(!guarded.left.is_empty(), "{}\nfor {tracker}", guarded.plan.to_json());
    }
}

#[test]
fn a_job_that_goes_on_behind_a_private_tab_is_not_put_down_as_none() {
    check(&format!(
        "{ASSIGN}
         browser.tabs.onUpdated.addListener((id, change, tab) => {{ if (change.audible) {{ site = tab.url; since = Date.now(); }} }});
         browser.tabs.onRemoved.addListener(flush);"
    ));
}
