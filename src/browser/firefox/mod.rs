//! Drives headless Firefox.
//!
//! WebDriver cannot reach popups, menus or an extension's background, so Marionette is used only
//! to start `agent/parent.sys.mjs`, which runs with the browser's own privileges and does the work.

mod line;
mod marionette;
mod preferences;
mod prepared;

use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{fs, io, thread};

use line::Line;
use marionette::Marionette;
pub(super) use prepared::{Prepared, is_compiled_code};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::driver::{Choice, ConsoleMessage, Driver, Fault, Point, Reply, Retained, TabChange};
use super::process::{Dialer, Process};
use super::web::Authority;
use super::{Key, Mode, MouseEvent, Workspace};
use crate::package::Package;

pub(super) struct Firefox {
    marionette: Marionette,
    version: String,
    scratch: PathBuf,
    /// The script that passes a command to the agent.
    call_agent: &'static str,
    /// The quicker way to the agent, once it has one.
    line: Option<Line>,
}

/// Prepares the profile, and gives the command that starts Firefox on it.
pub(super) fn command(
    program: &Path,
    workspace: &Workspace,
    proxy_port: u16,
) -> io::Result<Command> {
    let profile = workspace.profile();
    let preferences = preferences::user_js(proxy_port, &workspace.scratch().join("downloads"));
    fs::write(profile.join("user.js"), preferences)?;
    // Sandboxed content processes may read this folder and little else.
    fs::create_dir_all(profile.join("chrome"))?;
    for (name, source) in AGENT {
        fs::write(profile.join("chrome").join(name), source)?;
    }

    let mut command = workspace.command(program)?;
    command
        .args(["--headless", "--no-remote", "--marionette", "--profile"])
        .arg(profile)
        .env("MOZ_REMOTE_ALLOW_SYSTEM_ACCESS", "1")
        // Lets Marionette's preference switch Firefox's own downloads of settings off.
        .env("MOZ_REMOTE_SETTINGS_DEVTOOLS", "1")
        .env("MOZ_CRASHREPORTER_DISABLE", "1");
    Ok(command)
}

impl Firefox {
    pub(super) fn connect(
        process: &Process,
        mut dialer: Dialer,
        workspace: &Workspace,
        authority: &Authority,
    ) -> Reply<Self> {
        let port = wait_for_port(process, &workspace.profile().join("MarionetteActivePort"))?;
        let mut firefox = Self::attach(dialer.connect(port)?, workspace, CALL_AGENT)?;
        let port =
            firefox.call("start", json!([authority.certificate_base64(), EXTENSION_HOST]))?;
        firefox.line = Some(Line::new(dialer.connect(port)?)?);
        // The newest window is the one that the agent has just opened for Marionette.
        let windows = firefox.marionette.command("WebDriver:GetWindowHandles", &json!({}))?;
        let anchor = windows.as_array().and_then(|windows| windows.last());
        firefox
            .marionette
            .command("WebDriver:SwitchToWindow", &json!({ "handle": anchor, "focus": false }))?;
        Ok(firefox)
    }

    /// Starts a session in which the agent can be called.
    pub(super) fn attach(
        stream: TcpStream,
        workspace: &Workspace,
        call_agent: &'static str,
    ) -> Reply<Self> {
        let mut marionette = Marionette::new(stream)?;
        // With no time-out at all, Marionette does not wait for a promise.
        let capabilities =
            json!({ "unhandledPromptBehavior": "ignore", "timeouts": { "script": i32::MAX } });
        let session = marionette.command("WebDriver:NewSession", &capabilities)?;
        let version = session["capabilities"]["browserVersion"].as_str().unwrap_or_default();
        marionette.command("Marionette:SetContext", &json!({ "value": "chrome" }))?;

        let mut firefox = Self {
            marionette,
            version: format!("Firefox {version}"),
            scratch: workspace.scratch(),
            call_agent,
            line: None,
        };
        firefox.execute(MOUNT_AGENT, &json!([]))?;
        Ok(firefox)
    }

