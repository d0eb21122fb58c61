//! Finding the page that the user is looking at, and giving it input.

use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use super::protocol::BROWSER;
use super::{Chromium, origin, unless_gone};
use crate::browser::mouse::Motion;
use crate::browser::{Driver, Key, Mode, Modifier, MouseEvent, Reply};
use crate::package::MANIFEST;

/// A method of the protocol, and its parameters.
type Action = (&'static str, Value);

/// One that is open already, as after a click on the button, would give no new page.
const CLOSE_SIDE_PANELS: &str = "(async () => {
  const open = () => chrome.runtime.getContexts({ contextTypes: ['SIDE_PANEL'] });
  const addresses = (await open()).map((it) => it.documentUrl);
  for (const view of chrome.extension.getViews()) if (addresses.includes(view.location.href)) view.close();
  for (let left = 100; left && (await open()).length; left--) await new Promise((done) => setTimeout(done, 20));
})()";

/// No timer fires in a page whose scripts the extension has switched off.
const A_MOMENT: &str =
    "matchMedia('(scripting: none)').matches || new Promise((resolve) => setTimeout(resolve, 10))";

const IS_POPUP: &str =
    "globalThis.chrome?.extension?.getViews?.({ type: 'popup' }).includes(window)";

const HAS_LOADED: &str = "location.href !== 'about:blank' && document.readyState === 'complete'";
const PAGE_PATIENCE: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
pub(super) struct ActivePage {
    /// As the `tabs` API has it.
    pub(super) tab: Value,
    target: Option<String>,
}

impl Chromium {
    pub(super) fn active_page(&mut self) -> Reply<ActivePage> {
        self.call("activePage", Value::Null)
    }

    /// The session of the popup, or else of the active tab.
    pub(super) fn current_page(&mut self) -> Reply<Option<String>> {
        if let Some(popup) =
            self.popup.as_ref().filter(|popup| self.connection.targets.is_running(popup))
        {
            return Ok(Some(popup.clone()));
        }
        let Some(id) = self.active_page()?.target else { return Ok(None) };
        self.session_of(&id)
    }

    /// A private window asks where to save each file, and with no screen that cancels the download.
    /// Once the protocol has named a folder, no extension is asked for a file's name.
    pub(super) fn save_downloads_unasked(&mut self) -> Reply {
        let Some(page) = self.current_page()? else { return Ok(()) };
        let folder = self.scratch.join("downloads");
        let behaviour = json!({ "behavior": "allow", "downloadPath": folder.to_string_lossy() });
        self.connection.call(&page, "Page.setDownloadBehavior", behaviour).map(drop)
    }

    pub(super) fn until_loaded(&mut self) -> Reply {
        self.call("untilLoaded", Value::Null)
    }

    /// Takes a popup that the extension has opened by itself for the one that the user opened. Gives
    /// the kind of its window, if it has one.
    pub(super) fn turn_to_own_page(&mut self) -> Reply<Option<Mode>> {
        let origin = origin(&self.extension.id);
        if let Some((target, mode)) =
            self.call::<Option<(String, Mode)>>("ownWindow", json!(origin))?
        {
            let page = self.session_of(&target)?;
            if page != self.popup {
                self.close_popup()?;
                (self.is_popup_a_window, self.popup) = (page.is_some(), page);
            }
            return Ok(Some(mode));
        }
        if self.popup.as_ref().is_none_or(|it| !self.connection.targets.is_running(it)) {
            let pages = self
                .connection
                .targets
                .contexts(&origin)
                .filter(|it| !it.1.kind.ends_with("worker"));
            for page in Vec::from_iter(pages.map(|(session, ..)| session.to_owned())) {
                if self.evaluate(&page, IS_POPUP)? == true {
                    self.popup = Some(page);
                }
            }
        }
        Ok(None)
    }

    fn session_of(&mut self, id: &str) -> Reply<Option<String>> {
        self.connection.until(|targets| {
            targets
                .attached
                .iter()
                .find(|(_, target)| target.id == id)
                .map(|(session, _)| session.clone())
        })
    }

    /// Sends commands to the current page, and waits for the page that they load, if any.
    pub(super) fn act_on_page(&mut self, actions: impl IntoIterator<Item = Action>) -> Reply {
        let Some(page) = self.current_page()? else { return Ok(()) };
        for (method, parameters) in actions {
            unless_gone(self.connection.call(&page, method, parameters))?;
        }
        // A link or form starts to load from a task of its own.
        self.evaluate(&page, A_MOMENT)?;
        self.until_loaded()
    }

    /// Gives the session of the popup, if one opened and stayed.
    pub(super) fn click_toolbar_button(&mut self) -> Reply<Option<String>> {
        let tab = self.active_page()?.tab;
        // A button that is off opens none. `isEnabled` does not know of `declarativeContent`'s rules.
        let popups = self.evaluate_in_extension(&format!(
            "chrome.action?.isEnabled({id})
               .then((isOn) => (isOn || chrome.declarativeContent ? chrome.action.getPopup({{ tabId: {id} }}) : ''))
               .catch(() => null)",
            id = tab["id"]
        ))?;
        let has_popup = popups
            .iter()
            .find_map(Value::as_str)
            .map_or(self.extension.has_popup, |url| !url.is_empty());

        let Some(target) = self.tab_target(&tab)? else { return Ok(None) };
        let first_new = self.connection.targets.count;
        let click = json!({ "id": self.extension.id, "targetId": target });
        if unless_gone(self.connection.call(BROWSER, "Extensions.triggerAction", click))?.is_none()
            || !has_popup
        {
            return Ok(None);
        }
        self.new_page(first_new)
    }

