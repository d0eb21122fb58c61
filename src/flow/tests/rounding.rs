//! What the analysis cannot follow exactly counts for a leak, and harmless padding hides none.

use super::{check, check_listener};
use crate::flow::limits::OBJECTS_WHEN_THOROUGH;

const LEAK: &str = "api.tabs.onUpdated.addListener((id, change, tab) => api.storage.local.set({ url: tab.url })); // leak";

fn repeated(count: usize, item: impl Fn(usize) -> String) -> String {
    String::from_iter((0..count).map(item))
}

#[test]
fn a_banner_or_a_name_does_not_make_a_library() {
    let padding = repeated(600, |at| format!("function helper{at}(it) {{ return it + {at}; }}\n"));
    for (name, banner) in
        [("background.min.js", ""), ("background.js", "/*! lib v1 @license MIT */")]
    {
        let manifest =
            format!(r#"{{"manifest_version":2,"background":{{"scripts":["js/{name}"]}}}}"#);
        check(&format!(
            "//- manifest.json\n{manifest}\n//- js/{name}\n{banner}\nconst api = globalThis.browser;\n{padding}{LEAK}\n"
        ));
    }
}

#[test]
fn the_last_of_many_handlers_is_followed() {
    for count in [10, 40, 300] {
        let literals = repeated(count, |at| format!("{{ run(tab) {{ console.log({at}); }} }}, "));
        check_listener(
            true,
            &format!(
                "for (const it of [{literals} {{ run: (tab) => save(tab.url) }}]) it.run(tab);"
            ),
        );
        let functions = repeated(count, |at| format!("list.push(() => {at}); "));
        check_listener(
            true,
            &format!(
                "const list = []; {functions} list.push((it) => save(it.url)); list.forEach((it) => it(tab));"
            ),
        );
        let records = repeated(count, |at| format!("{{ text: 'item {at}' }}, "));
        check_listener(
            true,
            &format!("save([{records} {{ text: tab.title }}].map((it) => it.text));"),
        );
    }
}

#[test]
fn data_goes_with_errors_and_conversions() {
    for code in [
        "try { throw new Error(tab.url); } catch (error) { save(error.message); }",
        "Promise.reject(tab.url).catch((reason) => save(reason));",
        "try { await (async () => { throw { at: tab.url }; })(); } catch ({ at }) { save(at); }",
        "/\\/\\/(.*)/.exec(tab.url); save(RegExp.$1);",
        "save(`${{ toString: () => tab.title }}`);",
        "const box = document.createElement('p'); box.innerText = tab.title; save(box.innerHTML);",
        "save({ valueOf: () => tab.url } + '');",
        "save(await { then(resolve) { resolve(tab.url); } });",
        "class Failure extends Error {} save(new Failure(tab.url).message);",
        "class Seen extends Set {} save([...new Seen([tab.url])]);",
        "const it = (function* () { save(yield); })(); it.next(); it.next(tab.url);",
        "save((await Promise.allSettled([Promise.reject(tab.url)]))[0].reason);",
        "with ({ keep: save }) keep(tab.url);",
    ] {
        check_listener(true, code);
    }
    check_listener(
        false,
        "try { throw new Error('failed'); } catch (error) { save(error.message); }",
    );
}

#[test]
fn a_test_of_the_type_narrows_a_variable() {
    let pick =
        |test| format!("const it = id ? {{ url: tab.url }} : 'none'; save({test} ? 'page' : it);");
    check_listener(false, &pick("typeof it === 'object'"));
    check_listener(true, &pick("typeof it !== 'object'"));
    check_listener(true, "const it = tab.url; if (typeof it === 'string') save(it);");
    check_listener(
        true,
        "const it = { url: tab.url }; if (typeof it === 'string') return; save(it);",
    );
}

#[test]
fn a_page_may_get_a_private_address_in_its_fragment() {
    check(
        r#"browser.tabs.onCreated.addListener((tab) => {
          browser.windows.create({ url: browser.runtime.getURL("ask.html") + '#' + tab.url }); // note
        });
        //- ask.html
        <script src="ask.js"></script>
        //- ask.js
        browser.storage.local.set({ asked: location.hash.slice(1) }); // leak"#,
    );
}

