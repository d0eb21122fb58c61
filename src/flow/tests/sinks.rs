use super::{check, check_listener};

#[test]
fn sinks_beside_storage() {
    check(
        "browser.tabs.onCreated.addListener(({ url, incognito, cookieStoreId }) => {
           browser.history.addUrl({ url }); // leak
           browser.cookies.set({ url, name: 'seen' }); // leak
           browser.cookies.set({ url, name: 'seen', storeId: cookieStoreId });
           browser.downloads.download({ url }); // note
           browser.downloads.download({ url, incognito });
           browser.bookmarks.create({ url }); // note
           browser.scripting.registerContentScripts([{ id: 'a', matches: [url] }]); // leak
           browser.scripting.registerContentScripts([{ matches: [url], persistAcrossSessions: false }]);
           browser.alarms.create(url, {});
           document.cookie = `last=${url}`; // leak
           fetch(url + '/favicon.ico'); // leak
           fetch(url, { cache: 'no-store' }); // leak
           fetch(url, { cache: 'no-store', credentials: 'omit' });
           indexedDB.open('db').onsuccess = (event) => {
             event.target.result.transaction('a', 'readwrite').objectStore('a').put(1, url); // leak
           };
         });",
    );
}

#[test]
fn a_library_is_reported_at_the_call_into_it() {
    check(
        r#"const db = new Dexie("sites");
        browser.tabs.onCreated.addListener(async (tab) => {
          await db.sites.put({ url: tab.url }); // leak
          store.set("last", tab.url); // leak
          await db.sites.get(tab.url);
        });
        //- vendor/store.js
        var store = { set: (key, value) => localStorage.setItem(key, value) };
        //- dexie.min.js
        //- manifest.json
        { "manifest_version": 2, "background": { "scripts": ["dexie.min.js", "vendor/store.js", "background.js"] } }"#,
    );
}

#[test]
fn a_librarys_name_does_not_hide_a_leak() {
    check(
        r#"//- jquery.min.js
        chrome.tabs.onCreated.addListener((tab) => chrome.storage.local.set({ tab })); // leak
        //- manifest.json
        { "manifest_version": 2, "background": { "scripts": ["jquery.min.js"] } }"#,
    );
}

#[test]
fn memory_is_a_breach_unless_it_goes_with_its_tab() {
    check(
        "const hosts = new Set(), byTab = {};
         browser.tabs.onUpdated.addListener((id, change, tab) => {
           hosts.add(tab.url); // retained
           byTab[id] = { url: tab.url };
           browser.storage.session.set({ last: tab.url }); // retained
         });
         browser.tabs.onRemoved.addListener((id) => delete byTab[id]);",
    );
}

#[test]
fn a_collection_also_grows_and_empties_by_copies() {
    check(
        "let recent = [], titles = {}, seen = [], open = [], tabs = [], last = {}, normal = [];
         const state = { hosts: [] };
         browser.tabs.onUpdated.addListener((id, change, tab) => {
           recent = [tab.url, ...recent.filter((it) => it !== tab.url)].slice(0, 9); // retained
           titles = { ...titles, [tab.url]: tab.title }; // retained
           seen = seen.concat(tab.url); // retained
           state.hosts = [...new Set([...state.hosts, tab.url])]; // retained
           open = [...open, { id, url: tab.url }];
           tabs.push({ id, url: tab.url });
           last = { ...last, url: tab.url };
           if (!tab.incognito) normal = [...normal, tab.url];
           let own = normal;
           own = [...own, tab.url];
         });
         browser.tabs.onRemoved.addListener((id) => {
           open = open.filter((it) => it.id !== id);
           tabs = tabs.filter((it) => it.id !== id);
         });",
    );
}

/// Both parts have a table `m`, a map `s` and a `list`. The first is the line that adds to one.
#[track_caller]
fn check_table(is_retained: bool, (addition, rest): (&str, &str)) {
    let mark = if is_retained { "// retained" } else { "" };
    check(&format!(
        "let m = {{}}, list = []; const s = new Map(), {{ tabs, webNavigation }} = browser;
         {addition} {mark}
         {rest}"
    ));
}

const FILL: &str = "tabs.onUpdated.addListener((id, change, tab) => { m[id] = tab.url; });";

