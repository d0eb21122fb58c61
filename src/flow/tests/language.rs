use super::{check, check_listener};

#[test]
fn data_flows_through_the_language() {
    for code in [
        "save({ [tab.url]: 1 });",
        "save(`at ${new URL(tab.url).hostname.toUpperCase()}`);",
        "const { url: address = '' } = tab; const [first] = [address]; save(first);",
        "save({ ...tab, url: '' });",
        "let hash = 0; for (const c of tab.url) hash = hash * 31 + c.charCodeAt(0); save(hash);",
        "save(JSON.parse(JSON.stringify({ tab })).tab.title);",
        "save(await crypto.subtle.digest('SHA-256', new TextEncoder().encode(tab.url)));",
        "const map = new Map(); map.set(tab.url, 1); save(Object.fromEntries(map));",
        "const seen = new Set().add(tab.url); save([...seen]);",
        "save([tab].map((it) => it.url).reduce((all, it) => all.concat(it), []));",
        "new Promise((resolve) => setTimeout(resolve, 1, tab.url)).then(save);",
        "const [, url] = await Promise.all([1, Promise.resolve(tab.url)]); save(url);",
        "(function () { save.apply(null, arguments); }).bind(null, tab.url)();",
        "class A { #url; constructor(url) { this.#url = url; } get url() { return this.#url; } }
         class B extends A { keep() { save(super.url ?? this.url); } }
         new B(tab.url).keep();",
        "new Proxy({}, { set: (_, key, value) => save(value) }).last = tab.url;",
        "const it = { set url(value) { save(value); } }; it.url = tab.url;",
        "function* urls() { yield tab.url; } for (const url of urls()) save(url);",
        "let last; for (let i = 0; i < 2; i++) { save(last); last = tab.url; }",
        "const stored = await browser.storage.local.get(); stored.list.push(tab.url); save(stored);",
        "const parts = String(await load()).split(' '); parts.push(tab.url); save(parts.join(' '));",
        "Reflect.apply(save, null, [tab.url]);",
        "app.controller('main', ['$scope', function ($scope) { save(tab.url); }]);",
        "save(JSON.stringify({ toJSON: () => tab.url }));",
        "save(JSON.stringify(tab, ['id', 'url']));",
        "browser.webRequest.filterResponseData(1).ondata = (event) => save(event.data);",
        "browser.webRequest.filterResponseData(1).ondata = () => save(tab.url);",
        "const bus = new EventTarget(); bus.addEventListener('visit', (it) => save(it.detail));
         bus.dispatchEvent(new CustomEvent('visit', { detail: tab.url }));",
        "new BroadcastChannel('a').onmessage = (it) => save(it.data); new BroadcastChannel('a').postMessage(tab.url);",
        "const reader = new FileReader(); reader.onload = () => save(reader.result); reader.readAsText(new Blob([tab.url]));",
        "const url = new URL('https://a.example'); url.searchParams.set('q', tab.url); save(url.href);",
        "save(library.compress({ url: tab.url }));",
        "const it = { site1: '' }; it[`site${Math.random()}`] = tab.url; save(it.site1);",
        "const it = { site1: tab.url }; save(it['site' + Math.random()]);",
        "const it = {}, copy = {}; it[`a-${Date.now()}`] = tab.url; for (const key in it) copy[key] = it[key]; save(copy);",
        "const stored = await browser.storage.local.get(); stored.a.b.c.push(tab.url); for (const key in stored) save(stored[key]);",
        "class A { keep(url) { save(url); } run(name) { this[name.slice(3)](tab.url); } } new A().run('do_keep');",
        "class A { keep(url) { save(url); } run(name) { this[name](tab.url); } } new A().run(String(Date.now()));",
    ] {
        check_listener(true, code);
    }
}

