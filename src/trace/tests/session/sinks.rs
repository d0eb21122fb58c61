//! What the private side does through other APIs works for the session, and reaches neither the
//! disk nor the normal side. Settings are the exception.

use serde_json::json;

use super::run::{NORMAL, PRIVATE, PRIVATE_CONTENT, PRIVATE_POPUP, Run, puppet};
use crate::browser::{Choice, Mode};
use crate::platform::Browser;

const SHARED_PERMISSIONS: [&str; 7] =
    ["storage", "tabs", "history", "cookies", "alarms", "scripting", "declarativeNetRequest"];

#[test]
fn firefox_keeps_nothing_from_the_other_sinks() {
    let permissions = [&SHARED_PERMISSIONS[..], &["menus", "downloads", "<all_urls>"]].concat();
    let manifest = json!({ "manifest_version": 2, "permissions": permissions });
    let mut run = Run::start(Browser::Firefox, &puppet(Browser::Firefox, manifest, false));
    use_shared_sinks(&mut run);

    // The icon may be cached for a day, and the page sets a cookie.
    let site = run.site(Mode::Private);
    let requests = format!(
        "((icon) => Promise.all([
            fetch({site:?}).then((response) => response.text()),
            fetch(icon).then((response) => response.text()),
            new Promise((onload) => {{
                const request = Object.assign(new XMLHttpRequest(), {{ onload }});
                request.open('GET', icon + '?request');
                request.send();
            }}),
            new Promise((onload) => Object.assign(new Image(), {{ onload, src: icon + '?image' }})),
            browser.downloads.download({{ url: icon, filename: 'icon.svg' }}),
        ]))(`http://www.${{SECRET}}.example/favicon.ico`).then(() => 0)"
    );
    run.eval(PRIVATE, &requests);
    run.eval(PRIVATE, "browser.browserAction.setBadgeText({ text: SECRET })");
    run.eval(PRIVATE, "browser.menus.update('item', { title: SECRET })");
    let downloads = "browser.downloads.search({}).then((all) => all.length)";
    assert_eq!([run.eval(NORMAL, downloads), run.eval(PRIVATE, downloads)], [0, 1]);
    let badge = "browser.browserAction.getBadgeText({})";
    assert_eq!(
        [run.eval(NORMAL, badge), run.eval(PRIVATE, badge)],
        ["", &*run.word(Mode::Private)]
    );

    // Each kind of window shows its own instance's item only, and that instance gets the click.
    let secret = run.word(Mode::Private);
    for (mode, place, shown, hidden) in
        [(Mode::Private, PRIVATE, &*secret, "Item"), (Mode::Normal, NORMAL, "Item", &*secret)]
    {
        run.browse(mode);
        let point = run.browser.aim_at("#text", false).unwrap().unwrap();
        run.wait("the item", |run| {
            run.drive(|driver| driver.choose_menu_item(point, Choice::Title(shown))).then_some(())
        });
        assert!(!run.drive(|driver| driver.choose_menu_item(point, Choice::Title(hidden))));
        run.until(
            place,
            r#"puppet.heard.filter((it) => it.includes('"menuItemId":"item"')).length === 1"#,
        );
    }

    // The options page counts as normal, wherever it is opened.
    run.eval(PRIVATE, "browser.tabs.create({ url: '/options.html' }).then(() => 0)");
    run.eval(("normal", "options"), "browser.storage.local.set({ size: 'large' })");
    assert_eq!(
        run.eval(("normal", "options"), "browser.runtime.sendMessage({}).then((it) => it.side)"),
        "normal"
    );
    assert_eq!(run.eval(NORMAL, "browser.storage.local.get('size')"), json!({ "size": "large" }));
    run.until(PRIVATE, "puppet.heard.some((it) => it.includes('large'))");

    run.drive(|driver| driver.end_private_session());
    run.until(NORMAL, "incognify.native.alarms.getAll().then((all) => all.length === 1)");
    run.until(
        NORMAL,
        "incognify.native.declarativeNetRequest.getSessionRules().then((all) => all.length === 0)",
    );
    run.assert_nothing_private_in_memory();
    run.assert_nothing_private_on_disk();
}

#[test]
fn chromium_keeps_nothing_from_the_other_sinks() {
    let permissions = [&SHARED_PERMISSIONS[..], &["contextMenus", "contentSettings"]].concat();
    let mut run = Run::start(
        Browser::Chromium,
        &puppet(Browser::Chromium, json!({ "permissions": permissions }), false),
    );
    use_shared_sinks(&mut run);
    // The item that was made on installing is there to be changed.
    run.until(
        PRIVATE,
        "chrome.contextMenus.update('item', { title: SECRET }).then(() => true, () => false)",
    );
    run.eval(PRIVATE, "chrome.action.setBadgeText({ text: SECRET })");
    run.browse(Mode::Private);
    run.until(PRIVATE, "chrome.action.getBadgeText({}).then((text) => text === SECRET)");
    assert_eq!(run.eval(NORMAL, "chrome.action.getBadgeText({})"), "");
    run.eval(PRIVATE, "Promise.all([
        new Promise((resolve) => chrome.contextMenus.create({ id: 'private', title: 'Private' }, resolve)),
        chrome.contentSettings.images.set({ primaryPattern: `https://${SECRET}.example/*`, setting: 'block' }),
    ]).then(() => 0)");

    run.drive(|driver| driver.end_private_session());
    run.assert_nothing_private_in_memory();
    run.assert_nothing_private_on_disk();
}