#[test]
fn a_removal_that_may_never_come_or_only_makes_room_empties_nothing() {
    for case in [
        (FILL, "webNavigation.onBeforeNavigate.addListener((it) => { delete m[it.tabId]; });"),
        (FILL, "webNavigation.onErrorOccurred.addListener((it) => { delete m[it.tabId]; });"),
        (
            "browser.webRequest.onBeforeRequest.addListener((it) => { s.set(it.requestId, it.url); });",
            "browser.webRequest.onErrorOccurred.addListener((it) => { s.delete(it.requestId); });",
        ),
        (FILL, "browser.browserAction.onClicked.addListener((tab) => { delete m[tab.id]; });"),
        (
            "tabs.onUpdated.addListener((id, it, tab) => { if (it.status) delete m[id]; else m[id] = tab.url; });",
            "",
        ),
        ("tabs.onCreated.addListener((tab) => { s.delete(tab.url); s.set(tab.url, 1); });", ""),
        (
            "browser.browserAction.onClicked.addListener(({ url }) => { s.has(url) ? s.delete(url) : s.set(url, 1); });",
            "",
        ),
        (
            "tabs.onRemoved.addListener((id) => { list = list.filter((it) => it !== m[id]); list.push(m[id]); delete m[id]; });",
            FILL,
        ),
    ] {
        check_table(true, case);
    }
}

#[test]
fn an_entry_goes_with_its_tab_or_its_task_in_any_spelling() {
    for case in [
        (FILL, "tabs.onRemoved.addListener((id) => { m[id] = null; });"),
        (
            FILL,
            "tabs.onRemoved.addListener((id) => { const { [id]: gone, ...rest } = m; m = rest; });",
        ),
        (
            "browser.webRequest.onBeforeRequest.addListener((it) => { s.set(it.requestId, it.url); });",
            "const done = (it) => { s.delete(it.requestId); }, { webRequest } = browser;
             for (const it of [webRequest.onErrorOccurred, webRequest.onCompleted]) it.addListener(done);",
        ),
        (
            "browser.webRequest.onBeforeRequest.addListener((it) => { s.set(it.requestId, it.url); });",
            "const done = (it) => { s.delete(it.requestId); };
             browser.webRequest.onErrorOccurred.addListener(done);
             browser.webRequest.onCompleted.addListener(done);",
        ),
        (FILL, "webNavigation.onCompleted.addListener((it) => { delete m[it.tabId]; });"),
        (
            "tabs.onCreated.addListener(async (tab) => { s.set(tab.url, 1); await 0; s.delete(tab.url); });",
            "",
        ),
        (
            "tabs.onCreated.addListener((tab) => { setTimeout(() => delete m[tab.id]); m[tab.id] = tab.url; });",
            "",
        ),
        (
            "browser.runtime.onConnect.addListener((port) => { const { id, url } = port.sender.tab;
               port.onDisconnect.addListener(() => s.delete(id)); s.set(id, url); });",
            "//- content.js\nbrowser.runtime.connect();",
        ),
        (
            FILL,
            "const drop = (id) => { delete m[id]; };
             webNavigation.onBeforeNavigate.addListener((it) => drop(it.tabId));
             tabs.onReplaced.addListener(drop);
             tabs.onRemoved.addListener(drop);",
        ),
        (
            "tabs.onUpdated.addListener((id, change, tab) => { m[id] = tab.url; browser.storage.session.set({ m }); });",
            "tabs.onRemoved.addListener((id) => { delete m[id]; browser.storage.session.set({ m }); });",
        ),
    ] {
        check_table(false, case);
    }
}

#[test]
fn a_link_of_a_popup_gives_back_its_address() {
    check(
        r#"//- popup.js
        (function () {
          if (document.createElement("link").relList.supports("modulepreload")) return;
          new MutationObserver(([it]) => fetch(it.addedNodes[0].href)).observe(document, {});
        })();
        const link = document.getElementById("link");
        chrome.tabs.query({ active: true }, ([tab]) => (link.href = tab.url));
        link.onclick = () => chrome.storage.local.set({ kept: link.href }); // leak
        link.onkeyup = () => (location.href = `https://a.example/?u=${link.href}`); // leak
        link.onfocus = () => chrome.storage.local.set({ own: [location.href, location.search] });
        //- popup.html
        <a id="link"></a><script src="popup.js"></script>
        //- manifest.json
        { "manifest_version": 3, "action": { "default_popup": "popup.html" } }"#,
    );
}

