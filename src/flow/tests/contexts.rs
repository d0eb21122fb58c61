use super::check;

#[test]
fn a_message_reaches_only_the_handler_for_its_tag() {
    check(
        "const handlers = {
           draft: (it) => browser.storage.local.set({ draft: it.value }), // leak
           theme: (it) => browser.storage.local.set({ theme: it.value }),
         };
         browser.runtime.onMessage.addListener((message) => {
           handlers[message.type](message);
           switch (message.type) {
             case 'draft': localStorage.setItem('draft', message.value); break; // leak
             case 'theme': localStorage.setItem('theme', message.value);
           }
         });
         //- content.js
         const send = (type, value) => browser.runtime.sendMessage({ type, value });
         document.addEventListener('input', (event) => send('draft', event.target.value));
         send('theme', 'dark');",
    );
}

#[test]
fn a_message_to_a_tab_reaches_a_page_of_the_extensions_in_it() {
    check(
        "browser.tabs.onUpdated.addListener((id, change, tab) => {
           browser.tabs.sendMessage(id, { url: tab.url });
           browser.tabs.connect(id).postMessage({ title: tab.title });
         });
         //- content.js
         document.body.appendChild(document.createElement('iframe')).src = browser.runtime.getURL('frame.html');
         //- frame.html
         <script src=frame.js></script>
         //- frame.js
         browser.runtime.onMessage.addListener(({ url }) => browser.storage.local.set({ url })); // leak
         browser.runtime.onConnect.addListener((port) => {
           port.onMessage.addListener(({ title }) => browser.storage.local.set({ title })); // leak
         });",
    );
}

#[test]
fn either_end_of_a_message_can_guard_it() {
    check(
        "browser.runtime.onMessage.addListener((message, sender) => {
           if (message.type === 'a' && !sender.tab?.incognito) localStorage.a = message.url;
           if (message.type === 'b' && !message.hidden) localStorage.b = message.url;
           if (message.type === 'c') localStorage.c = sender.tab.url;
         });
         //- content.js
         const hidden = browser.extension.inIncognitoContext, url = location.href;
         browser.runtime.sendMessage({ type: 'a', url });
         browser.runtime.sendMessage({ type: 'b', url, hidden });
         if (!hidden) browser.runtime.sendMessage({ type: 'c' });",
    );
}

#[test]
fn ports_carry_data() {
    check(
        "browser.runtime.onConnect.addListener((port) => port.onMessage.addListener((title) => {
           if (!port.sender.tab.incognito) localStorage.guarded = title;
           localStorage.title = title; // leak
         }));
         //- content.js
         browser.runtime.connect({ name: 'titles' }).postMessage(document.title);",
    );
}

#[test]
fn web_storage_in_a_content_script_is_the_pages_own() {
    check(
        "//- content.js
         localStorage.setItem(location.href, scrollY);
         browser.storage.local.set({ top: document.body.scrollTop });
         browser.storage.local.set({ [location.host]: scrollY }); // leak
        ",
    );
}

#[test]
fn text_typed_in_a_popup_is_private_and_settings_are_not() {
    let analysis = check(
        r#"//- popup.html
        <input id="query"><select id="theme"></select>
        <script src="jquery.js"></script><script src="popup.js"></script>
        //- jquery.js
        //- popup.js
        const value = (id) => document.getElementById(id).value;
        localStorage.query = value("query");
        browser.storage.local.set({ query: value("query") }); // leak
        browser.storage.local.set({ theme: value("theme") });
        $('#query').on({ keyup: () => browser.storage.local.set({ last: $('#query').val() }) }); // leak
        browser.tabs.query({}).then((tabs) => localStorage.setItem("all", JSON.stringify(tabs))); // leak
        //- options.html
        <input id="name"><script src="options.js"></script>
        //- options.js
        browser.storage.local.set({ name: document.getElementById("name").value });"#,
    );
    assert_eq!(analysis.settings, ["theme"]);
}

