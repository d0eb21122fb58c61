//! What the repairs of a legacy add-on write: tests for private windows, and all that those need
//! in order to run. Where they go is decided in `guard`.

use sha2::{Digest, Sha256};

use crate::flow::route::{Root, Test, Witness};
use crate::package::legacy::{AddOn, BOOTSTRAP, CHROME_MANIFEST, HARNESS_OPTIONS, Kind};
use crate::package::text::newline;
use crate::package::{Package, path};
use crate::platform::Shape;
use crate::platform::legacy::{SESSION_RUNTIME, SWITCH};
use crate::script::legacy::{Document, code_start, is_markup};
use crate::script::{Insertion, inject};

const RUNTIME: &str = "incognify/session.js";
const UTILS: &str = "\"resource://gre/modules/PrivateBrowsingUtils.jsm\"";
const RECENT_WINDOW: &str = include_str!("../../rewrites/legacy/recent-window.js");
const USER_SWITCH: &str = include_str!("../../rewrites/legacy/user-switch.js");

/// `isContentWindowPrivate` came with this version. Before it, `isWindowPrivate` served for both.
const CONTENT_WINDOW_TEST_SINCE: u32 = 35;

pub(super) type Changes = Vec<(String, Vec<Insertion>)>;

/// Writes code for one file, and collects the imports and functions that this code needs.
pub(super) struct Writer<'w> {
    package: &'w Package,
    add_on: &'w AddOn,
    file: &'w str,
    text: &'w str,
    needs: Changes,
}

/// Whether inserted code goes by the most recent window, for want of the one that the data is from.
pub(crate) fn is_approximate(insertion: &Insertion) -> bool {
    insertion.text.contains(function_name(RECENT_WINDOW))
        && !insertion.text.trim_start().starts_with("function ")
}

/// The preference with which users turn a repair off.
pub(crate) fn switch_name(add_on: &AddOn) -> String {
    let is_plain = |it: &char| it.is_ascii_alphanumeric() || "@.-_{}".contains(*it);
    format!("extensions.{}{SWITCH}", add_on.id.chars().filter(is_plain).collect::<String>())
}

/// Adds the runtime of the session repair, and gives it an address.
pub(super) fn install_runtime(package: &mut Package) {
    let Some(name) = package.manifest().legacy().map(chrome_package) else { return };
    package.set(RUNTIME, SESSION_RUNTIME);
    let manifest = package.text(CHROME_MANIFEST).unwrap_or_default().into_owned();
    let line = format!("content {name} {}", inject::FOLDER);
    if !manifest.contains(&line) {
        let end = newline(&manifest);
        let gap = if manifest.is_empty() || manifest.ends_with('\n') { "" } else { end };
        package.set_text(CHROME_MANIFEST, &[&manifest, gap, &line, end].concat());
    }
}

/// Chrome packages of all add-ons share one set of names.
fn chrome_package(add_on: &AddOn) -> String {
    format!("incognify-{}", hex::encode(&Sha256::digest(&add_on.id)[..4]))
}

fn function_name(source: &str) -> &str {
    source.trim_start_matches("function ").split('(').next().unwrap_or_default()
}

impl<'w> Writer<'w> {
    pub(super) fn new(package: &'w Package, file: &'w str, text: &'w str) -> Option<Self> {
        Some(Self { package, add_on: package.manifest().legacy()?, file, text, needs: Vec::new() })
    }

    /// An expression that is true for private data, and binds as tightly as a call.
    pub(super) fn is_private(&mut self, witness: Option<&Witness>, has_switch: bool) -> String {
        let test = match witness {
            Some(Witness {
                root: Root::Variable(name), path, test: Test::Legacy(shape), ..
            }) => self.test(
                &path.iter().fold(name.clone(), |all, (part, _)| format!("{all}.{part}")),
                *shape,
            ),
            _ => self.function(RECENT_WINDOW) + "()",
        };
        match has_switch {
            true => format!(
                "({test} && {}(\"{}\"))",
                self.function(USER_SWITCH),
                switch_name(self.add_on)
            ),
            false => test,
        }
    }

    /// An expression for the runtime. It is imported late, since a bootstrapped add-on has no
    /// addresses until it starts.
    pub(super) fn session(&mut self) -> String {
        let address = format!(
            "chrome://{}/content/{}",
            chrome_package(self.add_on),
            path::file_name(RUNTIME)
        );
        let runtime = format!("Components.utils.import(\"{address}\", {{}}).session");
        self.forget_at_shutdown(&runtime);
        // Overlays of all add-ons share their window's globals.
        let name = chrome_package(self.add_on).replace('-', "Session_");
        let name = if self.text.contains("EXPORTED_SYMBOLS")
            || !matches!(self.add_on.kind, Kind::Overlay)
        {
            "incognifySession"
        } else {
            &name
        };
        self.function(&format!("function {name}() {{\n  return {runtime};\n}}\n")) + "()"
    }

    /// The edits, as they have to be written in this file, with all that they need.
    pub(super) fn finish(mut self, mut insertions: Vec<Insertion>) -> Changes {
        if is_markup(self.file) {
            let document = Document::parse(self.file, self.text);
            for insertion in &mut insertions {
                let mut fragments = document.fragments.iter();
                let around =
                    fragments.find(|it| (it.span.start..=it.span.end).contains(&insertion.at));
                if around.is_some_and(|it| it.needs_escapes(self.text, insertion.at)) {
                    insertion.text =
                        quick_xml::escape::escape(&insertion.text).replace("&#13;", "\r");
                }
            }
        }
        self.needs.insert(0, (self.file.to_owned(), insertions));
        self.needs
    }

