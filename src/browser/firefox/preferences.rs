//! The preferences of a test profile. Marionette adds its own, which switch off updates, prompts
//! and tracking protection, and let a window without a screen have the focus.

use std::path::Path;

use serde_json::json;

/// The content of `user.js`.
pub(super) fn user_js(proxy_port: u16, downloads: &Path) -> String {
    let preferences = [
        // Any free port; Firefox writes it to a file.
        ("marionette.port", json!(0)),
        // Everything goes to the test web, and no name leads anywhere else.
        ("network.proxy.type", json!(1)),
        ("network.proxy.http", json!("127.0.0.1")),
        ("network.proxy.http_port", json!(proxy_port)),
        ("network.proxy.ssl", json!("127.0.0.1")),
        ("network.proxy.ssl_port", json!(proxy_port)),
        ("network.proxy.allow_hijacking_localhost", json!(true)),
        ("network.proxy.allow_bypass", json!(false)),
        ("network.proxy.failover_direct", json!(false)),
        ("network.dns.forceResolve", json!("127.0.0.1")),
        ("network.trr.mode", json!(5)),
        ("media.peerconnection.ice.proxy_only", json!(true)),
        // A scenario that says HTTP means it.
        ("dom.security.https_first", json!(false)),
        ("dom.security.https_first_pbm", json!(false)),
        // The extension is unsigned, gets what it asks for, and keeps its data to be searched.
        ("xpinstall.signatures.required", json!(false)),
        ("extensions.webextOptionalPermissionPrompts", json!(false)),
        ("extensions.webextensions.keepStorageOnUninstall", json!(true)),
        ("extensions.webextensions.keepUuidOnUninstall", json!(true)),
        ("extensions.blocklist.enabled", json!(false)),
        // No extension that is installed for all users.
        ("extensions.enabledScopes", json!(5)),
        // On a slow machine a background would otherwise be suspended in one run and not the next.
        ("extensions.background.idle.timeout", json!(300_000)),
        // A library that stores from a callback has its caller only in the asynchronous stack.
        ("javascript.options.asyncstack_capture_debuggee_only", json!(false)),
        // Hidden pages must answer as fast as visible ones, and pages that were left not at all.
        ("dom.min_background_timeout_value", json!(4)),
        ("dom.min_background_timeout_value_without_budget_throttling", json!(4)),
        ("dom.timeout.enable_budget_timer_throttling", json!(false)),
        ("browser.sessionhistory.max_total_viewers", json!(0)),
        // Pages play their media with nobody to click on them.
        ("media.autoplay.default", json!(0)),
        // A private session ends when the scenario says so, not when the extension closes a tab.
        ("browser.tabs.closeWindowWithLastTab", json!(false)),
        // A page is left when the scenario says so. It still hears of that, but may not ask to stay.
        ("dom.disable_beforeunload", json!(true)),
        // A file that the user downloads is meant to stay, so it is kept out of the search.
        ("browser.download.folderList", json!(2)),
        ("browser.download.dir", json!(downloads.to_string_lossy())),
        // The list of downloads would stay open, and no extension may open its popup meanwhile.
        ("browser.download.alwaysOpenPanel", json!(false)),
        ("browser.download.panel.shown", json!(true)),
        // The rest only saves time: fewer processes, and no pages or services of Firefox's own.
        ("fission.webContentIsolationStrategy", json!(0)),
        ("dom.ipc.processCount", json!(1)),
        ("dom.ipc.keepProcessesAlive.web", json!(1)),
        ("dom.ipc.processPrelaunch.enabled", json!(false)),
        ("browser.startup.page", json!(0)),
        ("browser.newtabpage.enabled", json!(false)),
        ("browser.newtab.preload", json!(false)),
        ("browser.aboutwelcome.enabled", json!(false)),
        ("browser.preonboarding.enabled", json!(false)),
        ("browser.newtabpage.activity-stream.testing.shouldInitializeFeeds", json!(false)),
        ("browser.urlbar.formatting.enabled", json!(false)),
        ("browser.urlbar.quicksuggest.enabled", json!(false)),
        ("browser.translations.enable", json!(false)),
        ("browser.ml.enable", json!(false)),
        ("app.normandy.enabled", json!(false)),
        ("media.gmp-manager.updateEnabled", json!(false)),
        ("toolkit.telemetry.shutdownPingSender.enabled", json!(false)),
        ("ui.prefersReducedMotion", json!(1)),
        ("layout.frame_rate", json!(20)),
    ];
    preferences.map(|(name, value)| format!("user_pref(\"{name}\", {value});\n")).concat()
}