#[test]
fn a_page_in_a_normal_window_overhears_private_ones() {
    let fixture = r#"//- manifest.json
            { "manifest_version": 2, "options_ui": { "page": "options.html" }, "sidebar_action": { "default_panel": "sidebar.html" },
               "content_scripts": [{ "matches": ["<all_urls>"], "js": ["content.js"] }] }
            //- content.js
            browser.runtime.sendMessage({ title: document.title });
            browser.runtime.connect().postMessage({ title: document.title });
            //- options.html
            //- sidebar.html
            //- page.js
            browser.tabs.onUpdated.addListener(async (id, change, tab) => {
              browser.storage.local.set({ latest: tab.url }); // leak
              localStorage.latest = (await browser.tabs.get(id)).url; // leak
              if (!tab.incognito) localStorage.normal = tab.url;
            });
            browser.runtime.onMessage.addListener(({ title }) => localStorage.setItem("sent", title)); // leak
            browser.runtime.onConnect.addListener((port) => {
              port.onMessage.addListener(({ title }) => localStorage.setItem("posted", title)); // leak
            });"#;
    for page in ["//- options.html", "//- sidebar.html"] {
        check(&fixture.replace(page, &format!("{page}\n<script src=page.js></script>")));
    }
}

#[test]
fn a_log_of_errors_keeps_what_they_name() {
    for (test, mark) in [("true", " // leak"), ("!tab.incognito", "")] {
        check(&format!(
            r#"//- manifest.json
            {{ "manifest_version": 3, "background": {{ "service_worker": "main.js" }} }}
            //- main.js
            const {{ local }} = chrome.storage;
            self.addEventListener("unhandledrejection", (event) => local.set({{ reason: String(event.reason) }}));{mark}
            self.onerror = (message) => local.set({{ message }});{mark}
            chrome.tabs.onUpdated.addListener((tabId, change, tab) => {{
              if ({test} && change.url) throw new Error(`Cannot read ${{tab.url}}`);
              if ({test}) chrome.scripting.executeScript({{ target: {{ tabId }}, func() {{}} }}, () => {{
                local.set({{ failure: chrome.runtime.lastError?.message }});{mark}
              }});
            }});"#
        ));
    }
}

#[test]
fn state_that_goes_with_an_alarm_or_that_the_background_changes_is_no_setting() {
    let analysis = check(
        r#"browser.alarms.onAlarm.addListener(() => browser.storage.local.set({ isDue: true }));
        browser.runtime.onInstalled.addListener(() => browser.storage.local.set({ isDark: false }));
        //- popup.html
        <script src="popup.js"></script>
        //- popup.js
        const on = (id, listener) => document.getElementById(id).addEventListener("click", listener);
        on("dark", () => { browser.storage.local.set({ isDark: true }); browser.tabs.reload(); });
        on("done", () => browser.storage.local.set({ isDue: false }));
        on("start", () => {
          browser.alarms.create({ delayInMinutes: 25 });
          browser.storage.local.set({ isRunning: true });
        });"#,
    );
    assert_eq!(analysis.settings, ["isDark"]);
}

#[test]
fn bookmarks_that_change_unasked_are_noted() {
    for (is_unasked, registration) in [
        (true, "browser.tabs.onUpdated.addListener(tidy)"),
        (true, "setInterval(tidy, 9000)"),
        (true, "browser.alarms.onAlarm.addListener(() => setTimeout(tidy))"),
        (false, "browser.commands.onCommand.addListener(() => setTimeout(tidy))"),
        (false, "browser.runtime.onMessage.addListener(tidy)"),
        (false, "browser.runtime.onInstalled.addListener(tidy)"),
    ] {
        let analysis =
            check(&format!("const tidy = () => browser.bookmarks.remove('1'); {registration};"));
        assert_eq!(analysis.api_use.unasked_change.is_some(), is_unasked, "{registration}");
    }
}