fn use_shared_sinks(run: &mut Run) {
    let use_all = |word: &str| {
        format!("((api, word) => Promise.all([
            api.history.addUrl({{ url: `https://added.example/${{word}}` }}),
            api.cookies.set({{ url: 'https://set.example/', name: 'word', value: word, expirationDate: 4e9 }}),
            api.alarms.create(word, {{ periodInMinutes: 60 }}),
            api.scripting.registerContentScripts([{{ id: word, matches: [`https://${{word}}.example/*`], js: ['empty.js'] }}]),
            api.declarativeNetRequest.updateDynamicRules({{ addRules: [
                {{ id: word === SECRET ? 2 : 1, action: {{ type: 'block' }}, condition: {{ urlFilter: word + '-rule' }} }},
            ] }}),
            api.storage.local.set({{ note: word }}),
        ]))(globalThis.browser ?? chrome, {word}).then(() => 0)")
    };
    let words_in_sight = "((api) => Promise.all([
        api.cookies.get({ url: 'https://set.example/', name: 'word' }).then((it) => [it.value]),
        api.alarms.getAll().then((all) => all.map((it) => it.name)),
        api.scripting.getRegisteredContentScripts().then((all) => all.map((it) => it.id)),
        api.declarativeNetRequest.getDynamicRules().then((all) => all.map((it) => it.condition.urlFilter.split('-')[0])),
        api.declarativeNetRequest.getSessionRules(),
    ]))(globalThis.browser ?? chrome)";
    let [normal, secret] = [Mode::Normal, Mode::Private].map(|mode| run.word(mode));

    run.eval(NORMAL, &use_all("NORMAL"));
    run.browse(Mode::Normal);
    run.browse(Mode::Private);
    run.eval(PRIVATE, &use_all("SECRET"));
    assert_eq!(
        run.eval(NORMAL, words_in_sight),
        json!([[normal], [normal], [normal], [normal], []])
    );
    assert_eq!(
        run.eval(PRIVATE, words_in_sight),
        json!([[secret], [secret], [normal, secret], [normal, secret], []])
    );

    // A private rule takes effect, in private tabs only.
    let block_tracker = "(globalThis.browser ?? chrome).declarativeNetRequest.updateDynamicRules({
        addRules: [{ id: 3, action: { type: 'block' }, condition: { urlFilter: 'ads.tracker.example' } }],
    })";
    run.eval(PRIVATE, block_tracker);
    for mode in [Mode::Normal, Mode::Private] {
        run.browser.web().take_served();
        run.browse(mode);
        let is_served =
            run.browser.web().take_served().iter().any(|it| it.address.contains("ads."));
        assert_eq!(is_served, mode == Mode::Normal);
    }

    // The fixture excludes this page, so only the injection can bring the runtime there.
    run.drive(|driver| driver.new_tab("https://start.example/"));
    let inject = "chrome.tabs.query({ url: 'https://start.example/' }, ([tab]) =>
        chrome.scripting.executeScript({ target: { tabId: tab.id }, files: ['writer.js'] }, () => {}))";
    run.eval(PRIVATE, inject);
    run.until(PRIVATE_CONTENT, "puppet.heard.some((it) => it.includes('injected'))");
    run.eval(PRIVATE_CONTENT, "new Promise((resolve) => chrome.storage.local.set({ font: 'serif', note: SECRET }, resolve))");
    let stored =
        run.eval(NORMAL, "new Promise((resolve) => chrome.storage.local.get(null, resolve))");
    assert_eq!(stored, json!({ "note": normal }));

    // A setting lasts only if the user sets it, in a page of the extension's own.
    assert!(run.drive(|driver| driver.open_popup()));
    run.eval(
        PRIVATE_POPUP,
        "new Promise((resolve) => chrome.storage.local.set({ size: 'default' }, resolve))",
    );
    run.eval(PRIVATE_POPUP, "dispatchEvent(new Event('change'))");
    run.eval(PRIVATE_POPUP, "new Promise((resolve) => chrome.storage.local.set({ theme: 'light', size: 'large', font: 'a.example/b', note: SECRET }, resolve))");
    let stored =
        run.eval(NORMAL, "new Promise((resolve) => chrome.storage.local.get(null, resolve))");
    assert_eq!(stored, json!({ "note": normal, "theme": "light" }));
    run.drive(|driver| driver.close_popup());
}
