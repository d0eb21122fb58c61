//! A good patch passes, and each way of patching badly is named.

use super::*;

/// Counts visits by host, blocks a tracker, and has its content script show the count.
const ORIGINAL: &str = r#"
--- manifest.json
{ "manifest_version": 2, "name": "x", "version": "1",
  "permissions": ["<all_urls>", "storage", "webRequest", "webRequestBlocking"],
  "background": { "scripts": ["background.js"] },
  "content_scripts": [{ "matches": ["<all_urls>"], "js": ["content.js"] }] }
--- background.js
const counts = {};
browser.webRequest.onBeforeRequest.addListener((request) => {
  return { cancel: true };
}, { urls: ["*://ads.tracker.example/*"] }, ["blocking"]);
browser.runtime.onMessage.addListener(async ({ host }, { tab }) => {
  counts[host] = (counts[host] ?? 0) + 1;
  browser.storage.local.set({ counts }); // breach: storage.local
  return counts[host] ?? 0;
});
setTimeout(() => { throw new Error(`a known error at ${Date.now()}`); });
--- content.js
browser.runtime.sendMessage({ type: "visit", host: location.host }).then((count) => {
  if (count !== undefined) document.body.dataset.visits = count;
});
"#;

#[test]
fn patches_are_judged_against_the_original() {
    let settings = Settings::new(Browser::Firefox);
    let original = check(ORIGINAL, &settings, &[Store::Memory]);
    let judge = |edits: &[(&str, &str)]| {
        let patched =
            edits.iter().fold(ORIGINAL.to_owned(), |text, (old, new)| text.replacen(old, new, 1));
        let subjects = [ORIGINAL, &patched].map(|fixture| Subject::new(&package(fixture)));
        let patched = run(&patched, &settings);
        let stores = BTreeSet::from_iter(patched.breaches.iter().map(|breach| breach.store));
        let comparison = stores.is_empty().then(|| {
            compare((&subjects[0], &original), (&subjects[1], &patched), &settings, &|_| {})
                .unwrap()
        });
        (Vec::from_iter(stores), comparison.unwrap_or_default())
    };

    let (left, good) = judge(&[("counts[host] =", "\nif (!tab.incognito) counts[host] =")]);
    assert_eq!((left, good.regressions, good.private_losses), (vec![], vec![], vec![]));

    let (left, _) = judge(&[("browser.storage", "if (!tab.incognito) browser.storage")]);
    assert_eq!(left, [Store::StorageLocal, Store::Memory]);

    let (left, breaks_everything) = judge(&[
        ("return { cancel", "if (!request.incognito) return { cancel"),
        ("counts[host] =", "if (tab.incognito) return; counts[host] ="),
        ("browser.storage.local.set({ counts })", "setTimeout(() => missing())"),
    ]);
    assert_eq!(left, []);
    for harm in [
        "storage.local no longer gets the host name (normal window, phase 1)",
        "the call of storage.local.set no longer has a number in `first.counts.",
        "the extension raises a new error: ReferenceError: missing is not defined",
    ] {
        let found = &breaks_everything.regressions;
        assert!(found.iter().any(|it| it.starts_with(harm)), "{harm} is not in {found:#?}");
    }
    let losses =
        breaks_everything.private_losses.iter().map(|loss| format!("{:?}: {loss}", loss.kind));
    assert_eq!(
        losses.collect::<Vec<_>>(),
        [
            "Blocking: https://ads.tracker.example/pagead/conversion.js is no longer blocked or redirected in a private window",
            r#"Answer: the message {type: "visit", host} from a private window is no longer answered"#,
            "PageChange: private pages no longer get <body data-visits>",
        ]
    );
}

/// Chromium catches it, and leaves it out of the extension's console.
#[test]
fn what_a_listener_throws_in_chromium_is_an_error() {
    const THROWING: &str = r#"
--- manifest.json
{ "manifest_version": 3, "name": "x", "version": "1", "background": { "service_worker": "worker.js" } }
--- worker.js
chrome.tabs.onUpdated.addListener(() => missing());
"#;
    let errors = run(THROWING, &Settings::new(Browser::Chromium)).samples[0].log.errors.clone();
    assert_eq!(Vec::from_iter(errors), ["ReferenceError: missing is not defined"]);
}
