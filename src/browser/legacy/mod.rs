//! Runs legacy add-ons in Firefox 68, the last to have nearly all that they use.
//!
//! It no longer installs them, so the scripts in `agent/` load one by hand, from a copy that is
//! translated into standard JavaScript. They take the commands of the agent for current Firefox,
//! which lets one driver serve both.

use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{fs, io, thread};

use serde_json::{Value, json};

use super::Workspace;
use super::driver::{Fault, Reply};
use super::firefox::{self, Firefox};
use super::process::{Dialer, Process};
use super::web::Authority;
use crate::package::legacy::AddOn;
use crate::package::{Package, path};
use crate::script::legacy::{is_markup, runnable};

const AGENT: [(&str, &str); 10] = [
    ("add-on.js", include_str!("agent/add-on.js")),
    ("agent.js", include_str!("agent/agent.js")),
    ("bridge.js", include_str!("agent/bridge.js")),
    ("clock.js", include_str!("agent/clock.js")),
    ("loader.js", include_str!("agent/loader.js")),
    ("memory.js", include_str!("agent/memory.js")),
    ("overlays.js", include_str!("agent/overlays.js")),
    ("probe.js", include_str!("agent/probe.js")),
    ("removed.js", include_str!("agent/removed.js")),
    ("sdk.js", include_str!("agent/sdk.js")),
];

const CALL_AGENT: &str =
    r#"return ChromeUtils.import("resource://incognify/agent.js").call(...arguments)"#;

/// Such an add-on has all the rights of its user, so no browser is used for it unless one is named.
pub(super) const NOT_NAMED: &str =
    "a legacy add-on runs only in a Firefox 68 that --legacy-firefox names";

pub(super) const HOW_TO_GET: &str = "install Firefox 68 with `micromamba create -p DIR -c conda-forge \
    firefox=68.12.0esr`, and give `--legacy-firefox DIR/bin/firefox`; an add-on then runs with your \
    rights to files";

/// Prepares the profile, and gives the command that starts Firefox on it.
pub(super) fn command(
    program: &Path,
    workspace: &Workspace,
    proxy_port: u16,
) -> io::Result<Command> {
    let mut command = firefox::command(program, workspace, proxy_port)?;
    for (name, source) in AGENT {
        fs::write(workspace.profile().join("chrome").join(name), source)?;
    }
    let mut preferences =
        fs::File::options().append(true).open(workspace.profile().join("user.js"))?;
    preferences.write_all(include_bytes!("preferences.txt"))?;
    // Legacy add-ons reach into pages, which they can do only within one process.
    command.env("MOZ_FORCE_DISABLE_E10S", "1");
    Ok(command)
}

pub(super) fn connect(
    process: &Process,
    mut dialer: Dialer,
    workspace: &Workspace,
    authority: &Authority,
) -> Reply<Firefox> {
    let port = wait_for_port(process, &workspace.profile())?;
    let mut firefox = Firefox::attach(dialer.connect(port)?, workspace, CALL_AGENT)?;
    firefox.call::<()>("start", json!([authority.certificate_base64()]))?;
    Ok(firefox)
}

/// Writes the copy that is run into a new folder, and gives the arguments of the agent's `install`.
pub(super) fn unpack(package: &Package, add_on: &AddOn, scratch: &Path) -> Reply<Value> {
    let mut copy = package.clone();
    for file in package.paths() {
        let text = || runnable(file, &package.text(file).unwrap_or_default(), package.limits());
        if is_markup(file) {
            copy.set_text(file, &text());
        } else if path::has_extension(file, &["js", "jsm"]) {
            // Firefox 68 reads every script as UTF-8.
            copy.set(file, text());
        }
    }
    let folder = scratch.join("add-on");
    if !folder.exists() {
        copy.write_folder(&folder).map_err(|error| Fault::NotInstalled(error.to_string()))?;
    }
    Ok(json!([folder.to_string_lossy(), add_on.id, add_on.version, add_on.kind]))
}

/// This Marionette tells its port only by setting the preference, which is soon saved.
fn wait_for_port(process: &Process, profile: &Path) -> Reply<u16> {
    while !process.has_ended() {
        let preferences = fs::read_to_string(profile.join("prefs.js")).unwrap_or_default();
        let value = preferences
            .split_once("\"marionette.port\", ")
            .and_then(|(_, rest)| rest.split_once(')'));
        if let Some(port @ 1..) = value.and_then(|(digits, _)| digits.parse().ok()) {
            return Ok(port);
        }
        if profile.join("MarionetteActivePort").exists() {
            return Err(Fault::Refused(
                "it is a current Firefox, which lacks what legacy add-ons use".into(),
            ));
        }
        thread::sleep(Duration::from_millis(20));
    }
    Err(io::Error::from(io::ErrorKind::NotConnected).into())
}