    /// Gives the session of the side panel, if one opened. Only a user's gesture may open it, and
    /// the protocol feigns one only in a page, so one of the extension's is opened for a moment.
    pub(super) fn open_side_panel(&mut self) -> Reply<Option<String>> {
        let tab = self.active_page()?.tab;
        let first_new = self.connection.targets.count;
        let url = self.address_of(MANIFEST);
        if self.extension.is_split {
            self.new_tab("about:blank")?;
            self.act_on_page([("Page.navigate", json!({ "url": url }))])?;
        } else {
            let page = json!({ "url": url, "background": true });
            self.connection.call(BROWSER, "Target.createTarget", page)?;
        }
        let Some(opener) = self.new_page(first_new)? else { return Ok(None) };
        self.evaluate(&opener, CLOSE_SIDE_PANELS)?;
        let first_new = self.connection.targets.count;
        let expression =
            format!("chrome.sidePanel.open({{ windowId: {} }}).then(() => true)", tab["windowId"]);
        let open = json!({ "expression": expression, "userGesture": true, "awaitPromise": true });
        let outcome = unless_gone(self.connection.call(&opener, "Runtime.evaluate", open))?;
        unless_gone(self.connection.call(&opener, "Page.close", json!({})))?;
        self.call::<bool>("switchTab", tab["index"].clone())?;
        let has_opened = outcome.is_some_and(|outcome| outcome["result"]["value"] == true);
        if has_opened { self.new_page(first_new) } else { Ok(None) }
    }

    /// Waits for a page of the extension's among the targets from `first_new` on, until it has loaded.
    fn new_page(&mut self, first_new: usize) -> Reply<Option<String>> {
        let origin = origin(&self.extension.id);
        let popup = self.connection.until(|targets| {
            let is_new = |target: &super::targets::Target| {
                target.number >= first_new && !target.kind.ends_with("worker")
            };
            let loaded = targets.contexts(&origin).find(|(_, target, _)| is_new(target));
            let has_closed = targets.count > first_new
                && !targets.attached.values().any(|target| target.number >= first_new);
            (loaded.is_some() || has_closed).then(|| loaded.map(|(session, ..)| session.to_owned()))
        })?;
        let Some(popup) = popup.flatten() else { return Ok(None) };
        // It begins with an empty document that has the extension's origin, and counts as loaded.
        let deadline = Instant::now() + PAGE_PATIENCE;
        while self.evaluate(&popup, HAS_LOADED)? != true
            && self.connection.targets.is_running(&popup)
            && Instant::now() < deadline
        {
            thread::sleep(Duration::from_millis(5));
        }
        Ok(Some(popup))
    }

    /// In the protocol a tab is a target of its own, beside the page in it.
    fn tab_target(&mut self, tab: &Value) -> Reply<Option<Value>> {
        let all = self.connection.call(
            BROWSER,
            "Target.getTargets",
            json!({ "filter": [{ "type": "tab" }] }),
        )?;
        for target in all["targetInfos"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|target| target["embedderData"]["tabActive"] == true)
        {
            let window = self.connection.call(
                BROWSER,
                "Browser.getWindowForTarget",
                json!({ "targetId": target["targetId"] }),
            )?;
            if window["windowId"] == tab["windowId"] {
                return Ok(Some(target["targetId"].clone()));
            }
        }
        Ok(None)
    }
}

pub(super) fn key_events(key: &Key) -> [Action; 2] {
    let text = match &*key.key {
        _ if key.ctrl_key || key.alt_key => "",
        "Enter" => "\r",
        name if name.chars().count() > 1 => "",
        character => character,
    };
    let modifiers =
        u8::from(key.alt_key) | u8::from(key.ctrl_key) << 1 | u8::from(key.shift_key) << 3;
    ["keyDown", "keyUp"].map(|kind| {
        let event = json!({
            "type": kind,
            "key": key.key,
            "code": key.code,
            "windowsVirtualKeyCode": key.key_code,
            "text": text,
            "modifiers": modifiers,
        });
        ("Input.dispatchKeyEvent", event)
    })
}

pub(super) fn mouse_event(event: &MouseEvent) -> Action {
    let kind = match event.motion {
        Motion::Move => "mouseMoved",
        Motion::Down => "mousePressed",
        Motion::Up => "mouseReleased",
    };
    let is_hover = event.motion == Motion::Move && event.buttons == 0;
    let button =
        if is_hover { "none" } else { ["left", "middle", "right"][usize::from(event.button)] };
    // Only Shift has another number than in Firefox.
    let modifiers = if event.modifiers == Modifier::Shift as u8 { 8 } else { event.modifiers };
    let event = json!({
        "type": kind,
        "modifiers": modifiers,
        "x": event.point.x,
        "y": event.point.y,
        "button": button,
        "buttons": event.buttons,
        "clickCount": event.detail,
    });
    ("Input.dispatchMouseEvent", event)
}
