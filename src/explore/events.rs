//! The things that a user could do which an extension has asked to hear of.

use super::agenda::Kind;
use super::scenery::Scenery;
use crate::browser::{Button, Direction, Key, Modifier, Step};
use crate::package::{Manifest, Package};
use crate::script::author_mentions;
use crate::symbolic::Value;

/// Steps, with their kind and how promising they are for one of that kind.
pub(super) type Event = (Kind, i32, Vec<Step>);

/// The elements of every page that have context menus of their own kinds.
const MENU_TARGETS: [&str; 4] = ["#text", "#link", "#message", "#picture"];

/// Those that the manifest tells of.
pub(super) fn declared(manifest: &Manifest) -> Vec<Event> {
    let has = |keys: &[&str]| keys.iter().any(|key| manifest.get(key).is_some());
    let mut events = Vec::new();
    if has(&["/action", "/browser_action", "/page_action"]) {
        events.push((Kind::Surface, 0, vec![select(), Step::OpenPopup {}]));
    }
    if has(&["/action", "/browser_action"]) && has(&["/page_action"]) {
        events.push((Kind::Surface, 0, vec![select(), Step::OpenPageAction {}]));
    }
    if has(&["/sidebar_action", "/side_panel"]) {
        events.push((Kind::Surface, 0, vec![Step::OpenSidebar {}]));
    }
    if has(&["/chrome_url_overrides/newtab"]) {
        events.push((Kind::Surface, -5, vec![Step::OpenNewTabPage {}]));
    }
    if has(&["/omnibox"]) {
        events.push((Kind::Surface, 0, vec![Step::Omnibox { text: "{typed}".to_owned() }]));
    }
    if has_menus(manifest) {
        events.extend(
            (0..).zip(MENU_TARGETS).map(|(rank, on)| (Kind::Menu, -5 * rank, first_menu_item(on))),
        );
    }
    let commands = manifest.get("/commands").and_then(|all| all.as_object());
    // Those that begin with an underscore are the browser's, and open a popup or sidebar.
    for name in commands.into_iter().flat_map(|all| all.keys()).filter(|it| !it.starts_with('_')) {
        events.push((Kind::Command, 0, vec![select(), Step::Command { name: Some(name.clone()) }]));
    }
    // In Chromium only a click on the button grants `activeTab`, and it lasts as long as the page.
    if has(&["/action"]) && manifest.may_use("activeTab") {
        let needy = events.iter().filter(|(kind, ..)| matches!(kind, Kind::Menu | Kind::Command));
        let grant = [Step::OpenPopup {}, Step::ClosePopup {}];
        let granted =
            needy.map(|(kind, promise, steps)| (*kind, promise - 2, [&grant, &steps[..]].concat()));
        events.extend(Vec::from_iter(granted));
    }
    if manifest.may_use("tabGroups") {
        events.push((Kind::Tabs, 5, vec![Step::GroupTab { title: "{typed}".to_owned() }]));
    }
    if manifest.may_use("bookmarks") {
        events.push((Kind::Tabs, -5, vec![Step::Bookmark {}]));
    }
    if manifest.may_use("idle") {
        events.push((Kind::Tabs, 5, vec![Step::Idle {}]));
    }
    events
}

/// Changes of tab, window and focus, which need no permission.
pub(super) fn tab_changes(url: &str) -> Vec<Event> {
    let second = || Step::NewTab { url: format!("{url}&page=2") };
    let tours = [
        vec![second(), Step::SwitchTab { tab: 1 }, Step::SwitchWindow {}, Step::CloseTab {}],
        vec![second(), Step::MoveTab {}, Step::CloseTab {}],
    ];
    tours.map(|steps| (Kind::Tabs, 0, steps)).into()
}

/// The rarer things that are done to tabs and windows, if `code` speaks of them. Each is undone.
pub(super) fn rare_changes(code: &str, url: &str) -> Vec<Event> {
    let second = Step::NewWindow { url: format!("{url}&page=2") };
    let changes = [
        vec![Step::PinTab {}, Step::PinTab {}],
        vec![Step::MuteTab {}, Step::MuteTab {}],
        vec![Step::Zoom { percent: 120 }, Step::Zoom { percent: 100 }],
        vec![second, Step::CloseWindow {}],
    ];
    let named = changes.into_iter().filter(|steps| is_named_in(code, steps));
    named.map(|steps| (Kind::Tabs, 0, steps)).collect()
}