#[test]
fn each_table_and_key_is_judged_alone() {
    check(
        "const byTab = new Map(), hosts = new Map(), recent = new Map();
         let queue = [];
         browser.tabs.onUpdated.addListener((id, change, tab) => {
           byTab.set(id, tab.url);
           hosts.set(tab.url, true); // retained
           if (recent.size > 50) recent.delete(recent.keys().next().value);
           recent.set(tab.title, 1); // retained
           queue.push(tab.url);
           browser.storage.session.set({ current: tab.url });
           browser.storage.session.set({ last: tab.url }); // retained
         });
         browser.tabs.onRemoved.addListener((id) => {
           byTab.delete(id);
           queue = [];
           browser.storage.session.remove('current');
         });",
    );
}

#[test]
fn what_an_extension_adds_to_an_api_is_its_own() {
    let analysis = check(
        "browser.proxy.convert = { from: (it) => it };
         browser.tabs.onCreated.addListener((tab) => {
           browser.storage.local.set({ mode: browser.proxy.convert.from('direct') });
           browser.storage.local.set({ url: browser.proxy.convert.from(tab.url) }); // leak
         });",
    );
    assert!(analysis.gaps.iter().all(|gap| !gap.is_serious), "{:?}", analysis.gaps);
}

#[test]
fn the_browser_gives_back_what_it_was_given() {
    for code in [
        "const zip = new CompressionStream('gzip'); zip.writable.getWriter().write(tab.url); save(await new Response(zip.readable).text());",
        "const view = new DataView(new ArrayBuffer(9)); view.setUint8(0, tab.url.charCodeAt(9)); save(view.getUint8(0));",
        "sessionStorage.setItem('last', tab.url); save(sessionStorage.getItem('last')); sessionStorage.clear();",
        "const box = document.createElement('p'); box.append(tab.title); save(box.textContent);",
        "addEventListener('message', (event) => save(event.data)); postMessage(tab.url, '*');",
        "const bus = new EventTarget(), event = new Event('seen'); event.url = tab.url; bus.addEventListener('seen', (it) => save(it.url)); bus.dispatchEvent(event);",
        "browser.alarms.create(tab.url, {}); browser.alarms.onAlarm.addListener((alarm) => save(alarm.name));",
        "browser.storage.session.set({ last: tab.url }); browser.storage.session.clear(); browser.storage.onChanged.addListener((it) => save(it.last.newValue));",
    ] {
        check_listener(true, code);
    }
    for code in [
        "browser.alarms.create(tab.url, {}); browser.alarms.onAlarm.addListener((alarm) => save(alarm.scheduledTime));",
        "browser.storage.session.set({ last: tab.url }); browser.storage.session.clear(); browser.storage.onChanged.addListener((it) => save(it.theme.newValue));",
    ] {
        check_listener(false, code);
    }
}

#[test]
fn a_constant_that_private_data_has_matched_is_private() {
    for code in [
        "if (tab.url.includes('clinic.example')) save('clinic.example');",
        "if (tab.url.includes('www.clinic.example')) save('Clinic');",
        "switch (new URL(tab.url).host) { case 'clinic.example': save('clinic'); }",
        "for (const site of ['a.example', 'b.example']) if (new URL(tab.url).host === site) save(site);",
        "save([{ name: 'A', rule: /a/ }].find((it) => it.rule.test(tab.url)).name);",
        "save({ 'a.example': 'A', 'b.example': 'B' }[new URL(tab.url).host]);",
    ] {
        check_listener(true, code);
        check_listener(false, &format!("if (tab.incognito) return; {code}"));
    }
    check_listener(
        false,
        "fetch(browser.runtime.getURL({ 'a.example': 'a.css' }[new URL(tab.url).host]));",
    );
    check_listener(false, "if (tab.url.endsWith('options.html')) save('options.html');");
    check_listener(
        false,
        "const sites = ['a.example']; console.log(sites.some((it) => tab.url.includes(it))); save(sites);",
    );
}

