//! Drives headless Chromium through the DevTools protocol, and through a small extension of our
//! own in `agent/` for windows and tabs.

mod heap;
mod launch;
mod page;
mod protocol;
mod targets;

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use aho_corasick::AhoCorasick;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(super) use self::launch::command;
use self::protocol::{BROWSER, Connection, PATIENCE, Pending};
use super::driver::{Choice, ConsoleMessage, Driver, Fault, Point, Reply, Retained};
use super::process::Process;
use super::{Key, Mode, Workspace};
use crate::package::Package;
use crate::platform::Browser;

pub(super) struct Chromium {
    connection: Connection,
    version: String,
    scratch: PathBuf,
    /// The session of the agent's service worker.
    agent: String,
    extension: Extension,
    /// The session of the popup, which may have closed since.
    popup: Option<String>,
}

#[derive(Default)]
struct Extension {
    id: String,
    has_button: bool,
    has_popup: bool,
    is_split: bool,
    commands: Vec<String>,
}

impl Chromium {
    pub(super) fn connect(process: &mut Process, workspace: &Workspace) -> Reply<Self> {
        let pipes = process.pipes.take().ok_or(io::Error::from(io::ErrorKind::NotConnected))?;
        let mut connection = Connection::new(pipes)?;
        let product = connection.call(BROWSER, "Browser.getVersion", json!({}))?["product"].take();
        let version = product.as_str().and_then(|product| product.rsplit('/').next());
        let not_the_browsers_own = json!([{ "type": "browser", "exclude": true }, { "type": "browser_ui", "exclude": true }, { "type": "tab", "exclude": true }, {}]);
        connection.call(
            BROWSER,
            "Target.setAutoAttach",
            targets::auto_attach(not_the_browsers_own),
        )?;

        let mut chromium = Self {
            connection,
            version: format!("Chromium {}", version.unwrap_or_default()),
            scratch: workspace.scratch(),
            agent: String::new(),
            extension: Extension::default(),
            popup: None,
        };
        fs::create_dir(chromium.scratch.join("agent"))?;
        fs::write(
            chromium.scratch.join("agent/manifest.json"),
            include_str!("agent/manifest.json"),
        )?;
        fs::write(chromium.scratch.join("agent/worker.js"), include_str!("agent/worker.js"))?;
        let id = chromium.load("agent")?;
        chromium.agent = chromium
            .started_worker(&id)?
            .ok_or_else(|| Fault::Refused("the driver's own extension did not start".to_owned()))?;
        Ok(chromium)
    }

    /// Loads an extension from a scratch folder, and gives its id.
    fn load(&mut self, folder: &str) -> Reply<String> {
        let parameters = json!({ "path": self.scratch.join(folder).to_string_lossy(), "enableInIncognito": true });
        Ok(serde_json::from_value(
            self.connection.call(BROWSER, "Extensions.loadUnpacked", parameters)?["id"].take(),
        )?)
    }

    /// The session of an extension's service worker, once that is active and so gets events.
    fn started_worker(&mut self, id: &str) -> Reply<Option<String>> {
        let origin = origin(id);
        let worker = self.connection.until(|targets| {
            let mut workers =
                targets.contexts(&origin).filter(|(_, target, _)| target.kind == "service_worker");
            workers.next().map(|(session, ..)| session.to_owned())
        })?;
        let Some(worker) = worker else { return Ok(None) };
        // A worker whose script threw is never given another state.
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            match self.evaluate(&worker, "globalThis.serviceWorker?.state")?.as_str() {
                Some("activated") => return Ok(Some(worker)),
                Some("redundant") => break,
                _ => thread::sleep(Duration::from_millis(5)),
            }
        }
        Ok(None)
    }

    /// Calls one of the agent's commands.
    fn call<T: DeserializeOwned>(&mut self, name: &str, argument: Value) -> Reply<T> {
        let value = self.evaluate(&self.agent.clone(), &format!("commands.{name}({argument})"))?;
        Ok(serde_json::from_value(value)?)
    }

    fn evaluate(&mut self, session: &str, expression: &str) -> Reply<Value> {
        let pending = self.begin_evaluating(session, None, expression)?;
        Ok(self.finish_evaluating(pending)?.unwrap_or_default())
    }

    fn begin_evaluating(
        &mut self,
        session: &str,
        context: Option<i64>,
        expression: &str,
    ) -> Reply<Pending> {
        let mut parameters = json!({ "expression": format!("({expression}\n)"), "awaitPromise": true, "returnByValue": true });
        if let Some(context) = context {
            parameters["contextId"] = context.into();
        }
        self.connection.send(session, "Runtime.evaluate", parameters)
    }

    /// Gives `None` if the context went away.
    fn finish_evaluating(&mut self, pending: Pending) -> Reply<Option<Value>> {
        let Some(mut outcome) = unless_gone(self.connection.finish(pending))? else {
            return Ok(None);
        };
        match outcome.get("exceptionDetails") {
            Some(details) => Err(Fault::Refused(targets::describe_exception(details))),
            None => Ok(Some(outcome["result"]["value"].take())),
        }
    }

    /// Chromium's menus and shortcuts are out of the protocol's reach, so the event that they
    /// would cause is dispatched in the background. `script` has the active tab in `tab`.
    fn dispatch(&mut self, script: &str) -> Reply<bool> {
        let (tab, is_split) = (self.active_page()?.tab, self.extension.is_split);
        let answers = self.evaluate_in_extension(&format!(
            "((tab) => {{
                if (self.document || ({is_split} && chrome.extension.inIncognitoContext !== tab.incognito)) return false;
                {script};
                return true;
            }})({tab})"
        ))?;
        Ok(answers.contains(&Value::Bool(true)))
    }
}

