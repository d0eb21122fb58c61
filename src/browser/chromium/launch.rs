//! The command line and profile that Chromium is started with.

use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io};

use serde_json::json;

use crate::browser::Workspace;
use crate::browser::web::Authority;

/// Prepares the profile, and gives the command that starts Chromium on it.
pub(crate) fn command(
    program: &Path,
    workspace: &Workspace,
    proxy_port: u16,
    authority: &Authority,
) -> io::Result<Command> {
    // A file that the user downloads is meant to stay, so it is kept out of the search.
    let downloads = workspace.scratch().join("downloads");
    let preferences = json!({ "download": { "default_directory": downloads.to_string_lossy() } });
    fs::create_dir_all(workspace.profile().join("Default"))?;
    fs::write(workspace.profile().join("Default/Preferences"), preferences.to_string())?;

    // Chromium wants its pipes as descriptors 3 and 4, which a shell can arrange and std cannot.
    let mut command = workspace.command("/bin/sh")?;
    command
        .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 </dev/null >/dev/null"#])
        .arg(program)
        .args(SWITCHES)
        .args((!has_sandbox()).then_some("--no-sandbox"))
        .arg(format!("--disable-features={}", DISABLED_FEATURES.join(",")))
        .arg(format!("--user-data-dir={}", workspace.profile().display()))
        .arg(format!("--proxy-server=127.0.0.1:{proxy_port}"))
        .arg(format!("--ignore-certificate-errors-spki-list={}", authority.site_key_fingerprint()))
        .arg("about:blank")
        // It makes a socket there, and aborts if that path has more than about a hundred bytes.
        .current_dir(workspace.temporary())
        .env("TMPDIR", ".")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    Ok(command)
}

const SWITCHES: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--enable-unsafe-extension-debugging",
    "--window-size=1280,900",
    // Even if the extension closes the last window.
    "--keep-alive-for-test",
    // Everything goes to the test web, and no name leads anywhere else.
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    // No other extension, not even those that Debian's wrapper script loads.
    "--load-extension=",
    "--disable-component-extensions-with-background-pages",
    "--disable-default-apps",
    // Hidden pages must answer as fast as visible ones, and pages that were left not at all.
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    "--disable-back-forward-cache",
    // Pages play their media with nobody to click on them.
    "--autoplay-policy=no-user-gesture-required",
    // A heap snapshot otherwise has only the start of a long string.
    "--js-flags=--heap-snapshot-string-limit=100000000",
    // A process for each site only takes time.
    "--disable-site-isolation-trials",
    // None of the browser's own services.
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",
    "--password-store=basic",
    "--use-mock-keychain",
];

const DISABLED_FEATURES: &[&str] = &[
    // A scenario that says HTTP means it.
    "HttpsUpgrades",
    "HttpsFirstModeIncognito",
    "HttpsFirstBalancedModeAutoEnable",
    // These only take time.
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "OptimizationHints",
    "Translate",
];

/// Chromium refuses to start as root with its sandbox on.
pub(crate) fn has_sandbox() -> bool {
    #[cfg(unix)]
    return !rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    true
}