    /// Calls one of the functions that the agent exports.
    pub(super) fn call<T: DeserializeOwned>(&mut self, name: &str, arguments: Value) -> Reply<T> {
        let call = json!([name, arguments.to_string()]);
        let answer = match &mut self.line {
            Some(line) => line.call(&call)?,
            None => self.execute(self.call_agent, &call)?,
        };
        if answer == false {
            return Err(Fault::Crashed);
        }
        Ok(serde_json::from_str(answer.as_str().unwrap_or_default())?)
    }

    fn execute(&mut self, script: &str, arguments: &Value) -> Reply<Value> {
        let parameters = json!({ "script": script, "args": arguments, "sandbox": "system", "newSandbox": false });
        Ok(self.marionette.command("WebDriver:ExecuteScript", &parameters)?["value"].take())
    }
}

impl Driver for Firefox {
    fn version(&self) -> &str {
        &self.version
    }

    fn install(&mut self, package: &Package) -> Reply {
        if let Some(add_on) = package.manifest().legacy() {
            let arguments = super::legacy::unpack(package, add_on, &self.scratch)?;
            return self.call::<bool>("install", arguments).map(drop);
        }
        let (id, archive) =
            installable(package).map_err(|error| Fault::NotInstalled(error.to_string()))?;
        let path = self.scratch.join("extension.xpi");
        fs::write(&path, archive)?;
        let arguments = json!([path.to_string_lossy(), id]);
        let has_private_access =
            self.call("install", arguments).map_err(Fault::while_installing)?;
        if has_private_access { Ok(()) } else { Err(Fault::NoPrivateAccess) }
    }

    fn uninstall(&mut self) -> Reply {
        self.call("uninstall", json!([]))
    }

    fn address_of(&self, path: &str) -> String {
        format!("moz-extension://{EXTENSION_HOST}/{path}")
    }

    fn use_window(&mut self, mode: Mode) -> Reply {
        self.call("useWindow", json!([mode == Mode::Private]))
    }

    fn leave_window(&mut self) -> Reply {
        self.call("leaveWindow", json!([]))
    }

    fn new_window(&mut self) -> Reply {
        self.call("newWindow", json!([]))
    }

    fn close_window(&mut self) -> Reply<bool> {
        self.call("closeWindow", json!([]))
    }

    fn end_private_session(&mut self) -> Reply {
        self.call("endPrivateSession", json!([]))
    }

    fn visit(&mut self, url: &str) -> Reply {
        self.call("visit", json!([url]))
    }

    fn new_tab(&mut self, url: &str) -> Reply {
        self.call("newTab", json!([url]))
    }

    fn follow_extension(&mut self) -> Reply<Option<Mode>> {
        self.call("followExtension", json!([]))
    }

    fn container_tab(&mut self) -> Reply<bool> {
        self.call("containerTab", json!([]))
    }

    fn switch_tab(&mut self, index: usize) -> Reply<bool> {
        self.call("switchTab", json!([index]))
    }

    fn close_tab(&mut self) -> Reply<bool> {
        self.call("closeTab", json!([]))
    }

    fn move_tab(&mut self) -> Reply<bool> {
        self.call("moveTab", json!([]))
    }

    fn group_tab(&mut self, title: &str) -> Reply<bool> {
        self.call("groupTab", json!([title]))
    }

    fn change_tab(&mut self, change: TabChange) -> Reply {
        self.call("changeTab", json!([change]))
    }

    fn bookmark(&mut self) -> Reply {
        self.call("bookmark", json!([]))
    }

    fn press(&mut self, keys: &[Key]) -> Reply {
        self.call("press", json!([keys]))
    }

    fn use_mouse(&mut self, events: &[MouseEvent]) -> Reply {
        self.call("useMouse", json!([events]))
    }

    fn open_popup(&mut self) -> Reply<bool> {
        self.call("openPopup", json!([]))
    }

    fn open_page_action(&mut self) -> Reply<bool> {
        self.call("openPageAction", json!([]))
    }

    fn open_sidebar(&mut self) -> Reply<bool> {
        self.call("openSidebar", json!([]))
    }

