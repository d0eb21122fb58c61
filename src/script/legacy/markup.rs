//! The code in XUL, XBL and HTML documents: inline scripts, `on…` attributes and bindings.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

use super::dialect::HELPERS;
use super::mapped::Mapped;
use crate::package::path;
use crate::script::html::Field;
use crate::script::{ParseError, Span};

/// A member's name and parameters are copied for each piece of its code.
const MAX_NAME: usize = 64;
const MAX_PARAMETERS: usize = 20;

#[derive(Debug, Default)]
pub(crate) struct Document {
    pub(super) root: String,
    /// The addresses of its scripts and overlays.
    pub(super) loads: Vec<String>,
    pub(crate) fragments: Vec<Fragment>,
    /// Every element that has an id or takes text.
    pub(super) fields: Vec<Field>,
    /// The ids of the elements that have attributes saved, each with those attributes.
    pub(super) persisted: Vec<(String, String)>,
    /// Where the reading stopped, if the markup is broken.
    pub(super) error: Option<ParseError>,
}

/// A stretch of code, as it is written in the document.
#[derive(Debug)]
pub(crate) struct Fragment {
    pub(crate) span: Span,
    /// False in HTML's `<script>`, where `&` and `<` stand for themselves.
    pub(crate) is_escaped: bool,
    /// What makes a statement of it.
    wrapper: (String, &'static str),
}

pub(crate) fn is_markup(path: &str) -> bool {
    path::has_extension(path, &["xul", "xml", "xbl", "xhtml", "html", "htm"])
}

impl Document {
    pub(crate) fn parse(path: &str, text: &str) -> Self {
        let is_html = path::has_extension(path, &["html", "htm"]);
        let mut reader = DocumentReader {
            text,
            is_html,
            document: Self::default(),
            member: String::new(),
            parameters: Vec::new(),
            binding: 0,
        };
        // The reader would skip a second byte order mark without counting it.
        let mut at = text.len() - text.trim_start_matches('\u{FEFF}').len();
        while let Some(next) = reader.read_from(at) {
            at = next;
        }
        reader.document
    }
}

impl Fragment {
    /// The code by itself, with entities and CDATA sections resolved.
    pub(crate) fn code(&self, text: &str) -> Mapped {
        let (mut code, mut at) = (Mapped::default(), self.span.start);
        while at < self.span.end {
            let rest = &text[at as usize..self.span.end as usize];
            let span = move |start: usize, end: usize| Span {
                start: at + start as u32,
                end: at + end as u32,
            };
            let plain = rest.find(['&', '<']).filter(|_| self.is_escaped).unwrap_or(rest.len());
            let length = if plain > 0 {
                code.copy(text, span(0, plain));
                plain
            } else if rest.starts_with("<![CDATA[") {
                let end = rest.find("]]>").unwrap_or(rest.len());
                code.copy(text, span("<![CDATA[".len(), end));
                end + "]]>".len()
            } else if rest.starts_with("<!--") {
                rest.find("-->").map_or(rest.len(), |end| end + "-->".len())
            } else if let Some(entity) = entity(rest) {
                // One from a DTD is a translated word, which may stand in a string or for a number.
                code.replace(
                    span(0, entity.len()),
                    &quick_xml::escape::unescape(entity).unwrap_or("0".into()),
                );
                entity.len()
            } else {
                code.copy(text, span(0, 1));
                1
            };
            at += length as u32;
        }
        code
    }

    /// The code as a statement of a script.
    pub(super) fn statement(&self, text: &str) -> Mapped {
        let mut statement = Mapped::default();
        statement.insert(self.span.start, &self.wrapper.0);
        statement.append(&self.code(text));
        statement.insert(self.span.end, self.wrapper.1);
        statement
    }

    /// Whether text that is inserted at `at` has to be escaped.
    pub(crate) fn needs_escapes(&self, text: &str, at: u32) -> bool {
        let before = &text[self.span.start as usize..at as usize];
        self.is_escaped && before.rfind("<![CDATA[") <= before.rfind("]]>")
    }
}

fn entity(text: &str) -> Option<&str> {
    let name = text.strip_prefix('&')?;
    let length = name.find(|it: char| !it.is_alphanumeric() && !"#._-".contains(it))?;
    (length > 0 && name[length..].starts_with(';')).then(|| &text[..length + 2])
}

struct DocumentReader<'t> {
    text: &'t str,
    is_html: bool,
    document: Document,
    /// The name of the binding's method or property that is being read.
    member: String,
    parameters: Vec<String>,
    binding: usize,
}

