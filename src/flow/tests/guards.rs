use super::{check, check_listener};
use crate::flow::FutileGuard;

#[test]
fn guards_that_work() {
    for code in [
        "if (!tab.incognito) save(tab.url);",
        "if (tab.incognito) return; save(change.url);",
        "const url = tab.url; if (tab.incognito === true) throw new Error(); save(url);",
        "const entry = { url: tab.url }; if (!tab.incognito) save([entry]);",
        "tab.incognito || save(tab);",
        "save(tab.incognito ? null : tab.url);",
        "let url = tab.url; if (tab.incognito) url = ''; save(url);",
        "const { incognito, url } = tab; if (url && !incognito) save(url);",
        "if (!tab || !tab.url || tab.incognito) return; save(tab.url);",
        "if (tab.cookieStoreId !== 'firefox-private') save(tab.url);",
        "const mayKeep = (it) => { if (it.incognito) return false; return Math.random(); };
         if (mayKeep(tab)) save(tab.url);",
        "if ((await browser.tabs.get(id)).incognito) return; save(change.url);",
        "browser.windows.get(tab.windowId, (win) => win.incognito || save(tab.url));",
        "if (tab.incognito) return; setTimeout(() => save(tab.url), 9);",
        "Promise.resolve(tab).then((it) => { if (it.incognito) throw 1; }).then(() => save(tab.url));",
        "(tab.incognito ? console : chrome.storage.sync).set({ url: tab.url });",
        "const refuse = (it) => { if (it.incognito) throw new Error(); }; refuse(tab); save(tab.url);",
        "const policy = library.policy ?? { isAllowed: (it) => !it.incognito }; if (policy.isAllowed(tab)) save(tab.url);",
        "switch (tab.incognito) { case false: save(tab.url); }",
        "save((await browser.tabs.query({})).filter((it) => !it.incognito));",
        "for (const it of await browser.tabs.query({})) { if (it.incognito) continue; save(it.url); }",
        "for (const win of await browser.windows.getAll({ populate: true })) win.incognito || save(win.tabs);",
        "switch (tab.incognito) { case true: break; default: save(tab.url); }",
        "if (!tab.cookieStoreId.includes('private')) save(tab.url);",
        "const entry = { url: tab.url }; if (tab.incognito) entry.url = null; save(entry);",
        "const entry = { url: tab.url }; tab.incognito && delete entry.url; save(entry);",
        "({ temporary: console, lasting: { log: save } })[tab.incognito ? 'temporary' : 'lasting'].log(tab.url);",
        "const all = await browser.tabs.query({}); if (!all.some((it) => it.incognito)) save(all);",
        "const all = await browser.tabs.query({}); if (all.every((it) => !it.incognito)) save(all);",
        "const sides = [[], []]; for (const it of await browser.tabs.query({})) sides[it.incognito ? 0 : 1].push(it); save(sides[1]);",
        "save(Object.groupBy(await browser.tabs.query({}), (it) => (it.incognito ? 'a' : 'b')).b);",
        "save(await browser.tabs.query({ cookieStoreId: 'firefox-default' }));",
        "const all = await browser.tabs.query({}); for (let i = all.length; i--; ) if (all[i].incognito) all.splice(i, 1); save(all);",
        "const all = await browser.tabs.query({}); for (let i = 0; i < all.length; i++) if (all[i].incognito) all.splice(i--, 1); save(all);",
        "const hides = (it) => { if (!it) return; return it.incognito; }; if (!hides(tab)) save(tab.url);",
        "let hidden; hidden = tab.incognito; if (!hidden) save(tab.url);",
        "let hidden; try { hidden = (await browser.tabs.get(id)).incognito; } catch { return; } if (!hidden) save(change.url);",
        "if (!(await browser.extension.isAllowedIncognitoAccess())) save(tab.url);",
    ] {
        check_listener(false, code);
    }
}

