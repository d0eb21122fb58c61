//! What the runtime is told about the extension. It is written into the package as a script, from
//! which a later run also learns what to undo.

use serde::{Deserialize, Serialize};

use super::{FOLDER, Options, parts};
use crate::package::{Manifest, Package};
use crate::platform::Browser;
use crate::{Error, ErrorKind};

pub(super) const FILE: &str = "settings.js";
pub(super) const SWITCH_PAGE: &str = "user-switch.html";

const FORMAT: u32 = 1;
const HEADING: &str = "\
// This extension forgets what happens in private windows, by means of the files in this folder.
// They were added by `incognify fix`, which also writes this one.
";
const ASSIGNMENT: &str = "globalThis.incognifySettings = ";

/// `rewrites/session/runtime.d.ts` describes the fields for the runtime. The first five are the
/// ones that a later release reads, and must keep their names.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Settings {
    format: u32,
    pub(super) browser: Browser,
    kept_keys: Vec<String>,
    pub(super) user_switch: bool,
    pub(super) added: Vec<Addition>,
    #[serde(skip_deserializing)]
    options_page: Option<String>,
    #[serde(skip_deserializing)]
    switch_page: Option<String>,
    #[serde(skip_deserializing)]
    pub(super) serves_storage: bool,
    #[serde(skip_deserializing)]
    pub(super) reserved_areas: Vec<&'static str>,
    #[serde(skip_deserializing)]
    suspends: bool,
    #[serde(skip_deserializing)]
    content_files: Vec<String>,
}

/// A change to the manifest, other than a script in a list. None makes the browser ask the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Addition {
    /// The permission, for the runtime's own keys.
    Storage,
    /// One that only holds the overlay.
    Background,
    /// A page that only shows the user's switch.
    Options,
    /// `"incognito": "split"`.
    Split,
}

impl Settings {
    pub(super) fn new(manifest: &Manifest, options: &Options) -> Result<Self, Error> {
        let browser = options.browser;
        let has_background = browser.background(manifest).is_some();
        if !has_background && manifest.backgrounds().next().is_some() {
            let message = format!("manifest.json declares no background that {browser} runs");
            return Err(Error::new(ErrorKind::Repair, message)
                .help("choose the browser that the extension is made for, with `--browser`"));
        }

        if browser == Browser::Firefox && has_background && forbids_own_frames(manifest) {
            let message = "manifest.json: the content security policy forbids the frame in which \
                           the private instance of the background would run";
            return Err(Error::new(ErrorKind::Repair, message)
                .help("add 'self' to its `frame-ancestors`, or use `--strategy guard`"));
        }

        let lists_menus = browser == Browser::Chromium && manifest.may_use("contextMenus");
        let reserves_local = options.user_switch || lists_menus;
        let serves_storage = reserves_local
            || parts::USES_OVERLAY.iter().any(|permission| manifest.may_use(permission));
        let adds_background = serves_storage && !has_background;
        let suspends = browser == Browser::Firefox
            && (adds_background || has_background && !manifest.background_is_persistent());
        let options_page = manifest.options_page();
        let is_spanning = matches!(manifest.string("/incognito"), None | Some("spanning"));
        let additions = [
            (Addition::Storage, (suspends || reserves_local) && !manifest.may_use("storage")),
            (Addition::Background, adds_background),
            (Addition::Options, options.user_switch && options_page.is_none()),
            (Addition::Split, browser == Browser::Chromium && is_spanning),
        ];

        let mut kept_keys = options.kept_keys.clone();
        kept_keys.sort();
        kept_keys.dedup();
        let switch_page = options_page.unwrap_or(format!("{FOLDER}{SWITCH_PAGE}"));
        let mut settings = Self {
            format: FORMAT,
            browser,
            kept_keys,
            user_switch: options.user_switch,
            added: additions.into_iter().filter_map(|(it, needed)| needed.then_some(it)).collect(),
            options_page: manifest.page_for_settings_only().map(absolute),
            switch_page: options.user_switch.then(|| absolute(switch_page)),
            serves_storage,
            reserved_areas: [("local", reserves_local), ("session", suspends)]
                .into_iter()
                .filter_map(|(area, is_used)| is_used.then_some(area))
                .collect(),
            suspends,
            content_files: Vec::new(),
        };
        let content_files = parts::choose(manifest, &settings).content;
        settings.content_files = content_files.into_iter().map(absolute).collect();
        Ok(settings)
    }

    pub(super) fn read(package: &Package) -> Option<Self> {
        let text = package.text(&format!("{FOLDER}{FILE}"))?;
        let (_, json) = text.split_once(ASSIGNMENT)?;
        serde_json::from_str(json.trim_end().strip_suffix(';')?).ok()
    }

    pub(super) fn options(&self) -> Options {
        let Self { browser, user_switch, .. } = *self;
        Options { browser, kept_keys: self.kept_keys.clone(), user_switch }
    }

    pub(super) fn to_script(&self) -> String {
        format!("{HEADING}{ASSIGNMENT}{:#};\n", serde_json::json!(self))
    }
}

fn absolute(path: String) -> String {
    format!("/{path}")
}

/// Firefox applies no other directive to an extension's own frames.
fn forbids_own_frames(manifest: &Manifest) -> bool {
    let policy = manifest.string("/content_security_policy");
    let policy = policy.or(manifest.string("/content_security_policy/extension_pages"));
    let policy = policy.unwrap_or_default().to_ascii_lowercase();
    let sources = policy.split(';').find_map(|it| it.trim().strip_prefix("frame-ancestors"));
    sources.is_some_and(|sources| !sources.split_whitespace().any(|source| source == "'self'"))
}
