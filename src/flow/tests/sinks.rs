use super::check;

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
           fetch(url + '/favicon.ico'); // leak
           fetch(url, { cache: 'no-store' });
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