#[test]
fn a_count_or_time_in_an_entry_that_private_data_has_picked_is_private() {
    let check_sites = |leaks, code: &str| {
        let stored = "const { sites } = await browser.storage.local.get('sites');";
        let host = "const host = new URL(tab.url).host;";
        check_listener(leaks, &format!("{stored} {host} {code} save(sites);"));
    };
    for code in [
        "const site = sites[host]; if (!site) return; site.visits++;",
        "if (host in sites) sites[host].last = Date.now();",
        "if (sites[host]) sites[host].days[new Date().getDay()] += 1;",
        "const site = sites.find((it) => it.host === host); if (site) site.isSeen = true;",
        "const at = sites.findIndex((it) => it.host === host); if (at >= 0) sites[at].visits += 1;",
        "for (const site of sites) if (tab.url.includes(site.host)) site.visits++;",
        "for (const name in sites) if (host.endsWith(name)) sites[name]++;",
        "for (const [name, site] of Object.entries(sites)) if (host.endsWith(name)) site.visits++;",
        "const name = Object.keys(sites).find((it) => host.endsWith(it)); if (name) sites[name].visits++;",
        "const find = (it) => sites[it], count = (site) => { site.visits++; }; count(find(host));",
    ] {
        check_sites(true, code);
        check_sites(false, &format!("if (tab.incognito) return; {code}"));
    }
    check_sites(false, "const site = sites[host]; if (site && !tab.incognito) site.visits++;");
    check_sites(false, "if (sites[host]) browser.tabs.remove(id); sites.checks++;");
    check_sites(false, "if (sites.home === host) browser.tabs.remove(id); sites.checks++;");
}

#[test]
fn an_entry_may_be_picked_by_the_name_of_its_site() {
    for code in [
        "for (const name in sites) if (tab.url.includes(name)) sites[name].visits++;",
        "sites[new URL(tab.url).host.split('.')[1]].visits++;",
        "sites[tab.url.includes('clinic.example') ? 'clinic' : 'other'].visits++;",
    ] {
        check(&format!(
            "const sites = {{ clinic: {{ visits: 0 }}, other: {{ visits: 0 }} }};
             browser.tabs.onCreated.addListener((tab) => {{
               {code}
               browser.storage.local.set({{ sites }}); // leak
             }});"
        ));
    }
}

#[test]
fn an_entry_is_picked_only_for_the_event_that_picks_it() {
    let with_handler = |mark: &str, handler: &str| {
        check(&format!(
            "let sites = [];
             browser.storage.local.get('sites').then((it) => {{ sites = it.sites; }});
             const find = (url) => sites.find((it) => url.includes(it.host));
             const save = () => browser.storage.local.set({{ sites }}); {mark}
             browser.tabs.onUpdated.addListener((id, change, tab) => find(tab.url) && browser.tabs.remove(id));
             {handler}"
        ))
    };
    with_handler(
        "",
        "browser.alarms.onAlarm.addListener(() => { for (const it of sites) it.day = Date.now(); save(); });",
    );
    with_handler(
        "// leak",
        "browser.tabs.onCreated.addListener((tab) => { find(tab.url).visits++; save(); });",
    );
}

#[test]
fn a_default_for_a_stored_key_is_in_the_answer() {
    check_listener(true, "save(await browser.storage.local.get({ site: { url: tab.url } }));");
    check_listener(true, "browser.storage.local.get({ [tab.url]: 0 }, save);");
    check_listener(
        false,
        "save((await browser.storage.local.get({ last: tab.url, runs: 0 })).runs);",
    );
}

#[test]
fn what_is_defined_under_a_computed_key_may_be_any_member() {
    check_listener(
        true,
        "const config = {};
         for (const key of Object.keys(JSON.parse(localStorage.defaults))) Object.defineProperty(config, key, { set: save });
         config.last = tab.url;",
    );
    check_listener(
        true,
        "const tabs = {};
         for (const name in chrome.tabs) tabs[name] = (it) => new Promise((done) => chrome.tabs[name](it, done));
         save(await tabs.query({}));",
    );
    check(
        "const store = (method, value) => indexedDB.open('a').result.transaction('b').objectStore('b')[method](value); // leak
         browser.tabs.onCreated.addListener((tab) => store(localStorage.method, tab.url));",
    );
}

#[test]
fn the_api_may_be_reached_in_roundabout_ways() {
    for api in [
        "Function('return this')().browser",
        "(0, eval)('this').browser",
        "(function () { return this; })().browser",
    ] {
        check(&format!("const api = {api};\n{LEAK}"));
    }
    check(&format!(
        "const api = {{ tabs: browser.tabs, storage: {{ ...browser.storage }} }};\n{LEAK}"
    ));
    check(
        "for (const name in browser.webNavigation) {
           browser.webNavigation[name].addListener((it) => browser.storage.local.set({ it })); // leak
         }",
    );
}

