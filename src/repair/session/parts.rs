//! The parts of the runtime, and the files that they are joined into: one for each kind of context.

use super::FOLDER;
use super::print::{self, INDENT};
use super::settings::Settings;
use crate::Error;
use crate::platform::Browser;

/// A context loads the file of its own kind, and those of the kinds before it.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Layer {
    ContentScripts,
    Pages,
    Background,
}

pub(super) struct File {
    pub(super) layer: Layer,
    pub(super) path: String,
    pub(super) code: String,
}

/// The name of the background's file where that is a service worker, which imports it.
pub(super) const WORKER_FILE: &str = "service-worker.js";

type Part = (&'static str, &'static str);

macro_rules! part {
    ($name:literal) => {
        ($name, include_str!(concat!("../../../rewrites/session/", $name)))
    };
}

/// The other parts build on it, and by itself it does nothing.
const API: Part = part!("api.js");
pub(super) const SWITCH_PAGE: Part = part!("user-switch.html");

/// In the order of loading: a later part wraps what an earlier one has changed. Each is pruned
/// further by the members that it adapts.
#[rustfmt::skip]
pub(super) fn table(settings: &Settings) -> Vec<(Part, Layer, bool)> {
    use Layer::{Background, ContentScripts, Pages};
    let uses = |pattern| settings.reach.uses(pattern);
    let firefox = settings.record.browser == Browser::Firefox;
    let chromium = !firefox;
    let host = firefox && settings.has_background;
    let storage = settings.serves_storage;
    let rules = uses(r"^declarativeNetRequest\.update");
    let button = uses(r"^(action|browserAction|sidebarAction)\.set");
    vec![
        (part!("firefox/context.js"), if storage { ContentScripts } else { Pages }, firefox),
        (part!("manifest.js"), ContentScripts, true),
        (part!("storage.js"), ContentScripts, storage),
        (part!("reserved-keys.js"), ContentScripts, !settings.reserved_keys.is_empty() && uses(r"^storage\.")),
        (part!("user-switch.js"), Pages, settings.record.user_switch),
        (part!("normal-profile.js"), Pages, true),
        (part!("firefox/sides.js"), Pages, firefox),
        (part!("firefox/events.js"), Pages, firefox),
        (part!("firefox/messages.js"), Pages, firefox),
        (part!("firefox/queries.js"), Pages, firefox && uses(QUERIES)),
        (part!("firefox/own-tabs.js"), Pages, firefox),
        (part!("firefox/closed-tabs.js"), Pages, firefox),
        (part!("firefox/cookies.js"), Pages, firefox),
        (part!("firefox/downloads.js"), Pages, firefox && uses(r"^downloads\.")),
        (part!("firefox/menus.js"), Pages, firefox && uses(r"^(menus|contextMenus)\.")),
        (part!("firefox/names.js"), Pages, firefox && uses(r"^(alarms|notifications)\.")),
        (part!("firefox/toolbar.js"), Pages, firefox && button),
        (part!("firefox/theme.js"), Pages, firefox),
        (part!("firefox/page-scripts.js"), Pages, firefox && uses(r"^(content|user)Scripts\.register$")),
        (part!("chromium/shared-records.js"), Pages, settings.shares_records),
        (part!("chromium/settings.js"), Pages, chromium),
        (part!("chromium/menus.js"), Pages, chromium && uses(CHROMIUM_MENUS)),
        (part!("chromium/page-rules.js"), Pages, chromium && uses(PAGE_RULES)),
        (part!("chromium/options-page.js"), Pages, settings.hands_options_over),
        (part!("chromium/toolbar.js"), Pages, chromium && button),
        (part!("chromium/side-panel.js"), Pages, chromium && uses(r"^sidePanel\.setOptions")),
        (part!("button-state.js"), Pages, true),
        (part!("downloads.js"), Pages, true),
        (part!("injected-scripts.js"), Pages, storage && uses(r"^storage\.")),
        (part!("registered-scripts.js"), Pages, uses(REGISTERED_SCRIPTS)),
        (part!("rule-lists.js"), Pages, rules),
        (part!("request-rules.js"), Pages, rules),
        (part!("overlay.js"), Background, storage),
        (part!("chromium/worker.js"), Background, chromium && storage),
        (part!("chromium/first-events.js"), Background, chromium && storage),
        (part!("firefox/slots.js"), Background, host),
        (part!("firefox/mailbox.js"), Background, host),
        (part!("firefox/host.js"), Background, host),
        (part!("firefox/session.js"), Background, host),
        (part!("firefox/native-ports.js"), Background, host),
        (part!("firefox/start-up.js"), Background, host && settings.constants["blocks"] == true),
        (part!("on-request.js"), Background, settings.constants["onRequest"].is_array()),
        (part!("late-listeners.js"), Background, settings.listens_late),
        (part!("start.js"), Background, rules || settings.shares_records),
    ]
}

const QUERIES: &str = r"^(windows\.(get|create)|tabGroups\.query|search\.|(extension|runtime)\.get(Back|Views|Contexts)|(action|browserAction|sidebarAction)\.get|tabs\.(query|get$|create|capture|detect|execute|go|\w+CSS|reload|toggle|update))";
pub(super) const CHROMIUM_MENUS: &str = r"^contextMenus\.create";
pub(super) const BROWSER_SETTINGS: &str = r"^(contentSettings|privacy|proxy)\.[\w.]+\.(set|clear)$";
pub(super) const PAGE_RULES: &str = r"^declarativeContent\.onPageChanged\.addRules";
pub(super) const REGISTERED_SCRIPTS: &str =
    r"^(scripting\.\w+ContentScripts|userScripts\.(register|update|unregister))$";