#[test]
fn a_popup_in_chromium_opens_and_loads_addresses_in_the_normal_profile() {
    for (manifest, mark) in [
        (r#""minimum_chrome_version": "120""#, "// leak"),
        (r#""applications": { "gecko": { "id": "a@b" } }"#, ""),
    ] {
        check(&format!(
            r#"//- manifest.json
            {{ "manifest_version": 3, "action": {{ "default_popup": "popup.html" }}, {manifest} }}
            //- popup.html
            <script src="popup.js"></script>
            //- popup.js
            const front = (use) => chrome.tabs.query({{ active: true, currentWindow: true }}, ([tab]) => use(tab));
            const box = document.getElementById("box");
            front((tab) => window.open("https://archive.example/?u=" + tab.url)); {mark}
            front((tab) => {{ box.style.backgroundImage = `url(https://icons.example/${{tab.url}})`; }}); {mark}
            front((tab) => {{ box.innerHTML = '<img src="' + tab.favIconUrl + '">'; }}); {mark}
            front((tab) => box.insertAdjacentHTML("beforeend", `<img src="${{tab.favIconUrl}}">`)); {mark}
            front((tab) => {{ box.innerHTML = `<img src="logo.png"> ${{tab.title}}`; }});
            front(() => window.open("https://help.example/"));"#
        ));
    }
}

#[test]
fn a_property_of_a_page_that_has_no_row_is_private() {
    check(
        r#"//- content.js
        const quote = document.querySelector("blockquote");
        browser.storage.local.set({ a: quote.cite }); // leak
        browser.storage.local.set({ b: document.styleSheets[0].cssRules[0].cssText }); // leak
        browser.storage.local.set({ c: getComputedStyle(quote).getPropertyValue("background") }); // leak
        addEventListener("click", (it) => browser.storage.local.set({ d: [it.clientX, it.target.tagName, quote.hidden] }));"#,
    );
}

#[test]
fn a_sidebar_in_a_normal_window_hears_of_private_ones() {
    check(
        r#"const channel = new BroadcastChannel("visits");
        browser.tabs.onUpdated.addListener((id, change, tab) => {
          browser.runtime.sendMessage({ url: tab.url });
          channel.postMessage(tab.url);
        });
        browser.runtime.onMessage.addListener(() => browser.tabs.query({ active: true, currentWindow: true }));
        //- sidebar.html
        <script src="sidebar.js"></script>
        //- sidebar.js
        browser.runtime.onMessage.addListener(({ url }) => localStorage.setItem("told", url)); // leak
        new BroadcastChannel("visits").onmessage = ({ data }) => localStorage.setItem("heard", data); // leak
        browser.runtime.sendMessage("front").then(([tab]) => localStorage.setItem("own", tab.url));
        //- manifest.json
        { "manifest_version": 2, "background": { "scripts": ["background.js"] }, "sidebar_action": { "default_panel": "sidebar.html" } }"#,
    );
}

#[test]
fn a_setting_that_is_saved_with_a_record_is_not_kept() {
    let analysis = check(
        r#"//- popup.html
        <script src="popup.js"></script>
        //- popup.js
        document.getElementById("new").onclick = async () => {
          const { projects } = await browser.storage.local.get("projects");
          browser.storage.local.set({ projects: [...projects, {}] });
          browser.storage.local.set({ current: 0 });
        };
        document.getElementById("dark").onclick = () => browser.storage.local.set({ isDark: true });"#,
    );
    assert_eq!(analysis.settings, ["isDark"]);
}

#[test]
fn the_options_page_keeps_what_its_address_or_its_window_gives_it() {
    let options = r#"
        //- pages/options.html
        <script src="options.js"></script>
        //- manifest.json
        { "manifest_version": 2, "background": { "scripts": ["background.js"] }, "options_ui": { "page": "pages/options.html" } }
        //- pages/options.js
        localStorage.pane = location.hash;
        browser.storage.sync.set({ site: new URLSearchParams(location.search).get("add") });"#;
    for (test, page, mark) in [
        ("true", "options", " // leak"),
        ("!tab.incognito", "options", ""),
        ("true", "blocked", ""),
    ] {
        let analysis = check(&format!(
            "browser.browserAction.onClicked.addListener((tab) => {{
               if ({test}) browser.tabs.update(tab.id, {{ url: '/pages/{page}.html?add=' + tab.url }});
             }});{options}{mark}
             browser.tabs.query({{ currentWindow: true }}, (all) => browser.storage.local.set({{ all }})); // leak
             browser.tabs.query({{ currentWindow: true, active: true }}, (own) => browser.storage.local.set({{ own }}));"
        ));
        assert_eq!(analysis.api_use.options_take_data, !mark.is_empty());
    }
}

