//! In Firefox, events, queries and messages stay on their own side.

use serde_json::json;

use super::run::{NORMAL, PRIVATE, PRIVATE_CONTENT, PRIVATE_POPUP, Run, plain_options, puppet};
use crate::browser::Mode;
use crate::package::{MANIFEST, Package};
use crate::platform::Browser;
use crate::repair::session::apply;

#[test]
fn each_side_hears_and_sees_only_its_own_from_the_first_request() {
    let permissions = [
        "storage",
        "tabs",
        "cookies",
        "webNavigation",
        "webRequest",
        "webRequestBlocking",
        "<all_urls>",
    ];
    let manifest = json!({
        "manifest_version": 2,
        "permissions": permissions,
        "content_security_policy": "default-src 'none'; script-src 'self'",
    });
    let mut run = Run::start(Browser::Firefox, &puppet(Browser::Firefox, manifest, false));
    run.until(NORMAL, "puppet.isBlocking()");
    run.browse(Mode::Normal);
    assert_eq!(run.eval(NORMAL, "frames.length"), 0);

    // The window opens on its page, so all of this happens while the private instance starts.
    let site = run.site(Mode::Private);
    run.eval(
        NORMAL,
        &format!("browser.windows.create({{ incognito: true, url: {site:?} }}).then(() => 0)"),
    );
    let conversation = |side, from| {
        let reply = json!({ "side": side, "message": { "from": from }, "isOwnObject": true });
        let mut over_port = reply.clone();
        over_port["name"] = "line".into();
        json!([reply, over_port])
    };
    assert_eq!(run.eval(PRIVATE_CONTENT, "puppet.greeting"), conversation("private", "content"));
    run.until(PRIVATE_CONTENT, "document.readyState === 'complete'");
    let served = Vec::from_iter(run.browser.web().take_served().into_iter().map(|it| it.address));
    assert!(served.contains(&site) && !served.iter().any(|url| url.contains("ads.")), "{served:?}");

    let count = |event, word| {
        format!(
            "puppet.heard.filter((it) => it.startsWith({event:?}) && it.includes({word})).length"
        )
    };
    assert_eq!(run.eval(PRIVATE, &count("webNavigation.onCommitted", "SECRET")), 1);
    for event in ["tabs.onUpdated", "webRequest.onCompleted", "cookies.onChanged"] {
        run.until(PRIVATE, &format!("{} > 0", count(event, "SECRET")));
        run.until(NORMAL, &format!("{} > 0", count(event, "NORMAL")));
    }
    assert_eq!(run.eval(NORMAL, &count("runtime.onInstalled", "''")), 1);
    assert_eq!(run.eval(PRIVATE, &count("runtime.onInstalled", "''")), 0);

    // A popup's messages have no tab to tell their side by.
    for (mode, side) in [(Mode::Normal, "normal"), (Mode::Private, "private")] {
        run.browse(mode);
        assert!(run.drive(|driver| driver.open_popup()));
        assert_eq!(run.eval((side, "popup"), "puppet.converse()"), conversation(side, "popup"));
        assert_eq!(run.eval((side, "popup"), HOSTS_IN_SIGHT), json!([run.word(mode)]));
    }
    run.eval(PRIVATE, "browser.runtime.sendMessage('to the popup')");
    assert_eq!(run.eval(PRIVATE_POPUP, &count("runtime.onMessage", "'to the popup'")), 1);
    assert_eq!(run.eval(PRIVATE, &count("runtime.onMessage", "'to the popup'")), 0);
    run.drive(|driver| driver.close_popup());

    // The private window has the focus, and each instance still has a current window of its own.
    assert_eq!(run.eval(NORMAL, HOSTS_IN_SIGHT), json!([run.word(Mode::Normal)]));
    assert_eq!(run.eval(PRIVATE, HOSTS_IN_SIGHT), json!([run.word(Mode::Private)]));
    assert_eq!(run.eval(NORMAL, &count("", "SECRET")), 0);
    assert_eq!(run.eval(PRIVATE, &count("", "NORMAL")), 0);

    // What a web page could get a careless content script to send.
    let forged = "(async () => browser.runtime.sendMessage({ incognifyStorage: { area: 'local', method: 'get' } }))()";
    assert_eq!(
        run.eval(PRIVATE_CONTENT, &format!("{forged}.catch((error) => error.message)")),
        "This message is reserved."
    );

    let failure = "new Promise((resolve) => chrome.tabs.get(9999, () => resolve(chrome.runtime.lastError.message)))";
    assert_eq!(run.eval(PRIVATE, failure), "Invalid tab ID: 9999");

    run.drive(|driver| driver.end_private_session());
    run.until(NORMAL, "frames.length === 0");
    run.assert_nothing_private_in_memory();
    run.assert_nothing_private_on_disk();
}

/// The host markers in the answers to every kind of query, each of which must give one.
const HOSTS_IN_SIGHT: &str = r"Promise.all([
    browser.tabs.query({}),
    browser.tabs.query({ active: true, currentWindow: true }),
    new Promise((resolve) => chrome.tabs.query({ lastFocusedWindow: true }, resolve)),
    browser.windows.getAll({ populate: true }),
    browser.windows.getLastFocused({ populate: true }),
    browser.cookies.getAll({ name: 'visitor' }),
]).then((answers) => [...new Set(answers.flatMap((it) => JSON.stringify(it).match(/(?<=www\.)\w+/g)))])";

#[test]
fn the_first_page_waits_until_a_blocker_has_read_its_list() {
    let manifest = r#"{ "manifest_version": 2, "name": "Blocker", "version": "1", "background": { "scripts": ["main.js"] },
        "permissions": ["storage", "webRequest", "webRequestBlocking", "<all_urls>"] }"#;
    let code = r#"var list = [];
        const isListed = ({ url }) => ({ cancel: list.some((it) => url.includes(it)) });
        browser.webRequest.onBeforeRequest.addListener(isListed, { urls: ["<all_urls>"] }, ["blocking"]);
        (async () => {
          for (let part = 0; part < 20; part++) await browser.storage.local.get(`part ${part}`);
          list = ["http://www."];
        })();"#;
    let package = Package::from_files([(MANIFEST, manifest), ("main.js", code)]).unwrap();
    let mut run =
        Run::start(Browser::Firefox, &apply(&package, &plain_options(Browser::Firefox)).unwrap());
    let site = run.site(Mode::Private);
    let open = format!(
        "incognify.side === 'normal' && browser.windows.create({{ incognito: true, url: [{site:?}, {:?}] }}).then(() => 0)",
        site.replace("http:", "https:")
    );
    run.drive(|driver| driver.evaluate_in_extension(&open));
    let served =
        run.wait("a page", |run| Some(run.browser.web().take_served()).filter(|it| !it.is_empty()));
    assert!(served.iter().all(|it| it.address.starts_with("https:")), "{served:?}");
}