#[test]
fn a_title_for_all_windows_stays_and_an_icon_is_fetched() {
    check(
        "browser.tabs.onUpdated.addListener((tabId, change, { url, title }) => {
           browser.browserAction.setTitle({ title, tabId });
           browser.browserAction.setTitle({ title }); // retained
           browser.browserAction.setPopup({ popup: `popup.html?q=${title}` }); // retained
           browser.sidebarAction.setTitle({ title });
           setTimeout(() => browser.sidebarAction.setTitle({ title: null }));
           browser.sidebarAction.setPanel({ panel: url }); // retained
           browser.contentScripts.register({ matches: [url] }); // retained
           browser.notifications.create({ iconUrl: `${url}/favicon.ico` }); // leak
           document.createElement('link').href = url; // leak
           document.createElement('a').href = url;
         });",
    );
}

#[test]
fn what_the_browser_finds_out_about_a_page_is_private() {
    check_listener(true, "save(await browser.tabs.detectLanguage(id))");
    check_listener(
        true,
        "save(await browser.declarativeNetRequest.getMatchedRules({ tabId: id }))",
    );
    check_listener(false, "if (!tab.incognito) save(await browser.tabs.detectLanguage(id))");
}

#[test]
fn what_may_be_kept_elsewhere_is_a_note() {
    check(
        "let last;
         browser.tabs.onUpdated.addListener((id, change, { url, incognito }) => {
           browser.windows.create({ url }); // note
           browser.windows.create({ url, incognito });
           browser.tabs.create({ url });
           browser.sessions.setTabValue(id, 'url', url);
           browser.sessions.setTabValue(id, 'before', last); // note
           browser.notifications.create({ message: url }); // note
           browser.runtime.connectNative('a').postMessage({ url }); // note
           navigator.clipboard.writeText(url); // note
           last = url;
         });",
    );
}

#[test]
fn a_suspended_backgrounds_filters_are_kept() {
    check(
        r#"chrome.tabs.onCreated.addListener((tab) => {
          chrome.webNavigation.onCompleted.addListener(() => {}, { url: [{ urlEquals: tab.url }] }); // leak
        });
        //- manifest.json
        { "manifest_version": 3, "background": { "service_worker": "background.js" } }"#,
    );
}

#[test]
fn a_generic_wrapper_is_reported_where_the_method_is_named() {
    check(
        "const promisify = (api, name) => (...given) =>
           new Promise((resolve) => api[name].apply(api, [...given, resolve]));
         const local = { set: promisify(chrome.storage.local, 'set') };
         chrome.tabs.onCreated.addListener((tab) => {
           local.set({ count: 1 });
           local.set({ url: tab.url }); // leak
         });",
    );
}

#[test]
fn an_area_that_may_be_its_own_wrapper_is_one_finding() {
    check(
        "const wrapper = { set: (items) => browser.storage.local.set(items) }; // leak
         const area = Math.random() ? wrapper : browser.storage.local;
         browser.tabs.onCreated.addListener((tab) => area.set({ url: tab.url }));",
    );
}

#[test]
fn a_write_does_not_save_what_comes_later() {
    check(
        "let data = { seen: [] };
         browser.storage.local.set(data);
         browser.storage.local.get().then(() => browser.storage.local.set(data));
         new WebSocket('wss://a').onmessage = () => browser.storage.local.set(data); // leak
         browser.browserAction.onClicked.addListener(() => {
           const empty = { count: 0 };
           browser.storage.local.set(empty);
           data = empty;
         });
         browser.tabs.onCreated.addListener((tab) => { data[tab.url] = 1; });",
    );
    check(
        "const seen = [];
         browser.tabs.onCreated.addListener((tab) => seen.push(tab.url));
         (async () => { for (;;) {
           await new Promise((resolve) => setTimeout(() => resolve(), 1000));
           browser.storage.local.set({ seen }); // leak
         } })();",
    );
}

#[test]
fn only_a_link_of_its_own_making_gives_an_address_back() {
    check(
        "browser.tabs.onCreated.addListener((tab) => {
           const link = document.createElement('a');
           link.href = tab.url;
           browser.storage.local.set({ host: link.hostname }); // leak
           fetch(document.querySelector('link').href);
         });",
    );
}