#[test]
fn a_choice_is_a_flag_that_only_requests_set_and_that_nothing_loads() {
    let analysis = check(
        "let isOn = false, isLoaded = false, isBusy = false, timer;
         const state = { mode: 'off' };
         browser.storage.local.get('isLoaded').then((it) => { isLoaded = it.isLoaded === true; });
         browser.browserAction.onClicked.addListener(() => {
           isOn = !isOn;
           isLoaded = isBusy = true;
           state.mode = 'strict';
           timer = setTimeout(() => {});
         });
         browser.webRequest.onBeforeRequest.addListener(() => {
           isBusy = false;
           return { cancel: isOn && isLoaded && isBusy && timer && state.mode === 'strict' };
         });
         (() => {
           let isHidden = false;
           browser.runtime.onMessage.addListener(() => { isHidden = true; });
           browser.tabs.onCreated.addListener(() => isHidden);
         })();
         //- popup.html
         <script src='popup.js'></script>
         //- popup.js
         browser.runtime.sendMessage('hide');",
    );
    let names = Vec::from_iter(analysis.api_use.choices.iter().map(|it| it.name.as_deref()));
    assert_eq!(names, [Some("isOn"), Some("state.mode"), None]);
}

#[test]
fn a_setting_that_the_popup_hands_to_the_background_is_not_kept() {
    let watcher = "browser.storage.onChanged.addListener((all) => { isOn = all.isOn.newValue; });";
    for (watcher, kept) in [("", &[][..]), (watcher, &["isOn"])] {
        let analysis = check(&format!(
            r#"let isOn = true;
            browser.runtime.onMessage.addListener((message) => {{ isOn = message.isOn; }});
            {watcher}
            //- popup.html
            <script src="popup.js"></script>
            //- popup.js
            browser.storage.local.set({{ isOn: false }});
            browser.runtime.sendMessage({{ isOn: false }});"#
        ));
        assert_eq!(analysis.settings, kept);
    }
}

#[test]
fn labels_styles_and_answers_of_its_server_tell_of_a_page() {
    check(
        r#"//- content.js
        browser.storage.local.set({ it: window.name }); // leak
        browser.storage.local.set({ it: document.body.className }); // leak
        browser.storage.local.set({ it: getComputedStyle(document.body).backgroundImage }); // leak
        browser.storage.local.set({ it: getComputedStyle(document.body).width });
        const request = new XMLHttpRequest();
        request.open("GET", "/me");
        request.onload = function () { browser.storage.local.set({ it: this.responseText }); }; // leak
        browser.storage.local.set({ it: Array.from(document.links, String) }); // leak
        browser.storage.local.set({ it: document.createElement("canvas").toDataURL() }); // leak"#,
    );
}

#[test]
fn a_service_worker_and_its_pages_post_to_each_other() {
    check(
        "browser.tabs.onCreated.addListener(async (tab) => (await clients.matchAll())[0].postMessage(tab.url));
         //- popup.html
         <script src='popup.js'></script>
         //- popup.js
         navigator.serviceWorker.onmessage = (event) => browser.storage.local.set({ it: event.data }); // leak",
    );
}

#[test]
fn an_entry_of_session_storage_that_goes_with_its_tab_is_not_retained() {
    check(
        "browser.tabs.onCreated.addListener((tab) => browser.storage.session.set({ [`tab-${tab.id}`]: tab.url }));
         browser.tabs.onRemoved.addListener((id) => browser.storage.session.remove(`tab-${id}`));",
    );
}

#[test]
fn injected_scripts_and_functions_run_in_the_page() {
    check(
        "browser.browserAction.onClicked.addListener(async (tab) => {
           browser.tabs.executeScript({ file: 'clip.js' });
           const target = { tabId: tab.id };
           const [{ result }] = await browser.scripting.executeScript({ target, func: () => document.title });
           localStorage.title = result; // leak
         });
         //- clip.js
         browser.storage.local.set({ clip: String(getSelection()) }); // leak
        ",
    );
}

#[test]
fn a_worker_gets_messages() {
    check(
        "const worker = new Worker('worker.js');
         browser.tabs.onCreated.addListener((tab) => worker.postMessage(tab.url));
         //- worker.js
         onmessage = async ({ data }) => (await caches.open('seen')).put(data, new Response()); // leak
        ",
    );
}