impl DocumentReader<'_> {
    /// Reads up to the end of the next element that holds code, and returns where to go on. Code
    /// is passed over by hand, since in HTML it need not be well-formed.
    fn read_from(&mut self, start: usize) -> Option<usize> {
        let mut reader = Reader::from_str(&self.text[start..]);
        let config = reader.config_mut();
        (config.check_end_names, config.allow_unmatched_ends, config.allow_dangling_amp) =
            (false, true, true);
        loop {
            let event = reader.read_event();
            let at = start + reader.buffer_position() as usize;
            match event {
                Ok(Event::Empty(element)) => drop(self.element(&element)),
                Ok(Event::Start(element)) if let Some(wrapper) = self.element(&element) => {
                    let closing = format!("</{}", element.name().as_ref());
                    let end = self.text[at..].find(&closing).map_or(self.text.len(), |it| at + it);
                    let span = Span { start: at as u32, end: end as u32 };
                    self.add(Fragment { span, is_escaped: !self.is_html, wrapper });
                    return Some(end);
                }
                Ok(Event::PI(instruction)) if instruction.target() == "xul-overlay" => {
                    let mut attributes = instruction.attributes().flatten();
                    let href = attributes.find(|it| it.key.as_ref() == "href");
                    self.document.loads.extend(href.map(|it| it.value.into_owned()));
                }
                Ok(Event::Eof) => return None,
                Ok(_) => {}
                Err(cause) => {
                    let at =
                        self.text.floor_char_boundary(start + reader.error_position() as usize);
                    self.document.error = Some(ParseError::syntax(at, cause));
                    return None;
                }
            }
        }
    }

    /// Returns the wrapper for the element's content, if that is code.
    fn element(&mut self, element: &BytesStart<'_>) -> Option<(String, &'static str)> {
        let tag = element.local_name().as_ref().to_ascii_lowercase();
        let attributes: Vec<_> = element.html_attributes().flatten().collect();
        let get =
            |name: &str| attributes.iter().find(|it| it.key.as_ref() == name).map(|it| &*it.value);
        if self.document.root.is_empty() {
            self.document.root.clone_from(&tag);
        }
        let takes_text = match &*tag {
            "textbox" | "input" | "textarea" => {
                matches!(get("type"), None | Some("text" | "search" | "url" | "autocomplete"))
                    && get("preference").or(get("readonly")).is_none()
            }
            _ => tag == "menulist" && get("editable") == Some("true"),
        };
        if takes_text || get("id").is_some() {
            let id = get("id").map(str::to_owned);
            self.document.fields.push(Field { id, takes_text, is_editable: false });
        }
        let persisted = get("id").zip(get("persist"));
        self.document.persisted.extend(persisted.map(|(id, names)| (id.into(), names.into())));
        let name = || get("name").unwrap_or_default().chars().take(MAX_NAME).collect::<String>();
        let is_binding = self.document.root == "bindings";
        match &*tag {
            "binding" => self.binding += 1,
            "parameter" if self.parameters.len() < MAX_PARAMETERS => self.parameters.push(name()),
            "method" | "property" | "field" => {
                self.member = name();
                self.parameters.clear();
            }
            _ => {}
        }

        for attribute in &attributes {
            let wrapper = match attribute.key.as_ref() {
                "onget" if is_binding => self.member("getter"),
                "onset" if is_binding => self.member("setter"),
                "action" if tag == "handler" => self.member("handler"),
                name if name.starts_with("on") => Some((
                    format!("{HELPERS}.handler({takes_text}, function (event) {{"),
                    "\n});\n",
                )),
                _ => None,
            };
            let start =
                (attribute.value.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr())) as u32;
            let span = Span { start, end: start.wrapping_add(attribute.value.len() as u32) };
            if let Some(wrapper) =
                wrapper.filter(|_| self.text.get(span.range()) == Some(&attribute.value))
            {
                self.add(Fragment { span, is_escaped: true, wrapper });
            }
        }
        if tag != "script" {
            return self.member(&tag).filter(|_| is_binding);
        }
        self.document.loads.extend(get("src").map(str::to_owned));
        let is_code =
            get("type").is_none_or(|it| it.contains("javascript") || it.contains("ecmascript"));
        (is_code && get("src").is_none()).then(|| (String::new(), "\n;\n"))
    }

    /// The wrapper that adds the content of a `tag` element to the current binding.
    fn member(&self, tag: &str) -> Option<(String, &'static str)> {
        let name = serde_json::Value::from(self.member.as_str());
        let head = match tag {
            "body" => format!("{name}: function ({}) {{", self.parameters.join(", ")),
            "getter" => format!("get {name}() {{"),
            "setter" => format!("set {name}(val) {{"),
            "constructor" | "destructor" | "handler" => format!("{tag}: function (event) {{"),
            "field" => {
                return Some((format!("{HELPERS}.binding({})[{name}] = ", self.binding), "\n;\n"));
            }
            _ => return None,
        };
        Some((format!("{HELPERS}.binding({}, {{ {head}", self.binding), "\n} });\n"))
    }

    fn add(&mut self, fragment: Fragment) {
        if !fragment.code(self.text).text.trim().is_empty() {
            self.document.fragments.push(fragment);
        }
    }
}