#[test]
fn the_reading_list_is_a_store_of_its_own() {
    let analysis = check(
        "chrome.tabs.onCreated.addListener(({ url, title }) => {
           chrome.readingList.addEntry({ url, title, hasBeenRead: false }); // note
         });",
    );
    assert_eq!(analysis.leaks[0].store.to_string(), "reading list");
}

#[test]
fn every_answer_that_is_about_a_tab_is_a_source() {
    for answer in [
        "(await browser.tabs.move(id, { index: 0 }))[0].url",
        "(await browser.tabs.move(id, { index: 0 })).url",
        "(await browser.tabs.discard(id)).title",
        "(await browser.windows.update(tab.windowId, { focused: true })).title",
        "(await browser.sessions.restore()).tab.url",
        "(await browser.userScripts.execute({ target: { tabId: id }, js: [] }))[0].result",
        "(await browser.cookies.get({ storeId: tab.cookieStoreId })).partitionKey.topLevelSite",
        "(await browser.find.find('a', { tabId: id, includeRangeData: true })).rangeData",
        "browser.publicSuffix.getDomain(tab.url)",
    ] {
        super::check_listener(true, &format!("save({answer})"));
        super::check_listener(false, &format!("if (!tab.incognito) save({answer}.length)"));
    }
}

#[test]
fn a_port_from_a_web_page_or_a_user_script_is_a_source() {
    check(
        r#"chrome.runtime.onConnectExternal.addListener((port) => {
          chrome.storage.local.set({ from: port.sender.url }); // leak
          port.onMessage.addListener((message) => {
            chrome.storage.local.set({ message }); // leak
            if (!port.sender.tab.incognito) chrome.storage.sync.set({ message });
          });
        });
        chrome.runtime.onUserScriptMessage.addListener((text) => chrome.storage.local.set({ text })); // leak
        chrome.omnibox.onInputChanged.addListener((description) => {
          chrome.omnibox.setDefaultSuggestion({ description }); // leak
          cookieStore.set("last", description); // leak
          const conditions = [new chrome.declarativeContent.PageStateMatcher({ css: [description] })];
          chrome.declarativeContent.onPageChanged.addRules([{ conditions }]); // leak
        });
        //- manifest.json
        { "manifest_version": 3, "background": { "service_worker": "background.js" },
          "externally_connectable": { "matches": ["https://a.example/*"] } }"#,
    );
}

#[test]
fn a_content_script_learns_of_its_page_in_many_ways() {
    check(
        r#"//- content.js
        const { local } = chrome.storage;
        local.set({ a: navigation.currentEntry.url }); // leak
        local.set({ a: window.origin }); // leak
        local.set({ a: history.state }); // leak
        local.set({ a: history.length });
        local.set({ a: navigator.mediaSession.metadata.title }); // leak
        local.set({ a: navigator.language });
        local.set({ a: sessionStorage.token }); // leak
        cookieStore.getAll().then((a) => local.set({ a })); // leak
        cookieStore.set("a", location.href);
        new PerformanceObserver((list) => local.set({ a: list.getEntries()[0].name })); // leak
        addEventListener("hashchange", (event) => local.set({ a: event.newURL })); // leak
        //- api.js
        browser.storage.local.set({ [location.href]: true }); // leak
        //- manifest.json
        { "manifest_version": 2, "content_scripts": [{ "js": ["content.js"] }],
          "user_scripts": { "api_script": "api.js" } }"#,
    );
}

#[test]
fn a_member_with_no_row_is_unsafe() {
    let is_analysed = |call: &str| {
        let analysis = check(&format!("browser.tabs.onCreated.addListener((tab) => {call});"));
        !analysis.gaps.iter().any(|gap| gap.is_serious)
    };
    assert!(!is_analysed("browser.notebook.add(tab.url)"));
    assert!(!is_analysed("browser.tabs.remember({ url: tab.url })"));
    assert!(is_analysed("browser.notebook.add(1)"));
    assert!(is_analysed("browser.runtime.id.includes(tab.url)"));
    check(
        "browser.notebook.onNote.addListener((note) => browser.storage.local.set({ note })); // leak
         browser.notebook.getAll().then((all) => browser.storage.local.set({ all })); // leak",
    );
}
