//! What the runtime needs to know of one extension, and the record of it from which a later run
//! learns what to undo.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use swc_ecma_ast::Ident;

use super::parts::{self, Layer};
use super::reach::Reach;
use super::{FOLDER, Options, Proven, wiring};
use crate::package::{Manifest, Package};
use crate::platform::Browser;
use crate::platform::table::InPrivate;
use crate::platform::table::manifest::API_SCRIPT;
use crate::script::inject;
use crate::{Error, ErrorKind};

pub(super) const FILE: &str = "settings.js";

const FORMAT: u32 = 1;
const HEADING: &str = "\
// This extension forgets what happens in private windows, by means of the files in this folder.
// They were added by `incognify fix`. This one is its record, for upgrading or removing them.
";
const ASSIGNMENT: &str = "globalThis.incognifySettings = ";

/// A later release reads these fields, so they must keep their names.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Record {
    format: u32,
    pub(super) browser: Browser,
    kept_keys: Vec<String>,
    pub(super) user_switch: bool,
    pub(super) added: Vec<Addition>,
    #[serde(default)]
    proven: Proven,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) choices: Vec<String>,
    /// The author's, where a copy with the runtime in front stands in for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) api_script: Option<String>,
}

/// A change to the manifest, other than a script in a list. None makes the browser ask the user.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Addition {
    /// The permission, for the runtime's own keys.
    Storage,
    /// The list that it is in.
    Permissions,
    /// One that only holds the overlay.
    Background,
    /// A page that only shows the user's switch.
    Options,
    /// `"incognito": "split"`.
    Split,
    /// That took the place of `"spanning"`.
    Unspanned,
}

pub(super) struct Settings {
    pub(super) record: Record,
    pub(super) reach: Reach,
    /// The `Settings` of `rewrites/session/runtime.d.ts`.
    pub(super) constants: Value,
    /// The author's, or an added one.
    pub(super) has_background: bool,
    pub(super) has_worker: bool,
    pub(super) worker_is_module: bool,
    pub(super) serves_storage: bool,
    pub(super) reserved_keys: Vec<&'static str>,
    pub(super) shares_records: bool,
    pub(super) hands_options_over: bool,
    pub(super) listens_late: bool,
    pub(super) isolates_web_apis: bool,
    has_content_scripts: bool,
    has_pages: bool,
    serves_another_browser: bool,
}