/// Time for a tab that is left alone to expire, if the extension looks at the clock now and then.
pub(super) fn days_passing(package: &Package, url: &str) -> Option<Event> {
    const EIGHT_DAYS: u32 = 8 * 24 * 3600;
    let polls = author_mentions(package, "setInterval");
    let steps = vec![
        Step::NewTab { url: format!("{url}&page=2") },
        Step::Wait { seconds: 60 },
        Step::Wait { seconds: EIGHT_DAYS },
        Step::Wait { seconds: 60 },
    ];
    (polls || package.manifest().may_use("alarms")).then_some((Kind::Tabs, -10, steps))
}

/// Whether `code` names an event that these steps cause.
pub(super) fn is_named_in(code: &str, steps: &[Step]) -> bool {
    let names = |step: &Step| -> &[&str] {
        match step {
            Step::OpenPopup {} => &["ction.onClicked", "\npopup."],
            Step::OpenSidebar {} => &["\npopup."],
            Step::OpenPageAction {} => &["pageAction"],
            Step::Menu { .. } => &["enus.onClicked", "enus.create"],
            Step::Command { .. } => &["onCommand"],
            Step::Omnibox { .. } => &["omnibox"],
            Step::Idle {} => &["idle."],
            Step::Wait { .. } => &["onAlarm", "tabs.query"],
            Step::GroupTab { .. } => &["tabGroups", "groupId"],
            Step::Bookmark {} => &["bookmarks.on"],
            Step::MoveTab {} => &["onAttached", "onDetached", "onMoved"],
            Step::PinTab {} => &["pinned"],
            Step::MuteTab {} => &["muted"],
            Step::Zoom { .. } => &["Zoom"],
            Step::NewWindow { .. } => &["windows.onCreated", "windows.onRemoved"],
            Step::Click { on, .. } => Scenery::words_for_link(on),
            Step::SwitchWindow {} => &["onFocusChanged"],
            Step::Watch { .. } => &["downloads.on", "currentTime", "timeupdate", "erformance"],
            Step::Type { text, .. } if text == "{password}" => &["password"],
            _ => &[],
        }
    };
    steps.iter().flat_map(names).any(|name| code.contains(name))
}

pub(super) fn has_menus(manifest: &Manifest) -> bool {
    manifest.may_use("menus") || manifest.may_use("contextMenus")
}

pub(super) fn first_menu_item(on: &str) -> Vec<Step> {
    vec![Step::Menu { on: on.to_owned(), item: None, number: Some(1) }]
}

/// The same steps with the next menu item, if they end with one.
pub(super) fn next_menu_item(steps: &[Step]) -> Option<Vec<Step>> {
    let mut steps = steps.to_vec();
    let Step::Menu { number: Some(number), .. } = steps.last_mut()? else { return None };
    *number += 1;
    Some(steps)
}

/// Has the drags among `steps` begin on what the name of their action speaks of.
pub(super) fn aim_drags(steps: &mut [Step], action: &str) {
    let is_for_picture = ["image", "img"].iter().any(|it| action.to_lowercase().contains(it));
    for step in steps {
        if let Step::Drag { from, .. } = step {
            *from = if is_for_picture { "#picture" } else { "#link" }.to_owned();
        }
    }
}

/// Those that a content script's listener for a DOM event would hear.
pub(super) fn heard_by(listener: &str) -> Vec<Event> {
    let plain = |steps: &[Step]| vec![(Kind::PageEvent, 0, steps.to_vec())];
    match listener {
        "mouseup" | "pointerup" | "selectionchange" | "selectstart" => plain(&[select()]),
        "click" | "mousedown" | "pointerdown" => plain(&[click("#text"), click("#link")]),
        "mouseover" | "mouseenter" | "pointerover" | "pointerenter" => {
            plain(&["#link", "#picture", "#text"].map(|on| Step::Hover { on: on.to_owned() }))
        }
        "contextmenu" => {
            plain(&["#link", "#picture", "#text"].map(|on| Step::RightClick { on: on.to_owned() }))
        }
        "dblclick" => plain(&[double_click("#text")]),
        "auxclick" => plain(&[Step::Drag {
            from: "#link".to_owned(),
            button: Button::Middle,
            moves: Vec::new(),
        }]),
        "copy" | "cut" => plain(&[select(), press(&["Ctrl+c"])]),
        "paste" => {
            let field = click("#message");
            plain(&[select(), press(&["Ctrl+c"]), field, press(&["Ctrl+v"])])
        }
        "input" | "change" | "submit" | "focusout" => plain(&[
            type_into("#message", "{typed}"),
            type_into("#search", "{typed}"),
            click("#send"),
        ]),
        "visibilitychange" | "blur" | "pagehide" | "beforeunload" | "unload" => {
            let away = Step::NewTab { url: "https://www.{host}.example/{path}/more".to_owned() };
            plain(&[Step::Scroll {}, away, Step::CloseTab {}, click("#link")])
        }
        "scroll" | "scrollend" => plain(&[Step::Scroll {}]),
        "mousemove" | "pointermove" | "dragstart" | "dragend" => gestures(),
        // A second key completes those that take a name or a letter, and Escape leaves their modes.
        "keydown" | "keypress" | "keyup" => {
            let sweep = |key: char| {
                let promise = if key.is_ascii_lowercase() { 0 } else { -10 };
                (Kind::Key, promise, vec![press(&[&key.to_string(), "A", "Escape"])])
            };
            // Modifiers are often tested first, and the key that goes with them only then.
            let held = press(&["Alt+y", "Ctrl+y", "Ctrl+Shift+Y", "Alt+Shift+Y", "Ctrl+Alt+y"]);
            ('a'..='z').chain('A'..='Z').map(sweep).chain([(Kind::Key, 15, vec![held])]).collect()
        }
        _ => Vec::new(),
    }
}