    fn test(&mut self, operand: &str, shape: Shape) -> String {
        let window = match shape {
            Shape::Channel => {
                // The SDK's `system/events` wraps the subject.
                let is_wrapped = self.add_on.sdk().is_some()
                    && self.text.contains(&format!("{operand}.subject"));
                let subject = if is_wrapped { ".subject" } else { "" };
                let interface = self.platform("Components.interfaces.nsIPrivateBrowsingChannel");
                return format!("{operand}{subject}.QueryInterface({interface}).isChannelPrivate");
            }
            Shape::SdkTab => {
                return format!("{}.isPrivate({operand})", self.require("sdk/private-browsing"));
            }
            Shape::Tabbrowser => format!("{operand}.ownerDocument.defaultView"),
            Shape::TabEvent => format!("{operand}.target.ownerDocument.defaultView"),
            Shape::Progress => format!("{operand}.DOMWindow"),
            // A document has no owner.
            Shape::ContentNode => format!("({operand}.ownerDocument || {operand}).defaultView"),
            Shape::PageEvent => {
                format!("({operand}.target.ownerDocument || {operand}.target).defaultView")
            }
            _ => operand.to_owned(),
        };
        let has_content_test =
            operand == "content" || self.add_on.oldest_firefox >= Some(CONTENT_WINDOW_TEST_SINCE);
        let is_content = !shape.is_of_a_browser_window();
        let method = if is_content && has_content_test {
            "isContentWindowPrivate"
        } else {
            "isWindowPrivate"
        };
        format!("{}.{method}({window})", self.utils())
    }

    fn utils(&mut self) -> String {
        if is_markup(self.file) || self.add_on.sdk().is_some() {
            return self
                .platform(&format!("Components.utils.import({UTILS}, {{}}).PrivateBrowsingUtils"));
        }
        let import = format!("Components.utils.import({UTILS});");
        let at = code_start(self.text, self.package.limits());
        if !self.text[at as usize..].lines().any(|line| {
            line.ends_with(&import["Components.utils".len()..])
                && !line.starts_with([' ', '\t', '/'])
        }) {
            self.needs.push((
                self.file.to_owned(),
                vec![Insertion::new(at, import + newline(self.text))],
            ));
        }
        "PrivateBrowsingUtils".to_owned()
    }

    /// How to name the function that `source` declares. It goes at the end, so that no line moves.
    fn function(&mut self, source: &str) -> String {
        let source = self.platform(source);
        if is_markup(self.file) {
            return format!("({})", source.split_whitespace().collect::<Vec<_>>().join(" "));
        }
        if !self.text.contains(&format!("function {}(", function_name(&source))) {
            self.needs.push((self.file.to_owned(), vec![appended(self.text, &source)]));
        }
        function_name(&source).to_owned()
    }

    /// The SDK's modules have no `Components`.
    fn platform(&mut self, code: &str) -> String {
        match self.add_on.sdk() {
            Some(_) => code.replace("Components", &(self.require("chrome") + ".components")),
            None => code.to_owned(),
        }
    }

    fn require(&mut self, id: &str) -> String {
        self.needs.extend(permit(self.package, self.file, id));
        format!("require(\"{id}\")")
    }

    /// An overlay add-on ends with the browser, which the runtime sees by itself.
    fn forget_at_shutdown(&mut self, runtime: &str) {
        let file = self.add_on.sdk().map_or(BOOTSTRAP, |sdk| &sdk.main);
        let text = self.package.text(file).filter(|text| !text.contains(".session.forget("));
        let (Some(text), Some(mut writer)) = (&text, Self::new(self.package, file, "")) else {
            return;
        };
        let call = writer.platform(runtime) + ".forget();";
        let insertion = match self.add_on.kind {
            Kind::Overlay => None,
            Kind::Sdk(_) => Some(appended(
                text,
                &format!(
                    "{}.when(function () {{\n  {call}\n}});\n",
                    writer.require("sdk/system/unload")
                ),
            )),
            Kind::Bootstrapped => text.find("function shutdown").and_then(|start| {
                let body = start + text[start..].find(')')? + 1;
                let brace = text.len() - text[body..].trim_start().strip_prefix('{')?.len();
                Some(Insertion::new(brace as u32, format!("{}  {call}", newline(text))))
            }),
        };
        self.needs.extend(insertion.map(|it| writer.finish(vec![it])).into_iter().flatten());
    }
}

fn appended(text: &str, code: &str) -> Insertion {
    let gap = if text.ends_with('\n') { "\n" } else { "\n\n" };
    Insertion::new(text.len() as u32, [gap, code].concat().replace('\n', newline(text)))
}

/// In a package that cfx has built, a module may require only what the manifest lists for it.
fn permit(package: &Package, file: &str, id: &str) -> Option<(String, Vec<Insertion>)> {
    let options = package.text(HARNESS_OPTIONS)?;
    let module = file.strip_prefix("resources/")?.strip_suffix(".js")?.replacen("/lib/", "/", 1);
    let entry = options.find(&format!("\"{module}\": {{"))?;
    let at = entry + options[entry..].find("\"requirements\": {")? + "\"requirements\": {".len();
    let listed = options[at..].split('}').next()?;
    let addition = format!("\"{id}\": \"{id}\",");
    // A module that requires nothing has no way to reach a sink.
    (!listed.contains(&format!("\"{id}\":")) && listed.contains(':'))
        .then(|| (HARNESS_OPTIONS.to_owned(), vec![Insertion::new(at as u32, addition)]))
}