#[test]
fn guards_that_do_not() {
    for code in [
        "if (tab.incognito) console.log('private'); save(tab.url);",
        "if (tab.incognito) save(tab.url);",
        "if (tab.incognito && change.status) return; save(tab.url);",
        "const options = {}; if (tab.incognito && options.skip) return; save(tab.url);",
        "const options = {}; if (!tab.incognito || options.skip) return; save(tab.url);",
        "const options = change.url ? { skip: true } : {}; if (tab.incognito && options.skip) return; save(tab.url);",
        "const options = change.url ? { skip: true } : {}; if (options.skip && tab.incognito) return; save(tab.url);",
        "const all = await browser.tabs.query({}); all.forEach((it, i) => { if (it.incognito) all.splice(i, 1); }); save(all);",
        "const all = await browser.tabs.query({}); for (let i = 0; i < all.length; i++) if (all[i].incognito) all.splice(i, 1); save(all);",
        "let hidden; if (tab.active) hidden = tab.incognito; if (!hidden) save(tab.url);",
        "const hides = (it) => { if (it.active) return it.incognito; }; if (!hides(tab)) save(tab.url);",
        "if (browser.tabs.get(id).incognito) return; save(tab.url);",
        "if ((await browser.tabs.query({ active: true })).incognito) return; save(tab.url);",
        "if ((await browser.tabs.getCurrent())?.incognito) return; save(tab.url);",
        "const it = browser.storage.local.get({ skipPrivate: true }); if (tab.incognito && it.skipPrivate) return; save(tab.url);",
        "if ([(it) => !it.incognito, (it) => it.pinned].some((rule) => rule(tab))) save(tab.url);",
        "if (change.incognito) return; save(tab.url);",
        "const incognito = false; if (!incognito) save(tab.url);",
        "save({ url: tab.incognito ? '' : tab.url, title: tab.title });",
        "if (!tab.incognito) save(await browser.tabs.query({}));",
        "save((await browser.tabs.query({})).filter((it) => it.incognito));",
        "browser.tabs.get(id).then((it) => { if (it.incognito) return; }); save(tab.url);",
        "const entry = { url: tab.url, title: tab.title }; if (tab.incognito) delete entry.url; save(entry);",
        "const entry = { url: tab.url }; if (tab.incognito && change.status) entry.url = ''; save(entry);",
        "const entry = { url: tab.url }; if (tab.incognito) { if (change.status) entry.url = ''; } save(entry);",
        "const all = await browser.tabs.query({}); if (all.some((it) => !it.incognito)) save(all);",
        "const all = await browser.tabs.query({}); if (!all.every((it) => it.incognito)) save(all);",
        "save(Object.groupBy(await browser.tabs.query({}), (it) => (it.incognito ? 'a' : 'b')).a);",
    ] {
        check_listener(true, code);
    }
}

#[test]
fn tables_of_ids_are_witnesses() {
    for (note, test) in [
        ("if (tab.incognito) table.add(tab.id)", "table.has(it.tabId)"),
        ("if (!tab.incognito) table.add(tab.id)", "!table.has(it.tabId)"),
        ("if (tab.incognito) list.push(tab.id)", "list.indexOf(it.tabId) !== -1"),
        ("object[tab.id] = tab.incognito", "object[it.tabId]"),
        ("if (tab.incognito) object[tab.id] = true", "object[it.tabId]"),
        ("object[tab.id] = { hidden: tab.incognito }", "object[it.tabId]?.hidden"),
    ] {
        let fixture = |test: &str, mark: &str| {
            format!(
                "const table = new Set(), list = [], object = {{}};
                 browser.webNavigation.onCompleted.addListener((it) => {{
                   if ({test}) return;
                   browser.storage.local.set({{ url: it.url }}); {mark}
                 }});
                 browser.tabs.onCreated.addListener((tab) => {{ {note}; }});"
            )
        };
        check(&fixture(test, ""));
        check(&fixture(&format!("!({test})"), "// leak"));
    }
}

#[test]
fn a_guard_round_the_write_does_not_protect_shared_state() {
    let analysis = check(
        "const visits = [];
         browser.tabs.onUpdated.addListener((id, change, tab) => {
           visits.push({ url: tab.url });
           if (!tab.incognito) browser.storage.local.set({ visits }); // leak
         });",
    );
    assert_eq!(analysis.leaks[0].futile_guard, Some(FutileGuard::OnlyAtWrite));
}

