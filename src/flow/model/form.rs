//! The forms of the extension's own pages: which of their fields take typed text, and what comes
//! back out of the markup that a script has written.

use crate::flow::engine::Engine;
use crate::flow::heap::Kind;
use crate::flow::names::Name;
use crate::flow::value::{Fact, Node, Thing, Value};
use crate::platform::Context;
use crate::script::{Field, is_library};

impl Engine<'_> {
    /// jQuery writes fields to test the browser with.
    pub(in crate::flow) fn fields_written_by(&self, script: usize) -> Vec<Field> {
        let is_own = !is_library(&self.scripts.scripts[script].path);
        let program = self.program(script as u32);
        let program =
            program.filter(|it| is_own && !it.functions[0].inner_telltales.include(&["jquery"]));
        program.iter().flat_map(|it| &it.symbols).flat_map(|it| Field::all_in(it)).collect()
    }

    /// `document`, and whatever is reached from it without a selector that says more.
    pub(super) fn document(&self, realm: u32) -> Node {
        let realm = &self.realms[realm as usize];
        match realm.context {
            Context::Content => Node::Page,
            _ if realm.fields.iter().any(|field| field.takes_text) => Node::TextField,
            _ => Node::Inert,
        }
    }

    /// Whether a value that a popup puts into this node is to be found again, as that of a hidden
    /// field, an option or a check box is. A text field's is private anyway.
    pub(super) fn holds_values(&self, node: Node) -> bool {
        self.context() == Context::Popup
            && [node, self.document(self.frame.realm)].contains(&Node::Inert)
    }

    pub(super) fn has_editable_element(&mut self) -> bool {
        let [property, attribute] =
            ["contentEditable", "contenteditable"].map(|it| self.names.of(it));
        let fields = &self.realms[self.frame.realm as usize].fields;
        fields.iter().any(|it| it.is_editable && it.takes_text)
            || (self.context() == Context::Content
                && (self.assigns(property) || self.is_written(attribute)))
    }

    pub(super) fn field_with_id(&self, realm: u32, id: &str) -> Option<Node> {
        let fields = self.realms[realm as usize].fields.iter();
        let takes_text =
            fields.filter(|it| it.id.as_deref() == Some(id)).map(|it| it.takes_text).max()?;
        Some(if takes_text { Node::TextField } else { Node::Inert })
    }

    /// The page's markup says whether an element with a given id takes text.
    pub(super) fn select(&self, within: Node, method: &str, selectors: &Value) -> Value {
        let by_id = |selector: &str| {
            let id =
                if method == "getElementById" { selector } else { selector.strip_prefix('#')? };
            self.field_with_id(self.frame.realm, id)
        };
        let find = |selector: Thing| match selector {
            Thing::Node(node) => node,
            Thing::Text(name) => by_id(self.names.text(name)).unwrap_or(within),
            _ => within,
        };
        selectors.things().map(|it| Fact::new(Thing::Node(find(it)), self.frame.known)).collect()
    }

    /// Notes the data that the `parts` of a string put into attributes, as `<li data-url="${url}">` does.
    pub(in crate::flow) fn note_attributes(&mut self, parts: &[Value]) {
        for pair in parts.windows(2) {
            let Some(Thing::Text(before)) = pair[0].only() else { continue };
            let Some(property) = property_opened_by(self.names.text(before)) else { continue };
            let data: Value = pair[1].facts().filter(|it| it.thing.subject().is_some()).collect();
            let name = self.names.of(property);
            self.put_on_nodes(name, &data);
        }
    }

    /// All nodes of a realm share their properties.
    pub(super) fn put_on_nodes(&mut self, name: Name, value: &Value) {
        let properties = self.singleton("nodes", self.frame.realm, Kind::Plain);
        self.heap.set(properties, name, value);
    }

    pub(super) fn found_on_nodes(&mut self, name: Name) -> Value {
        let properties = self.singleton("nodes", self.frame.realm, Kind::Plain);
        self.heap.get(properties, name)
    }
}

/// The property for the attribute whose value starts at the end of `markup`.
fn property_opened_by(markup: &str) -> Option<String> {
    let (_, attribute) =
        markup.strip_suffix(['"', '\''])?.strip_suffix('=')?.rsplit_once(char::is_whitespace)?;
    Some(property_of(attribute))
}

/// `data-tab-url` is the entry `tabUrl` of a node's `dataset`.
pub(super) fn property_of(attribute: &str) -> String {
    let mut words = attribute.strip_prefix("data-").unwrap_or(attribute).split('-');
    let first = words.next().unwrap_or_default().to_owned();
    words.fold(first, |name, word| {
        let mut letters = word.chars();
        name + &letters.next().map(|it| it.to_ascii_uppercase().to_string()).unwrap_or_default()
            + letters.as_str()
    })
}
