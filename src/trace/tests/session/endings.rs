//! Every way in which a private session ends, or seems to and does not.

use serde_json::json;

use super::run::{NORMAL, PRIVATE, PRIVATE_CONTENT, Run, puppet};
use crate::browser::Mode;
use crate::platform::Browser;

#[test]
fn in_firefox_a_session_ends_with_its_last_window_or_by_the_button() {
    let package = puppet(Browser::Firefox, json!({ "manifest_version": 2 }), false);
    let mut run = Run::start(Browser::Firefox, &package);
    run.eval(NORMAL, "puppet.writeEverywhere(NORMAL)");
    write_secret(&mut run);

    // Neither another window closing nor a tab that replaces the only one ends it.
    run.eval(PRIVATE, "browser.windows.create({}).then(({ id }) => browser.windows.remove(id))");
    let site = run.site(Mode::Private);
    run.drive(|driver| driver.new_tab(&site));
    run.drive(|driver| driver.switch_tab(0));
    assert!(run.drive(|driver| driver.close_tab()));
    assert_reads(&mut run, PRIVATE, Mode::Private);

    // A new window opens in the same step in which the last one closes.
    in_browser(
        &mut run,
        "(privateWindow.close(), normalWindow.OpenBrowserWindow({ private: true }), null)",
    );
    assert_new_session(&mut run);

    write_secret(&mut run);
    let panel = "moz-src:///browser/components/privatebrowsing/ResetPBMPanel.sys.mjs";
    in_browser(
        &mut run,
        &format!(
            "ChromeUtils.importESModule({panel:?}).ResetPBMPanel._restartPBM(privateWindow).catch(() => null)"
        ),
    );
    assert_new_session(&mut run);

    write_secret(&mut run);
    run.browser.kill();
    assert_eq!(run.files_with(Mode::Private), [""; 0]);
    assert_ne!(run.files_with(Mode::Normal), [""; 0]);
}

#[test]
fn in_firefox_a_session_outlives_a_suspended_background_and_no_more() {
    outlives_suspension(Browser::Firefox);
}

#[test]
fn in_chromium_a_session_outlives_a_suspended_background_and_no_more() {
    outlives_suspension(Browser::Chromium);
}

fn outlives_suspension(browser: Browser) {
    let mut run = Run::start(browser, &puppet(browser, json!({}), false));
    run.eval(NORMAL, "puppet.writeEverywhere(NORMAL)");
    write_secret(&mut run);

    run.eval(PRIVATE, "globalThis.puppet.isOld = true");
    run.drive(|driver| driver.suspend_background());
    assert_eq!(
        run.eval(
            PRIVATE_CONTENT,
            "chrome.storage.local.get('note').then(({ note }) => note === SECRET)"
        ),
        true
    );
    assert_eq!(run.eval(PRIVATE, "'isOld' in puppet"), false);
    assert_reads(&mut run, PRIVATE, Mode::Private);
    run.eval(PRIVATE, "chrome.storage.local.set({ other: 'awake' })");
    run.until(PRIVATE_CONTENT, "puppet.heard.some((it) => it.includes('awake'))");
    run.browse(Mode::Normal);
    assert_reads(&mut run, NORMAL, Mode::Normal);
    assert_eq!(run.eval(NORMAL, "chrome.storage.session.getKeys()"), json!(["note"]));

    run.drive(|driver| driver.suspend_background());
    run.drive(|driver| driver.end_private_session());
    run.browse(Mode::Normal);
    run.until(
        NORMAL,
        "incognify.native.storage.session.getKeys().then((keys) => keys.length === 1)",
    );
    run.assert_nothing_private_in_memory();
    run.browse(Mode::Private);
    assert_reads(&mut run, PRIVATE, Mode::Normal);
    run.assert_nothing_private_on_disk();
}

#[test]
#[cfg(unix)]
fn in_permanent_private_mode_settings_last_and_the_switch_lets_the_rest_last() {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use crate::browser::locate;

    // Firefox reads the preference when it starts. The profile is its last argument.
    let folder = tempfile::tempdir().unwrap();
    let launcher = folder.path().join("always-private");
    let script = format!(
        "#!/bin/sh\nfor profile; do :; done
        echo 'user_pref(\"browser.privatebrowsing.autostart\", true);' >> \"$profile/user.js\"
        exec {:?} \"$@\"",
        locate(Browser::Firefox, None).unwrap()
    );
    fs::write(&launcher, script).unwrap();
    fs::set_permissions(&launcher, fs::Permissions::from_mode(0o755)).unwrap();
    let package = puppet(Browser::Firefox, json!({ "manifest_version": 2 }), true);
    let mut run = Run::start_program(Browser::Firefox, Some(&launcher), &package);
    assert_eq!(run.eval(NORMAL, "browser.extension.inIncognitoContext"), true);

    run.browse(Mode::Private);
    run.eval(PRIVATE_CONTENT, "browser.storage.local.set({ theme: 'dark', note: SECRET })");
    run.eval(PRIVATE, "browser.tabs.create({ url: '/options.html' }).then(() => 0)");
    let options = ("normal", "options");
    run.eval(options, "browser.storage.local.set({ size: 'large' })");
    assert_eq!(run.eval(NORMAL, "browser.storage.local.get()"), json!({ "size": "large" }));
    assert_eq!(run.files_with(Mode::Private), [""; 0]);

    run.until(options, "document.querySelector('#incognify-switch')?.checked === true");
    run.eval(
        options,
        "void setTimeout(() => document.querySelector('#incognify-switch').click(), 100)",
    );
    run.until(NORMAL, "incognify.off");
    run.browse(Mode::Private);
    assert_eq!(run.eval(PRIVATE_CONTENT, "puppet.converse().then(([{ side }]) => side)"), "normal");
    run.eval(PRIVATE_CONTENT, "browser.storage.local.set({ note: SECRET })");
    let stored = json!({ "size": "large", "note": run.word(Mode::Private) });
    assert_eq!(run.eval(NORMAL, "browser.storage.local.get()"), stored);
    assert_eq!(run.eval(NORMAL, "frames.length"), 0);
    run.browser.quit().unwrap();
    assert_ne!(run.files_with(Mode::Private), [""; 0]);
}

fn write_secret(run: &mut Run) {
    run.browse(Mode::Private);
    assert_reads(run, PRIVATE, Mode::Normal);
    run.eval(PRIVATE, "puppet.writeEverywhere(SECRET)");
    assert_reads(run, PRIVATE, Mode::Private);
    assert_reads(run, NORMAL, Mode::Normal);
}

#[track_caller]
fn assert_reads(run: &mut Run, place: super::run::Place, mode: Mode) {
    assert_eq!(run.eval(place, "puppet.readEverywhere()"), json!([run.word(mode)]));
}

#[track_caller]
fn assert_new_session(run: &mut Run) {
    run.until(PRIVATE, "puppet.readEverywhere().then((notes) => notes.join() === NORMAL)");
    run.assert_nothing_private_in_memory();
}

/// Runs `code` with the browser's own privileges.
fn in_browser(run: &mut Run, code: &str) {
    let expression = format!("((windows, isPrivate) => {{
        const [normalWindow, privateWindow] = [windows.find((it) => !isPrivate(it)), windows.find(isPrivate)];
        return {code};
    }})([...Services.wm.getEnumerator('navigator:browser')].filter((it) => !it.closed), (it) => it.browsingContext.usePrivateBrowsing)");
    run.drive(|driver| driver.evaluate_in_browser(&expression));
}