#[test]
fn what_gives_nothing_away_is_not_private() {
    for code in [
        "save([tab.id, tab.index, change.status, tab.incognito]);",
        "save([tab.url.length, tab.url.startsWith('http'), /a/.test(tab.url)]);",
        "save(new URL(tab.url).protocol);",
        "let value = tab.url; value = 'none'; save(value);",
        "const same = (it) => it; console.log(same(tab.url)); save(same('text'));",
        "const both = { url: tab.url, count: 1 }; save(both.count);",
        "const { url, title, favIconUrl, pendingUrl, ...rest } = tab; save(rest);",
        "const stored = await browser.storage.local.get(tab.url); save(stored.count + 1);",
        "const stored = await browser.storage.local.get(); stored.list.push(tab.url); save(stored.count);",
        "const from = { a: tab.url, b: 1 }, to = {}; for (const key in from) to[key] = from[key]; save(to.b);",
        "const it = {}, n = Math.random(); it[`site${n}`] = tab.url; it[`time${n}`] = 1; save(it[`time${n}`]);",
        "const all = Object.assign({}, await browser.storage.local.get()); all.list.push(tab.url); save(all.count);",
        "const { settings } = await browser.storage.local.get(); settings.list.push(tab.url); save(settings.count);",
        "const stored = await browser.storage.local.get(); stored.list.push(tab.url); save(stored[Date.now()]);",
        "const it = { keep: save, drop() {} }; it['do_drop'.replace('do_', '')](tab.url);",
    ] {
        check_listener(false, code);
    }
}

#[test]
fn an_emitter_and_an_injected_storage_area_are_followed() {
    check(
        "class Emitter {
           handlers = {};
           on(name, handler) { (this.handlers[name] ??= []).push(handler); }
           emit(name, ...rest) { this.handlers[name].forEach((handler) => handler(...rest)); }
         }
         const make = (area) => ({
           visit: (url) => area.set({ url }), // leak
           count: (number) => area.set({ number }),
         });
         const events = new Emitter(), store = make(chrome.storage.local);
         events.on('visit', store.visit);
         events.on('count', store.count);
         chrome.tabs.onCreated.addListener((tab) => { events.emit('visit', tab.url); events.emit('count', 1); });",
    );
}

#[test]
fn modules_and_imported_scripts_are_followed() {
    check(
        r#"//- manifest.json
        { "manifest_version": 3, "background": { "service_worker": "main.js", "type": "module" } }
        //- main.js
        import { keep as remember } from "./lib/index.js";
        chrome.tabs.onCreated.addListener((tab) => remember(tab.url));
        //- lib/index.js
        export * from "./store.js";
        //- lib/store.js
        export const keep = (url) => chrome.storage.sync.set({ url }); // leak
        "#,
    );
    check(
        r#"//- manifest.json
        { "manifest_version": 3, "background": { "service_worker": "main.js" } }
        //- main.js
        importScripts("store.js");
        chrome.tabs.onCreated.addListener((tab) => keep(tab.url));
        //- store.js
        function keep(url) { chrome.storage.local.set({ url }); } // leak
        "#,
    );
}

#[test]
fn private_data_in_code_that_is_not_analysed_is_a_gap() {
    let gaps = |code| check(&format!("browser.tabs.onCreated.addListener((tab) => {code});")).gaps;
    assert!(gaps("eval(`keep('${tab.url}')`)")[0].is_serious);
    assert!(gaps("browser[atob('x')].local.set({ url: tab.url })")[0].is_serious);
    assert!(!gaps("eval('1')")[0].is_serious);
}

#[test]
fn code_that_is_injected_as_text_is_a_gap_if_it_could_keep_or_send() {
    let is_gap = |code| {
        let injection = format!("browser.tabs.executeScript({{ code: {code} }})");
        check(&format!("browser.tabs.onCreated.addListener((tab) => {injection});")).gaps.len() == 1
    };
    assert!(is_gap("'browser.storage.local.set({ last: location.href })'"));
    assert!(is_gap("String.raw`chrome.runtime.sendMessage({ id: ${tab.id}, url: document.URL })`"));
    assert!(is_gap("'(' + keepPage + ')()'"));
    assert!(!is_gap("`scrollTo(0, ${tab.height})`"));
    assert!(!is_gap("'alert(\"chrome.storage.local.set() failed\")'"));
}

#[test]
fn json_has_only_what_an_object_shows() {
    check_listener(false, "save(JSON.stringify({ url: tab.url, toJSON: () => 1 }));");
    check_listener(false, "save(JSON.stringify(tab, ['id', 'pinned']));");
}

#[test]
fn start_up_that_sleeps_in_a_loop_sees_what_events_keep() {
    check(
        "const urls = [];
         browser.tabs.onCreated.addListener((tab) => urls.push(tab.url));
         (async () => {
           for (;;) {
             await new Promise((resolve) => setTimeout(resolve, 1000));
             await browser.storage.local.set({ urls }); // leak
           }
         })();",
    );
}
