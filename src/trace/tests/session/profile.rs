//! The private instance changes nothing of the normal profile, and its caller goes on.

use serde_json::{Value, json};

use super::run::{NORMAL, PRIVATE, PRIVATE_POPUP, Run, puppet};
use crate::browser::Mode;
use crate::platform::Browser;

const PERMISSIONS: [&str; 8] = [
    "storage",
    "tabs",
    "history",
    "bookmarks",
    "browsingData",
    "downloads",
    "privacy",
    "declarativeNetRequest",
];

const PREPARE: &str = "((api) => Promise.all([
    api.history.addUrl({ url: 'https://kept.example/' }),
    api.bookmarks.create({ title: 'Kept', url: 'https://kept.example/' }),
    api.downloads.download({ url: `http://www.${NORMAL}.example/favicon.ico` }),
    api.tabs.query({}).then(([{ id }]) => api.storage.local.set({ id })),
]))(globalThis.browser ?? chrome).then(() => 0)";

const SWEEP: &str = "(async (api) => {
    await api.history.deleteUrl({ url: 'https://kept.example/' });
    await api.history.deleteAll();
    await api.browsingData.remove({}, { history: true, downloads: true });
    await api.downloads.erase({});
    await api.bookmarks.remove((await api.bookmarks.search('Kept'))[0].id);
    await api.bookmarks.create({ title: 'Kept', url: `https://${SECRET}.example/` }).then(({ id }) => id.length);
    await api.privacy.network.networkPredictionEnabled.set({ value: !NOW });
    await api.declarativeNetRequest.updateEnabledRulesets({ disableRulesetIds: ['ads'] });
    return api.tabs.remove((await api.storage.local.get('id')).id).then(() => 'closed', () => 'gone');
})(globalThis.browser ?? chrome)";

const STATE: &str = "((api) => Promise.all([
    api.history.getVisits({ url: 'https://kept.example/' }).then((all) => all.length),
    api.bookmarks.search('Kept').then((all) => all.length),
    api.downloads.search({}).then((all) => all.length),
    api.declarativeNetRequest.getEnabledRulesets(),
    api.privacy.network.networkPredictionEnabled.get({}).then(({ value }) => value),
    api.tabs.query({}).then((all) => all.length),
]))(globalThis.browser ?? chrome)";

#[test]
fn firefox_keeps_its_normal_profile() {
    let mut run =
        sweep(Browser::Firefox, &["cookies", "contextualIdentities", "sessions", "theme"]);
    let create =
        "browser.contextualIdentities.create({ name: SECRET, color: 'red', icon: 'circle' })";
    assert_eq!(
        run.eval(PRIVATE, &format!("{create}.catch((error) => error.message)")),
        "contextualIdentities.create is not available in a private window."
    );
    run.eval(PRIVATE, "browser.theme.update({ colors: { frame: 'red' } })");
    assert_eq!(run.eval(NORMAL, "browser.windows.getAll().then(([{ id }]) => browser.theme.getCurrent(id)).then((it) => it.colors ?? null)"), Value::Null);

    // Each side closes a tab, the private one last, and each gets its own back.
    for (mode, place) in [(Mode::Normal, NORMAL), (Mode::Private, PRIVATE)] {
        run.browse(mode);
        let site = run.site(mode);
        run.drive(|driver| driver.new_tab(&site));
        assert!(run.drive(|driver| driver.close_tab()));
        run.until(
            place,
            "browser.sessions.getRecentlyClosed({ maxResults: 1 }).then((all) => all.length === 1)",
        );
    }
    for (place, is_private) in [(NORMAL, false), (PRIVATE, true)] {
        assert_eq!(
            run.eval(place, "browser.sessions.restore().then(({ tab }) => tab.incognito)"),
            is_private
        );
    }
    run.drive(|driver| driver.end_private_session());
    run.assert_nothing_private_on_disk();
}

#[test]
fn chromium_keeps_its_normal_profile() {
    let mut run = sweep(Browser::Chromium, &[]);
    run.drive(|driver| driver.end_private_session());
    run.assert_nothing_private_on_disk();
}

fn sweep(browser: Browser, more: &[&str]) -> Run {
    let manifest = json!({
        "permissions": ([&PERMISSIONS[..], more].concat()),
        "declarative_net_request": { "rule_resources": [{ "id": "ads", "enabled": true, "path": "ads.json" }] },
    });
    let mut run = Run::start(browser, &puppet(browser, manifest, false));
    run.browse(Mode::Normal);
    run.eval(NORMAL, PREPARE);
    let before = run.eval(NORMAL, STATE);
    assert_eq!(before.as_array().unwrap()[..4], [json!(1), json!(1), json!(1), json!(["ads"])]);

    run.browse(Mode::Private);
    assert_eq!(run.eval(PRIVATE, &SWEEP.replace("NOW", &before[4].to_string())), "gone");
    assert_eq!(run.eval(NORMAL, STATE), before);

    // The pause takes effect, in private tabs only.
    for mode in [Mode::Normal, Mode::Private] {
        run.browser.web().take_served();
        run.browse(mode);
        let is_served =
            run.browser.web().take_served().iter().any(|it| it.address.contains("ads."));
        assert_eq!(is_served, mode == Mode::Private);
    }

    // What the user asks for in the popup is done.
    assert!(run.drive(|driver| driver.open_popup()));
    run.eval(PRIVATE_POPUP, "puppet.converse()");
    run.drive(|driver| driver.close_popup());
    run.eval(
        PRIVATE,
        "(globalThis.browser ?? chrome).bookmarks.create({ title: 'Kept too' }).then(() => 0)",
    );
    assert_eq!(run.eval(NORMAL, STATE)[1], 2);
    run
}
