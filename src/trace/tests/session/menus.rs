//! In Chromium, neither side's changes to its menu reach the other's.

use serde_json::json;

use super::run::{NORMAL, PRIVATE, Run, puppet};
use crate::browser::Mode;
use crate::platform::Browser;

/// The ids that the browser knows on this side, joined.
const SHOWN: &str = "Promise.all(['item', 'own', 'child', 'new'].map((id) =>
    incognify.native.contextMenus.update(id, {}).then(() => [id], () => []))).then((all) => all.flat().join())";

#[test]
fn emptying_one_menu_spares_the_other() {
    let manifest = json!({ "permissions": ["storage", "tabs", "contextMenus"] });
    let mut run = Run::start(Browser::Chromium, &puppet(Browser::Chromium, manifest, false));
    run.browse(Mode::Normal);
    run.eval(NORMAL, "chrome.storage.local.set({ NORMAL })");
    run.browse(Mode::Private);
    run.until(PRIVATE, &format!("{SHOWN}.then((ids) => ids === 'item')"));

    let rebuild = "(() => {
        const done = chrome.contextMenus.removeAll();
        chrome.contextMenus.create({ id: 'own', title: 'Own' });
        chrome.contextMenus.create({ id: 'child', parentId: 'own', title: 'Child' });
        return done;
    })()";
    run.eval(PRIVATE, rebuild);
    assert_eq!([run.eval(NORMAL, SHOWN), run.eval(PRIVATE, SHOWN)], ["item", "own,child"]);

    run.eval(NORMAL, "chrome.contextMenus.removeAll().then(() => chrome.contextMenus.create({ id: 'new', title: 'New' }))");
    run.eval(PRIVATE, "chrome.contextMenus.update('child', { title: 'Changed' })");
    run.until(PRIVATE, &format!("{SHOWN}.then((ids) => ids === 'own,child')"));
    assert_eq!(run.eval(NORMAL, SHOWN), "new");
    run.drive(|driver| driver.end_private_session());
    run.assert_nothing_private_on_disk();
}