#[test]
fn a_split_background_has_temporary_web_storage() {
    check(
        r#"const seen = [];
        chrome.tabs.onCreated.addListener((tab) => {
          seen.push(tab.url);
          caches.open("seen").then((cache) => cache.addAll(seen));
          chrome.storage.local.set({ seen }); // leak
          if (!chrome.extension.inIncognitoContext) chrome.storage.local.set({ last: tab.url });
        });
        //- manifest.json
        { "manifest_version": 3, "incognito": "split", "background": { "service_worker": "background.js" } }"#,
    );
}

#[test]
fn components_are_followed_without_their_framework() {
    check(
        r#"//- popup.html
        <script src="popup.js"></script>
        //- popup.js
        function Search() {
          const [text, setText] = React.useState("");
          React.useEffect(() => browser.storage.local.set({ text })); // leak
          return React.createElement("input", { onChange: (event) => setText(event.target.value) });
        }
        ReactDOM.createRoot(document.body).render(React.createElement(Search, null));
        new Vue({
          data: () => ({ saved: [] }),
          methods: {
            async add() { this.saved.push(await browser.tabs.query({})); this.save(); },
            save() { browser.storage.local.set({ saved: this.saved }); }, // leak
          },
        });"#,
    );
}

#[test]
fn chromiums_requests_have_no_flag() {
    check(
        r#"chrome.webRequest.onCompleted.addListener((it) => {
          if (!it.incognito) chrome.storage.local.set({ url: it.url }); // leak
        });
        //- manifest.json
        { "manifest_version": 3, "background": { "service_worker": "background.js" } }"#,
    );
}

#[test]
fn a_page_may_be_opened_with_a_private_address_in_its_query() {
    check(
        r#"browser.tabs.onCreated.addListener((tab) => {
          browser.tabs.update(tab.id, { url: `blocked.html?site=${tab.url}` });
        });
        //- blocked.html
        <script src="blocked.js"></script>
        //- blocked.js
        browser.storage.local.set({ allowed: new URLSearchParams(location.search).get("site") }); // leak
        browser.storage.local.set({ section: location.hash });"#,
    );
}

#[test]
fn a_test_at_the_start_of_a_split_background_holds_for_all_its_events() {
    check(
        r#"const isPrivate = chrome.extension.inIncognitoContext, seen = [];
        const area = isPrivate ? chrome.storage.session : chrome.storage.local;
        if (!isPrivate) chrome.tabs.onCreated.addListener((tab) => chrome.storage.local.set(tab));
        if (isPrivate) chrome.tabs.onCreated.addListener((tab) => chrome.storage.sync.set(tab)); // leak
        chrome.tabs.onCreated.addListener((tab) => { seen.push(tab.url); area.set(tab); });
        chrome.alarms.onAlarm.addListener(() => isPrivate || chrome.storage.local.set({ seen }));
        chrome.windows.onRemoved.addListener(() => chrome.storage.session.clear());
        //- manifest.json
        { "manifest_version": 3, "incognito": "split", "background": { "service_worker": "background.js" } }"#,
    );
}

#[test]
fn a_page_gives_its_data_away_in_more_than_its_text() {
    check(
        "//- content.js
         browser.storage.local.set({ a: localStorage.getItem('token') }); // leak
         browser.storage.local.set({ a: document.querySelector('video').dataset.id }); // leak
         browser.storage.local.set(Object.fromEntries(new FormData(document.forms[0]))); // leak
         browser.storage.local.set({ a: new Readability(document.cloneNode(true)).parse() }); // leak
         browser.storage.local.set({ a: performance.getEntriesByType('resource') }); // leak
         fetch('/api/me').then((it) => it.json()).then((me) => browser.storage.local.set(me)); // leak
         browser.storage.local.set({ a: performance.now(), b: getComputedStyle(document.body).color });",
    );
}

#[test]
fn defaults_from_the_installation_are_not_set_again_over_what_the_start_loads() {
    for (is_needed, loading) in [
        (true, ""),
        (false, "browser.storage.local.get('sites').then((it) => { sites = it.sites; });"),
        (false, "(async () => { ({ sites } = await browser.storage.local.get('sites')); })();"),
    ] {
        let analysis = check(&format!(
            "let sites; browser.runtime.onInstalled.addListener(() => {{ sites = ['ads.example']; }}); {loading}"
        ));
        assert_eq!(analysis.api_use.starts_by_event, is_needed, "{loading}");
    }
}