    fn close_popup(&mut self) -> Reply {
        self.call("closePopup", json!([]))
    }

    fn right_click(&mut self, point: Point) -> Reply {
        self.call("rightClick", json!([point]))
    }

    fn choose_menu_item(&mut self, point: Point, item: Choice) -> Reply<bool> {
        self.call("chooseMenuItem", json!([point, item]))
    }

    fn run_command(&mut self, name: &str) -> Reply<bool> {
        self.call("runCommand", json!([name]))
    }

    fn evaluate_in_page(&mut self, expression: &str) -> Reply<Value> {
        self.call("evaluateInPage", json!([expression]))
    }

    fn evaluate_in_extension(&mut self, expression: &str) -> Reply<Vec<Value>> {
        self.call("evaluateInExtension", json!([expression]))
    }

    fn take_console(&mut self) -> Reply<Vec<ConsoleMessage>> {
        self.call("takeConsole", json!([]))
    }

    fn search_memory(&mut self, needles: &[&str]) -> Reply<Vec<Retained>> {
        self.call("searchMemory", json!([needles]))
    }

    fn quit(&mut self) -> Reply {
        match self.marionette.command("Marionette:Quit", &json!({ "flags": ["eForceQuit"] })) {
            // Firefox may be gone before it answers.
            Ok(_) | Err(Fault::Connection(_)) => Ok(()),
            Err(fault) => Err(fault),
        }
    }

    #[cfg(test)]
    fn suspend_background(&mut self) -> Reply {
        self.call("suspendBackground", json!([]))
    }

    #[cfg(test)]
    fn evaluate_in_browser(&mut self, expression: &str) -> Reply<Value> {
        self.execute(&format!("return ({expression}\n)"), &json!([]))
    }
}

/// Fixed, so that messages from different runs can be compared.
const EXTENSION_HOST: &str = "00000000-0000-4000-8000-000000000000";

const AGENT: [(&str, &str); 5] = [
    ("line.sys.mjs", include_str!("agent/line.sys.mjs")),
    ("windows.js", include_str!("agent/windows.js")),
    ("parent.sys.mjs", include_str!("agent/parent.sys.mjs")),
    ("child.sys.mjs", include_str!("agent/child.sys.mjs")),
    ("memory.sys.mjs", include_str!("agent/memory.sys.mjs")),
];

const MOUNT_AGENT: &str = r#"
    Services.io.getProtocolHandler("resource")
        .QueryInterface(Ci.nsIResProtocolHandler)
        .setSubstitution("incognify", Services.io.newFileURI(Services.dirsvc.get("UChrm", Ci.nsIFile)));
"#;

const CALL_AGENT: &str = r#"return ChromeUtils.importESModule("resource://incognify/parent.sys.mjs").call(...arguments)"#;

fn wait_for_port(process: &Process, file: &Path) -> io::Result<u16> {
    while !process.has_ended() {
        if let Some(port) = fs::read_to_string(file).ok().and_then(|text| text.trim().parse().ok())
        {
            return Ok(port);
        }
        thread::sleep(Duration::from_millis(10));
    }
    Err(io::ErrorKind::NotConnected.into())
}

/// The add-on's id and an archive that Firefox accepts. Private access is granted to an id, so
/// one is made up where the store would have assigned it.
fn installable(package: &Package) -> Result<(String, Vec<u8>), crate::Error> {
    const MADE_UP_ID: &str = "extension@incognify.invalid";
    let id = package.manifest().gecko_id().unwrap_or(MADE_UP_ID).to_owned();
    let mut package = package.clone();
    package.edit_manifest(|manifest| {
        // These hold only the id, the versions of Firefox that are accepted, and where updates are.
        for key in ["applications", "browser_specific_settings"] {
            manifest.get(key).into_iter().for_each(|property| property.remove());
        }
        let settings = manifest.object_value_or_set("browser_specific_settings");
        settings.object_value_or_set("gecko").append("id", id.as_str().into());
    })?;
    Ok((id, package.to_archive()?))
}