impl Driver for Chromium {
    fn version(&self) -> &str {
        &self.version
    }

    fn install(&mut self, package: &Package) -> Reply {
        let manifest = package.manifest();
        if manifest.string("/incognito") == Some("not_allowed") {
            return Err(Fault::NoPrivateAccess);
        }
        package
            .write_folder(&self.scratch.join("extension"))
            .map_err(|error| Fault::NotInstalled(error.to_string()))?;
        let id = self.load("extension").map_err(Fault::while_installing)?;
        if Browser::Chromium.background(manifest).is_some() && self.started_worker(&id)?.is_none() {
            let error = self
                .connection
                .targets
                .console
                .iter()
                .find(|(from, message)| message.is_error && from.starts_with(&origin(&id)));
            let cause = error
                .and_then(|(_, message)| message.text.lines().next())
                .map(|line| format!(": {}", line.escape_debug()));
            return Err(Fault::NotInstalled(format!(
                "its service worker did not start{}",
                cause.unwrap_or_default()
            )));
        }
        let commands = manifest.get("/commands").and_then(Value::as_object);
        self.extension = Extension {
            id,
            has_button: manifest.get("/action").is_some(),
            has_popup: manifest.path("/action/default_popup").is_some(),
            is_split: manifest.string("/incognito") == Some("split"),
            commands: commands.into_iter().flat_map(|all| all.keys().cloned()).collect(),
        };
        Ok(())
    }

    fn use_window(&mut self, mode: Mode) -> Reply {
        self.close_popup()?;
        self.call("useWindow", json!(mode == Mode::Private))
    }

    fn end_private_session(&mut self) -> Reply {
        self.close_popup()?;
        self.call::<()>("closePrivateWindows", Value::Null)?;
        let normal =
            self.connection.targets.attached.get(&self.agent).map(|agent| agent.profile.clone());
        let ended = self.connection.until(|targets| {
            let mut running =
                targets.attached.iter().filter(|(session, _)| targets.is_running(session));
            running.all(|(_, target)| Some(&target.profile) == normal.as_ref()).then_some(())
        })?;
        ended.ok_or_else(|| Fault::Refused("the private session did not end".to_owned()))?;
        self.use_window(Mode::Normal)
    }

    fn visit(&mut self, url: &str) -> Reply {
        self.close_popup()?;
        self.act_on_page([("Page.navigate", json!({ "url": url }))])
    }

    fn new_tab(&mut self, url: &str) -> Reply {
        self.call("newTab", json!(url))
    }

    fn switch_tab(&mut self, index: usize) -> Reply<bool> {
        self.call("switchTab", json!(index))
    }

    fn close_tab(&mut self) -> Reply<bool> {
        self.call("closeTab", Value::Null)
    }

    fn press(&mut self, keys: &[Key]) -> Reply {
        self.act_on_page(keys.iter().flat_map(page::key_events))
    }

    fn click(&mut self, point: Point) -> Reply {
        self.act_on_page(page::click_events(point))
    }

    fn open_popup(&mut self) -> Reply<bool> {
        self.close_popup()?;
        if self.extension.has_button {
            self.popup = self.click_toolbar_button()?;
        }
        Ok(self.popup.is_some())
    }

    fn close_popup(&mut self) -> Reply {
        let Some(popup) = self.popup.take() else { return Ok(()) };
        self.evaluate(&popup, "window.close()")?;
        self.connection.until(|targets| (!targets.is_running(&popup)).then_some(())).map(drop)
    }

    /// Nothing lists an extension's items, so this works only with the probe, which notes them.
    fn choose_menu_item(&mut self, _point: Point, item: Choice) -> Reply<bool> {
        let selection = self.evaluate_in_page("String(getSelection())")?;
        self.dispatch(&format!(
            "const item = globalThis.incognifyProbe?.menuItems().find(({{ title }}, index) => [index, title].includes({item}));
             if (!item) return false;
             const click = {{ menuItemId: item.id, pageUrl: tab.url, frameId: 0, editable: false, selectionText: {selection} }};
             chrome.contextMenus.onClicked.dispatch(click, tab)",
            item = json!(item),
        ))
    }