pub(super) const WEB_APIS: &str = r"^(fetch|XMLHttpRequest|Image|img|Audio|audio|video|innerHTML|insertAdjacentHTML|caches|indexedDB|\w+Storage|cookieStore|document\.cookie|BroadcastChannel|navigator\.(locks|sendBeacon|storage\.getDirectory))$";

/// What Firefox's private instance needs of the web platform. These are modules, and share one block.
#[rustfmt::skip]
pub(super) const WEB_PARTS: [(Part, &str); 13] = [
    (part!("firefox/private/indexed-db/events.js"), "^indexedDB"),
    (part!("firefox/private/indexed-db/keys.js"), "^indexedDB"),
    (part!("firefox/private/indexed-db/records.js"), "^indexedDB"),
    (part!("firefox/private/indexed-db/normal-copy.js"), "^indexedDB"),
    (part!("firefox/private/indexed-db/cursor.js"), "^indexedDB"),
    (part!("firefox/private/indexed-db/store.js"), "^indexedDB"),
    (part!("firefox/private/indexed-db/transaction.js"), "^indexedDB"),
    (part!("firefox/private/indexed-db/factory.js"), "^indexedDB"),
    (part!("firefox/private/caches.js"), "^caches"),
    (part!("firefox/private/cookies.js"), r"^(document\.cookie|cookieStore)$"),
    (part!("firefox/private/requests.js"), r"^(fetch|XMLHttpRequest|Image|img|Audio|audio|video|navigator\.sendBeacon|caches|innerHTML|insertAdjacentHTML)$"),
    (part!("firefox/private/web-storage.js"), r"^\w+Storage$"),
    (part!("firefox/private/isolation.js"), WEB_APIS),
];

/// In the order of loading. Empty where Chromium's split mode is all that it takes.
pub(super) fn files(settings: &Settings) -> Result<Vec<File>, Error> {
    let print =
        |(name, source): Part| print::part(name, source, &settings.constants, &settings.reach);
    let mut parts = Vec::new();
    for (part, layer, _) in table(settings).into_iter().filter(|(.., is_needed)| *is_needed) {
        let code = print(part)?;
        parts.extend((!code.is_empty()).then_some((settings.loader_of(layer), code)));
    }
    if settings.isolates_web_apis {
        let needed = WEB_PARTS.into_iter().filter(|(_, pattern)| settings.reach.uses(pattern));
        let code: String = needed.map(|(part, _)| print(part)).collect::<Result<_, _>>()?;
        parts.push((Layer::Background, only_if(r#"incognify.role === "private-instance""#, &code)));
    }
    parts.extend(choices(&settings.record.choices).map(|code| (Layer::Background, code)));
    parts.retain(|(layer, _)| *layer != Layer::Background || settings.has_background);
    let Some(first) =
        parts.iter().map(|(layer, _)| *layer).reduce(|a, b| if a < b { a } else { b })
    else {
        return Ok(Vec::new());
    };
    parts.insert(0, (first, print(API)?));

    let mut files = Vec::<File>::new();
    for layer in [Layer::ContentScripts, Layer::Pages, Layer::Background] {
        let mut code: String =
            parts.iter().filter(|(it, _)| *it == layer).map(|(_, it)| &**it).collect();
        let is_worker = layer == Layer::Background && settings.has_worker;
        if code.is_empty() && !is_worker {
            continue;
        }
        // Content scripts share one global, and may each load the file.
        let is_first = (layer == Layer::ContentScripts)
            .then_some(r#"!Object.hasOwn(globalThis, "incognify")"#);
        let conditions = Vec::from_iter(is_first.into_iter().chain(settings.test_for_browser()));
        if !conditions.is_empty() && !code.is_empty() {
            code = only_if(&conditions.join(" && "), &code);
        }
        let import = |File { path, .. }: &File| match settings.worker_is_module {
            true => format!("import \"/{path}\";\n"),
            false => format!("importScripts(\"/{path}\");\n"),
        };
        let imports: String = files.iter().filter(|_| is_worker).map(import).collect();
        let (name, loaders) = match layer {
            Layer::ContentScripts => ("content-scripts.js", "Every context loads"),
            Layer::Pages => ("pages.js", "The extension's pages and its background load"),
            Layer::Background if is_worker => (WORKER_FILE, "The background loads"),
            Layer::Background => ("background.js", "The background loads"),
        };
        let code = format!("{}\"use strict\";\n{imports}{code}", heading(loaders));
        files.push(File { layer, path: format!("{FOLDER}{name}"), code });
    }
    Ok(files)
}

/// Classic scripts share their top-level variables, but only code that names one can reach it.
fn choices(names: &[String]) -> Option<String> {
    let pair =
        |name| format!("{INDENT}[() => {name}, (incognifyValue) => ({name} = incognifyValue)],\n");
    let pairs: String = names.iter().map(pair).collect();
    (!names.is_empty()).then(|| {
        format!("\n// How to read and to set each choice that only a variable holds.\nincognify.choices = [\n{pairs}];\n")
    })
}

fn heading(loaders: &str) -> String {
    let version = env!("CARGO_PKG_VERSION");
    format!(
        "// Makes this extension forget private windows. {loaders} it before the extension's own code.\n\
         // incognify {version} joined it from the named files of its `rewrites/session`, less what is not needed here.\n\
         // To check it, run that release's `incognify check` on the package. It says if anything here has been changed.\n"
    )
}

fn only_if(condition: &str, code: &str) -> String {
    let indented = code.trim_start().lines().map(|line| match line {
        "" => "\n".to_owned(),
        _ => format!("{INDENT}{line}\n"),
    });
    format!("\nif ({condition}) {{\n{}}}\n", String::from_iter(indented))
}
