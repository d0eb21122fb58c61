//! What an extension page loads, and which of its fields take typed text.

use std::borrow::Cow;

use lol_html::html_content::Element;
use lol_html::{HtmlRewriter, Settings, element};

use super::{ParseError, extent};
use crate::package::{Package, path};

#[derive(Debug, Default, Clone)]
pub(crate) struct Page {
    pub(crate) scripts: Vec<ScriptTag>,
    /// The package paths of its frames.
    pub(crate) frames: Vec<String>,
    pub(crate) fields: Vec<Field>,
    /// Where its first script from a server is, and its first inline one.
    pub(super) remote_script: Option<u32>,
    pub(super) inline_script: Option<u32>,
    /// Where a script is told which module to load, as RequireJS is.
    pub(super) module_loader: Option<u32>,
    /// What addresses are relative to, if it has a `<base>`.
    base: Option<String>,
}

/// A script of the package.
#[derive(Debug, Clone)]
pub(crate) struct ScriptTag {
    pub(crate) path: String,
    pub(crate) is_module: bool,
    /// Where the tag starts.
    pub(crate) offset: u32,
}

/// A form control.
#[derive(Debug, Clone)]
pub(crate) struct Field {
    pub(crate) id: Option<String>,
    /// False for check boxes, numbers, lists and the like, which hold settings.
    pub(crate) takes_text: bool,
    /// An element with `contenteditable` has what is typed as its content, not as its value.
    pub(crate) is_editable: bool,
}

impl Field {
    /// Those in a piece of markup that a script has.
    pub(crate) fn all_in(markup: &str) -> Vec<Self> {
        let has_one =
            ["<input", "<textarea", " contenteditable"].iter().any(|it| markup.contains(it));
        if has_one { Page::parse("", markup).fields } else { Vec::new() }
    }
}

/// A page with more is a form of settings.
const MAX_TEXT_FIELDS: usize = 6;

fn names_a_setting(element: &Element<'_, '_>) -> bool {
    const WORDS: [&str; 11] = [
        "apikey",
        "color",
        "endpoint",
        "font",
        "localhost",
        "password",
        "proxy",
        "server",
        "shortcut",
        "token",
        "username",
    ];
    let names = ["id", "name", "placeholder"]
        .into_iter()
        .filter_map(|attribute| element.get_attribute(attribute));
    let names = names.collect::<String>().to_ascii_lowercase().replace(['-', '_', ' '], "");
    WORDS.iter().any(|word| names.contains(word))
}

pub(crate) fn is_page(path: &str) -> bool {
    path::has_extension(path, &["html", "htm", "xhtml"])
}

impl Page {
    /// `None` if the package has no such file.
    pub(super) fn read(package: &Package, path: &str) -> Option<Result<Self, ParseError>> {
        let read = |text: Cow<'_, str>| {
            extent::measure_markup(&text, package.limits()).map(|()| Self::parse(path, &text))
        };
        Some(extent::text_of(package, path)?.and_then(read))
    }

    fn parse(path: &str, text: &str) -> Self {
        let mut page = Self::default();
        // In XML a script's tag may close itself. Under another name, HTML's rules do not apply to it.
        let is_xml = path::has_extension(path, &["xhtml"]);
        let text = if is_xml { text.replace("<script", "<scripx").into() } else { Cow::from(text) };
        let handler = element!(
            "base[href], script, scripx, iframe[src], input, textarea, select, [contenteditable]",
            |element| {
                page.add(path, element);
                Ok(())
            }
        );
        let settings = Settings::new().with_strict(false).append_element_content_handler(handler);
        let mut reader = HtmlRewriter::new(settings, |_: &[u8]| {});
        // Only a handler, strict mode or a memory limit can fail, and none is in play.
        let _ = reader.write(text.as_bytes()).and_then(|()| reader.end());
        if page.fields.iter().filter(|field| field.takes_text).count() > MAX_TEXT_FIELDS {
            page.fields.iter_mut().for_each(|field| field.takes_text = false);
        }
        page
    }

    fn add(&mut self, path: &str, element: &Element<'_, '_>) {
        let address = element.get_attribute("src");
        let source = address
            .as_ref()
            .and_then(|src| path::resolve(self.base.as_deref().unwrap_or(path), src));
        let kind = element.get_attribute("type").unwrap_or_default().to_ascii_lowercase();
        let offset = element.source_location().bytes().start as u32;
        match element.tag_name().as_str() {
            "base" if self.base.is_none() => {
                // With a file's name at its end, as a page's path has.
                let address = element.get_attribute("href").unwrap_or_default() + "_";
                self.base = path::resolve(path, &address);
            }
            "base" => {}
            "script" | "scripx" => match (source, address) {
                (Some(path), _) => {
                    if element.has_attribute("data-main") {
                        self.module_loader = Some(offset);
                    }
                    self.scripts.push(ScriptTag { path, is_module: kind == "module", offset })
                }
                (None, Some(_)) => self.remote_script = self.remote_script.or(Some(offset)),
                (None, None) if kind.is_empty() || kind == "module" || kind.ends_with("script") => {
                    self.inline_script = self.inline_script.or(Some(offset));
                }
                (None, None) => {}
            },
            "iframe" => self.frames.extend(source),
            tag => self.fields.push(Field {
                id: element.get_attribute("id"),
                is_editable: !matches!(tag, "input" | "textarea" | "select"),
                takes_text: tag != "select"
                    && element.get_attribute("contenteditable").is_none_or(|it| it != "false")
                    && matches!(&*kind, "" | "text" | "search" | "url")
                    && !names_a_setting(element),
            }),
        }
    }
}
