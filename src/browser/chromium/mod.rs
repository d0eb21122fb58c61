//! Drives headless Chromium through the DevTools protocol, and through a small extension of our
//! own in `agent/` for windows and tabs.

mod evaluate;
mod heap;
mod install;
mod launch;
mod page;
mod protocol;
mod sync_writes;
mod targets;

use std::io;
use std::path::PathBuf;

use serde_json::{Value, json};

pub(super) use self::launch::command;
pub(crate) use self::launch::has_sandbox;
use self::protocol::{BROWSER, Connection};
use super::driver::{Choice, ConsoleMessage, Driver, Fault, Point, Reply, Retained, TabChange};
use super::process::Process;
use super::{Button, Key, Mode, MouseEvent, Workspace};
use crate::package::Package;

pub(super) struct Chromium {
    connection: Connection,
    version: String,
    scratch: PathBuf,
    /// The session of the agent's service worker.
    agent: String,
    extension: Extension,
    /// The session of the popup, which may have closed since.
    popup: Option<String>,
    is_popup_a_window: bool,
}

#[derive(Default)]
struct Extension {
    id: String,
    has_button: bool,
    has_popup: bool,
    has_side_panel: bool,
    is_split: bool,
    /// Whether it follows downloads, and leaves their names to the browser.
    awaits_downloads: bool,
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
            is_popup_a_window: false,
        };
        chromium.load_agent()?;
        Ok(chromium)
    }
}

impl Driver for Chromium {
    fn version(&self) -> &str {
        &self.version
    }

    fn install(&mut self, package: &Package) -> Reply {
        self.load_extension(package)
    }

    fn uninstall(&mut self) -> Reply {
        self.remove_extension()
    }

    fn address_of(&self, path: &str) -> String {
        format!("{}/{path}", origin(&self.extension.id))
    }

    fn use_window(&mut self, mode: Mode) -> Reply {
        self.close_popup()?;
        self.call::<()>("useWindow", json!(mode == Mode::Private))?;
        match mode == Mode::Private && self.extension.awaits_downloads {
            true => self.save_downloads_unasked(),
            false => Ok(()),
        }
    }

    fn leave_window(&mut self) -> Reply {
        self.call("leaveWindow", Value::Null)
    }

    fn new_window(&mut self) -> Reply {
        self.call("newWindow", Value::Null)
    }

    fn close_window(&mut self) -> Reply<bool> {
        self.call("closeWindow", Value::Null)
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

    fn follow_extension(&mut self) -> Reply<Option<Mode>> {
        self.until_loaded()?;
        self.turn_to_own_page()
    }

    fn container_tab(&mut self) -> Reply<bool> {
        Ok(false)
    }

    fn switch_tab(&mut self, index: usize) -> Reply<bool> {
        self.call("switchTab", json!(index))
    }

    fn close_tab(&mut self) -> Reply<bool> {
        self.call("closeTab", Value::Null)
    }

    fn move_tab(&mut self) -> Reply<bool> {
        self.call("moveTab", Value::Null)
    }

    fn group_tab(&mut self, title: &str) -> Reply<bool> {
        self.call("groupTab", json!(title))
    }

    fn change_tab(&mut self, change: TabChange) -> Reply {
        self.call("changeTab", json!(change))
    }

    fn bookmark(&mut self) -> Reply {
        self.call("bookmark", Value::Null)
    }

    fn press(&mut self, keys: &[Key]) -> Reply {
        self.act_on_page(keys.iter().flat_map(page::key_events))
    }

    fn use_mouse(&mut self, events: &[MouseEvent]) -> Reply {
        self.act_on_page(events.iter().map(page::mouse_event))
    }

    fn open_popup(&mut self) -> Reply<bool> {
        self.close_popup()?;
        if self.extension.has_button {
            self.popup = self.click_toolbar_button()?;
        }
        Ok(self.popup.is_some())
    }

    fn open_page_action(&mut self) -> Reply<bool> {
        self.close_popup().map(|()| false)
    }

    fn open_sidebar(&mut self) -> Reply<bool> {
        self.close_popup()?;
        if self.extension.has_side_panel {
            self.popup = self.open_side_panel()?;
        }
        Ok(self.popup.is_some())
    }

    fn close_popup(&mut self) -> Reply {
        let Some(popup) = self.popup.take() else { return Ok(()) };
        self.evaluate(&popup, "window.close()")?;
        self.connection.until(|targets| (!targets.is_running(&popup)).then_some(()))?;
        // The focus would go to any window.
        if std::mem::take(&mut self.is_popup_a_window) {
            self.call("focus", Value::Null)
        } else {
            Ok(())
        }
    }

    fn right_click(&mut self, point: Point) -> Reply {
        self.use_mouse(&MouseEvent::drag(point, Button::Right, &[]))
    }

    /// Nothing lists an extension's items, so this works only with the probe, which notes them.
    fn choose_menu_item(&mut self, Point { x, y }: Point, item: Choice) -> Reply<bool> {
        let target = self.evaluate_in_page(&format!(
            "((element) => ({{
                selectionText: String(getSelection()) || undefined,
                linkUrl: element?.closest('a')?.href,
                srcUrl: element?.closest('img, video, audio')?.src,
                mediaType: {{ img: 'image', video: 'video', audio: 'audio' }}[element?.localName],
                editable: element?.matches(':read-write') ?? false,
            }}))(document.elementFromPoint({x}, {y}))"
        ))?;
        self.dispatch(&format!(
            "const item = globalThis.incognifyProbe?.chooseMenuItem({target} ?? {{}}, {item});
             if (!item) return false;
             const click = {{ ...item, pageUrl: tab.url, frameId: 0, ...{target} }};
             feignInput(() => chrome.contextMenus.onClicked.dispatch(click, tab))",
            item = json!(item),
        ))
    }

    fn run_command(&mut self, name: &str) -> Reply<bool> {
        if !self.extension.commands.iter().any(|command| command == name) {
            return Ok(false);
        }
        self.dispatch(&format!(
            "feignInput(() => chrome.commands.onCommand.dispatch({}, tab))",
            json!(name)
        ))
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
        self.search_heaps(needles)
    }

    fn quit(&mut self) -> Reply {
        match self.connection.call(BROWSER, "Browser.close", json!({})) {
            // Chromium may be gone before it answers, and its pages before it.
            Ok(_) | Err(Fault::Connection(_) | Fault::Crashed) => Ok(()),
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