    fn run_command(&mut self, name: &str) -> Reply<bool> {
        if !self.extension.commands.iter().any(|command| command == name) {
            return Ok(false);
        }
        self.dispatch(&format!("chrome.commands.onCommand.dispatch({}, tab)", json!(name)))
    }

    fn evaluate_in_page(&mut self, expression: &str) -> Reply<Value> {
        self.current_page()?.map_or(Ok(Value::Null), |page| self.evaluate(&page, expression))
    }

    fn evaluate_in_extension(&mut self, expression: &str) -> Reply<Vec<Value>> {
        // A round trip brings in the contexts that have appeared meanwhile.
        self.connection.call(BROWSER, "Browser.getVersion", json!({}))?;
        let origin = origin(&self.extension.id);
        let contexts = self
            .connection
            .targets
            .contexts(&origin)
            .filter(|(_, target, _)| target.kind != "worker");
        let contexts: Vec<_> =
            contexts.map(|(session, _, context)| (session.to_owned(), context)).collect();
        let pending = contexts
            .iter()
            .map(|(session, context)| self.begin_evaluating(session, Some(*context), expression))
            .collect::<Reply<Vec<_>>>()?;
        pending
            .into_iter()
            .filter_map(|pending| self.finish_evaluating(pending).transpose())
            .collect()
    }

    fn take_console(&mut self) -> Reply<Vec<ConsoleMessage>> {
        // What a context logged before it answers has arrived by then.
        self.evaluate_in_extension("null")?;
        let origin = origin(&self.extension.id);
        let messages = self.connection.targets.console.drain(..);
        Ok(messages
            .filter(|(from, _)| from.starts_with(&origin))
            .map(|(_, message)| message)
            .collect())
    }

    fn search_memory(&mut self, needles: &[&str]) -> Reply<Vec<Retained>> {
        let needles = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .build(needles)
            .map_err(io::Error::other)?;
        let origin = origin(&self.extension.id);
        // Targets that also hold a web page have only content scripts.
        let own = self.connection.targets.attached.iter().filter(|(_, target)| {
            !target.contexts.is_empty()
                && target.contexts.values().all(|each| each.starts_with(&origin))
        });
        let sessions: Vec<_> = own.map(|(session, _)| session.clone()).collect();
        // What the extension logged is kept by the console, not by the extension.
        for session in &sessions {
            unless_gone(self.connection.call(session, "Runtime.discardConsoleEntries", json!({})))?;
        }
        let mut retained = Vec::new();
        for session in &sessions {
            let taken = unless_gone(self.connection.call(
                session,
                "HeapProfiler.takeHeapSnapshot",
                json!({}),
            ))?;
            let text = std::mem::take(&mut self.connection.targets.heap_snapshot);
            if taken.is_some() {
                let found = protocol::parse(text.as_bytes())
                    .and_then(|snapshot: heap::Snapshot| snapshot.search(&needles));
                retained.extend(found.ok_or_else(|| {
                    Fault::Refused("its heap snapshot has an unknown format".to_owned())
                })?);
            }
        }
        Ok(retained)
    }

    fn quit(&mut self) -> Reply {
        match self.connection.call(BROWSER, "Browser.close", json!({})) {
            // Chromium may be gone before it answers.
            Ok(_) | Err(Fault::Connection(_)) => Ok(()),
            Err(fault) => Err(fault),
        }
    }

    #[cfg(test)]
    fn suspend_background(&mut self) -> Reply {
        let origin = origin(&self.extension.id);
        let workers = self
            .connection
            .targets
            .contexts(&origin)
            .filter(|(_, target, _)| target.kind == "service_worker");
        for (session, id) in workers
            .map(|(session, target, _)| (session.to_owned(), target.id.clone()))
            .collect::<Vec<_>>()
        {
            self.connection.call(BROWSER, "Target.closeTarget", json!({ "targetId": id }))?;
            self.connection.until(|targets| (!targets.is_running(&session)).then_some(()))?;
        }
        Ok(())
    }

    #[cfg(test)]
    fn evaluate_in_browser(&mut self, expression: &str) -> Reply<Value> {
        self.evaluate(&self.agent.clone(), expression)
    }
}

fn origin(extension_id: &str) -> String {
    format!("chrome-extension://{extension_id}")
}

/// A page refuses a well-formed command only when it is navigating or closing.
fn unless_gone<T>(reply: Reply<T>) -> Reply<Option<T>> {
    match reply {
        Err(Fault::Refused(_)) => Ok(None),
        other => other.map(Some),
    }
}
