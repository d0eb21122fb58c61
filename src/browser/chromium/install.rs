//! Loading an extension, and waiting until it gets events.

use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};

use super::protocol::{BROWSER, PATIENCE};
use super::{Chromium, Extension, origin};
use crate::browser::driver::{Driver, Fault, Reply};
use crate::package::Package;
use crate::platform::Browser;
use crate::script::author_mentions;

impl Chromium {
    pub(super) fn load_agent(&mut self) -> Reply {
        fs::create_dir(self.scratch.join("agent"))?;
        fs::write(self.scratch.join("agent/manifest.json"), include_str!("agent/manifest.json"))?;
        fs::write(self.scratch.join("agent/worker.js"), include_str!("agent/worker.js"))?;
        let id = self.load("agent")?;
        self.agent = self
            .started_worker(&id)?
            .ok_or_else(|| Fault::Refused("the driver's own extension did not start".to_owned()))?;
        Ok(())
    }

    pub(super) fn load_extension(&mut self, package: &Package) -> Reply {
        let manifest = package.manifest();
        if manifest.string("/incognito") == Some("not_allowed") {
            return Err(Fault::NoPrivateAccess);
        }
        let folder = self.scratch.join("extension");
        if folder.exists() {
            // This is a restart, and the worker that is on its way out must not pass for the new one.
            self.evaluate_in_extension("globalThis.incognifyIsReplaced = true")?;
        } else {
            package
                .write_folder(&folder)
                .map_err(|error| Fault::NotInstalled(error.to_string()))?;
        }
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
            has_side_panel: manifest.may_use("sidePanel"),
            is_split: manifest.string("/incognito") == Some("split"),
            awaits_downloads: manifest.may_use("downloads")
                && !author_mentions(package, "onDeterminingFilename"),
            commands: commands.into_iter().flat_map(|all| all.keys().cloned()).collect(),
        };
        Ok(())
    }

    pub(super) fn remove_extension(&mut self) -> Reply {
        self.connection.call(
            BROWSER,
            "Extensions.uninstall",
            json!({ "id": self.extension.id }),
        )?;
        let origin = origin(&self.extension.id);
        self.connection.until(|targets| {
            let mut contexts = targets.contexts(&origin);
            contexts.all(|(_, target, _)| target.kind != "service_worker").then_some(())
        })?;
        Ok(fs::remove_dir_all(self.scratch.join("extension"))?)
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
        // A worker whose script threw is never given another state.
        let deadline = Instant::now() + PATIENCE;
        while Instant::now() < deadline {
            let worker = self.connection.until(|targets| {
                let mut contexts = targets.contexts(&origin);
                let worker = contexts.find(|(_, target, _)| target.kind == "service_worker");
                worker.map(|(session, ..)| session.to_owned())
            })?;
            let Some(worker) = worker else { break };
            let state = "globalThis.incognifyIsReplaced ?? globalThis.serviceWorker?.state";
            match self.evaluate(&worker, state)?.as_str() {
                Some("activated") => return Ok(Some(worker)),
                Some("redundant") => break,
                _ => thread::sleep(Duration::from_millis(5)),
            }
        }
        // If it is the browser that hangs, the worker is not to blame.
        self.connection.call(BROWSER, "Browser.getVersion", json!({})).map(|_| None)
    }
}