/// The same clicks with each key held that `code` asks about.
pub(super) fn with_keys_held(steps: &[Step], code: impl FnOnce() -> String) -> Vec<Vec<Step>> {
    let clicks = steps.iter().all(|it| matches!(it, Step::Click { .. } | Step::DoubleClick { .. }));
    let code = clicks.then(code).unwrap_or_default();
    let with = |key| {
        let mut steps = steps.to_vec();
        for step in &mut steps {
            if let Step::Click { holding, .. } | Step::DoubleClick { holding, .. } = step {
                *holding = Some(key);
            }
        }
        steps
    };
    keys_asked_about(&code).into_iter().map(with).collect()
}

pub(super) fn keys_asked_about(code: &str) -> Vec<Modifier> {
    let keys =
        [(".ctrlKey", Modifier::Ctrl), (".altKey", Modifier::Alt), (".shiftKey", Modifier::Shift)];
    keys.into_iter().filter(|(name, _)| code.contains(name)).map(|(_, key)| key).collect()
}

/// The presses of a key that a script compares the event's `property` with.
pub(super) fn presses_of(property: &str, value: &Value) -> Vec<Event> {
    let key = match (property, value) {
        ("key", Value::Text(key)) => Some(key.clone()),
        ("code", Value::Text(code)) => {
            code.strip_prefix("Key").or(code.strip_prefix("Digit")).map(str::to_ascii_lowercase)
        }
        ("keyCode" | "which", &Value::Number(code)) => {
            let letter = u8::try_from(code).ok().filter(u8::is_ascii_alphanumeric);
            letter.map(|letter| char::from(letter.to_ascii_lowercase()).to_string())
        }
        _ => None,
    };
    let is_telling = |key: &String| key != "Escape" && key.parse::<Key>().is_ok();
    let Some(key) = key.filter(is_telling) else { return Vec::new() };
    let held = ["Alt+", "Ctrl+", "Ctrl+Shift+", "Alt+Shift+", "Ctrl+Alt+"];
    let presses = [held.map(|held| format!("{held}{key}")).into(), vec![key]];
    presses.map(|keys| (Kind::Key, 15, vec![select(), Step::Press { keys }])).into()
}

fn gestures() -> Vec<Event> {
    use Direction::{Click, Down, Left, Right, Up};
    let directions = [Up, Down, Left, Right];
    let drag = |button, moves| vec![Step::Drag { from: "#link".to_owned(), button, moves }];
    let mut events = vec![(Kind::Gesture, 10, drag(Button::Right, vec![Click]))];
    for first in directions {
        events.push((Kind::Gesture, 10, drag(Button::Right, vec![first])));
        events.push((Kind::Gesture, -5, drag(Button::Left, vec![first])));
        let turns = directions.into_iter().filter(|&second| second != first);
        events.extend(
            turns.map(|second| (Kind::Gesture, 0, drag(Button::Right, vec![first, second]))),
        );
    }
    events
}

pub(super) fn click(on: &str) -> Step {
    Step::Click { on: on.to_owned(), holding: None }
}

pub(super) fn double_click(on: &str) -> Step {
    Step::DoubleClick { on: on.to_owned(), holding: None }
}

pub(super) fn type_into(field: &str, text: &str) -> Step {
    Step::Type { text: text.to_owned(), into: Some(field.to_owned()) }
}

fn select() -> Step {
    Step::Select { on: "#text".to_owned() }
}

pub(super) fn press(keys: &[&str]) -> Step {
    Step::Press { keys: keys.iter().map(|&key| key.to_owned()).collect() }
}
