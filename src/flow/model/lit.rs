//! The templates in which Lit and its look-alikes bind their handlers.

use crate::flow::engine::{Arguments, Engine, Entry};
use crate::flow::value::{Node, Thing, Value};
use crate::platform::Context;
use crate::script::Span;

const ON_TEXT_FIELD: &str = "Lit.onTextField";
const ON_OTHER: &str = "Lit.onOther";

/// The model that takes the value which follows `markup`, if that value is a handler.
pub(in crate::flow) fn binding(markup: &str) -> Option<&'static str> {
    let attribute = markup.trim_end_matches(['"', '\'']).strip_suffix('=')?;
    attribute.rsplit(char::is_whitespace).next()?.strip_prefix('@')?;
    let tag = markup.rsplit('<').next()?;
    let kind = tag.split_once("type=").map(|(_, kind)| kind.trim_start_matches(['"', '\'']));
    let is_text = |kind: &str| ["text", "search", "url"].iter().any(|it| kind.starts_with(it));
    let takes_text =
        tag.starts_with("textarea") || (tag.starts_with("input") && kind.is_none_or(is_text));
    Some(if takes_text { ON_TEXT_FIELD } else { ON_OTHER })
}

impl Engine<'_> {
    pub(super) fn element_function(
        &mut self,
        path: &str,
        this: &Value,
        arguments: &Arguments,
        span: Span,
    ) -> Option<Value> {
        match path {
            "customElements.define" => self.define_element(&arguments.get(1), span),
            ON_TEXT_FIELD | ON_OTHER => {
                let is_typed = path == ON_TEXT_FIELD
                    && matches!(self.context(), Context::Popup | Context::Content);
                let event =
                    self.value(Thing::Node(if is_typed { Node::TextField } else { Node::Inert }));
                let handlers = self.functions_in(&arguments.get(0));
                self.call(&handlers, this, &Arguments::of([event]), span, Entry::Later);
            }
            _ => return None,
        }
        Some(self.value(Thing::Plain))
    }
}
