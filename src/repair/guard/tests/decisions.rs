//! Records by which the same handler, or a page, decides what to do. A guard there costs a feature.

use super::guard;
use crate::package::Package;

#[track_caller]
fn assert_stops_a_feature(is_expected: bool, fixture: &str) {
    let guarded = guard(&Package::fixture(fixture));
    assert_eq!((guarded.left.len(), guarded.stops_a_feature), (0, is_expected), "{fixture}");
}

fn on_a_visit(body: &str) -> String {
    format!("browser.tabs.onUpdated.addListener(async (id, change, tab) => {{ {body} }});")
}

#[test]
fn a_limit_a_pause_a_switch_and_a_serial_number_go_by_the_record() {
    assert_stops_a_feature(
        true,
        "const visits = [];
         browser.webRequest.onBeforeRequest.addListener((request) => {
           if (visits.length >= 3) return { cancel: true };
           visits.push(request.url);
           browser.storage.local.set({ visits });
         }, { urls: ['<all_urls>'] }, ['blocking']);",
    );
    for body in [
        "const { last } = await browser.storage.local.get('last');
         const isRecent = last && Date.now() - last.at < 3600e3;
         if (isRecent) return;
         await browser.storage.local.set({ last: { url: tab.url, at: Date.now() } });
         browser.notifications.create({});",
        "const key = `tab${id}`, isOn = (await browser.storage.local.get(key))[key];
         if (isOn) browser.tabs.removeCSS(id, {});
         else { browser.tabs.insertCSS(id, {}); browser.storage.local.set({ [key]: tab.url }); }",
        "const { saved = [] } = await browser.storage.local.get('saved');
         saved.push(tab.url);
         await browser.storage.local.set({ saved });
         browser.downloads.download({ filename: `${saved.length}.html` });",
    ] {
        assert_stops_a_feature(true, &on_a_visit(body));
    }
}

#[test]
fn a_setting_that_is_read_with_the_record_is_no_part_of_it() {
    let body = "const { log = [], isLoud } = await browser.storage.local.get();
         if (!log.includes(tab.url)) log.push(tab.url);
         await browser.storage.local.set({ log });
         if (isLoud) browser.notifications.create({});";
    assert_stops_a_feature(false, &on_a_visit(body));
}

#[test]
fn a_page_that_goes_to_the_stored_address_needs_it() {
    for (page, usage) in
        [("popup", "location.href = blocked"), ("wait", "document.links[0].href = blocked")]
    {
        let fixture = format!(
            "browser.webRequest.onBeforeRequest.addListener((request) => {{
               browser.storage.local.set({{ blocked: request.url }});
               return {{ redirectUrl: browser.runtime.getURL('{page}.html') }};
             }}, {{ urls: ['<all_urls>'] }}, ['blocking']);
             //- {page}.html
             <script src=page.js></script>
             //- page.js
             browser.storage.local.get('blocked').then(({{ blocked }}) => {{ {usage}; }});"
        );
        assert_stops_a_feature(true, &fixture);
    }
}

#[test]
fn what_is_stored_by_tab_is_there_for_that_tabs_popup() {
    assert_stops_a_feature(
        true,
        "browser.tabs.onUpdated.addListener((id, change, tab) => browser.storage.local.set({ [`tab${id}`]: tab.title }));
         //- popup.html
         <script src=popup.js></script>
         //- popup.js
         browser.tabs.query({ active: true, currentWindow: true }).then(async ([{ id }]) => {
           document.title = (await browser.storage.local.get(`tab${id}`))[`tab${id}`] ?? '';
         });",
    );
}

#[test]
fn a_switch_that_is_replaced_with_the_record_is_there_for_content_scripts() {
    assert_stops_a_feature(
        true,
        "let state = { isOn: true, last: '' };
         browser.browserAction.onClicked.addListener((tab) => {
           state = { isOn: !state.isOn, last: tab.url };
           browser.storage.local.set({ state });
         });
         //- content.js
         browser.storage.local.get('state').then(({ state }) => { document.body.hidden = state.isOn; });",
    );
}

#[test]
fn a_popups_button_acts_on_the_page_in_front_or_downloads_from_it() {
    let site = on_a_visit("browser.storage.local.set({ site: tab.url });");
    let found = format!(
        "const found = []; {}",
        on_a_visit("found.push({ id, url: tab.url }); browser.storage.local.set({ found });")
    );
    for (background, click, is_a_feature) in [
        (&site, "browser.storage.local.set({ blocked: [all.site] })", true),
        (&site, "document.title = all.site; browser.storage.local.set({ site: null })", false),
        (
            &found,
            "const [tab] = await browser.tabs.query({ active: true }); browser.downloads.download({ url: all.found.find((it) => it.id === tab.id)?.url })",
            true,
        ),
        (
            &found,
            "browser.downloads.download({ url: `data:,${JSON.stringify(all.found)}` })",
            false,
        ),
    ] {
        let fixture = format!(
            "{background}
             //- popup.html
             <script src=popup.js></script>
             //- popup.js
             document.body.onclick = async () => {{ const all = await browser.storage.local.get(); {click}; }};"
        );
        assert_stops_a_feature(is_a_feature, &fixture);
    }
}

#[test]
fn another_listener_works_only_for_a_known_request_or_notes_a_visit_to_a_known_site() {
    for listener in [
        "onHeadersReceived.addListener(({ requestId }) => { if (known[requestId]) return { responseHeaders: [] }; }, {}, ['blocking'])",
        "onCompleted.addListener(({ url }) => { const entry = known[url]; if (entry) entry.at = Date.now(); }, {})",
    ] {
        let fixture = format!(
            "const known = {{}};
             browser.webRequest.onBeforeRequest.addListener((request) => {{
               known[request.requestId] = known[request.url] = {{ url: request.url }};
               browser.storage.local.set({{ known }});
             }}, {{}});
             browser.webRequest.{listener};"
        );
        assert_stops_a_feature(true, &fixture);
    }
}

#[test]
fn a_stored_list_of_tabs_by_which_another_event_closes_one() {
    assert_stops_a_feature(
        true,
        "browser.tabs.onUpdated.addListener(async () => {
           const tabs = await browser.tabs.query({});
           browser.storage.local.set({ urls: tabs.map((it) => it.url) });
         });
         browser.tabs.onCreated.addListener(async ({ id }) => {
           const { urls } = await browser.storage.local.get('urls');
           if (urls.length >= 20) browser.tabs.remove(id);
         });",
    );
}

#[test]
fn a_page_that_acts_by_the_answer_goes_by_the_record() {
    let with_answer = |answer: &str| {
        format!(
            "browser.runtime.onMessage.addListener(async (host, sender) => {{
               const {{ counts = {{}} }} = await browser.storage.local.get('counts');
               counts[host] = (counts[host] || 0) + 1;
               await browser.storage.local.set({{ counts }});
               return {answer};
             }});
             //- content.js
             browser.runtime.sendMessage(location.host).then((it) => {{ if (it) document.body.remove(); }});"
        )
    };
    assert_stops_a_feature(true, &with_answer("counts[host] > 3"));
    assert_stops_a_feature(false, &with_answer("new Date().getHours() > 22"));
}

#[test]
fn the_name_that_is_suggested_for_a_download_goes_by_the_record() {
    assert_stops_a_feature(
        true,
        "const log = [];
         browser.downloads.onDeterminingFilename.addListener((item, suggest) => {
           log.push(item.url);
           browser.storage.local.set({ log });
           suggest({ filename: `${log.length}.pdf` });
         });",
    );
}