impl Settings {
    pub(super) fn new(package: &Package, options: &Options) -> Result<Self, Error> {
        let (manifest, browser) = (package.manifest(), options.browser);
        require_fitting_manifest(manifest, browser)?;
        let has_own_background = browser.background(manifest).is_some();
        let (firefox, chromium) = (browser == Browser::Firefox, browser == Browser::Chromium);
        let reach = Reach::of(package, options.proven);
        let uses = |pattern| reach.uses(pattern);

        let listens_late = has_own_background
            && (!options.proven.listens_from_start || options.proven.starts_by_event)
            && uses(if firefox {
                r"^runtime\.on(Installed|Startup|Message)$"
            } else {
                r"^runtime\.on(Installed|Startup)$"
            });
        let records = [
            ("incognify:menus", uses(parts::CHROMIUM_MENUS)),
            ("incognify:menus-cleared", uses(parts::CHROMIUM_MENUS)),
            ("incognify:page-rules", uses(parts::PAGE_RULES)),
            ("incognify:settings", uses(parts::BROWSER_SETTINGS)),
            ("incognify:access", uses("setAccessLevel")),
            ("incognify:late", listens_late),
        ];
        let records = Vec::from_iter(wanted(records).filter(|_| chromium));
        let options_page = manifest.page_for_settings_only();
        let hands_options_over = chromium
            && manifest.is_version_3()
            && manifest.string("/incognito") != Some("split")
            && options_page.as_ref().is_some_and(|page| inject::has_scripts(package, page));
        let serves_storage = options.user_switch
            || !records.is_empty()
            || uses(r"^(storage\.|declarativeNetRequest\.update)")
            || uses(parts::REGISTERED_SCRIPTS);
        let adds_background = (serves_storage || hands_options_over) && !has_own_background;
        let suspends = firefox
            && (adds_background || has_own_background && !manifest.background_is_persistent());
        let in_local = Vec::from_iter(
            records.iter().copied().chain(options.user_switch.then_some("incognify:off")),
        );
        let in_session = Vec::from_iter(wanted([
            ("incognify:session", suspends),
            ("incognify:options", hands_options_over),
        ]));
        let areas = Vec::from_iter(wanted([
            ("local", !in_local.is_empty()),
            ("session", !in_session.is_empty()),
        ]));
        let reserved_keys = [in_local, in_session].concat();

        let adds_storage = !reserved_keys.is_empty() && !manifest.may_use("storage");
        let incognito = manifest.string("/incognito");
        let added = Vec::from_iter(wanted([
            (Addition::Storage, adds_storage),
            (Addition::Permissions, adds_storage && manifest.get("/permissions").is_none()),
            (Addition::Background, adds_background),
            (Addition::Options, options.user_switch && manifest.options_page().is_none()),
            (Addition::Split, chromium && matches!(incognito, None | Some("spanning"))),
            (Addition::Unspanned, chromium && incognito == Some("spanning")),
        ]));
        let mut kept_keys = options.kept_keys.clone();
        kept_keys.sort();
        kept_keys.dedup();
        let mut choices = options.choices.clone();
        choices.retain(|it| firefox && has_own_background && is_a_path(it));
        let api_script = manifest.string(API_SCRIPT).filter(|_| firefox && uses(r"^storage\."));
        let api_script = api_script
            .filter(|_| manifest.path(API_SCRIPT).is_some_and(|it| package.get(&it).is_some()));

        let background_page = manifest.path("/background/page");
        let has_pages = options.user_switch
            || wiring::pages(package).iter().any(|page| {
                Some(page) != background_page.as_ref() && inject::has_scripts(package, page)
            });
        let isolates_web_apis = firefox && has_own_background && uses(parts::WEB_APIS);
        let switch_page =
            manifest.options_page().unwrap_or(format!("{FOLDER}{}", parts::SWITCH_PAGE.0));
        let constants = json!({
            "browser": browser,
            "keptKeys": kept_keys,
            "keepsKeys": options.user_switch || !kept_keys.is_empty(),
            "userSwitch": options.user_switch,
            "addsBackground": adds_background,
            "addsOptions": added.contains(&Addition::Options),
            "addsPermissions": added.contains(&Addition::Permissions),
            "addsSplit": added.contains(&Addition::Split),
            "addsStorage": adds_storage,
            "wasSpanning": added.contains(&Addition::Unspanned),
            "apiScript": api_script,
            "optionsPage": options_page.map(absolute),
            "optionsTakeData": options.proven.options_take_data,
            "carriesChoices": !choices.is_empty(),
            "switchPage": options.user_switch.then(|| absolute(switch_page)),
            "hasPages": has_pages,
            "servesStorage": serves_storage,
            "makesContact": firefox && !suspends,
            "reservedAreas": (!areas.is_empty()).then(|| areas.join("|")),
            "reservedKeys": reserved_keys,
            "suspends": suspends,
            "isolatesWebApis": isolates_web_apis,
            "blocks": firefox && !suspends && ["webRequestBlocking", "proxy"].iter().any(|it| manifest.may_use(it)),
            "listensLate": listens_late,
            "startsByEvent": options.proven.starts_by_event,
            "skipped": reach.treated(browser, InPrivate::Skipped),
            "refused": reach.treated(browser, InPrivate::Refused),
            "onRequest": reach.treated(browser, InPrivate::OnRequest),
            "changesUnasked": options.proven.changes_unasked,
            "known": reach.functions(),
        });
        let has_background = has_own_background || adds_background;
        Ok(Self {
            has_content_scripts: manifest.content_scripts().next().is_some()
                || api_script.is_some()
                || uses(r"\.(executeScript|registerContentScripts)$|^contentScripts\."),
            record: Record {
                format: FORMAT,
                browser,
                kept_keys,
                user_switch: options.user_switch,
                added,
                proven: options.proven,
                choices,
                api_script: api_script.map(str::to_owned),
            },
            reach,
            constants,
            has_background,
            has_worker: has_background && chromium && manifest.is_version_3(),
            worker_is_module: manifest.background_is_module(),
            serves_storage,
            reserved_keys,
            shares_records: !records.is_empty(),
            hands_options_over,
            listens_late,
            isolates_web_apis,
            has_pages,
            serves_another_browser: browser.others_served_by(manifest).next().is_some(),
        })
    }

    /// The first kind of context, from `layer` on, that the extension has.
    pub(super) fn loader_of(&self, layer: Layer) -> Layer {
        match layer {
            Layer::ContentScripts if self.has_content_scripts => layer,
            Layer::ContentScripts | Layer::Pages if self.has_pages => Layer::Pages,
            _ => Layer::Background,
        }
    }

    /// A condition that keeps the runtime out of the way in another browser that loads the package.
    pub(super) fn test_for_browser(&self) -> Option<&'static str> {
        self.serves_another_browser.then_some(match self.record.browser {
            Browser::Chromium => r#"globalThis.chrome?.runtime?.getURL("").startsWith("chrome")"#,
            _ => r#"globalThis.chrome?.runtime?.getURL("").startsWith("moz")"#,
        })
    }
}

impl Record {
    pub(super) fn read(package: &Package) -> Option<Self> {
        let text = package.text(&format!("{FOLDER}{FILE}"))?;
        let (_, json) = text.split_once(ASSIGNMENT)?;
        serde_json::from_str(json.trim_end().strip_suffix(';')?).ok()
    }

    pub(super) fn options(&self) -> Options {
        let Self { browser, user_switch, proven, .. } = *self;
        let (kept_keys, choices) = (self.kept_keys.clone(), self.choices.clone());
        Options { browser, kept_keys, user_switch, proven, choices }
    }

    pub(super) fn to_script(&self) -> String {
        format!("{HEADING}{ASSIGNMENT}{:#};\n", json!(self))
    }
}

/// Fails if the manifest leaves no way to start a private instance.
pub(crate) fn require_fitting_manifest(manifest: &Manifest, browser: Browser) -> Result<(), Error> {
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
    Ok(())
}

/// Whether it is as `state.isOn` is. A plan or a package may name anything, and this becomes code.
pub(super) fn is_a_path(text: &str) -> bool {
    let is_name = |it: &str| Ident::verify_symbol(it).is_ok() && !it.starts_with("incognify");
    text.split('.').all(is_name)
}

fn wanted<T, const N: usize>(all: [(T, bool); N]) -> impl Iterator<Item = T> {
    all.into_iter().filter_map(|(it, is_wanted)| is_wanted.then_some(it))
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