#[test]
fn the_name_of_a_database_and_the_title_of_a_button_keep_what_they_are_given() {
    check(
        "browser.tabs.onUpdated.addListener((tabId, change, tab) => {
           indexedDB.open(new URL(tab.url).host); // leak
           caches.open(new URL(tab.url).host); // leak
           browser.browserAction.setTitle({ tabId, title: tab.title });
         });
         browser.browserAction.onClicked.addListener(async ({ id }) => {
           localStorage.title = await browser.browserAction.getTitle({ tabId: id }); // leak
           localStorage.badge = await browser.browserAction.getBadgeText({ tabId: id });
         });",
    );
}

#[test]
fn a_clipboard_that_is_pasted_is_private_and_no_event_speaks_for_a_polled_one() {
    for (is_polled, registration) in
        [(true, "setInterval"), (false, "browser.commands.onCommand.addListener")]
    {
        let analysis = check(&format!(
            "const box = document.createElement('textarea');
             {registration}(() => {{
               document.execCommand('paste');
               browser.storage.local.set({{ text: box.value }}); // leak
             }});"
        ));
        assert_eq!(analysis.leaks[0].is_polled, is_polled);
    }
}

#[test]
fn firefoxs_ways_to_a_page_a_tabs_value_and_its_new_tab_page_give_private_data() {
    check(
        r#"browser.tabs.onCreated.addListener((tab) => browser.sessions.setTabValue(tab.id, 'from', tab.url));
        browser.tabs.onActivated.addListener(async ({ tabId }) => {
          localStorage.from = await browser.sessions.getTabValue(tabId, 'from'); // leak
        });
        //- manifest.json
        { "manifest_version": 2, "background": { "scripts": ["background.js"] }, "content_scripts": [{ "js": ["content.js"] }],
          "chrome_url_overrides": { "newtab": "new.html" } }
        //- content.js
        content.fetch('/me').then((it) => it.text()).then((a) => browser.storage.local.set({ a })); // leak
        exportFunction((b) => browser.storage.local.set({ b }), window, { defineAs: 'tell' }); // leak
        browser.storage.local.set({ c: window.eval('user.name') }); // leak
        //- new.html
        <input id="query"><script src="new.js"></script>
        //- new.js
        browser.storage.local.set({ d: document.getElementById('query').value }); // leak"#,
    );
}

#[test]
fn chromiums_error_for_a_script_that_it_does_not_inject_names_the_page() {
    check(
        r#"chrome.action.onClicked.addListener(async (tab) => {
          try {
            await chrome.scripting.executeScript({ target: { tabId: tab.id }, func: () => {} });
          } catch (error) {
            chrome.storage.local.set({ error: error.message }); // leak
          }
        });
        //- manifest.json
        { "manifest_version": 3, "background": { "service_worker": "background.js" } }"#,
    );
}

#[test]
fn an_authors_memo_and_a_menu_item_keep_what_they_are_given() {
    check(
        "const memo = (compute) => {
           const cache = new Map();
           return (key) => cache.get(key) ?? cache.set(key, compute(key)).get(key); // retained
         };
         const hostOf = memo((url) => new URL(url).host);
         browser.tabs.onCreated.addListener((tab) => {
           hostOf(tab.url);
           browser.menus.create({ title: `Reopen ${tab.title}` }); // retained
         });",
    );
}

#[test]
fn a_stream_into_a_file_the_backgrounds_session_storage_and_a_popups_labels_are_followed() {
    let analysis = check(
        r#"browser.tabs.onCreated.addListener(async (tab) => {
          const file = await (await navigator.storage.getDirectory()).getFileHandle("a");
          await new Blob([tab.url]).stream().pipeTo(await file.createWritable()); // leak
          sessionStorage.setItem("last", tab.url); // retained
        });
        //- popup.html
        <script src="popup.js"></script>
        //- popup.js
        const link = document.getElementById("link");
        browser.tabs.query({ active: true, currentWindow: true }).then(([tab]) => { link.title = link.alt = tab.url; });
        link.onclick = () => browser.storage.local.set({ a: link.title }); // leak
        link.onfocus = () => browser.storage.local.set({ b: link.alt }); // leak"#,
    );
    assert_eq!(analysis.settings, [""; 0]);
}