#[test]
fn kept_entries_can_be_their_own_witnesses() {
    check(
        "const open = new Map();
         browser.tabs.onUpdated.addListener((id, change, tab) => open.set(id, tab));
         browser.tabs.onRemoved.addListener((id) => {
           const tab = open.get(id);
           open.delete(id);
           if (tab && !tab.incognito) browser.storage.local.set({ closed: tab.url });
           browser.storage.local.set({ rest: [...open.values()].filter((it) => !it.incognito) });
           if (tab && !tab.incognito) browser.storage.local.set({ all: [...open.values()] }); // leak
         });",
    );
}

#[test]
fn the_context_is_no_witness_in_a_shared_background() {
    let analysis = check(
        "browser.tabs.onCreated.addListener((tab) => {
           if (!browser.extension.inIncognitoContext) localStorage.last = tab.url; // leak
         });",
    );
    assert_eq!(analysis.leaks[0].futile_guard, Some(FutileGuard::WrongContext));
}

#[test]
fn an_inverted_guard_is_named() {
    let analysis = check(
        "browser.tabs.onCreated.addListener((tab) => {
           if (tab.incognito) browser.storage.local.set({ last: tab.url }); // leak
         });",
    );
    assert_eq!(analysis.leaks[0].futile_guard, Some(FutileGuard::Inverted));
}

#[test]
fn a_flag_that_is_copied_at_start_up_is_still_a_witness() {
    check(
        "browser.tabs.query({}).then((tabs) => {
           const entries = tabs.map((tab) => ({ url: tab.url, isHidden: tab.incognito }));
           browser.storage.local.set({ entries: entries.filter((it) => !it.isHidden) });
         });",
    );
}

#[test]
fn a_listener_filter_is_a_guard() {
    check(
        "const save = (it) => browser.storage.local.set({ url: it.url });
         browser.webRequest.onCompleted.addListener(save, { urls: [], incognito: false });",
    );
}

#[test]
fn a_setting_that_is_off_by_default_makes_a_note() {
    check(
        "const defaults = { keepPrivate: false, skipPrivate: true, isOn: true };
         browser.tabs.onCreated.addListener(async (tab) => {
           const settings = await browser.storage.local.get(defaults);
           if (settings.keepPrivate || !tab.incognito) browser.storage.local.set({ a: tab.url }); // note
           if (!(settings.skipPrivate && tab.incognito)) browser.storage.local.set({ b: tab.url }); // note
           if (settings.isOn) browser.storage.local.set({ c: tab.url }); // leak
         });",
    );
}

#[test]
fn a_default_may_be_assigned_or_described() {
    for (defaults, test) in [
        ("const options = {}; options.log = false;", "options.log"),
        (
            "const options = {}, schema = { log: { type: 'boolean', default: false } };",
            "options[`log${id % 2}`]",
        ),
    ] {
        check(&format!(
            "{defaults}
             browser.storage.local.get().then((stored) => Object.assign(options, stored));
             browser.tabs.onUpdated.addListener((id, change, tab) => {{
               if ({test}) browser.storage.local.set({{ last: tab.url }}); // note
             }});"
        ));
    }
}

#[test]
fn the_answer_about_an_earlier_tab_speaks_for_that_tab_alone() {
    check(
        "let front = null;
         browser.tabs.onActivated.addListener(async ({ tabId }) => {
           if (front) {
             const left = await browser.tabs.get(front), now = await browser.tabs.get(tabId);
             if (!left.incognito) localStorage.a = left.url;
             if (!left.incognito) localStorage.b = now.url; // leak
             if (!now.incognito) localStorage.c = left.url; // leak
           }
           front = tabId;
         });",
    );
}

#[test]
fn another_windows_mode_or_a_table_of_other_ids_is_no_guard() {
    check(
        "const windows = new Set();
         browser.windows.onCreated.addListener((it) => { if (it.incognito) windows.add(it.id); });
         browser.tabs.onUpdated.addListener(async (id, change, tab) => {
           if (!windows.has(id)) localStorage.a = tab.url; // leak
           if (!windows.has(tab.windowId)) localStorage.b = tab.url;
           if (!(await browser.windows.getCurrent()).incognito) localStorage.c = tab.url; // leak
           if (!(await browser.windows.get(tab.windowId)).incognito) localStorage.d = tab.url;
         });
         browser.browserAction.onClicked.addListener(async (tab) => {
           if (!(await browser.windows.getCurrent()).incognito) localStorage.e = tab.url;
         });",
    );
}