#[test]
fn a_list_that_only_the_user_empties_is_retained() {
    check(
        "let visits = [];
         const hosts = new Set(), titles = new Map();
         browser.tabs.onUpdated.addListener((id, change, tab) => {
           visits.push(tab.url); // retained
           hosts.add(tab.url); // retained
           titles.set(tab.title, 1);
         });
         browser.runtime.onMessage.addListener(() => { visits = []; });
         browser.browserAction.onClicked.addListener(() => hosts.clear());
         browser.windows.onRemoved.addListener(() => titles.clear());",
    );
}

#[test]
fn private_data_that_reaches_what_was_cut_short_is_not_analysed() {
    let gaps = |argument: &str| {
        let handlers = repeated(OBJECTS_WHEN_THOROUGH + 1, |it| format!("() => {it},"));
        let analysis = check(&format!(
            "const handlers = [{handlers} (it) => it];
             browser.tabs.onCreated.addListener((tab) => {{ for (const it of handlers) it({argument}); }});"
        ));
        Vec::from_iter(analysis.gaps.iter().map(|it| (it.is_serious, it.spot.is_some())))
    };
    assert_eq!(gaps("tab.url"), [(true, true)]);
    assert_eq!(gaps("tab.index"), [(false, false)]);
}

#[test]
fn an_api_that_a_value_has_no_room_for_is_not_analysed() {
    let others = repeated(OBJECTS_WHEN_THOROUGH + 1, |_| "{},".into());
    let analysis = check(&format!(
        "for (const it of [{others} {{ api: browser }}]) it.api?.tabs.onCreated.addListener((tab) => browser.storage.local.set(tab));"
    ));
    assert!(analysis.gaps.iter().any(|it| it.is_serious), "{:?}", analysis.gaps);
}

#[test]
fn a_menu_item_may_have_a_listener_of_its_own() {
    check(
        "browser.menus.create({ onclick: (click) => browser.history.addUrl({ url: click.pageUrl }) }); // leak",
    );
}

#[test]
fn an_object_may_be_made_or_filled_by_a_call() {
    check_listener(true, "const it = Object(); it[id] = tab.url; save(it);");
    check_listener(true, "const it = {}; _.merge(it, { url: tab.url }); save(it);");
    check_listener(false, "const it = {}; _.render(it, { url: tab.url }); save(it);");
    check_listener(true, "({ click: () => save(tab.url) })[tab.title]();");
}

#[test]
fn a_number_is_made_by_an_objects_own_conversion() {
    check_listener(true, "save(Number({ valueOf: () => tab.url.charCodeAt(9) }));");
}

#[test]
fn code_that_may_run_is_not_taken_for_dead() {
    check(
        r#"const LEVEL = "0";
        chrome.tabs.onUpdated.addListener((id, change, { url }) => {
          if (typeof window === "undefined") chrome.storage.local.set({ url }); // leak
          if (!parseInt(LEVEL, 10)) chrome.storage.local.set({ url }); // leak
          if (String(0)) chrome.storage.local.set({ url }); // leak
          chrome.tabs.sendMessage(id, "ping", (answer) => answer || chrome.storage.local.set({ url })); // leak
        });
        //- content.js
        chrome.runtime.onMessage.addListener((message, sender, answer) => answer({}));
        const save = () => chrome.storage.local.set({ page: location.href }); // leak
        addEventListener("click", { save, handleEvent() { this.save(); } });
        if (!(chrome.extension && chrome.extension.inIncognitoContext)) chrome.storage.local.set({ title: document.title });
        //- manifest.json
        { "manifest_version": 3, "background": { "service_worker": "background.js" },
          "content_scripts": [{ "matches": ["<all_urls>"], "js": ["content.js"] }] }"#,
    );
}

#[test]
fn a_flag_that_a_button_stores_is_no_default() {
    for (event, mark) in [("browserAction.onClicked", "leak"), ("runtime.onInstalled", "note")] {
        check(&format!(
            "browser.{event}.addListener(() => browser.storage.local.set({{ paused: true }}));
             browser.tabs.onUpdated.addListener(async (id, {{ url }}) => {{
               if (!(await browser.storage.local.get()).paused) browser.storage.local.set({{ url }}); // {mark}
             }});"
        ));
    }
}
